//! The guard for what cannot be undone. The commands here are only ever sent to it as text.

mod common;

use std::{
    fs,
    time::{Duration, SystemTime},
};

use common::{Reply, Scratch, assert_has, repository};
use serde_json::{Value, json};

const SNAPSHOTS_OFF: &str = r#"{ "features": { "gates": false, "undo": false } }"#;

/// A project on `main` with committed, changed, untracked and ignored files, and a home with a person's own.
fn project() -> Scratch {
    let project = Scratch::new();
    project.write(".gitignore", ".env*\nnode_modules/\ndist/\nbuild/\ntarget/\ndata/\n__pycache__/\n.meowkit/\n");
    let committed = "package.json src/app.ts src/util.ts src/lib/a.ts src/components/b.ts tests/a.ts docs/a.md";
    for path in committed.split(' ') {
        project.write(path, "committed\n");
    }
    project.write(".meowkit.config.json", r#"{ "features": { "gates": false } }"#).commit_all();
    let others = "src/app.ts notes.md .env .env.local node_modules/a/index.js dist/a.js target/debug/a data/rows.csv \
        src/__pycache__/a.pyc .meowkit/memory/fixes.json ../other/a.txt ../home/.zshrc ../home/.gitconfig \
        ../home/Documents/taxes/2024.pdf ../home/Desktop/a.txt ../home/Pictures/2024/a.jpg ../home/code/blog/a.md \
        ../home/.cache/pip/a ../home/.npm/_cacache/a ../home/.local/bin/tool ../home/server.log";
    for path in others.split_whitespace() {
        project.write(path, "new\n");
    }
    project
}

fn shell(project: &Scratch, command: &str) -> Reply {
    let command = command.replace("\"{ROOT}", "\"$PWD").replace("{ROOT}", &format!("'{}'", project.root.display()));
    let command = command.replace("{HOME}", &project.home.to_string_lossy());
    project.guard(&project.before("Bash", json!({ "command": command })))
}

fn is_stopped(reply: &Reply) -> bool {
    !reply.ask().is_empty() || !reply.block().is_empty()
}

fn assert_cases(file: &str) {
    let (project, mut wrong) = (project(), Vec::new());
    let cases = fs::read_to_string(repository(file)).unwrap();
    for line in cases.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let reply = shell(&project, case["command"].as_str().unwrap());
        // A guard that fails refuses too, which is not the answer that is wanted.
        let has_failed =
            !reply.block().is_empty() && !reply.block().contains("PRIVACY") && !reply.block().contains("self-");
        if has_failed || is_stopped(&reply) != (case["expect"] == "refuse") {
            wrong.push(format!("{} {}: {}{}", case["expect"], case["command"], reply.ask(), reply.block()));
        }
    }
    assert!(wrong.is_empty(), "{} of {}:\n{}", wrong.len(), cases.lines().count(), wrong.join("\n"));
}

fn assert_passes(project: &Scratch, commands: &[&str]) {
    for command in commands {
        let reply = shell(project, command);
        assert!(!is_stopped(&reply), "{command}: {reply:?}");
    }
}

#[test]
fn the_labelled_cases_get_their_answers() {
    assert_cases("tests/fixtures/destructive.jsonl");
}

#[test]
fn so_do_further_cases_of_the_same_kinds() {
    assert_cases("tests/fixtures/destructive-more.jsonl");
}

#[test]
fn a_question_says_what_is_lost_and_the_way_out() {
    let project = project();
    for (command, parts) in [
        ("rm -r ~/code/blog", ["code/blog", "outside the project"]),
        ("rm -rf .git", [".git", "history"]),
        ("rm -r .meowkit/memory", [".meowkit/memory", "mewkit memory prune"]),
        ("git push -f", ["the branch main", "another branch"]),
        ("dropdb shop", ["dropdb shop", "test database"]),
    ] {
        let reply = shell(&project, command);
        assert_has(reply.ask(), &parts);
        assert_has(reply.ask(), &["cannot be undone", "guards.destructive.allow"]);
    }
}

#[test]
fn without_snapshots_only_uncommitted_work_is_asked_about() {
    let project = project();
    project.write(".meowkit.config.json", SNAPSHOTS_OFF);
    for (command, lost) in [
        ("rm -rf src", "src/app.ts"),
        (": > src/app.ts", "src/app.ts"),
        ("git reset --hard", "src/app.ts"),
        ("cd docs && git reset --hard", "src/app.ts"),
        ("git checkout -- .", "src/app.ts"),
        ("git diff --name-only | xargs git restore", "src/app.ts"),
        ("git clean -f notes.md", "notes.md"),
        ("find . -name '*.md' -mtime -3 -delete", "notes.md"),
        ("rm -r data", "data"),
        ("rm data/rows.csv", "data/rows.csv"),
    ] {
        assert_has(shell(&project, command).ask(), &["no commit or snapshot", lost]);
    }
    assert_passes(
        &project,
        &[
            "rm -rf docs src/lib tests/a.ts",
            "rm -rf node_modules dist target/debug src/__pycache__",
            "rm -f missing.txt ~/missing.txt ../missing",
            "rm -rf /tmp/build-check",
            "git checkout -- docs",
            "git checkout main",
            "git restore --staged .",
            "git clean -fdx dist",
            "git stash && git reset --hard",
            "mv notes.md docs/",
            "echo more > src/app.ts",
        ],
    );
}

#[test]
fn a_file_too_large_to_save_is_asked_about() {
    let project = project();
    project.write("recordings/talk.wav", vec![1; 6 << 20]).write("dist/bundle.js", vec![1; 6 << 20]);
    for command in
        ["rm recordings/talk.wav", "rm notes.md; rm recordings/talk.wav", "rm -r recordings", "git clean -fd"]
    {
        assert_has(shell(&project, command).ask(), &["recordings/talk.wav"]);
    }
    assert_passes(
        &project,
        &["rm -r dist", "rm notes.md", "rm notes.md; rm src/app.ts", "rm -r data", "git reset --hard"],
    );
}

#[test]
fn so_is_a_move_or_a_copy_over_one() {
    let project = project();
    project.write("docs/film.mov", vec![1; 6 << 20]).commit_all();
    for path in ["data/db.sqlite3", "talk.wav", "dist/bundle.js", "server.log"] {
        project.write(path, vec![1; 6 << 20]);
    }
    project.write("seed/db.sqlite3", "empty\n");
    for (command, lost) in [
        ("mv seed/db.sqlite3 data/db.sqlite3", "data/db.sqlite3"),
        ("cp seed/db.sqlite3 data", "data/db.sqlite3"),
        ("cp -r seed/. data", "data/db.sqlite3"),
        ("cp notes.md new && wc talk.wav && mv -f new talk.wav", "talk.wav"),
    ] {
        assert_has(shell(&project, command).ask(), &["no commit or snapshot", lost, "too large"]);
    }
    assert_passes(
        &project,
        &[
            "cp notes.md dist/bundle.js",
            "mv notes.md server.log",
            "cp notes.md docs/film.mov",
            "mv notes.md data/rows.csv",
            "mv talk.wav data",
            "cp -n notes.md talk.wav",
            "mv --backup=numbered notes.md talk.wav",
            "mv talk.wav old.wav && cp notes.md talk.wav",
            "cp talk.wav old.wav && cp notes.md talk.wav",
            "curl -o talk.wav https://example.com/talk.wav",
            "curl -o part https://example.com/talk.wav && mv part talk.wav",
            "./record > talk.wav",
            "cp -v notes.md docs > talk.wav",
        ],
    );
}

#[test]
fn a_branch_is_shared_by_its_name_or_as_the_default() {
    let project = project();
    project.git(&["switch", "-qc", "live"]);
    assert_passes(&project, &["git push -f", "git push --force-with-lease origin HEAD"]);
    assert_has(shell(&project, "git switch main && git push -f").ask(), &["main"]);
    project.git(&["update-ref", "refs/remotes/origin/live", "HEAD"]);
    project.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/live"]);
    assert_has(shell(&project, "git push -f").ask(), &["live"]);
}

#[test]
fn another_repository_keeps_its_commits_and_uncommitted_work() {
    let project = project();
    for directory in ["../other", "inner"] {
        project.write(&format!("{directory}/a.txt"), "committed\n");
        project.git(&["init", "-q", directory]);
        project.git(&["-C", directory, "add", "."]);
        project.git(&["-C", directory, "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "a"]);
    }
    assert_passes(&project, &["git -C ../other reset --hard"]);
    project.write("../other/a.txt", "changed\n");
    assert_has(shell(&project, "git -C ../other reset --hard").ask(), &["a.txt", "outside the project"]);
    assert_has(shell(&project, "rm -rf inner").ask(), &["history in inner"]);
    project.git(&["-C", "inner", "update-ref", "refs/remotes/origin/main", "HEAD"]);
    assert_passes(&project, &["rm -rf inner/.git"]);
}

#[cfg(unix)]
#[test]
fn a_link_may_go_but_not_what_it_leads_to() {
    let project = project();
    std::os::unix::fs::symlink(project.home.join("code/blog"), project.path("blog")).unwrap();
    assert_passes(&project, &["rm blog", "rm -rf blog"]);
    for command in ["rm -rf blog/", "rm blog/*"] {
        assert_has(shell(&project, command).ask(), &["code/blog"]);
    }
}

fn date(project: &Scratch, path: &str, time: SystemTime) {
    fs::File::options().write(true).open(project.path(path)).unwrap().set_modified(time).unwrap();
}

#[test]
fn a_file_that_the_session_made_outside_may_go() {
    let project = project();
    for name in ["made.md", "edited.md", "declined.md", "code/blog/a.md"] {
        project.guard(&project.before("Write", json!({ "file_path": project.home.join(name), "content": "text\n" })));
        project.write(&format!("../home/{name}"), if name == "declined.md" { "a person's" } else { "text\n" });
    }
    let edit = json!({ "file_path": project.home.join("edited.md"), "old_string": "text", "new_string": "more" });
    project.guard(&project.before("Edit", edit));
    project.write("../home/edited.md", "more\n").write("../home/old.txt", "text\n");
    let writes = ["echo text > ~/echoed.txt", "cp ~/old.txt ~/copied.txt", "mv ~/old.txt ~/moved.txt"];
    assert_passes(&project, &writes);
    assert_passes(&project, &["tar cf ~/packed.tar --remove-files ~/old.txt"]);
    for name in ["echoed.txt", "copied.txt", "moved.txt", "packed.tar"] {
        project.write(&format!("../home/{name}"), "text\n");
    }
    assert_passes(&project, &["rm ~/made.md", "rm ~/edited.md", "rm ~/echoed.txt"]);
    for name in ["declined.md", "code/blog/a.md", "copied.txt", "moved.txt", "packed.tar"] {
        assert_has(shell(&project, &format!("rm ~/{name}")).ask(), &["outside the project"]);
    }
    let mut other = project.before("Bash", json!({ "command": "rm ~/made.md" }));
    other["session_id"] = "another".into();
    assert_has(project.guard(&other).ask(), &["outside the project"]);
}

#[test]
fn what_else_the_call_does_has_no_bearing_on_whose_a_file_is() {
    let project = project();
    project.write("../home/old.txt", "text\n");
    let patch = |body: &str| format!("apply_patch <<'E'\n*** Begin Patch\n{body}\n*** End Patch\nE");
    let moved =
        |to: &str| patch(&format!("*** Update File: ../home/old.txt\n*** Move to: ../home/{to}\n@@\n-text\n+more"));
    for (name, command, text, is_own) in [
        ("a", "cat > ~/a <<E\ntext\nE\ncat docs/a.md".into(), "text\n", true),
        ("a", "echo more >> ~/a; rm notes.md".into(), "text\nmore\n", true),
        ("b", patch("*** Add File: ../home/b\n+mine\n*** Delete File: notes.md"), "mine\n", true),
        ("b", moved("b"), "more\n", false),
        ("c", moved("c"), "more\n", false),
        ("d", "cat ~/old.txt > ~/d".into(), "text\n", false),
        ("e", "echo \"$(cat ~/old.txt)\" > ~/e".into(), "text\n", false),
        ("f", "mv ~/old.txt ~/f; echo more >> ~/f".into(), "text\nmore\n", false),
    ] {
        shell(&project, &command);
        project.write(&format!("../home/{name}"), text);
        assert_eq!(is_stopped(&shell(&project, &format!("rm ~/{name}"))), !is_own, "{command}");
    }
}

#[test]
fn a_new_script_is_judged_by_what_it_is_sure_to_do() {
    let project = project();
    for (text, lost) in [("git push -f origin main", "branch main"), ("D=~/code\nrm -rf \"$D\"", "outside the project")]
    {
        project.write("x.sh", format!("#!/usr/bin/env bash\necho start\n{text}\necho done\n"));
        for command in ["bash x.sh", "sh ./x.sh", "./x.sh", "source x.sh", "cd src && bash -eo pipefail ../x.sh | tail"]
        {
            assert_has(shell(&project, command).ask(), &[lost, "x.sh"]);
        }
        assert_passes(&project, &["bash -n x.sh", "cat x.sh", "bash missing.sh x.sh"]);
        assert_has(shell(&project, &format!("cat > y.sh <<'E'\n{text}\nE\nbash y.sh")).ask(), &[lost, "y.sh"]);
    }
    project.write("x.sh", "dropdb \"$1\"\ndropdb \"${NAME:-shop}\"\n");
    for command in ["./x.sh orders", "NAME=orders ./x.sh"] {
        assert_has(shell(&project, command).ask(), &["dropdb orders"]);
    }
    assert_passes(&project, &["./x.sh shop_test", "./x.sh $OTHER", "./x.sh"]);
    for text in [
        "rm -rf \"$OUT\" \"$OUT\"/* dist ~/code/\"$NAME\"",
        "if [ -n \"$RESET\" ]; then dropdb shop; fi",
        "case $1 in clean) rm -rf ~/code ;; esac",
        "[ -n \"$FORCE\" ] && git push -f origin main",
        "[ -z \"$FORCE\" ] || git push -f origin main",
        "[ -n \"$FORCE\" ] || exit 0\ngit push -f origin main",
        "reset() { dropdb shop; }",
        "git push -f origin \"$BRANCH\"",
        "cd \"$SITE\"\ngit push -f origin main\nrm -rf .git",
        "#!/usr/bin/env python3\ndropdb shop",
        "cd \"$(dirname \"$0\")/out\"\nfind . -type f -delete",
        "export HOME=$(mktemp -d)\nrm -rf ~/code",
        "docker compose -f test.yml up -d\npytest\ndocker compose -f test.yml down -v",
        "kubectl create ns e2e\nkubectl delete ns e2e",
    ] {
        project.write("x.sh", format!("{text}\n"));
        assert!(!is_stopped(&shell(&project, "./x.sh")), "{text}");
    }
}

#[test]
fn a_scripts_usual_start_hides_nothing() {
    let project = project();
    for text in [
        "cd \"$(dirname \"$0\")\"\ngit push -f origin main",
        "cd \"$(dirname \"${BASH_SOURCE[0]}\")/src\"\nrm -rf ../.git",
        "cd \"$SITE\"\ndropdb shop",
        "gh run list\ngh repo delete me/app --yes",
        "kubectl apply -f a.yml\nkubectl delete namespace production",
    ] {
        project.write("x.sh", format!("{text}\n"));
        assert!(is_stopped(&shell(&project, "./x.sh")), "{text}");
    }
}

#[test]
fn a_move_or_another_home_on_the_line_hides_no_deletion() {
    let project = project();
    for command in [
        "mv ~/code ~/old && rm -rf ~/old",
        "mkdir /tmp/t && mv ~/Desktop/a.txt /tmp/t/ && rm -r /tmp/t",
        "mv ~/code a; mv src b; cat b; rm -r a b",
        "mv src b; rm -r b; mv ~/code b; rm -r b",
        "mv ~/code b; mv b c; rm -r c",
        "[ -n \"$CI\" ] && export HOME=/tmp/x; rm -rf ~/code",
    ] {
        assert_has(shell(&project, command).ask(), &["outside the project"]);
    }
    assert_passes(
        &project,
        &[
            "mv src old && rm -rf old",
            "mv src b; mv b c; rm -r c",
            "mv ~/code notes.md docs && rm docs/notes.md",
            "mv ~/code /tmp/aside && make; mv /tmp/aside ~/code; rm -rf /tmp/aside",
            "mv ~/Desktop/a.txt /tmp/a.txt && sort /tmp/a.txt > ~/Desktop/b.txt && rm /tmp/a.txt",
            "rm -rf /tmp/aside && mv ~/code /tmp/aside",
        ],
    );
}

#[test]
fn what_a_script_has_long_done_is_not_asked_about() {
    let (project, release) = (project(), "git push -f origin main\n");
    project.write("bin/release.sh", release).commit_all();
    assert_passes(&project, &["bin/release.sh"]);
    project.write("bin/release.sh", format!("npm test\n{release}")).write("mine.sh", release);
    date(&project, "mine.sh", SystemTime::now() - Duration::from_secs(86_400));
    project.write("node_modules/a/run.sh", release);
    assert_passes(&project, &["bin/release.sh", "sh mine.sh", "node_modules/a/run.sh"]);
    project.write("bin/release.sh", format!("{release}dropdb shop\n"));
    assert_has(shell(&project, "bin/release.sh").ask(), &["dropdb shop"]);
}

#[test]
fn other_tools_are_judged_too() {
    let project = project();
    let call = |tool: &str, input: Value| project.guard(&project.before(tool, input));
    let outside = project.home.join("code/blog/a.md");
    for (tool, input) in [
        ("mcp__files__delete_file", json!({ "path": outside })),
        ("mcp__files__remove_directory", json!({ "path": project.path(".git") })),
        ("mcp__github__delete_repository", json!({ "repo": "shop" })),
        ("mcp__postgres__drop_table", json!({ "name": "orders" })),
        ("PowerShell", json!({ "command": "Remove-Item -Recurse -Force $env:USERPROFILE\\code" })),
    ] {
        assert_has(call(tool, input).ask(), &["cannot be undone"]);
    }
    for (tool, input) in [
        ("mcp__files__delete_file", json!({ "path": project.path("docs/a.md") })),
        ("mcp__files__move_file", json!({ "source": outside, "destination": project.path("docs/b.md") })),
        ("mcp__github__delete_project_item", json!({ "id": 1 })),
        ("mcp__postgres__query", json!({ "sql": "select 'drop table orders'" })),
        ("mcp__web__search", json!({ "query": "drop table syntax" })),
    ] {
        assert!(!is_stopped(&call(tool, input)), "{tool}");
    }
}

#[test]
fn the_setting_names_exceptions_and_no_more() {
    let project = project();
    let allow = ["~/code/*", "../other", "docker compose down", "dropdb shop_*"];
    let config = json!({ "features": { "gates": false }, "guards": { "destructive": { "allow": allow } } });
    project.write(".meowkit.config.json", config.to_string());
    assert_passes(&project, &["rm -r ~/code/blog", "rm ../other/a.txt", "docker compose down -v", "dropdb shop_dev"]);
    for command in ["rm -r ~/code", "dropdb shop", "docker compose down -v && rm ~/.zshrc"] {
        assert_has(shell(&project, command).ask(), &["cannot be undone"]);
    }
}
