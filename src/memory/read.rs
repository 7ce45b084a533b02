//! Reading memory. It takes no lock and writes nothing, and it also sees data in the older layout.

use std::{cmp::Reverse, path::PathBuf};

use anyhow::Result;
use serde_json::json;

use super::{
    DIRECTORY, Kind, Record, STORES,
    json::{self, Object},
    legacy, markdown, notes, prune,
    store::Store,
    topics::{self, Item},
};
use crate::{project::Project, text};

const DECISION_RECORDS: &str = "decisions.md";

/// What could be read, and a message for each file that could not.
#[derive(Default)]
pub struct Found {
    pub records: Vec<Record>,
    pub problems: Vec<String>,
}

pub struct Summary {
    /// Each store and the notes, with its number of entries.
    pub counts: Vec<(&'static str, usize)>,
    /// Markdown sections that are in no store, which only a search finds.
    pub sections: usize,
    pub problems: Vec<String>,
    pub advice: Option<String>,
}

/// Every entry and note, in the order of their files.
pub fn list(project: &Project) -> Found {
    Memory::read(project).into_found()
}

/// What holds every one of `words` in any letter case: the most frequent first, then the newest.
pub fn search(project: &Project, words: &str) -> Found {
    let mut memory = Memory::read(project);
    let sections = memory.sections(project);
    let mut found = memory.into_found();
    found.records.extend(sections);
    let words = words.to_lowercase();
    found.records.retain(|record| {
        let values: Vec<_> = record.entry.members().map(|(_, value)| json::plain(value)).collect();
        let content = values.join("\n").to_lowercase();
        words.split_whitespace().all(|word| content.contains(word))
    });
    found.records.sort_by_cached_key(|record| Reverse((record.frequency(), record.date())));
    found
}

pub fn summary(project: &Project) -> Summary {
    let mut memory = Memory::read(project);
    let count = |kind: &Kind| memory.stores.iter().filter(|s| s.kind.name == kind.name).map(|s| s.entries.len()).sum();
    let counts =
        STORES.iter().map(|kind| (kind.name, count(kind))).chain([(notes::NAME, memory.notes.len())]).collect();
    let (sections, advice) = (memory.sections(project).len(), prune::advice(project, &memory.stores));
    Summary { counts, sections, advice, problems: memory.problems }
}

#[derive(Default)]
struct Memory {
    directories: Vec<PathBuf>,
    stores: Vec<Store>,
    notes: Vec<notes::Note>,
    problems: Vec<String>,
}

impl Memory {
    fn read(project: &Project) -> Memory {
        let mut memory = Memory::default();
        let directories: Vec<_> = legacy::pending(project).into_iter().chain([project.data(DIRECTORY)]).collect();
        for kind in STORES {
            for path in directories.iter().flat_map(|at| [at.join(kind.file()), at.join(kind.unsaved_file())]) {
                let store = memory.or_report(Store::read(project, kind, &path));
                memory.stores.extend(store);
            }
        }
        for path in directories.iter().flat_map(|at| [at.join(notes::FILE), at.join(notes::UNSAVED_FILE)]) {
            let notes = memory.or_report(notes::read(&path));
            memory.notes.extend(notes);
        }
        Memory { directories, ..memory }
    }

    /// The topic files' sections that have not been seeded, and the long-form decision records.
    fn sections(&mut self, project: &Project) -> Vec<Record> {
        let mut records = Vec::new();
        for directory in self.directories.clone() {
            for kind in STORES {
                let items = self.or_report(topics::read(project, kind, &directory));
                let mut items: Vec<Vec<&Item>> = items.iter().map(|(_, item)| vec![item]).collect();
                for store in self.stores.iter().filter(|store| store.kind.name == kind.name) {
                    let mut matches =
                        if items.is_empty() { Vec::new() } else { topics::match_up(store, &items) }.into_iter();
                    items.retain(|_| matches.next().flatten().is_none());
                }
                records.extend(items.iter().flatten().map(|item| Record::of_item(kind, item)));
            }
            let source = self.or_report(text::read(&directory.join(DECISION_RECORDS))).unwrap_or_default();
            let record = |section| Record {
                store: "decisions",
                ..Record::of_item(&super::DECISIONS, &topics::section(section))
            };
            records.extend(markdown::sections(&source).1.into_iter().map(record));
        }
        records
    }

    fn into_found(self) -> Found {
        let entries = self.stores.into_iter().flat_map(|Store { kind, entries, .. }| {
            entries.into_iter().filter(Object::is_object).map(move |entry| Record::of_entry(kind, entry))
        });
        let notes = self.notes.into_iter().map(|note| {
            let fields = json!({ "note": note.text, "lastSeen": note.date.map(|date| date.to_string()) });
            Record {
                store: notes::NAME,
                entry: Object::pretty(&fields, "\n    "),
                text: note.text,
                context: String::new(),
            }
        });
        Found { records: entries.chain(notes).collect(), problems: self.problems }
    }

    fn or_report<T: Default>(&mut self, result: Result<T>) -> T {
        result.map_err(|error| self.problems.push(format!("{error:#}"))).unwrap_or_default()
    }
}
