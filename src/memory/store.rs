//! One JSON store: reading it, and changing it under its lock.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use jiff::civil::Date;
use serde_json::{Value, json};

use super::{
    Kind, date_in,
    json::{self, Object},
    today,
};
use crate::{
    project::Project,
    system::{Durability, Lock},
    text::{self, lines},
};

pub const VERSION: &str = "2.0.0";

pub struct Store {
    pub kind: &'static Kind,
    /// The file with its list emptied, so that editing the rest costs nothing.
    pub frame: Object,
    pub entries: Vec<Object>,
    /// The line break and indentation in front of each entry, and in front of the list's end.
    before_entry: String,
    before_end: String,
}

/// Holds a store's lock. While the store does not parse it stands for the unsaved file, and `fault` says why.
pub struct Writer {
    pub store: Store,
    pub path: PathBuf,
    pub fault: Option<anyhow::Error>,
    pub lock: Lock,
    /// The unsaved file, once its entries are in `store`.
    recovered: Option<PathBuf>,
}

impl Writer {
    pub fn open(project: &Project, kind: &'static Kind) -> Result<Writer> {
        let (path, unsaved) = (super::path(project, &kind.file()), super::path(project, &kind.unsaved_file()));
        let lock = project.lock(kind.name)?;
        let waiting = Store::read(project, kind, &unsaved);
        let mut store = match Store::read(project, kind, &path) {
            Ok(store) => store.unwrap_or_else(|| Store::new(kind)),
            Err(fault) => {
                let store = waiting.with_context(|| format!("{fault:#}"))?.unwrap_or_else(|| Store::new(kind));
                return Ok(Writer { store, path: unsaved, fault: Some(fault), lock, recovered: None });
            }
        };
        let recovered = waiting.ok().flatten().map(|waiting| {
            for entry in waiting.entries {
                store.record(entry);
            }
            unsaved
        });
        Ok(Writer { store, path, fault: None, lock, recovered })
    }

    /// As `open`, for work that makes no sense without the store's entries.
    pub fn open_sound(project: &Project, kind: &'static Kind) -> Result<Writer> {
        let mut writer = Writer::open(project, kind)?;
        writer.fault.take().map_or(Ok(writer), Err)
    }

    /// Whether there is something to save even if the caller changes nothing.
    pub fn is_behind(&self) -> bool {
        self.recovered.is_some() || !self.path.exists()
    }

    pub fn save(&self) -> Result<()> {
        self.lock.write(&self.path, self.store.to_json().source(), Durability::Disk)?;
        match &self.recovered {
            Some(unsaved) => fs::remove_file(unsaved).with_context(|| format!("cannot remove {}", unsaved.display())),
            None => Ok(()),
        }
    }
}

impl Store {
    pub fn new(kind: &'static Kind) -> Store {
        let frame = json!({
            "version": VERSION,
            "scope": kind.name,
            "consumer": kind.consumer,
            kind.list_key(): [],
            "metadata": { "created": today().to_string() },
        });
        Store::framed(kind, Object::of(&format!("{frame:#}\n")))
    }

    /// A missing or blank file is `None`. Entries that break the schema are no error here: they are kept as they are.
    pub fn read(project: &Project, kind: &'static Kind, path: &Path) -> Result<Option<Store>> {
        let Some(source) = text::read(path)?.filter(|source| !source.trim().is_empty()) else { return Ok(None) };
        Store::parse(kind, &source).map(Some).with_context(|| format!("{} does not parse", project.show(path)))
    }

    pub fn parse(kind: &'static Kind, source: &str) -> Result<Store> {
        let mut store = Store::framed(kind, Object::parse(source)?);
        let Some(list) = store.frame.raw(kind.list_key()) else { return Ok(store) };
        let items = json::items(list).ok_or_else(|| {
            let line = source[..list.as_ptr().addr() - store.frame.source().as_ptr().addr()].split('\n').count();
            anyhow!("`{}` is not a list at line {line}", kind.list_key())
        })?;
        let inside = &list[1..list.len() - 1];
        if !items.is_empty() {
            let before_entry = &inside[..inside.len() - inside.trim_start().len()];
            let last_break = before_entry.rfind("\r\n").or(before_entry.rfind('\n')).unwrap_or_default();
            store.before_entry = before_entry[last_break..].to_owned();
            store.before_end = inside[inside.trim_end().len()..].to_owned();
        }
        store.entries = items.into_iter().map(Object::of).collect();
        store.frame.set(kind.list_key(), "[]");
        Ok(store)
    }

    fn framed(kind: &'static Kind, frame: Object) -> Store {
        let newline = lines::newline_of(frame.source());
        let (before_entry, before_end) = (format!("{newline}    "), format!("{newline}  "));
        Store { kind, frame, entries: Vec::new(), before_entry, before_end }
    }

    /// `fields` laid out as this store's other entries are.
    pub fn entry(&self, fields: &Value) -> Object {
        if self.before_entry.contains('\n') {
            Object::pretty(fields, &self.before_entry)
        } else {
            Object::of(&fields.to_string())
        }
    }

    /// Adds `entry`, or counts it towards the one that says the same. Returns the entry that is now in the store.
    pub fn record(&mut self, mut entry: Object) -> &Object {
        let (text_key, context_key) = (self.kind.text_key(), self.kind.context_key());
        let (text, context, id) = (entry.text(text_key), entry.text(context_key), entry.text("id"));
        let same = |a: &str, b: &str| a.split_whitespace().eq(b.split_whitespace());
        let repeats = |old: &Object| {
            same(&old.text(text_key), &text) && (context.is_empty() || same(&old.text(context_key), &context))
        };
        if let Some(index) = self.entries.iter().position(repeats).filter(|_| !text.is_empty()) {
            let old = &mut self.entries[index];
            if let Some(sum) = frequency(old).and_then(|count| count.checked_add(frequency(&entry)?)) {
                old.set("frequency", &sum.to_string());
            }
            old.set_text("lastSeen", &last_seen(&entry).unwrap_or_else(today).to_string());
            if is_lasting(&entry.text("severity")) && !is_lasting(&old.text("severity")) {
                old.set_text("severity", &entry.text("severity"));
            }
            return old;
        }
        let similar = self.entries.iter().map(|old| old.text("id")).filter(|old| old.starts_with(&*id));
        let id = Ids::new(similar.map(String::from)).claim(&id);
        entry.set_text("id", &id);
        self.entries.push(entry);
        &self.entries[self.entries.len() - 1]
    }

    fn to_json(&self) -> Object {
        let mut document = self.frame.clone();
        let mut metadata = Object::of(document.raw("metadata").unwrap_or("{}"));
        metadata.set_text("last_updated", &today().to_string());
        document.set("metadata", metadata.source());
        let items: Vec<&str> = self.entries.iter().map(Object::source).collect();
        document.set(self.kind.list_key(), &json::list(&items, &self.before_entry, &self.before_end));
        document
    }
}

/// Hands out ids that are not in use: the wanted one, else it with `-2`, `-3` and so on.
pub struct Ids {
    taken: HashSet<String>,
    last_suffix: HashMap<String, usize>,
}

impl Ids {
    pub fn new(taken: impl Iterator<Item = String>) -> Ids {
        Ids { taken: taken.collect(), last_suffix: Default::default() }
    }

    pub fn claim(&mut self, wanted: &str) -> String {
        let (mut id, suffix) = (wanted.to_owned(), self.last_suffix.entry(wanted.to_owned()).or_insert(1));
        while !self.taken.insert(id.clone()) {
            *suffix += 1;
            id = format!("{wanted}-{suffix}");
        }
        id
    }
}

/// How often an entry was seen. `None` for a value that cannot be counted on from, which is then left as written.
pub fn frequency(entry: &Object) -> Option<u64> {
    let written = json::plain(entry.raw("frequency").unwrap_or("null"));
    if written.is_empty() {
        return Some(1);
    }
    let whole = |number: &f64| number.fract() == 0.0 && (0.0..1e15).contains(number);
    written.trim().parse().ok().filter(whole).map(|number| number as u64)
}

pub fn last_seen(entry: &Object) -> Option<Date> {
    date_in(&entry.text("lastSeen")).max(date_in(&entry.text("timestamp")))
}

/// Whether a severity keeps an entry from ever being pruned.
pub fn is_lasting(severity: &str) -> bool {
    ["critical", "security"].iter().any(|lasting| severity.trim().eq_ignore_ascii_case(lasting))
}
