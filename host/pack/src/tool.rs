//! Running a compiler.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::thread;

pub struct Finished {
    pub success: bool,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// Passes the tool's standard error on as it comes, and keeps a copy by which to explain a failure.
pub fn run_aloud(command: &mut Command) -> io::Result<Finished> {
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (mut out, err) = child.stdout.take().zip(child.stderr.take()).expect("both are piped");
    let echo = thread::spawn(move || {
        let mut kept = String::new();
        for line in BufReader::new(err).split(b'\n').map_while(Result::ok) {
            let line = String::from_utf8_lossy(&line);
            say(&line);
            kept.extend([&line, "\n"]);
        }
        kept
    });
    let mut stdout = Vec::new();
    out.read_to_end(&mut stdout)?;
    Ok(Finished { success: child.wait()?.success(), stdout, stderr: echo.join().unwrap_or_default() })
}

/// Writes a line to standard error. A closed pipe is no reason to stop a build.
pub fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}
