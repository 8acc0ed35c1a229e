use crate::{refused, seeded, source};
use proptest::prelude::*;
use teebox_core::Diagnostic;
use teebox_core::manifest::*;

const LEAST: &str = "name = \"café 試験\"\nversion = \"1.2.3\"\nmodel = \"xunit\"\n";

fn parse(text: &str) -> Result<Manifest, Diagnostic> {
    Manifest::parse(&source("teebox.toml", text))
}

#[test]
fn reads_every_key_and_writes_it_back() {
    let more = "format = 1\ndescription = 'd'\ncomponent = 'out/p.wasm'\ninclude = ['data/**']\nneeds = ['network', 'dir']\n\
                source = 'ab'\nmount = '/src/p'\nworkdir = 'crates/p'\nenv.A = 'b'\n";
    let manifest = parse(&format!("\u{feff}{LEAST}{more}").replace('\n', "\r\n")).unwrap();
    let expected = Manifest {
        format: Some(1),
        description: "d".into(),
        component: Some("out/p.wasm".into()),
        include: vec!["data/**".into()],
        needs: vec![Need::Network, Need::Dir],
        source: Some("ab".into()),
        mount: Some("/src/p".into()),
        workdir: Some("crates/p".into()),
        env: [("A".into(), "b".into())].into(),
        ..Manifest::case("café 試験", semver::Version::new(1, 2, 3), "xunit")
    };
    assert_eq!(manifest, expected);
    assert_eq!(parse(&manifest.to_toml()), Ok(expected));
    assert_eq!(manifest.file_name(), "café 試験-1.2.3.tee");
    assert_eq!(parse("name = 's'\nversion = '1.0.0'\nkind = 'service'").unwrap().kind, Kind::Service);
}

#[test]
fn a_bad_line_gets_its_place_and_remedy() {
    for (line, remedy) in [
        ("descripton = 'x'", "did you mean `description`?"),
        ("needs = ['netwrok']", "did you mean `network`?"),
        ("needs = 'network'", "write a list"),
        ("kind = 'library'", "expected `case`, `service`, `model`"),
        ("format = 2\nnovelty = 1", "format 2 is newer"),
        ("format = 0", "write the number 1"),
        ("mount = 'data'", "absolute path"),
        ("mount = '/a/../b'", "absolute path"),
        ("workdir = '../x'", "relative path"),
        ("workdir = '/x'", "relative path"),
        ("env = { 'A=B' = 'c' }", "without `=`"),
        ("env = { A = 1 }", "in quotes"),
        ("env = { needs = ['dir'] }", "move the line above [env]"),
        (r#"component = "out\prog.wasm""#, "write a path with `/`"),
        ("description\u{a0}= 'x'", "U+00A0, a special space"),
        ("description = “x”", "U+201C, a curly quote"),
        ("name = 'again'", "not valid TOML"),
    ] {
        refused(parse(&format!("{LEAST}{line}")), &["teebox.toml:4:", remedy]);
    }
    refused(parse(&format!("{LEAST}kind = 'model'")), &["teebox.toml:3:", "only a case"]);
    refused(parse(&LEAST.replace("\"1.2.3\"", "1.2")), &["teebox.toml:2:", "three numbers"]);
    refused(parse("name = 'a'\nversion = '1.0.0'"), &["no `model`"]);
    refused(parse(""), &["no `name`"]);
    refused(parse(&format!("a = {}", "[".repeat(100_000))), &["not valid TOML"]);
}

#[test]
fn a_name_cannot_be_a_path() {
    for name in ["", ".hidden", "..", "a/b", "a\\b", "a\nb", "a\u{202e}", " a", &"a".repeat(201)] {
        assert!(check_name(name).is_err(), "{name:?}");
    }
    assert_eq!(check_name(&"a".repeat(200)), Ok(()));
    refused(parse(&LEAST.replace("café", "../x")), &["teebox.toml:1:8", "may not"]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_survives_writing(description in "(?s).*", name in "[^=\\p{Cc}]+", value in "(?s).*") {
        let manifest = Manifest { description, env: [(name, value)].into(), ..parse(LEAST).unwrap() };
        prop_assert_eq!(parse(&manifest.to_toml()), Ok(manifest));
    }
}
