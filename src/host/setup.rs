//! How mewkit gets into a host, and how to tell that it is in.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use crate::hook::Lane;

/// Nothing here writes: `install` gathers the new texts, and makes all changes or none.
pub trait Setup: Sync {
    fn site(&self) -> &Site;
    /// The same for the person's own settings. `None` without a home directory.
    fn of_user(&self) -> Option<UserSetup>;
    /// mewkit's hooks in the project.
    fn registered(&self, root: &Path) -> Result<Vec<Registered>>;
    /// Whether each such event reaches this lane, if the host runs the file at all. Only hooks as mewkit writes them
    /// count, since a guard stands down on the strength of this.
    fn surely_calls(&self, root: &Path, lane: Lane, native_event: &str) -> bool;
    /// The text of the site's file with each of `hooks` in it once. `None` if it is so already.
    fn register(&self, root: &Path, hooks: &[(Lane, String)]) -> Result<Option<String>>;
    /// The text of that file without mewkit's hooks. `None` if nothing is left of it.
    fn unregister(&self, root: &Path) -> Result<Option<String>>;
    /// Whether those two drop something that a person wrote, which can happen only in a file that is all mewkit's.
    fn would_lose_edits(&self, _root: &Path) -> bool {
        false
    }
    /// What makes the host ignore hooks that are correctly registered.
    fn obstacles(&self, root: &Path) -> Vec<Obstacle>;
    /// The reason for which the registered guard refuses this shell call, if it does. The call is not run.
    fn probe(&self, root: &Path, shell_call: &str) -> Result<Option<String>>;
    /// What the host's settings add to the guard's environment, weakest first.
    fn variables(&self, root: &Path) -> Vec<Variable>;
    /// What else `doctor` should know, once the guard is registered.
    fn checks(&self, root: &Path) -> Vec<Check>;
}

pub struct UserSetup {
    /// What `setup` takes for its root.
    pub directory: PathBuf,
    /// That directory, for messages.
    pub shown: String,
    pub setup: Box<dyn Setup>,
}

impl UserSetup {
    /// The file that holds the hooks, for messages.
    pub fn name(&self) -> String {
        format!("{}/{}", self.shown, self.setup.site().file)
    }
}

#[derive(Clone, Copy)]
pub struct Site {
    /// Holds a project's hooks. From the root.
    pub file: &'static str,
    /// It is the person's own file, so its hooks say `--user`.
    pub is_users: bool,
    /// Other files that show that a project uses the host.
    pub other_files: &'static [&'static str],
    /// Its events that some host lacks, by our name. One that no host lists is registered everywhere.
    pub own_events: &'static [&'static str],
    /// Whether it loads the root's hooks when started in a subdirectory.
    pub finds_root: bool,
    /// Whether it also runs the hooks in another host's settings, so that one call can arrive twice.
    pub runs_foreign_hooks: bool,
    /// Whether it waits for the person's hook before it starts the project's.
    pub runs_users_first: bool,
    /// What to do after `init`.
    pub advice: &'static str,
    /// What to do when `init` has changed hooks that were there.
    pub advice_on_change: Option<&'static str>,
}

pub struct Registered {
    pub lane: Lane,
    /// By our name.
    pub event: String,
    /// A matcher or a condition keeps it from some calls.
    pub narrowed: bool,
    /// What keeps it from working. Each follows "the hook ...".
    pub defects: Vec<&'static str>,
}

/// The defect of a hook whose code an earlier version wrote.
pub const OUTDATED: &str = "is from an older mewkit";

/// A problem and its fix.
pub type Obstacle = (String, String);

pub struct Variable {
    pub name: String,
    pub value: String,
    pub file: String,
}

/// One line of `doctor`.
#[derive(Serialize)]
pub struct Check {
    /// What was checked: a host's name, `program`, `trust`, `git`, `handlers`, `settings`, `checkers`, `memory` or `state`.
    pub name: &'static str,
    pub status: Status,
    pub message: String,
    pub fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Warn,
    Fail,
}

impl Check {
    pub fn pass(name: &'static str, message: impl Into<String>) -> Check {
        Check { name, status: Status::Pass, message: message.into(), fix: None }
    }

    pub fn warn(name: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Check {
        Check { status: Status::Warn, ..Check::fail(name, message, fix) }
    }

    pub fn fail(name: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Check {
        Check { name, status: Status::Fail, message: message.into(), fix: Some(fix.into()) }
    }
}
