//! Expands `#[case]`: a group, with the setup and teardown, exported as the component's suite.

use crate::group::Body;
use crate::item::Item;
use crate::{endings, strays, test};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Error, Expr, FnArg, Result, ReturnType, Type};

pub fn expand(arguments: TokenStream, module: TokenStream) -> Result<TokenStream> {
    let proformas = proformas(arguments)?;
    let mut module = Item::module(module, "case")?;
    crate::attributes::refuse_misplaced(&module)?;
    let name = module.module_name();
    let mut body = Body::read(&module, quote!(self), true)?;
    if !body.has_tests() {
        return Err(Error::new_spanned(name, "this case has no #[test]"));
    }
    let (setups, teardowns) = std::mem::take(&mut body.fixtures).into_iter().partition(|item| item.has("setup"));
    let (setup, teardown) = (only(setups, "setup")?, only(teardowns, "teardown")?);
    let has_setup = setup.is_some();
    let setup = setup.map_or_else(|| Ok(no_setup()), expand_setup)?;
    let (teardown_kind, teardown) = expand_teardown(teardown, has_setup)?;
    let body = body.finish();
    module.set_body(quote! {
        #body
        #setup
        #teardown
        pub(crate) enum __TeeboxCase {}
        impl __sdk::Case for __TeeboxCase {
            const TESTS: __sdk::Group = __TEEBOX_GROUP;
            const SETUP: bool = #has_setup;
            const TEARDOWN: __sdk::Teardown = #teardown_kind;
            const PROFORMAS: ::core::option::Option<::teebox_sdk::conformance::Proformas> = #proformas;
            fn setup() { __teebox_setup() }
            fn teardown() { __teebox_teardown() }
        }
    });
    let strays = strays::in_sources().map(Error::into_compile_error);
    Ok(quote! {
        #module
        #[allow(unused_imports)]
        use #name::__TEEBOX_FIXTURE;
        const _: () = {
            type Exported = ::teebox_sdk::__private::Exported<#name::__TeeboxCase>;
            #[cfg(target_family = "wasm")]
            ::teebox_sdk::__private::case_bindings::export_case_world!(
                Exported with_types_in ::teebox_sdk::__private::case_bindings
            );
            // Keeps the tests in use where the crate is checked for the host.
            let _: ::core::option::Option<Exported> = None;
        };
        #(#strays)*
    })
}

fn proformas(arguments: TokenStream) -> Result<TokenStream> {
    let mut proformas = quote!(None);
    let parser = syn::meta::parser(|option| {
        if !option.path.is_ident("proformas") {
            return Err(option.error("#[case] takes only `proformas = PROFORMAS`"));
        }
        let value: Expr = option.value()?.parse()?;
        // The name is meant as it is where the attribute stands, outside the module.
        proformas = quote!({ #[allow(unused_imports)] use super::*; Some(#value) });
        Ok(())
    });
    parser.parse2(arguments)?;
    Ok(proformas)
}

fn only(mut functions: Vec<Item>, role: &str) -> Result<Option<Item>> {
    match functions.get(1) {
        Some(second) => Err(Error::new_spanned(second.head(), format!("a case has only one #[{role}]"))),
        None => Ok(functions.pop()),
    }
}

fn fixture(of_type: TokenStream, make: TokenStream) -> TokenStream {
    quote! {
        type __TeeboxFixture = #of_type;
        ::std::thread_local! {
            #[allow(private_interfaces)]
            pub(crate) static __TEEBOX_FIXTURE: ::core::cell::Cell<::core::option::Option<__TeeboxFixture>> =
                const { ::core::cell::Cell::new(None) };
        }
        fn __teebox_setup() { __TEEBOX_FIXTURE.set(#make) }
    }
}

fn no_setup() -> TokenStream {
    fixture(quote!(__sdk::NoSetup), quote!(None))
}

fn expand_setup(mut setup: Item) -> Result<TokenStream> {
    let signature = setup.function("setup")?;
    if !signature.inputs.is_empty() {
        return Err(Error::new_spanned(signature.inputs, "a setup takes nothing"));
    }
    let name = &signature.ident;
    let returns = match &signature.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, returned) => returned.to_token_stream(),
    };
    let prepared = quote! {
        <#returns as __sdk::Prepared<{
            #[allow(unused_imports)]
            use __sdk::NotResult as _;
            __sdk::Probe::<#returns>::IS_RESULT
        }>>
    };
    let make = if endings::in_setup(&mut setup, name, &returns) {
        quote!(__sdk::Ending::end(#name()).and_then(#prepared::into_fixture))
    } else {
        quote!(#prepared::into_fixture(#name()))
    };
    let fixture = fixture(quote!(#prepared::Fixture), make);
    Ok(quote!(#setup #fixture))
}

/// The kind of the teardown, and its code. A fixture is dropped at teardown even if no function asks for it.
fn expand_teardown(teardown: Option<Item>, has_setup: bool) -> Result<(TokenStream, TokenStream)> {
    let drop_fixture = quote!(let _ = __TEEBOX_FIXTURE.take(););
    let Some(mut teardown) = teardown else {
        let kind = quote! {
            if ::core::mem::needs_drop::<__TeeboxFixture>() { __sdk::Teardown::Fixture } else { __sdk::Teardown::None }
        };
        return Ok((kind, quote!(fn __teebox_teardown() { #drop_fixture })));
    };
    let signature = teardown.function("teardown")?;
    endings::in_test(&mut teardown);
    let name = &signature.ident;
    let (kind, body) = match signature.inputs.iter().collect::<Vec<_>>()[..] {
        [] => {
            let call = test::ended(&signature, quote!(#name()));
            (quote!(Standalone), quote!(#drop_fixture #call))
        }
        [FnArg::Typed(parameter)] if has_setup => {
            let borrow = matches!(*parameter.ty, Type::Reference(_)).then(|| quote!(&mut));
            let argument = quote_spanned!(Span::call_site().located_at(parameter.ty.span())=> #borrow fixture);
            let call = test::ended(&signature, quote!(#name(#argument)));
            (quote!(Fixture), quote!(if let Some(mut fixture) = __TEEBOX_FIXTURE.take() { #call }))
        }
        _ => return Err(Error::new_spanned(signature.inputs, "a teardown takes what #[setup] made, or nothing")),
    };
    Ok((quote!(__sdk::Teardown::#kind), quote!(#teardown #[allow(unused_mut)] fn __teebox_teardown() { #body })))
}
