//! What is wrong with memory, for `mewkit memory validate` and `mewkit doctor --state`.

use std::path::Path;

use serde::Serialize;

use super::{
    DIRECTORY, Kind, STORES, Shape, entries,
    json::{self, Object},
    legacy, notes, prune,
    store::{self, Store, VERSION},
    topics, views,
};
use crate::{project::Project, scrub::Scrubber, text};

/// Past this, a store's further problems of one level are only counted.
const MOST_SHOWN: usize = 20;

#[derive(Clone, Debug, Serialize)]
pub struct Health {
    /// A store's name, or `memory` for what concerns them all.
    pub store: String,
    pub level: Level,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    Warning,
    Error,
}

/// At least one line for each store: its problems, else that it is sound. Nothing is written.
pub fn health(project: &Project) -> Vec<Health> {
    let mut report = Report { project, lines: Vec::new(), stores: Vec::new(), scrubber: None };
    match Scrubber::for_settings(&project.settings) {
        Ok(scrubber) => report.scrubber = Some(scrubber),
        Err(error) => report.add("memory", Level::Error, format!("nothing can be stored: {error:#}")),
    }
    let (current, old) = (project.data(DIRECTORY), legacy::pending(project));
    if old.is_some() {
        let message = format!("{} holds data in the older layout; `mewkit init` moves it", legacy::OLD_DIRECTORY);
        report.add("memory", Level::Warning, message);
    }
    let directory = old.filter(|_| !current.exists()).unwrap_or(current);
    for kind in STORES {
        report.check_store(kind, &directory);
        report.check_unsaved(kind, &directory);
    }
    report.check_notes(&directory);
    if let Some(advice) = prune::advice(project, &report.stores) {
        report.add("memory", Level::Warning, advice);
    }
    report.lines
}

struct Report<'a> {
    project: &'a Project,
    scrubber: Option<Scrubber>,
    lines: Vec<Health>,
    stores: Vec<Store>,
}

impl Report<'_> {
    fn check_store(&mut self, kind: &'static Kind, directory: &Path) {
        let (path, before) = (directory.join(kind.file()), self.lines.len());
        let store = match Store::read(self.project, kind, &path) {
            Ok(store) => store,
            Err(error) => return self.add(kind.name, Level::Error, format!("{error:#}; repair it by hand")),
        };
        let count = store.as_ref().map_or(0, |store| store.entries.len());
        match topics::read(self.project, kind, directory).as_deref() {
            Ok([(file, _), ..]) if count == 0 => {
                let message =
                    format!("empty, but {} is not; run `mewkit memory seed-from-md`", self.project.show(file));
                self.add(kind.name, Level::Warning, message);
            }
            Ok(_) => {}
            Err(error) => self.add(kind.name, Level::Warning, format!("{error:#}")),
        }
        if let Some(store) = &store {
            let (mut errors, mut warnings) = (frame_errors(store), Vec::new());
            for (entry, number) in store.entries.iter().zip(1..) {
                let name = |problem| format!("entry {number}{} {problem}", self.quoted(&entry.text("id")));
                errors.extend(entry_errors(kind, entry).into_iter().map(name));
                let texts = [kind.text_key(), kind.context_key()].map(|key| entry.text(key));
                let suspicion = views::suspicion(kind, entry).map(|finding| finding.kind);
                warnings.extend(self.cautions(&texts.join("\n"), suspicion).into_iter().map(name));
                if store::last_seen(entry).is_none() && !entry.text("lastSeen").is_empty() {
                    warnings.push(name("counts as undated; write `lastSeen` as YYYY-MM-DD".to_owned()));
                }
            }
            self.add_all(kind.name, Level::Error, &path, errors);
            self.add_all(kind.name, Level::Warning, &path, warnings);
        }
        if self.lines.len() == before {
            self.add(kind.name, Level::Ok, if store.is_some() { entries(count) } else { "no entries yet".to_owned() });
        }
        self.stores.extend(store);
    }

    fn check_unsaved(&mut self, kind: &'static Kind, directory: &Path) {
        let path = directory.join(kind.unsaved_file());
        match Store::read(self.project, kind, &path) {
            Ok(None) => {}
            Ok(Some(waiting)) => {
                let (file, count) = (self.project.show(&path), entries(waiting.entries.len()));
                let next =
                    format!("once {} parses, `mewkit memory seed-from-md` or any capture empties it", kind.file());
                self.add(kind.name, Level::Warning, format!("{file} holds {count}; {next}"));
            }
            Err(error) => self.add(kind.name, Level::Error, format!("{error:#}; repair it by hand")),
        }
    }

    fn check_notes(&mut self, directory: &Path) {
        let unsaved = directory.join(notes::UNSAVED_FILE);
        if let Ok(count @ 1..) = notes::read(&unsaved).map(|waiting| waiting.len()) {
            let (file, count) = (self.project.show(&unsaved), entries(count));
            let message = format!("{file} holds {count}; once {} can be read, the next note empties it", notes::FILE);
            self.add(notes::NAME, Level::Warning, message);
        }
        let path = directory.join(notes::FILE);
        let notes = match notes::read(&path) {
            Ok(notes) => notes,
            Err(error) => return self.add(notes::NAME, Level::Error, format!("{error:#}")),
        };
        let mut warnings = Vec::new();
        for (note, number) in notes.iter().zip(1..) {
            let suspicion = super::contract::injection(&note.text).map(|finding| finding.kind);
            warnings
                .extend(self.cautions(&note.text, suspicion).iter().map(|caution| format!("note {number} {caution}")));
        }
        if warnings.is_empty() {
            self.add(notes::NAME, Level::Ok, entries(notes.len()));
        }
        self.add_all(notes::NAME, Level::Warning, &path, warnings);
    }

    fn cautions(&self, text: &str, suspicion: Option<&str>) -> Vec<String> {
        let has_secret = self.scrubber.as_ref().is_some_and(|scrubber| scrubber.scrub(text) != text);
        let secret = has_secret.then(|| "seems to hold a secret; remove it".to_owned());
        let injection = suspicion.map(|kind| format!("reads like a prompt injection ({kind}); reword or remove it"));
        injection.into_iter().chain(secret).collect()
    }

    fn quoted(&self, id: &str) -> String {
        let shown = self.scrubber.as_ref().filter(|_| !id.is_empty()).map(|scrubber| scrubber.scrub(id));
        shown.map(|id| format!(" (`{}`)", text::one_line(&id, 70))).unwrap_or_default()
    }

    fn add_all(&mut self, store: &str, level: Level, path: &Path, problems: Vec<String>) {
        let more = problems.len().checked_sub(MOST_SHOWN + 1).map(|more| format!("and {} more", more + 1));
        for problem in problems.into_iter().take(MOST_SHOWN).chain(more) {
            self.add(store, level, format!("{}: {problem}", self.project.show(path)));
        }
    }

    fn add(&mut self, store: &str, level: Level, message: String) {
        self.lines.push(Health { store: store.to_owned(), level, message });
    }
}

fn frame_errors(Store { kind, frame, .. }: &Store) -> Vec<String> {
    let is = |key, start| frame.raw(key).is_some_and(|value| value.starts_with(start));
    let checks = [
        (frame.text("version") == VERSION, format!("`version` must be \"{VERSION}\"")),
        (frame.text("scope") == kind.name, format!("`scope` must be \"{}\"", kind.name)),
        (is("consumer", '"'), "`consumer` must be a string".to_owned()),
        (is(kind.list_key(), '['), format!("`{}` must be a list", kind.list_key())),
        (frame.raw("metadata").is_none() || is("metadata", '{'), "`metadata` must be an object".to_owned()),
    ];
    checks.into_iter().filter(|(holds, _)| !holds).map(|(_, error)| error).collect()
}

fn entry_errors(kind: &Kind, entry: &Object) -> Vec<String> {
    if !entry.is_object() {
        return vec!["must be an object".to_owned()];
    }
    let (required, strings): (&[&str], &[&str]) = match kind.shape {
        Shape::Findings => (&["id", "finding"], &["severity", "evidence", "status", "lastSeen"]),
        Shape::Patterns { .. } => {
            (&["id"], &["type", "category", "severity", "applicable_when", "context", "pattern", "lastSeen"])
        }
    };
    let is_string = |json: &str| json.starts_with('"');
    let mut errors = Vec::new();
    let mut expect = |key: &str, holds: &dyn Fn(&str) -> bool, what: &str| {
        if entry.raw(key).is_some_and(|value| !holds(value)) {
            errors.push(format!("must have {what} for `{key}`"));
        }
    };
    strings.iter().for_each(|key| expect(key, &is_string, "a string"));
    if kind.shape != Shape::Findings {
        expect("frequency", &|json| json.starts_with(|c: char| c == '-' || c.is_ascii_digit()), "a number");
        expect(
            "domain",
            &|json| json::items(json).is_some_and(|all| all.into_iter().all(is_string)),
            "a list of strings",
        );
    }
    let missing = required.iter().filter(|key| entry.text(key).is_empty());
    missing.map(|key| format!("needs text for `{key}`")).chain(errors).collect()
}
