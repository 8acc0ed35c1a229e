//! Finds the home and the cache, and starts the host.

use crate::failure::Failure;
use crate::{signals, stale};
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use teebox_builtin::Builtin;
use teebox_core::level::exit;
use teebox_core::manifest::{self, Manifest};
use teebox_core::{Diagnostic, Source};
use teebox_executor::{BuiltinModel, Home, Host, HostOptions, Stop};

/// More threads than this only cost memory.
const MOST_THREADS: usize = 512;

/// With less, an allocation fails at some random place, where wasmtime or the allocator may abort.
const LEAST_ADDRESS_SPACE: u64 = 1900 << 20;

/// Where a command works.
pub struct Place {
    /// The home that the user named, if any.
    pub named: Option<PathBuf>,
    pub home: Home,
}

/// How a command uses the host.
#[derive(Default)]
pub struct Usage {
    pub jobs: Option<NonZero<usize>>,
    /// How many runs may be under way at once, beyond the first.
    pub more_runs: usize,
    pub authoring: bool,
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(Into::into)
}

impl Place {
    pub fn new(named: Option<PathBuf>) -> Place {
        let named = named.or_else(|| variable("TEEBOX_HOME"));
        let mut home = Home::at(&named.clone().unwrap_or_default());
        home.testcases = variable("TEEBOX_TESTCASES").unwrap_or(home.testcases);
        home.configs = variable("TEEBOX_CONFIGS").unwrap_or(home.configs);
        Place { named, home }
    }

    /// Many projects have a folder named `testcases` that is none of ours.
    pub fn is_home(&self) -> bool {
        let Home { testcases, configs, projects, .. } = &self.home;
        self.named.is_some() || (testcases.is_dir() && (configs.is_dir() || projects.is_dir()))
    }

    /// Runs `work` with a host, and with what a signal stops.
    pub fn with_host<T>(
        &self,
        usage: Usage,
        work: impl AsyncFnOnce(Arc<Host>, Stop) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        if let Some(root) = self.named.as_ref().filter(|root| !root.is_dir()) {
            let missing = Diagnostic::in_file(root, "there is no such home");
            return Err(missing.with_remedy("check --home and TEEBOX_HOME, or make it with `teebox init`").into());
        }
        check_address_space()?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(usage.jobs.map_or(cores, usize::from).clamp(cores.min(MOST_THREADS), MOST_THREADS))
            .max_blocking_threads(4 * cores + 16)
            .enable_all()
            .build()
            .map_err(|error| Failure::new(exit::ERROR, format!("teebox cannot start: {error}")))?;
        let host = Host::new(HostOptions {
            home: self.home.clone(),
            cache: cache_folder(),
            jobs: usage.jobs,
            runs: 1 + usage.more_runs,
            authoring: usage.authoring,
            models: teebox_builtin::MODELS.iter().map(builtin_model).collect(),
            stale: stale::check(),
        })?;
        let done = runtime.block_on(async { work(Arc::clone(&host), signals::listen()?).await });
        host.clean_up();
        // The process is about to end, which frees all of this faster than dropping it does.
        std::mem::forget((host, runtime));
        done
    }
}

/// Runs `work` unless a signal comes first.
pub async fn until_stopped<T>(stop: &Stop, work: impl Future<Output = T>) -> Result<T, Failure> {
    tokio::select! {
        done = work => Ok(done),
        () = stop.interrupted() => Err(Failure::new(stop.signal().unwrap_or(exit::INTERRUPTED), "stopped before any test ran")),
    }
}

fn check_address_space() -> Result<(), Failure> {
    match rustix::process::getrlimit(rustix::process::Resource::As).current {
        Some(limit) if limit < LEAST_ADDRESS_SPACE => {
            let (limit, least) = (limit >> 20, LEAST_ADDRESS_SPACE >> 20);
            let why = format!("virtual memory is limited to {limit} MiB, and teebox needs at least {least} MiB");
            Err(Failure::new(exit::ERROR, format!("{why}; raise `ulimit -v`, best to 4 GiB")))
        }
        _ => Ok(()),
    }
}

fn cache_folder() -> PathBuf {
    variable("TEEBOX_CACHE").unwrap_or_else(|| dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("teebox"))
}

pub fn manifest_of(builtin: &Builtin) -> Manifest {
    let source = Source::from_bytes(manifest::FILE_NAME, builtin.manifest.as_bytes());
    source.and_then(|source| Manifest::parse(&source)).expect("embedded manifests are valid")
}

fn builtin_model(builtin: &Builtin) -> BuiltinModel {
    BuiltinModel { manifest: manifest_of(builtin), component: builtin.component, digest: builtin.digest }
}
