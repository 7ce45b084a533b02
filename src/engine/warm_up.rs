//! What the worker does on another core while the caller reads its input and takes a snapshot.

use super::{
    Engine,
    dispatch::{Setup, handler_of},
    manifest::Manifest,
    runtime::{Runtime, Worker},
    script::Script,
};
use crate::{
    git::{self, gitignore::Rules},
    hook::{self, Event, Lane},
};

/// The built-in Lua that one kind of call reaches. A list that is out of date costs only speed.
#[derive(Clone, Copy)]
struct Reached {
    topics: &'static str,
    handlers: &'static str,
    modules: &'static str,
}

const GUARD_BEFORE_COMMAND: Reached = Reached {
    topics: "config redaction",
    handlers: "privacy-block secret-values",
    modules: "among files.has-any privacy.printing privacy.protected privacy.reach privacy.staging privacy.vaults",
};

const GUARD_BEFORE_EDIT: Reached = Reached {
    topics: "config env fs git glob hosts json path redaction state text",
    handlers: "privacy-block secret-values self-protection destructive gate-enforcement",
    modules: "among destructive.losses files.has-any files.home files.hosts files.kind gates.approvals gates.contracts \
        gates.drafts gates.plans gates.progress gates.receipt gates.source-writes gates.switch gates.workplace modes \
        privacy.protected privacy.reach privacy.secret-files privacy.staging privacy.vaults protection.snapshots \
        protection.zones",
};

const GUARD_AT_PROMPT: Reached = Reached {
    topics: "text undo",
    handlers: "privacy-block undo allow prompt-help gate-control",
    modules: "privacy.reach prompt-commands",
};

const RUN_BEFORE_TOOL: Reached = Reached {
    topics: "config state usage",
    handlers: "model-detector budget-tracker",
    modules: "session.cost session.model-names session.models session.prices session.spend",
};

const RUN_AFTER_EDIT: Reached = Reached {
    topics: "config fs git glob hosts path secrets state text time",
    handlers: "model-detector verification-tracker tdd-red-gate post-write build-verify loop-detection \
        learning-observer auto-checkpoint",
    modules: "among build.baseline build.checkers build.jobs build.moves build.output build.pending build.report \
        build.verify checks.call checks.content checks.loops checks.own checks.record checks.repeats checks.scratch \
        checks.tdd checks.track files.by-product files.has-any files.hosts files.kind files.nearest modes \
        session.activity session.edited-files session.lessons session.models unsafe.choice unsafe.rules unsafe.written",
};

const RUN_AT_PROMPT: Reached = Reached {
    topics: "config env state text usage",
    handlers: "model-detector budget-tracker immediate-capture tdd-flag-detector verification-tracker \
        pre-completion-check build-verify",
    modules: "build.pending checks.content checks.own checks.record checks.stops checks.tdd-flag prompt-commands \
        session.cost session.model-names session.models session.prices session.spend",
};

/// For a process that serves one call. It sets Lua up and reads the built-in manifest.
pub fn warm_up(lane: Lane) {
    Worker::warm_up(move |runtime| runtime.defaults = Manifest::defaults(runtime, lane).ok().map(|all| (lane, all)));
}

impl Engine {
    /// Loads ahead what the scripts for `event` will need. What fails here is tried again, and reported, in its turn.
    pub fn expect(&self, event: &Event) {
        let Setup { project, world, lane, .. } = &self.setup;
        let (lane, is_edit) = (*lane, event.command.is_none() && !event.edits.is_empty());
        let reached = match (lane, event.name.as_str()) {
            (Lane::Guard, hook::BEFORE_TOOL) if is_edit => GUARD_BEFORE_EDIT,
            (Lane::Guard, hook::BEFORE_TOOL) if event.command.is_some() => GUARD_BEFORE_COMMAND,
            (Lane::Guard, hook::PROMPT) => GUARD_AT_PROMPT,
            (Lane::Run, hook::BEFORE_TOOL) => RUN_BEFORE_TOOL,
            (Lane::Run, hook::AFTER_TOOL) if is_edit => RUN_AFTER_EDIT,
            (Lane::Run, hook::PROMPT) => RUN_AT_PROMPT,
            _ => return,
        };
        // A snapshot leaves time for more.
        let takes_snapshot = event.name != hook::BEFORE_TOOL || (is_edit && lane == Lane::Guard);
        let (root, state) = (event.root.clone(), world.state(project, lane, Some(event.session())));
        Worker::meanwhile(move |runtime| {
            if takes_snapshot {
                git::top(&root).map(Rules::outer);
                state.read_ahead();
            }
            let _ = reached.load(runtime, lane);
        });
    }
}

impl Reached {
    fn load(&self, runtime: &mut Runtime, lane: Lane) -> mlua::Result<()> {
        let vm = runtime.shared_vm()?;
        let modules = self.modules.split(' ').map(|name| ["lib.", name].concat());
        vm.load_ahead.call::<()>((Vec::from_iter(self.topics.split(' ')), Vec::from_iter(modules)))?;
        self.handlers.split(' ').try_for_each(|name| {
            let (script, _) = Script::handler(&[], lane, name).map_err(mlua::Error::runtime)?;
            handler_of(runtime, &vm.lua, &script).map(drop)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_that_is_listed_exists_and_loads_outside_a_call() {
        let guards = [GUARD_BEFORE_COMMAND, GUARD_BEFORE_EDIT, GUARD_AT_PROMPT].map(|it| (Lane::Guard, it));
        let runs = [RUN_BEFORE_TOOL, RUN_AFTER_EDIT, RUN_AT_PROMPT].map(|it| (Lane::Run, it));
        for (lane, reached) in [guards, runs].concat() {
            let loaded = Worker::default().run(move |runtime| reached.load(runtime, lane).map_err(|it| it.to_string()));
            assert_eq!(loaded.ok(), Some(Ok(())));
        }
    }
}
