//! Programs that another toolchain built, and what goes into a bundle.

use std::fs;
use teebox_e2e::{Bundle, Home, Teebox, fixtures};

/// A C program, as a WASI preview 1 module, in the folder `sum`.
fn home_with_sum() -> Home {
    let home = Home::new();
    let folder = home.copy(fixtures().join("programs/sum"), "sum");
    Teebox::program("clang").dir(folder).args(["--target=wasm32-wasi", "sum.c", "-o", "sum.wasm"]).output().exits(0);
    home
}

#[test]
fn a_c_program_runs_under_the_reference_model() {
    let home = home_with_sum();
    let run = home.command(&["test", "sum"]).run();
    let levels = ["sum/file passed", "sum/missing passed", "sum/piped passed", "sum/wrong failed"];
    assert_eq!(run.exits(1).levels(), levels);

    // The adapted module is a component, which is taken as it is.
    home.teebox(&["pack", "sum"]).exits(0);
    let component = Bundle::open(home.path("testcases/sum-1.0.0.tee")).entry("case.wasm").to_vec();
    home.write("sum/sum.wasm", &component);
    assert_eq!(home.command(&["test", "sum"]).run().levels(), levels);
}

#[test]
fn the_same_source_packs_to_the_same_bytes_and_holds_only_what_is_asked_for() {
    let home = home_with_sum();
    home.copy(home.path("sum"), "other place");
    for litter in [".hidden", "data/.swap", "logs/x.txt", "target/x.ref", "Cargo.lock", "old.tee", "__pycache__/x.pyc"]
    {
        home.write(format!("other place/{litter}"), "litter");
    }
    home.teebox(&["pack", "sum", "-o", "a"]).exits(0);
    home.teebox(&["pack", "other place", "-o", "b"]).exits(0);
    let [first, second] = ["a", "b"].map(|out| fs::read(home.path(out).join("sum-1.0.0.tee")).unwrap());
    assert!(first == second);
    let entries = "case.wasm data/numbers.txt file.args file.ref missing.args missing.exit missing.ref piped.in \
                   piped.ref teebox.toml wrong.in wrong.ref";
    assert_eq!(Vec::from_iter(Bundle::open(home.path("a/sum-1.0.0.tee")).entries()).join(" "), entries);

    // A bundle that was damaged is written again.
    home.write("a/sum-1.0.0.tee", "damaged");
    home.teebox(&["pack", "sum", "-o", "a"]).exits(0);
    assert!(fs::read(home.path("a/sum-1.0.0.tee")).unwrap() == first);
}

#[test]
fn a_folder_that_cannot_be_packed_is_refused_with_the_cause() {
    let home = home_with_sum();
    let (manifest, module) = (home.read("sum/teebox.toml"), fs::read(home.path("sum/sum.wasm")).unwrap());
    let refused = |cause: &str| assert_ne!(home.teebox(&["pack", "sum"]).says(cause).code, 0);
    for (from, to, cause) in [
        ("data/**", "dta/**", "\"dta/**\", which matches no file"),
        ("data/**", "../sum/sum.c", "matches no file"),
        ("data/**", "data/[", "invalid glob"),
        ("sum.wasm", "absent.wasm", "build it first"),
        ("sum.wasm", "sum.c", "not WebAssembly"),
        ("component = \"sum.wasm\"", "", "nothing that teebox can build"),
    ] {
        home.write("sum/teebox.toml", manifest.replace(from, to));
        refused(cause);
    }
    home.write("sum/teebox.toml", manifest);
    home.write("sum/sum.wasm", &module[..module.len() / 2]);
    refused("corrupt");
    assert_eq!(fs::read_dir(home.path("testcases")).unwrap().count(), 0);
}
