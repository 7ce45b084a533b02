//! Claude Code's tools.

use serde_json::Value;

use super::decode::{ToolCall, as_text, text_at};
use crate::hook::{EditKind, Status};

pub(super) const TOOL_FAILED: &str = "PostToolUseFailure";

pub(super) fn decode_tool(call: &mut ToolCall, tool: &str) {
    let (input, response) = (call.input(), call.response());
    let file = text_at(input, "file_path");
    match tool {
        "Bash" | "PowerShell" | "Monitor" => {
            call.name(tool, &["Bash"]);
            let command = input["command"].as_str();
            let respelled = command.filter(|_| tool == "PowerShell").map(crate::shell::from_powershell);
            call.shell(respelled.as_deref().or(command));
        }
        "Write" => {
            let replaced = response.and_then(|response| response["originalFile"].as_str());
            call.edit(file, EditKind::Write, input["content"].as_str(), replaced);
        }
        "Edit" => {
            call.edit(file, EditKind::Modify, input["new_string"].as_str(), input["old_string"].as_str());
            call.original(response.and_then(|response| response["originalFile"].as_str()));
        }
        "MultiEdit" => {
            let edits = || input["edits"].as_array().into_iter().flatten();
            let joined = |key: &str| edits().filter_map(|edit| edit[key].as_str()).collect::<Vec<_>>().join("\n");
            call.name(tool, &["Edit"]);
            call.edit(file, EditKind::Modify, Some(&joined("new_string")), Some(&joined("old_string")));
        }
        "NotebookEdit" => {
            call.name(tool, &["Edit"]);
            call.edit(text_at(input, "notebook_path"), EditKind::Modify, input["new_source"].as_str(), None);
        }
        "Read" => call.read(file),
        "Grep" => {
            call.read(text_at(input, "path"));
            call.event.read_globs.extend(text_at(input, "glob").into_iter().flat_map(split_globs));
        }
        _ => {}
    }
    if call.native_event == TOOL_FAILED {
        call.finish(Status::Failed, as_text(&call.payload["error"]));
    } else if let Some(response) = response {
        call.finish(status(input, response), output(response));
    }
}

/// Grep takes several globs in one string, apart by spaces or, outside braces, commas.
fn split_globs(globs: &str) -> impl Iterator<Item = String> {
    let words = globs.split_whitespace();
    words.flat_map(|word| word.split(move |c| c == ',' && !word.contains('{'))).map(str::to_owned)
}

/// The success event also fires for a command that is still running, or whose exit code was excused.
fn status(input: &Value, response: &Value) -> Status {
    let unfinished = input["run_in_background"] == true
        || response["interrupted"] == true
        || response["isAsync"] == true
        || ["backgroundTaskId", "timedOutAfterMs", "returnCodeInterpretation"].iter().any(|k| !response[k].is_null());
    if unfinished { Status::Unknown } else { Status::Ok }
}

fn output(response: &Value) -> String {
    if let Some(stdout) = response["stdout"].as_str() {
        return text_at(response, "stderr").map_or(stdout.to_owned(), |stderr| format!("{stdout}\n{stderr}"));
    }
    // An edit's response only repeats its input.
    let known = [&response["file"]["content"], &response["filePath"], &response["content"]];
    known.into_iter().find_map(Value::as_str).map_or_else(|| as_text(response), str::to_owned)
}
