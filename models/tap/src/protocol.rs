//! Reads TAP, versions 12 to 14. It needs only the standard library, so that it can be tested and fuzzed natively.

/// How many failed points are kept, and how many bytes of diagnostics for each.
const MOST_FAILURES: usize = 100;
const MOST_DIAGNOSTICS: usize = 4096;

/// The program passed if it has no problems and is not skipped.
#[derive(Debug, Default, PartialEq)]
pub struct Report {
    pub problems: Vec<Problem>,
    /// Why nothing was proven.
    pub skipped: Option<String>,
}

/// A message, and any further lines of details.
#[derive(Debug, PartialEq)]
pub enum Problem {
    Failed(String),
    /// The output cannot be trusted to be whole.
    Broken(String),
}

/// Judges a program by what it printed, and by whether it exited with success.
pub fn read(output: &[u8], succeeded: bool) -> Report {
    let mut reader = Reader::default();
    let output = output.strip_prefix("\u{feff}".as_bytes()).unwrap_or(output);
    let mut lines = output.split(|&byte| byte == b'\n').map(String::from_utf8_lossy);
    let whole = lines.try_for_each(|line| reader.line(line.trim_end())).and_then(|()| reader.end(succeeded));
    let mut problems: Vec<_> = reader.failures.into_iter().map(Problem::Failed).collect();
    problems.extend(whole.err().map(Problem::Broken));
    let reason = reader.plan.map(|plan| plan.comment).filter(|comment| !comment.is_empty());
    let skipped = (problems.is_empty() && !reader.proven).then(|| reason.unwrap_or("no point was run".into()));
    Report { problems, skipped }
}

struct Plan {
    points: usize,
    comment: String,
    /// Whether points came before it, so that it ends the output.
    is_last: bool,
}

#[derive(Default)]
struct Reader {
    plan: Option<Plan>,
    /// The number of each point so far.
    numbers: Vec<usize>,
    /// Whether a point passed without a directive.
    proven: bool,
    failures: Vec<String>,
    /// Whether diagnostics now belong to the last failure.
    in_failure: bool,
}

impl Reader {
    fn line(&mut self, line: &str) -> Result<(), String> {
        if starts_with_ignoring_case(line.trim_start(), "bail out!") {
            return Err(line.trim_start().into());
        } else if let Some(rest) = after_word(line, "ok") {
            self.point(true, rest, line)?;
        } else if let Some(rest) = after_word(line, "not ok") {
            self.point(false, rest, line)?;
        } else if let Some(rest) = line.strip_prefix("1..") {
            self.plan(rest)?;
        } else if line.starts_with([' ', '#'])
            && let Some(failure) = self.failures.last_mut()
            && self.in_failure
            && failure.len() + line.len() < MOST_DIAGNOSTICS
        {
            failure.extend(["\n", line]);
        }
        Ok(())
    }

    fn plan(&mut self, rest: &str) -> Result<(), String> {
        let (points, comment) = rest.split_once('#').unwrap_or((rest, ""));
        let points = points.trim().parse().map_err(|_| format!("`1..{rest}` is not a plan"))?;
        let plan = Plan { points, comment: comment.trim().into(), is_last: !self.numbers.is_empty() };
        self.plan.replace(plan).map_or(Ok(()), |_| Err("the program printed two plans".into()))
    }

    fn point(&mut self, ok: bool, rest: &str, line: &str) -> Result<(), String> {
        if self.plan.as_ref().is_some_and(|plan| plan.is_last) {
            return Err("the plan stands between points; it belongs before or after them all".into());
        }
        let number = rest.split_whitespace().next().and_then(|number| number.parse().ok());
        self.numbers.push(number.unwrap_or(self.numbers.len() + 1));
        let has = |name| directive(rest).is_some_and(|directive| starts_with_ignoring_case(directive, name));
        self.proven |= ok && !has("skip") && !has("todo");
        self.in_failure = !ok && !is_todo(rest) && self.failures.len() < MOST_FAILURES;
        if self.in_failure {
            self.failures.push(line.into());
        }
        Ok(())
    }

    fn end(&mut self, succeeded: bool) -> Result<(), String> {
        let planned = self.plan.as_ref().ok_or("the program printed no plan, such as `1..3`")?.points;
        if self.numbers.len() != planned {
            return Err(format!("the program planned {planned} points, but printed {}", self.numbers.len()));
        }
        self.numbers.sort_unstable();
        if let Some(missing) = (1..=planned).find(|number| self.numbers.binary_search(number).is_err()) {
            return Err(format!("point {missing} is missing"));
        }
        if !succeeded && self.failures.is_empty() {
            return Err("the program exited with a failure, though no point failed".into());
        }
        Ok(())
    }
}

fn after_word<'a>(line: &'a str, word: &str) -> Option<&'a str> {
    line.strip_prefix(word).filter(|rest| rest.chars().next().is_none_or(char::is_whitespace))
}

/// What follows the first `#` that has white space before it. An escaped `\#` has none.
fn directive(rest: &str) -> Option<&str> {
    let (hash, _) = rest.match_indices('#').find(|(hash, _)| rest[..*hash].ends_with(char::is_whitespace))?;
    Some(rest[hash + 1..].trim_start())
}

/// TODO excuses a failure, so it must be the whole word.
fn is_todo(rest: &str) -> bool {
    let word = directive(rest).and_then(|directive| directive.split(|c: char| !c.is_alphanumeric()).next());
    word.is_some_and(|word| word.eq_ignore_ascii_case("todo"))
}

fn starts_with_ignoring_case(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|found| found.eq_ignore_ascii_case(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problems(output: &str) -> Vec<Problem> {
        read(output.as_bytes(), true).problems
    }

    #[test]
    fn a_kept_plan_passes() {
        for output in [
            "TAP version 14\n1..2\nok 1 - a\nok 2\n",
            "\u{feff}ok\r\nokay then\r\nok - b\r\n1..2",
            "1..3\nok 3\nnot ok 1 # TODO: later\nok 2 # skip\n",
            "1..1\n    not ok 1 # TODO\n    1..1\nok 1 - subtest\n",
        ] {
            assert_eq!(read(output.as_bytes(), true), Report::default(), "{output}");
        }
    }

    #[test]
    fn output_that_may_not_be_whole_is_broken() {
        for (output, message) in [
            ("", "no plan"),
            ("ok 1\n", "no plan"),
            ("1..2\nok 1\n", "planned 2 points, but printed 1"),
            ("1..1\nok\nok\n", "planned 1 points, but printed 2"),
            ("1..2\nok 1\nok 1\n", "point 2 is missing"),
            ("1..1\nok 1\n1..1\n", "two plans"),
            ("ok 1\n1..2\nok 2\n", "between points"),
            ("1..x\n", "not a plan"),
            ("1..1\nok 1\n    bail OUT! no disk\n", "no disk"),
        ] {
            assert!(matches!(&problems(output)[..], [Problem::Broken(text)] if text.contains(message)), "{output}");
        }
    }

    #[test]
    fn a_failure_keeps_its_diagnostics() {
        let output = "1..2\nnot ok 1 - sum\n# got 3\nok 2\n# other\n";
        assert_eq!(read(output.as_bytes(), false).problems, [Problem::Failed("not ok 1 - sum\n# got 3".into())]);
    }

    #[test]
    fn only_a_real_todo_excuses_a_failure() {
        for point in ["not ok 1 - a \\# TODO", "not ok 1 # todos", "not ok 1 - page#todo", "not ok 1 # SKIP"] {
            assert_eq!(problems(&format!("1..1\n{point}\n")), [Problem::Failed(point.into())]);
        }
    }

    #[test]
    fn a_bad_exit_is_never_a_pass_or_a_skip() {
        for output in ["1..1\nok\n", "1..0\n"] {
            assert!(matches!(read(output.as_bytes(), false).problems[..], [Problem::Broken(_)]));
        }
    }

    #[test]
    fn proving_nothing_is_a_skip() {
        assert_eq!(read(b"1..0 # SKIP no disk\n", true).skipped.unwrap(), "SKIP no disk");
        assert!(read(b"1..2\nok # SKIP\nnot ok # TODO\n", true).skipped.is_some());
    }
}
