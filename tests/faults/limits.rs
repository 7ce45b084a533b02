//! Each stated limit, at or just below it and past it, with the process capped in memory and time.

use std::{
    fs::File,
    thread,
    time::{Duration, Instant, SystemTime},
};

use serde_json::{Value, json};

use crate::{
    common::{Output, Reply, Scratch, assert_has},
    turn::{self, after_shell, event, hook, in_time, refusal},
};

const MIB: usize = 1 << 20;

/// After this, an allocation past `mebibytes` fails, which aborts the process. Only Linux has such a limit.
fn cap(mebibytes: usize) -> String {
    if cfg!(target_os = "linux") { format!("ulimit -d {}", mebibytes * 1024) } else { ":".to_owned() }
}

fn capped(scratch: &Scratch, mebibytes: usize, args: &[&str], input: &str) -> Output {
    in_time(after_shell(scratch, &cap(mebibytes), args), input)
}

fn capped_hook(scratch: &Scratch, mebibytes: usize, payload: &Value) -> Reply {
    capped(scratch, mebibytes, &["run", event(payload)], &payload.to_string()).reply()
}

/// The payload's JSON, with its `FILL` replaced by `unit`s to make it `bytes` long.
fn of_size(payload: &Value, unit: &str, bytes: usize) -> String {
    let text = payload.to_string();
    let room = bytes + "FILL".len() - text.len();
    text.replace("FILL", &(unit.repeat(room / unit.len()) + &" ".repeat(room % unit.len())))
}

#[test]
fn a_payload_may_have_64_mebibytes() {
    let scratch = turn::project();
    let write = |path: &str, bytes| {
        of_size(&scratch.before("Write", json!({ "file_path": path, "content": "FILL" })), "let total = 1; ", bytes)
    };
    let call = |lane, mebibytes, input: &str| capped(&scratch, mebibytes, &[lane, "PreToolUse"], input).reply();
    let (fits, too_large) = (write("src/a.ts", 64 * MIB), write("src/a.ts", 64 * MIB + 1));
    for lane in ["guard", "run"] {
        let reply = call(lane, 512, &fits);
        assert!(reply.is_silent(), "{reply:?}");
    }
    assert_has(call("guard", 512, &write(".env", 64 * MIB)).block(), &["@@PRIVACY_BLOCK@@"]);
    assert_has(call("guard", 160, &too_large).block(), &["64 MiB"]);
    let told = call("run", 160, &too_large.repeat(4));
    assert!(told.notice().contains("64 MiB") && refusal(&told).is_empty(), "{told:?}");
}

#[test]
#[ignore = "too slow in a debug build; see .ci/checks/release-load"]
fn the_largest_payload_of_every_kind_is_answered() {
    let binary = std::env::var("MEWKIT_RELEASE_BINARY").expect("MEWKIT_RELEASE_BINARY");
    let scratch = turn::project();
    let heredoc = json!({ "command": "cat > src/a.ts <<'EOF'\nFILL\nEOF" });
    let content = json!({ "file_path": "src/a.ts", "content": "FILL" });
    let output =
        json!({ "tool_name": "Bash", "tool_input": { "command": "npm test" }, "tool_response": { "stdout": "FILL" } });
    for (lane, payload) in [
        ("guard", scratch.prompt("FILL")),
        ("run", scratch.prompt("FILL")),
        ("guard", scratch.before("Bash", heredoc.clone())),
        ("run", scratch.before("Bash", heredoc.clone())),
        ("run", scratch.after("Bash", heredoc)),
        ("run", scratch.after("Write", content)),
        ("run", scratch.payload("PostToolUse", output)),
    ] {
        let mut command = scratch.program("sh");
        command.args(["-ec", &format!("{}; exec \"$@\"", cap(1024)), "sh", &binary, lane, event(&payload)]);
        let reply = in_time(command, of_size(&payload, "let total = 1;\\n", 64 * MIB)).reply();
        assert!(refusal(&reply).is_empty() && !reply.notice().contains("failed"), "{lane} {payload}: {reply:?}");
    }
}

#[test]
fn a_payload_may_be_nested_128_deep() {
    let scratch = turn::project();
    scratch.manifest("{ name = 'depth', on = 'PreToolUse' }").handler(
        "depth",
        "local depth, value = 2, event.tool.input.list
         while value do depth, value = depth + 1, value[1] end
         return tostring(depth)",
    );
    let call = |lane, depth: usize| {
        let payload = scratch.before("mcp__docs__search", json!({ "list": "FILL" })).to_string();
        let payload = payload.replace("\"FILL\"", &("[".repeat(depth - 2) + &"]".repeat(depth - 2)));
        capped(&scratch, 128, &[lane, "PreToolUse"], &payload).reply()
    };
    assert!(call("guard", 128).is_silent());
    assert_eq!(call("run", 128).context(), "128");
    for depth in [129, 2_000_000] {
        assert_has(call("guard", depth).block(), &["128 deep"]);
        let told = call("run", depth);
        assert!(told.notice().contains("128 deep") && refusal(&told).is_empty(), "{told:?}");
    }
}

/// The reply when `body` runs before a handler that says "next".
fn before_a_neighbour(keys: &str, body: &str) -> Reply {
    let scratch = Scratch::new();
    scratch
        .manifest(&format!("{{ name = 'first', on = 'PreToolUse', {keys} }}, {{ name = 'next', on = 'PreToolUse' }}"));
    scratch.handler("first", &format!("{body} return 'done'")).handler("next", "return 'next'");
    let reply = capped_hook(&scratch, 400, &scratch.before("Bash", json!({ "command": "ls" })));
    assert_has(reply.context(), &["next"]);
    assert_eq!((refusal(&reply).as_str(), reply.context().contains("done")), ("", reply.notice().is_empty()));
    reply
}

#[test]
fn a_handler_has_two_seconds() {
    let spin = |seconds| format!("local stop = mewkit.time.now() + {seconds} while mewkit.time.now() < stop do end");
    assert_eq!(before_a_neighbour("", &spin(1.5)).notice(), "");
    assert_has(before_a_neighbour("", &spin(2.5)).notice(), &["first", "limit of 2 s"]);
}

#[test]
fn a_handler_has_256_mebibytes() {
    let hold = |mebibytes| {
        let body = format!("local one, all = ('x'):rep(1 << 20), {{}} for n = 2, {mebibytes} do all[n] = one .. n end");
        before_a_neighbour("timeout = 50", &body)
    };
    assert_eq!(hold(252).notice(), "");
    assert_has(hold(257).notice(), &["first", "256 MiB"]);
}

#[test]
fn a_memory_entry_may_have_64_kibibytes() {
    let scratch = Scratch::new();
    let entry = |bytes: usize| format!("##decision: {}", "a ".repeat(bytes / 2 - 1) + "zz");
    capped(&scratch, 128, &["memory", "capture"], &entry(63 << 10)).ok();
    assert_has(&capped(&scratch, 128, &["memory", "capture"], &entry(65 << 10)).failed(), &["65", "64 KiB"]);
    let told = capped_hook(&scratch, 256, &scratch.prompt(&entry(8 * MIB)));
    assert!(told.notice().contains("64 KiB") && refusal(&told).is_empty(), "{told:?}");
    assert_eq!(turn::decisions(&scratch).iter().map(String::len).collect::<Vec<_>>(), [63 << 10]);
}

#[test]
fn a_wiki_page_may_have_one_mebibyte() {
    let scratch = Scratch::new();
    scratch.mewkit(&["wiki", "init", "eng"]).ok();
    let wiki = |args: &[&str], input: &str| capped(&scratch, 128, &[&["wiki"], args].concat(), input);
    let propose = |bytes| wiki(&["propose", "eng", "--title", "Big", "--file", "-"], &"haystack".repeat(bytes / 8));
    let proposed = propose(MIB - 1024).ok();
    wiki(&["approve", proposed.split(['(', ')']).nth(1).unwrap()], "").ok();
    assert_has(&wiki(&["search", "big"], "").ok(), &["pages/big.md"]);
    [MIB + 8, 200 * MIB].into_iter().for_each(|bytes| assert_has(&propose(bytes).failed(), &["1 MiB"]));
}

fn holding(scratch: &Scratch, lock: &str) -> File {
    let file = File::open(scratch.path(&format!(".meowkit/state/locks/{lock}.lock"))).unwrap();
    file.lock().unwrap();
    file
}

#[test]
fn a_lock_is_waited_for_for_five_seconds() {
    let scratch = Scratch::new();
    let capture = |text| capped(&scratch, 128, &["memory", "capture", text], "");
    capture("##decision: one").ok();
    let lock = holding(&scratch, "architecture-decisions");
    assert_has(&capture("##decision: refused").failed(), &["lock", "5 s"]);
    thread::spawn(move || (thread::sleep(Duration::from_secs(4)), lock));
    capture("##decision: two").ok();
    assert_eq!(turn::decisions(&scratch), ["one", "two"]);
}

#[test]
fn a_queue_that_moves_is_waited_for_longer() {
    let scratch = Scratch::new();
    let capture = |text| capped(&scratch, 128, &["memory", "capture", text], "");
    capture("##decision: one").ok();
    let lock = holding(&scratch, "architecture-decisions");
    // As each waiter does when its turn comes.
    let pass_on = move |_| (thread::sleep(Duration::from_secs(1)), lock.set_modified(SystemTime::now()).unwrap()).0;
    thread::spawn(move || (0..7).for_each(pass_on));
    capture("##decision: two").ok();
    assert_eq!(turn::decisions(&scratch), ["one", "two"]);
}

#[test]
fn a_stuck_lock_is_waited_for_once_in_a_call_and_not_once_for_each_handler() {
    let scratch = turn::project();
    let write = |path| scratch.after("Write", json!({ "file_path": path, "content": "export {};\n" }));
    hook(&scratch, "run", write("src/cart.ts"));
    let (_lock, started) = (holding(&scratch, "session-s1.run"), Instant::now());
    let reply = hook(&scratch, "run", write("src/other.ts"));
    assert!(reply.notice().contains("5 s") && refusal(&reply).is_empty(), "{reply:?}");
    assert!(started.elapsed().as_secs() < 10, "{:?}", started.elapsed());
}
