use crate::support::*;
use std::fs;
use teebox_core::event::{Record, Reporter};
use teebox_core::level::Level;
use teebox_report::{Headline, Journal, JournalError, JournalReader, test_levels};

fn script() -> Script {
    let mut script = Script::new(&["stack"]);
    script.case("stack", vec![passed("pushes"), saying("pops", "é\n\0")]).finish();
    script
}

fn edited(edit: impl FnOnce(String) -> String) -> Folder {
    let folder = script().journal();
    fs::write(folder.path().join("events.jsonl"), edit(folder.read("events.jsonl"))).unwrap();
    folder
}

fn read(folder: &Folder) -> Result<Vec<Record>, JournalError> {
    JournalReader::open(folder.path())?.collect()
}

fn refusal(edit: impl FnOnce(String) -> String) -> String {
    read(&edited(edit)).unwrap_err().to_string()
}

#[test]
fn lines_have_times_in_utc_with_six_decimals() {
    let journal = script().journal().read("events.jsonl");
    assert!(journal.starts_with(r#"{"seq":1,"time":"2027-01-02T10:00:00.000000Z","event":"run-started","format":1,"#));
    let line = r#"{"seq":7,"time":"2027-01-02T10:00:00.006005Z","event":"test-finished","case":"stack","test":"pushes","level":"passed","#;
    assert_in_order(&journal, &[line]);
}

#[test]
fn each_batch_is_in_the_file_before_the_next() {
    let (folder, script) = (Folder::new(), script());
    let mut journal = Journal::create(folder.path()).unwrap();
    journal.report(&script.records[..3]).unwrap();
    assert_eq!(read(&folder).unwrap().len(), 3);
}

#[test]
fn events_come_back_also_after_an_editor_saved_the_file() {
    let events = |records: Vec<Record>| Vec::from_iter(records.into_iter().map(|record| record.event));
    let saved = edited(|text| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")));
    for folder in [script().journal(), saved, edited(|text| text.trim_end().to_owned())] {
        assert_eq!(events(read(&folder).unwrap()), events(script().records));
        assert_eq!(Headline::read(folder.path()).unwrap().finished.unwrap().exit, 1);
    }
}

#[test]
fn a_journal_torn_at_any_byte_is_an_unfinished_run() {
    let folder = script().journal();
    let whole = folder.read("events.jsonl").into_bytes();
    let first_line = whole.iter().position(|&byte| byte == b'\n').unwrap();
    for length in 0..whole.len() - 1 {
        fs::write(folder.path().join("events.jsonl"), &whole[..length]).unwrap();
        if length < first_line {
            assert!(matches!(read(&folder), Err(JournalError::Empty { .. })));
            continue;
        }
        assert_eq!(read(&folder).unwrap().len(), whole[..=length].iter().filter(|&&byte| byte == b'\n').count());
        let headline = Headline::read(folder.path()).unwrap();
        assert_eq!((headline.level(), headline.finished), (Level::Error, None));
    }
}

#[test]
fn damage_is_refused_with_its_line() {
    assert_in_order(
        &refusal(|text| text.replace(r#"{"seq":4,"#, "{oops")),
        &["events.jsonl:4: the journal is damaged"],
    );
    let without_line_7 =
        |text: String| text.split_inclusive('\n').filter(|line| !line.contains(r#""seq":7,"#)).collect();
    assert_in_order(&refusal(without_line_7), &["events.jsonl:7:", "seq is 8 where 7 is due"]);
    assert_in_order(&refusal(|text| text.repeat(2)), &["events.jsonl:13:", "seq is 1"]);
    let one_more = |text: String| format!("{text}{}\n", text.lines().last().unwrap().replace(":12,", ":13,"));
    assert_in_order(&refusal(one_more), &["events.jsonl:13:", "follows `run-finished`"]);
}

#[test]
fn a_newer_format_is_refused_by_name_whatever_its_fields() {
    assert_in_order(
        &refusal(|_| "{\"format\":2}\n".to_owned()),
        &["events.jsonl:1:", "has format 2", "reads format 1"],
    );
}

#[test]
fn a_headline_reads_only_the_ends() {
    let headline = Headline::read(edited(|text| text.replace(r#"{"seq":4,"#, "{oops")).path()).unwrap();
    assert_eq!((headline.level(), &*headline.started.project), (Level::Failed, "Nightly"));
    let long = edited(|text| text.replace("a test or case failed", &"long ".repeat(5000)));
    assert_eq!(Headline::read(long.path()).unwrap().level(), Level::Failed);
}

#[test]
fn test_levels_add_up_passes_and_pass_over_attempts() {
    let mut script = Script::with(&["c"], |run| run.repeats = true);
    script.case("c", vec![passed("a"), passed("b")]).end_pass();
    script.start("c").attempt("c", failed("a")).test("c", passed("a")).test("c", failed("b")).end("c", None).finish();
    let levels = test_levels(script.journal().path()).unwrap();
    let levels: Vec<_> =
        levels.iter().map(|((_, test), counts)| (&**test, counts.level(), counts.is_flaky())).collect();
    assert_eq!(levels, [("a", Level::Passed, false), ("b", Level::Failed, true)]);
}
