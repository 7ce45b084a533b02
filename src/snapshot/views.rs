//! What hooks and scripts ask of the store: what a lane has yet to see, what is not saved, and the tree's name.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use rusqlite::params;

use super::{Change, Key, Store, Why, listing::Entry, net, now, split, upwards};
use crate::text;

/// One bit for each lane, since each is shown a change once.
pub type Viewer = u8;

impl Store {
    /// The latest step of a call, unless `viewer` has seen it, and whether it has yet to be finished.
    pub fn step_of(&self, session: &str, call: &str, viewer: Viewer) -> Result<Option<(i64, bool)>> {
        let sql = "SELECT id, status IN ('open', 'abandoned') FROM steps
                   WHERE id = (SELECT max(id) FROM steps WHERE call = ? AND session = ?) AND shown & ? = 0";
        Ok(self.rows(sql, params![call, session, viewer], |row| row.try_into())?.pop())
    }

    /// A step's edits, as far as `viewer` has not seen them.
    pub fn show_step(&self, step: i64, viewer: Viewer) -> Result<Vec<Change>> {
        self.execute("UPDATE steps SET shown = shown | ? WHERE id = ?", params![viewer, step])?;
        self.show("step = ?1", &step, viewer)
    }

    /// The edits of a session's latest turns that no call has shown to `viewer`.
    pub fn show_rest(&self, session: &str, viewer: Viewer) -> Result<Vec<Change>> {
        let turns = "SELECT id FROM turns WHERE session = ?1 ORDER BY id DESC LIMIT 2";
        self.show(&format!("step IN (SELECT id FROM steps WHERE turn IN ({turns}))"), &session, viewer)
    }

    fn show(&self, condition: &str, subject: &dyn rusqlite::ToSql, viewer: Viewer) -> Result<Vec<Change>> {
        let condition = format!("{condition} AND is_edit AND shown & ?2 = 0");
        let changes = self.changes_where(&condition, params![subject, viewer])?;
        if !changes.is_empty() {
            let mark = format!("UPDATE changes SET shown = shown | ?2 WHERE {condition}");
            self.execute(&mark, params![subject, viewer])?;
        }
        Ok(net(changes))
    }

    /// Whether scans leave `key` out. `None` if nothing is listed there.
    pub fn leaves_out(&self, key: &[u8]) -> Result<Option<bool>> {
        for above in upwards(key).filter(|above| !above.is_empty()) {
            match self.entry(above)?.filter(|entry| !entry.is_absent) {
                Some(entry) if above == key || entry.is_ignored => return Ok(Some(entry.is_ignored)),
                Some(_) => break,
                None => {}
            }
        }
        Ok(None)
    }

    /// Saves `keys` and all below them, for an open `step` if there is one. Returns what could not be saved.
    pub fn save_now(&mut self, keys: &[Key], step: Option<i64>) -> Result<Vec<(Key, Why)>> {
        self.atomically(|store| {
            let mut plan = step.map_or(Ok(Default::default()), |step| store.plan(step))?;
            let named: HashSet<&[u8]> = plan.named.iter().map(Vec::as_slice).collect();
            let more: Vec<Key> =
                keys.iter().filter(|key| !upwards(key).any(|it| named.contains(it))).cloned().collect();
            if more.is_empty() {
                return Ok(());
            }
            store.scan(false, &more, None, false)?;
            plan.named.extend(more);
            step.map_or(Ok(()), |step| store.set_plan(step, &plan))
        })?;
        self.sync()?;
        let mut unsaved = Vec::new();
        let mut note = |key: Key, entry: &Entry| match entry.unsaved() {
            Some(Why::NotYet) => unsaved.push((key, Why::TooMany)),
            why => unsaved.extend(why.map(|why| (key, why))),
        };
        let mut rows = HashMap::new();
        for key in keys {
            let (directory, name) = split(key);
            if !rows.contains_key(directory) {
                rows.insert(directory, self.listed(directory)?);
            }
            rows[directory].entries.get(name).inspect(|entry| note(key.clone(), entry));
            self.each_below(key, &mut note)?;
        }
        Ok(unsaved)
    }

    /// A hash of the names, modes and contents of all files that are not ignored, as they were last seen.
    pub fn name_tree(&self) -> Result<String> {
        let sql = "SELECT path, digest FROM listing WHERE files > 0 ORDER BY path";
        let rows = self.rows(sql, [], |row| Ok([row.get::<_, Key>(0)?, vec![0], row.get(1)?].concat()))?;
        let name = text::sha256(rows.concat());
        let sql = "REPLACE INTO trees VALUES (?, ?, (SELECT ifnull(max(id), 0) FROM changes))";
        self.execute(sql, params![name, now()])?;
        Ok(name)
    }

    /// The files that differ from the tree of that name, whoever changed them. `None` if the name is not known.
    pub fn changed_since(&self, name: &str) -> Result<Option<Vec<Change>>> {
        let Some(last) = self.value::<i64>("SELECT change FROM trees WHERE name = ?", [name])? else { return Ok(None) };
        Ok(Some(net(self.changes_where("id > ? AND is_file", [last])?)))
    }
}
