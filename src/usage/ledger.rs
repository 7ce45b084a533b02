//! A session's running count, kept so that a call reads only what its transcripts have gained.
//!
//! Beside the session's state, `SESSION.usage` holds the totals and a bookmark in each of the few busiest transcripts,
//! `SESSION.usage-idle` the other bookmarks, and `SESSION.usage-ids` the responses counted. Only the first is read when
//! nothing grew. All are a cache: if they are lost or disagree, the transcripts are counted again.

use std::{
    cmp::Reverse,
    collections::HashSet,
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    Charge, Line, Lines, Row, Tally,
    seen::{Seen, digest},
};
use crate::{project::Project, system::Durability, text};

pub(super) const DIRECTORY: &str = "state/sessions";
const IDLE: &str = "usage-idle";
const IDS: &str = "usage-ids";
/// How many transcripts, and how many directories, every call looks at.
const WATCHED: usize = 8;
/// One call reads no longer than this, which is less than other hooks wait for the lock. The next call goes on.
const LONGEST_READ: Duration = Duration::from_secs(4);

/// One kind of transcript.
pub trait Source: Sync {
    /// The other transcripts of this one's session. Those untouched since `since` may be left out.
    fn family(&self, transcript: &Path, since: SystemTime) -> Family;

    /// A meter that goes on from `memory`, which is null at the start of a file.
    fn meter(&self, memory: &Value) -> Box<dyn Meter>;
}

/// Finds the token counts in the lines of one file.
pub trait Meter {
    fn read(&mut self, line: &Line) -> Vec<Charge>;

    /// What it must remember for the lines to come.
    fn memory(&self) -> Value {
        Value::Null
    }
}

#[derive(Default)]
pub struct Family {
    pub files: Vec<PathBuf>,
    /// Where more may appear, the likeliest first.
    pub directories: Vec<PathBuf>,
}

/// Who is asking for the count.
pub struct Caller<'a> {
    pub source: &'a dyn Source,
    pub session: &'a str,
    pub transcript: &'a Path,
    /// A subagent's id, which its transcript's name contains.
    pub agent: Option<&'a str>,
    /// Look at every transcript of the session, not only the busiest.
    pub thorough: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    /// Raised in the ids file before anything else is written, and here last: a killed update shows.
    generation: u32,
    rows: Vec<Row>,
    busy: Vec<Bookmark>,
    directories: Vec<(PathBuf, Option<Stamp>)>,
    /// When the family was last looked for, in seconds since 1970.
    searched: u64,
    unfinished: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Bookmark {
    path: PathBuf,
    stamp: Option<Stamp>,
    offset: u64,
    /// A hash of the bytes before `offset`, which tells a file that grew from one that was replaced.
    behind: u64,
    meter: Value,
}

/// A file's modification time in nanoseconds, and its size.
type Stamp = (u64, u64);

/// What the caller's session has used so far.
pub fn count(project: &Project, caller: &Caller) -> Result<Vec<Row>> {
    let (name, path) = (text::file_name_for(caller.session), path_of(project, caller.session));
    let ledger: Ledger = load(&path);
    if ledger.is_current(caller, &path) {
        return Ok(ledger.rows);
    }
    if ledger.generation == 0 {
        project.create_data_dir(DIRECTORY)?;
    }
    let lock = project.lock(&format!("session-{name}.usage"))?;
    let mut ledger: Ledger = load(&path);
    let idle = ledger.update(caller, &path).with_context(|| format!("cannot update {}", project.show(&path)))?;
    if let Some(idle) = idle {
        lock.write(&path.with_extension(IDLE), serde_json::to_vec(&idle)?, Durability::Process)?;
    }
    overwrite(&path, serde_json::to_vec(&ledger)?).with_context(|| format!("cannot write {}", project.show(&path)))?;
    Ok(ledger.rows)
}

/// Whether anything has asked for the session's count yet.
pub fn is_counted(project: &Project, session: &str) -> bool {
    path_of(project, session).exists()
}

fn path_of(project: &Project, session: &str) -> PathBuf {
    project.data(DIRECTORY).join(text::file_name_for(session)).with_extension("usage")
}

/// In place, since a rename makes ext4 flush the data before nearly every tool call. A reader that meets a torn
/// ledger waits for the lock, and a killed writer costs a recount.
fn overwrite(path: &Path, json: Vec<u8>) -> io::Result<()> {
    let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
    file.write_all(&json)?;
    if file.metadata()?.len() > json.len() as u64 { file.set_len(json.len() as u64) } else { Ok(()) }
}

impl Ledger {
    fn is_current(&self, caller: &Caller, path: &Path) -> bool {
        if self.generation == 0 {
            return stamp(caller.transcript).is_none()
                && caller.source.family(caller.transcript, UNIX_EPOCH).files.is_empty();
        }
        if self.is_unsettled() || self.busy.iter().any(Bookmark::is_behind) {
            return false;
        }
        if self.suffices_for(caller) {
            return true;
        }
        let idle: Vec<Bookmark> = load(&path.with_extension(IDLE));
        !idle.iter().any(Bookmark::is_behind) && self.newcomers(caller, &idle).files.is_empty()
    }

    /// True if the last call ran out of time, or a transcript may have appeared since.
    fn is_unsettled(&self) -> bool {
        self.unfinished || self.directories.iter().any(|(directory, known)| stamp(directory) != *known)
    }

    /// True if the caller needs no transcript but the busy ones.
    fn suffices_for(&self, caller: &Caller) -> bool {
        !caller.thorough
            && self.busy.iter().any(|bookmark| bookmark.path == caller.transcript)
            && (caller.agent.is_none() || self.busy.iter().any(|bookmark| caller.is_agent_of(&bookmark.path)))
    }

    /// The session's family, less the files that have a bookmark.
    fn newcomers(&self, caller: &Caller, idle: &[Bookmark]) -> Family {
        let mut family = caller.source.family(caller.transcript, UNIX_EPOCH + Duration::from_secs(self.searched));
        family.files.insert(0, caller.transcript.to_owned());
        let mut known: HashSet<_> = self.busy.iter().chain(idle).map(|bookmark| bookmark.path.clone()).collect();
        family.files.retain(|file| known.insert(file.clone()));
        family
    }

    /// Counts what is new. Returns the idle bookmarks if they need saving.
    fn update(&mut self, caller: &Caller, path: &Path) -> io::Result<Option<Vec<Bookmark>>> {
        let ids = File::options().read(true).write(true).create(true).truncate(false).open(path.with_extension(IDS))?;
        let mut seen = Seen::new(&ids);
        let (ours, theirs) = (self.generation, seen.generation()?);
        let afresh = ours == 0 || ours != theirs;
        if afresh {
            ids.set_len(0)?;
            *self = Ledger::default();
        }
        self.generation = ours.max(theirs).wrapping_add(1);
        seen.set_generation(self.generation)?;

        let idle_path = path.with_extension(IDLE);
        let searching = self.is_unsettled() || !self.suffices_for(caller);
        if searching {
            self.search(caller, if afresh { Vec::new() } else { load(&idle_path) });
        }
        let mut tally = Tally { rows: std::mem::take(&mut self.rows), seen };
        let deadline = Instant::now() + LONGEST_READ;
        self.unfinished = false;
        for bookmark in &mut self.busy {
            self.unfinished |= !bookmark.advance(caller.source, &mut tally, deadline)?;
        }
        self.rows = tally.rows;

        let is_callers = |path: &Path| path == caller.transcript || caller.is_agent_of(path);
        self.busy.sort_by_key(|bookmark| Reverse((is_callers(&bookmark.path), bookmark.stamp)));
        let idle = self.busy.split_off(WATCHED.min(self.busy.len()));
        Ok((searching && (!idle.is_empty() || idle_path.exists())).then_some(idle))
    }

    /// Brings every transcript of the session into `busy`.
    fn search(&mut self, caller: &Caller, idle: Vec<Bookmark>) {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let family = self.newcomers(caller, &idle);
        self.searched = now;
        self.directories = family.directories.into_iter().take(WATCHED).map(|at| (at.clone(), stamp(&at))).collect();
        self.busy.extend(idle);
        self.busy.extend(family.files.into_iter().map(|path| Bookmark { path, ..Bookmark::default() }));
    }
}

impl Bookmark {
    fn is_behind(&self) -> bool {
        stamp(&self.path) != self.stamp
    }

    /// Counts the lines past the bookmark. False if time ran out first.
    fn advance(&mut self, source: &dyn Source, tally: &mut Tally<&File>, deadline: Instant) -> io::Result<bool> {
        let current = stamp(&self.path);
        if current == self.stamp || !self.path.is_file() {
            self.stamp = current;
            return Ok(true);
        }
        // A file that was cut or replaced is read again. What it held stays counted, as it was paid for.
        if self.offset > 0 && self.hash_behind().ok() != Some(self.behind) {
            (self.offset, self.meter) = Default::default();
        }
        let Ok(mut lines) = Lines::open(&self.path, self.offset) else { return Ok(true) };
        let (mut meter, mut finished) = (source.meter(&self.meter), true);
        while finished && let Some(line) = lines.next_line()? {
            for charge in meter.read(&line) {
                tally.add(charge)?;
            }
            if !line.ended {
                break;
            }
            self.offset = line.end;
            finished = Instant::now() < deadline;
        }
        self.meter = meter.memory();
        self.behind = self.hash_behind().unwrap_or_default();
        self.stamp = current.filter(|_| finished);
        Ok(finished)
    }

    fn hash_behind(&self) -> io::Result<u64> {
        let mut bytes = vec![0; self.offset.min(2048) as usize];
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.offset - bytes.len() as u64))?;
        file.read_exact(&mut bytes)?;
        Ok(digest(&bytes))
    }
}

impl Caller<'_> {
    fn is_agent_of(&self, transcript: &Path) -> bool {
        let name = transcript.file_stem().and_then(|name| name.to_str());
        self.agent.zip(name).is_some_and(|(agent, name)| name.ends_with(agent))
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = path.metadata().ok()?;
    let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Some((modified.as_nanos() as u64, metadata.len()))
}

fn load<T: DeserializeOwned + Default>(path: &Path) -> T {
    fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}
