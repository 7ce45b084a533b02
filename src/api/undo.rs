//! `mewkit.undo`: what `##undo` and `##redo` are made of.

use anyhow::{Context, Result};
use mlua::Value;
use serde::{Deserialize, Serialize};

use super::{Call, Topic, convert, expected_as, misuse};
use crate::{
    hook::Lane,
    snapshot::{
        Store,
        undo::{self, Request},
    },
    system::paths,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    #[serde(default)]
    redo: bool,
    id: Option<String>,
    #[serde(default)]
    paths: Vec<String>,
    #[serde(default)]
    yes: bool,
}

#[derive(Default, Serialize)]
struct Outcome {
    title: String,
    question: Option<&'static str>,
    changed: Vec<String>,
    kept: Vec<String>,
    notes: Vec<String>,
    force: Option<String>,
}

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("run", |call, lua, fields: Value| {
        require_a_guard(call)?;
        let fields = convert::deserialize(&fields)?;
        expected_as(call.outside("mewkit undo", || run(call, fields))?, |outcome| convert::serialize(lua, &outcome))
    })?;
    topic.add("news", |call, lua, ()| {
        require_a_guard(call)?;
        let news = || store(call)?.map_or(Ok(Vec::new()), |mut store| store.undo_news(call.event.session()));
        expected_as(call.watch.paused(news), |news| convert::serialize(lua, &news))
    })?;
    topic.add("store", |_, _, ()| Ok(Store::home().map(|home| paths::slashed(&home))))
}

/// Only a person may undo, and only mewkit's own scripts are trusted to tell that one asked.
fn require_a_guard(call: &Call) -> mlua::Result<()> {
    if call.lane == Lane::Guard { Ok(()) } else { Err(misuse("only a guard may call it")) }
}

fn store(call: &Call) -> Result<Option<Store>> {
    let Some(secrets) = call.world.snapshots else { return Ok(None) };
    Store::existing(&call.project, &call.event.root, secrets)
}

fn run(call: &Call, fields: Fields) -> Result<Outcome> {
    let session = Some(call.event.session().to_owned());
    let mut request = Request { redo: fields.redo, id: fields.id, session, ..Request::default() };
    Store::place(&call.project, &call.event.root).context("no snapshots are taken here")?;
    let mut store = store(call)?.with_context(|| format!("there is nothing to {}", request.verb()))?;
    for path in fields.paths {
        let key = store.key(&paths::normalize(&call.event.cwd, &path));
        request.paths.push(key.with_context(|| format!("{path} is outside the project"))?);
    }
    let mut plan = store.plan_undo(&request)?;
    let title = plan.choice.title.clone();
    if plan.warning().is_some() && !fields.yes {
        return Ok(Outcome { title, question: plan.warning(), ..Outcome::default() });
    }
    store.carry_out_undo(&mut plan)?;
    Ok(Outcome {
        title,
        question: None,
        changed: plan.changed().map(|path| undo::name(path)).collect(),
        kept: plan.kept.iter().map(|(path, reason)| format!("{} ({reason})", undo::name(path))).collect(),
        force: plan.forcing(&request),
        notes: plan.notes,
    })
}
