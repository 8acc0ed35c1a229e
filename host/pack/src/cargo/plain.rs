//! A package or workspace that knows nothing of teebox: a bundle for each target that has tests.

use super::workspace::folder_of;
use super::{Workspace, runner, wrapper};
use crate::draft::Draft;
use crate::files::{self, Files, Ignored, failed};
use crate::source::SourceFolder;
use crate::unrun;
use crate::work::WorkDir;
use crate::{PackOptions, tool};
use cargo_metadata::{Package, Target};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use teebox_core::Diagnostic;
use teebox_core::manifest::{self, Manifest};

/// How much of a workspace's own files, outside all members, goes into each member's bundles.
const MOST_SHARED_BYTES: u64 = 16 << 20;
const TARGET_FLAGS: &[&str] = &[
    "--lib",
    "--bin",
    "--bins",
    "--test",
    "--tests",
    "--example",
    "--examples",
    "--bench",
    "--benches",
    "--all-targets",
];

pub fn build(
    folder: &SourceFolder,
    workspace: &Workspace,
    work: &WorkDir,
    options: &PackOptions,
) -> Result<Vec<Draft>, Diagnostic> {
    let target_dir = work.path.join("tests");
    let mut command = workspace.command("test", &target_dir, options);
    wrapper::install(&mut command, &target_dir)?;
    workspace.claim(&target_dir, work, options)?;
    let names_targets =
        options.cargo_args.iter().any(|arg| TARGET_FLAGS.contains(&arg.split('=').next().unwrap_or(arg)));
    command.arg("--no-run").args((!names_targets).then_some("--tests"));
    let artifacts = workspace.build(&mut command, options)?;

    let mut drafts = Vec::new();
    for package in &workspace.metadata.packages {
        let mut data = None;
        for artifact in artifacts.iter().filter(|artifact| artifact.package_id == package.id && artifact.profile.test) {
            let Some(component) = &artifact.executable else { continue };
            let name = case_name(package, &artifact.target);
            if component.extension() != Some("wasm") {
                tool::say(&format!(
                    "warning: tests in {name} are not run: Cargo builds a procedural macro's for the host"
                ));
                continue;
            }
            let model = match runner::harness_of(component.as_ref())? {
                runner::Harness::Empty => continue,
                runner::Harness::Suite => "xunit",
                runner::Harness::Own => "command",
            };
            let data = match &data {
                Some(data) => data,
                None => {
                    let found = data.insert(Data::of(package, workspace)?);
                    unrun::warn(&unrun::RUST, &found.files);
                    found
                }
            };
            let manifest = Manifest {
                description: package.description.clone().unwrap_or_default().trim().to_owned(),
                mount: Some(data.root.to_string_lossy().into_owned()),
                workdir: Some(files::relative(folder_of(package), data.root)).filter(|path| !path.is_empty()),
                env: variables(package),
                ..Manifest::case(&name, package.version.clone(), model)
            };
            drafts.push(Draft {
                source: folder.path.clone(),
                manifest,
                component: component.into(),
                data: data.files.clone(),
            });
        }
    }
    drafts.sort_by(|a, b| a.manifest.name.cmp(&b.manifest.name));
    Ok(drafts)
}

fn case_name(package: &Package, target: &Target) -> String {
    if target.is_bin() || target.is_test() || target.is_example() || target.is_bench() {
        format!("{}.{}.{}", package.name, target.kind[0], target.name)
    } else {
        package.name.to_string()
    }
}

/// What Cargo tells a running test.
fn variables(package: &Package) -> BTreeMap<String, String> {
    let version = &package.version;
    let variables = [
        ("CARGO_MANIFEST_DIR", folder_of(package).to_string_lossy().into_owned()),
        ("CARGO_PKG_NAME", package.name.to_string()),
        ("CARGO_PKG_VERSION", version.to_string()),
    ];
    variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// The files that a package's tests can read. They are mounted where they lie, since `env!` compiles that path in.
struct Data<'a> {
    root: &'a Path,
    files: Files,
}

impl<'a> Data<'a> {
    fn of(package: &'a Package, workspace: &'a Workspace) -> Result<Self, Diagnostic> {
        let (mut root, top) = (folder_of(package), workspace.metadata.workspace_root.as_std_path());
        let members: Vec<_> = workspace.metadata.packages.iter().map(|member| folder_of(member).to_owned()).collect();
        let mut paths: Vec<_> = files::list_except(root, Ignored::Skip, members.clone())?.into_values().collect();
        if root != top && root.starts_with(top) {
            let shared = files::list_except(top, Ignored::Skip, members)?;
            let size = |path: &Path| fs::metadata(path).map(|found| found.len()).map_err(failed("read", path));
            if shared.values().map(|path| size(path)).sum::<Result<u64, _>>()? <= MOST_SHARED_BYTES {
                paths.extend(shared.into_values());
                root = top;
            }
        }
        // At the top of a bundle these names mean something else.
        if [teebox_bundle::CONFIG, teebox_bundle::COMPONENT, manifest::FILE_NAME]
            .iter()
            .any(|name| root.join(name).exists())
        {
            root = root.parent().unwrap_or(root);
        }
        Ok(Data { root, files: paths.into_iter().map(|path| (files::relative(&path, root), path)).collect() })
    }
}
