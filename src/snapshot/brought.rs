//! What git did in a step: whether HEAD moved, which files it brought, and whose work it threw away.

use std::{
    collections::HashSet,
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use anyhow::Result;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Change, Key, Plan, Store, key_of, net, upwards};
use crate::{
    git,
    system::{entry, git_dir},
};

/// While one of these exists, the index holds what git has merged so far.
const UNFINISHED: [&str; 4] = ["MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"];

/// Of a line in which git rewrites files.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Git {
    /// Nothing else in the line changes any.
    pub is_alone: bool,
    /// Whatever the line puts in the index, git brought.
    pub stages_alone: bool,
    pub merges: bool,
    pub applies_stash: bool,
    /// The latest stash, before it is applied.
    pub stash: Option<String>,
    /// What the line's other commands name.
    pub written: Vec<Key>,
}

/// A line of HEAD's reflog that took it to another commit.
struct Move {
    from: String,
    to: String,
    is_commit: bool,
}

impl Store {
    /// Notes where git stands before a step.
    pub(super) fn mark_git(&self, plan: &mut Plan) {
        let log = self.in_git_dir("logs/HEAD").filter(|_| plan.is_broad);
        plan.reflog = log.and_then(|log| log.metadata().ok()).map_or(0, |log| log.len());
        if let Some(git) = plan.git.as_mut().filter(|git| git.applies_stash) {
            let id = git::read(&self.root, &["rev-parse", "--verify", "refs/stash"], None).ok();
            git.stash = id.map(|id| String::from_utf8_lossy(&id).trim().to_owned());
        }
    }

    /// After a step: notes whether it moved HEAD, and that what git brought is no edit.
    pub(super) fn settle_git(&self, step: i64, plan: &Plan) -> Result<()> {
        let Some(top) = git::top(&self.root).filter(|_| plan.is_broad) else { return Ok(()) };
        let moves = self.moves_since(plan.reflog).unwrap_or_default();
        let has_moved = moves.iter().any(|it| !it.is_commit);
        if !has_moved && plan.git.is_none() {
            return Ok(());
        }
        let git = plan.git.clone().unwrap_or_else(|| Git { written: plan.named.clone(), ..Git::default() });
        let changes = self.changes_of_step(step)?;
        if has_moved || git.applies_stash || (git.merges && self.is_merging()) {
            self.execute("UPDATE steps SET head_moved = 1 WHERE id = ?", [step])?;
        }
        let edits = changes.iter().filter(|change| change.is_edit).map(|change| &change.path);
        let (mut edited, written) = (HashSet::new(), HashSet::<_>::from_iter(git.written.iter().map(Vec::as_slice)));
        if !git.is_alone && edits.clone().next().is_some() {
            edited = self.not_from_git(top, &git, &moves);
        }
        for path in edits.filter(|path| !edited.contains(*path) && !upwards(path).any(|it| written.contains(it))) {
            self.execute("UPDATE changes SET is_edit = 0 WHERE path = ? AND +step = ?", params![path, step])?;
        }
        Ok(())
    }

    /// What is uncommitted now or was committed in the step, but for what git staged, or a stash or merge left.
    fn not_from_git(&self, top: &Path, git: &Git, moves: &[Move]) -> HashSet<Key> {
        let key = |file: PathBuf| file.strip_prefix(&self.root).ok().map(key_of);
        let names = |command: &[&str], revisions: &[&str]| -> Vec<Key> {
            let args = [command, &["--name-only", "--no-renames", "-z"], revisions].concat();
            let listed = git::read(top, &args, None).unwrap_or_default();
            listed.split(|byte| *byte == 0).filter_map(|path| key(top.join(entry::path_from(path)))).collect()
        };
        let uncommitted = git::uncommitted(top, true, &[]).unwrap_or_default();
        let mut own: HashSet<Key> = uncommitted.into_iter().filter_map(|(file, _)| key(file)).collect();
        own.extend(
            moves.iter().filter(|it| it.is_commit).flat_map(|it| names(&["diff-tree", "-r"], &[&it.from, &it.to])),
        );
        let stashed = git.stash.iter().flat_map(|stash| names(&["stash", "show", "--include-untracked"], &[stash]));
        let merged = (git.merges && self.is_merging()).then(|| names(&["diff", "--cached"], &[]));
        let status = git.stages_alone.then(|| git::status(top, false).ok()).flatten().unwrap_or_default();
        let staged =
            status.changes.into_iter().filter(|it| it.staged && !it.unstaged).filter_map(|it| key(top.join(it.path)));
        &own - &stashed.chain(merged.into_iter().flatten()).chain(staged).collect()
    }

    pub(super) fn in_git_dir(&self, path: &str) -> Option<PathBuf> {
        Some(git_dir::own(git::top(&self.root)?)?.join(path))
    }

    fn is_merging(&self) -> bool {
        UNFINISHED.iter().any(|name| self.in_git_dir(name).is_some_and(|file| file.exists()))
    }

    fn moves_since(&self, offset: u64) -> Option<Vec<Move>> {
        let (mut log, mut added) = (File::open(self.in_git_dir("logs/HEAD")?).ok()?, Vec::new());
        log.seek(SeekFrom::Start(offset)).and_then(|_| log.read_to_end(&mut added)).ok()?;
        let read = |line: &str| {
            let (ids, message) = line.split_once('\t').unwrap_or((line, ""));
            let mut ids = ids.split(' ').filter(|id| id.len() >= 40 && id.bytes().all(|it| it.is_ascii_hexdigit()));
            let (from, to) = (ids.next()?.to_owned(), ids.next()?.to_owned());
            (from != to).then_some(Move { from, to, is_commit: message.starts_with("commit") })
        };
        Some(String::from_utf8_lossy(&added).lines().filter_map(read).collect())
    }

    /// The saved files in which a step threw away uncommitted work that no agent had made.
    pub fn discarded_in(&self, step: i64) -> Result<Vec<Key>> {
        let uncommitted: HashSet<Key> = self.plan(step)?.uncommitted.into_iter().collect();
        let changes = if uncommitted.is_empty() { Vec::new() } else { net(self.changes_of_step(step)?) };
        let moved: HashSet<_> = changes.iter().filter_map(|change| Some(change.after?.hash)).collect();
        let mut lost = Vec::new();
        for change in changes.iter().filter(|change| uncommitted.contains(&change.path)) {
            let is_saved =
                change.before.is_some_and(|it| it.unsaved.is_none() && it.size > 0 && !moved.contains(&it.hash));
            if is_saved && (change.after.is_none() || !change.is_edit) && !self.is_agents_own(change)? {
                lost.push(change.path.clone());
            }
        }
        // Git carries uncommitted work along to another commit, as with `--autostash`.
        if !lost.is_empty() && self.step(step)?.is_some_and(|step| step.head_moved) {
            let still = git::uncommitted(&self.root, false, &[]).unwrap_or_default();
            let still: HashSet<_> = still.iter().filter_map(|(file, _)| self.key(file)).collect();
            lost.retain(|path| !still.contains(path));
        }
        Ok(lost)
    }

    /// Whether calls alone lead from what the file is again, or from nothing, to what `loss` threw away.
    fn is_agents_own(&self, loss: &Change) -> Result<bool> {
        let by_calls = "path = ? AND step != ? AND step IN (SELECT id FROM steps WHERE turn NOTNULL)";
        let mut state = loss.before;
        for earlier in self.changes_where(by_calls, params![loss.path, loss.step])?.iter().rev() {
            if earlier.after != state {
                break;
            }
            state = earlier.before;
            if state.is_none() || state == loss.after || loss.after.is_none() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
