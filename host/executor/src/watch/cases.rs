//! What each case last ran with, and which are due.

use crate::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;
use teebox_core::event::CaseInfo;
use tokio::time::Instant;

/// The wait after a run whose report could not be written. It doubles, since the case itself may fill the disk.
const FIRST_RETRY: Duration = Duration::from_secs(1);
const MOST_DOUBLINGS: u32 = 12;

/// A case in `testcases/`.
#[derive(Clone, Default)]
pub struct WatchedCase {
    /// As it would run now. Only the name, if it cannot be planned.
    pub info: CaseInfo,
    /// Why it cannot be planned: its external configuration is invalid.
    pub refusal: Option<String>,
    pub is_due: bool,
}

#[derive(Default)]
struct Case {
    shown: WatchedCase,
    /// Every bundle of this name.
    entries: Vec<Arc<Entry>>,
    /// The `inputs` of the last run that started, and of the last that came to its end.
    started: Option<String>,
    ended: Option<String>,
    lost_reports: u32,
    not_before: Option<Instant>,
}

#[derive(Default)]
pub struct Cases {
    by_name: BTreeMap<String, Case>,
    queue: VecDeque<String>,
}

impl Cases {
    pub fn list(&self) -> Vec<WatchedCase> {
        self.by_name.values().map(|case| case.shown.clone()).collect()
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.by_name.keys()
    }

    pub fn entries(&self, name: &str) -> Option<Vec<Arc<Entry>>> {
        self.by_name.get(name).map(|case| case.entries.clone())
    }

    pub fn already_ran(&self) -> Vec<String> {
        self.by_name.values().filter_map(|case| case.ended.clone()).collect()
    }

    pub fn remove(&mut self, name: &str) {
        if self.by_name.remove(name).is_some_and(|case| case.shown.is_due) {
            self.queue.retain(|due| due != name);
        }
    }

    /// Makes the case due unless it has run so. With `has_run`, it did so before the watcher started.
    pub fn planned(&mut self, entries: Vec<Arc<Entry>>, info: CaseInfo, has_run: bool) {
        let name = info.case.to_string();
        let case = self.by_name.entry(name.clone()).or_default();
        if has_run {
            (case.started, case.ended) = (Some(info.inputs.clone()), Some(info.inputs.clone()));
        }
        let is_new = case.started.as_ref() != Some(&info.inputs);
        if case.shown.info.inputs != info.inputs {
            (case.lost_reports, case.not_before) = (0, None);
        }
        (case.entries, case.shown.info, case.shown.refusal) = (entries, info, None);
        if is_new {
            self.make_due(&name);
        }
    }

    /// Gives whether this refusal is news.
    pub fn refused(&mut self, name: &str, entries: Vec<Arc<Entry>>, why: &str) -> bool {
        let case = self.by_name.entry(name.to_owned()).or_default();
        (case.entries, case.shown.info) = (entries, CaseInfo { case: name.into(), ..CaseInfo::default() });
        case.shown.refusal.replace(why.to_owned()).as_deref() != Some(why)
    }

    pub fn forget_run(&mut self, name: &str) {
        if let Some(case) = self.by_name.get_mut(name) {
            (case.started, case.ended) = (None, None);
        }
    }

    fn make_due(&mut self, name: &str) {
        if self.by_name.get_mut(name).is_some_and(|case| !std::mem::replace(&mut case.shown.is_due, true)) {
            self.queue.push_back(name.to_owned());
        }
    }

    pub fn has_due(&self) -> bool {
        !self.queue.is_empty()
    }

    /// The first case that is due and need not wait.
    pub fn take_due(&mut self) -> Option<String> {
        let now = Instant::now();
        let place = self.queue.iter().position(|name| self.by_name[name].not_before.is_none_or(|time| time <= now))?;
        let name = self.queue.remove(place)?;
        self.by_name.get_mut(&name)?.shown.is_due = false;
        Some(name)
    }

    /// Gives whether a run with these `inputs` is still wanted, which is so only once.
    pub fn claim(&mut self, name: &str, inputs: &str) -> bool {
        self.by_name
            .get_mut(name)
            .is_some_and(|case| case.started.replace(inputs.to_owned()).as_deref() != Some(inputs))
    }

    pub fn ended(&mut self, name: &str, inputs: String) {
        if let Some(case) = self.claimed(name, &inputs) {
            case.ended = Some(inputs);
        }
    }

    /// The run does not count, and another is due after a while.
    pub fn lost_report(&mut self, name: &str, inputs: &str) {
        let Some(case) = self.claimed(name, inputs) else { return };
        case.started = None;
        case.not_before = Some(Instant::now() + FIRST_RETRY * (1 << case.lost_reports.min(MOST_DOUBLINGS)));
        case.lost_reports += 1;
        self.make_due(name);
    }

    fn claimed(&mut self, name: &str, inputs: &str) -> Option<&mut Case> {
        self.by_name.get_mut(name).filter(|case| case.started.as_deref() == Some(inputs))
    }
}
