//! The tests of published crates, and the loop of editing one, beside cargo-nextest.

use super::measure::{Contestant, faster, output, race};
use super::small::nextest;
use super::{Bench, Result, row};
use crate::published::fetch_crates;
use std::fs;
use std::path::Path;

/// Tests that need threads or unwinding make some runs red, so the proof is that tests passed at all.
const PROOF: &str = " passed in ";

pub fn run(bench: &Bench) -> Result {
    let packages = fetch_crates(&bench.work.join("crates"))?;
    for (profile, flags, mark, least) in
        [("`--release`", &["--release"][..], 5.0, 1.0), ("default profiles", &[], 2.0, 0.8)]
    {
        let (mut of_run, mut of_test) = (Vec::new(), Vec::new());
        for package in &packages {
            let home = bench.home("crate")?;
            output(bench.teebox(&home, &["pack"]).args(flags).arg(&package.folder))?;
            let [run, test, theirs] = race([
                Contestant::new(bench.teebox(&home, &["run"]), PROOF).may_fail(),
                Contestant::new(bench.teebox(&package.folder, &[&["test"], flags].concat()), PROOF).may_fail(),
                nextest(bench, &package.folder, flags, " passed")?,
            ])?;
            faster(&format!("{}, {profile}", package.name), run, "cargo-nextest", theirs, least);
            of_run.push(theirs.over(run));
            of_test.push(theirs.over(test));
        }
        for (command, factors) in [("`teebox run`", of_run), ("`teebox test`, with Cargo's no-op build", of_test)] {
            let mean = (factors.iter().map(|factor| factor.ln()).sum::<f64>() / factors.len() as f64).exp();
            let work = format!("Geometric mean of these, by {command}");
            row(&work, "", "cargo-nextest", &format!("{mean:.1}×"), &format!("{mark}×"), mean >= mark);
        }
    }
    let edited = packages.iter().find(|package| package.name == "regex-syntax").ok_or("regex-syntax is not fetched")?;
    edit_loop(bench, &edited.folder)
}

fn edit_loop(bench: &Bench, folder: &Path) -> Result {
    const LINE: &str = "let mut quoted = String::new();";
    let file = folder.join("src/lib.rs");
    let original = fs::read_to_string(&file)?;
    if !original.contains(LINE) {
        return Err(format!("{} has no line {LINE:?} to edit", file.display()).into());
    }
    // A number that no earlier benchmark used, so that the code is new to every cache.
    let edit = || {
        let number = std::time::UNIX_EPOCH.elapsed()?.subsec_micros();
        Ok(fs::write(&file, original.replace(LINE, &format!("let mut quoted = String::with_capacity({number});")))?)
    };
    let raced = race([
        Contestant::new(bench.teebox(folder, &["test"]), PROOF).before_each(edit),
        nextest(bench, folder, &[], " passed")?.before_each(edit),
    ]);
    fs::write(&file, &original)?;
    let [ours, theirs] = raced?;
    faster("Edit one line of regex-syntax, then `teebox test`, build included", ours, "cargo-nextest", theirs, 1.0);
    Ok(())
}
