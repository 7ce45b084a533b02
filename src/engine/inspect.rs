//! The engine as commands other than hooks use it: what would run, and built-in Lua called by name.

use std::{fs, sync::Arc, time::Duration};

use anyhow::{Result, anyhow};
use mlua::{Function, Lua};
use serde_json::Value;

use super::{
    Entry, MANIFEST_FILE, dispatch::Dispatcher, embedded, script::Script, selection::Selection, values, worker::Worker,
};
use crate::{
    api::{self, Allowed, Call, Permissions, convert},
    hook::{Event, Lane},
    project::{HOOKS_DIR, Project},
};

const COMMAND_LIMIT: Duration = Duration::from_secs(30);

pub struct Inventory {
    /// The run lane, in order.
    pub handlers: Vec<Handler>,
    pub guards: Vec<Handler>,
    /// Faults in the manifest, and scripts that are missing or do not parse.
    pub problems: Vec<String>,
    /// Scripts in the hooks directory that no entry names and no script requires.
    pub unlisted: Vec<String>,
}

pub struct Handler {
    pub entry: Entry,
    /// The project's script, from the root; `None` when the built-in one runs.
    pub project_script: Option<String>,
    /// Whether mewkit ships a script of this name.
    pub is_built_in: bool,
    pub off_because: Option<String>,
}

/// Loads both manifests and compiles each project script. No handler is run.
pub fn inspect(project: &Project) -> Inventory {
    let shared = Arc::new(project.clone());
    let load = |lane| Dispatcher::new(shared.clone(), lane, Arc::default()).entries();
    let ((handlers, mut problems), (guards, _)) = (load(Lane::Run), load(Lane::Guard));
    let lua = Lua::new();
    let mut describe = |lane, entry: Entry| {
        let script = Script::handler(&project.root, lane, entry.script());
        let compiled = script.as_ref().map_err(String::clone).and_then(|s| s.compile(&lua).map_err(|e| api::cause(&e)));
        let bad_matcher = entry.check_fully().err().map(|error| format!("{MANIFEST_FILE}: {error}"));
        let faults = compiled.err().into_iter().chain(bad_matcher).filter(|_| entry.enabled);
        problems.extend(faults.map(|fault| format!("{}: {fault}", entry.name)));
        Handler {
            project_script: match script {
                Ok(Script::BuiltIn { .. }) => None,
                _ => Some(format!("{HOOKS_DIR}/{}.lua", entry.script())),
            },
            is_built_in: lane == Lane::Guard || embedded::source(&format!("handlers/{}.lua", entry.script())).is_some(),
            off_because: entry.off_because(project),
            entry,
        }
    };
    let handlers: Vec<_> = handlers.into_iter().map(|entry| describe(Lane::Run, entry)).collect();
    let guards = guards.into_iter().map(|entry| describe(Lane::Guard, entry)).collect();
    Inventory { unlisted: unlisted(project, &handlers), handlers, guards, problems }
}

fn unlisted(project: &Project, handlers: &[Handler]) -> Vec<String> {
    let files = fs::read_dir(project.root.join(HOOKS_DIR)).into_iter().flatten().flatten();
    let scripts: Vec<(String, String)> = files
        .filter_map(|file| {
            let name = file.file_name().to_str()?.strip_suffix(".lua")?.to_owned();
            Some((name, String::from_utf8_lossy(&fs::read(file.path()).ok()?).into_owned()))
        })
        .collect();
    let is_used = |name: &str| {
        name == "handlers"
            || name.ends_with(".test")
            || handlers.iter().any(|handler| handler.entry.script() == name)
            || scripts.iter().any(|(_, source)| embedded::required_by(source).any(|module| module == name))
    };
    let mut unused: Vec<_> = scripts.iter().filter(|(name, _)| !is_used(name)).map(|(name, _)| name).collect();
    unused.sort();
    unused.into_iter().map(|name| format!("{HOOKS_DIR}/{name}.lua")).collect()
}

/// Calls the function that `lua/commands/NAME.lua` returns, so that a command and a hook share one policy.
/// It gets `argument`, and an event that holds only the project's paths.
pub fn call_command(project: &Project, lane: Lane, name: &str, argument: Value) -> Result<Value> {
    let (project, path) = (Arc::new(project.clone()), format!("lua/commands/{name}.lua"));
    let event = Arc::new(Event { cwd: project.root.clone(), root: project.root.clone(), ..Event::default() });
    let permissions = Permissions { exec: Allowed::Any(true), write: Allowed::Any(true) };
    let finished = Worker::default().run(move |runtime| {
        let call = Call { project, world: Arc::default(), event, lane, permissions, watch: runtime.watch.clone() };
        runtime.timed(COMMAND_LIMIT, |runtime| {
            let vm = runtime.shared_vm()?;
            let event =
                values::event_to_lua(&vm.lua, &call.project, &Selection::of(&call.event, &call.project.root), &[])?;
            vm.enter(call, |lua| {
                let command: Function = vm.built_in(&path)?.call(())?;
                convert::from_lua(&command.call((convert::to_lua(lua, &argument)?, event))?)
            })
        })
    });
    finished
        .map_or_else(|lost| Err(lost.explain(COMMAND_LIMIT).0), |(result, _)| result)
        .map_err(|cause| anyhow!(cause))
}
