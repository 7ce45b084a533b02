//! `event.edits` as a real diff, before a tool and after it.

mod common;

use common::{Scratch, assert_has, payloads::seen};
use serde_json::{Value, json};

fn edit_of(project: &Scratch, payload: &Value) -> Value {
    seen(project, payload)["edits"].as_array().unwrap().last().unwrap().clone()
}

fn texts(edit: &Value) -> Value {
    json!([edit["added"], edit["removed"], edit["content"]])
}

fn patch(body: &str) -> Value {
    json!({ "command": format!("apply_patch <<'E'\n*** Begin Patch\n{body}\n*** End Patch\nE") })
}

#[test]
fn every_way_of_writing_gives_the_same_diff() {
    let project = Scratch::new();
    let (before, after) = ("one\nx = 1\nthree\nx = 1\n", "one\nx = 2\nthree\nx = 2\n");
    project.write("a.py", before);
    let several = json!([
        { "old_string": "one\nx = 1", "new_string": "one\nx = 2" },
        { "old_string": "= 1", "new_string": "= 2" },
    ]);
    for (tool, input) in [
        ("Write", json!({ "file_path": "a.py", "content": after })),
        ("Edit", json!({ "file_path": "a.py", "old_string": "1", "new_string": "2", "replace_all": true })),
        ("MultiEdit", json!({ "file_path": "a.py", "edits": several })),
        ("Bash", json!({ "command": format!("cat > a.py <<'E'\n{after}E") })),
        ("Bash", patch("*** Update File: a.py\n@@\n one\n-x = 1\n+x = 2\n@@ three\n-x = 1\n+x = 2")),
        ("Bash", patch("*** Update File: a.py\n*** Move to: b.py\n@@\n-x = 1\n+x = 2\n@@\n-x = 1\n+x = 2")),
    ] {
        let edit = edit_of(&project, &project.before(tool, input.clone()));
        assert_eq!(texts(&edit), json!(["x = 2\nx = 2\n", "x = 1\nx = 1\n", after]), "{input}");
        assert_eq!(edit["added_lines"], json!([{ "number": 2, "text": "x = 2" }, { "number": 4, "text": "x = 2" }]));
        assert_eq!(edit["original"], before);
    }
}

#[test]
fn line_ends_and_a_byte_order_mark_make_no_line_new() {
    let project = Scratch::new();
    project.write("a.py", "\u{feff}one\r\ntwo\r\nlast");
    let before = |tool, input| texts(&edit_of(&project, &project.before(tool, input)));
    assert_eq!(
        before("Edit", json!({ "file_path": "a.py", "old_string": "one\ntwo", "new_string": "one\n2" })),
        json!(["2\r\n", "two\r\n", "\u{feff}one\r\n2\r\nlast"])
    );
    let rewritten = "one\ntwo\nlast\nmore\n";
    assert_eq!(before("Write", json!({ "file_path": "a.py", "content": rewritten })), json!(["more\n", "", rewritten]));
    project.write("a.py", "one\n");
    assert_eq!(before("Bash", json!({ "command": "echo two >> a.py" })), json!(["two\n", "", "one\ntwo\n"]));
    assert_eq!(before("Bash", json!({ "command": "rm a.py" })), json!([null, "one\n", null]));
}

#[test]
fn what_cannot_be_placed_stays_as_the_call_said_it() {
    let project = Scratch::new();
    project.write("a.py", "one\n").write("a.bin", "old\0").write("big.txt", "old\n".to_owned() + &"x".repeat(6 << 20));
    for file in ["a.py", "a.bin", "big.txt", "missing.py"] {
        let input = json!({ "file_path": file, "old_string": "old", "new_string": "new" });
        let edit = edit_of(&project, &project.before("Edit", input));
        assert_eq!((texts(&edit), &edit["added_lines"]), (json!(["new", "old", null]), &Value::Null), "{file}");
    }
    let command = json!({ "command": "sed -i s/a/b/ a.py; echo two >> a.py" });
    assert_eq!(texts(&edit_of(&project, &project.before("Bash", command))), json!(["two\n", null, null]));
}

#[test]
fn pairs_sees_the_texts() {
    let project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'PreToolUse' }").handler(
        "rule",
        "local copy = {} for key, value in pairs(event.edits[1]) do copy[key] = value end
         return { block = copy.added .. copy.content .. #copy.added_lines }",
    );
    let reply = project.run(&project.before("Write", json!({ "file_path": "a.py", "content": "x" })));
    assert_has(reply.block(), &["xx1"]);
}

#[test]
fn an_approval_put_into_an_existing_plan_is_refused_by_any_tool() {
    let (project, plan) = (Scratch::new(), "tasks/plans/login.md");
    project.write(plan, "---\ntitle: Login\n---\n# Login\n");
    let block = format!("approval:\n  approved_by: me\n  plan_hash: {}\n", "a".repeat(64));
    let as_patch: String = block.lines().map(|line| format!("\n+{line}")).collect();
    let whole = format!("---\ntitle: Login\n{block}---\n# Login\n");
    for (tool, input) in [
        ("Write", json!({ "file_path": plan, "content": whole })),
        ("Edit", json!({ "file_path": plan, "old_string": "title", "new_string": format!("{block}title") })),
        ("Bash", json!({ "command": format!("cat > {plan} <<'E'\n{whole}E") })),
        ("Bash", patch(&format!("*** Update File: {plan}\n@@\n title: Login{as_patch}"))),
    ] {
        assert_has(project.guard(&project.before(tool, input)).block(), &["approval block"]);
    }
    project.write(plan, &whole);
    let kept = json!({ "file_path": plan, "content": whole + "More\n" });
    assert!(project.guard(&project.before("Write", kept)).is_silent());
}

/// Plays `sh fix.sh` through both lanes, and gives the guards' reply and the handlers'.
fn run_script(project: &Scratch, script: &str) -> [common::Reply; 2] {
    project.write("fix.sh", script).commit_all();
    let input = json!({ "command": "sh fix.sh" });
    for payload in [project.prompt("go"), project.before("Bash", input.clone())] {
        project.guard(&payload);
        project.run(&payload);
    }
    assert!(project.program("sh").arg("fix.sh").current_dir(&project.root).status().unwrap().success());
    let after = project.after("Bash", input);
    [project.guard(&after), project.run(&after)]
}

#[test]
fn a_file_that_a_script_breaks_is_checked_and_holds_the_stop() {
    let project = Scratch::new();
    project.write(".meowkit.config.json", r#"{ "features": { "gates": false } }"#);
    project.manifest(r#"{ name = "post-write", options = { rules = { any = true } } }"#);
    project.write("app.json", "{}\n").write("a.ts", "let old: any;\n");
    let [_, reply] = run_script(&project, "echo '{' > app.json; echo 'let fresh: any;' >> a.ts");
    let said = reply.0.to_string();
    assert_has(&said, &["app.json", "`any` type at line 2 in a.ts"]);
    assert!(!said.contains("line 1 in a.ts"), "{said}");
    assert_has(project.run(&project.payload("Stop", json!({}))).block(), &["app.json"]);
}

#[test]
fn source_that_a_script_changes_behind_the_plan_gate_is_reported() {
    let project = Scratch::new();
    project.write(".meowkit.config.json", r#"{ "features": { "gates": true } }"#).write("app.py", "x = 1\n");
    let [reply, _] = run_script(&project, "echo 'x = 2' > app.py");
    assert_has(reply.context(), &["Gate 1", "app.py"]);
    assert_has(reply.notice(), &["app.py"]);
    let stop = project.payload("Stop", json!({}));
    assert_has(project.guard(&stop).block(), &["app.py"]);
    assert!(project.guard(&stop).is_silent());
}

#[test]
fn a_command_that_a_person_lets_past_the_plan_gate_is_not_reported() {
    let project = Scratch::new();
    project.write(".meowkit.config.json", r#"{ "features": { "gates": true } }"#).write("app.py", "x = 1\n");
    project.commit_all().guard(&project.prompt("go"));
    let input = json!({ "command": "echo 'x = 2' > app.py" });
    assert_has(project.guard(&project.before("Bash", input.clone())).block(), &["Gate 1"]);
    project.guard(&project.prompt("##allow"));
    assert!(project.guard(&project.before("Bash", input.clone())).is_silent());
    project.write("app.py", "x = 2\n");
    assert!(project.guard(&project.after("Bash", input)).is_silent());
    assert!(project.guard(&project.payload("Stop", json!({}))).is_silent());
}
