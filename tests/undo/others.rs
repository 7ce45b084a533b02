//! The work of a person or of another session is not undone with the agent's.

use crate::{
    agent::{Agent, project, sh},
    common::{Scratch, assert_has},
};

fn contents(scratch: &Scratch) -> String {
    ["a", "b"].map(|name| scratch.read(name).trim().to_owned()).join(" ")
}

fn two_files() -> Scratch {
    let scratch = project();
    scratch.write("a", "0").write("b", "0");
    scratch
}

#[test]
fn a_later_change_is_kept_until_forced_and_then_redo_has_it() {
    let scratch = two_files();
    let agent = Agent::new(&scratch, "s1");
    agent.turn("First", &["echo 1 >b"]);
    agent.turn("Second", &["echo 2 >a; echo 2 >b"]);
    scratch.write("a", "mine");
    assert_has(&scratch.mewkit(&["undo", "--yes"]).failed(), &["keep", " a ", "changed since", "--force"]);
    assert_eq!(contents(&scratch), "mine 1");
    scratch.mewkit(&["undo", "--yes", "--force"]).ok();
    assert_eq!(contents(&scratch), "0 1");
    scratch.mewkit(&["redo", "--yes"]).ok();
    assert_eq!(contents(&scratch), "mine 1");
}

#[test]
fn a_kept_file_does_not_bar_the_way_back() {
    let scratch = two_files();
    let agent = Agent::new(&scratch, "s1");
    agent.turn("First", &["echo 1 >b"]);
    agent.turn("Second", &["echo 2 >a"]);
    scratch.write("a", "mine");
    scratch.mewkit(&["undo", "--yes"]).failed();
    assert_eq!(contents(&scratch), "mine 1");
    scratch.mewkit(&["undo", "--yes"]).ok();
    assert_eq!(contents(&scratch), "mine 0");
}

#[test]
fn a_change_between_two_calls_is_not_the_turns() {
    let scratch = two_files();
    let agent = Agent::new(&scratch, "s1");
    agent.prompt("Work");
    agent.run("echo 1 >a; echo 1 >b");
    scratch.write("a", "mine").write("notes", "mine");
    agent.run("echo 2 >>a");
    agent.stop();
    assert_has(&scratch.mewkit(&["undo", "--yes"]).failed(), &["others also changed"]);
    assert_eq!((contents(&scratch).as_str(), scratch.read("notes").as_str()), ("mine2 0", "mine"));
}

#[test]
fn calls_that_overlap_are_asked_about() {
    let scratch = two_files();
    let (one, other) = (Agent::new(&scratch, "s1"), Agent::new(&scratch, "s2"));
    one.prompt("One");
    other.prompt("Other");
    one.run("echo 1 >b");
    other.call(|| one.run("echo 1 >a"));
    assert_has(one.prompt("##undo").halt(), &["others also changed"]);
    assert_eq!(contents(&scratch), "1 0");
    scratch.mewkit(&["redo", "--yes"]).ok();

    assert_has(&scratch.mewkit_with_input(&["undo"], "y\nn\n").failed(), &["others also changed"]);
    assert_eq!(contents(&scratch), "1 0");
    scratch.mewkit(&["redo", "--yes"]).ok();
    scratch.mewkit_with_input(&["undo"], "y\ny\n").ok();
    assert_eq!(contents(&scratch), "0 0");
}

#[test]
fn a_prompt_undoes_only_its_own_sessions_turns() {
    let scratch = two_files();
    let (one, other) = (Agent::new(&scratch, "s1"), Agent::new(&scratch, "s2"));
    one.turn("One", &["echo 1 >a; echo 1 >b"]);
    other.turn("Other", &["echo 2 >b"]);
    assert_has(one.prompt("##undo").halt(), &["Undid", "kept b", "changed since"]);
    assert_eq!(contents(&scratch), "0 2");
    assert_has(one.prompt("##undo").halt(), &["nothing to undo"]);
    assert_has(other.prompt("##redo").halt(), &["nothing to redo"]);
    one.prompt("##REDO");
    assert_eq!(contents(&scratch), "1 2");
}

#[test]
fn an_interrupted_command_belongs_to_its_turn() {
    for by_prompt in [true, false] {
        let scratch = two_files();
        let agent = Agent::new(&scratch, "s1");
        agent.turn("First", &["echo 1 >b"]);
        agent.prompt("Second");
        scratch.guard(&agent.next_call()[0]);
        sh(&scratch, "rm a");
        match by_prompt {
            true => drop(agent.prompt("##undo")),
            false => drop(scratch.mewkit(&["undo", "--yes"]).ok()),
        }
        assert_eq!(contents(&scratch), "0 1");
    }
}

#[test]
fn a_turn_that_moved_head_says_so_and_asks() {
    let scratch = two_files();
    sh(
        &scratch,
        "git add -A; git commit -qm zero; git switch -qc other; echo 1 >a; git commit -qam one; git switch -q main",
    );
    let agent = Agent::new(&scratch, "s1");
    agent.turn("Work", &["git switch -q other"]);
    let head = scratch.git(&["rev-parse", "HEAD"]);
    assert_has(&scratch.mewkit_with_input(&["undo"], "n\n").failed(), &["moved HEAD"]);
    assert_has(agent.prompt("##undo").halt(), &["moved HEAD", "`##undo --yes`"]);
    assert_eq!(contents(&scratch), "1 0");
    agent.prompt("##undo --yes");
    assert_eq!((contents(&scratch).as_str(), scratch.git(&["rev-parse", "HEAD"])), ("0 0", head));
}

#[test]
fn only_a_stash_from_before_the_turn_makes_undo_ask() {
    let scratch = two_files();
    sh(&scratch, "git add -A; git commit -qm zero; echo 1 >b; git stash -q");
    let agent = Agent::new(&scratch, "s1");
    agent.prompt("Work");
    for line in ["echo 1 >a", "git stash -q", "git stash pop -q"] {
        agent.shell(line);
    }
    agent.prompt("##undo");
    assert_eq!(contents(&scratch), "0 0");
    agent.prompt("Bring mine back");
    for line in ["git stash show -p | git apply", "git checkout -q b", "git stash pop -q"] {
        agent.shell(line);
    }
    assert_has(agent.prompt("##undo").halt(), &["an older stash", "`##undo --yes`"]);
    assert_eq!(contents(&scratch), "0 1");
}

#[test]
fn a_new_secret_file_is_kept_for_that_reason() {
    let scratch = two_files();
    scratch.write(".gitignore", ".env\n");
    let agent = Agent::new(&scratch, "s1");
    agent.prompt("Work");
    agent.shell("echo PORT=1 >.env; echo 1 >a");
    agent.stop();
    let undone = scratch.mewkit(&["undo", "--yes"]);
    assert_has(&undone.stdout, &["a secret file", "undo.secretFiles"]);
    assert!(!undone.failed().contains("tries again"));
    assert_eq!((contents(&scratch).as_str(), scratch.read(".env").as_str()), ("0 0", "PORT=1\n"));
}

#[test]
fn a_file_that_changes_during_the_question_is_kept() {
    use std::io::Read;
    let scratch = two_files();
    Agent::new(&scratch, "s1").turn("Work", &["echo 1 >a"]);
    let mut undo = crate::common::start(&mut scratch.command(&["undo"]));
    undo.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    scratch.write("a", "mine");
    crate::common::finish(undo, "y\n").failed();
    assert_eq!(contents(&scratch), "mine 0");
}
