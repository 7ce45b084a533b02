//! Gemini CLI's tools.

use serde_json::Value;

use super::decode::{ToolCall, as_text, text_at};
use crate::{
    hook::{EditKind, Status},
    paths,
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

pub(super) fn decode_tool(call: &mut ToolCall, tool: &str) {
    if let Some((native, ours)) = TOOLS.iter().find(|(native, _)| *native == tool) {
        call.name(ours, &[native]);
    }
    let input = call.input();
    let file = text_at(input, "file_path").or(text_at(input, "absolute_path"));
    let directory = text_at(input, "dir_path");
    match tool {
        "run_shell_command" => {
            call.event.cwd = paths::normalize(&call.event.cwd, directory.unwrap_or_default());
            call.shell(input["command"].as_str());
        }
        "write_file" => {
            let replaced = call.response().and_then(|response| text_at(&response["returnDisplay"], "originalContent"));
            call.edit(file, EditKind::Write, input["content"].as_str(), replaced);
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
                    path => call.read(path),
                }
            }
        }
        "grep_search" | "search_file_content" => {
            call.read(directory.or(text_at(input, "path")));
            let glob = text_at(input, "include_pattern").or(text_at(input, "include"));
            call.event.read_globs.extend(glob.map(str::to_owned));
        }
        _ => {}
    }
    let Some(response) = call.response() else { return };
    let content = as_text(&response["llmContent"]);
    let (status, output) = match tool {
        _ if !response["error"].is_null() => (Status::Failed, content.as_str()),
        "run_shell_command" => command_result(input, &content),
        _ => (Status::Ok, content.as_str()),
    };
    call.finish(status, output.to_owned());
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

/// A headless run puts the context from session start in front of the first prompt.
pub(super) fn without_hook_context(prompt: &str) -> &str {
    let after = prompt.strip_prefix("<hook_context>").and_then(|rest| rest.split_once("</hook_context>"));
    after.map_or(prompt, |(_, typed)| typed.trim_start())
}
