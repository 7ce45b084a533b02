//! The vocabulary that the hosts' adapters and the engine share. It names no host's fields.

mod event;
mod verdict;

pub use event::{Edit, EditKind, Event, Status, Tool};
pub use verdict::{Decision, Merged, Verdict};

pub const SESSION_START: &str = "SessionStart";
pub const PROMPT: &str = "UserPromptSubmit";
pub const BEFORE_TOOL: &str = "PreToolUse";
pub const AFTER_TOOL: &str = "PostToolUse";
pub const STOP: &str = "Stop";
pub const SUBAGENT_STOP: &str = "SubagentStop";

/// The session of the test call that `mewkit doctor` sends. It is no agent's, so the journal leaves it out.
pub const PROBE_SESSION: &str = "mewkit-doctor";

/// Events that some host is known to send. Others pass through; this list only catches slips in a manifest.
pub const KNOWN_EVENTS: &[&str] = &[
    SESSION_START,
    PROMPT,
    BEFORE_TOOL,
    AFTER_TOOL,
    STOP,
    SUBAGENT_STOP,
    "SessionEnd",
    "SubagentStart",
    "PreCompact",
    "PostCompact",
    "PostToolBatch",
    "PermissionRequest",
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
    pub fn name(self) -> &'static str {
        match self {
            Lane::Run => "run",
            Lane::Guard => "guard",
        }
    }
}
