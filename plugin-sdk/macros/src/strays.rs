//! Finds the `#[test]`s that would never run. The compiler drops those without a word, so the source files are read.

use crate::group;
use crate::item::{self, Item, is_punct, is_word};
use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use syn::ext::IdentExt;
use syn::{Error, Result};

pub const HIDDEN: &str = "this #[test] would never run: #[case] cannot see a test that a macro makes or a function \
                          holds. Use #[row]s, or let the macro write the whole #[case] or #[group] module";

/// Marks code that is meant for `cargo test` on the host.
const NATIVE_ONLY: &str = "not(target_family=\"wasm\")";

/// Refuses a macro, inside a case, that holds a test.
pub fn refuse_in_macro(item: &Item) -> Result<()> {
    let mut scan = Scan::default();
    if item.head.iter().any(|token| is_punct(token, '!')) {
        scan.tokens(quote::ToTokens::to_token_stream(item));
    }
    scan.strays.first().map_or(Ok(()), |(span, _)| Err(Error::new(*span, HIDDEN)))
}

/// An error for each file of the crate with tests that no case reaches.
pub fn in_sources() -> impl Iterator<Item = Error> {
    let scans: Vec<_> = sources().into_iter().filter_map(|file| Some((Scan::file(&file)?, file))).collect();
    let listed: HashSet<String> = scans.iter().flat_map(|(scan, _)| scan.listed.clone()).collect();
    scans.into_iter().filter_map(move |(scan, file)| {
        let module = if file.ends_with("mod.rs") { file.parent()?.file_name() } else { file.file_stem() }?.to_str()?;
        let file = file.display();
        let message = if let Some((_, name)) = scan.strays.first() {
            format!(
                "the #[test] `{name}` in {file} would never run: it is outside of every #[case] and #[group] module. \
                 Move it into one, or put it under #[cfg(not(target_family = \"wasm\"))] if it is for `cargo test`"
            )
        } else if scan.has_group && !listed.contains(module) {
            format!(
                "the #[group] in {file} would never run: add `mod {module};`, and `#[group] use crate::{module};` here"
            )
        } else {
            return None;
        };
        Some(Error::new(Span::call_site(), message))
    })
}

/// The case's file, and all the others if it lies in its package's `src`.
fn sources() -> Vec<PathBuf> {
    let Some(file) = proc_macro::Span::call_site().local_file() else { return Vec::new() };
    let package = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from).unwrap_or_default();
    let is_src = |folder: &&Path| std::path::absolute(folder).is_ok_and(|folder| folder == package.join("src"));
    let mut files = Vec::new();
    match file.ancestors().find(is_src) {
        Some(folder) => collect(folder, &mut files),
        None => files.push(file),
    }
    files.sort();
    files
}

fn collect(folder: &Path, files: &mut Vec<PathBuf>) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let path = entry.path();
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            collect(&path, files);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
}

#[derive(Default)]
struct Scan {
    /// Each test outside of a case or group, with its name.
    strays: Vec<(Span, String)>,
    /// Whether a `#[group]` module stands at the top of the file.
    has_group: bool,
    /// The modules that `#[group] use` names.
    listed: Vec<String>,
    depth: usize,
    in_suite: bool,
}

impl Scan {
    fn file(path: &Path) -> Option<Self> {
        let text = std::fs::read_to_string(path).ok()?;
        let mut scan = Self::default();
        scan.tokens(text.trim_start_matches('\u{feff}').parse().ok()?);
        Some(scan)
    }

    fn tokens(&mut self, tokens: TokenStream) {
        let tokens = item::flatten(tokens);
        let mut position = 0;
        // What the attributes of the current item say.
        let (mut is_suite, mut is_native, mut test) = (false, false, None);
        while let Some(token) = tokens.get(position) {
            let rest = &tokens[position..];
            position += 1;
            if let Some((attribute, is_inner)) = attribute(rest) {
                position += 1 + usize::from(is_inner);
                let path = attribute.stream().into_iter().take_while(|token| !matches!(token, TokenTree::Group(_)));
                match path.last().map(|name| name.to_string()).as_deref() {
                    Some("cfg") if attribute.to_string().replace([' ', '\n'], "").contains(NATIVE_ONLY) => {
                        if is_inner {
                            return;
                        }
                        is_native = true;
                    }
                    Some("test") => test = Some(attribute.span()),
                    Some("case") => is_suite = true,
                    Some("group") => is_suite = !self.read_listing(rest),
                    _ => continue,
                }
                self.has_group |= is_suite && self.depth == 0 && attribute.to_string().ends_with("group]");
            } else if let Some(span) = test.take_if(|_| is_word(token, "fn")) {
                if !is_native && !self.in_suite {
                    let name = rest.iter().skip(1).find(|token| matches!(token, TokenTree::Ident(_)));
                    self.strays.push((span, name.map(ToString::to_string).unwrap_or_default()));
                }
            } else if let TokenTree::Group(group) = token {
                // In a suite only listings matter, and they stand in modules.
                let is_module = position >= 3 && is_word(&tokens[position - 3], "mod");
                if !is_native && (!self.in_suite || is_module) {
                    let outer = self.in_suite;
                    (self.in_suite, self.depth) = (outer || is_suite, self.depth + 1);
                    self.tokens(group.stream());
                    (self.in_suite, self.depth) = (outer, self.depth - 1);
                }
                if group.delimiter() == Delimiter::Brace {
                    (is_suite, is_native) = (false, false);
                }
            } else if is_punct(token, ';') {
                (is_suite, is_native) = (false, false);
            }
        }
    }

    /// Notes the groups that the item at the start of `tokens` lists. Gives whether it is a `use`.
    fn read_listing(&mut self, tokens: &[TokenTree]) -> bool {
        let start = tokens.iter().position(|token| is_word(token, "use") || is_word(token, "mod"));
        let Some([keyword, rest @ ..]) = start.map(|start| &tokens[start..]) else { return false };
        if !is_word(keyword, "use") {
            return false;
        }
        let tree = rest.iter().take_while(|token| !is_punct(token, ';')).cloned().collect();
        let groups = syn::parse2(tree).and_then(|tree| group::listed(&tree)).unwrap_or_default();
        self.listed.extend(groups.iter().filter_map(|(path, _)| Some(path.last()?.unraw().to_string())));
        true
    }
}

/// The brackets of the attribute at the start of `tokens`, and whether it is an inner one.
fn attribute(tokens: &[TokenTree]) -> Option<(&proc_macro2::Group, bool)> {
    match tokens {
        [hash, TokenTree::Group(brackets), ..] if is_punct(hash, '#') => Some((brackets, false)),
        [hash, bang, TokenTree::Group(brackets), ..] if is_punct(hash, '#') && is_punct(bang, '!') => {
            Some((brackets, true))
        }
        _ => None,
    }
}
