//! The files of a run's folder. Only the pages that teebox wrote act as pages.

use crate::archive::Run;
use crate::problem::Problem;
use crate::{Console, assets};
use axum::body::Body;
use axum::extract::{Path as Segments, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use std::collections::VecDeque;
use std::fs::File;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};
use teebox_report::{JOURNAL_FILE, RebuildError, STYLESHEET_FILE, rebuild};
use tempfile::TempDir;
use tokio_util::io::ReaderStream;

const TEXT: &str = "text/plain; charset=utf-8";
/// No script, and an origin of its own.
const INERT: &str = "sandbox; default-src 'none'; frame-ancestors 'none'";
const REBUILT_RUNS_KEPT: usize = 4;

/// The pages of runs that were killed before they wrote any. They lie outside `logs/`, which stays as it was left.
#[derive(Default)]
pub struct Rebuilt(Mutex<VecDeque<(PathBuf, [u64; 2], TempDir)>>);

impl Rebuilt {
    fn open(&self, run: &Run, file: &Path) -> Result<File, Problem> {
        let mut kept = self.0.lock().unwrap();
        if let Some((.., pages)) = kept.iter().find(|(folder, sizes, _)| *folder == run.folder && *sizes == run.sizes) {
            return open_within(pages.path(), file);
        }
        let pages = tempfile::Builder::new().prefix("teebox-pages-").tempdir()?;
        rebuild(std::slice::from_ref(&run.folder), pages.path(), Vec::new()).map_err(|error| match error {
            RebuildError::Write(error) => error.into(),
            unreadable => Problem::not_found(unreadable),
        })?;
        let opened = open_within(pages.path(), file);
        kept.push_front((run.folder.clone(), run.sizes, pages));
        kept.truncate(REBUILT_RUNS_KEPT);
        opened
    }

    pub fn clear(&self) {
        self.0.lock().unwrap().clear();
    }
}

pub async fn file(
    State(console): State<Arc<Console>>,
    Segments((project, run, file)): Segments<(String, String, PathBuf)>,
) -> Result<Response, Problem> {
    let (kind, is_ours) = kind_of(&file);
    let opened = console.on_disk(move |console| {
        let (run, is_running) = console.find_run(&project, &run)?;
        if file == Path::new(JOURNAL_FILE) || run.has_pages {
            open_within(&run.folder, &file)
        } else if is_running {
            Err(Problem::new(StatusCode::CONFLICT, "the run is under way; its pages are written when it ends"))
        } else {
            console.rebuilt.open(&run, &file)
        }
    });
    let body = Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(opened.await?), 64 << 10));
    let policy = (!is_ours).then_some([(header::CONTENT_SECURITY_POLICY, INERT)]);
    Ok((policy, [(header::CONTENT_TYPE, kind)], body).into_response())
}

pub fn open_within(folder: &Path, file: &Path) -> Result<File, Problem> {
    let find = || {
        file.components().all(|part| matches!(part, Component::Normal(_))).then_some(())?;
        let real = folder.join(file).canonicalize().ok()?;
        (real.starts_with(folder.canonicalize().ok()?) && real.is_file()).then_some(real)
    };
    Ok(File::open(find().ok_or_else(|| Problem::not_found("the run has no such file"))?)?)
}

/// The media type, and whether the content is teebox's own. What a test attached lies in folders below.
fn kind_of(file: &Path) -> (&'static str, bool) {
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_on_top = file.components().count() == 1;
    match extension.as_str() {
        "html" if is_on_top => (assets::HTML, true),
        _ if file == Path::new(STYLESHEET_FILE) => (assets::STYLE, true),
        _ if file == Path::new("teebox.js") => (assets::SCRIPT, true),
        "png" => ("image/png", false),
        "jpg" | "jpeg" => ("image/jpeg", false),
        "gif" => ("image/gif", false),
        "webp" => ("image/webp", false),
        "txt" | "log" | "diff" | "csv" | "json" | "jsonl" | "xml" => (TEXT, false),
        _ => ("application/octet-stream", false),
    }
}
