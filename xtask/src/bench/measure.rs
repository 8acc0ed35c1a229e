//! Whole-process wall time, as the median of alternating runs.

use super::{Result, row};
use std::fmt;
use std::process::Command;
use std::time::{Duration, Instant};

/// A contestant runs this often, or until it has had this long, but never fewer than `LEAST_RUNS` times.
const RUNS: usize = 9;
const TIME: Duration = Duration::from_secs(15);
const LEAST_RUNS: usize = 3;

/// Standard output and error of a command that must succeed.
pub fn output(command: &mut Command) -> Result<String> {
    checked_output(command, false)
}

fn checked_output(command: &mut Command, may_fail: bool) -> Result<String> {
    let done = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    let text = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
    if may_fail || done.status.success() {
        Ok(text)
    } else {
        Err(format!("{command:?}: {}\n{text}", done.status).into())
    }
}

pub struct Contestant<'a> {
    command: Command,
    /// Text that it must print, to show that it did the work.
    proof: String,
    may_fail: bool,
    before_each: Box<dyn FnMut() -> Result + 'a>,
}

impl<'a> Contestant<'a> {
    pub fn new(command: Command, proof: impl ToString) -> Self {
        Contestant { command, proof: proof.to_string(), may_fail: false, before_each: Box::new(|| Ok(())) }
    }

    /// teebox, which must pass `tests` tests.
    pub fn passing(command: Command, tests: usize) -> Self {
        Contestant::new(command, format!(": {tests} passed"))
    }

    /// For a suite in which some tests are known not to pass.
    pub fn may_fail(self) -> Self {
        Contestant { may_fail: true, ..self }
    }

    /// Not timed.
    pub fn before_each(self, prepare: impl FnMut() -> Result + 'a) -> Self {
        Contestant { before_each: Box::new(prepare), ..self }
    }

    fn run(&mut self) -> Result<Duration> {
        (self.before_each)()?;
        let started = Instant::now();
        let text = checked_output(&mut self.command, self.may_fail)?;
        let elapsed = started.elapsed();
        if !text.contains(&self.proof) {
            return Err(format!("{:?} did not print {:?}:\n{text}", self.command, self.proof).into());
        }
        Ok(elapsed)
    }
}

pub fn grouped(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

#[derive(Clone, Copy)]
pub struct Time(pub Duration);

impl Time {
    pub fn median(mut times: Vec<Duration>) -> Time {
        times.sort();
        Time(times[times.len() / 2])
    }

    pub fn over(self, other: Time) -> f64 {
        self.0.div_duration_f64(other.0)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_secs_f64() {
            seconds @ 1.0.. => write!(f, "{seconds:.2} s"),
            seconds @ 0.1.. => write!(f, "{:.0} ms", seconds * 1e3),
            seconds => write!(f, "{:.1} ms", seconds * 1e3),
        }
    }
}

/// The median of each. A first run that is quick only warms up; in a long one, warmth makes no difference to the median.
pub fn race<const N: usize>(mut contestants: [Contestant; N]) -> Result<[Time; N]> {
    let mut times = [const { Vec::new() }; N];
    for round in 0..=RUNS {
        for (contestant, times) in contestants.iter_mut().zip(&mut times) {
            if times.len() < LEAST_RUNS || times.iter().sum::<Duration>() < TIME {
                let elapsed = contestant.run()?;
                times.extend((round > 0 || elapsed > TIME).then_some(elapsed));
            }
        }
    }
    Ok(times.map(Time::median))
}

/// Prints how many times faster teebox is than a peer.
pub fn faster(work: &str, ours: Time, peer: &str, theirs: Time, mark: f64) {
    let factor = theirs.over(ours);
    let (result, wanted) =
        (format!("{factor:.*}×", usize::from(factor < 30.0) + usize::from(factor < 3.0)), format!("{mark}×"));
    row(work, &ours.to_string(), &format!("{peer}: {theirs}"), &result, &wanted, factor >= mark);
}

/// Prints how many times as long teebox takes for more work as for `base`.
pub fn at_most(work: &str, ours: Time, base: &str, of_base: Time, mark: f64) {
    let factor = ours.over(of_base);
    let (result, wanted) = (format!("{factor:.1}× the time"), format!("at most {mark}×"));
    row(work, &ours.to_string(), &format!("{base}: {of_base}"), &result, &wanted, factor <= mark);
}

/// Prints a time that has a mark of its own.
pub fn under(work: &str, ours: Time, mark: Duration) {
    row(work, &ours.to_string(), "", "", &format!("under {mark:?}"), ours.0 < mark);
}

/// Prints the peak resident memory of one run of `command`.
pub fn memory(work: &str, command: &Command, mark_mib: u64) -> Result {
    const MEASURE: &str = "import resource, subprocess, sys\n\
        subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)\n\
        print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";
    let mut python = Command::new("python3");
    python.args(["-c", MEASURE]).arg(command.get_program()).args(command.get_args());
    python.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let mib =
        output(python.current_dir(command.get_current_dir().unwrap_or(".".as_ref())))?.trim().parse::<u64>()? / 1024;
    row(work, &format!("{mib} MiB"), "", "", &format!("under {mark_mib} MiB"), mib < mark_mib);
    Ok(())
}
