//! Has a call handled once where a host sends it to two hooks. Twice is a nuisance and never is a leak, so a hook
//! stands down only when the other is known to run.

mod scopes;

use std::{cell::OnceCell, path::Path};

use serde_json::Value;

use crate::{
    api::World,
    hook::{self, Event, Lane},
    host::{
        Host,
        common::registration::has_event,
        setup::{Registered, Setup},
    },
    project::Project,
};

/// The host has run a hook of its own registration in this session.
const OWN_HOOKS_RUN: &str = "engine:own-hooks";
const OWN_USER_HOOKS_RUN: &str = "engine:own-user-hooks";
/// Follows the usual event before a command, on a host that has it.
const BEFORE_COMMAND: &str = "beforeShellExecution";

/// One hook, as a host calls it.
pub(super) struct Arrival<'a> {
    pub project: &'a Project,
    pub lane: Lane,
    pub sender: Host,
    /// Whose settings hold the hook.
    pub registered: Host,
    /// Those settings are the person's own, and not the project's.
    pub is_users: bool,
    /// Where the session started.
    pub start: &'a Path,
    pub native_event: &'a str,
    pub payload: &'a Value,
    /// Starts empty. Most calls are never decoded here.
    pub event: OnceCell<Event>,
}

impl Arrival<'_> {
    /// Whether another hook handles this call.
    pub fn stands_down(&self, world: &World) -> bool {
        self.leaves_to_other_hook(world) || self.leaves_to_other_scope()
    }

    fn event(&self) -> &Event {
        self.event.get_or_init(|| self.sender.read(self.native_event, self.payload.clone(), &self.project.root))
    }

    pub fn session(&self) -> Option<&str> {
        self.event().session_id.as_deref().filter(|id| *id != hook::PROBE_SESSION)
    }

    /// Among the project's hooks, or among the person's. The sender's own registration marks the session here.
    fn leaves_to_other_hook(&self, world: &World) -> bool {
        if !self.sender.setup().site().runs_foreign_hooks {
            return false;
        }
        let (event, native_event, Some(session)) = (self.event(), self.native_event, self.session()) else {
            return false;
        };
        let state = world.state(self.project, self.lane, Some(session));
        let mark = if self.is_users { OWN_USER_HOOKS_RUN } else { OWN_HOOKS_RUN };
        let (is_own, is_marked) = (self.registered == self.sender, state.get(mark) == true);
        if is_own && !is_marked {
            let _ = state.update(self.project, mark, |_| true.into());
        }
        // A subagent's `Stop` is followed by the `SubagentStop` that it stands for.
        let comes_again = event.name == hook::SUBAGENT_STOP && native_event == hook::STOP;
        let is_command = event.name == hook::BEFORE_TOOL && event.tool.as_ref().is_some_and(|tool| tool.name == "Bash");
        let is_early = is_command && native_event != BEFORE_COMMAND && has_event(self.sender, BEFORE_COMMAND);
        (comes_again && self.has_hook(self.registered, hook::SUBAGENT_STOP))
            || (is_early && is_own && self.has_hook(self.sender, BEFORE_COMMAND))
            || (!is_own && is_marked && self.has_hook(self.sender, native_event))
    }

    /// Whether the project's settings for `host`, or the person's, have a working hook for this lane and every such event.
    fn has_hook(&self, host: Host, native_event: &str) -> bool {
        let works = |it: &Registered| {
            it.lane == self.lane
                && host.native_event(&it.event) == native_event
                && !it.narrowed
                && it.defects.is_empty()
        };
        let has_one = |setup: &dyn Setup, root: &Path| {
            setup.registered(root).is_ok_and(|hooks| hooks.iter().any(works)) && setup.obstacles(root).is_empty()
        };
        match self.is_users {
            true => host.setup().of_user().is_some_and(|own| has_one(&*own.setup, &own.directory)),
            false => has_one(host.setup(), &self.project.root),
        }
    }
}
