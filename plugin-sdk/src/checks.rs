//! The macros that judge. Each gathers source text and values, and leaves the rest to a function.
//!
//! `#[case]` puts `@step` before the arguments of the macros that end a test, where they stand directly in one.

use crate::diff::{self, Diff};
use crate::step;
use std::fmt::{Arguments, Debug};
use std::panic::Location;

/// Values up to this long are shown whole; longer ones get a diff.
const SHORT_VALUE: usize = 80;

/// Records a failure unless the condition holds, and goes on. A message as for `format!` may follow.
#[macro_export]
macro_rules! check {
    ($($arguments:tt)+) => { $crate::__condition!("check", {}, $($arguments)+) };
}

/// Records a failure unless the two values are equal, and goes on. A message may follow.
#[macro_export]
macro_rules! check_eq {
    ($($arguments:tt)+) => { $crate::__comparison!("check_eq", ==, {}, $($arguments)+) };
}

/// Records a failure if the two values are equal, and goes on. A message may follow.
#[macro_export]
macro_rules! check_ne {
    ($($arguments:tt)+) => { $crate::__comparison!("check_ne", !=, {}, $($arguments)+) };
}

/// Like [`check!`], but a failure ends the test. Teardown still runs.
///
/// It stands directly in a test or setup, or in a helper or closure that returns [`Result`](crate::Result).
#[macro_export]
macro_rules! require {
    (@step $($arguments:tt)+) => { $crate::__condition!("require", { $crate::__end!(FromStep) }, $($arguments)+) };
    ($($arguments:tt)+) => { $crate::__condition!("require", { $crate::__end!(FromHelper) }, $($arguments)+) };
}

/// Like [`check_eq!`], but a failure ends the test. It stands where [`require!`] does.
#[macro_export]
macro_rules! require_eq {
    (@step $($arguments:tt)+) => {
        $crate::__comparison!("require_eq", ==, { $crate::__end!(FromStep) }, $($arguments)+)
    };
    ($($arguments:tt)+) => { $crate::__comparison!("require_eq", ==, { $crate::__end!(FromHelper) }, $($arguments)+) };
}

/// Ends the test as skipped, with a reason as for `format!`. An earlier failed check outranks it. It stands where
/// [`require!`] does.
#[macro_export]
macro_rules! skip {
    (@step $($reason:tt)+) => { $crate::__end!(FromStep, skip, $($reason)+) };
    ($($reason:tt)+) => { $crate::__end!(FromHelper, skip, $($reason)+) };
}

/// Ends the test with the verdict "inconclusive", with a reason as for `format!`. It stands where [`require!`] does.
#[macro_export]
macro_rules! inconclusive {
    (@step $($reason:tt)+) => { $crate::__end!(FromStep, give_up, $($reason)+) };
    ($($reason:tt)+) => { $crate::__end!(FromHelper, give_up, $($reason)+) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __end {
    ($from:ident $(, $record:ident, $($reason:tt)+)?) => {{
        $($crate::__private::$record(::core::format_args!($($reason)+));)?
        return $crate::__private::$from::ended();
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __condition {
    ($name:literal, $then:block, $condition:expr $(,)?) => {
        $crate::__condition!($name, $then, $condition, "")
    };
    ($name:literal, $then:block, $condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => {
                $crate::__private::failed_check(
                    ::core::concat!($name, "!(", ::core::stringify!($condition), ")"),
                    ::core::format_args!($($message)+),
                );
                $then
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __comparison {
    ($name:literal, $operator:tt, $then:block, $left:expr, $right:expr $(,)?) => {
        $crate::__comparison!($name, $operator, $then, $left, $right, "")
    };
    ($name:literal, $operator:tt, $then:block, $left:expr, $right:expr, $($message:tt)+) => {
        match (&$left, &$right) {
            (left, right) => {
                if !(*left $operator *right) {
                    $crate::__private::failed_comparison(
                        ::core::concat!($name, "!(", ::core::stringify!($left), ", ", ::core::stringify!($right), ")"),
                        ::core::format_args!($($message)+),
                        &left,
                        &right,
                    );
                    $then
                }
            }
        }
    };
}

#[cold]
#[inline(never)]
#[track_caller]
pub fn failed_check(expression: &str, message: Arguments) {
    step::fail(Location::caller(), || (headline(expression, message), String::new()));
}

#[cold]
#[inline(never)]
#[track_caller]
pub fn failed_comparison(expression: &str, message: Arguments, left: &dyn Debug, right: &dyn Debug) {
    step::fail(Location::caller(), || (headline(expression, message), values(left, right)));
}

fn headline(expression: &str, message: Arguments) -> String {
    let expression = expression.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    match message.to_string() {
        message if message.is_empty() => format!("{expression} failed"),
        message => format!("{expression} failed: {message}"),
    }
}

fn values(left: &dyn Debug, right: &dyn Debug) -> String {
    let (flat_left, flat_right) = (format!("{left:?}"), format!("{right:?}"));
    if flat_left.len().max(flat_right.len()) <= SHORT_VALUE || flat_left == flat_right {
        return format!(" left: {}\nright: {}", diff::show(flat_left.as_bytes()), diff::show(flat_right.as_bytes()));
    }
    // A string's escaped line ends become real ones, so that it is compared line by line.
    let lines = |value: &dyn Debug| format!("{value:#?}\n").replace("\\n", "\\n\n");
    Diff::new(("left", lines(left).as_bytes()), ("right", lines(right).as_bytes())).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_values_are_shown_whole() {
        assert_eq!(values(&[1, 2], &"a"), " left: [1, 2]\nright: \"a\"");
    }

    #[test]
    fn long_values_get_a_diff() {
        let left: Vec<u32> = (0..1000).collect();
        let mut right = left.clone();
        right[500] = 7;
        let shown = values(&left, &right);
        assert!(shown.contains("\n-    500,\n+    7,\n"), "{shown}");
        assert!(shown.lines().count() < 15, "{shown}");
    }

    #[test]
    fn long_strings_are_compared_by_line() {
        let text = |word| format!("{}{word}\nend", "line\n".repeat(50));
        let shown = values(&text("old"), &text("new"));
        assert!(shown.contains("\n-old\\n\n+new\\n\n"), "{shown}");
    }

    #[test]
    fn a_headline_is_one_line() {
        assert_eq!(headline("check!(a &&\n    b)", format_args!("lost {}", 1)), "check!(a && b) failed: lost 1");
    }
}
