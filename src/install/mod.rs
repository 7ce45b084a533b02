//! Sets a project up, and checks that it is.
//!
//! Each function returns its report, one line a change. The lines have no tense, so a dry run prints the same ones.

mod changes;
pub mod doctor;
mod files;
mod meowkit;
pub mod pack;
mod program;
mod sharing;
pub mod user;

use std::env;

use anyhow::{Result, bail};
use changes::Changes;
pub use files::MANIFEST_TEMPLATE;
pub use meowkit::skills as meowkit_skills;

use crate::{
    engine,
    hook::Lane,
    host::{Host, common::registration, setup::Obstacle},
    memory, pipeline,
    project::{Project, settings::CONFIG_FILES},
    system::{Durability, paths, write_atomic},
};

/// All that `mewkit init` does. `gates` is the user's choice, if they made one.
pub fn init(project: &Project, hosts: &[Host], gates: Option<bool>, dry_run: bool) -> Result<Vec<String>> {
    let root = &project.root;
    if env::home_dir().is_some_and(|home| paths::resolve(&home) == paths::resolve(root)) {
        bail!(
            "{} is your home directory, where the hosts' settings hold for every project. Run `mewkit init` in a \
             project, after `git init` if it is not a repository yet, or `mewkit init --user`",
            root.display()
        );
    }
    let is_new = !registration::is_registered(root) && !meowkit::is_in(root);
    let mut changes = Changes::new(project);
    for &host in hosts {
        add_hooks(&mut changes, host)?;
    }
    files::add_manifest(&mut changes);
    files::add_config(&mut changes, gates, is_new)?;
    files::add_dotenv_example(&mut changes);
    files::add_ignore_rules(&mut changes)?;
    if root.join(files::types_directory()).is_dir() {
        files::add_editor_support(&mut changes)?;
    }
    // A config elsewhere than at the top does not mark the root, as the data directory does.
    if !dry_run && project.settings.config_file.is_some_and(|file| file != CONFIG_FILES[0]) {
        project.create_data_dir("state")?;
    }
    // First, so that no new hook can fire while the memory is still in the older layout.
    let moved = memory::relocate(project, dry_run)?;
    Ok([changes.apply(dry_run)?, moved].concat())
}

/// What would still keep the hooks from running after `init`, here or for the team, or run beside them.
pub fn obstacles(project: &Project, hosts: &[Host]) -> Vec<Obstacle> {
    let in_settings = hosts.iter().flat_map(|host| host.setup().obstacles(&project.root));
    let strays = hosts.contains(&meowkit::HOST).then(|| meowkit::strays(&project.root)).into_iter().flatten();
    in_settings.chain(strays).chain(sharing::ignored(project, hosts)).chain(program::problem_with_path()).collect()
}

/// Registers both lanes with one host.
pub fn register(project: &Project, host: Host, dry_run: bool) -> Result<Vec<String>> {
    let mut changes = Changes::new(project);
    add_hooks(&mut changes, host)?;
    changes.apply(dry_run)
}

/// Removes mewkit's entries from one host's settings, and nothing else.
pub fn unregister(project: &Project, host: Host, dry_run: bool) -> Result<Vec<String>> {
    let (mut changes, setup) = (Changes::new(project), host.setup());
    let (file, count) = (setup.site().file, setup.registered(&project.root)?.len());
    let what = format!("without mewkit's hooks ({count})");
    match setup.unregister(&project.root)? {
        _ if count == 0 => {}
        Some(rest) => changes.write(file, rest, &what),
        None => {
            if setup.would_lose_edits(&project.root) {
                changes.back_up(file)?;
            }
            changes.report(format!("{file}: {what}; nothing else is in it, so it goes"));
            changes.remove(project.root.join(file));
        }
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

/// Writes the type definitions and `.luarc.json`. A failure is only a line of the report.
pub fn editor_support(project: &Project) -> Vec<String> {
    let mut changes = Changes::new(project);
    let written = files::add_editor_support(&mut changes).and_then(|()| changes.apply(false));
    written.unwrap_or_else(|error| vec![format!("no editor support: {error:#}")])
}

fn add_hooks(changes: &mut Changes, host: Host) -> Result<()> {
    let (project, setup) = (changes.project, host.setup());
    let wanted = wanted_hooks(&pipeline::inspect(project).handlers, host);
    if let Some(text) = setup.register(&project.root, &wanted)? {
        if setup.would_lose_edits(&project.root) {
            changes.back_up(setup.site().file)?;
        }
        changes.write(setup.site().file, text, &format!("{} hooks for {}", wanted.len(), host.title()));
        let were_there = !setup.registered(&project.root)?.is_empty();
        setup.site().advice_on_change.into_iter().filter(|_| were_there).for_each(|line| changes.report(line.into()));
    }
    if host == meowkit::HOST {
        meowkit::retire(changes)?;
    }
    changes.remove(registration::left_marker(&project.root, host));
    Ok(())
}

fn wanted_hooks(handlers: &[engine::Handler], host: Host) -> Vec<(Lane, String)> {
    // Not by `off_because`: profiles and switches differ between the people who share these settings.
    let enabled = handlers.iter().filter(|handler| handler.entry.enabled);
    registration::wanted(host, enabled.flat_map(|handler| &handler.entry.on).map(String::as_str))
}
