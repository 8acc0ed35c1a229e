//! `teebox list`

use crate::failure::Failure;
use crate::output;
use crate::selection::{Selection, targets};
use crate::setup::{Place, Usage, until_stopped};
use std::io::{self, Write};
use teebox_core::event::Problem;
use teebox_core::level::exit;
use teebox_core::printable;
use teebox_executor::{ListedCase, Listing, Plan};

#[derive(clap::Args)]
pub struct Args {
    /// A project, or bundle files, or cases by name or glob [default: every case]
    what: Vec<String>,
    /// Print the plan as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: Selection,
}

pub fn list(place: Place, Args { what, json, selection }: Args) -> Result<u8, Failure> {
    let listing = listing(&place, what, &selection)?;
    output::write(|out| {
        if json {
            serde_json::to_writer_pretty(&mut *out, &listing)?;
            return writeln!(out);
        }
        listing.cases.iter().try_for_each(|case| write_case(out, case))?;
        let tests: usize = listing.cases.iter().map(|case| case.tests.len()).sum();
        writeln!(
            out,
            "{}: {}, {}",
            printable(&listing.project),
            count(listing.cases.len(), "case"),
            count(tests, "test")
        )
    })?;
    Ok(exit::PASSED)
}

pub fn listing(place: &Place, mut what: Vec<String>, selection: &Selection) -> Result<Listing, Failure> {
    let options = selection.options(&place.home, &mut what)?;
    place.with_host(Usage::default(), async |host, stop| {
        until_stopped(&stop, async { Ok(Plan::new(&host, targets(&what), options).await?.list().await) }).await?
    })
}

pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn write_case(out: &mut dyn Write, case: &ListedCase) -> io::Result<()> {
    let mut line = |indent: usize, text: String| {
        printable(&text).lines().try_for_each(|line| writeln!(out, "{:indent$}{line}", ""))
    };
    let info = &case.info;
    let model = if info.model.is_empty() { String::new() } else { format!(" ({})", info.model) };
    line(0, format!("{} {}{model}", info.case, info.version))?;
    if !info.passed_over.is_empty() {
        line(2, format!("passed over: {}", info.passed_over.join(", ")))?;
    }
    if let (Some(problem), Some(message)) = (case.problem, &case.message) {
        let label = match problem {
            Problem::Broken => "error",
            Problem::Contradicted => "failed",
            Problem::Unprepared => "not prepared",
            Problem::Skipped | Problem::Unselected => "left out",
        };
        line(2, format!("{label}: {message}"))?;
    }
    for setting in case.settings.iter().filter(|setting| ["pics", "pixit"].contains(&setting.kind.as_str())) {
        line(2, format!("{} {} = {} ({})", setting.kind, setting.name, setting.value, setting.origin))?;
    }
    for test in &case.tests {
        let mut text = format!("{}/{}", info.case, test.planned.test.replace('\n', "\\n"));
        if let Some(purpose) = &test.planned.purpose {
            text +=
                &format!("  [{}{}] {}", purpose.id, if purpose.bit { ", BIT" } else { "" }, purpose.covers.join(" "));
        }
        line(2, text + &test.skipped.as_ref().map(|why| format!("  (skipped: {why})")).unwrap_or_default())?;
    }
    let mut reasons = std::collections::BTreeMap::new();
    case.left_out.iter().for_each(|test| *reasons.entry(test.reason).or_insert(0) += 1);
    reasons.into_iter().try_for_each(|(reason, tests)| line(2, format!("{} left out: {reason}", count(tests, "test"))))
}
