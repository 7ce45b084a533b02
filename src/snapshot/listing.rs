//! The tree as it was last seen, one row for each directory. It changes in the same transaction as the steps.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::{
    ToSql, params,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};

use super::{
    Birth, Key, Kind, State, Store, Why, join, split,
    store::{self, damaged},
};

// A value is stored as its place in these lists, so they only grow at the end.
const KINDS: [Kind; 3] = [Kind::File, Kind::Link, Kind::Directory];
const WHYS: [Why; 7] =
    [Why::NotYet, Why::TooLarge, Why::TooMany, Why::Secret, Why::Unreadable, Why::StoreFull, Why::History];
/// The length of a state without a birth.
const BARE_STATE: usize = 46;

#[derive(Default)]
pub(super) struct Directory {
    /// Its stamp when its names were read; 0 if they must be read again.
    pub stamp: u64,
    /// A stamp of the ignore rules by which they were judged.
    pub rules: u64,
    /// All its names were read, so one that is not here was not there.
    pub is_complete: bool,
    pub entries: BTreeMap<Vec<u8>, Entry>,
}

/// A `Directory` as it is stored, read in place.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub stamp: u64,
    pub rules: u64,
    pub is_complete: bool,
    entries: &'a [u8],
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Entry {
    /// `None` for what is there but was not looked at, unless `is_absent`.
    pub state: Option<State>,
    /// A call named it, and it was not there.
    pub is_absent: bool,
    pub is_ignored: bool,
    /// It was so new that a further write might leave its stamp as it is.
    pub is_young: bool,
    pub stamp: u64,
}

impl Entry {
    pub fn unsaved(&self) -> Option<Why> {
        self.state?.unsaved
    }

    /// Whether the first copy has yet to come here.
    pub fn is_waiting(&self) -> bool {
        !self.is_ignored && self.unsaved() == Some(Why::NotYet)
    }

    /// The state of a file or link that is not ignored.
    pub fn file(&self) -> Option<State> {
        self.state.filter(|state| !self.is_ignored && !state.is_directory())
    }
}

impl Store {
    pub(super) fn listed(&self, directory: &[u8]) -> Result<Directory> {
        let bytes: Option<Vec<u8>> = self.value("SELECT entries FROM listing WHERE path = ?", [directory])?;
        Ok(bytes.map_or(Some(Directory::default()), |bytes| Directory::decode(&bytes)).ok_or_else(damaged)?)
    }

    pub(super) fn list(&mut self, path: &[u8], directory: &Directory) -> Result<()> {
        let (mut files, mut waiting, mut digested) = (0_i64, 0_i64, Vec::with_capacity(64 * directory.entries.len()));
        for (name, entry) in &directory.entries {
            let Some(state) = entry.file() else { continue };
            (files, waiting) = (files + 1, waiting + i64::from(entry.is_waiting()));
            for part in [name, &[0, state.kind as u8][..], &state.mode.to_le_bytes(), &state.hash] {
                digested.extend_from_slice(part);
            }
        }
        let old = self.rows("SELECT files, waiting FROM listing WHERE path = ?", [path], |row| row.try_into())?.pop();
        // An update of the same length writes only the pages that differ.
        let sql = match old {
            Some(_) => "UPDATE listing SET files = ?2, waiting = ?3, digest = ?4, entries = ?5 WHERE path = ?1",
            None => "INSERT INTO listing VALUES (?, ?, ?, ?, ?)",
        };
        self.execute(sql, params![path, files, waiting, &store::hash(&digested)[..], directory.encode()])?;
        let (old_files, old_waiting): (i64, i64) = old.unwrap_or_default();
        self.facts.files += files - old_files;
        self.facts.waiting += waiting - old_waiting;
        Ok(())
    }

    /// Forgets a directory and all below it.
    pub(super) fn unlist_tree(&mut self, path: &[u8]) -> Result<()> {
        // `0` follows `/`.
        let sql = "DELETE FROM listing
                   WHERE path = ?1 OR (path > CAST(?1 || '/' AS BLOB) AND path < CAST(?1 || '0' AS BLOB))
                   RETURNING files, waiting";
        for (files, waiting) in self.rows(sql, [path], |row| <(i64, i64)>::try_from(row))? {
            self.facts.files -= files;
            self.facts.waiting -= waiting;
        }
        Ok(())
    }

    pub(super) fn entry(&self, key: &[u8]) -> Result<Option<Entry>> {
        let (directory, name) = split(key);
        Ok(self.listed(directory)?.entries.remove(name))
    }

    /// Calls `visit` for all that is listed below `directory`.
    pub(super) fn each_below(&self, directory: &[u8], visit: &mut impl FnMut(Key, &Entry)) -> Result<()> {
        for (name, entry) in self.listed(directory)?.entries {
            let key = join(directory, &name);
            if entry.state.is_some_and(|state| state.is_directory()) {
                self.each_below(&key, visit)?;
            }
            visit(key, &entry);
        }
        Ok(())
    }
}

impl Directory {
    fn encode(&self) -> Vec<u8> {
        let mut bytes = [&self.stamp.to_le_bytes()[..], &self.rules.to_le_bytes(), &[self.is_complete.into()]].concat();
        bytes.reserve(80 * self.entries.len());
        for (name, entry) in &self.entries {
            let has_birth = entry.state.is_some_and(|state| state.birth.is_some());
            let flags = [entry.state.is_some(), entry.is_absent, entry.is_ignored, entry.is_young, has_birth];
            bytes.extend_from_slice(name);
            bytes.extend_from_slice(&[0, flags.iter().rfold(0, |byte, flag| byte << 1 | u8::from(*flag))]);
            if let Some(state) = &entry.state {
                bytes.extend_from_slice(&entry.stamp.to_le_bytes());
                state.encode(&mut bytes);
            }
        }
        bytes
    }

    fn decode(bytes: &[u8]) -> Option<Directory> {
        let row @ Row { stamp, rules, is_complete, .. } = Row::of(bytes)?;
        let entries = row.entries().map(|entry| entry.map(|(name, entry)| (name.to_vec(), entry)));
        Some(Directory { stamp, rules, is_complete, entries: entries.collect::<Option<_>>()? })
    }
}

impl<'a> Row<'a> {
    pub fn of(mut bytes: &'a [u8]) -> Option<Row<'a>> {
        let (stamp, rules) = (u64::from_le_bytes(take(&mut bytes)?), u64::from_le_bytes(take(&mut bytes)?));
        Some(Row { stamp, rules, is_complete: take(&mut bytes)? == [1], entries: bytes })
    }

    /// By name. Where the row is damaged, they end with a `None`.
    pub fn entries(&self) -> impl Iterator<Item = Option<(&'a [u8], Entry)>> {
        let mut rest = self.entries;
        std::iter::from_fn(move || {
            let entry = (!rest.is_empty()).then(|| take_entry(&mut rest))?;
            rest = if entry.is_some() { rest } else { &[] };
            Some(entry)
        })
    }
}

fn take_entry<'a>(bytes: &mut &'a [u8]) -> Option<(&'a [u8], Entry)> {
    let name = bytes.split_off(..memchr::memchr(0, bytes)?)?;
    let [_, flags] = take(bytes)?;
    let has = |bit: u8| flags & bit != 0;
    let (stamp, state) =
        if has(1) { (u64::from_le_bytes(take(bytes)?), Some(State::decode(bytes, has(16))?)) } else { (0, None) };
    Some((name, Entry { state, is_absent: has(2), is_ignored: has(4), is_young: has(8), stamp }))
}

#[cfg(any(test, fuzzing))]
pub fn recode_listing(bytes: &[u8]) -> Option<Vec<u8>> {
    Some(Directory::decode(bytes)?.encode())
}

impl State {
    fn encode(&self, bytes: &mut Vec<u8>) {
        let codes = [self.kind as u8, self.unsaved.map_or(0, |why| why as u8 + 1)];
        for part in [&codes[..], &self.mode.to_le_bytes(), &self.size.to_le_bytes(), &self.hash] {
            bytes.extend_from_slice(part);
        }
        self.birth.inspect(|birth| bytes.extend_from_slice(&birth.encode()));
    }

    fn decode(bytes: &mut &[u8], has_birth: bool) -> Option<State> {
        let [kind, why] = take(bytes)?.map(usize::from);
        let unsaved = if why == 0 { None } else { Some(*WHYS.get(why - 1)?) };
        let (mode, size) = (u32::from_le_bytes(take(bytes)?), u64::from_le_bytes(take(bytes)?));
        let (hash, birth) = (take(bytes)?, if has_birth { Birth::decode(take(bytes)?) } else { None });
        Some(State { kind: *KINDS.get(kind)?, mode, size, hash, unsaved, birth })
    }
}

impl ToSql for State {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        let mut bytes = Vec::new();
        self.encode(&mut bytes);
        bytes.to_sql(assign)
    }
}

impl FromSql for State {
    fn column_result(value: ValueRef) -> FromSqlResult<State> {
        let mut bytes = value.as_blob()?;
        let has_birth = bytes.len() > BARE_STATE;
        State::decode(&mut bytes, has_birth).ok_or(FromSqlError::InvalidType)
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}
