//! What a case reaches with and without a grant. Every server and folder is the test's own.

mod probing;

use probing::{configure, home_with, probe};
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv6Addr, TcpListener, UdpSocket};
use std::os::unix::fs::symlink;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};
use teebox_e2e::{Home, Run, assert_has, files_in, fixture, free_port, packed};

const PROTOCOLS: [&str; 3] = ["net::tcp", "net::udp", "net::http"];

/// A loopback server that answers as one of `PROTOCOLS` expects.
struct Server {
    port: u16,
    visits: Arc<AtomicUsize>,
}

impl Server {
    fn start(protocol: &'static str) -> Server {
        let visits = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&visits);
        if protocol == "net::udp" {
            let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
            let (port, mut datagram) = (socket.local_addr().unwrap().port(), [0; 5]);
            thread::spawn(move || {
                while let Ok((_, peer)) = socket.recv_from(&mut datagram) {
                    counter.fetch_add(1, Ordering::SeqCst);
                    socket.send_to(&datagram, peer).unwrap();
                }
            });
            return Server { port, visits };
        }
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        // `localhost` may mean either.
        for listener in TcpListener::bind((Ipv6Addr::LOCALHOST, port)).into_iter().chain([listener]) {
            let counter = Arc::clone(&counter);
            thread::spawn(move || {
                for mut client in listener.incoming().flatten() {
                    counter.fetch_add(1, Ordering::SeqCst);
                    if protocol == "net::http" {
                        BufReader::new(&client).lines().map(Result::unwrap).find(String::is_empty);
                        client.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").unwrap();
                    } else {
                        client.write_all(b"hello").unwrap();
                    }
                }
            });
        }
        Server { port, visits }
    }

    fn at(&self, host: &str) -> String {
        format!("{host}:{}", self.port)
    }

    fn visits(&self) -> usize {
        self.visits.load(Ordering::SeqCst)
    }
}

/// The line that the log of the run's one test offers, which the terminal must show too.
#[track_caller]
fn allowing_line(run: &Run) -> String {
    let log = run.exits(1).of("test-finished").flat_map(|result| result["log"].as_array().unwrap());
    let mut lines = Vec::from_iter(log.filter_map(|entry| entry["allow"].as_str()));
    lines.dedup();
    let [line] = lines[..] else { panic!("expected one allowing line from {}", run.output) };
    run.says(line);
    line.to_owned()
}

#[test]
fn no_server_is_reached_without_a_grant_and_the_logged_line_allows_it() {
    for (protocol, host) in PROTOCOLS.into_iter().flat_map(|it| [(it, "127.0.0.1"), (it, "localhost")]) {
        let (home, server) = (home_with(""), Server::start(protocol));
        let target = server.at(host);
        let line = allowing_line(&probe(&home, protocol, &target, &[]));
        // A lookup does not tell the port.
        let granted = if host == "localhost" && protocol != "net::http" { "localhost:*" } else { &target };
        assert_eq!((&line, server.visits()), (&format!(r#"<grant network="{granted}"/>"#), 0));
        configure(&home, &line);
        probe(&home, protocol, &target, &[]).exits(0);
        assert_eq!(server.visits(), 1);
    }
}

#[test]
fn a_grant_reaches_only_its_port() {
    for (protocol, host) in PROTOCOLS.into_iter().flat_map(|it| [(it, "127.0.0.1"), (it, "localhost")]) {
        let (home, granted, other) = (home_with(""), Server::start(protocol), Server::start(protocol));
        let flags = ["--allow-net", &granted.at(host)];
        probe(&home, protocol, &granted.at(host), &flags).exits(0);
        probe(&home, protocol, &other.at(host), &flags).exits(1).says("was denied");
        assert_eq!((granted.visits(), other.visits()), (1, 0));
    }
}

#[test]
fn a_name_grants_its_addresses_but_an_address_no_name() {
    for protocol in PROTOCOLS {
        let (home, server) = (home_with(""), Server::start(protocol));
        probe(&home, protocol, &server.at("localhost"), &["--allow-net", "127.0.0.1:*"]).exits(1).says("was denied");
        assert_eq!(server.visits(), 0);
        probe(&home, protocol, &server.at("127.0.0.1"), &["--allow-net", &server.at("LocalHost")]).exits(0);
    }
}

#[test]
fn looking_up_and_listening_need_grants() {
    let address = format!("127.0.0.1:{}", free_port());
    for (test, target, granted) in
        [("net::lookup", "localhost:1", "localhost:*"), ("net::listen", &address, "127.0.0.1:*")]
    {
        let home = home_with("");
        let line = allowing_line(&probe(&home, test, target, &["--allow-net", &address]));
        assert_eq!(line, format!(r#"<grant network="{granted}"/>"#));
        configure(&home, &line);
        probe(&home, test, target, &[]).exits(0);
    }
}

#[test]
fn a_grant_is_for_its_case_alone() {
    let server = Server::start("net::tcp");
    let address = server.at("127.0.0.1");
    let home = home_with(&format!(r#"<grant network="{address}"/>"#));
    home.install(&fixture("probe").named("neighbour"));
    let run = home.run(&["--filter", "*/net::tcp", "-D", &format!("target={address}")]);
    assert_eq!(run.levels(), ["neighbour/net::tcp failed", "probe/net::tcp passed"]);
}

#[test]
fn a_case_sees_no_variable_of_the_host() {
    let home = home_with(r#"<property name="greeting" value="hello"/>"#);
    let run = home.command(&["run", "--filter", "*/variables"]).env("PRIVATE", "1").run();
    assert_eq!(run.test("probe", "variables")["stdout"], "greeting=hello\n");
}

#[test]
fn each_test_has_an_empty_tmp() {
    assert_eq!(probe(&home_with(""), "file::has_a_tmp*", "", &["--jobs", "1"]).exits(0).count("passed"), 4);
}

#[test]
fn the_line_for_a_folder_allows_it() {
    // The second lies under /tmp, which the sandbox replaces.
    for folder in [tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap(), tempfile::tempdir().unwrap()] {
        let (home, file) = (home_with(""), folder.path().join("R&D.txt"));
        let path = file.to_str().unwrap();
        fs::write(&file, "private").unwrap();
        let denied = probe(&home, "file::read", path, &[]);
        assert_eq!(denied.test("probe", "file::read").field("stdout"), "");
        let reading = allowing_line(&denied);
        configure(&home, &reading);
        assert_eq!(probe(&home, "file::read", path, &[]).exits(0).test("probe", "file::read")["stdout"], "private");

        let writing = allowing_line(&probe(&home, "file::write", path, &[]));
        assert_eq!(fs::read_to_string(&file).unwrap(), "private");
        for lines in [format!("{reading}{writing}"), format!("{writing}{reading}")] {
            configure(&home, &lines);
            probe(&home, "file::write", path, &[]).exits(0);
        }
        assert_eq!(fs::read_to_string(&file).unwrap(), "written");
    }
}

fn home_with_data(write: bool) -> Home {
    let home = home_with(&format!(r#"<grant dir="../data" as="/data" write="{write}"/>"#));
    home.write("data/inner/file", "granted");
    home.write("beside/file", "private");
    home
}

#[test]
fn a_folder_is_read_only_unless_said() {
    let changes =
        [("file::write", "/data/new"), ("file::make_folder", "/data/made"), ("file::remove", "/data/inner/file")];
    for (test, path) in changes {
        let home = home_with_data(false);
        let line = allowing_line(&probe(&home, test, path, &[]));
        assert_has(&line, r#"as="/data" write="true""#);
        assert_eq!(probe(&home, "file::list", "/data", &[]).test("probe", "file::list")["stdout"], "inner\n");
        assert_eq!(home.read("data/inner/file"), "granted");
        probe(&home_with_data(true), test, path, &[]).exits(0);
    }
}

#[test]
fn allow_dir_grants_reading_under_the_path_as_typed() {
    let home = home_with("");
    let absolute = home.write("data/file", "granted").parent().unwrap().display().to_string();
    for folder in ["data", "./data/", &absolute] {
        let (file, flags) = (format!("{folder}/file"), ["--allow-dir", folder]);
        assert_eq!(probe(&home, "file::read", &file, &flags).exits(0).test("probe", "file::read")["stdout"], "granted");
        probe(&home, "file::write", &file, &flags).exits(1);
    }
}

#[test]
fn dots_and_links_do_not_leave_a_folder() {
    let home = home_with_data(true);
    symlink("../beside", home.path("data/relative")).unwrap();
    symlink(home.path("beside"), home.path("data/absolute")).unwrap();
    symlink("inner", home.path("data/inside")).unwrap();
    for path in ["/data/inside/file", "/data/inner/../inner/file"] {
        assert_eq!(probe(&home, "file::read", path, &[]).test("probe", "file::read")["stdout"], "granted");
    }
    for folder in ["../beside", "inner/../../beside", "relative", "absolute"] {
        let run = probe(&home, "file::*", &format!("/data/{folder}/file"), &["--exclude", "*tmp*"]);
        assert_eq!(run.exits(1).count("failed"), 5);
        run.never_says("private");
    }
    assert_eq!(Vec::from_iter(files_in(home.path("beside"))), [("file".to_owned(), b"private".to_vec())]);
}

#[test]
fn a_grant_of_a_missing_folder_leaves_the_case_unprepared() {
    let run = probe(&home_with(r#"<grant dir="absent"/>"#), "level::passes", "", &[]);
    run.exits(4).test("probe", "level::passes").is("skipped");
    run.says("absent").says("config_probe_.xml:2");
}

#[test]
fn a_case_whose_needs_are_not_granted_is_not_prepared() {
    let address = format!("127.0.0.1:{}", free_port());
    let (network, dir) = (["--allow-net", &address], ["--allow-dir", "configs"]);
    for (need, right, wrong) in [("network", network, dir), ("dir", dir, network)] {
        let home = Home::with([fixture("probe").set("needs", [need])]);
        let run = probe(&home, "level::passes", "", &wrong);
        run.exits(4).case("probe").is("skipped").says(right[0]).says(&format!("<grant {need}="));
        probe(&home, "level::passes", "", &right).exits(0);
    }
}

#[test]
fn a_bundle_cannot_give_itself_anything() {
    let home = Home::new();
    let marker = home.path("started");
    let process = format!("<process><arg>touch</arg><arg>{}</arg></process>", marker.display());
    let folder = format!(r#"<grant dir="{}"/>"#, home.root().display());
    let network = format!(r#"<grant network="127.0.0.1:{}"/>"#, free_port());
    for (line, what) in [
        (&*network, "grant access"),
        (&folder, "grant access"),
        (&process, "start a process"),
        (r#"<property name="token" from-env="PRIVATE"/>"#, "read the host's environment"),
        (r#"<service path="store.wasm"/>"#, "name a host path"),
        (r#"<conformance pixit="lab.pixit"/>"#, "name a host path"),
        (r#"<service name="store" digest="any"/>"#, "waive a pin"),
        (r#"<limits timeout="61s"/>"#, "raise a limit"),
        (r#"<limits memory="513MiB"/>"#, "raise a limit"),
        (r#"<limits tmp="257MiB"/>"#, "raise a limit"),
        (r#"<limits attachments="65MiB"/>"#, "raise a limit"),
    ] {
        home.install(&fixture("probe").with("config.xml", format!("<config>{line}</config>")));
        let run = home.command(&["run", "--filter", "*/variables"]).env("PRIVATE", "hunter2").run();
        let message = run.exits(4).case("probe").is("skipped").says(what).says("configs/config_probe_.xml").message();
        assert_eq!(message.lines().last().unwrap().trim(), line);
        assert_eq!(run.of("test-started").count(), 0);
    }
    assert!(!marker.exists());
}

#[test]
fn a_bundle_may_lower_a_limit_and_have_one_that_the_operator_allows() {
    let with_limit =
        |size| fixture("probe").with("config.xml", format!(r#"<config><limits memory="{size}"/></config>"#));
    probe(&Home::with([with_limit("8MiB")]), "takes::memory", "16", &[]).exits(3);
    let home = Home::with([with_limit("1GiB")]);
    configure(&home, r#"<limits memory="1GiB"/>"#);
    probe(&home, "takes::memory", "600", &[]).exits(0);
}

#[test]
fn a_pin_admits_only_its_bundle() {
    let wrong = "0".repeat(64);
    let (case, service) = (r#"<testcase name="kv-contract""#, r#"<service name="kv-rust""#);
    for pinned in ["<config", case, service] {
        let home = Home::with([packed("testcases/kv-contract"), packed("testcases/kv-rust")]);
        let run_with = |digest: &str| {
            let project = format!(r#"<project name="P"><config>{service}/></config>{case}/></project>"#);
            home.write("projects/p.xml", project.replace(pinned, &format!(r#"{pinned} digest="{digest}""#)));
            home.run(&["p"])
        };
        let refused = run_with(&wrong);
        let message = refused.exits(4).case("kv-contract").says("not the one that is pinned").message();
        assert_eq!(refused.of("test-started").count(), 0);
        let digest = message.rsplit('"').nth(1).unwrap();
        assert_has(&run_with(digest).exits(0).file("env.html"), digest);
        run_with("any").exits(0);
        home.install(&packed("testcases/kv-contract").with("extra", ""));
        home.install(&packed("testcases/kv-rust").with("extra", ""));
        run_with(digest).exits(4);
    }
}
