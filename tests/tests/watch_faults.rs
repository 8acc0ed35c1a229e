//! `teebox watch` goes on, whatever the bundles and the machine do.

mod watching;

use std::fs;
use teebox_e2e::{Bundle, Home, Teebox, fixture};
use watching::{Watch, give_time, good, run_folders, spinning};

/// A valid component whose one function takes the compiler very long: each of its millions of calls passes and gets
/// 1,000 values.
fn slow_to_compile(name: &str) -> Bundle {
    fn number(value: usize) -> Vec<u8> {
        (0..5).map(|place| (value >> (7 * place)) as u8 & 0x7f | if place < 4 { 0x80 } else { 0 }).collect()
    }
    let sized = |content: &[u8]| [&number(content.len()), content].concat();
    let section = |id: u8, content: &[u8]| [vec![id], sized(content)].concat();
    let values = sized(&[0x7f; 1000]);
    let types = section(1, &[&[1, 0x60][..], &values, &values].concat());
    let (no_locals, unreachable, call, end) = (0, 0, [0x10, 0], 0x0b);
    let body = [vec![no_locals, unreachable], call.repeat(3_800_000), vec![end]].concat();
    let code = section(10, &[vec![1], sized(&body)].concat());
    let module = [&b"\0asm\x01\0\0\0"[..], &types, &section(3, &[1, 0]), &code].concat();
    // A section with the process's id keeps it out of the cache.
    let unique = section(0, &sized(std::process::id().to_string().as_bytes()));
    good(name).with("case.wasm", [&b"\0asm\x0d\0\x01\0"[..], &section(1, &module), &unique].concat())
}

#[test]
fn spinning_flooding_corrupt_and_slow_bundles_hold_up_no_other() {
    let home = Home::new();
    let cores = std::thread::available_parallelism().unwrap().get();
    let spinners = Vec::from_iter((0..=cores.min(8)).map(|number| format!("spins-{number}")));
    spinners.iter().chain([&"floods".to_owned()]).for_each(|name| give_time(&home, name));
    let mut watch = Watch::start(&home, &[]);
    spinners.iter().for_each(|name| drop(home.install(&spinning(name))));
    let flood = r#"<config><property name="script" value="print:4000000000"/></config>"#;
    home.install(&fixture("scripted").named("floods").model("assertion").with("config.xml", flood));
    home.install(&good("garbled").with("case.wasm", "no component"));
    spinners.iter().for_each(|name| drop(watch.starts_a_test(name, 1)));
    watch.starts_a_test("floods", 1);
    watch.ends("garbled", 1, 3);
    let slow = ["slow-1", "slow-2"];
    slow.iter().for_each(|name| drop(home.install(&slow_to_compile(name))));
    slow.iter().for_each(|name| drop(watch.run_that(name, 1, |_| true)));

    home.install(&good("modest"));
    watch.ends("modest", 1, 0);
    let hogs = spinners.iter().map(String::as_str).chain(slow).chain(["floods"]);
    let hogs = Vec::from_iter(hogs.flat_map(|name| watch.runs_of(name)));
    assert!(hogs.iter().all(|run| !run.has("case-finished")), "{}", watch.process.text());
    watch.stop();
    for run in hogs {
        assert_eq!(teebox_e2e::journal(&run.folder).last().unwrap()["exit"], 143);
    }
}

#[test]
fn removing_a_bundle_does_not_disturb_its_run() {
    let home = Home::new();
    let script = r#"<config><property name="script" value="sleep:300 read"/></config>"#;
    let bundle = home.install(&fixture("scripted").with("config.xml", script).with("dönnées 表/ø.txt", "ø"));
    let mut watch = Watch::start(&home, &[]);
    watch.run_that("scripted", 1, |_| true);
    fs::remove_file(bundle).unwrap();
    watch.ends("scripted", 1, 0);
    watch.has_run(&[("scripted", 1)]);
}

#[test]
fn a_run_that_is_cut_by_a_signal_runs_again_at_the_next_start() {
    let home = Home::with([spinning("cut"), good("done")]);
    give_time(&home, "cut");
    let mut watch = Watch::start(&home, &[]);
    watch.ends("done", 1, 0);
    let killed = watch.starts_a_test("cut", 1).folder;
    watch.kill();

    let mut watch = Watch::start(&home, &[]);
    watch.starts_a_test("cut", 2);
    watch.stop();

    let mut watch = Watch::start(&home, &[]);
    watch.ends("cut", 2, 143);
    watch.starts_a_test("cut", 3);
    watch.has_run(&[("done", 1), ("cut", 3)]);
    home.command(&["report", "--out", "rebuilt"]).arg(killed).output().exits(3).says("did not finish");
}

#[test]
fn a_full_disk_is_told_once_and_the_runs_go_on_when_there_is_room() {
    let home = Home::new();
    let line = "mkdir logs; mount -t tmpfs -o size=4m tmpfs logs; exec teebox watch";
    let unshared = Teebox::program("unshare").dir(home.root()).args(["--map-root-user", "--mount", "sh", "-ec", line]);
    let mut watch = Watch::spawn(&home, unshared);
    watch.root = format!("/proc/{}/cwd", watch.process.pid()).into();
    let filler = watch.root.join("logs/filler");
    assert_eq!(fs::write(&filler, vec![1; 5 << 20]).unwrap_err().kind(), std::io::ErrorKind::StorageFull);

    home.install(&good("first"));
    watch.process.wait_for_text("Runs wait until logs can be written again");
    home.install(&good("second"));
    // Long enough for several tries, none of which may leave a folder or a message.
    std::thread::sleep(std::time::Duration::from_secs(3));
    assert_eq!(run_folders(&watch.root).len(), 1);
    fs::remove_file(filler).unwrap();
    watch.ends("first", 1, 0);
    watch.ends("second", 1, 0);
    watch.has_run(&[("first", 1), ("second", 1)]);
    let output = watch.stop();
    output.says("No space left on device").says("reports can be written again");
    assert_eq!(output.text().matches("Runs wait until").count(), 1);
}
