//! Cursor's payloads and tools.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{BEFORE_COMMAND, FACTS, TOOL_FAILED};
use crate::{
    hook::{AFTER_TOOL, EditKind, Status},
    host::common::{
        ToolCall, as_text, shows_no_lines, text_at,
        transcript::rebuild::{items, plain},
    },
    system::paths,
    text,
};

const PATH_KEYS: &[&str] = &["file_path", "path", "target_file", "target_notebook"];

/// Cursor's name for a tool, and Claude Code's, where they differ.
const TOOLS: [(&str, &str); 6] = [
    ("Shell", "Bash"),
    ("ReadFile", "Read"),
    ("StrReplace", "Edit"),
    ("EditNotebook", "Edit"),
    ("Delete", "Edit"),
    ("Task", "Agent"),
];

pub(super) fn event(call: &mut ToolCall, workspace: Option<PathBuf>) {
    let (root, native) = (call.event.cwd.clone(), call.event.native_name.clone());
    let payload = in_usual_shape(call.payload, &native, workspace);
    let mut usual = ToolCall::new(&FACTS, &native, &payload, &root);
    if let Some(name) = usual.usual_fields() {
        tool(&mut usual, name);
    }
    for attachment in items(&call.payload["attachments"]).iter().filter(|it| it["type"] == "file") {
        usual.read(text_at(attachment, "file_path").map(local_path));
    }
    call.event = usual.event;
    let Some(tool) = &mut call.event.tool else { return };
    tool.input_at = if native == BEFORE_COMMAND { "" } else { tool.input_at };
    tool.response_at = if native == TOOL_FAILED { "/error_message" } else { "/tool_output" };
    // One of a command's events has no id, so they all get one by what they share.
    if let Some(command) = &call.event.command {
        tool.id = Some(text::sha256(format!("{}{command}", payload["generation_id"]))[..16].to_owned());
    }
}

/// The payload under the names that other hosts use.
fn in_usual_shape(sent: &Value, native_event: &str, workspace: Option<PathBuf>) -> Value {
    let (tool, mut input) = match native_event {
        BEFORE_COMMAND => (json!("Shell"), json!({ "command": sent["command"] })),
        _ => (sent["tool_name"].clone(), unpacked(&sent["tool_input"])),
    };
    for key in PATH_KEYS.iter().chain(&["cwd", "working_directory"]) {
        if let Some(Value::String(path)) = input.get_mut(key) {
            *path = local_path(path).to_owned();
        }
    }
    let cwd = text_at(sent, "cwd").map(|cwd| local_path(cwd).to_owned());
    json!({
        "session_id": text_at(sent, "conversation_id").or(text_at(sent, "session_id")),
        "generation_id": sent["generation_id"],
        "agent_id": sent["subagent_id"],
        // `default` means that Cursor chooses, and does not say which.
        "model": text_at(sent, "model").filter(|model| *model != "default"),
        "cwd": cwd.or(workspace.as_deref().map(paths::slashed)),
        "transcript_path": sent["transcript_path"],
        "source": (native_event == "sessionStart").then_some("startup"),
        "prompt": sent["prompt"],
        "stop_hook_active": sent["loop_count"].as_u64() > Some(0),
        "tool_name": tool,
        "tool_input": input,
        "tool_use_id": sent["tool_use_id"],
        "tool_response": unpacked(&sent["tool_output"]),
        "error": sent["error_message"],
        "duration_ms": sent["duration"],
    })
}

fn tool(call: &mut ToolCall, tool: &str) {
    call.rename(tool, &TOOLS);
    let input = call.input;
    let is_file_tool =
        matches!(tool, "Read" | "ReadFile" | "Write" | "Edit" | "StrReplace" | "EditNotebook" | "Delete");
    let file = is_file_tool.then(|| call.subject(PATH_KEYS)).flatten();
    match tool {
        "Shell" => {
            let command = call.subject(&["command"]);
            call.shell(command, call.system_dialect(), text_at(input, "working_directory").or(text_at(input, "cwd")));
        }
        "Read" | "ReadFile" => call.read(file),
        "Write" if input["new_string"].is_null() => {
            let content = call.content(if input["contents"].is_string() { "contents" } else { "content" });
            call.edit(file, EditKind::Write, content, None);
        }
        "Write" | "Edit" | "StrReplace" | "EditNotebook" => {
            call.edit(file, EditKind::Modify, input["new_string"].as_str(), input["old_string"].as_str());
        }
        "Delete" => call.edit(file, EditKind::Delete, None, None),
        "ApplyPatch" => call.patch(input.as_str().or_else(|| text_at(input, "patch")), "ApplyPatch"),
        "Grep" if shows_no_lines(input) => {}
        "Grep" => {
            call.read(PATH_KEYS.iter().find_map(|key| text_at(input, key)));
            call.event.read_globs.extend(text_at(input, "glob").map(str::to_owned));
        }
        _ if tool.starts_with("MCP:") => call.other_tool(tool),
        _ => {}
    }
    if call.event.native_name == TOOL_FAILED {
        call.finish(Status::Failed, as_text(&call.payload["error"]));
    } else if call.event.name == AFTER_TOOL {
        finish(call, tool == "Shell");
    }
}

fn finish(call: &mut ToolCall, is_command: bool) {
    let response = &call.payload["tool_response"];
    let exit_code = response["exitCode"].as_i64().filter(|_| is_command);
    let status = match exit_code {
        None if is_command => Status::Unknown,
        None | Some(0) if response["isError"] != true => Status::Ok,
        _ => Status::Failed,
    };
    let shown =
        Vec::from_iter(["output", "stdout", "stderr", "content"].iter().filter_map(|key| response.get(key)).map(plain));
    call.finish(status, if shown.is_empty() { as_text(response) } else { shown.join("\n") });
    call.exit_code(exit_code);
}

/// The object that a string holds as JSON, or else the value itself.
pub(super) fn unpacked(value: &Value) -> Value {
    let held = value.as_str().and_then(|text| serde_json::from_str(text).ok());
    held.filter(Value::is_object).unwrap_or_else(|| value.clone())
}

/// On Windows, a path may come as `/C:/work`.
pub(super) fn local_path(path: &str) -> &str {
    match path.as_bytes() {
        [b'/', drive, b':', ..] if drive.is_ascii_alphabetic() => &path[1..],
        _ => path,
    }
}
