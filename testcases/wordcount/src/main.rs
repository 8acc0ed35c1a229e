//! Prints the words of its input, the most frequent first. `--top N` prints only the first N.
//!
//! The reference model runs it once for each `.ref` file beside `teebox.toml`.

use std::collections::BTreeMap;
use std::process::ExitCode;

fn main() -> std::io::Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let top = match arguments.as_slice() {
        [] => Some(usize::MAX),
        [flag, number] if flag == "--top" => number.parse().ok(),
        _ => None,
    };
    let Some(top) = top else {
        println!("usage: wordcount [--top N]");
        return Ok(ExitCode::FAILURE);
    };
    let text = std::io::read_to_string(std::io::stdin())?.to_lowercase();
    let mut counts = BTreeMap::<&str, usize>::new();
    for word in text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()) {
        *counts.entry(word).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    for (word, count) in counts.into_iter().take(top) {
        println!("{count} {word}");
    }
    Ok(ExitCode::SUCCESS)
}
