//! `mewkit.snapshot`. A replay or a handler's test has no store: all counts as saved, and no tree has a name.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{Call, Text, Topic, convert, expected, expected_as};
use crate::{
    hook,
    snapshot::{self, Change, Store},
    system::paths,
};

/// Why files are not saved, and which.
type Unsaved = Vec<(&'static str, PathBuf)>;

const MOST_NAMED: usize = 1_000;

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("unsaved", |call, _, paths: Option<Vec<Text>>| {
        let unsaved = call.watch.paused(|| unsaved(call, paths));
        let mut reasons: Vec<&str> = unsaved.iter().map(|(why, _)| *why).collect();
        reasons.sort();
        reasons.dedup();
        let files = unsaved.iter().take(MOST_NAMED).map(|(_, file)| paths::slashed(file)).collect::<Vec<_>>();
        Ok((!files.is_empty()).then(|| (reasons.join(", "), files)).unzip())
    })?;
    topic.add("tree", |call, _, ()| {
        expected(with_store(call, true, |store| {
            ensure!(!store.is_behind() && !store.is_huge(), "the first copy is not finished");
            store.name_tree()
        }))
    })?;
    topic.add("latest", |call, _, ()| expected(with_store(call, false, |store| store.name_tree())))?;
    topic.add("changed_since", |call, lua, Text(name)| {
        // At a session's start the tree has only just been scanned.
        let changes = with_store(call, call.event.name != hook::SESSION_START, |store| {
            store.changed_since(&name)?.context("no snapshot of that name is kept")
        });
        let row = |change: &Change| {
            let kind = if change.after.is_none() { "delete" } else { change.before.map_or("write", |_| "modify") };
            json!({ "path": snapshot::show(&change.path), "kind": kind })
        };
        expected_as(changes, |changes| convert::to_lua(lua, &changes.iter().map(row).collect()))
    })
}

fn with_store<T>(call: &Call, scans: bool, work: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
    call.watch.paused(|| {
        let secrets = call.world.snapshots.context("no snapshots are taken here")?;
        Store::place(&call.project, &call.event.root)?;
        let mut store =
            Store::existing(&call.project, &call.event.root, secrets)?.context("none has been taken yet")?;
        scans.then(|| store.catch_up()).transpose()?;
        work(&store)
    })
}

fn unsaved(call: &Call, paths: Option<Vec<Text>>) -> Unsaved {
    let is_given = paths.is_some();
    let files = match (paths, &call.event.script) {
        (Some(paths), _) => paths.iter().map(|Text(path)| call.path(path)).collect(),
        (None, Some(script)) if !call.world.is_replay => snapshot::at_risk(script),
        (None, _) => call.event.edits.iter().map(|edit| edit.place.file.clone()).collect(),
    };
    let mut by_checkout: BTreeMap<_, Vec<PathBuf>> = BTreeMap::new();
    for file in files.into_iter().filter(|file| file.symlink_metadata().is_ok()) {
        by_checkout.entry(call.locate(file.clone()).checkout).or_default().push(file);
    }
    let mut unsaved = Unsaved::new();
    for (checkout, files) in by_checkout {
        let saved = match checkout {
            None if is_given => Err("outside the project"),
            None => continue,
            Some(_) if call.world.snapshots.is_none() && call.project.settings.is_on("features.undo") => continue,
            Some(root) if Store::place(&call.project, &root).is_err() => Err("snapshots are off"),
            Some(root) => save(call, &root, &files).map_err(|_| "the snapshot failed"),
        };
        unsaved.extend(saved.unwrap_or_else(|why| files.into_iter().map(|file| (why, file)).collect()));
    }
    unsaved
}

fn save(call: &Call, root: &Path, files: &[PathBuf]) -> Result<Unsaved> {
    let mut store = Store::open(&call.project, root, call.world.snapshots.context("there is no store")?)?;
    let (mut keys, mut unsaved) = (Vec::new(), Unsaved::new());
    for file in files {
        match store.key(file) {
            Some(key) if snapshot::is_kept(&key) => keys.push(key),
            Some(_) => unsaved.push(("never saved", file.clone())),
            None => unsaved.push(("outside the project", file.clone())),
        }
    }
    let step = store.step_of(call.event.session(), &call.event.call_id(), 0)?;
    let left = store.save_now(&keys, step.filter(|(_, is_open)| *is_open).map(|(step, _)| step))?;
    unsaved.extend(left.into_iter().map(|(key, why)| (why.name(), root.join(snapshot::show(&key)))));
    Ok(unsaved)
}
