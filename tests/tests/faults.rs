//! When the machine fails teebox: never a panic, a hang or a false green.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::process::Stdio;
use std::time::Instant;
use teebox_e2e::{Home, Output, Run, Signal, Teebox, assert_has, binary, files_in, fixture, journal, tool};

/// The twelve tests of its one case pass, and one needs a data file.
fn home() -> Home {
    let config = r#"<config><property name="script" value="read print:100 attach:100 pass"/></config>"#;
    Home::with([fixture("scripted").with("config.xml", config).with("dönnées 表/ø.txt", "ø")])
}

/// Runs a shell line as the owner of a user namespace, where anyone may mount.
fn mounting(home: &Home, line: &str) -> Teebox {
    Teebox::program("unshare").dir(home.root()).args(["--map-root-user", "--mount", "sh", "-ec", line])
}

/// Runs a shell line in a home whose `disk/` is a file system with these options.
fn with_disk(home: &Home, options: &str, line: &str) -> Teebox {
    mounting(home, &format!("mkdir -p disk; mount -t tmpfs -o {options} tmpfs disk; {line}"))
}

#[track_caller]
fn assert_calm(output: &Output) -> &Output {
    assert!((0..=4).contains(&output.code), "{output}");
    output.never_says("panicked")
}

#[track_caller]
fn assert_passed(run: &Run) {
    assert_eq!(run.exits(0).count("passed"), 12);
}

#[test]
fn a_full_disk_is_an_error_wherever_it_strikes() {
    let home = home();
    let line = "teebox run --out disk/out || code=$?; rm -rf out; cp -r disk/out out; exit ${code:-0}";
    for size in (4..1000).step_by(8) {
        let output = with_disk(&home, &format!("size={size}k"), line).output();
        if assert_calm(&output).code == 0 {
            assert!(size > 4);
            assert_has(&home.read("out/summary.html"), "</html>");
            return assert_passed(&Run::read(home.path("out"), output));
        }
        output.exits(3).says("a report could not be written").says("No space left").never_says("passed System Project");
        assert!(journal(home.path("out")).iter().all(|event| event["exit"] != 0), "the journal is green: {output}");
        assert_eq!(output.stdout.contains("summary.html\n"), home.path("out/summary.html").exists(), "{output}");
    }
    panic!("no disk was large enough");
}

#[test]
fn a_file_size_limit_is_a_full_disk() {
    home().shell("ulimit -f 8; exec teebox run --quiet").output().exits(3).says("File too large");
}

#[test]
fn init_and_report_name_a_full_disk() {
    let home = home();
    assert_passed(&home.run(&["--out", "out"]));
    for command in ["teebox init disk", "teebox report out --out disk/out"] {
        assert_calm(&with_disk(&home, "size=16k", command).output()).exits(3).says("No space left");
    }
}

#[test]
fn a_full_temporary_folder_is_not_the_fault_of_the_test() {
    let home = home();
    let run = with_disk(&home, "size=4k", "TMPDIR=disk teebox run -D script=store:100000").run();
    run.exits(3).test("scripted", "step::0").is("error").shows("No space left");
}

#[test]
fn a_cache_that_takes_nothing_costs_only_time() {
    let home = home();
    // There is room for the data file, but for no code.
    for options in ["size=16k", "ro"] {
        assert_passed(&with_disk(&home, options, "TEEBOX_CACHE=disk/cache teebox run").run());
    }
}

#[test]
fn a_cache_that_became_read_only_is_still_read() {
    let home = home();
    assert_passed(&home.run(&[]));
    let line = r#"mount --bind -o ro "$TEEBOX_CACHE" "$TEEBOX_CACHE"; teebox run"#;
    assert_passed(&mounting(&home, line).run());
}

#[test]
fn a_read_only_home_needs_another_place_for_reports() {
    let (home, elsewhere) = (home(), Home::bare());
    let read_only = |args: &str| mounting(&home, &format!(r#"mount --bind -o ro . .; cd "$PWD"; teebox {args}"#));
    assert_calm(&read_only("run").output()).exits(3).says("Read-only file system").says("--out");
    assert_passed(&read_only(r#"run --out "$OUT""#).env("OUT", elsewhere.root()).run());
    read_only("list").output().exits(0);
    read_only("check").output().exits(0);
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let home = home();
    for (args, code) in [
        ("run --out passed", 0),
        ("run --out failed -D script=fail", 1),
        ("run missing.xml", 2),
        ("report failed --out again", 1),
        ("list", 0),
        ("list --json", 0),
        ("check", 0),
        ("man", 0),
        ("completions bash", 0),
        ("--help", 0),
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = tool(binary());
        command.current_dir(home.root()).args(args.split(' ')).stdin(Stdio::null());
        let status = command.stdout(closed.try_clone().unwrap()).stderr(closed).status().unwrap();
        assert_eq!(status.code(), Some(code), "{args}");
    }
    assert_has(&home.read("failed/summary.html"), "12 failed");
}

#[test]
fn output_that_cannot_be_written_is_an_error() {
    let home = home();
    for args in ["run", "list", "list --json", "check"] {
        assert_calm(&home.shell(&format!("teebox {args} >/dev/full")).output()).exits(3).says("No space left");
    }
}

#[test]
fn eight_runs_share_a_home_and_a_cold_cache() {
    let home = home();
    let running = [(); 8].map(|()| home.command(&["run"]).env("TEEBOX_CACHE", "cache").spawn());
    let runs = running.map(|running| running.run());
    runs.iter().for_each(assert_passed);
    let folders = std::collections::BTreeSet::from_iter(runs.iter().map(|run| run.folder.canonicalize().unwrap()));
    assert_eq!(folders.len(), 8);
    assert!(folders.contains(&home.path("logs/System Project/latest").canonicalize().unwrap()));
    assert_passed(&home.command(&["run"]).env("TEEBOX_CACHE", "cache").run());
}

#[test]
fn a_kill_at_any_moment_leaves_nothing_green_and_nothing_in_the_way() {
    let home = home();
    // Only the last test fails, so whatever looks green is false.
    let script = format!("script={}read attach:9000 fail", "read attach:9000 sleep:5 ".repeat(3));
    let command = |cache: &str| home.command(&["run", "--out", "out", "-j1", "-D", &script]).env("TEEBOX_CACHE", cache);
    let timed = || {
        let started = Instant::now();
        assert_eq!(command("warm").run().exits(1).count("passed"), 11);
        started.elapsed()
    };
    let (cold, warm) = (timed(), timed());
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    for (cache, whole, kills) in [("cold", cold / 2, 4), ("warm", warm, 30)] {
        for _ in 0..kills {
            let running = command(cache).spawn();
            std::thread::sleep(whole * (random.next_u32() % 100) / 100);
            running.signal(Signal::KILL);
            let output = running.output();
            assert!(matches!(output.code, -9 | 1), "{output}");
            for (name, content) in files_in(home.path("out")) {
                let text = String::from_utf8_lossy(&content);
                assert!(
                    !(name.ends_with(".xml") && text.contains("</testsuite") && !text.contains("<failure")),
                    "{text}"
                );
                assert!(!(name == "summary.html" && text.contains("hero passed")));
            }
            let events = journal(home.path("out"));
            let code = events.last().map_or(2, |last| if last["event"] == "run-finished" { 1 } else { 3 });
            assert_calm(&home.teebox(&["report", "out", "--out", "rebuilt"])).exits(code);
        }
        assert_eq!(command(cache).run().exits(1).count("passed"), 11);
    }
}

#[test]
fn a_run_killed_before_its_first_line_is_cleared() {
    let home = home();
    home.write("out/events.jsonl", "");
    let attachment = home.write("out/old-1.0.0.files/1-1-1-1-a.txt", "written before the journal");
    assert_passed(&home.run(&["--out", "out"]));
    assert!(!attachment.exists());
}

#[test]
fn too_few_files_or_too_little_address_space_is_an_error() {
    let home = home();
    assert_passed(&home.run(&[]));
    let limited = |limit: String| home.shell(&format!("ulimit {limit}; exec teebox run --jobs 2"));
    let files = (5..24).step_by(2).map(|count| (format!("-n {count}"), "Too many open files"));
    let space = [600, 1000, 1400, 1800].map(|mib| (format!("-v {}", mib << 10), "raise `ulimit -v`"));
    for (limit, cause) in files.chain(space) {
        let output = limited(limit).output();
        match assert_calm(&output).code {
            0 => output.says("12 passed"),
            _ => output.says(cause),
        };
    }
    assert_passed(&limited("-n 64".into()).run());
}
