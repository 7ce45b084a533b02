//! How Cursor registers hooks, and when it ignores them.

use std::path::Path;

use crate::host::{
    common::registration::{
        Hook, HookSettings, JsonHooks,
        command::Shells,
        entry::{Defect, Timeouts},
        layers::UserDirectory,
    },
    setup::{Check, Obstacle, Site},
};

const NOT_RUN: &str = "mewkit follows Cursor's documentation, and was not run under Cursor itself";

pub static SETUP: JsonHooks = JsonHooks {
    host: super::HOST,
    site: Site {
        file: ".cursor/hooks.json",
        is_users: false,
        other_files: &[],
        own_events: &["PostToolUseFailure", super::BEFORE_COMMAND, "SubagentStart", "SubagentStop"],
        finds_root: false,
        runs_foreign_hooks: true,
        runs_users_first: false,
        advice: "Open the project's root in Cursor, and trust the workspace. mewkit was not run under Cursor itself: \
                 after a first turn, see that `mewkit log` shows its calls.",
        advice_on_change: None,
    },
    is_flat: true,
    user_directory: UserDirectory { usual: ".cursor", moved: ("CURSOR_CONFIG_DIR", "") },
    shells: Shells::Any,
    timeouts: Timeouts::IN_SECONDS,
    shell_tool: "Shell",
    refusal: ("/permission", "/agent_message"),
    defects,
    obstacles,
    is_skipped: |_, _| false,
    environment: |_, _| Vec::new(),
    checks: |_, _| vec![Check::pass(SETUP.host.name(), NOT_RUN)],
};

fn defects(hook: &Hook) -> Vec<Defect> {
    let problem = "has `failClosed`, with which Cursor refuses each call that mewkit has nothing to say about";
    Vec::from_iter((hook.fields()["failClosed"] == true).then_some(Defect {
        field: "failClosed",
        problem,
        remedy: None,
    }))
}

fn obstacles(_: &Path, settings: &HookSettings) -> Vec<Obstacle> {
    let problem =
        || (format!("{} has no `version`, which Cursor requires", settings.file.name), "add `\"version\": 1`".into());
    Vec::from_iter((!settings.file.value()["version"].is_number()).then(problem))
}
