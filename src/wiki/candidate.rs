//! A proposed page, as `candidates.jsonl` stores it.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Candidate {
    pub id: String,
    #[serde(default, deserialize_with = "or_default")]
    pub slug: String,
    #[serde(flatten)]
    pub draft: Draft,
    #[serde(default)]
    pub salience: Value,
    /// Stored as `proposed` for ever, and never read back: pages and interventions tell the real one.
    #[serde(skip_deserializing)]
    pub state: State,
    #[serde(default, deserialize_with = "or_default")]
    pub created_at: String,
}

/// The part of a candidate that its proposer writes.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    #[serde(default, deserialize_with = "or_default")]
    pub origin: Origin,
    pub title: String,
    pub content: String,
    #[serde(default, deserialize_with = "or_default")]
    pub why_save: String,
    #[serde(default, deserialize_with = "or_default")]
    pub evidence: String,
    #[serde(default, deserialize_with = "or_default")]
    pub source_ids: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub novelty_delta: f64,
    #[serde(default, deserialize_with = "or_default")]
    pub reuse_scope: String,
    #[serde(default, deserialize_with = "or_default")]
    pub verification_state: String,
    #[serde(default, deserialize_with = "or_default")]
    pub risk_score: f64,
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "String::is_empty")]
    pub review_after: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Human,
    #[default]
    Agent,
    System,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    #[default]
    Proposed,
    Approved,
    Rejected,
    /// Approved once; another candidate has since taken its page.
    Replaced,
    Quarantined,
}

impl Draft {
    /// Every piece of text, under the name that messages give it.
    pub(super) fn texts(&mut self) -> impl Iterator<Item = (&'static str, &mut String)> {
        let single = [
            ("title", &mut self.title),
            ("content", &mut self.content),
            ("why", &mut self.why_save),
            ("evidence", &mut self.evidence),
            ("reuse scope", &mut self.reuse_scope),
            ("verification state", &mut self.verification_state),
            ("review after", &mut self.review_after),
        ];
        single.into_iter().chain(self.source_ids.iter_mut().map(|id| ("source id", id)))
    }
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Origin::Human => "human",
            Origin::Agent => "agent",
            Origin::System => "system",
        }
    }
}

impl State {
    /// The word that people see.
    pub fn label(self) -> &'static str {
        match self {
            State::Proposed => "pending",
            State::Approved => "approved",
            State::Rejected => "rejected",
            State::Replaced => "replaced",
            State::Quarantined => "quarantined",
        }
    }
}

/// `id` as the wiki `slug` calls it. A stored id starts with the name that the wiki had at the time.
pub(super) fn id_in(slug: &str, id: &str) -> String {
    id.split_once("/cand-").map_or_else(|| id.to_owned(), |(_, digits)| format!("{slug}/cand-{digits}"))
}

/// The part of an id that no renaming changes.
pub(super) fn short_id(id: &str) -> &str {
    id.split_once('/').map_or(id, |(_, short)| short)
}

/// An odd value in a minor field must not cost the whole record.
pub(super) fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Default + serde::de::DeserializeOwned,
{
    Ok(serde_json::from_value(Value::deserialize(deserializer)?).unwrap_or_default())
}
