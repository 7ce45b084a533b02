//! What a scan sees, and what it leaves out.

use rusqlite::Connection;
use serde_json::json;

use crate::{
    agent::Agent,
    common::{finish, start},
};

#[test]
fn a_call_that_reads_scans_nothing_and_an_edit_only_its_path() {
    let agent = Agent::new();
    agent.person("echo b2 > b");
    agent.shell("cat a | grep -n a; git status; ls -l 2>/dev/null");
    assert_eq!(agent.rows::<i64>("SELECT count(*) FROM steps"), [0]);
    let after = agent.open("s1", "Write", json!({ "file_path": agent.path("x/y"), "content": "y1\n" }));
    agent.person("mkdir -m 755 x; echo y1 > x/y");
    agent.both(&after);
    assert_eq!(agent.changes(), ["s1 x: - > directory 755", "s1 x/y: - > y1"]);
    assert_eq!(agent.seen(), "write x/y");
    agent.stop();
    assert_eq!((agent.changes()[2].as_str(), agent.seen().as_str()), ("nobody b: b1 > b2", ""));
}

#[test]
fn nested_repositories_are_plain_files() {
    let agent = Agent::once("git init -q sub; echo s1 > sub/s; echo junk > sub/.gitignore");
    agent.script("git init -q new; echo a2 > a; echo s2 > sub/s; echo x > sub/junk; git -C sub add s");
    let changes: Vec<_> = agent.changes().into_iter().filter(|change| !change.contains("directory")).collect();
    assert_eq!(changes, ["s1 a: a1 > a2", "s1 sub/s: s1 > s2"]);
}

#[test]
fn bytes_are_taken_from_the_disk_whatever_git_would_make_of_them() {
    let agent = Agent::once(
        "git update-index --assume-unchanged a; echo a2 > a; printf 'x\\r\\ny\\n' > b
         echo '* text=auto filter=f' > .gitattributes; git config filter.f.clean 'touch .git/ran; echo pointer'",
    );
    agent.script("rm a b");
    assert_eq!(agent.changes(), ["s1 a: a2 > -", "s1 b: x\\r\\ny > -"]);
    assert!(!agent.path(".git/ran").exists());
}

#[test]
fn modes_links_swaps_and_odd_names_are_recorded() {
    let agent = Agent::once("mkdir -m 700 empty; mkdir -m 755 d; echo f1 > d/f; echo c1 > case; mkfifo pipe");
    // APFS takes no name that is not UTF-8.
    let (odd, shown) = if cfg!(target_os = "macos") { ("z", "z: - > 3") } else { ("z\\377", "z\\xff: - > 3") };
    agent.script(&format!(
        "rmdir empty; rm -r d; ln -s /etc d; rm a; mkdir -m 755 a; chmod 600 b; mv case CASE; mkfifo pipe2
         echo 1 > ./-n; echo 2 > 'x\ny'; echo 3 > \"$(printf '{odd}')\"",
    ));
    let expected = [
        "-n: - > 1",
        "CASE: - > c1",
        "a: a1 > directory 755",
        "b: b1 > b1",
        "case: c1 > -",
        "d: directory 755 > /etc",
        "d/f: f1 > -",
        "empty: directory 700 > -",
        "x\\ny: - > 2",
        shown,
    ];
    assert_eq!(agent.changes(), expected.map(|change| format!("s1 {change}")));
}

#[test]
fn what_git_ignores_is_left_out_unless_it_is_tracked() {
    let files = "kept.log out/kept node_modules/own other.log out/other private global node_modules/x .venv/x cache/x";
    let agent = Agent::once(&format!(
        "mkdir -p out node_modules .venv cache ~/.config/git; touch cache/CACHEDIR.TAG
         for f in {files}; do echo 1 > $f; done; printf '*.log\\nout/\\n' > .gitignore
         echo private > .git/info/exclude; echo global > ~/.config/git/ignore; git add -f kept.log out/kept node_modules/own"
    ));
    agent.script(&format!("for f in {files}; do echo 2 > $f; done"));
    assert_eq!(agent.changes(), ["s1 kept.log: 1 > 2", "s1 node_modules/own: 1 > 2", "s1 out/kept: 1 > 2"]);
}

#[test]
fn an_ignored_file_is_followed_from_whenever_git_tracks_it() {
    let agent = Agent::once(
        "echo '*.log' > .gitignore; echo 1 | tee back.log added.log > other.log; git add -f .gitignore back.log; git commit -qm a
         git switch -qc side; echo 1 > brought.log; git add -f brought.log; git commit -qm b; git switch -q -",
    );
    agent.script("rm back.log");
    agent.script("git checkout -q back.log; git add -f added.log; git switch -q side");
    let known = agent.changes().len();
    agent.script("for f in *.log; do echo 2 > $f; done");
    assert_eq!(agent.changes()[known..], ["s1 added.log: 1 > 2", "s1 back.log: 1 > 2", "s1 brought.log: 1 > 2"]);
}

#[test]
fn a_file_in_place_of_an_ignored_directory_is_followed() {
    let agent = Agent::once("echo build/ > .gitignore; mkdir build");
    agent.script("rmdir build; echo 1 > build");
    agent.script("echo 2 > build");
    assert_eq!(agent.changes(), ["s1 build: 1 > 2"]);
}

#[test]
fn a_file_that_comes_into_view_or_leaves_it_is_not_created_or_deleted() {
    let agent = Agent::once("mkdir data; echo d1 > data/d; echo data/ > .gitignore");
    agent.script("echo a > .gitignore; git rm -q --cached a; echo a2 > a; echo n1 > new");
    assert_eq!(agent.changes(), ["s1 .gitignore: data/ > a", "s1 a: a1 > a2", "s1 new: - > n1"]);
    agent.script("echo a3 > a; echo d2 > data/d");
    assert_eq!(agent.changes()[3..], ["s1 data/d: d1 > d2"]);
}

#[test]
fn a_change_that_keeps_size_and_time_is_seen_and_a_touch_is_none() {
    let agent = Agent::new();
    agent.script("cp -p a ~/old; echo a2 > a; touch -r ~/old a; touch b");
    assert_eq!(agent.changes(), ["s1 a: a1 > a2"]);
}

#[test]
fn each_kind_of_change_is_seen_among_many_files_that_have_settled() {
    let agent = Agent::new();
    agent.many("m", 1_200);
    agent.both(&agent.prompt("go"));
    // Only then are the files trusted to change their stamps, and passed over a directory at a time.
    std::thread::sleep(std::time::Duration::from_millis(2_100));
    agent.stop();
    let known = agent.changes().len();
    agent.script(
        "cp -p m/0/1 ~/old; echo x1 > m/0/1; touch -r ~/old m/0/1; rm m/1/100; echo new > m/2/new; touch m/3/300
         rm m/4/400; ln -s a m/4/400; chmod +x m/5/500; echo x > m/11/1199",
    );
    let changes = [
        "s1 m/0/1: n1 > x1",
        "s1 m/1/100: n100 > -",
        "s1 m/11/1199: n1199 > x",
        "s1 m/2/new: - > new",
        "s1 m/4/400: n400 > a",
        "s1 m/5/500: n500 > n500",
    ];
    assert_eq!(agent.changes()[known..], changes);
}

#[test]
fn a_change_deep_in_a_settled_tree_is_seen_and_so_are_new_rules_above_it() {
    let agent = Agent::once(
        "for d in edit mode gone link own outer far; do mkdir -p -m 755 $d/x/y; echo 1 > $d/x/y/f; echo 1 > $d/x/y/f.log; done
         mkdir -p empty/x/y; echo '*.log' | tee own/x/.gitignore > outer/.gitignore; echo 'far/**/*.log' > .git/info/exclude",
    );
    std::thread::sleep(std::time::Duration::from_millis(2_100));
    agent.stop();
    agent.script(
        "echo 2 > edit/x/y/f; chmod 700 mode/x/y; rm gone/x/y/f; mv link/x/y ~/y; ln -s ../y link/x/y; echo 1 > empty/x/y/f
         echo none | tee own/x/.gitignore > outer/.gitignore",
    );
    let changes = [
        "s1 edit/x/y/f: 1 > 2",
        "s1 empty/x/y/f: - > 1",
        "s1 gone/x/y/f: 1 > -",
        "s1 link/x/y: directory 755 > ../y",
        "s1 link/x/y/f: 1 > -",
        "s1 link/x/y/f.log: 1 > -",
        "s1 mode/x/y: directory 755 > directory 700",
        "s1 outer/.gitignore: *.log > none",
        "s1 own/x/.gitignore: *.log > none",
    ];
    assert_eq!(agent.changes(), changes);

    // A scan of one path brings the rows above it up to date, but not those beside it.
    agent.person(": > .git/info/exclude");
    agent.both(&agent.open("s1", "Write", json!({ "file_path": agent.path("a"), "content": "a1\n" })));
    agent.script("for d in own outer far; do echo 2 > $d/x/y/f.log; done");
    let logs = ["s1 far/x/y/f.log: 1 > 2", "s1 outer/x/y/f.log: 1 > 2", "s1 own/x/y/f.log: 1 > 2"];
    assert_eq!(agent.changes()[changes.len()..], logs);
}

#[test]
fn a_young_file_is_read_again_though_its_stamp_is_the_same() {
    let agent = Agent::new();
    // As if the listing had been made earlier in the same tick of the clock, when the file held other bytes.
    let database = Connection::open(agent.store().join("store.db")).unwrap();
    let mut row: Vec<u8> = agent.rows("SELECT entries FROM listing WHERE length(path) = 0").remove(0);
    let hash = |text: &str| {
        agent.rows::<Vec<u8>>(&format!("SELECT hash FROM contents WHERE bytes = CAST('{text}\n' AS BLOB)")).remove(0)
    };
    let (a, b) = (hash("a1"), hash("b1"));
    let at = row.windows(32).position(|window| window == a).unwrap();
    row[at..at + 32].copy_from_slice(&b);
    row[at - 23] |= 8;
    database.execute("UPDATE listing SET entries = ? WHERE length(path) = 0", [row]).unwrap();
    drop(database);
    agent.stop();
    assert_eq!(agent.changes(), ["nobody a: b1 > a1"]);
}

#[test]
fn the_repository_is_never_written_and_may_go() {
    let agent = Agent::once("echo a2 > a; git stash -q; echo b2 > b; git add b");
    let listing =
        || finish(start(agent.program("sh").args(["-c", "find .git -type f -exec cksum {} + | sort"])), "").ok();
    let before = listing();
    agent.shell("rm b");
    agent.stop();
    assert_eq!(listing(), before);
    agent.script("rm -rf .git a");
    assert_eq!(agent.changes(), ["s1 b: b2 > -", "s1 .git: (history) > -", "s1 a: a1 > -"]);
}
