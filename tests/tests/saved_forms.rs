//! Files as people, Windows and editors save them give the result of clean ones, or a message that names the cause.

use teebox_e2e::{Bundle, Home, Run, assert_has, fixture};

const FILES: [(&str, &str); 4] = [
    ("projects/p.xml", "<project name=\"Prüfung\">\n  <testcase name=\"answered\" config=\"c.xml\"/>\n</project>\n"),
    ("configs/c.xml", "<config>\n  <conformance pics=\"a.pics\" pixit=\"a.pixit\"/>\n</config>\n"),
    ("configs/a.pics", "# Küche\ntcp=yes\nudp=no\n"),
    ("configs/a.pixit", "port=1883\nplace=Zürich\n"),
];

/// A home for `teebox run p`, whose manifest and other files have gone through `save`.
fn lab(save: impl Fn(&str) -> Vec<u8>) -> Home {
    let (home, case) = (Home::new(), fixture("answered"));
    home.write("testcases/answered.tee", case.clone().with("teebox.toml", save(case.manifest())).bytes());
    for (path, text) in FILES {
        home.write(path, save(text));
    }
    home
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(unit).collect()
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|c| u8::try_from(c).unwrap()).collect()
}

fn wordcount() -> Bundle {
    let samples = Home::bare();
    samples.teebox(&["init"]).exits(0);
    Bundle::open(samples.path("testcases/wordcount-1.0.0.tee"))
}

#[test]
fn every_file_reads_alike_however_it_is_saved() {
    let forms: [fn(&str) -> Vec<u8>; 9] = [
        |text| utf16(text, u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
        |text| format!("\u{feff}\u{feff}{}", text.replace('\n', "\r\r\n")).into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.trim_end().into(),
        |text| format!("\n \n{text}\n\t\n").into(),
        |text| text.replace('\n', " \t\n\t").into(),
        |text| text.replace('=', " = ").replace('"', "'").into(),
        |text| match text.starts_with('<') {
            true => latin1(&format!("<?xml version='1.0' encoding='windows-1252'?>{text}")),
            false => text.into(),
        },
    ];
    for save in forms {
        let run = lab(save).command(&["run", "p"]).env("LC_ALL", "C").run();
        assert_eq!(run.exits(0).levels(), ["answered/needs_udp skipped", "answered/shows passed"]);
        assert_eq!(run.test("answered", "shows").field("stdout"), "1883 at Zürich");
        assert_eq!(run.events[0]["project"], "Prüfung");
    }
}

#[test]
fn a_file_that_cannot_be_trusted_is_refused_with_the_cause() {
    let swallowed = "<config><!-- strict -> <limits timeout='1s'/> <!-- the end --></config>";
    for (path, content, code, cause) in [
        ("projects/p.xml", latin1(FILES[0].1), 2, "save it as UTF-8"),
        ("configs/a.pixit", latin1(FILES[3].1), 4, "save it as UTF-8"),
        ("configs/a.pixit", Vec::new(), 4, "the file is empty"),
        ("configs/a.pixit", "PORT=1883".into(), 4, "did you mean `port`?"),
        ("configs/a.pixit", "port=1.883".into(), 4, "write an integer"),
        ("configs/a.pics", "tcp;yes\nudp;no".into(), 4, "write NAME=value"),
        ("configs/c.xml", Vec::new(), 2, "no XML element"),
        ("configs/c.xml", swallowed.into(), 2, "runs into another"),
        ("configs/c.xml", "<config><limits\u{a0}timeout='1s'/></config>".into(), 2, "U+00A0"),
        ("configs/c.xml", "<config><limits timeout=“1s”/></config>".into(), 2, "straight"),
        ("configs/c.xml", "<config><limits timeout='30'/></config>".into(), 2, "write 30s or 30ms"),
    ] {
        let home = lab(|text| text.into());
        home.write(path, content);
        home.teebox(&["run", "p"]).exits(code).says(path).says(cause);
    }
}

fn limit<'a>(run: &'a Run, name: &str) -> &'a str {
    let settings = run.of("case-planned").next().unwrap()["settings"].as_array().unwrap();
    settings.iter().find(|setting| setting["name"] == name).unwrap()["value"].as_str().unwrap()
}

#[test]
fn durations_and_sizes_take_the_usual_spellings() {
    let home = Home::with([fixture("scripted")]);
    for (time, size) in [("1.5 min", "64M"), ("1m30s", "64 mib"), ("90 Seconds", "65536k"), ("90000ms", "0.0625GiB")] {
        home.write("c.xml", format!(r#"<config><limits memory="{size}"/></config>"#));
        let run = home.run(&["--config", "c.xml", "--timeout", time]);
        assert_eq!([limit(run.exits(0), "timeout"), limit(&run, "memory")], ["90s", "64 MiB"]);
    }
    home.teebox(&["run", "--timeout", "1,500s"]).exits(2).says("such as 30s");
}

#[test]
fn names_may_hold_spaces_accents_and_other_scripts() {
    let (outer, name, root) = (Home::bare(), "größe 試験 #1 100%", "Мои тесты (é) [1]");
    let case = fixture("scripted").named(name).with("dönnées 表/ø.txt", "ø");
    outer.write(format!("{root}/testcases/{}", case.file_name()), case.bytes());
    let words = wordcount().with("عربي ü.in", "a").with("عربي ü.ref", "1 a\n");
    outer.write(format!("{root}/testcases/mots à compter.tee"), words.bytes());
    let config = r#"<config><property name="script" value="read fail"/></config>"#;
    outer.write(format!("{root}/configs/config_{name}_.xml"), config);
    outer.write(format!("{root}/projects/nuit d’été.xml"), r#"<project name="夜 間"><testcase name="*"/></project>"#);

    let run = outer.command(&["run", "--home", root, "nuit d’été"]).env("LC_ALL", "C").run();
    run.exits(1).test(name, "step::0").is("passed");
    run.test("wordcount", "عربي ü").is("passed");
    assert!(run.folder.starts_with(outer.path(root).join("logs/夜 間")));
    assert_has(&run.file("summary.html"), name);
    let rerun = run.stdout.lines().find_map(|line| line.trim().strip_prefix("rerun ")).unwrap();
    let again = outer.shell(rerun).run();
    assert_eq!((again.exits(1).levels().len(), again.count("failed")), (1, 1));
}

#[test]
fn a_bundle_may_be_zipped_by_hand() {
    let (home, case) = (Home::new(), wordcount().with("più/é.in", "a").with("più/é.ref", "1 a\n"));
    for name in case.entries() {
        home.write(format!("my case/{name}"), case.entry(name));
    }
    for litter in [".DS_Store", "._words.ref", "Thumbs.db", "words.ref~"] {
        home.write(format!("my case/{litter}"), "\0\u{5}\u{16}\u{7}");
    }
    for zip in [
        "zip -r testcases/a.tee 'my case'",
        "cd 'my case' && zip -r ../testcases/a.tee .",
        "cd 'my case' && zip -rD0 ../testcases/a.tee *",
        "zip -r -fz testcases/a.tee 'my case'",
        "zip -r - 'my case' | cat > testcases/a.tee",
        "echo a comment | zip -rz testcases/a.tee \"$PWD/my case\"",
        "python3 -m zipfile -c testcases/a.tee 'my case'",
    ] {
        home.shell(&format!("rm -f testcases/a.tee; {zip}")).output().exits(0);
        let expected = ["più/é", "top", "usage", "words"].map(|test| format!("wordcount/{test} passed"));
        assert_eq!(home.run(&[]).exits(0).levels(), expected, "{zip}");
    }
    for (pack, cause) in [("zip -r -P word", "encrypted"), ("zip -r -Z bzip2", "deflate"), ("tar czf", "zip file")] {
        home.shell(&format!("rm testcases/a.tee; {pack} testcases/a.tee 'my case'")).output().exits(0);
        home.run(&[]).exits(3).says(cause);
    }
}

#[test]
fn a_misnamed_configuration_is_not_passed_over() {
    for name in ["config_scripted.xml", "config_Scripted_.xml", "config_scripted_.XML", "config_scripted_.xml.txt"] {
        let home = Home::with([fixture("scripted")]);
        home.write(format!("configs/{name}"), r#"<config><property name="script" value="fail"/></config>"#);
        let output = home.teebox(&["run"]);
        assert!(output.code == 1 || (output.code != 0 && output.text().contains(name)), "{output}");
    }
}

#[test]
fn a_misnamed_bundle_is_not_passed_over() {
    for name in ["red.TEE", "red.tee.zip"] {
        let home = Home::with([fixture("scripted")]);
        let red = r#"<config><property name="script" value="fail"/></config>"#;
        home.write(format!("testcases/{name}"), fixture("scripted").named("red").with("config.xml", red).bytes());
        let output = home.teebox(&["run"]);
        assert!(output.code == 1 || (output.code != 0 && output.text().contains(name)), "{output}");
    }
}

#[test]
fn stray_arguments_are_shown() {
    let run = Home::with([wordcount().with("top.args", "--top\n2\n\n")]).run(&[]);
    run.test("wordcount", "top").is("failed").shows(r#"["--top", "2", ""]"#);
}

#[test]
fn a_reference_that_powershell_saved_is_named() {
    let run = Home::with([wordcount().with("top.ref", utf16("3 b\n2 a\n", u16::to_le_bytes))]).run(&[]);
    run.test("wordcount", "top").is("failed").shows("top.ref is saved as UTF-16");
}
