//! Warns of tests that a bundle will not have, so that nobody takes a green run for theirs too.

use crate::files::Files;
use crate::tool;
use teebox_core::printable;

pub struct Kind {
    extension: &'static str,
    warning: &'static str,
    is_in: fn(&str) -> bool,
}

pub const RUST: [Kind; 2] = [
    Kind {
        extension: ".rs",
        warning: "doctests are not run",
        is_in: |text| text.lines().map(str::trim).any(|line| ["/// ```", "//! ```"].contains(&line)),
    },
    Kind {
        extension: ".rs",
        warning: "tests under cfg(unix) do not exist for WebAssembly",
        is_in: |text| {
            let is_unix = |line: &str| line.contains("[cfg(") && line.contains("unix") && !line.contains("not(");
            text.contains("#[test]") && text.lines().any(is_unix)
        },
    },
];

pub const PYTHON: [Kind; 1] = [Kind {
    extension: ".py",
    warning: "tests in pytest's style are not run, only those of a unittest.TestCase",
    is_in: |text| {
        let is_plain_class = |line: &str| line.starts_with("class Test") && !line.contains('(');
        text.lines().any(|line| line.starts_with("def test_") || (is_plain_class(line) && !text.contains("TestCase")))
    },
}];

pub fn warn(kinds: &[Kind], files: &Files) {
    for kind in kinds {
        let mut sources = files.iter().filter(|(name, _)| name.ends_with(kind.extension));
        if let Some((name, _)) =
            sources.find(|(_, path)| std::fs::read_to_string(path).is_ok_and(|text| (kind.is_in)(&text)))
        {
            tool::say(&format!("warning: {}; see {}", kind.warning, printable(name)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_is_told_from_tests_that_run() {
        let [doctests, unix] = RUST.map(|kind| kind.is_in);
        assert!(doctests("/// ```\n/// assert!(false);\n/// ```\nfn f() {}") && !doctests("/// `code`"));
        assert!(unix("#[cfg(any(unix, windows))]\n#[test]\nfn f() {}") && !unix("#[cfg(not(unix))]\n#[test]"));
        let pytest = PYTHON[0].is_in;
        assert!(pytest("def test_a():\n    assert 0") && pytest("class TestA:\n    def test_a(self): ..."));
        assert!(!pytest("class TestA(unittest.TestCase):\n    def test_a(self): ..."));
    }
}
