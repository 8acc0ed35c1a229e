//! Model plugins: loading one, and having it discover and run the tests of a case.

mod discovery;
mod lane;
mod lent;
mod session;

pub use crate::bindings::host::Setting as ModelSetting;
pub use crate::bindings::model::SettingForm;
pub use discovery::Discovery;
pub use lane::{Halt, Lane};
pub(crate) use session::Session;

use crate::access::Access;
use crate::bindings::{BothIndices, SHORT_TEXT};
use crate::compile::{Code, Refusal, Source};
use crate::engine::Tier;
use crate::program::Program;
use crate::sandbox::Sandbox;
use futures::future::BoxFuture;
use std::sync::Arc;
use std::time::Duration;
use teebox_core::event::{ModelInfo, PlannedTest};
use teebox_core::result::TestResult;

pub struct Model {
    /// The version and digest are the caller's to fill.
    pub info: ModelInfo,
    pub forms: Vec<SettingForm>,
    code: ModelCode,
}

#[derive(Clone)]
struct ModelCode {
    program: Arc<Program>,
    exports: Arc<BothIndices>,
    access: Arc<Access>,
}

impl Model {
    pub async fn load(sandbox: &Arc<Sandbox>, code: Code) -> Result<Model, String> {
        let access = Arc::new(Access { name: code.name.clone(), ..Access::default() });
        // A model runs once for every test, and seldom changes.
        let source = Source { main: code, services: Vec::new() };
        let program = Program::load_at(sandbox, source, Tier::Optimised).await.map_err(Refusal::into_message)?;
        let exports = BothIndices::new(&program.best().pre).map_err(|error| format!("it is no model: {error:#}"))?;
        let code = ModelCode { program, exports: Arc::new(exports), access };
        let described = lane::describe(&code).await?;
        let clip = |text| code.access.secrets.clip(text, SHORT_TEXT);
        let info = ModelInfo {
            model: clip(described.name),
            description: clip(described.description),
            passed: clip(described.passed),
            failed: clip(described.failed),
            error: clip(described.error),
            skipped: clip(described.skipped),
            ..ModelInfo::default()
        };
        Ok(Model { info, forms: described.settings, code })
    }
}

/// Writes new content for a data file, given its path in the bundle.
pub type Proposals = Arc<dyn Fn(&str, &[u8]) -> Result<(), String> + Send + Sync>;

/// A case with all that it runs with.
#[derive(Clone)]
pub struct Case {
    pub model: Arc<Model>,
    pub program: Arc<Program>,
    pub access: Arc<Access>,
    pub settings: Vec<ModelSetting>,
    /// Present under `--bless`.
    pub proposals: Option<Proposals>,
}

/// A test as its model found it.
pub struct FoundTest {
    pub planned: PlannedTest,
    /// Neighbours with one number form a unit.
    pub unit: u32,
    pub ignored: Option<String>,
    time_limit: Option<Duration>,
    index: u32,
    data: String,
}

/// Hears how a lane's tests go. Tests are named by their index in the list that the lane was given.
pub trait Observer: Send + Sync {
    /// What to wait for before another test starts, if the reporters are behind.
    fn congestion(&self) -> Option<BoxFuture<'static, ()>>;
    /// Whether the run was stopped, so that no further test may start.
    fn is_stopped(&self) -> bool;
    fn started(&self, test: usize);
    /// The result's case, pass and attempt are the observer's to fill.
    fn finished(&self, test: usize, result: TestResult);
}
