//! A running `teebox watch` or `teebox serve`, and the runs that it has made.
#![allow(dead_code)]

pub mod server;

use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use teebox_e2e::{Bundle, Home, Output, Running, Signal, Teebox, fixture, journal};

/// A case of one test, `says`, which passes if the bundle is left as it is.
pub fn good(name: &str) -> Bundle {
    fixture("puppet").named(name).with("says.args", "hello").with("says.ref", "[hello]\n")
}

pub fn failing(name: &str) -> Bundle {
    good(name).with("says.ref", "[goodbye]\n")
}

/// Spins until it is stopped, in a home where [`give_time`] was called for it.
pub fn spinning(name: &str) -> Bundle {
    good(name).with("says.args", "spin")
}

pub fn give_time(home: &Home, case: &str) {
    configure(home, case, r#"<limits timeout="20m"/>"#);
}

pub fn configure(home: &Home, case: &str, content: &str) {
    home.write(format!("configs/config_{case}_.xml"), format!("<config>{content}</config>"));
}

/// A run's folder as it is now.
#[derive(Clone, Debug)]
pub struct Logged {
    pub folder: PathBuf,
    pub events: Vec<Value>,
}

impl Logged {
    /// None until its pages are written.
    pub fn exit(&self) -> Option<u64> {
        let summary = fs::read_to_string(self.folder.join("summary.html")).ok()?;
        summary.contains("</html>").then(|| self.events.last()?["exit"].as_u64())?
    }

    pub fn case(&self) -> &str {
        self.events[0]["cases"][0]["case"].as_str().unwrap()
    }

    pub fn has(&self, event: &str) -> bool {
        self.events.iter().any(|record| record["event"] == event)
    }

    pub fn text(&self) -> String {
        self.events.iter().map(Value::to_string).collect()
    }
}

/// The folders of the runs without a project, the oldest first.
pub fn run_folders(home: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(home.join("logs/System Project")).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut folders = Vec::from_iter(folders.map(|entry| entry.path()));
    folders.sort();
    folders
}

pub fn runs(home: &Path) -> Vec<Logged> {
    let runs = run_folders(home).into_iter().map(|folder| Logged { events: journal(&folder), folder });
    runs.filter(|run| !run.events.is_empty()).collect()
}

pub struct Watch {
    pub process: Running,
    /// The home as the process sees it.
    pub root: PathBuf,
    markers: usize,
}

impl Watch {
    pub fn start(home: &Home, args: &[&str]) -> Watch {
        Watch::spawn(home, home.command(&["watch"]).args(args))
    }

    pub fn spawn(home: &Home, command: Teebox) -> Watch {
        let mut process = command.limit(std::time::Duration::from_secs(240)).spawn();
        process.wait_for_text("watching ");
        Watch { process, root: home.root().to_owned(), markers: 0 }
    }

    pub fn runs_of(&self, case: &str) -> Vec<Logged> {
        runs(&self.root).into_iter().filter(|run| run.case() == case).collect()
    }

    /// Waits for the case's `number`th run, from 1, to be as `is_ready` wants it.
    #[track_caller]
    pub fn run_that(&mut self, case: &str, number: usize, is_ready: impl Fn(&Logged) -> bool) -> Logged {
        let root = self.root.clone();
        let find =
            |_: &Running| runs(&root).into_iter().filter(|run| run.case() == case).nth(number - 1).filter(&is_ready);
        self.process.wait_for(&format!("run {number} of {case}"), find)
    }

    #[track_caller]
    pub fn ends(&mut self, case: &str, number: usize, exit: u64) -> Logged {
        let run = self.run_that(case, number, |run| run.exit().is_some());
        assert_eq!(run.exit(), Some(exit), "{}\n{}", run.text(), self.process.text());
        run
    }

    #[track_caller]
    pub fn starts_a_test(&mut self, case: &str, number: usize) -> Logged {
        self.run_that(case, number, |run| run.has("test-started"))
    }

    /// Sends a new case through the queue, so that all which was due before has started.
    #[track_caller]
    pub fn catch_up(&mut self) {
        self.markers += 1;
        let name = format!("zz-marker-{}-{}", self.markers, self.process.pid());
        // One bundle under many names would be compiled anew for each; one that cannot be prepared is not compiled.
        let marker = good(&name).model("none");
        marker.save(self.root.join("testcases").join(marker.file_name()));
        self.ends(&name, 1, 4);
    }

    /// Asserts how often each of these cases has run, once all that is due has started.
    #[track_caller]
    pub fn has_run(&mut self, counts: &[(&str, usize)]) {
        self.catch_up();
        let actual = Vec::from_iter(counts.iter().map(|(case, _)| (*case, self.runs_of(case).len())));
        assert_eq!(actual, counts, "{}", self.process.text());
    }

    #[track_caller]
    pub fn stop(self) -> Output {
        self.process.signal(Signal::TERM);
        let output = self.process.output();
        output.exits(143).never_says("panicked");
        output
    }

    pub fn kill(self) {
        self.process.signal(Signal::KILL);
        self.process.output().exits(-9);
    }
}
