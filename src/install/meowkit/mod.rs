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
        claude::setup as claude,
        common::registration::{HookSettings, json_file::JsonFile},
        setup::Check,
    },
    project::HOOKS_DIR,
    system::paths,
};

/// The one whose hooks MeowKit used.
pub const HOST: Host = crate::host::claude::HOST;
const NAMES_ON_A_LINE: usize = 3;

/// What `init` can take over from MeowKit's hooks in Claude Code's settings.
#[derive(Default)]
struct Leftovers<'a> {
    /// Names of the scripts and handlers that mewkit covers.
    covered: BTreeSet<String>,
    /// The project's own `.cjs` handlers, from the root.
    custom: BTreeSet<String>,
    /// Scripts that only share a name with one of MeowKit's, from the root.
    namesakes: BTreeSet<String>,
    /// Registrations with no work left to do.
    idle: Vec<Registration<'a>>,
    /// Each trimmed to the custom handlers, for which a dispatcher stays.
    registries: Vec<JsonFile>,
}

/// Whether MeowKit set this project up.
pub fn is_in(root: &Path) -> bool {
    kit::is_in(root, &root.join(HOOKS_DIR), &[])
        || skills(root).is_some()
        || !calls::registrations(root, &strays::settings_of(root)).0.is_empty()
}

/// The directory that holds MeowKit's skills.
pub fn skills(root: &Path) -> Option<&'static str> {
    kit::SKILL_DIRECTORIES.into_iter().find(|skills| root.join(skills).join(kit::SKILL).exists())
}

/// The settings that git does not share. `strays` reports them if they cannot be read.
pub fn local_settings(root: &Path) -> Result<HookSettings<'static>> {
    HookSettings::of(JsonFile::open(root, claude::LOCAL_SETTINGS)?, &claude::SETUP)
}

/// Unregisters what mewkit covers, from the settings and from the registry, with a backup of each file.
pub fn retire(changes: &mut Changes) -> Result<()> {
    let shared = HookSettings::of(changes.open_json(claude::SETUP.site.file)?, &claude::SETUP)?;
    let local = local_settings(&changes.project.root).ok();
    let leftovers = leftovers(&changes.project.root, &shared, local.as_ref())?;
    for file in BTreeSet::from_iter(leftovers.idle.iter().map(|idle| &idle.settings.file.name)) {
        changes.back_up(file)?;
    }
    for names in Vec::from_iter(leftovers.covered).chunks(NAMES_ON_A_LINE) {
        changes.report(format!("MeowKit's hooks, replaced: {}", names.join(", ")));
    }
    leftovers.idle.into_iter().for_each(|idle| idle.settings.remove(idle.hook));
    local.iter().chain([&shared]).for_each(|settings| changes.save(&settings.file, "without MeowKit's hooks"));
    for registry in leftovers.registries.iter().filter(|registry| registry.edited().is_some()) {
        changes.back_up(&registry.name)?;
        changes.save(registry, "only your own handlers");
    }
    for handler in leftovers.custom {
        changes.report(format!("{handler}: needs porting to Lua; until then MeowKit's dispatcher runs it"));
    }
    Ok(())
}

/// What `doctor` says of the hooks that are still there.
pub fn checks(root: &Path) -> Vec<Check> {
    let name = HOST.name();
    let Ok(settings) = claude::SETUP.open(root) else { return Vec::new() };
    let local = local_settings(root).ok();
    let leftovers = match leftovers(root, &settings, local.as_ref()) {
        Ok(leftovers) => leftovers,
        Err(error) => return vec![Check::fail(name, format!("{error:#}"), "correct it, then run `mewkit init`")],
    };
    let covered = (!leftovers.covered.is_empty()).then(|| {
        let message = format!("MeowKit's hooks are still registered: {}", Vec::from_iter(leftovers.covered).join(", "));
        Check::fail(name, message, "run `mewkit init --host claude`")
    });
    let unported = leftovers.custom.iter().map(|handler| {
        let fix = "port it with `mewkit handlers new`, take it out of handlers.json, then run `mewkit init`";
        Check::warn(name, format!("{handler} still needs MeowKit's dispatcher"), fix)
    });
    let namesakes = leftovers
        .namesakes
        .iter()
        .map(|script| Check::pass(name, format!("{script} counts as your own: nothing around it is MeowKit's")));
    let strays = strays(root).into_iter().map(|(problem, fix)| Check::warn(name, problem, fix));
    covered.into_iter().chain(unported).chain(namesakes).chain(strays).collect()
}

fn leftovers<'a>(root: &Path, shared: &'a HookSettings, local: Option<&'a HookSettings>) -> Result<Leftovers<'a>> {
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
