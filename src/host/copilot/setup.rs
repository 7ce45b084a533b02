//! How Copilot CLI registers hooks, and when it ignores them.

use std::{iter, path::Path};

use serde_json::Value;

use crate::{
    host::{
        common::registration::{
            Hook, HookSettings, JsonHooks,
            command::{self, Shells},
            entry::{Defect, Timeouts},
            json_file::JsonFile,
            layers::UserDirectory,
            obstacles::{self, BOM, COMMENT, TRAILING_COMMA},
        },
        setup::{Check, Obstacle, Site},
    },
    system::paths,
};

const SWITCH: &str = "/disableAllHooks";

pub static SETUP: JsonHooks = JsonHooks {
    host: super::HOST,
    site: Site {
        file: ".github/hooks/mewkit.json",
        is_users: false,
        other_files: &[".github/copilot/settings.local.json", ".github/copilot/settings.json"],
        own_events: &[super::TOOL_FAILED, "SubagentStart", "SubagentStop", "PermissionRequest", "Notification"],
        finds_root: true,
        runs_foreign_hooks: true,
        runs_users_first: true,
        advice: "Start Copilot CLI, and have it remember that you trust the folder; until then it loads no hooks.",
        advice_on_change: None,
    },
    is_flat: true,
    user_directory: UserDirectory { usual: ".copilot", moved: ("COPILOT_HOME", "") },
    shells: Shells::PosixOr("powershell"),
    timeouts: Timeouts::IN_SECONDS,
    shell_tool: "Bash",
    refusal: ("/permissionDecision", "/permissionDecisionReason"),
    defects,
    obstacles,
    is_skipped: |_, _| false,
    environment: |_, hook| vec![(SETUP.site.file.to_owned(), hook.fields())],
    checks,
};

fn defects(hook: &Hook) -> Vec<Defect> {
    let (fields, Some(lane)) = (hook.fields(), hook.lane()) else { return Vec::new() };
    let call = command::call(SETUP.host, lane, &hook.event, hook.is_users);
    let on_windows = (!fields["powershell"].as_str().is_some_and(|command| command.ends_with(&call))).then(|| Defect {
        field: "powershell",
        problem: "has no `powershell` command that calls mewkit, which Windows needs",
        remedy: Some(format!("{}{call}", command::IF_INSTALLED_IN_POWERSHELL).into()),
    });
    let on_unix = Defect { field: "bash", problem: "has a `bash` command, which runs in its place", remedy: None };
    on_windows.into_iter().chain(fields.get("bash").map(|_| on_unix)).collect()
}

fn obstacles(root: &Path, settings: &HookSettings) -> Vec<Obstacle> {
    let of_project = SETUP.site.other_files.iter().flat_map(|name| JsonFile::open(root, name));
    let of_project = of_project.map(|file| (file.name.clone(), file.value()));
    let layers = Vec::from_iter(of_project.chain(users_file("settings.json")));
    let mut found = obstacles::unreadable(settings, &[BOM, COMMENT, TRAILING_COMMA], iter::empty());
    found.extend(obstacles::switched_off(&[(settings.file.name.clone(), settings.file.value())], SWITCH, true));
    found.extend(obstacles::switched_off(&layers, SWITCH, true));
    found
}

/// Says nothing to someone who has never started Copilot.
fn checks(root: &Path, settings: &HookSettings) -> Vec<Check> {
    let Some((_, config)) = users_file("config.json").filter(|_| !settings.is_users()) else { return Vec::new() };
    let mut trusted = config["trustedFolders"].as_array().into_iter().flatten().filter_map(Value::as_str);
    if trusted.any(|folder| paths::resolve(root).starts_with(paths::resolve(folder.as_ref()))) {
        return Vec::new();
    }
    let problem = "Copilot CLI does not trust this folder, so `copilot -p` skips its hooks";
    vec![Check::warn(SETUP.host.name(), problem, "start `copilot` here, and have it remember the folder")]
}

fn users_file(name: &str) -> Option<(String, Value)> {
    let (directory, shown) = SETUP.user_directory.find()?;
    let file = JsonFile::open(&directory, name).ok().filter(|file| file.path.exists())?;
    Some((format!("{shown}/{name}"), file.value()))
}
