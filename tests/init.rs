//! `mewkit init` and `mewkit uninstall`.

mod common;

use common::{Scratch, assert_has};
#[cfg(unix)]
use common::{finish, start};
use proptest::{collection, prelude::*, sample, test_runner::RngSeed};
use serde_json::{Value, json};

const CLAUDE: &str = ".claude/settings.json";
const CODEX: &str = ".codex/hooks.json";
const GEMINI: &str = ".gemini/settings.json";
const GATES_OFF: &str = "Off: the plan and review gates";

fn entries(settings: &Value, event: &str) -> Vec<Value> {
    let groups = settings["hooks"][event].as_array().into_iter().flatten();
    groups.flat_map(|group| group["hooks"].as_array().unwrap().clone()).collect()
}

/// Each command of an event, without the test for mewkit that opens ours, and without `exec`.
fn commands(settings: &Value, event: &str) -> Vec<String> {
    let command = |entry: &Value| {
        entry["command"]
            .as_str()
            .unwrap()
            .rsplit("exit 0; ")
            .next()
            .unwrap()
            .split(" #>")
            .next()
            .unwrap()
            .replace("exec ", "")
    };
    entries(settings, event).iter().map(command).collect()
}

fn events(settings: &Value) -> Vec<&str> {
    settings["hooks"].as_object().unwrap().keys().map(String::as_str).collect()
}

fn group(matcher: Option<&str>, command: &str) -> Value {
    let mut group = json!({ "hooks": [{ "type": "command", "command": command }] });
    if let Some(matcher) = matcher {
        group["matcher"] = matcher.into();
    }
    group
}

#[test]
fn sets_up_claude_code_and_says_what_is_next() {
    let project = Scratch::new();
    let said = project.mewkit(&["init"]).ok();
    assert_has(&said, &[CLAUDE, "On:  the guards, build checks", GATES_OFF, "mewkit init --gates", "mewkit doctor"]);
    let added = project.git(&["status", "--porcelain", "--untracked-files=all", "--ignored"]);
    assert_eq!(added.lines().count(), 5, "{added}");

    let settings = project.read_json(CLAUDE);
    for event in ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"] {
        let both = ["guard", "run"].map(|lane| format!("mewkit {lane} {event} --host claude"));
        assert_eq!(commands(&settings, event), both);
    }
    assert_eq!(commands(&settings, "SessionEnd"), ["mewkit run SessionEnd --host claude"]);
    assert!(!project.read(CLAUDE).contains("matcher"));
    assert!(!project.path(".codex").exists() && !project.path(".gemini").exists());

    project.write(".claude/.env", "A=1").write(".meowkit/.env", "A=1");
    assert!(!project.git(&["status", "--porcelain", "--untracked-files=all"]).contains(".env\n"));
    project.run(&project.prompt("##decision: keep it small"));
    let untracked = project.git(&["status", "--porcelain", "--untracked-files=all"]);
    assert_has(&untracked, &[".claude/hooks/handlers.lua", ".claude/.env.example", ".meowkit.config.json"]);
    assert!(!untracked.contains(".env\n") && !untracked.contains(".meowkit/"), "{untracked}");
}

#[test]
fn each_host_gets_its_own_file_events_and_timeout_unit() {
    let project = Scratch::new();
    project.manifest("{ name = 'mine', on = { 'SubagentStart', 'PreCompact', 'x; touch y' } }").handler("mine", "");
    assert_has(
        &project.mewkit(&["init", "--host", "codex", "--host", "gemini"]).ok(),
        &["trust the project and its hooks"],
    );
    assert!(!project.path(CLAUDE).exists());

    let (codex, gemini) = (project.read_json(CODEX), project.read_json(GEMINI));
    let usual = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"];
    assert_eq!(events(&codex), [&usual[..], &["PostModelRequest", "SubagentStart", "PreCompact"]].concat());
    let renamed = ["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd", "PreCompress"];
    assert_eq!(events(&gemini), renamed);
    assert_eq!(commands(&gemini, "BeforeTool")[0], "mewkit guard BeforeTool --host gemini");
    assert_eq!(entries(&codex, "Stop")[0]["commandWindows"], "mewkit guard Stop --host codex");
    assert_eq!(entries(&codex, "PostToolUse")[0]["timeout"], 120);
    assert_eq!(entries(&gemini, "AfterTool")[0]["timeout"], 120_000);
}

#[test]
fn the_default_hosts_are_those_with_settings() {
    let project = Scratch::new();
    project.write(GEMINI, "").write(".codex/config.toml", "");
    project.mewkit(&["init"]).ok();
    project.mewkit(&["init"]).ok();
    assert!(project.read(GEMINI).contains("mewkit run") && project.read(CODEX).contains("mewkit run"));
    assert!(!project.path(CLAUDE).exists());
}

#[test]
fn a_second_run_and_a_dry_run_change_nothing() {
    let project = Scratch::new();
    let planned = project.mewkit(&["init", "--dry-run"]).ok();
    assert_eq!(std::fs::read_dir(&project.root).unwrap().count(), 1);
    let done = project.mewkit(&["init"]).ok();
    assert_has(&done, &planned.lines().skip(1).collect::<Vec<_>>());

    project.commit_all();
    assert_has(&project.mewkit(&["init"]).ok(), &["already set up"]);
    assert_has(&project.mewkit(&["uninstall", "--dry-run"]).ok(), &[CLAUDE]);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_starting_files_work_as_they_are_and_uncommented() {
    let project = Scratch::new();
    project.mewkit(&["init"]).ok();
    let example = project.read(".claude/.env.example");
    assert_has(&example, &["# MEOWKIT_BUDGET_WARN=30\n", "fast, standard, strict"]);
    project.write(".claude/.env", example.replace("\n# MEOWKIT_", "\nMEOWKIT_"));
    let manifest = project.read(".claude/hooks/handlers.lua").replace("-- {", "{");
    project.write(".claude/hooks/handlers.lua", manifest).handler("no-console-log", "");
    assert_has(&project.mewkit(&["doctor"]).ok(), &["0 warned, 0 failed"]);
}

#[test]
fn what_the_user_wrote_survives_init_and_uninstall() {
    let project = Scratch::new();
    let original = "{\r\n\t// ours\r\n\t\"zebra\": 1.50,\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t{ \"hooks\": \
        [{ \"command\": \"mewkit run Stop && say done\" }] }\r\n\t\t],\r\n\t\t\"Setup\": []\r\n\t},\r\n\t\"apple\": \"é\"\r\n}\r\n";
    project.write(CLAUDE, format!("\u{feff}{original}"));
    let output = project.mewkit(&["init"]);
    assert_has(&output.stderr, &["Claude Code cannot read .claude/settings.json: it has a comment"]);
    let merged = project.read(CLAUDE);
    assert_has(&merged, &["\r\n\t\t\"PreToolUse\": [\r\n", "say done"]);
    assert!(!merged.replace("\r\n", "").contains('\n'));
    project.mewkit(&["uninstall"]).ok();
    assert_eq!(project.read(CLAUDE), original);
    assert!(project.path(".claude/hooks/handlers.lua").exists());
    assert_has(&project.mewkit(&["uninstall"]).ok(), &["no mewkit hooks"]);
}

#[test]
fn earlier_registrations_become_one_for_each_event() {
    let project = Scratch::new();
    let hooks = json!({
        "PostToolUse": [
            group(Some("Edit|Write"), r#"mewkit run PostToolUse "Edit|Write""#),
            group(Some("Bash"), r#""C:\Users\A B\bin\mewkit.exe" run PostToolUse Bash"#),
        ],
        "Stop": [
            { "hooks": [{ "type": "command", "command": "MEOWKIT_TDD=on /old/place/mewkit run Stop", "timeout": 900 }] },
            group(None, "notify-mewkit run"),
        ],
        "SessionEnd": [{ "hooks": [{ "type": "command", "command": "/a b/mewkit", "args": ["run", "SessionEnd"] }] }],
    });
    project.write(CLAUDE, json!({ "hooks": hooks }).to_string()).mewkit(&["init"]).ok();
    let settings = project.read_json(CLAUDE);
    assert_eq!(
        commands(&settings, "PostToolUse"),
        ["guard", "run"].map(|lane| format!("mewkit {lane} PostToolUse --host claude"))
    );
    assert_eq!(
        commands(&settings, "Stop"),
        ["MEOWKIT_TDD=on mewkit run Stop --host claude", "notify-mewkit run", "mewkit guard Stop --host claude"]
    );
    assert_eq!(entries(&settings, "Stop")[0]["timeout"], 900);
    assert_eq!(commands(&settings, "SessionEnd"), ["mewkit run SessionEnd --host claude"]);
    assert!(!project.read(CLAUDE).contains("args") && !project.read(CLAUDE).contains("matcher"));
}

#[test]
fn settings_that_cannot_be_used_stop_every_change() {
    let cases: [(&[u8], &str); 9] = [
        (b"{\"hooks\": ", "not valid JSON"),
        (b"{\"a\": 1 \"b\": 2}", "line 1"),
        (b"<<<<<<< HEAD\n{}", "not valid JSON"),
        (b"{\"hooks\": {}, \"hooks\": {}}", "`hooks` twice"),
        (b"{\"hooks\": {\"BeforeTool\": [], \"BeforeTool\": []}}", "`BeforeTool` twice"),
        (b"[]", "not a JSON object"),
        (b"{\"hooks\": []}", "`hooks` is not an object"),
        (b"{\"hooks\": {\"AfterAgent\": {}}}", "`hooks.AfterAgent` is not a list"),
        (b"\xff\xfe{\0}\0", "UTF-8"),
    ];
    for (content, cause) in cases {
        let project = Scratch::new();
        project.write(GEMINI, content);
        assert_has(&project.mewkit(&["init", "--host", "claude,gemini"]).failed(), &[GEMINI, cause]);
        assert_eq!(std::fs::read(project.path(GEMINI)).unwrap(), content);
        assert!(!project.path(".claude").exists() && !project.path(".meowkit").exists());
    }
}

#[test]
fn uninstall_leaves_the_chosen_hosts_and_goes_past_a_broken_one() {
    let project = Scratch::new();
    project.mewkit(&["init", "--host", "claude,codex,gemini"]).ok();
    project.mewkit(&["uninstall", "--host", "codex"]).ok();
    assert!(!project.path(".codex").exists());
    assert!(project.read(GEMINI).contains("mewkit run"));
    assert_has(&project.write(CLAUDE, "{").mewkit(&["uninstall"]).failed(), &[CLAUDE]);
    assert!(!project.path(".gemini").exists());
}

#[test]
fn a_host_that_was_left_stays_left_until_it_is_named() {
    for (host, other_settings) in [
        ("gemini", None),
        ("gemini", Some((GEMINI, "{ \"ui\": {} }"))),
        ("gemini", Some((GEMINI, "{\n  // ours\n}"))),
        ("codex", Some((".codex/config.toml", ""))),
    ] {
        let project = Scratch::new();
        if let Some((file, content)) = other_settings {
            project.write(file, content);
        }
        project.mewkit(&["init", "--host", "claude", "--host", host]).ok();
        project.mewkit(&["uninstall", "--host", host]).ok();
        assert!(other_settings.is_none_or(|(file, _)| project.path(file).exists()));
        assert_eq!(project.mewkit(&["doctor"]).ok().contains("is not guarded"), other_settings.is_some());
        assert_has(&project.mewkit(&["init"]).ok(), &["already set up"]);

        project.mewkit(&["init", "--host", host]).ok();
        project.write(if host == "codex" { CODEX } else { GEMINI }, "{}").mewkit(&["doctor"]).failed();
    }
}

#[cfg(unix)]
#[test]
fn a_linked_settings_file_stays_a_link_with_its_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = Scratch::new();
    project.write("team.json", "{}").write(".claude/other", "");
    std::fs::set_permissions(project.path("team.json"), PermissionsExt::from_mode(0o600)).unwrap();
    symlink("../team.json", project.path(CLAUDE)).unwrap();
    project.mewkit(&["init"]).ok();
    assert!(project.path(CLAUDE).is_symlink() && project.read("team.json").contains("mewkit guard"));
    assert_eq!(project.path("team.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[cfg(unix)]
#[test]
fn without_mewkit_on_path_init_warns_and_the_hooks_are_silent() {
    let mut project = Scratch::new();
    project.set("PATH", "/nowhere");
    assert_has(&project.mewkit(&["init", "--host", "gemini"]).stderr, &["`mewkit` is not on PATH"]);
    for entry in entries(&project.read_json(GEMINI), "BeforeTool") {
        let hook = start(project.program("/bin/sh").args(["-c", entry["command"].as_str().unwrap()]));
        assert!(finish(hook, "{}").reply().is_silent());
    }
}

#[test]
fn no_gates_goes_into_the_config_that_is_in_force() {
    let fresh = Scratch::new();
    assert_has(&fresh.mewkit(&["init", "--no-gates"]).ok(), &[GATES_OFF]);
    assert_eq!(fresh.read_json(".meowkit.config.json")["features"]["gates"], false);
    assert_has(&fresh.mewkit(&["init"]).ok(), &[GATES_OFF]);

    for file in [".meowkit.config.json", ".meowkit/config.json", ".claude/meowkit.config.json"] {
        let project = Scratch::new();
        project.write(file, r#"{"team": "a", "features": {"memory": false}}"#).mewkit(&["init", "--no-gates"]).ok();
        assert_eq!(project.read_json(file), json!({ "team": "a", "features": { "memory": false, "gates": false } }));
        assert_eq!(project.path(".meowkit.config.json").exists(), file == ".meowkit.config.json");
    }
}

fn is_gated(project: &Scratch) -> bool {
    let write = project.before("Write", json!({ "file_path": project.path("src/app.py"), "content": "x = 1\n" }));
    project.guard(&write).block().contains("@@GATE_BLOCK@@")
}

#[test]
fn the_gates_are_off_in_a_new_project_until_they_are_asked_for() {
    let project = Scratch::new();
    project.mewkit(&["init"]).ok();
    assert!(!is_gated(&project));
    assert_has(&project.mewkit(&["init", "--gates"]).ok(), &["gates on", "##approve", "##gates off", "--no-gates"]);
    project.mewkit(&["init"]).ok();
    assert!(is_gated(&project));
    assert_eq!(project.mewkit(&["init", "--gates", "--no-gates"]).code, 2);

    std::fs::remove_file(project.path(".meowkit.config.json")).unwrap();
    project.mewkit(&["init"]).ok();
    assert!(is_gated(&project), "a project that is set up keeps the default that it ran with");
}

#[test]
fn a_meowkit_project_and_an_existing_config_keep_their_gates() {
    let registered = json!({ "hooks": { "PreToolUse": [group(None, "sh .claude/hooks/gate-enforcement.sh")] } });
    for (file, content) in [
        (".claude/skills/agent-detector/SKILL.md", String::new()),
        (CLAUDE, registered.to_string()),
        (".meowkit.config.json", "{}".to_owned()),
    ] {
        let project = Scratch::new();
        project.write(file, content).mewkit(&["init"]).ok();
        assert!(is_gated(&project), "{file}");
    }
}

#[test]
fn init_refuses_the_home_directory() {
    let mut project = Scratch::new();
    let home = project.root.clone();
    project.set("HOME", home.to_str().unwrap()).set("USERPROFILE", home.to_str().unwrap());
    assert_has(&project.mewkit(&["init"]).failed(), &["your home directory", "every project"]);
    assert_eq!(std::fs::read_dir(&project.root).unwrap().count(), 1);
}

#[test]
fn a_command_of_the_last_release_is_renewed_in_place_and_codex_must_trust_it_again() {
    let project = Scratch::new();
    assert!(!project.mewkit(&["init", "--host", "claude,codex"]).ok().contains("again"));
    let current = project.read(CODEX);
    project.write(CLAUDE, project.read(CLAUDE).replace("exec ", ""));
    assert!(!project.mewkit(&["init"]).ok().contains("again"));
    project.write(CODEX, current.replace("exec ", ""));
    assert_has(&project.mewkit(&["init"]).ok(), &["Codex must trust the changed hooks again"]);
    assert_eq!(project.read(CODEX), current);
}

#[test]
fn ignored_settings_are_reported_with_lines_that_bring_back_only_them() {
    for rule in [".claude/", ".claude", "/.claude/*", ".claude/**", "**/.claude/", ".*", "*.json\n*.lua"] {
        let project = Scratch::new();
        project.write(".gitignore", format!("{rule}\n.claude/*.local.json\n"));
        let warning = project.mewkit(&["init"]).stderr;
        assert_has(&project.mewkit(&["doctor"]).ok(), &["WARN  git", "your team does not get the rules"]);
        let lines = Vec::from_iter(warning.split_once("these lines:").expect(rule).1.split('`').skip(1).step_by(2));
        project.write(".gitignore", project.read(".gitignore") + &lines.join("\n"));
        project.write(".claude/.env", "A=1").write(".claude/settings.local.json", "{}").handler("lib/mine", "");
        let shared = project.git(&["status", "--porcelain", "--untracked-files=all"]);
        assert_has(&shared, &[CLAUDE, "hooks/handlers.lua", "hooks/lib/mine.lua", ".meowkit.config.json"]);
        assert!(!shared.contains(".env\n") && !shared.contains("local"), "{rule}: {shared}");
        assert!(!project.mewkit(&["doctor"]).ok().contains("WARN  git"), "{rule}");
    }
}

#[test]
fn settings_that_are_tracked_or_excluded_on_purpose_are_not_reported() {
    let (tracked, private) = (Scratch::new(), Scratch::new());
    tracked.mewkit(&["init"]).ok();
    assert_eq!(tracked.commit_all().write(".gitignore", ".claude/").mewkit(&["init"]).stderr, "");
    assert_eq!(private.write(".git/info/exclude", ".claude/").mewkit(&["init"]).stderr, "");
}

#[test]
fn ignore_rules_are_added_only_where_none_speaks() {
    let project = Scratch::new();
    project.write(".gitignore", ".env").mewkit(&["init"]).ok();
    assert_eq!(project.read(".gitignore"), ".env\n.claude/hooks/handlers.local.lua\n");

    let project = Scratch::new();
    project.write(".gitignore", "dist\r\n*.o").write(".meowkit/.gitignore", "!memory/\ntelemetry/\nstate/\ncache/\n");
    project.mewkit(&["init"]).ok();
    assert_eq!(
        project.read(".gitignore"),
        "dist\r\n*.o\r\n.claude/.env\r\n.meowkit/.env\r\n.claude/hooks/handlers.local.lua\r\n.meowkit/migrations/\r\n"
    );
}

#[test]
fn the_types_join_a_projects_own_language_server_settings() {
    for (settings, pointer) in [
        (json!({ "workspace.library": ["mine"] }), "/workspace.library"),
        (json!({ "workspace": { "library": ["mine"] } }), "/workspace/library"),
        (json!({ "Lua.workspace.library": ["mine"] }), "/Lua.workspace.library"),
        (json!({ "Lua": { "workspace": { "library": ["mine"] } } }), "/Lua/workspace/library"),
    ] {
        let project = Scratch::new();
        project.write(".luarc.json", settings.to_string()).write(".claude/hooks/types/handler.lua", "-- outdated");
        project.mewkit(&["init"]).ok();
        project.mewkit(&["init"]).ok();
        let merged = project.read_json(".luarc.json");
        assert_eq!(merged.pointer(pointer).unwrap(), &json!(["mine", ".claude/hooks/types"]));
        assert_eq!(merged.as_object().unwrap().len(), 1);
        assert_has(&project.read(".claude/hooks/types/handler.lua"), &["mewkit.Event"]);
    }
    let project = Scratch::new();
    let said = project.write(".luarc.json", "{").mewkit(&["handlers", "eject", "loop-detection"]).ok();
    assert_has(&said, &[".claude/hooks/types/", ".luarc.json is left as it is"]);
    assert_eq!(project.read(".luarc.json"), "{");
}

fn foreign_settings() -> impl Strategy<Value = Value> {
    let group = (proptest::option::of("[A-Za-z|*]{0,6}"), "\\PC{0,20}").prop_map(|(m, c)| group(m.as_deref(), &c));
    let event = sample::select(vec!["Stop", "PreToolUse", "SessionStart", "Notification"]);
    let hooks = collection::btree_map(event, collection::vec(group, 1..3), 0..3);
    (collection::btree_map("[a-g]{1,4}", "\\PC{0,8}", 0..4), hooks).prop_map(|(others, hooks)| {
        let mut settings = json!(others);
        if !hooks.is_empty() {
            settings["hooks"] = json!(hooks);
        }
        settings
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn twice_equals_once_and_uninstall_undoes_it(settings in foreign_settings(), pretty: bool) {
        let project = Scratch::without_git();
        project.write(CLAUDE, if pretty { format!("{settings:#}\n") } else { settings.to_string() });
        project.mewkit(&["init"]).ok();
        let once = project.read(CLAUDE);
        project.mewkit(&["init"]).ok();
        prop_assert_eq!(project.read(CLAUDE), once);
        project.mewkit(&["uninstall"]).ok();
        let left = project.path(CLAUDE).exists().then(|| project.read_json(CLAUDE).to_string());
        prop_assert_eq!(left, (settings != json!({})).then(|| settings.to_string()));
    }
}
