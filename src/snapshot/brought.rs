//! What git did in a step: whether HEAD moved, which files it brought, and whose work it threw away.

use std::{
    collections::HashSet,
    fs::File,
    io::{BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Change, Key, Plan, State, Store, key_of, net, upwards};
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
    pub makes_stash: bool,
    pub applies_stash: bool,
    /// A merge was unfinished before it.
    pub is_in_merge: bool,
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

pub(super) fn is_merging(root: &Path) -> bool {
    let own = git::top(root).and_then(git_dir::own);
    own.is_some_and(|own| UNFINISHED.iter().any(|name| own.join(name).exists()))
}

/// The files that are as an unfinished merge wrote them, with its conflict markers. Git 2.38 and later keep that tree.
pub(super) fn as_merged(root: &Path) -> HashSet<PathBuf> {
    git::top(root).and_then(|top| git::unchanged_from(top, "AUTO_MERGE").ok()).into_iter().flatten().collect()
}

/// The commit that the repository at `top` was cloned at, if that was since `time`.
fn cloned_at(top: &Path, time: Timestamp) -> Option<String> {
    let log = File::open(git_dir::own(top)?.join("logs/HEAD")).ok()?;
    let made = log.metadata().and_then(|it| it.created().or_else(|_| it.modified())).ok()?;
    let first = (Timestamp::try_from(made).ok()? >= time).then(|| BufReader::new(log).lines().next()?.ok())??;
    Move::read(&first).filter(|_| first.contains("\tclone: ")).map(|it| it.to)
}

impl Move {
    fn read(line: &str) -> Option<Move> {
        let (ids, message) = line.split_once('\t').unwrap_or((line, ""));
        let mut ids = ids.split(' ').filter(|id| id.len() >= 40 && id.bytes().all(|it| it.is_ascii_hexdigit()));
        let (from, to) = (ids.next()?.to_owned(), ids.next()?.to_owned());
        (from != to).then_some(Move { from, to, is_commit: message.starts_with("commit") })
    }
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
        if !plan.is_broad {
            return Ok(());
        }
        let clones = self.settle_clones(step)?;
        let Some(top) = git::top(&self.root) else { return Ok(()) };
        let moves = self.moves_since(plan.reflog).unwrap_or_default();
        let has_moved = moves.iter().any(|it| !it.is_commit);
        if !has_moved && plan.git.is_none() {
            return Ok(());
        }
        let git = plan.git.clone().unwrap_or_else(|| Git { written: plan.named.clone(), ..Git::default() });
        let changes = self.changes_of_step(step)?;
        let applies_older_stash = git.applies_stash && !self.only_brings_back(step, &changes)?;
        if has_moved || applies_older_stash || (git.merges && is_merging(&self.root)) {
            self.execute("UPDATE steps SET head_moved = 1 WHERE id = ?", [step])?;
        }
        let edits = changes.iter().filter(|change| change.is_edit).map(|change| &change.path);
        let edits = edits.filter(|path| !upwards(path).any(|above| clones.contains(above)));
        let (mut edited, written) = (HashSet::new(), HashSet::<_>::from_iter(git.written.iter().map(Vec::as_slice)));
        if !git.is_alone && edits.clone().next().is_some() {
            edited = self.not_from_git(top, &git, &moves);
        }
        for path in edits.filter(|path| !edited.contains(*path) && !upwards(path).any(|it| written.contains(it))) {
            self.disown(step, path)?;
        }
        Ok(())
    }

    /// Whether a step only brought back what its turn had stashed before.
    fn only_brings_back(&self, step: i64, changes: &[Change]) -> Result<bool> {
        let stashes = "step IN (SELECT id FROM steps WHERE turn = (SELECT turn FROM steps WHERE id = ?1) AND id < ?1
                       AND plan ->> '$.git.makes_stash')";
        let held = |path: &Key, state: Option<State>| (path.clone(), state.map(|it| it.hash));
        let earlier =
            HashSet::<_>::from_iter(self.changes_where(stashes, [step])?.iter().map(|it| held(&it.path, it.before)));
        Ok(changes.iter().all(|it| earlier.contains(&held(&it.path, it.after))))
    }

    /// What a repository that the step cloned came with is no edit. Returns those repositories.
    fn settle_clones(&self, step: i64) -> Result<HashSet<Key>> {
        let edits =
            self.rows("SELECT path FROM changes WHERE step = ? AND is_edit", [step], |row| row.get::<_, Key>(0))?;
        let directories: HashSet<&[u8]> = edits.iter().flat_map(|path| upwards(path).skip(1)).collect();
        let mut clones = HashSet::new();
        for directory in directories.into_iter().filter(|it| !it.is_empty() && git_dir::is_top(&self.file(it))) {
            let top = self.file(directory);
            let commit = self.step(step)?.and_then(|step| cloned_at(&top, step.time));
            let Some(brought) = commit.and_then(|commit| git::unchanged_from(&top, &commit).ok()) else { continue };
            for file in brought {
                self.disown(step, &key_of(file.strip_prefix(&self.root)?))?;
            }
            clones.insert(directory.to_vec());
        }
        Ok(clones)
    }

    fn disown(&self, step: i64, path: &Key) -> Result<()> {
        self.execute("UPDATE changes SET is_edit = 0 WHERE path = ? AND +step = ?", params![path, step]).map(drop)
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
        let merged = (git.merges && is_merging(&self.root)).then(|| names(&["diff", "--cached"], &[]));
        let status = git.stages_alone.then(|| git::status(top, false).ok()).flatten().unwrap_or_default();
        let staged =
            status.changes.into_iter().filter(|it| it.staged && !it.unstaged).filter_map(|it| key(top.join(it.path)));
        &own - &stashed.chain(merged.into_iter().flatten()).chain(staged).collect()
    }

    pub(super) fn in_git_dir(&self, path: &str) -> Option<PathBuf> {
        Some(git_dir::own(git::top(&self.root)?)?.join(path))
    }

    fn moves_since(&self, offset: u64) -> Option<Vec<Move>> {
        let (mut log, mut added) = (File::open(self.in_git_dir("logs/HEAD")?).ok()?, Vec::new());
        log.seek(SeekFrom::Start(offset)).and_then(|_| log.read_to_end(&mut added)).ok()?;
        Some(String::from_utf8_lossy(&added).lines().filter_map(Move::read).collect())
    }

    /// The saved files in which a step threw away uncommitted work that no agent had made.
    pub fn discarded_in(&self, step: i64) -> Result<Vec<Key>> {
        let Plan { uncommitted, git, .. } = self.plan(step)?;
        let (uncommitted, git) = (HashSet::<Key>::from_iter(uncommitted), git.unwrap_or_default());
        let changes = if uncommitted.is_empty() { Vec::new() } else { net(self.changes_of_step(step)?) };
        let moved: HashSet<_> = changes.iter().filter_map(|change| Some(change.after?.hash)).collect();
        let mut lost = Vec::new();
        for change in changes.iter().filter(|change| uncommitted.contains(&change.path)) {
            let is_saved =
                change.before.is_some_and(|it| it.unsaved.is_none() && it.size > 0 && !moved.contains(&it.hash));
            if is_saved
                && (change.after.is_none() || !change.is_edit)
                && !self.is_agents_own(change, git.is_in_merge)?
            {
                lost.push(change.path.clone());
            }
        }
        // Git carries uncommitted work along to another commit, as with `--autostash`.
        if !lost.is_empty() && (git.applies_stash || self.step(step)?.is_some_and(|step| step.head_moved)) {
            let still = git::uncommitted(&self.root, false, &[]).unwrap_or_default();
            let still: HashSet<_> = still.iter().filter_map(|(file, _)| self.key(file)).collect();
            lost.retain(|path| !still.contains(path));
        }
        Ok(lost)
    }

    /// Whether calls alone lead from what the file is again, from nothing or from the unfinished merge, to what `loss` threw
    /// away.
    fn is_agents_own(&self, loss: &Change, mut is_in_merge: bool) -> Result<bool> {
        let by_calls = "path = ? AND step != ? AND step IN (SELECT id FROM steps WHERE turn NOTNULL)";
        let (mut state, mut is_stashed) = (loss.before, false);
        for earlier in self.changes_where(by_calls, params![loss.path, loss.step])?.iter().rev() {
            if earlier.after != state {
                if is_stashed {
                    continue;
                }
                break;
            }
            // What comes out of a stash is the work of whoever made it before it went in.
            let git = self.plan(earlier.step)?.git.unwrap_or_default();
            is_stashed = git.applies_stash;
            if is_stashed {
                continue;
            }
            state = earlier.before;
            is_in_merge &= !earlier.shared;
            // Git merges into no file that has uncommitted work.
            let began_merge = is_in_merge && git.merges;
            if state.is_none() || state == loss.after || loss.after.is_none() || began_merge {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
