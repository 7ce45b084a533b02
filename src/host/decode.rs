//! The part of decoding that all hosts share. Each host's own module adds its tools.

use std::{
    env,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{Host, claude, codex, gemini, patch};
use crate::{
    checkout::{Checkouts, Located},
    hook::{self, Edit, EditKind, Event, Status, Tool},
    paths, shell,
};

/// How the prompts start that a host writes by itself.
const MACHINE_PROMPTS: [&str; 5] =
    ["<task-notification>", "<system-reminder>", "<teammate-message", "<subagent_notification>", "<hook_prompt"];

impl Host {
    /// The host that sent `payload`, by the marks that each leaves.
    pub fn detect(payload: &Value, event: &str) -> Host {
        let has = |key| payload.get(key).is_some();
        let transcript = Path::new(text_at(payload, "transcript_path").unwrap_or_default());
        let is_rollout = transcript.file_name().is_some_and(|name| name.to_string_lossy().starts_with("rollout-"));
        if has("prompt_id") {
            Host::Claude
        } else if has("turn_id") || is_rollout || payload["tool_name"] == "apply_patch" {
            Host::Codex
        } else if has("timestamp") || super::GEMINI_EVENTS.iter().any(|(_, native)| *native == event) {
            Host::Gemini
        } else {
            Host::Claude
        }
    }

    /// Where the search for the project's root starts.
    pub fn start_directory(self, payload: &Value) -> Option<PathBuf> {
        // Codex sets no such variable, so one that it passes on belongs to some other agent.
        let variables: &[&str] = match self {
            Host::Claude => &["CLAUDE_PROJECT_DIR"],
            Host::Codex => &[],
            Host::Gemini => &["GEMINI_PROJECT_DIR", "CLAUDE_PROJECT_DIR"],
        };
        let given = variables.iter().filter_map(env::var_os).map(PathBuf::from);
        let mut candidates = given.chain(text_at(payload, "cwd").map(PathBuf::from));
        candidates.find_map(|path| std::path::absolute(path).ok()).or_else(|| env::current_dir().ok())
    }

    /// `native_event` is the event's name as the host or its registration spells it.
    pub fn decode(self, native_event: &str, payload: Value, root: &Path) -> Event {
        let owned = |key| text_at(&payload, key).map(str::to_owned);
        let name = super::our_event(native_event);
        let model = [&payload["model"], &payload["model"]["id"], &payload["llm_request"]["model"]];
        let running = |task: &&Value| task["type"] == "subagent" && task["status"] == "running";
        let event = Event {
            name: name.to_owned(),
            host: self.name(),
            session_id: owned("session_id"),
            agent_id: owned("agent_id"),
            model: model.into_iter().find_map(Value::as_str).filter(|id| !id.is_empty()).map(str::to_owned),
            cwd: paths::normalize(root, text_at(&payload, "cwd").unwrap_or_default()),
            transcript: owned("transcript_path").map(PathBuf::from),
            source: owned("source"),
            prompt: typed_prompt(&payload).filter(|_| name == hook::PROMPT).map(str::to_owned),
            stop_hook_active: payload["stop_hook_active"] == true,
            background_agents: payload["background_tasks"].as_array().map_or(0, |t| t.iter().filter(running).count()),
            ..Event::default()
        };
        let mut call = ToolCall { event, checkouts: Checkouts::of(root), native_event, payload: &payload };
        if let Some(tool) = text_at(&payload, "tool_name") {
            call.name(tool, &[]);
            match self {
                Host::Claude => claude::decode_tool(&mut call, tool),
                Host::Codex => codex::decode_tool(&mut call, tool),
                Host::Gemini => gemini::decode_tool(&mut call, tool),
            }
        }
        let ToolCall { mut event, mut checkouts, .. } = call;
        let touched = event.edits.iter().map(|edit| &edit.place).chain(&event.reads).find_map(|p| p.checkout.clone());
        event.root = touched.or_else(|| checkouts.around(&event.cwd)).unwrap_or_else(|| root.to_owned());
        if self == Host::Gemini && event.model.is_none() {
            event.model = event.transcript.as_deref().and_then(super::transcript::gemini_model);
        }
        event.raw = payload;
        event
    }
}

/// The event that a payload says it is.
pub fn event_named_in(payload: &Value) -> Option<&str> {
    text_at(payload, "hook_event_name")
}

/// Fails unless the payload holds a tool call whose subject can be read.
pub fn check_tool_call(payload: &Value) -> anyhow::Result<()> {
    let tool = text_at(payload, "tool_name").ok_or_else(|| anyhow::anyhow!("the payload names no tool"))?;
    let input = &payload["tool_input"];
    let subject = match tool {
        "Bash" | "PowerShell" | "run_shell_command" => &input["command"],
        "apply_patch" if !input.is_string() => &input["command"],
        "Read" | "Write" | "Edit" | "MultiEdit" | "write_file" | "replace" => &input["file_path"],
        _ => return Ok(()),
    };
    anyhow::ensure!(subject.is_string(), "the payload does not say what {tool} is to act on");
    Ok(())
}

fn typed_prompt(payload: &Value) -> Option<&str> {
    let prompt = gemini::without_hook_context(payload["prompt"].as_str()?);
    let by_machine = MACHINE_PROMPTS.iter().any(|start| prompt.trim_start().starts_with(start));
    (!by_machine && text_at(payload, "agent_id").is_none()).then_some(prompt)
}

pub(super) fn text_at<'a>(value: &'a Value, key: &str) -> Option<&'a str> {
    value[key].as_str().filter(|text| !text.is_empty())
}

/// An event under construction, as a host's module fills in its tool call.
pub(super) struct ToolCall<'a> {
    pub event: Event,
    pub native_event: &'a str,
    pub payload: &'a Value,
    checkouts: Checkouts<'a>,
}

impl<'a> ToolCall<'a> {
    pub fn input(&self) -> &'a Value {
        &self.payload["tool_input"]
    }

    /// The host's response, once the tool has run.
    pub fn response(&self) -> Option<&'a Value> {
        (self.event.name == hook::AFTER_TOOL).then(|| &self.payload["tool_response"])
    }

    pub fn name(&mut self, name: &str, aliases: &[&'static str]) {
        let (name, aliases) = (name.to_owned(), aliases.to_vec());
        self.event.tool = Some(Tool { name, aliases, input_key: "tool_input", output: None, status: None });
    }

    pub fn finish(&mut self, status: Status, output: String) {
        if let Some(tool) = &mut self.event.tool {
            (tool.status, tool.output) = (Some(status), Some(output));
        }
    }

    pub fn read(&mut self, path: Option<&str>) {
        let place = path.map(|path| self.locate(path));
        self.event.reads.extend(place);
    }

    pub fn edit(&mut self, path: Option<&str>, kind: EditKind, added: Option<&str>, removed: Option<&str>) {
        let Some(place) = path.map(|path| self.locate(path)) else { return };
        let (added, removed) = (added.map(str::to_owned), removed.map(str::to_owned));
        self.event.edits.push(Edit { place, kind, added, removed, original: None });
    }

    /// Gives the edit just noted the content that its file had before.
    pub fn original(&mut self, content: Option<&str>) {
        if let Some(edit) = self.event.edits.last_mut() {
            edit.original = content.map(str::to_owned);
        }
    }

    pub fn patch(&mut self, text: &str, cwd: &Path) {
        for patch::FilePatch { path, kind, added, removed, moved_from } in patch::parse(text) {
            let mut locate = |path| self.checkouts.locate(paths::normalize(cwd, path));
            self.event.reads.extend(moved_from.map(&mut locate));
            self.event.edits.push(Edit { place: locate(path), kind, added, removed, original: None });
        }
    }

    pub fn shell(&mut self, command: Option<&str>) {
        let Some(command) = command else { return };
        let script = shell::parse(command, &self.event.cwd, env::home_dir().as_deref());
        self.event.reads.extend(script.reads.iter().map(|path| self.checkouts.locate(path.clone())));
        for write in &script.writes {
            let kind = match write.kind {
                shell::WriteKind::Write => EditKind::Write,
                shell::WriteKind::Modify => EditKind::Modify,
                shell::WriteKind::Delete => EditKind::Delete,
            };
            let place = self.checkouts.locate(write.path.clone());
            self.event.edits.push(Edit { place, kind, added: write.added.clone(), removed: None, original: None });
        }
        for patcher in script.commands.iter().filter(|c| matches!(&*c.program, "apply_patch" | "applypatch")) {
            let text = patcher.stdin.as_deref().or(patcher.args.first().map(String::as_str));
            self.patch(text.unwrap_or_default(), &patcher.cwd);
        }
        (self.event.command, self.event.script) = (Some(command.to_owned()), Some(script));
    }

    fn locate(&mut self, path: &str) -> Located {
        let in_home = path.strip_prefix("~/").and_then(|rest| Some(paths::normalize(&env::home_dir()?, rest)));
        self.checkouts.locate(in_home.unwrap_or_else(|| paths::normalize(&self.event.cwd, path)))
    }
}

/// A response of no known shape, as text.
pub(super) fn as_text(response: &Value) -> String {
    match response {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
