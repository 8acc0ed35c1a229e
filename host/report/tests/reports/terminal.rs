use crate::support::*;
use proptest::prelude::*;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use teebox_core::Glob;
use teebox_core::event::{Problem, Reporter};
use teebox_core::level::Level;
use teebox_core::result::{Logged, TestResult, Verdict};
use teebox_report::{Look, Terminal, TerminalOptions};

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Vec<u8>>>);

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

const GITHUB: Look = Look { color: false, progress_bar: false, github_annotations: true };

fn printed_as(script: &Script, quiet: bool, look: Look) -> String {
    let out = Shared::default();
    script.tell(Terminal::with_writer(TerminalOptions { quiet, folder: "logs/latest".into() }, look, out.clone()));
    String::from_utf8(out.0.lock().unwrap().clone()).unwrap()
}

pub fn printed(script: &Script) -> String {
    printed_as(script, false, Look::default())
}

fn red_run() -> Script {
    let denied = Logged::Denied { text: "connect to db:5432".into(), allow: r#"<grant network="db:5432"/>"#.into() };
    let log = vec![finding("50%, at: most", "-old\n+new", "src/a,b.rs"), entry(denied)];
    let (message, stdout, backtrace) = (Some("50%, at: most".into()), "hello\n".into(), vec!["stack::pop".into()]);
    let results = vec![
        passed("pushes"),
        TestResult { message, log, stdout, backtrace, ..failed("it's") },
        result("later", Level::Skipped),
    ];
    let mut script =
        Script::with(&["stack", "gone", "other"], |run| run.rerun_tail = vec!["--".into(), "--lib".into()]);
    script.case("stack", results).problem("gone", Problem::Broken, "no such bundle\nPack it.");
    script.problem("other", Problem::Unselected, "filtered").finish();
    script
}

#[test]
fn a_red_run_in_plain_lines() {
    let expected = r#" running Nightly: 3 cases
  failed stack/it's: 50%, at: most
  failed case stack: 1 failed, 1 passed, 1 skipped in 5 ms
   error case gone is broken: no such bundle

  failed stack/it's (1.23 ms)
       │ 50%, at: most
       │ at src/a,b.rs:42
       │ -old
       │ +new
       │ denied: connect to db:5432
       │ to allow it, add: <grant network="db:5432"/>
       │ ── stdout ──
       │ hello
       │ ── backtrace ──
       │   0: stack::pop
   rerun teebox run 'my project.xml' --filter "stack/it's" -- --lib

   error case gone is broken
       │ no such bundle
       │ Pack it.

 skipped 1 × later is skipped
left out no test is selected in other
   error Nightly: 1 failed, 1 passed, 1 skipped in 20 ms
  exit 3 a test or case ended in error
  report logs/latest/summary.html
"#;
    assert_eq!(printed(&red_run()), expected);
}

#[test]
fn quiet_keeps_the_failures_and_the_ending() {
    let text = printed_as(&red_run(), true, Look::default());
    assert!(!text.contains("running") && !text.contains("case stack"));
    assert_in_order(&text, &["+new", "rerun", "Pack it.", "exit 3", "summary.html"]);
}

#[test]
fn an_inconclusive_verdict_is_told_from_a_fail() {
    let judged = |name, verdict| TestResult { verdict: Some(verdict), ..failed(name) };
    let results = vec![judged("a", Verdict::Inconclusive), judged("b", Verdict::Fail)];
    let text = printed(Script::new(&["c"]).case("c", results).finish());
    assert_in_order(&text, &["c/a (inconclusive): ", "c/b: ", ", inconclusive)", "2 failed (1 inconclusive) in"]);
}

#[test]
fn a_diff_has_colours() {
    assert_in_order(
        &printed_as(&red_run(), false, Look { color: true, ..Look::default() }),
        &["\x1b[31m-old", "\x1b[32m+new"],
    );
}

#[test]
fn passes_take_no_lines_and_failures_in_full_are_bounded() {
    let run = |make: fn(&str) -> TestResult| {
        printed(Script::new(&["c"]).case("c", (0..3000).map(|index| make(&format!("t{index}"))).collect()).finish())
    };
    assert_eq!(run(passed).lines().count(), 5);
    let red = run(failed);
    assert_eq!(red.matches("--filter").count(), 50);
    assert_in_order(&red, &["c/t2999", "2950 more", "exit 1"]);
    let flood = printed(Script::new(&["c"]).case("c", vec![saying("a", &"line\n".repeat(10_000))]).finish());
    assert!(flood.lines().count() < 200);
}

#[test]
fn notes_do_not_crowd_out_a_finding() {
    let mut log = vec![entry(Logged::Note { text: "chatter".into() }); 500];
    log[250] = finding("the cause", "", "src/lib.rs");
    let text = printed(Script::new(&["c"]).case("c", vec![TestResult { log, ..failed("a") }]).finish());
    assert_in_order(&text, &["479 earlier notes", "the cause", "chatter"]);
}

#[test]
fn github_gets_an_annotation_on_the_source_line() {
    let text = printed_as(&red_run(), false, GITHUB);
    let first = "\n::error file=src/a%2Cb.rs,line=42,title=stack/it's::50%25, at: most%0Aat src/a,b.rs:42%0A-old";
    assert_in_order(&text, &[first, "\n::error title=case gone is broken::no such bundle%0APack it.\n"]);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_text_is_inert_and_the_rerun_command_selects_its_test(name in hostile(), text in hostile()) {
        let mut script = Script::with(&["c"], |run| run.project = text.clone());
        script.plan("c", [&*name]).start("c").test("c", saying(&name, &text)).end("c", Some((Problem::Broken, &text)));
        let printed = printed_as(script.finish(), false, GITHUB);
        prop_assert!(!printed.contains(|c: char| (c.is_control() && c != '\n' && c != '\t') || c == '\u{202e}'), "{printed:?}");
        let (commands, others): (Vec<_>, Vec<_>) = printed.lines().partition(|line| line.trim_start().starts_with("::"));
        prop_assert_eq!(commands.len(), 2);
        prop_assert!(others.iter().all(|line| !line.contains("##[")));

        let words = shlex::split(others.iter().find_map(|line| line.strip_prefix("   rerun ")).unwrap()).unwrap();
        let test = format!("c/{name}");
        prop_assert!(Glob::new(&words[4]).matches(&test), "{words:?}");
    }
}

#[test]
fn a_closed_pipe_is_no_error_but_a_full_disk_is() {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    red_run().tell(Terminal::with_writer(TerminalOptions::default(), Look::default(), writer));
    let mut full = Terminal::with_writer(TerminalOptions::default(), Look::default(), io::Cursor::new([0; 4]));
    assert!(full.report(&red_run().records).is_err());
}
