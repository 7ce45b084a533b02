//! Is this project really protected? Each check that does not pass comes with its fix.

mod checkers;
mod hosts;
mod settings;
mod state;

use serde::Serialize;

use super::program;
use crate::{engine, host::registration, project::Project};

#[derive(Serialize)]
pub struct Check {
    /// What was checked: a host's name, `program`, `handlers`, `settings`, `checkers`, `memory` or `state`.
    pub name: &'static str,
    pub status: Status,
    pub message: String,
    pub fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Warn,
    Fail,
}

pub fn examine(project: &Project, with_state: bool) -> Vec<Check> {
    let inventory = engine::inspect(project);
    let mut checks = vec![match program::problem_with_path() {
        None => Check::pass("program", "the `mewkit` on PATH is this program"),
        Some((problem, fix)) => Check::fail("program", problem, fix),
    }];
    checks.extend(hosts::check(project, &registration::hosts_in_use(&project.root), &inventory.handlers));

    let on = inventory.handlers.iter().filter(|handler| handler.off_because.is_none()).count();
    let broken = |problem| Check::fail("handlers", problem, "correct it, then run `mewkit handlers list`");
    let unlisted = |script| {
        let fix = format!("add it to {}, or delete it", engine::MANIFEST_FILE);
        Check::warn("handlers", format!("{script} never runs: no entry names it"), fix)
    };
    let faults = inventory.problems.into_iter().map(broken).chain(inventory.unlisted.into_iter().map(unlisted));
    checks.extend(or_pass(
        faults.collect(),
        "handlers",
        format!("the manifest and scripts load; {on} handlers are on"),
    ));

    checks.extend(settings::check(project));
    checks.extend(checkers::check(project, &inventory.handlers));
    if with_state {
        checks.extend(state::check(project));
    }
    checks
}

fn or_pass(faults: Vec<Check>, name: &'static str, message: impl Into<String>) -> Vec<Check> {
    if faults.is_empty() { vec![Check::pass(name, message)] } else { faults }
}

impl Check {
    fn pass(name: &'static str, message: impl Into<String>) -> Check {
        Check { name, status: Status::Pass, message: message.into(), fix: None }
    }

    fn warn(name: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Check {
        Check { status: Status::Warn, ..Check::fail(name, message, fix) }
    }

    fn fail(name: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Check {
        Check { name, status: Status::Fail, message: message.into(), fix: Some(fix.into()) }
    }
}
