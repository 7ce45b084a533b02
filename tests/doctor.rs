//! `mewkit doctor`

mod common;

use common::{Scratch, assert_has};
use serde_json::{Value, json};

const CLAUDE: &str = ".claude/settings.json";
const CODEX: &str = ".codex/hooks.json";
const GEMINI: &str = ".gemini/settings.json";

fn set_up(hosts: &str) -> Scratch {
    let project = Scratch::new();
    project.mewkit(&["init", "--host", hosts]).ok();
    project
}

/// Every check with this status, as `message (fix)` lines. The exit code must agree with them.
fn findings(project: &Scratch, status: &str) -> String {
    let output = project.mewkit(&["doctor", "--state", "--json"]);
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    let checks = report["checks"].as_array().unwrap();
    let is_ok = checks.iter().all(|check| check["status"] != "fail");
    assert_eq!((&report["ok"], output.code), (&json!(is_ok), i32::from(!is_ok)));
    assert!(checks.iter().all(|check| (check["status"] == "pass") == check["fix"].is_null()), "{report}");
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let line = |check: &Value| format!("{} ({})\n", text(&check["message"]), text(&check["fix"]));
    checks.iter().filter(|check| check["status"] == status).map(line).collect()
}

fn edit_json(project: &Scratch, file: &str, edit: impl FnOnce(&mut Value)) {
    let mut value = project.read_json(file);
    edit(&mut value);
    project.write(file, value.to_string());
}

#[test]
fn a_new_project_fails_until_init_has_run() {
    let project = Scratch::new();
    assert_has(
        &project.mewkit(&["doctor"]).failed(),
        &["FAIL", "`mewkit guard`", "fix: run `mewkit init --host claude`"],
    );
    project.mewkit(&["init", "--host", "claude,codex,gemini"]).ok();
    assert_eq!(findings(&project, "fail"), "");
    assert_eq!(findings(&project, "pass").matches("guard refused a test read").count(), 3);
}

#[test]
fn a_missing_narrowed_or_doubled_hook_fails_and_init_mends_it() {
    let project = set_up("claude");
    edit_json(&project, CLAUDE, |settings| {
        let hooks = &mut settings["hooks"];
        hooks["PreToolUse"][0]["matcher"] = "Bash".into();
        hooks["SessionEnd"] = json!([]);
        hooks["Stop"] = json!([hooks["Stop"][0], hooks["Stop"][1], hooks["Stop"][1]]);
    });
    project.manifest("{ name = 'mine', on = 'PreCompact' }").handler("mine", "");
    let expected = ["guard` for every PreToolUse", "run` for every SessionEnd, PreCompact", "just once for each Stop"];
    assert_has(&findings(&project, "fail"), &expected);
    project.mewkit(&["init"]).ok();
    assert_eq!(findings(&project, "fail"), "");
}

#[cfg(unix)]
#[test]
fn another_mewkit_on_path_fails_and_so_does_its_guard() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let mut project = set_up("claude");
    let launcher = "lib/node_modules/mewkit/cli.js";
    project.write(launcher, "#!/bin/sh\necho Usage\n").write("bin/other", "");
    std::fs::set_permissions(project.path(launcher), PermissionsExt::from_mode(0o755)).unwrap();
    symlink(project.path(launcher), project.path("bin/mewkit")).unwrap();
    project.set("PATH", &format!("{}:/bin", project.path("bin").display()));
    assert_has(&findings(&project, "fail"), &["MeowKit's npm command", "npm uninstall", "let a test read"]);

    std::fs::remove_file(project.path("bin/mewkit")).unwrap();
    for (script, what) in [
        ("#!/bin/sh\n: node ../node_modules/mewkit/cli.js\n", "MeowKit's npm command"),
        ("#!/usr/bin/env node\n", "starts Node at every call"),
        ("#!/bin/sh\n: npx mewkit-hooks\n", "starts Node at every call"),
        ("#!/bin/sh\n: inode\n", "another program"),
    ] {
        project.write("bin/mewkit", script);
        std::fs::set_permissions(project.path("bin/mewkit"), PermissionsExt::from_mode(0o755)).unwrap();
        assert_has(&findings(&project, "fail"), &[what]);
    }

    std::fs::remove_file(project.path("bin/mewkit")).unwrap();
    assert_has(&findings(&project, "fail"), &["is not on PATH", "let a test read"]);
    std::fs::copy(common::BINARY, project.path("bin/mewkit")).unwrap();
    assert_has(&findings(&project, "pass"), &["on PATH is this program"]);
}

#[test]
fn a_registration_that_lacks_a_needed_hook_is_told_to_the_user_at_the_start() {
    let project = Scratch::new();
    let start = project.payload("SessionStart", json!({ "source": "startup" }));
    assert_eq!(project.run(&start).notice(), "", "the hooks may be in the user's own settings");
    project.mewkit(&["init"]).ok();
    assert_eq!(project.run(&start).notice(), "");
    edit_json(&project, CLAUDE, |settings| settings["hooks"]["Stop"] = json!([]));
    let reply = project.run(&start);
    assert_has(reply.notice(), &[CLAUDE, "mewkit init --host claude"]);
    assert!(!reply.context().contains("lacks hooks") && project.guard(&start).notice().is_empty());
}

#[test]
fn in_a_subdirectory_the_hosts_that_would_load_no_hooks_are_named() {
    let project = set_up("claude,codex,gemini");
    project.write("api/app.py", "");
    let doctor = common::start(project.program(common::BINARY).arg("doctor").current_dir(project.path("api")));
    let said = common::finish(doctor, "").ok();
    assert_has(&said, &["Claude Code loads no hooks when started here, in api", "Gemini CLI loads no hooks"]);
    assert!(!said.contains("Codex loads") && !findings(&project, "warn").contains("loads no hooks"), "{said}");
}

#[test]
fn a_guard_that_allows_everything_fails() {
    let project = set_up("gemini");
    project.write(".meowkit.config.json", r#"{"guards": {"privacy": {"allow": ["**"]}}}"#);
    assert_has(&findings(&project, "fail"), &["let a test read of a private key through", "guards.privacy.allow"]);
}

#[test]
fn settings_that_a_host_would_ignore_fail() {
    for (host, file, opening, cause) in [
        ("claude", CLAUDE, "{ // note\n", "a comment"),
        ("claude", CLAUDE, "{ \"a\": [1,],", "a trailing comma"),
        ("claude", CLAUDE, "{ \"disableAllHooks\": true,", "disableAllHooks is true"),
        ("claude", CLAUDE, "{ \"hooks\": {},", "`hooks` twice"),
        ("claude", CLAUDE, "{ \"permissions\": { \"deny\": \"Read\" },", "`permissions.deny` that is not a list"),
        ("claude", CLAUDE, "{ \"env\": { \"PATH\": \"/nowhere:$PATH\" },", "env.PATH in"),
        ("claude", CLAUDE, "{{", "not valid JSON"),
        ("codex", CODEX, "{ \"version\": 1,", "the key `version`"),
        ("codex", CODEX, "\u{feff}{", "a byte-order mark"),
        ("gemini", GEMINI, "{ \"hooksConfig\": { \"enabled\": false },", "hooksConfig.enabled is false"),
    ] {
        let project = set_up(host);
        project.write(file, project.read(file).replacen('{', opening, 1));
        assert_has(&findings(&project, "fail"), &[file, cause]);
    }
    let project = set_up("claude");
    project.write("../home/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    assert_has(&findings(&project, "fail"), &["~/.claude/settings.json"]);
    project.write(".claude/settings.local.json", r#"{"disableAllHooks": false}"#);
    assert_eq!(findings(&project, "fail"), "");
}

#[test]
fn an_entry_that_cannot_refuse_fails_and_init_mends_it() {
    for (host, file, field, value, cause) in [
        ("claude", CLAUDE, "async", json!(true), "is async"),
        ("claude", CLAUDE, "type", json!(null), "lacks `\"type\""),
        ("claude", CLAUDE, "shell", json!("powershell"), "`shell`"),
        ("claude", CLAUDE, "timeout", json!("30"), "`timeout`"),
        ("codex", CODEX, "async", json!(true), "is async"),
        ("codex", CODEX, "timeout", json!(1.5), "whole seconds"),
        ("gemini", GEMINI, "timeout", json!(30), "milliseconds"),
    ] {
        let (project, event) = (set_up(host), if host == "gemini" { "BeforeTool" } else { "PreToolUse" });
        let sound = project.read_json(file);
        edit_json(&project, file, |settings| settings["hooks"][event][0]["hooks"][0][field] = value);
        assert_has(&findings(&project, "fail"), &[file, event, cause]);
        project.mewkit(&["init"]).ok();
        assert_eq!(project.read_json(file), sound);
    }
}

#[test]
fn a_malformed_hook_of_the_users_fails_where_it_takes_the_guard_with_it() {
    for (host, file, event, is_fatal) in
        [("claude", CLAUDE, "PreToolUse", true), ("claude", CLAUDE, "Stop", false), ("codex", CODEX, "Stop", true)]
    {
        let (project, group) = (set_up(host), json!({ "hooks": [{ "command": "true" }] }));
        edit_json(&project, file, |settings| settings["hooks"][event].as_array_mut().unwrap().push(group));
        assert_eq!(findings(&project, "fail").contains("a hook without a `type`"), is_fatal);
    }
}

#[test]
fn hooks_that_are_switched_off_fail_wherever_the_setting_is() {
    let command = &set_up("gemini").read_json(".gemini/settings.json")["hooks"]["BeforeTool"][0]["hooks"][0]["command"];
    let disabled = &*json!({ "hooksConfig": { "disabled": [command] } }).to_string();
    for (host, variable, file, content, cause) in [
        ("claude", "CLAUDE_CONFIG_DIR", "moved/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("claude", "CLAUDE_CONFIG_DIR", "moved/settings.json", r#"{"env": {"PATH": "/none"}}"#, "let a test read"),
        ("codex", "CODEX_HOME", "moved/config.toml", "[features]\nhooks = false", "features.hooks is false"),
        ("codex", "CODEX_HOME", ".codex/config.toml", "features.codex_hooks = false", "codex_hooks is false"),
        ("gemini", "GEMINI_CLI_HOME", "moved/.gemini/settings.json", disabled, "lists mewkit's hook for BeforeTool"),
    ] {
        let mut project = set_up(host);
        let moved = project.path("moved");
        project.set(variable, moved.to_str().unwrap()).write(file, content);
        assert_has(&findings(&project, "fail"), &[file, cause]);
    }
    let project = set_up("gemini");
    edit_json(&project, GEMINI, |settings| settings["hooksConfig"] = json!({ "disabled": ["guard"] }));
    assert_eq!(findings(&project, "fail"), "");
    edit_json(&project, GEMINI, |settings| settings["hooks"]["BeforeTool"][0]["hooks"][0]["name"] = "guard".into());
    assert_has(&findings(&project, "fail"), &["hooksConfig.disabled"]);
}

#[test]
fn a_hidden_config_file_is_named_if_it_sets_anything_else() {
    let project = set_up("claude");
    project.write(".meowkit/config.json", r#"{"project": {"description": "shop"}, "features": {"memory": true}}"#);
    assert_eq!(findings(&project, "warn"), "");
    for file in [".meowkit/config.json", ".claude/meowkit.config.json"] {
        project.write(file, r#"{"features": {"memory": false}}"#);
        assert_has(&findings(&project, "warn"), &[&format!(".meowkit.config.json hides {file}"), "features.memory"]);
    }
}

#[test]
fn a_cost_log_that_cannot_be_used_fails() {
    let project = set_up("claude");
    for (content, is_sound) in [("[{", false), ("{}", false), ("3", false), (r#"{"entries": [{}]}"#, true)] {
        project.write(".meowkit/telemetry/cost-log.json", content);
        assert_eq!(findings(&project, "fail").contains("cost-log.json"), !is_sound, "{content}");
    }
}

/// That the real Codex and doctor agree on a trusted hook is tested in tests/hosts.
#[test]
fn codex_must_trust_the_project_and_each_hook() {
    let project = set_up("codex");
    let config = |content: &str| project.write("../home/.codex/config.toml", content);
    assert_has(&findings(&project, "warn"), &["not used Codex yet"]);
    assert_has(&findings(config("model = 'x'"), "fail"), &["does not trust this project"]);
    let trusted = format!("[projects.'{}']\ntrust_level = 'trusted'\n", project.root.display());
    assert_has(&findings(config(&trusted), "fail"), &["skips those silently", "start `codex`"]);
    let broken = findings(config("key = sk-hidden"), "fail");
    assert!(broken.contains("config.toml") && !broken.contains("sk-hidden"), "{broken}");
}

#[test]
fn faults_in_the_manifest_scripts_config_and_dotenv_are_named() {
    let project = set_up("claude");
    project.manifest("{ name = 'a', on = 'Stop' }, { name = 'b', on = 'Stop', tool = 'x' }");
    project.write(".claude/hooks/a.lua", "return function(").handler("stray", "");
    project.write(".meowkit.config.json", "{").write(".claude/.env", "A=1\nTOKEN='hidden words\nMEOWKIT_TDD=perhaps\n");
    let failures = findings(&project, "fail");
    assert_has(&failures, &["a.lua:1", "`tools`", ".meowkit.config.json", ".claude/.env line 2", "MEOWKIT_TDD"]);
    assert!(!failures.contains("hidden"));
    assert_has(&findings(&project, "warn"), &["stray.lua never runs"]);
}

#[test]
fn a_dotenv_value_that_is_outranked_is_named_but_not_shown() {
    let mut project = set_up("claude");
    project.write(".claude/.env", "MEOWKIT_LOOP_DETECT=off\nSAME=1\nSHELL_SET=hidden\nTWICE=hidden\nFREE=1\n");
    project.set("SHELL_SET", "other").write(".meowkit/.env", "TWICE=other\n");
    edit_json(&project, CLAUDE, |settings| settings["env"] = json!({ "MEOWKIT_LOOP_DETECT": "on", "SAME": "1" }));
    let warnings = findings(&project, "warn");
    let expected = [
        "MEOWKIT_LOOP_DETECT in .claude/.env has no effect: the `env` block of .claude/settings.json",
        "SHELL_SET in .claude/.env has no effect: the environment",
        "TWICE in .claude/.env has no effect: .meowkit/.env",
    ];
    assert_has(&warnings, &expected);
    assert!(warnings.lines().count() == 3 && !warnings.contains("hidden"), "{warnings}");
}

#[test]
fn state_is_checked_only_on_request() {
    let project = set_up("claude");
    project.write(".meowkit/memory/fixes.json", "{,").write(".meowkit/cache", "a file");
    project.mewkit(&["doctor"]).ok();
    assert_has(&findings(&project, "fail"), &["fixes", "cannot write in .meowkit/cache"]);
    assert_eq!(project.read(".meowkit/memory/fixes.json"), "{,");
}

#[test]
fn checkers_are_listed_for_the_languages_in_the_project() {
    let project = set_up("claude");
    project.write("data.json", "{}").write("main.zig", "");
    let checker = "{ files = { '**/*.zig' }, argv = { 'no-such-zig', '{file}' } }";
    project.manifest(&format!("{{ name = 'build-verify', options = {{ checkers = {{ zig = {checker} }} }} }}"));
    assert_has(&findings(&project, "warn"), &["zig cannot check edits: no-such-zig is not installed"]);
    let passed = findings(&project, "pass");
    assert!(passed.contains("json: built in") && !passed.contains("cargo"), "{passed}");

    project.manifest("{ name = 'build-verify', enabled = false }");
    assert_has(&findings(&project, "pass"), &["build-verify is off"]);
}

#[test]
fn a_forbid_entry_that_cannot_work_fails() {
    let project = set_up("claude");
    for (fields, problem) in [
        ("on = 'Change', options = { regex = { '^', 'a(' } }", "unclosed group"),
        ("on = 'Change', options = { txt = 'a' }", "unknown option `txt`"),
        ("on = 'Change', options = { command = 'sudo' }", "give it `text` or `regex`"),
        ("on = 'Change'", "give it `text` or `regex`"),
    ] {
        project.manifest(&format!("{{ name = 'rule', script = 'forbid', {fields} }}"));
        assert_has(&findings(&project, "fail"), &["rule: ", problem]);
    }
    project.manifest(
        "{ name = 'a', script = 'forbid', on = { 'Change', 'PreToolUse' }, options = { regex = 'a+', command = 'sudo' } },
         { name = 'b', script = 'forbid', on = 'Change', options = { regex = '(' }, enabled = false }",
    );
    assert_eq!(findings(&project, "fail"), "");
}
