//! A call that reaches both the project's registration and the person's own. The project's marks the session, and the
//! person's then stands down. The mark lies outside the project, so that no repository can bring one.

use std::{
    fs,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Arrival;
use crate::{
    hook::{self, Lane},
    host::{self, Host},
    project::trust,
    system::{Durability, Lock, entry, write_atomic},
    text,
};

/// How long the person's hook waits, once a session, for the mark of a hook that was started beside it.
const PATIENCE: Duration = Duration::from_secs(2);
/// A session that outlives its mark is marked again.
const KEPT: Duration = Duration::from_secs(7 * 24 * 3600);
/// A host may give the person's hook both the start and the first prompt before it gives the project's either.
const MOST_HANDLED: usize = 2;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Mark {
    /// The host whose settings in the project hold a hook that has run.
    host: Option<String>,
    /// That hook has had a session's start that the person's has yet to see.
    starts: bool,
    /// The person's hook has given up waiting.
    waited: bool,
    /// Hashes of the latest calls that the person's hook had first, and handled as the project's would.
    handled: Vec<String>,
}

impl Arrival<'_> {
    /// Whether the other registration handles this call.
    pub(super) fn leaves_to_other_scope(&self) -> bool {
        let is_start = host::our_event(self.native_event) == hook::SESSION_START;
        let Ok(directory) = trust::marks() else { return false };
        if !self.is_users {
            return directory.exists() && self.mark(&directory, is_start).unwrap_or(false);
        }
        if is_start {
            prepare(&directory);
        }
        self.yields(&directory, is_start).unwrap_or(false)
    }

    /// For the project's hook. It stands down only for the very call that the person's hook has handled in full.
    fn mark(&self, directory: &Path, is_start: bool) -> Result<bool> {
        let Some(file) = self.mark_file(directory) else { return Ok(false) };
        let (mark, name, is_own) = (read(&file), self.registered.name(), self.registered == self.sender);
        if !is_start && mark.handled.is_empty() && mark.host.is_some_and(|host| host == name || !is_own) {
            return Ok(false);
        }
        let (hash, mut was_handled) = (self.hash(), false);
        update(&file, |mark| {
            was_handled = mark.handled.contains(&hash);
            mark.handled.retain(|other| *other != hash);
            mark.host = mark.host.take().filter(|_| !is_own && !is_start).or(Some(name.to_owned()));
            mark.starts |= is_start && !was_handled;
        })?;
        trust::note_handled(&self.project.root, false);
        Ok(was_handled)
    }

    /// For the person's hook.
    fn yields(&self, directory: &Path, is_start: bool) -> Result<bool> {
        let callers = self.callers_in_project();
        let Some(file) = self.mark_file(directory).filter(|file| !callers.is_empty() || file.exists()) else {
            return Ok(false);
        };
        // A session may be resumed without the project's hooks, so each start needs a mark of its own.
        let holds = |mark: &Mark| mark.host.is_some() && (mark.starts || !is_start);
        let (mut mark, is_trusted, began) = (read(&file), self.project.is_trusted(), Instant::now());
        // Without trust, this hook cannot do the work of the project's.
        let may_come = !callers.is_empty() && !self.sender.setup().site().runs_users_first;
        if !is_trusted && may_come && !holds(&mark) && (is_start || !mark.waited) {
            // First, since where nothing can be written every call would wait.
            mark = update(&file, |mark| mark.waited = true)?;
            while !holds(&mark) && began.elapsed() < PATIENCE {
                thread::sleep(Duration::from_millis(2));
                mark = read(&file);
            }
        }
        let arrive = |mark: &mut Mark| {
            let is_marked = holds(mark);
            (mark.host, mark.starts) = (mark.host.take().filter(|_| is_marked), false);
            if !is_marked && is_trusted && !callers.is_empty() {
                mark.handled.insert(0, self.hash());
                mark.handled.truncate(MOST_HANDLED);
            } else if !mark.handled.is_empty() {
                let hash = self.hash();
                mark.handled.retain(|other| *other != hash);
            }
        };
        let before = mark.clone();
        arrive(&mut mark);
        if mark != before {
            mark = update(&file, arrive)?;
        }
        // The last session is all that there is to go by. That is not enough for a guard to leave a prompt unjudged.
        let is_left = (is_start || self.lane == Lane::Run)
            && self.comes_before_any_mark()
            && !trust::is_handled_by_user(&self.project.root);
        Ok(is_left || callers.iter().any(|caller| mark.host.as_deref() == Some(caller.name())))
    }

    /// Whether this may be a session's opening, on a host that has yet to start the hook which is to do the work.
    pub fn comes_before_any_mark(&self) -> bool {
        self.sender.setup().site().runs_users_first
            && [hook::SESSION_START, hook::PROMPT].contains(&host::our_event(self.native_event))
            && !self.project.is_trusted()
            && !self.callers_in_project().is_empty()
    }

    /// Whether the project's hooks are known to run in this session.
    pub fn is_marked(&self) -> bool {
        let file = trust::marks().ok().and_then(|directory| self.mark_file(&directory));
        file.is_some_and(|file| read(&file).host.is_some())
    }

    /// The hosts whose settings in the project would bring this call to mewkit, if the sender runs them.
    fn callers_in_project(&self) -> Vec<Host> {
        let site = self.sender.setup().site();
        let directory = if site.finds_root { &self.project.root } else { self.start };
        let hosts = [self.sender].into_iter().chain(site.runs_foreign_hooks.then_some(Host::USUAL));
        hosts.filter(|host| host.setup().surely_calls(directory, self.lane, self.native_event)).collect()
    }

    fn hash(&self) -> String {
        text::sha256(format!("{} {}", self.native_event, self.payload))
    }

    fn mark_file(&self, directory: &Path) -> Option<PathBuf> {
        let session = self.session()?;
        let name = text::sha256(format!("{:?}", (self.sender.name(), self.start, session, self.lane.name())));
        Some(directory.join(&name[..32]))
    }
}

/// Creates the directory, without which the projects' hooks leave no marks, and drops the old ones.
fn prepare(directory: &Path) {
    let _ = entry::create_private_directory(directory);
    for file in fs::read_dir(directory).into_iter().flatten().flatten() {
        let written = file.metadata().and_then(|metadata| metadata.modified());
        if file.file_name() != "lock" && written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT)) {
            let _ = fs::remove_file(file.path());
        }
    }
}

fn read(file: &Path) -> Mark {
    fs::read(file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

fn update(file: &Path, change: impl FnOnce(&mut Mark)) -> Result<Mark> {
    let lock_file = file.with_file_name("lock");
    file.parent().map(entry::create_private_directory).transpose()?;
    let _lock = Lock::acquire(Lock::open(&lock_file)?, &lock_file)?;
    let mut mark = read(file);
    change(&mut mark);
    write_atomic(file, serde_json::to_vec(&mark)?, Durability::Process)?;
    Ok(mark)
}
