//! OpenCode's tools.

use std::path::Path;

use crate::{
    hook::{EditKind, Status},
    host::common::{ToolCall, as_text, text_at},
};

/// OpenCode's name for a tool, and Claude Code's.
const TOOLS: [(&str, &str); 12] = [
    ("bash", "Bash"),
    ("read", "Read"),
    ("write", "Write"),
    ("edit", "Edit"),
    ("grep", "Grep"),
    ("glob", "Glob"),
    ("task", "Agent"),
    ("webfetch", "WebFetch"),
    ("websearch", "WebSearch"),
    ("todowrite", "TodoWrite"),
    ("skill", "Skill"),
    ("question", "AskUserQuestion"),
];

pub(super) fn tool(call: &mut ToolCall, tool: &str) {
    let is_known = call.rename(tool, &TOOLS);
    let input = call.input;
    let file = matches!(tool, "read" | "write" | "edit").then(|| call.subject(&["filePath"])).flatten();
    match tool {
        "bash" => {
            let command = call.subject(&["command"]);
            call.shell(command, call.system_dialect(), text_at(input, "workdir"));
        }
        "read" => call.read(file),
        "write" => {
            let content = call.content("content");
            call.edit(file, EditKind::Write, content, None);
        }
        "edit" if input["oldString"] == "" => call.edit(file, EditKind::Write, input["newString"].as_str(), None),
        "edit" => call.edit(file, EditKind::Modify, input["newString"].as_str(), input["oldString"].as_str()),
        "apply_patch" => {
            let text = call.subject(&["patchText"]);
            call.patch(text, "apply_patch");
        }
        "grep" => {
            call.read(text_at(input, "path"));
            call.event.read_globs.extend(text_at(input, "include").map(str::to_owned));
        }
        "lsp" => call.read(text_at(input, "filePath")),
        "task" => attach_mentions(call),
        // Nothing in its name marks an MCP server's tool, or a project's own.
        _ if !is_known => call.other_tool(tool),
        _ => {}
    }
    let Some(response) = call.response() else { return };
    let (error, code) = (&call.payload["error"], call.payload["exit_code"].as_i64());
    call.exit_code(code);
    let status = match code {
        _ if !error.is_null() => return call.finish(Status::Failed, as_text(error)),
        // It timed out or was cancelled.
        None if tool == "bash" => Status::Unknown,
        None | Some(0) => Status::Ok,
        Some(_) => Status::Failed,
    };
    call.finish(status, as_text(response));
}

/// OpenCode gives a subagent each file that its prompt mentions as `@path`, with no hook for the read.
fn attach_mentions(call: &mut ToolCall) {
    let prompt = text_at(call.input, "prompt").unwrap_or_default();
    let top = Path::new(text_at(&call.payload["opencode"], "worktree").unwrap_or_default());
    for (at, _) in prompt.match_indices('@') {
        if prompt[..at].ends_with(|last: char| last.is_ascii_alphanumeric() || matches!(last, '_' | '`')) {
            continue;
        }
        // No path is longer, and without a bound a run of `@` would take quadratic time.
        let rest = crate::text::prefix(&prompt[at + 1..], 4096);
        let word = rest.split(|c: char| c.is_whitespace() || matches!(c, '`' | ',')).next().unwrap_or_default();
        // A dot belongs to the name only if more of the name follows it.
        let end = word.match_indices("..").map(|(index, _)| index).find(|index| *index > 0).unwrap_or(word.len());
        let name = word[..end].trim_end_matches('.');
        let path = if name.starts_with("~/") { name.into() } else { top.join(name).to_string_lossy().into_owned() };
        let place = call.locate(&path);
        if place.file.is_file() {
            call.event.reads.push(place);
        }
    }
    if !call.event.reads.is_empty() {
        call.name("Agent", &["task", "Read"]);
    }
}
