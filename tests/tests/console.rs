//! `teebox serve`: the HTTP API, its guards, and the console in a browser.

mod watching;

use serde_json::json;
use std::io::Write;
use std::net::TcpStream;
use std::os::unix::fs::symlink;
use teebox_e2e::{Home, Teebox, assert_has, assert_lacks, files_in, fixture, fixtures, journal, wait_for};
use watching::server::Server;
use watching::{configure, failing, give_time, good, spinning};

fn id_of(folder: &std::path::Path) -> String {
    format!("System Project/{}", folder.file_name().unwrap().display())
}

#[test]
fn a_request_needs_the_token_and_our_host_and_origin() {
    let home = Home::with([good("case")]);
    let mut server = Server::start(&home, &["--allow-host", "tests.example"]);
    server.watch.ends("case", 1, 0);
    let (host, token) = (format!("Host: {}", server.address), &server.token);
    let bearer = format!("Authorization: Bearer {token}");
    let in_query = format!("GET /api/cases?token={token}");
    let run = "System%20Project/latest";
    let (page, events) = (format!("GET /logs/{run}/summary.html"), format!("GET /api/runs/{run}/events"));
    for request in
        ["GET /", "GET /?token=", "GET /api/cases", "POST /api/runs", "POST /api/bundles", &in_query, &page, &events]
    {
        for wrong in [
            "Accept: */*".into(),
            "Authorization: Bearer ".into(),
            format!("{bearer}0"),
            format!("Cookie: other={token}"),
        ] {
            assert_lacks(&server.raw(request, &[host.clone(), wrong], b"").text(401), token);
        }
        for foreign in ["Host: evil.example", "Host: localhost.evil.example", "Host: 192.0.2.1", "Accept: */*"] {
            assert_has(&server.raw(request, &[foreign.into(), bearer.clone()], b"").text(403), "Host");
        }
        for foreign in ["Origin: http://evil.example", "Origin: null", "Origin: http://127.0.0.1:1"] {
            assert_has(&server.send(request, &[foreign], b"").text(403), "origin");
        }
    }
    server
        .raw("GET /api/cases", &["Host: tests.example".into(), "Origin: https://tests.example".into(), bearer], b"")
        .text(200);

    let link = server.raw(&format!("GET /?token={token}"), std::slice::from_ref(&host), b"");
    assert_has(&link.head, "location: /#token=");
    let cookie = link.head.lines().find_map(|line| line.strip_prefix("set-cookie: ")).unwrap();
    assert_has(cookie, "httponly");
    assert_lacks(cookie, token);
    let with_cookie = [host, format!("Cookie: a=b; {}", cookie.split(';').next().unwrap())];
    server.raw("GET /", &with_cookie, b"").text(200);
    server.raw("POST /api/runs", &with_cookie, b"").text(401);
    let logs = files_in(home.path("logs"));
    assert!(!logs.is_empty() && logs.values().all(|content| !String::from_utf8_lossy(content).contains(token)));
}

#[test]
fn a_token_from_a_file_is_not_printed_and_a_weak_one_is_refused() {
    let home = Home::new();
    home.write("token", "short\n");
    home.teebox(&["serve", "--token-file", "token"]).exits(2).says("at least 16");
    home.write("token", "0123456789abcdef\r\n");
    let server = Server { token: "0123456789abcdef".into(), ..Server::start(&home, &["--token-file", "token"]) };
    server.get("/api/cases").text(200);
    Home::new().teebox(&["serve", "--listen", &server.address]).exits(2).says("cannot listen on");
    server.watch.stop().never_says("0123456789abcdef");
}

#[test]
fn no_path_leaves_the_logs_and_no_attachment_acts_as_a_page() {
    let script = r#"<config><property name="script" value="attach:9"/></config>"#;
    let home = Home::with([fixture("scripted").with("config.xml", script)]);
    let secret = home.write("private/inner/secret.txt", "swordfish");
    let mut server = Server::start(&home, &[]);
    let folder = server.watch.ends("scripted", 1, 0).folder;
    let attachment = files_in(&folder).into_keys().find(|name| name.contains(".files/")).unwrap();
    let run = id_of(&folder);
    std::fs::copy(folder.join("events.jsonl"), home.path("private/inner/events.jsonl")).unwrap();
    symlink(&secret, folder.join("link.txt")).unwrap();
    symlink(home.path("private"), home.path("logs/linked")).unwrap();
    let leaving = [
        format!("{run}/../../../private/inner/secret.txt"),
        format!("{run}/..%2f..%2f..%2fprivate/inner/secret.txt"),
        format!("{run}/{}", secret.display()),
        format!("{run}/link.txt"),
        format!("{run}/%00"),
        "linked/inner/events.jsonl".into(),
        "..%2fprivate/inner/events.jsonl".into(),
        "%2e%2e/private/inner/events.jsonl".into(),
    ];
    for path in leaving {
        assert_lacks(&server.get(&format!("/logs/{path}")).text(404), "swordfish");
    }
    server.get("/api/runs/..%2fprivate/inner/events").text(404);

    assert_has(&server.get(&format!("/logs/{run}/summary.html")).head, "content-type: text/html");
    assert_eq!(server.get(&format!("/logs/{run}/{attachment}")).text(200), "xxxxxxxxx");
    // Reports never give an attachment such a name; the server does not count on that.
    for name in ["a.files/page.html", "a.files/image.svg", "a.files/teebox.js"] {
        home.write(folder.join(name), "<script>alert(1)</script>");
        let head = server.get(&format!("/logs/{run}/{name}")).head;
        for part in ["content-type: application/octet-stream", "policy: sandbox", "nosniff"] {
            assert_has(&head, part);
        }
    }
}

#[test]
fn an_upload_is_checked_replaces_nothing_and_runs() {
    let home = Home::new();
    home.write("testcases/renamed.tee", good("there").bytes());
    let mut server = Server::start(&home, &[]);
    server.watch.ends("there", 1, 0);
    let uploaded = server.post("/api/bundles", good("new").bytes()).json(201);
    assert_eq!(server.watch.ends("new", 1, 0).events[0]["cases"][0]["digest"], uploaded["digest"]);
    let before = files_in(home.path("testcases"));
    assert_eq!(before["new-1.0.0.tee"], good("new").bytes());

    let mut flipped = good("flipped").bytes();
    flipped[5000] ^= 1;
    let refusals = [
        (failing("new").bytes(), 409, "raise its version"),
        (failing("there").bytes(), 409, "raise its version"),
        (b"no zip".to_vec(), 422, "the upload"),
        (flipped, 422, "case.wasm"),
        (good("../configs/x").bytes(), 422, "name"),
        (good("slip").with("../../escaped", "").bytes(), 422, "escaped"),
        (fixture("unruly").bytes(), 422, "models/"),
    ];
    for (bytes, status, why) in refusals {
        assert_has(server.post("/api/bundles", bytes).json(status)["error"].as_str().unwrap(), why);
    }
    assert_has(&server.send("POST /api/bundles", &["Content-Length: 2000000000"], b"").text(413), "1 GiB");
    let mut abandoned = TcpStream::connect(&server.address).unwrap();
    let head = format!("Host: localhost\r\nAuthorization: Bearer {}\r\nContent-Length: 9", server.token);
    write!(abandoned, "POST /api/bundles HTTP/1.1\r\n{head}\r\n\r\nabc").unwrap();
    wait_for("its draft", || (home.path("testcases").read_dir().unwrap().count() > before.len()).then_some(()));
    drop(abandoned);
    wait_for("the drafts to go", || (home.path("testcases").read_dir().unwrap().count() == before.len()).then_some(()));
    assert_eq!(files_in(home.path("testcases")), before);
    assert!(files_in(home.path("configs")).is_empty() && files_in(home.path("models")).is_empty());
}

#[test]
fn events_follow_a_run_live_and_resume_from_a_seq() {
    let home = Home::with([spinning("spins")]);
    give_time(&home, "spins");
    let mut server = Server::start(&home, &[]);
    let folder = server.watch.starts_a_test("spins", 1).folder;
    let run = format!("/api/runs/{}", id_of(&folder));
    let mut live = server.get(&format!("{run}/events")).events();
    let seq = live.find(|event| event["event"] == "test-started").unwrap()["seq"].as_u64().unwrap() as usize;
    assert_eq!(server.get(&run).json(200)["verdict"], "running");
    server.get(&format!("/logs/{}/summary.html", id_of(&folder))).text(409);

    server.post(&format!("{run}/cancel"), "").text(202);
    assert_eq!(Vec::from_iter(live), journal(&folder)[seq..]);
    assert_eq!(server.get(&run).json(200)["verdict"], "stopped");
    server.post(&format!("{run}/cancel"), "").text(409);
    assert_eq!(Vec::from_iter(server.get(&format!("{run}/events?after=2")).events()), journal(&folder)[2..]);
    let resume = format!("GET {}/events?after=1", run.replace(' ', "%20"));
    assert!(server.send(&resume, &["Last-Event-ID: 3"], b"").text(200).starts_with("id: 4\ndata: {\"seq\":4,"));
    server.watch.has_run(&[("spins", 1)]);
}

#[test]
fn a_started_project_follows_the_digest_rule_and_gives_each_case_its_own_verdict() {
    let home = Home::with([good("a"), failing("b")]);
    let project = |config: &str| format!(r#"<project name="All">{config}<testcase name="*"/></project>"#);
    home.write("projects/plain.xml", project(""));
    home.write("projects/granting.xml", project(r#"<config><grant dir="."/></config>"#));
    home.write("projects/wrong.xml", project("<confg/>"));
    home.write("outside.xml", project(""));
    let mut server = Server::start(&home, &[]);
    server.watch.catch_up();
    let verdicts = || {
        let cases = server.get("/api/cases").json(200);
        [0, 1].map(|place| cases["cases"][place]["last"]["verdict"].as_str().unwrap().to_owned())
    };
    assert_eq!(server.ended(&server.start_run(json!({"project": "granting"})))["exit"], 4);
    assert_eq!(verdicts(), ["unproven", "unproven"]);
    assert_eq!(server.ended(&server.start_run(json!({"project": "plain.xml"})))["exit"], 1);
    assert_eq!(verdicts(), ["passed", "failed"]);
    home.run(&["a", "--filter", "a/*"]);
    assert_eq!(verdicts(), ["partial", "failed"]);
    assert_eq!(server.ended(&server.start_run(json!({})))["case_count"], 3);

    assert_has(&server.post("/api/runs", r#"{"project": "wrong"}"#).text(409), "confg");
    server.post("/api/runs", r#"{"project": "../outside.xml"}"#).text(404);
    server.post("/api/runs", r#"{"case": "*"}"#).text(404);
    let projects = &server.get("/api/projects").json(200)["projects"];
    assert_eq!([&projects[0]["last"]["verdict"], &projects[1]["last"]["verdict"]], ["unproven", "failed"]);
    assert_has(projects[2]["problem"].as_str().unwrap(), "confg");
    assert_eq!(server.get("/api/runs?search=ALL+unproven").json(200)["total"], 1);
}

#[test]
fn past_the_limit_of_runs_a_start_is_refused_and_a_drop_waits() {
    let script = r#"<config><property name="script" value="sleep:900000"/></config>"#;
    let home = Home::with([fixture("scripted").with("config.xml", script)]);
    give_time(&home, "scripted");
    let mut server = Server::start(&home, &[]);
    server.watch.starts_a_test("scripted", 1);
    let started = Vec::from_iter((1..32).map(|_| server.start_run(json!({"case": "scripted"}))));
    assert_has(&server.post("/api/runs", "{}").text(429), "32 runs");
    home.install(&good("patient"));
    wait_for("it to wait", || (server.get("/api/cases").json(200)["cases"][0]["waiting"] == true).then_some(()));
    server.post(&format!("/api/runs/{}/cancel", started[0]), "").text(202);
    server.watch.ends("patient", 1, 0);
    server.watch.stop();
}

#[test]
fn history_marks_flaky_and_newly_failing_tests() {
    let home = Home::with([fixture("scripted")]);
    let run = |script: &str| {
        configure(&home, "scripted", &format!(r#"<property name="script" value="{script}"/>"#));
        home.run(&[]).folder
    };
    run("pass fail fail pass");
    let last = run("fail pass fail pass");
    // The same inputs with another result, as when a case depends on the world outside.
    let earlier = last.with_file_name("earlier");
    let mut events = journal(home.copy(&last, &earlier));
    events[0]["time"] = journal(&last)[0]["time"].clone();
    events.iter_mut().filter(|event| event["test"] == "step::3").for_each(|event| event["level"] = "failed".into());
    home.write(earlier.join("events.jsonl"), String::from_iter(events.iter().map(|event| format!("{event}\n"))));
    std::fs::rename(&earlier, last.with_file_name("0 earlier")).unwrap();

    let server = Server::start(&home, &[]);
    let history = server.get("/api/cases/scripted/history").json(200);
    let tests = history["tests"].as_array().unwrap();
    let marks = |name: &str| {
        let test = tests.iter().find(|test| test["test"] == name).unwrap();
        (test["newly_failing"] == true, test["flaky"] == true)
    };
    assert_eq!(tests[0]["levels"], json!(["passed", "failed", "failed"]));
    let (broken, fixed, always_failing, flaky) = ((true, false), (false, false), (false, false), (false, true));
    assert_eq!(["step::0", "step::1", "step::2", "step::3"].map(marks), [broken, fixed, always_failing, flaky]);
}

#[test]
fn a_killed_run_shows_as_unfinished_with_its_pages() {
    let home = Home::with([spinning("cut")]);
    give_time(&home, "cut");
    let mut server = Server::start(&home, &[]);
    let folder = server.watch.starts_a_test("cut", 1).folder;
    server.watch.kill();
    let (before, id) = (files_in(&folder), id_of(&folder));

    let mut server = Server::start(&home, &[]);
    server.watch.starts_a_test("cut", 2);
    let runs = &server.get("/api/runs").json(200)["runs"];
    assert_eq!([&runs[0]["verdict"], &runs[1]["verdict"], &runs[1]["level"]], ["running", "unfinished", "error"]);
    assert_has(&server.get(&format!("/logs/{id}/summary.html")).text(200), "did not finish");
    assert_eq!(server.get(&format!("/api/runs/{id}/events")).events().count(), journal(&folder).len());
    assert_eq!(files_in(&folder), before);
    server.watch.stop();
}

#[test]
fn schemathesis_finds_no_fault() {
    let home = Home::with([good("calculator"), failing("other")]);
    home.write("projects/samples.xml", r#"<project name="Samples"><testcase name="*"/></project>"#);
    let mut server = Server::start(&home, &[]);
    server.watch.catch_up();
    let schemathesis = Teebox::program("schemathesis").dir(home.root()).arg("--config-file");
    let schemathesis = schemathesis.arg(fixtures().join("console/schemathesis.toml")).arg("run");
    let bearer = format!("Authorization: Bearer {}", server.token);
    let output = schemathesis.arg(format!("http://{}/api/openapi.yaml", server.address)).args(["-H", &bearer]).output();
    output.exits(0).says("Tested: 10");
    server.watch.stop();
}

#[test]
fn the_console_works_in_chromium_by_mouse_and_by_keyboard() {
    let home = Home::new();
    home.write("projects/all.xml", r#"<project name="Everything"><testcase name="greeter"/></project>"#);
    give_time(&home, "slow");
    let hostile = "<img src=x onerror=alert(1)>";
    home.write("uploads/greeter-1.tee", good("greeter").set("description", hostile).bytes());
    home.write("uploads/greeter-2.tee", failing("greeter").version("2.0.0").bytes());
    let script = r#"<config><property name="script" value="pass pass pass pass pass pass pass pass pass pass fail sleep:900000"/></config>"#;
    home.write(
        "uploads/slow.tee",
        fixture("scripted").named("slow").model("assertion").with("config.xml", script).bytes(),
    );
    home.write("uploads/broken.tee", "no zip");
    let server = Server::start(&home, &[]);
    let browser = Teebox::program("python3").arg(fixtures().join("console/browser.py"));
    browser.args([&format!("http://{}", server.address), &server.token]).arg(home.path("uploads")).output().exits(0);
    server.watch.stop();
}
