//! What a case cannot reach, and the engine under hardship.

use std::fs;
use teebox_e2e::{Home, Running, files_in, fixture};

#[test]
fn a_case_has_its_data_and_a_private_tmp_and_nothing_of_the_host() {
    let home = Home::with([fixture("faults").with("data/word.txt", "word")]);
    let host_file = format!("host_file={}", home.write("private.txt", "private").display());
    let run = home.command(&["run", "--filter", "*/sandbox::*", "-D", &host_file]).env("HOST_ONLY", "1").run();
    assert_eq!(run.exits(0).count("passed"), 6);
}

#[test]
fn a_data_file_that_was_not_packed_names_include() {
    let run = Home::with([fixture("faults")]).run_only(&["*/sandbox::reads_its_data"], &[]);
    run.exits(1).test("faults", "sandbox::reads_its_data").shows("include");
}

#[test]
fn with_one_job_a_spinner_or_sleeper_still_ends_at_the_limit() {
    let run =
        Home::with([fixture("faults")]).run_only(&["*/endless::*", "*/last"], &["--jobs", "1", "--timeout", "2s"]);
    run.exits(3).test("faults", "endless::spins").is("error").says("2s");
    run.test("faults", "endless::sleeps").is("error").says("2s");
    run.test("faults", "last").is("passed");
}

#[test]
fn a_spinner_holds_up_no_other_test() {
    let home = Home::with([fixture("faults")]);
    let filters = ["--filter", "*/endless::spins", "--filter", "*/last"];
    let mut running = home.command(&["run", "--out", "out", "--jobs", "2", "--timeout", "1h"]).args(filters).spawn();
    assert_eq!(running.wait_for_event("test-finished", "last")["level"], "passed");
}

#[test]
fn it_compiles_and_runs_in_4_gib_of_address_space() {
    let home = Home::with([fixture("faults")]);
    let filters = "--filter '*/last' --filter '*/memory::*' --filter '*/crashes::recurses'";
    for jobs in ["", "--jobs 16"] {
        let run = home.shell(&format!("ulimit -v 4194304 && TEEBOX_CACHE=cache teebox run {filters} {jobs}")).run();
        run.exits(3).test("faults", "last").is("passed");
        run.test("faults", "memory::takes_8_mib").is("passed");
        run.test("faults", "memory::hogs").is("error").says("512 MiB");
        run.test("faults", "crashes::recurses").is("error").says("stack");
    }
}

#[test]
fn runs_may_race_for_the_cache_and_a_bad_entry_is_a_miss() {
    let home = Home::with([fixture("puppet").with("a.in", "word").with("a.ref", "word")]);
    let start = || home.command(&["run"]).env("TEEBOX_CACHE", "cache").spawn();
    let folders = [start(), start()].map(Running::run).map(|run| run.exits(0).folder.clone());
    assert_ne!(folders[0], folders[1]);

    let entries = || files_in(home.path("cache/code")).into_iter().filter(|(_, code)| code.len() > 10_000);
    let mut spoiled = Vec::from_iter(entries());
    assert!(spoiled.len() >= 2, "the case and its model are cached");
    for (index, (name, code)) in spoiled.iter_mut().enumerate() {
        if index % 2 == 0 {
            code[4096..8192].fill(0xcc)
        } else {
            code.truncate(code.len() / 2)
        }
        fs::write(home.path("cache/code").join(name), code).unwrap();
    }
    start().run().exits(0);
    assert!(entries().any(|entry| !spoiled.contains(&entry)), "no entry was replaced");

    // Compiled code in a bundle would run unchecked.
    home.install(&fixture("puppet").with("a.ref", "").with("case.wasm", entries().next().unwrap().1));
    start().run().exits(3).case("puppet").is("error");
}

#[test]
fn a_cache_that_cannot_be_written_stops_no_run() {
    let home = Home::with([fixture("puppet").with("script", "word").with("a.ref", "word")]);
    home.command(&["run"]).env("TEEBOX_CACHE", home.write("a-file", "")).run().exits(0);
}
