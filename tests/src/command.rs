//! Runs a program under a watchdog.

use crate::run::{Run, journal};
use crate::{PATIENCE, assert_has, assert_lacks, poll, tool};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;
use std::ffi::OsStr;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{fmt, fs};
use tempfile::NamedTempFile;

/// A command that has not started. [`crate::Home::command`] makes one for teebox.
pub struct Teebox {
    command: Command,
    limit: Duration,
}

impl Teebox {
    /// Any program, in the environment of [`tool`].
    pub fn program(program: impl AsRef<OsStr>) -> Self {
        let mut command = tool(program);
        command.stdin(Stdio::null()).process_group(0);
        Teebox { command, limit: PATIENCE }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    /// The current folder. A relative one is taken from the one before.
    pub fn dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.command.current_dir(self.resolve(dir));
        self
    }

    /// How long any one wait for the program may take.
    pub fn limit(self, limit: Duration) -> Self {
        Teebox { limit, ..self }
    }

    fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        self.command.get_current_dir().unwrap_or(Path::new("")).join(path)
    }

    #[track_caller]
    pub fn spawn(mut self) -> Running {
        let out = self.command.get_args().skip_while(|arg| *arg != "--out").nth(1).map(|out| self.resolve(out));
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        self.command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        let words = [self.command.get_program()].into_iter().chain(self.command.get_args());
        let line = Vec::from_iter(words.map(OsStr::to_string_lossy)).join(" ");
        let child = self.command.spawn().unwrap_or_else(|error| panic!("{line}: {error}; run `cargo xtask test`"));
        Running { child, line, stdout, stderr, out, dir: self.resolve(""), limit: self.limit }
    }

    #[track_caller]
    pub fn output(self) -> Output {
        self.spawn().output()
    }

    /// See [`Running::run`].
    #[track_caller]
    pub fn run(self) -> Run {
        self.spawn().run()
    }
}

/// A program in a process group of its own, which is killed if this is dropped before the program ends.
pub struct Running {
    child: Child,
    line: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    out: Option<PathBuf>,
    dir: PathBuf,
    limit: Duration,
}

fn text(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned()
}

impl Running {
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// To the program alone.
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// To its whole group, as a terminal sends Ctrl-C.
    pub fn signal_group(&self, signal: Signal) {
        kill_process_group(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Standard output, then standard error, so far.
    pub fn text(&self) -> String {
        text(&self.stdout) + &text(&self.stderr)
    }

    /// Polls until `probe` gives a value. Fails if the program ends first.
    #[track_caller]
    pub fn wait_for<T>(&mut self, what: &str, mut probe: impl FnMut(&Running) -> Option<T>) -> T {
        let found = poll(self.limit, || {
            let has_ended = self.child.try_wait().unwrap().is_some();
            let found = probe(self);
            (found.is_some() || has_ended).then_some(found)
        });
        let Some(found) = found.flatten() else { panic!("`{}` never showed {what}:\n{}", self.line, self.text()) };
        found
    }

    #[track_caller]
    pub fn wait_for_text(&mut self, part: &str) {
        self.wait_for(part, |running| running.text().contains(part).then_some(()));
    }

    /// Waits for an event of this kind and test in the journal under the command's `--out`.
    #[track_caller]
    pub fn wait_for_event(&mut self, event: &str, test: &str) -> Value {
        let out = self.out.clone().expect("the command has --out");
        let is_it = |record: &Value| record["event"] == event && record["test"] == test;
        self.wait_for(&format!("{event} of {test}"), |_| journal(&out).into_iter().find(is_it))
    }

    /// Waits for the end.
    #[track_caller]
    pub fn output(mut self) -> Output {
        let status: ExitStatus = self.wait();
        let code = status.code().or(status.signal().map(|signal| -signal)).unwrap();
        Output { line: self.line.clone(), code, stdout: text(&self.stdout), stderr: text(&self.stderr) }
    }

    #[track_caller]
    fn wait(&mut self) -> ExitStatus {
        let Some(status) = poll(self.limit, || self.child.try_wait().unwrap()) else {
            panic!("`{}` hangs:\n{}", self.line, self.text())
        };
        status
    }

    /// Waits for the end, and reads the run's folder: the one after `--out`, or else the one that it printed.
    #[track_caller]
    pub fn run(self) -> Run {
        let (out, dir) = (self.out.clone(), self.dir.clone());
        let output = self.output();
        let printed = |line: &str| Some(dir.join(line.trim().strip_prefix("report ")?.strip_suffix("summary.html")?));
        let Some(folder) = out.or_else(|| output.stdout.lines().rev().find_map(printed)) else {
            panic!("no report is named by {output}")
        };
        Run::read(folder, output)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

/// How a program ended. The assertions chain, and show all of it when they fail.
#[derive(Clone, Debug)]
pub struct Output {
    line: String,
    /// The exit code, or minus the signal that killed it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Standard output, then standard error.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert!(self.code == code, "expected exit {code} of {self}");
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(&self, part: &str) -> &Self {
        assert_has(&self.text(), part);
        self
    }

    #[track_caller]
    pub fn never_says(&self, part: &str) -> &Self {
        assert_lacks(&self.text(), part);
        self
    }

    /// Standard output as one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in the output of {self}"))
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`, which exited with {}:\n{:.20000}", self.line, self.code, self.text())
    }
}
