use crate::{refused, source};
use std::path::Path;
use std::time::Duration;
use teebox_core::Diagnostic;
use teebox_core::project::*;

fn parse(body: &str) -> Result<Project, Diagnostic> {
    Project::parse(&source(
        "projects/nightly.xml",
        &format!("<project name='N'><testcase name='z'/>\n{body}</project>"),
    ))
}

#[test]
fn reads_the_example_in_the_docs() {
    let page = include_str!("../../../../docs/projects.md");
    let example = page.split("```").nth(1).unwrap().trim_start_matches("xml\n");
    let project = Project::parse(&source("projects/nightly.xml", example)).unwrap();
    assert_eq!((&*project.name, &*project.description), ("Nightly", "Everything, against the staging store"));
    assert_eq!(project.config.limits.effective().timeout, Duration::from_secs(30));
    assert_eq!(project.config.property("greeting").unwrap().origin.to_string(), "projects/nightly.xml:5");
    let [fast, slow, glob, legacy] = &project.testcases[..] else { panic!("{project:?}") };
    let config = fast.config.as_ref().unwrap();
    assert_eq!((&*config.written, &*config.resolved), (Path::new("fast.xml"), Path::new("projects/fast.xml")));
    assert_eq!(slow.alias.as_deref(), Some("calculator-slow"));
    assert!(glob.name.matches("store-x") && glob.enabled && !legacy.enabled);
}

#[test]
fn reads_execution() {
    let Execution { mode, repeat, retries, fail_fast, duration, timeout } =
        parse("<execution mode='sequential' repeat='3' retries='2' fail-fast='True'/>").unwrap().execution;
    assert_eq!((mode.unwrap().value, repeat.unwrap().value), (Mode::Sequential, 3));
    assert_eq!((retries.unwrap().value, fail_fast.unwrap().value, duration, timeout), (2, true, None, None));
    let soak = parse("<execution repeat='1' duration='10m'/>").unwrap().execution;
    assert_eq!((soak.repeat, soak.duration.unwrap().value), (None, Duration::from_secs(600)));
    let both = parse("<execution timeout='9s'/><config><limits timeout='2s'/></config>").unwrap();
    assert_eq!(both.config.limits.effective().timeout, Duration::from_secs(2));
}

#[test]
fn a_bare_version_is_a_pin() {
    let admitted = |version: &str| {
        let wanted = parse(&format!("<testcase name='a' version='{version}'/>")).unwrap().testcases[1].version.clone();
        ["1.2.0", "1.2.5", "1.3.0"].map(|found| wanted.as_ref().unwrap().matches(&found.parse().unwrap()))
    };
    assert_eq!(admitted("1.2.0"), [true, false, false]);
    assert_eq!(admitted("1.2"), [true, true, false]);
    assert_eq!(admitted("1.2.*"), [true, true, false]);
    assert_eq!(admitted("^1.2.0"), [true; 3]);
}

#[test]
fn an_error_says_what_where_and_what_to_do() {
    assert_eq!(
        refused(parse("  <testcse name=\"calculator\"/>\n"), &[]),
        "unknown element <testcse>
  ┌─ projects/nightly.xml:2:4
2 │   <testcse name=\"calculator\"/>
  │    ^^^^^^^ did you mean <testcase>?"
    );
    for (body, remedy) in [
        ("<testcase nmae='a'/>", "did you mean `name`?"),
        ("<testcase/>", "add name="),
        ("<testcase name='a'>b</testcase>", "unexpected text `b`"),
        ("<testcase name='a*' as='b'/>", "exact name"),
        ("<testcase name='a' as='../b'/>", "may not"),
        ("<testcase name='a' as='z'/>", "already listed at projects/nightly.xml:1"),
        ("<testcase name='a' enabled='maybe'/>", "true or false"),
        ("<testcase name='a' version='new'/>", "a range"),
        ("<testcase name='a' digest='abc'/>", "64 hex digits"),
        ("<execution timeout='30'/>", "ambiguous"),
        ("<execution timeout='0s'/>", "longer than zero"),
        ("<execution repeat='0'/>", "from 1"),
        ("<execution repeat='2' duration='1m'/>", "either"),
        ("<execution mode='paralel'/>", "did you mean `parallel`?"),
        ("<execution/><execution/>", "given twice"),
        ("<description><b/></description>", "unknown element <b>"),
    ] {
        refused(parse(body), &["nightly.xml:2:", remedy]);
    }
    let whole = |text| Project::parse(&source("p.xml", text));
    refused(whole("<project name='a'/>"), &["lists no case"]);
    refused(whole("<project format='2' novelty='1'/>"), &["format 2 is newer", "upgrade"]);
    refused(whole("<config/>"), &["expected <project>", "found <config>"]);
}
