//! What a caller may ask of a run, beyond what its project says.

use crate::catalog::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use teebox_core::Glob;
use teebox_core::config::Config;
use teebox_core::event::Shard;

#[derive(Clone, Default)]
pub struct Options {
    /// The last layer of every case's configuration.
    pub config: Config,
    /// The files that went into that layer.
    pub config_files: Vec<PathBuf>,
    pub filters: Vec<Glob>,
    pub excludes: Vec<Glob>,
    /// Only these cases, and of each only these tests; all of them where the set is empty.
    pub only: Option<BTreeMap<String, BTreeSet<String>>>,
    pub shard: Option<Shard>,
    pub repeat: Option<u32>,
    pub duration: Option<Duration>,
    pub retries: Option<u32>,
    pub fail_fast: bool,
    /// The source folder of each bundle file whose model may write new content into it.
    pub bless: HashMap<PathBuf, PathBuf>,
    /// Gathers the files that were so written.
    pub blessed: Arc<Mutex<BTreeSet<PathBuf>>>,
    /// Services and models that were just built. They take the place of those of the same names in the home.
    pub built: Vec<Arc<Entry>>,
    pub known: Option<Known>,
    pub trust: Trust,
    pub budget: Option<Budget>,
    /// The words before and after the filter in a command that reruns one test.
    pub rerun: Vec<String>,
    pub rerun_tail: Vec<String>,
}

/// What a watcher knows of `testcases/` and `models/`, so that a plan does not read those folders again.
#[derive(Clone, Default)]
pub struct Known {
    pub testcases: Arc<[Arc<Entry>]>,
    pub models: Arc<[Arc<Entry>]>,
}

/// Which bundles may have grants, secrets and processes.
#[derive(Clone, Default)]
pub enum Trust {
    /// All, as CI trusts its checkout.
    #[default]
    Home,
    /// Those that a configuration pins, and those with these digests, which were built here.
    Pinned { built: HashSet<String> },
}

/// What one case may take where nobody is watching.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub time: Duration,
    pub report_bytes: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Budget { time: Duration::from_secs(30 * 60), report_bytes: 1 << 30 }
    }
}

impl Options {
    /// Why no test of `case` can be selected, if that is plain without asking for its tests.
    pub(crate) fn leaves_out_case(&self, case: &str) -> Option<String> {
        let prefix = format!("{case}/");
        let may_match = |filter: &Glob| {
            let literal = filter.as_str().split(['*', '?']).next().unwrap_or_default();
            literal.starts_with(&prefix) || (!filter.is_exact() && prefix.starts_with(literal))
        };
        if let Some(exclude) = self.excludes.iter().find(|glob| glob.as_str().ends_with('*') && glob.matches(&prefix)) {
            Some(format!("it matches --exclude {exclude}"))
        } else if !self.filters.is_empty() && !self.filters.iter().any(may_match) {
            Some(NO_FILTER.to_owned())
        } else {
            self.only.as_ref().is_some_and(|only| !only.contains_key(case)).then(|| DID_NOT_FAIL.to_owned())
        }
    }

    pub(crate) fn leaves_out_test(&self, case: &str, test: &str) -> Option<&'static str> {
        let only = self.only.as_ref().and_then(|only| only.get(case));
        if only.is_some_and(|tests| !tests.is_empty() && !tests.contains(test)) {
            return Some(DID_NOT_FAIL);
        }
        if self.filters.is_empty() && self.excludes.is_empty() {
            return None;
        }
        let name = format!("{case}/{test}");
        if self.excludes.iter().any(|glob| glob.matches(&name)) {
            Some("it matches --exclude")
        } else {
            (!self.filters.is_empty() && !self.filters.iter().any(|glob| glob.matches(&name))).then_some(NO_FILTER)
        }
    }
}

const NO_FILTER: &str = "no --filter matches (filters match case/test)";
const DID_NOT_FAIL: &str = "it did not fail in the earlier run";
