//! The settings files that a host merges: the project's, and the user's own.

use std::{
    env,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{Hook, JsonHooks, json_file::JsonFile};
use crate::host::setup::Variable;

#[derive(Clone, Copy)]
pub struct UserDirectory {
    /// From the home directory.
    pub usual: &'static str,
    /// The variable that moves it, and what is appended to that.
    pub moved: (&'static str, &'static str),
}

impl UserDirectory {
    /// Where it is, and how a message names that place.
    pub fn find(&self) -> Option<(PathBuf, String)> {
        let Some(mut moved) = env::var_os(self.moved.0).filter(|value| !value.is_empty()) else {
            return Some((env::home_dir()?.join(self.usual), format!("~/{}", self.usual)));
        };
        moved.push(self.moved.1);
        Some((moved.clone().into(), moved.to_string_lossy().into_owned()))
    }
}

impl JsonHooks {
    /// The name and content of each JSON settings file that the host reads for this project, strongest first.
    pub fn layers(&self, root: &Path) -> Vec<(String, Value)> {
        let of_project = self.site.other_files.iter().chain([&self.site.file]).flat_map(|it| JsonFile::open(root, it));
        of_project.chain(self.user_settings()).map(|file| (file.name.clone(), file.value())).collect()
    }

    /// The user's twin of the project's settings file, if it can be read.
    pub fn user_settings(&self) -> Option<JsonFile> {
        let ((directory, shown), (_, name)) = (self.user_directory.find()?, self.site.file.split_once('/')?);
        let mut file = JsonFile::open(&directory, name).ok()?;
        file.name = format!("{shown}/{name}");
        Some(file)
    }
}

/// What the settings add to the environment of `hook`, weakest first.
pub(super) fn environment(root: &Path, format: &JsonHooks, hook: &Hook) -> Vec<Variable> {
    let mut variables = Vec::new();
    for (file, holder) in (format.environment)(root, hook).iter().rev() {
        for (name, value) in holder["env"].as_object().into_iter().flatten() {
            let value = value.as_str().map_or_else(|| value.to_string(), String::from);
            variables.push(Variable { name: name.clone(), value, file: file.clone() });
        }
    }
    variables
}
