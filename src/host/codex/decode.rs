//! Codex's tools.

use crate::{
    hook::{Event, Output, Status},
    host::{
        codex::transcript,
        common::{ToolCall, as_text, output_text, text_at},
    },
};

pub(super) fn tool(call: &mut ToolCall, tool: &str) {
    let input = call.input;
    match tool {
        "Bash" => {
            let command = call.subject(&["command"]);
            call.shell(command, call.system_dialect(), None);
        }
        "apply_patch" => {
            let text = input.as_str().or_else(|| call.subject(&["command"]));
            call.patch(text, "apply_patch");
        }
        "view_image" => {
            call.name("Read", &["view_image"]);
            call.read(text_at(input, "path"));
        }
        _ if tool.starts_with("mcp__") => call.other_tool(tool),
        _ if tool.ends_with("spawn_agent") => call.name("Agent", &["spawn_agent"]),
        _ => {}
    }
    let Some(output) = call.response().map(as_text) else { return };
    let code = exit_code(call, tool, &output);
    call.exit_code(code);
    let status = match (tool, code) {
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
    recorded.and_then(|(rollout, id)| transcript::exit_code(rollout, id)).or_else(|| {
        let (code, rest) = output.strip_prefix("Exit code: ")?.split_once('\n')?;
        code.parse().ok().filter(|_| rest.starts_with("Wall time: "))
    })
}

/// A replaced result loses the host's header, which held a command's status.
pub(super) fn result_showing(event: &Event, output: &Output) -> String {
    let text = output_text(output);
    match event.tool.as_ref().and_then(|tool| tool.exit_code).filter(|_| event.command.is_some()) {
        Some(code) => format!("Process exited with code {code}\nOutput:\n{text}"),
        // An empty reason would be ignored.
        None => format!("Output:\n{text}"),
    }
}
