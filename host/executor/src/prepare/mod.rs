//! Gets a case ready to run: compiles and links it, asks its model for its tests, and selects among them.

mod access;
mod bless;
mod conformance;
mod selection;

pub(crate) use selection::Selected;

use crate::plan::{Obstacle, Plan, PlannedCase, Planner, Recipe, code_of};
use futures::StreamExt;
use std::sync::Arc;
use teebox_core::Origin;
use teebox_core::config::Service;
use teebox_core::conformance::Proformas;
use teebox_core::event::{Problem, Setting};
use teebox_sandbox::{Case, Discovery, Lane, ModelSetting, Program, Refusal, Source};
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub struct Prepared {
    /// Absent if the case could not be loaded.
    pub case: Option<Arc<Case>>,
    pub obstacle: Option<Obstacle>,
    pub settings: Vec<Setting>,
    pub proformas: Option<Proformas>,
    /// How many tests are selected, before sharding.
    pub selected: u64,
    pub tests: Selected,
}

impl Plan {
    /// How many cases are prepared ahead, so that one compiles while another runs.
    pub(crate) fn lookahead(&self) -> usize {
        2 * self.host.jobs + 8
    }

    pub(crate) async fn prepare_all(&self) -> Vec<Arc<Prepared>> {
        let all = futures::stream::iter(0..self.cases.len()).map(|index| self.prepare(index, true));
        all.buffered(self.lookahead()).collect().await
    }

    /// With `keep`, the next call for this case costs nothing.
    pub(crate) async fn prepare(&self, index: usize, keep: bool) -> Arc<Prepared> {
        let earlier = self.prepared[index].lock().unwrap().take();
        let prepared = match earlier {
            Some(prepared) => prepared,
            None => Arc::new(self.prepare_anew(index).await),
        };
        *self.prepared[index].lock().unwrap() = keep.then(|| Arc::clone(&prepared));
        prepared
    }

    async fn prepare_anew(&self, index: usize) -> Prepared {
        let planned = &self.cases[index];
        let mut prepared =
            Prepared { obstacle: planned.obstacle.clone(), settings: planned.settings.clone(), ..Prepared::default() };
        if let Some(recipe) = &planned.recipe
            && let Err(obstacle) = self.fill(index, recipe, &mut prepared).await
        {
            prepared.obstacle.get_or_insert(obstacle);
        }
        if let Some(obstacle) = &mut prepared.obstacle {
            obstacle.message = self.secrets.mask(std::mem::take(&mut obstacle.message));
        }
        for setting in &mut prepared.settings {
            setting.value = self.secrets.mask(std::mem::take(&mut setting.value));
        }
        prepared
    }

    async fn fill(&self, index: usize, recipe: &Recipe, prepared: &mut Prepared) -> Result<(), Obstacle> {
        let planned = &self.cases[index];
        let mut case = self.load(planned, recipe).await?;
        // Before any grant, so that listing or checking a case reaches nothing.
        let Discovery { mut tests, proformas } = discover(&case).await?;
        if prepared.obstacle.is_none() {
            let granted = access::grant(&mut case, recipe).await;
            prepared.obstacle = granted.and_then(|()| self.check_services_are_tested(&case, recipe)).err();
        }
        let found = tests.len();
        if let Some(proformas) = &proformas {
            proformas
                .check(tests.iter().filter_map(|test| test.planned.purpose.as_deref()))
                .map_err(Obstacle::broken)?;
            if prepared.obstacle.is_none() {
                let settings = &mut prepared.settings;
                prepared.obstacle = conformance::apply(proformas, recipe, &mut case, &mut tests, settings).err();
            }
        }
        (prepared.selected, prepared.tests) = selection::select(self, index, tests);
        (prepared.case, prepared.proformas) = (Some(Arc::new(case)), proformas);
        if prepared.tests.planned.is_empty() && found > 0 {
            let why =
                if prepared.selected > 0 { "its tests are in other shards" } else { "none of its tests is selected" };
            prepared.obstacle = Some(Obstacle::new(Problem::Unselected, why));
        }
        if found == 0 { Err(Obstacle::new(Problem::Unselected, "it has no tests")) } else { Ok(()) }
    }

    /// A `--service` may be meant for another case of the run, but none may pass for tested while another is.
    fn check_services_are_tested(&self, case: &Case, recipe: &Recipe) -> Result<(), Obstacle> {
        let services = || recipe.config.services.iter().map(|service| (service, case.program.links(&service.name)));
        let is_flag = |service: &Service| service.origin == Origin::CommandLine;
        let is_alone = self.cases.iter().filter(|case| case.recipe.is_some()).nth(1).is_none();
        let other_is_linked = services().any(|(service, is_linked)| is_linked && !is_flag(service));
        match services().find(|(service, is_linked)| is_flag(service) && !is_linked) {
            Some((service, _)) if is_alone || other_is_linked => Err(Obstacle::unprepared(format!(
                "the service {} would not be tested: the case imports nothing that it exports\n\
                 Compare the names and versions of their interfaces, or leave out that --service.",
                service.name
            ))),
            _ => Ok(()),
        }
    }

    async fn load(&self, planned: &PlannedCase, recipe: &Recipe) -> Result<Case, Obstacle> {
        if !recipe.internal.model_elements.is_empty() {
            let planner = Planner::new(&self.host, &self.options);
            let checked = planner.check_model_elements(std::slice::from_ref(&recipe.internal)).await;
            checked.map_err(Obstacle::broken)?;
        }
        let (entry, sandbox) = (Arc::clone(&recipe.entry), Arc::clone(&self.host.sandbox));
        let opened = tokio::task::spawn_blocking(move || access::open(&entry, sandbox));
        let (bundle, files) = opened.await.map_err(Obstacle::broken)??;
        let access = access::without_grants(&planned.info.case, bundle.manifest(), files, recipe, &self.secrets);
        let source = Source { main: code_of(&planned.info.case, bundle), services: recipe.services.clone() };
        let (model, program) = tokio::join!(self.host.model(&recipe.model), Program::load(&self.host.sandbox, source));
        let program = program.map_err(|refusal| match refusal {
            Refusal::Unprepared(why) => Obstacle::unprepared(why),
            Refusal::Broken(why) => Obstacle::broken(format!("{}: {why}", planned.info.bundle)),
        })?;
        let settings = recipe.config.model_settings(&recipe.model.code.name).map(|element| ModelSetting {
            name: element.name.clone(),
            attributes: element.attributes.iter().map(|found| (found.name.clone(), found.value.clone())).collect(),
        });
        Ok(Case {
            model: model.map_err(Obstacle::unprepared)?,
            program,
            access: Arc::new(access),
            settings: settings.collect(),
            proposals: self
                .options
                .bless
                .get(&recipe.entry.path)
                .map(|source| bless::into_folder(source.clone(), Arc::clone(&self.options.blessed))),
        })
    }
}

async fn discover(case: &Case) -> Result<Discovery, Obstacle> {
    let discovered = async { Lane::open(&Arc::new(case.clone()), &CancellationToken::new()).await?.discover().await };
    discovered.await.map_err(|halt| Obstacle::broken(halt.into_message()))
}
