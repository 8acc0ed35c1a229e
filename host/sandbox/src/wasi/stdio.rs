//! Standard output and error, into the running test's log. A write never fails and never waits.

use super::interface;
use crate::guest::Guest;
use crate::test_log::SharedLog;
use crate::trap::LimitHit;
use bytes::Bytes;
use teebox_core::units::format_size;
use wasmtime::Result;
use wasmtime::component::Linker;
use wasmtime_wasi::p2::{DynOutputStream, OutputStream, Pollable, StreamError, StreamResult};

/// The most output of a command that a model can compare.
pub const LARGEST_OUTPUT: u64 = 256 << 20;

struct Sink {
    log: SharedLog,
    is_stdout: bool,
}

pub fn add_to_linker(linker: &mut Linker<Guest>) -> Result<()> {
    for (name, function, is_stdout) in [("cli/stdout", "get-stdout", true), ("cli/stderr", "get-stderr", false)] {
        interface(linker, name)?.func_wrap(function, move |mut store, ()| {
            let guest = store.data_mut();
            let sink: DynOutputStream = Box::new(Sink { log: guest.log.clone(), is_stdout });
            Ok((guest.wasi.table.push(sink)?,))
        })?;
    }
    Ok(())
}

impl OutputStream for Sink {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let mut log = self.log.lock();
        if !self.is_stdout {
            log.stderr.write(&bytes);
            return Ok(());
        }
        log.stdout.write(&bytes);
        if let Some(whole) = &mut log.whole_stdout {
            if (whole.len() + bytes.len()) as u64 > LARGEST_OUTPUT {
                let limit = format_size(LARGEST_OUTPUT);
                return Err(StreamError::Trap(LimitHit::error(format!("the output limit of {limit} was exceeded"))));
            }
            whole.extend_from_slice(&bytes);
        }
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(1 << 20)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Sink {
    async fn ready(&mut self) {}
}
