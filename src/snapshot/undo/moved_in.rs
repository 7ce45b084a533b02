//! A file that a turn seems to have written may only have been moved, from an ignored directory or from outside the
//! project. Undoing that would take its one place from it.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::{
    snapshot::{Birth, Change, Hash, Key, State, Store, upwards},
    system::entry,
};

/// One file with one content. It is the same under another name.
type Version = (Hash, Option<Birth>);

impl Store {
    /// The paths among `changes` that came to hold such a file, changed or not. The changes are of one turn, or of none.
    pub(super) fn moved_in(&self, changes: &[Change]) -> Result<HashSet<Key>> {
        let step = changes.first().map(|change| self.step(change.step)).transpose()?.flatten();
        let Some(turn) = step.and_then(|step| step.turn) else { return Ok(HashSet::new()) };
        let foreign = self.foreign_in(turn)?;
        let is_foreign = |state| file(state).is_some_and(|it| foreign.contains(&version(it)));
        let mut names: HashMap<Version, Vec<Key>> = HashMap::new();
        for change in changes.iter().filter(|change| is_foreign(change.after) && !is_foreign(change.before)) {
            change.after.inspect(|after| names.entry(version(*after)).or_default().push(change.path.clone()));
        }
        // A hard link leaves the file where it was.
        let is_elsewhere = |names: &[Key]| {
            self.file(&names[0]).symlink_metadata().is_ok_and(|it| entry::links(&it) > names.len() as u64)
        };
        Ok(names.into_values().filter(|names| !is_elsewhere(names)).flatten().collect())
    }

    /// Each version of the files that are older than a turn, and of which nothing saved before it is a copy.
    fn foreign_in(&self, turn: i64) -> Result<HashSet<Version>> {
        let began = self.value::<i64>("SELECT min(time) FROM steps WHERE turn = ?", [turn])?.unwrap_or_default();
        let changes = self.follow_moves(self.changes_of_turn(turn)?);
        let (mut hashes, mut births) = (HashSet::new(), HashSet::new());
        let mut at_start = HashMap::new();
        self.each_below(&[], &mut |path, entry| _ = at_start.insert(path, entry.state))?;
        changes.iter().rev().for_each(|change| _ = at_start.insert(change.path.clone(), change.before));
        for saved in at_start.into_values().filter_map(file).filter(|state| state.unsaved.is_none()) {
            hashes.insert(saved.hash);
            births.extend(saved.birth);
        }

        // What the turn moved out and back in has its copy.
        let is_saved = |birth: Birth| births.contains(&birth);
        // A move between file systems, or `sed -i` after one, makes a new file. Only the command shows those.
        let mut named = HashSet::new();
        for step in HashSet::<i64>::from_iter(changes.iter().map(|change| change.step)) {
            let old = self.plan(step)?.moves_in.into_iter().filter(|(_, it)| it.is_before(began) && !is_saved(*it));
            named.extend(old.map(|(path, _)| (step, path)));
        }

        let mut foreign = HashSet::new();
        for change in &changes {
            let (Some(after), before) = (file(change.after), file(change.before)) else { continue };
            let is_old = after.birth.is_some_and(|birth| birth.is_before(began) && !is_saved(birth));
            // An editor that saves before the turn's first call also leaves an older file in another's place.
            let is_another = before.is_none_or(|it| it.birth.is_some() && it.birth != after.birth && !change.shared);
            let is_named = || {
                !after.birth.is_some_and(is_saved)
                    && upwards(&change.path).any(|above| named.contains(&(change.step, above.to_vec())))
            };
            let follows_one = before.is_some_and(|before| foreign.contains(&version(before)));
            if !hashes.contains(&after.hash) && (follows_one || (is_old && is_another) || is_named()) {
                foreign.insert(version(after));
            }
        }
        Ok(foreign)
    }
}

fn file(state: Option<State>) -> Option<State> {
    state.filter(|state| !state.is_directory())
}

fn version(state: State) -> Version {
    (state.hash, state.birth)
}
