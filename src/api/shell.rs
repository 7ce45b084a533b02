//! `mewkit.shell`

use std::{env, sync::Arc};

use super::{Text, Topic, convert};
use crate::{hook::Event, shell};

/// An event's command as this Lua state last got it. Several built-in scripts ask for it.
struct Converted(Arc<Event>, mlua::Value);

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("parse", |call, lua, (Text(line), cwd): (Text, Option<Text>)| {
        let event = &call.event;
        // The event's own command has been parsed already.
        if let Some(script) = event.script.as_ref().filter(|_| cwd.is_none() && event.command.as_ref() == Some(&line)) {
            if let Some(known) = lua.app_data_ref::<Converted>().filter(|known| Arc::ptr_eq(&known.0, event)) {
                return Ok(known.1.clone());
            }
            let converted = convert::serialize(lua, script)?;
            lua.set_app_data(Converted(event.clone(), converted.clone()));
            return Ok(converted);
        }
        let cwd = cwd.map_or_else(|| event.cwd.clone(), |Text(cwd)| call.path(&cwd));
        convert::serialize(lua, &shell::parse(&line, &cwd, env::home_dir().as_deref()))
    })
}
