//! Whether changes can be undone.

use super::Check;
use crate::{pipeline::observe, project::Project, snapshot::Store};

const NAME: &str = "undo";

pub fn check(project: &Project) -> Check {
    let directory = match Store::place(project, &project.root) {
        Ok(directory) => directory,
        Err(why) if !project.settings.is_on("features.undo") => return Check::pass(NAME, format!("{why}")),
        Err(why) => {
            let fix = "work in a directory of its own with a `.git`, and have HOME set";
            return Check::warn(NAME, format!("no snapshots are taken: {why}"), fix);
        }
    };
    let existing = super::nearest_existing(&directory);
    let examined = tempfile::tempfile_in(existing).map_err(Into::into).and_then(|_| {
        let Some(store) = Store::existing(project, &project.root, observe::secrets)? else {
            return Ok(format!("snapshots will be kept in {}", directory.display()));
        };
        let (size, files) = (store.verify()?.div_ceil(1024), store.files());
        let behind = if store.is_behind() { "; the first copy is not finished" } else { "" };
        let large = if store.is_large() { "; a tree this large is scanned only at prompts and stops" } else { "" };
        Ok(format!("snapshots of {files} files take {size} KiB in {}{behind}{large}", directory.display()))
    });
    examined.map_or_else(
        |error: anyhow::Error| {
            let fix = format!("make room and access for {}; deleting it starts afresh", directory.display());
            Check::fail(NAME, format!("snapshots do not work: {error:#}"), fix)
        },
        |message| Check::pass(NAME, message),
    )
}
