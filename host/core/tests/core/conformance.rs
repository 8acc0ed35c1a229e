use crate::{seeded, source};
use proptest::prelude::*;
use teebox_core::Origin;
use teebox_core::conformance::*;

fn pixit(name: &str, kind: PixitKind, default: Option<&str>) -> PixitItem {
    let description = "Two\nlines = 1".into();
    PixitItem { name: name.into(), description, kind, default: default.map(Into::into), secret: name == "password" }
}

fn suite() -> Proformas {
    let pics = |name: &str, status| PicsItem { name: name.into(), description: "What it is".into(), status };
    Proformas {
        title: "Protocol 1".into(),
        pics: vec![
            pics("core", PicsStatus::Mandatory),
            pics("QOS.2", PicsStatus::Optional),
            pics("qos-1", PicsStatus::Conditional("QOS.2".into())),
        ],
        pixit: vec![
            pixit("host", PixitKind::Text, None),
            pixit("port", PixitKind::Integer { min: 1, max: 65535 }, Some("1883")),
            pixit("tls", PixitKind::Boolean, Some("no")),
            pixit("password", PixitKind::Text, Some("hunter2")),
        ],
    }
}

const GOOD: &str = "core=1\nQOS.2=0\nqos-1=1\nhost=h\n";

fn answers(text: &str) -> Answers {
    Answers::parse(&source("lab", text)).unwrap()
}

fn review(suite: &Proformas, text: &str) -> Review {
    let file = answers(text);
    suite.review(&Inputs { pics: Some(&file), pixit: Some(&file), ..Inputs::default() })
}

fn values(review: Review) -> String {
    review.outcome.unwrap().parameters().iter().map(|item| item.value.to_string()).collect::<Vec<_>>().join(" ")
}

fn purpose(selection: &str) -> Purpose {
    Purpose { id: "T1".into(), selection: selection.into(), ..Purpose::default() }
}

fn select(selection: &str) -> Result<Selection, Refusal> {
    review(&suite(), GOOD).outcome.unwrap().select(&purpose(selection))
}

#[test]
fn labs_spellings_give_the_same_values() {
    let expected = "true false true h 1883 false hunter2";
    assert_eq!(values(review(&suite(), GOOD)), expected);
    assert_eq!(
        values(review(&suite(), "core = YES ; ok\nQOS.2='False'\nqos-1=True#c\nhost=\"h\"\nport=0x75B\ntls=")),
        expected
    );
    let item = |name, support| {
        format!(
            "<picsItem><itemNumber> {name} </itemNumber><status cond=''>O</status><support>{support}</support></picsItem>"
        )
    };
    let xml = [item("core", "true"), item("QOS.2", "False"), item("qos-1", "true")].concat();
    let matter = answers(&format!("<?xml version='1.0'?><clusterPICS><usage>{xml}</usage></clusterPICS>"));
    let inputs = Inputs { pics: Some(&matter), pixit: Some(&answers("host=h")), ..Inputs::default() };
    assert_eq!(values(suite().review(&inputs)), expected);
}

#[test]
fn overrides_beat_files_which_beat_fallbacks_which_beat_defaults() {
    let given = |name: &str, value: &str| Override {
        name: name.into(),
        value: value.into(),
        secret: name == "port",
        origin: Origin::CommandLine,
    };
    let (pics, pixit) = (answers(&format!("{GOOD}password=\n")), answers("host=own\nport=2"));
    let overrides = [given("port", "3"), given("port", "+04"), given("other", "x")];
    let fallbacks = [given("host", "low"), given("tls", "1")];
    let review = suite().review(&Inputs {
        pics: Some(&pics),
        pixit: Some(&pixit),
        overrides: &overrides,
        fallbacks: &fallbacks,
    });
    let port = review.outcome.as_ref().unwrap().get("port").unwrap().setting();
    assert_eq!([port.kind, port.value, port.origin], ["pixit", "***", "command line"]);
    assert_eq!(values(review), "true false true own 4 true ");

    let inputs = Inputs { fallbacks: &[given("core", "1")], ..Inputs::default() };
    assert!(suite().review(&inputs).outcome.unwrap_err().to_string().contains("`core` has no answer"));
}

#[test]
fn every_unusable_answer_is_named() {
    let review = review(&suite(), "croe=1\nQOS.2=\nqos-1=maybe\nhost=\nport=65536\nfor.another.suite=1");
    let Err(Refusal::Unprepared(text)) = review.outcome else { panic!() };
    assert_eq!(
        text.lines().take(5).collect::<Vec<_>>(),
        [
            "PICS item `core` has no answer: is `croe` at lab:1 a misspelling of it?",
            "PICS item `QOS.2` has no answer: it is blank at lab:2",
            "PICS item `qos-1` cannot be `maybe` (lab:3): write true or false, yes or no, 1 or 0",
            "PIXIT item `host` has no answer: it is blank at lab:4; for empty text write \"\"",
            "PIXIT item `port` cannot be `65536` (lab:5): write an integer from 1 to 65535",
        ]
    );
    let strays: Vec<_> = review.strays.iter().map(|stray| (&*stray.name, stray.nearest.as_deref())).collect();
    assert_eq!(strays, [("croe", Some("core")), ("for.another.suite", None)]);
}

#[test]
fn a_range_includes_its_ends() {
    let fits = |port| review(&suite(), &format!("{GOOD}port={port}")).outcome.is_ok();
    assert_eq!([0, 1, 65535, 65536].map(fits), [false, true, true, false]);
}

#[test]
fn a_pics_may_not_deny_what_is_mandatory() {
    assert_eq!(
        review(&suite(), "core=0\nQOS.2=1\nqos-1=0\nhost=h").outcome.unwrap_err(),
        Refusal::Contradicted(
            "PICS item `core` is answered no (lab:1), but it is mandatory\n\
             PICS item `qos-1` is answered no (lab:3), but it is mandatory where `QOS.2`, and QOS.2 = true"
                .into()
        )
    );
    assert!(review(&suite(), "core=1\nQOS.2=0\nqos-1=0\nhost=h").outcome.is_ok());
}

#[test]
fn a_bad_proforma_breaks_the_suite() {
    let changes: [(fn(&mut Proformas), _); 6] = [
        (|suite| suite.pics[2].status = PicsStatus::Conditional("QOS.3".into()), "did you mean `QOS.2`?"),
        (|suite| suite.pixit[1].default = Some("0".into()), "default of PIXIT item `port`"),
        (|suite| suite.pixit[1].kind = PixitKind::Integer { min: 2, max: 1 }, "is empty"),
        (|suite| suite.pixit[0].name = "core".into(), "`core` twice"),
        (|suite| suite.pixit[0].name = "a b".into(), "cannot name"),
        (|suite| suite.pics[0].name = "NOT".into(), "cannot name"),
    ];
    for (change, why) in changes {
        let mut suite = suite();
        change(&mut suite);
        let text = suite.check([]).unwrap_err();
        assert!(text.contains(why), "{text}");
        assert_eq!(review(&suite, GOOD).outcome.unwrap_err(), Refusal::Broken(text));
    }
}

#[test]
fn expressions_select() {
    for (selection, selected) in [
        (" ", true),
        ("core or QOS.2 and false", true),
        ("(core || QOS.2) && FALSE", false),
        ("not QOS.2 AND qos-1", true),
        ("!port == 1883", false),
        ("port>=1883 && port<=0x75b && port != -1 && 1882 < port", true),
        ("port > 1883 or port < 1883", false),
        ("host == 'h' and host != \"a and b\" and tls = false", true),
    ] {
        assert_eq!(select(selection).unwrap() == Selection::Selected, selected, "{selection}");
    }
    let reason = "not selected by the PICS and PIXIT: needs `core && (QOS.2 || password == '')`, but QOS.2 = false, password = ***";
    assert_eq!(select("core && (QOS.2 || password == '')"), Ok(Selection::LeftOut(reason.into())));
}

#[test]
fn a_bad_expression_is_caught_even_where_it_would_not_matter() {
    for (selection, why) in [
        ("true || croe", "did you mean `core`?"),
        ("port", "must be compared"),
        ("port == 'a'", "`port` is an integer, but `'a'` is text"),
        ("host < 'a'", "only `==` and `!=`"),
        ("core core", "expected `and` or `or`"),
        ("(core", "expected `)`, found the end"),
        ("core &&", "expected an item"),
        ("host == 'a", "never closed"),
        ("core + 1", "unexpected character '+'"),
    ] {
        let text = suite().check([&purpose(selection)]).unwrap_err();
        assert!(text.contains(why) && text.contains("`T1`"), "{text}");
        assert_eq!(select(selection), Err(Refusal::Broken(text)));
    }
}

#[test]
fn depth_is_limited_and_length_is_not() {
    let nested = |depth| select(&format!("{}core{}", "(".repeat(depth), ")".repeat(depth)));
    assert_eq!(nested(64), Ok(Selection::Selected));
    assert!(nested(65).unwrap_err().to_string().contains("limit of 64"));
    assert!(select(&"!".repeat(1_000_000)).unwrap_err().to_string().contains("limit of 64"));
    assert_eq!(select(&format!("{}core", "core && ".repeat(50_000))), Ok(Selection::Selected));
}

#[test]
fn forms_are_filled_in_and_passed_back() {
    let suite = suite();
    let blank = review(&suite, &suite.forms());
    assert_eq!(blank.outcome.unwrap_err().to_string().matches("has no answer").count(), 4);
    assert!(blank.strays.is_empty() && !suite.forms().contains("hunter2"));

    let fill = |form: String| {
        form.replace("\nhost=", "\nhost=h")
            .replace("\ncore=", "\ncore=yes")
            .replace("2=\n", "2=no\n")
            .replace("1=\n", "1=no\n")
    };
    let expected = "true false false h 1883 false hunter2";
    assert_eq!(values(review(&suite, &fill(suite.forms()))), expected);
    let (pics, pixit) = (answers(&fill(suite.pics_form())), answers(&fill(suite.pixit_form())));
    assert_eq!(values(suite.review(&Inputs { pics: Some(&pics), pixit: Some(&pixit), ..Inputs::default() })), expected);
}

/// An expression's text, its value under `GOOD`, and how tightly it binds.
fn expression() -> impl Strategy<Value = (String, bool, u8)> {
    let leaves = vec![("core", true), ("QOS.2", false), ("port < 9", false), ("true", true)];
    let leaf = prop::sample::select(leaves).prop_map(|(text, value)| (text.to_owned(), value, 2));
    leaf.prop_recursive(6, 40, 2, |inner| {
        (inner.clone(), inner, 0..3u8, any::<bool>()).prop_map(|(left, right, binding, words)| {
            let part =
                |(text, _, own): &(String, bool, u8)| if *own < binding { format!("({text})") } else { text.clone() };
            let operator = if words { [" or ", " and ", "not "] } else { ["||", "&&", "!"] }[binding as usize];
            let before = if binding == 2 { String::new() } else { part(&left) };
            let value = [left.1 || right.1, left.1 && right.1, !right.1][binding as usize];
            (format!("{before}{operator}{}", part(&right)), value, binding)
        })
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn expressions_follow_boolean_logic((text, value, _) in expression()) {
        prop_assert_eq!(select(&text).unwrap() == Selection::Selected, value);
    }

    #[test]
    fn any_default_survives_its_form(default in "[a#;'\" \n\r=“]{0,6}|(?s).{0,9}", title in "(?s).{0,20}") {
        let suite = Proformas { title, pics: vec![], pixit: vec![pixit("item", PixitKind::Text, Some(&default))] };
        let review = review(&suite, &suite.forms());
        prop_assert!(review.strays.is_empty());
        prop_assert_eq!(values(review), default);
    }
}
