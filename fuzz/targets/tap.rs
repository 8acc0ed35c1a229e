//! Output passes only with a plan, a passed point and a good exit, and never with one line more or a point less.
#![no_main]

#[path = "../../models/tap/src/protocol.rs"]
mod protocol;

use protocol::{Report, read};

fn is_green(report: &Report) -> bool {
    report.problems.is_empty()
}

libfuzzer_sys::fuzz_target!(|output: &[u8]| {
    assert!(!is_green(&read(output, false)));
    let report = read(output, true);
    let lines = Vec::from_iter(output.split(|&byte| byte == b'\n'));
    assert_eq!(read(&lines.join(&b"\r\n"[..]), true), report);
    if !is_green(&report) {
        return assert_eq!(report.skipped, None);
    }

    let text = String::from_utf8_lossy(output);
    let starting =
        |start: &str| text.trim_start_matches('\u{feff}').lines().filter(|line| line.starts_with(start)).count();
    assert!(starting("1..") >= 1 && (report.skipped.is_some() || starting("ok") >= 1));
    for more in ["ok", "not ok", "1..1", "Bail out!"] {
        assert!(!is_green(&read(&[output, b"\n", more.as_bytes()].concat(), true)), "{more}");
    }
    if let Some(point) = lines.iter().rposition(|line| line.starts_with(b"ok ")).filter(|point| *point > 0) {
        assert!(!is_green(&read(&[&lines[..point], &lines[point + 1..]].concat().join(&b'\n'), true)));
    }
});
