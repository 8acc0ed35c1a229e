use crate::{refused, source};
use teebox_core::Diagnostic;
use teebox_core::conformance::Answers;

fn parse(text: &str) -> Result<Answers, Diagnostic> {
    Answers::parse(&source("lab.pics", text))
}

#[test]
fn values_lose_only_their_quotes_and_comments() {
    for (written, value) in [
        (" a b ", Some("a b")),
        ("a=b;c//d", Some("a=b;c//d")),
        ("a # note", Some("a")),
        ("sport/#", Some("sport/#")),
        (" #", Some("#")),
        (r#"" a # b " # note"#, Some(" a # b ")),
        (r#"'say "hi"'"#, Some(r#"say "hi""#)),
        (r"C:\dir\", Some(r"C:\dir\")),
        ("\"\"", Some("")),
        ("", None),
        (" # to do", None),
    ] {
        let answers = parse(&format!("\u{feff}# c\r\n; c\r\n// c\r\n[part]\r\n\r\n  A.b-1 ={written}\r\n")).unwrap();
        let answer = answers.get("A.b-1").unwrap();
        assert_eq!((answer.value.as_deref(), answer.origin.to_string().as_str()), (value, "lab.pics:6"));
        assert_eq!(answers.iter().count(), 1);
    }
}

#[test]
fn a_duplicate_must_agree() {
    assert_eq!(parse("a=\na=1\na=Yes\na=").unwrap().get("a").unwrap().value.as_deref(), Some("1"));
    refused(parse("a=1\nb=1\na=0"), &["`a` has two different answers", "lab.pics:1", "lab.pics:3"]);
    let item = |support| format!("<picsItem><itemNumber>a</itemNumber><support>{support}</support></picsItem>\n");
    refused(parse(&format!("<r>{}{}</r>", item("true"), item("false"))), &["lab.pics:1", "lab.pics:2"]);
}

#[test]
fn a_bad_line_is_named_but_not_shown() {
    for text in ["\npassword hunter2", "\npassword: hunter2=", "\np=\"hunter2", "\np=“hunter2”", "p=1\np=hunter2"] {
        assert!(!refused(parse(text), &["lab.pics:2"]).contains("hunter2"));
    }
    refused(parse("\u{feff} \r\n"), &["the file is empty"]);
    refused(parse("<config/>"), &["no <picsItem>"]);
    refused(parse("<r><picsItem><support>true</support></picsItem></r>"), &["no <itemNumber>"]);
}
