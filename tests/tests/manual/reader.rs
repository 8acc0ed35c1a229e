//! Tries a page's blocks, each as its language asks.

use super::page::Page;
use crate::brokers::Mosquitto;
use serde_json::{Map, Value};
use std::fs;
use std::os::unix::fs::symlink;
use teebox_e2e::{Home, Running, Teebox, assert_has, journal, repo};

pub struct Reader {
    pub home: Home,
    /// All that commands have printed so far.
    pub seen: String,
    /// Text of the page, such as a port, with what stands for it here.
    pub replacements: Vec<(&'static str, String)>,
    pub variables: Vec<(&'static str, String)>,
    /// The source that the page's Rust is taken from, if it is not to be built.
    pub quoted: Option<&'static str>,
    /// Runs until the page has been tried.
    pub broker: Option<Mosquitto>,
    pub(super) watcher: Option<Running>,
}

impl Reader {
    pub fn at(home: Home) -> Self {
        let variables = vec![("no_proxy", "127.0.0.1".to_owned())];
        Reader {
            home,
            seen: String::new(),
            replacements: Vec::new(),
            variables,
            quoted: None,
            broker: None,
            watcher: None,
        }
    }

    /// In a home from `teebox init`.
    pub fn with_samples() -> Self {
        let home = Home::bare();
        home.teebox(&["init"]).exits(0);
        Reader::at(home)
    }

    /// As in the repository, with these of its source folders. They are links, so that their builds are shared.
    pub fn in_checkout(sources: &[&str]) -> Self {
        let home = Home::new();
        for folder in ["configs", "projects"] {
            home.copy(repo().join(folder), folder);
        }
        sources.iter().for_each(|source| symlink(repo().join(source), home.path(source)).unwrap());
        Reader::at(home)
    }

    pub fn tries(mut self, page: &str) {
        for block in Page::read(page).blocks {
            let text = self.replacements.iter().fold(block.text, |text, (old, new)| text.replace(old, new));
            match block.language.as_str() {
                "sh" => self.runs(&text),
                "ini" => self.starts_the_unit(&text),
                "xml" => self.validates(&text),
                "toml" => self.checks("teebox.toml", &text),
                "rust" => match self.quoted {
                    Some(source) => assert_has(&fs::read_to_string(repo().join(source)).unwrap(), &text),
                    None => self.builds_and_runs(&text),
                },
                "json" => self.finds_in_the_journal(&text),
                "text" => text.lines().for_each(|line| assert_has(&self.seen, line)),
                language => panic!("{page}: nothing checks a block in the language {language:?}:\n{text}"),
            }
        }
        self.stops_watching();
    }

    fn checks(&self, file: &str, text: &str) {
        self.home.write(file, text);
        self.home.teebox(&["check", file]).exits(0);
    }

    fn validates(&self, xml: &str) {
        let root = if xml.starts_with("<project") { "project" } else { "config" };
        let is_whole = xml.starts_with(&format!("<{root}"));
        self.checks("example.xml", &if is_whole { xml.to_owned() } else { format!("<config>{xml}</config>") });
        let schema = repo().join(format!("schemas/{root}.xsd"));
        let lint = Teebox::program("xmllint").args(["--noout", "--schema"]).arg(schema);
        lint.arg(self.home.path("example.xml")).output().exits(0);
    }

    fn starts_the_unit(&mut self, unit: &str) {
        let command = unit.lines().find_map(|line| line.strip_prefix("ExecStart=/usr/local/bin/")).unwrap();
        self.home.teebox(&["init"]).exits(0);
        self.home.write("credentials/token", "0123456789abcdef0123456789abcdef\n");
        self.runs(&command.replace("%d", "credentials"));
    }

    /// As the case in `example/`, whose manifests the test has written.
    fn builds_and_runs(&self, rust: &str) {
        let _ = fs::remove_dir_all(self.home.path("example/src"));
        let whole = if rust.contains("#[case") {
            rust.to_owned()
        } else {
            format!("use teebox_sdk::prelude::*;\n#[case]\nmod example {{\nuse super::*;\n{rust}}}")
        };
        let marked = if whole.starts_with("// src/") { whole } else { format!("// src/lib.rs\n{whole}") };
        for (name, source) in marked.split("// src/").filter_map(|file| file.split_once('\n')) {
            self.home.write(format!("example/src/{name}"), source);
        }
        let run = self.home.command(&["test", "example"]).run();
        assert_eq!(run.exits(0).count("skipped"), 0);
    }

    fn finds_in_the_journal(&self, json: &str) {
        let example: Map<String, Value> = serde_json::from_str(json).unwrap();
        let varies = |field: &str| ["seq", "time", "elapsed_us"].contains(&field);
        let fits = |event: &Value| {
            example.iter().all(|(field, value)| event.get(field).is_some_and(|real| real == value || varies(field)))
        };
        assert!(journal(self.home.path("logs/Samples/latest")).iter().any(fits), "no event is like {json}");
    }
}
