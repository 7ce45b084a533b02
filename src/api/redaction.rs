//! `mewkit.redaction`: the names of the project's secrets, and never their values.

use mlua::LuaString;
use serde_json::{Value, json};

use super::{Call, Topic, convert, misuse};
use crate::{
    scrub::known::{self, Hit},
    system::paths,
};

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    let known = |call: &Call| call.watch.paused(|| call.world.known(&call.project)).map_err(misuse);
    let names = |hits: Vec<Hit>| Vec::from_iter(hits.into_iter().map(|hit| hit.name));
    topic.add("list", move |call, lua, ()| {
        let known = known(call)?;
        let sources = known.sources.iter();
        let described =
            sources.map(|(name, file)| json!({ "name": name, "file": file.as_deref().map(paths::slashed) }));
        convert::to_lua(lua, &Value::from_iter(described))
    })?;
    topic.add("values_in", move |call, _, text: LuaString| Ok(names(known(call)?.values_in(&text.as_bytes()))))?;
    topic.add("parts_in", move |call, _, text: LuaString| Ok(names(known(call)?.parts_in(&text.as_bytes()))))?;
    topic.add("formats_in", move |_, _, text: LuaString| Ok(names(known::by_pattern(&text.as_bytes()))))?;
    topic.add("reaches_result", |call, _, ()| Ok(call.world.redaction_reaches(&call.project, &call.event)))
}
