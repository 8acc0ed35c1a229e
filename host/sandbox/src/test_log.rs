//! All that one test leaves behind while it runs. It outlives the test's instances.

use crate::bindings::{SHORT_TEXT, types};
use crate::output::Output;
use crate::secrets::Secrets;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;
use teebox_core::result::{Attachment, Direction, Entry, Finding, Logged, Severity, TestResult};

/// Bytes of log kept for one test. Findings have an allowance of their own, so that chatter cannot crowd them out.
const LOG_ALLOWANCE: usize = 4 << 20;
const FINDING_ALLOWANCE: usize = 1 << 20;
/// What an entry costs beyond its text.
const ENTRY_COST: usize = 128;

#[derive(Clone)]
pub struct SharedLog(Arc<Mutex<TestLog>>);

impl SharedLog {
    pub fn new() -> Self {
        SharedLog(Arc::new(Mutex::new(TestLog::new(Instant::now()))))
    }

    pub fn lock(&self) -> MutexGuard<'_, TestLog> {
        self.0.lock().unwrap()
    }

    /// Takes what was logged, and starts afresh.
    pub fn restart(&self, now: Instant) -> TestLog {
        std::mem::replace(&mut self.lock(), TestLog::new(now))
    }
}

pub struct TestLog {
    pub started: Instant,
    pub stdout: Output,
    pub stderr: Output,
    /// All of standard output, while a command runs whose model will compare it.
    pub whole_stdout: Option<Vec<u8>>,
    /// What the case said just before it trapped.
    pub panic: Option<(String, Option<types::Location>)>,
    pub attachments: Vec<Attachment>,
    pub attached_bytes: u64,
    pub sockets: u32,
    pub memory_delta: u64,
    /// The first finding of the highest severity.
    pub worst: Option<(Severity, String)>,
    /// The severity of the first finding that came from the case and not from its model.
    pub first_of_case: Option<Severity>,
    entries: Vec<Entry>,
    logged_bytes: usize,
    finding_bytes: usize,
    dropped_entries: u64,
}

impl TestLog {
    fn new(started: Instant) -> Self {
        TestLog {
            started,
            stdout: Output::default(),
            stderr: Output::default(),
            whole_stdout: None,
            panic: None,
            attachments: Vec::new(),
            attached_bytes: 0,
            sockets: 0,
            memory_delta: 0,
            worst: None,
            first_of_case: None,
            entries: Vec::new(),
            logged_bytes: 0,
            finding_bytes: 0,
            dropped_entries: 0,
        }
    }

    fn keep(&mut self, what: Logged) {
        self.entries.push(Entry { at_us: self.started.elapsed().as_micros() as u64, what });
    }

    /// Logs `what`, which holds `size` bytes of text or data.
    pub fn add(&mut self, what: Logged, size: usize) {
        self.logged_bytes = self.logged_bytes.saturating_add(size + ENTRY_COST);
        if self.logged_bytes <= LOG_ALLOWANCE { self.keep(what) } else { self.dropped_entries += 1 }
    }

    pub fn note(&mut self, text: String, secrets: &Secrets) {
        let text = secrets.clip(text, SHORT_TEXT);
        let size = text.len();
        self.add(Logged::Note { text }, size);
    }

    /// Logs a refusal once, however often the test tries.
    pub fn deny(&mut self, text: String, allow: String, secrets: &Secrets) {
        let (text, allow) = (secrets.clip(text, SHORT_TEXT), secrets.clip(allow, SHORT_TEXT));
        let size = text.len() + allow.len();
        let denial = Logged::Denied { text, allow };
        if !self.entries.iter().rev().take(64).any(|entry| entry.what == denial) {
            self.add(denial, size);
        }
    }

    pub fn report(&mut self, finding: Finding) {
        let is_worst = self.worst.as_ref().is_none_or(|(worst, _)| finding.severity > *worst);
        if is_worst {
            self.worst = Some((finding.severity, finding.message.clone()));
        }
        let file = finding.location.as_ref().map_or(0, |location| location.file.len());
        self.finding_bytes += finding.message.len() + finding.details.len() + file + ENTRY_COST;
        if is_worst || self.finding_bytes <= FINDING_ALLOWANCE {
            self.keep(Logged::Finding(finding));
        } else {
            self.dropped_entries += 1;
        }
    }

    /// Makes the test `error` for `message`, unless a finding says as much already.
    pub fn insist(&mut self, message: String) {
        let says_it = |entry: &Entry| matches!(&entry.what, Logged::Finding(f) if f.severity == Severity::Error && f.message.contains(&message));
        if !self.entries.iter().any(says_it) {
            self.report(Finding { severity: Severity::Error, message, details: String::new(), location: None });
        }
    }

    pub fn fill(mut self, result: &mut TestResult, secrets: &Secrets) {
        if self.dropped_entries > 0 {
            self.keep(Logged::Note { text: format!("{} more log entries were dropped", self.dropped_entries) });
        }
        if self.sockets > 0 {
            mask_traffic(&mut self.entries, secrets);
        }
        (result.stdout, result.stderr) = Output::share(self.stdout, self.stderr, secrets);
        result.log = self.entries;
        result.attachments = self.attachments;
        result.memory_delta = self.memory_delta;
    }
}

/// Masks each direction of each socket as one stream, since a secret may cross in several pieces.
fn mask_traffic(entries: &mut [Entry], secrets: &Secrets) {
    let mut streams: HashMap<(u32, Direction), Vec<&mut Vec<u8>>> = HashMap::new();
    for entry in entries {
        if let Logged::Traffic { socket, direction, bytes } = &mut entry.what {
            streams.entry((*socket, *direction)).or_default().push(bytes);
        }
    }
    for pieces in streams.into_values() {
        let mut whole: Vec<u8> = pieces.iter().flat_map(|piece| piece.iter().copied()).collect();
        secrets.overwrite(&mut whole);
        let mut rest = whole.as_slice();
        for piece in pieces {
            let masked;
            (masked, rest) = rest.split_at(piece.len());
            piece.copy_from_slice(masked);
        }
    }
}
