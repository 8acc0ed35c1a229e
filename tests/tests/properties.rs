//! What holds for any run. Reading a [`Run`] checks that each planned test has exactly one result.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use std::collections::BTreeSet;
use teebox_e2e::{Home, Run, Signal, Teebox, files_in, fixture, journal};

const TESTS: usize = 12;
const LEVELS: [&str; 4] = ["skipped", "passed", "failed", "error"];

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(7);
    ProptestConfig { cases, rng_seed, failure_persistence: None, max_shrink_iters: 40, ..ProptestConfig::default() }
}

#[derive(Clone, Debug)]
enum Case {
    Scripted { model: &'static str, script: Vec<&'static str> },
    Corrupt,
    Unprepared,
    Unmet,
}

fn case() -> impl Strategy<Value = Case> {
    let fault = select(&["panic", "trap", "exit:0", "exit:1", "allocate:9000000", "store:9000", "attach:9000"][..]);
    let step = prop_oneof![5 => Just("pass"), 4 => Just("skip"), 1 => Just("fail"), 2 => fault];
    let scripted = (select(&["xunit", "assertion"][..]), vec(step, 1..6));
    prop_oneof![
        9 => scripted.prop_map(|(model, script)| Case::Scripted { model, script }),
        1 => Just(Case::Corrupt),
        1 => Just(Case::Unprepared),
        1 => Just(Case::Unmet),
    ]
}

impl Case {
    fn install(&self, home: &Home, name: &str) {
        let case = fixture("scripted").named(name);
        let configured = |text: &str| case.clone().with("config.xml", format!("<config>{text}</config>"));
        home.install(&match self {
            Case::Scripted { model, script } => {
                let limits = r#"<limits memory="8MiB" tmp="8KiB" attachments="8KiB"/>"#;
                configured(&format!(r#"{limits}<property name="script" value="{}"/>"#, script.join(" "))).model(model)
            }
            Case::Corrupt => case.with("case.wasm", "no component"),
            Case::Unprepared => case.model("absent"),
            Case::Unmet => configured(r#"<require property="absent" value="1"/>"#),
        });
    }

    fn test_levels(&self) -> Vec<&'static str> {
        let Case::Scripted { model, script } = self else { return Vec::new() };
        let level = |step: &&str| match (*step, *model) {
            ("pass", _) => "passed",
            ("skip", _) => "skipped",
            ("fail", _) | ("panic", "xunit") => "failed",
            _ => "error",
        };
        script.iter().cycle().take(TESTS).map(level).collect()
    }

    fn level(&self) -> &'static str {
        if matches!(self, Case::Corrupt) { "error" } else { worst(self.test_levels()) }
    }
}

fn worst(levels: impl IntoIterator<Item = &'static str>) -> &'static str {
    levels.into_iter().max_by_key(|level| LEVELS.iter().position(|known| known == level)).unwrap_or("skipped")
}

fn home(cases: &[Case]) -> Home {
    let home = Home::new();
    cases.iter().enumerate().for_each(|(index, case)| case.install(&home, &format!("c{index}")));
    home
}

/// The texts of the run's files of one type.
fn files(run: &Run, extension: &str) -> Vec<(String, String)> {
    let found = files_in(&run.folder).into_iter().filter(|(name, _)| name.ends_with(extension));
    found.map(|(name, content)| (name, String::from_utf8(content).unwrap())).collect()
}

/// Well-formed JUnit, which is red unless the exit code is 0.
fn check_junit(run: &Run) {
    let junit = files(run, ".xml");
    let names = junit.iter().map(|(name, _)| name);
    Teebox::program("xmllint").dir(&run.folder).arg("--noout").args(names).output().exits(0);
    assert_eq!(junit.iter().any(|(_, text)| text.contains("<failure") || text.contains("<error")), run.code != 0);
}

/// Each element's name, alone and with each of its attributes' names.
fn markup(run: &Run) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for (_, page) in files(run, ".html") {
        for tag in page.split('<').skip(1).map(|rest| rest.split('>').next().unwrap()) {
            let unquoted = Vec::from_iter(tag.split('"').step_by(2)).join(" ");
            let name = unquoted.split_whitespace().next().unwrap_or_default();
            found.extend(unquoted.split_whitespace().map(|word| format!("{name} {word}")));
        }
    }
    found
}

/// A run in which the bytes are printed, logged, attached and blamed, and name a case and a property's value.
fn saying(home: &Home, bytes: &[u8]) -> Run {
    let text = String::from_utf8_lossy(bytes).replace('\0', "");
    let name = text.replace(|c: char| !c.is_ascii_graphic() || matches!(c, '/' | '\\'), "");
    home.write(
        "testcases/case.tee",
        fixture("scripted").named(&format!("c{name:.60}")).set("description", &*text).bytes(),
    );
    let hex = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
    home.run(&["--filter", "*::0", "--retries", "1", "-D", &format!("script=say:{hex}"), "-D", &format!("said={text}")])
}

fn any_bytes() -> impl Strategy<Value = Vec<u8>> {
    let parts =
        ["<u>", "<a onclick=", "\" onload=\"", "' id='", "</pre>", "]]>", "<!--", "&#0;", "\x1b[2J", "\u{ffff}", "\r"];
    let part = prop_oneof![select(parts.to_vec()).prop_map(Vec::from), vec(any::<u8>(), 1..6)];
    vec(part, 1..12).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn levels_roll_up_to_the_exit_code(cases in vec(case(), 1..4), jobs in 1..5, retries in 0..2, passes in 1..3usize) {
        let home = home(&cases);
        let run = home.run(&[&format!("--jobs={jobs}"), &format!("--retries={retries}"), &format!("--repeat={passes}")]);
        for (index, case) in cases.iter().enumerate() {
            let name = format!("c{index}");
            run.case(&name).is(case.level());
            for (row, level) in case.test_levels().into_iter().enumerate() {
                let test = format!("step::{row}");
                let results = run.of("test-finished").filter(|result| result["case"] == name && result["test"] == test);
                prop_assert_eq!(Vec::from_iter(results.map(|result| &result["level"])), vec![level; passes]);
            }
        }
        let level = worst(cases.iter().map(Case::level));
        prop_assert_eq!(&run.events.last().unwrap()["level"], level);
        run.exits(match level {
            "error" => 3,
            "failed" => 1,
            "passed" if !cases.iter().any(|case| matches!(case, Case::Unprepared)) => 0,
            _ => 4,
        });
        check_junit(&run);
        let rebuilt = home.command(&["report", "--out", "rebuilt"]).arg(&run.folder).run();
        prop_assert_eq!(&rebuilt.events, &run.events);
    }

    #[test]
    fn a_run_that_is_cut_short_invents_no_result(cases in vec(case(), 1..4), jobs in 1..5, after in 0..40usize, by_signal: bool) {
        let home = home(&cases);
        fixture("scripted").named("last").save(home.path("testcases/last.tee"));
        home.write("configs/config_last_.xml", r#"<config><property name="script" value="sleep:2 fail"/></config>"#);
        let how = if by_signal { "--duration=1h" } else { "--fail-fast" };
        let mut running = home.command(&["run", "--out", "out", &format!("--jobs={jobs}"), how]).spawn();
        if by_signal {
            running.wait_for("events", |_| (journal(home.path("out")).len() > after).then_some(()));
            running.signal(Signal::TERM);
        }
        let run = running.run();
        prop_assert!(if by_signal { run.code == 143 } else { matches!(run.code, 1 | 3) }, "{}", run.output);
        for (index, case) in cases.iter().enumerate() {
            for (row, level) in case.test_levels().into_iter().enumerate() {
                let is_it = |result: &&serde_json::Value| {
                    result["case"] == format!("c{index}") && result["test"] == format!("step::{row}")
                };
                for result in run.of("test-finished").filter(is_it) {
                    let allowed = [level, "skipped", if by_signal { "error" } else { level }];
                    prop_assert!(allowed.iter().any(|allowed| result["level"] == *allowed), "{result}");
                }
            }
        }
        check_junit(&run);
    }

    #[test]
    fn any_bytes_give_valid_xml_inert_html_and_an_inert_terminal(bytes in any_bytes()) {
        let home = Home::new();
        let (tame, run) = (saying(&home, b"tame\ntext"), saying(&home, &bytes));
        check_junit(run.exits(1));
        prop_assert_eq!(Vec::from_iter(markup(&run).difference(&markup(&tame)).cloned()), [""; 0]);
        prop_assert!(!run.text().contains(|c: char| c.is_control() && c != '\n' && c != '\t'), "{}", run.output);
    }
}
