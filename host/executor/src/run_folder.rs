//! The folder that a run writes to.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use teebox_core::{Diagnostic, portable_file_name};

/// Makes `logs/<project>/<UTC time>`, and points `latest` beside it there.
pub fn new_run_folder(logs: &Path, project: &str) -> Result<PathBuf, Diagnostic> {
    let parent = logs.join(portable_file_name(project));
    let create = || {
        fs::create_dir_all(&parent)?;
        loop {
            let name = jiff::Timestamp::now().strftime("%Y-%m-%dT%H-%M-%S%.6fZ").to_string();
            match fs::create_dir(parent.join(&name)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
                made => made?,
            }
            // Renamed into place, so that `latest` is never missing. Some file systems have no links, and need none.
            let link = parent.join(format!(".latest-{name}"));
            if std::os::unix::fs::symlink(&name, &link).and_then(|()| fs::rename(&link, parent.join("latest"))).is_err()
            {
                let _ = fs::remove_file(link);
            }
            return Ok(parent.join(name));
        }
    };
    create().map_err(|error: io::Error| {
        Diagnostic::in_file(&parent, format!("a report could not be written: {error}"))
            .with_remedy("make room or grant write access, or choose another folder with --out")
    })
}

/// Empties `out` if it holds an earlier run. Refuses any other content, and a folder that holds one of `inputs`.
pub fn clear_out_folder(out: &Path, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
    let refuse = |why: String| Diagnostic::in_file(out, why).with_remedy("give --out a new or empty folder");
    let unusable = |error: io::Error| refuse(format!("cannot be used for the run's reports: {error}"));
    let folder = match out.canonicalize() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        folder => folder.map_err(unusable)?,
    };
    if let Some(input) = inputs.iter().find(|input| input.canonicalize().is_ok_and(|input| input.starts_with(&folder)))
    {
        return Err(refuse(format!("--out would clear {}, which this command reads", input.display())));
    }
    let entries = fs::read_dir(&folder).and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(unusable)?;
    let journal = folder.join("events.jsonl");
    if !entries.is_empty() && !is_journal(&journal, &entries).map_err(unusable)? {
        return Err(refuse("--out is not empty, and holds no earlier run".to_owned()));
    }
    // The journal goes last, so that a folder which is only half cleared is still known as a run's.
    let mut paths: Vec<_> = entries.iter().map(|entry| (entry.path() == journal, entry)).collect();
    paths.sort_by_key(|(is_journal, _)| *is_journal);
    paths.into_iter().try_for_each(|(_, entry)| remove(entry)).map_err(unusable)
}

fn remove(entry: &fs::DirEntry) -> io::Result<()> {
    if entry.file_type()?.is_dir() { fs::remove_dir_all(entry.path()) } else { fs::remove_file(entry.path()) }
}

/// A run that was killed at once leaves an empty journal, and at most drafts of reports.
fn is_journal(path: &Path, folder: &[fs::DirEntry]) -> io::Result<bool> {
    let is_draft = |file: PathBuf| file == path || file.extension().is_some_and(|end| end == "part" || end == "files");
    let only_drafts = || folder.iter().map(fs::DirEntry::path).all(is_draft);
    let mut line = Vec::new();
    match File::open(path).and_then(|file| BufReader::new(file.take(256)).read_until(b'\n', &mut line)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        read => Ok((read? == 0 && only_drafts()) || String::from_utf8_lossy(&line).contains("\"run-started\"")),
    }
}
