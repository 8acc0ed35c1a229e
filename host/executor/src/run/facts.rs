//! What a run says of itself and of the machine.

use crate::plan::{Passes, Plan};
use std::time::Duration;
use teebox_core::event::{JOURNAL_FORMAT, PassFinished, RunStarted, Setting};
use teebox_core::units::format_duration;

/// The name of the run's setting that holds the path of its project.
pub const PROJECT_FILE: &str = "project file";

/// Of this version. A conformance log must give it.
const RELEASE_DATE: &str = "2027-01-03";

pub fn run_started(plan: &Plan) -> RunStarted {
    let options = &plan.options;
    let row = |name: &str, value: &dyn ToString| Setting::new("run", name, value.to_string(), "");
    let mut decisive = vec![
        row("mode", &if plan.is_sequential { "sequential" } else { "parallel" }),
        match plan.passes {
            Passes::Count(count) => row("repeat", &count),
            Passes::For(time) => row("duration", &format_duration(time)),
        },
        row("retries", &plan.retries),
        row("fail-fast", &plan.fail_fast),
    ];
    decisive.extend(options.only.iter().map(|_| row("rerun-failed", &true)));
    decisive.extend(options.filters.iter().map(|glob| row("filter", glob)));
    decisive.extend(options.excludes.iter().map(|glob| row("exclude", glob)));
    let inputs: Vec<&str> = plan.cases().map(|case| case.inputs.as_str()).collect();
    let identity = serde_json::to_vec(&(&plan.name, &decisive, inputs, &options.only)).expect("these are plain texts");

    let machine = [("os.name", std::env::consts::OS), ("arch", std::env::consts::ARCH)];
    let mut settings: Vec<_> = machine.map(|(name, value)| Setting::new("machine", name, value, "")).into();
    let file = plan.file.iter().filter_map(|file| std::path::absolute(file).ok());
    settings.extend(file.map(|file| row(PROJECT_FILE, &file.display())));
    settings.push(Setting::new("teebox", "date of origin", RELEASE_DATE, ""));
    settings.push(row("jobs", &plan.host.jobs));
    settings.extend(decisive);
    let masked = |words: &[String]| words.iter().map(|word| plan.secrets.mask(word.clone())).collect();
    RunStarted {
        format: JOURNAL_FORMAT,
        project: plan.name.clone(),
        description: plan.description.clone(),
        teebox: env!("CARGO_PKG_VERSION").to_owned(),
        plan: teebox_bundle::digest(&identity),
        shard: options.shard,
        repeats: plan.passes != Passes::Count(1),
        rerun: masked(&options.rerun),
        rerun_tail: masked(&options.rerun_tail),
        settings,
        cases: plan.cases().cloned().collect(),
    }
}

pub fn pass_finished(pass: u32, elapsed: Duration) -> PassFinished {
    let statm = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let resident_pages: u64 = statm.split(' ').nth(1).and_then(|pages| pages.parse().ok()).unwrap_or(0);
    PassFinished {
        pass,
        elapsed_us: elapsed.as_micros() as u64,
        host_memory: resident_pages * rustix::param::page_size() as u64,
        open_files: std::fs::read_dir("/dev/fd").map_or(0, |files| files.count() as u64),
    }
}
