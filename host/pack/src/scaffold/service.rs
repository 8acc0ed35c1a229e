//! The WIT by which a case imports what a component exports.

use super::{NewFiles, Service};
use std::mem;
use teebox_core::{Diagnostic, printable};
use wit_component::{DecodedWasm, WitPrinter};
use wit_parser::{Function, PackageId, PackageName, Resolve, WorldId, WorldItem, WorldKey};

pub struct Imports {
    pub resolve: Resolve,
    world: WorldId,
    /// The component's, as text that is safe in a comment.
    pub path: String,
    pub wit_files: NewFiles,
}

impl Imports {
    pub fn of(service: &Service) -> Result<Self, Diagnostic> {
        let at_fault = |why: String| Diagnostic::in_file(&service.path, why);
        let (mut resolve, world) = match wit_component::decode(&service.component) {
            Ok(DecodedWasm::Component(resolve, world)) => (resolve, world),
            Ok(DecodedWasm::WitPackage(..)) => {
                return Err(at_fault("this is a WIT package, not a component".to_owned()));
            }
            Err(why) => return Err(at_fault(format!("this is not a WebAssembly component: {why}"))),
        };
        let mut exports = mem::take(&mut resolve.worlds[world].exports);
        exports.retain(|key, _| !is_plumbing(&resolve.name_world_key(key)));
        let package = turn_around(&mut resolve, world, exports);
        let wit_files =
            print(&resolve, package).map_err(|why| at_fault(format!("cannot write the component's WIT: {why}")))?;
        let path = printable(&service.path.to_string_lossy()).replace('\n', " ");
        let imports = Imports { resolve, world, path, wit_files };
        if imports.functions().next().is_none() {
            return Err(at_fault("the component exports no function that a case could call".to_owned())
                .with_remedy("test a command with --model reference, and `component = \"…\"` in its teebox.toml"));
        }
        Ok(imports)
    }

    /// Each function that the case can call, with the key of its interface.
    pub fn functions(&self) -> impl Iterator<Item = (Option<&WorldKey>, &Function)> {
        self.resolve.worlds[self.world].imports.iter().flat_map(|(key, item)| match item {
            WorldItem::Function(function) => vec![(None, function)],
            WorldItem::Interface { id, .. } => {
                self.resolve.interfaces[*id].functions.values().map(|function| (Some(key), function)).collect()
            }
            WorldItem::Type { .. } => Vec::new(),
        })
    }
}

/// A command's entry point, and the interface by which componentize-py starts its interpreter.
fn is_plumbing(export: &str) -> bool {
    export.starts_with("wasi:cli/run") || export == "exports"
}

/// Makes the component's world into that of its user, and gives its package.
fn turn_around(
    resolve: &mut Resolve,
    id: WorldId,
    exports: impl IntoIterator<Item = (WorldKey, WorldItem)>,
) -> PackageId {
    let world = &mut resolve.worlds[id];
    world.imports.retain(|_, item| matches!(item, WorldItem::Type { .. }));
    world.imports.extend(exports);
    world.name = "service".to_owned();
    let package = world.package.expect("a decoded world has a package");
    resolve.packages[package].name =
        PackageName { namespace: "local".to_owned(), name: "case".to_owned(), version: None };
    resolve.packages[package].worlds = [("service".to_owned(), id)].into_iter().collect();
    package
}

/// A file for the package, and one for each that it needs.
fn print(resolve: &Resolve, root: PackageId) -> Result<NewFiles, String> {
    let mut files = NewFiles::new();
    let mut pending = vec![root];
    while let Some(package) = pending.pop() {
        let name = resolve.packages[package].name.to_string().replace([':', '@'], "-");
        let path = if package == root { "wit/world.wit".to_owned() } else { format!("wit/deps/{name}.wit") };
        let mut printer = WitPrinter::default();
        printer.print(resolve, package, &[]).map_err(|why| why.to_string())?;
        if files.insert(path, printer.output.to_string()).is_none() {
            pending.extend(resolve.package_direct_deps(package));
        }
    }
    Ok(files)
}
