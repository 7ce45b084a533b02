//! `mewkit.shell`

use std::env;

use super::{Text, Topic, convert};
use crate::shell;

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("parse", |call, lua, (Text(line), cwd): (Text, Option<Text>)| {
        let event = &call.event;
        // The event's own command has been parsed already.
        if let Some(script) = event.script.as_ref().filter(|_| cwd.is_none() && event.command.as_ref() == Some(&line)) {
            return convert::serialize(lua, script);
        }
        let cwd = cwd.map_or_else(|| event.cwd.clone(), |Text(cwd)| call.path(&cwd));
        convert::serialize(lua, &shell::parse(&line, &cwd, env::home_dir().as_deref()))
    })
}
