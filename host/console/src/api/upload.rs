//! Takes a bundle into `testcases/`. The sender has no say in the path, and replaces nothing.

use crate::Console;
use crate::problem::Problem;
use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::State;
use axum::http::StatusCode;
use futures::StreamExt;
use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use teebox_bundle::{Bundle, MAX_FILE_BYTES};
use teebox_core::manifest::Kind;
use tempfile::NamedTempFile;
use tokio::io::AsyncWriteExt;

#[derive(serde::Serialize)]
pub struct Uploaded {
    name: String,
    version: String,
    kind: String,
    file: String,
    digest: String,
}

pub async fn upload(State(console): State<Arc<Console>>, body: Body) -> Result<(StatusCode, Json<Uploaded>), Problem> {
    check_size(body.size_hint().lower())?;
    let draft = console.on_disk(new_draft).await?;
    let mut file = tokio::fs::File::from_std(draft.as_file().try_clone()?);
    let (mut chunks, mut size) = (body.into_data_stream(), 0);
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|error| Problem::new(StatusCode::BAD_REQUEST, error))?;
        size += chunk.len() as u64;
        check_size(size)?;
        file.write_all(&chunk).await?;
    }
    file.flush().await?;
    let _turn = console.upload_checks.acquire().await;
    let uploaded = console.on_disk(move |console| install(console, draft)).await?;
    console.watcher.look_now();
    Ok((StatusCode::CREATED, Json(uploaded)))
}

fn check_size(size: u64) -> Result<(), Problem> {
    match size {
        ..=MAX_FILE_BYTES => Ok(()),
        _ => Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "the bundle is larger than the limit of 1 GiB")),
    }
}

/// A dotfile, which the watcher passes over.
fn new_draft(console: &Console) -> Result<NamedTempFile, Problem> {
    let folder = &console.watcher.host().home.testcases;
    fs::create_dir_all(folder)?;
    Ok(tempfile::Builder::new().prefix(".upload-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?)
}

fn install(console: &Console, draft: NamedTempFile) -> Result<Uploaded, Problem> {
    let bundle = Bundle::from_bytes("the upload", fs::read(&draft)?).map_err(Problem::unusable)?;
    bundle.verify().map_err(Problem::unusable)?;
    let manifest = bundle.manifest();
    let (name, version, file) = (&manifest.name, &manifest.version, manifest.file_name());
    if manifest.kind == Kind::Model {
        return Err(Problem::unusable(format!(
            "{name} is a model, which the operator installs by copying it into models/"
        )));
    }
    let taken = || {
        let why = format!("{name} {version} is already there, and an upload replaces nothing; raise its version");
        Problem::new(StatusCode::CONFLICT, why)
    };
    // Under another file name, the two would make each other unusable.
    let known = console.watcher.known().testcases;
    if known.iter().any(|entry| entry.name == *name && entry.version.as_ref() == Some(version) && entry.path.exists()) {
        return Err(taken());
    }
    let path = console.watcher.host().home.testcases.join(&file);
    draft.persist_noclobber(path).map_err(|refusal| match refusal.error.kind() {
        ErrorKind::AlreadyExists => taken(),
        ErrorKind::InvalidFilename => Problem::unusable("the bundle's name and version are too long for a file name"),
        _ => refusal.error.into(),
    })?;
    let (kind, digest) = (manifest.kind.to_string(), bundle.digest().to_owned());
    Ok(Uploaded { name: name.clone(), version: version.to_string(), kind, file, digest })
}
