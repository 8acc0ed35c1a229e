//! Building a folder of Python tests, or a Python service, with componentize-py.

mod fuse;
mod project;
mod toolchain;

use crate::draft::Draft;
use crate::embedded::{self, PYTHON, WIT};
use crate::files::{self, Files, Ignored, failed};
use crate::source::SourceFolder;
use crate::work::{Stamp, WorkDir};
use crate::{PackOptions, tool, unrun};
use project::Project;
use semver::Version;
use std::path::{Path, PathBuf};
use std::{env, fs};
use teebox_core::Diagnostic;
use teebox_core::manifest::{Kind, Manifest};
use wit_parser::Resolve;

/// componentize-py shows the folders that it is given as `/0`, `/1` and so on: the project, the runner, and then the
/// installed libraries. The bundle keeps files under the same paths, so that those in the snapshot stay true.
const PROJECT: &str = "0";
const FIRST_SITE: usize = 2;

pub fn build(folder: &SourceFolder, digest: &str, work: &WorkDir, options: &PackOptions) -> Result<Draft, Diagnostic> {
    let manifest = folder.manifest.clone().unwrap_or_else(|| {
        let name = folder.path.file_name().unwrap_or_default().to_string_lossy();
        Manifest::case(name.trim_start_matches('.').trim(), Version::new(0, 0, 0), "xunit")
    });
    let project = Project::around(folder)?;
    // Hidden, or pytest would collect the copy of the tests in it.
    let build = Build(work.folder_for(".python", &folder.path));
    let variables = ["VIRTUAL_ENV", "PYTHONPATH"].map(env::var_os);
    let inputs = embedded::stamp(PYTHON).text(digest).text(format!("{variables:?}"));
    let inputs = project.undigested(folder).fold(inputs, Stamp::file);
    // A site's own time changes when a package comes or goes.
    let with_libraries = |libraries: &Files| {
        let sites = build.sites();
        sites.iter().chain(libraries.values()).fold(inputs.clone(), |stamp, path| stamp.file(path))
    };
    let mut libraries = build.libraries()?;
    if !with_libraries(&libraries).file(&build.component()).is_saved_in(&build.stamp()) {
        if !options.quiet {
            tool::say(&format!("     Packing {} with componentize-py", manifest.name));
        }
        build.componentize(folder, &project, manifest.kind)?;
        libraries = build.libraries()?;
        with_libraries(&libraries).file(&build.component()).save_in(&build.stamp())?;
    }

    let mut data = folder.declared_files()?;
    if manifest.kind == Kind::Case {
        unrun::warn(&unrun::PYTHON, &project.files);
        data.retain(|name, _| name == teebox_bundle::CONFIG);
        data.extend(files::list(&build.data(), Ignored::Keep)?);
        data.extend(
            project
                .files
                .keys()
                .map(|name| format!("{PROJECT}/{name}"))
                .map(|name| (name.clone(), build.data().join(name))),
        );
        data.extend(libraries);
    }
    Ok(Draft { source: folder.path.clone(), manifest, component: build.component(), data })
}

/// The folder of one build. The runner's `layout.py` and `imports.py` know its files too.
struct Build(PathBuf);

impl Build {
    fn component(&self) -> PathBuf {
        self.0.join("component.wasm")
    }

    fn stamp(&self) -> PathBuf {
        self.0.join("stamp")
    }

    /// A copy of the project, which its modules may write to as they load, and of the standard library.
    fn data(&self) -> PathBuf {
        self.0.join("python/data")
    }

    fn lines_of(&self, name: &str) -> Vec<String> {
        fs::read_to_string(self.0.join("python").join(name)).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    fn sites(&self) -> Vec<PathBuf> {
        self.lines_of("sites.txt").into_iter().map(PathBuf::from).collect()
    }

    /// The files of the installed packages that the last build found the project to need.
    fn libraries(&self) -> Result<Files, Diagnostic> {
        let (sites, mut libraries) = (self.sites(), Files::new());
        for line in self.lines_of("libraries.txt") {
            let on_host = line.trim_start_matches('/').split_once('/').and_then(|(number, entry)| {
                Some(sites.get(number.parse::<usize>().ok()?.checked_sub(FIRST_SITE)?)?.join(entry))
            });
            let Some(on_host) = on_host else { continue };
            for (below, path) in files::list(&on_host, Ignored::Keep)? {
                if path.extension().is_none_or(|extension| extension != "so") {
                    libraries.insert(format!("{line}/{below}").trim_matches('/').to_owned(), path);
                }
            }
        }
        Ok(libraries)
    }

    fn componentize(&self, folder: &SourceFolder, project: &Project, kind: Kind) -> Result<(), Diagnostic> {
        let python = toolchain::interpreter(&project.root);
        let mut command = toolchain::componentize_py(&python)?;
        let sites = toolchain::sites(&python, &folder.path)?;
        if self.0.exists() {
            fs::remove_dir_all(&self.0).map_err(failed("remove", &self.0))?;
        }
        let (exchange, copy) = (self.0.join("python"), self.data().join(PROJECT));
        embedded::write(PYTHON, &self.0)?;
        files::write(&exchange.join("folder.txt"), files::relative(&folder.path, &project.root))?;
        files::write(
            &exchange.join("sites.txt"),
            sites.iter().map(|site| format!("{}\n", site.display())).collect::<String>(),
        )?;
        for (name, path) in &project.files {
            files::write(&copy.join(name), fs::read(path).map_err(failed("read", path))?)?;
        }

        let mut worlds = Vec::new();
        let wit = folder.path.join("wit");
        if folder.manifest.is_some() && (kind != Kind::Case || wit.is_dir()) {
            worlds.push(world_in(&wit)?);
            command.arg("--wit-path").arg(wit);
        }
        if kind == Kind::Case {
            worlds.push("teebox:plugin/case@1.0.0".to_owned());
            files::write(&self.0.join("plugin.wit"), WIT)?;
            command.arg("--wit-path=plugin.wit").args(INTERFACE_NAMES);
        }
        // Given several worlds, componentize-py fails on a resource.
        let includes: String = worlds.iter().map(|world| format!("include {world};")).collect();
        files::write(&self.0.join("all.wit"), format!("package teebox:build; world all {{ {includes} }}"))?;
        command.args(["--wit-path=all.wit", "--world=teebox:build/all"]);
        let app = if kind == Kind::Case { "teebox_python.suite" } else { "teebox_python.service" };
        command.args(["--quiet", "componentize", app, "--output"]).arg(self.component());
        for path in [&copy, &exchange].into_iter().chain(&sites) {
            command.arg("--python-path").arg(path);
        }
        // Given an empty environment, componentize-py adds no site of its own choice.
        files::write(&self.0.join("venv/lib/site-packages/empty"), "")?;
        toolchain::run(command.env("VIRTUAL_ENV", self.0.join("venv")).current_dir(&self.0))?;
        let built = fs::read(self.component()).map_err(failed("read", &self.component()))?;
        fuse::fuse(&built).map_or(Ok(()), |fused| files::write(&self.component(), fused))
    }
}

/// The names are ours, so that they take none from a service's interfaces.
const INTERFACE_NAMES: [&str; 3] = [
    "--import-interface-name=teebox:plugin/types@1.0.0=teebox_types",
    "--import-interface-name=teebox:plugin/recorder@1.0.0=teebox_recorder",
    "--export-interface-name=teebox:plugin/suite@1.0.0=teebox_suite",
];

/// The full name of the one world in a `wit` folder: what a service exports, or what a case imports.
fn world_in(wit: &Path) -> Result<String, Diagnostic> {
    let mut resolve = Resolve::new();
    let world = resolve.push_dir(wit).and_then(|(package, _)| Ok((package, resolve.select_world(&[package], None)?)));
    let (package, world) = world.map_err(|why| {
        Diagnostic::in_file(wit, format!("cannot read the WIT: {why:#}"))
            .with_remedy("the folder needs a package with exactly one world; other packages go in wit/deps/")
    })?;
    Ok(resolve.id_of_name(package, &resolve.worlds[world].name))
}
