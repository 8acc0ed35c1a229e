use crate::support::*;
use crate::terminal::printed;
use teebox_core::result::{Attachment, TestResult};

fn soak(passes: u32) -> Script {
    let mut script = Script::with(&["c"], |run| run.repeats = true);
    for pass in 1..=passes {
        let attachments = vec![Attachment { name: "dump".into(), content: vec![1] }];
        let moody = if pass % 500 == 0 { failed("moody") } else { passed("moody") };
        script.case("c", vec![passed("steady"), moody, TestResult { attachments, ..failed("broken") }]).end_pass();
    }
    script.finish();
    script
}

#[test]
fn junit_has_every_result_under_a_name_of_its_own() {
    let folder = soak(1500).write();
    let testcases = folder.testcases();
    assert_eq!((testcases.len(), folder.red().len()), (4500, 1503));
    assert_eq!((&*testcases[0].name, &*testcases[4499].name), ("steady [pass 1]", "broken [pass 1500]"));
}

#[test]
fn the_summary_has_passes_flaky_tests_and_plots() {
    let folder = soak(1500).write();
    let summary = folder.read("summary.html");
    assert_in_order(
        &summary,
        &["1500 passes", "Flaky tests <span class=\"count\">1<", "moody", "passed in 1497 of 1500 passes"],
    );
    assert_in_order(&summary, &["least 9 ms", "most 9.60 ms", "<polyline", "most 30 MiB", "<polyline", "pass 1500"]);
    assert_in_order(&summary, &["<td>1–8</td>", "<td>9–16</td>", "<td>1497–1500</td>"]);
    assert!(!summary.contains(" style="));
    assert_in_order(
        &folder.read("c-1.0.0.html"),
        &["moody", "pass 500", "pass 1500", "broken", "The other 1480 passes"],
    );
    assert_eq!(folder.names("dump.txt").len(), 20);
}

#[test]
fn the_terminal_says_each_thing_once() {
    let text = printed(&soak(1500));
    assert_eq!(text.matches("--filter").count(), 2);
    assert_in_order(
        &text,
        &["flaky c/moody: passed in 1497 of 1500 passes", "1503 failed, 2997 passed over 1500 passes"],
    );
    assert!(text.lines().count() < 25, "{text}");
}
