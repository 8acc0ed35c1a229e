//! PICS and PIXIT: the forms, the ways in which labs write them, the static review and selection.

mod brokers;

use brokers::{SUITE, lab, pics_without};
use serde_json::Value;
use teebox_e2e::{Home, Output, Run, fixture};

const GRANT: [&str; 2] = ["--allow-net", "127.0.0.1:1883"];
const HOST: [&str; 2] = ["-D", "host=127.0.0.1"];

/// A PICS that differs from the shipped one.
const CLAIMS: [(&str, bool); 10] = [
    ("qos1", true),
    ("qos2", true),
    ("will", true),
    ("retain", true),
    ("persistent_sessions", true),
    ("wildcards", false),
    ("empty_client_id", true),
    ("anonymous", false),
    ("authentication", true),
    ("authorization", false),
];

fn written(line: impl Fn(&str, bool) -> String) -> String {
    CLAIMS.iter().map(|(item, claim)| line(item, *claim)).collect()
}

fn spelt(yes: &str, no: &str) -> String {
    written(|item, claim| format!("{item}={}\n", if claim { yes } else { no }))
}

fn list(home: &Home, args: &[&str]) -> Output {
    home.command(&["list", SUITE, "--json"]).args(GRANT).args(args).output()
}

/// The selected tests, and each item as `name=value`.
fn selection(home: &Home, args: &[&str]) -> (Vec<String>, Vec<String>) {
    let case = &list(home, args).exits(0).json()["cases"][0];
    let all = |key: &str| case[key].as_array().unwrap().iter();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let items = all("settings").filter(|setting| setting["kind"] == "pics" || setting["kind"] == "pixit");
    (
        all("tests").filter(|test| test["skipped"].is_null()).map(|test| text(&test["test"])).collect(),
        items.map(|item| format!("{}={}", text(&item["name"]), text(&item["value"]))).collect(),
    )
}

/// A run that must not get as far as a test.
fn refused(home: &Home, args: &[&str], exit: i32) -> Run {
    let run = home.command(&["run", SUITE]).args(GRANT).args(args).run();
    assert_eq!(run.exits(exit).of("test-started").count(), 0);
    run
}

#[test]
fn a_pics_selects_the_same_however_it_is_written() {
    let home = lab();
    let select = |pics: &[u8]| {
        home.write("lab.pics", pics);
        selection(&home, &["--pics", "lab.pics", HOST[0], HOST[1]])
    };
    let plain = select(spelt("yes", "no").as_bytes());
    let has = |part: &str| plain.0.iter().any(|test| test.contains(part));
    assert!(has("unsupported_wildcard") && has("refusal_closes") && !has("plus_matches") && !has("forbidden_publish"));

    let xml = |item: &str, claim| {
        format!("<picsItem><itemNumber>{item}</itemNumber><feature>?</feature><support>{claim}</support></picsItem>\n")
    };
    let forms = [
        spelt("1", "0"),
        spelt("TRUE", "False"),
        spelt("Yes", "NO"),
        format!("\u{feff}# Lab 4\r\n\r\n{}", spelt("true", "false").replace('\n', "\r\n\r\n")),
        written(|item, claim| format!("  {item}\t =  {claim}  # checked\n; and again\n")),
        spelt("yes", "no") + spelt("1", "0").trim_end(),
        format!("<?xml version='1.0'?>\n<clusterPICS><name>MQTT</name><usage>{}</usage></clusterPICS>", written(xml)),
    ];
    for form in forms {
        assert_eq!(select(form.as_bytes()), plain, "{form}");
    }
    let utf16 = format!("\u{feff}{}", spelt("yes", "no"));
    assert_eq!(select(&Vec::from_iter(utf16.encode_utf16().flat_map(u16::to_le_bytes))), plain);
}

#[test]
fn a_pixit_gives_the_same_parameters_however_it_is_written() {
    let home = lab();
    let pics = ["--pics", "mqtt311.pics"];
    let typed = selection(&home, &[&pics[..], &HOST, &["-D", "port=8883", "-D", "topic_prefix=lab 4/a"]].concat());
    assert!(typed.1.contains(&"port=8883".into()) && typed.1.contains(&"reply_ms=4000".into()), "{:?}", typed.1);
    for form in [
        "host=127.0.0.1\nport=8883\ntopic_prefix=lab 4/a\n",
        "\u{feff}# Lab 4\r\n\r\nhost = 127.0.0.1\r\n port =8883 # TLS is off\r\ntopic_prefix = \"lab 4/a\"",
    ] {
        home.write("lab.pixit", form);
        assert_eq!(selection(&home, &[&pics[..], &["--pixit", "lab.pixit"]].concat()), typed, "{form}");
    }
    let overridden = selection(&home, &[&pics[..], &["--pixit", "lab.pixit", "-D", "port=1"]].concat());
    assert!(overridden.1.contains(&"port=1".into()));
}

#[test]
fn the_printed_forms_can_be_filled_in_and_passed_back() {
    let home = lab();
    let blank = home.teebox(&["proforma", SUITE]).exits(0).stdout.clone();
    let both = ["--pics", "forms.txt", "--pixit", "forms.txt"];
    home.write("forms.txt", &blank);
    refused(&home, &both, 4).says("`wildcards` has no answer").says("`host` has no answer");

    let answers =
        CLAIMS.map(|(item, claim)| (item, claim.to_string())).into_iter().chain([("host", "127.0.0.1".into())]);
    let fill = |form: String, (item, answer)| form.replace(&format!("\n{item}=\n"), &format!("\n{item}={answer}\n"));
    home.write("forms.txt", answers.fold(blank, fill));
    home.write("plain.pics", spelt("yes", "no"));
    assert_eq!(selection(&home, &both), selection(&home, &["--pics", "plain.pics", HOST[0], HOST[1]]));
}

#[test]
fn each_test_that_is_left_out_has_its_reason() {
    let home = lab();
    let listed =
        home.command(&["list", SUITE, "--pics", pics_without(&home, "wildcards")]).args(HOST).args(GRANT).output();
    let line = |test: &str| listed.exits(0).stdout.lines().find(|line| line.contains(test)).unwrap();
    assert!(line("wildcards::hash_matches::parent").contains("wildcards = false"));
    assert!(!line("basic::ping_is_answered").contains("skipped"));
    listed.says("port = 1883");
}

#[test]
fn an_item_with_two_answers_is_refused() {
    let home = lab();
    home.write("twice.pics", spelt("yes", "no") + "wildcards=1\n");
    let run = home.command(&["run", SUITE, "--pics", "twice.pics"]).args(HOST).args(GRANT).output();
    run.exits(4).says("`wildcards` has two different answers").says("twice.pics:6").says("twice.pics:11");
}

#[test]
fn a_pics_that_denies_a_mandatory_item_fails_the_case() {
    let home = lab();
    // The second makes a conditional item mandatory.
    for (denied, named) in [("qos2", "`qos2`"), ("anonymous", "`authentication`")] {
        let run = refused(&home, &["--pics", pics_without(&home, denied), HOST[0], HOST[1]], 1);
        run.case(SUITE).is("failed").says(named).says("less.pics:");
    }
}

#[test]
fn a_misspelt_or_unusable_answer_is_named() {
    let home = lab();
    home.write("typo.pics", spelt("yes", "no").replace("wildcards", "wildcard"));
    refused(&home, &["--pics", "typo.pics", HOST[0], HOST[1]], 4).says("`wildcards` has no answer").says("`wildcard`");
    home.write("maybe.pics", spelt("yes", "maybe"));
    refused(&home, &["--pics", "maybe.pics", HOST[0], HOST[1]], 4).says("cannot be `maybe`");

    let with = |more: &[&'static str]| [&["--pics", "mqtt311.pics"][..], &HOST, more].concat();
    home.write("typo.pixit", "reply_sm=100\n");
    refused(&home, &with(&["--pixit", "typo.pixit"]), 4).says("reply_sm").says("reply_ms");
    refused(&home, &with(&["-D", "port=65536"]), 4).says("from 1 to 65535");
    home.command(&["run", SUITE]).args(GRANT).args(with(&["-D", "prot=1"])).output().exits(2).says("did you mean port");
}

#[test]
fn a_misspelt_item_in_an_expression_is_caught_before_anything_runs() {
    let home = Home::with([fixture("misspelt-suite")]);
    home.write("yes.pics", "broadcast=yes");
    // Neither the filter nor the `||` that never reads it may hide it.
    for filter in ["*", "*/is_spelt_right"] {
        let run = home.run(&["--pics", "yes.pics", "--filter", filter]);
        assert_eq!(run.exits(3).of("test-started").count(), 0);
        run.case("misspelt-suite").is("error").says("brodcast").says("`broadcast`");
    }
    assert_ne!(home.teebox(&["check", "misspelt-suite"]).says("brodcast").code, 0);
}
