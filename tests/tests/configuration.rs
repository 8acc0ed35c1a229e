//! Layers, secrets, requirements, limits, known failures and the schemas.

mod probing;

use probing::{CONFIG, configure, home_with, probe};
use std::env::consts::{ARCH, OS};
use std::net::TcpListener;
use teebox_e2e::{Home, Run, Teebox, assert_has, assert_lacks, files_in, fixture, repo};

const SECRET: &str = "c0rrect-h0rse-battery-stap1e";
const FROM_ENV: &str = r#"<property name="token" from-env="API_TOKEN"/>"#;

/// Sets each of `names`, one a line from line 2, to `value`.
fn layer(value: &str, names: &str, more: &str) -> String {
    let properties =
        String::from_iter(names.chars().map(|name| format!("<property name='{name}' value='{value}'/>\n")));
    format!("<config>\n{properties}{more}</config>")
}

/// The text of the row of `env.html` that has a cell with exactly `name`.
#[track_caller]
fn row(run: &Run, name: &str) -> String {
    let page = run.file("env.html");
    let cells =
        |row: &str| Vec::from_iter(row.split('<').filter_map(|it| Some(it.split_once('>')?.1.trim().to_owned())));
    let rows = page.split("<tr").map(cells).filter(|cells| cells.iter().any(|cell| cell == name));
    rows.last().unwrap_or_else(|| panic!("no row for {name} in {page}")).join(" ")
}

#[test]
fn later_layers_win_and_the_report_says_which() {
    let own = layer("bundle", "abcde", "<limits memory='32MiB' tmp='1MiB'/>");
    let home = Home::with([fixture("probe").with("config.xml", own)]);
    let project = layer("project", "bcde", "<limits memory='64MiB' attachments='2MiB'/>");
    home.write("projects/p.xml", format!("<project name='P'>{project}<testcase name='probe'/></project>"));
    home.write(CONFIG, layer("external", "cde", "<limits attachments='3MiB'/>"));
    home.write("configs/flag.xml", layer("flag", "de", ""));
    let run = home.run(&["p", "--filter", "*/variables", "--config", "flag.xml", "-D", "e=<b>=1"]);
    let printed = run.exits(0).test("probe", "variables").field("stdout");
    assert_eq!(printed, "a=bundle\nb=project\nc=external\nd=flag\ne=<b>=1\n");
    for (name, value, origin) in [
        ("a", "bundle", "config.xml:2"),
        ("b", "project", "projects/p.xml:2"),
        ("c", "external", "configs/config_probe_.xml:2"),
        ("d", "flag", "configs/flag.xml:2"),
        ("e", "=1", "command line"),
        ("tmp", "1", "config.xml:7"),
        ("memory", "64", "projects/p.xml:6"),
        ("attachments", "3", "configs/config_probe_.xml:5"),
        ("timeout", "", "default"),
    ] {
        assert_has(&row(&run, name), value);
        assert_has(&row(&run, name), origin);
    }
    assert_lacks(&run.file("env.html"), "<b>=1");
}

#[test]
fn a_case_runs_again_under_another_name_with_its_own_configuration() {
    let home = home_with("<property name='a' value='default'/><property name='b' value='default'/>");
    home.write("configs/config_second_.xml", layer("by-name", "a", ""));
    home.write("configs/named.xml", layer("named", "a", ""));
    let cases = "<testcase name='probe'/><testcase name='probe' as='second'/>
        <testcase name='probe' as='third' config='named.xml'/>";
    home.write("projects/p.xml", format!("<project name='P'>{cases}</project>"));
    let run = home.run(&["p", "--filter", "*/variables"]);
    for (case, printed) in [("probe", "a=default\nb=default\n"), ("second", "a=by-name\n"), ("third", "a=named\n")] {
        assert_eq!(run.exits(0).test(case, "variables")["stdout"], printed);
        assert_has(&run.file(&format!("TEST-{case}-1.0.0.xml")), "variables");
    }
}

#[test]
fn an_invalid_configuration_stops_everything_and_names_the_place() {
    for (line, hint) in [
        ("<proprety name='a' value='b'/>", "<property>"),
        ("<limits memroy='1MiB'/>", "memory"),
        ("<limits timeout='10'/>", "10s"),
        ("<grant network='localhost'/>", "HOST:PORT"),
        ("<reference><redcat pattern='a' with='b'/></reference>", "<redact>"),
    ] {
        let home = home_with(line);
        for command in ["run", "check"] {
            home.teebox(&[command]).exits(2).says("config_probe_.xml:2").says(hint);
        }
        assert!(!home.path("logs").exists());
    }
    home_with("").teebox(&["run", "--config", "absent.xml"]).exits(2).says("absent.xml");
}

/// Looks for any 12 characters of the secret, as text and in hex, on the terminal and in every file.
#[track_caller]
fn assert_keeps_the_secret(run: &Run) {
    let hex = |text: &str| String::from_iter(text.bytes().map(|byte| format!("{byte:02x}")));
    for (name, content) in files_in(&run.folder).into_iter().chain([("terminal".into(), run.text().into())]) {
        let text = format!("{name}\n{}", String::from_utf8_lossy(&content));
        let unspaced = text.replace(' ', "");
        for part in (12..=SECRET.len()).map(|end| &SECRET[end - 12..end]) {
            assert_lacks(&text, part);
            assert_lacks(&unspaced, &hex(part));
        }
    }
}

#[test]
fn a_secret_is_in_no_output() {
    let server =
        r#"<process><arg>sh</arg><arg>-c</arg><arg>echo "server got $API_TOKEN"; exec sleep 600</arg></process>"#;
    let home = home_with(&format!("{FROM_ENV}{server}"));
    let run = home.command(&["run", "--filter", "*/leak::*", "--retries", "1"]).env("API_TOKEN", SECRET).run();
    assert_keeps_the_secret(&run);
    let result = |test: &str| run.test("probe", &format!("leak::{test}"));
    assert_eq!([result("in_two_writes").field("stdout"), result("in_two_writes").field("stderr")], ["<***>"; 2]);
    for test in ["in_the_log", "in_a_panic", "in_a_skip"] {
        result(test).shows("<***>");
    }
    result("in_a_diff").shows("-***");
    // `<***>` in Base64.
    assert_eq!(result("in_an_attachment")["attachments"][0]["content"], "PCoqKj4=");
    assert_eq!(run.of("process-finished").next().unwrap()["output"], "server got ***\n");
    assert_has(&row(&run, "token"), "API_TOKEN");
    home.command(&["list", "--json"]).env("API_TOKEN", SECRET).output().exits(0).never_says(SECRET);
}

#[test]
fn a_secret_is_not_in_recorded_bytes() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap().to_string();
    let home = Home::with([fixture("verdicts")]);
    home.write("configs/config_verdicts_.xml", format!("<config>{FROM_ENV}</config>"));
    let flags = ["run", "--filter", "*/sends*", "--allow-net", &address, "-D", &format!("target={address}")];
    let run = home.command(&flags).env("API_TOKEN", SECRET).run();
    assert_keeps_the_secret(run.exits(0));
    run.test("verdicts", "sends_the_token").shows("traffic").shows("2a2a2a");
    assert_eq!(std::io::read_to_string(server.accept().unwrap().0).unwrap(), SECRET);
}

#[test]
fn a_secret_is_in_no_diff_and_is_not_blessed() {
    let home = Home::bare();
    home.write("case/teebox.toml", "name = 'says'\nversion = '1.0.0'\nmodel = 'reference'\ncomponent = 'p.wasm'");
    home.write("case/p.wasm", fixture("printer").entry("case.wasm"));
    home.write("case/says.ref", "said nothing\n");
    home.write("c.xml", format!("<config>{}</config>", FROM_ENV.replace("token", "text")));
    let test = || home.command(&["test", "case", "--config", "c.xml", "--out", "out"]).env("API_TOKEN", SECRET);
    let differs = test().run();
    assert_keeps_the_secret(differs.exits(1));
    differs.says("+said ***");
    assert_keeps_the_secret(&test().arg("--bless").run());
    assert_eq!(home.read("case/says.ref"), "said ***\n");
    test().run().exits(0);
}

#[test]
fn an_unset_variable_leaves_the_case_unprepared() {
    let run = home_with(FROM_ENV).command(&["run", "--filter", "*/variables"]).env_remove("API_TOKEN").run();
    run.exits(4).test("probe", "variables").is("skipped").says("API_TOKEN");
}

#[test]
fn an_unmet_requirement_skips_the_case_without_failing_the_run() {
    for (attributes, reason) in [
        (format!("feature='os.name' value='{OS}'"), None),
        (format!("feature='arch' value='{ARCH}'"), None),
        ("feature='teebox.version' value='>=0.1'".into(), None),
        ("property='target' value='lab'".into(), None),
        ("feature='os.name' value='haiku'".into(), Some("haiku")),
        ("feature='arch' value='m68k'".into(), Some("m68k")),
        ("feature='teebox.version' value='>=999'".into(), Some("999")),
        ("property='absent'".into(), Some("not set")),
        ("property='target' value='field'".into(), Some("field")),
    ] {
        let home = home_with(&format!("<require property='target'/><require {attributes}/>"));
        home.install(&fixture("probe").named("other"));
        let run = home.run(&["--filter", "*/level::passes", "-D", "target=lab"]);
        let result = run.exits(0).test("probe", "level::passes");
        match reason {
            None => result.is("passed"),
            Some(reason) => result.is("skipped").says(reason).says("config_probe_.xml:2"),
        };
    }
    probe(&home_with("<require property='absent'/>"), "level::passes", "", &[]).exits(4);
}

#[test]
fn a_limit_is_an_error_even_if_the_test_ignores_the_refusal() {
    for limit in ["memory", "tmp", "attachments"] {
        let (home, test) = (home_with(&format!("<limits {limit}='8MiB'/>")), format!("takes::{limit}"));
        probe(&home, &test, "4", &[]).exits(0);
        probe(&home, &test, "9", &[]).exits(3).test("probe", &test).is("error").says("8").says(limit);
    }
    probe(&home_with("<limits timeout='100ms'/>"), "hangs", "/tmp/started", &[]).exits(3).says("100");
}

#[test]
fn a_known_failure_absorbs_only_a_failure() {
    let home = home_with("<known-failure test='level::*' reason='bug 17'/>");
    let run = probe(&home, "level::*", "", &["--exclude", "*wavers", "--retries", "1"]);
    run.test("probe", "level::fails").is("skipped").says("bug 17").shows("check_eq!");
    run.test("probe", "level::passes").is("failed").says("bug 17").says("config_probe_.xml:2");
    run.test("probe", "level::traps").is("error");
    run.test("probe", "level::skips").is("skipped").says("not today");
    probe(&home, "level::fails", "", &["--filter", "*/variables"]).exits(0);
    probe(&home, "level::fails", "", &[]).exits(4);
    probe(&home, "level::passes", "", &[]).exits(1);
}

#[test]
fn a_known_failure_keeps_its_verdict_and_absorbs_no_inconclusive_one() {
    let home = Home::with([fixture("verdicts")]);
    home.write("configs/config_verdicts_.xml", "<config><known-failure test='*' reason='bug 17'/></config>");
    let run = home.run(&["--exclude", "*/sends*"]);
    assert_eq!(run.exits(1).test("verdicts", "fails").is("skipped")["verdict"], "fail");
    assert_eq!(run.test("verdicts", "is_inconclusive").is("failed")["verdict"], "inconclusive");
}

#[test]
fn known_failures_of_all_layers_add_up() {
    let known = |test| format!("<known-failure test='{test}' reason='bug'/>");
    let home = Home::with([fixture("probe").with("config.xml", format!("<config>{}</config>", known("level::fails")))]);
    configure(&home, &known("level::wavers"));
    assert_eq!(probe(&home, "level::*s", "", &["--exclude", "*ps"]).exits(0).count("skipped"), 2);
}

#[test]
fn the_element_of_a_model_reaches_it() {
    let home = Home::with([fixture("printer"), fixture("probe")]);
    let flags = ["--filter", "printer/*", "--filter", "*/level::passes", "-D", "text=12 ms and 345 ms"];
    home.run(&flags).exits(1);
    home.write("c.xml", r#"<config><reference><redact pattern="\d+ ms" with="[time]"/></reference></config>"#);
    assert_eq!(home.run(&[&flags[..], &["--config", "c.xml"]].concat()).exits(0).count("passed"), 2);
}

#[test]
fn every_example_is_valid_against_its_schema() {
    let home = Home::bare();
    home.teebox(&["init"]).exits(0);
    for (folder, schema) in [("configs", "schemas/config.xsd"), ("projects", "schemas/project.xsd")] {
        let lint = || Teebox::program("xmllint").args(["--noout", "--schema"]).arg(repo().join(schema));
        for folder in [repo().join(folder), home.path(folder)] {
            let examples = files_in(&folder).into_keys().filter(|name| name.ends_with(".xml"));
            lint().args(examples.map(|name| folder.join(name))).output().exits(0).says("validates");
        }
    }
    let wrong = home.write("wrong.xml", "<config><limits memroy='1MiB'/></config>");
    let lint = Teebox::program("xmllint").arg("--schema").arg(repo().join("schemas/config.xsd"));
    lint.arg(wrong).output().exits(3).says("memroy");
}
