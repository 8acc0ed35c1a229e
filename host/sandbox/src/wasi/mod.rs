//! WASI with no ambient authority: wasmtime's, with our own functions in front of all that reaches outside.

mod files;
mod http;
mod network;
mod recording;
mod refusals;
mod settings;
mod stdio;
mod tmp;

pub use stdio::LARGEST_OUTPUT;
pub use tmp::private_folder;

use crate::guest::Guest;
use bytes::Bytes;
use wasmtime::Result;
use wasmtime::component::{Linker, LinkerInstance, ResourceTable};
use wasmtime_wasi::p2::pipe::MemoryInputPipe;
use wasmtime_wasi::{TrappableError, WasiCtx, WasiCtxView, WasiView};

/// The version under which wasmtime-wasi defines its interfaces. Ours replace functions only under the same name.
const VERSION: &str = "0.2.12";

pub struct Wasi {
    table: ResourceTable,
    /// Made at the first call, which most small tests never make.
    context: Option<Box<WasiCtx>>,
    http: Option<Box<http::Http>>,
    files: files::Files,
    lookups: network::Lookups,
    pub arguments: Vec<String>,
    pub stdin: Bytes,
}

impl Wasi {
    pub fn new(handle_limit: usize) -> Self {
        let mut table = ResourceTable::new();
        table.set_max_capacity(handle_limit);
        Wasi {
            table,
            context: None,
            http: None,
            files: files::Files::default(),
            lookups: network::Lookups::default(),
            arguments: Vec::new(),
            stdin: Bytes::new(),
        }
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let Guest { access, log, wasi, .. } = self;
        let context = wasi.context.get_or_insert_with(|| {
            let mut builder = WasiCtx::builder();
            builder
                .arg(&access.name)
                .args(&wasi.arguments)
                .envs(&access.variables)
                .stdin(MemoryInputPipe::new(wasi.stdin.clone()))
                // A granted folder may hold a pipe or a slow mount, on which a deadline must still hold.
                .allow_blocking_current_thread(access.folders.is_empty());
            if let Some(folder) = files::working_folder(access) {
                builder.initial_cwd(folder);
            }
            network::restrict(&mut builder, access, log);
            Box::new(builder.build())
        });
        WasiCtxView { ctx: context, table: &mut wasi.table }
    }
}

pub fn add_to_linker(linker: &mut Linker<Guest>) -> Result<()> {
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)?;
    linker.allow_shadowing(true);
    stdio::add_to_linker(linker)?;
    files::add_to_linker(linker)?;
    network::add_to_linker(linker)?;
    recording::add_to_linker(linker)?;
    settings::add_to_linker(linker)
}

fn interface<'a>(linker: &'a mut Linker<Guest>, name: &str) -> Result<LinkerInstance<'a, Guest>> {
    linker.instance(&format!("wasi:{name}@{VERSION}"))
}

/// Splits a WASI failure into an error code for the guest, or a trap.
fn answer<T, Code>(result: Result<T, TrappableError<Code>>) -> Result<(Result<T, Code>,)>
where
    Code: std::error::Error + Send + Sync + 'static,
{
    Ok((match result {
        Ok(value) => Ok(value),
        Err(error) => Err(error.downcast()?),
    },))
}

/// `text` as the value of an XML attribute, in a line that the user will paste.
fn attribute(text: &str) -> String {
    format!("\"{}\"", quick_xml::escape::escape(text))
}
