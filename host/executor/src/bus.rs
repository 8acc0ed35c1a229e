//! The event bus: numbers events, and hands them in batches to each reporter's own thread and bounded queue.

use futures::future::BoxFuture;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{io, panic};
use teebox_core::event::{Event, Record, Reporter};
use teebox_core::result::{Logged, TestResult};
use tokio::sync::Notify;

/// How long events gather, so that a thousand small tests wake the reporters once.
const GATHERING: Duration = Duration::from_millis(4);
/// Bytes of events that may wait before the run does.
const MOST_PENDING: usize = 4 << 20;
const QUEUED_BATCHES: usize = 2;

type Queue = SyncSender<Arc<Vec<Record>>>;
type LastEvent = Box<dyn Fn(Option<String>) -> Event + Send + Sync>;

#[derive(Clone, Default)]
pub struct Bus(Arc<Shared>);

#[derive(Default)]
struct Shared {
    pending: Mutex<Pending>,
    changed: Condvar,
    is_congested: AtomicBool,
    relieved: Notify,
    first_failure: OnceLock<String>,
    last_event: OnceLock<LastEvent>,
}

#[derive(Default)]
struct Pending {
    records: Vec<Record>,
    bytes: usize,
    seq: u64,
    is_closed: bool,
}

impl Bus {
    /// Also gives the thread that ends when all the reporters have finished.
    pub fn start(reporters: Vec<Box<dyn Reporter>>) -> io::Result<(Bus, JoinHandle<()>)> {
        let bus = Bus::default();
        let listeners = reporters.into_iter().map(|reporter| bus.listener(reporter)).collect::<io::Result<Vec<_>>>()?;
        let dispatcher = bus.clone();
        let thread = thread::Builder::new().name("bus".into()).spawn(move || {
            let (queues, threads): (Vec<_>, Vec<_>) = listeners.into_iter().unzip();
            while let Some(batch) = dispatcher.next_batch() {
                let batch = Arc::new(batch);
                for queue in &queues {
                    // A reporter that has failed has hung up; the others go on.
                    let _ = queue.send(Arc::clone(&batch));
                }
            }
            let (seq, time) = (dispatcher.0.pending.lock().unwrap().seq + 1, now());
            for (queue, thread) in queues.into_iter().zip(threads) {
                if let Some(last) = dispatcher.0.last_event.get() {
                    let _ = queue.send(Arc::new(vec![Record { seq, time, event: last(dispatcher.failure()) }]));
                }
                drop(queue);
                let _ = thread.join();
            }
        })?;
        Ok((bus, thread))
    }

    fn listener(&self, mut reporter: Box<dyn Reporter>) -> io::Result<(Queue, JoinHandle<()>)> {
        let (queue, batches) = sync_channel::<Arc<Vec<Record>>>(QUEUED_BATCHES);
        let bus = self.clone();
        let listen = move || {
            batches.into_iter().try_for_each(|batch| reporter.report(&batch))?;
            reporter.finish()
        };
        let thread = thread::Builder::new().name("reporter".into()).spawn(move || {
            let failure = match panic::catch_unwind(panic::AssertUnwindSafe(listen)) {
                Ok(Ok(())) => return,
                Ok(Err(error)) => error.to_string(),
                Err(_) => "a reporter crashed".to_owned(),
            };
            bus.0.first_failure.get_or_init(|| failure);
        })?;
        Ok((queue, thread))
    }

    fn next_batch(&self) -> Option<Vec<Record>> {
        let Shared { pending, changed, .. } = &*self.0;
        let idle = |pending: &mut Pending| pending.records.is_empty() && !pending.is_closed;
        let gathering = |pending: &mut Pending| !pending.is_closed && pending.bytes <= MOST_PENDING;
        let pending = changed.wait_while(pending.lock().unwrap(), idle).unwrap();
        let (mut pending, _) = changed.wait_timeout_while(pending, GATHERING, gathering).unwrap();
        pending.bytes = 0;
        if self.0.is_congested.swap(false, SeqCst) {
            self.0.relieved.notify_waiters();
        }
        let next = Vec::with_capacity(pending.records.len());
        Some(std::mem::replace(&mut pending.records, next)).filter(|batch| !batch.is_empty())
    }

    /// Never waits, so that it delays no deadline. Publishers heed `congestion` before they make more work.
    pub fn publish(&self, event: Event) {
        let bytes = size_of::<Record>() + payload(&event);
        let mut pending = self.0.pending.lock().unwrap();
        pending.seq += 1;
        let record = Record { seq: pending.seq, time: now(), event };
        pending.records.push(record);
        pending.bytes += bytes;
        let has_filled = pending.bytes > MOST_PENDING && !self.0.is_congested.swap(true, SeqCst);
        if pending.records.len() == 1 || has_filled {
            self.0.changed.notify_one();
        }
    }

    /// What to wait for, if the reporters are behind.
    pub fn congestion(&self) -> Option<BoxFuture<'static, ()>> {
        self.0.is_congested.load(SeqCst).then(|| {
            let shared = Arc::clone(&self.0);
            Box::pin(async move {
                let relieved = shared.relieved.notified();
                if shared.is_congested.load(SeqCst) {
                    relieved.await;
                }
            }) as BoxFuture<'static, ()>
        })
    }

    pub async fn room(&self) {
        if let Some(room) = self.congestion() {
            room.await;
        }
    }

    /// Ends with the event that `last` makes of the first failure so far. Each reporter finishes before the next hears
    /// that event, so the later ones can tell of an earlier one's failure.
    pub fn close_with(&self, last: impl Fn(Option<String>) -> Event + Send + Sync + 'static) {
        self.0.last_event.get_or_init(|| Box::new(last));
        self.close();
    }

    fn close(&self) {
        self.0.pending.lock().unwrap().is_closed = true;
        self.0.changed.notify_one();
    }

    /// Why a report could not be written.
    pub fn failure(&self) -> Option<String> {
        self.0.first_failure.get().cloned()
    }
}

/// To the microsecond, as the journal holds it, so that reports rebuilt from there are the same.
fn now() -> jiff::Timestamp {
    let now = jiff::Timestamp::now();
    jiff::Timestamp::from_microsecond(now.as_microsecond()).unwrap_or(now)
}

fn payload(event: &Event) -> usize {
    match event {
        Event::TestFinished(result) | Event::AttemptFinished(result) => size_of_result(result),
        Event::TestsPlanned { tests, .. } => tests.iter().map(|test| size_of_val(test) + test.description.len()).sum(),
        _ => 0,
    }
}

/// About how many bytes a result's texts and data take.
pub fn size_of_result(result: &TestResult) -> usize {
    let log = result.log.iter().map(|entry| {
        size_of_val(entry)
            + match &entry.what {
                Logged::Note { text } | Logged::Denied { text, .. } => text.len(),
                Logged::Finding(finding) => finding.message.len() + finding.details.len(),
                Logged::Traffic { bytes, .. } => 2 * bytes.len(),
                Logged::Pdu { bytes, fields, .. } => {
                    2 * bytes.len() + fields.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>()
                }
                Logged::Connected { .. } | Logged::Closed { .. } => 0,
            }
    });
    let attachments = result.attachments.iter().map(|attachment| attachment.content.len());
    let texts = [&result.stdout, &result.stderr].into_iter().chain(&result.message).chain(&result.backtrace);
    result.test.len() + log.chain(attachments).chain(texts.map(String::len)).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::mpsc::{Receiver, channel};

    struct Listener {
        heard: Arc<Mutex<Vec<u64>>>,
        before_each_batch: Box<dyn FnMut() -> io::Result<()> + Send>,
    }

    impl Reporter for Listener {
        fn report(&mut self, records: &[Record]) -> io::Result<()> {
            (self.before_each_batch)()?;
            self.heard.lock().unwrap().extend(records.iter().map(|record| record.seq));
            Ok(())
        }

        fn finish(self: Box<Self>) -> io::Result<()> {
            Ok(())
        }
    }

    fn listener(hook: impl FnMut() -> io::Result<()> + Send + 'static) -> (Box<dyn Reporter>, Arc<Mutex<Vec<u64>>>) {
        let heard = Arc::default();
        (Box::new(Listener { heard: Arc::clone(&heard), before_each_batch: Box::new(hook) }), heard)
    }

    fn large_event() -> Event {
        Event::TestFinished(TestResult { stdout: "x".repeat(1 << 20), ..TestResult::default() })
    }

    #[tokio::test]
    async fn a_broken_reporter_starves_no_other() {
        let (broken, _) = listener(|| Err(io::Error::other("disk full")));
        let (sound, heard) = listener(|| Ok(()));
        let (bus, thread) = Bus::start(vec![broken, sound]).unwrap();
        for _ in 0..50 {
            bus.room().await;
            bus.publish(large_event());
        }
        bus.close();
        thread.join().unwrap();
        assert_eq!(*heard.lock().unwrap(), (1..=50).collect::<Vec<_>>());
        assert_eq!(bus.failure().as_deref(), Some("disk full"));
    }

    #[tokio::test]
    async fn a_slow_reporter_holds_the_run_back_and_loses_nothing() {
        let (release, held): (_, Receiver<()>) = channel();
        let (slow, heard) = listener(move || held.recv().or(Ok(())));
        let (bus, thread) = Bus::start(vec![slow]).unwrap();
        let mut published = 0;
        while tokio::time::timeout(Duration::from_millis(200), bus.room()).await.is_ok() {
            bus.publish(large_event());
            published += 1;
            assert!(published < 100, "the queue has no bound");
        }
        drop(release);
        bus.close();
        thread.join().unwrap();
        assert_eq!(*heard.lock().unwrap(), (1..=published).collect::<Vec<_>>());
    }
}
