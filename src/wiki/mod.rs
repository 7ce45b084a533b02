//! The gated wiki under `tasks/wikis/`: anyone may propose a candidate, and only `approve` turns one into a page.
//!
//! The files are the truth. The search index is made from the pages alone, and can be deleted at any time.

mod candidate;
mod files;
mod index;
mod ledger;
mod page;
mod propose;
mod query;
mod review;
mod salience;
mod screen;
mod verify;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
pub use candidate::{Candidate, Draft, Origin, State};
pub use index::{Cache, reindex, search};
pub use page::{MAX_PAGE_BYTES, check_size};
pub use review::{Approval, Shown};
use screen::Screen;
use serde_json::json;
pub use verify::verify;

use crate::{
    project::Project,
    system::{Durability, Lock},
    text,
};

const WIKIS_DIR: &str = "tasks/wikis";
const MAX_SLUG_BYTES: usize = 64;

pub struct Wiki<'a> {
    project: &'a Project,
    pub slug: String,
    directory: PathBuf,
    screen: Screen,
}

impl<'a> Wiki<'a> {
    /// Creates a wiki. False when it was there already, and so is left as it is.
    pub fn init(project: &Project, slug: &str, title: Option<&str>) -> Result<bool> {
        let wiki = Wiki::at(project, slug)?;
        ensure!(wiki.screen.path_is_clean(slug), "that name looks like a secret or a prompt injection; choose another");
        let title = wiki.screen.clean_line("title", title.unwrap_or(slug))?;
        let (lock, file, time) = (wiki.lock()?, wiki.directory.join("wiki.json"), now());
        if file.exists() {
            return Ok(false);
        }
        let about = json!({ "slug": slug, "title": title, "createdAt": time, "updatedAt": time });
        lock.write(&file, format!("{about:#}\n"), Durability::Disk)?;
        Ok(true)
    }

    pub fn open(project: &'a Project, slug: &str) -> Result<Wiki<'a>> {
        let wiki = Wiki::at(project, slug)?;
        if !wiki.directory.is_dir() {
            let known = slugs(project)?;
            match text::nearest(slug, known.iter().map(String::as_str)) {
                Some(near) => bail!("there is no wiki `{slug}`; did you mean `{near}`?"),
                None => bail!("there is no wiki `{slug}`; create it with `mewkit wiki init {slug}`"),
            }
        }
        Ok(wiki)
    }

    fn at(project: &'a Project, slug: &str) -> Result<Wiki<'a>> {
        ensure!(
            is_slug(slug),
            "a wiki's name is lower-case letters and digits joined by hyphens, such as `team-notes`, \
             and at most {MAX_SLUG_BYTES} long"
        );
        let directory = project.root.join(WIKIS_DIR).join(slug);
        for path in [directory.clone(), directory.join(files::PAGES_DIR)] {
            ensure!(!path.is_symlink(), "{} {}", project.show(&path), files::IS_A_LINK);
        }
        Ok(Wiki { project, slug: slug.to_owned(), directory, screen: Screen::new(project)? })
    }

    /// Covers every file of this wiki.
    fn lock(&self) -> Result<Lock> {
        self.project.lock(&format!("wiki.{}", self.slug))
    }
}

/// The names of the project's wikis, in order.
pub fn slugs(project: &Project) -> Result<Vec<String>> {
    let mut names = files::wiki_directories(project)?;
    names.retain(|name| is_slug(name));
    Ok(names)
}

/// A message for each wiki whose directory was given a name that no command accepts.
pub fn misnamed(project: &Project) -> Result<Vec<String>> {
    let mut names = files::wiki_directories(project)?;
    names.retain(|name| !is_slug(name) && project.root.join(WIKIS_DIR).join(name).join("wiki.json").exists());
    let screen = Screen::new(project)?;
    let advice = "cannot be opened; rename it to lower-case letters and digits joined by hyphens";
    Ok(names.iter().map(|name| format!("{WIKIS_DIR}/{} {advice}", screen.display(name))).collect())
}

/// Those of `slugs` that have a page. It reads no page, and stops at the first that it finds in each.
pub fn slugs_with_pages(project: &Project) -> Result<Vec<String>> {
    let mut names = slugs(project)?;
    names.retain(|name| files::has_page(project, name));
    Ok(names)
}

fn is_slug(name: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'));
    name.len() <= MAX_SLUG_BYTES && name.split('-').all(is_word)
}

fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

/// Eight hex digits that differ from call to call.
fn fresh_id() -> String {
    use std::hash::{BuildHasher, RandomState};
    format!("{:08x}", RandomState::new().hash_one(()) as u32)
}
