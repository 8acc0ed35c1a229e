//! Project files: which cases run, and how.

use crate::config::{Config, HostPath, Pin, host_path, name, version_requirement};
use crate::text::{choose, parse_bool, quoted};
use crate::units::parse_positive_duration;
use crate::xml::{Element, some_text};
use crate::{Diagnostic, Glob, Origin, Source, Sourced};
use semver::VersionReq;
use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

/// The name of the project of a run without a project file.
pub const SYSTEM_PROJECT: &str = "System Project";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Project {
    pub name: String,
    pub description: String,
    pub execution: Execution,
    /// For every case. The `timeout` of `<execution>` is in its limits, unless these set their own.
    pub config: Config,
    pub testcases: Vec<TestCase>,
    pub origin: Origin,
}

/// What `<execution>` says. What it leaves out is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Execution {
    pub mode: Option<Sourced<Mode>>,
    /// At least 1, and absent where there is a `duration`.
    pub repeat: Option<Sourced<u32>>,
    pub duration: Option<Sourced<Duration>>,
    pub timeout: Option<Sourced<Duration>>,
    pub retries: Option<Sourced<u32>>,
    pub fail_fast: Option<Sourced<bool>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Parallel,
    Sequential,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TestCase {
    pub name: Glob,
    pub version: Option<VersionReq>,
    pub enabled: bool,
    /// The name under which the case runs, from `as`. Only beside an exact name.
    pub alias: Option<String>,
    pub config: Option<HostPath>,
    pub digest: Option<Sourced<Pin>>,
    pub origin: Origin,
}

impl Project {
    pub fn read(path: impl AsRef<Path>) -> Result<Project, Diagnostic> {
        Project::parse(&Source::read(path)?)
    }

    pub fn parse(source: &Source) -> Result<Project, Diagnostic> {
        let root = Element::root(source, "project")?;
        root.allow(&["name", "format"], &["description", "execution", "config", "testcase"])?;
        let name = root.required("name", some_text)?.trim().to_owned();
        let description = root.single("description")?.map_or(Ok(""), Element::only_text)?;
        let execution = root.single("execution")?.map(execution).transpose()?.unwrap_or_default();
        let config = root.single("config")?.map(|config| Config::from_element(config, &["digest"]));
        let mut config = config.transpose()?.unwrap_or_default();
        config.limits.timeout = config.limits.timeout.or_else(|| execution.timeout.clone());
        let testcases = root.children.iter().filter(|child| child.name == "testcase");
        let testcases = testcases.map(testcase).collect::<Result<Vec<_>, _>>()?;
        if testcases.is_empty() {
            return Err(root
                .error("the project lists no case")
                .with_remedy("add <testcase name=\"*\"/> to run them all"));
        }
        check_distinct(&testcases)?;
        let description = description.trim().lines().map(str::trim).collect::<Vec<_>>().join("\n");
        Ok(Project { name, description, execution, config, testcases, origin: root.origin })
    }
}

impl TestCase {
    /// Runs what `name` matches, with nothing else said.
    pub fn new(name: Glob, origin: Origin) -> Self {
        TestCase { name, version: None, enabled: true, alias: None, config: None, digest: None, origin }
    }
}

fn execution(element: &Element) -> Result<Execution, Diagnostic> {
    element.allow(&["mode", "repeat", "duration", "timeout", "retries", "fail-fast"], &[])?;
    let modes = [("parallel", Mode::Parallel), ("sequential", Mode::Sequential)];
    let duration = element.sourced("duration", parse_positive_duration)?;
    let repeat = element.sourced("repeat", |text| match count(text, 1)? {
        2.. if duration.is_some() => Err("give either `repeat` or `duration`".to_owned()),
        passes => Ok(passes),
    })?;
    Ok(Execution {
        mode: element.sourced("mode", |text| choose(text, &modes))?,
        repeat: repeat.filter(|_| duration.is_none()),
        duration,
        timeout: element.sourced("timeout", parse_positive_duration)?,
        retries: element.sourced("retries", |text| count(text, 0))?,
        fail_fast: element.sourced("fail-fast", parse_bool)?,
    })
}

fn count(text: &str, least: u32) -> Result<u32, String> {
    let count = text.trim().parse().ok().filter(|count| *count >= least);
    count.ok_or_else(|| format!("write a whole number from {least} to {}", u32::MAX))
}

fn testcase(element: &Element) -> Result<TestCase, Diagnostic> {
    element.allow(&["name", "version", "enabled", "as", "config", "digest"], &[])?;
    let glob = Glob::new(&element.required("name", name)?);
    let alias = element.optional("as", |text| match glob.is_exact() {
        true => name(text),
        false => Err("`as` renames one case: put its exact name in `name`".to_owned()),
    })?;
    Ok(TestCase {
        name: glob,
        version: element.optional("version", version_requirement)?,
        enabled: element.optional("enabled", parse_bool)?.unwrap_or(true),
        alias,
        config: host_path(element, "config")?,
        digest: element.sourced("digest", str::parse)?,
        origin: element.origin.clone(),
    })
}

fn check_distinct(testcases: &[TestCase]) -> Result<(), Diagnostic> {
    let mut seen = HashMap::new();
    for case in testcases {
        let name = case.alias.as_deref().unwrap_or(case.name.as_str());
        if let Some(first) = seen.insert(name, &case.origin) {
            let message = format!("{} is already listed at {first}", quoted(name));
            return Err(case.origin.error(message).with_remedy("remove one, or give it another name with as=\"…\""));
        }
    }
    Ok(())
}
