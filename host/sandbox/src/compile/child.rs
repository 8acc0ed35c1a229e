//! Both ends of the compiling process. Compiling has no bound of its own, so it runs where it can be killed.

use super::compose::compose;
use super::{Code, Compiled, Layout, Refusal, Source};
use crate::engine::{Flavour, Tier};
use crate::sandbox::own_command;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, Read, Write};
use std::process::{ExitCode, Stdio};
use std::time::Duration;
use teebox_core::units::{format_duration, format_size};
use tokio::io::AsyncWriteExt;
use wasmparser::{Parser, Payload};

const ARGUMENT: &str = "--internal-compiler";
const TIME_LIMIT: Duration = Duration::from_secs(120);
const MEMORY_LIMIT: u64 = 4 << 30;

/// The first line of the child's input. The components follow, the main one first.
#[derive(Serialize, Deserialize)]
struct Job {
    flavour: Flavour,
    components: Vec<(String, usize)>,
}

/// The first line of the child's output. The machine code follows.
type Answer = Result<Layout, Refusal>;

pub async fn compile(source: &Source, flavour: Flavour) -> Result<Compiled, Refusal> {
    let codes: Vec<Code> = [&source.main].into_iter().chain(&source.services).cloned().collect();
    let names: Vec<String> = codes.iter().map(|code| code.name.clone()).collect();
    let read = move || codes.iter().map(|code| (code.read)()).collect::<Result<Vec<_>, _>>();
    let components = tokio::task::spawn_blocking(read).await.map_err(|error| error.to_string());
    let components = components.flatten().map_err(Refusal::Broken)?;
    let job = Job { flavour, components: names.into_iter().zip(components.iter().map(Vec::len)).collect() };

    let output = tokio::time::timeout(TIME_LIMIT, converse(&job, components))
        .await
        .map_err(|_| {
            Refusal::Broken(format!("compiling took longer than the limit of {}", format_duration(TIME_LIMIT)))
        })?
        .map_err(|error| Refusal::Broken(format!("the compiler could not be started: {error}")))?;
    let mut code = output.stdout;
    let answer = code.iter().position(|&byte| byte == b'\n').filter(|_| output.status.success());
    match answer.map(|end| serde_json::from_slice::<Answer>(code.drain(..=end).as_slice())) {
        Some(Ok(answer)) => answer.map(|layout| Compiled { code, layout }),
        _ => Err(Refusal::Broken(format!(
            "the compiler died ({}); its memory limit is {}\n{}",
            output.status,
            format_size(MEMORY_LIMIT),
            String::from_utf8_lossy(&output.stderr).trim()
        ))),
    }
}

async fn converse(job: &Job, components: Vec<Vec<u8>>) -> io::Result<std::process::Output> {
    let mut command = own_command(ARGUMENT)?;
    let mut child = command.env("RUST_BACKTRACE", "0").stderr(Stdio::piped()).kill_on_drop(true).spawn()?;
    // Held open to the end: the child quits when it closes, so that it never outlives the host.
    let mut input = child.stdin.take().expect("it is piped");
    let mut header = serde_json::to_vec(job)?;
    header.push(b'\n');
    for part in [header].into_iter().chain(components) {
        if input.write_all(&part).await.is_err() {
            break; // The exit status tells why.
        }
    }
    child.wait_with_output().await
}

/// Serves as the compiling process if the host started this program for that.
pub fn compiler_main() -> Option<ExitCode> {
    (std::env::args_os().nth(1)? == ARGUMENT).then(|| match serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    })
}

fn serve() -> io::Result<()> {
    let data = getrlimit(Resource::Data);
    let current = Some(data.current.map_or(MEMORY_LIMIT, |limit| limit.min(MEMORY_LIMIT)));
    setrlimit(Resource::Data, Rlimit { current, ..data })?;
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;

    let mut header = String::new();
    io::stdin().lock().read_line(&mut header)?;
    let job: Job = serde_json::from_str(&header)?;
    let mut components = Vec::new();
    for (name, size) in job.components {
        let mut bytes = vec![0; size];
        io::stdin().read_exact(&mut bytes)?;
        components.push((name, bytes));
    }
    std::thread::Builder::new().spawn(|| {
        let _ = io::stdin().read(&mut [0]);
        std::process::exit(1);
    })?;
    if job.flavour.tier == Tier::Optimised {
        // Tests may be running meanwhile. Failing to yield to them is no reason to stop.
        let _ = rustix::process::nice(5);
    }

    let (answer, code): (Answer, _) = match build(job.flavour, components) {
        Ok(Compiled { code, layout }) => (Ok(layout), code),
        Err(refusal) => (Err(refusal), Vec::new()),
    };
    let mut output = io::stdout().lock();
    writeln!(output, "{}", serde_json::to_string(&answer)?)?;
    output.write_all(&code)?;
    output.flush()
}

fn build(flavour: Flavour, mut components: Vec<(String, Vec<u8>)>) -> Result<Compiled, Refusal> {
    let (_, main) = components.remove(0);
    admit(&main).map_err(|why| Refusal::Broken(format!("case.wasm {why}")))?;
    for (name, service) in &components {
        admit(service).map_err(|why| Refusal::Unprepared(format!("service {name} {why}")))?;
    }
    let (component, layout) = if components.is_empty() { (main, Layout::new()) } else { compose(main, &components)? };
    // The address map is large, and only needed to tell in which service a frame lies.
    let code = wasmtime::Engine::new(flavour.config().generate_address_map(!layout.is_empty()))
        .and_then(|engine| engine.precompile_component(&component))
        .map_err(|error| Refusal::Broken(format!("case.wasm cannot be compiled: {error:#}")))?;
    Ok(Compiled { code, layout })
}

/// Refuses by name what the compiler would refuse in riddles.
fn admit(bytes: &[u8]) -> Result<(), String> {
    if Parser::is_core_wasm(bytes) {
        return Err("is a core module, not a component; `teebox pack` adapts WASI preview 1 modules".into());
    }
    if !Parser::is_component(bytes) {
        return Err("is not a WebAssembly component".into());
    }
    let damaged = |error| format!("is damaged: {error}");
    for payload in Parser::new(0).parse_all(bytes) {
        let Payload::ComponentImportSection(imports) = payload.map_err(damaged)? else { continue };
        for import in imports {
            let name = import.map_err(damaged)?.name.name;
            if name.starts_with("wasi:") && name.contains("@0.3.") {
                return Err(format!("imports {name} of WASI 0.3; teebox runs WASI 0.2, so build for wasm32-wasip2"));
            }
        }
    }
    Ok(())
}
