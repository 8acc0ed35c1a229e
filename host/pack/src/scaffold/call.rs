//! A first call to a service, in the names that wit-bindgen and componentize-py give its items.

use super::service::Imports;
use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use wit_parser::{Function, FunctionKind, Resolve, Type, TypeDef, TypeDefKind, TypeOwner, WorldKey};

const RUST_KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern false \
    final fn for if impl in let loop macro match mod move mut override priv pub ref return self static struct super \
    trait true try type typeof unsafe unsized use virtual where while yield";
const PYTHON_KEYWORDS: &str = "and as assert async await break class continue def del elif else except finally for from \
    global if import in is lambda nonlocal not or pass raise return try while with yield";

/// An expression. Where no function has arguments that can be made up, it names one, which still links the service.
pub fn in_rust(imports: &Imports) -> String {
    let resolve = &imports.resolve;
    let path = |interface: Option<&WorldKey>, function: &Function| {
        let module = interface.map(|key| rust_module(resolve, key)).unwrap_or_default();
        let resource = function.kind.resource().map(|id| type_name(&resolve.types[id]) + "::").unwrap_or_default();
        let name = if matches!(function.kind, FunctionKind::Constructor(_)) { "new" } else { function.item_name() };
        format!("bindings::{module}{resource}{}", identifier(name, RUST_KEYWORDS))
    };
    match first_callable(imports, |ty| rust_value(resolve, ty, true)) {
        (interface, function, Some(arguments)) => format!("{}({arguments})", path(interface, function)),
        (interface, function, None) => format!("std::hint::black_box({} as *const ())", path(interface, function)),
    }
}

/// An import statement and an expression.
pub fn in_python(imports: &Imports) -> (String, String) {
    let resolve = &imports.resolve;
    let (interface, function, arguments) = first_callable(imports, |ty| python_value(resolve, ty));
    let module = interface.map(|key| match key {
        WorldKey::Name(name) => identifier(name, PYTHON_KEYWORDS),
        WorldKey::Interface(id) => {
            identifier(resolve.interfaces[*id].name.as_deref().unwrap_or_default(), PYTHON_KEYWORDS)
        }
    });
    let import = module.as_ref().map_or("import wit_world as service".to_owned(), |module| {
        format!("from wit_world.imports import {module} as service")
    });
    let resource = function.kind.resource().map(|id| type_name(&resolve.types[id]));
    let is_constructor = matches!(function.kind, FunctionKind::Constructor(_));
    let name = (!is_constructor).then(|| identifier(function.item_name(), PYTHON_KEYWORDS));
    let path: Vec<_> = [Some("service".to_owned()), resource, name].into_iter().flatten().collect();
    (import, path.join(".") + &arguments.map(|arguments| format!("({arguments})")).unwrap_or_default())
}

/// The first function with arguments that `value` can make up, else the first of all.
fn first_callable(
    imports: &Imports,
    value: impl Fn(Type) -> Option<String>,
) -> (Option<&WorldKey>, &Function, Option<String>) {
    let calls = imports.functions().map(|(interface, function)| {
        (interface, function, joined(function.params.iter().map(|param| value(param.ty))))
    });
    calls.min_by_key(|(_, _, arguments)| arguments.is_none()).expect("a service has a function")
}

fn rust_module(resolve: &Resolve, key: &WorldKey) -> String {
    let names = match key {
        WorldKey::Name(name) => vec![name.as_str()],
        WorldKey::Interface(id) => {
            let interface = &resolve.interfaces[*id];
            let package = interface.package.map(|package| &resolve.packages[package].name);
            let package = package.into_iter().flat_map(|package| [package.namespace.as_str(), package.name.as_str()]);
            package.chain(interface.name.as_deref()).collect()
        }
    };
    names.into_iter().map(|name| identifier(name, RUST_KEYWORDS) + "::").collect()
}

/// An argument borrows what a field owns.
fn rust_value(resolve: &Resolve, ty: Type, is_argument: bool) -> Option<String> {
    let definition = match ty {
        Type::Id(id) => &resolve.types[id],
        Type::String if is_argument => return Some("\"a\"".to_owned()),
        Type::String => return Some("\"a\".to_owned()".to_owned()),
        Type::Char => return Some("'a'".to_owned()),
        Type::Bool => return Some("true".to_owned()),
        Type::F32 | Type::F64 => return Some("1.0".to_owned()),
        Type::ErrorContext => return None,
        _ => return Some("1".to_owned()),
    };
    let path = || match definition.owner {
        TypeOwner::Interface(id) if resolve.interfaces[id].name.is_some() => {
            Some(format!("bindings::{}{}", rust_module(resolve, &WorldKey::Interface(id)), type_name(definition)))
        }
        _ => None,
    };
    Some(match &definition.kind {
        TypeDefKind::Type(aliased) => rust_value(resolve, *aliased, is_argument)?,
        TypeDefKind::List(_) if is_argument && definition.name.is_none() => "&[]".to_owned(),
        TypeDefKind::List(_) if !is_argument => "Vec::new()".to_owned(),
        TypeDefKind::Option(_) => "None".to_owned(),
        TypeDefKind::Flags(_) => format!("{}::empty()", path()?),
        TypeDefKind::Enum(of) => format!("{}::{}", path()?, of.cases.first()?.name.to_upper_camel_case()),
        TypeDefKind::Record(of) => {
            let field =
                |name, ty| Some(format!("{}: {}", identifier(name, RUST_KEYWORDS), rust_value(resolve, ty, false)?));
            let fields = joined(of.fields.iter().map(|it| field(&it.name, it.ty)))?;
            format!("{}{} {{ {fields} }}", if is_argument && has_list(resolve, ty)? { "&" } else { "" }, path()?)
        }
        _ => return None,
    })
}

/// Decides whether wit-bindgen passes a record by reference. `None` where this cannot tell.
fn has_list(resolve: &Resolve, ty: Type) -> Option<bool> {
    let Type::Id(id) = ty else { return Some(ty == Type::String) };
    match &resolve.types[id].kind {
        TypeDefKind::List(_) => Some(true),
        TypeDefKind::Enum(_) | TypeDefKind::Flags(_) => Some(false),
        TypeDefKind::Type(inner) | TypeDefKind::Option(inner) => has_list(resolve, *inner),
        TypeDefKind::Record(of) => {
            of.fields.iter().try_fold(false, |any, field| Some(any | has_list(resolve, field.ty)?))
        }
        _ => None,
    }
}

fn python_value(resolve: &Resolve, ty: Type) -> Option<String> {
    let definition = match ty {
        Type::Id(id) => &resolve.types[id],
        Type::Bool => return Some("True".to_owned()),
        scalar => return rust_value(resolve, scalar, true),
    };
    Some(match &definition.kind {
        TypeDefKind::Type(aliased) if !matches!(aliased, Type::Id(_)) => python_value(resolve, *aliased)?,
        TypeDefKind::List(Type::U8) => "b\"a\"".to_owned(),
        TypeDefKind::List(_) => "[]".to_owned(),
        TypeDefKind::Option(_) => "None".to_owned(),
        TypeDefKind::Enum(of) => {
            format!("service.{}.{}", type_name(definition), of.cases.first()?.name.to_shouty_snake_case())
        }
        TypeDefKind::Record(of) => {
            let fields = joined(of.fields.iter().map(|field| python_value(resolve, field.ty)))?;
            format!("service.{}({fields})", type_name(definition))
        }
        _ => return None,
    })
}

fn joined(values: impl Iterator<Item = Option<String>>) -> Option<String> {
    Some(values.collect::<Option<Vec<_>>>()?.join(", "))
}

fn type_name(definition: &TypeDef) -> String {
    definition.name.as_deref().unwrap_or_default().to_upper_camel_case()
}

fn identifier(name: &str, keywords: &str) -> String {
    name.to_snake_case() + if keywords.split(' ').any(|keyword| keyword == name) { "_" } else { "" }
}
