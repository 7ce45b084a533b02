//! `mewkit.refusal`: what `##allow` is made of.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Call, Topic, convert, expected_as, misuse};
use crate::{
    hook::Lane,
    project::{Project, state::State},
};

/// A lane's latest refusal.
pub const REFUSED: &str = "engine:refused";
/// The refusal that a person has lifted. Each lane has a copy, which it uses up by itself.
pub const ALLOWED: &str = "engine:allowed";
/// By rule: the files that it blocked after the fact, as they were before.
pub const HELD: &str = "engine:held";
/// The latest block by those rules.
pub const LATEST_HOLD: &str = "engine:latest-hold";

#[derive(Serialize, Deserialize)]
pub struct Hold {
    /// In microseconds.
    pub time: i64,
    /// By rule.
    pub files: BTreeMap<String, Vec<PathBuf>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Refusal {
    /// The same for a call that is made again.
    pub mark: String,
    /// In microseconds.
    pub time: i64,
    /// The call, in a few words.
    pub call: String,
    /// Who refused it, if that cannot be lifted.
    pub firm: Option<String>,
}

impl Refusal {
    pub fn kept(state: &State, key: &str) -> Option<Refusal> {
        serde_json::from_value(state.get(key)).ok()
    }

    pub fn can_be_lifted(project: &Project) -> bool {
        project.settings.text("MEOWKIT_MODE") != Some("strict")
    }
}

impl Hold {
    pub fn latest(state: &State) -> Option<Hold> {
        serde_json::from_value(state.get(LATEST_HOLD)).ok()
    }

    fn lift(&self, project: &Project, state: &State) -> Result<Value> {
        state.update(project, HELD, |old| {
            let mut held = BTreeMap::<String, BTreeMap<PathBuf, Value>>::deserialize(old).unwrap_or_default();
            for (rule, files) in &self.files {
                held.entry(rule.clone()).or_default().retain(|file, _| !files.contains(file));
            }
            json!(held)
        })?;
        state.update(project, LATEST_HOLD, |_| Value::Null)?;
        Ok(json!({ "result": "kept", "by": Vec::from_iter(self.files.keys().cloned()).join(", ") }))
    }
}

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("allow", |call, lua, ()| {
        if call.lane != Lane::Guard {
            return Err(misuse("only the guards may call this"));
        }
        expected_as(allow(call), |outcome| convert::to_lua(lua, &outcome))
    })
}

fn allow(call: &Call) -> Result<Value> {
    if !Refusal::can_be_lifted(&call.project) {
        return Ok(json!({ "result": "strict" }));
    }
    let lanes = [Lane::Guard, Lane::Run].map(|lane| call.world.state(&call.project, lane, Some(call.event.session())));
    let [_, rules] = &lanes;
    let kept = lanes.iter().flat_map(|state| [REFUSED, ALLOWED].map(|key| Refusal::kept(state, key)));
    let refusals: Vec<Refusal> = kept.flatten().collect();
    let latest = refusals.iter().max_by_key(|refusal| refusal.time);
    if let Some(hold) = Hold::latest(rules).filter(|hold| latest.is_none_or(|it| hold.time >= it.time)) {
        return hold.lift(&call.project, rules);
    }
    let Some(latest) = latest else {
        return Ok(json!({ "result": "none" }));
    };
    if let Some(by) = refusals.iter().filter(|it| it.mark == latest.mark).find_map(|it| it.firm.as_ref()) {
        return Ok(json!({ "result": "firm", "call": latest.call, "by": by }));
    }
    for state in &lanes {
        state.update(&call.project, ALLOWED, |_| json!(latest))?;
        state.update(&call.project, REFUSED, |_| Value::Null)?;
    }
    Ok(json!({ "result": "allowed", "call": latest.call }))
}
