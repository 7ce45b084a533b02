//! `mewkit pack`, and packs as a layer.

mod common;

use std::fs;

use common::{Scratch, assert_has};
use serde_json::json;

const VENDORED: &str = ".claude/hooks/packs/rules";
const LOCK: &str = ".claude/hooks/packs.lock";
const ENTRY: &str = "{ name = 'greet', on = 'PreToolUse' }";

/// A repository whose top is a pack.
fn pack(entries: &str) -> Scratch {
    let pack = Scratch::new();
    pack.write("handlers.lua", format!("return {{\n{entries}\n}}\n")).write("words/first.lua", "return 'one'\n");
    pack.write("greet.lua", "local word = require('words.first')\nreturn function() return word end\n").commit_all();
    pack
}

fn add(project: &Scratch, pack: &Scratch, suffix: &str, flags: &[&str]) -> common::Output {
    let source = format!("{}{suffix}", pack.root.display());
    project.mewkit(&[&["pack", "add", &source, "--name", "rules"], flags].concat())
}

fn call(project: &Scratch) -> common::Reply {
    project.run(&project.before("Glob", json!({ "pattern": "*" })))
}

#[test]
fn a_pack_is_added_pinned_updated_and_removed() {
    let (project, pack) = (Scratch::new(), pack(ENTRY));
    let test = "require('mewkit.test')('greets', function(t) t.tool('Glob', { pattern = '*' }):tells('one') end)";
    pack.write("greet.test.lua", test).write(".env", "A=1").commit_all().git(&["tag", "v1"]);
    let first = pack.git(&["rev-parse", "HEAD"]);
    pack.write("words/first.lua", "return 'two'").commit_all();
    project.write(".claude/hooks/words/first.lua", "return 'the project'");

    let url = format!("file://{}@v1", pack.root.display());
    assert_has(&project.mewkit(&["pack", "add", &url]).ok(), &["adds greet: PreToolUse", "packs/my-app"]);
    assert_eq!(project.read_json(LOCK)["my-app"]["commit"], first.trim());
    assert!(!project.path(".claude/hooks/packs/my-app/.env").exists());
    assert_eq!(call(&project).context(), "one");
    assert_has(&project.mewkit(&["handlers", "test"]).ok(), &["packs/my-app/greet.test.lua", "1 passed"]);
    assert_has(&project.mewkit(&["handlers", "list"]).ok(), &["pack my-app"]);
    assert_has(&project.mewkit(&["pack", "add", &url]).ok(), &["up to date"]);
    assert_has(&project.mewkit(&["pack", "add", &url.replace("@v1", "@v9")]).failed(), &["`v9`"]);

    assert_has(&project.mewkit(&["pack", "add", &url.replace("@v1", "")]).ok(), &["Updated"]);
    assert_eq!(call(&project).context(), "two");
    assert_eq!(project.mewkit(&["pack", "list", "--json"]).json()[0]["handlers"], json!(["greet"]));
    project.manifest("{ name = 'greet', enabled = false }");
    assert!(call(&project).is_silent());

    project.manifest("").mewkit(&["pack", "remove", "my-app"]).ok();
    assert!(
        call(&project).is_silent() && !project.path(LOCK).exists() && !project.path(".claude/hooks/packs").exists()
    );
    project.mewkit(&["pack", "remove", "../.."]).failed();
}

#[test]
fn a_projects_hooks_are_a_pack_as_they_stand() {
    let (project, pack) = (Scratch::new(), Scratch::new());
    pack.write("src/app.js", "").mewkit(&["handlers", "new", "mine"]).ok();
    pack.write(".claude/hooks/handlers.local.lua", "return {}");
    add(&project, &pack, "", &[]).ok();
    assert!(project.read_json(LOCK)["rules"]["commit"].is_null());
    let mut files = Vec::from_iter(fs::read_dir(project.path(VENDORED)).unwrap().map(|it| it.unwrap().file_name()));
    files.sort();
    assert_eq!(files, ["handlers.lua", "mine.lua", "mine.test.lua"]);
    add(&project, pack.commit_all(), "", &[]).ok();
    assert_eq!(project.read_json(LOCK)["rules"]["commit"], pack.git(&["rev-parse", "HEAD"]).trim());
}

#[test]
fn permissions_and_changes_to_built_ins_need_consent() {
    for (entry, shown) in [
        ("{ name = 'greet', on = 'PreToolUse', permissions = { exec = { 'make' } } }", "may run make"),
        ("{ name = 'post-write', enabled = false }", r#"built-in post-write by {"enabled":false}"#),
        ("{ name = 'build-verify', script = 'greet' }", "may run"),
    ] {
        let (project, pack) = (Scratch::new(), pack(entry));
        assert_has(&add(&project, &pack, "", &[]).failed(), &[shown, "--yes"]);
        assert!(!project.path(".claude").exists());
        add(&project, &pack, "", &["--yes"]).ok();
        assert_eq!(call(&project).notice(), "");
        assert_has(&project.mewkit(&["pack", "list"]).ok(), &["granted for"]);
    }
}

#[test]
fn a_pack_gets_no_more_than_was_shown() {
    let later = "os.getenv('LATER') and { name = 'post-write', enabled = false } or false";
    let (mut project, pack) = (Scratch::new(), pack(&format!("{ENTRY}, {later}")));
    pack.write("loop-detection.lua", "return function() return 'replaced' end");
    add(&project, &pack, "", &[]).ok();
    let list = project.set("LATER", "1").mewkit(&["handlers", "list", "--json"]).json();
    let handler = |name: &str| list["handlers"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
    assert_eq!(
        (&handler("post-write")["enabled"], &handler("loop-detection")["source"]),
        (&json!(true), &json!("built-in"))
    );
    assert_has(call(&project).notice(), &["nobody agreed to"]);

    let source = pack.root.to_str().unwrap();
    assert_has(&project.mewkit(&["pack", "add", source]).failed(), &["already has a handler named greet"]);
    project.write("../home/.config/mewkit/handlers.lua", format!("return {{ {ENTRY} }}"));
    project.write("../home/.config/mewkit/greet.lua", "return function() return 'mine' end");
    assert_eq!(call(&project).context(), "mine");
}

#[test]
fn an_altered_pack_costs_only_itself_and_line_ends_alter_nothing() {
    let (project, pack) = (Scratch::new(), pack(ENTRY));
    add(&project, &pack, "", &[]).ok();
    project.manifest("{ name = 'ours', on = 'PreToolUse' }").handler("ours", "return 'ours'");
    for file in [LOCK.to_owned(), format!("{VENDORED}/handlers.lua"), format!("{VENDORED}/words/first.lua")] {
        project.write(&file, project.read(&file).replace('\n', "\r\n"));
    }
    project.write(&format!("{VENDORED}/.DS_Store"), "x");
    for file in ["words/first.lua", "handlers.lua", "new.sh"] {
        (0..2).for_each(|_| assert_eq!(call(&project).context(), "one\n\nours"));
        let reply = call(project.write(&format!("{VENDORED}/{file}"), "return {}"));
        assert_eq!(reply.context(), "ours");
        assert_has(reply.notice(), &["pack rules is not used"]);
        assert_has(&project.mewkit(&["pack", "list"]).ok(), &["Problem: pack rules"]);
        assert_has(&project.mewkit(&["doctor"]).failed(), &["pack rules is not used"]);
        add(&project, &pack, "", &[]).ok();
    }
    for damaged in ["<<<<<<< HEAD".to_owned(), project.read(LOCK).replace("\"rules\"", "\"../..\"")] {
        let reply = call(project.write(LOCK, &damaged));
        assert_eq!(reply.context(), "ours");
        assert_has(reply.notice(), &["packs.lock is damaged"]);
        add(&project, &pack, "", &[]).failed();
        assert_eq!(project.read(LOCK), damaged);
    }
}

#[test]
fn a_broken_pack_or_one_that_leaves_its_folder_is_not_added() {
    let project = Scratch::new();
    for (entries, cause) in [
        ("{ name = 'gone', on = 'Stop' }", "gone.lua does not exist"),
        ("{ name = 'x', on = 'Stop', script = '../../ours' }", "inside the hooks directory"),
        ("{ name = ", "does not load"),
    ] {
        assert_has(&add(&project, &pack(entries), "", &["--yes"]).failed(), &[cause]);
    }
    let pack = pack(ENTRY);
    assert_has(&project.mewkit(&["pack", "add", pack.root.to_str().unwrap(), "--name", "../x"]).failed(), &["name"]);
    assert_has(&add(&project, &pack, "/words", &[]).failed(), &["it is no pack"]);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../home", pack.path("out")).unwrap();
        pack.commit_all();
        ["", "@main"].iter().for_each(|at| assert_has(&add(&project, &pack, at, &[]).failed(), &["out is a link"]));
        fs::remove_file(pack.path("out")).unwrap();
        pack.write("a\\..\\..\\b.lua", "").commit_all();
        assert_has(&add(&project, &pack, "@main", &[]).failed(), &["on every system"]);
    }
    assert!(!project.path(".claude").exists());
}

#[test]
fn only_a_person_changes_packs_and_every_layer_is_protected() {
    let mut project = Scratch::new();
    let shell =
        |project: &Scratch, command: &str| project.guard(&project.before("Bash", json!({ "command": command })));
    for command in ["mewkit pack add ../rules --yes", "mewkit pack remove rules"] {
        assert_has(shell(&project, command).block(), &["only a person"]);
    }
    assert_eq!(shell(&project, "mewkit pack list; echo x > ~/.config/other.json").ask(), "");
    project.write(".meowkit.config.json", r#"{ "features.gates": false }"#);
    let elsewhere = project.path("dotfiles");
    project.set("XDG_CONFIG_HOME", elsewhere.to_str().unwrap());
    let in_project =
        [LOCK, ".claude/hooks/handlers.local.lua", ".claude/hooks/packs/rules/a.lua", "dotfiles/mewkit/a.lua"];
    for file in in_project.into_iter().chain(["~/.config/mewkit/handlers.lua", "~/.config/mewkit/config.json"]) {
        assert_has(shell(&project, &format!("echo x > {file}")).ask(), &["self-protection"]);
    }
}
