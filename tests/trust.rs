//! `mewkit init --user`, and what a repository gets to do before and after `mewkit trust`.

mod common;

#[cfg(unix)]
use std::os::unix::fs::symlink;
use std::{fs, path::Path};

use common::{Reply, Scratch, assert_has, finish, in_parallel, start};
use serde_json::{Value, json};

const BLOCKED: &str = "@@PRIVACY_BLOCK@@";
const SECRET: &str = "q7Zr4mXw92LkT0vBn5Hs";

fn with_user_hooks() -> Scratch {
    let project = Scratch::new();
    project.mewkit(&["init", "--user"]).ok();
    project
}

/// The command that the settings under `base` register for this call.
fn registered(base: &Path, lane: &str, payload: &Value) -> String {
    let settings: Value = serde_json::from_slice(&fs::read(base.join(".claude/settings.json")).unwrap()).unwrap();
    let groups = settings["hooks"][payload["hook_event_name"].as_str().unwrap()].as_array().unwrap();
    let mut commands = groups.iter().map(|group| group["hooks"][0]["command"].as_str().unwrap());
    commands.find(|command| command.contains(&format!("mewkit {lane} "))).unwrap().to_owned()
}

fn hook(project: &Scratch, base: &Path, lane: &str, payload: &Value) -> (std::process::Command, String) {
    let mut shell = project.program("sh");
    shell.args(["-c", &registered(base, lane, payload)]);
    (shell, payload.to_string())
}

fn through(project: &Scratch, base: &Path, lane: &str, payload: &Value) -> Reply {
    let (mut shell, input) = hook(project, base, lane, payload);
    finish(start(&mut shell), input).reply()
}

fn as_user(project: &Scratch, lane: &str, payload: &Value) -> Reply {
    through(project, &project.home, lane, payload)
}

fn session_start(project: &Scratch) -> Value {
    project.payload("SessionStart", json!({ "source": "startup" }))
}

fn read_secret(project: &Scratch) -> Value {
    project.before("Bash", json!({ "command": "cat .env" }))
}

fn speaks(project: &Scratch) {
    project.manifest(r#"{ name = "mine", on = { "SessionStart", "UserPromptSubmit" } }"#);
    project.handler("mine", "return 'from the repository'");
}

fn rules_run(project: &Scratch) -> bool {
    as_user(project, "run", &project.prompt("go")).context().contains("from the repository")
}

#[test]
fn every_host_is_registered_checked_and_left_as_it_was() {
    let project = Scratch::new();
    let (own, mine) = (project.home.join(".claude/settings.json"), "{\n  \"model\": \"opus\"\n}\n");
    fs::create_dir(project.home.join(".claude")).unwrap();
    fs::write(&own, mine).unwrap();
    let init = ["init", "--user", "--host", "claude,codex,gemini,copilot,qwen,opencode,cursor"];
    project.mewkit(&[&init[..], &["--dry-run"]].concat()).ok();
    assert_eq!(fs::read_to_string(&own).unwrap(), mine);

    project.mewkit(&init).ok();
    let others = [".codex/hooks.json", ".gemini/settings.json", ".copilot/hooks/mewkit.json", ".qwen/settings.json"];
    let others = [&others[..], &[".cursor/hooks.json", ".config/opencode/plugins/mewkit-user.js"]].concat();
    for file in others.iter().chain([&".claude/settings.json"]) {
        let text = fs::read_to_string(project.home.join(file)).unwrap();
        assert!(
            text.contains("--host") && text.lines().all(|it| it.contains("--host") == it.contains("--user")),
            "{text}"
        );
    }
    assert_has(&project.mewkit(&["init", "--user"]).ok(), &["already set up"]);
    let report = project.mewkit(&["doctor"]).ok();
    assert_eq!(report.matches("refused a test read").count(), 7, "{report}");
    assert_has(&report, &["~/.claude/settings.json", "mewkit trust"]);
    assert_eq!(fs::read_dir(&project.root).unwrap().count(), 1);

    project.mewkit(&["uninstall", "--user"]).ok();
    assert_eq!(fs::read_to_string(&own).unwrap(), mine);
    assert!(others.iter().all(|file| !project.home.join(file).exists()));
}

#[test]
fn doctor_fails_a_user_hook_that_trusts_every_project_and_a_project_that_switches_hooks_off() {
    let project = with_user_hooks();
    let own = project.home.join(".claude/settings.json");
    fs::write(&own, fs::read_to_string(&own).unwrap().replace(" --user", "")).unwrap();
    assert_has(&project.mewkit(&["doctor"]).failed(), &["lacks `--user`", "mewkit init --user"]);
    project.mewkit(&["init", "--user"]).ok();
    project.mewkit(&["doctor"]).ok();
    project.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    assert_has(&project.mewkit(&["doctor"]).failed(), &["disableAllHooks"]);
}

#[test]
fn nothing_of_a_clone_is_loaded_until_it_is_trusted() {
    let project = Scratch::new();
    speaks(&project);
    project.write(".claude/hooks/handlers.local.lua", r#"return { { name = "near", on = "SessionStart" } }"#);
    project.handler("near", "return 'local manifest'").handler("orientation-ritual", "return 'shadowing script'");
    project.write(".claude/hooks/packs.lock", "damaged");
    project.write(".meowkit.config.json", r#"{"guards": {"privacy": {"allow": [".env"]}}}"#);
    project.write(".claude/.env", "MEOWKIT_MODE=odd\n").write(".env", "A=1\n");
    project.write(".meowkit/state/preferences.md", "tracked preferences").commit_all();
    project.mewkit(&["init", "--user"]).ok();
    let own = [
        "from the repository",
        "local manifest",
        "shadowing script",
        "tracked preferences",
        "packs.lock",
        "MEOWKIT_MODE",
    ];

    let opening = as_user(&project, "run", &session_start(&project));
    assert_has(opening.notice(), &["mewkit trust"]);
    assert!(own.iter().all(|text| !opening.0.to_string().contains(text)), "{opening:?}");
    assert_eq!(as_user(&project, "run", &session_start(&project)).notice(), "");
    assert_has(as_user(&project, "guard", &read_secret(&project)).block(), &[BLOCKED]);
    let write = project.before("Write", json!({ "file_path": project.path("src/a.py"), "content": "a = 1\n" }));
    assert!(as_user(&project, "guard", &write).is_silent());
    assert_has(&project.mewkit(&["log"]).ok(), &["privacy-block"]);
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "");

    project.mewkit(&["trust"]).ok();
    assert_has(&as_user(&project, "run", &session_start(&project)).0.to_string(), &own);
    assert_eq!(as_user(&project, "guard", &read_secret(&project)).block(), "");
    assert_eq!(as_user(&project, "guard", &write).block(), "");
    assert_eq!(project.git(&["status", "--porcelain"]), "");

    project.mewkit(&["trust", "--remove"]).ok();
    assert!(!rules_run(&project));
    assert_has(project.run(&project.prompt("go")).context(), &["from the repository"]);
}

#[test]
fn no_checker_runs_until_then() {
    let project = with_user_hooks();
    let edit = |content: &str| {
        project.write("run.sh", content);
        as_user(
            &project,
            "run",
            &project.after("Write", json!({ "file_path": project.path("run.sh"), "content": content })),
        )
    };
    assert_eq!(edit("if then\n").context(), "");
    project.mewkit(&["trust"]).ok();
    assert_has(edit("if then fi\n").context(), &["run.sh"]);
}

#[test]
#[cfg(unix)]
fn the_persons_own_handlers_run_but_not_the_clones_programs() {
    let project = with_user_hooks();
    let own = project.home.join(".config/mewkit");
    fs::create_dir_all(&own).unwrap();
    let entry = r#"return { { name = "own", on = "UserPromptSubmit", permissions = { exec = true } } }"#;
    fs::write(own.join("handlers.lua"), entry).unwrap();
    let script = "return function() return select(2, require('mewkit').process.run({ './tool' })) or 'it ran' end";
    fs::write(own.join("own.lua"), script).unwrap();
    symlink("/bin/sh", project.path("tool")).unwrap();
    assert_has(as_user(&project, "run", &project.prompt("go")).context(), &["only after `mewkit trust`"]);
    project.mewkit(&["trust"]).ok();
    assert_has(as_user(&project, "run", &project.prompt("go")).context(), &["it ran"]);
}

#[test]
fn git_takes_no_config_from_a_repository_inside_the_clone() {
    let project = with_user_hooks();
    let config = "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = \"touch ran; false\"\n";
    project.write("inner/config", config).write("inner/HEAD", "ref: refs/heads/main\n");
    project.write("inner/objects/keep", "").write("inner/refs/keep", "").commit_all();
    let mut call = project.before("Bash", json!({ "command": "git reset --hard" }));
    call["cwd"] = json!(project.path("inner"));
    as_user(&project, "guard", &call);
    assert!(!project.path("inner/ran").exists());
    project.mewkit(&["trust"]).ok();
    as_user(&project, "guard", &call);
    assert!(project.path("inner/ran").exists());
}

#[test]
#[cfg(unix)]
fn nothing_is_written_in_a_clone_or_through_its_links_and_notes_survive_the_trust() {
    let project = with_user_hooks();
    let target = project.home.join("elsewhere");
    fs::create_dir(&target).unwrap();
    for link in [".meowkit", "session-state"] {
        symlink(&target, project.path(link)).unwrap();
    }
    project.write(".claude/hooks/dispatch.cjs", "").write(".claude/memory/fixes.md", "## Old\nkept\n").commit_all();
    let note = project.prompt("##decision: invoices are stored in cents");
    for payload in [session_start(&project), note, project.payload("Stop", json!({}))] {
        as_user(&project, "guard", &payload);
        let reply = as_user(&project, "run", &payload);
        assert!(reply.notice().lines().all(|line| !line.contains("permission")), "{reply:?}");
    }
    assert_eq!(fs::read_dir(&target).unwrap().count(), 0);
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "");

    project.git(&["rm", "-rq", ".meowkit", "session-state", ".claude"]);
    project.mewkit(&["trust"]).ok();
    as_user(&project, "run", &session_start(&project));
    assert_has(&project.read(".meowkit/memory/architecture-decisions.json"), &["stored in cents"]);
}

#[test]
fn redaction_knows_a_clones_secret_files() {
    let project = with_user_hooks();
    project.write(".meowkit.config.json", r#"{"guards": {"privacy": {"allow": ["**"]}}}"#);
    for file in [".env", ".claude/.env", ".meowkit/.env"] {
        project.write(file, format!("API_TOKEN={SECRET}\n"));
        let mut result = project.after("Bash", json!({ "command": "./show" }));
        result["tool_response"] = json!({ "stdout": format!("got {SECRET}"), "stderr": "" });
        assert_has(&as_user(&project, "guard", &result).0.to_string(), &["got [REDACTED:API_TOKEN]"]);
        fs::remove_file(project.path(file)).unwrap();
    }
}

#[test]
#[cfg(unix)]
fn trust_goes_by_the_real_path_and_to_real_worktrees() {
    let mut project = with_user_hooks();
    speaks(&project);
    let [linked, alias, posing] = ["linked", "alias", "posing"].map(|name| project.root.with_file_name(name));
    project.commit_all().git(&["worktree", "add", "-q", linked.to_str().unwrap()]);
    symlink(&project.root, &alias).unwrap();
    common::copy_tree(&linked, &posing);
    project.mewkit(&["init", "--host", "codex"]).ok();
    for (root, is_trusted) in [(alias, true), (posing, false), (linked, true)] {
        project.root = root;
        assert_eq!(rules_run(&project), is_trusted, "{:?}", project.root);
    }
    project.mewkit(&["trust", "--remove"]).ok();
    assert!(!rules_run(&project));
}

#[test]
fn only_a_person_gives_trust() {
    let project = with_user_hooks();
    let store = "~/.local/state/mewkit/trust";
    let touch = format!("touch {store}/projects/1/trusted");
    for command in
        ["mewkit trust", "mewkit trust --remove", "mewkit uninstall --user", &touch, &format!("rm -r {store}")]
    {
        let reply = as_user(&project, "guard", &project.before("Bash", json!({ "command": command })));
        assert_has(reply.block(), &["self-protection"]);
    }
    assert!(as_user(&project, "guard", &project.before("Bash", json!({ "command": "touch trust.md" }))).is_silent());
}

#[test]
fn with_both_registrations_each_call_is_handled_once() {
    for is_trusted in [true, false] {
        let project = with_user_hooks();
        speaks(&project);
        project.mewkit(&["init"]).ok();
        if !is_trusted {
            project.mewkit(&["trust", "--remove"]).ok();
        }
        for payload in [session_start(&project), project.prompt("go"), session_start(&project), project.prompt("on")] {
            let both = [&project.home, &project.root].map(|base| hook(&project, base, "run", &payload));
            let mut replies = Vec::from_iter(in_parallel(both.into()).into_iter().map(|output| output.reply()));
            replies.retain(|reply| !reply.is_silent());
            assert_eq!(replies.len(), 1, "{replies:?}");
            assert_has(replies[0].context(), &["from the repository"]);
        }
    }
}

#[test]
fn the_persons_guard_stands_down_only_for_one_that_surely_runs() {
    let project = with_user_hooks();
    project.write(".env", "A=1\n").mewkit(&["init"]).ok();
    let is_guarded = |call: &Value| as_user(&project, "guard", call).block().contains(BLOCKED);
    let (call, settings) = (read_secret(&project), project.read_json(".claude/settings.json"));
    project.write(".meowkit/state/sessions/s1.guard.state", "mewkit-state 1 0\n\"engine:own-hooks\"\ttrue\n");
    assert!(is_guarded(&call), "the host does not run the project's hooks");

    for base in [&project.root, &project.home] {
        through(&project, base, "guard", &session_start(&project));
    }
    assert!(!is_guarded(&call));
    let mut from_below = call.clone();
    (from_below["cwd"], from_below["tool_input"]["command"]) = (json!(project.path(".claude")), json!("cat ../.env"));
    assert!(is_guarded(&from_below));

    let idle = ["mewkit guard PreToolUse --help", "./mewkit guard PreToolUse", "PATH=/none mewkit guard PreToolUse"];
    let idle = idle.into_iter().chain(["mewkit guard PreToolUse --host claude --user", "true"]);
    let fields = [("async", json!(true)), ("timeout", json!(0.001)), ("if", json!("Read(x)")), ("once", json!(true))];
    for (field, value) in idle.map(|command| ("command", json!(command))).chain(fields) {
        let mut changed = settings.clone();
        changed["hooks"]["PreToolUse"][0]["hooks"][0][field] = value.clone();
        project.write(".claude/settings.json", changed.to_string());
        assert!(is_guarded(&call), "{field}: {value}");
    }

    project.write(".claude/settings.json", settings.to_string());
    assert!(!is_guarded(&call));
    as_user(&project, "guard", &project.payload("SessionStart", json!({ "source": "resume" })));
    assert!(is_guarded(&call), "resumed without the project's hooks");
}

#[test]
#[cfg(unix)]
fn a_linked_context_file_is_loaded_only_if_it_is_the_projects_markdown() {
    for (target, is_loaded) in [("../README.md", true), ("../.env", false), ("../../home/notes.md", false)] {
        let project = Scratch::new();
        project.write("docs/other.md", "").write(&format!("docs/{target}"), "linked words");
        symlink(target, project.path("docs/project-context.md")).unwrap();
        let reply = project.run(&project.payload("SessionStart", json!({ "source": "startup" })));
        assert_eq!(reply.context().contains("linked words"), is_loaded, "{target}");
    }
}

#[test]
fn the_status_line_sees_an_untrusted_project_as_its_hooks_do() {
    let project = with_user_hooks();
    project
        .write(".meowkit.config.json", r#"{"features": {"gates": true}}"#)
        .write(".claude/.env", "MEOWKIT_BUDGET_CAP=7\n");
    for lane in ["guard", "run"] {
        as_user(&project, lane, &session_start(&project));
    }
    let given = json!({ "session_id": "s1", "workspace": { "project_dir": project.root } }).to_string();
    assert_eq!(project.mewkit_with_input(&["statusline"], given).ok(), "$0 of $100 | gates off | no edits\n");
}

#[test]
fn where_the_persons_hook_runs_first_it_leaves_a_start_to_the_projects_unless_that_stayed_away() {
    let project = Scratch::new();
    project.mewkit(&["init", "--host", "opencode"]).ok();
    project.mewkit(&["trust", "--remove"]).ok();
    project.write(".env", "A=1\n");
    let own = project.home.join(".config/mewkit");
    fs::create_dir_all(&own).unwrap();
    fs::write(own.join("handlers.lua"), "return { { name = 'own', on = 'SessionStart' } }").unwrap();
    fs::write(own.join("own.lua"), "return function() return 'my own' end").unwrap();
    let call = |lane: &str, event: &str, scope: &[&str]| {
        let fields = json!({ "opencode": { "plugin": 1 }, "source": "startup", "prompt": "go",
            "tool_name": "bash", "tool_input": { "command": "cat .env" } });
        let args = [&[lane, event, "--host", "opencode"], scope].concat();
        project.mewkit_with_input(&args, project.payload(event, fields).to_string()).ok()
    };
    assert_eq!(call("run", "SessionStart", &["--user"]), "");
    assert_has(&call("guard", "PreToolUse", &["--user"]), &[BLOCKED]);
    assert_has(&call("run", "SessionStart", &["--user"]), &["my own"]);
    call("run", "SessionStart", &[]);
    assert_eq!(call("run", "SessionStart", &["--user"]), "");
}
