//! Users' text in messages.

use std::borrow::Cow;

/// Makes text inert on a terminal: control and bidirectional formatting characters become visible escapes. Newlines and
/// tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return Cow::Borrowed(text);
    }
    let mut inert = String::with_capacity(text.len() + 16);
    for c in text.chars() {
        if is_active(c) {
            inert.extend(c.escape_default());
        } else {
            inert.push(c);
        }
    }
    Cow::Owned(inert)
}

pub(crate) fn is_active(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// At most `most` characters of the text, and an ellipsis if there were more.
pub fn shorten(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// A user's word as a message shows it.
pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", shorten(text, 80))
}

/// The candidate that `word` is most likely a misspelling of, if any is close.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 256;
    if word.len() > LONGEST {
        return None;
    }
    let word = word.to_lowercase();
    let tolerance = word.chars().count().div_ceil(3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len() <= LONGEST)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// The remedy for an unknown word: the nearest valid one, or else all of them.
pub(crate) fn suggest(word: &str, valid: &[&str], show: impl Fn(&str) -> String) -> String {
    match nearest(word, valid.iter().copied()) {
        Some(near) => format!("did you mean {}?", show(near)),
        None if valid.is_empty() => "remove it".to_owned(),
        None => format!("expected {}", valid.iter().map(|name| show(name)).collect::<Vec<_>>().join(", ")),
    }
}

/// A truth value as people write it.
pub(crate) fn parse_bool(text: &str) -> Result<bool, String> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "y" | "1" => Ok(true),
        "false" | "no" | "n" | "0" => Ok(false),
        _ => Err("write true or false, yes or no, 1 or 0".to_owned()),
    }
}

/// Whether a case can be given a variable of this name.
pub(crate) fn check_variable_name(name: &str) -> Result<(), String> {
    if name.is_empty() || name.contains(|c: char| c == '=' || c.is_control()) {
        return Err("a variable needs a name, without `=` or control characters".to_owned());
    }
    Ok(())
}

/// The choice that `word` names, or the remedy.
pub(crate) fn choose<T: Copy>(word: &str, choices: &[(&str, T)]) -> Result<T, String> {
    match choices.iter().find(|(name, _)| *name == word.trim()) {
        Some((_, choice)) => Ok(*choice),
        None => Err(suggest(word, &choices.iter().map(|(name, _)| *name).collect::<Vec<_>>(), quoted)),
    }
}
