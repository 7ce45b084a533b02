//! Reads back the turns, their steps and their changes.

use std::collections::{BTreeMap, HashSet, btree_map::Entry};

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::Params;

use super::{Cause, Change, Store, birth::directory_birth};

/// From one prompt of a session to its next.
#[derive(Clone, Debug)]
pub struct Turn {
    pub id: i64,
    pub time: Timestamp,
    /// Its start, with secrets removed. Empty if none was seen.
    pub prompt: String,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub id: i64,
    pub time: Timestamp,
    pub session: Option<String>,
    /// Only a call's step has one.
    pub turn: Option<i64>,
    pub label: String,
    pub cause: Cause,
    /// It switched, pulled, merged, rebased or applied a stash.
    pub head_moved: bool,
}

impl Store {
    /// The turns that changed anything, oldest first.
    pub fn turns(&self) -> Result<Vec<Turn>> {
        let sql = "SELECT id, time, prompt FROM turns
                   WHERE EXISTS (SELECT 1 FROM steps JOIN changes ON step = steps.id WHERE turn = turns.id) ORDER BY id";
        self.rows(sql, [], |row| {
            let (id, time, prompt) = row.try_into()?;
            Ok(Turn { id, time: timestamp(time), prompt })
        })
    }

    /// The steps that changed anything, and every undo and redo, oldest first.
    pub fn steps(&self) -> Result<Vec<Step>> {
        self.steps_where("reverses NOTNULL OR EXISTS (SELECT 1 FROM changes WHERE step = steps.id)", [])
    }

    pub fn step(&self, id: i64) -> Result<Option<Step>> {
        Ok(self.steps_where("id = ?", [id])?.pop())
    }

    /// In the order in which they were found, so one path may come several times: see `net`.
    pub fn changes_of_step(&self, step: i64) -> Result<Vec<Change>> {
        self.changes_where("step = ?", [step])
    }

    /// As `changes_of_step`.
    pub fn changes_of_turn(&self, turn: i64) -> Result<Vec<Change>> {
        self.changes_where("step IN (SELECT id FROM steps WHERE turn = ?)", [turn])
    }

    fn steps_where(&self, condition: &str, parameters: impl Params) -> Result<Vec<Step>> {
        let columns = "id, time, session, turn, label, cause, reverses, head_moved";
        self.rows(&format!("SELECT {columns} FROM steps WHERE {condition} ORDER BY id"), parameters, |row| {
            let (id, time, session, turn, label, cause, reverses, head_moved) = row.try_into()?;
            let cause = Cause::from_columns(String::as_str(&cause), reverses);
            Ok(Step { id, time: timestamp(time), session, turn, label, cause, head_moved })
        })
    }

    pub(super) fn changes_where(&self, condition: &str, parameters: impl Params) -> Result<Vec<Change>> {
        let sql =
            format!("SELECT step, path, before, after, shared, is_edit FROM changes WHERE {condition} ORDER BY id");
        self.rows(&sql, parameters, |row| {
            let (step, path, before, after, shared, is_edit) = row.try_into()?;
            Ok(Change { step, path, before, after, shared, is_edit })
        })
    }
}

/// One change for each path that ended up different, sorted by path. It is shared if any part is, or if somebody else
/// changed the path in between.
pub fn net(changes: Vec<Change>) -> Vec<Change> {
    let mut by_path = BTreeMap::new();
    for change in changes {
        match by_path.entry(change.path.clone()) {
            Entry::Vacant(place) => drop(place.insert(change)),
            Entry::Occupied(mut place) => {
                let net = place.get_mut();
                net.shared |= change.shared || net.after != change.before;
                (net.after, net.step, net.is_edit) = (change.after, change.step, net.is_edit || change.is_edit);
            }
        }
    }
    real(by_path.into_values().collect())
}

/// Drops what is as it was. A directory in another's place stays if either was moved, since undo must know their ways.
pub(super) fn real(mut changes: Vec<Change>) -> Vec<Change> {
    let births = |change: &Change| [change.before, change.after].map(directory_birth);
    let [left, came] = [0, 1].map(|end| HashSet::<_>::from_iter(changes.iter().filter_map(|it| births(it)[end])));
    let is_move = |change: &Change| match births(change) {
        [Some(old), Some(new)] => old != new && (came.contains(&old) || left.contains(&new)),
        _ => false,
    };
    changes.retain(|change| change.before != change.after || is_move(change));
    changes
}

fn timestamp(milliseconds: i64) -> Timestamp {
    Timestamp::from_millisecond(milliseconds).unwrap_or_default()
}
