//! What the runner for `#[test]` needs to know of the WIT contract. It cannot use wit-bindgen, which each user would
//! have to fetch and compile, but `repr(C)` lays types out as the component model does.

use crate::embedded::WIT;
use heck::{ToSnakeCase, ToUpperCamelCase};
use wit_component::StringEncoding;
use wit_parser::{Resolve, Type, TypeDefKind, WorldId};

pub struct Contract {
    resolve: Resolve,
    world: WorldId,
}

impl Contract {
    pub fn new() -> Self {
        let mut resolve = Resolve::new();
        let package = resolve.push_str("plugin.wit", WIT).expect("the contract is valid");
        let world = resolve.select_world(&[package], Some("case")).expect("the contract has this world");
        Contract { resolve, world }
    }

    /// The custom section from which the linker makes a component.
    pub fn world_section(&self) -> Vec<u8> {
        let section = wit_component::metadata::encode(&self.resolve, self.world, StringEncoding::UTF8, None);
        section.expect("the contract is valid")
    }

    /// The `types` interface in Rust.
    pub fn rust_types(&self) -> String {
        let types = self.resolve.interfaces.iter().find(|(_, interface)| interface.name.as_deref() == Some("types"));
        let types = &types.expect("the contract has this interface").1.types;
        types
            .iter()
            .map(|(name, id)| self.definition(&name.to_upper_camel_case(), &self.resolve.types[*id].kind))
            .collect()
    }

    fn definition(&self, name: &str, kind: &TypeDefKind) -> String {
        let case = |name: &str, payload: Option<Type>| {
            let payload = payload.map(|payload| format!("({})", self.rust_type(payload))).unwrap_or_default();
            format!("{}{payload},", name.to_upper_camel_case())
        };
        let (head, body): (_, String) = match kind {
            TypeDefKind::Record(record) => {
                let fields = record.fields.iter().map(|field| (field.name.to_snake_case(), self.rust_type(field.ty)));
                ("#[repr(C)] pub struct", fields.map(|(name, ty)| format!("pub r#{name}: {ty},")).collect())
            }
            TypeDefKind::Enum(of) => ("#[repr(u8)] pub enum", of.cases.iter().map(|it| case(&it.name, None)).collect()),
            TypeDefKind::Variant(of) => {
                ("#[repr(C, u8)] pub enum", of.cases.iter().map(|it| case(&it.name, it.ty)).collect())
            }
            other => unreachable!("the contract names no {}", other.as_str()),
        };
        format!("{head} {name} {{ {body} }}\n")
    }

    fn rust_type(&self, ty: Type) -> String {
        let definition = match ty {
            Type::Id(id) => &self.resolve.types[id],
            Type::String => return "Text".to_owned(),
            scalar => return format!("{scalar:?}").to_lowercase().replace('s', "i"),
        };
        match (&definition.name, &definition.kind) {
            (Some(name), _) => name.to_upper_camel_case(),
            (None, TypeDefKind::Option(item)) => format!("Maybe<{}>", self.rust_type(*item)),
            (None, TypeDefKind::List(item)) => format!("List<{}>", self.rust_type(*item)),
            (None, TypeDefKind::Tuple(of)) if of.types.iter().all(|item| *item == of.types[0]) => {
                format!("[{}; {}]", self.rust_type(of.types[0]), of.types.len())
            }
            (None, other) => unreachable!("the contract has no such {}", other.as_str()),
        }
    }
}
