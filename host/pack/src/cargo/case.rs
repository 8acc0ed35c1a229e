//! A package with a manifest of ours, which builds one component: a case, a service or a model.

use super::Workspace;
use crate::PackOptions;
use crate::draft::Draft;
use crate::source::SourceFolder;
use crate::work::WorkDir;
use cargo_metadata::Artifact;
use teebox_core::Diagnostic;
use teebox_core::manifest::Manifest;

pub fn build(
    folder: &SourceFolder,
    manifest: &Manifest,
    workspace: &Workspace,
    work: &WorkDir,
    options: &PackOptions,
) -> Result<Draft, Diagnostic> {
    let at_fault = |why: &str| Diagnostic::in_file(folder.path.join("Cargo.toml"), why);
    let package = workspace.package_in(&folder.path).ok_or_else(|| {
        at_fault("a folder with a teebox.toml must be one package, and this is a workspace")
            .with_remedy("move teebox.toml into the package, or remove it to run the workspace's #[test]s")
    })?;
    let data = folder.declared_files()?;
    let target_dir = work.path.join("cases");
    workspace.claim(&target_dir, work, options)?;
    let mut command = workspace.command("build", &target_dir, options);
    let mut built = workspace.build(command.arg("--package").arg(&package.id.repr), options)?;
    built.retain(|artifact| {
        artifact.package_id == package.id && (artifact.target.is_cdylib() || artifact.target.is_bin())
    });
    if built.iter().any(|artifact| artifact.target.is_cdylib()) {
        built.retain(|artifact| artifact.target.is_cdylib());
    }
    let wasm = |artifact: Artifact| artifact.filenames.into_iter().find(|file| file.extension() == Some("wasm"));
    match &built.into_iter().filter_map(wasm).collect::<Vec<_>>()[..] {
        [component] => {
            Ok(Draft { source: folder.path.clone(), manifest: manifest.clone(), component: component.into(), data })
        }
        [] => Err(at_fault("the package builds no component").with_remedy(
            "add crate-type = [\"cdylib\"] under [lib]; or, to run its plain #[test]s, remove teebox.toml",
        )),
        _ => Err(at_fault("the package builds several programs, and a bundle holds one")
            .with_remedy("choose one with: -- --bin NAME")),
    }
}
