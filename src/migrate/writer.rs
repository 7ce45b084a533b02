//! The one place where a migration writes, and so where it is decided whose a file is.
//!
//! A ledger holds the hash of each part as it was last written: a file, a section or a setting. A part that still has
//! that hash is ours to update. Anything else is the user's. The ledger is committed, so this holds in every clone.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Display,
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use super::{private::Private, source};
use crate::{
    project::Project,
    system::{Durability, Lock, paths},
    text::{self, lines},
};

pub(super) struct Ledger {
    pub file: &'static str,
    /// What is only read, even where a link leads to it.
    pub originals: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Created,
    Updated,
    Removed,
    Unchanged,
    /// It is the user's, and differs from what would be written.
    Kept,
}

#[derive(Default)]
pub struct Report {
    pub parts: Vec<(Outcome, String)>,
    /// What registering the hooks did.
    pub hooks: Vec<String>,
    /// What was not carried, each with its reason.
    pub left: Vec<String>,
    /// Git ignores all of `.claude/`, and would commit what was made from it.
    pub is_newly_shared: bool,
    /// What could not be written.
    pub errors: Vec<String>,
}

pub(super) struct Writer<'a> {
    pub project: &'a Project,
    pub report: Report,
    pub private: Private,
    /// `None` in a dry run.
    lock: Option<Lock>,
    place: Ledger,
    ledger: BTreeMap<String, String>,
    ledger_changed: bool,
    offered: BTreeSet<String>,
}

/// A piece of a file that is judged by itself.
pub(super) struct Part<'a> {
    pub file: &'a str,
    /// Empty for the whole file.
    pub name: &'a str,
    pub current: Option<&'a [u8]>,
    pub wanted: &'a [u8],
}

impl<'a> Writer<'a> {
    pub fn open(project: &'a Project, place: Ledger, dry_run: bool) -> Result<Writer<'a>> {
        let file = place.file;
        let lock = if dry_run { None } else { Some(project.lock("migrate")?) };
        let ledger = serde_json::from_str(text::read(&project.root.join(file))?.as_deref().unwrap_or("{}"))
            .with_context(|| format!("cannot use {file}; fix it, or delete it to have all files treated as yours"))?;
        let (report, private) = (Report::default(), Private::new(project));
        Ok(Writer { project, report, private, lock, place, ledger, ledger_changed: false, offered: BTreeSet::new() })
    }

    pub fn is_dry_run(&self) -> bool {
        self.lock.is_none()
    }

    /// Notes something that is not carried.
    pub fn leave(&mut self, what: impl Display, why: impl Display) {
        self.report.left.push(format!("{what}: {why:#}"));
    }

    /// Whether a source may be copied to where git sees it. One that may not is reported.
    pub fn may_share(&mut self, source: &Path) -> bool {
        let Some((what, why)) = self.private.objection(self.project, source) else { return true };
        // An ignored directory is named once, not for each of its files.
        if !self.report.left.contains(&format!("{what}: {why}")) {
            self.leave(what, why);
        }
        false
    }

    /// Runs one step. Its failure is reported, and costs only itself.
    pub fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        step(self).map_err(|error| self.report.errors.push(format!("{error:#}"))).ok()
    }

    /// Offers a whole file. True when it was written.
    pub fn file(&mut self, file: &str, wanted: &[u8]) -> Result<bool> {
        let current = self.read(file)?;
        self.part(Part { file, name: "", current: current.as_deref(), wanted }, wanted)
    }

    /// Offers a part, with the `whole` file as it would be with the part as wanted. True when it was written.
    pub fn part(&mut self, part: Part, whole: &[u8]) -> Result<bool> {
        let key = if part.name.is_empty() { part.file.to_owned() } else { format!("{} ({})", part.file, part.name) };
        let wanted = digest(part.wanted);
        let outcome = match part.current.map(digest) {
            None => Outcome::Created,
            Some(current) if current == wanted => Outcome::Unchanged,
            Some(current) if self.ledger.get(&key) == Some(&current) => Outcome::Updated,
            Some(_) => Outcome::Kept,
        };
        self.offered.insert(key.clone());
        let changes = matches!(outcome, Outcome::Created | Outcome::Updated);
        if changes && part.name.is_empty() {
            self.write(part.file, whole)?;
        } else if changes {
            self.rewrite(part.file, whole)?;
        }
        if outcome != Outcome::Kept && self.ledger.get(&key) != Some(&wanted) {
            self.ledger.insert(key.clone(), wanted);
            self.ledger_changed = true;
        }
        self.report.parts.push((outcome, key));
        Ok(changes && !self.is_dry_run())
    }

    /// The ledger's keys that this run has not offered.
    pub fn unoffered(&self) -> Vec<String> {
        self.ledger.keys().filter(|key| !self.offered.contains(*key)).cloned().collect()
    }

    pub fn has_written(&self, key: &str) -> bool {
        self.ledger.contains_key(key)
    }

    /// Takes a part back unless it was changed, and forgets it. `rest` is its file without it; `None` deletes the file.
    pub fn withdraw(&mut self, key: &str, current: Option<&[u8]>, rest: Option<&str>) -> Result<()> {
        if let Some(current) = current {
            let is_ours = self.ledger.get(key) == Some(&digest(current));
            match rest {
                _ if !is_ours => {}
                Some(rest) => self.rewrite(file_of(key), rest.as_bytes())?,
                None => self.delete(file_of(key))?,
            }
            self.report.parts.push((if is_ours { Outcome::Removed } else { Outcome::Kept }, key.to_owned()));
        }
        self.ledger_changed |= self.ledger.remove(key).is_some();
        Ok(())
    }

    pub fn read(&self, file: &str) -> Result<Option<Vec<u8>>> {
        match fs::read(self.project.root.join(file)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).with_context(|| format!("cannot read {file}")),
        }
    }

    /// Saves the ledger. Parts under `prefixes` that have lost their source are named, never deleted.
    pub fn finish(mut self, prefixes: &[&str]) -> Result<Report> {
        for key in self.ledger.keys().filter(|key| prefixes.iter().any(|prefix| key.starts_with(prefix))) {
            if !self.offered.contains(key) && self.project.root.join(file_of(key)).exists() {
                self.report.left.push(format!("{key}: it has no source any more; delete it if it is not wanted"));
            }
        }
        let mut written = self.offered.iter().filter(|key| prefixes.iter().any(|prefix| key.starts_with(prefix)));
        self.report.is_newly_shared =
            self.private.is_all_ignored && written.any(|key| !self.private.is_ignored(file_of(key)));
        let file = self.place.file;
        if self.ledger_changed && self.ledger.is_empty() {
            self.attempt(|writer| writer.delete(file));
        } else if self.ledger_changed {
            let ledger = serde_json::to_string_pretty(&self.ledger)? + "\n";
            self.attempt(|writer| writer.write(file, ledger.as_bytes()));
        }
        Ok(self.report)
    }

    fn write(&self, file: &str, content: &[u8]) -> Result<()> {
        let path = self.writable(file)?;
        self.lock.as_ref().map_or(Ok(()), |lock| lock.write(&path, content, Durability::Process))
    }

    /// Writes a file of which only a part is ours. It keeps the byte-order mark that reading it as text dropped.
    fn rewrite(&self, file: &str, content: &[u8]) -> Result<()> {
        const BOM: &[u8] = "\u{feff}".as_bytes();
        let is_lost = !content.starts_with(BOM) && self.read(file)?.is_some_and(|old| old.starts_with(BOM));
        self.write(file, &[if is_lost { BOM } else { &[] }, content].concat())
    }

    /// Also deletes the directories that this leaves empty.
    fn delete(&self, file: &str) -> Result<()> {
        let path = self.writable(file)?;
        if !self.is_dry_run() {
            fs::remove_file(&path).with_context(|| format!("cannot remove {file}"))?;
            let mut above = path.ancestors().skip(1).take_while(|directory| *directory != self.project.root);
            let _ = above.try_for_each(fs::remove_dir);
        }
        Ok(())
    }

    fn writable(&self, file: &str) -> Result<PathBuf> {
        let path = self.project.root.join(file);
        let (real, root) = (paths::resolve(&path), paths::resolve(&self.project.root));
        let is_original = |name: &&str| real.starts_with(root.join(name));
        ensure!(
            real.starts_with(&root) && !self.place.originals.iter().any(is_original),
            "{file} is not written: a link leads it to {}; remove the link and run this again",
            paths::from_root(&root, &real)
        );
        Ok(path)
    }
}

/// The file of a ledger's key, which is `FILE` or `FILE (PART)`.
pub(super) fn file_of(key: &str) -> &str {
    key.split(" (").next().unwrap_or(key)
}

/// The same for a text after git or an editor has changed its line endings.
fn digest(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => text::sha256(source::plain(text)),
        Err(_) => text::sha256(bytes),
    }
}

pub(super) fn with_line_endings_of(original: &str, text: &str) -> String {
    let newline = if original.contains("\r\n") { "\r\n" } else { lines::newline_of(original) };
    if newline == "\n" { text.to_owned() } else { text.replace("\r\n", "\n").replace('\n', newline) }
}
