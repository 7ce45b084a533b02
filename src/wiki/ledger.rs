//! A wiki's two append-only logs: what was proposed, and what was decided against.
//!
//! A line that cannot be understood is skipped when reading and kept, byte for byte, when writing.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    Candidate, State, Wiki,
    candidate::{id_in, or_default},
    fresh_id, now,
};
use crate::{
    system::{Durability, Lock},
    text,
};

pub(super) struct Ledger<T> {
    pub path: PathBuf,
    bytes: Vec<u8>,
    slug: String,
    /// Where a record has its candidate's id.
    id_of: fn(&mut T) -> &mut String,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Intervention {
    #[serde(default, deserialize_with = "or_default")]
    id: String,
    kind: String,
    #[serde(default, deserialize_with = "or_default")]
    pub candidate_id: String,
    #[serde(default, deserialize_with = "or_default")]
    pub reason: String,
    #[serde(default, deserialize_with = "or_default")]
    actor: String,
    #[serde(default, deserialize_with = "or_default")]
    pub created_at: String,
}

const KINDS: [(&str, State); 3] =
    [("reject", State::Rejected), ("override", State::Replaced), ("quarantine", State::Quarantined)];

impl Wiki<'_> {
    pub(super) fn candidates(&self) -> Result<Ledger<Candidate>> {
        self.ledger("candidates.jsonl", |candidate: &mut Candidate| &mut candidate.id)
    }

    pub(super) fn interventions(&self) -> Result<Ledger<Intervention>> {
        self.ledger("interventions.jsonl", |intervention: &mut Intervention| &mut intervention.candidate_id)
    }

    fn ledger<T>(&self, file: &str, id_of: fn(&mut T) -> &mut String) -> Result<Ledger<T>> {
        let path = self.directory.join(file);
        Ok(Ledger { bytes: text::read_appendable(&path)?, path, slug: self.slug.clone(), id_of })
    }

    /// Records that a candidate has reached `state`.
    pub(super) fn intervene(&self, lock: &Lock, id: &str, state: State, reason: &str, actor: &str) -> Result<()> {
        let (kind, _) = KINDS.iter().find(|(_, known)| *known == state).context("not a state that is logged")?;
        let intervention = Intervention {
            id: format!("int-{}", fresh_id()),
            kind: (*kind).to_owned(),
            candidate_id: id.to_owned(),
            reason: reason.to_owned(),
            actor: actor.to_owned(),
            created_at: now(),
        };
        self.interventions()?.append(lock, &intervention)
    }
}

impl Intervention {
    /// The state that this puts its candidate in, if it settles one.
    pub fn outcome(&self) -> Option<State> {
        KINDS.iter().find(|(kind, _)| *kind == self.kind && !self.candidate_id.is_empty()).map(|(_, state)| *state)
    }
}

impl<T: DeserializeOwned + Serialize> Ledger<T> {
    pub fn records(&self) -> impl Iterator<Item = T> {
        self.records_with("")
    }

    /// The records whose line holds `needle`, without the cost of parsing the others.
    pub fn records_with(&self, needle: &str) -> impl Iterator<Item = T> {
        let wanted = self.lines().filter(move |(_, line)| memchr::memmem::find(line, needle.as_bytes()).is_some());
        wanted.filter_map(|(_, line)| {
            let mut record = serde_json::from_slice(line).ok()?;
            let id = (self.id_of)(&mut record);
            *id = id_in(&self.slug, id);
            Some(record)
        })
    }

    /// The numbers of the lines that hold no record, of those that hold `needle`.
    pub fn bad_lines(&self, needle: &str) -> impl Iterator<Item = usize> {
        let wanted = self.lines().filter(move |(_, line)| memchr::memmem::find(line, needle.as_bytes()).is_some());
        wanted.filter(|(_, line)| serde_json::from_slice::<T>(line).is_err()).map(|(number, _)| number)
    }

    /// `lock` must have been held since this ledger was read.
    pub fn append(mut self, lock: &Lock, record: &T) -> Result<()> {
        if self.bytes.last().is_some_and(|last| *last != b'\n') {
            self.bytes.push(b'\n');
        }
        serde_json::to_writer(&mut self.bytes, record)?;
        self.bytes.push(b'\n');
        lock.write(&self.path, &self.bytes, Durability::Disk)
    }

    fn lines(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let bytes = self.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.bytes);
        (1..).zip(bytes.split(|byte| *byte == b'\n')).filter(|(_, line)| !line.trim_ascii().is_empty())
    }
}
