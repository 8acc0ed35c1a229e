//! What all the sandboxes of one process share: engines, the pool, the cache and the compiler.

use crate::compile::{Cache, Compiled, Layout, Refusal, Source, compile};
use crate::engine::{self, Flavour, MOST_SLOTS_PER_PROGRAM, Tier};
use crate::guest::{self, Guest};
use crate::program::Linked;
use crate::ticker::Ticker;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use wasmtime::Engine;
use wasmtime::component::{Component, Linker};

/// A compile that takes longer stops keeping others waiting.
const COMPILER_TURN: Duration = Duration::from_secs(2);

pub struct SandboxOptions {
    pub cache: PathBuf,
    /// How many tests may be under way at once.
    pub lanes: usize,
    /// Whether code that was never seen before is likely to change before it runs again, as while its author edits it.
    pub short_lived_code: bool,
}

pub struct Sandbox {
    pub(crate) ticker: Ticker,
    pub(crate) slots: Arc<Semaphore>,
    pub(crate) short_lived_code: bool,
    /// How many files, sockets and streams one instance may hold.
    pub(crate) handle_limit: usize,
    pub(crate) optimisers: Mutex<JoinSet<()>>,
    slot_count: u32,
    compact: bool,
    cache: Option<Cache>,
    stand_in_for_cache: OnceLock<io::Result<tempfile::TempDir>>,
    compilers: Semaphore,
    linkers: Mutex<Linkers>,
}

/// By tier, and by whether instances come from the pool.
type Linkers = HashMap<(Tier, bool), Arc<Linker<Guest>>>;

enum MachineCode {
    File(PathBuf),
    Memory(Vec<u8>),
}

impl Sandbox {
    pub fn new(options: SandboxOptions) -> io::Result<Arc<Sandbox>> {
        let files = getrlimit(Resource::Nofile);
        let raised = Rlimit { current: files.maximum.or(files.current), ..files };
        let files = if setrlimit(Resource::Nofile, raised).is_ok() { raised } else { files };
        // Each lane holds a model and a case, and some cases have services.
        let slot_count = (options.lanes as u32 * 2 + 2 * MOST_SLOTS_PER_PROGRAM).min(4096);
        Ok(Arc::new(Sandbox {
            ticker: Ticker::start()?,
            slots: Arc::new(Semaphore::new(slot_count as usize)),
            short_lived_code: options.short_lived_code,
            handle_limit: (files.current.unwrap_or(u64::MAX) / 8).clamp(32, 2048) as usize,
            optimisers: Mutex::default(),
            slot_count,
            compact: getrlimit(Resource::As).current.is_some(),
            cache: Cache::open(&options.cache),
            stand_in_for_cache: OnceLock::new(),
            compilers: Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from)),
            linkers: Mutex::default(),
        }))
    }

    /// Where bundles' data files are unpacked: in the cache or, where that cannot be written, in a temporary folder.
    pub fn data_folder(&self) -> Result<&Path, String> {
        let writable = |cache: &&Cache| rustix::fs::access(&cache.data, rustix::fs::Access::WRITE_OK).is_ok();
        match self.cache.as_ref().filter(writable) {
            Some(cache) => Ok(&cache.data),
            None => match self.stand_in_for_cache.get_or_init(crate::wasi::private_folder) {
                Ok(folder) => Ok(folder.path()),
                Err(error) => Err(format!("neither the cache nor a temporary folder can be written: {error}")),
            },
        }
    }

    /// Waits until the code of cases that proved heavy is optimised and in the cache, for later runs.
    pub async fn finish_optimising(&self) {
        let optimisers = std::mem::take(&mut *self.optimisers.lock().unwrap());
        if self.cache.is_some() {
            optimisers.join_all().await;
        }
    }

    /// Removes what this process keeps outside the cache.
    pub fn clean_up(&self) {
        if let Some(Ok(folder)) = self.stand_in_for_cache.get() {
            let _ = std::fs::remove_dir_all(folder);
        }
    }

    fn linker(&self, tier: Tier, pooled: bool) -> wasmtime::Result<Arc<Linker<Guest>>> {
        let mut linkers = self.linkers.lock().unwrap();
        if let Some(linker) = linkers.get(&(tier, pooled)) {
            return Ok(Arc::clone(linker));
        }
        let config = Flavour { tier, compact: self.compact }.config();
        let with_pool = || Engine::new(config.clone().allocation_strategy(engine::pool(self.slot_count))).ok();
        // A host that cannot reserve the pool still runs everything, a little slower.
        let engine = match (pooled && !self.compact).then(with_pool).flatten() {
            Some(engine) => engine,
            None => Engine::new(&config)?,
        };
        self.ticker.add(&engine);
        let linker = Arc::new(guest::linker(&engine)?);
        linkers.insert((tier, pooled), Arc::clone(&linker));
        Ok(linker)
    }

    fn key(&self, source: &Source, tier: Tier) -> Result<String, Refusal> {
        let linker = self.linker(tier, true).map_err(|error| Refusal::Broken(format!("no sandbox: {error:#}")))?;
        Ok(Cache::key(linker.engine(), source))
    }

    pub(crate) fn cached(&self, source: &Source, tier: Tier) -> Result<Option<Linked>, Refusal> {
        let Some(cache) = &self.cache else { return Ok(None) };
        let Some((path, layout)) = cache.find(&self.key(source, tier)?) else { return Ok(None) };
        match self.place(&MachineCode::File(path), tier) {
            Ok((component, linker, slots)) => Linked::new(&component, &linker, slots, source, layout).map(Some),
            Err(_) => Ok(None),
        }
    }

    pub(crate) async fn compile(self: &Arc<Self>, source: &Source, tier: Tier) -> Result<Linked, Refusal> {
        let key = self.key(source, tier)?;
        let turn = self.compilers.acquire().await;
        let mut compiling = std::pin::pin!(compile(source, Flavour { tier, compact: self.compact }));
        let in_turn = tokio::time::timeout(COMPILER_TURN, &mut compiling).await;
        drop(turn);
        let compiled = match in_turn {
            Ok(compiled) => compiled?,
            Err(_) => compiling.await?,
        };
        let (sandbox, source) = (Arc::clone(self), source.clone());
        blocking(move || {
            let (code, layout) = sandbox.keep(&key, compiled);
            let (component, linker, slots) = sandbox
                .place(&code, tier)
                .map_err(|error| Refusal::Broken(format!("the compiled code cannot be loaded: {error:#}")))?;
            Linked::new(&component, &linker, slots, &source, layout)
        })
        .await
    }

    /// A cache that is full or read-only costs time, never the run.
    fn keep(&self, key: &str, compiled: Compiled) -> (MachineCode, Layout) {
        match self.cache.as_ref().and_then(|cache| cache.store(key, &compiled).ok()) {
            Some(path) => (MachineCode::File(path), compiled.layout),
            None => (MachineCode::Memory(compiled.code), compiled.layout),
        }
    }

    /// Loads code into the pooled engine if it fits there. Also gives how many slots an instance takes.
    fn place(&self, code: &MachineCode, tier: Tier) -> wasmtime::Result<(Component, Arc<Linker<Guest>>, u32)> {
        let pooled = self.linker(tier, true)?;
        if let Ok(component) = deserialize(pooled.engine(), code)
            && let Some(needs) = component.resources_required()
            && let slots = needs.num_memories.max(needs.num_tables.div_ceil(engine::TABLES_PER_SLOT)).max(1)
            && slots <= MOST_SLOTS_PER_PROGRAM
        {
            return Ok((component, pooled, slots));
        }
        let on_demand = self.linker(tier, false)?;
        Ok((deserialize(on_demand.engine(), code)?, on_demand, 1))
    }
}

#[allow(unsafe_code)]
fn deserialize(engine: &Engine, code: &MachineCode) -> wasmtime::Result<Component> {
    // SAFETY: the code is what our own compiling process just wrote, or a checked entry of the private cache, whose
    // files are replaced and never changed.
    unsafe {
        match code {
            MachineCode::File(path) => Component::deserialize_file(engine, path),
            MachineCode::Memory(bytes) => Component::deserialize(engine, bytes),
        }
    }
}

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| Err(Refusal::Broken(error.to_string())))
}

/// This very program in another role, with piped input and output, out of reach of the terminal's Ctrl-C.
pub fn own_command(role: &str) -> io::Result<tokio::process::Command> {
    // The link still works after an upgrade has replaced the file of a host that keeps running.
    let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = tokio::process::Command::new(program);
    command.arg0("teebox").arg(role).stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0);
    Ok(command)
}
