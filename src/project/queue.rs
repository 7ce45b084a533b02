//! Work that goes on after the hook call. A queue is a directory of requests, which one detached `mewkit work` takes in
//! turn; it ends when there are none. A request is `KEY.waiting`, then `KEY.running`, and may leave a `KEY.result`.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use serde::{Serialize, de::DeserializeOwned};

use super::Project;
use crate::{
    system::{Durability, detach, rename, write_atomic},
    text,
};

const QUEUES: &str = "state/queues";
const MOST_WAITING: usize = 64;
const LONGEST_WAIT: Duration = Duration::from_secs(600);
const KEPT_FOR: Duration = Duration::from_secs(86_400);

pub struct Queue<'a> {
    project: &'a Project,
    name: &'a str,
    directory: PathBuf,
}

impl<'a> Queue<'a> {
    pub fn named(project: &'a Project, name: &'a str) -> Queue<'a> {
        Queue { project, name, directory: project.data(QUEUES).join(short_hash(name)) }
    }

    /// Takes the place of a request with this key that has not begun.
    pub fn push(&self, key: &str, request: &impl Serialize) -> Result<()> {
        self.project.create_data_dir(&format!("{QUEUES}/{}", short_hash(self.name)))?;
        ensure!(self.files("waiting").len() < MOST_WAITING, "{MOST_WAITING} earlier runs are still waiting");
        let _ = fs::remove_file(self.file(key, "result"));
        write_atomic(&self.file(key, "waiting"), serde_json::to_vec(request)?, Durability::Process)?;
        self.wake()
    }

    pub fn is_busy_with(&self, key: &str) -> bool {
        // In the order of a request's life, so that none slips between the two looks.
        self.file(key, "waiting").exists() || self.file(key, "running").exists()
    }

    pub fn result<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        read(&self.file(key, "result"))
    }

    /// Starts the worker, unless it runs.
    pub fn wake(&self) -> Result<()> {
        let mut command = Command::new(env::current_exe()?);
        command.arg("work").args((!self.project.is_trusted()).then_some("--untrusted"));
        command.args(["--", self.name]).current_dir(&self.project.root);
        detach::once(command, &self.directory.join("lock")).map(drop).context("cannot start the background process")
    }

    /// The worker's whole life.
    pub fn work<T: DeserializeOwned, R: Serialize>(&self, carry_out: impl Fn(T) -> Option<R>) -> Result<()> {
        // Only a worker that was killed leaves one.
        self.files("running").iter().try_for_each(fs::remove_file)?;
        while let Some(waiting) = self.files("waiting").into_iter().max_by_key(|file| age(file)) {
            let running = waiting.with_extension("running");
            rename(&waiting, &running)?;
            if let Some(result) = read(&running).filter(|_| age(&running) < LONGEST_WAIT).and_then(&carry_out) {
                // A project that was deleted meanwhile must not be brought back.
                running.metadata()?;
                write_atomic(&waiting.with_extension("result"), serde_json::to_vec(&result)?, Durability::Process)?;
            }
            fs::remove_file(running)?;
        }
        for old in self.files("result").into_iter().chain(entries(&self.project.data(QUEUES))) {
            if age(&old) > KEPT_FOR {
                let _ = fs::remove_file(&old).or_else(|_| fs::remove_dir_all(&old));
            }
        }
        // A request that came just now found the lock taken, and started nobody.
        detach::release()?;
        if self.files("waiting").is_empty() { Ok(()) } else { self.wake() }
    }

    fn file(&self, key: &str, stage: &str) -> PathBuf {
        self.directory.join(short_hash(key)).with_extension(stage)
    }

    fn files(&self, stage: &str) -> Vec<PathBuf> {
        entries(&self.directory).filter(|file| file.extension().is_some_and(|it| it == stage)).collect()
    }
}

fn short_hash(name: &str) -> String {
    text::sha256(name)[..16].to_owned()
}

fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn age(path: &Path) -> Duration {
    path.metadata().and_then(|data| data.modified()).ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

fn read<T: DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}
