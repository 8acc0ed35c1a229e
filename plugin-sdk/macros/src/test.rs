//! Turns `#[test]` functions into segments of a group's index.

use crate::attributes::{self, Row, Rows};
use crate::endings;
use crate::item::Item;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use std::collections::HashSet;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, FnArg, Result, ReturnType, Signature, Type};

/// How many tests share a function that picks one by its index. The compiler is slow on larger ones.
const CHUNK: usize = 256;

/// One test: a function, or one of its written rows.
pub struct Entry {
    record: TokenStream,
    call: TokenStream,
    /// Where it asks for the fixture.
    fixture: Option<Span>,
}

pub enum Tests {
    Written(Vec<Entry>),
    Computed(Entry, Box<Rows>),
}

/// Takes our attributes off a `#[test]` function, and gives its name and its tests.
pub fn read(item: &mut Item) -> Result<(Ident, Tests)> {
    let signature = item.function("test")?;
    let details = attributes::details(item)?;
    let written = item.take("row").iter().map(|row| row.parse_args()).collect::<Result<Vec<Row>>>()?;
    let computed = item.take_one("rows")?.map(|rows| rows.parse_args::<Rows>()).transpose()?;
    endings::in_test(item);

    let tests = match computed {
        Some(_) if !written.is_empty() => {
            return Err(Error::new(signature.ident.span(), "a test has either #[row]s or #[rows], not both"));
        }
        Some(rows) => {
            let index = quote_spanned!(Span::call_site().located_at(signature.inputs.span())=> __index as usize);
            Tests::Computed(entry(&signature, &details, vec![index], signature.inputs.span())?, Box::new(rows))
        }
        None if written.is_empty() => {
            Tests::Written(vec![entry(&signature, &details, vec![], signature.inputs.span())?])
        }
        None => {
            let mut names = HashSet::new();
            let entries = written.iter().map(|Row { name, arguments }| {
                if !names.insert(name.value()) {
                    return Err(Error::new(name.span(), "another row has this name"));
                }
                let details = [&details[..], &[quote!(row: Some(#name))]].concat();
                entry(&signature, &details, arguments.iter().map(ToTokens::to_token_stream).collect(), name.span())
            });
            Tests::Written(entries.collect::<Result<_>>()?)
        }
    };
    Ok((signature.ident, tests))
}

fn entry(signature: &Signature, details: &[TokenStream], mut arguments: Vec<TokenStream>, at: Span) -> Result<Entry> {
    let mut fixture = None;
    if signature.inputs.len() == arguments.len() + 1
        && let Some(FnArg::Typed(first)) = signature.inputs.first()
        && let Type::Reference(_) | Type::Group(_) = *first.ty
    {
        let span = first.ty.span();
        let name = fixture_name(span);
        arguments.insert(0, quote_spanned!(span=> &mut *#name));
        fixture = Some(span);
    }
    if signature.inputs.len() != arguments.len() {
        let message = "a test takes a reference to the fixture, if it wants one, and then its row: the values of a \
                       #[row], or the `usize` index of one of #[rows]";
        return Err(Error::new(at, message));
    }
    let name = &signature.ident;
    let call = ended(signature, quote_spanned!(name.span()=> #name(#(#arguments),*)));
    Ok(Entry { record: record(name, details), call, fixture })
}

/// Shown at the user's line, but one variable even if a `macro_rules!` wrote that line.
fn fixture_name(at: Span) -> Ident {
    Ident::new("__fixture", Span::call_site().located_at(at))
}

/// A statement that makes the call, and records the error that it may return.
pub fn ended(signature: &Signature, call: TokenStream) -> TokenStream {
    match &signature.output {
        ReturnType::Default => quote!(#call;),
        ReturnType::Type(_, returned) => {
            quote_spanned!(returned.span()=> <#returned as __sdk::Ending<()>>::end(#call);)
        }
    }
}

/// A `Test` constant.
pub fn record(name: &Ident, details: &[TokenStream]) -> TokenStream {
    let line = Literal::usize_unsuffixed(name.span().unwrap().line());
    let name = name.unraw().to_string();
    let details = match details {
        [] => quote!(__sdk::Details::NONE),
        _ => quote!(__sdk::Details { #(#details,)* ..__sdk::Details::NONE }),
    };
    quote!(__sdk::Test { name: #name, line: #line, details: &#details })
}

/// Writes the functions and constants that segments point to.
pub struct Writer {
    /// The module that holds the fixture.
    pub fixture_home: TokenStream,
    pub items: Vec<TokenStream>,
}

impl Writer {
    /// The segments for some tests that exist if `cfg`, an attribute or nothing, holds.
    pub fn segments(&mut self, tests: Tests, cfg: &TokenStream) -> Vec<TokenStream> {
        match tests {
            Tests::Written(entries) => entries.chunks(CHUNK).map(|chunk| self.written(chunk, cfg)).collect(),
            Tests::Computed(entry, rows) => vec![self.computed(&entry, &rows, cfg)],
        }
    }

    fn written(&mut self, entries: &[Entry], cfg: &TokenStream) -> TokenStream {
        let indexes = (0..entries.len()).map(Literal::usize_unsuffixed);
        let calls = entries.iter().map(|entry| &entry.call);
        let run =
            self.runner(entries, cfg, quote!(match __index { #(#indexes => { #calls })* _ => ::core::unreachable!() }));
        let tests = format_ident!("__TEEBOX_TESTS_{}", self.items.len());
        let records = entries.iter().map(|entry| &entry.record);
        self.items.push(quote!(#cfg const #tests: &[__sdk::Test] = &[#(#records),*];));
        quote!(#cfg __sdk::Segment::Tests { tests: #tests, run: #run })
    }

    fn computed(&mut self, entry: &Entry, Rows { count, name }: &Rows, cfg: &TokenStream) -> TokenStream {
        let (record, call) = (&entry.record, &entry.call);
        let run = self.runner(std::slice::from_ref(entry), cfg, call.clone());
        let name = name.as_ref().map_or(quote!(|index| index), ToTokens::to_token_stream);
        self.items.push(quote_spanned! {count.span()=>
            #cfg const _: () = { let count: usize = #count; ::core::assert!(count > 0, "this table has no rows") };
        });
        quote! {
            #cfg __sdk::Segment::Rows {
                test: #record,
                count: #count,
                name: |index| __sdk::row_name(index, #name),
                run: #run,
            }
        }
    }

    fn runner(&mut self, entries: &[Entry], cfg: &TokenStream, body: TokenStream) -> Ident {
        let fixture = entries.iter().find_map(|entry| entry.fixture).map(|span| {
            let (name, home) = (fixture_name(span), &self.fixture_home);
            quote_spanned!(span=> let mut #name = __sdk::Fixture::borrow(&#home::__TEEBOX_FIXTURE);)
        });
        let run = format_ident!("__teebox_run_{}", self.items.len());
        self.items.push(quote!(#cfg #[allow(clippy::all)] fn #run(__index: u32) { #fixture #body }));
        run
    }
}
