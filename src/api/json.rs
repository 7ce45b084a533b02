//! `mewkit.json`

use mlua::{Table, Value};
use serde::Deserialize;

use super::{Text, Topic, convert, expected, misuse};
use crate::text;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EncodeOptions {
    #[serde(default)]
    pretty: bool,
}

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("decode", |_, lua, Text(source)| {
        expected(match serde_json::from_str(text::without_bom(&source)) {
            Ok(json) => Ok(convert::to_lua_exactly(lua, &json)?),
            Err(error) => Err(error.into()),
        })
    })?;
    topic.add("encode", |_, _, (value, options): (Value, Value)| {
        let (json, EncodeOptions { pretty }) = (convert::from_lua(&value)?, convert::deserialize(&options)?);
        if pretty { serde_json::to_string_pretty(&json).map_err(misuse) } else { Ok(json.to_string()) }
    })?;
    topic.add("object", |_, lua, table: Option<Table>| {
        let table = table.map_or_else(|| lua.create_table(), Ok)?;
        convert::mark_as_object(lua, &table)?;
        Ok(table)
    })
}
