//! The exports of `teebox:plugin/suite`.

use crate::abi::{give, List, Location, Maybe, Outcome, SuiteInfo, SuiteTest, TeardownKind, TestInfo};
use crate::{bench, failure, ShouldPanic, TestDesc, TestFn, Tests, TESTS};
use std::sync::Once;

/// Starts the binary as `_start` would, the first time.
fn table() -> Tests {
    unsafe extern "C" {
        fn __wasm_call_ctors();
        fn __main_void() -> i32;
    }
    static START: Once = Once::new();
    // SAFETY: both are called once, and in this order, as by `_start`, which nothing calls in a suite.
    START.call_once(|| unsafe {
        __wasm_call_ctors();
        __main_void();
    });
    TESTS.get()
}

#[unsafe(export_name = "teebox:plugin/suite@1.0.0#describe")]
extern "C" fn describe() -> *const SuiteInfo {
    give(SuiteInfo { tests: table().len() as u32, setup: false, teardown: TeardownKind::None, proformas: Maybe::None })
}

#[unsafe(export_name = "teebox:plugin/suite@1.0.0#tests")]
extern "C" fn tests(first: usize, count: usize) -> *const List<SuiteTest> {
    let page: Vec<_> = table().iter().skip(first).take(count).map(|test| suite_test(&test.desc)).collect();
    give(List::from(&*page.leak()))
}

fn suite_test(test: &'static TestDesc) -> SuiteTest {
    let info = TestInfo {
        name: test.name.as_slice().into(),
        description: "".into(),
        location: Maybe::Some(Location { file: test.source_file.into(), line: test.start_line as u32 }),
        time_limit_ms: Maybe::None,
        ignored: test.ignore.then_some(test.ignore_message.unwrap_or("ignored")).into(),
        purpose: Maybe::None,
    };
    let should_panic = match test.should_panic {
        ShouldPanic::No => None,
        ShouldPanic::Yes => Some(""),
        ShouldPanic::YesWithMessage(expected) => Some(expected),
    };
    SuiteTest { info, should_panic: should_panic.into() }
}

#[unsafe(export_name = "teebox:plugin/suite@1.0.0#setup")]
extern "C" fn setup() -> *const Outcome {
    give(Outcome::Passed)
}

#[unsafe(export_name = "teebox:plugin/suite@1.0.0#teardown")]
extern "C" fn teardown() -> *const Outcome {
    give(Outcome::Passed)
}

#[unsafe(export_name = "teebox:plugin/suite@1.0.0#run")]
extern "C" fn run(index: usize) -> *const Outcome {
    let test = table()[index];
    teebox_std::__teebox::observe_panic(failure::panicked);
    let result = match test.testfn {
        TestFn::StaticTestFn(test) => test(),
        TestFn::StaticBenchFn(benchmark) => bench::run_once(benchmark),
        _ => Err("teebox cannot run this kind of test".to_owned()),
    };
    give(match result {
        Ok(()) => Outcome::Passed,
        Err(error) => {
            failure::returned(&error, (test.desc.source_file, test.desc.start_line as u32));
            Outcome::Failed
        }
    })
}
