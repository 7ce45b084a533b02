//! Keeps the stores within their size and age.

use std::{collections::HashSet, fs, path::Path};

use anyhow::Result;

use super::{Hash, State, Store, now, store};

const DAY: i64 = 24 * 60 * 60 * 1000;
/// Holds the time after which a store that was not used again may go.
const EXPIRES: &str = "expires";

impl Store {
    /// Once a day, forgets what is too old, here and in the stores of checkouts that nobody uses any more.
    pub(super) fn expire(&mut self) -> Result<()> {
        if (now() - self.facts.pruned_at).abs() < DAY {
            return Ok(());
        }
        let age = i64::try_from(self.limit("undo.days", DAY as u64)).unwrap_or(i64::MAX);
        fs::write(self.directory.join(EXPIRES), (now() + DAY).saturating_add(age).to_string())?;
        let neighbours = self.directory.parent().and_then(|stores| stores.read_dir().ok());
        neighbours.into_iter().flatten().flatten().for_each(|other| remove_if_expired(&other.path()));
        self.facts.pruned_at = now();
        self.forget_before(now() - age)
    }

    /// When the store is nearly full, forgets its oldest turns, but never the latest.
    pub(super) fn make_room(&mut self) -> Result<()> {
        let (most, size) = (self.limit("undo.maxStoreMiB", 1 << 20), self.size()?);
        if size < most / 10 * 8 || size.abs_diff(self.facts.pruned_size) < most / 20 {
            return Ok(());
        }
        let times = self.rows("SELECT time FROM turns ORDER BY id", [], |row| row.get(0))?;
        for quarter in 1..=4 {
            let Some(time) = times.get((times.len() * quarter / 4).min(times.len().saturating_sub(1))) else { break };
            if self.size()? > most / 10 * 6 {
                self.forget_before(*time)?;
            }
        }
        self.facts.pruned_size = self.size()?;
        Ok(())
    }

    /// A turn goes whole, or not at all.
    fn forget_before(&mut self, time: i64) -> Result<()> {
        let recent = "SELECT turn FROM steps WHERE turn NOTNULL AND (time >= ?1 OR status = 'open')";
        self.execute(&format!("DELETE FROM turns WHERE time < ?1 AND id NOT IN ({recent})"), [time])?;
        self.execute("DELETE FROM steps WHERE time < ? AND ifnull(turn, 0) NOT IN (SELECT id FROM turns)", [time])?;
        self.execute("DELETE FROM trees WHERE time < ?", [time])?;
        if self.execute("DELETE FROM changes WHERE step NOT IN (SELECT id FROM steps)", [])? == 0 {
            return Ok(());
        }
        let mut needed: HashSet<Hash> = HashSet::new();
        let mut keep = |state: Option<State>| needed.extend(state.filter(|it| it.unsaved.is_none()).map(|it| it.hash));
        self.each_below(&[], &mut |_, entry| keep(entry.state))?;
        self.rows("SELECT before, after FROM changes", [], |row| (0..2).try_for_each(|at| row.get(at).map(&mut keep)))?;
        for hash in self.rows("SELECT hash FROM contents", [], |row| row.get::<_, Hash>(0))? {
            if !needed.contains(&hash) {
                self.execute("DELETE FROM contents WHERE hash = ?", [hash])?;
            }
        }
        Ok(())
    }
}

fn remove_if_expired(directory: &Path) {
    let expires = fs::read_to_string(directory.join(EXPIRES)).ok().and_then(|time| time.parse::<i64>().ok());
    if expires.is_some_and(|time| time < now())
        && let Ok(_lock) = store::lock(directory)
    {
        let _ = fs::remove_dir_all(directory);
    }
}
