//! How Qwen Code registers hooks, and when it ignores them.

use std::{iter, path::Path};

use crate::host::{
    common::registration::{
        HookSettings, JsonHooks,
        command::Shells,
        entry::{self, Timeouts},
        layers::UserDirectory,
        obstacles::{self, TRAILING_COMMA},
    },
    setup::{Obstacle, Site},
};

#[rustfmt::skip]
const OWN_EVENTS: &[&str] = &[
    "PostToolUseFailure", "PostToolBatch", "SubagentStart", "SubagentStop", "PostCompact", "PermissionRequest",
    "Notification", "InstructionsLoaded",
];

pub static SETUP: JsonHooks = JsonHooks {
    host: super::HOST,
    site: Site {
        file: ".qwen/settings.json",
        is_users: false,
        other_files: &[],
        own_events: OWN_EVENTS,
        finds_root: false,
        runs_foreign_hooks: false,
        runs_users_first: false,
        advice: "Start Qwen Code in the project's root, and trust the folder if it asks.",
        advice_on_change: None,
    },
    is_flat: false,
    user_directory: UserDirectory { usual: ".qwen", moved: ("QWEN_HOME", "") },
    shells: Shells::PosixAndCmd,
    timeouts: Timeouts::IN_SECONDS,
    shell_tool: "run_shell_command",
    refusal: ("/hookSpecificOutput/permissionDecision", "/hookSpecificOutput/permissionDecisionReason"),
    defects: entry::asynchronous,
    obstacles,
    is_skipped: |_, _| false,
    environment: |_, hook| vec![(SETUP.site.file.to_owned(), hook.fields())],
    checks: |_, _| Vec::new(),
};

fn obstacles(root: &Path, settings: &HookSettings) -> Vec<Obstacle> {
    let mut found = obstacles::unreadable(settings, &[TRAILING_COMMA], iter::empty());
    found.extend(obstacles::switched_off(&SETUP.layers(root), "/disableAllHooks", true));
    found
}
