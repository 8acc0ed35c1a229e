//! Looks at the home after each event and at each poll, and plans the cases that a change may touch.

use super::shelf::{Change, PATIENCE, Shelf};
use super::stamp::stamps_in;
use super::supports::Supports;
use super::{Notice, Watcher, blocking};
use crate::{Entry, Known, Plan, Target};
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use rustix::time::{ClockId, clock_gettime};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::time::Duration;
use teebox_bundle::EXTENSION;
use teebox_core::event::{CaseInfo, Problem};
use teebox_core::manifest::Kind;
use tokio::time::Instant;

const POLL: Duration = Duration::from_secs(2);
/// Source folders send no events: what a build leaves in them would be too much to watch.
const POLL_OF_SOURCES: Duration = Duration::from_millis(400);
/// A poll waits at least this many times the processor time that listing the folders took.
const POLL_THRIFT: u32 = 800;
const LONGEST_POLL: Duration = Duration::from_secs(30);
/// Editors save in steps, and a text file does not show whether it is whole.
const QUIET_AFTER_EDIT: Duration = Duration::from_millis(250);

struct Lookout<'a> {
    watcher: &'a Arc<Watcher>,
    events: Option<RecommendedWatcher>,
    /// Which folders the events come from. A folder that is replaced must be watched anew.
    watched: [Option<u64>; 3],
    /// Those of `testcases/` and `models/`, each with why its folder cannot be read.
    shelves: [(Shelf, Option<String>); 2],
    supports: Supports,
    /// The cases to plan, each with the time until which it may wait for a service or model that is still arriving.
    touched: BTreeMap<String, Instant>,
    /// When to plan all cases, since something has changed that any of them may use.
    all_due: Option<Instant>,
    poll: Duration,
}

pub async fn keep_looking(watcher: &Arc<Watcher>, already_ran: HashSet<String>) {
    let mut lookout = Lookout {
        watcher,
        events: events(watcher),
        watched: [None; 3],
        shelves: [(); 2].map(|()| (Shelf::new(&watcher.look_again), None)),
        supports: Supports::default(),
        touched: BTreeMap::new(),
        all_due: None,
        poll: POLL,
    };
    lookout.look(true).await;
    lookout.all_due = None;
    lookout.plan_touched(already_ran).await;
    loop {
        let readable = lookout.shelves.iter().filter(|(_, fault)| fault.is_none());
        let deadlines = readable.filter_map(|(shelf, _)| shelf.next_deadline()).chain(lookout.all_due);
        let next = deadlines.fold(Instant::now() + lookout.poll, Instant::min);
        let _ = tokio::time::timeout_at(next, watcher.look_again.notified()).await;
        let started = Instant::now();
        lookout.look(false).await;
        lookout.plan_touched(HashSet::new()).await;
        // A long copy sends events without pause.
        tokio::time::sleep(started.elapsed().min(Duration::from_millis(100))).await;
    }
}

fn events(watcher: &Watcher) -> Option<RecommendedWatcher> {
    let look_again = Arc::clone(&watcher.look_again);
    // Our own reading must send none.
    let changes = notify::Config::default().with_event_kinds(EventKindMask::CORE);
    let events = RecommendedWatcher::new(move |_| look_again.notify_one(), changes);
    events.inspect_err(|error| tell_of_polling(watcher, error)).ok()
}

fn tell_of_polling(watcher: &Watcher, error: &notify::Error) {
    watcher.hooks.tell(Notice::Note(format!("changes will be noticed a little late, by polling: {error}")));
}

fn processor_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

impl Lookout<'_> {
    async fn look(&mut self, is_first: bool) {
        let (watcher, mut supports) = (Arc::clone(self.watcher), std::mem::take(&mut self.supports));
        self.follow_folders();
        let (built, listings, supports_changed, supports, cost) = blocking(move || {
            let (built, home, before) = (watcher.hooks.build(), &watcher.host.home, processor_time());
            let listings = [&home.testcases, &home.models].map(|folder| {
                stamps_in(folder, EXTENSION).map_err(|error| format!("{} cannot be read: {error}", folder.display()))
            });
            (built, listings, supports.look(home), supports, processor_time() - before)
        })
        .await;
        self.supports = supports;
        self.poll = if built.is_some() { POLL_OF_SOURCES } else { (cost * POLL_THRIFT).clamp(POLL, LONGEST_POLL) };

        let doubted = std::mem::take(&mut self.watcher.state().doubted);
        let mut changes = [Vec::new(), Vec::new()];
        for (((shelf, fault), listing), changes) in self.shelves.iter_mut().zip(listings).zip(&mut changes) {
            doubted.iter().for_each(|path| shelf.doubt(path));
            let earlier = std::mem::replace(fault, listing.as_ref().err().cloned());
            match listing {
                Ok(stamps) => *changes = shelf.look(stamps, is_first).await,
                Err(why) if earlier.as_ref() != Some(&why) => self.watcher.hooks.tell(Notice::Error(why)),
                Err(_) => {}
            }
        }
        if changes.iter().any(|changes| !changes.is_empty()) {
            let [testcases, models] = self.shelves.each_ref().map(|(shelf, _)| shelf.entries());
            self.watcher.state().known = Known { testcases, models };
        }
        let [of_testcases, of_models] = changes;
        of_testcases.iter().for_each(|change| self.note_bundle(change));
        of_models.iter().filter_map(|change| change.new.as_ref()).for_each(|model| self.check_model(model));
        let built = built.unwrap_or_default();
        let trust_changed = built != self.watcher.state().built;
        self.watcher.state().built = built;
        if supports_changed || trust_changed || !of_models.is_empty() {
            self.all_due = Some(Instant::now() + QUIET_AFTER_EDIT);
        }
    }

    fn follow_folders(&mut self) {
        let (Some(events), home) = (&mut self.events, &self.watcher.host.home) else { return };
        for (folder, watched) in [&home.testcases, &home.models, &home.configs].into_iter().zip(&mut self.watched) {
            let inode = folder.metadata().ok().map(|folder| folder.ino());
            if std::mem::replace(watched, inode) != inode && inode.is_some() {
                let _ = events.unwatch(folder);
                if let Err(error) = events.watch(folder, RecursiveMode::NonRecursive) {
                    tell_of_polling(self.watcher, &error);
                }
            }
        }
    }

    fn note_bundle(&mut self, Change { old, new }: &Change) {
        for entry in old.iter().chain(new) {
            if entry.may_be(Kind::Case) {
                self.touched.entry(entry.name.clone()).or_insert(Instant::now() + PATIENCE);
            }
            if entry.may_be(Kind::Service) {
                self.all_due.get_or_insert(Instant::now());
            }
        }
        let Some(new) = new else { return };
        if new.header().is_err() {
            // A corrupt file has no digest that would tell it from the last one.
            self.watcher.state().cases.forget_run(&new.name);
        } else if new.may_be(Kind::Model) {
            let (file, models) = (new.path.display(), self.watcher.host.home.models.display());
            self.watcher.hooks.tell(Notice::Note(format!("{file} is a model; to install it, move it into {models}")));
        }
    }

    fn check_model(&self, model: &Entry) {
        if let Err(why) = model.header() {
            self.watcher.hooks.tell(Notice::Error(why.to_string()));
        }
    }

    async fn plan_touched(&mut self, already_ran: HashSet<String>) {
        let (watcher, now) = (self.watcher, Instant::now());
        if self.all_due.take_if(|due| *due <= now).is_some() {
            for name in watcher.state().cases.names() {
                self.touched.entry(name.clone()).or_insert(now + PATIENCE);
            }
        }
        if self.touched.is_empty() {
            return;
        }
        let options = watcher.options(None);
        let mut bundles: HashMap<&str, Vec<Arc<Entry>>> = HashMap::new();
        for entry in options.known.iter().flat_map(|known| &*known.testcases) {
            if entry.may_be(Kind::Case) && self.touched.contains_key(&entry.name) {
                bundles.entry(&entry.name).or_default().push(Arc::clone(entry));
            }
        }
        let has_arrivals = self.shelves.iter().any(|(shelf, _)| shelf.has_arrivals());
        for (name, deadline) in std::mem::take(&mut self.touched) {
            let Some(entries) = bundles.remove(name.as_str()) else {
                watcher.state().cases.remove(&name);
                continue;
            };
            let plan = Plan::draft(&watcher.host, vec![Target::Bundles(entries.clone())], options.clone()).await;
            let case = match plan {
                Ok(mut plan) => plan.cases.pop().expect("bundles of one name are one case"),
                Err(why) => {
                    watcher.refuse(&name, entries, &why);
                    continue;
                }
            };
            let has_run = already_ran.contains(&case.info.inputs);
            let is_unprepared = case.obstacle.is_some_and(|obstacle| obstacle.problem == Problem::Unprepared);
            if is_unprepared && has_arrivals && !has_run && now < deadline {
                self.touched.insert(name, deadline);
                continue;
            }
            self.tell_of_older(&name, &entries, &case.info);
            watcher.state().cases.planned(entries, case.info, has_run);
        }
        watcher.has_work.notify_one();
    }

    /// Whoever drops an older version would otherwise wait for its run in vain.
    fn tell_of_older(&self, name: &str, entries: &[Arc<Entry>], info: &CaseInfo) {
        let earlier = self.watcher.state().cases.entries(name).unwrap_or_default();
        for entry in entries.iter().filter(|entry| !earlier.iter().any(|earlier| Arc::ptr_eq(earlier, entry))) {
            if entry.version.as_ref().is_some_and(|version| info.passed_over.contains(&version.to_string())) {
                let (file, newest) = (entry.path.display(), &info.bundle);
                self.watcher.hooks.tell(Notice::Note(format!("{file} does not run: {newest} has a higher version")));
            }
        }
    }
}
