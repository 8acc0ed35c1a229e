//! Tells a test's log why a file was out of reach, and what would help. The guest itself learns nothing from it.

use super::attribute;
use super::files::Root;
use crate::guest::Guest;
use std::path::Path;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

pub fn explain_refusal(guest: &Guest, root: Root, path: &str, code: ErrorCode, writes: bool) {
    let access = &guest.access;
    let note = |text| guest.log.lock().note(text, &access.secrets);
    let deny = |text, host: &str, seen_as: &str| {
        let write = if writes { " write=\"true\"" } else { "" };
        let allow = format!("<grant dir={} as={}{write}/>", attribute(host), attribute(seen_as));
        guest.log.lock().deny(text, allow, &access.secrets);
    };
    let is_read_only = writes && matches!(code, ErrorCode::NotPermitted | ErrorCode::ReadOnly);
    // The path's folder, where not even its top exists in the sandbox's `own` folder.
    let foreign_folder = |own: Option<&Path>| {
        let (top, _) = path.split_once('/')?;
        Some(path.rsplit_once('/')?.0).filter(|_| own.is_some_and(|own| !own.join(top).exists()))
    };
    let working = access
        .files
        .as_ref()
        .and_then(|files| Some(files.root().ok()?.join(files.workdir.as_deref().unwrap_or_default())));
    match root {
        Root::Granted(index) if is_read_only && !access.folders[index].write => {
            let folder = &access.folders[index];
            deny(format!("writing {}/{path} was denied", folder.guest), &folder.host.to_string_lossy(), &folder.guest);
        }
        // The libc has dropped any leading slash, so a file of the bundle or of the host may be meant.
        Root::Working if let Some(folder) = foreign_folder(working.as_deref()) => {
            let folder = format!("/{folder}");
            let unpacked = format!(
                "{path} is not in the sandbox. If it is the case's own, name it under `include` in teebox.toml"
            );
            if Path::new(&folder).is_dir() {
                deny(format!("{unpacked}; if it is the host's /{path}, access was denied"), &folder, &folder);
            } else if !is_python_source(path) {
                note(unpacked);
            }
        }
        Root::Tmp if let Some(folder) = foreign_folder(guest.wasi.files.tmp.as_ref().map(|tmp| tmp.folder.path())) => {
            let folder = format!("/tmp/{folder}");
            if Path::new(&folder).is_dir() {
                deny(
                    format!("the sandbox has a /tmp of its own: access to the host's /tmp/{path} was denied"),
                    &folder,
                    &folder,
                );
            }
        }
        Root::Working | Root::Data if is_read_only => {
            note(format!("writing {path} was denied: a bundle's files are read-only, but /tmp is not"));
        }
        _ => {}
    }
}

/// A traceback looks for the source of a Python component, which was packed from folders named 0, 1 and so on.
fn is_python_source(path: &str) -> bool {
    path.ends_with(".py") && path.split('/').next().is_some_and(|top| top.parse::<u32>().is_ok())
}
