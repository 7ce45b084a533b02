//! `mewkit init` in a project that MeowKit set up.

mod common;

use common::{Scratch, assert_has};
use serde_json::{Value, json};

const SETTINGS: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";
const REGISTRY: &str = ".claude/hooks/handlers.json";

fn script(name: &str) -> Value {
    json!({ "type": "command", "command": format!("bash \"$CLAUDE_PROJECT_DIR/.claude/hooks/{name}.sh\"") })
}

fn dispatcher(arguments: &str) -> Value {
    let command = format!("node \"$CLAUDE_PROJECT_DIR/.claude/hooks/dispatch.cjs\" {arguments}");
    json!({ "type": "command", "command": command })
}

fn meowkit_project(registry: Value) -> Scratch {
    let project = Scratch::new();
    let settings = json!({
        "env": { "MEOWKIT_TDD": "0" },
        "hooks": {
            "SessionStart": [{ "hooks": [script("ensure-skills-venv"), script("project-context-loader")] }],
            "PreToolUse": [{ "matcher": "Read", "hooks": [script("privacy-block")] }],
            "PostToolUse": [
                { "matcher": "Edit|Write", "hooks": [script("post-write"), dispatcher("PostToolUse \"Edit|Write\""), script("lint")] },
                { "matcher": "Bash", "hooks": [dispatcher("PostToolUse Bash"), { "command": "sh tools/post-write.sh" }] },
            ],
            "Stop": [{ "hooks": [dispatcher("Stop")] }],
            "PreCompact": [{ "hooks": [script("precompact-probe")] }],
        },
        "permissions": { "allow": ["Bash(make)"] },
    });
    project.write(SETTINGS, format!("{settings:#}")).write(REGISTRY, format!("{registry:#}"));
    project.write(".claude/hooks/dispatch.cjs", "").write(".claude/hooks/privacy-block.sh", "exit 0");
    project
}

fn stock_registry() -> Value {
    json!({
        "PostToolUse": { "Edit|Write": ["./handlers/build-verify.cjs"], "Bash": ["./handlers/budget-tracker.cjs"] },
        "Stop": ["./handlers/checkpoint-writer.cjs"],
    })
}

/// The commands that are not mewkit's, without the hooks directory.
fn other_commands(project: &Scratch) -> Vec<String> {
    let settings = project.read_json(SETTINGS);
    let groups = settings["hooks"].as_object().unwrap().values().flat_map(|groups| groups.as_array().unwrap());
    let commands =
        groups.flat_map(|group| group["hooks"].as_array().unwrap()).map(|hook| hook["command"].as_str().unwrap());
    let short = |command: &str| command.replace("$CLAUDE_PROJECT_DIR/.claude/hooks/", "").replace('"', "");
    commands.filter(|command| !command.contains("mewkit ")).map(short).collect()
}

fn settings_that_run(commands: &[&str]) -> String {
    let hooks = Vec::from_iter(commands.iter().map(|command| json!({ "type": "command", "command": command })));
    json!({ "hooks": { "Stop": [{ "hooks": hooks }] } }).to_string()
}

/// The content of the backup of `file` that init's report names.
fn backup(project: &Scratch, report: &str, file: &str) -> String {
    let line = report.lines().find_map(|line| line.strip_suffix(&format!(": a backup of {file}")));
    project.read(line.unwrap().trim())
}

#[test]
fn covered_hooks_go_and_everything_else_stays() {
    let project = meowkit_project(stock_registry());
    let (original, registry) = (project.read(SETTINGS), project.read(REGISTRY));
    assert_has(&project.mewkit(&["doctor"]).failed(), &["MeowKit's hooks are still registered"]);
    assert_has(&project.mewkit(&["init", "--dry-run"]).ok(), &["privacy-block.sh"]);
    assert!(project.read(SETTINGS) == original && !project.path(".meowkit").exists());

    let report = project.mewkit(&["init"]).ok();
    assert_has(&report, &["replaced: budget-tracker.cjs, build-verify.cjs", "post-write.sh", "privacy-block.sh"]);
    assert_eq!(other_commands(&project), ["bash ensure-skills-venv.sh", "bash lint.sh", "sh tools/post-write.sh"]);
    let settings = project.read_json(SETTINGS);
    assert_eq!(
        (&settings["env"]["MEOWKIT_TDD"], &settings["permissions"]["allow"][0]),
        (&json!("0"), &json!("Bash(make)"))
    );
    assert_eq!(backup(&project, &report, SETTINGS), original);
    assert_eq!((project.read(REGISTRY), project.read(".claude/hooks/privacy-block.sh")), (registry, "exit 0".into()));

    assert_has(&project.mewkit(&["init"]).ok(), &["already set up"]);
    assert_has(&project.mewkit(&["doctor", "--state"]).ok(), &["0 warned, 0 failed"]);
}

#[test]
fn a_custom_handler_keeps_its_dispatcher_until_it_is_ported() {
    let mut registry = stock_registry();
    registry["PostToolUse"]["Edit|Write"] = json!(["./handlers/build-verify.cjs", "./team/build-verify.cjs"]);
    let project = meowkit_project(registry);
    let original = project.read(REGISTRY);

    let report = project.mewkit(&["init"]).ok();
    assert_has(&report, &[".claude/hooks/team/build-verify.cjs: needs porting"]);
    assert_eq!(project.read_json(REGISTRY), json!({ "PostToolUse": { "Edit|Write": ["./team/build-verify.cjs"] } }));
    assert_eq!(backup(&project, &report, REGISTRY), original);
    let dispatchers = || other_commands(&project).into_iter().filter(|it| it.contains("dispatch")).collect::<Vec<_>>();
    assert_eq!(dispatchers(), ["node dispatch.cjs PostToolUse Edit|Write"]);
    assert_has(&project.mewkit(&["doctor"]).ok(), &["team/build-verify.cjs still needs MeowKit's dispatcher"]);
    assert!(!project.mewkit(&["init"]).ok().contains("backup"));

    project.write(REGISTRY, "{}").mewkit(&["init"]).ok();
    assert!(dispatchers().is_empty());
}

#[test]
fn a_registry_that_does_not_parse_stops_the_switch() {
    let project = meowkit_project(stock_registry());
    let original = project.read(SETTINGS);
    assert_has(&project.write(REGISTRY, "{\"Stop\": [").mewkit(&["init"]).failed(), &[REGISTRY, "not valid JSON"]);
    assert_eq!(project.read(SETTINGS), original);
}

#[test]
fn setting_up_another_host_leaves_claude_code_with_its_old_guards() {
    let project = meowkit_project(stock_registry());
    let original = project.read(SETTINGS);
    project.mewkit(&["init", "--host", "codex"]).ok();
    assert_eq!(project.read(SETTINGS), original);
}

#[test]
fn memory_in_the_older_layout_is_moved() {
    let project = Scratch::new();
    let store = json!({ "version": "2.0.0", "scope": "fixes", "consumer": "", "patterns": [{ "id": "retry-once" }] });
    project.write(".claude/memory/fixes.json", store.to_string());
    assert_has(&project.mewkit(&["init"]).ok(), &[".claude/memory/fixes.json"]);
    assert_eq!(project.read_json(".meowkit/memory/fixes.json")["patterns"], store["patterns"]);
    assert_has(&project.mewkit(&["init"]).ok(), &["already set up"]);
}

#[test]
fn a_teams_own_scripts_with_the_same_names_stay() {
    let project = Scratch::new();
    let commands = [
        "node .claude/hooks/dispatch.cjs Stop",
        "bash .claude/hooks/post-write.sh",
        "bash .claude/hooks/privacy-block.sh",
    ];
    project.write(SETTINGS, settings_that_run(&commands)).write(REGISTRY, "not MeowKit's format");
    project.write(".claude/hooks/privacy-block.sh", "exit 0").mewkit(&["init"]).ok();
    assert_eq!(other_commands(&project), commands);
    assert_has(&project.mewkit(&["doctor"]).ok(), &["post-write.sh counts as your own", "0 warned"]);
}

#[test]
fn scripts_outside_the_project_stay() {
    let project = meowkit_project(stock_registry());
    let commands = [
        "bash ~/.claude/hooks/post-write.sh",
        "node $HOME/.claude/hooks/dispatch.cjs Stop",
        "cd && bash .claude/hooks/privacy-block.sh",
        "bash $TOOLS/.claude/hooks/gate-enforcement.sh",
        "bash /opt/team/.claude/hooks/gate-enforcement.sh",
    ];
    project.write(SETTINGS, settings_that_run(&commands)).mewkit(&["init"]).ok();
    assert_eq!(other_commands(&project), commands);
    assert_has(&project.mewkit(&["doctor"]).ok(), &["0 warned"]);
}

#[test]
fn old_hooks_go_however_they_are_spelled_and_from_the_local_settings_too() {
    for file in [SETTINGS, LOCAL] {
        let project = meowkit_project(stock_registry());
        let absolute = format!("bash '{}'", project.path(".claude/hooks/post-write.sh").display());
        let original = settings_that_run(&[
            "cd \"$CLAUDE_PROJECT_DIR\" && bash .claude/hooks/post-write.sh",
            "cd $CLAUDE_PROJECT_DIR/.claude/hooks; ./pre-ship.sh",
            "A=1 B='x y' bash ${CLAUDE_PROJECT_DIR:-.}/.claude/hooks/post-write.sh 2>/dev/null || true",
            "/usr/bin/env bash -euo pipefail \"$(git rev-parse --show-toplevel)/.claude/hooks/post-write.sh\"",
            "[ -f .claude/hooks/post-write.sh ] && timeout 5 sh -c '.claude/hooks/post-write.sh' >/dev/null 2>&1",
            "\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/post-session.sh",
            "node --no-warnings \"$CLAUDE_PROJECT_DIR\\.claude\\hooks\\dispatch.cjs\" Stop",
            "bash vendor/kit/hooks/gate-enforcement.sh",
            &absolute,
        ]);
        project.write(file, &original);
        assert_has(&project.mewkit(&["doctor"]).failed(), &["still registered", "pre-ship.sh"]);
        let report = project.mewkit(&["init"]).ok();
        assert!(
            !project.read(file).contains("hooks/") && !project.read(file).contains(".cjs"),
            "{}",
            project.read(file)
        );
        assert_eq!(backup(&project, &report, file), original);
        assert_has(&project.mewkit(&["doctor"]).ok(), &["0 warned"]);
    }
}

#[test]
fn a_kit_in_a_subfolder_has_its_own_registry() {
    let project = Scratch::new();
    let (command, registry) = ("node kit/.claude/hooks/dispatch.cjs Stop", "kit/.claude/hooks/handlers.json");
    project.write(SETTINGS, settings_that_run(&[command]));
    project.write(registry, r#"{"Stop": ["./handlers/checkpoint-writer.cjs", "./mine.cjs"]}"#);
    assert_has(&project.mewkit(&["init"]).ok(), &["kit/.claude/hooks/mine.cjs: needs porting"]);
    assert_eq!(other_commands(&project), [command]);
    assert_eq!(project.read_json(registry), json!({ "Stop": ["./mine.cjs"] }));

    assert_has(&project.mewkit(&["doctor"]).ok(), &["mine.cjs still needs"]);
    project.write(registry, "{}").mewkit(&["init"]).ok();
    assert!(other_commands(&project).is_empty());
}

#[test]
fn old_hooks_that_cannot_be_removed_are_reported() {
    let old = "bash .claude/hooks/gate-enforcement.sh";
    for (file, content, said) in [
        (
            LOCAL,
            settings_that_run(&[&format!("{old} && make lint")]),
            "gate-enforcement.sh in a command that does more",
        ),
        (LOCAL, "{".to_owned(), "settings.local.json is left as it is"),
        ("../home/.claude/settings.json", settings_that_run(&[old]), "~/.claude/settings.json still runs"),
        ("apps/web/.claude/settings.json", settings_that_run(&[old]), "started in apps/web runs MeowKit's hooks"),
    ] {
        let project = Scratch::new();
        assert_has(&project.write(file, &content).mewkit(&["init"]).stderr, &[said]);
        assert_has(&project.mewkit(&["doctor"]).ok(), &[said, "1 warned"]);
        assert_eq!(project.read(file), content);
    }
}

#[test]
fn a_flag_of_the_old_command_line_says_what_to_use() {
    let project = Scratch::new();
    for (line, instead) in [
        ("budget --monthly", "budget --all"),
        ("budget --json --session abc", "budget --all"),
        ("budget --day=2026-01-01", "budget --all"),
        ("memory --stats", "`mewkit memory` prints"),
        ("memory --clear", "memory prune"),
        ("init --dry-run --force", "init --workflow"),
        ("init --target codex", "--host"),
        ("migrate --dry-run cursor", "codex or opencode"),
    ] {
        assert_has(&project.mewkit(&Vec::from_iter(line.split(' '))).failed(), &["MeowKit", instead]);
    }
    assert_eq!(project.mewkit(&["budget", "--force"]).code, 2);
    assert_eq!(std::fs::read_dir(&project.root).unwrap().count(), 1);
}
