//! Reverses steps, path by path. An undo is a step too, and a redo is its reversal.
//!
//! `choose` picks the changes, `plan` compares them with the disk, and `put` writes. What is about to be written is
//! stored first, so that a run that was killed can be finished, or reversed.

mod carry;
mod checkouts;
mod choose;
mod follow;
mod ledger;
mod list;
mod moved_in;
mod plan;
mod put;

use anyhow::Result;
pub use checkouts::latest_turn;
pub use ledger::News;
pub use list::Row;
pub use plan::{Plan, Reason};

use super::{Change, Key, Store, scan::Reach};

#[derive(Clone, Default)]
pub struct Request {
    pub redo: bool,
    /// Only this session's turns.
    pub session: Option<String>,
    /// A step, or the first and last steps of a turn, as in `12-15`.
    pub id: Option<String>,
    /// Only these and what is below them.
    pub paths: Vec<Key>,
    /// Also what others may have had a part in.
    pub shared: bool,
    /// That, and what was changed later.
    pub force: bool,
}

impl Request {
    pub fn verb(&self) -> &'static str {
        if self.redo { "redo" } else { "undo" }
    }

    fn covers(&self, key: &[u8]) -> bool {
        self.paths.is_empty() || super::upwards(key).any(|above| self.paths.iter().any(|path| path == above))
    }
}

impl Store {
    /// Writes a plan that was made since this store was opened. What fails is moved to `plan.kept`.
    pub fn carry_out_undo(&mut self, plan: &mut Plan) -> Result<()> {
        let step = self.atomically(|store| store.open_reversal(plan))?;
        self.sync()?;
        let failures = put::all(self, plan);
        let carried = plan.carried.iter().flat_map(|(from, to)| [from, to]);
        let touched: Vec<Key> = plan.moves.iter().map(|change| &change.path).chain(carried).cloned().collect();
        plan.carried.retain(|from, _| !failures.contains_key(from));
        plan.moves.retain(|change| !failures.contains_key(&change.path));
        plan.kept.extend(failures.into_iter().map(|(path, error)| (path, Reason::Failed(format!("{error:#}")))));
        self.atomically(|store| {
            // The step has these changes already, so the listing only has to follow.
            store.survey(Reach::Named, &touched, false)?;
            store.close_reversal(step, plan)
        })
    }
}

/// A path on one line, with nothing in it that a terminal would obey.
pub fn name(key: &[u8]) -> String {
    let name = super::show(key);
    if name.contains(char::is_control) { format!("{name:?}") } else { name }
}

/// The paths of `changes` that are worth naming: a directory goes without saying when what it holds is named.
pub fn notable(changes: &[Change]) -> impl Iterator<Item = &Change> {
    let parents: std::collections::HashSet<&[u8]> = changes.iter().map(|it| super::split(&it.path).0).collect();
    changes.iter().filter(move |change| {
        let only_comes_or_goes =
            matches!((change.before, change.after), (Some(it), None) | (None, Some(it)) if it.is_directory());
        change.before != change.after && (!only_comes_or_goes || !parents.contains(&change.path[..]))
    })
}
