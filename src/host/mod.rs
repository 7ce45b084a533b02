//! The only module that knows a host's wire format.

mod claude;
mod codex;
mod decode;
mod encode;
mod gemini;
mod patch;
pub mod payload;
pub mod registration;
mod sample;
pub mod transcript;

pub use decode::{check_tool_call, event_named_in};
pub use encode::failure;
pub use sample::Sample;

/// A coding agent that calls mewkit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Host {
    Claude,
    Codex,
    Gemini,
}

impl Host {
    pub const ALL: [Host; 3] = [Host::Claude, Host::Codex, Host::Gemini];

    /// The value of `--host` and of `event.host`.
    pub fn name(self) -> &'static str {
        match self {
            Host::Claude => "claude",
            Host::Codex => "codex",
            Host::Gemini => "gemini",
        }
    }

    pub fn named(name: &str) -> Option<Host> {
        Host::ALL.into_iter().find(|host| host.name() == name)
    }

    /// The product's name, for messages.
    pub fn title(self) -> &'static str {
        match self {
            Host::Claude => "Claude Code",
            Host::Codex => "Codex",
            Host::Gemini => "Gemini CLI",
        }
    }

    /// What this host calls one of our events.
    pub fn native_event(self, event: &str) -> &str {
        let renamed = GEMINI_EVENTS.iter().find(|(ours, _)| self == Host::Gemini && *ours == event);
        renamed.map_or(event, |(_, native)| native)
    }
}

/// Our name for any host's event.
pub fn our_event(native: &str) -> &str {
    match GEMINI_EVENTS.iter().find(|(_, theirs)| *theirs == native) {
        Some((ours, _)) => ours,
        None if native == claude::TOOL_FAILED => crate::hook::AFTER_TOOL,
        None => native,
    }
}

/// Our name for an event, and Gemini CLI's.
const GEMINI_EVENTS: [(&str, &str); 5] = [
    ("UserPromptSubmit", "BeforeAgent"),
    ("PreToolUse", "BeforeTool"),
    ("PostToolUse", "AfterTool"),
    ("Stop", "AfterAgent"),
    ("PreCompact", "PreCompress"),
];
