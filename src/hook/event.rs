//! What happened, in the same words on every host.

use std::path::PathBuf;

use serde_json::Value;

use crate::{checkout::Located, shell};

#[derive(Default)]
pub struct Event {
    pub name: String,
    pub host: &'static str,
    pub session_id: Option<String>,
    pub agent_id: Option<String>,
    pub model: Option<String>,
    pub cwd: PathBuf,
    /// The checkout that the call works in: the project's root, or a worktree linked to it.
    pub root: PathBuf,
    pub transcript: Option<PathBuf>,
    pub source: Option<String>,
    /// Only what a person typed.
    pub prompt: Option<String>,
    pub stop_hook_active: bool,
    /// Subagents that are still running at a stop.
    pub background_agents: usize,
    pub tool: Option<Tool>,
    pub command: Option<String>,
    /// `command`, parsed.
    pub script: Option<shell::Script>,
    pub edits: Vec<Edit>,
    pub reads: Vec<Located>,
    /// Globs by which a search tool picks further files to read.
    pub read_globs: Vec<String>,
    pub raw: Value,
}

pub struct Tool {
    /// Claude Code's name for it.
    pub name: String,
    /// Other names that a `tools` filter may use for it.
    pub aliases: Vec<&'static str>,
    /// Where the host's own input is in `raw`.
    pub input_key: &'static str,
    pub output: Option<String>,
    pub status: Option<Status>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok,
    Failed,
    Unknown,
}

pub struct Edit {
    pub place: Located,
    pub kind: EditKind,
    pub added: Option<String>,
    pub removed: Option<String>,
    /// After a replacement, the whole file as it was, if the host says.
    pub original: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditKind {
    Write,
    Modify,
    Delete,
}

impl Event {
    pub fn session(&self) -> &str {
        self.session_id.as_deref().unwrap_or("no-session")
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

impl EditKind {
    pub fn name(self) -> &'static str {
        match self {
            EditKind::Write => "write",
            EditKind::Modify => "modify",
            EditKind::Delete => "delete",
        }
    }
}
