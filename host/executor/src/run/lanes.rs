//! Fills the cores with a case's units.

use super::attempts::Attempts;
use super::case::CaseRun;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use teebox_core::level::Level;
use teebox_sandbox::{Halt, Lane, on_first_wait};
use tokio::sync::OwnedSemaphorePermit;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

type Core = OwnedSemaphorePermit;

/// Units that may run side by side.
struct Stage {
    case: Arc<CaseRun>,
    units: Arc<[Range<usize>]>,
    taken: AtomicUsize,
    /// Sends home the lanes that still wait for a core, when no unit is left or none may start.
    closed: CancellationToken,
    /// Whether a test gives its core away when it waits, as those that use the network mostly do.
    shares_cores: bool,
}

pub async fn run_stages(case: &Arc<CaseRun>, mut core: Option<Core>) {
    let plan = &case.run.plan;
    let has_network = case.prepared.case.as_ref().is_some_and(|case| !case.access.network.is_empty());
    let waiting_lanes = plan.host.waiting_lanes.filter(|_| has_network && !plan.is_sequential);
    let width = waiting_lanes.unwrap_or(if plan.is_sequential { 1 } else { plan.host.jobs });
    for units in &case.prepared.tests.stages {
        let stage = Arc::new(Stage {
            case: Arc::clone(case),
            units: Arc::clone(units),
            taken: AtomicUsize::new(0),
            closed: case.cut_off.child_token(),
            shares_cores: waiting_lanes.is_some(),
        });
        let mut lanes = JoinSet::new();
        for _ in 0..width.min(units.len()) {
            lanes.spawn(Arc::clone(&stage).work(core.take()));
        }
        while let Some(ended) = lanes.join_next().await {
            if let Err(error) = ended {
                case.note_damage(format!("teebox itself failed: {error}"));
            }
        }
        let (level, why) = case.fate_of_unstarted();
        for index in units.iter().skip(stage.taken.load(Relaxed)).cloned().flatten() {
            case.pass_over(&case.prepared.tests.runnable[index], level, &why).await;
        }
    }
}

impl Stage {
    async fn work(self: Arc<Self>, mut core: Option<Core>) {
        let attempts = Arc::new(Attempts::new(Arc::clone(&self.case)));
        let mut lane = None;
        loop {
            if core.is_none() {
                // Nobody waits for a core while holding a place in the pool, or the two could wait for each other.
                lane = None;
                let acquired = self.closed.run_until_cancelled(Arc::clone(&self.case.run.cores).acquire_owned()).await;
                core = acquired.and_then(Result::ok);
            }
            let next = (core.is_some() && !self.case.is_halted()).then(|| self.taken.fetch_add(1, Relaxed));
            let Some(unit) = next.and_then(|index| self.units.get(index)) else { return self.closed.cancel() };
            let running = self.run_unit(unit, &mut lane, &attempts);
            if self.shares_cores { on_first_wait(running, || core = None).await } else { running.await }
        }
    }

    async fn run_unit(&self, unit: &Range<usize>, lane: &mut Option<Lane>, attempts: &Arc<Attempts>) {
        let case = &self.case;
        attempts.begin(unit.clone());
        loop {
            let ended = self.attempt(unit, lane, attempts).await;
            if !attempts.is_complete() {
                let (level, why) = match ended {
                    Ok(()) => (Level::Error, "the model forgot this test: it gave no result".to_owned()),
                    Err(Halt::Broken(why)) => (Level::Error, why),
                    Err(Halt::Stopped | Halt::CutOff) => case.fate_of_unstarted(),
                };
                attempts.fill(level, &why).await;
            } else if let Err(Halt::Broken(why)) = ended
                && !attempts.has_error()
            {
                case.note_damage(why);
            }
            if !attempts.retry() {
                return;
            }
        }
    }

    async fn attempt(
        &self,
        unit: &Range<usize>,
        slot: &mut Option<Lane>,
        attempts: &Arc<Attempts>,
    ) -> Result<(), Halt> {
        let case = &self.case;
        let lane = match slot {
            Some(lane) => lane,
            None => {
                let loaded = case.prepared.case.as_ref().expect("a case with tests is loaded");
                let lane = slot.insert(Lane::open(loaded, &case.cut_off).await?);
                lane.assign(Arc::clone(&case.prepared.tests.runnable), Arc::clone(attempts) as _);
                lane
            }
        };
        let ended = lane.run(unit.clone(), || case.why_cut_off()).await;
        ended.inspect_err(|_| *slot = None)
    }
}
