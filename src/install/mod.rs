//! Sets a project up, and checks that it is.
//!
//! Each function returns its report, one line a change. The lines have no tense, so a dry run prints the same ones.

mod changes;
pub mod doctor;
mod files;
mod meowkit;
mod program;

use anyhow::Result;
use changes::Changes;
pub use files::MANIFEST_TEMPLATE;

use crate::{
    engine,
    hook::Lane,
    host::{
        Host,
        registration::{self, HookSettings},
    },
    memory,
    project::Project,
    store::{Durability, write_atomic},
};

/// Registered whatever the manifest says, so that a new rule fires with no second `init`.
const RUN_EVENTS: [&str; 7] =
    ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd"];
const GUARD_EVENTS: [&str; 3] = ["SessionStart", "UserPromptSubmit", "PreToolUse"];

/// All that `mewkit init` does.
pub fn init(project: &Project, hosts: &[Host], gates_off: bool, dry_run: bool) -> Result<Vec<String>> {
    let mut changes = Changes::new(project);
    for &host in hosts {
        add_hooks(&mut changes, host)?;
    }
    files::add_manifest(&mut changes);
    files::add_config(&mut changes, gates_off)?;
    files::add_dotenv_example(&mut changes);
    files::add_ignore_rules(&mut changes)?;
    files::add_editor_support(&mut changes)?;
    if !dry_run {
        project.create_data_dir("state")?;
    }
    // First, so that no new hook can fire while the memory is still in the older layout.
    let moved = memory::relocate(project, dry_run)?;
    Ok([changes.apply(dry_run)?, moved].concat())
}

/// What would still keep the hooks from running after `init`, or run beside them, each with its fix.
pub fn obstacles(project: &Project, hosts: &[Host]) -> Vec<(String, String)> {
    let settings = hosts.iter().flat_map(|&host| HookSettings::open(&project.root, host));
    let in_settings = settings.flat_map(|settings| registration::obstacles(&project.root, &settings));
    let strays = hosts.contains(&Host::Claude).then(|| meowkit::strays(&project.root)).into_iter().flatten();
    in_settings.chain(strays).chain(program::problem_with_path()).collect()
}

/// Registers both lanes with one host.
pub fn register(project: &Project, host: Host, dry_run: bool) -> Result<Vec<String>> {
    let mut changes = Changes::new(project);
    add_hooks(&mut changes, host)?;
    changes.apply(dry_run)
}

/// Removes mewkit's entries from one host's settings, and nothing else.
pub fn unregister(project: &Project, host: Host, dry_run: bool) -> Result<Vec<String>> {
    let (mut changes, settings) = (Changes::new(project), HookSettings::open(&project.root, host)?);
    let mut ours = settings.hooks();
    ours.retain(|hook| hook.lane().is_some());
    let what = format!("without mewkit's hooks ({})", ours.len());
    ours.into_iter().for_each(|hook| settings.remove(hook));
    let file = &settings.file;
    if file.edited().is_some() && file.is_bare() && !file.path.is_symlink() {
        changes.report(format!("{}: {what}; nothing else is in it, so it goes", file.name));
        changes.remove(file.path.clone());
    } else {
        changes.save(file, &what);
    }
    changes.apply(dry_run)
}

/// Keeps a plain `init`, and `doctor`, from taking a host's remaining settings as a wish to have it guarded.
pub fn leave(project: &Project, host: Host) -> Result<()> {
    if !registration::has_settings(&project.root, host) {
        return Ok(());
    }
    project.create_data_dir("state")?;
    write_atomic(&registration::left_marker(&project.root, host), "", Durability::Process)
}

/// Writes the type definitions and `.luarc.json`.
pub fn editor_support(project: &Project, dry_run: bool) -> Result<Vec<String>> {
    let mut changes = Changes::new(project);
    files::add_editor_support(&mut changes)?;
    changes.apply(dry_run)
}

fn add_hooks(changes: &mut Changes, host: Host) -> Result<()> {
    let settings = HookSettings::open(&changes.project.root, host)?;
    let wanted = wanted_hooks(&engine::inspect(changes.project).handlers, host);
    wanted.iter().try_for_each(|(lane, event)| settings.register(*lane, event))?;
    if host == Host::Claude {
        meowkit::retire(changes, &settings)?;
    }
    changes.save(&settings.file, &format!("{} hooks for {}", wanted.len(), host.title()));
    changes.remove(registration::left_marker(&changes.project.root, host));
    Ok(())
}

fn wanted_hooks(handlers: &[engine::Handler], host: Host) -> Vec<(Lane, String)> {
    let mut hooks = Vec::from(GUARD_EVENTS.map(|event| (Lane::Guard, event.to_owned())));
    // Not by `off_because`: profiles and switches differ between the people who share these settings.
    let used = handlers.iter().filter(|handler| handler.entry.enabled).flat_map(|handler| handler.entry.on.clone());
    for hook in RUN_EVENTS.map(String::from).into_iter().chain(used).map(|event| (Lane::Run, event)) {
        if registration::has_event(host, &hook.1) && !hooks.contains(&hook) {
            hooks.push(hook);
        }
    }
    hooks
}
