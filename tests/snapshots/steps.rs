//! Which call a change is given to.

use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::{
    agent::{Agent, SPY},
    common::in_parallel,
};

#[test]
fn a_scripts_changes_are_recorded_and_are_the_edits() {
    let agent = Agent::new();
    agent.spy(SPY, "{ texts = true }");
    agent.script("echo a2 >> a; rm b; mkdir -m 750 d; echo c1 > d/c");
    assert_eq!(agent.seen(), "modify a +a2\n, delete b +?, write d/c +c1\n");
    let own: Vec<_> = agent.changes().into_iter().filter(|change| change.starts_with("s1")).collect();
    assert_eq!(own, ["s1 a: a1 > a1\\na2", "s1 b: b1 > -", "s1 d: - > directory 750", "s1 d/c: - > c1"]);
    assert_eq!(agent.store().metadata().unwrap().mode() & 0o777, 0o700);
    assert_eq!(agent.rows::<String>("SELECT prompt FROM turns"), ["go"]);
}

#[test]
fn both_lanes_see_one_step_in_either_order_or_at_once() {
    let agent = Agent::new();
    for round in 0..6 {
        let after = agent.open("s1", "Bash", json!({ "command": "make" }));
        agent.write("a", format!("{round}"));
        let lanes = if round % 2 == 0 { ["run", "guard"] } else { ["guard", "run"] };
        let jobs = lanes.map(|lane| (agent.command(&[lane, "PostToolUse"]), after.to_string()));
        match round {
            0 | 1 => jobs.into_iter().for_each(|job| drop(in_parallel(vec![job]))),
            _ => drop(in_parallel(jobs.into())),
        }
        assert_eq!((agent.seen().as_str(), agent.changes().len()), ("modify a", round + 1));
    }
}

#[test]
fn what_git_brings_is_recorded_but_is_no_edit() {
    let agent =
        Agent::once("git switch -qc other; echo a2 > a; echo c1 > c; git add .; git commit -qm x; git switch -q main");
    let moved = || agent.rows::<bool>("SELECT head_moved FROM steps ORDER BY id").pop().unwrap();
    agent.shell("git switch -q other");
    assert_eq!((agent.seen().as_str(), moved(), agent.changes().len()), ("", true, 2));
    agent.script("git switch -q main; echo b2 > b");
    assert_eq!((agent.seen().as_str(), moved()), ("modify b", true));
    agent.script("echo b3 > b; git commit -qam b");
    assert_eq!((agent.seen().as_str(), moved()), ("modify b", false));
    agent.person("echo b4 > b; git stash -q");
    agent.shell("git stash pop -q && echo x | sh -c 'tee $0' d");
    assert_eq!((agent.seen().as_str(), moved()), ("write d", true));
    agent.stop();
    assert_eq!(agent.seen(), "");
}

#[test]
fn what_git_stages_from_elsewhere_is_no_edit_beside_other_commands() {
    let agent =
        Agent::once("git switch -qc other; echo a2 > a; echo c1 > c; git add .; git commit -qm x; git switch -q main");
    for (line, edits) in [
        ("git merge -q --squash other && git commit -qm s", ""),
        ("git merge -q --no-ff --no-commit other && git commit -qm m", ""),
        ("git cherry-pick -n other && sh -c 'echo b2 >> b'", "modify b"),
        ("git checkout -q other -- a c && git show HEAD:b | xargs -I_ cp b c", "write c"),
        ("git clone -q . copy", ""),
    ] {
        agent.shell(line);
        assert_eq!(agent.seen(), edits, "{line}");
        agent.shell("git reset -q --hard other~");
    }
}

#[test]
fn what_a_clone_brings_is_no_edit_but_what_is_done_to_it_is() {
    for setup in ["", "rm -rf .git"] {
        let agent = Agent::once(&format!("git clone -q . ../origin; mkdir empty; {setup}"));
        for (line, edits) in [
            ("git clone -q ../origin one && sh -c 'echo b2 >> b'", "modify b"),
            ("mkdir -p vendor && git clone -q ../origin vendor/two && make -v", ""),
            (
                "git clone -q ../origin three && cd three && echo x | xargs -I_ cp a b && cp a c",
                "write three/b, write three/c",
            ),
            ("cd empty && git clone -q ../origin . && make -v", ""),
        ] {
            agent.shell(line);
            assert_eq!(agent.seen(), edits, "{setup}: {line}");
        }
        agent.script("git clone -q ../origin four; echo a2 >> four/a");
        assert_eq!(agent.seen(), "write four/a");
    }
}

#[test]
fn an_interrupted_call_is_closed_at_the_next_prompt() {
    let agent = Agent::new();
    agent.open("s1", "Bash", json!({ "command": "make" }));
    agent.person("echo a2 > a");
    agent.both(&agent.prompt("stop that"));
    assert_eq!(agent.seen(), "modify a");
    agent.person("echo b2 > b");
    agent.stop();
    assert_eq!((agent.changes(), agent.seen()), (vec!["s1 a: a1 > a2".into(), "nobody b: b1 > b2".into()], "".into()));
    assert_eq!(agent.rows::<String>("SELECT prompt FROM turns JOIN steps ON turn = turns.id"), ["go"]);
}

#[test]
fn a_refused_call_is_given_nothing() {
    let agent = Agent::once("echo KEY=1 > .env");
    assert_ne!(agent.guard(&agent.before("Bash", json!({ "command": "make; cat .env" }))).block(), "");
    agent.person("echo b2 > b");
    agent.stop();
    assert_eq!(agent.changes(), ["nobody b: b1 > b2"]);
}

#[test]
fn what_a_handler_formats_is_the_calls_and_what_follows_is_shared() {
    let agent = Agent::new();
    agent.spy("if event.edits[1] and event.tool then mewkit.fs.write('a', 'a3\\n') end", "{}").commit_all();
    agent.script("echo a2 > a");
    agent.person("echo a4 > a");
    agent.stop();
    agent.person("echo a5 > a");
    agent.both(&agent.prompt("next"));
    let changes: Vec<_> = agent.changes().into_iter().filter(|change| change.contains(" a:")).collect();
    assert_eq!(changes, ["s1 a: a1 > a2", "s1 a: a2 > a3", "s1 shared a: a3 > a4", "nobody a: a4 > a5"]);
}

#[test]
fn overlapping_sessions_and_background_jobs_share() {
    let agent = Agent::new();
    let [one, other] = ["s1", "s2"].map(|session| agent.open(session, "Bash", json!({ "command": "make" })));
    agent.person("echo a2 > a");
    agent.both(&one);
    agent.both(&other);
    agent.both(&agent.open("s1", "Bash", json!({ "command": "make watch", "run_in_background": true })));
    agent.person("echo b2 > b");
    agent.stop();
    assert_eq!(agent.changes(), ["s1 shared a: a1 > a2", "s1 shared b: b1 > b2"]);
    assert_eq!(agent.seen(), "modify b");
}
