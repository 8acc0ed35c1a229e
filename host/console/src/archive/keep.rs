//! `--keep N`: the only code that deletes from `logs/`.

use super::{Archive, Run};
use std::cmp::Reverse;
use std::fs;
use std::io;
use std::num::NonZero;
use std::path::Path;
use teebox_core::Diagnostic;
use teebox_executor::clear_out_folder;
use teebox_executor::watch::Watcher;

/// Holds the `inputs` of the cases that have run, one on each line, so that a restart does not run them again when
/// their journals are gone.
const ALREADY_RAN: &str = ".already-ran";

pub fn remembered(logs: &Path) -> String {
    fs::read_to_string(logs.join(ALREADY_RAN)).unwrap_or_default()
}

impl Archive {
    /// Deletes all but the `count` last finished runs of the project that `just_ended` belongs to.
    pub fn keep(&self, count: NonZero<usize>, just_ended: &Path, watcher: &Watcher) -> Result<(), Diagnostic> {
        static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        let (all, running) = (self.runs(), watcher.running());
        let mut runs: Vec<&Run> = all.iter().map(|run| &**run).collect();
        runs.retain(|run| run.folder.parent() == just_ended.parent() && run.is_ours());
        runs.retain(|run| run.has_pages && !running.contains(&run.folder));
        let latest = just_ended.with_file_name("latest").read_link().unwrap_or_default();
        let is_spared = |run: &Run| run.folder.file_name() == Some(latest.as_os_str());
        let end = |run: &Run| run.time.as_microsecond() + run.finished.as_ref().map_or(0, |end| end.elapsed_us as i64);
        // A long run that has just ended is news, however early it began.
        runs.sort_by_key(|run| Reverse((is_spared(run), end(run))));
        let old = runs.get(count.get()..).unwrap_or_default();
        if old.is_empty() {
            return Ok(());
        }
        // Deleting goes ahead on a full disk too, which it may cure.
        let noted = self.remember(&watcher.already_ran());
        let failed = |path: &Path, error: io::Error| Diagnostic::in_file(path, format!("--keep has failed: {error}"));
        for run in old {
            clear_out_folder(&run.folder, &[]).map_err(|why| failed(&run.folder, io::Error::other(why.message())))?;
            fs::remove_dir(&run.folder).map_err(|error| failed(&run.folder, error))?;
        }
        noted.map_err(|error| failed(&self.logs.join(ALREADY_RAN), error))
    }

    fn remember(&self, inputs: &[String]) -> io::Result<()> {
        let draft = self.logs.join(format!("{ALREADY_RAN}.new"));
        fs::write(&draft, inputs.join("\n"))?;
        fs::rename(draft, self.logs.join(ALREADY_RAN))
    }
}
