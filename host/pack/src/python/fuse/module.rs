//! Writes the instances of several core modules as one module.

use super::graph::{Graph, Instance, Item, Space};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::convert::Infallible;
use wasm_encoder::reencode::{Error, Reencode};
use wasm_encoder::{
    CodeSection, ConstExpr, DataCountSection, DataSection, ElementSection, Encode, EntityType, ExportSection,
    FunctionSection, GlobalSection, ImportSection, MemorySection, Module, NameMap, NameSection, TableSection,
    TypeSection,
};
use wasmparser::{KnownCustom, Name, Operator, Parser, Payload};

/// Imports and exports are named by their places in these lists.
pub fn fuse(graph: &Graph, imports: &[Item], exports: &[Item]) -> Option<Vec<u8>> {
    let all: BTreeSet<_> = graph.fused().flat_map(|instance| instance.items.iter().flatten()).copied().collect();
    let mut counts = [0; 4];
    let number = |item: Item| {
        counts[item.space() as usize] += 1;
        (item, counts[item.space() as usize] - 1)
    };
    let numbers: HashMap<_, _> = all.into_iter().map(number).collect();

    let (mut parts, mut constants) = (Parts::default(), Vec::new());
    for instance in graph.fused() {
        let mut mover = Mover {
            indices: instance.items.each_ref().map(|items| items.iter().map(|item| numbers[item]).collect()),
            first_type: parts.types.len(),
            first_element: parts.elements.len(),
            first_data: parts.data.len(),
            constants: &mut constants,
        };
        parts.add(instance, &mut mover).ok()?;
    }

    let (mut import_section, mut export_section) = (ImportSection::new(), ExportSection::new());
    for (name, item) in imports.iter().enumerate() {
        import_section.import("", &name.to_string(), *parts.import_types.get(item)?);
    }
    for (name, item) in exports.iter().enumerate() {
        export_section.export(&name.to_string(), item.space().into(), *numbers.get(item)?);
    }
    let (mut names, mut function_names) = (NameSection::new(), NameMap::new());
    parts.names.iter().for_each(|(index, name)| function_names.append(*index, name));
    names.functions(&function_names);

    let mut module = Module::new();
    module.section(&parts.types).section(&import_section).section(&parts.functions).section(&parts.tables);
    module.section(&parts.memories).section(&parts.globals).section(&export_section).section(&parts.elements);
    module
        .section(&DataCountSection { count: parts.data.len() })
        .section(&parts.code)
        .section(&parts.data)
        .section(&names);
    Some(module.finish())
}

#[derive(Default)]
struct Parts<'a> {
    types: TypeSection,
    import_types: HashMap<Item, EntityType>,
    functions: FunctionSection,
    tables: TableSection,
    memories: MemorySection,
    globals: GlobalSection,
    elements: ElementSection,
    code: CodeSection,
    data: DataSection,
    names: BTreeMap<u32, &'a str>,
}

impl<'a> Parts<'a> {
    fn add(&mut self, instance: &Instance<'a>, mover: &mut Mover) -> Result<(), Error> {
        for (import, item) in &instance.imports {
            self.import_types.insert(*item, mover.entity_type(import.ty)?);
        }
        for payload in Parser::new(0).parse_all(instance.module) {
            match payload? {
                Payload::TypeSection(section) => mover.parse_type_section(&mut self.types, section)?,
                Payload::FunctionSection(section) => mover.parse_function_section(&mut self.functions, section)?,
                Payload::TableSection(section) => mover.parse_table_section(&mut self.tables, section)?,
                Payload::MemorySection(section) => mover.parse_memory_section(&mut self.memories, section)?,
                Payload::GlobalSection(section) => {
                    for global in section {
                        let global = global?;
                        let value = mover.constant(&global.init_expr)?;
                        self.globals.global(mover.global_type(global.ty)?, &ConstExpr::raw(value.clone()));
                        mover.constants.push(value);
                    }
                }
                Payload::ElementSection(section) => mover.parse_element_section(&mut self.elements, section)?,
                Payload::CodeSectionEntry(body) => mover.parse_function_body(&mut self.code, body)?,
                Payload::DataSection(section) => mover.parse_data_section(&mut self.data, section)?,
                Payload::CustomSection(section) => {
                    let KnownCustom::Name(names) = section.as_known() else { continue };
                    for subsection in names {
                        let Name::Function(functions) = subsection? else { continue };
                        for naming in functions.into_iter().flatten() {
                            self.names.entry(mover.function_index(naming.index)?).or_insert(naming.name);
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Gives the indices of one instance their places in the fused module.
struct Mover<'a> {
    indices: [Vec<u32>; 4],
    first_type: u32,
    first_element: u32,
    first_data: u32,
    /// The code for the initial value of each global so far.
    constants: &'a mut Vec<Vec<u8>>,
}

impl Mover<'_> {
    /// An index out of range stays so, and fails validation.
    fn index(&self, space: Space, index: u32) -> Result<u32, Error> {
        Ok(self.indices[space as usize].get(index as usize).copied().unwrap_or(u32::MAX))
    }

    /// Puts the values of globals in their place. It is this that makes the table's offsets constant.
    fn constant(&mut self, expression: &wasmparser::ConstExpr) -> Result<Vec<u8>, Error> {
        let mut code = Vec::new();
        for operator in expression.get_operators_reader() {
            match operator? {
                Operator::End => {}
                Operator::GlobalGet { global_index } => {
                    let global = self.global_index(global_index)? as usize;
                    code.extend(self.constants.get(global).ok_or(Error::InvalidConstExpr)?);
                }
                other => self.instruction(other)?.encode(&mut code),
            }
        }
        Ok(code)
    }
}

impl Reencode for Mover<'_> {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, Error> {
        self.index(Space::Function, index)
    }

    fn table_index(&mut self, index: u32) -> Result<u32, Error> {
        self.index(Space::Table, index)
    }

    fn memory_index(&mut self, index: u32) -> Result<u32, Error> {
        self.index(Space::Memory, index)
    }

    fn global_index(&mut self, index: u32) -> Result<u32, Error> {
        self.index(Space::Global, index)
    }

    fn type_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.first_type + index)
    }

    fn element_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.first_element + index)
    }

    fn data_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.first_data + index)
    }

    fn const_expr(&mut self, expression: wasmparser::ConstExpr) -> Result<ConstExpr, Error> {
        self.constant(&expression).map(ConstExpr::raw)
    }
}
