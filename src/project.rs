//! The project that a call belongs to: its root, its settings and its data under `.meowkit/`.

use std::{
    env, fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::{
    paths,
    settings::Settings,
    store::{Durability, Lock, write_atomic},
};

/// The project's manifest and scripts, from the root. The same on every host.
pub const HOOKS_DIR: &str = ".claude/hooks";
pub const DATA_DIR: &str = ".meowkit";

const VERSION_CONTROL: [&str; 4] = [".git", ".jj", ".hg", ".sl"];
const PROVIDER_DIRS: [&str; 6] = [".claude", ".codex", ".gemini", ".cursor", ".opencode", DATA_DIR];
const SELF_IGNORE: &str = "# Machine-local data.\n*\n!/config.json\n";

#[derive(Clone)]
pub struct Project {
    pub root: PathBuf,
    pub settings: Settings,
}

impl Project {
    /// The project around the working directory.
    pub fn here() -> Result<Project> {
        let start = env::current_dir().context("the working directory is gone; change to the project and try again")?;
        Ok(Project::around(&start))
    }

    /// The project around an absolute directory.
    pub fn around(start: &Path) -> Project {
        let root = find_root(&paths::normalize(start, ""));
        Project { settings: Settings::load(&root), root }
    }

    /// A path under `.meowkit/`. Nothing is created.
    pub fn data(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(DATA_DIR).join(path)
    }

    /// `path` as messages show it: from the root when inside it.
    pub fn show(&self, path: &Path) -> String {
        paths::from_root(&self.root, path)
    }

    /// Takes the lock `state/locks/NAME.lock`, waiting at most five seconds.
    pub fn lock(&self, name: &str) -> Result<Lock> {
        self.lock_file(&format!("locks/{name}.lock"))
    }

    /// Takes a lock by its path under `state/`.
    pub fn lock_file(&self, path: &str) -> Result<Lock> {
        let path = self.data("state").join(path);
        let file = match Lock::open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.create_data_dir("state/locks")?;
                Lock::open(&path)
            }
            opened => opened,
        };
        Lock::acquire(file.with_context(|| format!("cannot write {}", path.display()))?, &path)
    }

    /// Creates a directory under `.meowkit/`, which ignores itself in git from its first use.
    pub fn create_data_dir(&self, path: &str) -> Result<PathBuf> {
        let (directory, ignore_file) = (self.data(path), self.data(".gitignore"));
        // A project that has been deleted must not be brought back by its hooks.
        self.root.metadata().with_context(|| format!("cannot use {}", self.root.display()))?;
        if !ignore_file.exists() {
            write_atomic(&ignore_file, SELF_IGNORE, Durability::Process)?;
        }
        fs::create_dir_all(&directory).with_context(|| format!("cannot create {}", directory.display()))?;
        Ok(directory)
    }
}

fn find_root(start: &Path) -> PathBuf {
    let marked = start.ancestors().find(|directory| !is_provider_dir(directory) && is_root(directory));
    let outside_provider = || start.ancestors().find(|directory| is_provider_dir(directory)).and_then(Path::parent);
    marked.or_else(outside_provider).unwrap_or(start).to_owned()
}

fn is_provider_dir(directory: &Path) -> bool {
    directory.file_name().is_some_and(|name| PROVIDER_DIRS.iter().any(|provider| name == *provider))
}

fn is_root(directory: &Path) -> bool {
    let has = |name: &str| directory.join(name).exists();
    VERSION_CONTROL.into_iter().any(has) || has(".meowkit.config.json") || (has("package.json") && has(DATA_DIR))
}
