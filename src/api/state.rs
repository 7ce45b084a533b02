//! `mewkit.state` and `mewkit.project_state`

use std::{sync::Arc, time::Duration};

use mlua::{Function, Lua, Value};

use super::{Call, Text, Topic, convert, misuse};
use crate::project::state::{self, State};

pub(super) fn open_session(topic: &Topic) -> mlua::Result<()> {
    add_access(topic, |call| call.world.state(&call.project, call.lane, Some(call.event.session())))?;
    topic.add("remove_old", |call, _, days: f64| {
        let age = Duration::try_from_secs_f64(days * 86_400.0).map_err(misuse)?;
        let now = call.world.now().try_into().map_err(misuse)?;
        let remove = || state::remove_old_sessions(&call.project, call.event.session(), age, now);
        Ok(if call.world.is_replay { 0 } else { call.watch.paused(remove) })
    })
}

pub(super) fn open_project(topic: &Topic) -> mlua::Result<()> {
    add_access(topic, |call| call.world.state(&call.project, call.lane, None))
}

fn add_access(topic: &Topic, state_of: fn(&Call) -> Arc<State>) -> mlua::Result<()> {
    topic.add("get", move |call, lua, Text(key)| convert::to_lua(lua, &state_of(call).get(&key)))?;
    topic.add("update", move |call, lua, (Text(key), change): (Text, Function)| {
        update(call, lua, &state_of(call), &key, |old| change.call(old))
    })?;
    topic.add("set", move |call, lua, (Text(key), value): (Text, Value)| {
        update(call, lua, &state_of(call), &key, |_| Ok(value))
    })
}

fn update(
    call: &Call,
    lua: &Lua,
    state: &State,
    key: &str,
    change: impl FnOnce(Value) -> mlua::Result<Value>,
) -> mlua::Result<Result<Value, String>> {
    // Scripts rarely look at this failure, and a counter that silently stays at zero misleads.
    let unsaved = |error: anyhow::Error| {
        call.watch.report(format!("state was not saved: {error:#}"));
        Ok(Err(format!("{error:#}")))
    };
    let held = match state.lock_name().map(|name| call.hold(name)).transpose() {
        Ok(held) => held,
        Err(error) => return unsaved(error),
    };
    state.refresh();
    let old = state.get(key);
    let value = change(convert::to_lua(lua, &old)?)?;
    let new = convert::from_lua(&value)?;
    if new != old
        && let Err(error) = state.put(held.as_ref().map(|held| held.lock()).as_deref(), key, &new)
    {
        return unsaved(error);
    }
    Ok(Ok(value))
}
