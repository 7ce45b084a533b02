//! Reads a git repository without taking any lock that could fail the agent's own commit.

pub mod checkout;
mod config;
pub mod diff;
pub mod gitignore;
mod pattern;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use serde::Serialize;

pub use crate::system::git_dir::top;
use crate::{
    system::{entry, process},
    text,
};

const LIMITS: process::Limits = process::Limits { timeout: Duration::from_secs(10), output_bytes: 64 << 20 };

#[derive(Default, Serialize)]
pub struct Status {
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub head: Option<String>,
    pub changes: Vec<Change>,
}

#[derive(Serialize)]
pub struct Change {
    pub path: String,
    pub staged: bool,
    pub unstaged: bool,
    pub untracked: bool,
}

static IS_DISTRUSTED: AtomicBool = AtomicBool::new(false);

/// From now on, git takes no directory of a clone for a bare repository, whose config could name programs to run.
pub fn distrust() {
    IS_DISTRUSTED.store(true, Ordering::Relaxed);
}

/// The standard output of a git command that succeeds.
pub fn read(directory: &Path, args: &[impl AsRef<str>], input: Option<Vec<u8>>) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    // `git diff` would otherwise lock the index to refresh it, whatever the first flag says.
    command.args(["--no-optional-locks", "-c", "diff.autoRefreshIndex=false", "-c", "core.quotePath=false"]);
    if IS_DISTRUSTED.load(Ordering::Relaxed) {
        command.args(["-c", "safe.bareRepository=explicit", "-c", "core.fsmonitor=false"]);
    }
    command.args(["-c", "log.showSignature=false"]);
    command.args(args.iter().map(AsRef::as_ref)).current_dir(directory);
    let finished = process::run(command, input, &LIMITS).context("cannot run git")?;
    match finished.code {
        Some(0) if finished.truncated => bail!("git printed more than {} MiB", LIMITS.output_bytes >> 20),
        Some(0) => Ok(finished.stdout),
        _ if finished.timed_out => bail!("git took longer than {} s", LIMITS.timeout.as_secs()),
        _ => bail!("git failed: {}", text::one_line(&String::from_utf8_lossy(&finished.stderr), 200)),
    }
}

/// With `every_file`, an untracked directory is listed file by file.
pub fn status(directory: &Path, every_file: bool) -> Result<Status> {
    let untracked = if every_file { "-uall" } else { "-unormal" };
    let args = ["status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "-z", untracked];
    let mut status = Status::default();
    for record in String::from_utf8_lossy(&read(directory, &args, None)?).split('\0') {
        let named = |prefix| record.strip_prefix(prefix).filter(|name| !name.starts_with('(')).map(str::to_owned);
        status.head = status.head.or_else(|| named("# branch.oid "));
        status.branch = status.branch.or_else(|| named("# branch.head "));
        status.changes.extend(change(record));
    }
    Ok(status)
}

/// The files around `directory` that differ from the last commit, each with whether it is tracked.
pub fn uncommitted(directory: &Path, untracked: bool, pathspecs: &[String]) -> Result<Vec<(PathBuf, bool)>> {
    let top = top(directory).context("it is in no repository")?;
    let options = ["status", "--porcelain", "--no-renames", "-z", if untracked { "-uall" } else { "-uno" }, "--"];
    let args: Vec<&str> = options.into_iter().chain(pathspecs.iter().map(String::as_str)).collect();
    let file = |record: &[u8]| Some((top.join(entry::path_from(record.get(3..)?)), record[0] != b'?'));
    Ok(read(directory, &args, None)?.split(|byte| *byte == 0).filter_map(file).collect())
}

/// The files of a commit or a tree that the checkout at `top` holds unchanged.
pub fn unchanged_from(top: &Path, revision: &str) -> Result<Vec<PathBuf>> {
    // A list of names alone would also have the files that were only touched.
    let counts = read(top, &["diff", "--numstat", "--no-renames", "--no-textconv", "-z", revision, "--"], None)?;
    let counts = counts.split(|byte| *byte == 0).filter(|record| !record.starts_with(b"0\t0\t"));
    let changed: HashSet<_> = counts.filter_map(|record| record.splitn(3, |byte| *byte == b'\t').nth(2)).collect();
    let all = read(top, &["ls-tree", "-r", "--name-only", "-z", revision], None)?;
    let same = all.split(|byte| *byte == 0).filter(|path| !path.is_empty() && !changed.contains(path));
    Ok(same.map(|path| top.join(entry::path_from(path))).collect())
}

fn change(record: &str) -> Option<Change> {
    let (fields_before_path, [staged, unstaged]) = match record.as_bytes() {
        [b'?', ..] => (1, [false, false]),
        [b'1', _, index, tree, ..] => (8, [*index != b'.', *tree != b'.']),
        [b'u', ..] => (10, [true, true]),
        _ => return None,
    };
    let path = record.splitn(fields_before_path + 1, ' ').nth(fields_before_path)?.to_owned();
    Some(Change { path, staged, unstaged, untracked: record.starts_with('?') })
}
