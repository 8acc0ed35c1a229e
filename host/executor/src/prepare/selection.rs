//! Filters a case's tests, takes this shard's, and groups them into the units that run.

use crate::plan::Plan;
use std::ops::Range;
use std::sync::Arc;
use teebox_core::event::{Name, PlannedTest};
use teebox_sandbox::FoundTest;

#[derive(Default)]
pub struct Selected {
    /// Every test that gets a result, in order.
    pub planned: Vec<Slot>,
    pub runnable: Arc<[FoundTest]>,
    /// Those that are switched off or do not apply, with the reason in `ignored`.
    pub skipped: Vec<FoundTest>,
    /// Ranges of `runnable`. One stage ends before the next begins: basic interconnection tests come first.
    pub stages: Vec<Arc<[Range<usize>]>>,
    /// The tests that get no result, and why.
    pub left_out: Vec<(Name, &'static str)>,
}

#[derive(Clone, Copy)]
pub enum Slot {
    Runnable(u32),
    Skipped(u32),
}

impl Selected {
    pub fn in_order(&self) -> impl Iterator<Item = &FoundTest> {
        self.planned.iter().map(|slot| match *slot {
            Slot::Runnable(index) => &self.runnable[index as usize],
            Slot::Skipped(index) => &self.skipped[index as usize],
        })
    }
}

fn is_bit(test: &PlannedTest) -> bool {
    test.purpose.as_ref().is_some_and(|purpose| purpose.bit)
}

/// Also gives how many tests are selected before sharding.
pub fn select(plan: &Plan, case_index: usize, mut tests: Vec<FoundTest>) -> (u64, Selected) {
    let case = &plan.cases[case_index].info.case;
    let mut selected = Selected::default();
    if tests.iter().any(|test| is_bit(&test.planned)) {
        tests.sort_by_key(|test| !is_bit(&test.planned));
    }
    let mut stages: [Vec<Range<usize>>; 2] = Default::default();
    let (mut position, mut runnable) = (0, 0);
    // Units are dealt out in turn, from a different shard for each case. That needs no word between shards.
    let (mut turn, mut last_unit, mut last_runnable_unit) = (case_index as u64, None, None);
    let is_skipped = |test: &mut FoundTest| {
        if let Some(why) = plan.options.leaves_out_test(case, &test.planned.test) {
            selected.left_out.push((Arc::clone(&test.planned.test), why));
            return None;
        }
        let unit = Some((is_bit(&test.planned), test.unit));
        turn += u64::from(std::mem::replace(&mut last_unit, unit).is_some_and(|last| Some(last) != unit));
        position += 1;
        if let Some(shard) = plan.options.shard {
            test.planned.position = Some(position - 1);
            if turn % u64::from(shard.count) + 1 != u64::from(shard.index) {
                selected.left_out.push((Arc::clone(&test.planned.test), "it is in another shard"));
                return None;
            }
        }
        if test.ignored.is_some() {
            return Some(true);
        }
        let stage = &mut stages[usize::from(!is_bit(&test.planned))];
        match stage.last_mut().filter(|_| last_runnable_unit == Some(turn)) {
            Some(range) => range.end += 1,
            None => stage.push(runnable..runnable + 1),
        }
        (last_runnable_unit, runnable) = (Some(turn), runnable + 1);
        Some(false)
    };
    let fates: Vec<Option<bool>> = tests.iter_mut().map(is_skipped).collect();

    let mut kept = Vec::with_capacity(runnable);
    for (test, is_skipped) in tests.into_iter().zip(fates) {
        match is_skipped {
            Some(true) => {
                selected.planned.push(Slot::Skipped(selected.skipped.len() as u32));
                selected.skipped.push(test);
            }
            Some(false) => {
                selected.planned.push(Slot::Runnable(kept.len() as u32));
                kept.push(test);
            }
            None => {}
        }
    }
    selected.runnable = kept.into();
    selected.stages = stages.into_iter().filter(|stage| !stage.is_empty()).map(Into::into).collect();
    (position.into(), selected)
}
