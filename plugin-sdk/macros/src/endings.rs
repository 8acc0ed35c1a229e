//! Lets `require!` and `skip!` end a test or setup in which they stand directly.
//!
//! Anywhere else those macros return a `teebox_sdk::Error`, and do not compile where they cannot.

use crate::item::Item;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Macro, parse_quote};

const MACROS: [&str; 4] = ["require", "require_eq", "skip", "inconclusive"];

/// Marks the macros, so that they return `()` or `Ok(())`.
pub fn in_test(item: &mut Item) {
    if let Some(body) = rewrite(item, false) {
        let statements = body.stmts;
        item.set_body(quote!(#(#statements)*));
    }
}

/// A setup that ends early has no fixture to return, so it is made to return a `teebox_sdk::Result` of what it
/// declares. Gives whether that was needed.
pub fn in_setup(item: &mut Item, name: &syn::Ident, returns: &TokenStream) -> bool {
    let Some(body) = rewrite(item, true) else { return false };
    item.head = quote!(fn #name() -> ::teebox_sdk::Result<#returns>).into_iter().collect();
    item.attributes.push(parse_quote!(#[allow(unreachable_code, clippy::diverging_sub_expression)]));
    item.set_body(quote!(let __made: #returns = #body; ::core::result::Result::Ok(__made)));
    true
}

/// The rewritten body, if one of the macros stands directly in it. A body that does not parse is left for the
/// compiler to explain.
fn rewrite(item: &Item, is_setup: bool) -> Option<Block> {
    let block = item.block.as_ref()?;
    let text = block.to_string();
    MACROS.iter().find(|name| text.contains(**name))?;
    let mut body = syn::parse2(block.to_token_stream()).ok()?;
    let mut rewriter = Rewriter { is_setup, found: false };
    rewriter.visit_block_mut(&mut body);
    rewriter.found.then_some(body)
}

struct Rewriter {
    is_setup: bool,
    found: bool,
}

impl VisitMut for Rewriter {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        if matches!(expression, Expr::Closure(_) | Expr::Async(_)) {
            return;
        }
        visit_mut::visit_expr_mut(self, expression);
        if let Expr::Return(early) = expression
            && self.is_setup
        {
            let value = early.expr.take().unwrap_or_else(|| parse_quote!(()));
            early.expr = Some(parse_quote!(::core::result::Result::Ok(#value)));
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let path: Vec<_> = call.path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        let path: Vec<_> = path.iter().map(String::as_str).collect();
        if matches!(path[..], [name] | ["teebox_sdk", name] if MACROS.contains(&name)) {
            self.found = true;
            if !self.is_setup {
                let arguments = &call.tokens;
                call.tokens = quote!(@step #arguments);
            }
        }
    }
}
