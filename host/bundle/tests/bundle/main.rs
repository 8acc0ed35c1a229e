mod reading;
mod unpacking;
mod writing;

use std::io::{Cursor, Write};
use teebox_bundle::{Bundle, BundleWriter};
use teebox_core::Diagnostic;
use teebox_core::manifest::Manifest;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

const MANIFEST: &str = "name = 'c'\nversion = '1.0.0'\nmodel = 'xunit'\n";

fn manifest() -> Manifest {
    Manifest::case("c", "1.0.0".parse().unwrap(), "xunit")
}

fn writer(files: &[(&str, &str)]) -> BundleWriter {
    let mut writer = BundleWriter::new(&manifest(), b"wasm".to_vec()).unwrap();
    for (name, text) in files {
        writer.add(name, text.as_bytes().to_vec()).unwrap();
    }
    writer
}

/// Any entries at all, as another tool might zip them.
fn zip<'a>(
    method: CompressionMethod,
    entries: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> ZipWriter<Cursor<Vec<u8>>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in entries {
        zip.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip
}

/// A manifest, a component and these, deflated.
fn zipped(entries: &[(&str, &str)]) -> Vec<u8> {
    let all = [("teebox.toml", MANIFEST), ("case.wasm", "wasm")].into_iter().chain(entries.iter().copied());
    zip(CompressionMethod::Deflated, all).finish().unwrap().into_inner()
}

/// Makes the last entry declare another size.
fn declaring(mut bytes: Vec<u8>, size: u32) -> Vec<u8> {
    for (signature, offset) in [(b"PK\x01\x02", 24), (b"PK\x03\x04", 22)] {
        let at = bytes.windows(4).rposition(|window| window == signature).unwrap() + offset;
        bytes[at..at + 4].copy_from_slice(&size.to_le_bytes());
    }
    bytes
}

fn open(bytes: Vec<u8>) -> Result<Bundle, Diagnostic> {
    Bundle::from_bytes("c.tee", bytes)
}

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T, Diagnostic>, part: &str) {
    let text = result.expect_err(part).to_string();
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
