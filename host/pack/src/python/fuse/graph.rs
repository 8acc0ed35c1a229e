//! Which core item each import and alias of a component stands for.

use super::Renumber;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use wasm_encoder::reencode::ReencodeComponent;
use wasm_encoder::{CanonicalFunctionSection, ExportKind};
use wasmparser::{CanonicalFunction, ComponentAlias, ComponentType, ExternalKind, Import, Parser, Payload};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Space {
    Function,
    Table,
    Memory,
    Global,
}

/// Sorted as the fused module numbers them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Item {
    /// The core function that a canonical function makes, by its place in [`Graph::canons`].
    Canon(usize),
    Defined {
        instance: usize,
        space: Space,
        index: usize,
    },
}

pub struct Canon {
    /// Whether it makes a core function, as all but `lift` do.
    pub is_core: bool,
    /// Its memory, allocator and the like.
    pub uses: Vec<Item>,
}

/// An instance of a core module.
pub struct Instance<'a> {
    pub module: &'a [u8],
    pub imports: Vec<(Import<'a>, Item)>,
    /// What its indices mean, for each [`Space`].
    pub items: [Vec<Item>; 4],
    /// It imports a canonical function that needs the fused module, and so cannot be part of it.
    pub is_late: bool,
}

#[derive(Default)]
pub struct Graph<'a> {
    pub instances: Vec<Instance<'a>>,
    pub canons: Vec<Canon>,
    /// What the component's core indices mean, for each [`Space`].
    pub items: [Vec<Item>; 4],
}

type Exports<'a> = HashMap<&'a str, Item>;

impl<'a> Graph<'a> {
    pub fn read(component: &'a [u8]) -> Option<Self> {
        let (mut graph, mut modules, mut exports) = (Graph::default(), Vec::new(), Vec::<Exports>::new());
        for payload in top_level(component) {
            match payload.ok()? {
                Payload::ModuleSection { unchecked_range, .. } => modules.push(slice(component, unchecked_range)?),
                Payload::InstanceSection(section) => {
                    for instance in section {
                        exports.push(match instance.ok()? {
                            wasmparser::Instance::FromExports(items) => exported(&graph.items, items)?,
                            wasmparser::Instance::Instantiate { module_index, args } => {
                                let argument = |import: &Import| {
                                    let from = args.iter().find(|argument| argument.name == import.module)?;
                                    exports.get(from.index as usize)?.get(import.name).copied()
                                };
                                graph.add_instance(modules.get(module_index as usize)?, argument)?
                            }
                        });
                    }
                }
                Payload::ComponentAliasSection(section) => {
                    for alias in section {
                        if let ComponentAlias::CoreInstanceExport { instance_index, name, .. } = alias.ok()? {
                            let item = *exports.get(instance_index as usize)?.get(name)?;
                            graph.items[item.space() as usize].push(item);
                        }
                    }
                }
                // A destructor is a core function that is needed before the fused module can be there.
                Payload::ComponentTypeSection(section) if section.clone().into_iter().any(has_destructor) => {
                    return None;
                }
                Payload::ComponentCanonicalSection(section) => {
                    section.into_iter().try_for_each(|function| graph.add_canon(function.ok()?))?;
                }
                _ => {}
            }
        }
        Some(graph)
    }

    fn add_canon(&mut self, function: CanonicalFunction) -> Option<()> {
        let (is_core, mut uses) = (!matches!(function, CanonicalFunction::Lift { .. }), Vec::new());
        let mut recorder = Renumber(|space: Space, index: u32| {
            uses.extend(self.items[space as usize].get(index as usize));
            Some(index)
        });
        recorder.parse_component_canonical(&mut CanonicalFunctionSection::new(), function).ok()?;
        if is_core {
            self.items[Space::Function as usize].push(Item::Canon(self.canons.len()));
        }
        self.canons.push(Canon { is_core, uses });
        Some(())
    }

    fn add_instance(&mut self, module: &'a [u8], argument: impl Fn(&Import) -> Option<Item>) -> Option<Exports<'a>> {
        let (mut imports, mut items, mut exports) = (Vec::new(), <[Vec<Item>; 4]>::default(), Exports::new());
        let instance = self.instances.len();
        for payload in Parser::new(0).parse_all(module) {
            let mut define = |space: Space, count: u32| {
                items[space as usize].extend((0..count as usize).map(|index| Item::Defined { instance, space, index }));
            };
            match payload.ok()? {
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        let import = import.ok()?;
                        let item = argument(&import)?;
                        items[item.space() as usize].push(item);
                        imports.push((import, item));
                    }
                }
                Payload::FunctionSection(section) => define(Space::Function, section.count()),
                Payload::TableSection(section) => define(Space::Table, section.count()),
                Payload::MemorySection(section) => define(Space::Memory, section.count()),
                Payload::GlobalSection(section) => define(Space::Global, section.count()),
                Payload::ExportSection(section) => {
                    exports = exported(&items, section.into_iter().collect::<Result<Vec<_>, _>>().ok()?)?;
                }
                // Fusing changes the order of instantiation, which only a start function could notice.
                Payload::StartSection { .. } | Payload::TagSection(_) => return None,
                _ => {}
            }
        }
        let is_late = imports.iter().any(|(_, item)| match *item {
            Item::Canon(number) => !self.canons[number].uses.is_empty(),
            Item::Defined { instance, .. } => self.instances[instance].is_late,
        });
        self.instances.push(Instance { module, imports, items, is_late });
        Some(exports)
    }

    pub fn fused(&self) -> impl Iterator<Item = &Instance<'a>> {
        self.instances.iter().filter(|instance| !instance.is_late)
    }

    pub fn fused_imports(&self) -> Vec<Item> {
        let imported = self.fused().flat_map(|instance| &instance.imports).map(|(_, item)| *item);
        imported.filter(|item| matches!(item, Item::Canon(_))).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn fused_exports(&self) -> Vec<Item> {
        let late = self.instances.iter().filter(|instance| instance.is_late);
        let imported = late.flat_map(|instance| &instance.imports).map(|(_, item)| item);
        let used = imported.chain(self.canons.iter().flat_map(|canon| &canon.uses)).copied();
        used.filter(|item| matches!(item, Item::Defined { .. })).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

fn has_destructor(ty: wasmparser::Result<ComponentType>) -> bool {
    matches!(ty, Ok(ComponentType::Resource { dtor: Some(_), .. }))
}

fn exported<'a>(items: &[Vec<Item>; 4], list: impl IntoIterator<Item = wasmparser::Export<'a>>) -> Option<Exports<'a>> {
    let entry = |export: wasmparser::Export<'a>| {
        let space = match export.kind {
            ExternalKind::Func => Space::Function,
            ExternalKind::Table => Space::Table,
            ExternalKind::Memory => Space::Memory,
            ExternalKind::Global => Space::Global,
            _ => return None,
        };
        Some((export.name, *items[space as usize].get(export.index as usize)?))
    };
    list.into_iter().map(entry).collect()
}

/// The component's own sections, without those of what is nested in it.
pub fn top_level(component: &[u8]) -> impl Iterator<Item = wasmparser::Result<Payload<'_>>> {
    let mut depth = 0;
    Parser::new(0).parse_all(component).filter(move |payload| {
        let is_top = depth == 0;
        match payload {
            Ok(Payload::ModuleSection { .. } | Payload::ComponentSection { .. }) => depth += 1,
            Ok(Payload::End(_)) => depth -= 1,
            _ => {}
        }
        is_top || payload.is_err()
    })
}

pub fn slice(bytes: &[u8], range: Range<impl TryInto<usize>>) -> Option<&[u8]> {
    bytes.get(range.start.try_into().ok()?..range.end.try_into().ok()?)
}

impl Item {
    pub fn space(self) -> Space {
        match self {
            Item::Canon(_) => Space::Function,
            Item::Defined { space, .. } => space,
        }
    }
}

impl From<Space> for ExportKind {
    fn from(space: Space) -> Self {
        [ExportKind::Func, ExportKind::Table, ExportKind::Memory, ExportKind::Global][space as usize]
    }
}
