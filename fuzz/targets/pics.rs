//! Any bytes are answers or an inert refusal, and answers are the same as Windows saves them.
#![no_main]

use std::sync::LazyLock;
use teebox_core::conformance::{Answers, Inputs, Proformas};
use teebox_core::{Source, printable};

static PROFORMAS: LazyLock<Proformas> = LazyLock::new(teebox_fuzz::proformas);

fn assert_inert(message: impl ToString) {
    let message = message.to_string();
    assert_eq!(printable(&message), message);
}

fn listed(answers: &Answers) -> Vec<(&str, Option<&str>, String)> {
    answers.iter().map(|answer| (&*answer.name, answer.value.as_deref(), answer.origin.to_string())).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let read = Source::from_bytes("lab.pics", bytes).and_then(|source| Ok((Answers::parse(&source)?, source)));
    let (answers, source) = match read {
        Ok(read) => read,
        Err(diagnostic) => return assert_inert(diagnostic),
    };
    answers.iter().for_each(|answer| assert_eq!(answers.get(&answer.name), Some(answer)));

    let saved = format!("\u{feff}{}", source.text().replace('\n', "\r\n"));
    let saved = Vec::from_iter(saved.encode_utf16().flat_map(u16::to_le_bytes));
    let again = Answers::parse(&Source::from_bytes("lab.pics", &saved).unwrap()).unwrap();
    assert_eq!(listed(&again), listed(&answers));

    let review = PROFORMAS.review(&Inputs { pics: Some(&answers), ..Inputs::default() });
    review.strays.iter().for_each(|stray| assert_inert(stray.diagnostic()));
    match review.outcome {
        Ok(resolved) => {
            assert!(PROFORMAS.pics.iter().all(|item| answers.get(&item.name).unwrap().value.is_some()));
            assert_eq!(resolved.get("A").unwrap().to_string(), "A = true");
            assert_eq!(resolved.get("KEY").unwrap().setting().value, "***");
        }
        Err(refusal) => assert_inert(refusal),
    }
});
