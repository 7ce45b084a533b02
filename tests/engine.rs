//! The run lane as a host calls it: manifests, matching and merging.

mod common;

use common::{Scratch, assert_has};
use serde_json::{Value, json};

fn edit(project: &Scratch, path: &str) -> Value {
    project.before("Edit", json!({ "file_path": project.path(path), "old_string": "a", "new_string": "console.log" }))
}

fn shell(project: &Scratch, command: &str) -> Value {
    project.before("Bash", json!({ "command": command }))
}

#[test]
fn a_project_rule_blocks_only_the_paths_that_it_names() {
    let project = Scratch::new();
    project.manifest(r#"{ name = "rule", on = "PreToolUse", paths = { "src/**/*.ts", "!**/*.d.ts" } }"#);
    project.handler("rule", "return { block = #event.edits .. ' ' .. event.edits[1].path }");
    assert_eq!(project.run(&edit(&project, "src/x/../a.ts")).block(), "1 src/a.ts");
    assert_eq!(project.run(&shell(&project, "echo 1 | tee notes.md src/b.ts")).block(), "1 src/b.ts");
    assert!(project.run(&edit(&project, "src/a.d.ts")).is_silent());
    assert!(project.run(&edit(&project, "lib/a.ts")).is_silent());
    project.manifest("{ name = 'rule', on = 'PreToolUse', paths = 'lib' }");
    assert_eq!(project.run(&edit(&project, "lib/a.ts")).block(), "1 lib/a.ts");
    assert!(project.run(&edit(&project, "library/a.ts")).is_silent());
}

#[test]
fn tool_matchers_follow_claude_code() {
    let project = Scratch::new();
    project.handler("rule", "return 'fired'");
    for (matcher, tool, fires) in [
        ("Edit|Write", "Write", true),
        ("Edit", "MultiEdit", true),
        ("Read", "ReadMcpResource", false),
        ("Bash", "PowerShell", true),
        ("mcp__.*", "mcp__db__query", true),
        ("^Web", "mcp__Web", false),
        ("Webs?Fetch|Read$", "WebFetch", true),
        ("Web(Search|Fetch)", "WebFetch", true),
        ("(?i)webfetch|x", "WebFetch", true),
        ("(?i)x|webfetch", "WebFetch", true),
        ("*", "Anything", true),
    ] {
        project.manifest(&format!(r#"{{ name = "rule", on = "PreToolUse", tools = "{matcher}" }}"#));
        assert_eq!(project.run(&project.before(tool, json!({}))).context() == "fired", fires, "{matcher} {tool}");
    }
}

#[test]
fn the_strongest_decision_wins_and_texts_join_in_order() {
    let project = Scratch::new();
    project.handler("a", "return { ask = 'sure?', context = 'one', notify = 'hello' }");
    project.handler("b", "return { block = 'no', context = 'two' }").handler("c", "return { halt = 'enough' }");
    let run = |names: &[&str]| {
        project.manifest(&names.iter().map(|n| format!("{{ name = '{n}', on = 'PreToolUse' }},")).collect::<String>());
        project.run(&shell(&project, "ls"))
    };
    assert_eq!(run(&["a"]).ask(), "sure?");
    let reply = run(&["a", "b"]);
    assert_eq!((reply.block(), reply.context(), reply.notice()), ("no", "one\n\ntwo", "hello"));
    let reply = run(&["c", "b"]);
    assert_eq!((reply.halt(), reply.block()), ("enough\n\nno", "enough\n\nno"));
}

#[test]
fn long_text_is_trimmed_and_says_so() {
    let project = Scratch::new();
    project.manifest("{ name = 'flood', on = 'PreToolUse' }, { name = 'short', on = 'PreToolUse' }");
    project.handler("flood", "return ('é'):rep(20000)").handler("short", "return 'still here'");
    let reply = project.run(&shell(&project, "ls"));
    assert!(reply.context().len() < 10_000);
    assert_has(reply.context(), &["[trimmed: ", "still here"]);
}

#[test]
fn options_merge_over_a_built_in_and_a_script_shadows_it() {
    let project = Scratch::new();
    project.manifest("{ name = 'loop-detection', options = { warn = 1 } }");
    let edited = project.after("Write", json!({ "file_path": "a.c", "content": "x" }));
    assert_has(project.run(&edited).context(), &["@@LOOP_DETECT_WARN@@"]);
    project.handler("loop-detection", "return mewkit.json.encode(options)");
    assert_eq!(project.run(&edited).context(), r#"{"escalate":8,"warn":1}"#);
    project.manifest("{ name = 'loop-detection', enabled = false }");
    assert!(project.run(&edited).is_silent());
}

#[test]
fn profiles_choose_handlers() {
    let mut project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'PreToolUse', profiles = { 'strict' } }").handler("rule", "return 'fired'");
    assert!(project.run(&shell(&project, "ls")).is_silent());
    project.set("MEOW_HOOK_PROFILE", "Strict");
    assert_eq!(project.run(&shell(&project, "ls")).context(), "fired");
    project.set("MEOWKIT_HOOK_PROFILE", "fast");
    assert!(project.run(&shell(&project, "ls")).is_silent());
}

#[test]
fn a_bad_entry_costs_only_itself() {
    let project = Scratch::new();
    project.handler("good", "return 'good ran'").handler("bad", "return 'bad ran'");
    for (entry, message) in [
        ("{ name = 'bad', on = 'PreToolUse', tool = 'Bash' }", "did you mean `tools`?"),
        ("{ name = 'bad', on = 'pretooluse' }", "did you mean `PreToolUse`?"),
        ("{ name = 'bad', on = 'BeforeTool' }", "as `PreToolUse`"),
        ("{ name = 'bad' }", "needs `on`"),
        ("{ name = 'loop-detect', enabled = false }", "the built-in `loop-detection`"),
        ("{ nmae = 'bad', on = 'PreToolUse' }", "did you mean `name`?"),
        ("{ name = 'bad', on = 'PreToolUse', timeout = -1 }", "`timeout` must be seconds"),
        ("{ name = 'bad', on = 'PreToolUse', paths = { '{a' } }", "bad glob"),
        ("{ name = 'bad', on = 'PreToolUse', tools = '(' }", "regular expression"),
        ("{ name = 'bad', on = 'PreToolUse', script = '../../x' }", "inside the hooks directory"),
        ("{ name = 'bad', on = 'PreToolUse', permissions = { run = true } }", "unknown permission"),
        ("{ name = 'bad', on = 'PreToolUse', options = { f = print } }", "plain data"),
        ("{ name = 'missing', on = 'PreToolUse' }", "missing.lua does not exist"),
        ("'bad'", "must be a table"),
    ] {
        project.manifest(&format!("{entry}, {{ name = 'good', on = 'PreToolUse' }}"));
        let reply = project.run(&shell(&project, "ls"));
        assert_eq!(reply.context(), "good ran", "{entry}");
        assert_has(reply.notice(), &[message]);
    }
}

#[test]
fn a_manifest_may_be_a_program_and_cannot_change_the_built_in_handlers() {
    let project = Scratch::new();
    let program = "string.format = nil return { { name = 'rule', on = table.concat({ 'Session', 'Start' }) } }";
    project.write(".claude/hooks/handlers.lua", program).handler("rule", "return 'ran'");
    let reply = project.run(&project.payload("SessionStart", json!({ "model": "claude-haiku-5-5" })));
    assert_has(reply.context(), &["TRIVIAL/MINIMAL", "ran"]);
}

#[test]
fn a_long_manifest_means_the_same_from_the_cache_and_follows_each_change() {
    let project = Scratch::new();
    project.handler("rule", "mewkit.fs.write('out/a', '') return options.word .. #event.edits");
    let padding = "-- a comment\n".repeat(200);
    let keys = "name = 'mine', script = 'rule', on = 'PreToolUse', tools = 'Bash', paths = 'src', permissions = { write = 'out/*' }";
    let call = shell(&project, "tee src/a b");
    for word in ["one", "two"] {
        project.manifest(&format!("{padding} {{ {keys}, options = {{ word = '{word}' }} }}"));
        (0..2).for_each(|_| assert_eq!(project.run(&call).context(), format!("{word}1")));
        assert_has(&project.read(".meowkit/cache/manifest"), &[word]);
    }
    project.write(".meowkit/cache/manifest", &project.read(".meowkit/cache/manifest")[..100]);
    assert_eq!(project.run(&call).context(), "two1");
    project.manifest(&format!("{padding} {{ {keys}, options = {{ word = os.getenv('WORD') }} }}"));
    for word in ["three", "four"] {
        assert_eq!(project.write(".claude/.env", format!("WORD={word}")).run(&call).context(), format!("{word}1"));
    }
}

#[test]
fn an_unreadable_manifest_leaves_the_defaults_running() {
    let project = Scratch::new();
    for (manifest, cause) in [
        ("return {", "handlers.lua:1"),
        ("return 5", "must return a list"),
        ("return { name = 'x' }", "must return a list"),
        ("while true do end", "timed out"),
        ("r\0e\0t\0", "save it as UTF-8"),
    ] {
        project.write(".claude/hooks/handlers.lua", manifest);
        let reply = project.run(&project.payload("SessionStart", json!({ "model": "claude-haiku-5-5" })));
        assert_has(reply.context(), &["TRIVIAL/MINIMAL"]);
        assert_has(reply.notice(), &["only the defaults run", cause]);
    }
}

#[test]
fn scripts_may_be_saved_with_a_bom_and_crlf_and_require_their_neighbours() {
    let project = Scratch::new();
    project
        .write(".claude/hooks/handlers.lua", "\u{feff}return {\r\n{ name = 'a', script = 'x/b.lua', on = 'Odd' }\r\n}");
    project.write(
        ".claude/hooks/x/b.lua",
        "\u{feff}return function(event)\r\nreturn { notify = require('x.c') .. event.name }\r\nend",
    );
    project.write(".claude/hooks/x/c.lua", "return 'saw '");
    assert_eq!(project.run(&project.payload("Odd", json!({}))).notice(), "saw Odd");
}

#[test]
fn context_at_a_stop_waits_for_the_next_event_that_can_carry_it() {
    let project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'Stop' }").handler("rule", "return 'for later'");
    assert!(project.run(&project.payload("Stop", json!({}))).is_silent());
    assert!(
        project.run(&project.payload("UserPromptSubmit", json!({ "session_id": "other", "prompt": "" }))).is_silent()
    );
    assert_eq!(project.run(&project.prompt("next")).context(), "for later");
    assert!(project.run(&project.prompt("again")).is_silent());
}

#[test]
fn a_stop_goes_through_after_five_blocks_until_a_person_types() {
    let project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'Stop' }").handler("rule", "return { block = 'more' }");
    let stop = || project.run(&project.payload("Stop", json!({})));
    (0..5).for_each(|_| assert_eq!(stop().block(), "more"));
    project.run(&project.prompt("<task-notification>done</task-notification>"));
    let reply = stop();
    assert_eq!(reply.block(), "");
    assert_has(reply.notice(), &["after 5 blocks", "more"]);
    project.run(&project.prompt("go on"));
    assert_eq!(stop().block(), "more");
}

#[test]
fn a_stop_goes_through_when_its_blocks_cannot_be_counted() {
    let project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'Stop' }").handler("rule", "return { block = 'more' }");
    project.write(".meowkit/state", "a file where the directory belongs");
    assert_eq!(project.run(&project.payload("Stop", json!({}))).block(), "more");
    assert_eq!(project.run(&project.payload("Stop", json!({ "stop_hook_active": true }))).block(), "");
}

#[test]
fn every_directory_of_a_project_has_the_same_root() {
    let mut project = Scratch::new();
    project.manifest("{ name = 'rule', on = 'PreToolUse' }").handler("rule", "return event.reads[1]");
    project.write("sub/package.json", "{}").write(".claude/package.json", "{}").write(".claude/.meowkit/x", "");
    let read = |project: &Scratch, cwd: &str| {
        let mut payload = project.before("Read", json!({ "file_path": "a.txt" }));
        payload["cwd"] = json!(project.path(cwd));
        project.run(&payload).context().to_owned()
    };
    assert_eq!(read(&project, "sub"), "sub/a.txt");
    assert_eq!(read(&project, ".claude"), ".claude/a.txt");
    project.git(&["init", "-q", "vendor"]);
    let root = project.root.to_str().unwrap().to_owned();
    assert_eq!(read(project.set("CLAUDE_PROJECT_DIR", &root), "vendor"), "vendor/a.txt");
}

#[test]
fn a_file_in_a_linked_worktree_is_judged_from_that_worktree() {
    let project = Scratch::new();
    project.write("src/a.ts", "main").commit_all();
    project.manifest("{ name = 'rule', on = 'PreToolUse', paths = 'src/*.ts' }");
    project.handler("rule", "return event.edits[1].path .. ' ' .. mewkit.fs.read(event.edits[1].path)");
    for worktree in [".claude/worktrees/f", "../beside"] {
        project.git(&["worktree", "add", "-q", "--detach", worktree]);
        project.write(&format!("{worktree}/src/a.ts"), "theirs");
        assert_eq!(project.run(&edit(&project, &format!("{worktree}/src/a.ts"))).context(), "src/a.ts theirs");
    }
}

#[test]
fn hooks_leave_git_status_clean() {
    let project = Scratch::new();
    for event in ["SessionStart", "Stop"] {
        project.run(&project.payload(event, json!({})));
    }
    assert!(project.path(".meowkit/state").is_dir());
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_checkpoint_leaves_gits_index_alone() {
    let project = Scratch::new();
    project.write("a.txt", "same").commit_all();
    // A new time with the same content is what makes `git status` want to rewrite the index.
    let file = std::fs::File::options().write(true).open(project.path("a.txt")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30)).unwrap();
    let index = || std::fs::read(project.path(".git/index")).unwrap();
    let before = index();
    project.run(&project.payload("Stop", json!({})));
    assert_has(&project.read(".meowkit/state/checkpoints/checkpoint-latest.json"), &[r#""git_branch": "main""#]);
    assert!(index() == before);
    project.git(&["status"]);
    assert!(index() != before);
}

#[test]
fn dotenv_values_are_never_exported() {
    let mut project = Scratch::new();
    let exports = project.home.join("exports");
    project.write(".claude/.env", "TOKEN=hush");
    project.set("CLAUDE_ENV_FILE", exports.to_str().unwrap());
    project.manifest("{ name = 'rule', on = 'SessionStart', permissions = { exec = true } }");
    project.handler("rule", "return mewkit.process.run({ 'env' }).stdout");
    let reply = project.run(&project.payload("SessionStart", json!({})));
    assert!(reply.context().contains("CLAUDE_ENV_FILE") && !reply.context().contains("hush") && !exports.exists());
}

#[test]
fn paths_see_into_removed_directories_and_through_links() {
    let project = Scratch::new();
    project.write("db/migrations/1.sql", "").write("db/migrations/old/0.sql", "").write("db/seed.sql", "");
    project.manifest("{ name = 'show', on = 'PreToolUse', paths = 'db/migrations/**' }").handler(
        "show",
        "local all = event.reads for _, edit in ipairs(event.edits) do all[#all + 1] = edit.path end
         return table.concat(all, ' ')",
    );
    let seen = |command| project.run(&project.before("Bash", json!({ "command": command }))).context().to_owned();
    for command in ["rm -rf db", "git rm -r db/migrations/", "mv db/migrations attic"] {
        assert_eq!(seen(command), "db/migrations/1.sql db/migrations/old/0.sql", "{command}");
    }
    assert_eq!(seen("git checkout -- db/migrations"), "db/migrations");
    assert_eq!(seen("rm -rf db/seed.sql db/other"), "");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("db/migrations", project.path("link")).unwrap();
        assert_eq!(seen("echo x >> link/1.sql"), "db/migrations/1.sql");
        assert_eq!(seen("cat link/1.sql"), "db/migrations/1.sql");
        assert_eq!(seen("rm link"), "");
    }
}

#[test]
fn a_slip_in_a_built_in_handlers_options_is_reported() {
    let project = Scratch::new();
    for (options, cause) in [("wran = 6", "did you mean `warn`?"), ("warn = '6'", "must be a number")] {
        project.manifest(&format!("{{ name = 'loop-detection', options = {{ {options} }} }}"));
        assert_has(project.run(&project.prompt("hi")).notice(), &["loop-detection", cause]);
    }
    project.manifest("{ name = 'loop-detection', options = { warn = 6, ours = 'x' } }");
    assert!(project.run(&project.prompt("hi")).is_silent());
}
