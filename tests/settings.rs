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
        ("B=\"hush", "not closed"),
        ("B='hush' hush", "text follows"),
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
    let lines = ["\u{feff}A=1 ", "", "  export B = 'pa$word' # note", "C=\"x", "y\"", "D=${A}2", "E=pa$word", "F=$A"];
    for ending in ["\r\n", "\r"] {
        project.write(".claude/.env", lines.join(ending));
        assert_eq!(variables(&project, "A|B|C|D|E|F"), ("1|pa$word|x\ny|12|pa$word|$A".to_owned(), String::new()));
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
    project.write(".meowkit.config.json", "{\n\"features\": {\"gates\": false,,}}");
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

/// Each line of the fixture is a file, and what python-dotenv 1.2.5 returned for its `A`.
#[test]
fn dotenv_values_are_those_of_python_dotenv() {
    let project = Scratch::new();
    project.manifest("{ name = 'show', on = 'PreToolUse' }");
    project.handler("show", "return mewkit.json.encode({ mewkit.env.get('A') or '' })");
    for line in include_str!("fixtures/dotenv/python-dotenv.jsonl").lines() {
        let (file, expected): (String, String) = serde_json::from_str(line).unwrap();
        let reply = project.write(".claude/.env", &file).run(&project.before("Glob", json!({})));
        assert_eq!(serde_json::from_str::<Value>(reply.context()).unwrap(), json!([expected]), "{file}");
        assert_eq!(reply.notice(), "", "{file}");
    }
}

#[test]
fn a_cap_may_have_a_dollar_sign() {
    let project = Scratch::new();
    for (written, cap) in [("$15", json!(15)), ("$15.50", json!(15.5)), ("\"$ 15\" # a day", json!(15))] {
        project.write(".claude/.env", format!("MEOWKIT_BUDGET_CAP={written}"));
        assert_eq!(setting(&project, "MEOWKIT_BUDGET_CAP").0, cap);
    }
}

#[test]
fn the_config_takes_comments_trailing_commas_and_dots_at_any_level() {
    let project = Scratch::new();
    for config in [
        r#"{"guards.privacy.deny": ["a"], "//": 1, "//": 2}"#,
        r#"{"guards": {"privacy.deny": ["a"]}}"#,
        r#"{"guards.privacy": {"deny": ["a"]}, "guards": {"privacy": {"allow": []}}}"#,
        "// ours\n{\"guards\": {/* why */ \"privacy\": {\"deny\": [\"a\",],},},}",
    ] {
        project.write(".meowkit.config.json", config);
        assert_eq!(setting(&project, "guards.privacy.deny").0, json!(["a"]), "{config}");
        assert_eq!(project.mewkit(&["config", "--json"]).json()["problems"], json!([]), "{config}");
    }
    project.write(".meowkit.config.json", r#"{"owners": {"a.py": "x"}, "team.size": 3}"#);
    project.manifest("{ name = 'show', on = 'PreToolUse' }");
    project.handler("show", "return mewkit.config.get('owners')['a.py'] .. mewkit.config.get('team.size')");
    assert_eq!(project.run(&project.before("Glob", json!({}))).context(), "x3");
}

#[test]
fn what_is_written_to_no_effect_is_reported() {
    let project = Scratch::new();
    for (dotenv, config, told) in [
        ("", r#"{"features": {"gates": true, "gates": false}}"#, "features.gates is in .meowkit.config.json twice"),
        ("", r#"{"features.gates": true, "features": {"gates": false}}"#, "features.gates is in"),
        ("", r#"{"Features": {"Gates": false}}"#, "did you mean features.gates?"),
        ("", r#"{"guard": {"privacy": {"deny": []}}}"#, "did you mean guards.privacy.deny?"),
        ("", r#"{"privacy": {"deny": []}}"#, "did you mean guards.privacy.deny?"),
        ("", r#"{"mode": "strict"}"#, "must be an object"),
        ("", r#"{"MEOWKIT_BUDGET_CAP": 5}"#, "set it in .claude/.env"),
        ("features.gates=off", "", "set it in .meowkit.config.json"),
        ("meowkit_budget_cap=5", "", "did you mean MEOWKIT_BUDGET_CAP?"),
        ("MEOWKIT_BUDGET_CAP=15,50", "", "such as 2.5"),
    ] {
        project.write(".claude/.env", dotenv).write(".meowkit.config.json", config);
        assert_has(&project.mewkit(&["config", "--json"]).json()["problems"].to_string(), &[told]);
    }
}

#[test]
fn the_environment_wins_under_a_settings_other_name() {
    let mut project = Scratch::new();
    project.set("MEOW_HOOK_PROFILE", "fast").write(".claude/.env", "MEOWKIT_HOOK_PROFILE=strict");
    assert_eq!(setting(&project, "MEOWKIT_HOOK_PROFILE").0, "fast");
    assert_eq!(setting(project.set("MEOWKIT_HOOK_PROFILE", "standard"), "MEOWKIT_HOOK_PROFILE").0, "standard");
}
