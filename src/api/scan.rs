//! `mewkit.scan`

use super::{Text, Topic, convert};
use crate::scan;

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("scan", |_, lua, Text(text)| convert::serialize(lua, &scan::scan(&text)))
}
