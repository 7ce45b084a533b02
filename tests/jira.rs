//! `mewkit jira` and `mewkit setup`, with shell scripts in place of the client and of Python.
#![cfg(unix)]

mod common;

use std::{fs, os::unix::fs::PermissionsExt};

use common::{Scratch, assert_has};
use serde_json::json;

const CLIENT: &str = ".meowkit/state/jira-as/bin/jira-as";
const TOKEN: &str = "made-up-4711";
const LOGIN: &str =
    "MEOW_JIRA_API_TOKEN=made-up-4711\nMEOW_JIRA_EMAIL=dev@example.com\nMEOW_JIRA_SITE_URL=https://jira.invalid\n";
const RECORDER: &str = "/usr/bin/env > seen; printf '[%s]' \"$@\"";

fn script(project: &Scratch, path: &str, body: &str) {
    project.write(path, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(project.path(path), fs::Permissions::from_mode(0o755)).unwrap();
}

fn with_client(body: &str) -> Scratch {
    let project = Scratch::new();
    script(project.write(".claude/.env", LOGIN), CLIENT, body);
    project
}

fn put_tools_on_path(project: &mut Scratch) {
    let path = format!("{}:/usr/bin:/bin", project.path("tools").display());
    project.set("PATH", &path);
}

#[test]
fn the_client_gets_the_login_the_arguments_and_the_input() {
    let mut project = with_client(&format!("{RECORDER}; /bin/cat; exit 7"));
    let output = project.mewkit_with_input(&["jira", "-o", "text", "issue", "a b", "--help", "--", "-x"], "in");
    assert_eq!((output.code, &*output.stdout), (7, "[-o][text][issue][a b][--help][--][-x]in"));
    let seen = format!("\n{}", project.read("seen"));
    assert_has(&seen, &["\nJIRA_API_TOKEN=made-up-4711\n", "\nJIRA_EMAIL=dev@example.com\n", "\nJIRA_OUTPUT=json\n"]);
    assert_has(&seen, &["\nJIRA_SITE_URL=https://jira.invalid\n"]);

    project.set("JIRA_OUTPUT", "table").set("JIRA_ALLOWED_PROJECTS", "ANY");
    project.write(".meowkit/.env", "JIRA_ALLOWED_PROJECTS=SHOP\n").mewkit(&["jira", "x"]);
    assert_has(&project.read("seen"), &["JIRA_OUTPUT=table\n", "JIRA_ALLOWED_PROJECTS=SHOP\n"]);
}

#[test]
fn what_is_missing_is_named() {
    let mut project = Scratch::new();
    assert_has(&project.mewkit(&["jira", "x"]).failed(), &["mewkit setup"]);
    script(project.write(".claude/.env", "MEOW_JIRA_EMAIL=dev@example.com\n"), CLIENT, RECORDER);
    assert_has(&project.mewkit(&["jira", "x"]).failed(), &["MEOW_JIRA_API_TOKEN, MEOW_JIRA_SITE_URL", ".claude/.env"]);
    assert_has(&project.mewkit(&["jira", "--help"]).ok(), &["[--help]"]);
    assert_eq!(project.set("JIRA_MOCK_MODE", "true").mewkit(&["jira", "x"]).ok(), "[x]");

    project.mewkit(&["init"]).ok();
    assert_has(&project.read(".claude/.env.example"), &["MEOW_JIRA_API_TOKEN=", "_EMAIL=", "MEOW_JIRA_SITE_URL="]);
    let start = project.run(&project.payload("SessionStart", json!({ "source": "startup" })));
    assert_has(start.notice(), &["MEOW_JIRA_API_TOKEN and MEOW_JIRA_SITE_URL"]);
}

#[test]
fn the_token_is_not_in_the_output() {
    let header = "Basic ZGV2QGV4YW1wbGUuY29tOm1hZGUtdXAtNDcxMQ==";
    let output = with_client(&format!("echo \"as $JIRA_API_TOKEN.\"; echo {header} >&2")).mewkit(&["jira", "x"]);
    assert_eq!((&*output.stdout, &*output.stderr), ("as [REDACTED].\n", "Basic [REDACTED]\n"));
}

#[test]
fn the_caller_chooses_neither_the_site_nor_the_code_that_runs() {
    let mut project = with_client(RECORDER);
    script(&project, "tools/jira-as", "echo from the path");
    put_tools_on_path(&mut project);
    for name in ["PYTHONPATH", "REQUESTS_CA_BUNDLE", "SSLKEYLOGFILE", "JIRA_SITE_URL", "JIRA_AS_RECORD"] {
        project.set(name, "callers-choice");
    }
    assert_eq!(project.mewkit(&["jira", "x"]).ok(), "[x]");
    let seen = project.read("seen");
    assert!(!seen.contains("callers-choice") && !seen.contains("/tools:"), "{seen}");

    project.set("MEOW_JIRA_SITE_URL", "https://other.invalid");
    assert_has(&project.mewkit(&["jira", "x"]).failed(), &["only to a site that a dotenv file names"]);
    fs::remove_file(project.path(CLIENT)).unwrap();
    assert_has(&project.mewkit(&["jira", "x"]).failed(), &["mewkit setup"]);
    assert_eq!(project.set("MEOW_JIRA_API_TOKEN", "the-callers-own").mewkit(&["jira", "x"]).ok(), "from the path\n");
}

#[test]
fn a_file_that_holds_the_token_is_not_uploaded() {
    let project = with_client(RECORDER);
    project.write("copy.txt", format!("a {TOKEN} b")).write("note.txt", "Done.");
    let environment = cfg!(target_os = "linux").then_some("/proc/self/environ");
    for arg in [".claude/.env", "--body-file=copy.txt", "@copy.txt", "-fcopy.txt", "f=@copy.txt"]
        .into_iter()
        .chain(environment)
    {
        assert_has(&project.mewkit(&["jira", "add", arg]).failed(), &["can hold the Jira token"]);
    }
    assert!(!project.path("seen").exists());
    project.mewkit(&["jira", "add", "--body-file", "note.txt", ".", "", "mail dev@example.com"]).ok();
}

#[test]
fn the_agent_may_use_the_client_but_not_replace_it() {
    let project = with_client(RECORDER);
    let shell = |command: &str| project.guard(&project.before("Bash", json!({ "command": command })));
    assert!(shell("mewkit jira issue get SHOP-1").is_silent());
    assert_has(shell("mewkit setup").block(), &["only a person"]);
    assert_has(shell(&format!("echo env > {CLIENT}")).block(), &[".meowkit/state"]);
}

#[test]
fn setup_installs_the_pinned_client_in_an_environment_of_its_own() {
    let mut project = Scratch::new();
    let python = r#"case "$3" in
        venv) mkdir -p "$5/bin" && cp "$0" "$5/bin/python" ;;
        pip) [ ! -e offline ] && echo "$@" > asked && cp tools/client "${0%/*}/jira-as" ;;
    esac"#;
    script(&project, "tools/python3", python);
    script(&project, "tools/client", RECORDER);
    put_tools_on_path(&mut project);
    assert_has(&project.mewkit(&["setup"]).ok(), &[".meowkit/state/jira-as"]);
    assert_has(&project.read("asked"), &["pip install", " jira-as==2.1.0"]);
    assert_eq!(project.write(".claude/.env", LOGIN).mewkit(&["jira", "x"]).ok(), "[x]");
    assert!(!project.git(&["status", "--short", "-uall"]).contains(".meowkit"));
    assert_has(&project.write("offline", "").mewkit(&["setup"]).failed(), &["pip could not install"]);
}
