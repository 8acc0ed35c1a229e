//! The process that stands between the host and a helper. It ends the helper's whole group when its input closes, which
//! happens however the host ends.

use rustix::process::{Pid, Signal, kill_process_group};
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};
use std::thread;
use std::time::Duration;

pub const ARGUMENT: &str = "--internal-supervisor";
/// The first byte on standard error, if the helper could be started; else it is `-`.
pub const STARTED: u8 = b'+';
/// How long a helper has to end by itself.
const NOTICE: Duration = Duration::from_secs(2);

/// Serves as a supervisor if the host started this program for that. The helper's output goes to standard output, and
/// how it ended to standard error.
pub fn supervisor_main() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    (arguments.next()? == ARGUMENT).then(|| {
        let ending = supervise(arguments).unwrap_or_else(|error| format!("-could not be started: {error}"));
        // The host may be gone.
        let _ = write!(io::stderr(), "{ending}");
        ExitCode::SUCCESS
    })
}

fn supervise(mut arguments: impl Iterator<Item = OsString>) -> io::Result<String> {
    let mut command = Command::new(arguments.next().unwrap_or_default());
    command.args(arguments).stdin(Stdio::null()).stderr(io::stdout()).process_group(0);
    #[cfg(target_os = "linux")]
    #[allow(unsafe_code)]
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe {
        command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?));
    }
    let mut helper = command.spawn()?;
    let group = Pid::from_child(&helper);
    thread::Builder::new().spawn(move || {
        let _ = io::stdin().read(&mut [0]);
        let _ = kill_process_group(group, Signal::TERM);
        thread::sleep(NOTICE);
        let _ = kill_process_group(group, Signal::KILL);
    })?;
    let _ = io::stderr().write_all(&[STARTED]);
    let status = helper.wait();
    let _ = kill_process_group(group, Signal::KILL);
    Ok(status.map_or_else(|error| format!("was lost: {error}"), |status| format!("ended with {status}")))
}
