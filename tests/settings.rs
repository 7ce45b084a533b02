//! Variables, dotenv files and the config file, as people write them.

mod common;

use common::{Scratch, assert_has};
use serde_json::{Value, json};

fn setting(project: &Scratch, name: &str) -> (Value, Value) {
    let config = project.mewkit(&["config", "--json"]).json();
    let row = config["settings"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap();
    (row["value"].clone(), row["source"].clone())
}

/// The values of variables as a handler sees them, and what the user is told.
fn variables(project: &Scratch, names: &str) -> (String, String) {
    project.manifest("{ name = 'show', on = 'PreToolUse' }");
    project.handler(
        "show",
        &format!("return (('{names}'):gsub('%u+', function(n) return tostring(mewkit.env.get(n)) end))"),
    );
    let reply = project.run(&project.before("Glob", json!({})));
    (reply.context().to_owned(), reply.notice().to_owned())
}

#[test]
fn the_environment_beats_each_dotenv_file_in_turn_and_empty_is_unset() {
    let mut project = Scratch::new();
    assert_eq!(setting(&project, "MEOWKIT_BUDGET_WARN"), (json!(30), json!("default")));
    project.write(".claude/.env", "MEOWKIT_BUDGET_WARN=1").write(".meowkit/.env", "MEOWKIT_BUDGET_WARN=");
    assert_eq!(
        setting(project.set("MEOWKIT_BUDGET_WARN", ""), "MEOWKIT_BUDGET_WARN"),
        (json!(1), json!(".claude/.env"))
    );
    project.write(".meowkit/.env", "MEOWKIT_BUDGET_WARN=2.5");
    assert_eq!(setting(&project, "MEOWKIT_BUDGET_WARN"), (json!(2.5), json!(".meowkit/.env")));
    assert_eq!(
        setting(project.set("MEOWKIT_BUDGET_WARN", "3"), "MEOWKIT_BUDGET_WARN"),
        (json!(3), json!("the environment"))
    );
}

#[test]
fn switches_take_every_spelling() {
    let mut project = Scratch::new();
    for (on, off) in [("on", "OFF"), ("1", "0"), ("True", "false"), ("YES", "no"), (" enabled ", "Disabled")] {
        assert_eq!(setting(project.set("MEOWKIT_TDD", on), "MEOWKIT_TDD").0, true);
        assert_eq!(setting(project.set("MEOWKIT_LOOP_DETECT", off), "MEOWKIT_LOOP_DETECT").0, false);
    }
}

#[test]
fn a_bad_value_is_told_once_a_session_and_the_default_used() {
    let mut project = Scratch::new();
    project.set("MEOWKIT_LOOP_DETECT", "maybe").set("MEOWKIT_BUDGET_CAP", "abc");
    assert_eq!(setting(&project, "MEOWKIT_LOOP_DETECT"), (json!(true), json!("default")));
    assert_has(
        project.run(&project.prompt("hi")).notice(),
        &["MEOWKIT_LOOP_DETECT", "on or off", "MEOWKIT_BUDGET_CAP"],
    );
    assert!(project.run(&project.prompt("hi")).is_silent());
}

#[test]
fn a_bad_dotenv_line_costs_only_itself_and_is_never_quoted() {
    let project = Scratch::new();
    for (line, cause) in [
        ("B=hush words", "quote the value"),
        ("B=hush's", "not closed"),
        ("B=\"hush", "not closed"),
        (r"B=C:\Users\hush", "single quotes"),
        (r#"B="C:\Users\hush""#, "single quotes"),
        ("hush", "NAME=value"),
        ("9B=hush", "digit"),
        ("PATH=/hush", "cannot set PATH"),
        ("LD_PRELOAD=hush", "cannot set LD_PRELOAD"),
    ] {
        project.write(".claude/.env", format!("A=1\n{line}\nC=\"3\"\nD='4'\n"));
        let (values, notice) = variables(&project, "A B C D");
        assert_eq!(values, "1 nil 3 4", "{line}");
        assert_has(&notice, &[".claude/.env line 2", cause]);
        assert!(!notice.contains("hush"), "{notice}");
    }
}

#[test]
fn dotenv_files_are_read_as_people_save_them() {
    let project = Scratch::new();
    let lines = ["\u{feff}A=1 ", "", "  export B = 'pa$word' # note", "C=\"x", "y\"", "D=${A}2", "E=pa$word", "A=late"];
    for ending in ["\r\n", "\r"] {
        project.write(".claude/.env", lines.join(ending));
        assert_eq!(variables(&project, "A|B|C|D|E"), ("1|pa$word|x\ny|12|pa".to_owned(), String::new()));
    }
}

#[test]
fn the_first_config_file_is_the_one() {
    let project = Scratch::new();
    for (file, mode) in
        [(".claude/meowkit.config.json", "fast"), (".meowkit/config.json", "audit"), (".meowkit.config.json", "strict")]
    {
        project.write(file, format!("\u{feff}{{\r\n\"mode\": {{\"default\": \"{}\"}}}}", mode.to_uppercase()));
        assert_eq!(setting(&project, "MEOWKIT_MODE"), (json!(mode), json!(file)));
    }
}

#[test]
fn a_broken_config_means_the_defaults_and_a_warning() {
    let project = Scratch::new();
    project.write(".meowkit.config.json", "{\n\"features\": {\"gates\": false,}}");
    let reply = project.guard(&project.before("Write", json!({ "file_path": "a.py", "content": "" })));
    assert_has(reply.block(), &["@@GATE_BLOCK@@"]);
    assert_has(reply.notice(), &[".meowkit.config.json", "line 2"]);
}

#[test]
fn a_misspelt_setting_is_pointed_out_and_other_names_are_not() {
    let project = Scratch::new();
    project.write(".claude/.env", "MEOWKIT_BUDGET_CAPP=5\nMEOWKIT_HOOK_DEBUG=1");
    project.write(".meowkit.config.json", r#"{"guards": {"privacy": {"denny": []}}, "features": {"ours": true}}"#);
    let reply = project.run(&project.prompt("hi"));
    assert_has(reply.notice(), &["did you mean MEOWKIT_BUDGET_CAP?", "did you mean guards.privacy.deny?"]);
    assert_eq!(reply.notice().lines().count(), 2);
}

#[test]
fn config_shows_no_secret() {
    let project = Scratch::new();
    project.write(
        ".claude/.env",
        "MEOW_JIRA_API_TOKEN=hush-hush\nBAD=hush 2\nMEOWKIT_TDD=hush-3\nMEOWKIT_RUN_ID=${MEOW_JIRA_API_TOKEN}",
    );
    for args in [&["config"][..], &["config", "--json"]] {
        let output = project.mewkit(args);
        assert!(!format!("{output:?}").contains("hush"), "{output:?}");
        assert_has(&output.ok(), &["MEOW_JIRA_API_TOKEN", "MEOWKIT_HOOK_PROFILE", "standard"]);
    }
}

#[test]
fn a_name_with_underscores_expands_whole() {
    let project = Scratch::new();
    project.write(".claude/.env", "TEAM_ID=7\nA=$TEAM_ID\nB=\"it's $TEAM_ID/x\"\nC='$TEAM_ID'\nD=\\$TEAM_ID\n");
    assert_eq!(variables(&project, "A|B|C|D"), ("7|it's 7/x|$TEAM_ID|$TEAM_ID".to_owned(), String::new()));
}

#[test]
fn the_environment_wins_under_a_settings_other_name() {
    let mut project = Scratch::new();
    project.set("MEOW_HOOK_PROFILE", "fast").write(".claude/.env", "MEOWKIT_HOOK_PROFILE=strict");
    assert_eq!(setting(&project, "MEOWKIT_HOOK_PROFILE").0, "fast");
    assert_eq!(setting(project.set("MEOWKIT_HOOK_PROFILE", "standard"), "MEOWKIT_HOOK_PROFILE").0, "standard");
}
