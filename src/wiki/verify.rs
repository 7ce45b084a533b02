//! Checks every wiki against its rules and the index, by content, and changes nothing.

use anyhow::Result;

use super::{
    Wiki,
    files::{self, PageFile},
    index::{self, Index},
    misnamed,
    page::{self, Page},
    screen::Screen,
    slugs,
};
use crate::project::Project;

pub struct Report {
    pub pages: usize,
    /// Each says what is wrong and what to do.
    pub problems: Vec<String>,
}

pub fn verify(project: &Project) -> Result<Report> {
    let screen = Screen::new(project)?;
    let mut files = files::all(project)?;
    files.sort_by(|a, b| a.path.cmp(&b.path));
    let indexed = Index::read(project).and_then(|index| index.digests()).unwrap_or_default();
    let mut is_stale = !files.is_empty() && indexed.len() != files.len();
    let mut problems = Vec::new();
    for PageFile { path, .. } in &files {
        let (source, shown) = (page::read(project, path), PageFile::from_root(path));
        is_stale |= indexed.get(path) != Some(&index::digest(&source));
        if let Ok(Err(why)) = source.as_deref().map(page::check_front_matter) {
            // The cause may quote the page.
            let why = screen.display(&format!("{why:#}"));
            problems.push(screen.scrub(&format!("{shown} needs repair: {why}")).into_owned());
        }
        match source.and_then(|source| Page::admit(&screen, path, &source).map(drop).map(|()| source)) {
            Ok(source) if screen.scrub(&source) == source => {}
            Ok(_) => problems.push(format!("{shown} holds a secret, which search redacts; take it out of the file")),
            Err(why) => problems.push(screen.scrub(&format!("{shown} is withheld: {why:#}")).into_owned()),
        }
    }
    for slug in slugs(project)? {
        match Wiki::open(project, &slug).and_then(|wiki| wiki.unreadable_lines()) {
            Ok(lines) => problems.extend(lines),
            Err(error) => problems.push(format!("{error:#}")),
        }
    }
    problems.extend(misnamed(project)?);
    if is_stale {
        problems.push("the index is stale or missing; the next search mends it, as does `mewkit wiki reindex`".into());
    }
    Ok(Report { pages: files.len(), problems })
}

impl Wiki<'_> {
    /// One message for each line of the logs that is skipped.
    pub fn unreadable_lines(&self) -> Result<Vec<String>> {
        let (candidates, interventions) = (self.candidates()?, self.interventions()?);
        let lines = candidates.bad_lines("").map(|line| (&candidates.path, line));
        let lines = lines.chain(interventions.bad_lines("").map(|line| (&interventions.path, line)));
        let skipped = "is skipped: it is not a whole JSON record; fix or remove it";
        Ok(lines.map(|(path, line)| format!("{} line {line} {skipped}", self.project.show(path))).collect())
    }
}
