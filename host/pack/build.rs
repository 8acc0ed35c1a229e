//! Lists the files of `plugin-sdk/` that the binary carries, so that it works with no checkout.

use std::path::Path;
use std::{env, fs, io};

const GROUPS: &[(&str, &[&str])] = &[
    ("SDK", &["Cargo.toml", "src", "macros/Cargo.toml", "macros/src", "wit"]),
    ("LIBTEST", &["libtest/std", "libtest/test"]),
    ("PYTHON", &["python/teebox_python"]),
];

fn main() -> io::Result<()> {
    let root = Path::new("../../plugin-sdk").canonicalize()?;
    let mut code = String::new();
    for (group, paths) in GROUPS {
        code += &format!("pub const {group}: &[(&str, &str)] = &[\n");
        for path in *paths {
            println!("cargo::rerun-if-changed={}", root.join(path).display());
            list(&root, path, &mut code)?;
        }
        code += "];\n";
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("Cargo sets it")).join("embedded.rs"), code)
}

fn list(root: &Path, name: &str, code: &mut String) -> io::Result<()> {
    let path = root.join(name);
    if path.is_file() {
        *code += &format!("({name:?}, include_str!({path:?})),\n");
        return Ok(());
    }
    let mut names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    names.sort();
    let names = names.iter().filter_map(|child| child.to_str());
    let mut names = names.filter(|child| !child.starts_with('.') && *child != "__pycache__");
    names.try_for_each(|child| list(root, &format!("{name}/{child}"), code))
}
