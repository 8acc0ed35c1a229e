//! `teebox check`

use super::list::count;
use crate::failure::Failure;
use crate::output::say;
use crate::selection::{Selection, targets};
use crate::setup::{Place, Usage, until_stopped};
use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use teebox_bundle::Bundle;
use teebox_core::config::Config;
use teebox_core::conformance::Answers;
use teebox_core::event::Problem;
use teebox_core::level::exit;
use teebox_core::manifest::{self, Kind, Manifest};
use teebox_core::xml::Element;
use teebox_core::{Diagnostic, Source};
use teebox_executor::{Host, Options, Plan, Target, bundle_files};

/// The worst first.
const EXIT_CODES: [u8; 4] = [exit::INVALID, exit::ERROR, exit::FAILED, exit::UNPROVEN];

#[derive(clap::Args)]
pub struct Args {
    /// Projects, configurations, bundles, source folders or cases [default: all of the home's]
    what: Vec<String>,
    #[command(flatten)]
    selection: Selection,
}

struct Check {
    host: Arc<Host>,
    options: Options,
    /// Each is shown once, however many projects share it.
    faults: HashSet<String>,
    exit_codes: Vec<u8>,
    verified: HashSet<String>,
}

pub fn check(place: Place, Args { mut what, selection }: Args) -> Result<u8, Failure> {
    let options = selection.options(&place.home, &mut what)?;
    place.with_host(Usage::default(), async |host, stop| {
        let mut check =
            Check { host, options, faults: HashSet::new(), exit_codes: Vec::new(), verified: HashSet::new() };
        until_stopped(&stop, async {
            if what.is_empty() {
                return check.home().await;
            }
            for word in &what {
                check.word(word).await?;
            }
            Ok(())
        })
        .await??;
        match EXIT_CODES.into_iter().find(|code| check.exit_codes.contains(code)) {
            Some(code) => Err(Failure::new(code, format!("found {}", count(check.faults.len(), "fault")))),
            None => Ok(exit::PASSED),
        }
    })
}

impl Check {
    fn fault(&mut self, exit: u8, message: impl ToString) {
        let message = message.to_string();
        if self.faults.insert(message.clone()) {
            self.exit_codes.push(Failure::new(exit, message).show());
        }
    }

    async fn home(&mut self) -> Result<(), Failure> {
        let home = self.host.home.clone();
        for file in home.config_files() {
            // A PICS may be XML too.
            if Answers::read(&file).map_or(true, |answers| answers.iter().next().is_none()) {
                self.config(&file).await?;
            }
        }
        let projects = home.project_files();
        for file in &projects {
            self.plan(vec![Target::Project(file.clone())], true).await?;
        }
        // By itself a case may lack what only a project or the command line gives it.
        self.plan(Vec::new(), false).await?;
        let bundles = [bundle_files(&home.testcases)?, bundle_files(&home.models)?].concat();
        bundles.iter().for_each(|file| self.verify(file));
        if bundles.is_empty() && projects.is_empty() {
            self.fault(exit::UNPROVEN, "this home has no bundle and no project; `teebox init` makes samples");
        }
        Ok(())
    }

    async fn word(&mut self, word: &str) -> Result<(), Failure> {
        let path = Path::new(word);
        let in_configs = self.host.home.configs.join(path);
        let config = if path.exists() { path } else { &in_configs };
        let manifest =
            if path.ends_with(manifest::FILE_NAME) { path.to_owned() } else { path.join(manifest::FILE_NAME) };
        if root_is(config, "config") {
            self.config(config).await
        } else if manifest.is_file() {
            self.verdict(&manifest, Manifest::read(&manifest).map(drop))
        } else if let Some(bundle) = Bundle::open(path).ok().filter(|bundle| bundle.manifest().kind != Kind::Case) {
            self.verdict(path, bundle.verify())
        } else {
            self.plan(targets(&[word.to_owned()]), true).await
        }
    }

    fn verdict(&mut self, file: &Path, checked: Result<(), Diagnostic>) -> Result<(), Failure> {
        match checked {
            Ok(()) => say(format!("ok {}", file.display()))?,
            Err(why) => self.fault(exit::INVALID, why),
        }
        Ok(())
    }

    async fn config(&mut self, file: &Path) -> Result<(), Failure> {
        let checked = async { Plan::check_config(&self.host, Config::read(file)?).await }.await;
        self.verdict(file, checked)
    }

    fn verify(&mut self, file: &Path) {
        if self.verified.insert(file.display().to_string())
            && let Err(why) = Bundle::open(file).and_then(|bundle| bundle.verify())
        {
            self.fault(exit::ERROR, why);
        }
    }

    async fn plan(&mut self, targets: Vec<Target>, must_be_prepared: bool) -> Result<(), Failure> {
        let listing = match Plan::new(&self.host, targets, self.options.clone()).await {
            Ok(plan) => plan.list().await,
            Err(why) => {
                self.fault(exit::INVALID, why);
                return Ok(());
            }
        };
        let mut is_sound = true;
        for case in &listing.cases {
            let message = format!("case {}: {}", case.info.case, case.message.as_deref().unwrap_or_default());
            let code = match case.problem {
                Some(Problem::Broken) => exit::ERROR,
                Some(Problem::Contradicted) => exit::FAILED,
                Some(Problem::Unprepared) if must_be_prepared => exit::UNPROVEN,
                Some(Problem::Unprepared) => {
                    say(format!("note: not prepared to run by itself: {message}"))?;
                    continue;
                }
                Some(Problem::Skipped | Problem::Unselected) => continue,
                None => {
                    self.verify(Path::new(&case.info.bundle));
                    continue;
                }
            };
            self.verified.insert(case.info.bundle.clone());
            self.fault(code, message);
            is_sound = false;
        }
        let tests = count(listing.cases.iter().map(|case| case.tests.len()).sum(), "test");
        if is_sound {
            say(format!("ok {}: {}, {tests}", listing.project, count(listing.cases.len(), "case")))
        } else {
            Ok(())
        }
    }
}

fn root_is(file: &Path, name: &str) -> bool {
    Source::read(file).and_then(|source| Element::parse(&source)).is_ok_and(|root| root.name == name)
}
