//! The attributes that describe a test.

use crate::item::Item;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, ExprArray, Ident, LitStr, Meta, Result, Token};

pub const OF_TESTS: [&str; 6] = ["ignore", "should_panic", "time_limit", "purpose", "row", "rows"];

/// Takes the attributes off a test, and gives them as fields of `Details`.
pub fn details(item: &mut Item) -> Result<Vec<TokenStream>> {
    let mut fields = Vec::new();
    let docs = item.attributes.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let docs: Vec<_> = docs.filter_map(|doc| Some(&doc.meta.require_name_value().ok()?.value)).collect();
    if !docs.is_empty() {
        fields.push(quote!(description: ::core::concat!(#(#docs, "\n"),*)));
    }
    if let Some(ignore) = item.take_one("ignore")? {
        let reason = if let Meta::Path(_) = ignore.meta { "ignored".into() } else { text(&ignore)?.value() };
        fields.push(quote!(ignored: Some(#reason)));
    }
    if let Some(attribute) = item.take_one("should_panic")? {
        let expected = expected_panic(&attribute)?;
        fields.push(quote!(should_panic: Some(#expected)));
    }
    if let Some(attribute) = item.take_one("time_limit")? {
        let limit = text(&attribute)?;
        let refusal =
            || Error::new(limit.span(), "a time limit is a whole number above 0 with ms, s, m or h: \"500ms\"");
        let milliseconds = milliseconds(&limit.value()).ok_or_else(refusal)?;
        fields.push(quote!(time_limit_ms: Some(#milliseconds)));
    }
    if let Some(attribute) = item.take_one("purpose")? {
        let purpose = purpose(&attribute)?;
        fields.push(quote!(purpose: Some(&__sdk::Purpose { #(#purpose,)* ..__sdk::Purpose::NONE })));
    }
    Ok(fields)
}

fn text(attribute: &Attribute) -> Result<LitStr> {
    syn::parse2(attribute.meta.require_name_value()?.value.to_token_stream())
}

fn expected_panic(attribute: &Attribute) -> Result<String> {
    let mut expected = String::new();
    match attribute.meta {
        Meta::Path(_) => {}
        Meta::NameValue(_) => expected = text(attribute)?.value(),
        Meta::List(_) => attribute.parse_nested_meta(|option| {
            if !option.path.is_ident("expected") {
                return Err(option.error("write #[should_panic(expected = \"part of the message\")]"));
            }
            expected = option.value()?.parse::<LitStr>()?.value();
            Ok(())
        })?,
    }
    Ok(expected)
}

fn milliseconds(text: &str) -> Option<u64> {
    let (number, unit) = text.split_at(text.find(|character: char| !character.is_ascii_digit())?);
    let (_, factor) = [("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000)]
        .into_iter()
        .find(|(name, _)| *name == unit.trim_start())?;
    number.parse::<u64>().ok()?.checked_mul(factor).filter(|&limit| limit > 0)
}

fn purpose(attribute: &Attribute) -> Result<Vec<TokenStream>> {
    let mut fields = Vec::new();
    attribute.parse_nested_meta(|option| {
        let key = option.path.require_ident()?;
        let value = match key.to_string().as_str() {
            "id" | "text" | "group" | "select" => option.value()?.parse::<Expr>()?.into_token_stream(),
            "covers" => option.value()?.parse::<ExprArray>().map(|statements| quote!(&#statements))?,
            "bit" => quote!(true),
            _ => return Err(option.error("a purpose has `id`, `text`, `group`, `covers`, `select` and `bit`")),
        };
        fields.push(quote!(#key: #value));
        Ok(())
    })?;
    Ok(fields)
}

/// `#[row(name: arguments…)]`
pub struct Row {
    pub name: LitStr,
    pub arguments: Punctuated<Expr, Token![,]>,
}

impl Parse for Row {
    fn parse(input: ParseStream) -> Result<Self> {
        if !(input.peek(LitStr) || input.peek(Ident::peek_any)) || !input.peek2(Token![:]) {
            return Err(input.error("a row begins with its name: #[row(small: 1, 2)]"));
        }
        let name = match input.parse()? {
            Some(name) => name,
            None => Ident::parse_any(input).map(|name| LitStr::new(&name.unraw().to_string(), name.span()))?,
        };
        input.parse::<Token![:]>()?;
        Ok(Self { name, arguments: Punctuated::parse_terminated(input)? })
    }
}

/// `#[rows(COUNT, name = |n| …)]`
pub struct Rows {
    pub count: Expr,
    pub name: Option<Expr>,
}

impl Parse for Rows {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut rows = Self { count: input.parse()?, name: None };
        if input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let key: Ident = input.parse()?;
            if key != "name" {
                return Err(Error::new(key.span(), "write #[rows(COUNT, name = |n| …)]"));
            }
            input.parse::<Token![=]>()?;
            rows.name = Some(input.parse()?);
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(rows)
    }
}

/// The predicates of an item's `#[cfg]`s as one, if it has any.
pub fn condition(item: &Item) -> Result<Option<TokenStream>> {
    let mut predicates = Vec::new();
    for attribute in item.attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")) {
        let predicate = &attribute.meta.require_list()?.tokens;
        if predicate.to_string() == "test" {
            return Err(Error::new_spanned(attribute, "a case is not built with cfg(test); remove this attribute"));
        }
        predicates.push(predicate);
    }
    Ok(match predicates.as_slice() {
        [] => None,
        [only] => Some(quote!(#only)),
        all => Some(quote!(all(#(#all),*))),
    })
}

/// Refuses what the compiler would accept and then ignore.
pub fn refuse_misplaced(item: &Item) -> Result<()> {
    for attribute in &item.attributes {
        let name = attribute.path().segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        let refusal = if name == "test" {
            "teebox runs only a plain #[test]".into()
        } else if name == "cfg_attr" && applies_ours(attribute) {
            "#[cfg_attr] cannot apply the attributes of a test; use #[cfg] or skip!".into()
        } else if OF_TESTS.contains(&name.as_str()) {
            format!("#[{name}] belongs on a #[test]")
        } else {
            continue;
        };
        return Err(Error::new_spanned(attribute, refusal));
    }
    Ok(())
}

fn applies_ours(cfg_attr: &Attribute) -> bool {
    let parts = cfg_attr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).unwrap_or_default();
    let ours = || OF_TESTS.iter().chain(&["test", "setup", "teardown", "group"]);
    parts.iter().skip(1).any(|applied| ours().any(|name| applied.path().is_ident(name)))
}
