//! What happened, in the same words on every host.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::Value;

use super::Edit;
use crate::{git::checkout::Located, shell, text};

#[derive(Clone, Default)]
pub struct Event {
    pub name: String,
    /// As the host or its registration spells it.
    pub native_name: String,
    pub host: &'static str,
    pub session_id: Option<String>,
    pub agent_id: Option<String>,
    pub model: Option<String>,
    /// Where the call began.
    pub cwd: PathBuf,
    /// The checkout that the call works in: the project's root, or a worktree linked to it.
    pub root: PathBuf,
    pub transcript: Option<PathBuf>,
    pub source: Option<String>,
    /// Only what a person typed.
    pub prompt: Option<String>,
    /// The agent's reply, at a stop.
    pub last_message: Option<String>,
    /// The host says that it is in its plan mode.
    pub plan_mode: bool,
    /// The text of the plan that a person has just accepted there.
    pub accepted_plan: Option<String>,
    pub stop_hook_active: bool,
    /// Subagents and workflows that are still running at a stop.
    pub background_agents: usize,
    pub tasks: Vec<Task>,
    pub tool: Option<Tool>,
    pub command: Option<String>,
    pub dialect: shell::Dialect,
    /// `command`, parsed.
    pub script: Option<Arc<shell::Script>>,
    pub edits: Vec<Edit>,
    pub reads: Vec<Located>,
    /// Globs by which a search tool picks further files to read.
    pub read_globs: Vec<String>,
    pub raw: Value,
    /// Set for a `Change`.
    pub stage: Option<Stage>,
    /// The one handler that is to get it.
    pub addressee: Option<String>,
}

#[derive(Clone, Default)]
pub struct Tool {
    /// The same before and after one call, where the host gives one.
    pub id: Option<String>,
    /// Claude Code's name for it.
    pub name: String,
    /// Other names that a `tools` filter may use for it.
    pub aliases: Vec<&'static str>,
    /// Where the host's own input is in `raw`, as a JSON pointer.
    pub input_at: &'static str,
    /// Likewise its result, after the call.
    pub response_at: &'static str,
    /// The keys of the input that hold its command or path, and the whole text that it writes.
    pub subject_key: Option<&'static str>,
    pub content_key: Option<&'static str>,
    /// The payload does not say what it acts on.
    pub lacks_subject: bool,
    /// How long it ran, if the host says.
    pub seconds: Option<f64>,
    pub output: Option<String>,
    pub status: Option<Status>,
    /// Where the output does not show it.
    pub exit_code: Option<i64>,
}

/// A shell command in the background that has just started, still runs at a stop, or has just ended.
#[derive(Clone, Default)]
pub struct Task {
    pub id: String,
    pub command: Option<String>,
    /// `None` while it runs.
    pub status: Option<Status>,
    pub output_file: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok,
    Failed,
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Before,
    After,
    Check,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Stage::Before => "before",
            Stage::After => "after",
            Stage::Check => "check",
        }
    }
}

impl Event {
    /// For code that runs outside a hook call: it holds only the project's paths.
    pub fn at(root: &Path) -> Event {
        Event { cwd: root.to_owned(), root: root.to_owned(), ..Event::default() }
    }

    pub fn session(&self) -> &str {
        self.session_id.as_deref().unwrap_or("no-session")
    }

    /// The same before and after one tool call, and in both lanes.
    pub fn call_id(&self) -> String {
        let Some(tool) = &self.tool else { return String::new() };
        let of_input =
            || text::sha256_of(format_args!("{:?}{}{}", self.agent_id, tool.name, self.input()))[..16].to_owned();
        tool.id.clone().unwrap_or_else(of_input)
    }

    /// The tool's input, as the host spells it.
    pub fn input(&self) -> &Value {
        self.tool.as_ref().and_then(|tool| self.raw.pointer(tool.input_at)).unwrap_or(&Value::Null)
    }

    /// The tool's result, as the host spells it.
    pub fn response(&self) -> &Value {
        self.tool.as_ref().and_then(|tool| self.raw.pointer(tool.response_at)).unwrap_or(&Value::Null)
    }

    pub fn is_opaque(&self) -> bool {
        self.script.as_ref().is_some_and(|script| script.opaque)
    }

    /// A few words on what a tool call is about, with none of its content: a path, or the programs that it runs.
    pub fn target(&self) -> Option<String> {
        let path = self.edits.iter().map(|edit| &edit.place).chain(&self.reads).next().map(|place| &*place.path);
        let programs = self.script.iter().flat_map(|script| &script.commands).take(4);
        let programs =
            programs.flat_map(|c| [c.program.as_str()].into_iter().chain(c.git.as_ref().map(|git| &*git.subcommand)));
        let words: Vec<&str> = programs.chain(path).collect();
        (!words.is_empty()).then(|| words.join(" "))
    }
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Status::Ok => "ok",
            Status::Failed => "failed",
            Status::Unknown => "unknown",
        }
    }
}
