//! Gives each change to the call that made it.
//!
//! A step is `open` from before its call until after it. If no event ends it, it is `abandoned`. If its changes may
//! still come to light, it stays `background` or `unscanned` for the turn. Otherwise it is `done`.

use std::collections::HashSet;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Birth, Change, Key, Store, brought::Git, now, scan::Reach, upwards};
use crate::system::native;

/// No call runs this long, so one that is still open has lost its host.
const OVERDUE: i64 = 15 * 60 * 1000;
/// Past this many files, not even a prompt scans them all.
const HUGE: i64 = 250_000;
/// The file that says that a scan has failed. Being empty, it fits on a full disk.
pub const GAP: &str = "gap";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cause {
    #[default]
    Call,
    /// Found between calls.
    Nobody,
    /// Found after a scan had failed.
    Gap,
    /// Of this turn.
    Undo(i64),
    Redo(i64),
}

#[derive(Clone, Default)]
pub struct Call {
    /// `None` for a person at a terminal.
    pub session: Option<String>,
    /// The same before and after the call.
    pub id: String,
    /// A few words for people, with none of the call's content.
    pub label: String,
    pub cause: Cause,
    pub plan: Plan,
}

/// What a call may change.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    /// These are saved first, with all below them, whether ignored or not.
    pub named: Vec<Key>,
    /// It may change other paths too.
    pub is_broad: bool,
    /// It may still be writing when it has returned.
    pub is_background: bool,
    /// For a command by which git rewrites files. However large the tree, all of it is scanned.
    pub git: Option<Git>,
    /// The length of HEAD's reflog before it.
    pub reflog: u64,
    /// It deletes or discards something.
    pub destroys: bool,
    /// The uncommitted files that it may discard.
    pub uncommitted: Vec<Key>,
    /// Where it moves something from outside the checkout, with that thing's birth.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub moves_in: Vec<(Key, Birth)>,
}

/// A step that may be given further changes.
struct Claim {
    step: i64,
    session: Option<String>,
    is_open: bool,
    is_overdue: bool,
    is_broad: bool,
    named: HashSet<Key>,
}

impl Cause {
    fn columns(self) -> (&'static str, Option<i64>) {
        match self {
            Cause::Call => ("call", None),
            Cause::Nobody => ("nobody", None),
            Cause::Gap => ("gap", None),
            Cause::Undo(turn) => ("undo", Some(turn)),
            Cause::Redo(turn) => ("redo", Some(turn)),
        }
    }

    pub(super) fn from_columns(name: &str, reverses: Option<i64>) -> Cause {
        let turn = reverses.unwrap_or_default();
        let all = [Cause::Call, Cause::Nobody, Cause::Undo(turn), Cause::Redo(turn)];
        all.into_iter().find(|cause| cause.columns().0 == name).unwrap_or(Cause::Gap)
    }
}

impl Store {
    /// Too large to scan around each command.
    pub fn is_large(&self) -> bool {
        self.facts.files as u64 > self.limit("undo.maxScanFiles", 1)
    }

    pub fn is_huge(&self) -> bool {
        self.facts.files > HUGE
    }

    /// Records what has changed in the whole tree since it was last scanned.
    pub fn catch_up(&mut self) -> Result<()> {
        self.atomically(|store| store.scan(true, &[], None, false))
    }

    /// Saves what `call` may change, and opens its step.
    pub fn begin(&mut self, call: &Call) -> Result<i64> {
        self.atomically(|store| {
            let mut call = call.clone();
            store.follow_ignored(&mut call)?;
            store.scan(store.scans_all_for(&call.plan), &call.plan.named, None, false)?;
            // A call that was rewritten is judged twice.
            let again = "UPDATE steps SET status = 'done' WHERE call = ? AND session IS ? AND status = 'open'";
            store.execute(again, params![call.id, call.session])?;
            let session = call.session.as_deref();
            let turn = session.map(|session| store.running_turn(session)).transpose()?;
            store.mark_git(&mut call.plan);
            store.add_step(&call, turn, "open")
        })
    }

    /// Records what an open or abandoned step changed, and closes it.
    pub fn finish(&mut self, step: i64) -> Result<()> {
        self.atomically(|store| {
            let mut plan = store.plan(step)?;
            let scans_all = store.scans_all_for(&plan);
            store.scan(scans_all, &plan.named, Some(step), false)?;
            store.settle_git(step, &plan)?;
            let status = match plan {
                Plan { is_background: true, .. } => "background",
                Plan { is_broad: true, .. } if !scans_all => "unscanned",
                _ => "done",
            };
            if !std::mem::take(&mut plan.named).is_empty() {
                store.set_plan(step, &plan)?;
            }
            store.set_status(step, status)
        })
    }

    /// For a call that will not run.
    pub fn cancel(&self, session: &str, call: &str) -> Result<()> {
        let sql = "UPDATE steps SET status = 'done', shown = -1 WHERE call = ? AND session = ? AND status = 'open'";
        self.execute(sql, [call, session]).map(drop)
    }

    /// Between a session's turns. The tree is scanned, unless the other lane has done so since `began`.
    pub fn rest(&mut self, session: &str, began: Timestamp, ends_calls: bool) -> Result<()> {
        self.atomically(|store| {
            store.expire()?;
            if !(began.as_millisecond()..=now()).contains(&store.facts.scanned_at) {
                store.catch_up()?;
            }
            let sql = "SELECT id, status = 'open' FROM steps WHERE status IN ('open', 'background') AND session = ?";
            for (step, is_open) in store.rows(sql, [session], |row| <(i64, bool)>::try_from(row))? {
                if ends_calls && is_open {
                    store.settle_git(step, &store.plan(step)?)?;
                }
                if ends_calls {
                    store.set_status(step, if is_open { "abandoned" } else { "done" })?;
                }
            }
            // The running turns are a session's last, so a long history need not be read.
            let end = "UPDATE turns SET running = 0 WHERE session = ?1
                       AND id > ifnull((SELECT max(id) FROM turns WHERE session = ?1 AND NOT running), 0)";
            if ends_calls { store.execute(end, [session]).map(drop) } else { Ok(()) }
        })
    }

    /// Gives a closed step what has since happened to `paths`.
    pub fn reread(&mut self, step: i64, paths: &[Key]) -> Result<()> {
        self.atomically(|store| {
            store.survey(Reach::Named, paths, false)?.iter().try_for_each(|change| store.add_change(step, change, true))
        })
    }

    pub fn plan(&self, step: i64) -> Result<Plan> {
        let plan: Option<String> = self.value("SELECT plan FROM steps WHERE id = ?", [step])?;
        Ok(plan.map(|plan| serde_json::from_str(&plan)).transpose()?.unwrap_or_default())
    }

    pub(super) fn set_plan(&self, step: i64, plan: &Plan) -> Result<()> {
        self.execute("UPDATE steps SET plan = ? WHERE id = ?", params![serde_json::to_string(plan)?, step]).map(drop)
    }

    fn set_status(&self, step: i64, status: &str) -> Result<()> {
        self.execute("UPDATE steps SET status = ? WHERE id = ?", params![status, step]).map(drop)
    }

    fn scans_all_for(&self, plan: &Plan) -> bool {
        plan.git.is_some() || (plan.is_broad && !self.is_large())
    }

    /// Starts a session's next turn. `prompt` must hold no secret.
    pub fn start_turn(&self, session: &str, prompt: &str) -> Result<i64> {
        let sql = "INSERT INTO turns (session, time, prompt) VALUES (?, ?, ?)";
        self.execute(sql, params![session, native::file_clock(), prompt])?;
        Ok(self.database.last_insert_rowid())
    }

    pub(super) fn latest_turn(&self, session: &str) -> Result<Option<i64>> {
        self.value("SELECT max(id) FROM turns WHERE session = ?", [session])
    }

    /// A turn goes on after a stop that was refused.
    fn running_turn(&self, session: &str) -> Result<i64> {
        let Some(turn) = self.latest_turn(session)? else { return self.start_turn(session, "") };
        let resume = "UPDATE turns SET running = 1 WHERE id = ? AND NOT running";
        self.execute(resume, [turn])?;
        Ok(turn)
    }

    pub(super) fn add_step(&self, call: &Call, turn: Option<i64>, status: &str) -> Result<i64> {
        let ((cause, reverses), plan) = (call.cause.columns(), serde_json::to_string(&call.plan)?);
        self.execute(
            "INSERT INTO steps (time, session, turn, call, label, cause, reverses, status, plan)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![native::file_clock(), call.session, turn, call.id, call.label, cause, reverses, status, plan],
        )?;
        Ok(self.database.last_insert_rowid())
    }

    pub(super) fn add_change(&self, step: i64, change: &Change, is_shown: bool) -> Result<()> {
        let Change { path, before, after, shared, is_edit, .. } = change;
        let sql = "INSERT INTO changes (step, path, before, after, shared, is_file, is_edit, shown)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?7)";
        self.execute(sql, params![step, path, before, after, shared, is_edit, -i64::from(is_shown)]).map(drop)
    }

    /// Scans, and records the changes. `own` is the step that is being finished.
    pub(super) fn scan(&mut self, all: bool, named: &[Key], own: Option<i64>, unhurried: bool) -> Result<()> {
        self.make_room()?;
        let (claims, all) = (self.claims(own)?, all && !self.is_huge());
        // Ignored files stay in view for as long as any open call names them.
        let others = claims.iter().filter(|claim| all && Some(claim.step) != own).flat_map(|claim| &claim.named);
        let named: Vec<Key> = named.iter().chain(others).cloned().collect();
        let changes = self.survey(if all { Reach::Whole } else { Reach::Named }, &named, unhurried)?;

        let (follows_gap, mut nobodys) = (self.directory.join(GAP).exists(), None);
        for mut change in changes {
            let (step, shared) = match self.owner(&change.path, &claims, own)? {
                Some((step, shared)) => (step, shared || (follows_gap && Some(step) != own)),
                None => {
                    let call = Call { cause: if follows_gap { Cause::Gap } else { Cause::Nobody }, ..Call::default() };
                    (*nobodys.insert(nobodys.map_or_else(|| self.add_step(&call, None, "done"), Ok)?), false)
                }
            };
            change.shared = shared;
            self.add_change(step, &change, false)?;
        }
        if all {
            let end = "UPDATE steps SET status = iif(status = 'open', 'abandoned', 'done')
                       WHERE status = 'unscanned' OR (status IN ('open', 'background') AND time < ?)";
            self.execute(end, [now() - OVERDUE])?;
            self.facts.scanned_at = now();
        }
        Ok(())
    }

    /// Oldest first.
    fn claims(&self, own: Option<i64>) -> Result<Vec<Claim>> {
        let sql = "SELECT id, session, status, time, plan FROM steps
                   WHERE status IN ('open', 'background', 'unscanned') OR id = ? ORDER BY id";
        self.rows(sql, [own], |row| {
            let (step, session, status, time, plan): (i64, _, String, i64, String) = row.try_into()?;
            let Plan { named, is_broad, .. } = serde_json::from_str(&plan).map_err(|_| super::store::damaged())?;
            let is_overdue = time < now() - OVERDUE && Some(step) != own;
            Ok(Claim {
                step,
                session,
                is_open: status == "open",
                is_overdue,
                is_broad,
                named: named.into_iter().collect(),
            })
        })
    }

    /// The step that a change belongs to, and whether it may be somebody else's after all.
    fn owner(&self, path: &[u8], claims: &[Claim], own: Option<i64>) -> Result<Option<(i64, bool)>> {
        // Writing a file makes the directories above it.
        let leads_to = |named: &Key| named.strip_prefix(path).is_some_and(|rest| rest.starts_with(b"/"));
        let names = |claim: &&Claim| upwards(path).any(|above| claim.named.contains(above));
        let mut candidates: Vec<&Claim> = claims.iter().filter(names).collect();
        if candidates.is_empty() {
            candidates.extend(claims.iter().filter(|claim| claim.is_broad || claim.named.iter().any(leads_to)));
        }
        if let Some(chosen) = candidates.iter().max_by_key(|claim| (Some(claim.step) == own, claim.is_open)) {
            let is_doubt = |claim: &&Claim| claim.session != chosen.session || !claim.is_open;
            return Ok(Some((chosen.step, chosen.is_overdue || candidates.iter().any(is_doubt))));
        }
        // A hook of the host's may have formatted what this turn wrote, or a person may have corrected it.
        let sql = "SELECT step FROM changes JOIN steps ON steps.id = step JOIN turns ON turns.id = turn
                   WHERE changes.id = (SELECT max(id) FROM changes WHERE path = ?) AND running AND steps.time > ?";
        Ok(self.value(sql, params![path, now() - OVERDUE])?.map(|step| (step, true)))
    }
}
