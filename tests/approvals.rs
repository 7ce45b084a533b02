//! Where an approval comes from, where it counts and when it ends.

mod common;

use common::{Reply, Scratch, assert_has, finish, payloads::recorded, start};
use serde_json::{Value, json};

const PLAN: &str = "tasks/plans/1-a.md";

fn write_source(project: &Scratch) -> Reply {
    project.guard(&project.before("Write", json!({ "file_path": "a.py", "content": "new" })))
}

fn shell(project: &Scratch, command: &str) -> Reply {
    project.guard(&project.before("Bash", json!({ "command": command })))
}

fn plan_status(project: &Scratch) -> Value {
    project.mewkit(&["plan", "status", "--json"]).json()["plan"].take()
}

fn with_plan(text: &str) -> Scratch {
    let project = Scratch::new();
    project.write(".gitignore", ".meowkit/\nsession-state/\n").write(PLAN, text);
    project.write("tasks/reviews/1-a-verdict.md", "Verdict: PASS").guard(&project.prompt("##approve"));
    project.commit_all().git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    project
}

fn assert_accepted(project: &Scratch, payload: &Value, text: &str) {
    assert_has(write_source(project).block(), &["no plan"]);
    project.guard(payload);
    let plan = plan_status(project);
    assert_eq!(plan["state"], "approved", "{payload}");
    assert_has(&project.read(plan["path"].as_str().unwrap()), &["plan_hash", text]);
    assert!(write_source(project).is_silent());
}

#[test]
fn a_plan_accepted_in_plan_mode_is_saved_and_approved() {
    for (name, text) in [
        ("claude/PostToolUse-ExitPlanMode", "1. do it"),
        ("copilot/PostToolUse-exit_plan_mode", "do it"),
        ("qwen/PostToolUse-exit_plan_mode", "# Plan"),
    ] {
        let project = Scratch::new();
        assert_accepted(&project, &recorded(&project, name), text);
    }
}

#[test]
fn a_second_plan_of_the_same_title_replaces_nothing() {
    let project = Scratch::new();
    let mut payload = recorded(&project, "claude/PostToolUse-ExitPlanMode");
    payload["tool_response"]["plan"] = json!("# Plan: ../Café login\n");
    assert_has(project.guard(&payload).context(), &["-café-login/plan.md"]);
    assert_has(project.guard(&payload).context(), &["-café-login-v2/plan.md"]);
}

#[test]
fn asking_is_no_approval_nor_is_a_subagents_plan() {
    let project = Scratch::new();
    let mut of_subagent = recorded(&project, "claude/PostToolUse-ExitPlanMode");
    of_subagent["tool_response"]["isAgent"] = json!(true);
    let [asked, rejected] = ["claude/PreToolUse-ExitPlanMode", "gemini/AfterTool-exit_plan_mode-rejected"];
    for payload in [of_subagent, recorded(&project, asked), recorded(&project, rejected)] {
        project.guard(&payload);
        assert!(plan_status(&project).is_null(), "{payload}");
    }
}

#[test]
fn gemini_approving_itself_does_not_count() {
    let project = Scratch::new();
    project.write("../p.md", "# Cart\n");
    let mut payload = recorded(&project, "gemini/AfterTool-exit_plan_mode");
    payload["tool_response"]["returnDisplay"] = json!(format!("Plan approved: {}", project.path("../p.md").display()));
    let mut headless = payload.clone();
    headless["tool_response"]["llmContent"] = json!("Plan approved. Switching to YOLO mode (all auto-approved).");
    project.guard(&headless);
    assert_accepted(&project, &payload, "# Cart");
}

#[test]
fn codex_accepts_only_the_plan_of_the_turn_before() {
    let project = Scratch::new();
    let mut payload = recorded(&project, "codex/UserPromptSubmit-plan-approved");
    payload["transcript_path"] = json!(project.path("../rollout-1.jsonl"));
    let plan = json!({ "payload": { "turn_id": "1", "item": { "type": "Plan", "text": "# Cart\n" } } });
    let end = |turn| json!({ "payload": { "type": "task_complete", "turn_id": turn } });
    project.write("../rollout-1.jsonl", format!("{plan}\n{}\n{}\n", end("1"), end("2"))).guard(&payload);
    project.write("../rollout-1.jsonl", format!("{plan}\n{}\n", end("1")));
    assert_accepted(&project, &payload, "# Cart");
}

#[test]
fn in_plan_mode_the_agent_is_told_to_use_it() {
    let project = Scratch::new();
    let mut calls = [project.prompt("Add a cart"), project.before("Write", json!({ "file_path": "a.py" }))];
    calls.iter_mut().for_each(|call| call["permission_mode"] = json!("plan"));
    assert_has(project.guard(&calls[0]).context(), &["through plan mode"]);
    assert_has(project.guard(&calls[1]).block(), &["through plan mode"]);
}

#[test]
fn an_approval_ends_when_the_reviewed_code_is_committed_and_no_box_is_open() {
    let project = with_plan("- [ ] Form\n");
    let tick = |old, new| project.write(PLAN, project.read(PLAN).replace(old, new));
    project.write("a.py", "x").write("b.py", "x").guard(&project.prompt("##approve review"));
    tick("[ ]", "[x]").git(&["add", "a.py"]);
    project.git(&["commit", "-m", "half"]);
    assert!(write_source(&project).is_silent());
    tick("[x]", "[ ]").commit_all();
    assert!(write_source(&project).is_silent());

    tick("[ ]", "[x]");
    assert_has(write_source(&project).block(), &["is done"]);
    assert!(shell(&project, "git push").is_silent());
    tick("[x]", "[ ]");
    assert_has(&project.mewkit(&["plan", "status"]).ok(), &["done"]);

    tick("[ ]", "[x]").guard(&project.prompt("##approve"));
    assert!(write_source(&project).is_silent());
}

#[test]
fn with_the_gates_off_an_approval_ends_without_a_review() {
    for prompts in [&["##gates off"][..], &["##gates off", "##approve"]] {
        let project = with_plan("- [ ] Form\n");
        let tick = |old, new| project.write(PLAN, project.read(PLAN).replace(old, new));
        prompts.iter().for_each(|prompt| _ = project.guard(&project.prompt(prompt)));
        tick("[ ]", "[x]").commit_all();
        assert_eq!(plan_status(&project)["state"], "approved", "no code is committed");
        tick("[x]", "[ ]").write("a.py", "x").commit_all();
        assert_eq!(plan_status(&project)["state"], "approved", "a box is open");
        tick("[ ]", "[x]").write("b.py", "x");
        assert_eq!(plan_status(&project)["state"], "approved", "code waits for a commit");
        project.commit_all().guard(&project.prompt("##gates on"));
        assert_has(write_source(&project).block(), &["is done"]);
        assert_has(shell(&project, "git push").block(), &["a.py"]);
        project.guard(&project.prompt("##approve"));
        assert!(write_source(&project).is_silent());
    }
}

#[test]
fn leaving_the_branch_does_not_bring_the_approval_back() {
    let project = with_plan("# A\n");
    project.git(&["checkout", "-qb", "work"]);
    project.write("a.py", "x").guard(&project.prompt("##approve review"));
    project.commit_all().git(&["checkout", "-q", "-"]);
    assert_has(write_source(&project).block(), &["is done"]);
}

/// Work that is reviewed and committed, and whose plan has ended.
fn finish_work(project: &Scratch) {
    project.write("a.py", "x").guard(&project.prompt("##approve review"));
    project.git(&["add", "a.py", "tasks"]);
    project.git(&["commit", "-m", "work"]);
    assert_has(write_source(project).block(), &["is done"]);
}

#[test]
fn a_plan_does_not_wait_for_what_was_uncommitted_before_it() {
    let project = with_plan("# A\n");
    project.write("b.py", "x").commit_all().write("b.py", "mine").write("scratch.py", "mine");
    project.write("tasks/plans/2-b.md", "# B").write("tasks/reviews/2-b-verdict.md", "Verdict: PASS");
    project.guard(&project.prompt("##approve b"));
    project.write("c.py", "x").write("d.py", "x").guard(&project.prompt("##approve b"));
    project.guard(&project.prompt("##approve review"));
    project.git(&["add", "c.py"]);
    project.git(&["commit", "-m", "half"]);
    assert!(write_source(&project).is_silent());
    project.git(&["add", "d.py"]);
    project.git(&["commit", "-m", "rest"]);
    assert_has(write_source(&project).block(), &["is done"]);
}

#[test]
fn a_finished_plans_commit_can_be_pushed_whatever_comes_after_it() {
    let project = with_plan("# A\n");
    let push = || shell(&project, "git push origin work");
    project.git(&["checkout", "-qb", "work"]);
    project.write("a.py", "sketch").commit_all().write("a.py", "draft").commit_all();
    finish_work(&project);
    assert_has(shell(&project, "git push origin work~2:main").block(), &["a.py"]);
    project.write("tasks/reviews/1-a-verdict.md", "Verdict: FAIL");
    assert_has(push().block(), &["says FAIL"]);
    project.git(&["checkout", "-qf", "-"]);
    assert!(push().is_silent());
    project.git(&["checkout", "-q", "work"]);
    project.git(&["mv", "tasks/plans", "tasks/archive"]);
    project.commit_all().write("a.py", "mine").write("scratch.py", "mine");
    assert!(push().is_silent());
    project.write("tasks/plans/2-b.md", "# B").guard(&project.prompt("##approve b"));
    assert!(push().is_silent());

    assert_has(shell(&project, "git commit -am x && git push").block(), &["a.py"]);
    project.write("a.py", "draft").git(&["commit", "-am", "back to the code before the review"]);
    assert_has(push().block(), &["a.py"]);
}

#[test]
fn a_commit_that_took_more_than_the_reviewed_code_cannot_be_pushed() {
    let project = with_plan("# A\n");
    project.write("a.py", "x").guard(&project.prompt("##approve review"));
    project.write("b.py", "unreviewed").commit_all();
    assert_has(write_source(&project).block(), &["is done"]);
    assert_has(shell(&project, "git push").block(), &["b.py"]);
}

#[test]
fn a_review_approved_after_the_end_does_not_end_the_next_approval() {
    let project = with_plan("# A\n");
    finish_work(&project);
    project.guard(&project.prompt("##approve review"));
    project.guard(&project.prompt("##approve"));
    assert!(write_source(&project).is_silent());
}

#[test]
fn a_review_is_approved_for_the_worktree_that_the_session_wrote_in() {
    let project = with_plan("# A\n");
    project.git(&["worktree", "add", "-q", "-b", "work", "../linked"]);
    let write = project.before("Write", json!({ "file_path": project.path("../linked/a.py"), "content": "x" }));
    assert!(project.guard(&write).is_silent());
    project.write("../linked/a.py", "x");
    assert_has(project.guard(&project.prompt("##approve review")).context(), &["linked"]);
    assert_eq!(plan_status(&project)["state"], "approved");
    assert!(shell(&project, "cd ../linked && git add . && git commit -m x").is_silent());
}

#[test]
fn a_receipt_that_came_by_git_opens_nothing() {
    let mut project = with_plan("- [ ] Form\n");
    project.write("session-state/active-plan.json", json!({ "path": PLAN }).to_string());
    project.git(&["add", "-f", "session-state"]);
    project.commit_all().git(&["clone", "-q", ".", "../clone"]);
    project.root.set_file_name("clone");
    project.mewkit(&["init", "--gates"]).ok();
    assert_has(write_source(&project).block(), &["not approved in this checkout"]);
    project.guard(&project.prompt("##approve"));
    assert!(write_source(&project).is_silent());
}

#[test]
fn init_adopts_meowkits_active_plan() {
    let project = Scratch::new();
    let receipt = "approval:\n  plan_hash: 287220661ec3cfc344bdc4adc09ea0239eca922434db568eaf2efd0fd091ca04";
    let body = "\n# Add cart totals\n\n- [ ] Sum line items in cents\n- [x] Show the total\n";
    project.write(PLAN, format!("---\n{receipt}\n---\n{body}")).write("tasks/plans/2-draft.md", "# Draft");
    project.write("session-state/active-plan.json", r#"{"slug": "1-a"}"#);
    assert_has(write_source(&project).block(), &["not approved in this checkout"]);
    assert_has(&project.mewkit(&["init", "--gates"]).ok(), &[PLAN]);
    assert!(write_source(&project).is_silent());
}

#[test]
fn a_plans_approval_follows_only_its_own_session_into_a_worktree() {
    let mut project = with_plan("- [ ] Form\n");
    project.git(&["worktree", "add", "-q", "--detach", "../linked"]);
    project.root.set_file_name("linked");
    assert!(write_source(&project).is_silent());
    let mut other = project.before("Write", json!({ "file_path": "a.py", "content": "x" }));
    other["session_id"] = json!("other");
    assert_has(project.guard(&other).block(), &["not approved in this checkout"]);
}

#[test]
fn each_worktree_keeps_the_approval_of_its_own_review() {
    let project = with_plan("- [ ] Form\n");
    for name in ["../one", "../two"] {
        project.git(&["worktree", "add", "-q", "--detach", name]);
        project.write(&format!("{name}/a.py"), name);
        finish(start(project.command(&["plan", "approve", "--review"]).current_dir(project.path(name))), "").ok();
    }
    let commit = |name| shell(&project, &format!("cd {name} && git add . && git commit -m x"));
    assert!(commit("../one").is_silent() && commit("../two").is_silent());
    project.write("a.py", "../one");
    assert_has(commit(".").block(), &["not approved yet"]);
}

#[test]
fn a_commit_in_a_submodule_is_gated() {
    let project = with_plan("- [ ] Form\n");
    project.git(&["clone", "-q", ".", "../library"]);
    project.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "my lib"]);
    project.commit_all().write("my lib/a.py", "x");
    let commit = || shell(&project, "cd 'my lib' && git add . && git commit -m x");
    assert_has(commit().block(), &["Gate 2", "a.py"]);
    project.guard(&project.prompt("##approve review"));
    assert!(commit().is_silent());
    project.write("my lib/a.py", "y");
    assert_has(commit().block(), &["have changed"]);
}

#[test]
fn a_commit_in_a_scratch_repository_passes() {
    let mut project = with_plan("# A\n");
    project.write("a.py", "x").git(&["init", "-q", "../x"]);
    let (outside, inside) = (project.root.parent().unwrap().to_owned(), project.root.clone());
    project.set("TMPDIR", outside.to_str().unwrap());
    assert!(shell(&project, r#"cd "$TMPDIR/x" && git add -A && git commit -m x"#).is_silent());
    project.set("TMPDIR", inside.to_str().unwrap());
    assert_has(shell(&project, r#"cd "${TMPDIR}" && git add -A && git commit -m x"#).block(), &["a.py"]);
}

#[test]
fn a_signature_that_git_shows_is_not_taken_for_code() {
    let project = with_plan("# A\n");
    project.write("README.md", "x").commit_all();
    let signature = "\ngpgsig -----BEGIN SSH SIGNATURE-----\n x\n -----END SSH SIGNATURE-----\n\n";
    project.write("../commit", project.git(&["cat-file", "commit", "HEAD"]).replacen("\n\n", signature, 1));
    let signed = project.git(&["hash-object", "-w", "-t", "commit", "../commit"]);
    project.git(&["update-ref", "HEAD", signed.trim()]);
    project.git(&["config", "log.showSignature", "true"]);
    assert!(shell(&project, "git push").is_silent());
}

#[cfg(unix)]
#[test]
fn past_its_deadline_the_guard_refuses() {
    use std::{env, fs, os::unix::fs::PermissionsExt};

    let mut project = with_plan("# A\n");
    let path = env::var("PATH").unwrap();
    project.write("../slow/git", format!("#!/bin/sh\nPATH='{path}'\nsleep 7\nexec git \"$@\"\n"));
    fs::set_permissions(project.path("../slow/git"), fs::Permissions::from_mode(0o755)).unwrap();
    project.set("PATH", &format!("{}:{path}", project.path("../slow").display()));
    assert_has(shell(&project, "git commit -am x").block(), &["took longer than 20 s"]);
}

#[test]
fn approvals_of_format_1_outlast_newer_ones_and_end_like_them() {
    let project = Scratch::new();
    project.copy_in("tests/fixtures/release-0.1/project");
    let plan = "tasks/plans/261225-cart/plan.md";
    project.commit_all().git(&["worktree", "add", "-q", "--detach", "../linked"]);
    finish(start(project.command(&["plan", "approve"]).current_dir(project.path("../linked"))), "").ok();
    assert_eq!(plan_status(&project)["state"], "approved");
    project.write(plan, project.read(plan).replace("[ ]", "[x]"));
    for _ in 0..2 {
        assert_eq!(plan_status(&project)["state"], "done");
    }
}

#[test]
fn a_number_in_a_title_is_no_part_of_the_date() {
    let project = Scratch::new();
    let mut payload = recorded(&project, "claude/PostToolUse-ExitPlanMode");
    for (title, name) in [("404 page", "-404-page/"), ("500 page", "-500-page/"), ("404 page", "-404-page-v2/")] {
        payload["tool_response"]["plan"] = json!(format!("# {title}\n"));
        assert_has(project.guard(&payload).context(), &[name]);
    }
    for (plan, named, is_its_own) in [
        ("300131-404-page", "300201-404-page", true),
        ("300131-404-page", "300201-500-page", false),
        ("300131-404-page", "300201-page", false),
        ("300131-page", "300201-404-page", false),
        ("300131-page", "300201-page-sprint-board", false),
        ("300131-1430-page", "300201-page", true),
        ("300131-page", "20300201-143059-page", true),
        ("2030-01-31-404-page", "300201-0900-404-page", true),
        ("300131-1430-2030-goals", "300201-2030-goals", true),
        ("001-page", "300201-001-page", true),
    ] {
        let project = Scratch::new();
        project.write(&format!("tasks/plans/{plan}.md"), "# A");
        project.write(&format!("tasks/reviews/{named}-verdict.md"), "Verdict: PASS");
        project.write(&format!("tasks/contracts/{named}-sprint-1.md"), "# Scope");
        let status = project.mewkit(&["plan", "status", "--json"]).json();
        for part in ["review", "contract"] {
            assert_eq!(status[part]["state"] != "missing", is_its_own, "{plan}, {named}: {status}");
        }
    }
}

/// A plan that is approved and uncommitted in the main checkout, and a worktree `../linked` that lacks it.
fn with_plan_and_worktree() -> Scratch {
    let project = Scratch::new();
    project.write("README.md", "x").commit_all().git(&["worktree", "add", "-q", "-b", "work", "../linked"]);
    project.write(PLAN, "- [ ] Form\n").guard(&project.prompt("##approve"));
    project
}

/// A call of a session that began in the main checkout and has entered `../linked`.
fn from_worktree(project: &Scratch, mut payload: Value) -> Reply {
    payload["cwd"] = json!(project.root.with_file_name("linked"));
    let mut command = project.command(&["guard", payload["hook_event_name"].as_str().unwrap(), "--host", "claude"]);
    finish(start(command.env("CLAUDE_PROJECT_DIR", &project.root)), payload.to_string()).reply()
}

#[test]
fn a_review_counts_in_the_worktree_that_a_plan_was_followed_into() {
    let project = with_plan_and_worktree();
    let commit = json!({ "command": "git add . && git commit -m x" });
    let commit = || from_worktree(&project, project.before("Bash", commit.clone()));
    project.write("../linked/a.py", "x").write("tasks/reviews/1-a-verdict.md", "Verdict: FAIL");
    assert_has(commit().block(), &["says FAIL"]);
    project.write("../linked/tasks/reviews/1-a-verdict.md", "Verdict: PASS");
    assert_has(commit().block(), &["not approved yet"]);
    assert_has(from_worktree(&project, project.prompt("##approve review")).context(), &["the user approved"]);
    assert!(commit().is_silent());

    project.write("a.py", "x");
    assert_has(shell(&project, "git add . && git commit -m x").block(), &["says FAIL"]);
    project.write("tasks/reviews/1-a-verdict.md", "Verdict: FAIL, again");
    assert_has(commit().block(), &["says FAIL"]);
}

#[test]
fn a_failed_review_outranks_the_older_copy_in_a_new_worktree_and_counts_with_any_stamp() {
    for name in ["1-a-verdict.md", "300201-930-a-verdict.md", "2030-02-01-14-30-a-security-verdict.md"] {
        let project = Scratch::new();
        project.write("tasks/reviews/1-a-verdict.md", "Verdict: PASS").commit_all();
        project.write(PLAN, "- [ ] Form\n").guard(&project.prompt("##approve"));
        project.write(&format!("tasks/reviews/{name}"), "Verdict: FAIL");
        project.git(&["worktree", "add", "-q", "-b", "work", "../linked"]);
        project.write("../linked/a.py", "x");
        let commit = project.before("Bash", json!({ "command": "git add . && git commit -m x" }));
        assert_has(from_worktree(&project, commit).block(), &["says FAIL"]);
    }
}

#[test]
fn a_contract_counts_in_the_worktree_that_a_plan_was_followed_into() {
    let mut project = with_plan_and_worktree();
    project.set("MEOWKIT_AUTOBUILD_MODE", "FULL").write("tasks/contracts/README.md", "x");
    let write = || from_worktree(&project, project.before("Write", json!({ "file_path": "a.py", "content": "x" })));
    assert_has(write().block(), &["@@CONTRACT_GATE_BLOCK@@"]);
    project.write("../linked/tasks/contracts/1-a-sprint-1.md", "---\nstatus: signed\n---\n");
    assert!(write().is_silent());
}

#[test]
fn a_plan_ends_on_a_branch_that_was_left_before_any_hook_saw_its_commit() {
    for is_plan_on_main in [false, true] {
        for (steps, unreviewed, ends) in [
            ("[x] Form", None, true),
            ("[ ] Form", None, false),
            ("[x] Farm", None, false),
            ("[x] Form", Some("b.py"), false),
        ] {
            let project = Scratch::new();
            project
                .write("README.md", "x")
                .commit_all()
                .write(PLAN, "- [ ] Form\n")
                .guard(&project.prompt("##approve"));
            if is_plan_on_main {
                project.commit_all();
            }
            project.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
            project.write("a.py", "x").write("tasks/reviews/1-a-verdict.md", "Verdict: PASS");
            project.guard(&project.prompt("##approve review"));
            project.write(PLAN, project.read(PLAN).replace("[ ] Form", steps)).git(&["checkout", "-qb", "work"]);
            unreviewed.inspect(|path| _ = project.write(path, "x"));
            project.commit_all().git(&["checkout", "-q", "-"]);

            let case = format!("{is_plan_on_main}, {steps}, {unreviewed:?}");
            assert_eq!(shell(&project, "git push -u origin work").is_silent(), ends, "{case}");
            assert_eq!(write_source(&project).is_silent(), is_plan_on_main && !ends, "{case}");
        }
    }
}

#[test]
fn the_status_is_that_of_the_session_whose_shell_asks() {
    let project = with_plan_and_worktree();
    let own = project.prompt("")["session_id"].as_str().unwrap().to_owned();
    let status = |directory: &str, variables: &[(&str, &str)]| {
        let mut command = project.command(&["plan", "status"]);
        finish(start(command.current_dir(project.path(directory)).envs(variables.iter().copied())), "").ok()
    };
    let mut other = project.prompt("##approve b");
    other["session_id"] = json!("other");
    project.write("tasks/plans/2-b.md", "# B").guard(&other);
    project.guard(&project.prompt("##gates off"));
    project.write("../linked/tasks/reviews/1-a-verdict.md", "Verdict: PASS");

    let (claude, codex) = ("CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID");
    for variables in [&[(claude, &*own)][..], &[(claude, &own), (codex, "outer")], &[(claude, "outer"), (codex, &own)]]
    {
        assert_has(&status(".", variables), &["##gates off", "1-a.md: approved", "none for this plan"]);
        assert_has(&status("../linked", variables), &["##gates off", "1-a.md: approved", "(PASS): not approved"]);
    }
    for variables in [&[][..], &[(claude, "other")], &[(claude, "unknown")], &[(claude, "")]] {
        assert_has(&status(".", variables), &["Gates     on", "2-b.md: approved"]);
    }
    assert_has(&status("../linked", &[]), &["Gates     on", "none in tasks/plans/"]);
}

#[test]
fn a_plan_approved_from_a_sessions_shell_is_every_sessions() {
    let mut project = with_plan("- [ ] Form\n");
    project.write("tasks/plans/2-b.md", "# B");
    project.set("CLAUDE_CODE_SESSION_ID", "other").mewkit(&["plan", "approve", "b"]).ok();
    project.write("a.py", "x");
    assert_has(shell(&project, "git add . && git commit -m x").block(), &["2-b.md"]);
}
