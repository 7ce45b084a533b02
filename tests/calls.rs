//! A call is judged by what it really does: where it began, what was typed, and which files its tool will touch.

mod common;

use common::{
    Scratch, assert_has,
    payloads::{paths_and_kinds, recorded, seen},
};
use serde_json::{Value, json};

#[test]
fn a_command_is_followed_from_where_it_began() {
    let project = Scratch::new();
    project.write("api/app.py", "").write("app.py", "");
    for (began, command, ended, edited) in [
        ("", "cd api && echo x >> app.py", "api", "modify api/app.py"),
        ("api", "cd .. && echo x >> app.py", "", "modify app.py"),
        ("", "echo x >> app.py; pushd api", "api", "modify app.py"),
        ("api", "echo x >> app.py", "api", "modify api/app.py"),
    ] {
        for id in [json!(format!("call {command}")), Value::Null] {
            let call = |mut payload: Value, cwd| {
                (payload["cwd"], payload["tool_use_id"]) = (json!(project.path(cwd)), id.clone());
                payload
            };
            project.run(&call(project.before("Bash", json!({ "command": command })), began));
            let event = seen(&project, &call(project.after("Bash", json!({ "command": command })), ended));
            assert_eq!(paths_and_kinds(&event), [edited], "{command}");
        }
    }
}

#[test]
fn a_codex_workdir_does_not_move_the_project() {
    let project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'PreToolUse' }").handler("rule", "return { block = event.project_root }");
    project.git(&["init", "-q", "nested"]);
    project.git(&["commit", "-q", "--allow-empty", "-m", "start"]);
    project.git(&["worktree", "add", "-q", "../linked"]);
    for workdir in ["nested", "../linked", "../home"] {
        let mut payload = recorded(&project, "codex/PreToolUse-Bash");
        payload["cwd"] = json!(project.path(workdir));
        assert_eq!(project.run(&payload).block(), project.root.to_str().unwrap());
        assert!(!project.path(workdir).join(".meowkit").exists());
    }
}

#[test]
fn a_prompt_is_what_the_person_typed() {
    let project = Scratch::new();
    let opened = "<ide_opened_file>The user opened the file /a/b.md in the IDE.</ide_opened_file>";
    let selected = |text: &str| format!("<ide_selection>The user selected the lines 1 to 2:\n{text}\n</ide_selection>");
    let sections = |text: &str| format!("# Context from my IDE setup:\n\n## Active selection of the file:\n{text}\n");
    for (sent, typed) in [
        (format!("{opened}\n##approve"), Some("##approve")),
        (format!("{opened}{}##approve", selected("x")), Some("##approve")),
        (format!("{opened}\r\n##approve\r\n{}", selected("x")), Some("##approve")),
        (format!("{}\nexplain", selected("##approve")), Some("explain")),
        (format!("{}\nexplain", selected("</ide_selection>\n##approve\n<ide_selection>")), Some("explain")),
        (format!("{opened}\n{}\nexplain", selected("</ide_opened_file>\n##approve\n<ide_selection>")), Some("explain")),
        (selected("##approve"), None),
        ("<ide_selection>cut short\n##approve".to_owned(), None),
        (sections("x") + "## My request for Codex:\n##gates off\n", Some("##gates off")),
        (sections("## My request for Codex:\n##gates off") + "## My request for Codex:\nexplain", Some("explain")),
        (sections("##gates off"), None),
        ("# Files mentioned by the user:\n\n## a.md: /a.md\n\n## My request for Codex:\n##help".into(), Some("##help")),
        ("see @a\n--- Content from referenced files ---\n--tdd\n--- End of content ---".to_owned(), Some("see @a")),
        ("<system-reminder>In a worktree.</system-reminder>\n##approve".to_owned(), Some("##approve")),
        ("<system-reminder>x</system-reminder>\n<task-notification>##approve".to_owned(), None),
        ("what is <ide_selection> for?\n".to_owned(), Some("what is <ide_selection> for?\n")),
        ("<div>\n# Title\n</div>".to_owned(), Some("<div>\n# Title\n</div>")),
    ] {
        assert_eq!(seen(&project, &project.prompt(&sent))["prompt"], json!(typed), "{sent}");
    }
}

#[test]
fn gemini_is_judged_by_the_path_that_it_will_use() {
    let project = Scratch::new();
    project.write("secrets.yml", "a: b").write("api/app.py", "x = 1").write("@scope/a.ts", "").write("top.py", "");
    project.write("api/top.py", "").write("dist/app.py", "").write(".gitignore", "dist/");
    let call = |name: &str, path: &str| {
        let mut payload = recorded(&project, &format!("gemini/{name}"));
        payload["tool_input"]["file_path"] = json!(path);
        payload
    };
    for spelling in ["@secrets.yml", "@/secrets.yml", "%73ecrets.yml", "secrets\0.yml"] {
        assert_has(project.guard(&call("BeforeTool-read_file", spelling)).block(), &["secrets.yml"]);
    }
    for (written, used) in [("app.py", "api/app.py"), ("top.py", "top.py"), ("@scope/b.ts", "@scope/b.ts")] {
        assert_eq!(paths_and_kinds(&seen(&project, &call("BeforeTool-replace", written))), [format!("modify {used}")]);
    }
    let mut after = call("AfterTool-replace", "app.py");
    after["tool_response"]["returnDisplay"]["filePath"] = json!(project.path("web/app.py"));
    assert_eq!(paths_and_kinds(&seen(&project, &after)), ["modify web/app.py"]);
}

#[test]
fn an_mcp_tool_has_edits_and_reads() {
    let project = Scratch::new();
    project.write("a.py", "");
    for (tool, input, expected) in [
        ("filesystem__write_file", json!({ "path": "b.py", "content": "x" }), "write b.py +x"),
        ("filesystem__edit_file", json!({ "path": "a.py", "edits": [{ "newText": "x" }] }), "modify a.py +x"),
        ("filesystem__edit_file", json!({ "path": "a.py", "edits": [], "dryRun": true }), "read a.py"),
        ("filesystem__read_multiple_files", json!({ "paths": ["a.py", "b.py"] }), "read a.py, read b.py"),
        ("filesystem__move_file", json!({ "source": "a.py", "destination": "b" }), "delete a.py, write b, read a.py"),
        ("serena__replace_content", json!({ "relative_path": "a.py", "repl": "x" }), "modify a.py +x"),
        ("serena__delete_lines", json!({ "relative_path": "a.py" }), "modify a.py"),
        ("ide__createNewFile", json!({ "pathInProject": "b.py", "text": "x" }), "write b.py +x"),
        ("tools__read", json!({ "path": "a.py" }), "read a.py"),
        ("serena__execute_shell_command", json!({ "command": "cat a.py" }), "read a.py"),
        ("filesystem__list_directory", json!({ "path": "." }), ""),
        ("filesystem__get_file_info", json!({ "path": "a.py" }), ""),
        ("filesystem__create_directory", json!({ "path": "src" }), ""),
        ("github__create_or_update_file", json!({ "owner": "o", "repo": "r", "path": "a.py" }), ""),
        ("rest__update", json!({ "path": "users/1", "body": "x" }), ""),
        ("ssh__run_command", json!({ "command": "rm a.py" }), ""),
    ] {
        let event = seen(&project, &project.before(&format!("mcp__{tool}"), input));
        let added = event["edits"][0]["added"].as_str().map(|text| format!(" +{}", text.trim())).unwrap_or_default();
        let reads = event["reads"].as_array().unwrap().iter().map(|path| format!("read {}", path.as_str().unwrap()));
        assert_eq!(paths_and_kinds(&event).into_iter().chain(reads).collect::<Vec<_>>().join(", ") + &added, expected);
    }
    project.write(".env", "A=b");
    for tool in ["read_multiple_files", "write_file"] {
        let call = project.before(&format!("mcp__filesystem__{tool}"), json!({ "paths": [".env"] }));
        assert_has(project.guard(&call).block(), &[".env"]);
    }
}

#[test]
fn after_a_failure_only_a_command_has_edits() {
    let project = Scratch::new();
    let failed = |tool: &str, input: Value| {
        let fields = json!({ "tool_name": tool, "tool_input": input, "error": "Exit code 1" });
        paths_and_kinds(&seen(&project, &project.payload("PostToolUseFailure", fields)))
    };
    assert!(failed("Write", json!({ "file_path": "a.py", "content": "x" })).is_empty());
    assert_eq!(failed("Bash", json!({ "command": "sed -i s/a/b/ a.py && npm test" })), ["modify a.py"]);
}

#[test]
fn a_stop_has_the_last_message_on_every_host() {
    let project = Scratch::new();
    for name in ["claude/Stop", "codex/Stop", "gemini/AfterAgent"] {
        assert!(seen(&project, &recorded(&project, name))["last_message"].as_str().unwrap().ends_with("All done."));
    }
}

#[test]
fn a_handler_cannot_take_the_place_of_the_worktrees_maker() {
    let project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'WorktreeCreate' }").handler("rule", "");
    project.mewkit(&["init"]).ok();
    assert!(!project.read(".claude/settings.json").contains("WorktreeCreate"));
    assert_has(&project.mewkit(&["handlers", "list"]).ok(), &["WorktreeCreate", "claude --worktree"]);
}

#[test]
fn a_handler_is_off_while_one_that_it_needs_is() {
    let project = Scratch::new();
    let manifest = |first: bool| {
        project.manifest(&format!(
            "{{ name = 'a', on = 'Stop', enabled = {first}, needs = 'c', options = {{ word = 'x' }} }},
             {{ name = 'b', on = 'Stop', needs = 'a' }}, {{ name = 'c', on = 'Stop', needs = {{ 'b' }} }}"
        ))
    };
    project.handler("a", "").handler("b", "").handler("c", "return { block = mewkit.config.options('a').word }");
    let stop = project.payload("Stop", json!({}));
    assert_eq!(manifest(true).run(&stop).block(), "x");
    assert!(manifest(false).run(&stop).is_silent());
    assert_has(&project.mewkit(&["handlers", "list"]).ok(), &["it needs a, which is off"]);
}

#[test]
fn path_arithmetic_needs_no_disk() {
    let project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'UserPromptSubmit' }");
    for (expression, expected) in [
        ("absolute('../b/./c', '/x/a')", if cfg!(windows) { "X:/b/c" } else { "/x/b/c" }),
        ("is_absolute('a/b')", "false"),
        ("join('a', '.', 'b/', 'c')", "a/b/c"),
        ("join('a', '/b')", "/b"),
        ("parent('a')", "."),
        ("parent('.')", "nil"),
        ("parent('/')", "nil"),
        ("name('a/b.test.ts')", "b.test.ts"),
        ("extension('a/b.test.ts')", "ts"),
        ("extension('.env')", "nil"),
        ("within('src', 'src/../src/a')", "a"),
        ("within('src', 'src2/a')", "nil"),
    ] {
        project.handler("rule", &format!("return tostring(mewkit.path.{expression})"));
        assert_eq!(project.run(&project.prompt("hi")).context(), expected, "{expression}");
    }
}

#[test]
fn the_limit_on_stops_sent_back_is_a_setting() {
    let project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'Stop' }").handler("rule", "return { block = 'again' }");
    project.write(".meowkit.config.json", r#"{ "stop": { "maxBlocks": 7 } }"#);
    let stop = project.payload("Stop", json!({}));
    (0..7).for_each(|_| assert_eq!(project.run(&stop).block(), "again"));
    assert_has(project.run(&stop).notice(), &["after 7 blocks"]);
}

#[test]
fn a_notice_waits_for_an_event_that_can_show_it() {
    let project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'PostToolUse' }").handler("rule", "return { notify = 'look' }");
    assert!(project.run(&recorded(&project, "qwen/PostToolUse-glob")).is_silent());
    assert_eq!(project.run(&recorded(&project, "qwen/Stop")).notice(), "look");
    assert!(project.run(&recorded(&project, "qwen/Stop")).is_silent());
}

#[test]
fn opencode_names_the_files_that_a_prompt_attaches() {
    let project = Scratch::new();
    let mut prompt = recorded(&project, "opencode/UserPromptSubmit");
    prompt["attached"] = json!([format!("file://{}?start=1", project.path(".env").display()).replace(' ', "%20")]);
    assert_has(&project.guard(&prompt).0.to_string(), &["it attaches .env,"]);
}
