//! How teebox's time grows with tests, bundles and cores.

use super::cases::manifest;
use super::measure::{Contestant, at_most, faster, memory, output, race, under};
use super::{Bench, Result};
use std::path::PathBuf;
use std::time::Duration;

const BUSY: &str = "#[test]
#[rows(40)]
fn counts(n: usize) {
    let mixed = (0..40_000_000u64).fold(std::hint::black_box(n as u64), |x, i| (x ^ i).wrapping_mul(0x9E3779B97F4A7C15) >> 1);
    check_ne!(std::hint::black_box(mixed), u64::MAX);
}
";

pub fn run(bench: &Bench) -> Result {
    let table = |rows: usize| {
        let name = format!("table-{rows}");
        bench.home_with(&name, &[&bench.table_case(&name, rows)?])
    };
    let all = |home: &PathBuf, tests| Contestant::passing(bench.teebox(home, &["run"]), tests);
    let [one] = race([all(&table(1)?, 1)])?;
    under("One test", one, Duration::from_millis(15));

    let (small, large, huge) = (table(10_000)?, table(100_000)?, table(1_000_000)?);
    let bundles = many_bundles(bench)?;
    let mut huge_run = bench.teebox(&huge, &["run"]);
    // Its reports are large, so each run replaces the last.
    huge_run.args(["--out", "out"]);
    let forget_last = || super::remove(&huge.join("out"));
    let [of_small, of_large, of_huge, of_bundles] = race([
        all(&small, 10_000),
        all(&large, 100_000),
        Contestant::passing(huge_run, 1_000_000).before_each(forget_last),
        all(&bundles, 10_000),
    ])?;
    at_most("100,000 table-driven tests", of_large, "10,000", of_small, 12.0);
    at_most("1,000,000 table-driven tests", of_huge, "100,000", of_large, 11.0);
    memory("1,000,000 table-driven tests: peak memory", &bench.teebox(&huge, &["run", "--out", "out"]), 1024)?;
    at_most("1,000 bundles of 10 tests", of_bundles, "one bundle of 10,000", of_small, 5.0);

    let busy = bench.home_with("busy", &[&bench.sdk_case("busy", "", BUSY)?])?;
    let [two, one] =
        race(["2", "1"].map(|jobs| Contestant::passing(bench.teebox(&busy, &["run", "--jobs", jobs]), 40)))?;
    faster("40 CPU-bound tests, `--jobs 2`", two, "`--jobs 1`", one, 1.9);
    Ok(())
}

/// One component under 1,000 names. They have 1,000 digests, so each is compiled and loaded by itself.
fn many_bundles(bench: &Bench) -> Result<PathBuf> {
    let ten = bench.home_with("table-10", &[&bench.table_case("table-10", 10)?])?;
    let mut unzip = bench.tool("python3", &ten);
    output(unzip.args(["-m", "zipfile", "--extract", "testcases/table-10-1.0.0.tee", "."]))?;
    let mut sources = Vec::new();
    for name in (0..1000).map(|number| format!("part-{number}")) {
        let manifest = manifest(&name, "model = \"xunit\"\ncomponent = \"case.wasm\"");
        let source = bench.source(&format!("parts/{name}"), &[("teebox.toml", &manifest)])?;
        std::fs::copy(ten.join("case.wasm"), source.join("case.wasm"))?;
        sources.push(source);
    }
    bench.home_with("parts", &Vec::from_iter(sources.iter().map(PathBuf::as_path)))
}
