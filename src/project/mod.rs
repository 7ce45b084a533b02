//! The project that a call belongs to: its root, its settings and its data under `.meowkit/`.

pub mod layers;
pub mod packs;
pub mod queue;
pub mod settings;
pub mod state;
pub mod trust;
pub mod worktrees;

use std::{
    env, fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::{
    project::settings::Settings,
    system::{Durability, Lock, git_dir, paths, write_atomic},
};

/// The project's manifest and scripts, from the root. The same on every host.
pub const HOOKS_DIR: &str = ".claude/hooks";
pub const DATA_DIR: &str = ".meowkit";

pub const VERSION_CONTROL: [&str; 4] = [".git", ".jj", ".hg", ".sl"];
/// What under `.meowkit/` must outlive a worktree, and so is the main checkout's. The rest is about one checkout's work.
const SHARED: [&str; 8] = [
    ".env",
    "memory",
    "telemetry",
    "migrations",
    "state/approvals",
    "state/preferences.md",
    "state/locks",
    "state/migrate.lock",
];
const SELF_IGNORE: &str = "# Machine-local data.\n*\n!/config.json\n";

#[derive(Clone)]
pub struct Project {
    pub root: PathBuf,
    /// The root in the main checkout. It differs from `root` only in a linked worktree.
    pub main: PathBuf,
    pub settings: Settings,
    /// Where its data is kept while it is not trusted.
    pub outside: Option<trust::Outside>,
}

impl Project {
    /// The project around the working directory, as its hooks last saw it.
    pub fn here() -> Result<Project> {
        Project::as_last_seen(&working_directory()?)
    }

    /// The project around an absolute directory, as its hooks last saw it.
    pub fn as_last_seen(start: &Path) -> Result<Project> {
        if trust::is_handled_by_user(&roots(start).0) { Project::for_user(start) } else { Ok(Project::around(start)) }
    }

    /// The same, trusted or not, for the commands that are about the project's own files.
    pub fn here_in_full() -> Result<Project> {
        Ok(Project::around(&working_directory()?))
    }

    /// The project around an absolute directory.
    pub fn around(start: &Path) -> Project {
        let (root, main) = roots(start);
        Project { settings: Settings::load(&root, &main), root, main, outside: None }
    }

    /// The root whose manifest and scripts run: a worktree that has no manifest takes the main checkout's.
    pub fn hooks_root(&self) -> &Path {
        let has_manifest =
            |root: &Path| [layers::MANIFEST_FILE, packs::LOCK_FILE].iter().any(|file| root.join(file).exists());
        if self.root != self.main && !has_manifest(&self.root) && has_manifest(&self.main) {
            &self.main
        } else {
            &self.root
        }
    }

    /// The project at `hooks_root`, for the commands that change what runs here.
    pub fn hooks_owner(&self) -> Project {
        if self.hooks_root() == self.root { self.clone() } else { Project::around(&self.main) }
    }

    /// A path under `.meowkit/`. Nothing is created.
    pub fn data(&self, path: impl AsRef<Path>) -> PathBuf {
        let is_shared = SHARED.iter().any(|shared| path.as_ref().starts_with(shared));
        let (own, shared) = self.data_holders();
        if is_shared { shared } else { own }.join(DATA_DIR).join(path)
    }

    /// The directories that hold this checkout's `.meowkit/` and the main checkout's.
    pub fn data_holders(&self) -> (&Path, &Path) {
        self.outside.as_ref().map_or((&self.root, &self.main), |outside| (&outside.root, &outside.main))
    }

    /// `path` as messages show it: from the root when inside it.
    pub fn show(&self, path: &Path) -> String {
        paths::from_root(&self.root, path)
    }

    /// Takes the lock `state/locks/NAME.lock`, waiting at most five seconds for any one holder.
    pub fn lock(&self, name: &str) -> Result<Lock> {
        self.lock_file(&format!("locks/{name}.lock"))
    }

    /// Takes a lock by its path under `state/`.
    pub fn lock_file(&self, path: &str) -> Result<Lock> {
        let path = self.data(Path::new("state").join(path));
        if self.root != self.main {
            // The lock is the main checkout's, but what it covers may be this one's.
            self.create_data_dir("state/locks")?;
        }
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
        for root in [&self.root, &self.main].into_iter().filter(|_| self.is_trusted()) {
            // A project that has been deleted must not be brought back by its hooks.
            root.metadata().with_context(|| format!("cannot use {}", root.display()))?;
            let ignore_file = root.join(DATA_DIR).join(".gitignore");
            if !ignore_file.exists() {
                write_atomic(&ignore_file, SELF_IGNORE, Durability::Process)?;
            }
        }
        let directory = self.data(path);
        fs::create_dir_all(&directory).with_context(|| format!("cannot create {}", directory.display()))?;
        Ok(directory)
    }
}

fn working_directory() -> Result<PathBuf> {
    env::current_dir().context("the working directory is gone; change to the project and try again")
}

/// The root around `start`, and the same in the main checkout.
fn roots(start: &Path) -> (PathBuf, PathBuf) {
    let root = find_root(&paths::normalize(start, ""));
    let main = worktrees::main_root(&root);
    (root, main)
}

fn find_root(start: &Path) -> PathBuf {
    let marked = start.ancestors().find(|directory| !is_provider_dir(directory) && is_root(directory));
    let outside_provider = || start.ancestors().find(|directory| is_provider_dir(directory)).and_then(Path::parent);
    marked.or_else(outside_provider).unwrap_or(start).to_owned()
}

/// Ours, or any other hidden directory at the top of a project, as the hosts' are.
fn is_provider_dir(directory: &Path) -> bool {
    let name = directory.file_name().unwrap_or_default().to_string_lossy();
    let is_ours = name == DATA_DIR || Path::new(HOOKS_DIR).starts_with(&*name);
    name.starts_with('.') && (is_ours || directory.parent().is_some_and(is_root))
}

fn is_root(directory: &Path) -> bool {
    let has = |name: &str| directory.join(name).exists();
    let is_kept_in = |name| if name == ".git" { git_dir::is_top(directory) } else { has(name) };
    VERSION_CONTROL.into_iter().any(is_kept_in) || has(".meowkit.config.json") || (has("package.json") && has(DATA_DIR))
}
