//! What is saved, within which limits, and what happens when saving fails.

use std::{fs, os::unix::fs::PermissionsExt};

use rusqlite::Connection;
use serde_json::json;

use crate::{
    agent::{Agent, SPY},
    common::{Scratch, assert_has},
};

#[test]
fn a_large_file_is_listed_and_told_of_once() {
    let agent = Agent::new();
    assert_has(agent.script("dd if=/dev/null of=log bs=1048576 seek=2048").notice(), &["log", "too large"]);
    assert_eq!(agent.script("echo more >> log").notice(), "");
    assert_eq!(agent.changes(), ["s1 log: - > (too large)", "s1 log: (too large) > (too large)"]);
}

#[test]
fn a_flood_of_new_files_is_listed_and_not_copied() {
    let agent = Agent::new();
    let after = agent.open("s1", "Bash", json!({ "command": "make" }));
    agent.many("flood", 5_300);
    agent.write("z", "z1\n").write("a", "a2\n");
    assert_has(agent.guard(&after).notice(), &["more", "too many"]);
    let changes = agent.changes();
    assert_eq!(changes[0], "s1 a: a1 > a2");
    assert_eq!(changes.iter().filter(|change| change.ends_with("(too many)")).count(), 302);
}

#[test]
fn secret_files_are_listed_and_copied_only_when_asked() {
    let setup = "echo KEY=one > .env; echo two > id_rsa; echo id_rsa > .gitignore; echo registry=x > .npmrc";
    let agent = Agent::once(setup);
    agent.script("echo KEY=three > .env; echo _authToken=four >> .npmrc");
    assert_eq!(agent.changes(), ["s1 .env: (secret) > (secret)", "s1 .npmrc: registry=x > (secret)"]);
    assert_eq!(agent.ask("mewkit.snapshot.unsaved({ 'a', 'id_rsa', 'none' })"), r#"["secret",["id_rsa"]]"#);
    agent.write(".meowkit.config.json", r#"{ "guards": { "privacy": { "deny": ["notes"] } } }"#).write("notes", "five");
    agent.both(&agent.prompt("use ghp_0123456789abcdefghijklmnopqrstuvwxyzAB"));
    assert!(agent.has_copied("b1") && !["=one", "two", "three", "four", "five"].iter().any(|it| agent.has_copied(it)));
    assert!(!agent.rows::<String>("SELECT prompt FROM turns").concat().contains("0123456789"));
    assert!(Agent::with(json!({ "secretFiles": true }), setup).has_copied("KEY=one"));
}

#[test]
fn a_source_file_is_no_longer_copied_once_the_config_protects_it() {
    let agent = Agent::once("echo one > a.py; echo two > keys.py");
    assert!(agent.has_copied("two"));
    agent.write(".meowkit.config.json", r#"{ "guards": { "privacy": { "deny": ["keys.py"] } } }"#);
    agent.script("echo three > a.py");
    agent.script("echo four > keys.py");
    assert!(agent.has_copied("three") && !agent.has_copied("four"));
}

#[test]
fn ignored_files_that_a_command_names_are_saved_first() {
    let agent = Agent::once(
        "mkdir -m 755 data data/in; echo d1 > data/in/d; echo o1 > o.log; printf 'data/\\n*.log\\n' > .gitignore; git add .",
    );
    agent.shell("rm -rf data/");
    assert_eq!(
        agent.changes(),
        ["s1 data: directory 755 > -", "s1 data/in: directory 755 > -", "s1 data/in/d: d1 > -"]
    );
    agent.shell("echo n1 > new.log");
    assert_eq!((agent.changes()[3].as_str(), agent.seen().as_str()), ("s1 new.log: - > n1", "write new.log"));
    agent.script("echo n2 > new.log");
    agent.shell("git clean -fdxq -e .meowkit");
    assert_eq!(agent.changes()[4..], ["s1 new.log: n1 > n2", "s1 new.log: n2 > -", "s1 o.log: o1 > -"]);
}

#[test]
fn discarding_a_persons_work_passes_with_one_line() {
    let agent = Agent::once("echo mine > a; echo notes > notes; echo m > moved");
    agent.script("echo b2 > b; echo t > tmp");
    assert_eq!(agent.shell("git checkout b; rm tmp; mv moved there").notice(), "");
    let reply = agent.shell("git reset -q --hard && git clean -fdq");
    let step = agent.rows::<i64>("SELECT max(id) FROM steps")[0];
    assert_has(reply.notice(), &["work in a, notes", &format!("`mewkit undo {step}`")]);
    assert_eq!(agent.shell("rm b").notice(), "");
}

#[test]
fn work_that_git_carries_to_another_commit_is_not_called_discarded() {
    let agent = Agent::once(
        "seq 9 > a; git commit -qam a; git switch -qc other; echo theirs >> a; git commit -qam b; git switch -q main
         (echo mine; seq 9) > a",
    );
    assert_eq!(agent.shell("git checkout -q -m other").notice(), "");
    assert_has(&agent.read("a"), &["mine", "theirs"]);
    assert_has(agent.shell("git checkout -qf main").notice(), &["discarded uncommitted work in a"]);
}

#[test]
fn work_that_went_through_a_stash_is_whose_it_was() {
    for between in [&[][..], &["echo try | tee a b", "git checkout -q .", "git stash pop", "git stash -u"]] {
        let agent = Agent::once("echo mine > a; echo notes > notes");
        agent.script("echo b2 > b; echo t > tmp");
        for line in [&["git stash -u"], between, &["git stash pop"]].concat() {
            assert_eq!(agent.shell(line).notice(), "", "{line}");
        }
        assert_eq!(agent.shell("git checkout -- b; rm tmp").notice(), "");
        assert_has(agent.shell("git checkout -- a; rm notes").notice(), &["discarded uncommitted work in a, notes"]);
    }
}

#[test]
fn what_a_merge_wrote_is_nobodys_work() {
    let sides = "git switch -qc other; echo a2 > a; echo b2 > b; git commit -qam x; git switch -q main
                 echo a3 > a; git commit -qam y";
    let agent = Agent::once(sides);
    for line in ["git checkout --theirs a", "git restore --theirs a", "rm a b", "git reset --hard"] {
        agent.person("git reset -q --hard; git merge other");
        assert_eq!(agent.shell(line).notice(), "", "{line}");
    }
    agent.shell("git merge other");
    agent.script("echo attempt > a");
    assert_eq!(agent.shell("git checkout --theirs a").notice(), "");
    agent.stop();
    agent.person("echo by hand > a");
    assert_has(agent.shell("git checkout --theirs a").notice(), &["discarded uncommitted work in a"]);
}

#[test]
fn the_first_copy_is_detached_resumes_and_is_not_needed_to_save_what_would_be_lost() {
    let agent = Agent { project: Scratch::new(), calls: 0.into() };
    agent.write(".meowkit.config.json", r#"{ "features": { "gates": false } }"#);
    agent.many("src", 2_500);
    agent.write("z/work", "committed\n").write("z/gone", "g1\n").commit_all().write("z/work", "mine\n");
    // While this is held, no first copy starts.
    let hash = <sha2::Sha256 as sha2::Digest>::digest(agent.root.to_str().unwrap());
    let name: String = hash[..12].iter().map(|byte| format!("{byte:02x}")).collect();
    let store = agent.home.join(".local/state/mewkit/snapshots").join(name);
    fs::create_dir_all(&store).unwrap();
    let copying = fs::File::create(store.join("copying")).unwrap();
    copying.lock().unwrap();
    agent.guard(&agent.prompt("go"));
    assert!(agent.rows::<i64>("SELECT count(*) FROM contents")[0] <= 100);
    agent.shell("git reset -q --hard; rm z/gone");
    assert_eq!(agent.changes(), ["s1 z/gone: g1 > -", "s1 z/work: mine > committed"]);
    copying.unlock().unwrap();
    agent.guard(&agent.prompt("on"));
    agent.await_first_copy();
    agent.script("echo x > src/24/2499");
    assert_eq!(agent.changes()[2..], ["s1 src/24/2499: n2499 > x"]);
    assert!(agent.rows::<i64>("SELECT count(*) FROM contents")[0] > 2_500);
}

#[test]
fn a_large_tree_is_scanned_at_stops_and_named_paths_at_once() {
    let agent = Agent::with(json!({ "maxScanFiles": 2 }), "");
    agent.script("echo a2 > a");
    assert_eq!((agent.changes().len(), agent.seen().as_str()), (0, ""));
    agent.shell("rm b");
    assert_eq!(agent.seen(), "delete b");
    agent.stop();
    assert_eq!(agent.seen(), "modify a");
    let mut changes = agent.changes();
    changes.sort();
    assert_eq!(changes, ["s1 b: b1 > -", "s1 shared a: a1 > a2"]);
}

#[test]
fn the_store_keeps_to_its_size_and_age() {
    let agent = Agent::with(json!({ "maxStoreMiB": 1 }), "");
    for turn in 0..12 {
        agent.guard(&agent.prompt("more"));
        agent.script(&format!("yes {turn} | head -c 150000 > a"));
    }
    assert!(agent.rows::<i64>("PRAGMA page_count")[0] * 4096 <= 1 << 20);
    let changes = agent.changes();
    assert!(changes.len() < 12 && changes.last().unwrap().contains("> 11\\n11"));

    let unused = agent.store().with_file_name("unused");
    let database = Connection::open(agent.store().join("store.db")).unwrap();
    database.execute_batch("UPDATE turns SET time = 1; UPDATE steps SET time = 1; UPDATE facts SET json = json_remove(json, '$.pruned_at')").unwrap();
    drop(database);
    fs::create_dir(&unused).unwrap();
    fs::write(unused.join("expires"), "1").unwrap();
    agent.stop();
    assert!(
        !unused.exists() && agent.changes().is_empty() && !agent.has_copied("10\n10") && agent.has_copied("11\n11")
    );
}

#[test]
fn a_damaged_store_is_told_of_once_and_started_afresh() {
    let agent = Agent::new();
    agent.rows::<i64>("SELECT 1 FROM facts");
    fs::write(agent.store().join("store.db"), vec![7; 8192]).unwrap();
    let call = agent.before("Bash", json!({ "command": "make" }));
    assert_has(agent.guard(&call).notice(), &["damaged"]);
    assert!(agent.script("echo a2 > a").is_silent());
    assert_eq!(agent.changes(), ["s1 a: a1 > a2"]);
}

#[test]
fn a_failed_scan_passes_says_so_once_and_is_a_gap() {
    let agent = Agent::new();
    let lock = agent.store().join("lock");
    fs::remove_file(&lock).and_then(|()| fs::create_dir(&lock)).unwrap();
    let call = agent.before("Bash", json!({ "command": "make" }));
    assert_has(agent.guard(&call).notice(), &["no snapshot was taken"]);
    assert!(agent.script("echo a2 > a").is_silent());
    assert_has(&agent.mewkit(&["doctor"]).failed(), &["snapshots do not work"]);
    assert_eq!(agent.ask("mewkit.snapshot.unsaved({ 'a' })"), r#"["the snapshot failed",["a"]]"#);
    fs::remove_dir(&lock).unwrap();
    agent.stop();
    assert!(agent.changes().contains(&"gap a: a1 > a2".to_owned()));
}

#[test]
fn an_unreadable_entry_costs_only_itself() {
    let agent = Agent::once("mkdir -m 755 d; echo f1 > d/f");
    agent.script("echo a2 > a; echo x > locked; chmod 0 locked d");
    fs::set_permissions(agent.path("d"), fs::Permissions::from_mode(0o755)).unwrap();
    let changes = agent.changes();
    assert!(changes[0] == "s1 a: a1 > a2" && !changes.iter().any(|change| change.contains("d/f")), "{changes:?}");
}

#[test]
fn there_are_no_snapshots_of_the_home_directory_or_when_off() {
    let mut project = Scratch::new();
    let home = project.root.to_str().unwrap().to_owned();
    project.set("HOME", &home);
    project.guard(&project.prompt("go"));
    assert!(!project.path(".local").exists());
    assert_has(&project.mewkit(&["doctor"]).stdout, &["the home directory"]);

    let agent = Agent { project: Scratch::new(), calls: 0.into() };
    agent.write(".meowkit.config.json", r#"{ "features": { "undo": false, "gates": false } }"#);
    agent.spy(SPY, "{}");
    agent.shell("echo a1 > a");
    assert_eq!((agent.stores().len(), agent.seen().as_str()), (0, "write a"));
    assert_eq!(agent.ask("mewkit.snapshot.unsaved({ 'a' })"), r#"["snapshots are off",["a"]]"#);
}

#[test]
fn a_worktree_has_a_store_of_its_own() {
    let agent = Agent::once("git worktree add -q trees/one");
    agent.shell("cd trees/one && echo a2 > a");
    assert_eq!((agent.stores().len(), agent.seen().as_str()), (2, "modify a"));
}

#[test]
fn a_trees_name_follows_its_content() {
    let agent = Agent::once("echo '*.log' > .gitignore");
    let name = || agent.ask("mewkit.snapshot.tree()");
    let first = name();
    agent.person("echo a2 > a");
    assert_ne!(name(), first);
    agent.person("echo a1 > a; touch b x.log");
    assert_eq!(name(), first);
    agent.person("rm b");
    assert_has(
        &agent.ask(&format!("mewkit.snapshot.changed_since({})", first.trim_matches(['[', ']']))),
        &[r#""b""#, "delete"],
    );
}

#[test]
fn orientation_says_what_changed_since_the_checkpoint() {
    let agent = Agent::new();
    agent.stop();
    agent.open("s1", "Bash", json!({ "command": "make" }));
    agent.person("echo a2 > a; rm b");
    let reply = agent.run(&agent.payload("SessionStart", json!({ "session_id": "s2", "source": "startup" })));
    assert_has(reply.context(), &["Changed since that checkpoint: a, b (deleted)."]);
}
