//! The reference model: what counts as a difference, how it is shown, and `--bless`.

use teebox_e2e::{Home, Run, files_in, fixture};

/// The fixture copies its standard input to its standard output, and then obeys its arguments.
fn run_with(files: &[(&str, &[u8])], args: &[&str]) -> (Home, Run) {
    let home = Home::with([files.iter().fold(fixture("puppet"), |bundle, (name, content)| bundle.with(name, content))]);
    let run = home.run(args);
    (home, run)
}

#[test]
fn line_ends_and_a_bom_are_no_difference() {
    let files: &[(&str, &[u8])] = &[
        ("saved.in", b"a\nb\n"),
        ("saved.ref", b"\xef\xbb\xbfa\r\nb\r\n"),
        ("printed.in", b"\xef\xbb\xbfa\r\nb\r\n"),
        ("printed.ref", b"a\nb\n"),
        ("binary.in", b"\xff\0\xfe"),
        ("binary.ref", b"\xff\0\xfe"),
        ("words.args", b"\xef\xbb\xbftwo words\r\n\r\n$HOME\r\n"),
        ("words.ref", b"[two words]\n[]\n[$HOME]\n"),
    ];
    assert_eq!(run_with(files, &[]).1.exits(0).count("passed"), 4);
}

#[test]
fn all_else_is_a_difference_that_the_diff_makes_visible() {
    let pairs: [(&str, &[u8], &[u8], &str); 6] = [
        ("newline", b"a\n", b"a", "no newline at the end"),
        ("space", b"a\n", b"a \n", "+a‹space›"),
        ("tab", b"a b\n", b"a\tb\n", "‹tab›"),
        ("lookalike", b"a b\n", "a\u{a0}b\n".as_bytes(), "‹U+00A0›"),
        ("bytes", b"a\xfe\n", b"a\xff\n", "‹0xFF›"),
        ("utf16", b"\xff\xfea\0\n\0", b"a\n", "UTF-16"),
    ];
    let bundle = pairs.iter().fold(fixture("puppet"), |bundle, (stem, reference, output, _)| {
        bundle.with(&format!("{stem}.ref"), reference).with(&format!("{stem}.in"), output)
    });
    let run = Home::with([bundle]).run(&[]);
    for (stem, _, _, shown) in pairs {
        run.exits(1).test("puppet", stem).is("failed").says("--bless").shows(shown);
    }
}

#[test]
fn output_that_is_not_kept_is_still_compared() {
    let long = Vec::from_iter((1..400_000).map(|line| format!("{line}\n"))).concat();
    let changed = long.replace("\n200000\n", "\n2000o0\n");
    let (long, changed) = (long.as_bytes(), changed.as_bytes());
    let (_home, run) = run_with(&[("same.in", long), ("same.ref", long), ("x.in", changed), ("x.ref", long)], &[]);
    run.test("puppet", "same").is("passed");
    run.test("puppet", "x").is("failed").shows("-200000\n+2000o0");
    run.exits(1).says("x.ref:200000");
}

#[test]
fn the_way_a_program_ends_decides_the_level() {
    let endings = [
        ("exits", "succeed", "0", "passed"),
        ("fails_rightly", "fail", "7\r\n", "passed"),
        ("fails", "fail", "0", "failed"),
        ("succeeds_wrongly", "succeed", "1", "failed"),
        ("panics", "panic", "1", "error"),
        ("spins", "spin", "1", "error"),
        ("unreadable", "fail", "seven", "error"),
    ];
    let bundle = endings.iter().fold(fixture("puppet"), |bundle, (stem, argument, exit, _)| {
        let files = [("args", argument), ("exit", exit), ("ref", &"")];
        files.iter().fold(bundle, |bundle, (kind, content)| bundle.with(&format!("{stem}.{kind}"), content))
    });
    let run = Home::with([bundle]).run(&["--timeout", "2s"]);
    for (stem, _, _, level) in endings {
        run.test("puppet", stem).is(level);
    }
    run.exits(3).test("puppet", "panics").says("told to panic");
    run.test("puppet", "unreadable").says("unreadable.exit");
}

#[test]
fn with_no_files_the_case_is_the_one_test_and_lacks_its_reference() {
    run_with(&[], &[]).1.exits(3).test("puppet", "puppet").is("error").says("puppet.ref").says("--bless");
}

#[test]
fn bless_records_only_what_is_missing_or_differs_from_a_sound_run() {
    let home = Home::bare();
    home.write("p/teebox.toml", "name = 'p'\nversion = '1.0.0'\nmodel = 'reference'\ncomponent = 'p.wasm'");
    home.write("p/p.wasm", fixture("puppet").entry("case.wasm"));
    let files = [("new.in", "a\r\nb"), ("old.in", "now\n"), ("old.ref", "then\n"), ("same.in", "a\n")];
    for (name, content) in
        files.into_iter().chain([("same.ref", "a\r\n"), ("bad.args", "x\npanic"), ("bad.ref", "kept")])
    {
        home.write(format!("p/{name}"), content);
    }
    let before = files_in(home.path("p"));
    home.command(&["test", "p"]).run().exits(3).test("p", "new").is("error").says("--bless");
    assert!(files_in(home.path("p")) == before, "a run without --bless changed the source");

    home.command(&["test", "p", "--bless"]).run().exits(3).says("old.ref");
    let references = ["new", "old", "same", "bad"].map(|stem| home.read(format!("p/{stem}.ref")));
    assert_eq!(references, ["a\nb", "now\n", "a\r\n", "kept"]);
    assert_eq!(home.command(&["test", "p", "--exclude", "p/bad"]).run().exits(0).count("passed"), 3);
}
