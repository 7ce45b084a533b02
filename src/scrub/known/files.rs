//! Where a project's secret files are, in every directory and worktree.
//!
//! Lua says which paths are secret. Its answers are kept for each directory, so a call costs one `stat` for each and
//! asks again only where names have changed. Only paths are kept.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    project::{Project, worktrees},
    system::{Durability, git_dir, native, paths, write_atomic},
    text,
};

const CACHE: &str = "cache/secret-files.json";
/// The shallowest are searched. Outside a repository the root may be a whole home directory.
const MOST_DIRECTORIES: usize = 20_000;
const MOST_OUTSIDE_GIT: usize = 500;
/// A second change within one tick of the file system's clock would leave the same stamp.
const COARSEST_TICK: Duration = Duration::from_secs(2);
/// What tools leave in a directory that they fill.
const MADE_BY_A_TOOL: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

#[derive(Default)]
pub struct SecretFiles {
    pub root: PathBuf,
    pub secret: Vec<PathBuf>,
    pub templates: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// One that is searched in turn.
    Directory,
    Secret,
    /// Test data under a secret's name: secret, but for what git holds of it.
    Fixture,
    /// An ordinary file to read and edit, whose secret values are known.
    Settings,
    Template,
    /// Its content may make it secret.
    Watched,
    /// No file with its extension is secret.
    Source,
    Other,
}

impl Kind {
    pub fn is_secret(self) -> bool {
        matches!(self, Kind::Secret | Kind::Fixture)
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Cache {
    policy: String,
    directories: BTreeMap<String, Directory>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Directory {
    /// Of the directory and its watched files; `None` while too recent to trust.
    stamp: Option<u64>,
    /// A hash of its names.
    names: String,
    entries: Vec<(String, Kind)>,
}

impl SecretFiles {
    /// All that a path's kind depends on, besides the files.
    pub fn policy(project: &Project) -> String {
        let lists = ["guards.privacy.allow", "guards.privacy.deny"].map(|key| project.settings.list(key));
        json!([env!("CARGO_PKG_VERSION"), lists]).to_string()
    }

    /// `judge` gives the kind of each path; a directory's ends in a slash.
    pub fn find(
        project: &Project,
        may_write: bool,
        judge: impl Fn(Vec<String>) -> Result<Vec<Kind>>,
    ) -> Result<SecretFiles> {
        let policy = SecretFiles::policy(project);
        let cached = fs::read(project.data(CACHE)).ok().and_then(|bytes| serde_json::from_slice::<Cache>(&bytes).ok());
        let old = cached.filter(|cache| cache.policy == policy).unwrap_or_default().directories;

        let is_in_git = git_dir::top(&project.root).is_some();
        let mut room = if is_in_git { MOST_DIRECTORIES } else { MOST_OUTSIDE_GIT };
        let mut level = Vec::from_iter(worktrees::all_roots(project).map(|it| paths::slashed(&it)));
        let (mut found, mut directories, mut seen) = (SecretFiles::default(), BTreeMap::new(), HashSet::new());
        while !level.is_empty() {
            level.retain(|path| seen.insert(path.clone()));
            level.truncate(room);
            room -= level.len();
            for (path, directory) in look_at(std::mem::take(&mut level), &old, &judge)? {
                for (name, kind) in &directory.entries {
                    let inside = || format!("{path}/{}", name.trim_end_matches('/'));
                    level.extend(matches!(kind, Kind::Directory).then(inside));
                    found.secret.extend((kind.is_secret() || *kind == Kind::Settings).then(|| inside().into()));
                    found.templates.extend(matches!(kind, Kind::Template | Kind::Fixture).then(|| inside().into()));
                }
                directories.insert(path, directory);
            }
        }
        if may_write && directories != old && project.create_data_dir("cache").is_ok() {
            // Without the cache, the next call is only slower.
            let cache = serde_json::to_vec(&Cache { policy, directories })?;
            let _ = write_atomic(&project.data(CACHE), cache, Durability::Process);
        }
        Ok(SecretFiles { root: project.root.clone(), ..found })
    }
}

/// Each directory as it is now, with one question for all the names that need judging.
fn look_at(
    level: Vec<String>,
    old: &BTreeMap<String, Directory>,
    judge: impl Fn(Vec<String>) -> Result<Vec<Kind>>,
) -> Result<Vec<(String, Directory)>> {
    let (mut looked, mut asked) = (Vec::new(), Vec::new());
    for path in level {
        let mut directory = old.get(&path).cloned().unwrap_or_default();
        let watched = directory.entries.iter().filter(|(_, kind)| *kind == Kind::Watched);
        let watched = Vec::from_iter(watched.map(|(name, _)| changed_at(&Path::new(&path).join(name))));
        let latest = watched.iter().copied().fold(changed_at(Path::new(&path)), Duration::max);
        let is_settled = SystemTime::UNIX_EPOCH + latest + COARSEST_TICK < SystemTime::now();
        let stamp = is_settled.then_some(latest.as_nanos() as u64);
        let mut unjudged = Vec::new();
        if stamp.is_none() || stamp != directory.stamp {
            let names = names_in(Path::new(&path));
            let hash = text::sha256(format!("{}{watched:?}", names.join("\0")))[..16].to_owned();
            directory.stamp = stamp;
            if hash != directory.names {
                (directory.names, directory.entries, unjudged) = (hash, Vec::new(), names);
            }
        }
        asked.extend(unjudged.iter().map(|name| format!("{path}/{name}")));
        looked.push((path, directory, unjudged));
    }
    let count = asked.len();
    let mut kinds = if count == 0 { Vec::new() } else { judge(asked)? }.into_iter();
    ensure!(kinds.len() == count, "some files were not judged");
    let judged = |(path, mut directory, names): (String, Directory, Vec<String>)| {
        directory
            .entries
            .extend(names.into_iter().zip(&mut kinds).filter(|(_, kind)| !matches!(kind, Kind::Source | Kind::Other)));
        (path, directory)
    };
    Ok(looked.into_iter().map(judged).collect())
}

fn changed_at(path: &Path) -> Duration {
    path.metadata().map(|metadata| native::changed_at(&metadata)).unwrap_or_default()
}

fn names_in(directory: &Path) -> Vec<String> {
    let name = |entry: fs::DirEntry| {
        let ending = if entry.file_type().is_ok_and(|kind| kind.is_dir()) { "/" } else { "" };
        entry.file_name().to_string_lossy().into_owned() + ending
    };
    let mut names = Vec::from_iter(directory.read_dir().into_iter().flatten().flatten().map(name));
    if names.iter().any(|name| MADE_BY_A_TOOL.contains(&name.as_str())) {
        names.retain(|name| !name.ends_with('/'));
    }
    names.sort_unstable();
    names
}
