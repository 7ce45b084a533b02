//! Will each host call both lanes, and does the guard that it calls really refuse?

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    path::Path,
};

use super::{Check, or_pass};
use crate::{
    engine::Handler,
    hook::{BEFORE_TOOL, Lane},
    host::{
        Host,
        common::registration,
        setup::{Registered, Setup},
    },
    install::{meowkit, wanted_hooks},
    project::Project,
    system::paths,
    text,
};

/// A file that does not exist, under a name that no project would exempt.
const SECRET_READ: &str = "cat mewkit-doctor/.ssh/id_ed25519";
/// Any other refusal may be the guard failing closed, which would refuse every call.
const PRIVACY_MARKER: &str = "@@PRIVACY_BLOCK@@";

/// The person's own registration covers the hosts `of_user`, wherever they start.
pub fn check(project: &Project, hosts: &[Host], of_user: &[Host], handlers: &[Handler]) -> Vec<Check> {
    let mut checks = Vec::new();
    for &host in hosts {
        let (root, setup) = (&project.root, host.setup());
        let hooks = match setup.registered(root) {
            Ok(hooks) => hooks,
            Err(error) => {
                checks.push(Check::fail(host.name(), format!("{error:#}"), format!("correct it, then {}", init(host))));
                continue;
            }
        };
        checks.extend(lanes(host, &hooks, &wanted_hooks(handlers, host), setup.site().file, &init(host)));
        checks.extend(setup.obstacles(root).into_iter().map(|(problem, fix)| Check::fail(host.name(), problem, fix)));
        if hooks.iter().any(|hook| hook.lane == Lane::Guard && hook.event == BEFORE_TOOL) {
            checks.push(refusal(host, setup, root, &init(host)));
            checks.extend(
                setup.checks(root).into_iter().chain(subdirectory(root, host).filter(|_| !of_user.contains(&host))),
            );
        }
        checks.extend((host == meowkit::HOST).then(|| meowkit::checks(root)).into_iter().flatten());
    }
    for host in Host::all().filter(|host| !hosts.contains(host) && !of_user.contains(host)) {
        if registration::has_settings(&project.root, host) && registration::was_left(&project.root, host) {
            let message = format!("{} is not guarded: you uninstalled mewkit from it", host.title());
            checks.push(Check::warn(host.name(), message, format!("if you still use it, {}", init(host))));
        }
    }
    checks
}

pub fn lanes(host: Host, hooks: &[Registered], wanted: &[(Lane, String)], file: &str, init: &str) -> Vec<Check> {
    let mut faults = Vec::new();
    for lane in [Lane::Guard, Lane::Run] {
        let (mut missing, mut doubled) = (Vec::new(), Vec::new());
        for (_, event) in wanted.iter().filter(|(wanted, _)| *wanted == lane) {
            let entries: Vec<_> = hooks.iter().filter(|hook| hook.event == *event && hook.lane == lane).collect();
            if entries.iter().all(|hook| hook.narrowed) {
                missing.push(host.native_event(event));
            } else if entries.len() > 1 {
                doubled.push(host.native_event(event));
            }
        }
        for (events, fault) in [(missing, "for every"), (doubled, "just once for each")] {
            let message = format!("{file} does not call `mewkit {}` {fault} {}", lane.name(), events.join(", "));
            faults.extend((!events.is_empty()).then(|| Check::fail(host.name(), message, init)));
        }
    }
    let mut defective = BTreeMap::<_, BTreeSet<_>>::new();
    for hook in hooks.iter().filter(|hook| wanted.contains(&(hook.lane, hook.event.clone()))) {
        for defect in &hook.defects {
            defective.entry(defect).or_default().insert(host.native_event(&hook.event));
        }
    }
    for (problem, events) in defective {
        let message = format!("mewkit's hook for {} in {file} {problem}", Vec::from_iter(events).join(", "));
        faults.push(Check::fail(host.name(), message, init));
    }
    or_pass(faults, host.name(), format!("both lanes are registered in {file}"))
}

pub fn refusal(host: Host, setup: &dyn Setup, root: &Path, init: &str) -> Check {
    let outcome = match setup.probe(root, SECRET_READ) {
        Ok(Some(reason)) if reason.contains(PRIVACY_MARKER) => {
            return Check::pass(host.name(), "the registered guard refused a test read of a private key");
        }
        Ok(Some(reason)) => format!("refused a test call for the wrong reason: {}", text::one_line(&reason, 300)),
        Ok(None) => "let a test read of a private key through".to_owned(),
        Err(error) => format!("failed: {error:#}"),
    };
    let fix = format!("see that this `mewkit` is on PATH and that guards.privacy.allow is narrow, then {init}");
    Check::fail(host.name(), format!("the registered guard {outcome}"), fix)
}

/// Some hosts load only the settings of the directory in which they start.
fn subdirectory(root: &Path, host: Host) -> Option<Check> {
    let here = env::current_dir().ok().filter(|here| paths::resolve(here) != paths::resolve(root))?;
    let has_hooks = host.setup().site().finds_root || host.setup().registered(&here).is_ok_and(|it| !it.is_empty());
    let message = format!("{} loads no hooks when started here, in {}", host.title(), paths::from_root(root, &here));
    (!has_hooks).then(|| Check::warn(host.name(), message, format!("start it in {}", root.display())))
}

fn init(host: Host) -> String {
    format!("run `mewkit init --host {}`", host.name())
}
