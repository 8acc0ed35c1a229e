//! A test's private `/tmp`, and its quota, of which WASI knows nothing.

use crate::trap::LimitHit;
use bytes::Bytes;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::sync::{Arc, Mutex, Weak};
use teebox_core::units::format_size;
use tempfile::TempDir;
use wasmtime::Result;
use wasmtime_wasi::p2::{DynOutputStream, OutputStream, Pollable, StreamError, StreamResult};

/// The least that a file costs, and the most that a write can cost beyond its bytes.
pub const BLOCK: u64 = 4 << 10;
/// Dear, so that no tree gets too deep to remove.
pub const FOLDER_COST: u64 = 64 << 10;

pub fn private_folder() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("teebox-").permissions(Permissions::from_mode(0o700)).tempdir()
}

pub struct Tmp {
    pub folder: TempDir,
    limit: u64,
    usage: Mutex<Usage>,
}

#[derive(Default)]
struct Usage {
    /// Never below the truth. The folder is measured only when this passes the limit.
    estimate: u64,
    /// A removed file takes room for as long as it is open.
    opened: Vec<Weak<File>>,
}

impl Tmp {
    pub fn new(limit: u64) -> io::Result<Self> {
        Ok(Tmp { folder: private_folder()?, limit, usage: Mutex::default() })
    }

    pub fn track(&self, file: &Arc<File>) {
        let opened = &mut self.usage.lock().unwrap().opened;
        opened.retain(|file| file.strong_count() > 0);
        opened.push(Arc::downgrade(file));
    }

    /// Traps unless `bytes` more fit.
    pub fn charge(&self, bytes: u64) -> Result<()> {
        let mut usage = self.usage.lock().unwrap();
        if usage.estimate.saturating_add(bytes) > self.limit {
            usage.estimate = self.measure(&usage.opened).unwrap_or(u64::MAX);
            if usage.estimate.saturating_add(bytes) > self.limit {
                return Err(LimitHit::error(format!("the limit of {} in /tmp was exceeded", format_size(self.limit))));
            }
        }
        usage.estimate = usage.estimate.saturating_add(bytes).saturating_add(BLOCK);
        Ok(())
    }

    fn measure(&self, opened: &[Weak<File>]) -> io::Result<u64> {
        let mut total = 0u64;
        for entry in walkdir::WalkDir::new(&self.folder).min_depth(1) {
            let entry = entry?.metadata()?;
            total = total.saturating_add(if entry.is_dir() { FOLDER_COST } else { entry.len().max(BLOCK) });
        }
        for file in opened.iter().filter_map(Weak::upgrade) {
            let file = file.metadata()?;
            total = total.saturating_add(if file.nlink() == 0 { file.len() } else { 0 });
        }
        Ok(total)
    }
}

/// Within its quota a test can count on room, so it is `error` and not `failed` when the host has none.
pub fn host_is_full() -> wasmtime::Error {
    LimitHit::error("No space left on device: the host's temporary folder is full; make room, or set TMPDIR".to_owned())
}

fn blame_host<T>(written: StreamResult<T>) -> StreamResult<T> {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    written.map_err(|error| match &error {
        StreamError::LastOperationFailed(cause)
            if let Some(StorageFull | QuotaExceeded | FileTooLarge) = cause.downcast_ref().map(io::Error::kind) =>
        {
            StreamError::Trap(host_is_full())
        }
        _ => error,
    })
}

/// A stream into a file in `/tmp`.
pub struct Metered {
    pub stream: DynOutputStream,
    pub tmp: Arc<Tmp>,
}

#[wasmtime_wasi::async_trait]
impl OutputStream for Metered {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.tmp.charge(bytes.len() as u64).map_err(StreamError::Trap)?;
        blame_host(self.stream.write(bytes))
    }

    async fn blocking_write_and_flush(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.tmp.charge(bytes.len() as u64).map_err(StreamError::Trap)?;
        blame_host(self.stream.blocking_write_and_flush(bytes).await)
    }

    fn flush(&mut self) -> StreamResult<()> {
        blame_host(self.stream.flush())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        blame_host(self.stream.check_write())
    }

    async fn cancel(&mut self) {
        self.stream.cancel().await;
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Metered {
    async fn ready(&mut self) {
        self.stream.ready().await;
    }
}
