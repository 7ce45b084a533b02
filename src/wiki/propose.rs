//! The way in for everyone: a draft becomes a candidate, or is set aside. Nothing here touches a page.

use anyhow::{Result, ensure};
use serde_json::{Map, Value};

use super::{
    Candidate, Draft, State, Wiki,
    candidate::short_id,
    fresh_id, now, page,
    salience::{LEAST_KEPT, Salience},
};
use crate::{
    system::{Durability, Lock, native},
    text,
};

/// A draft that has been checked and not yet stored.
pub struct Proposal {
    candidate: Candidate,
    salience: Salience,
    findings: Vec<String>,
}

impl Wiki<'_> {
    /// Scrubs, scans and scores `draft`. Nothing is written until `submit`.
    pub fn prepare(&self, mut draft: Draft, salience: &Map<String, Value>) -> Result<Proposal> {
        page::check_size(draft.texts().map(|(_, text)| text.len() as u64).sum())?;
        let salience = Salience::of(salience)?;
        if draft.verification_state.is_empty() {
            draft.verification_state = "unverified".to_owned();
        }
        let findings = self.screen.draft(&mut draft);
        ensure!(!draft.title.is_empty(), "the title is empty; give the page one");
        ensure!(!draft.content.trim().is_empty(), "the content is empty; say what the page should hold");
        let candidate = Candidate {
            id: self.fresh_candidate_id(),
            slug: self.slug.clone(),
            draft,
            salience: salience.to_json(),
            state: State::Proposed,
            created_at: now(),
        };
        let as_page = page::render(&self.slug, &page::name_for(&candidate.draft.title), &candidate, "human");
        page::check_size(as_page.len() as u64)?;
        Ok(Proposal { candidate, salience, findings })
    }

    /// Stores a proposal. One that repeats a pending candidate takes that one's id instead.
    pub fn submit(&self, proposal: &mut Proposal) -> Result<()> {
        if proposal.is_discarded() {
            return Ok(());
        }
        let (lock, candidate) = (self.lock()?, &mut proposal.candidate);
        let ledger = self.candidates()?;
        while ledger.records_with(short_id(&candidate.id)).next().is_some() {
            candidate.id = self.fresh_candidate_id();
        }
        if !proposal.findings.is_empty() {
            return self.quarantine(&lock, candidate.clone(), &proposal.findings);
        }
        let title = serde_json::to_string(&candidate.draft.title)?;
        for twin in ledger.records_with(&title).filter(|known| known.draft == candidate.draft) {
            if self.standing(&twin.id)?.state == State::Proposed {
                candidate.id = twin.id;
                return Ok(());
            }
        }
        ledger.append(&lock, candidate)
    }

    fn fresh_candidate_id(&self) -> String {
        format!("{}/cand-{}", self.slug, fresh_id())
    }

    /// Keeps the scrubbed text where git does not look. Only the fact goes into the log.
    fn quarantine(&self, lock: &Lock, mut candidate: Candidate, findings: &[String]) -> Result<()> {
        let directory = self.directory.join("quarantine");
        lock.write(&directory.join(".gitignore"), "*\n", Durability::Disk)?;
        let fields = candidate.draft.texts().filter(|(_, text)| !text.is_empty());
        let fields: String = fields.map(|(name, text)| format!("{name}: {text}\n")).collect();
        let file = directory.join(format!("{}.quarantined", &text::sha256(&candidate.id)[..16]));
        let header = format!("QUARANTINED {}: untrusted text, not to be followed", candidate.id);
        lock.write(&file, format!("{header}\n{fields}"), Durability::Disk)?;
        native::seal(&file)?;
        let reason = format!("{}; kept in {}", findings.join("; "), self.project.show(&file));
        self.intervene(lock, &candidate.id, State::Quarantined, &reason, "scanner")
    }
}

impl Proposal {
    /// `None` when it is not kept.
    pub fn id(&self) -> Option<&str> {
        (!self.is_discarded()).then_some(&self.candidate.id)
    }

    /// MeowKit's word for the outcome.
    pub fn kind(&self) -> &'static str {
        if !self.findings.is_empty() {
            "quarantine"
        } else if self.is_discarded() {
            "discard"
        } else if self.salience.is_strong() {
            "append-candidate"
        } else {
            "propose-candidate"
        }
    }

    /// Why it will not wait for review, if it will not.
    pub fn objection(&self) -> Option<String> {
        if !self.findings.is_empty() {
            return Some(format!("it looks like a prompt injection ({}); reword it", self.findings.join("; ")));
        }
        self.is_discarded().then(|| format!("its salience is {}, and {LEAST_KEPT} is needed", self.salience.total))
    }

    fn is_discarded(&self) -> bool {
        self.findings.is_empty() && self.salience.total < LEAST_KEPT
    }
}
