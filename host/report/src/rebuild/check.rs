//! Whether some journals can make one report, before anything is written.

use super::RebuildError;
use crate::{Headline, JournalReader};
use std::collections::BTreeMap;
use std::path::PathBuf;
use teebox_core::event::Shard;

/// Journals that are undamaged and belong together.
#[derive(Debug)]
pub enum Runs {
    #[non_exhaustive]
    Whole(PathBuf),
    #[non_exhaustive]
    Shards(Shards),
}

#[derive(Debug)]
pub struct Shards {
    pub(super) count: u32,
    /// Those that were given, by their index.
    pub(super) given: BTreeMap<u32, PathBuf>,
}

impl Runs {
    /// Reads each run, a folder or a journal, to its end. A missing or unfinished shard is no reason to refuse: it
    /// makes the report red.
    pub fn check(runs: &[PathBuf]) -> Result<Runs, RebuildError> {
        let refuse = |why: String| Err(RebuildError::Mismatch(why));
        let Some(first_path) = runs.first() else { return refuse("no run is given".to_owned()) };
        let first = Headline::read(first_path)?.started;
        let count = first.shard.map_or(1, |shard| shard.count);
        let mut given = BTreeMap::new();
        for path in runs {
            let (here, there) = (path.display(), first_path.display());
            let run = Headline::read(path)?.started;
            if run.shard.is_none() && runs.len() > 1 {
                return refuse(format!("{here} is a whole run, not a shard\nGive one run, or all the shards of one."));
            }
            let Shard { index, count: of } = run.shard.unwrap_or(Shard { index: 1, count: 1 });
            if run.plan != first.plan {
                return refuse(format!(
                    "{here} (shard {index}/{of}) is from another plan than {there}\n\
                     Run all shards with the same bundles, configurations and options."
                ));
            }
            if of != count || !(1..=count).contains(&index) {
                return refuse(format!("{here} is shard {index}/{of}, but {there} is one of {count} shards"));
            }
            if let Some(earlier) = given.insert(index, path.clone()) {
                let earlier = earlier.display();
                return refuse(format!("shard {index}/{of} is repeated: {earlier} and {here}\nGive each shard once."));
            }
            JournalReader::open(path)?.try_for_each(|record| record.map(drop))?;
        }
        Ok(if count == 1 { Runs::Whole(first_path.clone()) } else { Runs::Shards(Shards { count, given }) })
    }
}
