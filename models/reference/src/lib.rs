//! The reference model: runs a WASI command, and compares its standard output with a file.

mod compare;
mod files;
mod redact;
mod text;

use files::Stem;
use redact::Redactions;
use teebox_sdk::model::{
    Finding, FoundTest, Location, Model, ModelInfo, Page, SelectedTest, SettingForm, Severity, TestInfo, Verdict, host,
    run_test,
};

const PAGE: usize = 8192;
/// No more output than this is blessed.
const MOST_OUTPUT: usize = 256 << 20;

struct Reference;

teebox_sdk::export_model!(Reference);

impl Model for Reference {
    fn describe() -> ModelInfo {
        let redact = SettingForm {
            name: "redact".into(),
            required: vec!["pattern".into(), "with".into()],
            optional: Vec::new(),
        };
        ModelInfo {
            name: "reference".into(),
            description: "Runs a program with X.args and X.in, and compares its standard output with X.ref.".into(),
            passed: "The output equals the reference, and the program exited as it should.".into(),
            failed: "The output or the exit differs from the reference.".into(),
            error: "The program crashed or hit a limit, or a file of the test is missing or unreadable.".into(),
            skipped: "The test was not started.".into(),
            settings: vec![redact],
        }
    }

    fn discover(cursor: u32) -> Result<Page, String> {
        redactions()?;
        let (paths, case) = (host::files(), host::case_name());
        let stems = files::stems(&paths, &case);
        let tests = stems.iter().zip(0..).skip(cursor as usize).take(PAGE).map(|(stem, index)| {
            let info = TestInfo { location: at(&stem.path("ref"), 1), ..TestInfo::named(stem.name) };
            FoundTest { info, unit: index, index, data: stem.extensions.clone() }
        });
        let next = cursor as usize + PAGE;
        Ok(Page { tests: tests.collect(), next: (next < stems.len()).then_some(next as u32), proformas: None })
    }

    fn run(tests: &[SelectedTest]) {
        for (position, test) in tests.iter().enumerate() {
            let stem = Stem { name: &test.name, extensions: test.data.clone() };
            run_test(position, || judge(&stem).unwrap_or_else(|error| Finding::new(Severity::Error, &error).report()));
        }
    }
}

fn redactions() -> Result<Redactions, String> {
    let settings = host::settings();
    Redactions::new(settings.iter().filter_map(|redact| redact.attribute("pattern").zip(redact.attribute("with"))))
}

fn at(file: &str, line: usize) -> Option<Location> {
    Some(Location { file: file.into(), line: line as u32 })
}

/// An `Err` says why the test cannot be judged.
fn judge(stem: &Stem) -> Result<Verdict, String> {
    let redactions = redactions()?;
    let arguments = read(stem, "args", files::arguments)?.unwrap_or_default();
    let verdict = judge_run(stem, &arguments, &redactions)?;
    if verdict != Verdict::Passed && !arguments.is_empty() {
        host::log(&format!("The arguments, one for each line of {}, were {arguments:?}.", stem.path("args")));
    }
    Ok(verdict)
}

fn judge_run(stem: &Stem, arguments: &[String], redactions: &Redactions) -> Result<Verdict, String> {
    let should_succeed = read(stem, "exit", files::should_succeed)?.unwrap_or(true);
    let succeeded = match host::execute(arguments, stem.existing("in").as_deref()) {
        Ok(succeeded) => succeeded,
        Err(trap) => return Ok(trap.report("the program", Severity::Error)),
    };
    let exit = if succeeded == should_succeed { Verdict::Passed } else { wrong_exit(stem, succeeded) };

    let output = || text::normalised(host::output()).map(|block| redactions.apply(block));
    let path = stem.path("ref");
    let difference =
        host::file(&path).map(|reference| compare::first_difference(&path, text::normalised(reference), output()));
    let finding = match difference {
        Some(None) => return Ok(exit),
        _ if exit == Verdict::Passed && host::blessing() => return bless(&path, output),
        Some(Some(difference)) => {
            let message =
                format!("the output differs from {path}; if it is right, record it with `teebox test --bless`");
            let location = at(&path, difference.line);
            Finding { severity: Severity::Failed, message, details: difference.diff, location }
        }
        None if exit != Verdict::Passed => {
            Finding::new(Severity::Error, &format!("{path} is missing, and --bless records nothing after a wrong exit"))
        }
        None => Finding::new(Severity::Error, &format!("{path} is missing; record it with `teebox test --bless`")),
    };
    Ok(finding.report())
}

fn read<T>(stem: &Stem, extension: &str, parse: fn(&str) -> Result<T, String>) -> Result<Option<T>, String> {
    let Some(path) = stem.existing(extension) else { return Ok(None) };
    let content: Vec<u8> = text::normalised(host::file(&path).into_iter().flatten()).flatten().collect();
    let text = String::from_utf8(content).map_err(|_| format!("{path} is not UTF-8; save it as UTF-8"))?;
    parse(&text).map(Some).map_err(|error| format!("{path} {error}"))
}

fn wrong_exit(stem: &Stem, succeeded: bool) -> Verdict {
    let path = stem.path("exit");
    let message = if succeeded {
        format!("the program exited with success, but {path} expects a failure")
    } else {
        format!("the program exited with a failure; if it should, write 1 into {path}")
    };
    Finding::new(Severity::Failed, &message).report()
}

fn bless<B: Iterator<Item = Vec<u8>>>(path: &str, output: impl Fn() -> B) -> Result<Verdict, String> {
    // Measured first, since a vector that grows could need twice the room.
    let size = text::stored(output()).map(|block| block.len()).sum();
    if size > MOST_OUTPUT {
        return Err(format!("{path} is not recorded: the output is larger than {} MiB", MOST_OUTPUT >> 20));
    }
    let mut content = Vec::with_capacity(size);
    text::stored(output()).for_each(|block| content.extend_from_slice(&block));
    host::propose(path, &content).map_err(|error| format!("{path} is not recorded: {error}"))?;
    host::log(&format!("The output is recorded as {path}."));
    Ok(Verdict::Passed)
}
