//! Each worktree has a store of its own, and one turn may change several.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{Request, choose::Choice};
use crate::{
    project::Project,
    snapshot::{Secrets, Store},
};

/// Those of `roots` that the latest turn changed, each with its part of it, innermost first. `files` are the paths
/// asked for. Empty if there is no choice to make: an id means something else in each store.
pub fn latest_turn(
    project: &Project,
    secrets: Secrets,
    roots: &BTreeSet<PathBuf>,
    request: &Request,
    files: &[PathBuf],
) -> Result<Vec<(PathBuf, Choice)>> {
    if request.id.is_some() || roots.len() < 2 {
        return Ok(Vec::new());
    }
    let mut found = Vec::new();
    for root in roots.iter().rev() {
        let (Some(store), Some(request)) = (Store::existing(project, root, secrets)?, request.within(root, files))
        else {
            continue;
        };
        found.extend(store.choose(&request, &store.ledger()?).ok().map(|choice| (root.clone(), choice)));
    }
    let Some((_, latest)) = found.iter().max_by_key(|(_, choice)| choice.time) else { return Ok(found) };
    // Only the project's own store is sure to have seen the prompt.
    let (sql, end) = ("SELECT max(time) FROM turns WHERE session = ? AND time <= ?", latest.time.as_millisecond());
    let home = Store::existing(project, &project.root, secrets)?;
    let start = home.map(|store| store.value(sql, rusqlite::params![latest.session, end])).transpose()?;
    let start: i64 = start.flatten().unwrap_or(end);
    found.retain(|(_, choice)| choice.time.as_millisecond() >= start);
    Ok(found)
}

impl Request {
    /// The same for those of `files` that lie in a checkout. `None` if none of them does.
    pub fn within(&self, root: &Path, files: &[PathBuf]) -> Option<Request> {
        let paths = Vec::from_iter(files.iter().filter_map(|file| Store::key_in(root, file)));
        (files.is_empty() || !paths.is_empty()).then(|| Request { paths, ..self.clone() })
    }
}
