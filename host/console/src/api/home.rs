//! The cases and projects of the home, each with its runs.

use super::runs::RunView;
use crate::Console;
use crate::archive::Run;
use crate::history::{self, TestHistory};
use crate::problem::Problem;
use axum::Json;
use axum::extract::{Path, Query, State};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use teebox_core::event::Name;
use teebox_core::project::Project;
use teebox_executor::watch::WatchedCase;

const MOST_TESTS_SHOWN: usize = 1000;

#[derive(Serialize)]
pub struct Cases {
    cases: Vec<CaseView>,
    blocked: Option<String>,
}

#[derive(Serialize)]
struct CaseView {
    name: Name,
    version: String,
    model: String,
    description: String,
    digest: String,
    problem: Option<String>,
    waiting: bool,
    last: Option<RunView>,
}

pub async fn cases(State(console): State<Arc<Console>>) -> Result<Json<Cases>, Problem> {
    let list = |console: &Console| {
        let (watched, runs) = (console.watcher.cases(), console.runs());
        // A run of another bundle of the same name says nothing of this one.
        let mut unseen: HashMap<&str, &str> =
            watched.iter().map(|case| (&*case.info.case, &*case.info.digest)).collect();
        let mut last = HashMap::new();
        for run in runs.all.iter() {
            if unseen.is_empty() {
                break;
            }
            for case in run.cases.iter() {
                if unseen.get(&*case.name) == Some(&&*case.digest) {
                    unseen.remove(&*case.name);
                    last.insert(&*case.name, runs.view_of_case(run, &case.name));
                }
            }
        }
        let view = |WatchedCase { info, refusal, is_due }| CaseView {
            last: last.remove(&*info.case),
            name: info.case,
            version: info.version,
            model: info.model,
            description: info.description,
            digest: info.digest,
            problem: refusal,
            waiting: is_due,
        };
        Ok(Json(Cases { cases: watched.into_iter().map(view).collect(), blocked: console.watcher.blocked() }))
    };
    console.on_disk(list).await
}

#[derive(Serialize)]
pub struct Projects {
    projects: Vec<ProjectView>,
}

#[derive(Serialize)]
struct ProjectView {
    file: String,
    name: String,
    description: String,
    problem: Option<String>,
    last: Option<RunView>,
}

pub async fn projects(State(console): State<Arc<Console>>) -> Result<Json<Projects>, Problem> {
    let list = |console: &Console| {
        let runs = console.runs();
        let view = |path: PathBuf| {
            let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let (Project { name, description, .. }, problem) = match Project::read(&path) {
                Ok(project) => (project, None),
                Err(why) => (Project { name: file.clone(), ..Project::default() }, Some(why.to_string())),
            };
            let is_its = |run: &&Arc<Run>| {
                run.project == name && run.project_file.as_ref().is_some_and(|ran| ran.ends_with(&file))
            };
            let last = runs.all.iter().find(is_its).map(|run| runs.view(run));
            ProjectView { file, name, description, problem, last }
        };
        Ok(Json(Projects { projects: console.watcher.host().home.project_files().into_iter().map(view).collect() }))
    };
    console.on_disk(list).await
}

#[derive(Deserialize)]
pub struct Window {
    runs: Option<NonZero<u8>>,
}

#[derive(Serialize)]
pub struct History {
    runs: Vec<RunView>,
    test_count: usize,
    tests: Vec<TestHistory>,
}

pub async fn history(
    State(console): State<Arc<Console>>,
    Path(case): Path<String>,
    Query(window): Query<Window>,
) -> Result<Json<History>, Problem> {
    let tell = move |console: &Console| {
        let runs = console.runs();
        let with_case =
            runs.all.iter().map(|run| &**run).filter(|run| run.case(&case).is_some() && !runs.is_running(run));
        let mut last: Vec<_> = with_case.take(window.runs.map_or(20, NonZero::get).into()).collect();
        if last.is_empty() && !console.watcher.cases().iter().any(|watched| *watched.info.case == *case) {
            return Err(Problem::not_found(format!("there is no case named {case}, and no run of one")));
        }
        last.reverse();
        let mut tests = history::of_case(&case, &last);
        let test_count = tests.len();
        tests.truncate(MOST_TESTS_SHOWN);
        Ok(Json(History { runs: last.iter().map(|run| runs.view_of_case(run, &case)).collect(), test_count, tests }))
    };
    console.on_disk(tell).await
}
