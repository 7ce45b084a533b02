//! Is this project really protected? Each check that does not pass comes with its fix.

mod checkers;
mod hosts;
mod rules;
mod settings;
mod snapshots;
mod state;
mod user;

use std::path::Path;

use super::{program, sharing};
pub use crate::host::setup::{Check, Status};
use crate::{engine, host::common::registration, pipeline, project::Project};

/// The project as the person's own registration sees it, where that is the only one.
pub fn as_guarded(project: Project) -> anyhow::Result<Project> {
    let is_users = !registration::is_registered(&project.root) && !super::user::registered().is_empty();
    if is_users { Project::for_user(&project.root) } else { Ok(project) }
}

pub fn examine(project: &Project, with_state: bool) -> Vec<Check> {
    let inventory = pipeline::inspect(project);
    let mut checks = vec![match program::problem_with_path() {
        None => Check::pass("program", "the `mewkit` on PATH is this program"),
        Some((problem, fix)) => Check::fail("program", problem, fix),
    }];
    let (mut hosts, of_user) = (registration::hosts_in_use(&project.root), super::user::registered());
    let covered = Vec::from_iter(of_user.iter().map(|(host, _)| *host));
    hosts.retain(|host| {
        let is_needed =
            !covered.contains(host) && project.is_trusted() && registration::has_settings(&project.root, *host);
        covered.is_empty() || is_needed || !host.setup().registered(&project.root).is_ok_and(|hooks| hooks.is_empty())
    });
    checks.extend(hosts::check(project, &hosts, &covered, &inventory.handlers));
    checks.extend(user::check(project, &of_user));
    checks.extend(sharing::ignored(project, &hosts).map(|(problem, fix)| Check::warn("git", problem, fix)));

    let on = inventory.handlers.iter().filter(|handler| handler.off_because.is_none()).count();
    let broken = |problem| Check::fail("handlers", problem, "correct it, then run `mewkit handlers list`");
    let unlisted = |script| {
        let fix = format!("add it to {}, or delete it", engine::MANIFEST_FILE);
        Check::warn("handlers", format!("{script} never runs: no entry names it"), fix)
    };
    let faults = inventory.problems.into_iter().map(broken).chain(inventory.unlisted.into_iter().map(unlisted));
    checks.extend(or_pass(
        faults.chain(rules::check(project, &inventory.handlers)).collect(),
        "handlers",
        format!("the manifest and scripts load; {on} handlers are on"),
    ));

    for handler in &inventory.handlers {
        if let Some(reason) = handler.off_because.as_ref().filter(|reason| reason.starts_with("it needs ")) {
            let fix = "switch on what it needs, or give it `enabled = false` too";
            checks.push(Check::warn("handlers", format!("{} is off: {reason}", handler.entry.name), fix));
        }
    }

    if project.is_trusted() || !project.settings.problems.is_empty() {
        checks.extend(settings::check(project, &hosts));
    }
    checks.extend(checkers::check(project, &inventory.handlers));
    checks.push(snapshots::check(project));
    if with_state {
        checks.extend(state::check(project));
    }
    checks
}

fn or_pass(faults: Vec<Check>, name: &'static str, message: impl Into<String>) -> Vec<Check> {
    if faults.is_empty() { vec![Check::pass(name, message)] } else { faults }
}

/// A directory that is missing will be created in this one.
fn nearest_existing(directory: &Path) -> &Path {
    directory.ancestors().find(|above| above.symlink_metadata().is_ok()).unwrap_or(directory)
}
