use crate::support::*;
use proptest::prelude::*;
use std::collections::HashSet;
use teebox_core::conformance::Purpose;
use teebox_core::event::{CasePlanned, Event, PlannedTest, Problem, Setting};
use teebox_core::result::{Attachment, Location, TestResult};

/// A run with `text` in every place that a bundle or its user fills.
fn run_saying(text: &str) -> Folder {
    let (own, case) = (|| text.to_owned(), &format!("c{text}"));
    let settings = ["pics", text].map(|kind| Setting::new(kind, text, text, text)).to_vec();
    let mut script = Script::with(&[case], |run| {
        (run.project, run.description, run.settings, run.rerun) = (own(), own(), settings.clone(), vec![own()]);
        (run.cases[0].description, run.cases[0].version, run.cases[0].passed_over) = (own(), own(), vec![own()]);
    });
    let purpose = Purpose { id: own(), text: own(), group: own(), covers: vec![own()], selection: own(), bit: true };
    let location = Some(Location { file: own(), line: 1 });
    let test =
        PlannedTest { test: text.into(), description: own(), location, purpose: Some(purpose.into()), position: None };
    script.plan_as(
        CasePlanned { case: case.as_str().into(), settings, selected: 1, conformance: Some(own()) },
        vec![test],
    );
    script.start(case).test(case, saying(text, text)).end(case, Some((Problem::Broken, text)));
    script.push(Event::ProcessFinished { case: None, command: vec![own()], ending: own(), output: own() });
    script.finish().write()
}

/// Every tag of every page, without its attributes' values.
fn markup(folder: &Folder) -> Vec<String> {
    let tags = |page: String| -> Vec<String> {
        let inside = page.split('<').skip(1).map(|rest| rest.split_once('>').unwrap().0);
        inside.map(|tag| tag.split('"').step_by(2).collect()).collect()
    };
    let mut tags: Vec<_> = folder.names(".html").iter().flat_map(|page| tags(folder.read(page))).collect();
    tags.sort();
    tags
}

fn links(page: &str) -> Vec<(String, Option<&str>)> {
    let values = [" href=\"", " src=\""].into_iter().flat_map(|name| page.split(name).skip(1));
    let urls = values.map(|rest| rest.split('"').next().unwrap());
    let decode = |path: &str| {
        let mut pieces = path.split('%');
        let mut bytes = pieces.next().unwrap().as_bytes().to_vec();
        pieces.for_each(|piece| {
            bytes.extend([u8::from_str_radix(&piece[..2], 16).unwrap()].into_iter().chain(piece[2..].bytes()))
        });
        String::from_utf8(bytes).unwrap()
    };
    urls.map(|url| url.split_once('#').map_or_else(|| (decode(url), None), |(path, id)| (decode(path), Some(id))))
        .collect()
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn any_text_stays_text_and_every_link_leads_to_a_file(text in hostile()) {
        let folder = run_saying(&format!("x{text}x"));
        prop_assert_eq!(markup(&folder), markup(&run_saying("harmless")));
        let files = folder.names("");
        for page in folder.names(".html") {
            let page = folder.read(&page);
            prop_assert!(!page.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
            for (path, _) in links(&page) {
                prop_assert!(path.is_empty() || files.contains(&path), "{path:?} is not in {files:?}");
            }
        }
        for file in files {
            prop_assert!(!file.contains(|c: char| c.is_control() || "\":<>|*?\\".contains(c)), "{file:?}");
        }
    }
}

#[test]
fn pages_need_no_inline_style_script_or_image() {
    let folder = run_saying("text");
    for page in folder.names(".html").iter().map(|page| folder.read(page)) {
        assert_in_order(&page, &["Content-Security-Policy", "default-src 'none'", r#"href="teebox.css""#]);
        for banned in ["<style", " style=", "<script>", "data:", "://"] {
            assert!(!page.contains(banned), "{banned}");
        }
    }
    assert!(!teebox_report::STYLESHEET.contains("url("));
}

#[test]
fn file_names_never_collide() {
    let cases =
        ["summary", "ENV", "conformance", "levels_xunit", "a:b", "a?b", "a_b", "Calc", "calc", "x", "x~2", "CON"];
    let mut script = Script::with(&cases, |run| run.cases.iter_mut().for_each(|info| info.version.clear()));
    for case in cases {
        script.case(case, (0..if case == "x" { 1001 } else { 1 }).map(|index| passed(&format!("t{index}"))).collect());
    }
    let folder = script.finish().write();
    let distinct =
        |ending| HashSet::<String>::from_iter(folder.names(ending).iter().map(|name| name.to_lowercase())).len();
    assert_eq!((distinct(".xml"), distinct(".html")), (12, 12 + 1 + 3));
    assert_in_order(&folder.read("levels_xunit.html"), &["A check did not hold."]);
}

#[test]
fn attachments_are_whole_and_cannot_run_as_pages() {
    let names =
        ["page.html", "x.SVG", "a.xml", "b.xhtml", "../../up.htm", "shot.png", "shot.png", "", "c.html.png", "run.bat"];
    let attachments = names.map(|name| Attachment { name: name.into(), content: format!("<{name}").into() }).into();
    let folder = Script::new(&["c"]).case("c", vec![TestResult { attachments, ..passed("a") }]).finish().write();
    let saved: Vec<_> = links(&folder.read("c-1.0.0.html"))
        .into_iter()
        .map(|(path, _)| path)
        .filter(|path| path.contains('/'))
        .collect();
    assert_eq!(Vec::from_iter(saved.iter().map(|path| folder.read(path))), names.map(|name| format!("<{name}")));
    for path in saved {
        let (_, extension) = path.strip_prefix("c-1.0.0.files/").unwrap().split_once('.').unwrap();
        assert!(["txt", "png"].contains(&extension), "{path}");
    }
}

#[test]
fn failures_come_first_and_long_lists_in_pages() {
    let results = (0..2500).map(|index| if index == 2400 { failed("the-one") } else { passed(&format!("t{index}")) });
    let folder = Script::new(&["c"]).case("c", results.collect()).finish().write();
    let pages = ["c-1.0.0.html", "c-1.0.0~2.html", "c-1.0.0~3.html"].map(|page| folder.read(page));
    assert_eq!(pages.each_ref().map(|page| page.matches(" id=\"t").count()), [1000, 1000, 500]);
    assert_in_order(&pages[0], &["c-1.0.0~3.html", "id=\"t2401\" open", "the-one", "<b>t0</b>"]);
    assert!(links(&folder.read("summary.html")).contains(&("c-1.0.0.html".to_owned(), Some("t2401"))));
}

#[test]
fn long_output_is_an_excerpt_and_a_file() {
    let stdout = format!("first{}last", "-".repeat(1 << 20));
    let folder =
        Script::new(&["c"]).case("c", vec![TestResult { stdout: stdout.clone(), ..failed("a") }]).finish().write();
    let page = folder.read("c-1.0.0.html");
    assert!(page.len() < 30_000);
    assert_in_order(&page, &["first", "bytes left out", "last", "whole stdout"]);
    assert_eq!(folder.read(&folder.names("stdout.txt")[0]), stdout);
}

#[test]
fn results_come_back_from_the_spool_file() {
    let noisy =
        |index| TestResult { stdout: format!("from {index}.{}", "-".repeat(16_000)), ..passed(&format!("t{index}")) };
    let testcases = Script::new(&["c"]).case("c", (0..600).map(noisy).collect()).finish().write().testcases();
    assert_eq!(testcases.len(), 600);
    assert!(testcases.iter().enumerate().all(|(index, testcase)| testcase.text.starts_with(&format!("from {index}."))));
}

#[test]
fn a_case_page_tells_all_about_a_test() {
    let location = Some(Location { file: "src/lib.rs".into(), line: 7 });
    let test = PlannedTest { test: "a".into(), description: "Pops the top".into(), location, ..PlannedTest::default() };
    let log = vec![finding("differs", "@@ -1 +1 @@\n-old\n+new", "a.ref"), finding("too low", "got\n-1", "a.ref")];
    let mut script = Script::new(&["c"]);
    script.plan_as(CasePlanned { case: "c".into(), selected: 1, ..CasePlanned::default() }, vec![test]).start("c");
    script.attempt("c", TestResult { log, backtrace: vec!["stack::pop".into()], ..failed("a") });
    script.test(
        "c",
        TestResult { attempt: 2, flaky: true, memory_delta: 3 << 19, stderr: "fine now".into(), ..passed("a") },
    );
    let process = Event::ProcessFinished {
        case: Some("c".into()),
        command: vec!["redis".into()],
        ending: "killed".into(),
        output: "Ready".into(),
    };
    let page = script.end("c", None).push(process).finish().write().read("c-1.0.0.html");
    assert_in_order(&page, &["flaky", "src/lib.rs:7", "Pops the top", "1.23 ms", "+1.50 MiB", "attempt 1", "a.ref:42"]);
    assert_in_order(
        &page,
        &["\"removed\">-old", "\"added\">+new", "got\n-1", "stack::pop", "attempt 2", "fine now", "redis", "Ready"],
    );
}

#[test]
fn the_environment_shows_values_with_their_origins() {
    let mut script = Script::with(&["c"], |run| {
        (run.cases[0].digest, run.cases[0].passed_over) = ("d19e57".into(), vec!["0.9.0".into()])
    });
    let settings = vec![Setting::new("property", "greeting", "hello", "fast.xml:3")];
    let folder = script
        .plan_as(CasePlanned { case: "c".into(), settings, ..CasePlanned::default() }, vec![])
        .start("c")
        .end("c", None)
        .finish()
        .write();
    assert_in_order(
        &folder.read("env.html"),
        &["0.1.0", "1.0.0", "passed over", "0.9.0", "d19e57", "greeting", "hello", "fast.xml:3"],
    );
}
