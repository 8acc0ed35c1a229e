//! Tries every fenced block of the README and the manual: each page's in order, in a fresh home.
//!
//! | Language | Check |
//! |---|---|
//! | `sh` | Each line succeeds, or as its comment `# exits with N` says, unless it is in [`NOT_RUN`] |
//! | `xml` | `teebox check` and the schema accept it; a fragment as the content of a `<config>` |
//! | `toml` | `teebox check` accepts it as a manifest |
//! | `rust` | It passes as a case, or as the tests of one; or it stands verbatim in the source that the page quotes |
//! | `text` | A command has printed each line |
//! | `json` | A real journal has such an event |
//! | `ini` | The unit's `ExecStart` starts and stops. systemd itself is not run |
//!
//! A block in any other language, or in none, fails. So does a page with blocks that is not named in `pages!`.

mod brokers;
mod manual;
mod probing;

use manual::page::Page;
use manual::reader::Reader;
use std::net::TcpListener;
use std::{fs, io, thread};
use teebox_e2e::{Bundle, Home, packed, repo};

/// The commands that a test cannot run, by their start, each with what covers it.
const NOT_RUN: &[(&str, &str)] = &[
    ("cargo xtask demo", ".ci/run"),
    ("cargo xtask test", ".ci/run"),
    ("cargo xtask bench", "nothing in CI: it needs an idle machine"),
    ("cargo install --locked --path host/cli", "cargo xtask installs"),
    ("rustup target add wasm32-wasip2", "cargo xtask test, where the target is missing"),
    ("pip install componentize-py", "cargo xtask test, from tests/requirements.txt"),
    ("useradd --system teebox", AS_ROOT),
    ("install -d -o teebox -g teebox /var/lib/teebox", AS_ROOT),
    ("runuser -u teebox -- teebox init /var/lib/teebox", AS_ROOT),
    ("(umask 077; openssl rand -hex 16 > /etc/teebox.token)", AS_ROOT),
];
const AS_ROOT: &str = "nothing: it changes the machine";

/// A test for each page, given the reader that it expects.
macro_rules! pages {
    ($($test:ident: $page:literal => $reader:expr,)*) => {
        const TRIED: &[&str] = &[$($page),*];
        $(#[test]
        fn $test() {
            $reader.tries($page);
        })*
    };
}

pages! {
    readme: "README.md" => Reader::at(Home::bare()),
    ci: "docs/ci.md" => Reader::with_samples(),
    commands: "docs/commands.md" => Reader::with_samples(),
    configurations: "docs/configurations.md" => after_a_denial(),
    conformance: "docs/conformance.md" => beside_mosquitto(),
    operating: "docs/operating.md" => with_a_bundle_to_upload(),
    performance: "docs/performance.md" => Reader::at(Home::bare()),
    projects: "docs/projects.md" => with_the_nightly_cases(),
    python: "docs/python.md" => in_a_python_project(),
    reports: "docs/reports.md" => Reader::with_samples(),
    rust: "docs/rust.md" => in_a_cargo_package(),
    testing_a_component: "docs/testing-a-component.md" => after_a_service_crashed(),
    writing_a_model: "docs/writing-a-model.md" => with_the_tap_model(),
    writing_cases: "docs/writing-cases.md" => with_a_case_to_fill_in(),
}

fn after_a_denial() -> Reader {
    let mut reader = Reader::at(probing::home_with(""));
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap().to_string();
    let denied = probing::probe(&reader.home, "net::tcp", &address, &[]).exits(1).output.text();
    reader.seen = denied.replace(&address, "127.0.0.1:1883");
    reader
}

fn beside_mosquitto() -> Reader {
    let mut reader = Reader::in_checkout(&["testcases/mqtt311"]);
    let broker = brokers::Mosquitto::open(&reader.home);
    reader.replacements.push(("1883", broker.port.to_string()));
    reader.broker = Some(broker);
    reader
}

fn with_a_bundle_to_upload() -> Reader {
    let (home, bundle) = (Home::bare(), packed("testcases/roman"));
    bundle.save(home.path(bundle.file_name()));
    Reader::at(home)
}

fn with_the_nightly_cases() -> Reader {
    let reader = Reader::with_samples();
    let sample = Bundle::open(reader.home.path("testcases/stack-1.0.0.tee"));
    for (case, config) in [("store-new", "fast.xml"), ("store-legacy", "slow.xml")] {
        reader.home.install(&sample.clone().named(case));
        reader.home.write(config, "<config/>");
    }
    reader
}

fn in_a_python_project() -> Reader {
    let mut reader = Reader::at(Home::bare());
    let test = "import unittest\nclass Sum(unittest.TestCase):\n  def test(self): self.assertEqual(sum([1, 2]), 3)\n";
    reader.home.write("test_sum.py", test);
    // The build is large and of no use to another test, so it goes with the home.
    reader.variables.push(("CARGO_TARGET_DIR", reader.home.path("target").display().to_string()));
    reader
}

fn in_a_cargo_package() -> Reader {
    let home = Home::bare();
    home.write("Cargo.toml", "[package]\nname = 'parser'\nedition = '2024'\n[features]\nserde = []\n[workspace]\n");
    home.write("src/lib.rs", "#[test]\nfn parses() { assert_eq!(\"1\".parse(), Ok(1)); }\n");
    Reader::at(home)
}

fn after_a_service_crashed() -> Reader {
    let mut reader = Reader::in_checkout(&["testcases/kv-contract", "testcases/kv-python", "testcases/kv-rust"]);
    reader.home.write("store.wasm", packed("testcases/kv-rust").entry("case.wasm"));
    let other = Home::with([packed("testcases/kv-contract"), packed("testcases/kv-rust")]);
    let config = r#"<config><service name="kv-rust"><setting name="capacity" value="lots"/></service></config>"#;
    other.write("configs/config_kv-contract_.xml", config);
    reader.seen = other.run_only(&["*/gives_back::text"], &[]).exits(3).output.text();
    reader
}

fn with_the_tap_model() -> Reader {
    let mut reader = Reader::in_checkout(&["models/tap", "testcases/roman"]);
    reader.quoted = Some("models/tap/src/lib.rs");
    reader
}

/// With what any of the page's examples needs: a store, an echo server, and answers for its suite.
fn with_a_case_to_fill_in() -> Reader {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    thread::spawn(move || {
        for client in server.incoming().flatten() {
            let _ = io::copy(&mut &client, &mut &client);
        }
    });
    let home = Home::with([packed("testcases/kv-rust")]);
    home.write("configs/answers", format!("tcp=yes\nudp=no\nbroadcast=no\nport={port}\npassword=open sesame\n"));
    let needs = format!(r#"<service name="kv-rust"/><grant network="127.0.0.1:{port}"/>"#);
    let answers = r#"<conformance pics="answers" pixit="answers"/>"#;
    home.write("configs/config_example_.xml", format!("<config>{needs}{answers}</config>"));

    let package = "[package]\nname = 'example'\nedition = '2024'\n[lib]\ncrate-type = ['cdylib']\n[workspace]\n";
    let sdk = repo().join("plugin-sdk");
    home.write("example/Cargo.toml", format!("{package}[dependencies]\nteebox-sdk.path = {sdk:?}\n"));
    home.write("example/Cargo.lock", fs::read(repo().join("testcases/Cargo.lock")).unwrap());
    home.write("example/teebox.toml", "name = 'example'\nversion = '1.0.0'\nmodel = 'xunit'\n");
    home.copy(repo().join("testcases/kv-contract/wit"), "example/wit");
    home.write("example/wit/client.wit", "world client { import store; }");
    Reader::at(home)
}

#[test]
fn every_page_with_a_block_is_tried() {
    for page in Page::all().iter().filter(|page| !page.blocks.is_empty()) {
        assert!(TRIED.iter().any(|tried| repo().join(tried) == page.path), "add {:?} to `pages!`", page.path);
    }
}

#[test]
fn what_is_not_run_still_stands_in_the_manual() {
    let blocks = Vec::from_iter(Page::all().into_iter().flat_map(|page| page.blocks));
    for (command, _) in NOT_RUN {
        let is_shown = blocks.iter().flat_map(|block| block.text.lines()).any(|line| line.starts_with(command));
        assert!(is_shown, "remove `{command}` from NOT_RUN");
    }
}

#[test]
fn links_lead_to_files_and_headings() {
    let pages = Page::all();
    let broken = pages.iter().flat_map(|page| page.broken_links().map(move |link| (&page.path, link)));
    assert_eq!(Vec::from_iter(broken), []);
}

#[test]
fn commands_in_the_prose_have_the_options_that_they_are_given() {
    let home = Home::bare();
    for page in Page::all() {
        for span in page.code_spans().filter_map(|span| span.strip_prefix("teebox ")) {
            let words = Vec::from_iter(span.split_whitespace());
            let help = home.teebox(&if words[0].starts_with('-') { vec!["help"] } else { vec!["help", words[0]] });
            help.exits(0);
            for option in words.iter().take_while(|word| **word != "--").filter(|word| word.starts_with('-')) {
                assert!(help.stdout.split([' ', ',', '\n']).any(|word| word == *option), "{:?}: {span}", page.path);
            }
        }
    }
}
