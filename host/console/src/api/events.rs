//! A run's journal as server-sent events. Reading it from the file lets a client resume anywhere, and slows no run.

use crate::Console;
use crate::problem::Problem;
use crate::reports::open_within;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::sync::Arc;
use std::time::Duration;
use teebox_core::shorten;
use teebox_report::JOURNAL_FILE;

const PAUSE: Duration = Duration::from_millis(50);
const BATCH_BYTES: usize = 256 << 10;
const LONGEST_BRIEF_MESSAGE: usize = 300;

#[derive(Deserialize)]
pub struct Options {
    #[serde(default)]
    after: u32,
    #[serde(default)]
    brief: bool,
}

/// What a display of progress needs of an event.
#[derive(Deserialize, Serialize)]
struct Brief {
    seq: u64,
    event: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    case: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    test: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    level: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    selected: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pass: Option<u32>,
}

struct Tail {
    journal: BufReader<File>,
    /// The line that is still being written.
    line: Vec<u8>,
    /// A journal's lines count as its `seq` does.
    seq: u64,
    options: Options,
}

impl Tail {
    /// The next events that are whole. None at the end of the file.
    fn batch(&mut self) -> io::Result<Vec<Event>> {
        let (mut events, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES && self.journal.read_until(b'\n', &mut self.line)? > 0 && self.line.ends_with(b"\n") {
            self.seq += 1;
            if self.seq > u64::from(self.options.after) {
                bytes += self.line.len();
                events.push(Event::default().id(self.seq.to_string()).data(self.text()?));
            }
            self.line.clear();
        }
        Ok(events)
    }

    fn text(&self) -> io::Result<String> {
        if !self.options.brief {
            return Ok(String::from_utf8_lossy(self.line.trim_ascii()).into_owned());
        }
        let mut brief: Brief = serde_json::from_slice(&self.line)?;
        brief.message = brief.message.map(|message| shorten(&message, LONGEST_BRIEF_MESSAGE).into_owned());
        Ok(serde_json::to_string(&brief)?)
    }
}

pub async fn events(
    State(console): State<Arc<Console>>,
    Path((project, run)): Path<(String, String)>,
    Query(mut options): Query<Options>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    if let Some(last) = headers.get("last-event-id") {
        let seq = last.to_str().ok().and_then(|text| text.parse().ok());
        options.after = seq.ok_or_else(|| Problem::new(StatusCode::BAD_REQUEST, "Last-Event-ID is no `seq`"))?;
    }
    let open = move |console: &Console| {
        let (run, _) = console.find_run(&project, &run)?;
        Ok((open_within(&run.folder, JOURNAL_FILE.as_ref())?, run.folder))
    };
    let (journal, folder) = console.on_disk(open).await?;
    let tail = Tail { journal: BufReader::new(journal), line: Vec::new(), seq: 0, options };
    let batches = stream::unfold(tail, move |mut tail| {
        let (watcher, folder) = (Arc::clone(&console.watcher), folder.clone());
        async move {
            loop {
                // Asked first: all that a run writes is there once it has ended.
                let is_running = watcher.running().contains(&folder);
                let batch;
                (batch, tail) = tokio::task::spawn_blocking(move || (tail.batch(), tail)).await.ok()?;
                match batch.ok()? {
                    events if !events.is_empty() => return Some((stream::iter(events), tail)),
                    _ if is_running => tokio::time::sleep(PAUSE).await,
                    _ => return None,
                }
            }
        }
    });
    Ok(Sse::new(batches.flatten().map(io::Result::Ok)).keep_alive(KeepAlive::default()).into_response())
}
