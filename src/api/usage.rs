//! `mewkit.usage`

use mlua::{Function, Table, Value};

use super::{Topic, convert, expected, expected_as, misuse};
use crate::usage::cost_log;

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("get", |call, lua, ()| {
        let faked = call.world.fakes().usage.clone();
        let rows = match faked {
            Some(rows) => Ok(serde_json::from_value(rows).map_err(misuse)?),
            None => call.watch.paused(|| call.world.usage(&call.project, &call.event)),
        };
        expected_as(rows, |rows| convert::serialize(lua, &rows))
    })?;
    topic.add("has_transcript", |call, _, ()| {
        Ok(call.event.transcript.as_ref().is_some_and(|path| call.event.cwd.join(path).is_file()))
    })?;
    topic.add("log", |call, lua, fields: Value| {
        let fields: cost_log::Entry = convert::deserialize(&fields)?;
        if !fields.get("cost_usd").is_some_and(serde_json::Value::is_number) {
            return Err(misuse("the row needs a number as its `cost_usd`"));
        }
        if call.world.is_replay {
            return expected(Ok(true));
        }
        // Lua's local time, because jiff would first list the whole zone database.
        let date: String = lua.globals().get::<Table>("os")?.get::<Function>("date")?.call("%Y-%m-%d %H:%M")?;
        let record = || cost_log::record(&call.project, call.event.session(), &date, fields);
        expected(call.watch.paused(record).map(|()| true))
    })
}
