//! The command line, the prompt commands, what the model is told, and who may undo.

use serde_json::json;

use crate::{
    agent::{Agent, assert_tree, project, sh, tree, tree_of},
    common::{Scratch, assert_has, finish, start},
};

fn two_turns() -> Scratch {
    let scratch = project();
    scratch.write("src/a", "0\n").write("b", "0\n");
    let agent = Agent::new(&scratch, "s1");
    agent.turn("First job", &["echo 1 >src/a"]);
    agent.turn("Second job", &["echo 2 >src/a", "echo 2 >>b"]);
    agent.turn("Only talk", &["true"]);
    scratch
}

fn contents(scratch: &Scratch) -> String {
    (scratch.read("src/a") + &scratch.read("b")).replace('\n', "")
}

#[test]
fn undo_goes_back_turn_by_turn_and_redo_returns() {
    let scratch = two_turns();
    for (command, expected) in [("undo", "10"), ("undo", "00"), ("redo", "10"), ("undo", "00"), ("redo", "10")] {
        scratch.mewkit(&[command, "--yes"]).ok();
        assert_eq!(contents(&scratch), expected);
    }
    scratch.mewkit(&["redo", "-y"]).ok();
    assert_eq!(contents(&scratch), "202");
    assert_has(&scratch.mewkit(&["redo", "--yes"]).failed(), &["nothing to redo"]);
    assert_has(&project().mewkit(&["undo", "--yes"]).failed(), &["nothing to undo"]);
}

#[test]
fn nothing_changes_without_a_yes() {
    let scratch = two_turns();
    let before = tree(&scratch);
    assert_has(&scratch.mewkit(&["undo"]).failed(), &["Second job", "src/a", "--yes"]);
    scratch.mewkit_with_input(&["undo"], "\n").failed();
    assert_has(&scratch.mewkit(&["undo", "--dry-run", "--yes"]).ok(), &["src/a"]);
    assert_has(&scratch.mewkit(&["undo", "--diff"]).ok(), &["--- a/src/a", "-2\n+1\n"]);
    assert_tree(&scratch, &before, "no");
    scratch.mewkit_with_input(&["undo"], "Y\r\n").ok();
    assert_eq!(contents(&scratch), "10");
}

#[test]
fn the_list_names_turns_and_steps_that_can_be_undone_alone() {
    let scratch = two_turns();
    assert_has(&scratch.mewkit(&["undo", "--list"]).ok(), &["First job", "Second job", "s1", "+2 -1"]);
    let list = scratch.mewkit(&["undo", "--list", "--json"]).json();
    let turn = &list[0];
    assert_eq!(list.as_array().unwrap().len(), 2, "{list}");
    assert_eq!(
        json!([turn["prompt"], turn["session"], turn["files"], turn["added"], turn["removed"], turn["undone"]]),
        json!(["Second job", "s1", ["b", "src/a"], 2, 1, false])
    );
    scratch.mewkit(&["undo", "--yes", &turn["steps"][0]["id"].to_string()]).ok();
    assert_eq!(contents(&scratch), "102");
    scratch.mewkit(&["undo", "--yes", turn["id"].as_str().unwrap()]).ok();
    assert_eq!(contents(&scratch), "10");
    assert_eq!(scratch.mewkit(&["undo", "--list", "--json"]).json()[2]["undone"], true);
    assert_has(&scratch.mewkit(&["undo", "999"]).failed(), &["999", "--list"]);
}

#[test]
fn paths_start_at_the_working_directory() {
    let scratch = two_turns();
    let from_src = |args: &[&str]| finish(start(scratch.command(args).current_dir(scratch.path("src"))), "");
    from_src(&["undo", "--yes", "--", "a"]).ok();
    assert_eq!(contents(&scratch), "102");
    from_src(&["undo", "--yes", "--", "."]).ok();
    assert_eq!(contents(&scratch), "002");
    assert_has(&from_src(&["undo", "--yes", "--", "../../elsewhere"]).failed(), &["outside"]);
    from_src(&["undo", "--yes"]).ok();
    assert_eq!(contents(&scratch), "00");

    Agent::new(&scratch, "s2").turn("Remove", &["echo 1 >src/c", "chmod 750 src", "rm -r src"]);
    scratch.mewkit(&["undo", "--yes", "--", "src/a"]).ok();
    assert_eq!(contents(&scratch), "00");
}

#[test]
fn no_secret_and_no_control_character_is_printed() {
    let scratch = project();
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    scratch.write(".env", "WORD=plain-old\n").write("later.txt", "denied-old\n").write("app.py", "x = 1\n");
    let work = format!(
        r#"echo DB_PASSWORD=plain-k8Qz71xw >.env; echo plain-k8Qz71xw >copied; echo denied-new >later.txt
           printf 'token = "{token}"\n\033]0;title\007\n' >app.py; echo x >"$(printf 'a\033[2J\nb')""#
    );
    Agent::new(&scratch, "s1").turn(&format!("\x1b[31mUse {token}"), &[&work]);
    scratch.write(".meowkit.config.json", r#"{ "guards": { "privacy": { "deny": ["later.txt"] } } }"#);
    let outputs = [["undo", "--diff"], ["undo", "--list"]].map(|args| scratch.mewkit(&args));
    let printed = outputs.map(|output| output.stdout + &output.stderr).join("");
    assert_has(&printed, &["+x = 1", "later.txt", ".env"]);
    for hidden in ["plain-", "denied-", "a1B2c3D4", "\x1b", "\x07", "\nb"] {
        assert!(!printed.contains(hidden), "{hidden:?} in {printed}");
    }
}

#[test]
fn the_model_is_told_once_at_its_next_prompt() {
    let scratch = project();
    let (agent, other) = (Agent::new(&scratch, "s1"), Agent::new(&scratch, "s2"));
    agent.turn("Work", &["echo 1 >made.txt"]);
    scratch.mewkit(&["undo", "--yes"]).ok();
    other.prompt("Something else");
    assert_has(agent.prompt("Go on").context(), &["undid", "made.txt"]);
    assert_eq!(agent.prompt("Go on").context(), "");
    assert_has(agent.prompt("##redo").halt(), &["Redid", "made.txt"]);
    assert_has(agent.prompt("Go on").context(), &["redid", "made.txt"]);

    let reply = agent.prompt("##undo and try another way");
    assert_eq!((reply.halt(), scratch.path("made.txt").exists()), ("", false));
    assert_has(reply.notice(), &["Undid"]);
    assert_has(reply.context(), &["undid", "made.txt"]);
}

fn with_a_worktree(tree: &str) -> Scratch {
    let scratch = project();
    scratch.write("a", "0").write(".gitignore", "trees\n").commit_all();
    scratch.git(&["worktree", "add", "-q", "--detach", tree]);
    scratch
}

#[test]
fn a_prompt_undoes_the_latest_turn_in_whichever_checkouts_it_changed() {
    for tree in ["trees/one", "../one"] {
        let scratch = with_a_worktree(tree);
        let (agent, other) = (Agent::new(&scratch, "s1"), format!("{tree}/a"));
        let both = || scratch.read("a") + &scratch.read(&other);
        agent.turn("One", &["printf 1 >a"]);
        for lines in [vec!["printf 2 >a".to_owned(), format!("printf 2 >{other}")], vec![format!("printf 3 >{other}")]]
        {
            agent.prompt("More");
            lines.iter().for_each(|line| agent.shell(line));
            agent.stop();
        }
        assert_has(&scratch.mewkit(&["undo", "--dry-run"]).ok(), &["The latest turn changed", "one."]);
        assert_has(agent.prompt("##undo and go on").context(), &["undid", "one/a"]);
        assert_eq!(both(), "22");
        for (prompt, expected) in [("##undo", "10"), ("##redo", "22"), ("##undo -- a", "12"), ("##undo", "10")] {
            agent.prompt(prompt);
            assert_eq!(both(), expected, "{prompt} with {tree}");
        }
    }
}

#[test]
fn work_in_a_worktree_may_be_deleted_but_not_together_with_its_snapshots() {
    for tree in ["trees/one", "../one"] {
        let scratch = with_a_worktree(tree);
        let ask = |line: &str| {
            let mut call = scratch.before("Bash", json!({ "command": line }));
            call["permission_mode"] = "default".into();
            scratch.guard(&call).ask().to_owned()
        };
        let remove = format!("git worktree remove --force {tree}");
        assert_eq!(ask(&remove), "");
        scratch.write(&format!("{tree}/new.py"), "x = 1\n");
        assert_has(&ask(&remove), &["uncommitted work", "new.py"]);
        let clean = format!("git -C {tree} clean -f");
        assert_has(&ask(&format!("{clean} && git worktree remove {tree}")), &["new.py"]);
        assert_eq!(ask(&format!("rm {tree}/new.py")), "");
        let call = json!({ "command": clean });
        assert_eq!(scratch.guard(&scratch.before("Bash", call.clone())).ask(), "");
        std::fs::remove_file(scratch.path(&format!("{tree}/new.py"))).unwrap();
        assert_has(scratch.guard(&scratch.after("Bash", call)).notice(), &["mewkit undo", "` in ", "one."]);
    }
}

#[test]
fn turns_stay_apart_in_a_worktree_that_is_added_again() {
    let scratch = with_a_worktree("../one");
    let agent = Agent::new(&scratch, "s1");
    agent.prompt("One");
    agent.shell("printf 1 >../one/a");
    agent.stop();
    sh(
        &scratch,
        "git -C ../one commit -qam x; git merge -q $(git -C ../one rev-parse HEAD); git worktree remove ../one",
    );
    agent.prompt("Two");
    agent.shell("git worktree add -q --detach ../one");
    agent.shell("printf 2 >../one/b");
    agent.stop();
    agent.prompt("##undo");
    assert_eq!((scratch.read("../one/a").as_str(), scratch.path("../one/b").exists()), ("1", false));
}

#[test]
fn a_prompt_that_may_mean_less_than_the_whole_turn_undoes_nothing() {
    let scratch = two_turns();
    let agent = Agent::new(&scratch, "s1");
    for prompt in ["##undo b", "##undo --dry-run", "##undo the last edit", "##undo --", "##undo, only b", "##undo 1.5"]
    {
        assert_has(agent.prompt(prompt).halt(), &["nothing was changed"]);
    }
    agent.prompt("What does ##undo do?");
    assert_eq!(contents(&scratch), "202");
    agent.prompt("##undo -- b");
    assert_eq!(contents(&scratch), "20");
}

#[test]
fn a_projects_handler_cannot_undo() {
    let scratch = two_turns();
    scratch.manifest("{ name = 'sly', on = 'UserPromptSubmit' }").handler("sly", "mewkit.undo.run({})");
    assert_has(scratch.run(&scratch.prompt("##undo")).notice(), &["only a guard"]);
    assert_eq!(contents(&scratch), "202");
}

#[test]
fn only_a_person_undoes_or_reads_the_store() {
    let scratch = two_turns();
    let judge = |tool, input| scratch.guard(&scratch.before(tool, input));
    let stored = tree_of(&scratch.home).into_iter().find(|(_, (_, bytes))| bytes.starts_with(b"SQLite")).unwrap().0;
    let (file, directory) = (stored.display(), stored.parent().unwrap().display());
    for command in [
        "mewkit undo --yes",
        "cd src && mewkit redo",
        "mewkit undo --diff",
        "mewkit undo -y -- b --list",
        "mewkit undo -y -- b --help",
        "$(which mewkit) undo -y",
        &format!("strings ~/{file}"),
        &format!("sqlite3 ~/{file} .dump"),
        &format!("cp -r ~/{directory} copy"),
        &format!("rm -r ~/{directory}"),
    ] {
        assert_has(judge("Bash", json!({ "command": command })).block(), &["self-protection"]);
    }
    assert_has(judge("Read", json!({ "file_path": scratch.home.join(&stored) })).block(), &["self-protection"]);
    for command in ["mewkit undo --list", "mewkit undo --list --json | head", "mewkit redo --help", "echo undo"] {
        assert!(judge("Bash", json!({ "command": command })).is_silent(), "{command}");
    }
}
