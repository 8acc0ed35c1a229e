//! What kind of source a folder holds, and a digest of its content.

use crate::files::{self, Files, Ignored, failed};
use std::fs::File;
use std::path::{Path, PathBuf};
use teebox_core::Diagnostic;
use teebox_core::manifest::{self, Manifest};

pub struct SourceFolder {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    pub manifest: Option<Manifest>,
    pub files: Files,
}

pub enum Recipe<'a> {
    Prebuilt(&'a Manifest, PathBuf),
    Cargo,
    Python,
}

/// Whether [`crate::pack`] would try to build this folder.
pub fn is_source_folder(dir: impl AsRef<Path>) -> bool {
    let dir = dir.as_ref();
    let has_python_tests = || files::list(dir, Ignored::Skip).is_ok_and(|files| files.keys().any(is_python_test));
    dir.is_dir()
        && ([manifest::FILE_NAME, "Cargo.toml"].iter().any(|name| dir.join(name).is_file()) || has_python_tests())
}

/// A digest of the names and content of a folder's source files. No build or run changes it.
pub fn source_digest(dir: impl AsRef<Path>) -> Result<String, Diagnostic> {
    SourceFolder::open(dir.as_ref())?.digest()
}

fn is_python_test(path: impl AsRef<str>) -> bool {
    let name = path.as_ref().rsplit('/').next().unwrap_or_default();
    name.strip_suffix(".py").is_some_and(|stem| stem.starts_with("test") || stem.ends_with("_test"))
}

/// Runs write the one, and builds the other.
fn is_source(name: &str) -> bool {
    !name.starts_with("logs/") && name != "Cargo.lock"
}

impl SourceFolder {
    pub fn open(dir: &Path) -> Result<Self, Diagnostic> {
        let path = dir.canonicalize().map_err(failed("read", dir))?;
        if !path.is_dir() {
            return Err(Diagnostic::new(format!("{} is not a folder", dir.display()))
                .with_remedy("name the folder that holds the source"));
        }
        let manifest_path = dir.join(manifest::FILE_NAME);
        let manifest = manifest_path.exists().then(|| Manifest::read(manifest_path)).transpose()?;
        // A manifest may name generated files, which git ignores.
        let files = files::list(&path, if manifest.is_some() { Ignored::Keep } else { Ignored::Skip })?;
        Ok(SourceFolder { path, manifest, files })
    }

    pub fn recipe(&self) -> Result<Recipe<'_>, Diagnostic> {
        if let Some(manifest) = &self.manifest
            && let Some(component) = &manifest.component
        {
            return Ok(Recipe::Prebuilt(manifest, self.path.join(component)));
        }
        if self.path.join("Cargo.toml").is_file() {
            return Ok(Recipe::Cargo);
        }
        if self.files.keys().any(|name| is_python_test(name) || self.manifest.is_some() && name.ends_with(".py")) {
            return Ok(Recipe::Python);
        }
        Err(Diagnostic::new(format!("{} holds nothing that teebox can build", self.path.display())).with_remedy(
            "it needs a Cargo.toml, Python tests in files named test*.py, or a teebox.toml with `component = \"…\"`; \
             `teebox new DIR` makes a case",
        ))
    }

    pub fn digest(&self) -> Result<String, Diagnostic> {
        let listed = self.files.iter().filter(|(name, _)| is_source(name));
        let component = self.manifest.as_ref().and_then(|manifest| manifest.component.as_ref());
        let component = component.map(|name| (name, self.path.join(name))).filter(|(_, path)| path.is_file());
        let mut digest = blake3::Hasher::new();
        for (name, path) in listed.chain(component.as_ref().map(|(name, path)| (*name, path))) {
            let mut content = blake3::Hasher::new();
            File::open(path).and_then(|file| content.update_reader(file).map(drop)).map_err(failed("read", path))?;
            digest.update(name.as_bytes()).update(&[0]).update(content.finalize().as_bytes());
        }
        Ok(digest.finalize().to_string())
    }

    /// Whether a change to this file changes the digest.
    pub fn digests(&self, path: &Path) -> bool {
        let name = files::relative(path, &self.path);
        self.files.contains_key(&name) && is_source(&name)
    }

    /// The files that a manifest asks for: its configuration, the reference model's files, and `include`.
    pub fn declared_files(&self) -> Result<Files, Diagnostic> {
        let Some(manifest) = &self.manifest else { return Ok(Files::new()) };
        let is_implied = |name: &str| {
            let extension = name.rsplit_once('.').map(|(_, extension)| extension);
            name == teebox_bundle::CONFIG
                || !name.contains('/') && matches!(extension, Some("ref" | "in" | "args" | "exit"))
        };
        let mut declared = self.files.clone();
        declared.retain(|name, _| is_implied(name));
        for pattern in &manifest.include {
            let at_fault = |why| Diagnostic::in_file(self.path.join(manifest::FILE_NAME), why);
            let matched = files::matching(&self.path, &self.files, pattern)
                .map_err(|why| at_fault(format!("`include` has an invalid glob: {why}")))?;
            if matched.is_empty() {
                return Err(at_fault(format!("`include` has \"{pattern}\", which matches no file"))
                    .with_remedy("write a path or glob below the folder of the manifest, such as \"data/**\""));
            }
            declared.extend(matched);
        }
        declared.remove(manifest::FILE_NAME);
        if let Some(component) = &manifest.component {
            declared.retain(|_, path| *path != self.path.join(component));
        }
        Ok(declared)
    }
}
