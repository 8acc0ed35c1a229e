//! Runs cases and models in sandboxes. No other crate knows wasmtime.

mod access;
mod bindings;
mod compile;
mod engine;
mod guest;
mod instance;
mod limiter;
mod model;
mod output;
mod program;
mod sandbox;
mod secrets;
mod test_log;
mod ticker;
mod trap;
mod wasi;

pub use access::{Access, DataFiles, Endpoint, Folder};
pub use compile::{Code, Refusal, Source, compiler_main};
pub use guest::on_first_wait;
pub use model::{Case, Discovery, FoundTest, Halt, Lane, Model, ModelSetting, Observer, Proposals, SettingForm};
pub use output::Output;
pub use program::Program;
pub use sandbox::{Sandbox, SandboxOptions, own_command};
pub use secrets::Secrets;
