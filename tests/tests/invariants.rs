//! All other tests rely on `Run` to refuse a journal that breaks a promise.

use serde_json::Value;
use teebox_e2e::{Home, Run, fixture};

#[test]
fn a_run_with_a_lost_doubled_or_hidden_result_is_refused() {
    let home = Home::with([fixture("faults")]);
    let run = home.run_only(&["*/first", "*/last"], &["--out", "out"]);
    let at = run.events.iter().position(|record| record["event"] == "test-finished").unwrap();
    let is_accepted = |change: &dyn Fn(&mut Vec<Value>), renumber: bool| {
        let mut events = run.events.clone();
        change(&mut events);
        if renumber {
            events.iter_mut().zip(1..).for_each(|(record, seq)| record["seq"] = seq.into());
        }
        home.write("out/events.jsonl", String::from_iter(events.iter().map(|record| format!("{record}\n"))));
        std::panic::catch_unwind(|| Run::read(run.folder.clone(), run.output.clone())).is_ok()
    };
    assert!(is_accepted(&|_| {}, true));
    assert!(!is_accepted(&|events| events[at]["seq"] = 99.into(), false));
    assert!(!is_accepted(&|events| drop(events.remove(at)), true));
    assert!(!is_accepted(&|events| events.insert(at, events[at].clone()), true));
    assert!(!is_accepted(&|events| events[at]["level"] = "failed".into(), true));
    assert!(!is_accepted(&|events| events.retain(|record| record["event"] != "case-finished"), true));
    assert!(!is_accepted(&|events| events.last_mut().unwrap()["exit"] = 1.into(), true));
}
