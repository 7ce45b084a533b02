//! How one file from elsewhere joins what is under `.meowkit/`.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::merge;
use crate::{
    memory::{
        self, ARCHIVE, DIRECTORY, Kind, STORES, json, markdown, notes,
        store::{Store, Writer},
        topics,
    },
    project::Project,
    scrub::Scrubber,
    system::{Durability, paths, write_atomic},
    text,
};

pub const COST_LOG: &str = "cost-log.json";

pub struct Step {
    pub target: PathBuf,
    method: Method,
    pub remark: &'static str,
}

#[derive(Clone, Copy)]
enum Method {
    Store(&'static Kind),
    Markdown(fn(&str) -> (&str, Vec<&str>)),
    Lines,
    /// Lines of a log that others append to without a lock, so that it cannot be rewritten.
    Append,
    CostLog,
    Copy,
}

impl Step {
    /// For a file of the older flat layout.
    pub fn for_older(project: &Project, file: &Path, content: &[u8]) -> Step {
        Step::plan(project, file, content, classify(&paths::slashed(file)))
    }

    /// For a file in a worktree's `.meowkit/DIRECTORY/`, which keeps its place.
    pub fn for_stray(project: &Project, directory: &str, file: &Path, content: &[u8]) -> Step {
        let file = paths::slashed(file).replace(".unsaved.", ".");
        let method = match classify(&file) {
            Some((_, Method::Lines)) => Method::Append,
            Some((usual, method)) if usual == directory => method,
            _ => Method::Copy,
        };
        Step::plan(project, Path::new(&file), content, Some((directory, method)))
    }

    /// Where a file goes. What cannot be placed or merged is set aside whole in `memory/legacy/`.
    fn plan(project: &Project, file: &Path, content: &[u8], place: Option<(&str, Method)>) -> Step {
        let set_aside = |remark| {
            let mut target = memory::path(project, "legacy").join(file);
            if is_taken(&target, content) {
                target.as_mut_os_string().push(format!(".{}", &text::sha256(content)[..8]));
            }
            Step { target, method: Method::Copy, remark }
        };
        let Some((directory, method)) = place else {
            return set_aside(" (not a known file)");
        };
        let target = project.data(Path::new(directory).join(file));
        let current = || text::read(&target).ok().map(Option::unwrap_or_default);
        let older = str::from_utf8(content).ok().map(text::without_bom);
        let (parses, merges) = match method {
            Method::Copy => (true, !is_taken(&target, content)),
            Method::Store(kind) => (older.is_some_and(|older| Store::parse(kind, older).is_ok()), true),
            Method::Markdown(_) | Method::Lines | Method::Append => (older.is_some(), current().is_some()),
            Method::CostLog => (
                older.is_some_and(|older| merge::cost_logs("", older).is_some()),
                current().is_some_and(|current| merge::cost_logs(&current, "").is_some()),
            ),
        };
        match (parses, merges) {
            (false, _) => set_aside(" (it does not parse)"),
            (_, false) => set_aside(" (its place is taken by a file that it cannot be merged with)"),
            _ => Step { target, method, remark: "" },
        }
    }

    pub fn apply(&mut self, project: &Project, content: &[u8], scrubber: &Scrubber) -> Result<()> {
        let original = text::without_bom(str::from_utf8(content).unwrap_or_default());
        let older = match self.method {
            Method::Copy => return write_atomic(&self.target, content, Durability::Disk),
            Method::Store(_) | Method::CostLog => json::map_strings(original, |text| scrubber.scrub(text)),
            Method::Markdown(_) => scrubber.scrub(original).into_owned(),
            Method::Lines | Method::Append => original.to_owned(),
        };
        if older != original {
            self.remark = " (with secrets redacted)";
        }
        if let Method::Store(kind) = self.method {
            let (older, mut writer) = (Store::parse(kind, &older)?, Writer::open(project, kind)?);
            if writer.store.entries.is_empty() && !writer.path.exists() {
                writer.store = older;
            } else {
                merge::stores(&mut writer.store, older);
            }
            self.target.clone_from(&writer.path);
            return writer.save();
        }
        let lock = project.lock(&self.target.file_stem().unwrap_or_default().to_string_lossy())?;
        let merged = match (text::read(&self.target)?, self.method) {
            (current, Method::Append) => {
                let added = merge::new_lines(&current.unwrap_or_default(), &older);
                project.create_data_dir("telemetry")?;
                let mut log = fs::File::options().append(true).create(true).open(&self.target)?;
                return Ok(log.write_all(added.as_bytes())?);
            }
            (None, _) => older,
            (Some(current), Method::Markdown(blocks)) => merge::markdown(&current, &older, blocks),
            (Some(current), Method::CostLog) => merge::cost_logs(&current, &older)
                .with_context(|| format!("{} changed while it was being merged; try again", self.target.display()))?,
            (Some(current), _) => merge::new_lines(&current, &older) + &current,
        };
        lock.write(&self.target, merged, Durability::Disk)
    }
}

/// A file's directory under `.meowkit/`, and how it joins what is there.
fn classify(file: &str) -> Option<(&'static str, Method)> {
    if let Some(kind) = STORES.into_iter().find(|kind| kind.file() == file) {
        return Some((DIRECTORY, Method::Store(kind)));
    }
    let sections = Method::Markdown(markdown::sections);
    let ends = |endings: &[&str]| endings.iter().any(|ending| file.ends_with(ending));
    Some(match file {
        _ if file.starts_with('.') => return None,
        _ if file.contains('/') => (DIRECTORY, Method::Copy),
        _ if STORES.iter().any(|kind| kind.topic_file().as_deref() == Some(file)) => (DIRECTORY, sections),
        "decisions.md" | "lessons.md" | ARCHIVE | topics::SECURITY_NOTES => (DIRECTORY, sections),
        notes::FILE => (DIRECTORY, Method::Markdown(notes::blocks)),
        "patterns.json" => (DIRECTORY, Method::Copy),
        COST_LOG => ("telemetry", Method::CostLog),
        _ if ends(&["-log.md", ".jsonl", ".log"]) => ("telemetry", Method::Lines),
        _ if ends(&[".jsonl.gz"]) => ("telemetry", Method::Copy),
        _ if ends(&[".db", ".db-wal", ".db-shm", ".sqlite"]) => ("cache", Method::Copy),
        "preferences.md" => ("state", sections),
        _ if file.starts_with("last-") => ("state", Method::Copy),
        _ => return None,
    })
}

fn is_taken(target: &Path, content: &[u8]) -> bool {
    target.exists() && !fs::read(target).is_ok_and(|present| present == content)
}

/// The files to move, from `old`. Links to directories are not followed, and stay.
pub fn files_in(old: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in ignore::WalkBuilder::new(old).standard_filters(false).sort_by_file_path(Path::cmp).build() {
        let entry = entry.with_context(|| format!("cannot read {}", old.display()))?;
        if entry.path().is_file() && entry.file_name() != ".gitkeep" {
            files.push(entry.path().strip_prefix(old)?.to_owned());
        }
    }
    Ok(files)
}
