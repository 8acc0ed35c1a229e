//! The options that `run`, `test`, `list` and `check` share: which tests, and with what.

use crate::failure::Failure;
use crate::rerun::{failures, what_ran};
use clap::Args;
use std::path::PathBuf;
use std::time::Duration;
use teebox_core::config::{Access, Bit, Config, Endpoint, Grant, HostPath, Property, Service};
use teebox_core::event::Shard;
use teebox_core::units::{format_duration, parse_positive_duration};
use teebox_core::{Glob, Origin, Sourced};
use teebox_executor::{Home, Options, Target};

#[derive(Args, Default)]
#[command(next_help_heading = "Selection")]
pub struct Selection {
    /// Only the tests whose `case/test` matches; may be repeated
    #[arg(long, value_name = "GLOB", allow_hyphen_values = true)]
    filter: Vec<Glob>,
    /// Not the tests whose `case/test` matches; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<Glob>,
    /// Only what failed, ended in error or never ended in an earlier run
    #[arg(long, value_name = "RUN")]
    rerun_failed: Option<PathBuf>,
    /// Only the Kth of N even parts; `teebox report` merges them
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<Shard>,
    #[command(flatten)]
    pub configuration: Configuration,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Configuration")]
pub struct Configuration {
    /// A configuration for every case, over those of the project and the home; may be repeated
    #[arg(long, value_name = "FILE")]
    config: Vec<PathBuf>,
    /// Set a property, or answer a PIXIT item
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    define: Vec<String>,
    /// A component under test: a component, a service bundle or, under `test`, a source folder
    #[arg(long, value_name = "FILE")]
    pub service: Vec<PathBuf>,
    /// Let the cases reach this address; the port may be *
    #[arg(long, value_name = "HOST:PORT")]
    allow_net: Vec<Endpoint>,
    /// Let the cases read this folder
    #[arg(long, value_name = "DIR")]
    allow_dir: Vec<PathBuf>,
    /// The time limit of one test, such as 30s [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = parse_positive_duration)]
    timeout: Option<Duration>,
    /// What the implementation under test says that it supports
    #[arg(long, value_name = "FILE")]
    pics: Option<PathBuf>,
    /// The parameters of a conformance suite
    #[arg(long, value_name = "FILE")]
    pixit: Option<PathBuf>,
    /// Run the basic interconnection tests first, only those, or omit them [default: first]
    #[arg(long, value_name = "first|only|omit")]
    bit: Option<Bit>,
}

fn shard(text: &str) -> Result<Shard, String> {
    let numbers = text.split_once('/').and_then(|(k, n)| Some((k.trim().parse().ok()?, n.trim().parse().ok()?)));
    let shard = numbers.map(|(index, count)| Shard { index, count });
    shard
        .filter(|shard| (1..=shard.count).contains(&shard.index))
        .ok_or("write K/N with K from 1 to N, such as 2/4".into())
}

impl Configuration {
    fn layer(&self, home: &Home) -> Result<Config, Failure> {
        let path = |path: &PathBuf| HostPath::new(path, Origin::CommandLine);
        let mut config = Config::default();
        for file in &self.config {
            config.merge(&Config::read(home.find_config(&path(file)))?);
        }
        let mut flags = Config::default();
        for definition in &self.define {
            let property: Result<Property, _> = definition.parse();
            flags.properties.push(property.map_err(|why| teebox_core::Diagnostic::new(format!("invalid -D: {why}")))?);
        }
        for file in &self.service {
            let mut service = Service::from_path(path(file));
            // Under its own name, a bundle takes the place, and the settings, of the service that a configuration names.
            if let Ok(header) = teebox_bundle::Header::read(home.find_service(&path(file))) {
                service.name = header.manifest.name;
            }
            flags.services.push(service);
        }
        let network = self.allow_net.iter().cloned().map(Access::Network);
        let accesses = network.chain(self.allow_dir.iter().map(path).map(Access::dir));
        flags.grants = accesses.map(|access| Grant { access, origin: Origin::CommandLine }).collect();
        flags.limits.timeout = self.timeout.map(Sourced::command_line);
        flags.conformance.pics = self.pics.as_ref().map(path);
        flags.conformance.pixit = self.pixit.as_ref().map(path);
        flags.conformance.bit = self.bit.map(Sourced::command_line);
        config.merge(&flags);
        Ok(config)
    }

    /// These options as they would be typed again.
    pub fn words(&self) -> Vec<String> {
        let paths = |paths: &[PathBuf]| paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>();
        let options = [
            ("--config", paths(&self.config)),
            ("-D", self.define.clone()),
            ("--service", paths(&self.service)),
            ("--allow-net", self.allow_net.iter().map(ToString::to_string).collect()),
            ("--allow-dir", paths(&self.allow_dir)),
            ("--timeout", self.timeout.into_iter().map(format_duration).collect()),
            ("--pics", paths(self.pics.as_slice())),
            ("--pixit", paths(self.pixit.as_slice())),
        ];
        let pairs =
            options.into_iter().flat_map(|(flag, values)| values.into_iter().map(|value| [flag.to_owned(), value]));
        pairs.flatten().collect()
    }
}

impl Selection {
    /// Every path that these options make the command read.
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        let Configuration { config, service, allow_dir, pics, pixit, .. } = &self.configuration;
        config.iter().chain(service).chain(allow_dir).chain(pics).chain(pixit).chain(&self.rerun_failed)
    }

    /// Under `--rerun-failed`, an empty `what` becomes what the earlier run ran.
    pub fn options(&self, home: &Home, what: &mut Vec<String>) -> Result<Options, Failure> {
        let mut only = None;
        if let Some(run) = &self.rerun_failed {
            let (started, failed) = failures(run)?;
            if what.is_empty() {
                *what = what_ran(&started, &failed);
            }
            only = Some(failed);
        }
        Ok(Options {
            config: self.configuration.layer(home)?,
            config_files: self.configuration.config.clone(),
            filters: self.filter.clone(),
            excludes: self.exclude.clone(),
            shard: self.shard,
            only,
            ..Options::default()
        })
    }
}

pub fn targets(what: &[String]) -> Vec<Target> {
    what.iter().cloned().map(Target::Word).collect()
}
