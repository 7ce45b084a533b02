//! What git ignores is a person's own, and no copy of it may reach a commit.

use std::fs;

use serde_json::json;

use crate::{
    common::{Scratch, assert_has},
    migrate, project,
};

/// The text of every file that git would commit.
fn committable(scratch: &Scratch) -> String {
    scratch.commit_all().git(&["grep", "-h", "", "HEAD"])
}

fn with_private_files(ignored: &str) -> Scratch {
    let scratch = project();
    let rules = "notes/\n/.claude/rules/mine.md\n.claude/agents/mine.md\n.claude/skills/mine/\n";
    scratch
        .write(".gitignore", format!("{rules}{ignored}"))
        .write(".git/info/exclude", "excluded.md\n")
        .write("CLAUDE.md", "Use tabs. @notes/me.md @excluded.md @global.md\n")
        .write(".claude/agents/mine.md", "---\ndescription: d\n---\nPRIVATE")
        .write(".claude/skills/ship/.gitignore", "/credentials.json\ncache/\n");
    fs::write(scratch.home.join("ignore"), "global.md\n").unwrap();
    scratch.git(&["config", "core.excludesFile", "~/ignore"]);
    let in_claude = ["rules/mine.md", "rules/me.local.md", "skills/mine/SKILL.md", "skills/ship/credentials.json"];
    for file in in_claude.into_iter().chain(["skills/ship/cache/a", "skills/ship/cache/b"]) {
        scratch.write(&format!(".claude/{file}"), "PRIVATE");
    }
    for file in ["notes/me.md", "excluded.md", "global.md"] {
        scratch.write(file, "PRIVATE");
    }
    scratch
}

#[test]
fn what_git_ignores_is_listed_and_not_copied() {
    let blankets = [".claude/", ".claude/*\n!.claude/settings.json", "**/.claude/**", ".claude\nCLAUDE.md"];
    for (ignored, target) in ["*.local.md"].into_iter().chain(blankets).zip(["codex", "opencode"].into_iter().cycle()) {
        let scratch = with_private_files(ignored);
        let output = migrate(&scratch, target);
        let left = output.split_once("Not carried:").unwrap().1;
        assert_has(left, &["notes: git ignores", "excluded.md", "global.md", "rules/mine.md", "rules/me.local.md"]);
        assert_has(left, &["agents/mine.md", "skills/mine: git ignores", "credentials.json"]);
        assert_eq!(left.matches("ship/cache").count(), 1, "{output}");
        assert_eq!(output.contains("git ignores all of .claude/"), blankets.contains(&ignored), "{output}");
        assert_has(&scratch.read("AGENTS.md"), &["Use tabs.", "Validate input."]);
        assert_has(&output, &["/agents/reviewer.", "created .agents/skills/ship/"]);
        assert!(!committable(&scratch).contains("PRIVATE"), "{ignored}");
    }
}

#[test]
fn a_set_up_that_git_never_saw_is_carried_without_its_secrets() {
    let scratch = project();
    let secret = json!({ "token": format!("ghp_{}", "Zq7Lm2Xw9Rt4".repeat(3)) }).to_string();
    scratch.write(".claude/.gitignore", "*\n").write(".claude/skills/ship/auth.json", secret);
    assert_has(&migrate(&scratch, "codex"), &["ship/auth.json: it seems to hold a secret", "skills/ship/ (2 files)"]);
    assert!(!committable(&scratch).contains("Zq7Lm2"));
}

#[test]
fn what_a_project_picked_for_git_is_what_is_carried() {
    let scratch = project();
    scratch.write(".gitignore", ".claude/*\n!.claude/skills/\nCLAUDE.md\n");
    scratch.git(&["add", "-f", ".claude/rules"]);
    assert_has(&migrate(&scratch, "codex"), &["CLAUDE.md: git ignores", ".claude/agents: git ignores", "skills/ship/"]);
    let text = scratch.read("AGENTS.md");
    assert!(text.contains("Validate input.") && !text.contains("Use tabs."), "{text}");

    scratch.write(".gitignore", "CLAUDE.md\nAGENTS.md\n");
    migrate(&scratch, "codex");
    assert_has(&scratch.read("AGENTS.md"), &["Use tabs."]);
}

#[cfg(unix)]
#[test]
fn a_link_does_not_bring_an_ignored_file_in() {
    let scratch = with_private_files("*.local.md");
    std::os::unix::fs::symlink("../../notes/me.md", scratch.path(".claude/rules/linked.md")).unwrap();
    scratch.commit_all();
    migrate(&scratch, "codex");
    assert!(!committable(&scratch).contains("PRIVATE"));
}
