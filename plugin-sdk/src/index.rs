//! The tests of a case, as constants that `#[case]` writes. Nothing is built at start-up, and a test is found by
//! binary search.

use crate::bindings::types::{self, Location, SuiteTest, TestInfo};

/// A module's tests, in declared order.
#[derive(Clone, Copy)]
pub struct Group {
    pub file: &'static str,
    pub segments: &'static [Segment],
    /// For each segment, the index after its last test.
    pub ends: &'static [u32],
}

pub enum Segment {
    /// Neighbouring tests share one function, to keep the instance's function table small.
    Tests {
        tests: &'static [Test],
        run: fn(u32),
    },
    /// A table whose rows are computed.
    Rows {
        test: Test,
        count: usize,
        name: fn(usize) -> String,
        run: fn(u32),
    },
    Group {
        name: &'static str,
        group: Group,
    },
    /// Stands for what `#[cfg]` left out.
    Absent(Test),
}

pub struct Test {
    pub name: &'static str,
    pub line: u32,
    pub details: &'static Details,
}

pub struct Details {
    pub description: &'static str,
    /// The name of a row that is written out.
    pub row: Option<&'static str>,
    pub ignored: Option<&'static str>,
    pub should_panic: Option<&'static str>,
    pub time_limit_ms: Option<u64>,
    pub purpose: Option<&'static Purpose>,
}

impl Details {
    pub const NONE: Self =
        Self { description: "", row: None, ignored: None, should_panic: None, time_limit_ms: None, purpose: None };
}

/// An empty text stands for its default.
pub struct Purpose {
    pub id: &'static str,
    pub text: &'static str,
    pub group: &'static str,
    pub covers: &'static [&'static str],
    pub select: &'static str,
    pub bit: bool,
}

impl Purpose {
    pub const NONE: Self = Self { id: "", text: "", group: "", covers: &[], select: "", bit: false };
}

#[diagnostic::on_unimplemented(
    message = "the tests of this group would never run",
    label = "no case lists this group",
    note = "add `#[group] use crate::THIS_MODULE;` to the `#[case]` module"
)]
pub trait Listed {}

pub const fn assert_listed<G: Listed>() {}

pub fn row_name<N: ToString>(index: usize, name: impl FnOnce(usize) -> N) -> String {
    name(index).to_string()
}

pub const fn ends<const N: usize>(segments: &[Segment]) -> [u32; N] {
    let mut ends = [0; N];
    let (mut total, mut position) = (0_u64, 0);
    while position < N {
        total += match &segments[position] {
            Segment::Tests { tests, .. } => tests.len() as u64,
            Segment::Rows { count, .. } => *count as u64,
            Segment::Group { group, .. } => group.count() as u64,
            Segment::Absent(_) => 1,
        };
        assert!(total <= u32::MAX as u64, "the case has too many tests");
        ends[position] = total as u32;
        position += 1;
    }
    ends
}

impl Group {
    pub(crate) const fn count(&self) -> u32 {
        match self.ends.last() {
            Some(end) => *end,
            None => 0,
        }
    }

    /// The segment that holds a test, and the test's index in it.
    fn find(&self, index: u32) -> (&'static Segment, u32) {
        let position = self.ends.partition_point(|&end| end <= index);
        let start = position.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        (&self.segments[position], index - start)
    }

    pub(crate) fn run(&self, index: u32) {
        match self.find(index) {
            (Segment::Tests { run, .. } | Segment::Rows { run, .. }, index) => run(index),
            (Segment::Group { group, .. }, index) => group.run(index),
            (Segment::Absent(test), _) => crate::step::skip(format_args!("{}", test.details.ignored.unwrap_or(""))),
        }
    }

    /// `path` names this group; it is empty for the case itself.
    pub(crate) fn describe(&self, path: &str, index: u32) -> SuiteTest {
        let (test, row) = match self.find(index) {
            (Segment::Tests { tests, .. }, index) => {
                let test = &tests[index as usize];
                (test, test.details.row.map(String::from))
            }
            (Segment::Rows { test, name, .. }, index) => (test, Some(name(index as usize))),
            (Segment::Absent(test), _) => (test, None),
            (Segment::Group { name, group }, index) => return group.describe(&join(path, name), index),
        };
        let details = test.details;
        let with_row = |name: &str| row.as_ref().map_or_else(|| name.into(), |row| join(name, row));
        let name = join(path, test.name);
        let description = doc_text(details.description);
        let or = |text: &str, default: &str| String::from(if text.is_empty() { default } else { text });
        let purpose = details.purpose.map(|purpose| types::Purpose {
            id: with_row(&or(purpose.id, &name)),
            text: or(purpose.text, &description),
            group: or(purpose.group, path),
            covers: purpose.covers.iter().map(|&statement| statement.into()).collect(),
            selection: purpose.select.into(),
            bit: purpose.bit,
        });
        let info = TestInfo {
            name: with_row(&name),
            description,
            location: Some(Location { file: self.file.into(), line: test.line }),
            time_limit_ms: details.time_limit_ms,
            ignored: details.ignored.map(String::from),
            purpose,
        };
        SuiteTest { info, should_panic: details.should_panic.map(String::from) }
    }
}

fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.into() } else { [path, name].join("::") }
}

/// The text of a doc comment, without the space after each `///`.
pub(crate) fn doc_text(comment: &str) -> String {
    comment.trim().replace("\n ", "\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    thread_local!(static RAN: Cell<(&'static str, u32)> = const { Cell::new(("", 0)) });

    const fn test(name: &'static str) -> Test {
        Test { name, line: 1, details: &Details::NONE }
    }

    const SQUARES: Test = Test {
        details: &Details { description: " One.\n Two.\n", purpose: Some(&Purpose::NONE), ..Details::NONE },
        ..test("squares")
    };
    const INNER: &[Segment] =
        &[Segment::Rows { test: SQUARES, count: 1_000_000, name: |n| format!("n{n}"), run: |n| RAN.set(("rows", n)) }];
    const OUTER: &[Segment] = &[
        Segment::Tests { tests: &[test("a"), test("b")], run: |n| RAN.set(("first", n)) },
        Segment::Group { name: "empty", group: Group { file: "", segments: &[], ends: &[] } },
        Segment::Group { name: "inner", group: Group { file: "inner.rs", segments: INNER, ends: &ends::<1>(INNER) } },
        Segment::Tests { tests: &[test("z")], run: |n| RAN.set(("last", n)) },
    ];
    const CASE: Group = Group { file: "lib.rs", segments: OUTER, ends: &ends::<4>(OUTER) };

    #[test]
    fn an_index_names_and_runs_the_same_test() {
        assert_eq!(CASE.count(), 1_000_003);
        for (index, name, ran) in [
            (1, "b", ("first", 1)),
            (2, "inner::squares::n0", ("rows", 0)),
            (1_000_001, "inner::squares::n999999", ("rows", 999_999)),
            (1_000_002, "z", ("last", 0)),
        ] {
            CASE.run(index);
            assert_eq!((CASE.describe("", index).info.name.as_str(), RAN.get()), (name, ran));
        }
    }

    #[test]
    fn a_purpose_defaults_to_the_name_comment_and_group() {
        let info = CASE.describe("", 9).info;
        let purpose = info.purpose.unwrap();
        assert_eq!([purpose.id, purpose.text, purpose.group], ["inner::squares::n7", "One.\nTwo.", "inner"]);
        assert_eq!(info.location.unwrap().file, "inner.rs");
    }
}
