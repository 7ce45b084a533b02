//! Will each host call both lanes, and does the guard that it calls really refuse?

use std::collections::{BTreeMap, BTreeSet};

use super::{Check, or_pass};
use crate::{
    engine::Handler,
    hook::{BEFORE_TOOL, Lane},
    host::{
        Host,
        registration::{
            self, Hook, HookSettings,
            codex_trust::{self, Trust},
            probe,
        },
    },
    install::{meowkit, wanted_hooks},
    project::Project,
    text,
};

/// A file that does not exist, under a name that no project would exempt.
const SECRET_READ: &str = "cat mewkit-doctor/.ssh/id_ed25519";
/// Any other refusal may be the guard failing closed, which would refuse every call.
const PRIVACY_MARKER: &str = "@@PRIVACY_BLOCK@@";

pub fn check(project: &Project, hosts: &[Host], handlers: &[Handler]) -> Vec<Check> {
    let mut checks = Vec::new();
    for &host in hosts {
        let settings = match HookSettings::open(&project.root, host) {
            Ok(settings) => settings,
            Err(error) => {
                checks.push(Check::fail(host.name(), format!("{error:#}"), format!("correct it, then {}", init(host))));
                continue;
            }
        };
        let hooks = settings.hooks();
        checks.extend(lanes(host, &hooks, handlers));
        let obstacles = registration::obstacles(&project.root, &settings);
        checks.extend(obstacles.into_iter().map(|(problem, fix)| Check::fail(host.name(), problem, fix)));
        if let Some(guard) = hooks.iter().find(|hook| hook.lane() == Some(Lane::Guard) && hook.event == BEFORE_TOOL) {
            checks.push(refusal(project, host, guard));
            checks.extend((host == Host::Codex).then(|| trust(project, &settings)));
        }
        if host == Host::Claude {
            checks.extend(old_hooks(project, &settings));
        }
    }
    for host in Host::ALL.into_iter().filter(|host| !hosts.contains(host)) {
        if registration::has_settings(&project.root, host) && registration::was_left(&project.root, host) {
            let message = format!("{} is not guarded: you uninstalled mewkit from it", host.title());
            checks.push(Check::warn(host.name(), message, format!("if you still use it, {}", init(host))));
        }
    }
    checks
}

fn lanes(host: Host, hooks: &[Hook], handlers: &[Handler]) -> Vec<Check> {
    let (wanted, file) = (wanted_hooks(handlers, host), registration::settings_file(host));
    let mut faults = Vec::new();
    for lane in [Lane::Guard, Lane::Run] {
        let (mut missing, mut doubled) = (Vec::new(), Vec::new());
        for (_, event) in wanted.iter().filter(|(wanted, _)| *wanted == lane) {
            let entries: Vec<_> =
                hooks.iter().filter(|hook| hook.event == *event && hook.lane() == Some(lane)).collect();
            if entries.iter().all(|hook| hook.narrowed) {
                missing.push(host.native_event(event));
            } else if entries.len() > 1 {
                doubled.push(host.native_event(event));
            }
        }
        for (events, fault) in [(missing, "for every"), (doubled, "just once for each")] {
            let message = format!("{file} does not call `mewkit {}` {fault} {}", lane.name(), events.join(", "));
            faults.extend((!events.is_empty()).then(|| Check::fail(host.name(), message, init(host))));
        }
    }
    let mut defective = BTreeMap::<_, BTreeSet<_>>::new();
    for hook in hooks.iter().filter(|hook| hook.lane().is_some_and(|lane| wanted.contains(&(lane, hook.event.clone()))))
    {
        for defect in hook.defects(host) {
            defective.entry(defect.problem).or_default().insert(host.native_event(&hook.event));
        }
    }
    for (problem, events) in defective {
        let message = format!("mewkit's hook for {} in {file} {problem}", Vec::from_iter(events).join(", "));
        faults.push(Check::fail(host.name(), message, init(host)));
    }
    or_pass(faults, host.name(), format!("both lanes are registered in {file}"))
}

fn refusal(project: &Project, host: Host, guard: &Hook) -> Check {
    let outcome = match probe::refusal(&project.root, host, guard, SECRET_READ) {
        Ok(Some(reason)) if reason.contains(PRIVACY_MARKER) => {
            return Check::pass(host.name(), "the registered guard refused a test read of a private key");
        }
        Ok(Some(reason)) => format!("refused a test call for the wrong reason: {}", text::one_line(&reason, 300)),
        Ok(None) => "let a test read of a private key through".to_owned(),
        Err(error) => format!("failed: {error:#}"),
    };
    let fix = format!("see that this `mewkit` is on PATH and that guards.privacy.allow is narrow, then {}", init(host));
    Check::fail(host.name(), format!("the registered guard {outcome}"), fix)
}

fn trust(project: &Project, settings: &HookSettings) -> Check {
    const FIX: &str = "start `codex` here, and trust the project and its hooks when it asks";
    let name = Host::Codex.name();
    match codex_trust::trust(&project.root, settings) {
        Ok(Trust::Trusted) => Check::pass(name, "Codex trusts the project and each hook"),
        Ok(Trust::Unused) => Check::warn(name, "you have not used Codex yet; it skips hooks until you trust them", FIX),
        Ok(Trust::ProjectUntrusted) => Check::fail(name, "Codex does not trust this project, so no hook runs", FIX),
        Ok(Trust::HookUntrusted) => Check::fail(name, "Codex does not trust every hook, and skips those silently", FIX),
        Ok(Trust::HookDisabled) => Check::fail(
            name,
            "a hook is disabled in Codex",
            "remove `enabled = false` under hooks.state in its config.toml",
        ),
        // Only a warning, because another release of Codex may compute its hash differently.
        Ok(Trust::HookChanged) => Check::warn(name, "a hook seems to have changed since you trusted it in Codex", FIX),
        Err(error) => Check::fail(name, format!("cannot read Codex's trust: {error:#}"), "correct that file"),
    }
}

fn old_hooks(project: &Project, settings: &HookSettings) -> Vec<Check> {
    let name = Host::Claude.name();
    let local = meowkit::local_settings(&project.root).ok();
    let leftovers = match meowkit::leftovers(&project.root, settings, local.as_ref()) {
        Ok(leftovers) => leftovers,
        Err(error) => return vec![Check::fail(name, format!("{error:#}"), "correct it, then run `mewkit init`")],
    };
    let covered = (!leftovers.covered.is_empty()).then(|| {
        let message = format!("MeowKit's hooks are still registered: {}", Vec::from_iter(leftovers.covered).join(", "));
        Check::fail(name, message, init(Host::Claude))
    });
    let unported = leftovers.custom.iter().map(|handler| {
        let fix = "port it with `mewkit handlers new`, take it out of handlers.json, then run `mewkit init`";
        Check::warn(name, format!("{handler} still needs MeowKit's dispatcher"), fix)
    });
    let namesakes = leftovers
        .namesakes
        .iter()
        .map(|script| Check::pass(name, format!("{script} counts as your own: nothing around it is MeowKit's")));
    let strays = meowkit::strays(&project.root).into_iter().map(|(problem, fix)| Check::warn(name, problem, fix));
    covered.into_iter().chain(unported).chain(namesakes).chain(strays).collect()
}

fn init(host: Host) -> String {
    format!("run `mewkit init --host {}`", host.name())
}
