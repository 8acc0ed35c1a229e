//! The XSDs name the same attributes and elements as the parsers.

use crate::source;
use std::collections::BTreeSet;
use teebox_core::project::Project;
use teebox_core::xml::Element;

const XSDS: [&str; 2] =
    [include_str!("../../../../schemas/project.xsd"), include_str!("../../../../schemas/config.xsd")];

fn declared(element: &Element, kind: &str, names: &mut BTreeSet<String>) {
    for child in &element.children {
        if child.name == kind {
            names.insert(child.attribute("name").unwrap().value.clone());
        } else if child.name != "element" {
            declared(child, kind, names);
        }
    }
}

fn in_schema(name: &str, kind: &str) -> BTreeSet<String> {
    let mut types = XSDS.iter().flat_map(|text| Element::parse(&source("xsd", text)).unwrap().children);
    let found = types.find(|item| item.name == "complexType" && item.attribute("name").unwrap().value == name);
    let mut names = BTreeSet::new();
    declared(&found.unwrap(), kind, &mut names);
    names
}

/// The names that the parser offers when it meets `unknown` in the last of a chain of elements.
fn in_parser(chain: &[&str], unknown: &str) -> BTreeSet<String> {
    let (last, outer) = chain.split_last().unwrap();
    let text = outer.iter().rev().fold(format!("<{last} {unknown}</{last}>"), |inner, name| match *name {
        "project" => format!("<project name='p'>{inner}<testcase name='t'/></project>"),
        "service" => format!("<service name='s'>{inner}</service>"),
        _ => format!("<{name}>{inner}</{name}>"),
    });
    let error = Project::parse(&source("p.xml", &text)).and_then(|project| project.config.check_model_elements(&[]));
    let remedy = error.unwrap_err().remedy().unwrap().to_owned();
    remedy.split(['`', '<', '>']).skip(1).step_by(2).map(str::to_owned).collect()
}

#[test]
fn schemas_and_parsers_agree() {
    let mut chains = vec![vec!["project"], vec!["project", "config", "service", "setting"]];
    chains.extend(["execution", "testcase", "config"].map(|name| vec!["project", name]));
    let in_config = in_parser(&["project", "config"], "><zzzzzzzzz/>");
    assert_eq!(in_config.len(), 8);
    chains.extend(in_config.iter().map(|name| vec!["project", "config", name]));
    for chain in chains {
        let name = chain[chain.len() - 1];
        assert_eq!(in_schema(name, "attribute"), in_parser(&chain, "zzzzzzzzz=''>"), "<{name}>");
        let mut elements = in_schema(name, "element");
        elements.remove("reference");
        assert_eq!(elements, in_parser(&chain, "><zzzzzzzzz/>"), "<{name}>");
    }
}
