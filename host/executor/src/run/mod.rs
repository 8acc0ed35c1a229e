//! Executes a plan, pass by pass, and publishes what happens.

mod attempts;
mod case;
mod facts;
mod lanes;

pub use facts::PROJECT_FILE;

use crate::bus::Bus;
use crate::plan::{Passes, Plan};
use crate::process::Helpers;
use crate::stop::Stop;
use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Instant;
use teebox_core::event::{Event, Reporter, RunFinished};
use teebox_core::level::{Level, Standing, exit};
use tokio::sync::{OnceCell, Semaphore, oneshot};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

/// How a run ended.
pub struct Ended {
    pub level: Level,
    pub exit: u8,
    /// Why a report could not be written. Only the reporters after the one that failed have said so.
    pub broken_report: Option<String>,
}

struct Run {
    plan: Plan,
    bus: Bus,
    stop: Stop,
    started: Instant,
    /// A test holds one while it computes.
    cores: Arc<Semaphore>,
    standing: Mutex<Standing>,
    described_models: Mutex<HashSet<String>>,
    /// The project's processes, started when the first case needs them, and whether that went well.
    helpers: OnceCell<(Helpers, Result<(), String>)>,
    /// Shortly after an interrupt. Until then cases still list their tests, so that each gets its result.
    give_up: CancellationToken,
}

impl Plan {
    /// The reporters finish in their order, so those that should tell of another's failure come after it.
    pub async fn run(self, reporters: Vec<Box<dyn Reporter>>, stop: Stop) -> Ended {
        let failed = |why: String| Ended { level: Level::Error, exit: exit::ERROR, broken_report: Some(why) };
        let (bus, reporting) = match Bus::start(reporters) {
            Ok(started) => started,
            Err(error) => return failed(error.to_string()),
        };
        let is_shard = self.options.shard.is_some_and(|shard| shard.count > 1);
        let run = Arc::new(Run {
            cores: Arc::new(Semaphore::new(if self.is_sequential { 1 } else { self.host.jobs })),
            plan: self,
            bus: bus.clone(),
            stop,
            started: Instant::now(),
            standing: Mutex::new(Standing { is_shard, ..Standing::default() }),
            described_models: Mutex::default(),
            helpers: OnceCell::new(),
            give_up: CancellationToken::new(),
        });
        bus.publish(Event::RunStarted(Box::new(facts::run_started(&run.plan))));
        tokio::select! {
            () = run.passes() => {}
            () = run.give_up_after_interrupt() => {}
        }
        let Some(mut run) = Arc::into_inner(run) else { unreachable!("the cases of a pass end before it does") };
        if let Some((helpers, _)) = run.helpers.take() {
            helpers.stop(None).await.into_iter().for_each(|event| bus.publish(event));
        }

        let mut standing = run.standing.into_inner().unwrap();
        standing.signal = run.stop.signal();
        standing.unprepared.sort();
        let elapsed_us = run.started.elapsed().as_micros() as u64;
        let finished = move |broken_report: Option<String>| {
            let level = if broken_report.is_some() { Level::Error } else { standing.level };
            let (exit, message) = Standing { broken_report, ..standing.clone() }.judge();
            RunFinished { level, exit, message, elapsed_us }
        };
        let last = finished.clone();
        bus.close_with(move |failure| Event::RunFinished(last(failure)));
        if !matches!(tokio::task::spawn_blocking(|| reporting.join()).await, Ok(Ok(()))) {
            return failed("the event bus crashed".to_owned());
        }
        let RunFinished { level, exit, .. } = finished(bus.failure());
        Ended { level, exit, broken_report: bus.failure() }
    }
}

impl Run {
    async fn give_up_after_interrupt(&self) {
        self.stop.interrupted().await;
        tokio::time::sleep(std::time::Duration::from_secs(2)).await;
        self.give_up.cancel();
        std::future::pending().await
    }

    fn is_time_up(&self) -> bool {
        matches!(self.plan.passes, Passes::For(time) if self.started.elapsed() >= time)
    }

    async fn passes(self: &Arc<Self>) {
        for pass in 1.. {
            let started = Instant::now();
            let anything_ran = self.pass(pass).await;
            self.bus.publish(Event::PassFinished(facts::pass_finished(pass, started.elapsed())));
            let is_last = self.plan.passes == Passes::Count(pass) || self.is_time_up();
            if is_last || !anything_ran || self.stop.cause().is_some() {
                return;
            }
        }
    }

    /// Gives whether any case could run, without which another pass would only spin.
    async fn pass(self: &Arc<Self>, pass: u32) -> bool {
        let mut cases = JoinSet::new();
        let mut anything_ran = false;
        let mut previous = None;
        for index in 0..self.plan.cases.len() {
            if cases.len() >= self.plan.lookahead() {
                anything_ran |= self.join_one(&mut cases).await;
            }
            let (done, next) = oneshot::channel::<()>();
            let turn = previous.replace(next).filter(|_| self.plan.is_sequential);
            let run = Arc::clone(self);
            cases.spawn(async move {
                let _done = done;
                case::run(&run, index, pass, turn).await
            });
        }
        while !cases.is_empty() {
            anything_ran |= self.join_one(&mut cases).await;
        }
        anything_ran
    }

    async fn join_one(&self, cases: &mut JoinSet<bool>) -> bool {
        cases.join_next().await.and_then(Result::ok).unwrap_or_else(|| {
            // A fault of ours, which has printed its panic. It must not pass for a case that went well.
            self.standing.lock().unwrap().level = Level::Error;
            false
        })
    }
}
