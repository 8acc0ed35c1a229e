//! Fuses the core modules of a component into one.
//!
//! componentize-py links the interpreter dynamically: a dozen modules, which fill a shared table with thousands of
//! functions each time they are instantiated. That takes longer than a small test. In a single module the table is
//! constant, and wasmtime fills an entry only when it is first used.

mod graph;
mod module;

use graph::{Graph, Item, Space};
use std::collections::HashMap;
use std::convert::Infallible;
use wasm_encoder::reencode::{self, Reencode, ReencodeComponent};
use wasm_encoder::{
    Alias, CanonicalFunctionSection, Component, ComponentAliasSection, ComponentSectionId, InstanceSection, ModuleArg,
    RawSection,
};
use wasmparser::{CanonicalFunction, ComponentAlias, Payload, Validator};

/// The same component with fewer modules; `None` if it has a shape that this does not know.
pub fn fuse(component: &[u8]) -> Option<Vec<u8>> {
    let graph = Graph::read(component)?;
    let mut writer = Writer {
        graph: &graph,
        out: Component::new(),
        placed: HashMap::new(),
        counts: [0; 4],
        modules: 0,
        instances: 0,
    };
    let mut canons = graph.canons.iter().enumerate();
    for payload in graph::top_level(component) {
        match payload.ok()? {
            Payload::ComponentCanonicalSection(section) => {
                for function in section {
                    writer.canon(function.ok()?, canons.next()?)?;
                }
            }
            Payload::ComponentAliasSection(section) => {
                let mut aliases = ComponentAliasSection::new();
                for alias in section {
                    let alias = alias.ok()?;
                    if !matches!(alias, ComponentAlias::CoreInstanceExport { .. }) {
                        aliases.alias(reencode::RoundtripReencoder.component_alias(alias).ok()?);
                    }
                }
                writer.out.section(&aliases);
            }
            Payload::ModuleSection { .. } | Payload::InstanceSection(_) => {}
            // It names core items by their old numbers.
            Payload::CustomSection(section) if section.name() == "component-name" => {}
            other => {
                if let Some((id, range)) = other.as_section() {
                    writer.out.section(&RawSection { id, data: graph::slice(component, range)? });
                }
            }
        }
    }
    for instance in graph.instances.iter().filter(|instance| instance.is_late) {
        writer.instantiate(
            instance.module,
            instance.imports.iter().map(|(import, item)| (import.module, import.name, *item)),
        )?;
    }
    let fused = writer.out.finish();
    Validator::new().validate_all(&fused).is_ok().then_some(fused)
}

struct Writer<'a> {
    graph: &'a Graph<'a>,
    out: Component,
    /// The new index of each core item that the component can name so far.
    placed: HashMap<Item, u32>,
    counts: [u32; 4],
    modules: u32,
    instances: u32,
}

impl Writer<'_> {
    fn place(&mut self, item: Item) {
        let count = &mut self.counts[item.space() as usize];
        self.placed.insert(item, *count);
        *count += 1;
    }

    /// The fused module goes in as late as it can, after the canonical functions that it imports.
    fn canon(&mut self, function: CanonicalFunction, (number, canon): (usize, &graph::Canon)) -> Option<()> {
        if !canon.uses.is_empty() && self.modules == 0 {
            self.add_fused_module()?;
        }
        let mut section = CanonicalFunctionSection::new();
        let mut renumber = Renumber(|space: Space, index: u32| {
            self.placed.get(self.graph.items[space as usize].get(index as usize)?).copied()
        });
        renumber.parse_component_canonical(&mut section, function).ok()?;
        self.out.section(&section);
        if canon.is_core {
            self.place(Item::Canon(number));
        }
        Some(())
    }

    fn add_fused_module(&mut self) -> Option<()> {
        let (imports, exports) = (self.graph.fused_imports(), self.graph.fused_exports());
        let names: Vec<_> = (0..imports.len().max(exports.len())).map(|number| number.to_string()).collect();
        let module = module::fuse(self.graph, &imports, &exports)?;
        let instance =
            self.instantiate(&module, imports.iter().zip(&names).map(|(item, name)| ("", name.as_str(), *item)))?;
        let mut aliases = ComponentAliasSection::new();
        for (item, name) in exports.iter().zip(&names) {
            aliases.alias(Alias::CoreInstanceExport { instance, kind: item.space().into(), name });
            self.place(*item);
        }
        self.out.section(&aliases);
        Some(())
    }

    /// Gives the index of the new instance.
    fn instantiate<'n>(
        &mut self,
        module: &[u8],
        imports: impl Iterator<Item = (&'n str, &'n str, Item)>,
    ) -> Option<u32> {
        let mut by_module = std::collections::BTreeMap::<_, Vec<_>>::new();
        for (from, name, item) in imports {
            by_module.entry(from).or_default().push((name, item.space().into(), *self.placed.get(&item)?));
        }
        let mut section = InstanceSection::new();
        let mut arguments = Vec::new();
        for (from, items) in by_module {
            arguments.push((from, ModuleArg::Instance(self.instances + section.len())));
            section.export_items(items);
        }
        section.instantiate(self.modules, arguments);
        self.out.section(&RawSection { id: ComponentSectionId::CoreModule.into(), data: module }).section(&section);
        self.modules += 1;
        self.instances += section.len();
        Some(self.instances - 1)
    }
}

/// Rewrites the core indices in a canonical function. One that has no answer gets an index that fails validation.
struct Renumber<F>(F);

impl<F: FnMut(Space, u32) -> Option<u32>> Reencode for Renumber<F> {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, reencode::Error> {
        Ok(self.0(Space::Function, index).unwrap_or(u32::MAX))
    }

    fn memory_index(&mut self, index: u32) -> Result<u32, reencode::Error> {
        Ok(self.0(Space::Memory, index).unwrap_or(u32::MAX))
    }
}

impl<F: FnMut(Space, u32) -> Option<u32>> ReencodeComponent for Renumber<F> {}
