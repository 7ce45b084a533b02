//! Gemini CLI's tools.

use std::fs;

use serde_json::Value;

use super::repair;
use crate::{
    hook::{EditKind, Status},
    host::common::{ToolCall, as_text, text_at},
};

/// Gemini's name for a tool, and Claude Code's.
const TOOLS: [(&str, &str); 13] = [
    ("run_shell_command", "Bash"),
    ("write_file", "Write"),
    ("replace", "Edit"),
    ("read_file", "Read"),
    ("read_many_files", "Read"),
    ("grep_search", "Grep"),
    ("search_file_content", "Grep"),
    ("glob", "Glob"),
    ("list_directory", "Glob"),
    ("invoke_agent", "Agent"),
    ("web_fetch", "WebFetch"),
    ("google_web_search", "WebSearch"),
    ("write_todos", "TodoWrite"),
];

pub(super) fn tool(call: &mut ToolCall, tool: &str) {
    call.rename(tool, &TOOLS);
    let (input, cwd) = (call.input, call.event.cwd.clone());
    let file = matches!(tool, "read_file" | "write_file" | "replace").then(|| file(call, tool)).flatten();
    let directory = text_at(input, "dir_path").or(text_at(input, "path")).map(|path| repair::cleaned(&cwd, path));
    let file = file.as_deref();
    match tool {
        "run_shell_command" => {
            let command = call.subject(&["command"]);
            call.shell(command, call.system_dialect(), text_at(input, "dir_path"));
        }
        "write_file" => {
            let replaced = call.response().and_then(|response| text_at(&response["returnDisplay"], "originalContent"));
            let content = call.content("content");
            call.edit(file, EditKind::Write, content, replaced);
        }
        "replace" => {
            call.edit(file, EditKind::Modify, input["new_string"].as_str(), input["old_string"].as_str());
            call.original(call.response().and_then(|response| text_at(&response["returnDisplay"], "originalContent")));
        }
        "read_file" => call.read(file),
        "read_many_files" => {
            for path in ["include", "paths"].iter().filter_map(|key| input[key].as_array()).flatten() {
                match path.as_str() {
                    Some(glob) if glob.contains(['*', '?', '{']) => call.event.read_globs.push(glob.to_owned()),
                    path => call.read(path.map(|path| repair::cleaned(&cwd, path)).as_deref()),
                }
            }
        }
        "grep_search" | "search_file_content" if input["names_only"] != true => {
            call.read(directory.as_deref());
            let glob = text_at(input, "include_pattern").or(text_at(input, "include"));
            call.event.read_globs.extend(glob.map(str::to_owned));
        }
        _ if tool.starts_with("mcp_") => call.other_tool(tool),
        _ => {}
    }
    let Some(response) = call.response() else { return };
    let content = as_text(&response["llmContent"]);
    // With nobody to ask, the host approves the plan itself and goes on in YOLO mode, which a person is not offered.
    if tool == "exit_plan_mode" && !content.lines().next().unwrap_or_default().contains("YOLO") {
        let file = text_at(response, "returnDisplay").and_then(|said| said.strip_prefix("Plan approved: "));
        call.accept_plan(file.and_then(|file| fs::read_to_string(file).ok()).as_deref());
    }
    let (status, output) = match tool {
        _ if !response["error"].is_null() => (Status::Failed, content.as_str()),
        "run_shell_command" => command_result(input, &content),
        _ => (Status::Ok, content.as_str()),
    };
    call.finish(status, output.to_owned());
}

/// The path that the host will use, or afterwards says that it used.
fn file(call: &mut ToolCall, tool: &str) -> Option<String> {
    let written = call.subject(&["file_path", "absolute_path"])?;
    let used = call.response().and_then(|response| text_at(&response["returnDisplay"], "filePath"));
    // In a replay it names the place where the session ran.
    if let Some(used) = used.filter(|used| call.locate(used).checkout.is_some()) {
        return Some(used.to_owned());
    }
    let path = repair::cleaned(&call.event.cwd, written);
    let is_searched = tool == "replace" && call.input["old_string"] != "";
    Some(if is_searched { repair::completed(&call.event.cwd, path) } else { path })
}

/// A command's status is in labelled lines after its output.
fn command_result<'a>(input: &Value, content: &'a str) -> (Status, &'a str) {
    let unwrapped = content.trim().trim_start_matches("<untrusted_context>").trim_end_matches("</untrusted_context>");
    // A command that timed out or was cancelled is reported in a sentence instead.
    let Some(mut output) = unwrapped.trim().strip_prefix("Output: ") else { return (Status::Unknown, content) };
    let mut take_trailer = |label: &str| {
        let (before, line) = output.rsplit_once('\n')?;
        let value = line.strip_prefix(label)?;
        output = before;
        Some(value)
    };
    take_trailer("Process Group PGID: ");
    take_trailer("Background PIDs: ");
    let killed = take_trailer("Signal: ").is_some_and(|signal| signal != "(none)");
    let status = match take_trailer("Exit Code: ") {
        _ if input["is_background"] == true => Status::Unknown,
        None | Some("0") if !killed => Status::Ok,
        _ => Status::Failed,
    };
    (status, output)
}
