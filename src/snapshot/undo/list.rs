//! The history, as `mewkit undo --list` shows it.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use super::{name, notable};
use crate::snapshot::{Cause, Change, State, Store, net};

/// Past this, a diff is longer than it need be, but still true.
const LONGEST_DIFF: Duration = Duration::from_millis(200);

/// A turn, or a step that belongs to none.
#[derive(Serialize)]
pub struct Row {
    pub id: String,
    pub time: String,
    /// `turn`, `undo`, `redo` or `nobody`.
    pub kind: &'static str,
    pub session: Option<String>,
    pub prompt: Option<String>,
    pub title: String,
    pub files: Vec<String>,
    pub added: usize,
    pub removed: usize,
    pub undone: bool,
    pub steps: Vec<StepRow>,
}

#[derive(Serialize)]
pub struct StepRow {
    pub id: i64,
    pub label: String,
    pub files: Vec<String>,
}

impl Store {
    /// Newest first.
    pub fn undo_list(&mut self) -> Result<Vec<Row>> {
        self.catch_up()?;
        let (ledger, mut rows) = (self.ledger()?, Vec::new());
        let names = |changes: &[Change]| notable(changes).map(|change| name(&change.path)).collect();
        for group in self.groups()? {
            let changes = net(self.changes_of(&group)?);
            if changes.is_empty() {
                continue;
            }
            let (mut added, mut removed, mut steps) = (0, 0, Vec::new());
            for (old, new) in changes.iter().filter_map(|change| self.text(change.before).zip(self.text(change.after)))
            {
                for line in TextDiff::configure().timeout(LONGEST_DIFF).diff_lines(&old, &new).iter_all_changes() {
                    added += usize::from(line.tag() == ChangeTag::Insert);
                    removed += usize::from(line.tag() == ChangeTag::Delete);
                }
            }
            for step in &group.steps {
                let files = names(&net(self.changes_of_step(step.id)?));
                steps.push(StepRow { id: step.id, label: step.label.clone(), files });
            }
            rows.push(Row {
                id: group.id(),
                time: format!("{:.0}", group.turn.as_ref().map_or(group.last().time, |turn| turn.time)),
                kind: match group.last().cause {
                    Cause::Call => "turn",
                    Cause::Undo(_) => "undo",
                    Cause::Redo(_) => "redo",
                    Cause::Nobody | Cause::Gap => "nobody",
                },
                session: group.last().session.clone(),
                title: group.title(),
                prompt: group.turn.map(|turn| turn.prompt),
                files: names(&changes),
                undone: changes.iter().all(|change| ledger.is_reversed(change.step, &change.path)),
                added,
                removed,
                steps,
            });
        }
        Ok(rows)
    }

    /// Empty where there is no file. `None` if there is no copy, or it is not text.
    pub fn text(&self, state: Option<State>) -> Option<String> {
        let Some(state) = state.filter(|state| !state.is_directory()) else { return Some(String::new()) };
        let bytes = self.content(&state).ok().filter(|bytes| !bytes.contains(&0))?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}
