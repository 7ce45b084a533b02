//! What comes back, exactly, and what is never touched.

use std::{
    path::Path,
    time::{Duration, SystemTime},
};

use crate::{
    agent::{Agent, assert_tree, project, sh, tree, tree_of},
    common::{Scratch, assert_has},
};

/// Undoes a turn that ran `work` after `setup`, redoes it and undoes it again. Git's own files stay as they are.
#[track_caller]
fn round_trip(setup: &str, work: &str) -> Scratch {
    let scratch = project();
    sh(&scratch, setup);
    let before = tree(&scratch);
    Agent::new(&scratch, "s1").turn("Work", &[work]);
    let git = || scratch.path(".git").exists().then(|| tree_of(&scratch.path(".git")));
    let (after, repository) = (tree(&scratch), git());
    assert_ne!(before, after);
    for (command, expected) in [("undo", &before), ("redo", &after), ("undo", &before)] {
        scratch.mewkit(&[command, "--yes"]).ok();
        assert_tree(&scratch, expected, command);
    }
    assert!(git() == repository, "something under .git changed");
    scratch
}

#[test]
fn modes_and_empty_directories() {
    round_trip(
        "mkdir -p d/empty d/locked; echo a >d/private; echo b >run; echo c >d/locked/f
         chmod 600 d/private; chmod 755 run; chmod 710 d/empty; chmod 444 d/locked/f; chmod 555 d/locked",
        "chmod -R u+w d; rm -r d; chmod 644 run; mkdir -p new/deep",
    );
}

#[test]
fn a_file_in_a_directory_that_is_read_only() {
    round_trip("mkdir d; echo a >d/f; chmod 555 d", "echo b >d/f");
}

#[test]
fn bytes_pass_no_filter() {
    let scratch = round_trip(
        r"printf '* text=auto\n*.bin filter=spy\n' >.gitattributes; printf 'a\r\nb\n' >mixed; printf '\0\377' >x.bin
          : >empty; git add -A 2>/dev/null; git commit -qm start
          git config filter.spy.smudge 'touch ../ran; cat'",
        "rm mixed x.bin empty",
    );
    assert!(!scratch.path("../ran").exists());
}

#[test]
fn files_directories_and_links_change_places() {
    round_trip(
        "mkdir -p dir/sub; echo a >dir/sub/f; echo b >file; echo c >plain; ln -s file link; ln -s nowhere dangling",
        "rm -r dir file link dangling plain; echo x >dir; mkdir -p file/in; echo y >file/in/f; echo z >link
         ln -s dir dangling; ln -s link plain",
    );
}

#[test]
fn nothing_is_written_through_a_link() {
    let scratch = round_trip(
        "mkdir d ../outside; echo ours >d/f; echo ours >g; echo theirs >../outside/f",
        "rm -r d g; ln -s ../outside d; ln -s ../outside/f g",
    );
    assert_eq!(scratch.read("../outside/f"), "theirs\n");

    Agent::new(&scratch, "s2").turn("Remove", &["rm d/f"]);
    sh(&scratch, "rm -r d ../outside/f; ln -s ../outside d");
    assert_has(&scratch.mewkit(&["undo", "--yes", "--force"]).failed(), &["d/f"]);
    assert!(!scratch.path("../outside/f").exists());
}

#[test]
fn a_hard_link_is_replaced() {
    let scratch = round_trip("echo ours >f; echo theirs >../other; chmod 600 ../other", "ln -f ../other f");
    assert_eq!(scratch.read("../other"), "theirs\n");
}

#[test]
fn odd_names() {
    let names = r#"'-rf' 'a b' "$(printf 'new\nline')" "$(printf 'bad\377')" 'back\slash' '*' "$(printf %0255d 0)""#;
    // APFS takes no name that is not UTF-8.
    let names = if cfg!(target_os = "macos") { &names.replace(r"\377", "") } else { names };
    round_trip(
        &format!("for name in {names}; do echo \"$name\" >\"./$name\"; done; echo r >Readme"),
        &format!("rm -- {names}; mv Readme README"),
    );
}

#[test]
fn a_nested_repository_comes_back_as_plain_files() {
    round_trip("git init -q sub; echo a >sub/f; echo a >a", "echo b >sub/f; echo b >a");
}

#[test]
fn the_index_refs_and_stash_are_left_alone() {
    round_trip(
        "echo 1 >a; echo 1 >b; git add -A; git commit -qm start; echo 2 >a; git stash -q; echo 3 >a; git add a; echo 4 >b",
        "git reset -q --hard; git gc -q --prune=now; echo 5 >c; git add c",
    );
}

#[test]
fn files_come_back_without_their_repository() {
    let scratch = project();
    scratch.write("a", "1").commit_all();
    Agent::new(&scratch, "s1").turn("Work", &["rm -rf .git a"]);
    assert_has(&scratch.mewkit(&["undo", "--yes"]).ok(), &["history"]);
    assert_eq!(scratch.read("a"), "1");
}

#[test]
fn what_was_ignored_stays_when_the_ignore_file_comes_back() {
    let scratch = project();
    scratch.write(".gitignore", "data/\n").write("data/rows", "precious");
    let before = tree(&scratch);
    Agent::new(&scratch, "s1").turn("Work", &[": >.gitignore"]);
    scratch.mewkit(&["undo", "--yes", "--force"]).ok();
    assert_tree(&scratch, &before, "undo");
}

#[test]
fn a_new_directory_stays_while_it_holds_ignored_files() {
    let scratch = project();
    scratch.write(".gitignore", "*.log\n");
    Agent::new(&scratch, "s1").turn("Work", &["mkdir new; echo a >new/f; echo b >new/run.log"]);
    scratch.mewkit(&["undo", "--yes", "--force"]).ok();
    assert_eq!((scratch.path("new/f").exists(), scratch.read("new/run.log").as_str()), (false, "b\n"));
}

#[test]
fn a_file_without_a_copy_is_named_and_never_deleted_or_overwritten() {
    let scratch = project();
    scratch.write(".env", "KEY=old\n").write("grows", "small").write("a", "1");
    let large = "head -c 6000000 /dev/zero";
    Agent::new(&scratch, "s1").turn("Work", &[&format!("echo KEY=new >.env; echo 2 >a; {large} | tee large >grows")]);
    let mut expected = tree(&scratch);
    expected.get_mut(Path::new("a")).unwrap().1 = b"1".to_vec();
    let printed = scratch.mewkit(&["undo", "--yes", "--force"]).failed();
    assert_has(&printed, &[".env", "large", "grows", "no copy"]);
    assert_tree(&scratch, &expected, "undo");
}

#[test]
fn a_restored_file_looks_new_to_a_build() {
    let scratch = round_trip("echo a >main.c; touch -t 200001010000 main.c", "echo b >main.c");
    let modified = scratch.path("main.c").metadata().unwrap().modified().unwrap();
    assert!(modified > SystemTime::now() - Duration::from_secs(3600));
}

#[test]
fn a_damaged_copy_is_never_written() {
    let scratch = project();
    scratch.write("a", "the first text of a").write("b", "1");
    Agent::new(&scratch, "s1").turn("Work", &["echo 2 >a; echo 2 >b"]);
    let file = tree_of(&scratch.home).into_keys().find(|path| path.ends_with("store.db")).unwrap();
    let damage = "UPDATE contents SET bytes = x'00' WHERE bytes = CAST('the first text of a' AS BLOB)";
    assert_eq!(rusqlite::Connection::open(scratch.home.join(file)).unwrap().execute(damage, []).unwrap(), 1);
    assert_has(&scratch.mewkit(&["undo", "--yes"]).failed(), &["damaged"]);
    assert_eq!((scratch.read("a").as_str(), scratch.read("b").as_str()), ("2\n", "1"));
}

#[test]
fn what_a_script_moved_in_from_out_of_sight_stays_unless_forced() {
    let scratch = project();
    sh(
        &scratch,
        "echo data/ >.gitignore; mkdir data; echo 1 >data/d; echo 2 >~/far; echo near >near; echo 4 >~/copied
         echo dated >dated",
    );
    let_the_clock_tick();
    let work = [
        "!mv data stuff; mv ~/far far; mv near moved; cp -p ~/copied copy",
        "!mv far further; cp moved near",
        "!touch -r dated ~/time; echo DATED >dated; touch -r ~/time dated; mv dated redated",
    ];
    turn_of(&scratch, &work);
    let undone = scratch.mewkit(&["undo", "--yes"]);
    let said = undone.stdout + &undone.stderr;
    assert_has(&said, &["stuff/d", "further", "moved here", "--force"]);
    let present = || ["stuff/d", "further", "near", "moved", "copy"].map(|path| scratch.path(path).exists());
    let copy_looks_old = cfg!(target_os = "macos");
    assert_eq!((undone.code, present()), (1, [true, true, true, false, copy_looks_old]));
    assert_eq!((scratch.read("dated").as_str(), scratch.path("redated").exists()), ("dated\n", false));
    let turn = said.split_once(" --force").unwrap().0.rsplit(' ').next().unwrap();
    scratch.mewkit(&["undo", turn, "--force", "--yes"]).ok();
    assert_eq!(present(), [false, false, true, false, false]);
}

/// Files' times move in steps, of a hundredth of a second at most.
fn let_the_clock_tick() {
    std::thread::sleep(Duration::from_millis(200));
}

#[test]
fn what_was_moved_in_stays_however_the_turn_changed_it() {
    let scratch = project();
    sh(
        &scratch,
        "echo data/ >.gitignore; mkdir data ~/tree; echo d >data/d; echo K=1 >.env; echo own >own; echo old >over
         for name in appended replaced over named tree/leaf; do echo $name >~/$name; done",
    );
    let_the_clock_tick();
    let agent = Agent::new(&scratch, "s1");
    agent.prompt("Work");
    agent.run("mv ~/appended ~/replaced ~/over data/d .; echo more | tee -a appended >>d");
    agent.run("echo other >new; mv new replaced; mv .env settings; mv own mine; echo more >>mine");
    agent.run("echo made >~/made");
    agent.shell("mv ~/made ~/named ~/tree . && sed -i.bak s/e/E/ named tree/leaf && rm named.bak tree/leaf.bak");
    agent.stop();
    let mut expected = tree(&scratch);
    let (mode, _) = expected.remove(Path::new("mine")).unwrap();
    expected.insert("own".into(), (mode, b"own\n".into()));
    expected.remove(Path::new("made"));
    assert_has(&scratch.mewkit(&["undo", "--yes"]).failed(), &["moved here"]);
    assert_tree(&scratch, &expected, "undo");
}

#[test]
fn an_edit_to_what_was_moved_in_can_be_undone_by_itself() {
    let scratch = project();
    sh(&scratch, "echo far >~/far");
    let_the_clock_tick();
    Agent::new(&scratch, "s1").turn("Work", &["mv ~/far .", "echo more >>far"]);
    let step = scratch.mewkit(&["undo", "--list", "--json"]).json()[0]["steps"][1]["id"].to_string();
    scratch.mewkit(&["undo", &step, "--yes"]).ok();
    assert_eq!(scratch.read("far"), "far\n");
}

const APP: &str = "printf '.env\\n*.log\\n/app/data/\\n' >.gitignore; mkdir -p app/node_modules/m app/src/logs app/data
    echo a >app/src/a; echo m >app/node_modules/m/i.js; echo K=1 >app/.env; echo l >app/src/logs/1.log
    echo d >app/data/d; head -c 6000000 /dev/zero >app/large; git init -q app/src; sleep 0.2";

#[test]
fn a_directory_that_was_moved_goes_back_with_all_that_has_no_copy() {
    round_trip(APP, "mv app web; echo b >>web/src/a");
    round_trip(APP, "mkdir packages; mv app packages/web; mv packages/web/src lib");

    let scratch = project();
    sh(&scratch, APP);
    let (before, agent) = (tree(&scratch), Agent::new(&scratch, "s1"));
    agent.prompt("Work");
    agent.shell("mv app web");
    agent.run("mv web site");
    agent.stop();
    assert_has(&scratch.mewkit(&["undo", "--yes"]).ok(), &["site/node_modules to app/node_modules"]);
    assert_tree(&scratch, &before, "undo");
}

#[test]
fn only_the_directory_that_was_moved_gives_back_what_it_holds_and_it_overwrites_nothing() {
    let scratch = project();
    sh(&scratch, "echo '*.log' >.gitignore; mkdir a c; echo 1 >a/f; echo 2 >c/g; echo old >c/1.log");
    Agent::new(&scratch, "s1").turn("Work", &["mkdir b; mv a/f b; rmdir a; echo new >b/1.log; mv c d"]);
    sh(&scratch, "mkdir c; echo mine >c/1.log");
    scratch.mewkit(&["undo", "--yes"]).ok();
    assert_eq!(["b/1.log", "c/1.log", "d/1.log"].map(|path| scratch.read(path)), ["new\n", "mine\n", "old\n"]);
}

/// Each of `calls` is a command that the guards read, or a script if it starts with `!`.
fn turn_of(scratch: &Scratch, calls: &[&str]) {
    let agent = Agent::new(scratch, "s1");
    agent.prompt("Work");
    for call in calls {
        match call.strip_prefix('!') {
            Some(script) => agent.run(script),
            None => agent.shell(call),
        }
    }
    agent.stop();
}

#[track_caller]
fn round_trip_of(setup: &str, calls: &[&str]) {
    let scratch = project();
    sh(&scratch, setup);
    let_the_clock_tick();
    let before = tree(&scratch);
    turn_of(&scratch, calls);
    let after = tree(&scratch);
    for (command, expected) in [("undo", &before), ("redo", &after), ("undo", &before)] {
        scratch.mewkit(&[command, "--yes"]).ok();
        assert_tree(&scratch, expected, &format!("{command} of {calls:?}"));
    }
}

const LOGS: &str = "printf '.env\\n*.log\\nout/\\n' >.gitignore; mkdir -p a/node_modules a/sub a/out; echo x >a/x
    echo m >a/node_modules/m; echo K=1 >a/.env; echo i >a/i.log; echo j >a/sub/j.log; echo o >a/out/o";

#[test]
fn ignored_files_go_back_with_their_directory_whichever_calls_named_them() {
    for calls in [
        &["mv a lib"][..],
        &["mv a t", "mv t lib"],
        &["mv a t", "!mv t lib"],
        &["!mv a t", "mv t lib"],
        &["mv a lib", "mv lib/sub s"],
        &["mv a lib", "rm lib/i.log"],
        &["mv a lib && echo more >>lib/i.log"],
        &["!mv a lib", "echo more >>lib/i.log"],
        &["echo more >>a/i.log", "!mv a lib"],
        &["mv a t && rm t/x t/i.log", "mv t a"],
        &["mv a lib && rm lib/x && echo n >lib/new", "echo other >lib/x"],
    ] {
        round_trip_of(LOGS, calls);
    }
}

#[test]
fn redo_carries_back_into_a_directory_that_undo_left_standing() {
    let scratch = project();
    sh(&scratch, LOGS);
    turn_of(&scratch, &["mv a lib"]);
    sh(&scratch, "echo mine >>lib/x; echo mine >>lib/i.log");
    let after = tree(&scratch);
    assert_has(&scratch.mewkit(&["undo", "--yes"]).failed(), &["lib/x", "lib/i.log", "lib/.env to a/.env"]);
    assert_eq!(["lib/i.log", "a/i.log"].map(|path| scratch.read(path)), ["i\nmine\n", "i\n"]);
    scratch.mewkit(&["redo", "--yes"]).ok();
    assert_tree(&scratch, &after, "redo");
}

#[test]
fn what_was_moved_out_and_back_in_is_not_foreign() {
    let setup = "mkdir d; echo f >d/f";
    round_trip_of(setup, &["mv d/f ~/f", "echo more >>~/f", "mv ~/f d/f"]);
    round_trip_of(setup, &["mv d/f ~/f", "mv ~/f g && sed -i.bak s/f/F/ g && rm g.bak"]);
    round_trip_of(setup, &["mv d ~/d", "echo more >>~/d/f", "mv ~/d d"]);
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "a file's creation time follows its modification time back")]
fn what_was_copied_or_unpacked_with_its_old_time_is_removed() {
    let setup = "mkdir ~/pkg; echo p >~/pkg/p; echo own >own; touch -t 200001010000 ~/pkg/p; tar cf ~/p.tar -C ~ pkg";
    for calls in [
        &["tar xf ~/p.tar"][..],
        &["mkdir v && cat ~/p.tar | tar xf - -C v", "!mv v/pkg lib; chmod +x lib/p"],
        &["mkdir ~/t && tar xf ~/p.tar -C ~/t && mv ~/t/pkg lib"],
        &["cp ~/p.tar ~/download.tar", "tar xf ~/download.tar && rm ~/download.tar"],
        &["cp -p ~/pkg/p own"],
        &["!cp -p own copy"],
        &["tar xf ~/p.tar && sed s/o/O/ own >new && rm ~/p.tar"],
        &["!cp -pR ~/pkg/. .; cp -p ~/pkg/p own"],
        &["!touch -r own ~/time; echo changed >own; touch -r ~/time own"],
    ] {
        round_trip_of(setup, calls);
    }
}

#[test]
fn ignored_files_go_back_when_another_directory_took_the_place_of_theirs() {
    let setup =
        format!("{LOGS}; mkdir -p b/sub; echo x >b/x; echo y >b/y; echo K=2 >b/.env; echo k >b/sub/k.log; mkdir c");
    for calls in [
        &["!mv a lib; mkdir a"][..],
        &["mv a lib && mkdir a"],
        &["!mv a lib", "!mkdir -p a/sub; echo other >a/x"],
        &["echo more >>a/i.log", "!mv a lib; mkdir a"],
        &["!mv a lib; mv b a"],
        &["mv a lib", "mv b a"],
        &["!mv b 0; mv a b"],
        &["!rmdir c; mv a c"],
        &["!mv a t; mkdir a; mv t a/inner"],
    ] {
        round_trip_of(&setup, calls);
    }
}

#[test]
fn what_the_new_directory_holds_stays_in_it() {
    let scratch = project();
    sh(&scratch, LOGS);
    turn_of(&scratch, &["!mv a lib; mkdir a; echo new >a/new.log; echo K=2 >a/.env"]);
    let after = tree(&scratch);
    assert_has(&scratch.mewkit(&["undo", "--yes"]).ok(), &["lib/.env stays", "lib/i.log to a/i.log"]);
    assert_eq!(["lib/.env", "a/.env", "a/new.log"].map(|path| scratch.read(path)), ["K=1\n", "K=2\n", "new\n"]);
    scratch.mewkit(&["redo", "--yes"]).ok();
    assert_tree(&scratch, &after, "redo");
}

#[test]
fn an_ignored_file_that_a_script_made_anew_is_the_turns() {
    for calls in [
        &["rm a/i.log", "!echo new >a/i.log"][..],
        &["rm -r a/out", "!true", "!mkdir a/out; echo new >a/out/o"],
        &["echo more >>a/i.log", "!rm a/i.log; echo new >a/i.log"],
        &["rm -r a/sub", "!mkdir a/sub; echo new >a/sub/j.log"],
        &["mkdir new && echo first >new/n.log", "!echo second >new/n.log"],
        &["echo first >new.log", "!rm new.log", "!echo second >new.log"],
    ] {
        round_trip_of(LOGS, calls);
    }
}

#[test]
fn an_ignored_file_that_a_person_made_anew_is_theirs() {
    let scratch = project();
    sh(&scratch, LOGS);
    let agent = Agent::new(&scratch, "s1");
    agent.prompt("Work");
    agent.shell("rm a/i.log a/sub/j.log");
    sh(&scratch, "echo mine >a/i.log");
    agent.run("echo new >a/sub/j.log");
    agent.stop();
    sh(&scratch, "echo mine >a/sub/j.log");
    scratch.mewkit(&["undo", "--yes"]).failed();
    assert_eq!(["a/i.log", "a/sub/j.log"].map(|path| scratch.read(path)), ["mine\n"; 2]);
}

#[test]
fn a_moved_file_stays_while_its_old_place_is_taken() {
    let scratch = project();
    sh(&scratch, "mkdir d; echo f >d/f; echo g >d/g");
    let before = tree(&scratch);
    turn_of(&scratch, &["mv d e"]);
    sh(&scratch, "mkdir d; echo mine >d/f");
    assert_has(&scratch.mewkit(&["undo", "--yes"]).failed(), &["e/f (it cannot go back to d/f)", "--force"]);
    assert_eq!(["d/f", "d/g", "e/f"].map(|path| scratch.read(path)), ["mine\n", "g\n", "f\n"]);
    scratch.mewkit(&["undo", "--yes", "--force"]).ok();
    assert_tree(&scratch, &before, "forced undo");
}
