//! Search, over an SQLite index that every search first compares with the page files.
//!
//! While nothing has changed, that costs one `stat` a page and takes no lock. An index that cannot be used is
//! replaced, and one that cannot be written is built in memory.

use std::{collections::HashMap, fs, path::PathBuf};

use anyhow::{Result, ensure};
use rusqlite::{Connection, OpenFlags, params};
use serde::Serialize;

use super::{
    files::{self, PageFile},
    page::{self, Page},
    query,
    screen::Screen,
};
use crate::{project::Project, text};

const MAX_HITS: u32 = 10;

const SCHEMA: &str = "
    CREATE TABLE mewkit_index (rules TEXT NOT NULL, fingerprint INTEGER);
    CREATE TABLE mewkit_pages (
        id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, stamp INTEGER, digest TEXT NOT NULL,
        title TEXT, tokens INTEGER, withheld TEXT);
    CREATE INDEX mewkit_withheld ON mewkit_pages (id) WHERE withheld IS NOT NULL;
    CREATE VIRTUAL TABLE mewkit_text USING fts5 (title, body, tokenize = 'porter unicode61 remove_diacritics 2');";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cache {
    Update,
    /// Nothing is written to disk.
    ReadOnly,
}

#[derive(Default)]
pub struct Results {
    pub hits: Vec<Hit>,
    /// How many pages, of the whole project, are kept out of every search.
    pub withheld: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    pub page_id: String,
    pub slug: String,
    pub title: String,
    pub snippet: String,
    pub token_estimate: u32,
    /// From the wiki's directory.
    pub page_path: String,
    /// From the project's root.
    pub path: String,
}

pub struct Summary {
    pub indexed: u32,
    /// Each page that is kept out, from the root, and why.
    pub withheld: Vec<(String, String)>,
}

pub(super) struct Index<'a> {
    project: &'a Project,
    database: Connection,
}

/// The best pages for `query`. An empty query finds none, and only brings the index up to date.
pub fn search(project: &Project, query: &str, cache: Cache) -> Result<Results> {
    let files = files::all(project)?;
    if files.is_empty() {
        return Ok(Results::default());
    }
    let if_current = || {
        let index = Index::read(project)?;
        let indexed: Option<i64> = index.value("SELECT fingerprint FROM mewkit_index")?;
        ensure!(indexed.is_some() && indexed == files::fingerprint(&files), "the index is stale");
        index.find(query)
    };
    let on_disk = || {
        ensure!(cache == Cache::Update, "the index may not be written");
        let _lock = project.lock("wiki-index")?;
        // Listed again: the wait for the lock may have been long.
        let files = files::all(project)?;
        let updated = Index::open(project, OpenFlags::SQLITE_OPEN_READ_WRITE);
        updated
            .and_then(|index| index.update(&files)?.find(query))
            .or_else(|_| Index::replace(project, &files)?.find(query))
    };
    let in_memory = || Index::create(project, Connection::open_in_memory()?)?.update(&files)?.find(query);
    if_current().or_else(|_| on_disk()).or_else(|_| in_memory())
}

/// Builds the index anew, reading and scanning every page.
pub fn reindex(project: &Project) -> Result<Summary> {
    let _lock = project.lock("wiki-index")?;
    let index = Index::replace(project, &files::all(project)?)?;
    let mut select = index.database.prepare("SELECT path, withheld FROM mewkit_pages WHERE withheld IS NOT NULL")?;
    let rows = select.query_map([], |row| Ok((row.get::<_, String>(0)?, row.get(1)?)))?;
    let screen = Screen::new(project)?;
    let shown = |(path, why): (String, String)| (screen.scrub(&PageFile::from_root(&path)).into_owned(), why);
    let mut withheld = rows.map(|row| row.map(shown)).collect::<Result<Vec<_>, _>>()?;
    withheld.sort();
    Ok(Summary { indexed: index.value("SELECT count(*) FROM mewkit_text")?, withheld })
}

/// What the index remembers of a page's text, or of the reason that it has none.
pub(super) fn digest(source: &Result<String>) -> String {
    source.as_ref().map_or_else(|error| text::sha256(error.to_string()), text::sha256)
}

impl<'a> Index<'a> {
    /// The index on disk, as it is now and stays while this lives.
    pub fn read(project: &'a Project) -> Result<Index<'a>> {
        let index = Index::open(project, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        index.database.execute_batch("BEGIN")?;
        Ok(index)
    }

    /// Each page's `digest` by its path, if the index is sound.
    pub fn digests(&self) -> Result<HashMap<String, String>> {
        ensure!(self.value::<String>("PRAGMA quick_check")? == "ok", "the index is damaged");
        let mut select = self.database.prepare("SELECT path, digest FROM mewkit_pages")?;
        Ok(select.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?)
    }

    fn open(project: &'a Project, flags: OpenFlags) -> Result<Index<'a>> {
        let index = Index { project, database: Connection::open_with_flags(location(project, ""), flags)? };
        ensure!(index.value::<String>("SELECT rules FROM mewkit_index")? == rules(project), "the rules have changed");
        Ok(index)
    }

    fn replace(project: &'a Project, files: &[PageFile]) -> Result<Index<'a>> {
        project.create_data_dir("cache")?;
        for suffix in ["", "-journal", "-wal", "-shm"] {
            let _ = fs::remove_file(location(project, suffix));
        }
        Index::create(project, Connection::open(location(project, ""))?)?.update(files)
    }

    fn create(project: &'a Project, database: Connection) -> Result<Index<'a>> {
        let transaction = database.unchecked_transaction()?;
        transaction.execute_batch(SCHEMA)?;
        transaction.execute("INSERT INTO mewkit_index (rules) VALUES (?1)", [rules(project)])?;
        transaction.commit()?;
        Ok(Index { project, database })
    }

    /// Makes the index match `files` in one transaction, reading only those that may have changed.
    fn update(self, files: &[PageFile]) -> Result<Index<'a>> {
        let screen = Screen::new(self.project)?;
        let transaction = self.database.unchecked_transaction()?;
        let mut known: HashMap<String, (i64, Option<i64>, String)> = transaction
            .prepare("SELECT path, id, stamp, digest FROM mewkit_pages")?
            .query_map([], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?, row.get(3)?))))?
            .collect::<Result<_, _>>()?;
        for file in files {
            let before = known.remove(&file.path);
            if before.as_ref().is_some_and(|(_, stamp, _)| stamp.is_some() && *stamp == file.stamp) {
                continue;
            }
            let source = page::read(self.project, &file.path);
            if let Some((id, _, indexed)) = before {
                if indexed == digest(&source) {
                    self.run("UPDATE mewkit_pages SET stamp = ?2 WHERE id = ?1", params![id, file.stamp])?;
                    continue;
                }
                self.remove(id)?;
            }
            self.add(&screen, file, source)?;
        }
        for (id, ..) in known.into_values() {
            self.remove(id)?;
        }
        self.run("UPDATE mewkit_index SET fingerprint = ?1", [files::fingerprint(files)])?;
        transaction.commit()?;
        Ok(self)
    }

    fn add(&self, screen: &Screen, file: &PageFile, source: Result<String>) -> Result<()> {
        let digest = digest(&source);
        let admitted = source.and_then(|source| {
            let page = Page::admit(screen, &file.path, &source)?;
            Ok((page.title, screen.scrub(page.body).into_owned()))
        });
        match admitted {
            Ok((title, body)) => {
                let insert = "INSERT INTO mewkit_pages (path, stamp, digest, title, tokens) VALUES (?, ?, ?, ?, ?)";
                self.run(insert, params![file.path, file.stamp, digest, title, body.len().div_ceil(4) as u32])?;
                let insert = "INSERT INTO mewkit_text (rowid, title, body) VALUES (?, ?, ?)";
                let id = self.database.last_insert_rowid();
                self.run(insert, params![id, query::for_index(&title), query::for_index(&body)])
            }
            Err(why) => {
                let insert = "INSERT INTO mewkit_pages (path, stamp, digest, withheld) VALUES (?, ?, ?, ?)";
                self.run(insert, params![file.path, file.stamp, digest, screen.scrub(&format!("{why:#}"))])
            }
        }
    }

    fn remove(&self, id: i64) -> Result<()> {
        self.run("DELETE FROM mewkit_text WHERE rowid = ?1", [id])?;
        self.run("DELETE FROM mewkit_pages WHERE id = ?1", [id])
    }

    fn find(&self, query: &str) -> Result<Results> {
        // A word in the title counts for as much as eight in the body.
        let rank = "SELECT page.id FROM mewkit_text(?1) CROSS JOIN mewkit_pages page ON page.id = mewkit_text.rowid
                    ORDER BY bm25(mewkit_text, 8.0, 1.0), page.path LIMIT ?2";
        let withheld = self.value("SELECT count(*) FROM mewkit_pages WHERE withheld IS NOT NULL")?;
        for expression in query::expressions(query) {
            let mut select = self.database.prepare(rank)?;
            let best = select.query_map(params![expression, MAX_HITS], |row| row.get(0))?;
            let hits = best.map(|id| self.hit(&expression, id?)).collect::<Result<Vec<_>>>()?;
            if !hits.is_empty() {
                return Ok(Results { hits, withheld });
            }
        }
        Ok(Results { hits: Vec::new(), withheld })
    }

    fn hit(&self, expression: &str, id: i64) -> Result<Hit> {
        let select = "SELECT page.path, page.title, page.tokens, highlight(mewkit_text, 1, ?3, '')
                      FROM mewkit_text(?1) JOIN mewkit_pages page ON page.id = ?2 WHERE mewkit_text.rowid = ?2";
        Ok(self.database.prepare_cached(select)?.query_row(params![expression, id, query::MARK], |row| {
            let path: String = row.get(0)?;
            let (slug, page_path) = PageFile::split(&path);
            Ok(Hit {
                page_id: format!("{slug}/{}", PageFile::name(&path)),
                slug: slug.to_owned(),
                title: row.get(1)?,
                snippet: query::snippet(&row.get::<_, String>(3)?),
                token_estimate: row.get(2)?,
                page_path: page_path.to_owned(),
                path: PageFile::from_root(&path),
            })
        })?)
    }

    fn run(&self, statement: &str, values: impl rusqlite::Params) -> Result<()> {
        self.database.prepare_cached(statement)?.execute(values)?;
        Ok(())
    }

    fn value<T: rusqlite::types::FromSql>(&self, select: &str) -> Result<T> {
        Ok(self.database.query_row(select, [], |row| row.get(0))?)
    }
}

fn location(project: &Project, suffix: &str) -> PathBuf {
    project.data(format!("cache/wiki-index.db{suffix}"))
}

/// Stands for all that decides what a page becomes in the index. A new release scans every page again.
fn rules(project: &Project) -> String {
    text::sha256(
        [&[env!("CARGO_PKG_VERSION"), SCHEMA], &project.settings.list("scrub.patterns")[..]].concat().join("\0"),
    )
}
