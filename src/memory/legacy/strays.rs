//! Merges the memory and telemetry that lie in a linked worktree into the main checkout's.
//!
//! The worktree's files are only read. A record of their sizes and times, written last, says which have been merged;
//! merging twice equals merging once, so a run that was killed is finished by the next.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::step::{Step, files_in};
use crate::{
    git,
    memory::DIRECTORY,
    project::{DATA_DIR, Project, trust, worktrees},
    scrub::Scrubber,
    system::{Durability, paths},
    text,
};

/// Merges what is in the project's own worktree or, with `everywhere`, in any of the repository's.
pub fn gather(project: &Project, everywhere: bool) -> Result<()> {
    if !project.is_trusted() {
        return Ok(());
    }
    let mut roots = if everywhere { worktrees::linked_roots(&project.root) } else { Vec::new() };
    // What was kept outside the project until it was trusted.
    roots.extend(everywhere.then(|| trust::place(&project.main).ok()).flatten());
    roots.extend((project.root != project.main).then(|| project.root.clone()));
    for (name, directory) in
        roots.iter().flat_map(|root| [DIRECTORY, "telemetry"].map(|name| (name, root.join(DATA_DIR).join(name))))
    {
        if directory.is_dir() && paths::resolve(&directory) != paths::resolve(&project.data(name)) {
            let failed = || format!("{} is not merged yet, so keep that worktree", directory.display());
            merge(project, name, &directory).with_context(failed)?;
        }
    }
    Ok(())
}

fn merge(project: &Project, name: &str, directory: &Path) -> Result<()> {
    let record =
        project.data("migrations").join(format!("worktree-{}", &text::sha256(paths::slashed(directory))[..16]));
    let stamp = |file: PathBuf| {
        let about = directory.join(&file).metadata().ok()?;
        Some((format!("{file:?} {} {:?}\n", about.len(), about.modified().ok()), file))
    };
    let sources = files_in(directory)?.into_iter().filter(|file| !file.starts_with("views"));
    let files: Vec<_> = sources.filter_map(stamp).collect();
    let unmerged = || {
        let recorded = fs::read_to_string(&record).unwrap_or_default();
        let merged: HashSet<_> = recorded.split_inclusive('\n').collect();
        files.iter().filter(|(stamp, _)| !merged.contains(stamp.as_str())).map(|(_, file)| file).collect::<Vec<_>>()
    };
    if unmerged().is_empty() {
        return Ok(());
    }
    let lock = project.lock_file("migrate.lock")?;
    let (scrubber, uncommitted) = (Scrubber::for_settings(&project.settings)?, uncommitted(directory));
    // What is committed is git's to merge.
    for file in unmerged().into_iter().filter(|file| uncommitted.as_ref().is_none_or(|files| files.contains(*file))) {
        let content = fs::read(directory.join(file))?;
        Step::for_stray(project, name, file, &content).apply(project, &content, &scrubber)?;
    }
    lock.write(&record, files.iter().map(|(stamp, _)| stamp.as_str()).collect::<String>(), Durability::Disk)
}

fn uncommitted(directory: &Path) -> Option<HashSet<PathBuf>> {
    let listed = git::read(directory, &["ls-files", "-z", "--others", "--modified"], None).ok()?;
    Some(String::from_utf8_lossy(&listed).split('\0').map(PathBuf::from).collect())
}
