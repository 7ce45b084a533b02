//! The Lua API, as a project's handler uses it.

mod common;

use std::{collections::BTreeSet, fs};

use common::{Scratch, assert_has, in_parallel, repository};
use serde_json::json;

/// What `body` returns, or the error that it raises.
fn eval(project: &Scratch, permissions: &str, body: &str) -> String {
    project.manifest(&format!("{{ name = 'probe', on = 'PreToolUse', permissions = {{ {permissions} }} }}"));
    let reply = project.handler("probe", body).run(&project.before("Glob", json!({})));
    [reply.context(), reply.notice()].concat()
}

#[test]
fn a_hundred_parallel_hooks_make_a_hundred_updates() {
    let project = Scratch::new();
    let count = "local function more(n) return (n or 0) + 1 end \
                 mewkit.project_state.update('n', more) mewkit.fs.append('lines', 'x') \
                 mewkit.fs.update('count', function(n) return tostring(more(tonumber(n))) end) \
                 return tostring(mewkit.state.update('n', more))";
    assert_eq!(eval(&project, "write = true", count), "1");
    let job = |_| (project.command(&["run", "PreToolUse"]), project.before("Glob", json!({})).to_string());
    let outputs = in_parallel((0..100).map(job).collect());
    let counts: BTreeSet<u32> = outputs.into_iter().map(|output| output.reply().context().parse().unwrap()).collect();
    assert_eq!(counts, (2..=101).collect());
    assert_eq!((project.read("count"), project.read("lines").len()), ("101".to_owned(), 101));
    assert_eq!(eval(&project, "", "return tostring(mewkit.project_state.get('n'))"), "101");
}

#[test]
fn state_survives_its_own_rewrites_and_stays_small() {
    let project = Scratch::new();
    let churn = r#"mewkit.state.set('a\t"\n', { 1.5, 'x' }) mewkit.state.set('gone', 1) mewkit.state.set('gone', nil)
                   for n = 1, 300 do mewkit.state.set('big', ('x'):rep(200) .. n) end"#;
    assert_eq!(eval(&project, "", churn), "");
    let read = r#"local get = mewkit.state.get
                  return mewkit.json.encode({ get('a\t"\n'), get('big'):sub(-4), get('gone') or false })"#;
    assert_eq!(eval(&project, "", read), r#"[[1.5,"x"],"x300",false]"#);
    assert!(project.read(".meowkit/state/sessions/s1.run.state").len() < 10_000);
}

#[test]
fn a_session_id_cannot_leave_the_state_directory() {
    let project = Scratch::new();
    project.run(&project.payload("PreToolUse", json!({ "session_id": "../../../escape", "tool_name": "Glob" })));
    assert_eq!(fs::read_dir(project.path(".meowkit/state/sessions")).unwrap().count(), 1);
    assert_eq!(fs::read_dir(&project.root).unwrap().count(), 2);
}

#[test]
fn writes_need_permission() {
    let project = Scratch::new();
    project.write("out/keep", "");
    #[cfg(unix)]
    std::os::unix::fs::symlink("../linked", project.path("out/link")).unwrap();
    for (permissions, path) in [
        ("", "out/a"),
        ("write = { 'out/*' }", "out/../a"),
        #[cfg(unix)]
        ("write = { 'out/*' }", "out/link"),
        ("write = { '**' }", "../a"),
    ] {
        assert_has(&eval(&project, permissions, &format!("mewkit.fs.write('{path}', 'x')")), &["permissions.write"]);
        assert!(!project.path(path).exists());
    }
    for path in [".meowkit/memory/fixes.json", "tasks/wikis/eng/pages/a.md", ".meowkit/state/sessions/s1.guard.state"] {
        assert_has(&eval(&project, "write = true", &format!("mewkit.fs.append('{path}', 'x')")), &["only through"]);
    }
    assert_eq!(eval(&project, "write = { 'out/**' }", "return tostring(mewkit.fs.write('out/new/a', 'x'))"), "true");
    assert_eq!(project.read("out/new/a"), "x");
}

#[test]
fn programs_need_permission_and_get_no_shell() {
    let project = Scratch::new();
    assert_has(&eval(&project, "exec = { 'ls' }", "mewkit.process.run({ 'touch', 'a' })"), &["permissions.exec"]);
    assert_has(&eval(&project, "", "mewkit.git.read({ 'commit', '-m', 'x' })"), &["only to read"]);
    assert_eq!(
        eval(&project, "exec = { 'echo' }", "return mewkit.process.run({ 'echo', '$HOME; `x`' }).stdout"),
        "$HOME; `x`\n"
    );
    assert_has(
        &eval(&project, "exec = true", "return select(2, mewkit.process.run({ 'no-such' }))"),
        &["not installed"],
    );
    let locked = "mewkit.state.update('k', function() mewkit.process.run({ 'true' }) end)";
    assert_has(&eval(&project, "exec = true", locked), &["holds a lock"]);
}

#[test]
fn a_child_has_its_input_a_cap_and_a_deadline() {
    let project = Scratch::new();
    let run = |script: &str, options: &str| {
        let show = "return ('%s %d %s %s %s'):format(r.code, #r.stdout, r.stderr, r.timed_out, r.truncated)";
        eval(
            &project,
            "exec = true",
            &format!("local r = mewkit.process.run({{ 'sh', '-c', '{script}' }}, {{ {options} }}) {show}"),
        )
    };
    assert_eq!(run("cat; printf $X >&2; exit 3", "stdin = 'abc', env = { X = 'e' }"), "3 3 e false false");
    assert_eq!(run("head -c 3000000 /dev/zero", ""), "0 1048576  false true");
    assert_eq!(run("(sleep 1; touch late) & sleep 60", "timeout = 0.2"), "nil 0  true false");
    std::thread::sleep(std::time::Duration::from_millis(1200));
    assert!(!project.path("late").exists());
}

#[test]
fn json_comes_back_as_it_went_in() {
    let project = Scratch::new();
    let text = r#"{"z":[],"a":{},"n":null,"big":18446744073709551615,"list":[1,null,2.5,null]}"#;
    assert_eq!(eval(&project, "", &format!("return mewkit.json.encode(mewkit.json.decode([[{text}]]))")), text);
    let fresh = "return mewkit.json.encode({ b = {}, a = 10 / 2, c = mewkit.json.object() })";
    assert_eq!(eval(&project, "", fresh), r#"{"a":5,"b":[],"c":{}}"#);
    assert_has(&eval(&project, "", "mewkit.json.encode({ 1, 2, k = 3 })"), &["mixes"]);
    assert_has(&eval(&project, "", "return select(2, mewkit.json.decode('{'))"), &["line 1"]);
}

#[test]
fn misuse_raises_a_plain_string() {
    let caught = eval(&Scratch::new(), "", "return 'got ' .. select(2, pcall(mewkit.regex.test, '(', ''))");
    assert_has(&caught, &["got ", "mewkit.regex.test", "unclosed group"]);
}

#[test]
fn ignore_rules_agree_with_git() {
    let project = Scratch::new();
    project.write(
        ".gitignore",
        "\u{feff}# note\r\n*.log\r\n!keep.log\n/top\nbuild/\ndocs/**/gen\n{a,b}.c\n\\#x\ntmp/*\n!tmp/in\n",
    );
    project.write("sub/.gitignore", "own\n!*.log\n").write(".git/info/exclude", "private");
    let paths = "a.log x/a.log keep.log sub/a.log top x/top build x/build/a build/keep.log docs/gen docs/a/b/gen/c \
                 a.c {a,b}.c #x own sub/x/own private/a tmp/a tmp/in/a src/a.rs";
    let ours = format!(
        "return (('{paths}'):gsub('%S+ ?', function(p) p = p:match('%S+') \
                        return mewkit.git.is_ignored(p) and p .. '\\n' or '' end))"
    );
    assert_eq!(eval(&project, "", &ours), project.git(&[vec!["check-ignore"], paths.split(' ').collect()].concat()));
}

/// Every `PREFIXname.name(` in `text`.
fn functions_after(text: &str, prefix: &str) -> BTreeSet<String> {
    let names = text.split(prefix).skip(1).filter_map(|rest| Some(rest.split_once('(')?.0));
    names.filter(|name| name.chars().all(|c| c.is_ascii_lowercase() || "._".contains(c))).map(str::to_owned).collect()
}

fn types() -> String {
    let files = fs::read_dir(repository("lua/types")).unwrap();
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

fn doc(name: &str) -> String {
    fs::read_to_string(repository(&format!("docs/reference/{name}.md"))).unwrap()
}

#[test]
fn the_api_its_types_and_its_reference_agree() {
    let walk = "local names = {} for name, value in pairs(mewkit) do \
                  for inner in pairs(type(value) == 'table' and value or { [''] = 1 }) do \
                    names[#names + 1] = (name .. '.' .. inner):gsub('%.$', '') end end \
                return table.concat(names, ' ')";
    let real: BTreeSet<String> = eval(&Scratch::new(), "", walk).split(' ').map(str::to_owned).collect();
    let mut typed: BTreeSet<_> =
        functions_after(&types(), "\nfunction ").iter().map(|n| n.replace("mewkit.", "")).collect();
    // The session's state inherits the project's functions.
    typed.extend(typed.clone().iter().filter_map(|name| name.strip_prefix("project_").map(str::to_owned)));
    assert_eq!(real, typed);
    assert_eq!(real, functions_after(&doc("api"), "`mewkit."));
}

#[test]
fn the_event_and_the_test_words_agree_with_their_types_and_reference() {
    let fields = |class: &str| -> BTreeSet<String> {
        let types = types();
        let block = types.split_once(&format!(" {class}\n")).unwrap().1.split("\n\n").next().unwrap();
        block
            .lines()
            .filter_map(|line| line.strip_prefix("---@field ")?.split([' ', '?']).next())
            .map(str::to_owned)
            .collect()
    };
    let project = Scratch::new();
    project.manifest("{ name = 'keys', on = { 'PreToolUse', 'PostToolUse', 'UserPromptSubmit', 'Change' } }");
    project.handler(
        "keys",
        "local keys, _ = '', { event.commands, event.moves } for key in pairs(event) do keys = keys .. key .. ' ' end return keys",
    );
    let everything = json!({ "agent_id": "a", "model": "m", "source": "s", "last_assistant_message": "m", "tool_name": "Bash", "tool_input": { "command": "ls" } });
    let write = json!({ "tool_name": "Write", "tool_input": { "file_path": "a.md", "content": "a" } });
    let plan = json!({ "tool_name": "ExitPlanMode", "tool_input": {}, "tool_response": { "plan": "# Plan", "isAgent": false } });
    let calls = [("PreToolUse", everything), ("PreToolUse", write), ("PostToolUse", plan)];
    let payloads = calls.map(|(name, fields)| project.payload(name, fields)).into_iter().chain([project.prompt("hi")]);
    let keys: Vec<_> = payloads.map(|payload| project.run(&payload).context().to_owned()).collect();
    assert_eq!(keys.concat().split_whitespace().map(str::to_owned).collect::<BTreeSet<_>>(), fields("mewkit.Event"));
    for class in ["mewkit.Event", "mewkit.Verdict", "mewkit.Entry"] {
        fields(class).iter().for_each(|field| assert_has(&doc("handlers"), &[&format!("`{field}`")]));
    }
    let words = functions_after(&fs::read_to_string(repository("lua/engine/test.lua")).unwrap(), "\nfunction t.");
    assert_eq!(words, fields("mewkit.test.Tester"));
    assert_eq!(words, functions_after(&doc("testing"), "`t."));
}
