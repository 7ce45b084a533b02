//! The `Change` event under a host, and the rules that need no code.

mod common;

use std::fs;

use common::{Reply, Scratch, assert_has, payloads::recorded};
use serde_json::{Value, json};

/// Tells of every change that it sees, and blocks one that adds BAD.
const RULE: &str = "local seen, bad = {}, nil
  for i, edit in ipairs(event.edits) do
    seen[i] = ('%s %s %s +%s'):format(event.stage, edit.kind, edit.path, edit.added or '')
    bad = bad or (edit.added or ''):find('BAD') and edit.path .. ' is bad'
  end
  return { notify = table.concat(seen, '|'), block = bad }";

fn project() -> Scratch {
    let project = Scratch::new();
    project.manifest(
        "{ name = 'rule', on = 'Change', paths = 'src' }, { name = 'pre-completion-check', enabled = false }",
    );
    project.handler("rule", RULE).write("src/a.txt", "one\n").write("src/old.txt", "BAD\n").commit_all();
    send(&project, &project.payload("SessionStart", json!({ "source": "startup" })));
    send(&project, &project.prompt("go"));
    project
}

fn send(project: &Scratch, payload: &Value) -> Reply {
    project.guard(payload);
    project.run(payload)
}

/// The replies before and after a call that has `effect`.
fn call(project: &Scratch, tool: &str, input: Value, effect: impl FnOnce()) -> [Reply; 2] {
    let before = send(project, &project.before(tool, input.clone()));
    effect();
    [before, send(project, &project.after(tool, input))]
}

fn shell(project: &Scratch, command: &str, path: &str, text: &str) -> [Reply; 2] {
    call(project, "Bash", json!({ "command": command }), || _ = project.write(path, text))
}

fn stop(project: &Scratch) -> Reply {
    send(project, &project.payload("Stop", json!({})))
}

/// How many stops are sent back, and what the user is told with the one that goes through.
fn stops(project: &Scratch) -> (usize, String) {
    let mut replies = (0..9).map(|count| (count, stop(project)));
    replies.find(|(_, reply)| reply.block().is_empty()).map(|(count, it)| (count, it.notice().to_owned())).unwrap()
}

fn allow(project: &Scratch) -> String {
    let prompt = project.prompt("##allow");
    let answer = project.guard(&prompt).notice().to_owned();
    project.run(&prompt);
    answer
}

fn seen(replies: &[Reply; 2]) -> [&str; 2] {
    [replies[0].notice(), replies[1].notice()]
}

#[test]
fn each_change_comes_once_and_as_early_as_its_text_is_known() {
    let project = project();
    let input = json!({ "file_path": "src/b.txt", "content": "b\n" });
    let written = call(&project, "Write", input, || _ = project.write("src/b.txt", "b\n"));
    assert_eq!(seen(&written), ["before write src/b.txt +b\n", ""]);
    let sed = shell(&project, "sed -i s/one/1/ src/a.txt", "src/a.txt", "1\n");
    assert_eq!(seen(&sed), ["", "after modify src/a.txt +1\n"]);
    let both = shell(&project, "echo two >> src/a.txt && ./more", "src/a.txt", "1\ntwo\nthree\n");
    assert_eq!(seen(&both), ["before modify src/a.txt +two\n", "after modify src/a.txt +three\n"]);
    let remove = || fs::remove_file(project.path("src/b.txt")).unwrap();
    let removed = call(&project, "Bash", json!({ "command": "rm src/b*" }), remove);
    assert_eq!(seen(&removed), ["before delete src/b.txt +", ""]);
    assert_eq!(seen(&shell(&project, "./elsewhere", "notes.txt", "BAD\n")), ["", ""]);
    assert!(project.run(&project.before("Read", json!({ "file_path": "src/a.txt" }))).is_silent());
    assert!(stop(&project).is_silent());
}

#[test]
fn a_hold_follows_a_file_that_is_moved() {
    let project = project();
    assert_eq!(shell(&project, "./fix", "src/a.txt", "one\nBAD\n")[1].block(), "src/a.txt is bad");
    let rename = || fs::rename(project.path("src/a.txt"), project.path("src/b.txt")).unwrap();
    call(&project, "Bash", json!({ "command": "mv src/a.txt src/b.txt" }), rename);
    assert_eq!(stop(&project).block(), "src/b.txt is bad");
    shell(&project, "./fix", "src/b.txt", "one\n");
    assert_eq!(stop(&project).block(), "");
}

#[test]
fn a_block_before_refuses_the_call_and_holds_nothing() {
    let project = project();
    let write = project.before("Write", json!({ "file_path": "src/b.txt", "content": "BAD\n" }));
    assert_eq!(send(&project, &write).block(), "src/b.txt is bad");
    assert!(stop(&project).is_silent());
}

#[test]
fn a_block_afterwards_holds_the_stop_until_the_file_is_right() {
    let project = project();
    assert_eq!(shell(&project, "./first", "src/a.txt", "one\nBAD\n")[1].block(), "src/a.txt is bad");
    assert_eq!(shell(&project, "./second", "src/a.txt", "one\nBAD\nmore\n")[1].block(), "");
    let held = stop(&project);
    assert_eq!((held.block(), held.notice()), ("src/a.txt is bad", "after modify src/a.txt +BAD\nmore\n"));
    shell(&project, "./third", "src/a.txt", "one\nmore\n");
    assert_eq!(stop(&project).block(), "");
    assert!(stop(&project).is_silent());
}

#[test]
fn a_file_may_be_put_back_or_moved() {
    let project = project();
    shell(&project, "./first", "src/old.txt", "BAD too\n");
    assert_eq!(seen(&shell(&project, "echo BAD > src/old.txt", "src/old.txt", "BAD\n")), ["", ""]);
    assert!(stop(&project).is_silent());
    let rename = || fs::rename(project.path("src/old.txt"), project.path("src/new.txt")).unwrap();
    let moved = call(&project, "Bash", json!({ "command": "mv src/old.txt src/new.txt" }), rename);
    assert_eq!(seen(&moved), ["before delete src/old.txt +", "after write src/new.txt +"]);
}

#[test]
fn in_a_file_that_is_moved_and_edited_only_the_edit_is_new() {
    let project = project();
    let move_to = |command: &str, old: &str, new: &str, text: &str| {
        let effect = || fs::remove_file(project.write(new, text).path(old)).unwrap();
        let [_, after] = call(&project, "Bash", json!({ "command": command }), effect);
        after
    };
    let moved = move_to("mv src/old.txt src/b.txt && ./fix", "src/old.txt", "src/b.txt", "BAD\nmore\n");
    assert_eq!((moved.notice(), moved.block()), ("after write src/b.txt +more\n", ""));
    assert_eq!(move_to("./one", "src/b.txt", "src/c.txt", "BAD\nmore\nBAD too\n").block(), "src/c.txt is bad");
    assert_eq!(move_to("./two", "src/c.txt", "src/d.txt", "BAD\nmore\nBAD too\nlast\n").block(), "");
    assert_eq!(stop(&project).block(), "src/d.txt is bad");
    assert_eq!(move_to("./three", "src/d.txt", "src/e.txt", "quite\nanother\nfile\nBAD\n").block(), "src/e.txt is bad");
}

#[test]
fn a_change_whose_call_never_reported_is_caught_at_the_stop() {
    let project = project();
    send(&project, &project.before("Bash", json!({ "command": "./generate" })));
    project.write("src/a.txt", "BAD\n");
    assert_eq!(stop(&project).block(), "src/a.txt is bad");
}

#[test]
#[cfg(unix)]
fn a_link_adds_no_lines_but_a_write_through_it_does() {
    let project = project();
    let link = || std::os::unix::fs::symlink("old.txt", project.path("src/link.txt")).unwrap();
    let linked = call(&project, "Bash", json!({ "command": "ln -s old.txt src/link.txt" }), link);
    assert_eq!((linked[1].notice(), linked[1].block()), ("after write src/link.txt +", ""));
    assert!(stop(&project).is_silent());
    assert_eq!(shell(&project, "./fix", "src/link.txt", "BAD\nBAD too\n")[1].block(), "src/old.txt is bad");
    assert_eq!(stop(&project).block(), "src/old.txt is bad");
}

#[test]
fn a_file_that_moves_into_a_rules_paths_is_all_new_to_that_rule() {
    let project = project();
    project.manifest(
        "{ name = 'rule', on = 'Change', paths = 'src' }, { name = 'pre-completion-check', enabled = false },
         { name = 'anywhere', script = 'forbid', on = 'Change', options = { text = 'OLD' } }",
    );
    project.write("draft.txt", "OLD\nBAD\n");
    send(&project, &project.prompt("go on"));
    let patch = |old: &str| {
        let command = format!(
            "apply_patch <<'END'\n*** Begin Patch\n*** Update File: {old}\n*** Move to: src/b.txt\n@@\n BAD\n+more\n\
             *** End Patch\nEND"
        );
        project.run(&project.before("Bash", json!({ "command": command })))
    };
    assert_eq!([patch("draft.txt").block(), patch("src/old.txt").block()], ["src/b.txt is bad", ""]);

    let rename = || fs::rename(project.path("draft.txt"), project.path("src/b.txt")).unwrap();
    let moved = call(&project, "Bash", json!({ "command": "mv draft.txt src/b.txt" }), rename);
    assert_eq!([moved[1].block(), stop(&project).block()], ["src/b.txt is bad"; 2]);
    shell(&project, "./fix", "src/b.txt", "OLD\n");
    assert_eq!(stop(&project).block(), "");
}

#[test]
fn allow_lifts_a_hold_if_that_came_last() {
    let project = project();
    let secret = project.before("Bash", json!({ "command": "cat .env" }));
    let is_refused = || !project.guard(&secret).block().is_empty();
    shell(&project, "./first", "src/a.txt", "BAD\n");
    assert!(is_refused());
    assert_has(&allow(&project), &["allowed the refused call"]);
    assert_eq!([is_refused(), is_refused()], [false, true]);
    assert_eq!(stop(&project).block(), "src/a.txt is bad");
    assert_has(&allow(&project), &["allowed the change that rule blocked"]);
    assert!(stop(&project).is_silent() && is_refused());

    assert_eq!(shell(&project, "./second", "src/a.txt", "BAD\nBAD too\n")[1].block(), "src/a.txt is bad");
    assert_has(&allow(&project), &["allowed the change"]);
    assert!(stop(&project).is_silent());

    assert!(is_refused());
    shell(&project, "./third", "src/b.txt", "BAD\n");
    shell(&project, "./mend", "src/b.txt", "good\n");
    stop(&project);
    assert_has(&allow(&project), &["allowed the refused call"]);
}

#[test]
fn a_hold_that_was_reported_rests_until_its_file_changes() {
    let project = project();
    shell(&project, "./first", "src/a.txt", "BAD\n");
    let (count, told) = stops(&project);
    assert_eq!(count, 5);
    assert_has(&told, &["src/a.txt is bad", "##allow"]);
    send(&project, &project.prompt("a question"));
    assert!(stop(&project).is_silent());
    shell(&project, "./other", "src/b.txt", "BAD\n");
    assert_eq!(stop(&project).notice(), "after write src/b.txt +BAD\n");
    shell(&project, "./mend", "src/b.txt", "good\n");
    assert_eq!(stops(&project).0, 0);

    send(&project, &project.prompt("more"));
    shell(&project, "./second", "src/a.txt", "BAD\nmore\n");
    assert_eq!(stops(&project).0, 5);
    assert_has(&allow(&project), &["allowed the change"]);
    shell(&project, "./third", "src/a.txt", "BAD\nmore\nstill\n");
    assert!(stop(&project).is_silent());
}

#[test]
fn a_hold_comes_back_with_the_stash() {
    let project = project();
    let git = |args: &[&str]| {
        let command = format!("git {}", args.join(" "));
        call(&project, "Bash", json!({ "command": command }), || drop(project.git(args)));
        stop(&project).block().to_owned()
    };
    shell(&project, "./first", "src/a.txt", "BAD\n");
    assert_eq!([git(&["stash"]), git(&["stash", "pop"])], ["", "src/a.txt is bad"]);
    allow(&project);
    assert_eq!([git(&["stash", "push"]), git(&["stash", "apply"])], ["", ""]);
}

#[test]
fn no_host_is_asked_to_send_it() {
    let project = project();
    project.mewkit(&["init"]).ok();
    assert!(!project.read(".claude/settings.json").contains("Change"));
    assert!(!project.mewkit(&["handlers", "list"]).ok().contains("not registered"));
}

#[test]
fn forbid_refuses_texts_and_commands() {
    let project = Scratch::new();
    project.write("a.txt", "TODO old\n").manifest(
        "{ name = 'a', script = 'forbid', on = 'Change', options = { text = 'TODO', regex = [[\\bx+y]], message = 'No.' } },
         { name = 'b', script = 'forbid', on = 'PreToolUse', options = { command = { 'git push -f', 'sudo', 'npm publish', 'rm -rf' } } },
         { name = 'c', script = 'forbid', on = 'Stop', options = { txt = 'a' } }",
    );
    let write = |text| project.run(&project.before("Write", json!({ "file_path": "a.txt", "content": text })));
    assert_eq!(write("TODO old\nxxy\nTODO\n").block(), "a.txt:2: No.\na.txt:3: No.");
    assert!(write("TODO old\naxy\n").is_silent());
    assert!(write("if\n  TODO old\nend\n").is_silent());
    assert_eq!(write("  TODO old\n  TODO old\n").block(), "a.txt:2: No.");
    let run = |command| project.run(&project.before("Bash", json!({ "command": command }))).block().to_owned();
    for command in [
        "cd x && git -C . push origin -f",
        "/usr/bin/git push -uf",
        "sudo ls",
        "git push --force",
        "npm -w a publish",
        "rm -fr a",
        "rm -r --force a",
    ] {
        assert_has(&run(command), &["is not allowed"]);
    }
    for command in [
        "git push",
        "echo git push -f",
        "git branch -f push",
        "grep sudo a.txt",
        "npm help publish",
        "npm run publish",
        "rm -r a",
    ] {
        assert_eq!(run(command), "", "{command}");
    }
    assert_has(stop(&project).notice(), &["unknown option `txt`"]);
}

fn with_claude_hook(script: &str) -> Scratch {
    let project = Scratch::new();
    project.write("hook.sh", format!("cat >> \"$CLAUDE_PROJECT_DIR/payloads\"\n{script}")).manifest(
        r#"{ name = 'old', script = 'command', on = { 'PreToolUse', 'UserPromptSubmit' },
             options = { command = 'sh "$CLAUDE_PROJECT_DIR"/hook.sh' }, permissions = { exec = 'sh', rewrite = true } }"#,
    );
    project
}

#[test]
fn command_reads_exit_codes_and_replies_as_claude_code_does() {
    let answer = |script: &str| {
        let project = with_claude_hook(script);
        project.run(&project.before("Bash", json!({ "command": "ls" })))
    };
    let specific = |fields: Value| answer(&format!("echo '{}'", json!({ "hookSpecificOutput": fields })));
    assert_eq!(answer("echo no >&2; exit 2").block(), "no");
    let broken = answer("echo oops >&2; exit 1");
    assert!(broken.block().is_empty() && broken.notice().contains("oops"));
    assert!(answer("echo chatter").is_silent());
    assert_eq!(answer(r#"echo '{"continue": false, "stopReason": "enough"}'"#).halt(), "enough");
    assert_eq!(specific(json!({ "permissionDecision": "deny", "permissionDecisionReason": "why" })).block(), "why");
    assert_eq!(specific(json!({ "permissionDecision": "ask", "permissionDecisionReason": "why" })).ask(), "why");
    assert!(specific(json!({ "permissionDecision": "allow" })).is_silent());
    let rewritten = specific(json!({ "updatedInput": { "command": "ls -a" } }));
    assert_eq!(rewritten.0["hookSpecificOutput"]["updatedInput"]["command"], "ls -a");
    let project = with_claude_hook("echo remember");
    assert_has(project.run(&project.prompt("hi")).context(), &["remember"]);
}

#[test]
fn command_gets_claude_codes_payload_from_every_host() {
    for host in ["claude", "codex", "gemini"] {
        let (project, mut tools) = (with_claude_hook(""), Vec::new());
        for file in fs::read_dir(common::repository("tests/fixtures/payloads").join(host)).unwrap().flatten() {
            project.run(&recorded(&project, &format!("{host}/{}", file.path().file_stem().unwrap().display())));
        }
        for payload in serde_json::Deserializer::from_str(&project.read("payloads")).into_iter::<Value>() {
            let payload = payload.unwrap();
            let keys: &[&str] = match payload["tool_name"].as_str() {
                Some("Bash") => &["command"],
                Some("Write") => &["file_path", "content"],
                Some("Edit") => &["file_path", "old_string", "new_string"],
                _ => continue,
            };
            assert_eq!(payload["hook_event_name"], "PreToolUse");
            assert!(keys.iter().all(|key| payload["tool_input"][key].is_string()), "{payload}");
            tools.push(keys[0]);
        }
        assert!(tools.contains(&"command") && tools.contains(&"file_path"), "{host}");
    }
}

#[test]
fn every_example_can_be_added_and_passes_its_test() {
    let project = Scratch::new();
    let list = project.mewkit(&["handlers", "add"]).ok();
    let names = Vec::from_iter(list.lines().skip(1).filter_map(|line| line.split(' ').next()));
    assert_eq!(names.len(), fs::read_dir(common::repository("examples/hooks")).unwrap().count() / 2);
    names.iter().for_each(|name| drop(project.mewkit(&["handlers", "add", name]).ok()));
    assert_has(&project.mewkit(&["handlers", "test"]).ok(), &["format-on-save.test.lua", " 0 failed"]);
    assert_has(&project.mewkit(&["handlers", "add", "no-force-push"]).failed(), &["already"]);
    assert_has(&project.mewkit(&["handlers", "add", "no-force-psh"]).failed(), &["no-force-push"]);
    let asked = project.guard(&project.before("Bash", json!({ "command": "mewkit handlers add no-console-log" })));
    assert_has(asked.ask(), &[".claude/hooks"]);
    assert!(project.guard(&project.before("Bash", json!({ "command": "mewkit handlers add" }))).is_silent());
}

#[test]
fn new_takes_filters_and_its_test_still_passes() {
    let project = Scratch::new();
    let new = |args: &[&str]| project.mewkit(&[&["handlers", "new"][..], args].concat());
    // Windows allows no double quote in a name.
    let (folder, in_lua) = if cfg!(windows) { ("my 'lib'", "my 'lib") } else { ("my \"lib\"", r#"my \"lib"#) };
    new(&["a", "--paths", &format!("{folder}/**/*.{{ts,tsx}}"), "--paths", "!**/*.d.ts"]).ok();
    new(&["b", "--on", "pretooluse", "--on", "Stop", "--tools", "Bash"]).ok();
    new(&["c", "--tools", "Edit|Write", "--paths", "docs"]).ok();
    let entry = r#"{ name = "b", on = { "PreToolUse", "Stop" }, tools = "Bash" }"#;
    assert_has(
        &project.read(".claude/hooks/handlers.lua"),
        &[&format!(r#"on = "Change", paths = {{ "{in_lua}"#), entry],
    );
    assert_has(&project.mewkit(&["handlers", "test"]).ok(), &[" 0 failed"]);
    assert_has(&new(&["d", "--paths", "src/{a"]).failed(), &["nothing was written"]);
}
