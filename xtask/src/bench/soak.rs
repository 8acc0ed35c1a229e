//! Ten minutes of the examples, over which the host's memory and open files must stay flat.

use super::measure::{grouped, output};
use super::{Bench, Result, remove, row};
use std::fs::File;
use std::io::{BufRead, BufReader};

pub fn run(bench: &Bench) -> Result {
    let home = bench.home("soak")?;
    output(&mut bench.teebox(&home, &["init"]))?;
    output(&mut bench.teebox(&home, &["run", "--duration", "10m", "--quiet", "--out", "out"]))?;
    let mut passes: Vec<serde_json::Value> = Vec::new();
    for line in BufReader::new(File::open(home.join("out/events.jsonl"))?).lines() {
        let line = line?;
        if line.contains("\"pass-finished\"") {
            passes.push(serde_json::from_str(&line)?);
        }
    }
    let tenths: Vec<_> = passes.chunks_exact((passes.len() / 10).max(1)).collect();
    let [_, second, .., last] = tenths[..] else { return Err("the soak had too few passes".into()) };
    for (what, field, unit, scale) in
        [("host memory", "host_memory", " MiB", 1 << 20), ("open files", "open_files", "", 1)]
    {
        let peak =
            |passes: &[serde_json::Value]| passes.iter().filter_map(|pass| pass[field].as_u64()).max().unwrap_or(0);
        let (early, late) = (peak(second), peak(last));
        row(
            &format!("A soak of 10 minutes and {} passes: {what} in the last tenth", grouped(passes.len())),
            &format!("{}{unit}", late / scale),
            &format!("in the second tenth: {}{unit}", early / scale),
            "",
            "flat, within 10 %",
            late * 10 <= early * 11,
        );
    }
    remove(&home)
}
