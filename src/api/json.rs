//! `mewkit.json`

use mlua::{Table, Value};
use serde::Deserialize;

use super::{Text, Topic, convert, expected_as, misuse};
use crate::text;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EncodeOptions {
    #[serde(default)]
    pretty: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DecodeOptions {
    #[serde(default)]
    comments: bool,
}

fn decode(source: &str, DecodeOptions { comments }: DecodeOptions) -> anyhow::Result<serde_json::Value> {
    if !comments {
        return Ok(serde_json::from_str(source)?);
    }
    // In the words of serde_json, so that a script finds the place in one way.
    jsonc_parser::parse_to_serde_value(source, &text::JSONC).map_err(|error| {
        anyhow::anyhow!("{} at line {} column {}", error.kind(), error.line_display(), error.column_display())
    })
}

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("decode", |_, lua, (Text(source), options): (Text, Value)| {
        let json = decode(text::without_bom(&source), convert::deserialize(&options)?);
        expected_as(json, |json| convert::to_lua_exactly(lua, &json))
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
