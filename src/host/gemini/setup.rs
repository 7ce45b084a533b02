//! How Gemini CLI registers hooks, and when it ignores them.

use std::{iter, path::Path};

use serde_json::Value;

use crate::host::{
    common::registration::{
        Hook, HookSettings, JsonHooks,
        command::Shells,
        entry::Timeouts,
        layers::UserDirectory,
        obstacles::{self, BOM, TRAILING_COMMA},
    },
    setup::{Obstacle, Site},
};

pub static SETUP: JsonHooks = JsonHooks {
    host: super::HOST,
    site: Site {
        file: ".gemini/settings.json",
        is_users: false,
        other_files: &[],
        own_events: &["BeforeModel", "AfterModel", "BeforeToolSelection", "Notification"],
        finds_root: false,
        runs_foreign_hooks: false,
        runs_users_first: false,
        advice: "Start Gemini CLI in the project's root, and trust the folder when it asks.",
        advice_on_change: None,
    },
    is_flat: false,
    user_directory: UserDirectory { usual: ".gemini", moved: ("GEMINI_CLI_HOME", "/.gemini") },
    shells: Shells::PosixAndPowerShell,
    timeouts: Timeouts {
        one_second: 1000,
        is_valid: Value::is_number,
        problem: "needs a `timeout` of 1000 or more, as Gemini CLI counts milliseconds",
    },
    shell_tool: "run_shell_command",
    refusal: ("/decision", "/reason"),
    defects: |_| Vec::new(),
    obstacles,
    is_skipped: |_, _| false,
    environment,
    checks: |_, _| Vec::new(),
};

/// The entry's own `env`. Gemini CLI expands variables there, so a value with one is not known.
fn environment(_: &Path, hook: &Hook) -> Vec<(String, Value)> {
    let mut fields = hook.fields();
    if let Some(variables) = fields["env"].as_object_mut() {
        variables.retain(|_, value| !value.to_string().contains('$'));
    }
    vec![(SETUP.site.file.to_owned(), fields)]
}

fn obstacles(root: &Path, settings: &HookSettings) -> Vec<Obstacle> {
    let (layers, mut found) =
        (SETUP.layers(root), obstacles::unreadable(settings, &[BOM, TRAILING_COMMA], iter::empty()));
    found.extend(obstacles::switched_off(&layers, "/hooksConfig/enabled", false));
    // The lists of all files are joined. They hold a hook's `name`, or its command if it has none.
    for (file, layer) in &layers {
        let Some(disabled) = layer["hooksConfig"]["disabled"].as_array() else { continue };
        let is_listed = |hook: &Hook| {
            let fields = hook.fields();
            let name = fields["name"].as_str().filter(|name| !name.is_empty()).unwrap_or(&hook.command);
            disabled.iter().any(|listed| listed == name)
        };
        found.extend(settings.ours().into_iter().filter(is_listed).map(|hook| {
            let event = SETUP.host.native_event(&hook.event);
            (format!("hooksConfig.disabled in {file} lists mewkit's hook for {event}"), "take it off that list".into())
        }));
    }
    found
}
