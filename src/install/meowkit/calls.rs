//! Finds MeowKit's scripts in hook commands, however the shell is asked to run them.

use std::{
    env,
    path::{Path, PathBuf},
};

use super::kit;
use crate::{
    host::common::registration::{Hook, HookSettings},
    shell,
    system::paths,
};

const INTERPRETERS: [&str; 9] = ["bash", "sh", "zsh", "dash", "source", ".", "node", "nodejs", "bun"];
/// Programs that only prepare or guard a call. The empty one is a bare redirect.
const SCAFFOLDING: [&str; 16] = [
    "", ":", "[", "[[", "cd", "command", "exit", "export", "popd", "pushd", "set", "test", "true", "type", "unset",
    "which",
];

/// One hook that runs MeowKit's scripts.
pub struct Registration<'a> {
    pub settings: &'a HookSettings<'a>,
    pub hook: Hook,
    pub calls: Vec<Call>,
    /// Its command also runs something else, which would go with it.
    pub does_more: bool,
}

pub struct Call {
    pub directory: PathBuf,
    pub script: String,
    pub arguments: Vec<String>,
    /// The script is not the project's, so other projects may rely on it.
    pub is_outside: bool,
}

impl Registration<'_> {
    pub fn is_removable(&self) -> bool {
        !self.does_more && self.calls.iter().all(|call| !call.is_outside)
    }
}

/// The hooks that run a script which mewkit covers, and apart from them the scripts that only have such a name.
pub fn registrations<'a>(
    root: &Path,
    files: impl IntoIterator<Item = &'a HookSettings<'a>>,
) -> (Vec<Registration<'a>>, Vec<PathBuf>) {
    let hooks = files.into_iter().flat_map(|settings| settings.hooks().into_iter().map(move |hook| (settings, hook)));
    let mut found = Vec::from_iter(hooks.map(|(settings, hook)| read(root, settings, hook)));
    // Outside the project, a script that cannot be seen proves nothing.
    let inside = found.iter().flat_map(|hook| &hook.calls).filter(|call| !call.is_outside);
    let inside = Vec::from_iter(inside.map(|call| (call.directory.clone(), call.script.clone())));
    let mut namesakes = Vec::new();
    for Registration { calls, does_more, .. } in &mut found {
        calls.retain(|call| {
            let beside = inside.iter().filter(|(directory, _)| *directory == call.directory);
            let is_kit = kit::is_in(root, &call.directory, &Vec::from_iter(beside.map(|(_, script)| script.as_str())));
            let is_covered = call.script == kit::DISPATCHER || kit::COVERED_SCRIPTS.contains(&call.script.as_str());
            namesakes.extend((is_covered && !is_kit).then(|| call.directory.join(&call.script)));
            *does_more |= !(is_covered && is_kit);
            is_covered && is_kit
        });
    }
    found.retain(|hook| !hook.calls.is_empty());
    (found, namesakes)
}

/// Lists every call of a script that has one of MeowKit's names.
fn read<'a>(root: &Path, settings: &'a HookSettings, hook: Hook) -> Registration<'a> {
    // Stands in for the real root, whose spaces would split a variable that is not quoted.
    const ROOT: &str = "/project-root";
    let home = env::home_dir();
    let line = hook.command.replace("$(git rev-parse --show-toplevel)", ROOT).replace("%CLAUDE_PROJECT_DIR%", ROOT);
    let script = shell::parse(&format!("CLAUDE_PROJECT_DIR={ROOT}\n{line}"), &shell::Start::at(Path::new(ROOT)));
    let (mut calls, mut does_more) = (Vec::new(), script.opaque);
    for command in script.commands.iter().filter(|command| !SCAFFOLDING.contains(&command.program.as_str())) {
        let words =
            Vec::from_iter([&command.called_as].into_iter().chain(&command.args).map(|it| it.replace('\\', "/")));
        let Some(at) = words.iter().position(|word| word.rsplit('/').next().is_some_and(kit::has_script)) else {
            does_more = true;
            continue;
        };
        let is_option = |word: &String| word.starts_with('-') || !word.contains(['/', '.']);
        does_more |=
            at > 0 && !(INTERPRETERS.contains(&command.program.as_str()) && words[1..at].iter().all(is_option));

        let written = paths::normalize(&command.cwd, &words[at]);
        let file = written.strip_prefix(ROOT).map_or_else(|_| written.clone(), |inside| root.join(inside));
        let directory = file.parent().unwrap_or(root).to_owned();
        let is_users = home.as_ref().is_some_and(|home| home != root && directory.starts_with(home.join(".claude")));
        let in_project =
            directory.strip_prefix(root).is_ok_and(|path| !path.to_string_lossy().contains(['$', '`', '%']));
        let script = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        calls.push(Call {
            directory,
            script,
            arguments: words[at + 1..].to_vec(),
            is_outside: is_users || !in_project,
        });
    }
    Registration { settings, hook, calls, does_more }
}
