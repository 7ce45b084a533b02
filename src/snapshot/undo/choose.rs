//! Picks the changes that a request means.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use super::{Request, ledger::Ledger};
use crate::{
    snapshot::{Cause, Change, Step, Store, Turn, net, upwards},
    text,
};

/// The steps of one turn, or a step that belongs to none.
pub(super) struct Group {
    pub turn: Option<Turn>,
    /// Oldest first, and never empty.
    pub steps: Vec<Step>,
}

#[derive(Default)]
pub struct Choice {
    /// What picks it again.
    pub id: String,
    pub title: String,
    pub head_moved: bool,
    /// Of its last step.
    pub(super) time: Timestamp,
    pub(super) session: Option<String>,
    pub(super) cause: Cause,
    pub(super) sources: Vec<i64>,
    /// Those to take back, sorted by path.
    pub(super) changes: Vec<Change>,
    /// The step of a killed run that this finishes.
    pub(super) resumes: Option<i64>,
}

impl Choice {
    pub fn warning(&self) -> Option<&'static str> {
        self.head_moved.then_some(
            "That turn moved HEAD, began a merge or applied an older stash. Only the files go back: HEAD, the index and \
             the stash stay as they are.",
        )
    }
}

impl Group {
    pub fn last(&self) -> &Step {
        &self.steps[self.steps.len() - 1]
    }

    pub fn id(&self) -> String {
        let (first, last) = (self.steps[0].id, self.last().id);
        if first == last { last.to_string() } else { format!("{first}-{last}") }
    }

    pub fn title(&self) -> String {
        match (&self.turn, self.last().cause) {
            (Some(turn), _) if turn.prompt.is_empty() => "a turn".to_owned(),
            (Some(turn), _) => format!("\"{}\"", text::printable(&text::one_line(&turn.prompt, 60))),
            (_, Cause::Undo(_)) => format!("the undo of {}", self.last().label),
            (_, Cause::Redo(_)) => format!("the redo of {}", self.last().label),
            _ => "changes made between calls".to_owned(),
        }
    }
}

impl Store {
    /// By their last step, newest first.
    pub(super) fn groups(&self) -> Result<Vec<Group>> {
        let with_no_steps = |turn: Turn| (turn.id, Group { turn: Some(turn), steps: Vec::new() });
        let mut turns: BTreeMap<i64, Group> = self.turns()?.into_iter().map(with_no_steps).collect();
        let mut groups = Vec::new();
        for step in self.steps()? {
            match step.turn.and_then(|turn| turns.get_mut(&turn)) {
                Some(group) => group.steps.push(step),
                None => groups.push(Group { turn: None, steps: vec![step] }),
            }
        }
        groups.extend(turns.into_values().filter(|group| !group.steps.is_empty()));
        groups.sort_by_key(|group| -group.last().id);
        Ok(groups)
    }

    pub(super) fn changes_of(&self, group: &Group) -> Result<Vec<Change>> {
        let mut changes = match &group.turn {
            Some(turn) => self.changes_of_turn(turn.id)?,
            None => self.changes_of_step(group.last().id)?,
        };
        changes.retain(|change| (group.steps[0].id..=group.last().id).contains(&change.step));
        Ok(changes)
    }

    pub(super) fn choose(&self, request: &Request, ledger: &Ledger) -> Result<Choice> {
        let range = request.id.as_deref().map(range_of).transpose()?;
        let is_named = |step: i64| {
            let sources = ledger.0.iter().find(|(id, _)| *id == step).map_or(&[][..], |(_, it)| &it.sources);
            let is_in_range = |id: &i64| range.is_none_or(|(first, last)| (first..=last).contains(id));
            is_in_range(&step) || sources.iter().any(is_in_range)
        };
        for mut group in self.groups()? {
            let step = group.last().clone();
            if request.session.is_some() && request.session != step.session {
                continue;
            }
            let is_same_way = matches!((step.cause, request.redo), (Cause::Undo(_), false) | (Cause::Redo(_), true));
            if let Some((_, killed)) =
                ledger.unfinished().filter(|(id, _)| *id == step.id && is_same_way && is_named(*id))
            {
                let intended = self.changes_of_step(step.id)?;
                let leads_to_a_path = |key: &[u8]| request.paths.iter().any(|path| upwards(path).any(|it| it == key));
                if intended.iter().all(|change| request.covers(&change.path) || leads_to_a_path(&change.path)) {
                    let (first, last) = (killed.sources.first().unwrap_or(&0), killed.sources.last().unwrap_or(&0));
                    let (id, changes) =
                        (format!("{first}-{last}"), intended.into_iter().map(Change::reversed).collect());
                    let (title, time, resumes) = (step.label, step.time, Some(step.id));
                    return Ok(Choice { id, title, time, changes, resumes, ..Choice::default() });
                }
            }
            group.steps.retain(|step| match (request.redo, range) {
                (true, _) => matches!(step.cause, Cause::Undo(_)) && is_named(step.id),
                (false, None) => step.cause == Cause::Call,
                // A range spans whatever others did meanwhile, so it means only the turn that it ends in.
                (false, Some((first, last))) => (first..=last).contains(&step.id),
            });
            let is_other = |group: &Group| !request.redo && range.is_some_and(|(_, last)| group.last().id != last);
            if group.steps.is_empty() || is_other(&group) {
                continue;
            }
            let mut changes = self.changes_of(&group)?;
            if group.turn.is_some() {
                changes = self.follow_moves(changes);
            }
            changes.retain(|change| !ledger.is_reversed(change.step, &change.path));
            // A reversal has one change for each path, and its directories count even where they look the same.
            if !matches!(group.last().cause, Cause::Undo(_) | Cause::Redo(_)) {
                changes = net(changes);
            }
            changes.retain(|change| range.is_some() || !ledger.was_kept(change, request.force));
            keep_covered(&mut changes, request);
            if !changes.is_empty() {
                let turn = group.turn.as_ref().map_or(0, |turn| turn.id);
                return Ok(Choice {
                    id: group.id(),
                    title: if request.redo { step.label } else { group.title() },
                    head_moved: group.steps.iter().any(|step| step.head_moved),
                    time: step.time,
                    session: step.session,
                    cause: if request.redo { Cause::Redo(turn) } else { Cause::Undo(turn) },
                    sources: group.steps.iter().map(|step| step.id).collect(),
                    changes,
                    resumes: None,
                });
            }
        }
        let place = match (&request.id, &request.session) {
            (Some(id), _) => &format!(" with the id {id}"),
            _ if !request.paths.is_empty() => " in those paths",
            (_, Some(_)) => " in this session",
            _ => "",
        };
        bail!("there is nothing to {}{place}; `mewkit undo --list` shows what was recorded", request.verb())
    }
}

fn range_of(id: &str) -> Result<(i64, i64)> {
    let (first, last) = id.split_once('-').unwrap_or((id, id));
    let hint = || format!("`{id}` is no id; `mewkit undo --list` shows them, and paths go after `--`");
    first.parse().ok().zip(last.parse().ok()).with_context(hint)
}

/// Leaves the paths that were asked for, and the directories that must come back to hold them.
fn keep_covered(changes: &mut Vec<Change>, request: &Request) {
    let returning = changes.iter().filter(|change| change.before.is_some() && request.covers(&change.path));
    let needed: HashSet<Vec<u8>> = returning.flat_map(|change| upwards(&change.path)).map(<[u8]>::to_vec).collect();
    let is_gone = |change: &Change| !change.after.is_some_and(|after| after.is_directory());
    changes.retain(|change| request.covers(&change.path) || (needed.contains(&change.path) && is_gone(change)));
}
