//! Links a case to its services, into one component, so that a call between them never enters the host.

use super::{Layout, Refusal};
use crate::bindings::PACKAGE;
use std::collections::HashMap;
use wac_graph::types::{ItemKind, Package, are_semver_compatible};
use wac_graph::{CompositionGraph, EncodeOptions, NodeId, PackageId};
use wasmparser::{Parser, Payload};

pub const MOST_SERVICES: usize = 16;

/// The import through which the service at `index` gets its own `wasi:config`.
pub fn settings_import(index: usize) -> String {
    format!("teebox-settings-s{index}")
}

pub fn compose(case: Vec<u8>, services: &[(String, Vec<u8>)]) -> Result<(Vec<u8>, Layout), Refusal> {
    if services.len() > MOST_SERVICES {
        return Err(Refusal::Unprepared(format!("a case can have at most {MOST_SERVICES} services")));
    }
    let mut graph = CompositionGraph::new();
    let case = register(&mut graph, "teebox:case", case)
        .map_err(|why| Refusal::Broken(format!("case.wasm is not a valid component: {why}")))?;
    let mut linking = Linking { graph, services: Vec::new(), instances: HashMap::new(), in_progress: Vec::new() };
    for (index, (name, bytes)) in services.iter().enumerate() {
        let package = register(&mut linking.graph, &format!("teebox:s{index}"), bytes.clone())
            .map_err(|why| Refusal::Unprepared(format!("service {name} is not a valid component: {why}")))?;
        linking.services.push((name, package));
    }
    let composed = linking.link_case(case).map_err(Refusal::Unprepared)?;
    let layout = Parser::new(0)
        .parse_all(&composed)
        .filter_map(|payload| match payload {
            Ok(Payload::ComponentSection { unchecked_range: range, .. }) => {
                let range = range.start as usize..range.end as usize;
                Some((services.iter().rposition(|(_, bytes)| composed.get(range.clone()) == Some(bytes))?, range))
            }
            _ => None,
        })
        .collect();
    Ok((composed, layout))
}

fn register(graph: &mut CompositionGraph, name: &str, bytes: Vec<u8>) -> Result<PackageId, String> {
    let package = Package::from_bytes(name, None, bytes, graph.types_mut()).map_err(|error| format!("{error:#}"))?;
    graph.register_package(package).map_err(explain)
}

/// An error with all its causes.
fn explain(error: impl std::error::Error) -> String {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

struct Linking<'a> {
    graph: CompositionGraph,
    services: Vec<(&'a str, PackageId)>,
    instances: HashMap<usize, NodeId>,
    /// The services whose imports are being served. None of them can serve those, which would be a cycle.
    in_progress: Vec<usize>,
}

impl Linking<'_> {
    fn link_case(&mut self, case: PackageId) -> Result<Vec<u8>, String> {
        let instance = self.instantiate(case, None)?;
        let exports: Vec<String> = self.graph.types()[self.graph[case].ty()].exports.keys().cloned().collect();
        for name in exports {
            let export = self.graph.alias_instance_export(instance, &name).map_err(explain)?;
            self.graph.export(export, name).map_err(explain)?;
        }
        self.graph
            .encode(EncodeOptions::default())
            .map_err(|error| format!("the case and its services do not fit together: {}", explain(error)))
    }

    /// Instantiates the case, or the service at index `service`, after the services that it imports.
    fn instantiate(&mut self, package: PackageId, service: Option<usize>) -> Result<NodeId, String> {
        let importer = service.map_or("the case".to_owned(), |index| format!("service {}", self.services[index].0));
        let instance = self.graph.instantiate(package);
        let imports: Vec<(String, ItemKind)> =
            self.graph.types()[self.graph[package].ty()].imports.clone().into_iter().collect();
        for (import, kind) in imports {
            if import.starts_with(PACKAGE) {
                if service.is_some() {
                    return Err(format!("{importer} imports {import}, but a service cannot report results"));
                }
            } else if let Some(index) = service.filter(|_| import.starts_with("wasi:config/")) {
                let settings = self.graph.import(settings_import(index), kind).map_err(explain)?;
                self.graph.set_instantiation_argument(instance, &import, settings).map_err(explain)?;
            } else if let Some((index, export)) = self.provider(&import) {
                let provider = self.service_instance(index)?;
                let export = self.graph.alias_instance_export(provider, &export).map_err(explain)?;
                self.graph.set_instantiation_argument(instance, &import, export).map_err(|error| {
                    format!(
                        "service {} does not fit the import {import} of {importer}: {}\n\
                         Build both from the same WIT, or add a <service> that fits.",
                        self.services[index].0,
                        explain(error)
                    )
                })?;
            }
        }
        Ok(instance)
    }

    /// The last service that exports what `import` names, and its name for that.
    fn provider(&self, import: &str) -> Option<(usize, String)> {
        let mut candidates = self.services.iter().enumerate().filter(|(index, _)| !self.in_progress.contains(index));
        let export_of = |package: PackageId| {
            let exports = &self.graph.types()[self.graph[package].ty()].exports;
            exports.keys().find(|export| are_semver_compatible(export, import)).cloned()
        };
        let (index, (_, package)) = candidates.rfind(|(_, (_, package))| export_of(*package).is_some())?;
        Some((index, export_of(*package)?))
    }

    fn service_instance(&mut self, index: usize) -> Result<NodeId, String> {
        if let Some(&instance) = self.instances.get(&index) {
            return Ok(instance);
        }
        self.in_progress.push(index);
        let instance = self.instantiate(self.services[index].1, Some(index))?;
        self.in_progress.pop();
        self.instances.insert(index, instance);
        Ok(instance)
    }
}
