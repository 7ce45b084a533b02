//! What would run, for the commands that list and check it.

use std::{collections::BTreeMap, fs, sync::Arc};

use mlua::Lua;

use super::{Engine, Entry, embedded, manifest::Manifest};
use crate::{
    api::{self, World},
    hook::Lane,
    project::{HOOKS_DIR, Project, layers::Origin},
};

pub struct Inventory {
    /// The run lane, in order.
    pub handlers: Vec<Handler>,
    pub guards: Vec<Handler>,
    /// Faults in the manifest, and scripts that are missing or do not parse.
    pub problems: Vec<String>,
    /// Scripts in the hooks directory that no entry names and no script requires.
    pub unlisted: Vec<String>,
    /// Entries of packs that were skipped for want of consent, as they are written.
    pub ungranted: BTreeMap<String, serde_json::Value>,
}

pub struct Handler {
    pub entry: Entry,
    /// The script as messages show it; `None` when the built-in one runs.
    pub project_script: Option<String>,
    /// The layer that has the script, or should have it.
    pub script_from: Origin,
    /// Whether mewkit ships a script of this name.
    pub is_built_in: bool,
    pub off_because: Option<String>,
}

/// Loads every manifest and compiles each script. No handler is run.
pub fn inspect(project: &Project, world: Arc<World>) -> Inventory {
    let shared = Arc::new(project.clone());
    let load = |lane| {
        let mut engine = Engine::new(shared.clone(), lane, world.clone());
        (engine.entries(), engine.manifest.unwrap_or_default())
    };
    let (((handlers, mut problems), manifest), ((guards, more), of_guards)) = (load(Lane::Run), load(Lane::Guard));
    problems.extend(more);
    let lua = Lua::new();
    let mut describe = |manifest: &Manifest, lane, (entry, off_because): (Entry, Option<String>)| {
        let found = manifest.script(&entry, lane);
        let compiled =
            found.as_ref().map_err(String::clone).and_then(|(s, _)| s.compile(&lua).map_err(|e| api::cause(&e)));
        let bad_matcher = entry.check_fully().err().map(|error| format!("{}: {error}", entry.last_layer().manifest()));
        let faults = compiled.err().into_iter().chain(bad_matcher).filter(|_| entry.enabled);
        problems.extend(faults.map(|fault| format!("{}: {fault}", entry.name)));
        let script_from = match found {
            Ok((_, layer)) => layer.map_or(Origin::BuiltIn, |layer| layer.origin.clone()),
            Err(_) if entry.last_layer().is_built_in() => Origin::Project,
            Err(_) => entry.last_layer().clone(),
        };
        Handler {
            project_script: (!script_from.is_built_in())
                .then(|| format!("{}/{}.lua", script_from.folder(), entry.script())),
            script_from,
            is_built_in: lane == Lane::Guard || embedded::source(&format!("handlers/{}.lua", entry.script())).is_some(),
            off_because,
            entry,
        }
    };
    let handlers: Vec<_> = handlers.into_iter().map(|entry| describe(&manifest, Lane::Run, entry)).collect();
    let guards = guards.into_iter().map(|entry| describe(&of_guards, Lane::Guard, entry)).collect();
    Inventory {
        unlisted: unlisted(project, &handlers),
        ungranted: manifest.ungranted.clone(),
        handlers,
        guards,
        problems,
    }
}

fn unlisted(project: &Project, handlers: &[Handler]) -> Vec<String> {
    let files = fs::read_dir(project.hooks_root().join(HOOKS_DIR))
        .into_iter()
        .flatten()
        .flatten()
        .filter(|_| project.is_trusted());
    let scripts: Vec<(String, String)> = files
        .filter_map(|file| {
            let name = file.file_name().to_str()?.strip_suffix(".lua")?.to_owned();
            Some((name, String::from_utf8_lossy(&fs::read(file.path()).ok()?).into_owned()))
        })
        .collect();
    let is_used = |name: &str| {
        ["handlers", "handlers.local"].contains(&name)
            || name.ends_with(".test")
            || handlers.iter().any(|handler| handler.project_script == Some(format!("{HOOKS_DIR}/{name}.lua")))
            || scripts.iter().any(|(_, source)| embedded::required_by(source).any(|module| module == name))
    };
    let mut unused: Vec<_> = scripts.iter().filter(|(name, _)| !is_used(name)).map(|(name, _)| name).collect();
    unused.sort();
    unused.into_iter().map(|name| format!("{HOOKS_DIR}/{name}.lua")).collect()
}
