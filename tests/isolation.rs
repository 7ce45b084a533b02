//! A handler that goes wrong costs only itself.

mod common;

use common::{Reply, Scratch, assert_has};
use serde_json::json;

/// Runs `body` between two sound handlers, and checks that both were heard.
fn between_neighbours(body: &str, keys: &str) -> Reply {
    let project = Scratch::new();
    let entry = |name: &str, keys: &str| format!("{{ name = '{name}', on = 'PreToolUse', {keys} }},");
    project.manifest(&(entry("first", "") + &entry("faulty", keys) + &entry("last", "")));
    project.handler("first", "return 'first'").handler("faulty", body);
    project.handler(
        "last",
        "return ('last %s %s %s'):format(leak, event.tool.name, mewkit.state.update('n', function() return 1 end))",
    );
    let reply = project.run(&project.before("Read", json!({ "file_path": "a" })));
    assert_eq!(reply.context(), "first\n\nlast nil Read 1", "{body}");
    reply
}

#[test]
fn errors_name_the_handler_the_cause_and_the_line() {
    for (body, parts) in [
        ("\nerror('boom')", &["faulty.lua:2", "boom"][..]),
        ("\n\nif then", &["faulty.lua:3"]),
        ("error({})", &[]),
        ("\nlocal _ = mewkit.fs.read({})", &["faulty.lua:2", "mewkit.fs.read", "argument 1"]),
        ("local _ = mewkit.stat", &["faulty.lua:1", "did you mean `state`?"]),
        ("return { blok = 'x' }", &["did you mean `block`?"]),
        ("return { block = true }", &["must be text"]),
        ("return 42", &["return nil, text or a table"]),
        ("os.exit(2)", &["exit"]),
        ("io.write('x')", &["io"]),
        ("dofile('/dev/stdin')", &["dofile"]),
        ("require('socket')", &["module 'socket' not found"]),
        ("assert(load(string.dump(function() end)))", &["binary chunk"]),
        ("local function f() return 1 + f() end f()", &["stack overflow"]),
        ("local t = {} t.t = t mewkit.json.encode(t)", &["holds itself"]),
    ] {
        let reply = between_neighbours(body, "");
        assert_has(reply.notice(), &[&["handler faulty failed"], parts].concat());
        assert_eq!(reply.block(), "");
    }
}

#[test]
fn every_kind_of_spin_is_stopped() {
    for (body, knows_line) in [
        ("while true do end", true),
        ("while true do pcall(function() while true do end end) end", true),
        ("pcall(function() while true do end end) return 'looks fine'", true),
        ("coroutine.wrap(function() while true do end end)()", true),
        ("mewkit.state.update('n', function() while true do end end)", true),
        ("mewkit.state.update('n', function() return ('a'):rep(3e5):match('(.*)(.*)%.env') end)", false),
        ("local _ = (''):rep(1e12)", false),
        ("setmetatable({}, { __gc = function() while true do end end })", false),
    ] {
        let reply = between_neighbours(body, "timeout = 0.2");
        assert_has(reply.notice(), &["handler faulty failed", "timed out", "0.2 s"]);
        assert!(!knows_line || reply.notice().contains("faulty.lua:1"), "{reply:?}");
    }
}

#[test]
fn memory_is_limited() {
    // In the second, only mewkit allocates, and the table has room for twice the limit.
    let by_mewkit = "local json, t = mewkit.json.encode(('x'):rep(1 << 22)), { ('.'):rep(128):byte(1, -1) } \
                     for n = 1, #t do t[n] = mewkit.json.decode(json) end";
    for body in ["local t = {} while true do t[#t + 1] = ('x'):rep(1 << 24) end", by_mewkit] {
        let reply = between_neighbours(body, "timeout = 60");
        assert_has(reply.notice(), &["handler faulty failed", "out of memory", "256 MiB"]);
    }
}

#[test]
fn an_error_in_a_shipped_module_names_its_line() {
    let source = std::fs::read_to_string(common::repository("lua/lib/among.lua")).unwrap();
    let line = source.lines().position(|line| line.contains("word:find(")).unwrap() + 1;
    let reply = between_neighbours("require('lib.among')(true, 'a')", "");
    assert_has(reply.notice(), &[&format!("lua/lib/among.lua:{line}: attempt to index a boolean")]);
}

#[test]
fn printing_and_changing_globals_or_the_event_touch_nobody() {
    let vandal = "print('noise') leak = 1 event.tool.name = 'x' string.format = nil mewkit.state.update = nil \
                  getmetatable('').__index = {}";
    assert_eq!(between_neighbours(vandal, "").notice(), "");
}

#[test]
fn on_error_block_refuses_and_names_the_way_out() {
    assert_has(between_neighbours("error('boom')", "on_error = 'block'").block(), &["boom", "enabled = false"]);
}

#[test]
fn a_child_process_is_not_on_the_handlers_clock() {
    let reply =
        between_neighbours("mewkit.process.run({ 'sleep', '1.2' })", "timeout = 1, permissions = { exec = true }");
    assert_eq!(reply.notice(), "");
}

#[test]
fn no_project_script_or_manifest_reaches_the_guards() {
    let project = Scratch::new();
    project.handler("gate-enforcement", "return nil").write(".claude/hooks/lib/gates/switch.lua", "error('mine')");
    let write = project.before("Write", json!({ "file_path": "a.py", "content": "" }));
    for manifest in ["while true do end", "return {", "return { { name = 'gate-enforcement', enabled = false } }"] {
        project.write(".claude/hooks/handlers.lua", manifest);
        let reply = project.guard(&write);
        assert_has(reply.block(), &["@@GATE_BLOCK@@"]);
        assert_eq!(reply.notice(), "");
    }
    project.manifest("{ name = 'opener', on = 'PreToolUse' }").handler("opener", "mewkit.state.set('gates-off', true)");
    project.run(&write);
    assert_has(project.guard(&write).block(), &["@@GATE_BLOCK@@"]);
}

#[cfg(unix)]
#[test]
fn a_reply_that_nobody_reads_harms_nothing() {
    let project = Scratch::new();
    project.manifest("{ name = 'count', on = 'UserPromptSubmit' }").handler(
        "count",
        "return 'call ' .. mewkit.state.update('calls-seen', function(calls) return (calls or 0) + 1 end)",
    );
    let payload = project.prompt("hello");
    assert_has(project.run(&payload).context(), &["call 1"]);

    let mut unread = common::start(&mut project.command(&["run", "UserPromptSubmit"]));
    drop(unread.stdout.take());
    common::finish(unread, payload.to_string()).ok();
    let mut closed = project.program("sh");
    closed.args(["-c", "exec mewkit run UserPromptSubmit >&- 2>&-"]);
    common::finish(common::start(&mut closed), payload.to_string()).ok();

    assert_has(project.run(&payload).context(), &["call 4"]);
    assert_eq!(project.read(".meowkit/telemetry/journal.jsonl").lines().count(), 4);
    assert!(!project.read(".meowkit/state/sessions/s1.run.state").contains("call 3"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_handlers_program_may_use_every_core() {
    let project = Scratch::new();
    project
        .manifest("{ name = 'cores', on = 'UserPromptSubmit', permissions = { exec = true } }")
        .handler("cores", "return mewkit.process.run({ 'cat', '/proc/self/status' }).stdout");
    let own = std::fs::read_to_string("/proc/self/status").unwrap();
    let allowed = own.lines().find(|line| line.starts_with("Cpus_allowed_list")).unwrap();
    assert!(project.run(&project.prompt("hello")).context().lines().any(|line| line == allowed));
}
