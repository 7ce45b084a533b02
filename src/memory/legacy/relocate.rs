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

use super::step::{COST_LOG, Step, files_in};
use crate::{
    memory::{self, ARCHIVE, DIRECTORY, STORES, notes, seed::seed, store::Store, topics},
    project::Project,
    scrub::Scrubber,
    system::{Durability, paths, write_atomic},
    text,
};

pub const OLD_DIRECTORY: &str = ".claude/memory";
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
        let mut step = Step::for_older(project, file, &content);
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
pub fn pending(project: &Project) -> Option<PathBuf> {
    let root = if project.root.join(OLD_DIRECTORY).is_dir() { &project.root } else { &project.main };
    let old = root.join(OLD_DIRECTORY);
    if !project.is_trusted() || !old.is_dir() || paths::resolve(&old) == paths::resolve(&project.data(DIRECTORY)) {
        return None;
    }
    let stores = STORES.iter().flat_map(|kind| [Some(kind.file()), kind.topic_file()]).flatten();
    let others = [notes::FILE, ARCHIVE, topics::SECURITY_LOG, topics::SECURITY_NOTES, COST_LOG, MODEL_MARKER];
    let mut signs = stores.chain(others.map(String::from)).map(|file| old.join(file));
    let is_ours = signs.any(|sign| sign.exists()) || PROJECT_SIGNS.iter().any(|sign| root.join(sign).exists());
    (is_ours && !files_in(&old).is_ok_and(|files| files.is_empty())).then_some(old)
}

/// Named after the files, so that a repeated run completes the same record and another never overwrites it.
fn run_directory(project: &Project, old: &Path, files: &[PathBuf]) -> PathBuf {
    let stamp = |file| fs::metadata(old.join(file)).ok().map(|about| (file, about.len(), about.modified().ok()));
    let hash = text::sha256(format!("{:?}", files.iter().map(stamp).collect::<Vec<_>>()));
    project.data("migrations").join(format!("memory-{}-{}", memory::today(), &hash[..8]))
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
        let store = Store::read(project, kind, &memory::path(project, &kind.file()));
        let is_empty = store.is_ok_and(|store| store.is_none_or(|store| store.entries.is_empty()));
        if is_empty && topics::read(project, kind, &project.data(DIRECTORY)).is_ok_and(|items| !items.is_empty()) {
            match seed(project, kind) {
                Ok(seeded) => {
                    lines.push(format!("seeded {} with {} from Markdown", kind.file(), memory::entries(seeded.added)));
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
