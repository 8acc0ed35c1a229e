use crate::{refused, seeded, source};
use proptest::prelude::*;
use teebox_core::Diagnostic;
use teebox_core::xml::Element;

fn parse(text: &str) -> Result<Element, Diagnostic> {
    Element::parse(&source("f.xml", text))
}

#[test]
fn reads_what_editors_write() {
    let root = parse(
        "<?xml version='1.0'?><!DOCTYPE a><?xml-model href='a.xsd'?><!-- c -->\n\
         <t:a xmlns='u' xmlns:t='u' xmlns:xsi='x' xsi:schemaLocation='y'\n k = 'a&amp;&#233;' e=''>x&lt;<![CDATA[<&>]]><!-- c -->&#x79;<b/></t:a>\n",
    )
    .unwrap();
    assert_eq!((root.name.as_str(), root.text.as_str(), root.attributes.len()), ("a", "x<<&>y", 2));
    let attribute = root.attribute("k").unwrap();
    assert_eq!((attribute.value.as_str(), attribute.origin.text()), ("a&é", "k = 'a&amp;&#233;'"));
    assert_eq!(root.attribute("e").unwrap().origin.text(), "e=''");
    assert_eq!((root.children[0].origin.text(), root.children[0].origin.to_string().as_str()), ("<b/>", "f.xml:3"));
}

#[test]
fn malformed_xml_gets_its_line() {
    for (text, why) in [
        ("<a>\n<b>", "<b> is never closed"),
        ("<a>\n</b>", "expected `</a>`"),
        ("<a/>\n<a/>", "second root"),
        ("<a/>\nrest", "outside the root"),
        ("<a\nk=1/>", "straight quotes"),
        ("<a\nk=“1”/>", "straight quotes"),
        ("<a k='1'\nk='2'/>", "given twice"),
        ("<a\nk='R&D'/>", "&amp;"),
        ("<a>\nR & D</a>", "&amp;"),
        ("<a>\n&nbsp;</a>", "unknown entity `&nbsp;`"),
        ("<a>\n<!-- open", "not valid XML"),
        ("<a>\n<!-- one -> <b/> <!-- two --></a>", "runs into another"),
        ("\n<!DOCTYPE a [<!ENTITY x 'y'>]><a>&x;</a>", "DTD entities"),
    ] {
        refused(parse(text), &["f.xml:2:", why]);
    }
    refused(parse(" "), &["no XML element"]);
}

#[test]
fn elements_may_nest_64_deep() {
    let nested = |depth| parse(&format!("{}{}", "<a>".repeat(depth), "</a>".repeat(depth)));
    assert!(nested(64).is_ok());
    refused(nested(65), &["limit of 64"]);
    refused(nested(1_000_000), &["limit of 64"]);
}

#[test]
fn a_file_may_hold_a_million_elements() {
    let text = format!("<a>{}\n<c/></a>", "<b/>".repeat(999_999));
    refused(parse(&text), &["limit of 1,000,000 elements", "f.xml:2:1"]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_value_survives(value in "[^\\p{Cc}]*") {
        let escaped = quick_xml::escape::escape(&value);
        let root = parse(&format!("<a k=\"{escaped}\">{escaped}</a>")).unwrap();
        prop_assert_eq!((&root.attributes[0].value, &root.text), (&value, &value));
    }

    #[test]
    fn damage_gives_a_tree_or_a_place(at in 0..60usize, cut in 0..4usize, junk in "[<>/&;='\"!?é\u{feff} \n\\[\\]-]{0,3}") {
        let mut text = "<config a='1'><b c=\"&amp;\">t<![CDATA[x]]></b><!-- c --></config>".to_owned();
        text.replace_range(at..at + cut, &junk);
        match parse(&text) {
            Ok(root) => prop_assert!(root.origin.text().starts_with('<') && root.origin.text().ends_with('>')),
            Err(error) => prop_assert!(error.to_string().contains("┌─ f.xml")),
        }
    }
}
