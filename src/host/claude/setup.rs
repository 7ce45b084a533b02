//! How Claude Code registers hooks, and when it ignores them.

use std::path::Path;

use serde_json::Value;

use crate::host::{
    common::registration::{
        Hook, HookSettings, JsonHooks,
        command::Shells,
        entry::{self, Defect, Timeouts},
        layers::UserDirectory,
        obstacles::{self, COMMENT, TRAILING_COMMA},
    },
    setup::{Obstacle, Site},
};

/// The settings that git does not share.
pub const LOCAL_SETTINGS: &str = ".claude/settings.local.json";

#[rustfmt::skip]
const OWN_EVENTS: &[&str] = &[
    "PostToolUseFailure", "PostToolBatch", "CwdChanged", "InstructionsLoaded", "SubagentStart", "SubagentStop",
    "PostCompact", "PermissionRequest", "Interrupt", "Notification",
];

pub static SETUP: JsonHooks = JsonHooks {
    host: super::HOST,
    site: Site {
        file: ".claude/settings.json",
        is_users: false,
        other_files: &[LOCAL_SETTINGS],
        own_events: OWN_EVENTS,
        finds_root: false,
        runs_foreign_hooks: false,
        runs_users_first: false,
        advice: "Start Claude Code in the project's root; from a subdirectory it loads no hooks.",
        advice_on_change: None,
    },
    is_flat: false,
    user_directory: UserDirectory { usual: ".claude", moved: ("CLAUDE_CONFIG_DIR", "") },
    shells: Shells::Posix,
    timeouts: Timeouts::IN_SECONDS,
    shell_tool: "Bash",
    refusal: ("/hookSpecificOutput/permissionDecision", "/hookSpecificOutput/permissionDecisionReason"),
    defects,
    obstacles,
    is_skipped: |_, _| false,
    environment: |root, _| SETUP.layers(root),
    checks: |_, _| Vec::new(),
};

type Shape = (&'static str, fn(&Value) -> bool, &'static [&'static str]);

/// The file is dropped for any setting of the wrong type. These are the ones that people write by hand.
const SHAPES: [Shape; 7] = [
    ("a string", Value::is_string, &["model"]),
    ("a number", Value::is_number, &["cleanupPeriodDays"]),
    ("true or false", Value::is_boolean, &["disableAllHooks", "includeCoAuthoredBy"]),
    ("an object", Value::is_object, &["env", "permissions", "statusLine", "enabledPlugins"]),
    ("a list", Value::is_array, &["permissions.allow", "permissions.ask", "permissions.deny"]),
    ("a list", Value::is_array, &["permissions.additionalDirectories"]),
    ("a permission mode", |value| MODES.iter().any(|mode| value == mode), &["permissions.defaultMode"]),
];
const MODES: [&str; 7] = ["default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];

fn defects(hook: &Hook) -> Vec<Defect> {
    let shell = Defect { field: "shell", problem: "names a `shell` that its command is not written for", remedy: None };
    let is_foreign = hook.fields().get("shell").is_some_and(|shell| shell != "bash");
    entry::asynchronous(hook).into_iter().chain(is_foreign.then_some(shell)).collect()
}

fn obstacles(root: &Path, settings: &HookSettings) -> Vec<Obstacle> {
    // Under any other event, a malformed hook costs only itself.
    let (value, mut parts) = (settings.file.value(), Vec::from_iter(obstacles::malformed(settings, "PreToolUse")));
    if value["hooks"]["PreToolUse"].as_array().is_some_and(|groups| groups.iter().any(|it| !it["hooks"].is_array())) {
        parts.push("an entry without a `hooks` list under `hooks.PreToolUse`".to_owned());
    }
    for (kind, fits, keys) in SHAPES {
        let is_wrong = |key: &&&str| !value.pointer(&format!("/{}", key.replace('.', "/"))).is_none_or(fits);
        parts.extend(keys.iter().filter(is_wrong).map(|key| format!("a `{key}` that is not {kind}")));
    }
    let mut found = obstacles::unreadable(settings, &[COMMENT, TRAILING_COMMA], parts.into_iter());
    found.extend(obstacles::switched_off(&SETUP.layers(root), "/disableAllHooks", true));
    found
}
