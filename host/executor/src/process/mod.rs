//! Helper processes: real servers that run beside a case.

mod supervisor;

pub use supervisor::supervisor_main;

use crate::host::Host;
use std::process::Stdio;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use teebox_core::config::{Endpoint, Process};
use teebox_core::event::{Event, Name};
use teebox_core::units::format_duration;
use teebox_sandbox::{Output, Secrets, own_command};
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStdin};
use tokio::sync::OwnedMutexGuard;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

const LAST_LINES: usize = 5;
const PROBE_INTERVAL: Duration = Duration::from_millis(10);
/// How long output is still read after a helper has ended, in case a child of its own has left its group.
const LAST_OUTPUT: Duration = Duration::from_millis(200);

/// The processes of a case or a project. Dropping them ends them too.
#[derive(Default)]
pub struct Helpers {
    running: Vec<Helper>,
    died: CancellationToken,
    first_death: Arc<OnceLock<String>>,
    addresses: Vec<OwnedMutexGuard<()>>,
}

struct Helper {
    command: Vec<String>,
    lifeline: Option<ChildStdin>,
    ended: JoinHandle<String>,
    output: SharedOutput,
}

impl Helpers {
    /// Waits until no other case of this host has a process on one of the addresses of `processes`.
    pub async fn reserve(&mut self, host: &Host, processes: &[Process]) {
        let mut addresses: Vec<String> = processes.iter().filter_map(|p| Some(p.ready.as_ref()?.to_string())).collect();
        addresses.sort();
        addresses.dedup();
        for address in addresses {
            let lock = Arc::clone(host.addresses.lock().unwrap().entry(address).or_default());
            self.addresses.push(lock.lock_owned().await);
        }
    }

    /// Starts each in turn, and waits until it is ready.
    pub async fn start(&mut self, processes: &[Process], secrets: &Secrets) -> Result<(), String> {
        for process in processes {
            self.start_one(process, secrets)
                .await
                .map_err(|why| format!("{why}\nSee the <process> at {}.", process.origin))?;
        }
        Ok(())
    }

    async fn start_one(&mut self, process: &Process, secrets: &Secrets) -> Result<(), String> {
        let program = &process.args[0];
        if let Some(address) = &process.ready
            && tokio::time::timeout(Duration::from_secs(1), answers(address)).await == Ok(true)
        {
            return Err(format!(
                "{address} already answers before {program} has started, so the tests would hit a stranger; stop \
                 what listens there, or choose another port"
            ));
        }
        let spawn = || {
            let mut command = own_command(supervisor::ARGUMENT)?;
            if !process.folder.as_os_str().is_empty() {
                command.current_dir(&process.folder);
            }
            command.args(&process.args).stderr(Stdio::piped()).spawn()
        };
        let mut child = spawn().map_err(|error| format!("the process {program} could not be started: {error}"))?;
        let lifeline = child.stdin.take();
        let has_started = child.stderr.as_mut().expect("it is piped").read_u8().await.ok() == Some(supervisor::STARTED);
        let output = SharedOutput { output: Arc::default(), secrets: secrets.clone() };
        let (died, first_death) = (self.died.clone(), Arc::clone(&self.first_death));
        let (name, kept) = (program.clone(), output.clone());
        let ended = tokio::spawn(async move {
            let ending = follow(child, &kept).await;
            first_death.get_or_init(|| format!("the process {name} {ending}{}", kept.last_words()));
            died.cancel();
            ending
        });
        self.running.push(Helper { command: process.args.clone(), lifeline, ended, output: output.clone() });
        if !has_started {
            return Err(self.death().await);
        }
        let Some(address) = &process.ready else { return Ok(()) };
        let ready = async {
            while !answers(address).await {
                tokio::time::sleep(PROBE_INTERVAL).await;
            }
        };
        tokio::select! {
            biased;
            death = self.death() => Err(death),
            ready = tokio::time::timeout(process.ready_timeout, ready) => ready.map_err(|_| {
                let (limit, said) = (format_duration(process.ready_timeout), output.last_words());
                format!("the process {program} was not ready within {limit}; check `ready`, or raise `ready-timeout`{said}")
            }),
        }
    }

    /// Waits until one of them ends, and says how it did.
    pub async fn death(&self) -> String {
        self.died.cancelled().await;
        self.first_death.get().cloned().unwrap_or_default()
    }

    pub fn dead(&self) -> Option<String> {
        self.first_death.get().cloned()
    }

    /// Ends them, the last first, and gives what the reports show of each.
    pub async fn stop(self, case: Option<&Name>) -> Vec<Event> {
        let mut events = Vec::new();
        for mut helper in self.running.into_iter().rev() {
            let was_running = !helper.ended.is_finished();
            drop(helper.lifeline.take());
            let ending = helper.ended.await.unwrap_or_default();
            events.push(Event::ProcessFinished {
                case: case.cloned(),
                command: helper.command.into_iter().map(|word| helper.output.secrets.mask(word)).collect(),
                ending: if was_running { format!("was stopped, and {ending}") } else { ending },
                output: helper.output.text(),
            });
        }
        events
    }
}

async fn answers(address: &Endpoint) -> bool {
    let stream = tokio::net::TcpStream::connect((address.host.to_string(), address.port.unwrap_or(0))).await;
    // Connecting again and again to a free local port can end up connecting a socket to itself.
    stream.is_ok_and(|stream| stream.local_addr().ok() != stream.peer_addr().ok())
}

/// Keeps a helper's output until it ends, and gives how it did.
async fn follow(mut supervisor: Child, kept: &SharedOutput) -> String {
    let mut stdout = supervisor.stdout.take().expect("it is piped");
    let mut reading = std::pin::pin!(async {
        let mut buffer = vec![0; 16 << 10];
        while let Ok(size @ 1..) = stdout.read(&mut buffer).await {
            kept.output.lock().unwrap().write(&buffer[..size]);
        }
    });
    let mut ending = std::pin::pin!(supervisor.wait_with_output());
    let ended = tokio::select! {
        () = &mut reading => ending.await,
        ended = &mut ending => {
            let _ = tokio::time::timeout(LAST_OUTPUT, reading).await;
            ended
        }
    };
    let said = ended.map(|ended| String::from_utf8_lossy(&ended.stderr).into_owned()).unwrap_or_default();
    if said.is_empty() { "was killed".to_owned() } else { said }
}

#[derive(Clone)]
struct SharedOutput {
    output: Arc<Mutex<Output>>,
    secrets: Secrets,
}

impl SharedOutput {
    fn text(&self) -> String {
        self.output.lock().unwrap().clone().into_text(&self.secrets)
    }

    /// To follow a message. Empty if it printed nothing.
    fn last_words(&self) -> String {
        let text = self.text();
        let last: Vec<&str> = text.lines().rev().take(LAST_LINES).collect();
        last.into_iter().rev().map(|line| format!("\n> {}", teebox_core::shorten(line, 200))).collect()
    }
}
