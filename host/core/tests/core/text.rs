use crate::{refused, seeded, source};
use proptest::prelude::*;
use std::collections::HashSet;
use std::time::Duration;
use teebox_core::units::*;
use teebox_core::*;

#[test]
fn a_diagnostic_has_a_place_only_if_given_one() {
    assert_eq!(Diagnostic::new("no\x1b[2J").with_remedy("do\nthis").to_string(), "no\\u{1b}[2J\n  = do\n    this");
    assert_eq!(Diagnostic::in_file("a.tee", "bad").to_string(), "bad\n  ┌─ a.tee");
    assert_eq!(Origin::CommandLine.error("bad").to_string(), "bad");
    let origin = source("f", "a\r\n\té b").origin(6..7);
    assert_eq!(origin.to_string(), "f:2");
    assert_eq!(origin.error("bad").to_string(), "bad\n  ┌─ f:2:4\n2 │     é b\n  │       ^");
}

#[test]
fn a_long_line_is_shown_around_the_mark() {
    let line = format!("{0}HERE{0}", "x".repeat(1 << 20));
    let text = source("f", &line).origin(1 << 20..line.len()).error(&line).to_string();
    assert!(text.len() < 5000 && text.contains("xHEREx") && text.contains("f:1:1048577"), "{text}");
}

#[test]
fn saved_forms_read_alike() {
    let text = |label: &str| format!("<?xml version=\"1.0\" encoding=\"{label}\"?>\r\n<a>é</a>\r");
    let utf16 = |text: String, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for bytes in [
        text("UTF-8").into_bytes(),
        format!("\u{feff}{}", text("ISO-8859-1")).into_bytes(),
        format!("\u{feff}\u{feff}{}", text("UTF-8")).into_bytes(),
        text("utf-16").into_bytes(),
        text("ISO-8859-1").chars().map(|c| c as u8).collect(),
        utf16(format!("\u{feff}{}", text("UTF-16")), u16::to_le_bytes),
        utf16(format!("\u{feff}{}", text("UTF-16")), u16::to_be_bytes),
        utf16(text("UTF-16LE"), u16::to_le_bytes),
        utf16(text("UTF-16BE"), u16::to_be_bytes),
    ] {
        let read = Source::from_bytes("f", &bytes).unwrap();
        assert!(read.text().starts_with("<?xml") && read.text().ends_with("?>\n<a>é</a>\n"), "{}", read.text());
    }
    refused(Source::from_bytes("f", text("klingon").as_bytes()), &["unknown encoding `klingon`"]);
    refused(Source::from_bytes("f", b"a\nb\xe9"), &["not UTF-8", "f:2:2", "save it as UTF-8"]);
    refused(Source::from_bytes("f", b"a\0=\x001\0"), &["not UTF-8"]);
}

#[test]
fn a_file_may_be_16_mib() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, vec![b' '; 16 << 20]).unwrap();
    assert_eq!(Source::read(&file).unwrap().text().len(), 16 << 20);
    file.as_file().set_len((16 << 20) + 1).unwrap();
    refused(Source::read(&file), &["limit of 16 MiB"]);
    refused(Source::read("no/such.xml"), &["cannot read no/such.xml"]);
}

#[test]
fn durations_and_sizes_take_the_usual_spellings() {
    for (text, ms) in [("30s", 30_000), (" 1.5 Min ", 90_000), ("1h30m", 5_400_000), ("1m 1s", 61_000), (".1s", 100)] {
        assert_eq!(parse_duration(text), Ok(Duration::from_millis(ms)), "{text}");
    }
    for (text, bytes) in [("256MiB", 256 << 20), ("64k", 65_536), ("1.5 GB", 1_500_000_000), ("2kb", 2000), ("0B", 0)] {
        assert_eq!(parse_size(text), Ok(bytes), "{text}");
    }
    for bad in ["", "s", "-1s", "1,5s", "1s1m", "1m30", "1.2.3s", "5 parsecs", "1e3s", ".", "3651d"] {
        assert!(parse_duration(bad).is_err(), "{bad}");
    }
    assert!(parse_duration("3650d").is_ok() && parse_positive_duration("0s").is_err());
    assert!(parse_size("99999999999TiB").unwrap_err().contains("too large"));
    assert_eq!(parse_duration("30").unwrap_err(), "`30` has no unit, so it is ambiguous: write 30s or 30ms");
    assert!(parse_size("512").unwrap_err().contains("ambiguous"));
    assert_eq!([60_000, 600_000, 1500].map(|ms| format_duration(Duration::from_millis(ms))), ["60s", "10m", "1500ms"]);
    assert_eq!([512 << 20, 17, 0].map(format_size), ["512 MiB", "17 B", "0 B"]);
}

#[test]
fn only_star_and_question_mark_are_special() {
    let matches = |glob: &str, name| Glob::new(glob).matches(name);
    assert!(matches("a*", "a/b::c") && matches("?", "é") && matches(r"t[1]{x}\*", r"t[1]{x}\y") && matches("*", ""));
    assert!(!matches("t[12]", "t1") && !matches("a", "A") && !matches("a?", "a") && !matches("a", "ab"));
}

#[test]
fn only_a_near_name_is_suggested() {
    assert_eq!(nearest("tiemout", ["memory", "timeout"]), Some("timeout"));
    assert_eq!(nearest("NAME", ["name", "as"]), Some("name"));
    assert_eq!(nearest("colour", ["memory", "timeout"]), None);
}

#[test]
fn active_characters_become_escapes() {
    assert_eq!(printable("é\t\n\r\x07\u{9b}\u{202e}\x7f"), "é\t\n\\r\\u{7}\\u{9b}\\u{202e}\\u{7f}");
}

#[test]
fn ordinary_file_names_stay() {
    for name in ["System Project", "calculator-1.0.0+b", "pkg.test.io", "données 試験", "console"] {
        assert_eq!(portable_file_name(name), name);
    }
    for name in ["", ".", "..", "a.", "NUL", "com1.txt"] {
        let portable = portable_file_name(name);
        assert!(portable.contains('~') && !portable.starts_with(['.', 'N', 'c']), "{portable}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn units_read_what_they_display(amount in 0..1u64 << 18, shift in 0..40u32) {
        let amount = amount << shift;
        prop_assert_eq!(parse_size(&format_size(amount)), Ok(amount));
        let duration = Duration::from_nanos(amount);
        prop_assert_eq!(parse_duration(&format_duration(duration)), Ok(duration));
    }

    #[test]
    fn any_span_of_any_text_is_shown_inert(text in "[^\0]{0,300}|[a\n\r\t\x1b\u{9b}é]{0,30}", start in 0..40usize, length in 0..400usize) {
        let shown = source("f", &text).origin(start..start + length).error("bad").to_string();
        prop_assert_eq!(shown.lines().filter(|line| !line.contains("= here stands U+")).count(), 4);
        prop_assert!(!shown.contains(|c: char| c.is_control() && c != '\n'));
    }

    #[test]
    fn file_names_are_portable_and_distinct(texts in prop::collection::hash_set("[aA_:/~. ]{0,4}|é{70}[aA]|(?s).{0,9}", 0..40)) {
        let names: HashSet<_> = texts.iter().map(|text| portable_file_name(text)).collect();
        let mut folder = FileNames::default();
        let claimed: HashSet<_> = texts.iter().map(|text| folder.claim(text).to_lowercase()).collect();
        prop_assert_eq!((names.len(), claimed.len()), (texts.len(), texts.len()));
        for name in names {
            prop_assert!((1..=120).contains(&name.len()) && !name.starts_with('.') && !name.ends_with(['.', ' ']));
            prop_assert!(!name.contains(|c: char| c.is_control() || "\":<>|*?\\/".contains(c)));
        }
    }
}
