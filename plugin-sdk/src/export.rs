//! Serves the `suite` interface from what `#[case]` writes.

use crate::bindings::suite::Guest;
use crate::bindings::types::{Outcome, SuiteInfo, SuiteTest};
use crate::conformance::Proformas;
use crate::index::Group;
use crate::step::{self, Ending};
use std::cell::Cell;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::thread::LocalKey;

pub use crate::bindings::types::TeardownKind as Teardown;

pub trait Case {
    const TESTS: Group;
    const SETUP: bool;
    const TEARDOWN: Teardown;
    const PROFORMAS: Option<Proformas>;

    fn setup();
    fn teardown();
}

pub struct Exported<C>(PhantomData<C>);

impl<C: Case> Guest for Exported<C> {
    fn describe() -> SuiteInfo {
        SuiteInfo {
            tests: C::TESTS.count(),
            setup: C::SETUP,
            teardown: C::TEARDOWN,
            proformas: C::PROFORMAS.map(Proformas::describe),
        }
    }

    fn tests(first: u32, count: u32) -> Vec<SuiteTest> {
        step::hook_panics();
        (first..C::TESTS.count()).take(count as usize).map(|index| C::TESTS.describe("", index)).collect()
    }

    fn setup() -> Outcome {
        step::run(false, C::setup)
    }

    fn run(index: u32) -> Outcome {
        step::run(true, || C::TESTS.run(index))
    }

    fn teardown() -> Outcome {
        step::run(false, C::teardown)
    }
}

/// What setup made, on loan to a test.
pub struct Fixture<T: 'static> {
    value: Option<T>,
    home: &'static LocalKey<Cell<Option<T>>>,
}

const NO_FIXTURE: &str = "the model ran this test without its setup";

impl<T> Fixture<T> {
    pub fn borrow(home: &'static LocalKey<Cell<Option<T>>>) -> Self {
        Self { value: home.take(), home }
    }
}

impl<T> Deref for Fixture<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect(NO_FIXTURE)
    }
}

impl<T> DerefMut for Fixture<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_mut().expect(NO_FIXTURE)
    }
}

impl<T> Drop for Fixture<T> {
    fn drop(&mut self) {
        self.home.set(self.value.take());
    }
}

/// `Probe::<T>::IS_RESULT` tells whether `T` is a `Result`, under any alias: an inherent constant hides a trait's.
pub struct Probe<T>(PhantomData<T>);

impl<T, E> Probe<Result<T, E>> {
    pub const IS_RESULT: bool = true;
}

pub trait NotResult {
    const IS_RESULT: bool = false;
}

impl<T> NotResult for Probe<T> {}

/// What a setup returns: the fixture, or a `Result` with it.
pub trait Prepared<const IS_RESULT: bool> {
    type Fixture;

    fn into_fixture(self) -> Option<Self::Fixture>;
}

impl<T> Prepared<false> for T {
    type Fixture = T;

    fn into_fixture(self) -> Option<T> {
        Some(self)
    }
}

impl<T, E: Debug + 'static> Prepared<true> for Result<T, E> {
    type Fixture = T;

    fn into_fixture(self) -> Option<T> {
        self.end()
    }
}

/// The fixture of a case without `#[setup]`. The compiler names it when a test asks for another.
pub enum NoSetup {}
