//! Bundles from the real `teebox pack`, and variations of them.

use crate::{Teebox, binary, fixtures, repo, target};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

const MANIFEST: &str = "teebox.toml";

/// The bundle of `tests/fixtures/NAME`.
pub fn fixture(name: &str) -> Bundle {
    packed(fixtures().join(name))
}

/// The bundle of a source folder, given from the repository's root. It is packed once for each test program.
pub fn packed(folder: impl AsRef<Path>) -> Bundle {
    static PACKED: Mutex<BTreeMap<PathBuf, Arc<OnceLock<Bundle>>>> = Mutex::new(BTreeMap::new());
    let folder = repo().join(folder);
    let slot = Arc::clone(PACKED.lock().unwrap().entry(folder.clone()).or_default());
    slot.get_or_init(|| pack(&folder)).clone()
}

fn pack(folder: &Path) -> Bundle {
    // The same place each time, so that a bundle that is up to date is not written again.
    let out = target().join("e2e/bundles").join(folder.to_string_lossy().replace('/', "-"));
    let output = Teebox::program(binary()).arg("pack").arg(folder).arg("-o").arg(out).output();
    let paths = Vec::from_iter(output.exits(0).stdout.lines().filter_map(|line| line.strip_prefix("packed ")));
    let [path] = paths[..] else { panic!("expected one bundle from {output}") };
    Bundle::open(path)
}

/// The entries of a `.tee` file. Nothing is checked, so it can be made as wrong as a test needs.
#[derive(Clone, Default)]
pub struct Bundle(BTreeMap<String, Arc<[u8]>>);

impl Bundle {
    pub fn open(path: impl AsRef<Path>) -> Self {
        let mut zip = ZipArchive::new(File::open(path).unwrap()).unwrap();
        (0..zip.len()).fold(Bundle::default(), |bundle, index| {
            let (mut entry, mut content) = (zip.by_index(index).unwrap(), Vec::new());
            entry.read_to_end(&mut content).unwrap();
            bundle.with(&entry.name().unwrap(), content)
        })
    }

    /// Adds or replaces an entry, such as `teebox.toml`, `config.xml` or `case.wasm`.
    pub fn with(mut self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.0.insert(name.to_owned(), content.as_ref().into());
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.0.remove(name).unwrap_or_else(|| panic!("the bundle has no {name}"));
        self
    }

    pub fn entry(&self, name: &str) -> &[u8] {
        self.0.get(name).unwrap_or_else(|| panic!("the bundle has no {name}"))
    }

    pub fn entries(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn manifest(&self) -> &str {
        str::from_utf8(self.entry(MANIFEST)).unwrap()
    }

    /// A key of the manifest, without its quotes.
    pub fn get(&self, key: &str) -> Option<&str> {
        let value = self.manifest().lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(" = "));
        value.map(|value| value.trim_matches('"'))
    }

    /// Sets a key of the manifest to a string, or to a list of them.
    pub fn set(self, key: &str, value: impl Into<serde_json::Value>) -> Self {
        let start = format!("{key} = ");
        let others = Vec::from_iter(self.manifest().lines().filter(|line| !line.starts_with(&start))).join("\n");
        self.with(MANIFEST, format!("{others}\n{start}{}\n", value.into()))
    }

    pub fn named(self, name: &str) -> Self {
        self.set("name", name)
    }

    pub fn version(self, version: &str) -> Self {
        self.set("version", version)
    }

    pub fn model(self, model: &str) -> Self {
        self.set("model", model)
    }

    /// `<name>-<version>.tee`
    pub fn file_name(&self) -> String {
        format!("{}-{}.tee", self.get("name").unwrap(), self.get("version").unwrap())
    }

    /// As a zip file. The same entries give the same bytes.
    pub fn bytes(&self) -> Vec<u8> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in &self.0 {
            zip.start_file(name, SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored)).unwrap();
            zip.write_all(content).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    pub fn save(&self, path: impl AsRef<Path>) {
        fs::write(path, self.bytes()).unwrap();
    }
}
