//! One case of a plan: its bundle, model and services, and its configuration in force.

use super::cases::Wanted;
use super::{Planner, grants, settings};
use crate::catalog::{Choice, Entry};
use crate::home::has_extension;
use crate::host::ModelSource;
use crate::options::Options;
use std::sync::Arc;
use teebox_bundle::{Bundle, EXTENSION, Header};
use teebox_core::config::{Config, HostPath, Process, PropertyValue, Service};
use teebox_core::conformance::{Answers, Override};
use teebox_core::event::{CaseInfo, Problem, Setting};
use teebox_core::manifest::Kind;
use teebox_sandbox::Code;

pub struct PlannedCase {
    pub info: CaseInfo,
    pub settings: Vec<Setting>,
    /// Without one, not even the tests can be listed.
    pub recipe: Option<Recipe>,
    pub obstacle: Option<Obstacle>,
}

/// What keeps a case from running.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub problem: Problem,
    pub message: String,
}

impl Obstacle {
    pub fn new(problem: Problem, message: impl ToString) -> Obstacle {
        Obstacle { problem, message: message.to_string() }
    }

    pub fn broken(message: impl ToString) -> Obstacle {
        Obstacle::new(Problem::Broken, message)
    }

    pub fn unprepared(message: impl ToString) -> Obstacle {
        Obstacle::new(Problem::Unprepared, message)
    }
}

pub struct Recipe {
    pub entry: Arc<Entry>,
    pub model: ModelSource,
    /// All the layers, merged.
    pub config: Config,
    /// The bundle's own layer.
    pub internal: Config,
    /// In the order of `config.services`.
    pub services: Vec<Code>,
    /// The properties, with the values of secrets.
    pub properties: Vec<Override>,
    /// Those that start for this case alone.
    pub processes: Vec<Process>,
    pub pics: Option<Answers>,
    pub pixit: Option<Answers>,
}

pub fn code_of(name: &str, bundle: Bundle) -> Code {
    let digest = bundle.digest().to_owned();
    Code { name: name.to_owned(), digest, read: Arc::new(move || bundle.component().map_err(|why| why.to_string())) }
}

impl Planner {
    pub(super) fn plan_case(
        &self,
        wanted: Wanted,
        project: &Config,
        external: &Config,
        options: &Options,
    ) -> PlannedCase {
        let mut info = CaseInfo { case: wanted.name.as_str().into(), ..CaseInfo::default() };
        if let Ok(Choice { entry, passed_over }) = &wanted.bundle {
            info.version = entry.version.as_ref().map(ToString::to_string).unwrap_or_default();
            info.bundle = entry.path.display().to_string();
            info.passed_over.clone_from(passed_over);
            if let Ok(Header { manifest, digest, .. }) = entry.header() {
                info.model = manifest.model.clone().unwrap_or_default();
                (info.description, info.digest) = (manifest.description.clone(), digest.clone());
            }
        }
        let mut operator = project.clone();
        operator.merge(external);
        operator.merge(&options.config);
        operator.pins.extend(wanted.line.digest.clone());

        let (recipe, obstacle) = match self.recipe(&wanted, &operator, external, options) {
            Ok((recipe, obstacle)) => (Some(recipe), obstacle),
            Err(obstacle) => (None, Some(obstacle)),
        };
        let settings = settings::in_force(recipe.as_ref().map_or(&operator, |recipe| &recipe.config), recipe.as_ref());
        info.inputs = settings::digest(&info, &settings, recipe.as_ref(), obstacle.as_ref());
        PlannedCase { info, settings, recipe, obstacle }
    }

    /// An obstacle beside a recipe still lets the tests be listed, so that each gets its result.
    fn recipe(
        &self,
        wanted: &Wanted,
        operator: &Config,
        external: &Config,
        options: &Options,
    ) -> Result<(Recipe, Option<Obstacle>), Obstacle> {
        if !wanted.line.enabled {
            return Err(Obstacle::new(Problem::Skipped, format!("switched off at {}", wanted.line.origin)));
        }
        if let Some(why) = options.leaves_out_case(&wanted.name) {
            return Err(Obstacle::new(Problem::Unselected, why));
        }
        let entry = &wanted.bundle.as_ref().map_err(Obstacle::broken)?.entry;
        let header = entry.header().map_err(Obstacle::broken)?;
        self.check_fresh(header)?;
        let internal = header.config().map_err(Obstacle::broken)?;
        internal.check_internal(&wanted.name, &operator.limits.effective()).map_err(Obstacle::unprepared)?;
        let mut config = internal.clone();
        config.merge(operator);

        let model = self.model(header.manifest.model.as_deref().unwrap_or_default()).map_err(Obstacle::unprepared)?;
        let mut recipe = Recipe {
            entry: Arc::clone(entry),
            model,
            services: Vec::new(),
            properties: Vec::new(),
            processes: external.processes.clone(),
            pics: None,
            pixit: None,
            internal,
            config,
        };
        let unset = self.read_properties(&mut recipe);
        let value = |name: &str| recipe.properties.iter().find(|found| found.name == name).map(|found| &*found.value);
        let unmet = recipe.config.requirements.iter().find_map(|requirement| requirement.unmet(value));
        let unmet = unmet.map(|why| Obstacle::new(Problem::Skipped, why));

        let services = recipe.config.services.iter().map(|service| self.service(service));
        recipe.services = services.collect::<Result<_, _>>().map_err(|missing| unmet.clone().unwrap_or(missing))?;
        let allowed = grants::check(&wanted.name, header, &recipe, &options.trust).map_err(Obstacle::unprepared);
        let obstacle = unmet.or(unset).or(allowed.and_then(|()| self.read_answers(&mut recipe)).err());
        Ok((recipe, obstacle))
    }

    fn check_fresh(&self, header: &Header) -> Result<(), Obstacle> {
        (self.host.stale)(header).map_or(Ok(()), |source| {
            let (bundle, source) = (header.path.display(), source.display());
            Err(Obstacle::unprepared(format!("{source} has changed since {bundle} was packed; run `teebox pack`")))
        })
    }

    /// Gives the obstacle of a variable that is not set.
    fn read_properties(&self, recipe: &mut Recipe) -> Option<Obstacle> {
        let mut obstacle = None;
        for property in &recipe.config.properties {
            let (value, secret) = match &property.value {
                PropertyValue::Text(text) => (text.clone(), false),
                PropertyValue::FromEnv(variable) => match std::env::var(variable) {
                    Ok(value) => (value, true),
                    Err(_) => {
                        let why = property.origin.error(format!("the variable {variable} is not set, or is not UTF-8"));
                        obstacle.get_or_insert(Obstacle::unprepared(why.with_remedy("set it where teebox runs")));
                        continue;
                    }
                },
            };
            if secret {
                self.secrets.add(&value);
            }
            recipe.properties.push(Override {
                name: property.name.clone(),
                value,
                secret,
                origin: property.origin.clone(),
            });
        }
        obstacle
    }

    fn read_answers(&self, recipe: &mut Recipe) -> Result<(), Obstacle> {
        let read = |path: &Option<HostPath>| {
            let answers = path.as_ref().map(|path| Answers::read(self.host.home.find_config(path)));
            answers.transpose().map_err(Obstacle::unprepared)
        };
        (recipe.pics, recipe.pixit) = (read(&recipe.config.conformance.pics)?, read(&recipe.config.conformance.pixit)?);
        Ok(())
    }

    fn service(&self, service: &Service) -> Result<Code, Obstacle> {
        let unusable = |why: String| {
            let place = if service.origin.file().is_some() { format!(" ({})", service.origin) } else { String::new() };
            Obstacle::unprepared(format!("the service {}{place} cannot be used: {why}", service.name))
        };
        let entry = match service.path.as_ref().map(|path| self.host.home.find_service(path)) {
            Some(file) if has_extension(&file, EXTENSION) => Entry::open(&file),
            Some(folder) if folder.is_dir() => {
                return Err(unusable(format!("{} is a folder; `teebox pack` builds it", folder.display())));
            }
            Some(file) => {
                let bytes = std::fs::read(&file).map_err(|error| unusable(format!("{}: {error}", file.display())))?;
                let digest = teebox_bundle::digest(&bytes);
                return Ok(Code { name: service.name.clone(), digest, read: Arc::new(move || Ok(bytes.clone())) });
            }
            None => {
                let catalog = self.testcases().map_err(|why| unusable(why.to_string()))?;
                let explain = |miss| catalog.explain(miss, Kind::Service, &service.name, &self.host.home.testcases);
                let chosen = catalog.choose(Kind::Service, &service.name, service.version.as_ref());
                chosen.map_err(|miss| unusable(explain(miss)))?.entry
            }
        };
        let bundle = entry.bundle().map_err(|why| unusable(why.to_string()))?;
        if bundle.manifest().kind != Kind::Service {
            return Err(unusable(format!("the manifest of {} lacks kind = \"service\"", entry.path.display())));
        }
        self.check_fresh(bundle.header())?;
        Ok(code_of(&service.name, bundle))
    }
}
