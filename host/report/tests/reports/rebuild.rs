use crate::support::*;
use proptest::prelude::*;
use teebox_core::event::{CasePlanned, Event, PlannedTest, Problem, Shard};
use teebox_core::level::{Level, exit};
use teebox_core::result::TestResult;
use teebox_report::{Headline, JournalReader, Runs, rebuild, test_levels};

fn rebuilt(runs: &[&Folder]) -> (u8, Folder) {
    let out = Folder::new();
    (rebuild(&Vec::from_iter(runs.iter().map(|run| run.path())), &out.path(), Vec::new()).unwrap(), out)
}

fn refusal(runs: &[&Folder]) -> String {
    Runs::check(&Vec::from_iter(runs.iter().map(|run| run.path()))).unwrap_err().to_string()
}

fn rich_run() -> Script {
    let mut script = Script::with(&["c", "d", "e"], |run| run.repeats = true);
    script.plan("c", ["a", "b"]).start("c").attempt("c", saying("a", "é\0")).test("c", passed("b"));
    script.test("c", TestResult { flaky: true, attempt: 2, ..passed("a") }).end("c", None);
    script.case("d", vec![passed("x")]).problem("e", Problem::Skipped, "switched off").end_pass();
    script.case("d", vec![passed("x")]).finish();
    script
}

/// Shard `index` of `count` of a run of two cases, whose tests end in reverse order. With one shard, the whole run.
fn shard(levels: &[Level], index: u32, count: u32) -> Script {
    let is_shard = count > 1;
    let mut script = Script::with(&["many", "one"], |run| run.shard = is_shard.then_some(Shard { index, count }));
    for (case, levels) in [("many", levels), ("one", &levels[..1])] {
        let mine: Vec<_> = (0..).zip(levels).filter(|(position, _)| position % count + 1 == index).collect();
        let planned = |&(position, _): &(u32, _)| PlannedTest {
            test: format!("t{position}").into(),
            position: is_shard.then_some(position),
            ..PlannedTest::default()
        };
        let selected = levels.len() as u64;
        script.plan_as(
            CasePlanned { case: case.into(), selected, ..CasePlanned::default() },
            mine.iter().map(planned).collect(),
        );
        script.start(case);
        for (position, level) in mine.iter().rev() {
            script.test(case, result(&format!("t{position}"), **level));
        }
        script.end(case, mine.is_empty().then_some((Problem::Unselected, "in other shards")));
    }
    script.finish();
    script
}

fn passing_shard(index: u32, count: u32) -> Script {
    shard(&[Level::Passed; 6], index, count)
}

#[test]
fn a_finished_run_gives_the_same_files_and_exit_code() {
    let mut stopped = Script::new(&["c"]);
    stopped.case("c", vec![failed("a")]).standing.signal = Some(exit::INTERRUPTED);
    stopped.finish();
    for (script, code) in [(rich_run(), 0), (stopped, 130), (shard(&[Level::Skipped], 1, 1), 4)] {
        let live = script.write();
        let (exit, again) = rebuilt(&[&live]);
        assert_eq!(exit, code);
        assert!(live.files() == again.files());
    }
}

#[test]
fn a_run_cut_after_any_event_is_red_with_a_result_for_each_planned_test() {
    let mut script = rich_run();
    while script.records.pop().is_some() && !script.records.is_empty() {
        let (code, out) = rebuilt(&[&script.journal()]);
        assert_eq!(code, 3);
        assert_in_order(&out.hero(), &["Exit code 3: the run did not finish"]);
        assert!(out.red().contains(&"the run did not finish".to_owned()));
        let planned = script.records.iter().map(|record| match &record.event {
            Event::TestsPlanned { tests, .. } => tests.len(),
            _ => 0,
        });
        assert_eq!(test_levels(out.path()).unwrap().len(), planned.sum::<usize>());
        assert!(rebuilt(&[&out]).1.files() == out.files());
    }
}

#[test]
fn running_tests_are_errors_and_unstarted_ones_are_skipped() {
    let mut script = Script::new(&["c", "d"]);
    script.plan("c", ["done", "running", "waiting"]).start("c").test("c", passed("done"));
    script.push(Event::TestStarted { case: "c".into(), test: "running".into() });
    let testcases = rebuilt(&[&script.journal()]).1.testcases();
    let seen: Vec<_> =
        testcases.iter().map(|testcase| format!("{} {}", testcase.name, testcase.children.concat())).collect();
    assert_eq!(seen, ["done ", "running error", "waiting skipped", "(case) error", "(run) error", "(case) skipped"]);
    assert_eq!(testcases[2].message, "never started: the run did not finish");
}

#[test]
fn a_green_last_line_does_not_outrank_the_results() {
    let mut lying = passing_shard(1, 1);
    let Event::TestFinished(result) = &mut lying.records[6].event else { panic!() };
    result.level = Level::Failed;
    let (code, out) = rebuilt(&[&lying.journal()]);
    assert_eq!((code, Headline::read(out.path()).unwrap().level()), (1, Level::Failed));
    assert_in_order(&out.read("events.jsonl"), &[r#""case-finished","case":"many","level":"failed""#]);

    let mut forgetful = Script::new(&["c"]);
    forgetful.plan("c", ["a", "b"]).start("c").test("c", passed("a")).end("c", None).finish();
    assert_eq!(rebuilt(&[&forgetful.journal()]).0, 3);
    assert_eq!(rebuilt(&[&Script::new(&["c", "lost"]).case("c", vec![passed("a")]).finish().journal()]).0, 3);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn merged_shards_equal_the_whole(
        levels in prop::collection::vec(prop::sample::select(vec![Level::Skipped, Level::Passed, Level::Failed, Level::Error]), 1..7),
        count in 2..5u32,
    ) {
        let whole = shard(&levels, 1, 1);
        let shards: Vec<_> = (1..=count).rev().map(|index| shard(&levels, index, count).journal()).collect();
        let (code, merged) = rebuilt(&Vec::from_iter(&shards));
        prop_assert_eq!(code, whole.standing.judge().0);

        let whole = whole.write();
        prop_assert_eq!(merged.names(""), whole.names(""));
        for file in whole.names("").iter().filter(|file| *file != "events.jsonl") {
            prop_assert_eq!(merged.read(file), whole.read(file));
        }
        let events = |run: &Folder| {
            let events = JournalReader::open(run.path()).unwrap().map(|record| format!("{:?}", record.unwrap().event));
            let mut events = Vec::from_iter(events);
            events.sort();
            events
        };
        prop_assert_eq!(events(&merged), events(&whole));
    }
}

#[test]
fn shards_of_a_repeated_run_merge_pass_by_pass() {
    let shards = [1, 2].map(|index| {
        let mut script = Script::with(&["c"], |run| (run.repeats, run.shard) = (true, Some(Shard { index, count: 2 })));
        let test =
            PlannedTest { test: format!("t{index}").into(), position: Some(index - 1), ..PlannedTest::default() };
        script.plan_as(CasePlanned { case: "c".into(), selected: 2, ..CasePlanned::default() }, vec![test]);
        for _ in 0..=index {
            script.start("c").test("c", passed(&format!("t{index}"))).end("c", None).end_pass();
        }
        script.finish().journal()
    });
    let (code, out) = rebuilt(&[&shards[0], &shards[1]]);
    let names = Vec::from_iter(out.testcases().into_iter().map(|testcase| testcase.name));
    assert_eq!((code, &*names.join(", ")), (0, "t1 [pass 1], t2 [pass 1], t1 [pass 2], t2 [pass 2], t2 [pass 3]"));
    assert!(rebuilt(&[&out]).1.files() == out.files());
}

#[test]
fn a_missing_unfinished_or_stopped_shard_makes_a_red_report_that_names_it() {
    let assert_names = |runs: &[&Folder], code, pieces: &[&str]| {
        let (exit, out) = rebuilt(runs);
        assert_eq!(exit, code);
        assert_in_order(&out.hero(), pieces);
        assert_in_order(&out.red().concat(), pieces);
        assert_eq!(rebuilt(&[&out]).0, code);
    };
    let [first, third] = [1, 3].map(|index| passing_shard(index, 3).journal());
    assert_names(&[&first], 3, &["shards 2/3, 3/3 are missing"]);
    assert_names(&[&third, &first], 3, &["shard 2/3 is missing"]);

    let mut second = passing_shard(2, 3);
    second.records.pop();
    assert_names(&[&first, &second.journal(), &third], 3, &["shard 2/3 (", ") is unfinished"]);
    second.standing.signal = Some(exit::TERMINATED);
    assert_names(&[&first, &second.finish().journal(), &third], 143, &["shard 2/3 (", "SIGTERM"]);

    for level in [Level::Failed, Level::Error] {
        second.records.pop();
        (second.standing.signal, second.standing.level) = (None, level);
        assert_names(&[&first, &second.finish().journal(), &third], 3, &["shard 2/3 ("]);
    }

    let mut twin = passing_shard(1, 3);
    let Event::RunStarted(run) = &mut twin.records[0].event else { panic!() };
    run.shard = Some(Shard { index: 2, count: 3 });
    assert_names(&[&first, &twin.journal(), &third], 3, &["the shards hold 4 of the 6 tests of case many"]);
}

#[test]
fn runs_that_do_not_belong_together_are_refused_by_name() {
    let first = passing_shard(1, 2).journal();
    let mut foreign = passing_shard(2, 2);
    let Event::RunStarted(run) = &mut foreign.records[0].event else { panic!() };
    run.plan = "other".into();
    let strangers = [
        (passing_shard(1, 2).journal(), "shard 1/2 is repeated"),
        (foreign.journal(), "(shard 2/2) is from another plan"),
        (passing_shard(2, 3).journal(), "is shard 2/3, but"),
        (passing_shard(1, 1).journal(), "is a whole run"),
        (Folder::new(), "cannot read"),
    ];
    for (stranger, why) in strangers {
        let refusal = refusal(&[&first, &stranger]);
        assert!(refusal.contains(why) && refusal.contains(stranger.path().to_str().unwrap()), "{refusal}");
    }
}
