//! A component that is ready to instantiate. It starts on the baseline compiler, and is optimised if it proves heavy.

use crate::bindings::{PACKAGE, SUITE};
use crate::compile::{Layout, Refusal, Source};
use crate::engine::Tier;
use crate::guest::Guest;
use crate::sandbox::{Sandbox, blocking};
use crate::ticker::TICK;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, ComponentExportIndex, InstancePre, Linker};

/// A program is heavy once its own code has run this long, and for longer than it takes to make its instances.
const HEAVY: Duration = Duration::from_millis(40);
const HEAVY_PER_INSTANCE: Duration = Duration::from_micros(50);
/// About how much longer the optimising compiler takes than the baseline one.
const OPTIMISING_COST: u32 = 6;

#[derive(Clone, Copy)]
pub enum Export {
    Describe,
    Tests,
    Setup,
    Run,
    Teardown,
    Command,
}

/// Compiled code with its imports resolved.
pub struct Linked {
    pub pre: InstancePre<Guest>,
    pub slots: u32,
    /// Each service's name, and where its code lies.
    pub services: Vec<(String, Range<usize>)>,
    exports: [Option<ComponentExportIndex>; 6],
}

impl Linked {
    pub fn new(
        component: &Component,
        linker: &Linker<Guest>,
        slots: u32,
        source: &Source,
        layout: Layout,
    ) -> Result<Self, Refusal> {
        let pre = linker.instantiate_pre(component).map_err(|error| unmet_import(component, source, &error))?;
        let function = |interface: &str, name: &str| {
            component.get_export_index(Some(&component.get_export_index(None, interface)?), name)
        };
        let [describe, tests, setup, run, teardown] =
            ["describe", "tests", "setup", "run", "teardown"].map(|name| function(SUITE, name));
        Ok(Linked {
            pre,
            slots,
            services: layout.into_iter().map(|(index, range)| (source.services[index].name.clone(), range)).collect(),
            exports: [describe, tests, setup, run, teardown, function("wasi:cli/run@0.2.0", "run")],
        })
    }

    pub fn export(&self, export: Export) -> Option<&ComponentExportIndex> {
        self.exports[export as usize].as_ref()
    }
}

fn unmet_import(component: &Component, source: &Source, error: &wasmtime::Error) -> Refusal {
    // The linker names the first import that it cannot serve, between backticks.
    let text = error.to_string();
    let kind = component.component_type();
    let unmet = kind.imports(component.engine()).find(|(name, _)| text.contains(&format!("`{name}`")));
    let Some((name, import)) = unmet else { return Refusal::Broken(format!("case.wasm cannot be linked: {error:#}")) };
    if name.starts_with(PACKAGE) {
        return Refusal::Broken(format!(
            "it imports {name}, which does not fit this teebox's contract ({SUITE}); pack it again with this \
             teebox, or use the teebox that packed it"
        ));
    }
    if matches!(import.ty, ComponentItem::Module(_) | ComponentItem::Component(_)) {
        return Refusal::Broken(format!("it imports the code {name}; a bundle must bring all its code"));
    }
    let importer = if source.services.is_empty() { "the case" } else { "the case or one of its services" };
    Refusal::Unprepared(format!(
        "{importer} imports {name}, which no service exports\n\
         Pass --service FILE, or add to the configuration: <service name=\"NAME\"/> or <service path=\"FILE.wasm\"/>"
    ))
}

pub struct Program {
    sandbox: Arc<Sandbox>,
    source: Source,
    first: Arc<Linked>,
    optimised: Arc<OnceLock<Arc<Linked>>>,
    /// How long its code must have run before optimising is worth the while.
    patience: Duration,
    /// Whether optimising is worth waiting for when the run is over.
    runs_again: bool,
    is_settled: AtomicBool,
    instances: AtomicU32,
    ticks: AtomicU32,
    own_optimiser: OnceLock<tokio_util::task::AbortOnDropHandle<()>>,
}

impl Program {
    pub async fn load(sandbox: &Arc<Sandbox>, source: Source) -> Result<Arc<Program>, Refusal> {
        Self::load_at(sandbox, source, Tier::Baseline).await
    }

    /// Takes the best code in the cache, or compiles at `least`.
    pub(crate) async fn load_at(sandbox: &Arc<Sandbox>, source: Source, least: Tier) -> Result<Arc<Program>, Refusal> {
        let cached = blocking({
            let (sandbox, source) = (Arc::clone(sandbox), source.clone());
            move || match sandbox.cached(&source, Tier::Optimised)? {
                Some(linked) => Ok(Some((linked, Tier::Optimised))),
                None if least == Tier::Optimised => Ok(None),
                None => Ok(sandbox.cached(&source, least)?.map(|linked| (linked, least))),
            }
        });
        let cached = cached.await?;
        let runs_again = cached.is_some() || !sandbox.short_lived_code;
        let started = Instant::now();
        let (linked, tier) = match cached {
            Some(found) => found,
            None => match sandbox.compile(&source, least).await {
                // The baseline compiler lacks some instructions.
                Err(Refusal::Broken(why)) if least == Tier::Baseline && why.contains("cannot be compiled") => {
                    (sandbox.compile(&source, Tier::Optimised).await?, Tier::Optimised)
                }
                compiled => (compiled?, least),
            },
        };
        Ok(Arc::new(Program {
            sandbox: Arc::clone(sandbox),
            source,
            first: Arc::new(linked),
            optimised: Arc::default(),
            patience: if runs_again { HEAVY } else { HEAVY.max(started.elapsed() * OPTIMISING_COST) },
            runs_again,
            is_settled: AtomicBool::new(tier == Tier::Optimised),
            instances: AtomicU32::new(0),
            ticks: AtomicU32::new(0),
            own_optimiser: OnceLock::new(),
        }))
    }

    /// Whether anything imports what the service of this name exports.
    pub fn links(&self, service: &str) -> bool {
        self.first.services.iter().any(|(name, _)| name == service)
    }

    pub(crate) fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    pub(crate) fn best(&self) -> &Arc<Linked> {
        self.optimised.get().unwrap_or(&self.first)
    }

    pub(crate) fn count_instance(&self) {
        if !self.is_settled.load(Relaxed) {
            self.instances.fetch_add(1, Relaxed);
        }
    }

    /// A tick found the program's own code running.
    pub(crate) fn count_tick(&self) {
        if self.is_settled.load(Relaxed) {
            return;
        }
        let busy = TICK * (self.ticks.fetch_add(1, Relaxed) + 1);
        let is_heavy = busy >= self.patience && busy >= HEAVY_PER_INSTANCE * self.instances.load(Relaxed);
        if !is_heavy || self.is_settled.swap(true, Relaxed) {
            return;
        }
        let (sandbox, source, optimised) =
            (Arc::clone(&self.sandbox), self.source.clone(), Arc::clone(&self.optimised));
        let optimise = async move {
            // If this fails, the baseline code serves on.
            if let Ok(linked) = sandbox.compile(&source, Tier::Optimised).await {
                let _ = optimised.set(Arc::new(linked));
            }
        };
        if self.runs_again {
            let mut optimisers = self.sandbox.optimisers.lock().unwrap();
            while optimisers.try_join_next().is_some() {}
            optimisers.spawn(optimise);
        } else {
            let _ = self.own_optimiser.set(tokio_util::task::AbortOnDropHandle::new(tokio::spawn(optimise)));
        }
    }
}
