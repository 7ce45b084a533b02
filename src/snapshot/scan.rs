//! Compares the tree with the listing. `copy` then brings the listing up to date.
//!
//! A file that comes into view, because it is no longer ignored or its directory is entered for the first time, is
//! no change: only what was seen to be absent can have been created.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs::{self, Metadata},
    io::ErrorKind,
    path::Path,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result};

use super::{
    Change, Key, State, Store, Why,
    copy::{Need, Wanted},
    ignores::{self, Judge},
    join,
    listing::{Directory, Entry},
    split, store, upwards,
};
use crate::system::{entry, native, paths};

/// Longer than the tick of any file system's clock.
const YOUNG: Duration = Duration::from_secs(2);
/// How many names one scan reads in directories that it enters for the first time: those that were there all along,
/// those that a call names, and new ones.
const MOST_OLD_NAMES: usize = 2_000;
const MOST_NAMED_NAMES: usize = 20_000;
const MOST_NEW_NAMES: usize = 120_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// Only the paths that are named, and all below them, ignored or not.
    Named,
    /// Those, and all that is not ignored.
    Whole,
    /// Only directories that were never entered. It finds no change.
    Unlisted,
}

#[derive(Default)]
pub(super) struct Found {
    pub changes: Vec<Change>,
    /// Files whose content is yet to be copied.
    pub wanted: Vec<Wanted>,
    /// The directories that have changed. They are listed only once the copies have their hashes.
    pub rows: HashMap<Key, Directory>,
}

struct Scan<'a> {
    store: &'a mut Store,
    reach: Reach,
    named: HashSet<&'a [u8]>,
    /// For each directory, the names in it that are named or lead to what is.
    ways: HashMap<&'a [u8], BTreeSet<&'a [u8]>>,
    /// If it is known, all that is listed and may have changed.
    touched: Option<HashSet<Key>>,
    young_since: Duration,
    names_read: usize,
    found: Found,
}

/// What holds for all the entries of a directory.
#[derive(Clone, Copy, Default)]
struct Within {
    is_whole: bool,
    is_named: bool,
    is_ignored: bool,
    /// A name that is not listed was not there.
    is_known: bool,
    /// Nor was the directory.
    is_new: bool,
    rules: u64,
    has_new_rules: bool,
    /// A name may now be another kind of thing.
    is_stale: bool,
}

impl Store {
    pub(super) fn compare(&mut self, reach: Reach, named: &[Key]) -> Result<Found> {
        let root = self.root.clone();
        let metadata = root.metadata().with_context(|| format!("cannot read {}", root.display()))?;
        let mut ways: HashMap<_, BTreeSet<_>> = HashMap::new();
        for (directory, name) in named.iter().flat_map(|key| upwards(key)).filter(|key| !key.is_empty()).map(split) {
            ways.entry(directory).or_default().insert(name);
        }
        let named: HashSet<&[u8]> = named.iter().map(Vec::as_slice).collect();
        if reach == Reach::Whole {
            self.follow_index();
        }
        let rules = entry::mix(Judge::of(&root, &root).stamp(), self.facts.exceptions);
        let (is_whole, is_named) = (reach != Reach::Named, named.contains(&b""[..]));
        let young_since = SystemTime::now().duration_since(UNIX_EPOCH)?.saturating_sub(YOUNG);
        let touched = if reach == Reach::Whole { self.touched()? } else { None };
        let mut scan =
            Scan { store: self, reach, named, ways, touched, young_since, names_read: 0, found: Found::default() };
        let left = scan.directory(&[], &root, &metadata, Within { is_whole, is_named, rules, ..Within::default() })?;
        scan.store.facts.is_listed = left != Some(Why::NotYet);
        Ok(scan.found)
    }
}

impl Scan<'_> {
    /// Returns why some of the directory is not listed, if so.
    fn directory(&mut self, key: &[u8], path: &Path, metadata: &Metadata, mut within: Within) -> Result<Option<Why>> {
        let mut row = self.store.listed(key)?;
        let is_stale = row.stamp != entry::stamp(metadata);
        if is_stale || row.entries.contains_key(&b".gitignore"[..]) {
            let own = path.join(".gitignore").symlink_metadata();
            within.rules = own.map_or(within.rules, |own| entry::mix(within.rules, entry::stamp(&own)));
        }
        (within.has_new_rules, within.is_stale) = (row.rules != within.rules, is_stale);
        let is_needed = if self.reach == Reach::Unlisted { !row.is_complete } else { is_stale || within.has_new_rules };
        let mut visits_all = within.is_whole || within.is_named;
        let (mut on_disk, mut failure) = (None, None);
        if visits_all && is_needed {
            match self.read_names(path, &row, &within) {
                Ok(names) => on_disk = Some(names),
                Err(why) => (visits_all, failure) = (false, Some(why)),
            }
        }
        within.is_known |= row.is_complete;

        let ways = self.ways.get(key).cloned().unwrap_or_default();
        let touched = self.touched.as_ref().filter(|_| !is_needed && !within.is_named && !within.is_ignored);
        let is_due = |name: &[u8]| ways.contains(name) || touched.is_none_or(|it| it.contains(&join(key, name)));
        let listed = row.entries.iter().filter(|(name, _)| visits_all && is_due(name));
        let listed = Vec::from_iter(listed.map(|(name, entry)| (&name[..], Some(*entry))));
        let unlisted = on_disk.iter().flatten().map(Vec::as_slice).filter(|name| !ways.contains(name));
        let others = unlisted.chain(ways.iter().copied()).map(|name| (name, row.entries.get(name).copied()));
        let (mut updates, mut judge) = (Vec::new(), None);
        for (name, old) in listed.into_iter().chain(others.filter(|(_, old)| old.is_none() || !visits_all)) {
            // Where case is ignored, a name that was respelt still answers to its old spelling.
            let is_gone = on_disk.as_ref().is_some_and(|names| !names.contains(name));
            let new = self.entry(&join(key, name), path, old, is_gone, &within, &mut judge)?;
            let details = |entry: Option<Entry>| entry?.state.map(|state| (state.unsaved, state.birth));
            if new != old || details(new) != details(old) {
                updates.push((name.to_vec(), new));
            }
        }

        let mut is_changed = !updates.is_empty();
        for (name, new) in updates {
            match new {
                Some(new) => row.entries.insert(name, new),
                None => row.entries.remove(&name),
            };
        }
        if on_disk.is_some() {
            let stamp = if self.is_young(metadata) { 0 } else { entry::stamp(metadata) };
            is_changed |= (row.stamp, row.rules, row.is_complete) != (stamp, within.rules, true);
            (row.stamp, row.rules, row.is_complete) = (stamp, within.rules, true);
        }
        let is_unlisted = |entry: &Entry| entry.is_waiting() && entry.file().is_none();
        let left = failure.or((!row.is_complete || row.entries.values().any(is_unlisted)).then_some(Why::NotYet));
        if is_changed && self.reach != Reach::Unlisted {
            self.found.rows.insert(key.to_vec(), row);
        } else if is_changed {
            self.store.list(key, &row)?;
        }
        Ok(left)
    }

    fn read_names(&mut self, path: &Path, row: &Directory, within: &Within) -> Result<BTreeSet<Vec<u8>>, Why> {
        let most = match within {
            _ if row.is_complete => usize::MAX,
            Within { is_known: true, .. } => MOST_NEW_NAMES,
            Within { is_named: true, .. } => MOST_NAMED_NAMES,
            _ => MOST_OLD_NAMES,
        };
        if self.names_read >= most {
            return Err(Why::NotYet);
        }
        let name = |found: fs::DirEntry| entry::name_bytes(&found.file_name()).to_vec();
        let read = |all: fs::ReadDir| all.take(MOST_NEW_NAMES + 1).map(|found| found.map(name)).collect();
        let names: BTreeSet<_> = fs::read_dir(path).and_then(read).map_err(|_| Why::Unreadable)?;
        self.names_read += if row.is_complete { 0 } else { names.len() };
        if names.len() > MOST_NEW_NAMES { Err(Why::TooMany) } else { Ok(names) }
    }

    /// What the listing is to hold for `key`.
    fn entry(
        &mut self,
        key: &[u8],
        directory: &Path,
        old: Option<Entry>,
        is_gone: bool,
        within: &Within,
        judge: &mut Option<Judge>,
    ) -> Result<Option<Entry>> {
        let (name, before) = (split(key).1, old.and_then(|old| old.state));
        let is_named = within.is_named || self.named.contains(key);
        let leads_on = self.ways.contains_key(key);
        let is_asked_for = is_named || leads_on;
        let was_ignored = old.filter(|old| !old.is_absent && (old.state.is_some() || old.is_ignored));
        let was_ignored = was_ignored.filter(|_| !within.has_new_rules).map(|old| old.is_ignored);
        let is_settled = match self.reach {
            Reach::Unlisted => old.is_some_and(|old| !old.is_waiting() || old.file().is_some()),
            _ => was_ignored == Some(true) && before.is_none() && !is_asked_for && !within.is_stale,
        };
        if is_settled {
            return Ok(old);
        }

        let file = directory.join(entry::path_from(name));
        let found = match file.symlink_metadata() {
            // Git Bash can make a file called `nul`, and whoever else opens it gets the device.
            _ if native::IS_WINDOWS && paths::is_device(&file.to_string_lossy()) => None,
            Ok(metadata) => State::unread(&metadata).filter(|_| !is_gone).map(|state| (state, metadata)),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => None,
            Err(_) => return Ok(old.or(Some(Entry::default()))),
        };
        if self.reach == Reach::Unlisted && old.is_some() && !found.as_ref().is_some_and(|it| it.0.is_directory()) {
            return Ok(old);
        }
        let Some((mut state, metadata)) = found else {
            // An ignored file is followed only while a call names it.
            let is_followed = |old: &Entry| !old.is_ignored || is_asked_for || before.is_none();
            old.filter(is_followed).inspect(|old| self.note_gone(key, old));
            self.empty(key, before, old.as_ref().is_some_and(is_followed))?;
            return Ok((self.named.contains(key) || leads_on).then_some(Entry { is_absent: true, ..Entry::default() }));
        };

        let is_off_limits = ignores::is_off_limits(name, &file, &self.store.directory);
        let is_left_out = || {
            let Store { ignores, root, .. } = &mut *self.store;
            let judge = judge.get_or_insert_with(|| Judge::of(root, directory));
            judge.covers(name, &file, state.is_directory())
                && (was_ignored.is_some() || !ignores.is_tracked(judge, name))
        };
        let is_ignored = is_off_limits
            || within.is_ignored
            || was_ignored.filter(|was| !(*was && within.is_stale)).unwrap_or_else(is_left_out);
        // What has just become ignored is compared one last time.
        let is_in_view = !is_ignored || old.is_some_and(|old| !old.is_ignored && before.is_some());
        if is_off_limits || !(is_in_view || leads_on || (is_named && !ignores::is_cache(&file))) {
            self.empty(key, before, false)?;
            return Ok(Some(Entry { is_ignored, ..Entry::default() }));
        }
        let is_known = match old {
            Some(old) => old.is_absent || before.is_some(),
            None => within.is_known && (is_ignored == within.is_ignored || (within.is_new && self.named.contains(key))),
        };

        if state.is_directory() {
            let is_new = is_known && !before.is_some_and(|before| before.is_directory());
            if self.reach == Reach::Unlisted {
                state = before.unwrap_or(state);
            } else if is_known && before.is_none_or(|it| it != state || it.birth != state.birth) {
                self.note(key, before, Some(state), !is_in_view);
            }
            let is_whole = is_in_view && (within.is_whole || is_new);
            let is_named = is_named && (!is_ignored || !ignores::is_cache(&file));
            let inner = Within { is_whole, is_named, is_ignored, is_known: is_new, is_new, ..*within };
            state.unsaved = self.directory(key, &file, &metadata, inner)?;
            return Ok(Some(Entry { state: Some(state), is_ignored, ..Entry::default() }));
        }

        self.empty(key, before, true)?;
        let stamp = entry::stamp(&metadata);
        let reads_the_same =
            |saved: &State| store::read(&file, saved.kind).is_ok_and(|it| store::hash(&it) == saved.hash);
        let unchanged = old.filter(|old| old.stamp == stamp).and_then(|old| {
            before.filter(|before| !old.is_young || before.unsaved.is_some() || reads_the_same(before))
        });
        let change = (unchanged.is_none() && is_known).then(|| self.note(key, before, Some(state), !is_in_view));
        let need = match unchanged {
            Some(same) => (is_named && same.unsaved.is_some()).then_some(Need::Named),
            None if before.is_some() && is_in_view => Some(Need::Changed),
            None if is_named => Some(Need::Named),
            None => Some(if is_known { Need::New } else { Need::Old }),
        };
        self.found.wanted.extend(need.map(|need| Wanted { key: key.to_vec(), need, change }));
        let is_young = self.is_young(&metadata);
        Ok(Some(Entry { state: unchanged.or(Some(state)), is_absent: false, is_ignored, is_young, stamp }))
    }

    fn is_young(&self, metadata: &Metadata) -> bool {
        native::changed_at(metadata) > self.young_since
    }

    /// Returns the change's place in the list.
    fn note(&mut self, key: &[u8], before: Option<State>, after: Option<State>, is_ignored: bool) -> usize {
        let is_edit = !is_ignored && [before, after].iter().flatten().any(|state| !state.is_directory());
        self.found.changes.push(Change { step: 0, path: key.to_vec(), before, after, shared: false, is_edit });
        self.found.changes.len() - 1
    }

    fn note_gone(&mut self, key: &[u8], old: &Entry) {
        let history = State { mode: 0, unsaved: Some(Why::History), ..State::DIRECTORY };
        if let Some(before) = old.state.or((!old.is_absent && ignores::is_history(split(key).1)).then_some(history)) {
            self.note(key, Some(before), None, old.is_ignored);
        }
    }

    /// If `key` was a directory, takes what it held off the listing.
    fn empty(&mut self, key: &[u8], before: Option<State>, is_loss: bool) -> Result<()> {
        if !before.is_some_and(|before| before.is_directory()) {
            return Ok(());
        }
        if is_loss {
            let mut held = Vec::new();
            self.store.each_below(key, &mut |key, entry| held.push((key, *entry)))?;
            held.iter().for_each(|(key, entry)| self.note_gone(key, entry));
        }
        self.store.unlist_tree(key)
    }
}
