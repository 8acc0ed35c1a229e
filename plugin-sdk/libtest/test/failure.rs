//! Reporting a failure, and saying so when its cause is something that the sandbox lacks.

use crate::abi;
use std::panic::PanicHookInfo;

const THREADS: &str = "the test needs threads, which WebAssembly tests do not have";
const THREADS_OR_MORE: &str =
    "the test needs threads or another service of the system that WebAssembly tests do not have";
const PROCESSES: &str = "the test needs processes or another service of the system that WebAssembly tests do not have";
const WRITING: &str = "the test needs to write files, and in the sandbox all but /tmp is read-only";
const UNWINDING: &str =
    "the test panicked inside `catch_unwind`, which needs unwinding, and WebAssembly tests have none";

pub fn panicked(info: &PanicHookInfo<'_>) {
    let payload = info.payload();
    let text = payload.downcast_ref::<&str>().copied().or_else(|| payload.downcast_ref::<String>().map(String::as_str));
    let message = text.unwrap_or("Box<dyn Any>");
    let place = info.location().map_or(("", 0), |place| (place.file(), place.line()));
    // A finding also keeps `#[should_panic]` from passing on a panic that would not have ended the test natively.
    if let Some(cause) = lacking(message, place.0).or(teebox_std::__teebox::is_catching().then_some(UNWINDING)) {
        abi::report_failure(&format!("{cause}: {}", message.lines().next().unwrap_or_default()), "", place);
    }
    abi::panicking(message, place);
}

pub fn returned(error: &str, place: (&str, u32)) {
    let (first, rest) = error.split_once('\n').unwrap_or((error, ""));
    match lacking(error, "") {
        Some(cause) => abi::report_failure(&format!("{cause}: {first}"), rest, place),
        None => abi::report_failure(first, rest, place),
    }
}

/// Goes by the words of the errors and panics in `std`.
fn lacking(message: &str, file: &str) -> Option<&'static str> {
    let says = |texts: &[&str]| texts.iter().any(|text| message.contains(text));
    let in_std = file.contains("library/std/src/sys/");
    if says(&["failed to spawn thread", "ThreadPoolBuildError", "can't spawn worker thread"])
        || in_std && file.contains("no_threads")
    {
        Some(THREADS)
    } else if says(&["code: 58, kind: Unsupported", "(os error 58)"]) {
        Some(THREADS_OR_MORE)
    } else if says(&["not supported on this platform"]) || in_std && says(&["supported", "on this platform"]) {
        Some(PROCESSES)
    } else if says(&["code: 63, kind: PermissionDenied", "code: 69, kind: ReadOnly", "(os error 63)", "(os error 69)"])
    {
        Some(WRITING)
    } else {
        None
    }
}
