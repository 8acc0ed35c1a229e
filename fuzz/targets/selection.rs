//! A selection expression is refused by the check and the run alike, or else obeys boolean logic.
#![no_main]

use std::sync::LazyLock;
use teebox_core::Source;
use teebox_core::conformance::{Answers, Inputs, Proformas, Purpose, Resolved, Selection};

static PROFORMAS: LazyLock<Proformas> = LazyLock::new(teebox_fuzz::proformas);
static RESOLVED: LazyLock<Resolved> = LazyLock::new(|| {
    let answers = Answers::parse(&Source::from_bytes("pics", b"A=yes\nB=no\nC.1=yes").unwrap()).unwrap();
    PROFORMAS.review(&Inputs { pics: Some(&answers), ..Inputs::default() }).outcome.unwrap()
});

fn selects(text: &str) -> Result<bool, String> {
    let purpose = Purpose { selection: text.into(), ..Purpose::default() };
    let selected = RESOLVED.select(&purpose).map(|selection| selection == Selection::Selected);
    let selected = selected.map_err(|refusal| refusal.to_string());
    assert_eq!(PROFORMAS.check([&purpose]).err().as_ref(), selected.as_ref().err());
    selected
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(holds) = selects(text) else { return };
    if text.trim().is_empty() {
        return assert!(holds);
    }
    for (around, expected) in [
        (format!("not ({text})"), !holds),
        (format!("{text} or B"), holds),
        (format!("A and {text}"), holds),
        (format!("{text} or A"), true),
    ] {
        match selects(&around) {
            Ok(selected) => assert_eq!(selected, expected, "{around}"),
            Err(why) => assert!(why.contains("nests deeper"), "{why}"),
        }
    }
});
