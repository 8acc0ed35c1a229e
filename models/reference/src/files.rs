//! The files that make up a test.

use std::collections::BTreeMap;

/// The files `NAME.ref`, `NAME.in`, `NAME.args` and `NAME.exit`.
#[derive(Debug, PartialEq)]
pub struct Stem<'a> {
    pub name: &'a str,
    /// Those of the files that exist, each followed by a space.
    pub extensions: String,
}

impl Stem<'_> {
    pub fn path(&self, extension: &str) -> String {
        format!("{}.{extension}", self.name)
    }

    pub fn existing(&self, extension: &str) -> Option<String> {
        self.extensions.split(' ').any(|existing| existing == extension).then(|| self.path(extension))
    }
}

/// The tests among a bundle's files, sorted by name.
pub fn stems<'a>(paths: &'a [String], case: &'a str) -> Vec<Stem<'a>> {
    let mut found = BTreeMap::<&str, String>::new();
    for (name, extension) in paths.iter().filter_map(|path| path.rsplit_once('.')) {
        if matches!(extension, "ref" | "in" | "args" | "exit") && !name.is_empty() {
            found.entry(name).or_default().extend([extension, " "]);
        }
    }
    let only = Stem { name: case, extensions: found.get(case).cloned().unwrap_or_default() };
    let stems = found.into_iter().map(|(name, extensions)| Stem { name, extensions });
    let stems: Vec<_> = stems.filter(|stem| stem.extensions != "exit ").collect();
    if stems.is_empty() { vec![only] } else { stems }
}

/// One argument a line. An empty line is an empty argument.
pub fn arguments(text: &str) -> Result<Vec<String>, String> {
    if text.contains('\0') {
        return Err("holds a NUL character, which no argument can; save it as UTF-8".into());
    }
    Ok(text.split_terminator('\n').map(String::from).collect())
}

pub fn should_succeed(text: &str) -> Result<bool, String> {
    let status: i64 =
        text.trim().parse().map_err(|_| "must hold one number: 0 for success, any other for a failure")?;
    Ok(status == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(paths: &[&str]) -> Vec<String> {
        let paths: Vec<String> = paths.iter().map(|&path| path.into()).collect();
        stems(&paths, "case").iter().map(|stem| format!("{}: {}", stem.name, stem.extensions.trim())).collect()
    }

    #[test]
    fn each_stem_is_a_test() {
        let paths = ["a.b.in", "a.exit", "a.ref", "data.txt", "lone.exit", "more/c.args", "ref"];
        assert_eq!(found(&paths), ["a: exit ref", "a.b: in", "more/c: args"]);
    }

    #[test]
    fn without_stems_the_case_is_the_test() {
        assert_eq!(found(&["data.txt"]), ["case: "]);
        assert_eq!(found(&["case.exit"]), ["case: exit"]);
    }

    #[test]
    fn arguments_are_whole_lines() {
        assert_eq!(arguments("-n\n two words \n\nlast").unwrap(), ["-n", " two words ", "", "last"]);
        assert_eq!(arguments("one\n").unwrap(), ["one"]);
        assert_eq!(arguments("").unwrap().len(), 0);
        assert!(arguments("a\0").is_err());
    }

    #[test]
    fn an_exit_file_holds_one_number() {
        assert_eq!(["0\n", " 2 \n\n", "-1"].map(should_succeed), [Ok(true), Ok(false), Ok(false)]);
        assert!(["", "yes", "1 2"].map(should_succeed).iter().all(Result::is_err));
    }
}
