//! 200 kills, half of them in scans and half in restores.

use serde_json::Value;

use crate::{
    agent::{Agent, assert_tree, project, sh, tree, tree_of},
    kills::Killer,
};

const KILLS: usize = 100;
const SETUP: &str =
    "mkdir -p swap/in gone/empty; ln -s f1 link; echo s >swap/in/f; echo g >gone/f; chmod 500 gone/empty
                     for n in $(seq 30); do echo old $n >f$n; done; chmod 600 f2";
const WORK: &str = "rm -r swap gone link; echo file >swap; mkdir -p link/in; echo l >link/in/f
                    for n in $(seq 30); do echo new $n >f$n; done; chmod 755 f2";

#[test]
fn a_killed_scan_loses_no_change() {
    let scratch = project();
    sh(&scratch, SETUP);
    let (agent, mut killer) = (Agent::new(&scratch, "s1"), Killer::new());
    while killer.wants_more(KILLS) {
        let before = tree(&scratch);
        agent.prompt("Work");
        for _ in 0..10 {
            let ([opening, closing], round) = (agent.next_call(), killer.kills + killer.survivals);
            scratch.guard(&opening);
            for n in (round % 5..30).step_by(3) {
                scratch.write(&format!("f{n}"), format!("{round} {n}"));
            }
            killer.run(&scratch, &["guard", "PostToolUse"], &closing);
        }
        agent.stop();
        let after = tree(&scratch);
        for (command, expected) in [("undo", &before), ("redo", &after)] {
            // A call whose end was lost overlaps the next, so its changes may be asked about.
            scratch.mewkit_with_input(&[command], "y\ny\n").ok();
            assert_tree(&scratch, expected, command);
        }
    }
}

#[test]
fn a_killed_restore_leaves_whole_files_and_can_be_run_again() {
    let scratch = project();
    sh(&scratch, SETUP);
    let before = tree(&scratch);
    Agent::new(&scratch, "s1").turn("Work", &[WORK]);
    let after = tree(&scratch);
    let (mut killer, mut cut_short) = (Killer::new(), 0);
    while killer.wants_more(KILLS) || (cut_short == 0 && killer.kills < 5 * KILLS) {
        for (command, goal) in [("undo", &before), ("redo", &after)] {
            killer.run(&scratch, &[command, "--yes"], &Value::Null);
            let now = tree(&scratch);
            for (path, entry) in &now {
                let is_whole = [&before, &after].iter().any(|tree| tree.get(path) == Some(entry));
                assert!(is_whole || scratch.root.join(path).is_dir(), "{path:?} is {entry:?}");
            }
            cut_short += usize::from(now != before && now != after);
            if killer.kills % 3 == 0 {
                Agent::new(&scratch, "s2").prompt("A hook may come in between");
            }
            let again = scratch.mewkit(&[command, "--yes"]);
            assert!(again.code == 0 || (now == *goal && again.stderr.contains("nothing to")), "{again:?}");
            assert_tree(&scratch, goal, command);
        }
    }
    assert!(cut_short > 0, "no kill came between two files");
    assert!(tree_of(&scratch.root).keys().all(|path| !path.to_string_lossy().contains("undo-tmp")));
}
