//! Small unittest tests, each isolated, beside pytest, which isolates nothing.

use super::measure::{Contestant, faster, race};
use super::{Bench, Result};

pub fn run(bench: &Bench) -> Result {
    let test = |n: u32| {
        let (first, second) = (n % 101, n % 7);
        let sorted = format!("[{}, {}]", first.min(second), first.max(second));
        format!("    def test_sorts_{n}(self):\n        self.assertEqual(sorted([{n} % 101, {n} % 7]), {sorted})\n\n")
    };
    let class = |first: u32| {
        format!("class From{first}(unittest.TestCase):\n{}", String::from_iter((first..first + 100).map(test)))
    };
    let tests = format!("import unittest\n\n{}", String::from_iter((0..2000).step_by(100).map(class)));
    let source = bench.source("small-python", &[("test_small.py", &tests)])?;
    let home = bench.home_with("small-python", &[&source])?;
    let mut pytest = bench.tool("pytest", &source);
    pytest.arg("-q");
    let [ours, theirs] =
        race([Contestant::passing(bench.teebox(&home, &["run"]), 2000), Contestant::new(pytest, "2000 passed")])?;
    faster("2,000 small Python tests, isolated", ours, "pytest", theirs, 4.0);
    Ok(())
}
