//! `mewkit.usage`

use mlua::{Function, Table, Value};

use super::{Call, Topic, convert, expected, misuse};
use crate::{
    hook,
    host::{Host, transcript},
    usage::{Caller, Row, cost_log},
};

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("get", |call, lua, ()| {
        let faked = call.world.fakes().usage.clone();
        let rows = match faked {
            Some(rows) => Ok(serde_json::from_value(rows).map_err(misuse)?),
            None => call.watch.paused(|| count(call)),
        };
        expected(match rows {
            Ok(rows) => Ok(convert::serialize(lua, &rows)?),
            Err(error) => Err(error),
        })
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

fn count(call: &Call) -> anyhow::Result<Vec<Row>> {
    let event = &call.event;
    let source = Host::named(event.host).zip(event.transcript.as_deref()).filter(|_| !call.world.is_replay);
    let Some((host, transcript)) = source else { return Ok(Vec::new()) };
    let caller = Caller {
        session: event.session(),
        transcript: &event.cwd.join(transcript),
        agent: event.agent_id.as_deref(),
        thorough: ![hook::BEFORE_TOOL, hook::AFTER_TOOL, hook::PROMPT].contains(&event.name.as_str()),
    };
    transcript::usage(host, &call.project, &caller)
}
