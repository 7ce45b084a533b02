//! Takes over from MeowKit's hooks. Only registrations change: its skills still call the scripts by path.

use std::path::Path;

use anyhow::Result;
use jsonc_parser::cst::{CstArray, CstNode};

use super::changes::Changes;
use crate::{
    host::registration::{Hook, HookSettings, command, json_file::JsonFile},
    project::HOOKS_DIR,
};

const NAMES_ON_A_LINE: usize = 3;
const DISPATCHER: &str = "dispatch.cjs";
const REGISTRY: &str = ".claude/hooks/handlers.json";

/// Scripts whose work mewkit does. Not `ensure-skills-venv.sh` or `capability-bootstrap.sh`, which serve the skills.
const COVERED_SCRIPTS: [&str; 14] = [
    "control-probe.sh",
    "gate-enforcement.sh",
    "jira-env-loader.sh",
    "learning-observer.sh",
    "post-session.sh",
    "post-write.sh",
    "posttoolfailure-probe.sh",
    "pre-completion-check.sh",
    "pre-ship.sh",
    "pre-task-check.sh",
    "precompact-probe.sh",
    "privacy-block.sh",
    "project-context-loader.sh",
    "tdd-flag-detector.sh",
];
const COVERED_HANDLERS: [&str; 10] = [
    "handlers/auto-checkpoint.cjs",
    "handlers/budget-tracker.cjs",
    "handlers/build-verify.cjs",
    "handlers/checkpoint-writer.cjs",
    "handlers/immediate-capture-handler.cjs",
    "handlers/loop-detection.cjs",
    "handlers/model-detector.cjs",
    "handlers/orientation-ritual.cjs",
    "handlers/review-evidence-tag.cjs",
    "handlers/safety-sentinel-inject.cjs",
];

/// What is left of MeowKit's hooks in Claude Code's settings.
pub struct Leftovers {
    /// Names of the scripts and handlers that mewkit covers.
    pub covered: Vec<String>,
    /// The project's own `.cjs` handlers, from the root.
    pub custom: Vec<String>,
    /// Registrations with no work left to do.
    idle: Vec<Hook>,
    /// Trimmed to the custom handlers, if a dispatcher stays for them.
    registry: Option<JsonFile>,
}

/// One line of the dispatcher's registry.
struct Handler {
    event: String,
    /// `None` where the event has a plain list.
    matcher: Option<String>,
    /// From the hooks directory.
    path: String,
    node: CstNode,
}

/// Unregisters what mewkit covers, from `settings` and from the registry, with a backup of both.
pub fn retire(changes: &mut Changes, settings: &HookSettings) -> Result<()> {
    let leftovers = leftovers(&changes.project.root, settings)?;
    if !leftovers.covered.is_empty() || !leftovers.idle.is_empty() {
        changes.back_up(&settings.file.name)?;
    }
    for names in leftovers.covered.chunks(NAMES_ON_A_LINE) {
        changes.report(format!("MeowKit's hooks, replaced: {}", names.join(", ")));
    }
    leftovers.idle.into_iter().for_each(|hook| settings.remove(hook));
    if let Some(registry) = leftovers.registry.filter(|registry| registry.edited().is_some()) {
        changes.back_up(REGISTRY)?;
        changes.save(&registry, "only your own handlers");
    }
    for handler in leftovers.custom {
        changes.report(format!("{handler}: needs porting to Lua; until then MeowKit's dispatcher runs it"));
    }
    Ok(())
}

pub fn leftovers(root: &Path, settings: &HookSettings) -> Result<Leftovers> {
    let mut found = Leftovers { covered: Vec::new(), custom: Vec::new(), idle: Vec::new(), registry: None };
    let mut dispatchers = Vec::new();
    for hook in settings.hooks() {
        match script_call(&hook.command) {
            Some((script, arguments)) if script == DISPATCHER => dispatchers.push((hook, arguments)),
            Some((script, _)) if COVERED_SCRIPTS.contains(&script.as_str()) => {
                found.covered.push(script);
                found.idle.push(hook);
            }
            _ => {}
        }
    }
    if !dispatchers.is_empty() {
        let registry = JsonFile::open(root, REGISTRY)?;
        let (stock, custom): (Vec<_>, Vec<_>) =
            handlers(&registry).into_iter().partition(|handler| COVERED_HANDLERS.contains(&handler.path.as_str()));
        dispatchers.retain(|(_, arguments)| !custom.iter().any(|handler| handler.runs_for(arguments)));
        found.idle.extend(dispatchers.into_iter().map(|(hook, _)| hook));
        found.custom = custom.iter().map(|handler| format!("{HOOKS_DIR}/{}", handler.path)).collect();
        for handler in stock {
            found.covered.push(handler.path.replace("handlers/", ""));
            handler.remove();
        }
        found.registry = (!custom.is_empty()).then_some(registry);
    }
    for names in [&mut found.covered, &mut found.custom] {
        names.sort();
        names.dedup();
    }
    Ok(found)
}

/// The script in the hooks directory that a command runs, and its arguments.
fn script_call(command: &str) -> Option<(String, Vec<String>)> {
    // The script is the program itself, or follows its interpreter.
    let words: Vec<String> = command::words(command)?.into_iter().map(command::unquoted_path).collect();
    words.iter().take(2).enumerate().find_map(|(index, word)| {
        let (directory, script) = word.rsplit_once('/')?;
        directory.ends_with(HOOKS_DIR).then(|| (script.to_owned(), words[index + 1..].to_vec()))
    })
}

/// The registry maps an event to a list of paths, or to an object from matcher to such a list.
fn handlers(registry: &JsonFile) -> Vec<Handler> {
    let mut handlers = Vec::new();
    for event in registry.object.properties() {
        let mut add = |matcher: Option<String>, list: Option<CstArray>| {
            for node in list.iter().flat_map(CstArray::elements) {
                let Some(path) = node.as_string_lit().and_then(|path| path.decoded_value().ok()) else { continue };
                let (event, path) = (event.decoded_name().unwrap_or_default(), path.trim_start_matches("./").into());
                handlers.push(Handler { event, matcher: matcher.clone(), path, node });
            }
        };
        add(None, event.array_value());
        for matcher in event.object_value().iter().flat_map(|matchers| matchers.properties()) {
            add(matcher.decoded_name(), matcher.array_value());
        }
    }
    handlers
}

impl Handler {
    /// `arguments` are the dispatcher's: an event and perhaps a matcher, which it compares literally.
    fn runs_for(&self, arguments: &[String]) -> bool {
        arguments.first() == Some(&self.event) && (self.matcher.is_none() || self.matcher.as_ref() == arguments.get(1))
    }

    /// Also removes the matcher and the event if nothing else is under them.
    fn remove(self) {
        let containers: Vec<_> = self.node.ancestors().collect();
        self.node.remove();
        for container in containers {
            let is_empty = container.children_exclude_trivia_and_tokens().is_empty();
            if let Some(key) = container.parent().and_then(|parent| parent.as_object_prop()).filter(|_| is_empty) {
                key.remove();
            }
        }
    }
}
