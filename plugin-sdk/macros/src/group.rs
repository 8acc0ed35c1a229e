//! Expands a module of tests into the same module with a constant `__TEEBOX_GROUP` that indexes them.

use crate::item::{self, Item};
use crate::test::{self, Tests, Writer};
use crate::{attributes, strays};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use std::collections::HashSet;
use syn::ext::IdentExt;
use syn::{Error, Result, UseTree};

/// `#[group] mod tests { … }`
pub fn expand_file(arguments: TokenStream, module: TokenStream) -> Result<TokenStream> {
    syn::parse2::<syn::parse::Nothing>(arguments)?;
    let mut module = Item::module(module, "group")?;
    attributes::refuse_misplaced(&module)?;
    let name = module.module_name();
    let body = Body::read(&module, quote!(crate), false)?;
    module.set_body(body.finish());
    let listed = quote!(
        const _: () = ::teebox_sdk::__private::assert_listed::<__TeeboxGroup>();
    );
    Ok(quote! {
        #module
        pub(crate) use #name::__TEEBOX_GROUP;
        pub(crate) enum __TeeboxGroup {}
        #listed
    })
}

/// The content of a module.
pub struct Body {
    inner_attributes: TokenStream,
    writer: Writer,
    segments: Vec<TokenStream>,
    /// Neighbouring tests that have no segment yet.
    pending: Vec<test::Entry>,
    names: HashSet<String>,
    is_case: bool,
    /// The `#[setup]` and `#[teardown]` functions, which are left to the caller.
    pub fixtures: Vec<Item>,
}

impl Body {
    pub fn read(module: &Item, fixture_home: TokenStream, is_case: bool) -> Result<Self> {
        let (inner_attributes, items) = item::split(module.block.iter().flat_map(|block| block.stream()).collect())?;
        let mut body = Self {
            inner_attributes,
            writer: Writer { fixture_home, items: Vec::new() },
            segments: Vec::new(),
            pending: Vec::new(),
            names: HashSet::new(),
            is_case,
            fixtures: Vec::new(),
        };
        let errors = items.into_iter().filter_map(|item| body.add(item).err());
        let errors = errors.reduce(|mut all, error| {
            all.combine(error);
            all
        });
        errors.map_or(Ok(body), Err)
    }

    pub fn has_tests(&self) -> bool {
        !self.names.is_empty()
    }

    fn add(&mut self, mut item: Item) -> Result<()> {
        if item.has("setup") || item.has("teardown") {
            if !self.is_case || item.has("test") {
                let message = "#[setup] and #[teardown] are functions of their own, directly in the #[case] module";
                return Err(Error::new_spanned(item.head(), message));
            }
            attributes::refuse_misplaced(&item)?;
            self.fixtures.push(item);
            return Ok(());
        }
        let is_listing = !item.take("group").is_empty() && item.module_name().is_none();
        if item.has("test") {
            let (name, tests) = test::read(&mut item)?;
            let cfg = self.enter(&name, &item)?;
            match tests {
                Tests::Written(entries) if cfg.is_empty() => self.pending.extend(entries),
                tests => {
                    self.flush();
                    self.segments.extend(self.writer.segments(tests, &cfg));
                }
            }
        } else if is_listing {
            attributes::refuse_misplaced(&item)?;
            return self.add_listing(&item);
        } else if let Some(name) = item.module_name() {
            self.add_module(&mut item, &name)?;
        } else {
            strays::refuse_in_macro(&item)?;
        }
        attributes::refuse_misplaced(&item)?;
        self.writer.items.push(item.into_token_stream());
        Ok(())
    }

    fn add_module(&mut self, module: &mut Item, name: &Ident) -> Result<()> {
        let home = &self.writer.fixture_home;
        let home = if home.to_string() == "crate" { home.clone() } else { quote!(#home::super) };
        let body = Self::read(module, home, false)?;
        if body.has_tests() {
            module.set_body(body.finish());
            self.add_group(name, &quote!(#name), module)?;
        }
        Ok(())
    }

    /// `#[group] use crate::{connect, publish as sending};`
    fn add_listing(&mut self, item: &Item) -> Result<()> {
        let message = "list a group in another file with `#[group] use crate::file;`";
        let listing: syn::ItemUse = syn::parse2(item.head()).map_err(|_| Error::new_spanned(item.head(), message))?;
        for (path, name) in listed(&listing.tree)? {
            let path = quote!(#(#path)::*);
            let cfg = self.add_group(&name, &path, item)?;
            self.writer.items.push(quote_spanned!(name.span()=> #cfg impl __sdk::Listed for #path::__TeeboxGroup {}));
        }
        Ok(())
    }

    fn add_group(&mut self, name: &Ident, path: &TokenStream, item: &Item) -> Result<TokenStream> {
        let cfg = self.enter(name, item)?;
        self.flush();
        let text = name.unraw().to_string();
        let group = quote_spanned!(name.span()=> #path::__TEEBOX_GROUP);
        self.segments.push(quote!(#cfg __sdk::Segment::Group { name: #text, group: #group }));
        Ok(cfg)
    }

    /// Claims a name, and gives the `#[cfg]` for what goes with it. Where that does not hold, an ignored test stands in.
    fn enter(&mut self, name: &Ident, item: &Item) -> Result<TokenStream> {
        if !self.names.insert(name.unraw().to_string()) {
            return Err(Error::new(name.span(), "another test or group has this name"));
        }
        let Some(condition) = attributes::condition(item)? else { return Ok(TokenStream::new()) };
        self.flush();
        let reason = format!("left out by #[cfg({condition})]");
        let record = test::record(name, &[quote!(ignored: Some(#reason))]);
        self.segments.push(quote!(#[cfg(not(#condition))] __sdk::Segment::Absent(#record)));
        Ok(quote!(#[cfg(#condition)]))
    }

    fn flush(&mut self) {
        let tests = Tests::Written(std::mem::take(&mut self.pending));
        self.segments.extend(self.writer.segments(tests, &TokenStream::new()));
    }

    pub fn finish(mut self) -> TokenStream {
        self.flush();
        let Self { inner_attributes, writer: Writer { items, .. }, segments, .. } = self;
        quote! {
            #inner_attributes
            #[allow(unused_imports)]
            use ::teebox_sdk::__private::{self as __sdk, stray_test as test};
            #(#items)*
            const __TEEBOX_SEGMENTS: &[__sdk::Segment] = &[#(#segments),*];
            pub(crate) const __TEEBOX_GROUP: __sdk::Group = __sdk::Group {
                file: ::core::file!(),
                segments: __TEEBOX_SEGMENTS,
                ends: &__sdk::ends::<{ __TEEBOX_SEGMENTS.len() }>(__TEEBOX_SEGMENTS),
            };
        }
    }
}

/// The path and the name of each group in a `use`.
pub fn listed(tree: &UseTree) -> Result<Vec<(Vec<Ident>, Ident)>> {
    match tree {
        UseTree::Name(leaf) => Ok(vec![(vec![leaf.ident.clone()], leaf.ident.clone())]),
        UseTree::Rename(leaf) => Ok(vec![(vec![leaf.ident.clone()], leaf.rename.clone())]),
        UseTree::Path(branch) => {
            let mut groups = listed(&branch.tree)?;
            groups.iter_mut().for_each(|(path, _)| path.insert(0, branch.ident.clone()));
            Ok(groups)
        }
        UseTree::Group(trees) => Ok(trees.items.iter().map(listed).collect::<Result<Vec<_>>>()?.concat()),
        UseTree::Glob(glob) => Err(Error::new_spanned(glob, "name each group")),
    }
}
