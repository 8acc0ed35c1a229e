//! Listing, starting and cancelling runs.

use crate::Console;
use crate::archive::{Run, Verdict};
use crate::problem::Problem;
use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use teebox_core::event::Name;
use teebox_executor::watch::Request;

const CASES_NAMED: usize = 5;

#[derive(Serialize)]
pub struct RunView {
    id: String,
    project: String,
    time: Timestamp,
    #[serde(flatten)]
    verdict: Verdict,
    cases: Vec<Name>,
    case_count: usize,
    exit: Option<u8>,
    message: Option<String>,
    elapsed_us: Option<u64>,
}

impl RunView {
    pub fn new(run: &Run, verdict: Verdict) -> RunView {
        let end = run.finished.as_ref().filter(|_| run.has_pages && verdict.level.is_some());
        RunView {
            id: run.id(),
            project: run.project.clone(),
            time: run.time,
            verdict,
            cases: run.cases.iter().take(CASES_NAMED).map(|case| Arc::clone(&case.name)).collect(),
            case_count: run.cases.len(),
            exit: end.map(|end| end.exit),
            message: end.and_then(|end| end.message.clone()),
            elapsed_us: end.map(|end| end.elapsed_us),
        }
    }

    fn alone(run: &Run, is_running: bool) -> RunView {
        RunView::new(run, if is_running { Verdict::RUNNING } else { run.verdict() })
    }
}

/// All runs at one moment, the newest first.
pub struct Runs {
    pub all: Arc<[Arc<Run>]>,
    running: HashSet<PathBuf>,
}

impl Runs {
    pub fn is_running(&self, run: &Run) -> bool {
        !run.has_pages && self.running.contains(&run.folder)
    }

    pub fn view(&self, run: &Run) -> RunView {
        RunView::alone(run, self.is_running(run))
    }

    /// With the verdict of that case.
    pub fn view_of_case(&self, run: &Run, case: &str) -> RunView {
        RunView::new(run, if self.is_running(run) { Verdict::RUNNING } else { run.verdict_of(case) })
    }
}

// Both ask the watcher before and after reading, so that a run which starts or ends meanwhile never looks killed.
impl Console {
    pub(crate) fn runs(&self) -> Runs {
        let mut running = self.watcher.running();
        let all = self.archive.runs();
        running.extend(self.watcher.running());
        Runs { all, running }
    }

    /// Also gives whether it is under way.
    pub(crate) fn find_run(&self, project: &str, run: &str) -> Result<(Run, bool), Problem> {
        let before = self.watcher.running();
        let run = self.archive.find(project, run).ok_or_else(|| Problem::not_found("there is no such run"))?;
        let is_running = before.contains(&run.folder) || self.watcher.running().contains(&run.folder);
        let is_running = is_running && !run.has_pages;
        Ok((run, is_running))
    }
}

#[derive(Deserialize)]
pub struct Page {
    #[serde(default)]
    search: String,
    #[serde(default)]
    offset: u32,
    limit: Option<NonZero<u8>>,
}

#[derive(Serialize)]
pub struct Listed {
    total: usize,
    runs: Vec<RunView>,
}

pub async fn list(State(console): State<Arc<Console>>, Query(page): Query<Page>) -> Result<Json<Listed>, Problem> {
    let list = move |console: &Console| {
        let (runs, search) = (console.runs(), page.search.to_lowercase());
        let has = |run: &Run, word: &str| {
            let verdict = if runs.is_running(run) { Verdict::RUNNING } else { run.verdict() }.verdict;
            let mut names = run.cases.iter().map(|case| &*case.name).chain([run.project.as_str(), verdict]);
            names.any(|name| name.to_lowercase().contains(word))
        };
        let found = runs.all.iter().filter(|run| search.split_whitespace().all(|word| has(run, word)));
        let (running, past): (Vec<_>, Vec<_>) = found.partition(|run| runs.is_running(run));
        let shown =
            running.iter().chain(&past).skip(page.offset as usize).take(page.limit.map_or(50, NonZero::get).into());
        Ok(Json(Listed { total: running.len() + past.len(), runs: shown.map(|run| runs.view(run)).collect() }))
    };
    console.on_disk(list).await
}

pub async fn show(
    State(console): State<Arc<Console>>,
    Path((project, run)): Path<(String, String)>,
) -> Result<Json<RunView>, Problem> {
    let (run, is_running) = console.on_disk(move |console| console.find_run(&project, &run)).await?;
    Ok(Json(RunView::alone(&run, is_running)))
}

pub async fn start(
    State(console): State<Arc<Console>>,
    Json(wanted): Json<serde_json::Map<String, serde_json::Value>>,
) -> Result<(StatusCode, Json<RunView>), Problem> {
    let keys: Vec<_> = wanted.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
    let request = match keys[..] {
        [] => Request::Everything,
        [("case", Some(name))] => Request::Case(name.to_owned()),
        [("project", Some(name))] => {
            let mut files = console.watcher.host().home.project_files().into_iter();
            let file = files.find(|file| [file.file_stem(), file.file_name()].contains(&Some(name.as_ref())));
            Request::Project(file.ok_or_else(|| Problem::not_found(format!("there is no project file named {name}")))?)
        }
        _ => return Err(Problem::unusable(r#"send {"case": NAME}, {"project": FILE}, or {} for every case"#)),
    };
    let folder = console.watcher.start(request).await?;
    let mut names = folder.iter().rev().map(|name| name.to_string_lossy().into_owned());
    let (run, project) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
    loop {
        let view = show(State(Arc::clone(&console)), Path((project.clone(), run.clone()))).await?;
        // The journal's first line, which names the cases, is a moment behind.
        if view.case_count > 0 || view.verdict.level.is_some() {
            return Ok((StatusCode::CREATED, view));
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

pub async fn cancel(
    State(console): State<Arc<Console>>,
    Path((project, run)): Path<(String, String)>,
) -> Result<StatusCode, Problem> {
    let (run, _) = console.on_disk(move |console| console.find_run(&project, &run)).await?;
    match console.watcher.cancel(&run.folder) {
        true => Ok(StatusCode::ACCEPTED),
        false => Err(Problem::new(StatusCode::CONFLICT, "the run is not under way here")),
    }
}
