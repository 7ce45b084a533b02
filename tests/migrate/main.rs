//! `mewkit migrate`. That the real targets load the result is shown in `tests/hosts/test_migrate.py`.

#[path = "../common/mod.rs"]
mod common;
mod private;

use std::fs;

use common::{Scratch, assert_has};
use serde_json::{Value, json};
use toml_edit::DocumentMut;

const PROMPT: &str =
    "Say \"hi\", '''so''' and \"\"\"so\"\"\".\n\tC:\\new\\u0041 $1 {env:HOME} é 🙂 \u{1b}\n---\nend\\\n";

fn project() -> Scratch {
    let scratch = Scratch::new();
    agent(&scratch, "reviewer", "model: opus\ntools: Read, Grep, Bash(git diff *, git log)\ncolor: red");
    scratch
        .write("CLAUDE.md", "# Shop\nUse tabs.\n")
        .write(".claude/rules/web/api.md", "---\npaths:\n  - \"src/api/**\"\n---\nValidate input.\n")
        .write(".claude/skills/ship/SKILL.md", "---\nname: ship\ndescription: Ships it\n---\nRun the script.\n")
        .write(".claude/skills/ship/assets/logo.bin", b"\xff\x00");
    scratch
}

fn agent(scratch: &Scratch, name: &str, fields: &str) {
    let source = format!("---\nname: {name}\ndescription: 'It''s \"good\"'\n{fields}\n---\n\n{PROMPT}");
    scratch.write(&format!(".claude/agents/{name}.md"), source);
}

fn route(scratch: &Scratch, providers: Value) {
    scratch.write(".meowkit.config.json", json!({ "modelRouting": { "providers": providers } }).to_string());
}

fn migrate(scratch: &Scratch, target: &str) -> String {
    scratch.mewkit(&["migrate", target]).ok()
}

fn codex_agent(scratch: &Scratch, name: &str) -> Value {
    let toml: DocumentMut = scratch.read(&format!(".codex/agents/{name}.toml")).parse().unwrap();
    toml.iter().map(|(key, value)| (key.to_owned(), Value::from(value.as_str()))).collect()
}

fn markdown(scratch: &Scratch, path: &str) -> (Value, String) {
    let source = scratch.read(path);
    let (yaml, body) = source.strip_prefix("---\n").unwrap().split_once("\n---\n").unwrap();
    (serde_saphyr::from_str(yaml).unwrap(), body.to_owned())
}

#[test]
fn codex_gets_agents_instructions_skills_and_hooks() {
    let scratch = project();
    scratch.write(".claude/commands/go.md", "Go").write(".mcp.json", "{}").write("web/CLAUDE.md", "Web");
    scratch.write(".claude/settings.json", r#"{"env": {}, "hooks": {"Stop": [{"hooks": [{"command": "lint.sh"}]}]}}"#);
    let output = migrate(&scratch, "codex");
    let expected = json!({ "name": "reviewer", "description": "It's \"good\"", "developer_instructions": PROMPT });
    assert_eq!(codex_agent(&scratch, "reviewer"), expected);
    let scope = "only to files that match `src/api/**`.\n\nValidate input.";
    assert_has(&scratch.read("AGENTS.md"), &["<!-- mewkit:begin -->", "# Shop\nUse tabs.", scope]);
    assert_eq!(scratch.read(".agents/skills/ship/SKILL.md"), scratch.read(".claude/skills/ship/SKILL.md"));
    assert_eq!(fs::read(scratch.path(".agents/skills/ship/assets/logo.bin")).unwrap(), b"\xff\x00");
    assert_has(&scratch.read(".codex/hooks.json"), &["guard PreToolUse", "run SessionStart"]);
    let left = ["`tools`, `color`", "tiers.heavy.model is not set", ".claude/commands", ".mcp.json", "web/CLAUDE.md"];
    assert_has(output.split_once("Not carried:").unwrap().1, &left);
    assert_has(&output, &["`env`, hooks other than mewkit's"]);
}

#[test]
fn opencode_gets_agents_whose_tools_are_only_narrowed() {
    let scratch = project();
    agent(&scratch, "plan", "disallowedTools: [Write]");
    let heavy = json!({ "model": "p/large", "reasoningEffort": "high" });
    route(&scratch, json!({ "opencode": { "tiers": { "heavy": heavy }, "default": { "model": "p/main" } } }));
    scratch.write("opencode.jsonc", "{\n  // mine\n  \"share\": \"disabled\",\n}\n");
    assert_has(
        &migrate(&scratch, "opencode"),
        &["no exact permission for Bash(git diff *, git log)", "plugins/mewkit.js"],
    );
    let permission = json!({
        "edit": "deny", "bash": "ask", "glob": "deny", "webfetch": "deny", "websearch": "deny", "task": "deny",
        "skill": "deny", "todowrite": "deny",
    });
    let expected = json!({
        "description": "It's \"good\"", "mode": "subagent", "model": "p/large", "reasoningEffort": "high",
        "permission": permission,
    });
    assert_eq!(markdown(&scratch, ".opencode/agents/reviewer.md"), (expected, PROMPT.to_owned()));
    assert_eq!(markdown(&scratch, ".opencode/agents/plan-agent.md").0["permission"], json!({ "edit": "deny" }));
    assert_has(&scratch.read("opencode.jsonc"), &["// mine", "\"share\": \"disabled\"", "\"model\": \"p/main\""]);
    assert!(!scratch.path(".codex").exists());
}

#[test]
fn models_come_from_the_routing_alone() {
    let scratch = Scratch::new();
    let tiers = json!({ "heavy": { "model": "large", "reasoningEffort": "xhigh" }, "light": { "model": "small" } });
    let default = json!({ "model": "main", "reasoningEffort": "low" });
    let other = json!({ "tiers": { "balanced": { "model": "p/other" } } });
    route(&scratch, json!({ "codex": { "tiers": tiers, "default": default }, "opencode": other }));
    let (large, none) = (json!(["large", "xhigh"]), json!([null, null]));
    let cases = [
        ("opus", &large),
        ("Opus[1m]", &large),
        ("claude-haiku-4-5", &json!(["small", null])),
        ("sonnet", &none),
        ("inherit", &none),
        ("other", &none),
    ];
    cases.iter().enumerate().for_each(|(n, (model, _))| agent(&scratch, &format!("a{n}"), &format!("model: {model}")));
    scratch.write(".codex/config.toml", "# mine\n[features]\nx = true\n");
    migrate(&scratch, "codex");
    for (n, (model, expected)) in cases.into_iter().enumerate() {
        let agent = codex_agent(&scratch, &format!("a{n}"));
        assert_eq!(&json!([agent["model"], agent["model_reasoning_effort"]]), expected, "{model}");
    }
    let config = "model = \"main\"\nmodel_reasoning_effort = \"low\"\n# mine\n[features]\nx = true\n";
    assert_eq!(scratch.read(".codex/config.toml"), config);

    scratch.write(".codex/config.toml", config.replace("\"low\"", "\"high\"").replace("\"main\"", "'main' # note"));
    route(&scratch, json!({ "codex": { "default": { "model": "next", "reasoningEffort": "low" } } }));
    assert_has(&migrate(&scratch, "codex"), &["kept .codex/config.toml (model_reasoning_effort)"]);
    assert_has(&scratch.read(".codex/config.toml"), &["model = \"next\" # note\n", "effort = \"high\""]);
}

#[test]
fn a_dry_run_writes_nothing_and_a_second_run_changes_nothing() {
    for target in ["codex", "opencode"] {
        let scratch = project();
        route(&scratch, json!({ target: { "default": { "model": "p/main" } } }));
        scratch.commit_all();
        assert_has(&scratch.mewkit(&["migrate", target, "--dry-run"]).ok(), &["would create AGENTS.md", "reviewer"]);
        assert_eq!(scratch.git(&["status", "--short", "--ignored"]), "");
        migrate(&scratch, target);
        assert_eq!(scratch.git(&["diff"]), "");
        scratch.commit_all();
        let again = migrate(&scratch, target);
        assert!(!again.contains("created") && !again.contains("updated") && !again.contains("kept"), "{again}");
        assert_eq!(scratch.git(&["status", "--short"]), "");
    }
}

#[test]
fn what_is_ours_is_updated_and_what_the_user_changed_is_kept() {
    let scratch = project();
    agent(&scratch, "edited", "");
    agent(&scratch, "theirs", "");
    agent(&scratch, "gone", "");
    scratch.write("AGENTS.md", "Mine above.").write(".codex/agents/theirs.toml", "# mine");
    migrate(&scratch, "codex");
    // As a clone on Windows would have it.
    fs::remove_dir_all(scratch.path(".meowkit")).unwrap();
    scratch.write("AGENTS.md", (scratch.read("AGENTS.md") + "Mine below.\n").replace('\n', "\r\n"));
    scratch.write(".codex/agents/edited.toml", "# edited").write(".agents/skills/ship/SKILL.md", "edited");
    scratch.write("CLAUDE.md", "Use spaces.\n<!-- mewkit:end -->\n");
    scratch.write(".claude/agents/reviewer.md", "---\ndescription: New\n---\nNew prompt");
    fs::remove_file(scratch.path(".claude/agents/gone.md")).unwrap();

    let kept =
        ["kept .codex/agents/edited.toml", "kept .codex/agents/theirs.toml", "kept .agents/skills/ship/SKILL.md"];
    let output = migrate(&scratch, "codex");
    assert_has(&output, &kept);
    assert_has(&output, &["gone.toml: it has no source"]);
    assert_eq!(
        scratch.read(".codex/agents/edited.toml") + &scratch.read(".codex/agents/theirs.toml"),
        "# edited# mine"
    );
    assert_eq!(codex_agent(&scratch, "reviewer")["developer_instructions"], "New prompt");
    assert_eq!(codex_agent(&scratch, "gone")["name"], "gone");
    let text = scratch.read("AGENTS.md");
    assert!(text.starts_with("Mine above.\r\n") && text.ends_with("Mine below.\r\n"), "{text}");
    assert!(text.contains("Use spaces.\r\n") && !text.contains("Use tabs."), "{text}");

    let edited = text.replace("spaces", "both");
    scratch.write("AGENTS.md", &edited).write("CLAUDE.md", "Use neither.");
    assert_has(&migrate(&scratch, "opencode"), &["kept AGENTS.md (section)"]);
    assert_eq!(scratch.read("AGENTS.md"), edited);
}

#[test]
fn a_malformed_agent_is_named_and_costs_only_itself() {
    let scratch = project();
    let malformed: [(&str, &[u8], &str); 7] = [
        ("plain", b"Just text", "no front matter"),
        ("open", b"---\nname: open\nPrompt", "no front matter"),
        ("yaml", b"---\ndescription: [oops\n---\nPrompt", "bad front matter"),
        ("mute", b"---\nname: mute\n---\nPrompt", "no `description`"),
        ("empty", b"---\ndescription: d\n---\n\n", "no prompt"),
        ("binary", b"\xff\xfe", "not UTF-8"),
        ("twin", b"---\nname: Reviewer\ndescription: d\n---\nPrompt", "same name"),
    ];
    for (name, source, _) in malformed {
        scratch.write(&format!(".claude/agents/{name}.md"), source);
    }
    scratch.write(
        ".claude/agents/sub/Loose.MD",
        "\u{feff}---\r\nname: ../../up\r\ndescription: Use when: asked\r\n---\r\nA\r\nB",
    );
    let output = migrate(&scratch, "codex");
    for (name, _, cause) in malformed {
        assert_has(output.lines().find(|line| line.contains(&format!("/{name}.md: skipped"))).unwrap(), &[cause]);
    }
    let expected = json!({ "name": "up", "description": "Use when: asked", "developer_instructions": "A\nB" });
    assert_eq!(codex_agent(&scratch, "up"), expected);
    assert_eq!(fs::read_dir(scratch.path(".codex/agents")).unwrap().count(), 2);
}

#[test]
fn files_that_cannot_be_parsed_are_left_alone() {
    let cases = [
        ("codex", ".codex/config.toml", "token = \"private\nmodel ="),
        ("codex", ".codex/hooks.json", "{ oops"),
        ("codex", "AGENTS.md", "<!-- mewkit:begin -->\nMine"),
        ("opencode", "opencode.json", "[1]"),
        ("opencode", ".meowkit.config.json", "{ oops"),
        ("opencode", ".meowkit.config.json", r#"{"modelRouting": {"providers": {"opencode": {"default": "x"}}}}"#),
        ("opencode", ".agents/mewkit-migrate.json", "<<<<<<<"),
    ];
    for (target, file, content) in cases {
        let scratch = project();
        route(&scratch, json!({ target: { "default": { "model": "p/main" } } }));
        let output = scratch.write(file, content).mewkit(&["migrate", target]).failed();
        assert!(output.contains(file) && !output.contains("private"), "{output}");
        assert_eq!(scratch.read(file), content);
    }
}

#[test]
fn imports_are_copied_once_and_private_files_never() {
    let scratch = Scratch::new();
    scratch
        .write("CLAUDE.md", "@AGENTS.md\nSee @docs/style.md, @.env, @~/mine.md and `@docs/code.md`.\n")
        .write("AGENTS.md", "Shared.\n")
        .write("docs/style.md", "Short lines. @../CLAUDE.md")
        .write("docs/code.md", "UNWANTED")
        .write(".env", "UNWANTED=1");
    assert_has(&migrate(&scratch, "codex"), &["@.env stays a reference", "@~/mine.md stays a reference"]);
    let text = scratch.read("AGENTS.md");
    assert_eq!(["Shared.", "Short lines.", "See @", "UNWANTED"].map(|part| text.matches(part).count()), [1, 1, 1, 0]);
}

#[test]
fn skills_are_made_loadable_and_debris_stays_behind() {
    let scratch = Scratch::new();
    scratch
        .write(".claude/skills/bare/skill.md", "\u{feff}# Tidy imports\r\nDo it.")
        .write(".claude/skills/bare/.env", "A=1")
        .write(
            ".claude/skills/loose/SKILL.md",
            "---\ndescription: Use when: asked\nargument-hint: [a] [b]\n---\nDo it.",
        )
        .write(".claude/skills/.venv/lib/x.py", "")
        .write(".claude/skills/scripts/x.py", "");
    assert_has(&migrate(&scratch, "opencode"), &["bare/.env: it may hold secrets", "skills/scripts: skipped"]);
    let bare = json!({ "name": "bare", "description": "Tidy imports" });
    assert_eq!(markdown(&scratch, ".agents/skills/bare/SKILL.md"), (bare, "# Tidy imports\nDo it.".to_owned()));
    assert_eq!(markdown(&scratch, ".agents/skills/loose/SKILL.md").0["description"], "Use when: asked");
    let copied = scratch.git(&["ls-files", "--others", ".agents/skills"]);
    assert_eq!(copied, ".agents/skills/bare/SKILL.md\n.agents/skills/loose/SKILL.md\n");
}

#[cfg(unix)]
#[test]
fn links_neither_bring_outside_files_in_nor_lead_writes_astray() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = project();
    fs::write(scratch.home.join("private.md"), "PRIVATE").unwrap();
    symlink(scratch.home.join("private.md"), scratch.path(".claude/rules/linked.md")).unwrap();
    symlink(&scratch.home, scratch.path(".claude/skills/ship/home")).unwrap();
    symlink(".", scratch.path(".claude/skills/ship/loop")).unwrap();
    scratch.write(".claude/skills/ship/run.sh", "true");
    fs::set_permissions(scratch.path(".claude/skills/ship/run.sh"), PermissionsExt::from_mode(0o755)).unwrap();
    assert_has(&migrate(&scratch, "opencode"), &["linked.md: it is a link to outside", "ship/home: it is a link"]);
    assert!(!scratch.read("AGENTS.md").contains("PRIVATE") && !scratch.path(".agents/skills/ship/home").exists());
    assert_eq!(scratch.path(".agents/skills/ship/run.sh").metadata().unwrap().permissions().mode() & 0o111, 0o111);

    fs::remove_file(scratch.path("AGENTS.md")).unwrap();
    symlink("CLAUDE.md", scratch.path("AGENTS.md")).unwrap();
    assert_has(&scratch.mewkit(&["migrate", "opencode"]).failed(), &["a link leads it to CLAUDE.md"]);
    assert_eq!(scratch.read("CLAUDE.md"), "# Shop\nUse tabs.\n");
}

#[test]
fn an_unquoted_description_is_carried_whole() {
    let cases = [
        ("Fixes bugs like #12 and the # of retries", "Fixes bugs like #12 and the # of retries"),
        ("#1 reviewer", "#1 reviewer"),
        ("Use when: asked,\n  as in\n  #12", "Use when: asked, as in #12"),
        ("\n  See step #12", "See step #12"),
        ("[WIP] `cargo` helper", "[WIP] `cargo` helper"),
        ("\"Fast\" reviewer", "\"Fast\" reviewer"),
        ("!important & urgent", "!important & urgent"),
        ("\"Quoted #12\" # a comment", "Quoted #12"),
        ("Plain  # a comment\n# another", "Plain"),
        (">-\n  Folded #12\n  text", "Folded #12 text"),
    ];
    let scratch = Scratch::new();
    for (n, (typed, _)) in cases.iter().enumerate() {
        let source = format!("---\nname: a{n} # short\ndescription: {typed}\n---\nPrompt");
        scratch.write(&format!(".claude/agents/a{n}.md"), &source);
        scratch.write(&format!(".claude/skills/a{n}/SKILL.md"), &source);
    }
    migrate(&scratch, "codex");
    for (n, (_, meant)) in cases.into_iter().enumerate() {
        assert_eq!(codex_agent(&scratch, &format!("a{n}"))["description"], meant);
        assert_eq!(markdown(&scratch, &format!(".agents/skills/a{n}/SKILL.md")).0["description"], meant);
    }
}

#[test]
fn a_rules_front_matter_never_reaches_agents_md() {
    let cases = [
        ("paths: **/*.ts", "`**/*.ts`"),
        ("paths: *.ts, {src,lib}/**/*.{js,jsx} # web", "`*.ts`, `{src,lib}/**/*.{js,jsx}`"),
        ("name:\u{a0}web\nalwaysApply: true\npaths:\u{a0}\"a/**\"", "`a/**`"),
        ("paths: {src,lib}/**", "`{src,lib}/**`"),
        ("paths:\n  - **/*.ts\n  # tests\n  - \"a/**\"\n  - !b/**", "`**/*.ts`, `a/**`, `!b/**`"),
        ("paths:\n- *.ts\nglobs: *.ts", "`*.ts`"),
        ("paths: [**/*.ts, 'a/**']", "`**/*.ts`, `a/**`"),
        ("description: Style: web\npaths: \"a/**\", \"b/**\"", "`a/**`, `b/**`"),
    ];
    for (yaml, globs) in cases {
        let scratch = Scratch::new();
        migrate(scratch.write(".claude/rules/a.md", format!("---\n{yaml}\n---\nRule.\n")), "opencode");
        let section = format!("a.md -->\n\nThe following applies only to files that match {globs}.\n\nRule.");
        assert_has(&scratch.read("AGENTS.md"), &[&section]);
    }
    let scratch = Scratch::new();
    scratch.write(".claude/rules/a.md", "---\npaths: [oops\n---\nA").write(".claude/rules/b.md", "---\n---\nB");
    scratch.write(".claude/rules/c.md", "---\nBetween two rules.\n---\nC");
    assert_has(&migrate(&scratch, "opencode"), &["rules/a.md: bad front matter"]);
    let text = scratch.read("AGENTS.md");
    assert!(!text.contains("oops") && text.contains("b.md -->\n\nB") && text.contains("Between two"), "{text}");
}

#[test]
fn bare_carriage_returns_end_lines() {
    let (plain, scratch) = (project(), project());
    for file in ["CLAUDE.md", ".claude/agents/reviewer.md", ".claude/rules/web/api.md", ".claude/skills/ship/SKILL.md"]
    {
        scratch.write(file, scratch.read(file).replace('\n', "\r"));
    }
    assert_eq!(migrate(&scratch, "codex"), migrate(&plain, "codex"));
    for file in ["AGENTS.md", ".codex/agents/reviewer.toml", ".agents/skills/ship/SKILL.md"] {
        assert_eq!(scratch.read(file), plain.read(file));
    }
    let saved = scratch.read("AGENTS.md").replace('\n', "\r");
    scratch.write("AGENTS.md", &saved).write("CLAUDE.md", "# Shop\rUse spaces.\r");
    migrate(&scratch, "codex");
    assert_eq!(scratch.read("AGENTS.md"), saved.replace("tabs", "spaces"));
}

#[test]
fn a_skill_that_only_the_user_may_start_stays_so_in_codex() {
    let scratch = project();
    for (name, value) in [("deploy", "true"), ("styled", "\"True\""), ("open", "false")] {
        let skill = format!("---\nname: {name}\ndescription: Does it\ndisable-model-invocation: {value}\n---\nGo.\n");
        scratch.write(&format!(".claude/skills/{name}/SKILL.md"), skill);
    }
    scratch.write(".claude/skills/styled/agents/openai.yaml", "interface:\n  display_name: Styled\n");
    assert!(!migrate(&scratch, "codex").contains("disable-model-invocation"));
    assert_has(&migrate(&scratch, "opencode"), &["only Claude Code obeys", "disable-model-invocation"]);
    let settings = |name: &str| -> Value {
        serde_saphyr::from_str(&scratch.read(&format!(".agents/skills/{name}/agents/openai.yaml"))).unwrap()
    };
    let policy = json!({ "allow_implicit_invocation": false });
    assert_eq!(settings("deploy"), json!({ "policy": policy }));
    assert_eq!(settings("styled"), json!({ "interface": { "display_name": "Styled" }, "policy": policy }));
    assert!(!scratch.path(".agents/skills/open/agents").exists());
}
