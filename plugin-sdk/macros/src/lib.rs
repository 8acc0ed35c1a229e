//! The attributes of `teebox-sdk`. Use them through that crate.

mod attributes;
mod case;
mod endings;
mod group;
mod item;
mod strays;
mod test;

use proc_macro::TokenStream;
use syn::Error;

/// Makes a module the crate's test case.
///
/// In it stand `#[setup]`, `#[teardown]`, `#[test]`s, modules with more tests, and `#[group] use crate::module;` for
/// the groups in other files. A conformance suite names its forms: `#[case(proformas = PROFORMAS)]`.
///
/// A test may have `#[ignore = "why"]`, `#[should_panic(expected = "…")]`, `#[time_limit = "500ms"]`,
/// `#[row(name: arguments…)]`, `#[rows(COUNT, name = |n| …)]` and `#[purpose(…)]`.
#[proc_macro_attribute]
pub fn case(arguments: TokenStream, module: TokenStream) -> TokenStream {
    case::expand(arguments.into(), module.into()).unwrap_or_else(Error::into_compile_error).into()
}

/// Makes a module the group of tests of its file. The case lists it with `#[group] use crate::file;`.
#[proc_macro_attribute]
pub fn group(arguments: TokenStream, module: TokenStream) -> TokenStream {
    group::expand_file(arguments.into(), module.into()).unwrap_or_else(Error::into_compile_error).into()
}

/// Takes the place of `#[test]` inside a case, where it meets the tests that `#[case]` could not see.
#[proc_macro_attribute]
pub fn stray_test(_: TokenStream, _: TokenStream) -> TokenStream {
    Error::new(proc_macro2::Span::call_site(), strays::HIDDEN).into_compile_error().into()
}
