//! Shards split a run evenly, and their merge is the whole or is red.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use teebox_e2e::{Home, Run, assert_has, repo};

/// The samples, and a copy of one whose reference is wrong, so that results differ.
fn home() -> Home {
    let home = Home::bare();
    home.teebox(&["init"]).exits(0);
    let program = teebox_e2e::Bundle::open(home.path("testcases/wordcount-1.0.0.tee"));
    home.install(&program.named("wrong").with("top.ref", "something else\n"));
    home
}

fn shard(home: &Home, index: u32, count: u32, args: &[&str]) -> Run {
    let (shard, out) = (format!("{index}/{count}"), format!("shards/{index}"));
    home.command(&["run", "--shard", &shard, "--out", &out]).args(args).run()
}

fn merge(home: &Home, shards: impl IntoIterator<Item = u32>) -> teebox_e2e::Teebox {
    home.command(&["report", "--out", "merged"]).args(shards.into_iter().map(|index| format!("shards/{index}")))
}

/// JUnit without its times.
fn junit(run: &Run, case: &str) -> String {
    let text = run.file(&format!("TEST-{case}-1.0.0.xml"));
    text.split(' ').filter(|word| !word.starts_with("time")).collect()
}

#[test]
fn merged_shards_equal_the_whole() {
    let home = home();
    let selections: [&[&str]; 5] =
        [&[], &["samples"], &["--filter", "*/top"], &["--exclude", "*::after*"], &["--filter", "stack/starts_empty"]];
    let config = Config { cases: 12, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let checked = runner.run(&(1..8u32, 0..selections.len()), |(count, selection)| {
        let args = selections[selection];
        let whole = home.run(args);
        (1..=count).for_each(|index| drop(shard(&home, index, count, args)));
        let merged = merge(&home, (1..=count).rev()).run();
        prop_assert_eq!(merged.levels(), whole.levels());
        prop_assert_eq!(merged.code, whole.code);
        for case in whole.of("tests-planned").filter_map(|event| event["case"].as_str()) {
            prop_assert_eq!(junit(&merged, case), junit(&whole, case));
        }
        Ok(())
    });
    checked.unwrap();
}

#[test]
fn one_case_is_split_evenly_and_a_unit_stays_whole() {
    let home = home();
    let sizes =
        |case| (1..=3).map(|index| shard(&home, index, 3, &[case]).exits(0).count("passed")).collect::<Vec<_>>();
    assert_eq!(sizes("stack"), [5, 5, 4]);
    assert_eq!(sizes("calculator"), [6, 0, 0]);
}

#[test]
fn emptiness_is_judged_before_sharding() {
    let home = home();
    shard(&home, 2, 2, &["stack", "--filter", "stack/starts_empty"]).exits(0);
    shard(&home, 2, 2, &["stack", "--filter", "stack/nothing"]).exits(4);
}

#[test]
fn a_merge_of_anything_but_all_the_shards_is_not_green() {
    let home = home();
    (1..=3).for_each(|index| drop(shard(&home, index, 3, &["samples"])));
    merge(&home, 1..=3).run().exits(0);

    merge(&home, [1, 3]).output().exits(3).says("2/3");
    assert_has(&home.read("merged/summary.html"), "2/3");
    merge(&home, [2]).output().exits(3).says("missing");
    merge(&home, [1, 2, 2, 3]).output().exits(2).says("2/3");

    let journal = home.read("shards/2/events.jsonl");
    home.write("shards/2/events.jsonl", &journal[..journal.trim_end().rfind('\n').unwrap() + 1]);
    merge(&home, 1..=3).output().exits(3).says("2/3");

    shard(&home, 2, 3, &["samples", "-D", "other=1"]).exits(0);
    merge(&home, 1..=3).output().exits(2).says("shards/2");
}

#[test]
fn shards_from_homes_in_different_places_belong_together() {
    let (first, second) = (home(), home());
    shard(&first, 1, 2, &["samples"]).exits(0);
    let elsewhere = first.command(&["run", "samples", "--shard", "2/2", "--out", "shards/2", "--home"]);
    elsewhere.arg(second.root()).output().exits(0);
    merge(&first, 1..=2).run().exits(0);
}

#[test]
fn the_commands_of_the_ci_examples_give_a_whole_report() {
    for example in ["github-actions.yml", "gitlab-ci.yml", "Jenkinsfile"] {
        let home = home();
        let text = std::fs::read_to_string(repo().join("examples/ci").join(example)).unwrap();
        let starts = |line: &str| line.find("teebox run ").or(line.find("teebox report "));
        for command in text.lines().filter_map(|line| Some(line[starts(line)?..].trim_end_matches('\''))) {
            for index in if command.contains("--shard") { 1..=4 } else { 1..=1 } {
                let command = home.shell(command).env("CI_NODE_TOTAL", "4");
                command.env("SHARD", index.to_string()).env("CI_NODE_INDEX", index.to_string()).output().exits(0);
            }
        }
        assert_has(&home.read("report/TEST-stack-1.0.0.xml"), "tests=\"14\"");
    }
}
