//! Any journals are refused or give a whole report, which is green only if they all are. A form feed parts shards.
#![no_main]

use std::fs;
use std::path::{Path, PathBuf};
use teebox_core::event::Event;
use teebox_report::{Headline, JournalReader, Look, Runs, Terminal, TerminalOptions, test_levels};

fn is_green(journal: &Path) -> bool {
    let events = Vec::from_iter(JournalReader::open(journal).unwrap().map(|record| record.unwrap().event));
    let is_red = |event: &Event| match event {
        Event::TestFinished(result) => result.level.is_bad(),
        Event::CaseFinished(case) => case.level.is_bad(),
        _ => false,
    };
    matches!(events.last(), Some(Event::RunFinished(end)) if end.exit == 0) && !events.iter().any(is_red)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let scratch = tempfile::tempdir().unwrap();
    let save = |(index, part): (usize, &[u8])| {
        let path = scratch.path().join(index.to_string());
        fs::write(&path, part).unwrap();
        path
    };
    let journals: Vec<PathBuf> = bytes.splitn(3, |&byte| byte == b'\x0c').enumerate().map(save).collect();
    let _ = test_levels(&journals[0]);
    let Ok(runs) = Runs::check(&journals) else { return };

    let out = scratch.path().join("out");
    fs::create_dir(&out).unwrap();
    let terminal = Terminal::with_writer(TerminalOptions::default(), Look::default(), std::io::sink());
    let exit = runs.write(&out, vec![Box::new(terminal)]).unwrap();
    assert_eq!(Headline::read(&out).unwrap().finished.unwrap().exit, exit);
    assert_eq!(is_green(&out), exit == 0);
    assert!(exit != 0 || journals.iter().all(|journal| is_green(journal)));
});
