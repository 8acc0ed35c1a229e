//! Says in a user's words why a call into a guest did not return.

use crate::bindings::host::{Cause, Trap};
use crate::bindings::types::Location;
use crate::engine::BACKTRACE_FRAMES;
use crate::program::Linked;
use crate::test_log::TestLog;
use std::sync::Arc;
use wasmtime::component::ResourceTableError;
use wasmtime::{FrameInfo, WasmBacktrace};
use wasmtime_wasi::I32Exit;

/// How far back in standard error a panic message is looked for.
const LAST_WORDS: usize = 16 << 10;

/// Frames between a `panic!` and the trap, which tell nothing about the test.
const PANIC_MACHINERY: [&str; 7] =
    ["abort", "__rust", "rust_", "std::panicking::", "core::panicking::", "std::sys::", "std::process::abort"];

/// Marks the function through which generated code calls a test. What lies beyond it is the same for every test.
const GLUE: &str = "__teebox_";

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LimitHit(String);

impl LimitHit {
    pub fn error(message: String) -> wasmtime::Error {
        wasmtime::Error::new(LimitHit(message))
    }
}

/// A trap, with what is needed to name its frames should the test not pass.
pub struct Crash {
    pub trap: Trap,
    error: wasmtime::Error,
    linked: Arc<Linked>,
}

impl Crash {
    pub fn new(error: wasmtime::Error, linked: Arc<Linked>, log: &mut TestLog) -> Self {
        let mut trap = classify(&error, log);
        if let Some((service, function)) = culprit(&error, &linked) {
            let what = if trap.cause == Cause::Panic { "panicked" } else { "trapped" };
            trap.message = format!("service {service} {what} in {function}: {}", trap.message);
            // Only the test's own panic can be one that it expects.
            if trap.cause == Cause::Panic {
                trap.cause = Cause::Other;
            }
        }
        Crash { trap, error, linked }
    }

    pub fn backtrace(&self) -> Vec<String> {
        let names =
            frames(&self.error).iter().filter(|frame| frame.func_name().is_some()).map(|frame| {
                match service_of(frame, &self.linked) {
                    Some(service) => format!("{} (service {service})", function_name(frame)),
                    None => function_name(frame),
                }
            });
        let names = names.skip_while(|name| PANIC_MACHINERY.iter().any(|prefix| name.starts_with(prefix)));
        let names: Vec<String> = names.take_while(|name| !name.contains(GLUE)).collect();
        let once = |calls: &[String]| match calls.len() {
            1 => calls[0].clone(),
            depth => format!("{} ({depth} nested calls)", calls[0]),
        };
        names.chunk_by(String::eq).map(once).collect()
    }
}

pub fn exit_status(error: &wasmtime::Error) -> Option<i32> {
    error.downcast_ref::<I32Exit>().map(|exit| exit.0)
}

fn classify(error: &wasmtime::Error, log: &mut TestLog) -> Trap {
    let trap = |cause, message: &str| Trap { cause, message: message.to_owned(), location: None };
    let announced = log.panic.take();
    if let Some(LimitHit(message)) = error.downcast_ref() {
        return trap(Cause::Limit, message);
    }
    if let Some(ResourceTableError::Full) = error.downcast_ref() {
        return trap(Cause::Limit, "the limit on open files, sockets and streams was exceeded");
    }
    if error.root_cause().to_string().starts_with("Cannot allocate memory") {
        return trap(Cause::Limit, "the host is out of memory or address space; under `ulimit -v`, allow 4 GiB");
    }
    if let Some(status) = exit_status(error) {
        let how = if status == 0 { "success" } else { "a failure status" };
        return trap(Cause::Exit, &format!("exit was called with {how} in mid-test"));
    }
    match error.downcast_ref::<wasmtime::Trap>() {
        Some(wasmtime::Trap::UnreachableCodeReached) => {
            match announced.or_else(|| printed_panic(&String::from_utf8_lossy(&log.stderr.last(LAST_WORDS)))) {
                Some((message, location)) => Trap { cause: Cause::Panic, message, location },
                None => trap(Cause::Other, "the program aborted (wasm trap: unreachable)"),
            }
        }
        Some(wasmtime::Trap::StackOverflow) => trap(Cause::Other, "stack overflow: the call stack is exhausted"),
        // Compilers keep a second stack in the guest's own memory, and running off that one looks like this.
        Some(wasmtime::Trap::MemoryOutOfBounds) if frames(error).len() >= BACKTRACE_FRAMES => {
            trap(Cause::Other, "stack overflow, most likely: an out of bounds memory access in a deep call stack")
        }
        Some(other) => trap(Cause::Other, &other.to_string()),
        None => trap(Cause::Other, &error.root_cause().to_string()),
    }
}

/// The panic that Rust's default hook printed last, in a program or service that knows nothing of teebox.
fn printed_panic(stderr: &str) -> Option<(String, Option<Location>)> {
    let (before, report) = stderr.rsplit_once(" panicked at ")?;
    // Python's runtime prints an exception that nothing caught, and then panics to say no more than that.
    if let Some((_, traceback)) = before.rsplit_once("Traceback (most recent call last):\n")
        && let Some(exception) = traceback.lines().find(|line| !line.starts_with(' '))
    {
        return Some((exception.to_owned(), None));
    }
    let (place, message) = report.split_once(":\n")?;
    let mut parts = place.rsplitn(3, ':').skip(1);
    let (line, file) = (parts.next()?.parse().ok()?, parts.next()?.to_owned());
    let message = message.split("\nnote: run with ").next()?;
    Some((message.trim_end().to_owned(), Some(Location { file, line })))
}

fn frames(error: &wasmtime::Error) -> &[FrameInfo] {
    error.downcast_ref::<WasmBacktrace>().map_or(&[], WasmBacktrace::frames)
}

fn function_name(frame: &FrameInfo) -> String {
    let name = frame.func_name().unwrap_or("an unnamed function");
    format!("{:#}", rustc_demangle::demangle(&name[..name.floor_char_boundary(2048)]))
}

fn service_of<'a>(frame: &FrameInfo, linked: &'a Linked) -> Option<&'a str> {
    let offset = frame.module_offset()?;
    linked.services.iter().find(|(_, code)| code.contains(&offset)).map(|(name, _)| name.as_str())
}

/// The service in which the trap happened, and the function through which it was entered.
fn culprit<'a>(error: &wasmtime::Error, linked: &'a Linked) -> Option<(&'a str, String)> {
    let frames = frames(error);
    let service = service_of(frames.iter().find(|frame| frame.module_offset().is_some())?, linked)?;
    let mut inside = frames.iter().filter(|frame| service_of(frame, linked) == Some(service));
    let entry = inside.clone().rfind(|frame| frame.func_name().is_some_and(|name| name.contains('#')));
    Some((service, function_name(entry.or_else(|| inside.next_back())?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_panic_gives_message_and_place() {
        let stderr =
            "noise\n\nthread 'main' (1) panicked at src/a:b.rs:7:5:\ntwo\nlines\nnote: run with `RUST_BACKTRACE=1`\n";
        let (message, location) = printed_panic(stderr).unwrap();
        let location = location.unwrap();
        assert_eq!((message.as_str(), location.file.as_str(), location.line), ("two\nlines", "src/a:b.rs", 7));
    }
}
