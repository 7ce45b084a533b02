//! Takes over from MeowKit's hooks. Only registrations change: its skills still call the scripts by path.

mod calls;
mod kit;
mod registry;
mod strays;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::Result;
use calls::Registration;
use registry::Handler;
pub use strays::strays;

use super::changes::Changes;
use crate::{
    host::{
        Host,
        registration::{CLAUDE_LOCAL_SETTINGS, HookSettings, json_file::JsonFile},
    },
    paths,
};

const NAMES_ON_A_LINE: usize = 3;

/// What `init` can take over from MeowKit's hooks in Claude Code's settings.
#[derive(Default)]
pub struct Leftovers<'a> {
    /// Names of the scripts and handlers that mewkit covers.
    pub covered: BTreeSet<String>,
    /// The project's own `.cjs` handlers, from the root.
    pub custom: BTreeSet<String>,
    /// Scripts that only share a name with one of MeowKit's, from the root.
    pub namesakes: BTreeSet<String>,
    /// Registrations with no work left to do.
    idle: Vec<Registration<'a>>,
    /// Each trimmed to the custom handlers, for which a dispatcher stays.
    registries: Vec<JsonFile>,
}

/// The settings that git does not share. `strays` reports them if they cannot be read.
pub fn local_settings(root: &Path) -> Result<HookSettings> {
    HookSettings::of(JsonFile::open(root, CLAUDE_LOCAL_SETTINGS)?, Host::Claude)
}

/// Unregisters what mewkit covers, from the settings and from the registry, with a backup of each file.
pub fn retire(changes: &mut Changes, shared: &HookSettings) -> Result<()> {
    let local = local_settings(&changes.project.root).ok();
    let leftovers = leftovers(&changes.project.root, shared, local.as_ref())?;
    for file in BTreeSet::from_iter(leftovers.idle.iter().map(|idle| &idle.settings.file.name)) {
        changes.back_up(file)?;
    }
    for names in Vec::from_iter(leftovers.covered).chunks(NAMES_ON_A_LINE) {
        changes.report(format!("MeowKit's hooks, replaced: {}", names.join(", ")));
    }
    leftovers.idle.into_iter().for_each(|idle| idle.settings.remove(idle.hook));
    local.iter().for_each(|local| changes.save(&local.file, "without MeowKit's hooks"));
    for registry in leftovers.registries.iter().filter(|registry| registry.edited().is_some()) {
        changes.back_up(&registry.name)?;
        changes.save(registry, "only your own handlers");
    }
    for handler in leftovers.custom {
        changes.report(format!("{handler}: needs porting to Lua; until then MeowKit's dispatcher runs it"));
    }
    Ok(())
}

pub fn leftovers<'a>(root: &Path, shared: &'a HookSettings, local: Option<&'a HookSettings>) -> Result<Leftovers<'a>> {
    let (registrations, namesakes) = calls::registrations(root, [shared].into_iter().chain(local));
    let namesakes = namesakes.iter().map(|script| paths::from_root(root, script)).collect();
    let mut found = Leftovers { namesakes, ..Leftovers::default() };
    let mut custom = BTreeMap::<PathBuf, Vec<Handler>>::new();
    for registration in registrations.into_iter().filter(Registration::is_removable) {
        let mut is_needed = false;
        for call in &registration.calls {
            if call.script != kit::DISPATCHER {
                found.covered.insert(call.script.clone());
                continue;
            }
            if !custom.contains_key(&call.directory) {
                custom.insert(call.directory.clone(), found.trim_registry(root, &call.directory)?);
            }
            is_needed |= custom[&call.directory].iter().any(|handler| handler.runs_for(&call.arguments));
        }
        found.idle.extend((!is_needed).then_some(registration));
    }
    Ok(found)
}

impl Leftovers<'_> {
    /// Takes the stock handlers out of the registry in `directory`, and gives the rest.
    fn trim_registry(&mut self, root: &Path, directory: &Path) -> Result<Vec<Handler>> {
        let registry = JsonFile::open(root, &paths::from_root(root, &directory.join(registry::FILE)))?;
        let (stock, custom): (Vec<_>, Vec<_>) = registry::handlers(&registry).into_iter().partition(Handler::is_stock);
        self.custom.extend(custom.iter().map(|handler| paths::from_root(root, &directory.join(&handler.path))));
        for handler in stock {
            self.covered.insert(handler.path.replace("handlers/", ""));
            handler.remove();
        }
        self.registries.extend((!custom.is_empty()).then_some(registry));
        Ok(custom)
    }
}
