//! Saves the contents that a scan found, as far as a hook has time. A detached process saves the rest.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::Path,
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use rusqlite::params;

use super::{
    Change, Key, Kind, Secrets, State, Store, Why, join,
    listing::{Directory, Entry},
    scan::{Found, Reach},
    split, store,
};
use crate::{git, project::Project, system::entry};

/// Files and bytes that one scan copies: of those that changed or are named, and of those that were there all along.
const PER_SCAN: Budget = Budget { files: 5_000, bytes: 128 << 20 };
const OLD_PER_SCAN: Budget = Budget { files: 100, bytes: 1 << 20 };
/// The first copy lets go of the lock after each of these.
const BATCH: Budget = Budget { files: 200, bytes: 4 << 20 };
/// More untracked files than this are some program's output.
const MOST_UNCOMMITTED: usize = 10_000;
const FILES_PER_QUESTION: usize = 2_000;

/// Most pressing first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    Changed,
    Named,
    New,
    Old,
}

pub(super) struct Wanted {
    pub key: Key,
    pub need: Need,
    /// The change whose `after` it is, by its place in the list.
    pub change: Option<usize>,
}

#[derive(Clone, Copy)]
struct Budget {
    files: usize,
    bytes: u64,
}

impl Budget {
    fn spend(&mut self, bytes: u64) -> bool {
        let has_room = self.files > 0 && self.bytes > 0;
        (self.files, self.bytes) = (self.files.saturating_sub(1), self.bytes.saturating_sub(bytes));
        has_room
    }
}

/// What is to become of one file: it is copied, or else left for this reason.
type Order<'a> = (&'a Wanted, Option<Why>);

impl Store {
    /// Scans, copies what that wants, and gives the changes that turn out to be real. Only an undo is `unhurried`.
    pub(super) fn survey(&mut self, reach: Reach, named: &[Key], unhurried: bool) -> Result<Vec<Change>> {
        let Found { mut changes, mut wanted, rows } = self.compare(reach, named)?;
        wanted.sort_by_key(|wanted| wanted.need);
        let (mut pressing, mut old) = (PER_SCAN, OLD_PER_SCAN);
        let orders = wanted.iter().filter_map(|wanted| {
            let budget = if wanted.need == Need::Old { &mut old } else { &mut pressing };
            let size = if budget.files > 0 { self.cost(&wanted.key) } else { 0 };
            match wanted.need {
                _ if budget.spend(size) || (unhurried && wanted.need != Need::Old) => Some((wanted, None)),
                Need::New => Some((wanted, Some(Why::TooMany))),
                _ => None,
            }
        });
        for (change, state) in self.carry_out(orders.collect(), rows)? {
            changes[change].after = Some(state);
        }
        Ok(super::history::real(changes))
    }

    /// How many bytes copying a file would read.
    fn cost(&self, key: &[u8]) -> u64 {
        let size = self.file(key).symlink_metadata().map_or(0, |metadata| metadata.len());
        if size > self.limit("undo.maxFileMiB", 1 << 20) { 0 } else { size }
    }

    /// Lists the changed `rows` too. Returns the new state for each change that an order speaks of.
    fn carry_out(&mut self, mut orders: Vec<Order>, mut rows: HashMap<Key, Directory>) -> Result<Vec<(usize, State)>> {
        for some in orders.chunks_mut(FILES_PER_QUESTION) {
            let secret = self.secret_among(some.iter().filter(|(_, why)| why.is_none()).map(|(it, _)| &it.key))?;
            some.iter_mut().filter(|(it, _)| secret.contains(&it.key)).for_each(|(_, why)| *why = Some(Why::Secret));
        }
        let mut by_directory: BTreeMap<&[u8], Vec<Order>> = BTreeMap::new();
        orders.into_iter().for_each(|order| by_directory.entry(split(&order.0.key).0).or_default().push(order));
        let (mut size, mut states) = (self.size()?, Vec::new());
        for (directory, orders) in by_directory {
            let mut row = rows.remove(directory).map_or_else(|| self.listed(directory), Ok)?;
            for (wanted, why) in orders {
                let Some(Entry { state: Some(state), stamp, .. }) = row.entries.get_mut(split(&wanted.key).1) else {
                    continue;
                };
                // The first copy leaves half of the store for changes.
                let room = self.limit("undo.maxStoreMiB", if wanted.need == Need::Old { 1 << 19 } else { 1 << 20 });
                state.unsaved = match why {
                    Some(Why::Secret) if state.kind == Kind::Link => {
                        self.save(&wanted.key, state, *stamp, &mut size)?
                    }
                    Some(why) => Some(why),
                    None if state.size > self.limit("undo.maxFileMiB", 1 << 20) => Some(Why::TooLarge),
                    None if size + state.size > room => Some(Why::StoreFull),
                    None => self.save(&wanted.key, state, *stamp, &mut size)?,
                };
                states.extend(wanted.change.map(|change| (change, *state)));
            }
            self.list(directory, &row)?;
        }
        rows.iter().try_for_each(|(directory, row)| self.list(directory, row))?;
        Ok(states)
    }

    /// Gives `state` its hash, or returns why not. A file that has changed again is left to the next scan.
    fn save(&self, key: &[u8], state: &mut State, stamp: u64, size: &mut u64) -> Result<Option<Why>> {
        let file = self.file(key);
        let is_as_listed = || file.symlink_metadata().is_ok_and(|metadata| entry::stamp(&metadata) == stamp);
        let bytes = match is_as_listed().then(|| store::read(&file, state.kind)) {
            Some(Ok(bytes)) if is_as_listed() => bytes,
            Some(Err(_)) => return Ok(Some(Why::Unreadable)),
            _ => return Ok(Some(Why::NotYet)),
        };
        state.hash = store::hash(&bytes);
        let added = self.execute("INSERT OR IGNORE INTO contents VALUES (?, ?)", params![state.hash, bytes])?;
        *size += added as u64 * state.size;
        Ok(None)
    }

    /// Whether the first copy has work left.
    pub fn is_behind(&self) -> bool {
        (!self.facts.is_listed && !self.is_huge()) || self.facts.waiting > 0
    }

    /// Copies the first of `keys` that fit in a batch, or leaves them for a reason. Returns how many it took.
    fn copy_batch(&mut self, keys: &[Key], why: Option<Why>) -> Result<usize> {
        let mut budget = if why.is_some() { PER_SCAN } else { BATCH };
        let count = keys.iter().take_while(|key| budget.spend(why.map_or_else(|| self.cost(key), |_| 0))).count();
        let mut waiting = HashSet::new();
        for directory in keys[..count].iter().map(|key| split(key).0).collect::<HashSet<_>>() {
            waiting.extend(self.waiting_in(directory)?);
        }
        let wanted = keys[..count].iter().filter(|key| waiting.contains(*key));
        let wanted: Vec<_> = wanted.map(|key| Wanted { key: key.clone(), need: Need::Old, change: None }).collect();
        self.carry_out(wanted.iter().map(|wanted| (wanted, why)).collect(), HashMap::new())?;
        Ok(count)
    }

    fn waiting_in(&self, directory: &[u8]) -> Result<Vec<Key>> {
        let entries = self.listed(directory)?.entries.into_iter();
        let waiting = entries.filter(|(_, entry)| entry.is_waiting() && entry.file().is_some());
        Ok(waiting.map(|(name, _)| join(directory, &name)).collect())
    }
}

/// Lists and copies all that the hooks left, uncommitted files first. It can be killed and run again at any time.
pub fn first_copy(project: &Project, root: &Path, secrets: Secrets) -> Result<()> {
    let mut ignores = Default::default();
    let mut briefly = |work: &mut dyn FnMut(&mut Store) -> Result<bool>| -> Result<()> {
        loop {
            let mut store = Store::existing(project, root, secrets)?.context("the store is gone")?;
            store.ignores = std::mem::take(&mut ignores);
            let has_more = store.atomically(|store| work(store))?;
            ignores = std::mem::take(&mut store.ignores);
            drop(store);
            // A hook that waits for the lock needs a moment to take it.
            thread::sleep(Duration::from_millis(1));
            if !has_more {
                return Ok(());
            }
        }
    };
    briefly(&mut |store| {
        let rows = |store: &Store| store.value::<i64>("SELECT sum(length(entries)) FROM listing", []);
        let listed = rows(store)?;
        store.compare(Reach::Unlisted, &[])?;
        Ok(!store.facts.is_listed && !store.is_huge() && rows(store)? != listed)
    })?;
    let (uncommitted, mut rest) = (git::uncommitted(root, true, &[]).unwrap_or_default(), Vec::new());
    briefly(&mut |store| {
        for directory in store.rows("SELECT path FROM listing WHERE waiting > 0", [], |row| row.get::<_, Key>(0))? {
            rest.extend(store.waiting_in(&directory)?);
        }
        Ok(false)
    })?;
    let (mut first, mut excess) = (Vec::new(), Vec::new());
    for (file, is_tracked) in uncommitted {
        let list = if is_tracked || first.len() < MOST_UNCOMMITTED { &mut first } else { &mut excess };
        list.extend(file.strip_prefix(root).map(super::key_of));
    }
    for (mut keys, why) in [(&first[..], None), (&excess[..], Some(Why::TooMany)), (&rest[..], None)] {
        briefly(&mut |store| {
            keys = &keys[store.copy_batch(keys, why)?..];
            Ok(!keys.is_empty())
        })?;
    }
    Ok(())
}
