//! One instance of a model at work on one case, a unit at a time.

use super::session::{Session, Stopped, Watch, Work};
use super::{Case, FoundTest, ModelCode, Observer};
use crate::bindings::host::Cause;
use crate::bindings::types::Outcome;
use crate::bindings::{Both, SHORT_TEXT, model};
use crate::guest::Guest;
use crate::instance::Deadline;
use crate::program::Export;
use crate::test_log::SharedLog;
use crate::ticker::Ticking;
use crate::trap::Crash;
use crate::wasi::LARGEST_OUTPUT;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;
use wasmtime::Store;

/// How long after a test's deadline its model has to report it.
const GRACE: Duration = Duration::from_secs(2);
const SCRUB_INTERVAL: Duration = Duration::from_millis(25);
/// The time for work that is no test, however short the tests' limit.
pub(super) const LEAST_TIME: Duration = Duration::from_secs(10);

/// Why a model did not come to the end of a call.
pub enum Halt {
    /// The run was stopped between two tests.
    Stopped,
    /// The run was cut off in the middle.
    CutOff,
    /// The model crashed or hung; the text says how.
    Broken(String),
}

pub struct Lane {
    pub(super) plugin: Plugin,
    pub(super) case: Arc<Case>,
    pub(super) cut_off: CancellationToken,
    scrubbed: Instant,
}

pub(super) struct Plugin {
    pub store: Store<Guest>,
    pub exports: Both,
    pub watch: Watch,
    code: ModelCode,
    // After the store, so that the slots are free before they are offered.
    _slots: OwnedSemaphorePermit,
    _ticking: Ticking,
}

impl Plugin {
    async fn start(code: &ModelCode, slots_of_case: u32, cut_off: &CancellationToken) -> Result<Plugin, Halt> {
        let (sandbox, linked) = (code.program.sandbox(), code.program.best());
        let slots = Arc::clone(&sandbox.slots).acquire_many_owned(linked.slots + slots_of_case);
        let slots = cut_off.run_until_cancelled(slots).await.ok_or(Halt::CutOff)?.expect("it is never closed");
        let ticking = sandbox.ticker.keep_ticking();
        let watch = Arc::new(Mutex::new(Some(Deadline::after(Instant::now(), LEAST_TIME))));
        let mut store = Guest::store(&code.program, linked, &code.access, &SharedLog::new(), LARGEST_OUTPUT);
        let started = supervise(linked.pre.instantiate_async(&mut store), &watch, cut_off, code).await?;
        match started.and_then(|instance| code.exports.load(&mut store, &instance)) {
            Ok(exports) => Ok(Plugin { store, exports, watch, code: code.clone(), _slots: slots, _ticking: ticking }),
            Err(error) => Err(halt_for(error, code, &store)),
        }
    }

    /// Runs `call` until it ends, the model hangs, or the run is cut off.
    pub async fn call<T>(
        &mut self,
        cut_off: &CancellationToken,
        call: impl AsyncFnOnce(&model::Guest, &mut Store<Guest>) -> wasmtime::Result<T>,
    ) -> Result<T, Halt> {
        let call = call(self.exports.teebox_plugin_model(), &mut self.store);
        let returned = supervise(call, &self.watch, cut_off, &self.code).await?;
        returned.map_err(|error| halt_for(error, &self.code, &self.store))
    }

    pub fn session(&mut self) -> &mut Session {
        self.store.data_mut().session.as_mut().expect("a lane's model has a session")
    }
}

fn halt_for(error: wasmtime::Error, code: &ModelCode, store: &Store<Guest>) -> Halt {
    if error.is::<Stopped>() {
        return Halt::Stopped;
    }
    let guest = store.data();
    let crash = Crash::new(error, Arc::clone(code.program.best()), &mut guest.log.lock());
    let secrets = &guest.session.as_ref().map_or(&guest.access, |session| &session.case.access).secrets;
    Halt::Broken(format!("the model {} crashed: {}", code.access.name, secrets.clip(crash.trap.message, SHORT_TEXT)))
}

async fn supervise<T>(
    work: impl Future<Output = T>,
    watch: &Watch,
    cut_off: &CancellationToken,
    code: &ModelCode,
) -> Result<T, Halt> {
    let overdue = async {
        loop {
            tokio::time::sleep(GRACE / 4).await;
            if let Some(deadline) = watch.lock().unwrap().filter(|deadline| deadline.at + GRACE < Instant::now()) {
                return deadline;
            }
        }
    };
    // Biased, so that work which never waits sets up no timer.
    tokio::select! {
        biased;
        done = work => Ok(done),
        () = cut_off.cancelled() => Err(Halt::CutOff),
        deadline = overdue => Err(Halt::Broken(format!("the model {} {}", code.access.name, deadline.message()))),
    }
}

pub(super) async fn describe(code: &ModelCode) -> Result<model::ModelInfo, String> {
    let never = CancellationToken::new();
    let described = async {
        Plugin::start(code, 0, &never).await?.call(&never, async |model, store| model.call_describe(store).await).await
    };
    described.await.map_err(Halt::into_message)
}

impl Halt {
    pub fn into_message(self) -> String {
        match self {
            Halt::Stopped | Halt::CutOff => Stopped.to_string(),
            Halt::Broken(message) => message,
        }
    }
}

impl Lane {
    /// Waits for room in the pool. `cut_off` ends whatever the lane is doing at once.
    pub async fn open(case: &Arc<Case>, cut_off: &CancellationToken) -> Result<Lane, Halt> {
        let mut plugin = Plugin::start(&case.model.code, case.program.best().slots, cut_off).await?;
        plugin.store.data_mut().session = Some(Box::new(Session::new(Arc::clone(case), Arc::clone(&plugin.watch))));
        Ok(Lane { plugin, case: Arc::clone(case), cut_off: cut_off.clone(), scrubbed: Instant::now() })
    }

    /// Gives the lane the list from which `run` takes its units.
    pub fn assign(&mut self, tests: Arc<[FoundTest]>, observer: Arc<dyn Observer>) {
        self.plugin.session().work = Some(Work { tests, observer, unit: 0..0, has_started: Vec::new(), running: None });
    }

    /// A page that any test has written stays resident in its slot of the pool, and is restored after every later test.
    /// Tests that each write other pages, as Python's do, would so get ever slower. The pool forgets those pages when
    /// other code takes the slot, so a throwaway instance of the model does.
    async fn scrub(&mut self) -> Result<(), Halt> {
        let Plugin { code, watch, .. } = &self.plugin;
        let linked = code.program.best();
        if linked.slots <= self.case.program.best().slots {
            let mut store = Guest::store(&code.program, linked, &code.access, &SharedLog::new(), 0);
            let _ = supervise(linked.pre.instantiate_async(&mut store), watch, &self.cut_off, code).await?;
        }
        Ok(())
    }

    /// Runs one unit. Every test that starts is finished, come what may; those that never start are the caller's to
    /// report. After a halt the lane is of no more use. `why_cut_off` words the result of a test that is cut off.
    pub async fn run(&mut self, unit: Range<usize>, why_cut_off: impl FnOnce() -> String) -> Result<(), Halt> {
        let now = Instant::now();
        self.plugin.session().allow_time_between_tests(now);
        if now - self.scrubbed > SCRUB_INTERVAL {
            self.scrubbed = now;
            Box::pin(self.scrub()).await?;
        }
        let session = self.plugin.session();
        let work = session.work.as_mut().expect("tests are assigned before they run");
        let selected: Vec<_> = work.tests[unit.clone()]
            .iter()
            .map(|test| model::SelectedTest {
                name: test.planned.test.to_string(),
                index: test.index,
                data: test.data.clone(),
            })
            .collect();
        work.has_started.clear();
        work.has_started.resize(unit.len(), false);
        work.unit = unit;

        let ended = self.plugin.call(&self.cut_off, async |model, store| model.call_run(store, &selected).await).await;
        let session = self.plugin.session();
        match &ended {
            Ok(()) if session.require_test().is_ok() => {
                session.abort_test(Cause::Other, "the model forgot this test: it started it, and gave no result");
            }
            Ok(()) => {}
            Err(Halt::Broken(message)) => session.abort_test(Cause::Other, message),
            Err(Halt::CutOff) => session.abort_test(Cause::Limit, &why_cut_off()),
            Err(Halt::Stopped) => {
                // The model will not get to its teardown. The run is red already, so how it goes changes nothing.
                session.allow_time_between_tests(Instant::now());
                if let Some(instance) = &mut session.instance {
                    let teardown = instance.call::<(), Outcome>(Export::Teardown, (), session.deadline);
                    self.cut_off.run_until_cancelled(teardown).await;
                }
            }
        }
        session.instance = None;
        ended
    }
}
