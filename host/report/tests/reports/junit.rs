use crate::support::*;
use proptest::prelude::*;
use teebox_core::event::Problem;
use teebox_core::level::Level;
use teebox_core::result::TestResult;

fn of(results: Vec<TestResult>) -> Folder {
    Script::new(&["c"]).case("c", results).finish().write()
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_text_gives_well_formed_files_with_unique_names(
        case in hostile(),
        names in prop::collection::vec(hostile(), 1..12),
        text in hostile(),
        repeats: bool,
    ) {
        let mut script = Script::with(&[&case], |run| (run.repeats, run.cases[0].version) = (repeats, text.clone()));
        script.plan(&case, names.iter().map(String::as_str)).start(&case);
        for name in &names {
            script.attempt(&case, saying(name, &text)).test(&case, saying(name, &text));
        }
        let folder = script.end(&case, Some((Problem::Broken, &text))).finish().write();
        prop_assert_eq!(folder.red().len(), names.len() + 1);
    }
}

#[test]
fn names_that_read_alike_once_escaped_stay_apart() {
    let long = "x".repeat(2000);
    let names = ["a\0", "a\\u{0}", "a\\u{0} [#1]", "(case)", &format!("{long}1"), &format!("{long}2")];
    let testcases = of(names.map(passed).into()).testcases();
    assert_eq!(testcases.len(), 6);
    assert_eq!((&*testcases[0].name, &*testcases[1].name), ("a\\u{0} [#1]", "a\\u{0}"));
}

#[test]
fn a_failure_has_both_message_and_text() {
    let log = vec![finding("left == right", " left: ]]>\nright: \x1b", "src/lib.rs")];
    let result = TestResult { message: Some("one\n<two>".into()), log, backtrace: vec!["pops".into()], ..failed("a") };
    let [testcase] = &of(vec![result]).testcases()[..] else { panic!() };
    assert_eq!(testcase.message, "one\n<two>");
    assert_in_order(&testcase.text, &["left == right", "at src/lib.rs:42", "left: ]]>", "right: \\u{1b}", "0: pops"]);
}

#[test]
fn a_cut_never_splits_an_escape_or_a_character() {
    let results = (0..8).map(|shift| saying(&format!("t{shift}"), &("x".repeat(shift) + &"&€\x1b".repeat(10_000))));
    for testcase in of(results.collect()).testcases() {
        assert_in_order(&testcase.text, &["&€\\u{1b}", "bytes left out", "&€\\u{1b}"]);
    }
}

#[test]
fn times_have_three_decimals_and_are_in_utc() {
    let xml = of(vec![TestResult { elapsed_us: 61_234_567, ..passed("a") }]).read("TEST-c-1.0.0.xml");
    assert_in_order(
        &xml,
        &[r#"time="61.235""#, r#"timestamp="2027-01-02T10:00:00Z""#, r#"classname="c" time="61.235"/>"#],
    );
}

#[test]
fn earlier_attempts_are_flaky_or_rerun_elements() {
    for repeats in [false, true] {
        let mut script = Script::with(&["c"], |run| run.repeats = repeats);
        script.plan("c", ["heals", "stays", "bystander"]).start("c");
        script
            .attempt("c", failed("heals"))
            .attempt("c", result("stays", Level::Error))
            .attempt("c", passed("bystander"));
        script.attempt("c", result("heals", Level::Error)).attempt("c", failed("stays"));
        script.test("c", TestResult { flaky: true, attempt: 3, ..passed("heals") });
        script.test("c", TestResult { attempt: 3, ..failed("stays") }).test("c", passed("bystander"));
        let testcases = script.end("c", None).finish().write().testcases();
        let children: Vec<_> = testcases.iter().map(|testcase| testcase.children.join(" ")).collect();
        assert_eq!(children, ["flakyFailure flakyError", "failure rerunError rerunFailure", ""]);
    }
}

#[test]
fn a_case_that_could_not_load_is_a_testcase() {
    let mut script = Script::with(&["gone", "off"], |run| run.cases[0].version.clear());
    script.problem("gone", Problem::Broken, "no such bundle").problem("off", Problem::Skipped, "switched off");
    let folder = script.finish().write();
    assert_eq!(folder.names(".xml"), ["TEST-gone.xml", "TEST-off-1.0.0.xml"]);
    assert_eq!(folder.red(), ["case gone is broken: no such bundle"]);
    assert_eq!(folder.testcases()[1].children, ["skipped"]);
}

#[test]
fn output_is_capped_for_each_test_and_each_case() {
    let noisy = |index| TestResult {
        stdout: "\"".repeat(if index == 0 { 1 << 20 } else { 16_000 }),
        ..passed(&format!("t{index}"))
    };
    let folder = of((0..130).map(noisy).chain([failed("last")]).collect());
    let testcases = folder.testcases();
    assert_eq!((testcases.len(), folder.red().len()), (131, 1));
    assert!(testcases[0].text.len() < 20_000);
    assert!(folder.read("TEST-c-1.0.0.xml").len() < 10_200_000);
}

#[test]
fn results_that_overfill_a_file_go_on_in_the_next() {
    let folder = of((0..4000).map(|index| passed(&format!("{index}{}", "\"".repeat(990)))).collect());
    assert_eq!(folder.names(".xml"), ["TEST-c-1.0.0.xml", "TEST-c-1.0.0~2.xml"]);
    assert!(folder.read("TEST-c-1.0.0.xml").len() < 21_000_000);
    assert_eq!(folder.testcases().len(), 4000);
}

#[test]
fn output_cannot_make_a_ci_server_publish_a_file() {
    let folder = of(vec![TestResult { stdout: "[[ATTACHMENT|secret.txt]]".into(), ..passed("a") }]);
    assert_eq!(folder.testcases()[0].text, "[[ATTACHMENT |secret.txt]]");
}
