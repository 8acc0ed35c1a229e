//! A plan with its tests, as `run` would execute it.

use crate::plan::Plan;
use serde::Serialize;
use teebox_core::conformance::Proformas;
use teebox_core::event::{CaseInfo, Name, PlannedTest, Problem, Setting};

#[derive(Serialize)]
pub struct Listing {
    pub project: String,
    pub cases: Vec<ListedCase>,
}

#[derive(Serialize)]
pub struct ListedCase {
    #[serde(flatten)]
    pub info: CaseInfo,
    /// What would keep the case from running; `message` says why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<Problem>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub settings: Vec<Setting>,
    /// Each of these would get a result.
    pub tests: Vec<ListedTest>,
    /// These would not, as a filter or the shard leaves them out.
    pub left_out: Vec<LeftOut>,
    #[serde(skip)]
    pub proformas: Option<Proformas>,
}

#[derive(Serialize)]
pub struct ListedTest {
    #[serde(flatten)]
    pub planned: PlannedTest,
    /// Why it would be skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<String>,
}

#[derive(Serialize)]
pub struct LeftOut {
    pub test: Name,
    pub reason: &'static str,
}

impl Plan {
    /// Compiles each case and asks for its tests, but runs none and starts no process.
    pub async fn list(self) -> Listing {
        let prepared = self.prepare_all().await;
        let cases = self.cases.into_iter().zip(prepared).map(|(planned, prepared)| {
            let tests = prepared.tests.in_order();
            let left_out = prepared.tests.left_out.iter().cloned();
            ListedCase {
                info: planned.info,
                problem: prepared.obstacle.as_ref().map(|obstacle| obstacle.problem),
                message: prepared.obstacle.as_ref().map(|obstacle| obstacle.message.clone()),
                settings: prepared.settings.clone(),
                tests: tests
                    .map(|test| ListedTest { planned: test.planned.clone(), skipped: test.ignored.clone() })
                    .collect(),
                left_out: left_out.map(|(test, reason)| LeftOut { test, reason }).collect(),
                proformas: prepared.proformas.clone(),
            }
        });
        Listing { project: self.name, cases: cases.collect() }
    }
}
