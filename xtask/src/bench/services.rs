//! What a service costs: for each call, and for each test.

use super::measure::{Contestant, Time, at_most, race};
use super::{Bench, Result, row};
use std::path::Path;

const CALLS: u32 = 10_000_000;

fn bindings(direction: &str) -> String {
    let wit = format!(
        "package bench:adder; interface adder {{ add: func(a: u32, b: u32) -> u32; }} world side {{ {direction} adder; }}"
    );
    format!("teebox_sdk::bindings!({{ inline: {wit:?}, world: \"side\" }});\n")
}

const SERVICE: &str = "struct Adder;
impl exports::bench::adder::adder::Guest for Adder {
    fn add(a: u32, b: u32) -> u32 { a.wrapping_add(b) }
}
export!(Adder);
";

pub fn run(bench: &Bench) -> Result {
    let service = bench.sdk_crate("adder", "kind = \"service\"", &(bindings("export") + SERVICE))?;
    let imported = bindings("import") + "use bench::adder::adder::add;";
    let own = "#[inline(never)] fn add(a: u32, b: u32) -> u32 { a.wrapping_add(b) }";
    let rows = "#[test]\n#[rows(10_000)]\nfn adds(n: usize) { check_eq!(add(n as u32, 1), n as u32 + 1); }\n";
    let calls = format!("#[test]\nfn adds() {{ check_eq!((0..{CALLS}).fold(0, |sum, _| add(sum, 1)), {CALLS}); }}\n");
    let home = bench.home_with(
        "services",
        &[
            &service,
            &bench.sdk_case("with-service", &imported, rows)?,
            &bench.sdk_case("without-service", own, rows)?,
            &bench.sdk_case("calls", &imported, &calls)?,
        ]
        .map(|source| source as &Path),
    )?;
    let served =
        |case, tests| Contestant::passing(bench.teebox(&home, &["run", case, "--service", "adder-1.0.0.tee"]), tests);
    let alone = Contestant::passing(bench.teebox(&home, &["run", "without-service"]), 10_000);
    let [with, without, Time(calls)] = race([served("with-service", 10_000), alone, served("calls", 1)])?;
    at_most("10,000 tests, each with a fresh service", with, "without", without, 2.0);
    let nanoseconds = (calls / CALLS).as_nanos();
    row("A scalar call from case to service", &format!("{nanoseconds} ns"), "", "", "under 1 µs", nanoseconds < 1000);
    Ok(())
}
