//! A result as the pages keep it. Attachments and long output go to files of their own at once.

use crate::files::{self, naming};
use crate::text::{command_line, excerpt};
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::{fs, io};
use teebox_core::portable_file_name;
use teebox_core::result::{Logged, TestResult};

const LONGEST_OUTPUT: usize = 16 << 10;

/// Extensions under which no browser or desktop runs a file. Any other gets one of these after it.
const INERT: [&str; 16] = [
    "txt", "log", "json", "csv", "diff", "png", "jpg", "jpeg", "gif", "webp", "bin", "pcap", "pcapng", "zip", "gz",
    "wasm",
];

#[derive(Serialize, Deserialize)]
pub struct Kept {
    /// Without attachments, and with excerpts of long output.
    pub result: TestResult,
    /// Another attempt followed this one.
    pub was_retried: bool,
    pub started_us: i64,
    pub ended_us: i64,
    pub files: Vec<Saved>,
}

#[derive(Serialize, Deserialize)]
pub struct Saved {
    pub name: String,
    /// From the run's folder.
    pub path: String,
    pub size: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Process {
    pub command: String,
    pub ending: String,
    pub output: String,
    pub files: Vec<Saved>,
}

/// Whether a row of level, time and memory says all there is.
pub fn is_bare(result: &TestResult) -> bool {
    let TestResult { message, verdict, log, stdout, stderr, backtrace, attachments, .. } = result;
    (message.is_none() && verdict.is_none() && !result.flaky && result.attempt <= 1)
        && (log.is_empty() && stdout.is_empty() && stderr.is_empty() && backtrace.is_empty() && attachments.is_empty())
}

pub fn slim(result: &TestResult) -> TestResult {
    let mut log = result.log.clone();
    for entry in &mut log {
        if let Logged::Finding(finding) = &mut entry.what {
            finding.message = excerpt(&finding.message, LONGEST_OUTPUT).into_owned();
            finding.details = excerpt(&finding.details, 16 * LONGEST_OUTPUT).into_owned();
        }
    }
    TestResult {
        case: result.case.clone(),
        test: result.test.clone(),
        message: result.message.as_deref().map(|message| excerpt(message, LONGEST_OUTPUT).into_owned()),
        covers: result.covers.clone(),
        log,
        stdout: slim_output(&result.stdout),
        stderr: slim_output(&result.stderr),
        backtrace: result.backtrace.clone(),
        attachments: Vec::new(),
        ..*result
    }
}

fn slim_output(output: &str) -> String {
    excerpt(output, LONGEST_OUTPUT).replace("\r\n", "\n")
}

/// Saves the files of one result or process in `<stem>.files`, under a `prefix` that nothing else there has.
pub struct Saver<'a> {
    pub dir: &'a Path,
    pub stem: &'a str,
    pub prefix: String,
}

impl Saver<'_> {
    pub fn result(&self, result: &TestResult) -> io::Result<Vec<Saved>> {
        let attachments =
            result.attachments.iter().map(|attachment| (attachment.name.as_str(), &attachment.content[..]));
        self.save(attachments.chain(long("whole stdout", &result.stdout)).chain(long("whole stderr", &result.stderr)))
    }

    pub fn process(&self, command: &[String], ending: &str, output: &str) -> io::Result<Process> {
        Ok(Process {
            command: command_line(command.iter().map(String::as_str)),
            ending: ending.to_owned(),
            output: slim_output(output),
            files: self.save(long("whole output", output).into_iter())?,
        })
    }

    fn save<'a>(&self, contents: impl Iterator<Item = (&'a str, &'a [u8])>) -> io::Result<Vec<Saved>> {
        let mut saved = Vec::new();
        for (name, content) in contents {
            let folder = format!("{}.files", self.stem);
            if saved.is_empty() {
                let folder = self.dir.join(&folder);
                fs::create_dir_all(&folder).map_err(naming(&folder))?;
            }
            let path = format!("{folder}/{}-{}-{}", self.prefix, saved.len() + 1, inert_name(name, content));
            files::write(&self.dir.join(&path), content)?;
            saved.push(Saved { name: name.to_owned(), path, size: content.len() as u64 });
        }
        Ok(saved)
    }
}

fn long<'a>(name: &'a str, output: &'a str) -> Option<(&'a str, &'a [u8])> {
    (output.len() > LONGEST_OUTPUT).then_some((name, output.as_bytes()))
}

/// Inner dots go too, since some web servers heed every extension of a name.
fn inert_name(name: &str, content: &[u8]) -> String {
    let (stem, extension) = match name.rsplit_once('.') {
        Some((stem, extension)) if INERT.iter().any(|inert| inert.eq_ignore_ascii_case(extension)) => (stem, extension),
        _ => (name, if str::from_utf8(content).is_ok() { "txt" } else { "bin" }),
    };
    format!("{}.{extension}", portable_file_name(&stem.replace(['.', ' '], "_")))
}
