//! `mewkit.text` and `mewkit.log`

use mlua::{LuaString, Value, Variadic};

use super::{Text, Topic, convert, expected_as};
use crate::{
    project::settings::dotenv,
    text::{self, front_matter},
};

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("hash", |_, _, content: LuaString| Ok(text::sha256(content.as_bytes())))?;
    topic.add("cut", |_, _, (Text(whole), limit): (Text, usize)| Ok(text::prefix(&whole, limit).to_owned()))?;
    topic.add("one_line", |_, _, (Text(whole), limit): (Text, usize)| Ok(text::one_line(&whole, limit)))?;
    topic.add("slip_for", |_, _, (Text(word), names): (Text, Vec<Text>)| {
        Ok(text::slip_for(&word, names.iter().map(|Text(name)| name.as_str())).map(str::to_owned))
    })?;
    topic.add("dotenv", |_, _, Text(source)| Ok(dotenv::parse(text::without_bom(&source), |_| None).variables))?;
    topic.add("split_front_matter", |_, lua, source: LuaString| {
        let source = source.as_bytes();
        let (yaml, body) = front_matter::split_bytes(&source);
        Ok((yaml.map(|yaml| lua.create_string(yaml)).transpose()?, lua.create_string(body)?))
    })?;
    topic.add("front_matter", |_, lua, Text(source)| {
        expected_as(front_matter::split(&source).fields(), |fields| convert::to_lua(lua, &fields.into()))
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
