//! A file that a turn seems to have created may only have been moved, from an ignored directory or from outside the
//! project. Deleting it would take its one place from it.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    time::{Duration, SystemTime},
};

use anyhow::Result;

use crate::snapshot::{Change, Hash, Key, Store};

/// A file system's clock may lag by this much.
const LAG: Duration = Duration::from_secs(2);

impl Store {
    /// The new files among `changes` that are older than their turn, and that cannot have been listed files.
    pub(super) fn moved_in(&self, changes: &[Change]) -> Result<HashSet<Key>> {
        let mut by_step: BTreeMap<i64, Vec<&Change>> = BTreeMap::new();
        let is_new_file = |it: &&Change| it.before.is_none() && it.after.is_some_and(|after| !after.is_directory());
        changes.iter().filter(is_new_file).for_each(|change| by_step.entry(change.step).or_default().push(change));
        let mut by_turn: BTreeMap<i64, Vec<&Change>> = BTreeMap::new();
        for (step, created) in by_step {
            if let Some(turn) = self.step(step)?.and_then(|step| step.turn) {
                by_turn.entry(turn).or_default().extend(created);
            }
        }
        let mut moved = HashSet::new();
        for (turn, mut created) in by_turn {
            let began = self.value::<i64>("SELECT min(time) FROM steps WHERE turn = ?", [turn])?.unwrap_or_default();
            let is_old = |time: SystemTime| time + LAG < SystemTime::UNIX_EPOCH + Duration::from_millis(began as u64);
            created.retain(|change| {
                let found = self.file(&change.path).symlink_metadata();
                found.is_ok_and(|it| it.created().is_ok_and(is_old) && it.modified().is_ok_and(is_old))
            });
            if created.is_empty() {
                continue;
            }
            let (hashes, sizes) = self.sources_in(turn)?;
            created.retain(|it| {
                it.after.is_some_and(|after| !hashes.contains(&after.hash) && !sizes.contains(&after.size))
            });
            moved.extend(created.into_iter().map(|change| change.path.clone()));
        }
        Ok(moved)
    }

    /// What a listed file that a turn moved could be known by: the hashes of all that was listed, and the sizes of what
    /// the turn changed, since some tools rewrite a file in place and keep its time.
    fn sources_in(&self, turn: i64) -> Result<(HashSet<Hash>, HashSet<u64>)> {
        let changes = self.changes_of_turn(turn)?;
        let before: HashMap<_, _> = changes.into_iter().rev().map(|change| (change.path, change.before)).collect();
        let sizes = before.values().flatten().filter(|state| !state.is_directory()).map(|state| state.size).collect();
        let mut states = HashMap::new();
        self.each_below(&[], &mut |path, entry| _ = states.insert(path, entry.state))?;
        states.extend(before);
        Ok((states.into_values().flatten().map(|state| state.hash).collect(), sizes))
    }
}
