//! `mewkit check`

mod common;

use common::{Scratch, assert_has};
use serde_json::{Value, json};

fn project() -> Scratch {
    let project = Scratch::new();
    project.manifest("{ name = 'no-bad', script = 'forbid', on = 'Change', options = { text = 'BAD' } }");
    project.write("old.txt", "BAD\nand\nso\non\n");
    project
}

/// The places of the findings.
fn places(project: &Scratch, args: &[&str]) -> Vec<String> {
    let output = project.mewkit(&[&["check", "--format", "json"], args].concat());
    let report: Value = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(output.code, i32::from(findings.iter().any(|it| it["level"] != "warning")));
    findings.iter().map(|it| format!("{}:{}", it["path"].as_str().unwrap_or_default(), it["line"])).collect()
}

#[test]
fn each_scope_sees_only_its_own_new_lines() {
    let project = project();
    assert_eq!(places(&project, &[]), ["old.txt:1"]);
    project.commit_all().git(&["checkout", "-qb", "work"]);
    project.write("committed.txt", "BAD\n").commit_all();
    project.git(&["mv", "old.txt", "moved é.txt"]);
    project.write("staged.txt", "\u{feff}fine\r\nBAD\r\n").write("image.bin", b"BAD\0").git(&["add", "-A"]);
    project.write("staged.txt", "fine\n").write("untracked.txt", "BAD\n");
    assert_eq!(places(&project, &["--staged"]), ["staged.txt:2"]);
    assert_eq!(places(&project, &[]), ["untracked.txt:1"]);
    assert_eq!(places(&project, &["--base", "main"]), ["committed.txt:1"]);
    assert_has(&project.mewkit(&["check", "--base=--output=x"]).failed(), &["is no commit"]);
    assert_has(&Scratch::without_git().mewkit(&["check"]).failed(), &["no git repository"]);
}

#[test]
fn a_move_to_an_untracked_name_has_no_new_lines() {
    let project = project();
    std::fs::rename(project.commit_all().path("old.txt"), project.path("new.txt")).unwrap();
    project.write("other.txt", "BAD\n");
    assert_eq!(places(&project, &[]), ["other.txt:1"]);
}

#[test]
fn a_file_that_moves_into_a_rules_paths_is_all_new() {
    let project = project();
    project.manifest("{ name = 'a', script = 'forbid', on = 'Change', paths = 'src/**', options = { text = 'BAD' } }");
    project.write("src/inside.txt", "was\nBAD\nhere\nbefore\n").commit_all();
    for (old, new) in [("old.txt", "src/new.txt"), ("src/inside.txt", "src/renamed.txt")] {
        std::fs::rename(project.path(old), project.path(new)).unwrap();
    }
    assert_eq!(places(&project, &[]), ["src/new.txt:1"]);
    project.git(&["add", "-A"]);
    assert_eq!(places(&project, &["--staged"]), ["src/new.txt:1"]);
}

#[test]
fn a_rule_that_observes_only_warns() {
    let project = project();
    project
        .manifest("{ name = 'no-bad', script = 'forbid', on = 'Change', observe = true, options = { text = 'BAD' } }");
    assert_eq!(places(&project, &[]), ["old.txt:1"]);
    project.mewkit(&["check"]).ok();
}

#[test]
fn a_merge_is_not_blamed_for_what_it_brings() {
    let project = project();
    project.commit_all().git(&["checkout", "-qb", "other"]);
    project.write("theirs.txt", "BAD\n").commit_all().git(&["checkout", "-q", "main"]);
    project.git(&["merge", "--no-ff", "--no-commit", "other"]);
    project.write("ours.txt", "BAD\n").git(&["add", "-A"]);
    assert_eq!(places(&project, &["--staged"]), ["ours.txt:1"]);
}

#[test]
fn post_write_runs_and_nothing_is_written() {
    let project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'Change', permissions = { write = true } }");
    project.handler(
        "rule",
        "mewkit.state.set('a', 1) mewkit.fs.write('b', '') return event.stage .. mewkit.git.status().branch",
    );
    project.write("same.txt", "same\n").commit_all().write("same.txt", "same\n");
    assert_eq!(project.mewkit(&["check"]).ok(), "0 changed files, 0 blocks, 0 warnings\n");
    let token = format!("ghp_{}", "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8xC0fL2oR4");
    project.write("app.js", format!("start()\nconst token = \"{token}\"\n"));
    let report = project.mewkit(&["check"]).failed();
    assert_has(&report, &["app.js:2: block: hard-coded secret", "[post-write]", "warning: checkmain [rule]"]);
    assert!(!report.contains(&token));
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "?? app.js\n");
    assert_eq!(std::fs::read_dir(&project.home).unwrap().count(), 0);
}

#[test]
fn texts_stay_text_in_every_format() {
    let project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'Change' }").write("a,b.txt", "x\n");
    project.handler("rule", r"return { block = '5%\n::error::x\27[2J', path = event.edits[1].path, line = 3 }");
    let github = project.mewkit(&["check", "--format", "github"]).failed();
    assert!(github.starts_with("::error file=a%2Cb.txt,line=3,title=rule::5%25%0A::error::x"), "{github}");
    let text = project.mewkit(&["check"]).failed();
    assert!(text.starts_with("a,b.txt:3: block: 5%\n  | ::error::x") && !(text + &github).contains('\x1b'));
    let report: Value = serde_json::from_str(&project.mewkit(&["check", "--format", "json"]).failed()).unwrap();
    let message = "5%\n::error::x\x1b[2J";
    let finding = json!({ "handler": "rule", "level": "block", "path": "a,b.txt", "line": 3, "message": message });
    assert_eq!(report, json!({ "files": 1, "findings": [finding] }));
}

#[test]
fn a_quoted_line_shows_no_value_of_the_projects_secrets() {
    let mut project = Scratch::new();
    project.manifest("{ name = 'quote', on = 'Change', paths = { 'a.txt' } }");
    project.handler("quote", "return { block = event.edits[1].added }");
    project.write(".gitignore", ".env\n").write(".env", "DB_PASSWORD=blue horse 42 staple\n");
    project.write("a.txt", "connect(blue horse 42 staple, green-otter-77)\n");
    project.set("DEPLOY_TOKEN", "green-otter-77");
    for format in ["text", "json", "github"] {
        let said = project.mewkit(&["check", "--format", format]).failed();
        assert_has(&said, &["connect([REDACTED:DB_PASSWORD], [REDACTED:DEPLOY_TOKEN])"]);
    }
    assert!(!project.path(".meowkit").exists());
}

#[test]
fn a_rule_that_cannot_run_fails_the_check() {
    let project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'Change' }, { name = 'slip', on = 'change' }").write("a.txt", "x\n");
    project.handler("rule", "error('oops')");
    assert_has(&project.mewkit(&["check"]).failed(), &["rule.lua:1: oops", "did you mean `Change`?", "2 errors"]);
}
