//! Which changes have been reversed, and who has been told.

use std::collections::BTreeSet;

use anyhow::Result;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Plan, name, notable};
use crate::snapshot::{Call, Cause, Change, Key, Store, net};

/// Values of `reversals.told`, which starts at 0.
const TOLD_ANOTHER_SESSION: i64 = 1;
const TOLD_ITS_SESSION: i64 = 2;

/// What an undo or a redo dealt with. Its own step holds what it wrote.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Reversal {
    /// The steps that it reverses.
    pub sources: Vec<i64>,
    pub done: BTreeSet<Key>,
    pub kept: BTreeSet<Key>,
    /// The new paths of what it renamed.
    pub carried: BTreeSet<Key>,
    pub was_forced: bool,
    pub is_finished: bool,
}

/// Every reversal with its step, oldest first.
pub(super) struct Ledger(pub Vec<(i64, Reversal)>);

#[derive(Serialize)]
pub struct News {
    redo: bool,
    pub paths: Vec<String>,
}

impl Ledger {
    fn of(&self, source: i64) -> impl Iterator<Item = &(i64, Reversal)> {
        self.0.iter().filter(move |(_, reversal)| reversal.sources.contains(&source))
    }

    /// A reversal counts until it is reversed in turn.
    pub fn is_reversed(&self, step: i64, path: &Key) -> bool {
        self.of(step).any(|(by, reversal)| reversal.done.contains(path) && !self.is_reversed(*by, path))
    }

    /// Whether an earlier undo took `change` back without being forced to.
    pub fn was_harmless(&self, change: &Change) -> bool {
        self.of(change.step).any(|(_, reversal)| reversal.done.contains(&change.path) && !reversal.was_forced)
    }

    /// Whether an attempt passed over `change`, so that the next goes further back. `force` takes up the last attempt.
    pub fn was_kept(&self, change: &Change, force: bool) -> bool {
        let attempts =
            self.of(change.step).filter(|(by, it)| it.kept.contains(&change.path) && self.of(*by).count() == 0);
        let is_last = |step: i64| self.0.last().is_some_and(|(last, _)| *last == step);
        attempts.last().is_some_and(|(by, reversal)| !force || reversal.was_forced || !is_last(*by))
    }

    /// The last reversal, if it was killed.
    pub fn unfinished(&self) -> Option<&(i64, Reversal)> {
        self.0.last().filter(|(_, reversal)| !reversal.is_finished)
    }
}

impl Store {
    pub(super) fn ledger(&self) -> Result<Ledger> {
        let sql = "SELECT step, json FROM reversals JOIN steps ON id = step ORDER BY step";
        let rows = self.rows(sql, [], |row| <(i64, String)>::try_from(row))?;
        rows.iter().map(|(step, json)| Ok((*step, serde_json::from_str(json)?))).collect::<Result<_>>().map(Ledger)
    }

    /// Stores what `plan` is about to write, as a step.
    pub(super) fn open_reversal(&self, plan: &Plan) -> Result<i64> {
        if let Some(step) = plan.choice.resumes {
            return Ok(step);
        }
        let choice = &plan.choice;
        let call = Call {
            session: choice.session.clone(),
            label: choice.title.clone(),
            cause: choice.cause,
            ..Call::default()
        };
        let step = self.add_step(&call, None, "done")?;
        plan.moves.iter().try_for_each(|change| self.add_change(step, change, true))?;
        let kept: BTreeSet<Key> = plan.kept.keys().chain(&plan.waiting).cloned().collect();
        let done =
            choice.changes.iter().map(|change| change.path.clone()).filter(|path| !kept.contains(path)).collect();
        let (sources, carried) = (choice.sources.clone(), plan.carried.values().cloned().collect());
        let reversal = Reversal { sources, done, kept, carried, was_forced: plan.is_forced, is_finished: false };
        self.execute("DELETE FROM reversals WHERE step NOT IN (SELECT id FROM steps)", [])?;
        self.execute("INSERT INTO reversals VALUES (?, ?, 0)", params![step, serde_json::to_string(&reversal)?])?;
        Ok(step)
    }

    /// Takes what was not written after all out of the step.
    pub(super) fn close_reversal(&self, step: i64, plan: &Plan) -> Result<()> {
        let json: Option<String> = self.value("SELECT json FROM reversals WHERE step = ?", [step])?;
        let mut reversal: Reversal = serde_json::from_str(&json.unwrap_or_default())?;
        for path in plan.kept.keys().filter(|path| reversal.done.remove(*path)) {
            self.execute("DELETE FROM changes WHERE step = ? AND path = ?", params![step, path])?;
            reversal.kept.insert(path.clone());
        }
        reversal.is_finished = true;
        let sql = "UPDATE reversals SET json = ?, told = 0 WHERE step = ?";
        self.execute(sql, params![serde_json::to_string(&reversal)?, step]).map(drop)
    }

    /// Each reversal is told to the session whose turn it was, and to the first that comes, which may have taken over.
    pub fn undo_news(&mut self, session: &str) -> Result<Vec<News>> {
        let sql = "SELECT step, iif(ifnull(session, ?1) = ?1, ?2, ?3) AS due FROM reversals JOIN steps ON id = step
                   WHERE told < due ORDER BY step";
        let due = self
            .rows(sql, params![session, TOLD_ITS_SESSION, TOLD_ANOTHER_SESSION], |row| <(i64, i64)>::try_from(row))?;
        let mut news = Vec::new();
        for (step, told) in due {
            let redo = self.step(step)?.is_some_and(|step| matches!(step.cause, Cause::Redo(_)));
            let paths: Vec<_> = notable(&net(self.changes_of_step(step)?)).map(|change| name(&change.path)).collect();
            news.extend((!paths.is_empty()).then_some(News { redo, paths }));
            self.execute("UPDATE reversals SET told = ? WHERE step = ?", [told, step])?;
        }
        Ok(news)
    }
}
