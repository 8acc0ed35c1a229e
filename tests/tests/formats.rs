//! Manifests and projects as people mistype and save them.

use teebox_e2e::{Home, fixture};

const PROJECT: &str =
    "<project name=\"Süß\">\n  <description>café</description>\n  <testcase name=\"puppet\"/>\n</project>\n";
const MANIFEST: &str =
    "name = 'p'\nversion = '1.0.0'\nmodel = 'reference'\ndescription = 'café'\ncomponent = 'p.wasm'\n";

fn home() -> Home {
    Home::with([fixture("puppet").with("a.ref", "")])
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|c| u8::try_from(c).unwrap()).collect()
}

fn as_on_windows(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes()
}

#[test]
fn a_project_reads_the_same_however_it_is_saved() {
    let declared = |encoding| format!("<?xml version=\"1.0\" encoding=\"{encoding}\"?>\n{PROJECT}");
    let home = home();
    for saved in [
        PROJECT.into(),
        as_on_windows(PROJECT),
        utf16(&declared("UTF-16"), u16::to_le_bytes),
        utf16(&declared("UTF-16"), u16::to_be_bytes),
        latin1(&declared("ISO-8859-1")),
    ] {
        home.write("projects/p.xml", saved);
        let run = home.run(&["p"]);
        assert_eq!([&run.exits(0).events[0]["project"], &run.events[0]["description"]], ["Süß", "café"]);
    }
}

#[test]
fn a_bad_project_gets_file_line_and_remedy_and_nothing_runs() {
    let with = |line: &str| PROJECT.replace("<description>café</description>", line).into_bytes();
    let home = home();
    for (saved, line, remedy) in [
        (with("<testcse name='puppet'/>"), 2, "<testcase>"),
        (as_on_windows(&PROJECT.replace("<testcase name", "<testcase nmae")), 3, "name"),
        (with("<execution mode='paralel'/>"), 2, "parallel"),
        (with("<execution timeout='30'/>"), 2, "30s"),
        (with("<execution fail-fast='ja'/>"), 2, "true"),
        (with("<testcase name='puppet' version='one'/>"), 2, "^1"),
        (with("<testcase/>"), 2, "name"),
        (with("<description>this & that</description>"), 2, "&amp;"),
        (with("<description>"), 4, "</description>"),
        (latin1(PROJECT), 1, "save it as UTF-8"),
        (b"<project name='P'/>".to_vec(), 1, "<testcase"),
        (format!("<!DOCTYPE p [<!ENTITY a 'b'>]>\n{PROJECT}").into_bytes(), 1, "DOCTYPE"),
    ] {
        home.write("projects/p.xml", saved);
        for command in ["run", "list", "check"] {
            home.teebox(&[command, "p"]).exits(2).says(&format!("projects/p.xml:{line}")).says(remedy);
        }
    }
    assert!(!home.path("logs").exists());
}

#[test]
fn a_project_past_a_stated_limit_is_refused_with_the_limit() {
    let home = home();
    home.write("large.xml", PROJECT.replace("café", &" ".repeat(16 << 20)));
    home.teebox(&["run", "large.xml"]).exits(2).says("16 MiB");
    home.write("deep.xml", PROJECT.replace("café", &"<a>".repeat(100_000)));
    home.teebox(&["run", "deep.xml"]).exits(2).says("64");
}

fn source() -> Home {
    let home = Home::new();
    home.write("p/p.wasm", fixture("puppet").entry("case.wasm"));
    home.write("p/a.ref", "");
    home
}

#[test]
fn a_manifest_reads_the_same_however_it_is_saved() {
    let home = source();
    for saved in [MANIFEST.into(), as_on_windows(MANIFEST), utf16(MANIFEST, u16::to_le_bytes)] {
        home.write("p/teebox.toml", saved);
        assert_eq!(home.command(&["test", "p"]).run().exits(0).events[0]["cases"][0]["description"], "café");
    }
}

#[test]
fn a_bad_manifest_gets_file_line_and_remedy() {
    let home = source();
    for (saved, line, remedy) in [
        (MANIFEST.replace("model", "modle").into_bytes(), 3, "model"),
        (as_on_windows(&MANIFEST.replace("1.0.0", "1.0")), 2, "1.0.0"),
        (MANIFEST.replace("'reference'", "reference").into_bytes(), 3, "quote"),
        (MANIFEST.replace("'p'", "'../p'").into_bytes(), 1, "may not start with a dot"),
        (format!("{MANIFEST}kind = 'modell'").into_bytes(), 6, "model"),
        (latin1(MANIFEST), 4, "UTF-8"),
    ] {
        home.write("p/teebox.toml", saved);
        home.teebox(&["pack", "p"]).exits(2).says(&format!("p/teebox.toml:{line}")).says(remedy);
    }
    assert_eq!(home.path("testcases").read_dir().unwrap().count(), 0);
}
