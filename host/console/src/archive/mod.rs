//! The runs under `logs/`, whoever wrote them. It remembers only what it has read from their journals.

mod keep;
mod run;

pub(crate) use run::{Run, Verdict};

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

pub struct Archive {
    logs: PathBuf,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    /// By the names of the project's folder and the run's.
    projects: HashMap<OsString, HashMap<OsString, Arc<Run>>>,
    newest_first: Arc<[Arc<Run>]>,
}

impl Archive {
    pub fn new(logs: &Path) -> Archive {
        Archive { logs: logs.to_owned(), index: Mutex::default() }
    }

    /// The `inputs` of each case that ran to its end, whole, and got its report.
    pub fn already_ran(&self) -> HashSet<String> {
        let runs = self.runs();
        let cases = runs.iter().filter(|run| run.is_whole()).flat_map(|run| &*run.cases);
        let mut inputs: HashSet<&str> = cases.map(|case| &*case.inputs).collect();
        let of_deleted_runs = keep::remembered(&self.logs);
        inputs.extend(of_deleted_runs.lines());
        inputs.into_iter().map(str::to_owned).collect()
    }

    /// The newest first. Lists the folders, and reads only the journals that are new or may have grown.
    pub(crate) fn runs(&self) -> Arc<[Arc<Run>]> {
        let mut index = self.index.lock().unwrap();
        let mut earlier = std::mem::take(&mut index.projects);
        let mut has_changed = false;
        for project in folders_in(&self.logs) {
            let mut runs = earlier.remove(&project).unwrap_or_default();
            has_changed |= refresh(&self.logs.join(&project), &mut runs);
            index.projects.insert(project, runs);
        }
        if has_changed || !earlier.is_empty() {
            let mut all: Vec<_> = index.projects.values().flat_map(HashMap::values).cloned().collect();
            all.sort_unstable_by(|a, b| b.time.cmp(&a.time).then_with(|| b.folder.cmp(&a.folder)));
            index.newest_first = all.into();
        }
        Arc::clone(&index.newest_first)
    }

    /// The run of these two folder names, if it lies within `logs/`. `run` may be `latest`.
    pub(crate) fn find(&self, project: &str, run: &str) -> Option<Run> {
        let is_name = |name: &str| {
            !name.contains('/') && matches!(Path::new(name).components().next(), Some(Component::Normal(_)))
        };
        if !is_name(project) || !is_name(run) {
            return None;
        }
        let real = self.logs.join(project).join(run).canonicalize().ok().filter(|real| real.is_dir())?;
        let inside = real.strip_prefix(self.logs.canonicalize().ok()?).ok().filter(|path| path.iter().count() == 2)?;
        Run::read(self.logs.join(inside))
    }
}

/// Gives whether anything has changed.
fn refresh(project: &Path, runs: &mut HashMap<OsString, Arc<Run>>) -> bool {
    let names: HashSet<_> = folders_in(project).collect();
    let mut has_changed = runs.extract_if(|name, run| !names.contains(name) || run.has_grown()).count() > 0;
    let new: Vec<_> = names.into_iter().filter(|name| !runs.contains_key(name)).collect();
    if new.is_empty() {
        return has_changed;
    }
    // Runs of one plan share its list of cases, which may be long.
    let mut lists: HashSet<_> = runs.values().filter(|run| run.cases.len() > 1).map(|run| run.cases.clone()).collect();
    for name in new {
        let Some(mut run) = Run::read(project.join(&name)) else { continue };
        match lists.get(&run.cases) {
            Some(same) => run.cases = Arc::clone(same),
            None => drop(lists.insert(Arc::clone(&run.cases))),
        }
        runs.insert(name, Arc::new(run));
        has_changed = true;
    }
    has_changed
}

/// Without links, such as `latest`.
fn folders_in(folder: &Path) -> impl Iterator<Item = OsString> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.file_name())
}
