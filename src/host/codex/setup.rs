//! How Codex registers hooks, and when it ignores them.

use std::path::Path;

use super::{
    config::{Config, PROJECT_FILE},
    trust,
};
use crate::{
    hook::KNOWN_EVENTS,
    host::{
        common::registration::{
            Hook, HookSettings, JsonHooks,
            command::{self, Shells},
            entry::{self, Defect, Timeouts},
            has_event,
            layers::UserDirectory,
            obstacles::{self, BOM, COMMENT, TRAILING_COMMA},
        },
        setup::{Obstacle, Site},
    },
};

pub(super) const ON_WINDOWS: &str = "commandWindows";

#[rustfmt::skip]
const OWN_EVENTS: &[&str] = &[
    "PreModelRequest", "PostModelRequest", "SubagentStart", "SubagentStop", "PostCompact", "PermissionRequest", "Interrupt",
];

pub static SETUP: JsonHooks = JsonHooks {
    host: super::HOST,
    site: Site {
        file: ".codex/hooks.json",
        is_users: false,
        other_files: &[PROJECT_FILE],
        own_events: OWN_EVENTS,
        finds_root: true,
        runs_foreign_hooks: false,
        runs_users_first: false,
        advice: "Start Codex and trust the project and its hooks; until then it skips them silently.",
        advice_on_change: Some("Codex must trust the changed hooks again, for each person; until then it skips them"),
    },
    is_flat: false,
    user_directory: UserDirectory { usual: ".codex", moved: ("CODEX_HOME", "") },
    shells: Shells::PosixOr(ON_WINDOWS),
    timeouts: Timeouts {
        one_second: 1,
        is_valid: |timeout| timeout.is_null() || timeout.is_u64(),
        problem: "needs a `timeout` of 1 or more whole seconds",
    },
    shell_tool: "Bash",
    refusal: ("/hookSpecificOutput/permissionDecision", "/hookSpecificOutput/permissionDecisionReason"),
    defects,
    obstacles,
    is_skipped: trust::is_skipped,
    environment: |_, _| Vec::new(),
    checks: |root, settings| vec![trust::check(root, settings)],
};

/// On Windows it runs another field, in PowerShell or in `cmd`.
fn defects(hook: &Hook) -> Vec<Defect> {
    let call = hook.lane().map(|lane| command::call(super::HOST, lane, &hook.event, hook.is_users));
    let is_there = hook.fields()[ON_WINDOWS].as_str().is_some_and(|it| it.contains("--user") == hook.is_users);
    let missing = call.filter(|_| !is_there).map(|call| Defect {
        field: ON_WINDOWS,
        problem: "has no `commandWindows`, so it fails on Windows",
        remedy: Some(call.into()),
    });
    entry::asynchronous(hook).into_iter().chain(missing).collect()
}

fn obstacles(root: &Path, settings: &HookSettings) -> Vec<Obstacle> {
    let value = settings.file.value();
    let keys = value.as_object().into_iter().flat_map(|object| object.keys());
    let keys = keys.filter(|key| !matches!(&***key, "hooks" | "description")).map(|key| format!("the key `{key}`"));
    let events = KNOWN_EVENTS.iter().filter(|event| has_event(super::HOST, event));
    let parts = keys.chain(events.filter_map(|event| obstacles::malformed(settings, event)));
    let unreadable = obstacles::unreadable(settings, &[BOM, COMMENT, TRAILING_COMMA], parts);
    unreadable.into_iter().chain(switched_off(root)).collect()
}

fn switched_off(root: &Path) -> Option<Obstacle> {
    let of_project = match Config::of_project(root) {
        Ok(config) => config,
        Err(error) => return Some((format!("Codex cannot read {error:#}"), "correct that".to_owned())),
    };
    // The trust check reports a user's file that does not parse.
    let configs = Vec::from_iter(of_project.into_iter().chain(Config::of_user().ok().flatten()));
    let (key, on, config) = ["hooks", "codex_hooks"].into_iter().find_map(|key| {
        configs.iter().find_map(|config| Some((key, config.get(&["features", key])?.as_bool()?, config)))
    })?;
    (!on).then(|| obstacles::no_hook_runs(&format!("features.{key}"), on, &config.name))
}
