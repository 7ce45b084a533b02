//! Codex's tools.

use super::{
    decode::{ToolCall, as_text, text_at},
    transcript,
};
use crate::hook::{EditKind, Status};

pub(super) fn decode_tool(call: &mut ToolCall, tool: &str) {
    let input = call.input();
    let text = input["command"].as_str().or(input.as_str());
    match tool {
        "Bash" => call.shell(text),
        "apply_patch" => {
            call.patch(text.unwrap_or_default(), &call.event.cwd.clone());
            let only_adds = call.event.edits.iter().all(|edit| edit.kind == EditKind::Write);
            call.name(if only_adds { "Write" } else { "Edit" }, &["Edit", "Write", "apply_patch"]);
        }
        "view_image" => {
            call.name("Read", &["view_image"]);
            call.read(text_at(input, "path"));
        }
        _ if tool.ends_with("spawn_agent") => call.name("Agent", &["spawn_agent"]),
        _ => {}
    }
    let Some(output) = call.response().map(as_text) else { return };
    let status = match (tool, exit_code(call, tool, &output)) {
        (_, Some(0)) => Status::Ok,
        (_, Some(_)) => Status::Failed,
        ("Bash", None) => Status::Unknown,
        (_, None) => Status::Ok,
    };
    call.finish(status, output);
}

/// A command's response is its bare output: the status is only in the rollout. A patch's has a header.
fn exit_code(call: &ToolCall, tool: &str, output: &str) -> Option<i64> {
    // A replay knows it already.
    if let Some(code) = call.payload["exit_code"].as_i64() {
        return Some(code);
    }
    let rollout = call.event.transcript.as_deref().filter(|_| tool == "Bash");
    let recorded = rollout.zip(text_at(call.payload, "tool_use_id"));
    recorded.and_then(|(rollout, id)| transcript::codex_exit_code(rollout, id)).or_else(|| {
        let (code, rest) = output.strip_prefix("Exit code: ")?.split_once('\n')?;
        code.parse().ok().filter(|_| rest.starts_with("Wall time: "))
    })
}
