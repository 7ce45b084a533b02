//! `mewkit.wiki`: scripts may propose and search. There is no way from here to a page.

use mlua::Value;
use serde::Deserialize;

use super::{Call, Text, Topic, convert, expected, expected_as};
use crate::wiki::{self, Cache, Draft, Origin, Wiki};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    title: String,
    content: String,
    #[serde(default)]
    why: String,
    #[serde(default)]
    evidence: String,
    #[serde(default)]
    sources: Vec<String>,
}

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("propose", |call, _, (slug, fields): (Text, Value)| {
        let fields = convert::deserialize(&fields)?;
        expected(call.watch.paused(|| propose(call, &slug.0, fields)))
    })?;
    topic.add("search", |call, lua, query: Text| {
        let cache = if call.world.is_replay { Cache::ReadOnly } else { Cache::Update };
        let results = call.watch.paused(|| wiki::search(&call.project, &query.0, cache));
        expected_as(results, |results| convert::serialize(lua, &results.hits))
    })?;
    topic.add("slugs", |call, _, ()| expected(wiki::slugs_with_pages(&call.project)))
}

fn propose(call: &Call, slug: &str, fields: Fields) -> anyhow::Result<String> {
    let Fields { title, content, why: why_save, evidence, sources: source_ids } = fields;
    let draft = Draft { origin: Origin::Agent, title, content, why_save, evidence, source_ids, ..Draft::default() };
    let wiki = Wiki::open(&call.project, slug)?;
    let mut proposal = wiki.prepare(draft, &Default::default())?;
    if !call.world.is_replay {
        wiki.submit(&mut proposal)?;
    }
    match (proposal.id(), proposal.objection()) {
        (Some(id), None) => Ok(id.to_owned()),
        (_, objection) => anyhow::bail!("it will not be reviewed: {}", objection.unwrap_or_default()),
    }
}
