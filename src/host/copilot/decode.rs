//! Copilot's payloads, in both of their spellings, and its tools, by its own names and by Claude Code's.

use std::{fs, path::PathBuf};

use serde_json::Value;

use super::{TOOL_FAILED, transcript};
use crate::{
    hook::{self, Dialect, EditKind, Event, Output, Status},
    host::common::{ToolCall, as_text, one_or_many, shows_no_lines, text_at},
};

const PLAN_MODE: &str = "[[PLAN]]";
/// What `/plan` puts around a request.
const PLAN_COMMAND: (&str, &str) = ("I want to create an implementation plan.", "\nMy request: ");
/// Wakes an idle agent when its background work has ended.
const NOTIFICATION: &str = "<system_notification>";

pub(super) fn event(call: &mut ToolCall) {
    let payload = call.payload;
    let tool_name = call.usual_fields().or(text_at(payload, "toolName"));
    session(&mut call.event, payload);
    call.prompt(payload["prompt"].as_str().and_then(typed));
    call.event.plan_mode = text_at(payload, "prompt").is_some_and(|sent| sent.starts_with(PLAN_MODE));

    let Some(name) = tool_name else { return };
    let first_of = |pointers: [&'static str; 3]| {
        pointers.into_iter().find(|at| payload.pointer(at).is_some()).unwrap_or(pointers[0])
    };
    let input_at = first_of(["/tool_input", "/toolArgs", "/toolInput"]);
    let response_at = first_of(["/tool_result", "/toolResult", "/error"]);
    call.input = payload.pointer(input_at).unwrap_or(&Value::Null);
    call.name(usual_name(name, call.input), &[]);
    call.event.tool.iter_mut().for_each(|tool| (tool.input_at, tool.response_at) = (input_at, response_at));
    tool(call, name);
    if call.event.name == hook::AFTER_TOOL {
        let response = payload.pointer(response_at).unwrap_or(&Value::Null);
        result(call, response);
        if usual_name(name, call.input) == "ExitPlanMode" && is_persons_approval(&shown(response)) {
            // The person is shown a summary of the session's plan file, if there is one.
            let file = call.event.transcript.as_ref().map(|transcript| transcript.with_file_name("plan.md"));
            let whole = file.and_then(|file| fs::read_to_string(file).ok());
            call.accept_plan(whole.as_deref().or(text_at(call.input, "summary")));
        }
    }
}

/// With `--plan --mode autopilot` the host approves the plan itself, in the words of a person who picks autopilot.
fn is_persons_approval(result: &str) -> bool {
    result.starts_with("Plan approved") && !result.contains("autopilot")
}

fn typed(sent: &str) -> Option<&str> {
    let sent = sent.strip_prefix(PLAN_MODE).map_or(sent, str::trim_start);
    match sent.strip_prefix(PLAN_COMMAND.0).and_then(|rest| rest.split_once(PLAN_COMMAND.1)) {
        Some((_, request)) => Some(request),
        None => Some(sent).filter(|sent| !sent.trim_start().starts_with(NOTIFICATION)),
    }
}

/// A subagent has a session id of its own, but belongs to the session in which a person types.
fn session(event: &mut Event, payload: &Value) {
    let named = event.transcript.take().or_else(|| text_at(payload, "transcriptPath").map(PathBuf::from));
    event.session_id = match text_at(payload, "parent_agent_id") {
        Some(parent) => Some(transcript::session_of(parent, named.as_deref(), payload)),
        None => event.session_id.take().or_else(|| text_at(payload, "sessionId").map(str::to_owned)),
    };
    event.transcript = named.or_else(|| transcript::of(event.session_id.as_deref()?));
    if event.name == hook::STOP && event.agent_id.is_some() {
        event.name = hook::SUBAGENT_STOP.to_owned();
    }
    if event.source.as_deref() == Some("new") {
        event.source = Some("startup".to_owned());
    }
    let (Some(file), agent) = (&event.transcript, event.agent_id.as_deref()) else { return };
    if matches!(event.name.as_str(), hook::STOP | hook::SUBAGENT_STOP) && event.last_message.is_none() {
        // The turn's cost is counted here too.
        transcript::catch_up(file, payload);
        event.last_message = transcript::last_message(file, agent);
    }
    event.model = event.model.take().or_else(|| transcript::model(file, agent));
}

/// Claude Code's name for a tool.
fn usual_name<'a>(name: &'a str, input: &Value) -> &'a str {
    match (name, text_at(input, "command")) {
        ("bash" | "powershell", _) => "Bash",
        ("view", _) | ("str_replace_editor" | "Edit", Some("view")) => "Read",
        ("create", _) | ("str_replace_editor" | "Edit", Some("create")) => "Write",
        ("edit" | "str_replace" | "str_replace_editor" | "apply_patch", _) => "Edit",
        ("grep" | "rg", _) => "Grep",
        ("glob", _) => "Glob",
        ("task", _) => "Agent",
        ("web_fetch", _) => "WebFetch",
        ("exit_plan_mode", _) => "ExitPlanMode",
        _ => name,
    }
}

fn tool(call: &mut ToolCall, name: &str) {
    let input = call.input;
    let dialect = if name.ends_with("powershell") { Dialect::PowerShell } else { call.system_dialect() };
    let patch = [input, &input["input"], &input["patch"], &input["command"]].into_iter().find_map(Value::as_str);
    match usual_name(name, input) {
        "Bash" => {
            let command = call.subject(&["command"]);
            call.shell(command, dialect, None);
        }
        // Keys for a shell that is still running.
        "write_bash" | "write_powershell" => {
            call.name(name, &["Bash"]);
            call.shell(text_at(input, "input").map(|keys| keys.replace("{enter}", "\n")).as_deref(), dialect, None);
        }
        "Read" => {
            let file = call.subject(&["path"]);
            call.read(file);
        }
        "Write" => {
            let (file, content) = (call.subject(&["path"]), call.content("file_text"));
            call.edit(file, EditKind::Write, content, None);
        }
        "Edit" if patch.is_some() && input["path"].is_null() => call.patch(patch, "apply_patch"),
        "Edit" => {
            let file = call.subject(&["path"]);
            call.edit(file, EditKind::Modify, input["new_str"].as_str(), input["old_str"].as_str());
        }
        "Grep" if shows_no_lines(input) => {}
        "Grep" => {
            texts(&input["paths"]).chain(texts(&input["path"])).for_each(|path| call.read(Some(path)));
            call.event.read_globs.extend(texts(&input["glob"]).map(str::to_owned));
        }
        // An MCP server's, as `SERVER-TOOL`.
        _ if name.contains('-') => call.other_tool(name),
        _ => {}
    }
}

/// One text, or a list of them.
fn texts(value: &Value) -> impl Iterator<Item = &str> {
    one_or_many(value).iter().filter_map(Value::as_str)
}

/// A command that fails is a success to the host. One without an exit code is still running.
fn result(call: &mut ToolCall, response: &Value) {
    let kind = text_at(response, "result_type").or(text_at(response, "resultType"));
    let failed = call.event.native_name.eq_ignore_ascii_case(TOOL_FAILED) || kind.is_some_and(|kind| kind != "success");
    let (text, is_shell) = (shown(response), call.event.command.is_some());
    let exit = exit_line(&text).filter(|_| is_shell);
    let status = match exit {
        _ if failed => Status::Failed,
        Some((_, 0)) => Status::Ok,
        Some(_) => Status::Failed,
        None if is_shell => Status::Unknown,
        None => Status::Ok,
    };
    call.finish(status, text.strip_suffix(exit.map_or("", |(line, _)| line)).unwrap_or(&text).to_owned());
    call.exit_code(exit.map(|(_, code)| code));
}

fn shown(response: &Value) -> String {
    as_text(response.get("text_result_for_llm").or(response.get("textResultForLlm")).unwrap_or(response))
}

/// The line with which the host ends a command's output, from its line break on, and the exit code in it.
fn exit_line(text: &str) -> Option<(&str, i64)> {
    let line = &text[text.rfind('\n').unwrap_or(0)..];
    let (_, code) = line.trim_start().strip_prefix('<')?.strip_suffix('>')?.rsplit_once(" with exit code ")?;
    Some((line, code.parse().ok()?))
}

/// The whole of a replaced result. A command keeps its exit code, which the model and later hooks read there.
pub(super) fn result_showing(event: &Event, output: &Output) -> String {
    let original = shown(event.response());
    match (output, exit_line(&original).filter(|_| event.command.is_some())) {
        (Output::Redacted(response), _) => shown(response),
        (Output::Text(text), Some((line, _))) => format!("{text}\n{}", line.trim_start()),
        (Output::Text(text), None) => text.clone(),
    }
}
