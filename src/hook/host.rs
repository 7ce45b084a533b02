//! What the rest of mewkit may know about a host.

use serde::Serialize;

/// Paths start at a project's root or at the home directory, and cover what is under them.
#[derive(Serialize)]
pub struct HostFacts {
    /// The value of `--host` and of `event.host`.
    pub name: &'static str,
    /// The product's name, for messages.
    pub title: &'static str,
    /// Directories that are the host's own.
    pub directories: &'static [&'static str],
    /// What decides which hooks run.
    pub settings: &'static [&'static str],
    /// Where it keeps logins.
    pub credentials: &'static [&'static str],
    /// The names that start it from a shell.
    pub programs: &'static [&'static str],
    /// The variable that gives the agent's shell the `session_id` of its hooks.
    #[serde(skip)]
    pub session_variable: Option<&'static str>,
    /// Our name for an event, and the host's. The first pair for one of ours is its usual spelling.
    #[serde(skip)]
    pub renamed_events: &'static [(&'static str, &'static str)],
    /// Events that no handler may be registered for, each with the reason.
    #[serde(skip)]
    pub refused_events: &'static [(&'static str, &'static str)],
    /// The reason for a refused stop comes back as if it were a prompt.
    #[serde(skip)]
    pub echoes_stop_reason: bool,
}

/// What a reply to one event can bring about. It has no default, so that a host claims each ability by name.
#[derive(Clone, Copy)]
pub struct Abilities {
    /// Text reaches the model now, without changing what the agent does next.
    pub context: bool,
    /// Text reaches the user.
    pub notify: bool,
    /// The user is made to confirm a tool call.
    pub ask: bool,
    /// A tool call or prompt is refused, a stop is sent back, or feedback arrives beside a tool's result.
    pub block: bool,
    /// The agent's run ends.
    pub halt: bool,
    /// A permission prompt is skipped, and the user's own deny rules still hold.
    pub approve: bool,
    /// The tool runs with another input.
    pub rewrite: bool,
    /// The model gets any text in place of the tool's result.
    pub output: bool,
    /// The model gets the tool's result with parts of it replaced.
    pub redact: bool,
}

impl HostFacts {
    /// What this host calls one of our events.
    pub fn native_event<'a>(&self, ours: &'a str) -> &'a str {
        self.renamed_events.iter().find(|(known, _)| *known == ours).map_or(ours, |(_, native)| native)
    }

    /// Our name for one of this host's events.
    pub fn our_event<'a>(&self, native: &'a str) -> &'a str {
        self.renamed_events.iter().find(|(_, known)| *known == native).map_or(native, |(ours, _)| ours)
    }
}
