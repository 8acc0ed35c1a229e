//! The stated limits at their defaults, just under and just over, with the host's memory and processor time capped.

use teebox_e2e::{Bundle, Home, Run, Teebox, assert_has, fixture};

const MIB: usize = 1 << 20;
/// Caps in MiB. They count what the allocator reserves and never touches too.
const LITTLE: usize = 512;
const MUCH: usize = 3072;

/// `teebox run ARGS` with so many MiB of memory.
fn capped(home: &Home, memory: usize, args: &str) -> Teebox {
    let limits = format!("ulimit -d {} && ulimit -t 120", memory << 10);
    let command = home.shell(&format!("{limits} && exec teebox run --jobs 1 {args}"));
    // Each thread has a stack and a heap, so the caps would depend on the number of cores.
    command.env("RAYON_NUM_THREADS", "2").env("TOKIO_WORKER_THREADS", "2")
}

/// One test that takes this step.
fn step(action: &str, amount: usize, memory: usize) -> Run {
    let home = Home::with([fixture("scripted")]);
    capped(&home, memory, &format!("--filter '*::0' -D script={action}:{amount}")).run()
}

const PROJECT: &str = r#"<project name="p"><testcase name="answered" config="c.xml"/></project>"#;
const CONFIG: &str = r#"<config><conformance pics="a.pics" pixit="a.pixit"/></config>"#;
const PICS: &str = "<picsItem><itemNumber>tcp</itemNumber><support>true</support></picsItem>";

/// A home in which `p` passes, and reads a file of each kind.
fn lab() -> Home {
    let home = Home::with([fixture("answered")]);
    for (name, text) in [("p.xml", PROJECT), ("c.xml", CONFIG), ("a.pics", PICS), ("a.pixit", "udp=no\n")] {
        home.write(format!("projects/{name}"), text);
    }
    home
}

fn padded(text: &str, size: usize) -> String {
    text.to_owned() + &" ".repeat(size - text.len())
}

#[test]
fn a_text_file_may_be_16_mib() {
    for (name, code) in [("p.xml", 2), ("c.xml", 2), ("a.pics", 4), ("a.pixit", 4)] {
        let (home, path) = (lab(), format!("projects/{name}"));
        home.write(&path, padded(&home.read(&path), 16 * MIB));
        capped(&home, LITTLE, "p").run().exits(0);
        home.write(&path, home.read(&path) + " ");
        capped(&home, LITTLE, "p").output().exits(code).says(name).says("limit of 16 MiB");
    }
    let case = fixture("scripted").with("config.xml", "<config/>");
    for name in ["teebox.toml", "config.xml"] {
        let text = str::from_utf8(case.entry(name)).unwrap();
        let home = |size| Home::with([case.clone().with(name, padded(text, size))]);
        capped(&home(16 * MIB), LITTLE, "").run().exits(0);
        capped(&home(16 * MIB + 1), LITTLE, "").run().exits(3).says(name).says("limit of 16 MiB");
    }
}

#[test]
fn an_endless_file_is_refused() {
    capped(&lab(), LITTLE, "p --config /dev/zero").output().exits(2).says("limit of 16 MiB");
}

#[test]
fn xml_may_nest_64_deep() {
    let nested = |depth| format!("{}{PICS}{}", "<a>".repeat(depth), "</a>".repeat(depth));
    let home = lab();
    home.write("projects/a.pics", nested(62));
    capped(&home, LITTLE, "p").run().exits(0);
    home.write("projects/a.pics", nested(63));
    capped(&home, LITTLE, "p").run().exits(4).says("limit of 64");
    home.write("projects/c.xml", format!("<config>{}</config>", nested(1_000_000)));
    capped(&home, LITTLE, "p").output().exits(2).says("limit of 64");
}

#[test]
fn no_entity_is_expanded() {
    let level = |n| format!(r#"<!ENTITY e{n} "{}">"#, format!("&e{};", n + 1).repeat(10));
    let bomb = String::from_iter((0..12).map(level)) + r#"<!ENTITY e12 "boom">"#;
    for entities in [&bomb, r#"<!ENTITY e0 SYSTEM "a.pixit">"#] {
        for (name, root, code) in [("p.xml", "project", 2), ("c.xml", "config", 2), ("a.pics", "picsItem", 4)] {
            let home = lab();
            home.write(format!("projects/{name}"), format!("<!DOCTYPE {root} [{entities}]><{root}>&e0;</{root}>"));
            capped(&home, LITTLE, "p").output().exits(code).says(name).says("DTD entities are not allowed");
        }
    }
}

/// A home with a case that has so many more files, each of `size` zeros.
fn stuffed(files: usize, size: usize) -> Home {
    let home = Home::new();
    let bundle = home.install(&fixture("scripted"));
    let script = format!(
        "import sys, zipfile
with zipfile.ZipFile(sys.argv[1], 'a') as z:
    for n in range({files}): z.writestr(str(n), bytes({size}), zipfile.ZIP_DEFLATED if {size} else None, 1)"
    );
    Teebox::program("python3").args(["-c", &script]).arg(bundle).output().exits(0);
    home
}

#[test]
fn a_bundle_over_its_limits_is_refused_before_it_is_unpacked() {
    let own = fixture("scripted").entries().count();
    for (home, limit) in
        [(stuffed(1024, MIB), "limit of 1 GiB"), (stuffed(100_001 - own, 0), "limit of 100,000 entries")]
    {
        capped(&home, LITTLE, "").env("TEEBOX_CACHE", "cache").run().exits(3).says(limit);
        assert_eq!(home.path("cache/data").read_dir().into_iter().flatten().count(), 0);
    }
}

#[test]
fn no_path_leaves_a_bundle() {
    let home = Home::new();
    for path in ["../../../escaped", r"..\..\..\escaped", home.path("escaped").to_str().unwrap()] {
        home.install(&fixture("scripted").with(path, "out"));
        capped(&home, LITTLE, "").env("TEEBOX_CACHE", "cache").run().exits(3).says("leaves the bundle");
        assert!(!home.path("escaped").exists());
    }
}

#[test]
#[ignore = "heavy: it lists a million tests"]
fn a_case_may_not_have_more_than_a_million_tests() {
    capped(&Home::with([fixture("crowd")]), MUCH, "").run().exits(3).says("limit of 1,000,000 tests");
}

#[test]
fn a_test_may_take_its_memory_tmp_and_attachments_and_no_more() {
    for (action, under, over, limit, memory) in [
        // Its stack and static data count too.
        ("allocate", 510 * MIB, 512 * MIB, "512 MiB", MUCH),
        ("store", 256 * MIB, 256 * MIB + 1, "256 MiB in /tmp", LITTLE),
        ("attach", 64 * MIB, 64 * MIB + 1, "64 MiB of attachments", MUCH),
    ] {
        step(action, under, memory).exits(0);
        step(action, over, memory).exits(3).test("scripted", "step::0").is("error").says(limit);
    }
}

#[test]
fn a_mib_of_output_is_kept_and_the_rest_counted() {
    let printed = |size| step("print", size, LITTLE).exits(0).test("scripted", "step::0").field("stdout").to_owned();
    assert!(printed(MIB) == "x".repeat(MIB));
    for size in [MIB + 1, (LITTLE + 1) * MIB] {
        let output = printed(size);
        assert!(output.len() < MIB + 100);
        assert_has(output.trim_matches('x'), &(size - MIB).to_string());
    }
}

#[test]
fn a_flood_of_small_things_is_bounded_too() {
    for (action, level) in [("log", "passed"), ("fail-many", "failed"), ("attach-many", "error")] {
        let run = step(action, 200_000, LITTLE);
        assert!(run.test("scripted", "step::0").is(level).to_string().len() < 8 * MIB, "{action}");
    }
}

#[test]
fn a_reference_is_compared_where_output_is_not_kept() {
    let samples = Home::bare();
    samples.teebox(&["init"]).exits(0);
    let words = || (0..3000).map(|index| format!("w{index:04}{}", "x".repeat(1000)));
    let input = String::from_iter(words().map(|word| word + "\n"));
    let output = String::from_iter(words().map(|word| format!("1 {word}\n")));
    let case = Bundle::open(samples.path("testcases/wordcount-1.0.0.tee"))
        .with("same.in", &input)
        .with("same.ref", &output)
        .with("other.in", &input)
        .with("other.ref", output.replace("w1500", "v1500"));
    let run = capped(&Home::with([case]), LITTLE, "").run();
    run.test("wordcount", "same").is("passed");
    run.test("wordcount", "other").is("failed").shows("v1500");
}
