//! `mewkit.undo`: what `##undo` and `##redo` are made of.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use mlua::Value;
use serde::{Deserialize, Serialize};

use super::{Call, Topic, convert, expected_as, misuse};
use crate::{
    hook::Lane,
    snapshot::{
        Store,
        undo::{self, News, Request},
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
        expected_as(call.watch.paused(|| news(call)), |news| convert::serialize(lua, &news))
    })?;
    topic.add("store", |_, _, ()| Ok(Store::home().map(|home| paths::slashed(&home))))
}

/// Only a person may undo, and only mewkit's own scripts are trusted to tell that one asked.
fn require_a_guard(call: &Call) -> mlua::Result<()> {
    if call.lane == Lane::Guard { Ok(()) } else { Err(misuse("only a guard may call it")) }
}

fn store(call: &Call, root: &Path) -> Result<Option<Store>> {
    let Some(secrets) = call.world.snapshots else { return Ok(None) };
    Store::existing(&call.project, root, secrets)
}

fn checkouts(call: &Call) -> BTreeSet<PathBuf> {
    let mut roots = call.world.checkouts(&call.project, call.event.session());
    roots.retain(|root| root.exists());
    roots.insert(call.event.root.clone());
    roots
}

/// What goes before the name of a file in a checkout, for someone in the session's own.
fn prefix(call: &Call, root: &Path) -> String {
    if root == call.event.root { String::new() } else { paths::from_root(&call.event.root, root) + "/" }
}

fn news(call: &Call) -> Result<Vec<News>> {
    let mut all = Vec::new();
    for root in checkouts(call) {
        let Some(mut store) = store(call, &root)? else { continue };
        for mut news in store.undo_news(call.event.session())? {
            news.paths.iter_mut().for_each(|path| path.insert_str(0, &prefix(call, &root)));
            all.push(news);
        }
    }
    Ok(all)
}

fn run(call: &Call, fields: Fields) -> Result<Outcome> {
    let session = Some(call.event.session().to_owned());
    let request = Request { redo: fields.redo, id: fields.id, session, ..Request::default() };
    let nothing = || format!("there is nothing to {}", request.verb());
    Store::place(&call.project, &call.event.root).context("no snapshots are taken here")?;
    let (secrets, roots) = (call.world.snapshots.with_context(nothing)?, checkouts(call));
    let files = Vec::from_iter(fields.paths.iter().map(|path| paths::normalize(&call.event.cwd, path)));
    for (file, path) in files.iter().zip(&fields.paths) {
        ensure!(roots.iter().any(|root| Store::key_in(root, file).is_some()), "{path} is outside the project");
    }
    let parts = undo::latest_turn(&call.project, secrets, &roots, &request, &files)?;
    let warning = parts.iter().find_map(|(_, choice)| choice.warning());
    let mut roots = Vec::from_iter(parts.iter().map(|(root, _)| root));
    roots.extend(parts.is_empty().then_some(&call.event.root));

    let mut outcome = Outcome::default();
    for root in roots {
        let (mut store, request) = store(call, root)?.zip(request.within(root, &files)).with_context(nothing)?;
        let mut plan = store.plan_undo(&request)?;
        outcome.title = plan.choice.title.clone();
        outcome.question = warning.or(plan.choice.warning()).filter(|_| !fields.yes);
        if outcome.question.is_some() {
            break;
        }
        store.carry_out_undo(&mut plan)?;
        let prefix = prefix(call, root);
        let name = |path: &[u8]| prefix.clone() + &undo::name(path);
        outcome.changed.extend(plan.changed().map(|path| name(path)));
        outcome.kept.extend(plan.kept.iter().map(|(path, reason)| format!("{} ({reason})", name(path))));
        if let Some(command) = plan.forcing(&request) {
            outcome.notes.extend((!prefix.is_empty()).then(|| format!("Run that in {prefix}.")));
            outcome.force = Some(command);
        }
        outcome.notes.extend(plan.notes);
    }
    Ok(outcome)
}
