//! `mewkit.text` and `mewkit.log`

use mlua::{LuaString, Value, Variadic};

use super::{Text, Topic, convert, expected};
use crate::{front_matter, text};

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("hash", |_, _, content: LuaString| Ok(text::sha256(content.as_bytes())))?;
    topic.add("cut", |_, _, (Text(whole), limit): (Text, usize)| Ok(text::prefix(&whole, limit).to_owned()))?;
    topic.add("one_line", |_, _, (Text(whole), limit): (Text, usize)| Ok(text::one_line(&whole, limit)))?;
    topic.add("front_matter", |_, lua, Text(source)| {
        expected(match front_matter::split(&source).fields() {
            Ok(fields) => Ok(convert::to_lua(lua, &fields.into())?),
            Err(error) => Err(error),
        })
    })
}

pub(super) fn open_log(topic: &Topic) -> mlua::Result<()> {
    for (name, prefix) in [("info", ""), ("warn", "warning: ")] {
        topic.add(name, move |call, _, values: Variadic<Value>| {
            let show = |value: &Value| match value {
                Value::String(text) => Ok(text.to_string_lossy()),
                Value::Table(_) => convert::from_lua(value).map(|json| json.to_string()).or_else(|_| value.to_string()),
                other => other.to_string(),
            };
            let line = values.iter().map(show).collect::<mlua::Result<Vec<_>>>()?.join(" ");
            call.watch.log(&format!("{prefix}{line}"));
            Ok(())
        })?;
    }
    Ok(())
}
