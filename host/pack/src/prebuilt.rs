//! WebAssembly that another toolchain built.

use crate::draft::Draft;
use crate::files::failed;
use crate::source::SourceFolder;
use std::fs;
use std::path::Path;
use teebox_core::Diagnostic;
use teebox_core::manifest::{self, Manifest};
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wasmparser::{Parser, Payload};
use wit_component::ComponentEncoder;

pub fn draft(folder: &SourceFolder, manifest: &Manifest, component: &Path) -> Result<Draft, Diagnostic> {
    if !component.is_file() {
        let message = format!("`component` names {}, which is no file", component.display());
        return Err(Diagnostic::in_file(folder.path.join(manifest::FILE_NAME), message)
            .with_remedy("build it first; the path is relative to the manifest"));
    }
    let data = folder.declared_files()?;
    Ok(Draft { source: folder.path.clone(), manifest: manifest.clone(), component: component.to_owned(), data })
}

/// Reads a component, or makes one of a WASI preview 1 module.
pub fn read_component(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let bytes = fs::read(path).map_err(failed("read", path))?;
    let refuse = |why: String| {
        Diagnostic::in_file(path, why).with_remedy("build the program for wasm32-wasip2 or wasm32-wasip1")
    };
    if !Parser::is_component(&bytes) && !Parser::is_core_wasm(&bytes) {
        return Err(refuse("the file is not WebAssembly in its binary form".to_owned()));
    }
    let mut is_command = false;
    for payload in Parser::new(0).parse_all(&bytes) {
        if let Payload::ExportSection(exports) = payload.map_err(|why| refuse(format!("the file is corrupt: {why}")))? {
            is_command |= exports.into_iter().flatten().any(|export| export.name == "_start");
        }
    }
    if Parser::is_component(&bytes) {
        return Ok(bytes);
    }
    let adapter =
        if is_command { WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER } else { WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER };
    (ComponentEncoder::default().validate(true).module(&bytes))
        .and_then(|encoder| encoder.adapter(WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, adapter)?.encode())
        .map_err(|why| refuse(format!("the module is not a WASI preview 1 program: {why:#}")))
}
