//! The bundles of one folder. A file is read when it changes, and counts once it is whole or has stayed broken.

use super::blocking;
use super::stamp::{Stamp, Stamps};
use crate::Entry;
use futures::FutureExt;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use teebox_bundle::Bundle;
use tokio::sync::{Notify, Semaphore, oneshot};
use tokio::time::Instant;

/// How long a broken file may stay unchanged before nobody is thought to be writing it.
pub const PATIENCE: Duration = Duration::from_secs(5);
/// Each holds a bundle in memory.
const READERS: usize = 4;

pub struct Shelf {
    files: HashMap<PathBuf, File>,
    readers: Arc<Semaphore>,
    /// Told when a file has been read.
    look_again: Arc<Notify>,
}

#[derive(Default)]
struct File {
    /// As it was before the last reading began.
    stamp: Option<Stamp>,
    /// What it last counted as. It stands while a new copy is arriving.
    entry: Option<Arc<Entry>>,
    reading: Option<oneshot::Receiver<Reading>>,
    read: Option<Reading>,
    /// When it counts even if it is broken. `None` if it counts already.
    deadline: Option<Instant>,
    /// Whether the last reading began after the deadline.
    is_overdue: bool,
}

struct Reading {
    entry: Arc<Entry>,
    is_whole: bool,
}

/// A file that counts as something new, or is gone.
pub struct Change {
    pub old: Option<Arc<Entry>>,
    pub new: Option<Arc<Entry>>,
}

impl Shelf {
    pub fn new(look_again: &Arc<Notify>) -> Shelf {
        Shelf { files: HashMap::new(), readers: Arc::new(Semaphore::new(READERS)), look_again: Arc::clone(look_again) }
    }

    /// Waits a moment for the files that it reads, so that what came together counts together, but no large one holds
    /// up the others. The first look waits for all.
    pub async fn look(&mut self, stamps: Stamps, is_first: bool) -> Vec<Change> {
        let gone = self.files.extract_if(|path, _| !stamps.contains_key(path));
        let mut changes: Vec<_> = gone.map(|(_, file)| Change { old: file.entry, new: None }).collect();
        let now = Instant::now();
        let mut begun = Vec::new();
        for (path, stamp) in stamps {
            if let Some(file) = self.files.get(&path)
                && (file.reading.is_some() || file.stamp == Some(stamp) && file.deadline.is_none_or(|end| end > now))
            {
                continue;
            }
            let reading = self.read(&path);
            let file = self.files.entry(path.clone()).or_default();
            file.is_overdue = file.stamp == Some(stamp) || is_first && stamp.age() >= PATIENCE;
            (file.stamp, file.reading, file.deadline) = (Some(stamp), Some(reading), Some(now + PATIENCE));
            begun.push(path);
        }
        let all_read = async {
            for path in &begun {
                let file = self.files.get_mut(path).expect("it was just entered");
                file.read = file.reading.as_mut().expect("it was just begun").await.ok();
                file.reading = None;
            }
        };
        let _ = tokio::time::timeout(if is_first { Duration::MAX } else { Duration::from_secs(1) }, all_read).await;
        changes.extend(self.files.values_mut().filter_map(File::settle));
        changes
    }

    fn read(&self, path: &Path) -> oneshot::Receiver<Reading> {
        let (path, readers, look_again) = (path.to_owned(), Arc::clone(&self.readers), Arc::clone(&self.look_again));
        let (done, reading) = oneshot::channel();
        tokio::spawn(async move {
            let _turn = readers.acquire().await;
            let read = blocking(move || {
                let bundle = Bundle::open(&path);
                // A copy that is written out of order, or in place, has its directory before it has its content.
                let is_whole = bundle.as_ref().is_ok_and(|bundle| bundle.verify().is_ok());
                Reading { entry: Entry::seen(&path, bundle.map(|bundle| bundle.header().clone())), is_whole }
            });
            let _ = done.send(read.await);
            look_again.notify_one();
        });
        reading
    }

    /// Has the next look read the file again.
    pub fn doubt(&mut self, path: &Path) {
        if let Some(file) = self.files.get_mut(path) {
            file.stamp = None;
        }
    }

    pub fn entries(&self) -> Arc<[Arc<Entry>]> {
        let mut entries: Vec<_> = self.files.values().filter_map(|file| file.entry.clone()).collect();
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        entries.into()
    }

    pub fn has_arrivals(&self) -> bool {
        self.files.values().any(|file| file.deadline.is_some())
    }

    /// When the first broken file will have had its time.
    pub fn next_deadline(&self) -> Option<Instant> {
        self.files.values().filter(|file| file.reading.is_none()).filter_map(|file| file.deadline).min()
    }
}

impl File {
    fn settle(&mut self) -> Option<Change> {
        if let Some(read) = self.reading.as_mut().and_then(FutureExt::now_or_never) {
            (self.reading, self.read) = (None, read.ok());
        }
        let Reading { entry, .. } = self.read.take().filter(|read| read.is_whole || self.is_overdue)?;
        self.deadline = None;
        Some(Change { old: self.entry.replace(Arc::clone(&entry)), new: Some(entry) })
    }
}
