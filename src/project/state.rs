//! Small keyed state that many hook processes update at once.
//!
//! A file is a header line, then lines of `"key"<TAB>JSON`; the last line for a key wins. An update appends one line
//! under the lock, which costs a tenth of a rename. A line that a killed writer left unfinished does not count.
//! When the file has doubled, it is rewritten by temp file and rename.

use std::{
    collections::BTreeMap,
    fs::{self, File, OpenOptions},
    io::{self, ErrorKind, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{
    project::Project,
    system::{Durability, Lock, entry, native::IS_WINDOWS},
    text,
};

/// Followed by the size of the records at the last rewrite.
const HEADER: &str = "mewkit-state 1 ";
const SLACK: usize = 8 * 1024;
/// Every file here is named after its session, and goes when it is old.
const SESSIONS_DIR: &str = "state/sessions";

pub struct State {
    /// `None` keeps the state in memory.
    path: Option<PathBuf>,
    lock_name: String,
    seen: Mutex<Seen>,
}

/// The file as this process last saw it.
#[derive(Default)]
struct Seen {
    content: Vec<u8>,
    /// Where each finished line ends, past its line feed.
    ends: Vec<usize>,
    /// The file's stamp, if any further write must change it. The file is kept open, so that no other gets its number.
    stamp: Option<(u64, File)>,
    /// That file was opened for an append.
    is_writable: bool,
    is_fresh: bool,
}

/// Whose state it is.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Owner {
    /// `None` for the state that outlives sessions.
    pub session: Option<String>,
    pub lane: &'static str,
}

impl State {
    pub fn on_disk(project: &Project, owner: &Owner) -> State {
        let name = format!("{}.{}", owner.session.as_deref().map_or("project".into(), text::file_name_for), owner.lane);
        let (directory, lock_name) = match owner.session {
            Some(_) => (SESSIONS_DIR, format!("session-{name}")),
            None => ("state", name.clone()),
        };
        State { path: Some(project.data(directory).join(name + ".state")), lock_name, seen: Mutex::default() }
    }

    /// When it was last saved.
    pub fn modified(&self) -> Option<SystemTime> {
        self.path.as_ref()?.metadata().ok()?.modified().ok()
    }

    pub fn in_memory() -> State {
        State { path: None, lock_name: String::new(), seen: Mutex::default() }
    }

    /// The lock that `put` needs, if it needs one.
    pub fn lock_name(&self) -> Option<&str> {
        self.path.as_ref().map(|_| self.lock_name.as_str())
    }

    /// A key's value as of the last read of the file; null when it has none or the file cannot be read.
    pub fn get(&self, key: &str) -> Value {
        let start = format!("{}\t", Value::from(key));
        let Ok(seen) = self.load() else { return Value::Null };
        let records = seen.ends.windows(2).rev().map(|ends| &seen.content[ends[0]..ends[1]]);
        let mut values = records.filter_map(|record| record.strip_prefix(start.as_bytes()));
        let found = values.find_map(|value| serde_json::from_slice(value).ok());
        found.filter(|_| seen.content.starts_with(HEADER.as_bytes())).unwrap_or_default()
    }

    /// Makes the next `get` look at the file again.
    pub fn refresh(&self) {
        self.seen().is_fresh = false;
    }

    /// Reads the file now, so that the next `get` need only see that it is unchanged.
    pub fn read_ahead(&self) {
        let _ = self.load().map(|mut seen| seen.is_fresh = false);
    }

    /// Locks, changes and saves one key, for callers that run no foreign code in `change`.
    pub fn update(&self, project: &Project, key: &str, change: impl FnOnce(&Value) -> Value) -> Result<Value> {
        let lock = self.lock_name().map(|name| project.lock(name)).transpose()?;
        self.refresh();
        let old = self.get(key);
        let new = change(&old);
        if new != old {
            self.put(lock.as_ref(), key, &new)?;
        }
        Ok(new)
    }

    /// Saves a value; null removes the key. The caller has taken the lock and then called `refresh`.
    pub fn put(&self, lock: Option<&Lock>, key: &str, value: &Value) -> Result<()> {
        let mut seen = self.load()?;
        self.save(lock, &mut seen, key, value).inspect_err(|_| *seen = Seen::default())
    }

    fn save(&self, lock: Option<&Lock>, seen: &mut Seen, key: &str, value: &Value) -> Result<()> {
        let disk = self.path.as_ref().zip(lock);
        let rewritten_size = size_at_last_rewrite(&seen.content);
        if rewritten_size.is_none() && !seen.content.is_empty() {
            // Not ours to overwrite: set it aside.
            if let Some((path, _)) = disk {
                let aside = path.with_extension(format!("{}.unreadable", &text::sha256(&seen.content)[..8]));
                fs::rename(path, aside).with_context(|| format!("cannot set {} aside", path.display()))?;
            }
            *seen = Seen::of(Vec::new());
        }
        let end = seen.ends.last().copied().unwrap_or(0);
        seen.content.truncate(end);
        writeln!(seen.content, "{}\t{value}", Value::from(key))?;
        seen.ends.push(seen.content.len());

        if rewritten_size.is_none_or(|size| end > size.saturating_mul(2).saturating_add(SLACK)) {
            *seen = Seen::of(compacted(&seen.content));
            return disk.map_or(Ok(()), |(path, lock)| lock.write(path, &seen.content, Durability::Process));
        }
        let Some((path, _)) = disk else { return Ok(()) };
        let mut append = || {
            // Whatever is left of an unfinished line stays behind this one, still unfinished.
            let kept = seen.stamp.take().filter(|_| seen.is_writable).map(|(_, file)| file);
            let mut file = kept.map_or_else(|| OpenOptions::new().write(true).open(path), Ok)?;
            seen.is_writable = true;
            file.seek(SeekFrom::Start(end as u64))?;
            file.write_all(&seen.content[end..])?;
            file.metadata().map(|metadata| seen.note_stamp(file, &metadata))
        };
        append().with_context(|| format!("cannot write {}", path.display()))
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn load(&self) -> Result<MutexGuard<'_, Seen>> {
        let mut seen = self.seen();
        if let Some(path) = self.path.as_ref().filter(|_| !seen.is_fresh) {
            match seen.catch_up(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => *seen = Seen::of(Vec::new()),
                read => read.with_context(|| format!("cannot read {}", path.display()))?,
            }
        }
        Ok(seen)
    }
}

impl Seen {
    fn of(content: Vec<u8>) -> Seen {
        let ends = memchr::memchr_iter(b'\n', &content).map(|index| index + 1).collect();
        Seen { content, ends, stamp: None, is_writable: false, is_fresh: true }
    }

    fn catch_up(&mut self, path: &Path) -> io::Result<()> {
        let is_unchanged = |(stamp, _): &(u64, File)| path.metadata().is_ok_and(|now| entry::stamp(&now) == *stamp);
        if !self.stamp.as_ref().is_some_and(is_unchanged) {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            let mut content = Vec::with_capacity(metadata.len() as usize + SLACK);
            (&file).take(metadata.len()).read_to_end(&mut content)?;
            *self = Seen::of(content);
            self.note_stamp(file, &metadata);
        }
        self.is_fresh = true;
        Ok(())
    }

    /// A write over an unfinished line may leave the length, and so within one tick of the clock the stamp, as it is.
    /// On Windows, an open file would be in the way of a rewrite.
    fn note_stamp(&mut self, file: File, metadata: &fs::Metadata) {
        let is_whole = self.ends.last().is_some_and(|end| *end as u64 == metadata.len());
        self.stamp = (is_whole && !IS_WINDOWS).then(|| (entry::stamp(metadata), file));
    }
}

fn size_at_last_rewrite(content: &[u8]) -> Option<usize> {
    let rest = content.strip_prefix(HEADER.as_bytes())?;
    str::from_utf8(&rest[..memchr::memchr(b'\n', rest)?]).ok()?.trim().parse().ok()
}

fn compacted(content: &[u8]) -> Vec<u8> {
    let content = String::from_utf8_lossy(content);
    let is_json = |value: &str| serde_json::from_str::<serde::de::IgnoredAny>(value).is_ok();
    let mut latest = BTreeMap::new();
    for (key, value) in content.lines().rev().filter_map(|line| line.split_once('\t')) {
        if !latest.contains_key(key) && is_json(value) {
            latest.insert(key, value);
        }
    }
    let set = latest.iter().filter(|(_, value)| **value != "null");
    let records: String = set.map(|(key, value)| format!("{key}\t{value}\n")).collect();
    format!("{HEADER}{}\n{records}", records.len()).into_bytes()
}

/// Removes the files of sessions, other than `current`, that nothing has written for `age`. Returns how many went.
pub fn remove_old_sessions(project: &Project, current: &str, age: Duration, now: SystemTime) -> usize {
    let mut sessions: BTreeMap<String, (SystemTime, Vec<PathBuf>)> = BTreeMap::new();
    for (directory, prefix) in [(SESSIONS_DIR, ""), ("state/locks", "session-")] {
        for entry in fs::read_dir(project.data(directory)).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let Some(session) = name.strip_prefix(prefix).and_then(|n| n.split('.').find(|part| !part.is_empty()))
            else {
                continue;
            };
            let (written, files) = sessions.entry(session.to_owned()).or_insert((SystemTime::UNIX_EPOCH, Vec::new()));
            // A lock counts only for a session that has nothing else.
            if prefix.is_empty() || files.is_empty() {
                *written = entry.metadata().and_then(|data| data.modified()).unwrap_or(now).max(*written);
            }
            files.push(entry.path());
        }
    }
    sessions.remove(&text::file_name_for(current));
    let old = sessions.into_values().filter(|(written, _)| now.duration_since(*written).is_ok_and(|idle| idle > age));
    let remove = |path: &PathBuf| fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).is_ok();
    old.filter(|(_, files)| files.iter().filter(|path| remove(path)).count() > 0).count()
}
