//! The plan: which cases a run has, and what each runs with. Making it reads files, and runs no case.

mod case;
mod cases;
mod grants;
mod settings;
mod targets;

pub(crate) use case::{Obstacle, PlannedCase, Recipe, code_of};
pub use targets::Target;

use crate::catalog::{Catalog, Choice, Entry, Miss};
use crate::host::{Host, ModelSource};
use crate::options::{Known, Options};
use crate::prepare::Prepared;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use teebox_core::config::{Config, ModelForms, Process, SettingForm};
use teebox_core::event::CaseInfo;
use teebox_core::manifest::Kind;
use teebox_core::project::{Mode, Project};
use teebox_core::{Diagnostic, Origin};
use teebox_sandbox::{Code, Secrets};

pub struct Plan {
    pub(crate) host: Arc<Host>,
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) file: Option<PathBuf>,
    pub(crate) is_sequential: bool,
    pub(crate) passes: Passes,
    pub(crate) retries: u32,
    pub(crate) fail_fast: bool,
    /// The project's own, which start once for the run.
    pub(crate) processes: Vec<Process>,
    pub(crate) cases: Vec<PlannedCase>,
    /// For each case, what an earlier pass or a check has prepared already.
    pub(crate) prepared: Vec<Mutex<Option<Arc<Prepared>>>>,
    pub(crate) options: Options,
    pub(crate) secrets: Secrets,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Passes {
    Count(u32),
    For(Duration),
}

impl Plan {
    /// Fails if the command line, the project or an external configuration is invalid. What is wrong with one case
    /// only keeps that case from running.
    pub async fn new(host: &Arc<Host>, targets: Vec<Target>, options: Options) -> Result<Plan, Diagnostic> {
        let plan = Plan::draft(host, targets, options).await?;
        plan.check_definitions().await?;
        Ok(plan)
    }

    /// A plan that has looked at no case's code, which is enough for [`Plan::cases`].
    pub async fn draft(host: &Arc<Host>, targets: Vec<Target>, options: Options) -> Result<Plan, Diagnostic> {
        let planner = Arc::new(Planner::new(host, &options));
        let reading = Arc::clone(&planner);
        let read = tokio::task::spawn_blocking(move || reading.plan(targets, options));
        let (plan, configs) = read.await.map_err(Diagnostic::new)??;
        planner.check_model_elements(&configs).await?;
        Ok(plan)
    }

    /// Checks a configuration file by itself.
    pub async fn check_config(host: &Arc<Host>, config: Config) -> Result<(), Diagnostic> {
        Planner::new(host, &Options::default()).check_model_elements(&[config]).await
    }

    pub fn project(&self) -> &str {
        &self.name
    }

    pub fn cases(&self) -> impl Iterator<Item = &CaseInfo> {
        self.cases.iter().map(|case| &case.info)
    }
}

/// Reads each folder of the home at most once, and only if the plan needs it.
pub(crate) struct Planner {
    host: Arc<Host>,
    secrets: Secrets,
    built: Vec<Arc<Entry>>,
    known: Option<Known>,
    testcases: OnceLock<Result<Catalog, Diagnostic>>,
    models: OnceLock<Result<Catalog, Diagnostic>>,
    /// The files of `configs/`, by the gist of their names.
    configs: OnceLock<HashMap<String, Vec<PathBuf>>>,
}

impl Planner {
    pub fn new(host: &Arc<Host>, options: &Options) -> Planner {
        let (built, known) = (options.built.clone(), options.known.clone());
        let (testcases, models, configs) = Default::default();
        Planner { host: Arc::clone(host), secrets: Secrets::default(), built, known, testcases, models, configs }
    }

    fn scan(&self, folder: &Path, kind: Kind) -> Result<Catalog, Diagnostic> {
        let built = || self.built.iter().filter(|entry| entry.may_be(kind));
        let found = match &self.known {
            Some(known) if kind == Kind::Model => known.models.iter().cloned().collect(),
            Some(known) => known.testcases.iter().cloned().collect(),
            None => Catalog::scan(folder)?,
        };
        let others = found.entries().filter(|entry| built().all(|built| built.name != entry.name));
        Ok(others.chain(built()).cloned().collect())
    }

    fn testcases(&self) -> Result<&Catalog, Diagnostic> {
        self.testcases
            .get_or_init(|| self.scan(&self.host.home.testcases, Kind::Service))
            .as_ref()
            .map_err(Clone::clone)
    }

    fn models(&self) -> Result<&Catalog, Diagnostic> {
        self.models.get_or_init(|| self.scan(&self.host.home.models, Kind::Model)).as_ref().map_err(Clone::clone)
    }

    /// Also gives the operator's configurations that hold elements for models.
    fn plan(&self, targets: Vec<Target>, options: Options) -> Result<(Plan, Vec<Config>), Diagnostic> {
        let (project, wanted) = self.resolve(targets)?;
        let mut configs = vec![project.config.clone(), options.config.clone()];
        let mut cases = Vec::with_capacity(wanted.len());
        for wanted in wanted {
            let external = self.external_config(&wanted, &options)?;
            cases.push(self.plan_case(wanted, &project.config, &external, &options));
            configs.extend(Some(external).filter(|config| !config.model_elements.is_empty()));
        }
        let Project { name, description, execution, config, origin, .. } = project;
        let passes = match (options.duration, options.repeat, execution.duration) {
            (Some(time), _, _) => Passes::For(time),
            (_, Some(count), _) => Passes::Count(count),
            (_, _, Some(time)) => Passes::For(time.value),
            _ => Passes::Count(execution.repeat.map_or(1, |count| count.value)),
        };
        let plan = Plan {
            host: Arc::clone(&self.host),
            name,
            description,
            file: origin.file().map(Into::into),
            is_sequential: execution.mode.is_some_and(|mode| mode.value == Mode::Sequential),
            passes,
            retries: options.retries.or(execution.retries.map(|retries| retries.value)).unwrap_or(0),
            fail_fast: options.fail_fast || execution.fail_fast.is_some_and(|fail_fast| fail_fast.value),
            processes: config.processes.into_iter().chain(options.config.processes.clone()).collect(),
            prepared: cases.iter().map(|_| Mutex::default()).collect(),
            cases,
            options,
            secrets: self.secrets.clone(),
        };
        Ok((plan, configs))
    }

    fn model(&self, name: &str) -> Result<ModelSource, String> {
        let models = self.models().map_err(|why| why.to_string())?;
        let builtin = self.host.builtin_models.iter().find(|model| model.manifest.name == name);
        match (models.choose(Kind::Model, name, None), builtin) {
            (Ok(Choice { entry, .. }), _) => {
                let bundle = entry.bundle().map_err(|why| format!("the model {name} cannot be used: {why}"))?;
                Ok(ModelSource { version: bundle.manifest().version.to_string(), code: case::code_of(name, bundle) })
            }
            (Err(Miss::Absent(_)), Some(model)) => {
                let component = model.component;
                let read = Arc::new(move || Ok(component.to_vec()));
                let code = Code { name: name.to_owned(), digest: model.digest.to_owned(), read };
                Ok(ModelSource { code, version: model.manifest.version.to_string() })
            }
            (Err(Miss::Ambiguous(why)), _) => Err(why),
            (Err(Miss::Absent(_)), None) => Err(format!(
                "there is no model {name}; drop its bundle into {}, or name one of: {}",
                self.host.home.models.display(),
                Vec::from_iter(self.model_names()).join(", ")
            )),
        }
    }

    fn model_names(&self) -> BTreeSet<&str> {
        let installed = self.models().into_iter().flat_map(|models| models.names(Kind::Model));
        self.host.builtin_models.iter().map(|model| model.manifest.name.as_str()).chain(installed).collect()
    }

    /// Refuses elements that no model reads. Loads only the models that are spoken to.
    pub async fn check_model_elements(&self, configs: &[Config]) -> Result<(), Diagnostic> {
        let elements = || configs.iter().flat_map(|config| &config.model_elements);
        if elements().next().is_none() {
            return Ok(());
        }
        let mut known = Vec::new();
        for name in self.model_names() {
            let mut forms = Vec::new();
            if let Some(element) = elements().find(|element| element.name == name) {
                let source = self.model(name).map_err(|why| element.error(why))?;
                let model = self.host.model(&source).await.map_err(|why| element.error(why))?;
                forms.extend(model.forms.iter().cloned().map(|form| SettingForm {
                    name: form.name,
                    required: form.required,
                    optional: form.optional,
                }));
            }
            known.push(ModelForms { model: name.to_owned(), forms });
        }
        configs.iter().try_for_each(|config| config.check_model_elements(&known))
    }
}

impl Plan {
    /// Only a suite knows its items, and which of them are secret. So with `-D`, all cases are prepared before the run.
    async fn check_definitions(&self) -> Result<(), Diagnostic> {
        let properties = self.options.config.properties.iter();
        let mut defined = properties.filter(|property| property.origin == Origin::CommandLine).peekable();
        if defined.peek().is_none() {
            return Ok(());
        }
        let prepared = self.prepare_all().await;
        let running = prepared.iter().filter(|case| case.proformas.is_some() || case.selected > 0);
        let suites: Option<Vec<_>> = running.map(|case| case.proformas.as_ref()).collect();
        let Some(suites) = suites.filter(|suites| !suites.is_empty()) else { return Ok(()) };
        let items: BTreeSet<&str> = suites.iter().flat_map(|suite| suite.item_names()).collect();
        let Some(stray) = defined.find(|property| !items.contains(property.name.as_str())) else { return Ok(()) };
        let remedy = match teebox_core::nearest(&stray.name, items) {
            Some(near) => format!("did you mean {near}?"),
            None => "`teebox proforma CASE` lists the items".to_owned(),
        };
        Err(Diagnostic::new(format!("-D {} names no PICS or PIXIT item", stray.name)).with_remedy(remedy))
    }
}
