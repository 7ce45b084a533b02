//! What a shell command line runs, reads and writes.
//!
//! `syntax` turns the text into a tree and `walk` follows that tree as a shell would, running nothing. The disk is
//! only listed, for globs and `find`. What cannot be followed is reported as unclear, never taken for harmless.

mod expand;
mod files;
mod git_call;
mod options;
mod programs;
mod syntax;
#[cfg(test)]
mod tests;
mod walk;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    env,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use serde::{Serialize, Serializer};

use crate::{project::Project, system::paths};

/// How deep groups, substitutions and shells may nest.
const MAX_DEPTH: usize = 40;
const MAX_COMMANDS: usize = 5_000;
/// The most words that one word, or one command, may expand to.
const MAX_WORDS: usize = 10_000;
/// The most files that a line may use, since a guard looks at each.
const MAX_FILES: usize = 10_000;
const MAX_TIME: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Posix,
    PowerShell,
}

/// The shell that a line starts in.
pub struct Start<'a> {
    pub dialect: Dialect,
    pub cwd: &'a Path,
    pub home: Option<PathBuf>,
    /// Further programs that only run another, as the setting `shell.wrappers` names them.
    pub wrappers: Vec<&'a str>,
}

impl<'a> Start<'a> {
    /// The user's POSIX shell, outside any project.
    pub fn at(cwd: &'a Path) -> Start<'a> {
        Start { dialect: Dialect::Posix, cwd, home: env::home_dir(), wrappers: Vec::new() }
    }

    pub fn in_project(project: &'a Project, cwd: &'a Path, dialect: Dialect) -> Start<'a> {
        Start { dialect, wrappers: project.settings.list("shell.wrappers"), ..Start::at(cwd) }
    }
}

/// Follows `line` as that shell would run it.
pub fn parse(line: &str, start: &Start) -> Script {
    // Only copying a big heredoc takes time too.
    let deadline = Instant::now() + MAX_TIME + Duration::from_nanos(50 * line.len() as u64);
    let (mut commands, unclear) = match start.dialect {
        Dialect::Posix => walk::line(line, start, deadline),
        Dialect::PowerShell => walk::line(&programs::respell(line), start, deadline),
    };
    // Files keep their spelling, since a rule may name the link that they go through.
    for command in &mut commands {
        let directories = command.git.iter_mut().map(|git| &mut git.cwd).chain([&mut command.cwd]);
        directories.filter(|cwd| *cwd != start.cwd).for_each(|cwd| *cwd = paths::resolve_beside(cwd, start.cwd));
    }
    let mut seen = HashSet::new();
    let reads = commands.iter().flat_map(|command| &command.reads).filter(|path| seen.insert(*path)).cloned().collect();
    let writes = net_writes(commands.iter().flat_map(|command| &command.writes));
    Script { opaque: !unclear.is_empty(), unclear, reads, writes, commands }
}

#[derive(Debug, Default, Serialize)]
pub struct Script {
    /// Part of the line was not understood, so the other lists may be short.
    pub opaque: bool,
    /// The text of those parts.
    pub unclear: Vec<String>,
    /// Absolute and normalised, each once.
    #[serde(serialize_with = "slashed_list")]
    pub reads: Vec<PathBuf>,
    /// One entry for each file, however often the line writes it.
    pub writes: Vec<Write>,
    /// In the order in which they would start.
    pub commands: Vec<Command>,
}

#[derive(Debug, Default, Serialize)]
pub struct Command {
    /// The base name, once wrappers are peeled. Empty for redirects that belong to no one program.
    pub program: String,
    /// The program's word, with any directory. Scripts get it only if it has one.
    #[serde(skip_serializing_if = "is_bare")]
    pub called_as: String,
    /// Unquoted and expanded. A part whose value is unknown stays as it was written.
    pub args: Vec<String>,
    /// The options among `args`, by their spelling: a value, or true.
    pub flags: serde_json::Map<String, serde_json::Value>,
    /// The assignments in front of it, or given to a wrapper such as `env`.
    pub env: BTreeMap<String, String>,
    /// Outermost first, such as `sudo`, `uv run` and `bash`.
    pub wrappers: Vec<String>,
    pub redirects: Vec<Redirect>,
    /// With links resolved. After a `cd` to an unknown place, the last directory that was known.
    #[serde(serialize_with = "slashed")]
    pub cwd: PathBuf,
    /// The text of a heredoc or here-string, or of an `echo` piped in.
    pub stdin: Option<String>,
    #[serde(serialize_with = "slashed_list")]
    pub reads: Vec<PathBuf>,
    pub writes: Vec<Write>,
    /// Writes whose file cannot be told. The path is as it was written, such as `$OUT`.
    pub unnamed_writes: Vec<Write>,
    pub status: Status,
    pub git: Option<git_call::GitCall>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Redirect {
    /// With its descriptor, if one was written: `>`, `2>>`, `2>&`, `<`.
    pub operator: String,
    pub target: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Write {
    #[serde(serialize_with = "slashed")]
    pub path: PathBuf,
    pub kind: WriteKind,
    /// Scripts get this from `event.edits`; it can be too big to copy for every one that parses the line.
    #[serde(skip)]
    pub added: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WriteKind {
    Write,
    Modify,
    Delete,
}

/// What an exit status of 0 for the whole line says of one command.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It ran and passed.
    Proven,
    /// It may have failed, or not have run.
    #[default]
    Hidden,
    /// A later command in its pipe sets the status.
    Piped,
    /// It may still be running.
    Background,
}

fn net_writes<'a>(writes: impl Iterator<Item = &'a Write>) -> Vec<Write> {
    let mut net: Vec<Write> = Vec::new();
    let mut positions: HashMap<&Path, usize> = HashMap::new();
    for write in writes {
        let position = *positions.entry(&write.path).or_insert(net.len());
        match net.get_mut(position) {
            None => net.push(write.clone()),
            Some(earlier) if write.kind == WriteKind::Modify && earlier.kind != WriteKind::Delete => {
                if let Some(added) = &write.added {
                    earlier.added.get_or_insert_default().push_str(added);
                }
            }
            Some(earlier) => *earlier = write.clone(),
        }
    }
    net
}

fn is_bare(word: &str) -> bool {
    !word.contains('/')
}

fn slashed<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&paths::slashed(path))
}

fn slashed_list<S: Serializer>(list: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(list.iter().map(|path| paths::slashed(path)))
}
