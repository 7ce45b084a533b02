//! `mewkit.hosts`: what the adapters say of each host, so that no script has to name one.

use super::{Topic, convert};

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("list", |call, lua, ()| convert::serialize(lua, &call.world.hosts))
}
