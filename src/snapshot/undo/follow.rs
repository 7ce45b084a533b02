//! An ignored file is seen only while a call names it, so a scan misses one end of its move, or both. Its directory
//! shows where it went.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use rusqlite::params;

use super::{carry::places, plan::below};
use crate::snapshot::{Call, Change, Key, Kind, Store, birth::directory_birth};

/// Each costs every later command of the turn two `lstat`s.
const MOST_FOLLOWED: i64 = 1_000;

impl Store {
    /// Has a script's call name the ignored files that its turn has changed. Otherwise, what it does to them would look
    /// like somebody's later work.
    pub(in crate::snapshot) fn follow_ignored(&self, call: &mut Call) -> Result<()> {
        let Some(session) = call.session.as_deref().filter(|_| call.plan.is_broad) else { return Ok(()) };
        // A state starts with its kind.
        let sql = "SELECT DISTINCT path FROM changes WHERE step IN (SELECT id FROM steps WHERE turn = ?)
                   AND NOT is_file AND substr(ifnull(after, before), 1, 1) != ? LIMIT ?";
        let turn = self.latest_turn(session)?;
        call.plan
            .named
            .extend(self.rows(sql, params![turn, [Kind::Directory as u8], MOST_FOLLOWED], |row| row.get::<_, Key>(0))?);
        Ok(())
    }

    /// Adds to `changes`, which are oldest first, the ends that were missed.
    pub(super) fn follow_moves(&self, changes: Vec<Change>) -> Vec<Change> {
        let reverse = |changes: Vec<Change>| Vec::from_iter(changes.into_iter().rev().map(Change::reversed));
        let onward = follow(&changes, true, &|path| self.file(path).symlink_metadata().is_ok());
        // Backwards, what a step was seen to make must not be taken for something that it moved.
        reverse(follow(&reverse(onward), false, &|_| true))
    }
}

/// Moves each known file along with its directory. `if_seen` also takes those that the same step was seen to remove.
fn follow(changes: &[Change], if_seen: bool, ends_at: &dyn Fn(&[u8]) -> bool) -> Vec<Change> {
    let made = changes.iter().enumerate().filter(|(_, change)| change.before.is_none());
    let last_made: HashMap<&Key, usize> = made.map(|(index, change)| (&change.path, index)).collect();
    let (mut all, mut known, mut start) = (Vec::new(), BTreeMap::new(), 0);
    for step in changes.chunk_by(|a, b| a.step == b.step) {
        let departures = step.iter().filter(|it| directory_birth(it.before) != directory_birth(it.after));
        let origins = places(departures.map(|it| (it.before, &it.path)));
        let arrivals = step.iter().filter(|change| change.before.is_none());
        let moved: BTreeMap<&Key, &Change> =
            arrivals.filter_map(|it| Some((*origins.get(&directory_birth(it.after)?)?, it))).collect();
        let seen: HashSet<&Key> = step.iter().map(|change| &change.path).collect();
        let refilled: HashSet<&Key> = step.iter().filter(|it| it.after.is_some()).map(|it| &it.path).collect();
        known.extend(step.iter().filter_map(|change| Some((change.path.clone(), change.before?))));

        let (mut found, mut taken) = (Vec::from_iter(step.iter().map(|it| (it.clone(), false))), HashSet::new());
        // The innermost directory that moved decides.
        for (origin, directory) in moved.into_iter().rev() {
            for (from, state) in below(&known, origin).filter(|(from, _)| taken.insert(*from)) {
                let to = [&directory.path, &from[origin.len()..]].concat();
                let is_made_anew = last_made.get(&to).is_some_and(|index| *index >= start);
                // The directory that took its place may have brought the same file.
                let may_stand = refilled.contains(origin) && !seen.contains(from);
                if is_made_anew || may_stand || seen.contains(&to) || (seen.contains(from) && !if_seen) {
                    continue;
                }
                let arrival = Change { path: to, after: Some(*state), ..directory.clone() };
                if !seen.contains(from) {
                    found.push((Change { path: from.clone(), ..arrival.clone().reversed() }, false));
                }
                found.push((arrival, true));
            }
        }
        for (change, _) in &found {
            match change.after {
                Some(after) => known.insert(change.path.clone(), after),
                None => known.remove(&change.path),
            };
        }
        all.append(&mut found);
        start += step.len();
    }
    // It may have been deleted unseen on its way.
    let mut later = HashSet::new();
    let stands = |(it, is_guess): &(Change, bool)| !later.insert(it.path.clone()) || !is_guess || ends_at(&it.path);
    let standing = Vec::from_iter(all.into_iter().rev().filter(stands));
    standing.into_iter().rev().map(|(change, _)| change).collect()
}
