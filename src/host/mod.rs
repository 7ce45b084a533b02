//! The only module that knows a host's wire format. A host is one folder, and one entry of `HOSTS`.

pub mod claude;
pub mod codex;
pub mod common;
mod copilot;
mod cursor;
mod gemini;
#[cfg(test)]
mod matrix;
pub mod opencode;
mod qwen;
pub mod setup;

use std::{
    env,
    ops::Deref,
    path::{Path, PathBuf},
};

use clap::builder::PossibleValue;
pub use claude::Sample;
use common::{ToolCall, text_at, transcript::Transcripts};
use serde_json::Value;
use setup::Setup;

use crate::{
    hook::{Abilities, Event, Fitted, HostFacts},
    project::Project,
    system::paths,
    usage::Charge,
};

/// All that differs between hosts. No method has a default, so a new host inherits nothing by accident.
pub trait Adapter: Sync {
    fn facts(&self) -> &'static HostFacts;

    /// Whether the call bears a mark that no other host leaves.
    fn recognises(&self, native_event: &str, payload: &Value) -> bool;

    /// Where the session started, wherever the agent has gone since. `None` when only the call's own `cwd` tells.
    fn session_directory(&self, payload: &Value) -> Option<PathBuf>;

    /// Fills in `call.event` from `call.payload`.
    fn decode(&self, call: &mut ToolCall);

    /// The token counts in the payload, if it has any. They count where the session has no transcript.
    fn reported_usage(&self, event: &Event) -> Option<Charge>;

    fn abilities(&self, event: &Event) -> Abilities;

    /// Spells a verdict that is within the abilities. `None` is silence.
    fn encode(&self, event: &Event, verdict: &Fitted) -> Option<Value>;

    fn failed_commands(&self) -> FailedCommands;

    fn setup(&self) -> &'static dyn Setup;

    /// `None` for a host that keeps none.
    fn transcripts(&self) -> Option<&'static dyn Transcripts>;
}

/// How a secret is kept out of the output of a command that fails.
pub enum FailedCommands {
    RedactedByHook,
    Masked(&'static dyn Mask),
    Exposed,
}

/// Has a session's shell filter its own output.
pub trait Mask {
    /// At a session's start.
    fn install(&self, project: &Project, event: &Event) -> anyhow::Result<()>;
    fn is_installed(&self, project: &Project, event: &Event) -> bool;
    /// Before a command, with the names of the secrets that are known.
    fn update(&self, project: &Project, event: &Event, names: &[&str]) -> anyhow::Result<()>;
}

/// A coding agent that calls mewkit.
#[derive(Clone, Copy)]
pub struct Host(&'static dyn Adapter);

static HOSTS: &[Host] =
    &[claude::HOST, codex::HOST, gemini::HOST, copilot::HOST, qwen::HOST, opencode::HOST, cursor::HOST];

impl Deref for Host {
    type Target = dyn Adapter;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl PartialEq for Host {
    fn eq(&self, other: &Host) -> bool {
        self.name() == other.name()
    }
}

impl clap::ValueEnum for Host {
    fn value_variants<'a>() -> &'a [Host] {
        HOSTS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}

impl Host {
    /// The host whose names mewkit uses, and whose formats others copy.
    pub const USUAL: Host = claude::HOST;

    pub fn all() -> impl Iterator<Item = Host> + Clone {
        HOSTS.iter().copied()
    }

    /// Who sent a call. Its mark counts before `registered`, since some hosts load another's settings.
    pub fn sender(native_event: &str, payload: &Value, registered: Option<Host>) -> Host {
        let marked = Host::all().find(|host| host.recognises(native_event, payload));
        marked.or(registered).unwrap_or(Host::USUAL)
    }

    pub fn named(name: &str) -> Option<Host> {
        Host::all().find(|host| host.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        self.facts().name
    }

    pub fn title(self) -> &'static str {
        self.facts().title
    }

    pub fn native_event(self, event: &str) -> &str {
        self.facts().native_event(event)
    }

    /// Where the search for the project's root starts.
    pub fn start_directory(self, payload: &Value) -> Option<PathBuf> {
        let given = self.session_directory(payload).or_else(|| text_at(payload, "cwd").map(PathBuf::from));
        given.and_then(|path| std::path::absolute(paths::usual(&path)).ok()).or_else(|| env::current_dir().ok())
    }

    /// The event as the payload tells it. Its shell command is not yet followed.
    pub fn read(self, native_event: &str, payload: Value, root: &Path) -> Event {
        let mut call = ToolCall::new(self.facts(), native_event, &payload, root);
        self.decode(&mut call);
        let event = call.event;
        Event { raw: payload, ..event }
    }
}

/// Our name for any host's event.
pub fn our_event(native: &str) -> &str {
    Host::all().map(|host| host.facts().our_event(native)).find(|ours| *ours != native).unwrap_or(native)
}

/// The event that a payload says it is.
pub fn event_named_in(payload: &Value) -> Option<&str> {
    text_at(payload, "hook_event_name")
}
