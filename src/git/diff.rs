//! The files that a git diff covers, with both of their texts.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::read;
use crate::system::entry;

/// So much is asked of one `git cat-file`.
const BATCH_BYTES: u64 = 32 << 20;

pub enum Scope {
    /// The work tree against the last commit, with untracked files.
    Uncommitted,
    Staged,
    /// The work tree against the commit where it left this branch or commit.
    Since(String),
}

pub struct Difference {
    /// From the directory that was asked about.
    pub path: PathBuf,
    pub moved_from: Option<PathBuf>,
    pub before: Version,
    pub after: Version,
}

#[derive(PartialEq)]
pub enum Version {
    Absent,
    Blob(String),
    OnDisk,
    /// A link or a submodule.
    NoFile,
}

pub fn differences(directory: &Path, scope: &Scope) -> Result<Vec<Difference>> {
    super::top(directory).with_context(|| format!("{} is in no git repository", directory.display()))?;
    let ask =
        |args: &[&str]| anyhow::Ok(String::from_utf8(read(directory, args, Some(Vec::new()))?)?.trim().to_owned());
    let commit = |name: &str| ask(&["rev-parse", "-q", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]);
    let base = match scope {
        Scope::Since(name) => {
            commit(name).and_then(|other| ask(&["merge-base", &other, "HEAD"])).ok().with_context(|| {
                format!(
                    "`{name}` is no commit that shares history with HEAD; in a shallow clone, fetch the history first"
                )
            })?
        }
        _ => commit("HEAD").or_else(|_| ask(&["hash-object", "-t", "tree", "--stdin"]))?,
    };
    let mut found = against(directory, &base, scope)?;
    // What a merge only brings in is not this commit's work.
    if let (Ok(merged), false) = (commit("MERGE_HEAD"), matches!(scope, Scope::Since(_))) {
        let own: HashSet<_> = against(directory, &merged, scope)?.into_iter().map(|it| it.path).collect();
        found.retain(|it| own.contains(&it.path));
    }
    if matches!(scope, Scope::Uncommitted) {
        let untracked = read(directory, &["ls-files", "-z", "--others", "--exclude-standard"], None)?;
        for path in untracked.split(|byte| *byte == 0).filter(|path| !path.is_empty()).map(entry::path_from) {
            let after = if directory.join(&path).is_symlink() { Version::NoFile } else { Version::OnDisk };
            found.push(Difference { path: path.into(), moved_from: None, before: Version::Absent, after });
        }
    }
    Ok(found)
}

fn against(directory: &Path, base: &str, scope: &Scope) -> Result<Vec<Difference>> {
    let mut args = vec!["diff", "--raw", "-z", "--no-abbrev", "--no-color", "--find-renames", "--relative"];
    args.extend(matches!(scope, Scope::Staged).then_some("--cached").into_iter().chain([base, "--"]));
    let output = read(directory, &args, None)?;
    let (mut fields, mut found) = (output.split(|byte| *byte == 0), Vec::new());
    while let Some(record) = fields.next().and_then(|record| record.strip_prefix(b":")) {
        let record = String::from_utf8_lossy(record);
        let [old_mode, new_mode, old, new, status] = Vec::from_iter(record.split(' '))[..] else { continue };
        let mut path = || fields.next().map(|path| entry::path_from(path).into_owned());
        let moved_from = status.starts_with('R').then(&mut path).flatten();
        let (path, before, after) = (path(), version(old_mode, old), version(new_mode, new));
        // In its search for renames, git also names files of the work tree by hashes that it has not stored.
        let is_on_disk = !matches!(scope, Scope::Staged) && matches!(after, Version::Blob(_));
        let after = if is_on_disk { Version::OnDisk } else { after };
        found.extend(path.filter(|_| status != "U").map(|path| Difference { path, moved_from, before, after }));
    }
    Ok(found)
}

fn version(mode: &str, id: &str) -> Version {
    match mode {
        "000000" => Version::Absent,
        _ if !mode.starts_with("100") => Version::NoFile,
        _ if id.bytes().all(|digit| digit == b'0') => Version::OnDisk,
        _ => Version::Blob(id.to_owned()),
    }
}

/// The blobs of `differences` by their ids, but for those over `largest` bytes.
pub fn blobs(directory: &Path, differences: &[Difference], largest: u64) -> Result<HashMap<String, Vec<u8>>> {
    let versions = differences.iter().flat_map(|it| [&it.before, &it.after]);
    let ids =
        BTreeSet::from_iter(versions.filter_map(|it| if let Version::Blob(id) = it { Some(&**id) } else { None }));
    let ask = |how, ids: Vec<&str>| read(directory, &["cat-file", how], Some(ids.join("\n").into()));
    let sizes = String::from_utf8(ask("--batch-check=%(objectname) %(objectsize)", ids.into_iter().collect())?)?;
    let (mut batches, mut total) = (HashMap::<u64, Vec<(&str, usize)>>::new(), 0);
    for (id, size) in sizes.lines().filter_map(|line| line.split_once(' ')) {
        let size: u64 = size.parse().ok().with_context(|| format!("git lacks the object {id}"))?;
        if size <= largest {
            total += size;
            batches.entry(total / BATCH_BYTES).or_default().push((id, size as usize));
        }
    }
    let mut blobs = HashMap::new();
    for batch in batches.into_values() {
        let output = ask("--batch=%(objectname)", batch.iter().map(|(id, _)| *id).collect())?;
        let mut start = 0;
        for (id, size) in batch {
            start += id.len() + 1;
            blobs.insert(id.to_owned(), output.get(start..start + size).context("git's output is cut short")?.to_vec());
            start += size + 1;
        }
    }
    Ok(blobs)
}
