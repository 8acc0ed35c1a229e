//! Asks a model for a case's tests, and holds the list to the stated limits.

use super::FoundTest;
use super::lane::{Halt, LEAST_TIME, Lane};
use crate::bindings::{SHORT_TEXT, model};
use crate::instance::Deadline;
use crate::output::Output;
use crate::secrets::Secrets;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};
use teebox_core::conformance::Proformas;
use teebox_core::event::PlannedTest;
use teebox_core::units::format_size;

const MOST_TESTS: usize = 1_000_000;
/// Of names, descriptions and the like, over all the tests of a case.
const MOST_TEXT: u64 = 256 << 20;
const TIME_PER_TEST: Duration = Duration::from_micros(200);

#[derive(Default)]
pub struct Discovery {
    pub tests: Vec<FoundTest>,
    pub proformas: Option<Proformas>,
}

impl Lane {
    pub async fn discover(mut self) -> Result<Discovery, Halt> {
        let secrets = self.case.access.secrets.clone();
        let mut deadline = Deadline::after(Instant::now(), self.case.access.limits.timeout.max(LEAST_TIME));
        let mut discovery = Discovery::default();
        let mut names = HashSet::new();
        let mut text = 0;
        let mut cursor = Some(0);
        while let Some(at) = cursor {
            self.plugin.session().set_deadline(deadline);
            let page =
                self.plugin.call(&self.cut_off, async |model, store| model.call_discover(store, at).await).await?;
            let page = match (page, self.plugin.session().fault.take()) {
                (Err(why), _) => return Err(self.unlisted(why)),
                (Ok(_), Some(fault)) => return Err(self.unlisted(fault.message)),
                (Ok(_), None) if Instant::now() > deadline.at => return Err(self.unlisted(deadline.message())),
                (Ok(page), None) => page,
            };
            if at == 0 {
                discovery.proformas = page.proformas.map(Proformas::from);
            }
            if discovery.tests.len() + page.tests.len() > MOST_TESTS {
                return Err(self.unlisted("it has more than the limit of 1,000,000 tests".to_owned()));
            }
            deadline.at += TIME_PER_TEST * page.tests.len() as u32;
            for test in page.tests {
                let test = admit(test, &secrets);
                text += size_of_text(&test) as u64;
                if text > MOST_TEXT {
                    let limit = format_size(MOST_TEXT);
                    return Err(self.unlisted(format!("their names and descriptions exceed the limit of {limit}")));
                }
                if !names.insert(Arc::clone(&test.planned.test)) {
                    return Err(self.unlisted(format!("two are named {}; rename one", test.planned.test)));
                }
                discovery.tests.push(test);
            }
            cursor = page.next;
        }
        Ok(discovery)
    }

    fn unlisted(&mut self, why: String) -> Halt {
        let secrets = &self.case.access.secrets;
        let stderr: Output = std::mem::take(&mut self.plugin.session().log.lock().stderr);
        let message = format!("the case's tests cannot be listed: {why}\n{}", stderr.into_text(secrets));
        Halt::Broken(secrets.clip(message.trim_end().to_owned(), SHORT_TEXT))
    }
}

fn admit(test: model::FoundTest, secrets: &Secrets) -> FoundTest {
    let info = test.info;
    FoundTest {
        planned: PlannedTest {
            test: secrets.clip(info.name, SHORT_TEXT).into(),
            position: None,
            description: secrets.clip(info.description, SHORT_TEXT),
            location: info.location.map(|location| location.admit(secrets)),
            purpose: info.purpose.map(|purpose| Box::new(purpose.admit(secrets))),
        },
        unit: test.unit,
        ignored: info.ignored.map(|reason| secrets.clip(reason, SHORT_TEXT)),
        time_limit: info.time_limit_ms.map(Duration::from_millis),
        index: test.index,
        data: test.data,
    }
}

fn size_of_text(test: &FoundTest) -> usize {
    let planned = &test.planned;
    let of_purpose = planned.purpose.iter().flat_map(|purpose| {
        [&purpose.id, &purpose.text, &purpose.group, &purpose.selection].into_iter().chain(&purpose.covers)
    });
    let file = planned.location.iter().map(|location| &location.file);
    let texts = [&planned.description, &test.data].into_iter().chain(&test.ignored).chain(file).chain(of_purpose);
    planned.test.len() + texts.map(|text| text.len().max(8)).sum::<usize>()
}
