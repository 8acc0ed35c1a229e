//! Splits a module into items without parsing function bodies, which would take most of the time in a large suite.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::{Attribute, Error, Ident, Result};

/// An item, up to a `;` or a block. Where an expression or a `use` has a block, its rest counts as one more item.
pub struct Item {
    pub attributes: Vec<Attribute>,
    /// What stands between the attributes and the block, or up to and with the `;`.
    pub head: Vec<TokenTree>,
    pub block: Option<Group>,
}

/// The module's inner attributes, and its items.
pub fn split(tokens: TokenStream) -> Result<(TokenStream, Vec<Item>)> {
    let mut inner_attributes = TokenStream::new();
    let mut items = Vec::new();
    let (mut attributes, mut head) = (Vec::new(), Vec::new());
    let mut tokens = flatten(tokens).into_iter().peekable();
    while let Some(token) = tokens.next() {
        if head.is_empty() && is_punct(&token, '#') {
            let bang = tokens.next_if(|token| is_punct(token, '!'));
            let content = tokens.next();
            match bang {
                Some(bang) => inner_attributes.extend(quote!(#token #bang #content)),
                None => attributes.extend(Attribute::parse_outer.parse2(quote!(#token #content))?),
            }
            continue;
        }
        let is_use = head.iter().any(|token| is_word(token, "use")) && !head.iter().any(|token| is_word(token, "fn"));
        let block = match token {
            TokenTree::Group(block) if block.delimiter() == Delimiter::Brace && !is_use => Some(block),
            token => {
                let ends = is_punct(&token, ';');
                head.push(token);
                if !ends && tokens.peek().is_some() {
                    continue;
                }
                None
            }
        };
        items.push(Item { attributes: std::mem::take(&mut attributes), head: std::mem::take(&mut head), block });
    }
    Ok((inner_attributes, items))
}

/// Opens the invisible groups in which `macro_rules!` passes on items, blocks and visibilities.
pub fn flatten(tokens: TokenStream) -> Vec<TokenTree> {
    let mut flat = Vec::new();
    for token in tokens {
        if let TokenTree::Group(group) = &token
            && group.delimiter() == Delimiter::None
            && (flat.last().is_none_or(|last| !is_operator(last)) || is_block(group))
        {
            flat.extend(flatten(group.stream()));
        } else {
            flat.push(token);
        }
    }
    flat
}

/// An expression after one of these keeps its group, and so its precedence.
fn is_operator(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() != ';')
}

fn is_block(group: &Group) -> bool {
    let mut tokens = group.stream().into_iter();
    matches!((tokens.next(), tokens.next()), (Some(TokenTree::Group(only)), None) if only.delimiter() == Delimiter::Brace)
}

pub fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

impl Item {
    /// The one module with a body that `attribute` is on.
    pub fn module(tokens: TokenStream, attribute: &str) -> Result<Self> {
        let item = split(tokens)?.1.into_iter().next().filter(|item| item.module_name().is_some());
        let message = format!("#[{attribute}] belongs on a module with a body: `#[{attribute}] mod name {{ … }}`");
        item.ok_or_else(|| Error::new(proc_macro2::Span::call_site(), message))
    }

    pub fn module_name(&self) -> Option<Ident> {
        match (self.head.as_slice(), &self.block) {
            ([.., keyword, TokenTree::Ident(name)], Some(_)) if is_word(keyword, "mod") => Some(name.clone()),
            _ => None,
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.attributes.iter().any(|attribute| attribute.path().is_ident(name))
    }

    /// Removes the attributes with this name, and gives them.
    pub fn take(&mut self, name: &str) -> Vec<Attribute> {
        self.attributes.extract_if(.., |attribute| attribute.path().is_ident(name)).collect()
    }

    pub fn take_one(&mut self, name: &str) -> Result<Option<Attribute>> {
        let mut found = self.take(name).into_iter();
        match (found.next(), found.next()) {
            (_, Some(second)) => Err(Error::new_spanned(second, format!("#[{name}] may stand only once"))),
            (first, None) => Ok(first),
        }
    }

    pub fn head(&self) -> TokenStream {
        self.head.iter().cloned().collect()
    }

    pub fn set_body(&mut self, body: TokenStream) {
        if let Some(old) = &mut self.block {
            let span = old.span();
            *old = Group::new(Delimiter::Brace, body);
            old.set_span(span);
        }
    }

    /// Takes the marker `role` off a function that teebox calls, and gives its signature.
    pub fn function(&mut self, role: &str) -> Result<syn::Signature> {
        if let Some(marker) = self.take_one(role)? {
            marker.meta.require_path_only()?;
            if self.block.is_none() || !self.head.iter().any(|token| is_word(token, "fn")) {
                return Err(Error::new_spanned(marker, format!("#[{role}] belongs on a function")));
            }
        }
        let parse = |input: syn::parse::ParseStream| input.parse::<syn::Visibility>().and_then(|_| input.parse());
        let signature: syn::Signature = parse.parse2(self.head())?;
        if signature.asyncness.is_some() || signature.unsafety.is_some() || signature.generics.type_params().count() > 0
        {
            return Err(Error::new_spanned(signature, format!("a {role} cannot be async, unsafe or generic")));
        }
        // Backtraces then show the function's name.
        self.take("inline");
        self.attributes.push(syn::parse_quote!(#[inline(never)]));
        Ok(signature)
    }
}

impl ToTokens for Item {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { attributes, head, block } = self;
        tokens.extend(quote!(#(#attributes)* #(#head)* #block));
    }
}
