//! Before a scan of the whole tree, finds on all cores what may differ from the listing. That is nearly nothing, and the
//! scan passes over the rest.

use std::{
    collections::{HashMap, HashSet},
    thread,
};

use anyhow::Result;

use super::{
    Key, Store, join,
    listing::{Entry, Row},
    upwards,
};
use crate::system::entry::{self, OpenDirectory};

/// A thread pays for itself with this many files.
const FILES_PER_THREAD: i64 = 500;
const MOST_THREADS: usize = 8;

type Rows = HashMap<Key, Vec<u8>>;

impl Store {
    /// All that is listed and not proven to be as it was, with the directories above it. `None` if that is not known.
    pub(super) fn touched(&self) -> Result<Option<HashSet<Key>>> {
        let rows = Rows::from_iter(self.rows("SELECT path, entries FROM listing", [], |row| row.try_into())?);
        let threads = match (self.facts.files / FILES_PER_THREAD) as usize {
            0 | 1 => 1,
            worth => thread::available_parallelism().map_or(1, usize::from).min(worth).min(MOST_THREADS),
        };
        let Ok(root) = OpenDirectory::at(&self.root) else { return Ok(None) };
        let share = |first: usize| {
            let mut touched = Vec::new();
            for (key, row) in rows.iter().skip(first).step_by(threads) {
                add_touched(&root, key, Row::of(row)?, &rows, &mut touched)?;
            }
            Some(touched)
        };
        let shares: Option<Vec<_>> = thread::scope(|scope| {
            let start = |first| thread::Builder::new().spawn_scoped(scope, move || share(first)).ok();
            let others = Vec::from_iter((1..threads).map(start));
            [share(0)].into_iter().chain(others.into_iter().map(|other| other?.join().ok()?)).collect()
        });
        Ok(shares.map(|shares| shares.iter().flatten().flat_map(|key| upwards(key)).map(<[u8]>::to_vec).collect()))
    }
}

/// `None` for a damaged row, which the scan then reports.
fn add_touched(root: &OpenDirectory, key: &[u8], row: Row, rows: &Rows, touched: &mut Vec<Key>) -> Option<()> {
    let directory = root.below(&entry::path_from(key)).ok();
    for listed in row.entries() {
        let (name, listed) = listed?;
        let found = || directory.as_ref()?.stamp_and_mode(&entry::path_from(name));
        let is_same = match listed {
            Entry { state: None, is_ignored, is_absent, .. } => is_ignored && !is_absent,
            Entry { is_ignored: true, .. } | Entry { is_young: true, .. } => false,
            Entry { state: Some(state), .. } if state.is_directory() => {
                let inner = rows.get(&join(key, name)).and_then(|inner| Row::of(inner));
                state.unsaved.is_none()
                    && inner
                        .is_some_and(|inner| follows(&inner, row.rules) && found() == Some((inner.stamp, state.mode)))
            }
            Entry { stamp, .. } => found().is_some_and(|found| found.0 == stamp),
        };
        touched.extend((!is_same).then(|| join(key, name)));
    }
    Some(())
}

/// Whether all of a directory's names were judged by the rules of the one above it, and by its own.
fn follows(row: &Row, outer_rules: u64) -> bool {
    const OWN: &[u8] = b".gitignore";
    let first = row.entries().flatten().find(|(name, _)| *name >= OWN);
    let own = first.filter(|(name, _)| *name == OWN);
    row.is_complete && row.rules == own.map_or(outer_rules, |(_, own)| entry::mix(outer_rules, own.stamp))
}
