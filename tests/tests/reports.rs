//! JUnit, HTML and the terminal, on runs that try to break them.

use serde_json::Value;
use std::collections::BTreeSet;
use teebox_e2e::{Home, Run, Signal, assert_has, assert_lacks, files_in, fixture, junit, pages, terminal, tool};

const MARKUP: &str = "<script>alert(1)</script><img src=x onerror=alert(2)>\"'&]]>";

/// Every fault, with hostile text wherever a user's text can go.
fn hostile_run(args: &[&str]) -> (Home, Run) {
    let home = Home::with([fixture("faults").set("description", MARKUP), fixture("puppet").with("<i>.ref", MARKUP)]);
    home.write("testcases/\"corrupt\" <b>\x1b.tee", "no zip");
    let project = r#"<project name="../A &lt;script&gt;: B?">
        <description>&lt;img src=x&gt;</description>
        <testcase name="*"/> <testcase name="puppet" as="Puppet"/> <testcase name="no:such|case*"/>
    </project>"#;
    home.write("projects/hostile.xml", project);
    let command = home.command(&["run", "hostile", "--exclude", "*/endless::*", "-D", &format!("odd={MARKUP}")]);
    // Fourteen hours ahead of UTC.
    let run = command.args(args).env("TZ", "XXX-14").run();
    run.exits(3);
    (home, run)
}

fn named<'a>(cases: &'a [Value], name: &str) -> &'a Value {
    cases.iter().find(|case| case["name"] == name).unwrap_or_else(|| panic!("JUnit lacks {name}"))
}

#[test]
fn junitparser_reads_every_result_whatever_the_bytes() {
    let (_home, run) = hostile_run(&["--repeat", "2"]);
    let cases = junit(&run.folder);
    let of_tests = || cases.iter().filter(|case| !case["name"].as_str().unwrap().starts_with("(case)"));
    for (level, result) in [("passed", "passed"), ("failed", "failure"), ("error", "error"), ("skipped", "skipped")] {
        assert_eq!(of_tests().filter(|case| case["result"] == result).count(), run.count(level), "{level}");
    }
    let names = BTreeSet::from_iter(cases.iter().map(|case| format!("{} {}", case["file"], case["name"])));
    assert_eq!(names.len(), cases.len(), "names repeat within a file");

    // Jenkins shows the message, and GitLab the text.
    let failure = named(&cases, "hostile::prints [pass 1]");
    for field in ["message", "text", "stdout"] {
        assert_has(failure[field].as_str().unwrap(), MARKUP);
    }
    let flood = named(&cases, "flood::prints [pass 1]")["stdout"].as_str().unwrap();
    assert!(flood.len() < 100_000 && flood.contains("the head") && flood.contains("the tail"));

    let time = |record: &Value| record["time"].as_str().unwrap()[..19].to_owned();
    let during = time(&run.events[0])..=time(run.events.last().unwrap());
    assert!(during.contains(&failure["timestamp"].as_str().unwrap()[..19].to_owned()), "{}", failure["timestamp"]);
}

#[test]
#[ignore = "needs JUNIT_SCHEMA, the path of junit-10.xsd from Jenkins' xUnit plugin"]
fn junit_files_are_valid_against_the_schema() {
    let schema = std::env::var_os("JUNIT_SCHEMA").expect("JUNIT_SCHEMA names the schema");
    let nothing = Home::new();
    let runs = [hostile_run(&[]), hostile_run(&["--repeat", "2", "--retries", "1"]), hostile_run(&["--fail-fast"])];
    for run in runs.iter().map(|(_, run)| run).chain([&nothing.run(&[])]) {
        let files = files_in(&run.folder).into_keys().filter(|name| name.starts_with("TEST-"));
        let mut xmllint = tool("xmllint");
        let done = xmllint.current_dir(&run.folder).args(["--noout", "--schema"]).arg(&schema).args(files).output();
        let done = done.expect("xmllint is installed");
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    }
}

#[test]
fn in_pages_a_users_text_stays_text() {
    let (_home, run) = hostile_run(&[]);
    let pages = pages(&run.folder);
    for page in ["summary.html", "env.html", "faults-1.0.0.html"] {
        assert_has(&pages[page], MARKUP);
    }
    for shown in ["Comes before all faults.", "open_the_hatch", "-line 20", "MiB", "µs"] {
        assert_has(&pages["faults-1.0.0.html"], shown);
    }
    assert_has(&pages["levels_xunit.html"], "fresh instance");
    assert_has(&pages["levels_reference.html"], "differs from the reference");
}

#[test]
fn file_names_are_portable_and_stay_in_the_runs_folder() {
    let (home, run) = hostile_run(&[]);
    let logs = home.path("logs").canonicalize().unwrap();
    let folder = run.folder.canonicalize().unwrap();
    assert_eq!(folder.ancestors().nth(2), Some(logs.as_path()));
    let files = files_in(&logs);
    let is_odd = |c: char| c.is_control() || "\":<>|*?\\".contains(c);
    assert_eq!(files.keys().find(|name| name.contains(is_odd)), None);
    assert_eq!(BTreeSet::from_iter(files.keys().map(|name| name.to_lowercase())).len(), files.len());
    let mut attached = files.iter().filter(|(_, content)| content.starts_with(MARKUP.as_bytes())).peekable();
    assert!(attached.peek().is_some() && attached.all(|(name, _)| name.ends_with(".txt")));
}

#[test]
fn on_the_terminal_a_users_text_stays_text() {
    let (home, run) = hostile_run(&[]);
    let annotated = home.command(&["run", "--filter", "*/hostile::*"]).env("GITHUB_ACTIONS", "true").output();
    annotated.says("\n::error file=");
    for output in [&run.output, &annotated, &home.teebox(&["list"]), &home.teebox(&["check"])] {
        let text = output.text();
        assert_eq!(text.chars().find(|c| c.is_control() && !"\n\t".contains(*c)), None, "in {output}");
        assert!(!text.lines().any(|line| line.trim_start().starts_with("::error::forged")), "{output}");
    }
}

#[test]
fn thousands_of_noisy_tests_give_small_pages_and_junit_files_with_failures_first() {
    const TESTS: usize = 2100;
    let bundle = (0..TESTS).fold(fixture("puppet"), |bundle, n| {
        let reference = if n == TESTS - 1 { "other" } else { "" };
        bundle.with(&format!("t{n:04}.args"), "mutter").with(&format!("t{n:04}.ref"), reference)
    });
    let home = Home::with([bundle]);
    let run = home.run(&[]);
    assert_eq!(junit(&run.exits(1).folder).len(), TESTS);
    for (name, content) in files_in(&run.folder).iter().filter(|(name, _)| *name != "events.jsonl") {
        let most = if name.ends_with(".xml") { 30_000_000 } else { 3_000_000 };
        assert!(content.len() < most, "{name} has {} bytes", content.len());
    }
    let pages = pages(&run.folder);
    let first = &pages["puppet-1.0.0.html"];
    assert!(first.find("t2099").unwrap() < first.find("t0000").unwrap());
    assert_lacks(first, "t2098");
    assert!(pages.values().any(|page| page.contains("t2098")));
}

#[test]
fn each_printed_command_reruns_its_failure_from_a_shell() {
    let (home, elsewhere) = (Home::with([fixture("faults")]), Home::bare());
    home.write("projects/my project.xml", r#"<project name="P"><testcase name="faults"/></project>"#);
    let command = elsewhere.command(&["run", "my project", "--filter", "*/hostile::named::*", "--filter", "*/first"]);
    let run = command.args(["-D", "teardown=check", "--home"]).arg(home.root()).run();
    let lines = Vec::from_iter(run.stdout.lines().filter_map(|line| line.trim_start().strip_prefix("rerun ")));
    assert_eq!(lines.len(), run.count("failed"));
    let mut again = BTreeSet::new();
    for line in lines {
        let rerun = elsewhere.shell(line).run();
        assert!(rerun.exits(1).levels().len() <= 2, "{line} runs too much");
        again.extend(rerun.levels());
    }
    assert_eq!(Vec::from_iter(again), run.levels());
}

#[test]
fn a_terminal_gets_a_progress_bar_and_ctrl_c_works_there() {
    let home = Home::with([fixture("faults")]);
    let words = ["teebox", "run", "--out", "out", "--timeout", "1h", "--filter", "*/endless::sleeps"];
    let mut running = terminal().dir(home.root()).args(words).spawn();
    running.wait_for_event("test-started", "endless::sleeps");
    running.wait_for_text("0/1");
    running.signal(Signal::INT);
    running.run().exits(130).says("\r\x1b[2K");
}

#[test]
fn colour_needs_a_terminal_and_no_objection() {
    let home = Home::with([fixture("faults")]);
    let words = ["run", "--filter", "*/first", "--filter", "*/checks::fails"];
    let on_terminal = || terminal().dir(home.root()).arg("teebox").args(words);
    let is_coloured = |text: String| {
        text.split("\x1b[").skip(1).any(|rest| rest.chars().find(char::is_ascii_alphabetic) == Some('m'))
    };
    assert!(is_coloured(on_terminal().output().exits(1).text()));
    assert!(!is_coloured(on_terminal().env("NO_COLOR", "1").output().exits(1).text()));
    on_terminal().env("CI", "true").output().exits(1).never_says("\x1b[2K");
    home.teebox(&words).exits(1).never_says("\x1b").never_says("\r");
}

#[test]
fn quiet_prints_only_failures_and_the_ending() {
    let home = Home::with([fixture("faults"), fixture("puppet").with("a.ref", "")]);
    home.run_only(&["*/a", "*/checks::fails"], &[]).says("case puppet");
    home.run_only(&["*/a", "*/checks::fails"], &["--quiet"]).exits(1).says("right: 41").never_says("puppet");
}
