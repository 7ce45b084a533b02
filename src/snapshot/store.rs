//! One checkout's SQLite file, in the user's state directory, where no `git clean` reaches it.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, config::DbConfig, types::FromSql};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Hash, Key, Kind, Secrets, State, ignores::Ignores, key_of};
use crate::{
    project::Project,
    system::{Lock, entry, paths},
    text,
};

const VERSION: i64 = 1;
pub(super) const DATABASE: &str = "store.db";
const LOG: &str = "store.db-wal";
/// Each process reads the whole log when it opens the store, and emptying it costs a sync to disk.
const LONGEST_LOG: u64 = 256 << 10;

/// docs/internals/stored-data.md explains the columns.
const SCHEMA: &str = "
    CREATE TABLE facts (json TEXT NOT NULL);
    INSERT INTO facts VALUES ('{}');
    CREATE TABLE contents (hash BLOB NOT NULL UNIQUE, bytes BLOB NOT NULL);
    CREATE TABLE listing (path BLOB NOT NULL UNIQUE, files INTEGER, waiting INTEGER, digest BLOB, entries BLOB);
    CREATE TABLE turns (
        id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL, time INTEGER NOT NULL, prompt TEXT NOT NULL,
        running INTEGER NOT NULL DEFAULT 1);
    CREATE INDEX turns_by_session ON turns (session);
    CREATE TABLE steps (
        id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, session TEXT, turn INTEGER, call TEXT NOT NULL,
        label TEXT NOT NULL, cause TEXT NOT NULL, reverses INTEGER, head_moved INTEGER NOT NULL DEFAULT 0,
        status TEXT NOT NULL, shown INTEGER NOT NULL DEFAULT 0, plan TEXT NOT NULL);
    CREATE INDEX steps_by_call ON steps (call);
    CREATE INDEX steps_by_turn ON steps (turn);
    CREATE INDEX steps_by_status ON steps (status);
    CREATE TABLE changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, step INTEGER NOT NULL, path BLOB NOT NULL, before BLOB, after BLOB,
        shared INTEGER NOT NULL, is_file INTEGER NOT NULL, is_edit INTEGER NOT NULL, shown INTEGER NOT NULL);
    CREATE INDEX changes_by_step ON changes (step);
    CREATE INDEX changes_by_path ON changes (path);
    CREATE TABLE reversals (step INTEGER PRIMARY KEY, json TEXT NOT NULL, told INTEGER NOT NULL);
    CREATE TABLE trees (name TEXT PRIMARY KEY, time INTEGER NOT NULL, change INTEGER NOT NULL) WITHOUT ROWID;";

/// Holds the store's lock, for which every hook of the checkout waits: drop it before anything slow. One process
/// cannot open it twice.
pub struct Store {
    pub(super) database: Connection,
    /// With links resolved.
    pub root: PathBuf,
    pub directory: PathBuf,
    pub(super) project: Project,
    pub(super) secrets: Secrets,
    pub(super) facts: Facts,
    /// As they were when the open transaction began.
    committed: Facts,
    pub(super) ignores: Ignores,
    /// After `database`, so that it is released last.
    _lock: Lock,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Facts {
    /// How many files are listed, and how many of them wait for their first copy.
    pub files: i64,
    pub waiting: i64,
    /// Every directory has been entered.
    pub is_listed: bool,
    /// A stamp of git's index, and of the names of the ignored files that it then tracked.
    pub index: u64,
    pub exceptions: u64,
    /// When the last scan of the whole tree ended.
    pub scanned_at: i64,
    pub pruned_at: i64,
    pub pruned_size: u64,
    /// Extensions that no secret file has, and the policy that said so.
    pub source_extensions: BTreeSet<String>,
    pub policy: String,
}

struct Place {
    /// With links resolved.
    root: PathBuf,
    directory: PathBuf,
    has_store: bool,
}

impl Place {
    fn of(project: &Project, root: &Path) -> Result<Place> {
        ensure!(project.settings.is_on("features.undo"), "features.undo is off");
        let root = paths::resolve(root);
        ensure!(root.parent().is_some(), "the project is the whole file system");
        let home = Store::home().context("neither XDG_STATE_HOME nor HOME is set")?;
        let directory = home.join(&text::sha256(entry::name_bytes(root.as_os_str()))[..24]);
        let has_store = directory.join(DATABASE).exists();
        let holds_home = || env::home_dir().is_some_and(|home| paths::resolve(&home).starts_with(&root));
        ensure!(has_store || !holds_home(), "the project is the home directory, or holds it");
        Ok(Place { root, directory, has_store })
    }
}

impl Store {
    /// The directory of all this user's stores.
    pub fn home() -> Option<PathBuf> {
        Some(entry::state_home()?.join("mewkit/snapshots"))
    }

    /// Where the store of the checkout at `root` belongs, or why it has none.
    pub fn place(project: &Project, root: &Path) -> Result<PathBuf> {
        Ok(Place::of(project, root)?.directory)
    }

    /// Opens, and if need be creates, the store of the checkout at `root`.
    pub fn open(project: &Project, root: &Path, secrets: Secrets) -> Result<Store> {
        let place = Place::of(project, root)?;
        if !place.has_store {
            entry::create_private_directory(&place.directory)
                .with_context(|| format!("cannot create {}", place.directory.display()))?;
        }
        Store::at(place, project, secrets)
    }

    /// `None` when snapshots are off, or none was ever taken.
    pub fn existing(project: &Project, root: &Path, secrets: Secrets) -> Result<Option<Store>> {
        let place = Place::of(project, root).ok().filter(|place| place.has_store);
        place.map(|place| Store::at(place, project, secrets)).transpose()
    }

    fn at(Place { root, directory, .. }: Place, project: &Project, secrets: Secrets) -> Result<Store> {
        let _lock = lock(&directory)?;
        let file = directory.join(DATABASE);
        let (database, facts) = connect(&file).with_context(|| format!("cannot use {}", file.display()))?;
        let (project, ignores) = (project.clone(), Ignores::default());
        Ok(Store { database, root, directory, project, secrets, facts, committed: Facts::default(), ignores, _lock })
    }

    /// After `error`, moves a damaged store out of the way, so that the next call starts a new one. Returns where to.
    pub fn set_aside(directory: &Path, error: &anyhow::Error) -> Option<PathBuf> {
        let code = error.downcast_ref::<rusqlite::Error>()?.sqlite_error_code()?;
        let _lock =
            matches!(code, ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase).then(|| lock(directory))?.ok()?;
        let kept = directory.join("damaged.db");
        let _ = fs::rename(directory.join(LOG), directory.join("damaged.db-wal"));
        fs::rename(directory.join(DATABASE), &kept).ok().map(|()| kept)
    }

    /// All of `work` is stored, or none of it. Calls may nest.
    pub fn atomically<T>(&mut self, work: impl FnOnce(&mut Store) -> Result<T>) -> Result<T> {
        if !self.database.is_autocommit() {
            return work(self);
        }
        let result = self.tentatively(work)?;
        self.commit().map(|()| result)
    }

    /// As `atomically`, but nothing is stored before `commit`.
    pub fn tentatively<T>(&mut self, work: impl FnOnce(&mut Store) -> Result<T>) -> Result<T> {
        self.committed = self.facts.clone();
        self.database.execute_batch("BEGIN")?;
        work(self).inspect_err(|_| self.roll_back())
    }

    pub fn commit(&mut self) -> Result<()> {
        let write = || {
            if self.facts != self.committed {
                self.execute("UPDATE facts SET json = ?", [serde_json::to_string(&self.facts)?])?;
            }
            anyhow::Ok(self.database.execute_batch("COMMIT")?)
        };
        write().inspect_err(|_| self.roll_back())?;
        if self.facts.scanned_at != self.committed.scanned_at {
            let _ = fs::remove_file(self.directory.join(super::GAP));
        }
        Ok(())
    }

    fn roll_back(&mut self) {
        let _ = self.database.execute_batch("ROLLBACK");
        self.facts = self.committed.clone();
    }

    /// Makes all that is stored so far survive a power cut. Call it before files are destroyed.
    pub fn sync(&self) -> Result<()> {
        Ok(self.database.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    pub(super) fn execute(&self, sql: &str, parameters: impl Params) -> Result<usize> {
        Ok(self.database.prepare_cached(sql)?.execute(parameters)?)
    }

    /// The first column of the first row.
    pub(super) fn value<T: FromSql>(&self, sql: &str, parameters: impl Params) -> Result<Option<T>> {
        Ok(self.database.prepare_cached(sql)?.query_row(parameters, |row| row.get(0)).optional()?.flatten())
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.database.prepare_cached(sql)?.query_map(parameters, read)?.collect::<Result<_, _>>()?)
    }

    /// The saved bytes of a file, or the target of a link, checked against their hash.
    pub fn content(&self, state: &State) -> Result<Vec<u8>> {
        if let Some(why) = state.unsaved {
            bail!("it was not saved ({})", why.name());
        }
        let bytes: Option<Vec<u8>> = self.value("SELECT bytes FROM contents WHERE hash = ?", [state.hash])?;
        bytes.filter(|bytes| hash(bytes) == state.hash).context("its saved copy is missing or damaged")
    }

    /// Whether `key` holds `expected` on disk now. Nothing is there if a directory on the way is a link or a file.
    pub fn holds(&self, key: &[u8], expected: Option<&State>) -> bool {
        let is_directory = |above: &[u8]| self.file(above).symlink_metadata().is_ok_and(|it| it.is_dir());
        let metadata = self.file(key).symlink_metadata().ok().filter(|_| super::upwards(key).skip(1).all(is_directory));
        let (Some(metadata), Some(expected)) = (&metadata, expected) else {
            return metadata.is_none() && expected.is_none();
        };
        State::unread(metadata).is_some_and(|mut found| {
            if !found.is_directory() && expected.unsaved.is_none() && found.size == expected.size {
                found.hash = read(&self.file(key), found.kind).map_or(found.hash, |bytes| hash(&bytes));
            }
            found == *expected
        })
    }

    pub fn file(&self, key: &[u8]) -> PathBuf {
        self.root.join(entry::path_from(key))
    }

    /// The key of an absolute path, if it is in the checkout. A link that it ends in is not followed.
    pub fn key(&self, file: &Path) -> Option<Key> {
        Store::key_in(&self.root, file)
    }

    /// As `key`, for a store that is not open.
    pub fn key_in(root: &Path, file: &Path) -> Option<Key> {
        let real = match file.parent().zip(file.file_name()) {
            Some((directory, name)) if file.is_symlink() => paths::resolve(directory).join(name),
            _ => paths::resolve(file),
        };
        real.strip_prefix(root).or_else(|_| real.strip_prefix(paths::resolve(root))).ok().map(key_of)
    }

    /// In bytes.
    pub fn size(&self) -> Result<u64> {
        let pragma = |name| self.database.pragma_query_value(None, name, |row| row.get::<_, u32>(0)).map(u64::from);
        Ok((pragma("page_count")? - pragma("freelist_count")?) * pragma("page_size")?)
    }

    pub fn files(&self) -> i64 {
        self.facts.files
    }

    /// Reads all of the store, and returns its size if SQLite finds it sound.
    pub fn verify(&self) -> Result<u64> {
        ensure!(self.value::<String>("PRAGMA quick_check", [])?.is_some_and(|found| found == "ok"), damaged());
        self.size()
    }

    /// A limit from the settings, times its `unit`.
    pub(super) fn limit(&self, setting: &str, unit: u64) -> u64 {
        (self.project.settings.number(setting).unwrap_or_default() * unit as f64) as u64
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if self.directory.join(LOG).metadata().is_ok_and(|log| log.len() > LONGEST_LOG) {
            let _ = self.sync();
        }
    }
}

pub(super) fn lock(directory: &Path) -> Result<Lock> {
    let path = directory.join("lock");
    Lock::acquire(Lock::open(&path).with_context(|| format!("cannot write {}", path.display()))?, &path)
}

fn connect(file: &Path) -> Result<(Connection, Facts)> {
    let database = Connection::open(file)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // Our own lock keeps others out, so the log needs no shared memory.
    database.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL")?;
    match database.pragma_query_value(None, "user_version", |row| row.get(0))? {
        0 => database.execute_batch(&format!(
            "PRAGMA synchronous = OFF; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;
             BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT; PRAGMA synchronous = NORMAL"
        ))?,
        VERSION => {}
        _ => bail!("a newer mewkit wrote it; upgrade mewkit"),
    }
    let facts: String = database.query_row("SELECT json FROM facts", [], |row| row.get(0))?;
    Ok((database, serde_json::from_str(&facts).map_err(|_| damaged())?))
}

/// The error for what SQLite returns and we cannot read.
pub(super) fn damaged() -> rusqlite::Error {
    rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT), None)
}

pub fn hash(bytes: &[u8]) -> Hash {
    Sha256::digest(bytes).into()
}

pub(super) fn read(file: &Path, kind: Kind) -> std::io::Result<Vec<u8>> {
    match kind {
        Kind::Link => Ok(entry::name_bytes(file.read_link()?.as_os_str()).to_vec()),
        _ => fs::read(file),
    }
}
