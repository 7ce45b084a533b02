//! `mewkit.shell`, and `event.commands`

use std::{rc::Rc, sync::Arc};

use mlua::{Lua, Table, Value};

use super::{Call, Text, Topic, convert, misuse};
use crate::{
    hook::Event,
    shell::{self, Dialect, Start},
};

/// An event's command as this Lua state last got it. Several built-in scripts ask for it.
struct Converted(Arc<Event>, Value);

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("parse", |call, lua, (Text(line), cwd): (Text, Option<Text>)| {
        let event = &call.event;
        if cwd.is_none() && event.script.is_some() && event.command.as_ref() == Some(&line) {
            return own_script(lua, event);
        }
        let is_piece = event.command.as_ref().is_some_and(|whole| whole.contains(&line));
        let dialect = if is_piece { event.dialect } else { Dialect::Posix };
        let cwd = cwd.map_or_else(|| event.cwd.clone(), |Text(cwd)| call.path(&cwd));
        convert::serialize(lua, &shell::parse(&line, &Start::in_project(&call.project, &cwd, dialect)))
    })
}

/// The parsed commands of the call that is running: an empty list unless it is a shell call.
pub fn commands(lua: &Lua) -> mlua::Result<Table> {
    let event = lua.app_data_ref::<Rc<Call>>().map(|call| call.event.clone()).ok_or(misuse("no call is running"))?;
    own_script(lua, &event)?.as_table().map_or_else(|| lua.create_table(), |script| script.raw_get("commands"))
}

fn own_script(lua: &Lua, event: &Arc<Event>) -> mlua::Result<Value> {
    if let Some(known) = lua.app_data_ref::<Converted>().filter(|known| Arc::ptr_eq(&known.0, event)) {
        return Ok(known.1.clone());
    }
    let converted = convert::serialize(lua, &event.script.as_deref())?;
    lua.set_app_data(Converted(event.clone(), converted.clone()));
    Ok(converted)
}
