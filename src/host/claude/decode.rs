//! Claude Code's tools.

use serde_json::{Value, json};

use super::TOOL_FAILED;
use crate::{
    hook::{Dialect, EditKind, Status},
    host::common::{ToolCall, as_text, shows_no_lines, text_at},
};

pub(super) fn tool(call: &mut ToolCall, tool: &str) {
    let (input, response) = (call.input, call.response());
    let is_file_tool = matches!(tool, "Read" | "Write" | "Edit" | "MultiEdit");
    let file = is_file_tool.then(|| call.subject(&["file_path"])).flatten();
    match tool {
        "Bash" | "PowerShell" | "Monitor" => {
            call.name(tool, &["Bash"]);
            // A monitor may watch a socket instead.
            let command = if tool == "Monitor" { text_at(input, "command") } else { call.subject(&["command"]) };
            call.shell(command, if tool == "PowerShell" { Dialect::PowerShell } else { Dialect::Posix }, None);
        }
        "Write" => {
            let replaced = response.and_then(|response| response["originalFile"].as_str());
            let content = call.content("content");
            call.edit(file, EditKind::Write, content, replaced);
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
        "Grep" if shows_no_lines(input) => {}
        "Grep" => {
            call.read(text_at(input, "path"));
            call.event.read_globs.extend(text_at(input, "glob").into_iter().flat_map(split_globs));
        }
        "ExitPlanMode" => {
            let by_person = response.filter(|said| said["isAgent"] != true && said["awaitingLeaderApproval"] != true);
            call.accept_plan(by_person.and_then(|said| text_at(said, "plan")));
        }
        _ if tool.starts_with("mcp__") => call.other_tool(tool),
        _ => {}
    }
    if call.event.native_name == TOOL_FAILED {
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

/// Where the text is that the model is shown. An edit's result is made of no one text.
fn shown_at(response: &Value) -> Option<&'static str> {
    let holds_text = |at: &&str| response.pointer(at).is_some_and(|value| value.is_string() || value.is_array());
    ["", "/stdout", "/file/content", "/content", "/result"]
        .into_iter()
        .find(holds_text)
        .filter(|_| response["filePath"].is_null())
}

pub(super) fn has_one_text(response: &Value) -> bool {
    shown_at(response).is_some()
}

/// A response of the same shape that shows `text`, since the host ignores one of any other.
pub(super) fn showing(response: &Value, text: &str) -> Option<Value> {
    if response.is_null() {
        // The payload could not be read. Only a command's result can be so large.
        return Some(json!({ "stdout": text, "stderr": "", "interrupted": false }));
    }
    let (at, mut changed) = (shown_at(response)?, response.clone());
    let shown = changed.pointer_mut(at)?;
    *shown = if shown.is_array() || at.is_empty() { json!([{ "type": "text", "text": text }]) } else { text.into() };
    if at == "/stdout" {
        changed.as_object_mut()?.retain(|key, _| !key.starts_with("persistedOutput"));
        changed["stderr"] = "".into();
    }
    Some(changed)
}
