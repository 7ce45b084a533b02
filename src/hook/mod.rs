//! The vocabulary that the hosts' adapters and the engine share. It names no host's fields.

mod edit;
mod event;
mod host;
mod verdict;

pub use crate::shell::Dialect;
pub use edit::{Claim, Disk, Edit, EditKind, Gone, Hunk, LARGEST_FILE, Side, Step, following_moves};
pub use event::{Event, Stage, Status, Task, Tool};
pub use host::{Abilities, HostFacts};
pub use verdict::{Decision, Finding, Fitted, Kind, Merged, Output, Rewrite, Verdict};

pub const SESSION_START: &str = "SessionStart";
pub const PROMPT: &str = "UserPromptSubmit";
pub const BEFORE_TOOL: &str = "PreToolUse";
pub const AFTER_TOOL: &str = "PostToolUse";
pub const PERMISSION_REQUEST: &str = "PermissionRequest";
/// Made by the pipeline, and sent by no host.
pub const CHANGE: &str = "Change";
pub const STOP: &str = "Stop";
pub const SUBAGENT_STOP: &str = "SubagentStop";

/// The session of the test call that `mewkit doctor` sends. It is no agent's, so the journal leaves it out.
pub const PROBE_SESSION: &str = "mewkit-doctor";

/// Events that are known to be sent. Others pass through; this list only catches slips in a manifest.
pub const KNOWN_EVENTS: &[&str] = &[
    SESSION_START,
    PROMPT,
    BEFORE_TOOL,
    AFTER_TOOL,
    CHANGE,
    STOP,
    SUBAGENT_STOP,
    "SessionEnd",
    "SubagentStart",
    "PreCompact",
    "PostCompact",
    "PostToolBatch",
    PERMISSION_REQUEST,
    "PermissionDenied",
    "Notification",
    "StopFailure",
    "Setup",
    "Interrupt",
    "CwdChanged",
    "InstructionsLoaded",
    "PreModelRequest",
    "PostModelRequest",
    "BeforeModel",
    "AfterModel",
    "BeforeToolSelection",
];

/// The two kinds of hook call. Each has its own registration, process and state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// The handlers, built-in and the project's. Fails open.
    Run,
    /// The embedded guards. Fails closed.
    Guard,
}

impl Lane {
    pub fn named(name: &str) -> Option<Lane> {
        [Lane::Run, Lane::Guard].into_iter().find(|lane| lane.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Lane::Run => "run",
            Lane::Guard => "guard",
        }
    }
}
