//! The operator's side: how soon a dropped bundle has its report, and what months of running cost.

use super::cases::{SUBJECT, small_tests};
use super::measure::{Time, grouped, output, under};
use super::{Bench, Result, remove, row};
use std::fs;
use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

const TESTS: u64 = 10;
const TIMED_DROPS: usize = 9;
/// Memory is compared between the end of these and the end of as many as `DROPS` more.
const WARMING_DROPS: usize = 100;
const DROPS: usize = 1000;
const IDLE: Duration = Duration::from_secs(30);
const PAST_RUNS: usize = 10_000;
/// All that a browser asks for to show the first page, less the static files that it names.
const FIRST_PAGE: [&str; 4] = ["/", "/api/cases", "/api/projects", "/api/runs?limit=6"];

pub fn run(bench: &Bench) -> Result {
    let source = bench.sdk_case("dropped", SUBJECT, &small_tests(TESTS, "check_eq"))?;
    let packed = bench.home_with("dropped", &[&source])?;
    let bundles = copies(&packed.join("testcases/dropped-1.0.0.tee"), TIMED_DROPS + WARMING_DROPS + DROPS)?;
    drops(bench, &bundles)?;
    first_page(bench, &packed)
}

/// The bundle under other names. Each has a digest of its own, and so is compiled anew.
fn copies(bundle: &Path, count: usize) -> Result<Vec<PathBuf>> {
    const COPY: &str = "import sys, zipfile\n\
        source = zipfile.ZipFile(sys.argv[1])\n\
        for path in sys.argv[2:]:\n \
          with zipfile.ZipFile(path, 'w', zipfile.ZIP_DEFLATED) as copy:\n  \
            for name in source.namelist():\n   \
              content, case = source.read(name), path.rsplit('/', 1)[1].removesuffix('.tee').encode()\n   \
              copy.writestr(name, content.replace(b'dropped', case) if name == 'teebox.toml' else content)";
    let paths = Vec::from_iter((0..count).map(|number| bundle.with_file_name(format!("../case-{number}.tee"))));
    output(std::process::Command::new("python3").args(["-c", COPY]).arg(bundle).args(&paths))?;
    Ok(paths)
}

fn drops(bench: &Bench, bundles: &[PathBuf]) -> Result {
    let home = bench.home("watch")?;
    let mut server = Server::start(bench, &home)?;
    let (warming, rest) = bundles.split_at(WARMING_DROPS);
    let (timed, many) = rest.split_at(TIMED_DROPS);
    server.drop_each(warming)?;
    let times = server.drop_each(timed)?;
    under(
        "From the drop of a bundle that was never compiled to its report",
        Time::median(times),
        Duration::from_millis(250),
    );

    let (mib_before, files_before) = server.holdings()?;
    server.drop_each(many)?;
    let (mib, files) = server.holdings()?;
    let (work, before) = (format!("`serve` after {} more drops", grouped(DROPS)), format!("after {WARMING_DROPS}"));
    let growth = format!("{:+.0} KiB a drop", (mib - mib_before) * 1024.0 / DROPS as f64);
    let (ours, beside) = (format!("{mib:.0} MiB"), format!("{before}: {mib_before:.0} MiB"));
    row(&format!("{work}: memory"), &ours, &beside, &growth, "at most 1.2×", mib <= mib_before * 1.2);
    let (ours, beside) = (files.to_string(), format!("{before}: {files_before}"));
    row(&format!("{work}: open files"), &ours, &beside, "", "no more", files <= files_before);

    let busy_before = server.processor_time()?;
    std::thread::sleep(IDLE);
    let percent = 100.0 * (server.processor_time()? - busy_before).div_duration_f64(IDLE);
    let work = format!("`serve`, idle beside {} bundles", grouped(bundles.len()));
    row(&work, &format!("{percent:.2} % of a core"), "", "", "under 0.5 %", percent < 0.5);
    Ok(())
}

fn first_page(bench: &Bench, home: &Path) -> Result {
    output(&mut bench.teebox(home, &["run"]))?;
    let runs = home.join("logs/System Project");
    for number in 1..PAST_RUNS {
        let copy = runs.join(format!("2020-01-01T00-00-00.{number:06}Z"));
        fs::create_dir(&copy)?;
        for file in ["events.jsonl", "summary.html"] {
            fs::copy(runs.join("latest").join(file), copy.join(file))?;
        }
    }
    // The first request of each new server, so that no earlier one has warmed anything.
    let first_visit = |_| {
        let server = Server::start(bench, home)?;
        let started = Instant::now();
        let answers = FIRST_PAGE.map(|path| server.get(path)).into_iter().collect::<Result<String>>()?;
        let elapsed = started.elapsed();
        let has_all = answers.contains(&format!("\"total\":{PAST_RUNS},"));
        if has_all { Ok(elapsed) } else { Err(format!("the console does not list every run:\n{answers}").into()) }
    };
    let time = Time::median((0..5).map(first_visit).collect::<Result<_>>()?);
    under(
        &format!("The console's first page, with {} past runs", grouped(PAST_RUNS)),
        time,
        Duration::from_millis(200),
    );
    remove(&runs)
}

/// `teebox serve` with an empty cache.
struct Server {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    home: PathBuf,
    address: String,
    token: String,
}

impl Server {
    fn start(bench: &Bench, home: &Path) -> Result<Server> {
        let cache = bench.work.join("watch-cache");
        remove(&cache)?;
        let mut command = bench.teebox(home, &["serve", "--listen", "127.0.0.1:0"]);
        let mut child = command.env("TEEBOX_CACHE", cache).stdout(Stdio::piped()).spawn()?;
        let lines = BufReader::new(child.stdout.take().ok_or("it is piped")?).lines();
        let mut server = Server { child, lines, home: home.to_owned(), address: String::new(), token: String::new() };
        let link = server.line_with("http://")?;
        let parts = link.split_once("http://").and_then(|(_, link)| link.split_once("/?token="));
        (server.address, server.token) =
            parts.map(|(address, token)| (address.into(), token.into())).ok_or("no link")?;
        Ok(server)
    }

    fn line_with(&mut self, part: &str) -> Result<String> {
        let found = self.lines.by_ref().map_while(std::io::Result::ok).find(|line| line.contains(part));
        found.ok_or_else(|| format!("teebox serve ended before it printed {part:?}").into())
    }

    /// Gives the time from the start of each copy until its last page is whole.
    fn drop_each(&mut self, bundles: &[PathBuf]) -> Result<Vec<Duration>> {
        let time_one = |bundle: &PathBuf| {
            let started = Instant::now();
            fs::copy(bundle, self.home.join("testcases").join(bundle.file_name().ok_or("a bundle has a name")?))?;
            let verdict = self.line_with(" in ").and_then(|_| self.line_with("System Project: "))?;
            if !verdict.contains(&format!(": {TESTS} passed")) {
                return Err(format!("{}: {verdict}", bundle.display()).into());
            }
            let summary = self.home.join("logs/System Project/latest/summary.html");
            while !fs::read_to_string(&summary).is_ok_and(|page| page.contains("</html>")) {
                if started.elapsed() > IDLE {
                    return Err(format!("{} is never written", summary.display()).into());
                }
                std::thread::sleep(Duration::from_micros(200));
            }
            Ok(started.elapsed())
        };
        bundles.iter().map(time_one).collect()
    }

    fn get(&self, path: &str) -> Result<String> {
        let (mut stream, mut answer) = (TcpStream::connect(&self.address)?, String::new());
        let request = format!("GET {path} HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n\r\n", self.token);
        stream.write_all(request.as_bytes())?;
        stream.read_to_string(&mut answer)?;
        if answer.starts_with("HTTP/1.0 200") { Ok(answer) } else { Err(format!("{path}: {answer}").into()) }
    }

    fn proc(&self, file: &str) -> PathBuf {
        format!("/proc/{}/{file}", self.child.id()).into()
    }

    /// Resident MiB, and open files, once it has come to rest.
    fn holdings(&self) -> Result<(f64, usize)> {
        std::thread::sleep(Duration::from_secs(3));
        let status = fs::read_to_string(self.proc("status"))?;
        let kib = status.split_once("VmRSS:").and_then(|(_, rest)| rest.split_whitespace().next());
        Ok((kib.ok_or("no VmRSS")?.parse::<f64>()? / 1024.0, fs::read_dir(self.proc("fd"))?.count()))
    }

    /// In user and system mode, which Linux gives in hundredths of a second.
    fn processor_time(&self) -> Result<Duration> {
        let stat = fs::read_to_string(self.proc("stat"))?;
        let fields = stat.rsplit_once(") ").ok_or("no state in stat")?.1.split(' ');
        let ticks = fields.skip(11).take(2).map(str::parse::<u64>).sum::<std::result::Result<u64, _>>()?;
        Ok(Duration::from_millis(10 * ticks))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
