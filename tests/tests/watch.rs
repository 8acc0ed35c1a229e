//! `teebox watch`: what runs when files come, change and go.

mod watching;

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{FileExt, symlink};
use teebox_e2e::{Home, assert_has, fixture, journal, packed};
use watching::{Watch, configure, failing, good, run_folders, runs};

#[test]
fn a_bundle_runs_when_it_arrives_and_when_its_content_changes() {
    let home = Home::with([good("there")]);
    let mut watch = Watch::start(&home, &[]);
    watch.ends("there", 1, 0);
    home.install(&good("new"));
    assert!(watch.ends("new", 1, 0).folder.join("TEST-new-1.0.0.xml").is_file());
    home.install(&good("there"));
    home.install(&failing("new"));
    watch.ends("new", 2, 1);
    home.install(&good("new"));
    watch.ends("new", 3, 0);
    home.install(&good("new").version("0.9.0"));
    watch.process.wait_for_text("new-0.9.0.tee does not run");
    watch.has_run(&[("there", 1), ("new", 3)]);
    watch.stop().says("[goodbye]");
}

#[test]
fn a_half_copied_bundle_runs_once_when_it_is_whole() {
    let home = Home::new();
    let mut watch = Watch::start(&home, &[]);
    let (appended, holed) = (good("appended").bytes(), good("holed").bytes());
    let mut appending = File::create(home.path("testcases/appended-1.0.0.tee")).unwrap();
    // A download in parallel parts has its end before it has its middle.
    let mut with_hole = holed.clone();
    with_hole[2000..20_000].fill(0);
    let filling = File::options().write(true).open(home.write("testcases/holed-1.0.0.tee", with_hole)).unwrap();
    // Both go on changing for longer than a broken file is waited for.
    for piece in appended.chunks(appended.len().div_ceil(60)) {
        assert!(runs(home.root()).is_empty());
        filling.write_all_at(&holed[2000..3000], 2000).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(100));
        appending.write_all(piece).unwrap();
    }
    filling.write_all_at(&holed, 0).unwrap();
    watch.ends("appended", 1, 0);
    watch.ends("holed", 1, 0);
    watch.has_run(&[("appended", 1), ("holed", 1)]);
}

#[test]
fn a_bundle_that_stays_broken_is_reported_once() {
    let home = Home::new();
    let mut watch = Watch::start(&home, &[]);
    home.write("testcases/torn-1.0.0.tee", &good("torn").bytes()[..5000]);
    assert_has(&watch.ends("torn", 1, 3).text(), "torn-1.0.0.tee");
    // By the time that this one is reported, the first has had its time again.
    home.write("testcases/empty-1.0.0.tee", "");
    watch.ends("empty", 1, 3);
    watch.has_run(&[("torn", 1)]);
    watch.stop();

    let mut watch = Watch::start(&home, &[]);
    watch.has_run(&[("torn", 1), ("empty", 1)]);
    home.install(&good("torn"));
    watch.ends("torn", 2, 0);
}

#[test]
fn dotfiles_are_passed_over_until_they_are_renamed() {
    let home = Home::new();
    let mut watch = Watch::start(&home, &[]);
    let temporary = home.write("testcases/.synced-1.0.0.tee.Xy12Ab", good("synced").bytes());
    home.write("testcases/.hidden.tee", good("hidden").bytes());
    watch.has_run(&[("synced", 0), ("hidden", 0)]);
    fs::rename(temporary, home.path("testcases/synced-1.0.0.tee")).unwrap();
    watch.ends("synced", 1, 0);
    watch.has_run(&[("synced", 1), ("hidden", 0)]);
}

#[test]
fn a_volume_that_swaps_its_data_link_reruns_only_what_has_changed() {
    let home = Home::new();
    let publish = |generation: &str, changing: teebox_e2e::Bundle| {
        home.write(format!("testcases/{generation}/same.tee"), good("same").bytes());
        home.write(format!("testcases/{generation}/changing.tee"), changing.bytes());
        symlink(generation, home.path("testcases/..data_tmp")).unwrap();
        fs::rename(home.path("testcases/..data_tmp"), home.path("testcases/..data")).unwrap();
    };
    publish("..first", good("changing"));
    for file in ["same.tee", "changing.tee"] {
        symlink(format!("..data/{file}"), home.path("testcases").join(file)).unwrap();
    }
    let mut watch = Watch::start(&home, &[]);
    watch.ends("changing", 1, 0);
    watch.ends("same", 1, 0);
    publish("..second", failing("changing"));
    fs::remove_dir_all(home.path("testcases/..first")).unwrap();
    watch.ends("changing", 2, 1);
    watch.has_run(&[("same", 1), ("changing", 2)]);
}

#[test]
fn a_change_that_sends_no_event_is_found_by_the_poll() {
    let home = Home::new();
    // Writing to the file behind the link sends no event to the watched folder, as on a network mount.
    symlink(home.write("elsewhere/silent.tee", good("silent").bytes()), home.path("testcases/silent.tee")).unwrap();
    let mut watch = Watch::start(&home, &[]);
    watch.ends("silent", 1, 0);
    home.write("elsewhere/silent.tee", failing("silent").bytes());
    watch.ends("silent", 2, 1);
}

#[test]
fn a_folder_that_is_replaced_is_still_watched() {
    let home = Home::with([good("old")]);
    let mut watch = Watch::start(&home, &[]);
    watch.ends("old", 1, 0);
    fs::remove_dir_all(home.path("testcases")).unwrap();
    home.install(&good("new"));
    watch.ends("new", 1, 0);
}

#[test]
fn two_hundred_bundles_at_once_each_run_exactly_once() {
    let home = Home::new();
    let mut watch = Watch::start(&home, &[]);
    let names = Vec::from_iter((100..300).map(|number| format!("case-{number}")));
    let bundles = Vec::from_iter(names.iter().map(|name| good(name)));
    bundles.iter().for_each(|bundle| drop(home.install(bundle)));
    watch
        .process
        .wait_for("200 reports", |process| (process.text().matches("summary.html").count() >= 200).then_some(()));
    watch.catch_up();
    watch.stop();
    let passed = runs(home.root()).into_iter().filter(|run| run.exit() == Some(0));
    let mut passed = Vec::from_iter(passed.map(|run| run.case().to_owned()));
    passed.sort();
    assert_eq!((passed, run_folders(home.root()).len()), (names, 201));
}

#[test]
fn a_changed_configuration_reruns_its_case_and_an_invalid_one_is_told_once() {
    let home = Home::with([fixture("printer").with("says.ref", "said yes\n"), good("other")]);
    let mut watch = Watch::start(&home, &[]);
    watch.ends("printer", 1, 1);
    configure(&home, "printer", r#"<proprety name="text" value="yes"/>"#);
    watch.process.wait_for_text("the case printer does not run");
    configure(&home, "other", r#"<property name="unused" value="1"/>"#);
    watch.ends("other", 2, 0);
    configure(&home, "printer", r#"<property name="text" value="yes"/>"#);
    watch.ends("printer", 2, 0);
    fs::remove_file(home.path("configs/config_printer_.xml")).unwrap();
    watch.ends("printer", 3, 1);
    watch.has_run(&[("printer", 3), ("other", 2)]);
    assert_eq!(watch.stop().text().matches("does not run").count(), 1);
}

#[test]
fn a_changed_service_model_or_pixit_reruns_the_cases_that_use_it() {
    let home = Home::with([
        packed("testcases/kv-contract"),
        good("modelled").model("unruly"),
        fixture("answered"),
        good("other"),
    ]);
    let capacity = r#"<setting name="capacity" value="10"/></service><property name="capacity" value="10"/>"#;
    configure(&home, "kv-contract", &format!(r#"<service name="store">{capacity}"#));
    let answers = r#"<config digest="any"><conformance pics="lab.pics" pixit="../lab/lab.pixit"/></config>"#;
    home.write("configs/config_answered_.xml", answers);
    home.write("configs/lab.pics", "tcp=yes\nudp=no\n");
    home.write("lab/lab.pixit", "place=here\n");
    let mut watch = Watch::start(&home, &[]);
    watch.ends("kv-contract", 1, 4);
    watch.ends("modelled", 1, 4);
    assert_has(&watch.ends("answered", 1, 0).text(), "7 at here");

    home.install(&packed("testcases/kv-rust").named("store").version("1.0.0"));
    watch.ends("kv-contract", 2, 0);
    home.install(&fixture("kv-buggy").named("store").version("1.1.0"));
    watch.ends("kv-contract", 3, 1);
    home.install(&fixture("unruly"));
    watch.ends("modelled", 2, 0);
    home.write("lab/lab.pixit", "place=there\n");
    assert_has(&watch.ends("answered", 2, 0).text(), "7 at there");
    watch.has_run(&[("kv-contract", 3), ("modelled", 2), ("answered", 2), ("other", 1), ("store", 0)]);
}

#[test]
fn a_secret_reaches_a_dropped_bundle_only_when_it_is_pinned() {
    let home = Home::with([fixture("printer").with("says.ref", "")]);
    let secret = r#"<property name="text" from-env="SECRET"/>"#;
    configure(&home, "printer", secret);
    let mut watch = Watch::spawn(&home, home.command(&["watch"]).env("SECRET", "swordfish"));
    let refused = watch.ends("printer", 1, 4);
    assert!(!refused.has("test-started"));
    let pin = format!("<config digest={}>", refused.events[0]["cases"][0]["digest"]);
    watch.process.wait_for_text(&pin);
    home.write("configs/config_printer_.xml", format!("{pin}{secret}</config>"));
    assert_has(&watch.ends("printer", 2, 1).text(), "said ***");
    home.install(&good("printer"));
    assert!(!watch.ends("printer", 3, 4).has("test-started"));
    watch.stop().never_says("swordfish");
}

#[test]
fn at_the_start_only_a_whole_run_with_the_same_inputs_counts() {
    let two_tests = |name| good(name).with("more.ref", "");
    let home = Home::with(["whole", "filtered", "sharded", "reconfigured", "unreported"].map(two_tests));
    home.install(&failing("failed"));
    for args in [
        &["whole"][..],
        &["failed"],
        &["filtered", "--filter", "*/says"],
        &["sharded", "--shard", "1/2"],
        &["reconfigured"],
    ] {
        home.run(args);
    }
    configure(&home, "reconfigured", r#"<property name="new" value="1"/>"#);
    fs::write(home.run(&["unreported"]).folder.join("summary.html"), "<!doctype html>\n<html lang").unwrap();
    let mut watch = Watch::start(&home, &[]);
    for case in ["filtered", "sharded", "reconfigured", "unreported"] {
        watch.ends(case, 2, 0);
    }
    watch.has_run(&[("whole", 1), ("failed", 1)]);
}

#[test]
fn keep_deletes_only_our_finished_runs_and_their_bundles_do_not_run_again() {
    let home = Home::with([good("a"), good("b"), good("c"), good("d")]);
    let first = home.run(&["a"]).folder;
    let copy = home.copy(&first, "logs/System Project/release 1");
    let killed =
        home.write("logs/System Project/2020-01-01T00-00-00.000000Z/events.jsonl", format!("{}\n", journal(&first)[0]));
    let notes = home.write("logs/System Project/notes/todo.txt", "mine");
    let mut watch = Watch::start(&home, &["--keep", "2"]);
    watch.process.wait_for("3 reports", |process| (process.text().matches("summary.html").count() == 3).then_some(()));
    watch.stop();
    assert!(!first.exists() && copy.join("summary.html").exists() && killed.exists() && notes.exists());
    assert!(home.path("logs/System Project/latest/summary.html").exists());
    assert_eq!(run_folders(home.root()).len(), 2 + 3);

    let mut watch = Watch::start(&home, &["--keep", "2"]);
    watch.catch_up();
    assert_eq!(watch.stop().text().matches("summary.html").count(), 1);
}

#[test]
fn build_packs_what_changes_and_trusts_it() {
    let home = Home::new();
    home.write(
        "testcases/mine/teebox.toml",
        "name = 'mine'\nversion = '1.0.0'\nmodel = 'reference'\ncomponent = 'a.wasm'",
    );
    home.write("testcases/mine/a.wasm", fixture("printer").entry("case.wasm"));
    home.write("testcases/mine/says.ref", "said \n");
    configure(&home, "mine", r#"<grant dir="."/>"#);
    let mut watch = Watch::start(&home, &["--build"]);
    watch.ends("mine", 1, 0);
    let manifest = home.read("testcases/mine/teebox.toml");
    let save =
        |name: &str, text: &str| fs::rename(home.write("draft", text), home.path("testcases/mine").join(name)).unwrap();
    save("teebox.toml", "nmae = 'mine'");
    watch.process.wait_for_text("nmae");
    save("says.ref", "said more\n");
    save("teebox.toml", &manifest);
    watch.ends("mine", 2, 1);
    // The same name from another hand is not trusted.
    home.install(&good("mine").version("2.0.0"));
    watch.ends("mine", 3, 4);
}

#[test]
fn a_second_watcher_on_one_home_is_refused() {
    let home = Home::with([good("case")]);
    let mut first = Watch::start(&home, &[]);
    first.ends("case", 1, 0);
    fs::remove_dir_all(home.path("logs")).unwrap();
    home.teebox(&["watch"]).exits(2).says("already running on this home");
    home.teebox(&["serve", "--listen", "127.0.0.1:0"]).exits(2).says("already running on this home");
    first.kill();
    Watch::start(&home, &[]).stop();
    Home::bare().teebox(&["watch"]).exits(2).says("teebox init");
}
