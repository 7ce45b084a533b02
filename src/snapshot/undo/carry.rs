//! A directory that was moved goes back with all that no copy can restore: ignored files, secrets and repositories.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{
    Plan, Reason,
    plan::{Names, below},
    put,
};
use crate::snapshot::{Birth, Change, Key, State, Store, Why, birth::directory_birth, join, upwards};

/// The changes to take back, and where each directory among them stood before.
pub(super) struct Origins<'a> {
    changes: &'a [Change],
    by_birth: HashMap<Birth, &'a Key>,
    /// If the changes are an undo's, where it carried things.
    pub brought: Option<BTreeSet<Key>>,
    /// What is known to be carried away, and so makes room.
    pub vacated: BTreeSet<Key>,
    /// Files that are known to have no way back, and where they came from.
    pub stranded: HashMap<&'a Key, &'a Key>,
}

impl<'a> Origins<'a> {
    /// `changes` are sorted by path. If they are an undo's, `undone` is what it took back: a directory that it had to
    /// leave standing is found only there.
    pub fn among(store: &Store, changes: &'a [Change], undone: &'a [Change]) -> Origins<'a> {
        let mut by_birth = places(undone.iter().map(|change| (change.after, &change.path)));
        by_birth.retain(|_, path| put::is_directory(store, path));
        by_birth.extend(places(changes.iter().map(|change| (change.before, &change.path))));
        Origins { changes, by_birth, brought: None, vacated: BTreeSet::new(), stranded: HashMap::new() }
    }

    /// If `change` made a directory by moving one, adds to the plan what would be left in it after `moves`.
    pub fn carry_back(
        &self,
        store: &Store,
        change: &Change,
        moves: &BTreeMap<Key, Change>,
        names: &mut Names,
        plan: &mut Plan,
    ) {
        let Some(origin) = directory_birth(change.after).and_then(|birth| self.by_birth.get(&birth)) else { return };
        // A file that stood here or above comes back before the directory could be emptied.
        let was_file = |path: &[u8]| self.at(path).and_then(|it| it.before).is_some_and(|it| !it.is_directory());
        if **origin == change.path || upwards(&change.path).any(was_file) {
            return;
        }
        for name in names.of(store, &change.path).clone() {
            let (from, to) = (join(&change.path, &name), join(origin, &name));
            let is_others = |reason: &Reason| !matches!(reason, Reason::NoCopy(_) | Reason::MovedIn);
            let stays = below(&plan.kept, &from).any(|(_, reason)| is_others(reason));
            let is_dealt_with = below(moves, &from).next().is_some() || below(&plan.carried, &from).next().is_some();
            // An undo pours one directory into another that took its place, and a redo must part them again.
            let is_native = change.before.is_some() && self.brought.as_ref().is_some_and(|it| !it.contains(&from));
            let is_restored = |path: &Key| self.at(path).and_then(|it| it.before).is_some_and(comes_back);
            if stays || is_dealt_with || is_native || is_restored(&to) || is_restored(&from) {
                continue;
            }
            if !names.has(store, &to) || self.vacated.contains(&to) {
                plan.carried.insert(from, to);
            } else if store
                .entry(&from)
                .is_ok_and(|entry| entry.is_none_or(|it| it.is_ignored || it.unsaved().is_some()))
            {
                plan.blocked.push((from, to));
            }
        }
    }

    /// What is carried back is not kept. Its old path still is, if that had other content.
    pub fn settle(&self, store: &Store, plan: &mut Plan) {
        for (from, to) in &plan.carried {
            let is_restored = |old: &&Key| {
                self.at(old)
                    .is_some_and(|change| store.holds(&[from, &old[to.len()..]].concat(), change.before.as_ref()))
            };
            let restored = below(&plan.kept, to).map(|(path, _)| path).filter(is_restored);
            let settled = Vec::from_iter(below(&plan.kept, from).map(|(path, _)| path).chain(restored).cloned());
            settled.iter().for_each(|path| _ = plan.kept.remove(path));
        }
        plan.waiting.retain(|path| !upwards(path).any(|above| plan.carried.contains_key(above)));
    }

    /// Notes what in `plan` bears on its other paths. Returns whether any of that is news, so that it must be made again.
    pub fn learn_from(&mut self, plan: &Plan) -> bool {
        let known = self.vacated.len() + self.stranded.len();
        self.vacated.extend(plan.blocked.iter().map(|(_, to)| to).filter(|to| plan.carried.contains_key(*to)).cloned());
        let birth = |state: Option<State>| state.filter(|it| !it.is_directory())?.birth;
        let kept = self.changes.iter().filter(|change| plan.kept.contains_key(&change.path));
        let homes: HashMap<Birth, &Key> = kept.filter_map(|it| Some((birth(it.before)?, &it.path))).collect();
        let arrivals = self.changes.iter().filter(|change| birth(change.before) != birth(change.after));
        self.stranded.extend(arrivals.filter_map(|it| Some((&it.path, *homes.get(&birth(it.after)?)?))));
        self.vacated.len() + self.stranded.len() > known
    }

    fn at(&self, path: &[u8]) -> Option<&Change> {
        self.changes.binary_search_by(|change| change.path[..].cmp(path)).ok().map(|index| &self.changes[index])
    }
}

/// The paths of the directories among `states`.
pub(super) fn places<'a>(states: impl Iterator<Item = (Option<State>, &'a Key)>) -> HashMap<Birth, &'a Key> {
    states.filter_map(|(state, path)| Some((directory_birth(state)?, path))).collect()
}

fn comes_back(state: State) -> bool {
    state.unsaved.is_none_or(|why| state.is_directory() && why != Why::History)
}
