//! The health of the memory stores, the cost log and the directories under `.meowkit/`.

use std::path::Path;

use super::Check;
use crate::{
    memory::{self, Level},
    project::Project,
    usage::cost_log,
};

const DIRECTORIES: [&str; 5] = ["memory", "telemetry", "state", "cache", "migrations"];

pub fn check(project: &Project) -> Vec<Check> {
    const FIX: &str = "correct it, then run `mewkit memory validate`";
    let stores = memory::health(project).into_iter().map(|health| {
        let message = format!("{}: {}", health.store, health.message);
        match health.level {
            Level::Ok => Check::pass("memory", message),
            Level::Warning => Check::warn("memory", message, FIX),
            Level::Error => Check::fail("memory", message, FIX),
        }
    });
    let directories = DIRECTORIES.map(|name| directory(project, &project.data(name)));
    stores.chain([costs(project)]).chain(directories).collect()
}

fn costs(project: &Project) -> Check {
    match cost_log::read(project) {
        Ok(rows) => Check::pass("state", format!("the cost log is readable; rows: {}", rows.len())),
        Err(error) => {
            Check::fail("state", format!("{error:#}"), "repair it or move it away; no cost is logged until then")
        }
    }
}

fn directory(project: &Project, path: &Path) -> Check {
    let name = project.show(path);
    let existing = super::nearest_existing(path);
    if let Err(error) = tempfile::tempfile_in(existing) {
        let fix = format!("make {} a directory that you can write to", project.show(existing));
        return Check::fail("state", format!("cannot write in {name}: {error}"), fix);
    }
    if existing != path {
        return Check::pass("state", format!("{name} is not in use yet"));
    }
    let entries = ignore::WalkBuilder::new(path).standard_filters(false).build().flatten();
    let sizes = entries.flat_map(|entry| entry.metadata()).filter(|file| file.is_file()).map(|file| file.len());
    Check::pass("state", format!("{name} is writable and holds {} KiB", sizes.sum::<u64>().div_ceil(1024)))
}
