//! What a person does: look at candidates, then approve or reject them. `approve` is the only writer of pages.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::{
    Candidate, State, WIKIS_DIR, Wiki,
    candidate::{id_in, short_id},
    files::{self, IS_A_LINK, PAGES_DIR, PageFile},
    page::{self, Page},
};
use crate::system::Durability;

pub struct Approval<'a> {
    pub by: &'a str,
    /// The page's name, when it is not to come from the title.
    pub name: Option<&'a str>,
    pub replace: bool,
}

#[derive(Serialize)]
pub struct Listing {
    pub slug: String,
    pub pages: Vec<ListedPage>,
    pub candidates: Vec<ListedCandidate>,
}

#[derive(Serialize)]
pub struct ListedPage {
    pub path: String,
    pub title: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedCandidate {
    pub id: String,
    pub state: State,
    pub origin: Option<&'static str>,
    pub title: String,
    pub created_at: String,
}

pub enum Shown {
    Page(String),
    /// Scrubbed as `approve` would, with what a scan finds in it now.
    Candidate(Box<Candidate>, Standing, Vec<String>),
    /// Only the fact is known: the text is in quarantine.
    Absent(Standing),
}

pub struct Standing {
    pub state: State,
    /// The page of an approved candidate; else the reason that was given.
    pub detail: String,
}

impl Wiki<'_> {
    /// Turns a pending candidate into a page, and returns its path from the root.
    pub fn approve(&self, id: &str, approval: &Approval) -> Result<String> {
        let (id, by) = (self.full_id(id)?, self.screen.clean_line("--by", approval.by)?);
        let lock = self.lock()?;
        let standing = self.standing(&id)?;
        ensure!(standing.state == State::Proposed, "{}", standing.describe(&id));
        if let Some(line) = self.interventions()?.bad_lines(short_id(&id)).next() {
            bail!("interventions.jsonl line {line} is about {id} and cannot be read; fix or remove that line");
        }
        let mut candidate = self.candidate(&id)?;
        page::check_size(candidate.draft.texts().map(|(_, text)| text.len() as u64).sum())?;
        let found = self.screen.draft(&mut candidate.draft);
        ensure!(found.is_empty(), "{id} looks like a prompt injection ({}); reject it", found.join("; "));

        let chosen = approval.name.map(|name| self.screen.clean_line("--name", name.trim_end_matches(".md")));
        let name = page::name_for(chosen.transpose()?.as_deref().unwrap_or(&candidate.draft.title));
        let path = self.path_for(&name)?;
        let (file, shown) = (self.project.root.join(WIKIS_DIR).join(&path), PageFile::from_root(&path));
        let source = page::render(&self.slug, &name, &candidate, &by);
        page::check_size(source.len() as u64)?;
        Page::admit(&self.screen, &path, &source).with_context(|| format!("{id} cannot become a page"))?;
        ensure!(!file.is_symlink(), "{shown} {IS_A_LINK}");
        ensure!(
            approval.replace || !file.exists(),
            "{shown} already exists; pass --name to give this page another name, or --replace to overwrite that one"
        );

        let former = page::candidate_id(&path, &page::salvage(self.project, &path));
        lock.write(&file, source, Durability::Disk)?;
        if let Some(former) = former.and_then(|former| self.full_id(&former).ok()) {
            self.intervene(&lock, &former, State::Replaced, &format!("by {id}"), &by)?;
        }
        Ok(shown)
    }

    /// Rejects a candidate for good, and returns its full id. Doing so twice changes nothing.
    pub fn reject(&self, id: &str, reason: &str, by: &str) -> Result<String> {
        let (id, by) = (self.full_id(id)?, self.screen.clean_line("--by", by)?);
        let lock = self.lock()?;
        let standing = self.standing(&id)?;
        match standing.state {
            State::Approved => bail!("{}; delete that page first", standing.describe(&id)),
            State::Proposed => {
                self.candidate(&id)?;
                // A reason may well quote what was wrong, and must not stop the rejection by that.
                let reason = self.screen.clean_line("--reason", reason).unwrap_or_else(|_| self.screen.display(reason));
                self.intervene(&lock, &id, State::Rejected, &reason, &by)?;
            }
            State::Rejected | State::Replaced | State::Quarantined => {}
        }
        Ok(id)
    }

    pub fn list(&self) -> Result<Listing> {
        let interventions: Vec<_> = self.interventions()?.records().collect();
        let settled = interventions.iter().filter_map(|record| Some((record.candidate_id.clone(), record.outcome()?)));
        let mut states: HashMap<String, State> = settled.collect();
        let mut pages = Vec::new();
        for PageFile { path, .. } in files::of_wiki(self.project, &self.slug)? {
            let source = page::salvage(self.project, &path);
            let page = Page::parse(&path, &source);
            states.extend(page::candidate_id(&path, &source).map(|id| (id, State::Approved)));
            let path = self.screen.scrub(&PageFile::from_root(&path)).into_owned();
            pages.push(ListedPage { path, title: self.screen.display(&page.title) });
        }
        pages.sort_by(|a, b| a.path.cmp(&b.path));

        let listed = |id: &str, origin, title: &str, created_at: &str| ListedCandidate {
            id: self.screen.display(id),
            state: states.get(id).copied().unwrap_or_default(),
            origin,
            title: self.screen.display(title),
            created_at: self.screen.display(created_at),
        };
        let (mut candidates, mut seen) = (Vec::new(), HashSet::new());
        for Candidate { id, draft, created_at, .. } in self.candidates()?.records() {
            if seen.insert(id.clone()) {
                candidates.push(listed(&id, Some(draft.origin.name()), &draft.title, &created_at));
            }
        }
        for record in interventions.iter().filter(|record| record.outcome() == Some(State::Quarantined)) {
            if seen.insert(record.candidate_id.clone()) {
                candidates.push(listed(&record.candidate_id, None, "(withheld)", &record.created_at));
            }
        }
        Ok(Listing { slug: self.slug.clone(), pages, candidates })
    }

    /// A candidate by its id, or else a page by its name or path.
    pub fn show(&self, what: &str) -> Result<Shown> {
        if let Ok(id) = self.full_id(what) {
            let standing = self.standing(&id)?;
            if let Some(mut candidate) = self.find(&id)? {
                let found = self.screen.draft(&mut candidate.draft);
                candidate.state = standing.state;
                candidate.slug.clone_from(&self.slug);
                candidate.created_at = self.screen.display(&candidate.created_at);
                let scrubbed = self.screen.scrub(&candidate.salience.to_string()).into_owned();
                candidate.salience = serde_json::from_str(&scrubbed).unwrap_or_default();
                return Ok(Shown::Candidate(Box::new(candidate), standing, found));
            } else if standing.state != State::Proposed {
                return Ok(Shown::Absent(standing));
            }
        }
        let name = what.strip_prefix(&format!("{}/", self.slug)).unwrap_or(what);
        let is_meant = |path: &str| {
            PageFile::name(path).eq_ignore_ascii_case(name)
                || PageFile::from_root(path).ends_with(&format!("/{name}"))
                || PageFile::from_root(path) == what
        };
        let file = files::of_wiki(self.project, &self.slug)?.into_iter().find(|file| is_meant(&file.path));
        let PageFile { path, .. } = file.with_context(|| self.no_such("candidate or page", what))?;
        let withheld = || format!("{} is withheld", self.screen.scrub(&PageFile::from_root(&path)));
        let source = page::read(self.project, &path).with_context(withheld)?;
        Page::admit(&self.screen, &path, &source).with_context(withheld)?;
        Ok(Shown::Page(self.screen.scrub(&source).into_owned()))
    }

    /// A page that names the candidate outranks the log, so that one rename is all an approval takes.
    pub(super) fn standing(&self, id: &str) -> Result<Standing> {
        for PageFile { path, .. } in files::of_wiki(self.project, &self.slug)? {
            let source = page::salvage(self.project, &path);
            if source.contains(short_id(id)) && page::candidate_id(&path, &source).as_deref() == Some(id) {
                let detail = self.screen.scrub(&PageFile::from_root(&path)).into_owned();
                return Ok(Standing { state: State::Approved, detail });
            }
        }
        let interventions = self.interventions()?;
        let about = interventions.records().filter(|record| record.candidate_id == id);
        let last = about.filter_map(|record| Some((record.outcome()?, record.reason))).last();
        let (state, reason) = last.unwrap_or_default();
        Ok(Standing { state, detail: self.screen.display(&reason) })
    }

    /// Where the page `name` goes: onto an existing one whose name differs only in letter case, if there is one.
    fn path_for(&self, name: &str) -> Result<String> {
        let path = format!("{}/{PAGES_DIR}/{name}.md", self.slug);
        let existing = files::of_wiki(self.project, &self.slug)?.into_iter().map(|file| file.path);
        Ok(existing.filter(|existing| existing.to_lowercase() == path).max().unwrap_or(path))
    }

    fn candidate(&self, id: &str) -> Result<Candidate> {
        self.find(id)?.with_context(|| self.no_such("candidate", id))
    }

    /// The first of that id, so that a line added later cannot stand in for the one that was reviewed.
    fn find(&self, id: &str) -> Result<Option<Candidate>> {
        Ok(self.candidates()?.records().find(|candidate| candidate.id == id))
    }

    /// `eng/cand-1a2b3c4d`, from that, `cand-1a2b3c4d` or `1a2b3c4d`.
    fn full_id(&self, id: &str) -> Result<String> {
        let lower = id_in(&self.slug, &id.trim().to_ascii_lowercase());
        let short = lower.strip_prefix(&format!("{}/", self.slug)).unwrap_or(&lower);
        let digits = short.strip_prefix("cand-").unwrap_or(short);
        let is_plain = (1..=32).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_alphanumeric());
        ensure!(is_plain, self.no_such("candidate", id));
        Ok(format!("{}/cand-{digits}", self.slug))
    }

    fn no_such(&self, kind: &str, what: &str) -> String {
        let (slug, what) = (&self.slug, self.screen.display(what));
        format!("the wiki `{slug}` has no {kind} `{what}`; see `mewkit wiki list {slug}`")
    }
}

impl Standing {
    pub fn describe(&self, id: &str) -> String {
        match (self.state, self.detail.as_str()) {
            (State::Proposed, _) => format!("{id} is pending"),
            (State::Approved, page) => format!("{id} is already approved, as {page}"),
            (state, "") => format!("{id} was {}", state.label()),
            (state, reason) => format!("{id} was {} ({reason})", state.label()),
        }
    }
}
