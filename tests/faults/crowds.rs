//! Many hooks at once.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{
    common::{Scratch, assert_has, in_parallel},
    turn::{self, DECISIONS},
};

#[test]
fn two_hundred_hooks_of_several_sessions_and_subagents_all_count() {
    let scratch = turn::project();
    scratch.manifest("{ name = 'count', on = 'PostToolUse' }").handler(
        "count",
        "local function add(n) return (n or 0) + 1 end
         local agent = event.session_id .. '/' .. (event.agent_id or 'main')
         return { notify = ('[%s %d] [all %d]'):format(
           agent, mewkit.state.update(agent, add), mewkit.project_state.update('all', add)) }",
    );
    let (sessions, agents) = (["a", "b", "c", "d"], [None, Some("x"), Some("y")]);
    let mut jobs = Vec::new();
    for (session, round) in sessions.into_iter().flat_map(|session| (0..10).map(move |round| (session, round))) {
        let transcript = turn::add_response(&scratch, session, round);
        let write = json!({ "file_path": scratch.path(&format!("src/{session}{round}.ts")), "content": "export {};" });
        let mut calls = agents.map(|agent| ("run", agent, scratch.after("Write", write.clone()))).to_vec();
        calls.push(("run", None, scratch.prompt(&format!("##decision: number {session}{round}"))));
        calls.push(match round % 2 {
            0 => ("guard", None, scratch.before("Write", write)),
            _ => ("run", None, scratch.payload("SessionEnd", json!({}))),
        });
        for (lane, agent, mut payload) in calls {
            (payload["session_id"], payload["agent_id"]) = (session.into(), agent.into());
            payload["transcript_path"] = json!(transcript);
            jobs.push((scratch.command(&[lane, turn::event(&payload)]), payload.to_string()));
        }
    }
    assert_eq!(jobs.len(), 200);
    let replies: Vec<_> = in_parallel(jobs).into_iter().map(|output| output.reply()).collect();

    assert_eq!(replies.iter().map(turn::refusal).collect::<String>(), "");
    let told: String = replies.iter().map(|reply| reply.notice()).collect();
    assert!(!told.contains("mewkit:"), "{told}");
    (1..=120).for_each(|count| assert_has(&told, &[&format!("[all {count}]")]));
    for (session, agent) in sessions.into_iter().flat_map(|session| agents.map(|agent| (session, agent))) {
        (1..=10).for_each(|count| assert_has(&told, &[&format!("[{session}/{} {count}]", agent.unwrap_or("main"))]));
    }
    assert_eq!(BTreeSet::from_iter(turn::decisions(&scratch)).len(), 40);
    assert_eq!(turn::logged_tokens(&scratch), sessions.map(|session| (session.to_owned(), 1000)));
    let journal = scratch.mewkit(&["log", "--json", "-n", "1000"]).ok();
    assert_eq!((journal.lines().count(), journal.matches("\"error\":").count()), (200, 0), "{journal}");
}

#[test]
#[ignore = "a debug build holds the lock too long; see .ci/checks/release-load"]
fn a_hundred_captures_at_once_into_a_thousand_entries() {
    let binary = std::env::var_os("MEWKIT_RELEASE_BINARY").expect("MEWKIT_RELEASE_BINARY");
    let scratch = Scratch::new();
    let entry =
        |n| json!({ "id": format!("old-{n}"), "pattern": format!("{n}: {}", "round each line once ".repeat(10)) });
    let store = json!({ "version": "2.0.0", "patterns": (0..1000).map(entry).collect::<Value>() });
    scratch.write(DECISIONS, format!("{store:#}"));
    let job = |n: usize| {
        let (mut command, text) = (scratch.program(&binary), format!("##decision: number {n}"));
        let by_hook = n.is_multiple_of(2);
        command.args(if by_hook { ["run", "UserPromptSubmit"] } else { ["memory", "capture"] });
        (command, if by_hook { scratch.prompt(&text).to_string() } else { text })
    };
    in_parallel((0..100).map(job).collect()).into_iter().for_each(|output| assert_has(&output.ok(), &["captured to"]));

    let store = scratch.read_json(DECISIONS);
    let ids: BTreeSet<_> = store["patterns"].as_array().unwrap().iter().map(|entry| entry["id"].as_str()).collect();
    assert_eq!((ids.len(), BTreeSet::from_iter(turn::decisions(&scratch)).len()), (1100, 1100));
}
