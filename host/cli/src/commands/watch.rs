//! `teebox watch`, and the part of `teebox serve` that watches.

use super::pack::shelf_for;
use super::run::{command_words, reporters};
use crate::failure::Failure;
use crate::output::say;
use crate::setup::{Place, Usage};
use crate::stale::source_folders;
use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use teebox_bundle::Header;
use teebox_console::Archive;
use teebox_core::event::Reporter;
use teebox_core::level::exit;
use teebox_executor::Home;
use teebox_executor::watch::{Hooks, MOST_RUNS, Notice, Watcher};
use teebox_pack::PackOptions;
use teebox_report::{Look, Terminal, TerminalOptions};

#[derive(clap::Args)]
pub struct Args {
    /// Pack the source folders in testcases/ as they change; this runs their build scripts, so they must be your own
    #[arg(long)]
    build: bool,
    /// Delete all but the last N finished runs of each project [default: delete nothing]
    #[arg(long, value_name = "N")]
    keep: Option<NonZero<usize>>,
}

pub fn watch(place: Place, args: Args) -> Result<u8, Failure> {
    args.watch_beside(&place, async |_, archive, watching| {
        // With no console to ask it, the archive would only hold memory.
        drop(archive);
        watching.await;
        Ok(())
    })
}

/// Ends when the watcher is stopped.
pub type Watching = std::pin::Pin<Box<dyn Future<Output = ()>>>;

impl Args {
    /// Sets the watcher up, and leaves it to `work` to await it.
    pub fn watch_beside(
        self,
        place: &Place,
        work: impl AsyncFnOnce(Arc<Watcher>, Arc<Archive>, Watching) -> Result<(), Failure>,
    ) -> Result<u8, Failure> {
        let (home, Args { build, keep }) = (&place.home, self);
        place.with_host(Usage { more_runs: MOST_RUNS - 1, authoring: build, jobs: None }, async |host, stop| {
            if !home.testcases.is_dir() {
                let missing = teebox_core::Diagnostic::in_file(&home.testcases, "there is no such folder to watch");
                return Err(missing.with_remedy("name the home with --home, or make one with `teebox init`").into());
            }
            let archive = Arc::new(Archive::new(&home.logs));
            let hooks = Lent {
                home: home.clone(),
                keep: keep.map(|count| (count, Arc::clone(&archive))),
                sources: build.then(Mutex::default),
            };
            let watcher =
                Watcher::new(host, Box::new(hooks), command_words("run", place, [].into_iter()), stop.clone())?;
            let already_ran = archive.already_ran();
            let (watching, banner) = (Arc::clone(&watcher), format!("watching {}", home.testcases.display()));
            let watching = Box::pin(async move {
                note(banner);
                watching.watch(already_ran).await;
            });
            work(watcher, archive, watching).await?;
            Ok(stop.signal().unwrap_or(exit::PASSED))
        })
    }
}

/// What the watcher borrows from the reports and the packer.
struct Lent {
    home: Home,
    keep: Option<(NonZero<usize>, Arc<Archive>)>,
    /// Under `--build`, the source folders as they were last packed.
    sources: Option<Mutex<HashMap<PathBuf, Packed>>>,
}

struct Packed {
    /// Or why the folder cannot be read.
    source_digest: Result<String, String>,
    bundle_digests: Vec<String>,
}

impl Hooks for Lent {
    fn reporters(&self, folder: &Path) -> io::Result<Vec<Box<dyn Reporter>>> {
        // Runs go side by side, and their bars would overwrite each other.
        let look = Look { progress_bar: false, ..Look::of_stdout() };
        let terminal = Terminal::with_writer(TerminalOptions { quiet: false, folder: folder.to_owned() }, look, Stdout);
        reporters(folder, terminal)
    }

    fn after_run(&self, watcher: &Watcher, folder: &Path) {
        if let Some(Err(why)) = self.keep.as_ref().map(|(count, archive)| archive.keep(*count, folder, watcher)) {
            Failure::from(why).show();
        }
    }

    fn build(&self) -> Option<HashSet<String>> {
        let mut sources = self.sources.as_ref()?.lock().unwrap();
        let mut earlier = std::mem::take(&mut *sources);
        for folder in source_folders(&self.home.testcases) {
            let source_digest = teebox_pack::source_digest(&folder).map_err(|why| why.to_string());
            let packed = match earlier.remove(&folder) {
                Some(packed) if packed.source_digest == source_digest => packed,
                // After a build that fails, the bundles of the last one are still ours.
                packed => {
                    let bundle_digests = self.pack(&folder).or(packed.map(|packed| packed.bundle_digests));
                    Packed { source_digest, bundle_digests: bundle_digests.unwrap_or_default() }
                }
            };
            sources.insert(folder, packed);
        }
        Some(sources.values().flat_map(|packed| packed.bundle_digests.iter().cloned()).collect())
    }

    fn tell(&self, notice: Notice) {
        match notice {
            Notice::Note(text) => note(text),
            Notice::Error(why) => _ = Failure::new(exit::ERROR, why).show(),
        }
    }
}

impl Lent {
    /// Gives the digests of the bundles, or shows why there are none.
    fn pack(&self, folder: &Path) -> Option<Vec<String>> {
        let out_dir = Some(shelf_for(folder, &self.home));
        let packed = teebox_pack::pack(folder, &PackOptions { out_dir, ..PackOptions::default() });
        let digests =
            packed.and_then(|all| all.iter().map(|packed| Ok(Header::read(&packed.bundle)?.digest)).collect());
        digests.map_err(|why| Failure::from(why).show()).ok()
    }
}

/// The watcher outlives its terminal, and a log file that has no room.
fn note(text: String) {
    let _ = say(text);
}

/// Standard output whose failure spoils no run: the reports are in the run's folder.
struct Stdout;

impl Write for Stdout {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        let mut out = io::stdout().lock();
        let _ = out.write_all(text).and_then(|()| out.flush());
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
