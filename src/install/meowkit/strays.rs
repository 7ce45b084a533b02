//! MeowKit's hooks that `init` must leave registered, because removing them would take more with it.

use std::{
    collections::BTreeSet,
    env,
    path::{Path, PathBuf},
};

use super::{
    calls::{self, Registration},
    local_settings,
};
use crate::{
    host::{claude::setup as claude, common::registration::HookSettings},
    project::{Project, settings::CONFIG_FILES},
    system::paths,
};

/// How far below the root another `.claude/` is looked for.
const DEEPEST: usize = 3;

/// Each place that has some, with its fix.
pub fn strays(root: &Path) -> Vec<(String, String)> {
    let mut found = Vec::new();
    if let Err(error) = local_settings(root) {
        found.push((format!("{error:#}"), "correct it, then run `mewkit init`".to_owned()));
    }
    let own = settings_of(root);
    for stuck in calls::registrations(root, &own).0.iter().filter(|hook| !hook.is_removable()) {
        let why = if stuck.does_more { "in a command that does more" } else { "from outside the project" };
        let problem = format!("{} still runs MeowKit's {} {why}", stuck.settings.file.name, names([stuck]));
        found.push((problem, "take it out yourself".to_owned()));
    }
    let user = claude::SETUP.user_settings().filter(|user| own.iter().all(|it| it.file.path != user.path));
    if let Some(user) = user.and_then(|file| HookSettings::of(file, &claude::SETUP).ok()) {
        let names = names(&calls::registrations(root, [&user]).0);
        let problem = format!("{} still runs MeowKit's {names}", user.file.name);
        found.extend((!names.is_empty()).then(|| (problem, "take it out, unless another project needs it".to_owned())));
    }
    for folder in subfolders(root) {
        let (names, place) =
            (names(&calls::registrations(&folder, &settings_of(&folder)).0), paths::from_root(root, &folder));
        let problem = format!("Claude Code started in {place} runs MeowKit's hooks and not mewkit's: {names}");
        let fix =
            format!("write `{{}}` to {place}/{} to make it a project, then run `mewkit init` there", CONFIG_FILES[0]);
        found.extend((!names.is_empty()).then_some((problem, fix)));
    }
    found
}

pub fn settings_of(folder: &Path) -> Vec<HookSettings<'static>> {
    [claude::SETUP.open(folder), local_settings(folder)].into_iter().flatten().collect()
}

fn names<'a>(hooks: impl IntoIterator<Item = &'a Registration<'a>>) -> String {
    let scripts = hooks.into_iter().flat_map(|hook| &hook.calls).map(|call| call.script.as_str());
    Vec::from_iter(BTreeSet::from_iter(scripts)).join(", ")
}

/// The folders of this project that have a `.claude/` of their own: those near the root, and those above the caller.
fn subfolders(root: &Path) -> BTreeSet<PathBuf> {
    let near = ignore::WalkBuilder::new(root).max_depth(Some(DEEPEST)).require_git(false).build().flatten();
    let near =
        near.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir())).map(ignore::DirEntry::into_path);
    let here = env::current_dir().unwrap_or_default();
    let folders = near.chain(here.ancestors().map(Path::to_owned));
    folders.filter(|it| it != root && it.join(".claude").is_dir() && Project::around(it).root == root).collect()
}
