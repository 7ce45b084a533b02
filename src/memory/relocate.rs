//! Moves data from the older flat `.claude/memory/` to its places under `.meowkit/`.
//!
//! Nothing is removed until every file has been copied and merged and the record is on disk. Merging twice equals
//! merging once, so a run that was killed is finished by running again.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::json;

use super::{
    DIRECTORY, Kind, STORES, json, markdown, merge, notes, prune, seed,
    store::{Store, Writer},
    topics,
};
use crate::{
    paths,
    project::Project,
    scrub::Scrubber,
    store::{Durability, write_atomic},
    text,
};

pub const OLD_DIRECTORY: &str = ".claude/memory";
const COST_LOG: &str = "cost-log.json";
const MODEL_MARKER: &str = "last-model-id.txt";
/// Signs that `.claude/memory/` is ours to move. Other tools and people use that name too.
const PROJECT_SIGNS: [&str; 3] = [".claude/meowkit.config.json", ".meowkit/config.json", ".claude/hooks/dispatch.cjs"];

/// Moves whatever is in the older layout, and returns lines that say what it did: none if there was nothing.
pub fn relocate(project: &Project, dry_run: bool) -> Result<Vec<String>> {
    let Some(old) = pending(project) else { return Ok(Vec::new()) };
    let _lock = if dry_run { None } else { Some(project.lock_file("migrate.lock")?) };
    // Another process may have done the work while this one waited.
    if pending(project).is_none() {
        return Ok(Vec::new());
    }
    let files = files_in(&old)?;
    let (scrubber, run) = (Scrubber::for_settings(&project.settings)?, run_directory(project, &old, &files));
    let (mut lines, mut record) = (Vec::new(), Vec::new());
    for file in &files {
        let source = old.join(file);
        let content = fs::read(&source).with_context(|| format!("cannot read {}", source.display()))?;
        let mut step = Step::plan(project, file, &content);
        if !dry_run {
            keep_original(&source, &run.join("originals").join(file), &content)?;
            step.apply(project, &content, &scrubber)?;
        }
        let (from, to) = (project.show(&source), project.show(&step.target));
        lines.push(format!("{} {from} to {to}{}", if dry_run { "would move" } else { "moved" }, step.remark));
        record.push(json!({ "from": from, "to": to, "sha256": text::sha256(&content) }));
    }
    if dry_run {
        return Ok(lines);
    }
    lines.extend(seed_empty_stores(project));
    let manifest = json!({ "version": 1, "at": jiff::Timestamp::now().to_string(), "files": record });
    write_atomic(&run.join("manifest.json"), format!("{manifest:#}\n"), Durability::Disk)?;
    clear(&old, &files, &run.join("originals"))?;
    lines.push(format!("kept the originals and a record in {}", project.show(&run)));
    Ok(lines)
}

/// The older directory, if it has data to move.
pub(super) fn pending(project: &Project) -> Option<PathBuf> {
    let old = project.root.join(OLD_DIRECTORY);
    if !old.is_dir() || paths::resolve(&old) == paths::resolve(&project.data(DIRECTORY)) {
        return None;
    }
    let stores = STORES.iter().flat_map(|kind| [Some(kind.file()), kind.topic_file()]).flatten();
    let others = [notes::FILE, prune::ARCHIVE, topics::SECURITY_LOG, topics::SECURITY_NOTES, COST_LOG, MODEL_MARKER];
    let mut signs = stores.chain(others.map(String::from)).map(|file| old.join(file));
    let is_ours = signs.any(|sign| sign.exists()) || PROJECT_SIGNS.iter().any(|sign| project.root.join(sign).exists());
    (is_ours && !files_in(&old).is_ok_and(|files| files.is_empty())).then_some(old)
}

struct Step {
    target: PathBuf,
    method: Method,
    remark: &'static str,
}

#[derive(Clone, Copy)]
enum Method {
    Store(&'static Kind),
    Markdown(fn(&str) -> (&str, Vec<&str>)),
    Lines,
    CostLog,
    Copy,
}

impl Step {
    /// Where a file goes. What cannot be placed or merged is set aside whole in `memory/legacy/`.
    fn plan(project: &Project, file: &Path, content: &[u8]) -> Step {
        let set_aside = |remark| {
            let mut target = super::path(project, "legacy").join(file);
            if is_taken(&target, content) {
                target.as_mut_os_string().push(format!(".{}", &text::sha256(content)[..8]));
            }
            Step { target, method: Method::Copy, remark }
        };
        let Some((directory, method)) = classify(&paths::slashed(file)) else {
            return set_aside(" (not a known file)");
        };
        let target = project.data(directory).join(file);
        let current = || text::read(&target).ok().map(Option::unwrap_or_default);
        let older = str::from_utf8(content).ok().map(text::without_bom);
        let (parses, merges) = match method {
            Method::Copy => (true, !is_taken(&target, content)),
            Method::Store(kind) => (older.is_some_and(|older| Store::parse(kind, older).is_ok()), true),
            Method::Markdown(_) | Method::Lines => (older.is_some(), current().is_some()),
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

    fn apply(&mut self, project: &Project, content: &[u8], scrubber: &Scrubber) -> Result<()> {
        let original = text::without_bom(str::from_utf8(content).unwrap_or_default());
        let older = match self.method {
            Method::Copy => return write_atomic(&self.target, content, Durability::Disk),
            Method::Store(_) | Method::CostLog => json::map_strings(original, |text| scrubber.scrub(text)),
            Method::Markdown(_) => scrubber.scrub(original).into_owned(),
            Method::Lines => original.to_owned(),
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
            (None, _) => older,
            (Some(current), Method::Markdown(blocks)) => merge::markdown(&current, &older, blocks),
            (Some(current), Method::CostLog) => merge::cost_logs(&current, &older)
                .with_context(|| format!("{} changed while it was being merged; try again", self.target.display()))?,
            (Some(current), _) => merge::lines(&current, &older),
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
        "decisions.md" | "lessons.md" | prune::ARCHIVE | topics::SECURITY_NOTES => (DIRECTORY, sections),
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
fn files_in(old: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in ignore::WalkBuilder::new(old).standard_filters(false).sort_by_file_path(Path::cmp).build() {
        let entry = entry.with_context(|| format!("cannot read {}", old.display()))?;
        if entry.path().is_file() && entry.file_name() != ".gitkeep" {
            files.push(entry.path().strip_prefix(old)?.to_owned());
        }
    }
    Ok(files)
}

/// Named after the files, so that a repeated run completes the same record and another never overwrites it.
fn run_directory(project: &Project, old: &Path, files: &[PathBuf]) -> PathBuf {
    let stamp = |file| fs::metadata(old.join(file)).ok().map(|about| (file, about.len(), about.modified().ok()));
    let hash = text::sha256(format!("{:?}", files.iter().map(stamp).collect::<Vec<_>>()));
    project.data("migrations").join(format!("memory-{}-{}", super::today(), &hash[..8]))
}

fn keep_original(source: &Path, copy: &Path, content: &[u8]) -> Result<()> {
    write_atomic(copy, content, Durability::Disk)?;
    let keep_mode = source.metadata().and_then(|about| fs::set_permissions(copy, about.permissions()));
    keep_mode.with_context(|| format!("cannot write {}", copy.display()))
}

/// A project that only ever had the Markdown files gets its stores.
fn seed_empty_stores(project: &Project) -> Vec<String> {
    let mut lines = Vec::new();
    for kind in STORES {
        let store = Store::read(project, kind, &super::path(project, &kind.file()));
        let is_empty = store.is_ok_and(|store| store.is_none_or(|store| store.entries.is_empty()));
        if is_empty && topics::read(project, kind, &project.data(DIRECTORY)).is_ok_and(|items| !items.is_empty()) {
            match seed(project, kind) {
                Ok(seeded) => {
                    lines.push(format!("seeded {} with {} from Markdown", kind.file(), super::entries(seeded.added)));
                    lines.extend(seeded.refused);
                }
                Err(error) => lines.push(format!("{} was not seeded: {error:#}", kind.file())),
            }
        }
    }
    lines
}

fn clear(old: &Path, files: &[PathBuf], originals: &Path) -> Result<()> {
    let cannot_remove = |path: &Path| format!("{} was copied but cannot be removed", path.display());
    // What a link leads to may be shared with other checkouts, so only the link goes.
    if old.is_symlink() {
        return fs::remove_file(old).or_else(|_| fs::remove_dir(old)).with_context(|| cannot_remove(old));
    }
    for file in files {
        let source = old.join(file);
        // An older hook may have written to it meanwhile. Then it waits for the next run.
        if fs::read(&source).ok() == fs::read(originals.join(file)).ok() {
            fs::remove_file(&source).with_context(|| cannot_remove(&source))?;
        }
        for directory in source.ancestors().skip(1).take_while(|directory| directory.starts_with(old)) {
            let _ = fs::remove_dir(directory);
        }
    }
    Ok(())
}
