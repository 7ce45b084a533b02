//! Do the hooks in the person's own host settings work, and is this project trusted?

use super::{Check, hosts};
use crate::{
    host::{Host, common::registration::obstacles::NO_HOOK_RUNS, setup::UserSetup},
    install::user,
    project::{Project, trust},
};

pub fn check(project: &Project, registered: &[(Host, UserSetup)]) -> Vec<Check> {
    let mut checks = Vec::new();
    for (host, own) in registered {
        let (root, setup) = (&own.directory, &*own.setup);
        let fix = format!("run `mewkit init --user --host {}`", host.name());
        match user::wanted(*host, own).and_then(|wanted| Ok((wanted, setup.registered(root)?))) {
            Ok((wanted, hooks)) => checks.extend(hosts::lanes(*host, &hooks, &wanted, &own.name(), &fix)),
            Err(error) => checks.push(Check::fail(host.name(), format!("{error:#}"), &fix)),
        }
        // A project's settings can switch off the person's hooks too.
        let mut obstacles = setup.obstacles(root);
        let of_project = host.setup().obstacles(&project.root).into_iter().filter(|it| !obstacles.contains(it));
        obstacles.extend(Vec::from_iter(of_project.filter(|(problem, _)| problem.ends_with(NO_HOOK_RUNS))));
        checks.extend(obstacles.into_iter().map(|(problem, fix)| Check::fail(host.name(), problem, fix)));
        checks.push(hosts::refusal(*host, setup, root, &fix));
        checks.extend(setup.checks(root));
    }
    // Leaving a clone untrusted is no fault.
    checks.extend((!project.is_trusted()).then(|| Check::pass("trust", trust::UNTRUSTED)));
    checks
}
