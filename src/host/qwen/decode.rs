//! Qwen Code's tools.

use super::TOOL_FAILED;
use crate::{
    hook::{EditKind, Status},
    host::common::{ToolCall, as_text, text_at, transcript::rebuild::plain},
};

/// Claude Code's name for a tool, and the others that a `tools` filter matches, of which the first is Qwen's.
const TOOLS: [(&str, &[&str]); 15] = [
    ("Bash", &["run_shell_command"]),
    ("Monitor", &["monitor", "Bash"]),
    ("Write", &["write_file"]),
    ("Edit", &["edit"]),
    ("NotebookEdit", &["notebook_edit", "Edit"]),
    ("Read", &["read_file"]),
    ("Read", &["zoom_image"]),
    ("Grep", &["grep_search"]),
    ("Glob", &["glob"]),
    ("Glob", &["list_directory"]),
    ("Agent", &["agent"]),
    ("WebFetch", &["web_fetch"]),
    ("WebSearch", &["web_search"]),
    ("TodoWrite", &["todo_write"]),
    ("ExitPlanMode", &["exit_plan_mode"]),
];

pub(super) fn tool(call: &mut ToolCall, tool: &str) {
    if let Some((ours, aliases)) = TOOLS.iter().find(|(_, aliases)| aliases[0] == tool) {
        call.name(ours, aliases);
    }
    let (input, response) = (call.input, call.response());
    let original = response.and_then(|response| text_at(&response["returnDisplay"], "originalContent"));
    let is_file_tool = matches!(tool, "read_file" | "zoom_image" | "write_file" | "edit" | "notebook_edit");
    let file = is_file_tool.then(|| call.subject(&["file_path", "notebook_path"])).flatten().map(str::trim);
    match tool {
        "run_shell_command" | "monitor" => {
            let command = call.subject(&["command"]);
            call.shell(command, call.system_dialect(), text_at(input, "directory"));
        }
        "write_file" => {
            let content = call.content("content");
            call.edit(file, EditKind::Write, content, original);
        }
        // With nothing to replace, it makes the file.
        "edit" if input["old_string"] == "" => call.edit(file, EditKind::Write, input["new_string"].as_str(), None),
        "edit" => {
            call.edit(file, EditKind::Modify, input["new_string"].as_str(), input["old_string"].as_str());
            call.original(original);
        }
        "notebook_edit" => call.edit(file, EditKind::Modify, input["new_source"].as_str(), None),
        "read_file" | "zoom_image" => call.read(file),
        "grep_search" => {
            call.read(text_at(input, "path"));
            call.event.read_globs.extend(text_at(input, "glob").map(str::to_owned));
        }
        // It publishes the file.
        "artifact" => call.read(text_at(input, "file_path")),
        "read_mcp_resource" => call.read(text_at(input, "uri").and_then(|uri| uri.strip_prefix("file://"))),
        _ if tool.starts_with("omni_") => call.read(text_at(input, "inputPath")),
        _ if tool.starts_with("mcp__") => call.other_tool(tool),
        _ => {}
    }
    let Some(response) = response else { return };
    let has_failed = call.event.native_name == TOOL_FAILED;
    let content = if has_failed { as_text(&call.payload["error"]) } else { plain(&response["llmContent"]) };
    if tool == "exit_plan_mode" && content.starts_with("User approved") {
        call.accept_plan(text_at(&response["returnDisplay"], "plan").or(text_at(input, "plan")));
    }
    let ended = call.event.command.as_deref().and_then(|command| command_result(command, &content));
    let status = match ended {
        _ if has_failed => Status::Failed,
        Some((_, "0")) if input["is_background"] != true => Status::Ok,
        // Still running, or the host excused its exit code.
        _ if matches!(tool, "run_shell_command" | "monitor") => Status::Unknown,
        _ => Status::Ok,
    };
    call.finish(status, ended.map_or(content.as_str(), |(output, _)| output).to_owned());
    call.exit_code(ended.and_then(|(_, code)| code.parse().ok()));
}

/// The output and the exit code, which stand among labelled lines. The command and its output may hold such lines too.
fn command_result<'a>(command: &str, content: &'a str) -> Option<(&'a str, &'a str)> {
    let report = content.strip_prefix("Command: ")?;
    let (_, report) = report.strip_prefix(command).unwrap_or(report).split_once("\nOutput: ")?;
    let (report, trailer) = report.rsplit_once("\nExit Code: ")?;
    let output = report.strip_suffix("\nError: (none)").unwrap_or(report);
    Some((if output == "(empty)" { "" } else { output }, trailer.lines().next()?))
}
