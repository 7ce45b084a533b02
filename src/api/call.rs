//! What a binding knows about the script that called it.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::{Watch, World, misuse};
use crate::{
    git::checkout::{Checkouts, Located},
    hook::{Event, Lane},
    project::{DATA_DIR, Project},
    system::{Lock, glob, paths},
};

#[derive(Clone)]
pub struct Call {
    pub project: Arc<Project>,
    pub world: Arc<World>,
    pub event: Arc<Event>,
    pub lane: Lane,
    pub permissions: Permissions,
    pub watch: Arc<Watch>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Permissions {
    pub exec: Allowed,
    pub write: Allowed,
    /// Whether its verdict may change a tool's input or output.
    pub rewrite: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Allowed {
    Any(bool),
    Only(Vec<String>),
}

impl Permissions {
    pub fn all() -> Permissions {
        Permissions { exec: Allowed::Any(true), write: Allowed::Any(true), rewrite: true }
    }

    pub fn is_empty(&self) -> bool {
        self.exec.describe().is_none() && self.write.describe().is_none() && !self.rewrite
    }
}

impl Default for Allowed {
    fn default() -> Allowed {
        Allowed::Any(false)
    }
}

impl Allowed {
    /// For people; `None` when nothing is allowed.
    pub fn describe(&self) -> Option<String> {
        match self {
            Allowed::Any(any) => any.then(|| "anything".to_owned()),
            Allowed::Only(list) => (!list.is_empty()).then(|| list.join(", ")),
        }
    }

    pub(super) fn covers(&self, subject: &str) -> bool {
        match self {
            Allowed::Any(any) => *any,
            Allowed::Only(list) => list.iter().any(|item| item == subject) || glob::matches(list, subject),
        }
    }
}

impl Call {
    /// A script's path made absolute. It starts at `event.root`, but `.meowkit/` is wherever the project keeps it.
    pub(super) fn path(&self, path: &str) -> PathBuf {
        match Path::new(path.trim_start_matches("./")).strip_prefix(DATA_DIR) {
            Ok(inside) => paths::normalize(&self.project.data(inside), ""),
            Err(_) => paths::normalize(&self.event.root, path),
        }
    }

    /// As `path`, for reading. State that an untrusted repository brings is not mewkit's, however it is named.
    pub(super) fn readable(&self, path: &str) -> anyhow::Result<PathBuf> {
        let file = self.path(path);
        let is_state =
            || file.ancestors().any(|it| it.ends_with(".meowkit/state")) && !file.starts_with(self.project.data(""));
        let is_shared = || file.starts_with(self.project.data_holders().1);
        anyhow::ensure!(self.project.is_trusted() || !is_state() || is_shared(), "the project is not trusted");
        Ok(file)
    }

    /// Where an absolute path lies in the project, whose shared data may be in no checkout of it.
    pub(super) fn locate(&self, file: PathBuf) -> Located {
        let (own, shared) = self.project.data_holders();
        let holder = [shared, own].into_iter().find(|holder| file.starts_with(holder.join(DATA_DIR)));
        Checkouts::of(holder.unwrap_or(&self.project.root)).locate(file)
    }

    /// Takes a lock that the supervisor can take back, for use around the script's own code.
    pub(super) fn hold<'a>(&'a self, name: &'a str) -> anyhow::Result<Held<'a>> {
        let nested = self.watch.held(name).is_some();
        if !nested {
            let lock = self.watch.paused(|| self.project.lock(name))?;
            self.watch.hold(name, lock);
        }
        Ok(Held { watch: &self.watch, name, nested })
    }

    /// Runs `work`, which starts `program`, off the script's clock. In a replay it ends the script as skipped instead.
    pub(super) fn outside<T>(&self, program: &str, work: impl FnOnce() -> T) -> mlua::Result<T> {
        if self.world.is_replay && !self.world.is_check {
            self.watch.skip(format!("would run {program}"));
            return Err(misuse("a replay starts no program"));
        }
        self.reading(work)
    }

    /// The same for a program that changes nothing, and so runs in a replay too.
    pub(super) fn reading<T>(&self, work: impl FnOnce() -> T) -> mlua::Result<T> {
        if self.watch.holds_a_lock() {
            return Err(misuse("a program cannot be started inside `update`, which holds a lock"));
        }
        let result = self.watch.paused(work);
        self.world.refresh();
        Ok(result)
    }
}

pub(super) struct Held<'a> {
    watch: &'a Watch,
    name: &'a str,
    nested: bool,
}

impl Held<'_> {
    /// The lock, for the length of one write.
    pub fn lock(&self) -> Arc<Lock> {
        self.watch.held(self.name).expect("a lock is only taken back from an abandoned thread")
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        if !self.nested {
            self.watch.release(self.name);
        }
    }
}
