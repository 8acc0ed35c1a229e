//! What the host lends a model. Calls into the case belong in [`discover`](super::Model::discover), or inside
//! [`run_test`](super::run_test).

use crate::bindings::model::teebox::plugin::host;

pub use host::{blessing, case_name, files, log, propose, settings};
pub use host::{describe_suite, execute, instantiate, run_test, setup, suite_tests, teardown};
pub(crate) use host::{finish_test, report, start_test};

const CHUNK: u32 = 256 * 1024;

/// What the last command wrote to standard output, in pieces.
pub fn output() -> impl Iterator<Item = Vec<u8>> {
    chunks(|offset| host::read_output(offset, CHUNK))
}

/// A data file of the bundle, in pieces; `None` if there is no such file.
pub fn file(path: &str) -> Option<impl Iterator<Item = Vec<u8>>> {
    let mut first = Some(host::read_file(path, 0, CHUNK)?);
    Some(chunks(move |offset| first.take().or_else(|| host::read_file(path, offset, CHUNK)).unwrap_or_default()))
}

fn chunks(mut read: impl FnMut(u64) -> Vec<u8>) -> impl Iterator<Item = Vec<u8>> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let chunk = read(offset);
        offset += chunk.len() as u64;
        (!chunk.is_empty()).then_some(chunk)
    })
    .fuse()
}
