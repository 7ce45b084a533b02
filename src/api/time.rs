//! `mewkit.time`: the clock that tests and replays can set.

use jiff::Timestamp;

use super::{Text, Topic, expected};

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("now", |call, _, ()| Ok(call.world.now().as_duration().as_secs_f64()))?;
    topic.add("iso", |call, _, ()| Ok(format!("{:.3}", call.world.now())))?;
    topic.add("parse", |_, _, Text(iso)| {
        expected(iso.parse::<Timestamp>().map(|time| time.as_duration().as_secs_f64()).map_err(Into::into))
    })
}
