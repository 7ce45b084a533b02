//! Git's settings, read from its files, since starting git takes as long as a whole hook call.

use std::{
    env,
    path::{Path, PathBuf},
};

use crate::text;

const MAX_INCLUDE_DEPTH: usize = 10;

pub struct Config<'a> {
    checkout: &'a Path,
    /// Weakest first.
    entries: Vec<Entry>,
}

struct Entry {
    /// Such as `core.excludesfile`, in lower case.
    key: String,
    value: String,
    /// It came through an `includeIf`.
    conditional: bool,
}

impl<'a> Config<'a> {
    /// The system's, the user's and the repository's settings.
    pub fn load(checkout: &'a Path, git_dir: Option<&Path>) -> Config<'a> {
        let system = variable("GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig".into());
        let system = Some(system).filter(|_| !env::var("GIT_CONFIG_NOSYSTEM").is_ok_and(|value| is_true(&value)));
        let users = match variable("GIT_CONFIG_GLOBAL") {
            Some(file) => [Some(file), None],
            None => [users_file("config"), env::home_dir().map(|home| home.join(".gitconfig"))],
        };
        let mut config = Config { checkout, entries: Vec::new() };
        for file in [system].into_iter().chain(users).chain([git_dir.map(|it| it.join("config"))]).flatten() {
            config.read(&file, 0, false);
        }
        config
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| is_true(&value))
    }

    pub fn path(&self, key: &str) -> Option<PathBuf> {
        Some(locate(self.checkout, &self.get(key)?))
    }

    fn get(&self, key: &str) -> Option<String> {
        let entry = self.entries.iter().rfind(|entry| entry.key == key)?;
        if !entry.conditional {
            return Some(entry.value.clone());
        }
        // Only git knows whether the condition holds.
        let value = super::read(self.checkout, &["config", "--get", key], None).ok()?;
        Some(String::from_utf8_lossy(&value).trim_end_matches('\n').to_owned())
    }

    fn read(&mut self, file: &Path, depth: usize, conditional: bool) {
        let Ok(Some(content)) = text::read(file) else { return };
        let mut section = String::new();
        for mut line in content.lines().map(str::trim) {
            if let Some((header, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
                (section, line) = (header.to_lowercase(), rest);
            }
            let (name, value) = line.split_once('=').unwrap_or((line, "true"));
            let (name, value) = (unquote(name).to_lowercase(), unquote(value));
            if name == "path" && section.starts_with("include") && depth < MAX_INCLUDE_DEPTH {
                let included = locate(file.parent().unwrap_or(file), &value);
                self.read(&included, depth + 1, conditional || section != "include");
            } else {
                self.entries.push(Entry { key: format!("{section}.{name}"), value, conditional });
            }
        }
    }
}

/// A file in the user's `~/.config/git`.
pub fn users_file(name: &str) -> Option<PathBuf> {
    Some(variable("XDG_CONFIG_HOME").or_else(|| Some(env::home_dir()?.join(".config")))?.join("git").join(name))
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn is_true(value: &str) -> bool {
    matches!(value.to_lowercase().as_str(), "true" | "yes" | "on" | "1")
}

fn locate(base: &Path, path: &str) -> PathBuf {
    path.strip_prefix("~/").and_then(|inside| Some(env::home_dir()?.join(inside))).unwrap_or_else(|| base.join(path))
}

/// A value without its quotes, backslashes and comment.
fn unquote(written: &str) -> String {
    let (mut value, mut quoted, mut characters) = (String::new(), false, written.chars());
    while let Some(character) = characters.next() {
        match character {
            '"' => quoted = !quoted,
            '#' | ';' if !quoted => break,
            '\\' => value.extend(characters.next()),
            _ => value.push(character),
        }
    }
    value.trim().to_owned()
}
