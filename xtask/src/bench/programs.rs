//! Reference tests of one small program, beside LLVM's lit on the same program built natively.

use super::cases::{manifest, package};
use super::measure::{Contestant, faster, output, race};
use super::{Bench, Result};

const PROGRAM: &str = r#"fn main() {
    for line in std::io::stdin().lines().map_while(Result::ok) {
        println!("{}", line.split(' ').rev().collect::<Vec<_>>().join(" "));
    }
}
"#;

const LIT_CONFIG: &str = r#"import lit.formats
config.name = "reverse"
config.test_format = lit.formats.ShTest()
config.suffixes = [".test"]
"#;

pub fn run(bench: &Bench) -> Result {
    let native = bench.work.join("native-reverse");
    let mut files = vec![
        ("Cargo.toml".to_owned(), package("reverse", "")),
        ("teebox.toml".to_owned(), manifest("reverse", "model = \"reference\"")),
        ("src/main.rs".to_owned(), PROGRAM.to_owned()),
    ];
    let mut for_lit = vec![("lit.cfg".to_owned(), LIT_CONFIG.to_owned())];
    for n in 0..1000 {
        files.push((format!("t{n}.in"), format!("test number {n}\nsecond line\n")));
        files.push((format!("t{n}.ref"), format!("{n} number test\nline second\n")));
        let data = format!("%S/../reverse/t{n}");
        for_lit.push((format!("t{n}.test"), format!("RUN: {} < {data}.in | cmp - {data}.ref\n", native.display())));
    }
    let write = |name, files: &[(String, String)]| {
        bench.source(name, &Vec::from_iter(files.iter().map(|(path, text)| (path.as_str(), text.as_str()))))
    };
    let (source, suite) = (write("reverse", &files)?, write("reverse-lit", &for_lit)?);
    output(bench.tool("rustc", &source).args(["-O", "--edition=2024", "src/main.rs", "-o"]).arg(&native))?;
    let home = bench.home_with("reverse", &[&source])?;
    let mut lit = bench.tool("lit", &suite);
    lit.args(["--succinct", "."]);
    let [ours, theirs] =
        race([Contestant::passing(bench.teebox(&home, &["run"]), 1000), Contestant::new(lit, "Passed: 1000")])?;
    faster("1,000 reference tests of one small program", ours, "lit", theirs, 20.0);
    Ok(())
}
