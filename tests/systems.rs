//! The main jobs, and all that differs between systems. `.ci/checks/other-systems` runs these under wine and qemu.

mod common;

use std::{fs, thread, time::Duration};

use common::{Reply, Scratch, assert_has, await_detached, in_parallel};
use serde_json::json;

const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));
const VALUE: &str = "q7Lm2Vx9Tz4Kp8Rw";

fn project() -> Scratch {
    let project = Scratch::new();
    project.write(".meowkit.config.json", r#"{ "features": { "gates": false } }"#);
    project.write(".gitignore", ".env\n*.log\n").write(".env", format!("API_KEY={VALUE}\n")).write("src/a.ts", "old");
    project
}

/// The root as hosts, shells and the system itself write it.
fn spellings(project: &Scratch) -> Vec<String> {
    let root = project.root.to_str().unwrap();
    let mut all = vec![root.to_owned()];
    all.extend(IGNORES_CASE.then(|| root.replace("my app", "MY APP")));
    if cfg!(windows) {
        let (drive, rest, native) = (root[..1].to_lowercase(), &root[2..], root.replace('/', "\\"));
        all.extend([format!("/{drive}{rest}"), format!("/{drive}:{rest}"), format!(r"\\?\{native}"), native]);
    }
    all
}

fn shell(project: &Scratch, command: &str) -> Reply {
    project.guard(&project.before("Bash", json!({ "command": command })))
}

/// The value of a Lua expression, in a handler that sees the call `tool` and may write in `out/`.
fn seen(project: &Scratch, tool: &str, input: serde_json::Value, expression: &str) -> String {
    project.manifest("{ name = 'spy', on = 'PreToolUse', permissions = { write = { 'out/**' } } }");
    project.handler("spy", &format!("return {{ block = tostring({expression}) }}"));
    project.run(&project.before(tool, input)).block().to_owned()
}

fn value(project: &Scratch, expression: &str) -> String {
    seen(project, "Read", json!({ "file_path": "src/a.ts" }), expression)
}

#[test]
fn init_registers_the_same_commands_on_every_system_and_a_guard_refuses() {
    let project = project();
    for host in ["claude", "codex", "gemini"] {
        project.mewkit(&["init", "--host", host]).ok();
    }
    assert_has(&project.read(".claude/settings.json"), &["command -v mewkit", "mewkit guard PreToolUse"]);
    assert_has(&project.read(".codex/hooks.json"), &["command -v mewkit", "commandWindows"]);
    assert_has(&project.read(".gemini/settings.json"), &["command -v mewkit", "Get-Command mewkit"]);
    assert_has(shell(&project, "cat .env").block(), &["PRIVACY"]);
    assert!(shell(&project, "cat src/a.ts").is_silent());
}

#[test]
fn a_projects_rule_sees_one_path_however_it_is_spelt() {
    let project = project();
    project.manifest("{ name = 'frozen', on = 'PreToolUse', paths = 'src/**' }");
    project.handler("frozen", "return { block = event.edits[1].path .. ' ' .. event.edits[1].file }");
    let expected = format!("src/a.ts {}", project.path("src/a.ts").display());
    for root in spellings(&project) {
        let file = format!("{root}{}src{0}a.ts", if root.contains('\\') { '\\' } else { '/' });
        let commands = [format!("echo > '{file}'"), format!("cd '{root}' && sed -i s/a/b/ src/*.ts")];
        let mut calls = Vec::from(commands.map(|command| project.before("Bash", json!({ "command": command }))));
        calls.push(project.before("Write", json!({ "file_path": file, "content": "" })));
        for call in calls {
            assert_eq!(project.run(&call).block(), expected, "{call}");
        }
        let mut from_there = project.before("Write", json!({ "file_path": "src/a.ts", "content": "" }));
        from_there["cwd"] = root.as_str().into();
        assert_has(project.run(&from_there).block(), &["src/a.ts "]);
        assert_has(shell(&project, &format!("cat '{root}'/.e*")).block(), &["PRIVACY"]);
    }
}

#[test]
fn scripts_get_paths_that_they_can_compare() {
    let project = project();
    assert_eq!(value(&project, "mewkit.fs.realpath('src/a.ts')"), project.path("src/a.ts").to_str().unwrap());
    for root in spellings(&project) {
        assert_eq!(value(&project, &format!("mewkit.path.within([[{root}]], event.reads[1])")), "src/a.ts", "{root}");
        let joined = format!("mewkit.fs.read(mewkit.path.join(event.cwd, [[{root}]], 'src', 'a.ts'))");
        assert_eq!(value(&project, &joined), "old", "{root}");
    }
}

#[test]
fn letter_case_counts_only_where_the_system_minds_it() {
    let project = project();
    let write = |path: &str| project.before("Write", json!({ "file_path": path, "content": "" }));
    project.manifest("{ name = 'frozen', on = 'PreToolUse', paths = 'src/**' }");
    project.handler("frozen", "return { block = event.edits[1].path }");
    assert_eq!(project.run(&write("SRC/new.ts")).block().to_lowercase(), if IGNORES_CASE { "src/new.ts" } else { "" });
    assert_eq!(value(&project, "(pcall(mewkit.fs.write, 'OUT/a', ''))"), IGNORES_CASE.to_string());
    assert_eq!(!shell(&project, "RM.Exe -rf .git").ask().is_empty(), IGNORES_CASE);
    let program = |line| value(&project, &format!("mewkit.shell.parse('{line}').commands[1].program"));
    assert_eq!(
        [program("Git status"), program("Remove-Item a")],
        [if IGNORES_CASE { "git" } else { "Git" }, "Remove-Item"]
    );
    // The guards take no chance, since any disk may ignore case.
    assert_has(project.guard(&write(".MeowKit/State/a")).block(), &["self-protection"]);
    assert_has(shell(&project, "cat .ENV").block(), &["PRIVACY"]);
}

/// Windows lets few users make a link, and Git Bash's `ln` copies.
#[test]
#[cfg(unix)]
fn the_plan_gate_follows_a_link_from_a_free_path_to_source() {
    let project = project();
    project.write(".meowkit.config.json", r#"{ "features": { "gates": true } }"#);
    let write = || project.guard(&project.before("Write", json!({ "file_path": "notes.md", "content": "y" })));
    assert!(write().is_silent());
    std::os::unix::fs::symlink("src/a.ts", project.path("notes.md")).unwrap();
    assert_has(write().block(), &["src/a.ts"]);
}

#[test]
fn nul_is_a_file_only_outside_windows() {
    let edits = seen(&project(), "PowerShell", json!({ "command": "echo a > NUL; echo b > $null" }), "#event.edits");
    assert_eq!(edits, if cfg!(windows) { "0" } else { "1" });
}

#[test]
fn a_tilde_is_the_home_directory_by_whichever_variable_the_system_sets() {
    let project = project();
    project.write(".meowkit.config.json", r#"{ "guards": { "privacy": { "deny": ["~/diary/*"] } } }"#);
    project.write("../home/diary/a.txt", "");
    let mut guard = project.command(&["guard", "PreToolUse"]);
    if cfg!(windows) {
        guard.env_remove("HOME").env("USERPROFILE", project.home.to_str().unwrap().replace('/', "\\"));
    }
    let call = project.before("Read", json!({ "file_path": "~/diary/a.txt" }));
    assert_has(common::finish(common::start(&mut guard), call.to_string()).reply().block(), &["guards.privacy.deny"]);
}

#[test]
fn parallel_hooks_replace_a_file_that_they_also_read() {
    let project = project();
    project.manifest("{ name = 'count', on = 'UserPromptSubmit', timeout = 60, permissions = { write = { 'n' } } }");
    let add_one = "assert(mewkit.fs.update('n', function(old) return tostring((tonumber(old) or 0) + 1) end))";
    project.handler("count", &format!("for _ = 1, 3 do mewkit.fs.read('n') {add_one} end"));
    let jobs = (0..4).map(|_| (project.command(&["run", "UserPromptSubmit"]), project.prompt("go").to_string()));
    in_parallel(jobs.collect()).into_iter().for_each(|output| assert_eq!(output.reply().notice(), ""));
    assert_eq!(project.read("n"), "12");
}

#[test]
fn undo_takes_back_a_turn_from_a_private_store() {
    let project = project();
    project.write("gone/deep/b.txt", "b\r\n").write("readme.md", "r").write("sealed", "s");
    let set_read_only = |read_only| {
        let mut permissions = project.path("sealed").metadata().unwrap().permissions();
        permissions.set_readonly(read_only);
        fs::set_permissions(project.path("sealed"), permissions).unwrap();
    };
    project.guard(&project.prompt("Tidy up"));
    assert!(shell(&project, "./tidy").is_silent());
    project.write("src/a.ts", "new").write("made/c.txt", "c").write("sealed", "changed");
    set_read_only(true);
    fs::remove_dir_all(project.path("gone")).unwrap();
    fs::rename(project.path("readme.md"), project.path("README.md")).unwrap();
    project.guard(&project.after("Bash", json!({ "command": "./tidy" })));
    project.guard(&project.payload("Stop", json!({})));

    project.mewkit(&["undo", "--yes"]).ok();
    assert_eq!(["src/a.ts", "gone/deep/b.txt", "sealed"].map(|path| project.read(path)), ["old", "b\r\n", "s"]);
    assert!(!project.path("sealed").metadata().unwrap().permissions().readonly());
    let names = Vec::from_iter(fs::read_dir(&project.root).unwrap().map(|entry| entry.unwrap().file_name()));
    assert_eq!(["readme.md", "README.md", "made"].map(|name| names.contains(&name.into())), [true, false, false]);
    let store = project.stores()[0].join("store.db");
    assert_has(project.guard(&project.before("Read", json!({ "file_path": store }))).block(), &["snapshots"]);
}

#[test]
fn snapshots_are_kept_where_the_system_keeps_such_data() {
    let mut project = project();
    let local = project.home.join("AppData/Local");
    project.set("LOCALAPPDATA", local.to_str().unwrap());
    project.guard(&project.prompt("Go"));
    shell(&project, "./work");
    assert_eq!((local.join("mewkit/snapshots").exists(), project.stores().is_empty()), (cfg!(windows), cfg!(windows)));
}

#[test]
fn a_secret_is_redacted_or_else_its_printing_is_refused() {
    let mut project = project();
    let mut printed = project.after("Bash", json!({ "command": "make" }));
    printed["tool_response"] = json!({ "stdout": format!("key {VALUE}\r\n"), "stderr": "", "interrupted": false });
    assert_eq!(
        project.guard(&printed).0["hookSpecificOutput"]["updatedToolOutput"]["stdout"],
        "key [REDACTED:API_KEY]\r\n"
    );

    let (env_file, output) = (project.home.join("env.sh"), project.home.join("output"));
    project.set("CLAUDE_ENV_FILE", env_file.to_str().unwrap());
    project.guard(&project.payload("SessionStart", json!({ "source": "startup" })));
    let judged = shell(&project, ". ./.env; echo $API_KEY; false");
    if cfg!(windows) {
        assert!(!env_file.exists());
        return assert_has(judged.block(), &["would print the value of API_KEY"]);
    }
    assert!(judged.is_silent() && env_file.exists());
    fs::write(&output, VALUE).unwrap();
    let appending = fs::File::options().append(true).open(&output).unwrap();
    assert!(project.command(&["mask", "."]).stdout(appending).status().unwrap().success());
    assert_eq!(fs::read_to_string(output).unwrap(), "[REDACTED:API_KEY]");
}

/// The checker ends only once there is a `go.log`, so a hook that waited for it, or for its pipes, would never return.
#[test]
fn a_detached_checker_outlives_the_hook_and_runs_once_at_a_time() {
    let project = project();
    let (file, script, argv) = if cfg!(windows) {
        let lines = "@echo off\r\necho x>>runs.log\r\n:wait\r\nif not exist go.log goto wait\r\necho a.zig:1: bad\r\nexit 1\r\n";
        ("slow.cmd", lines, "'./slow'")
    } else {
        let lines = "echo x >>runs.log; until [ -e go.log ]; do sleep 0.02; done; echo a.zig:1: bad; exit 1";
        ("slow.sh", lines, "'sh', 'slow.sh'")
    };
    let checker = format!("slow = {{ files = {{ '*.zig' }}, argv = {{ {argv} }}, timeout = 600 }}");
    project.write(file, script).write("runs.log", "");
    project.manifest(&format!("{{ name = 'build-verify', options = {{ wait = 0, checkers = {{ {checker} }} }} }}"));
    let edit = |text: &str| {
        project.write("a.zig", text);
        assert_eq!(
            project.run(&project.after("Write", json!({ "file_path": "a.zig", "content": text }))).context(),
            ""
        );
    };
    edit("one");
    let has_begun = |_| {
        thread::sleep(Duration::from_millis(20));
        fs::read(project.path("runs.log")).is_ok_and(|runs| !runs.is_empty())
    };
    assert!((0..3000).any(has_begun));
    edit("two");
    edit("three");
    project.write("go.log", "");
    for queue in fs::read_dir(project.path(".meowkit/state/queues")).unwrap() {
        await_detached(&queue.unwrap().path().join("lock"));
    }
    assert_eq!(project.read("runs.log").lines().count(), 2);
    let later = project.run(&project.after("Read", json!({ "file_path": "a.zig" })));
    assert_has(later.context(), &["slow: 1 error", "a.zig:1"]);
}
