//! What all the runs of one process share.

use crate::home::Home;
use std::collections::HashMap;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use teebox_bundle::Header;
use teebox_core::Diagnostic;
use teebox_core::manifest::Manifest;
use teebox_sandbox::{Code, Model, Sandbox, SandboxOptions};
use tokio::sync::OnceCell;

/// How many tests of one case may wait on the network side by side.
const WAITING_LANES: usize = 32;

/// A model that is part of the program. One of the same name in the home's `models/` takes its place.
pub struct BuiltinModel {
    pub manifest: Manifest,
    pub component: &'static [u8],
    pub digest: &'static str,
}

/// Gives the source folder that lies beside a bundle, if it has changed since the bundle was packed.
pub type StaleCheck = Box<dyn Fn(&Header) -> Option<PathBuf> + Send + Sync>;

pub struct HostOptions {
    pub home: Home,
    pub cache: PathBuf,
    /// The most tests of a run that are under way at once. Without it, one for each core, and more that only wait.
    pub jobs: Option<NonZero<usize>>,
    /// How many runs may be under way at once.
    pub runs: usize,
    /// Whether the bundles are being edited, so that most are run only once.
    pub authoring: bool,
    pub models: Vec<BuiltinModel>,
    pub stale: StaleCheck,
}

type LoadedModel = Arc<OnceCell<Result<Arc<Model>, String>>>;

pub struct Host {
    pub home: Home,
    pub(crate) sandbox: Arc<Sandbox>,
    pub(crate) jobs: usize,
    pub(crate) waiting_lanes: Option<usize>,
    pub(crate) builtin_models: Vec<BuiltinModel>,
    pub(crate) stale: StaleCheck,
    /// By name: the digest that was loaded last, and what came of it.
    models: Mutex<HashMap<String, (String, LoadedModel)>>,
    /// One lock for each `ready` address, so that two cases never start a process on the same one at once.
    pub(crate) addresses: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

/// A model as a plan knows it, before it is loaded.
#[derive(Clone)]
pub(crate) struct ModelSource {
    pub code: Code,
    pub version: String,
}

impl Host {
    pub fn new(options: HostOptions) -> Result<Arc<Host>, Diagnostic> {
        let jobs = options.jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
        let waiting_lanes = options.jobs.is_none().then_some(WAITING_LANES.max(jobs));
        // Beside the tests, a model may be listing those of the next case.
        let lanes = (jobs + 1) * options.runs + waiting_lanes.unwrap_or(0);
        let sandbox = Sandbox::new(SandboxOptions { cache: options.cache, lanes, short_lived_code: options.authoring })
            .map_err(|error| Diagnostic::new(format!("the sandbox cannot be set up: {error}")))?;
        Ok(Arc::new(Host {
            home: options.home,
            sandbox,
            jobs,
            waiting_lanes,
            builtin_models: options.models,
            stale: options.stale,
            models: Mutex::default(),
            addresses: Mutex::default(),
        }))
    }

    /// Waits until the cases that proved heavy are optimised, which speeds up their next run.
    pub async fn finish_optimising(&self) {
        self.sandbox.finish_optimising().await;
    }

    /// To be called last, as the process ends without dropping anything.
    pub fn clean_up(&self) {
        self.sandbox.clean_up();
    }

    pub(crate) async fn model(&self, source: &ModelSource) -> Result<Arc<Model>, String> {
        let Code { name, digest, .. } = &source.code;
        let cell = {
            let mut models = self.models.lock().unwrap();
            let (loaded, cell) = models.entry(name.clone()).or_default();
            // A failure may have been the machine's, so the next case tries again.
            if loaded != digest || cell.get().is_some_and(Result::is_err) {
                (*loaded, *cell) = (digest.clone(), Arc::default());
            }
            Arc::clone(cell)
        };
        let load = || async {
            let loaded = Model::load(&self.sandbox, source.code.clone()).await;
            let mut model = loaded.map_err(|why| format!("the model {name} cannot be used: {why}"))?;
            (model.info.model, model.info.version) = (name.clone(), source.version.clone());
            model.info.digest = digest.clone();
            Ok(Arc::new(model))
        };
        cell.get_or_init(load).await.clone()
    }
}
