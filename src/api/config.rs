//! `mewkit.config` and `mewkit.env`

use serde_json::Value;

use super::{Text, Topic, convert, misuse};
use crate::project::settings::{self, parse_switch};

pub(super) fn open_config(topic: &Topic) -> mlua::Result<()> {
    topic.add("get", |call, lua, key: Option<Text>| {
        let settings = &call.project.settings;
        let value = key.map_or(Some(&settings.config), |Text(key)| settings.config_value(&key));
        convert::to_lua(lua, value.unwrap_or(&Value::Null))
    })?;
    topic.add("options", |call, lua, Text(name)| {
        convert::to_lua(lua, &call.world.options_of(&name).unwrap_or_default())
    })?;
    topic.add("setting", |call, lua, Text(name)| {
        let (value, _) = call.project.settings.get(&name).ok_or_else(|| misuse(settings::unknown(&name)))?;
        convert::to_lua(lua, value)
    })
}

pub(super) fn open_env(topic: &Topic) -> mlua::Result<()> {
    topic.add("get", |call, _, Text(name)| Ok(call.project.settings.variable(&name).map(|(value, _)| value)))?;
    topic.add("switch", |call, _, (Text(name), default): (Text, bool)| {
        let Some((value, source)) = call.project.settings.variable(&name) else { return Ok(default) };
        Ok(parse_switch(&value).unwrap_or_else(|| {
            call.watch.report(format!("{name} from {source} is ignored: it must be on or off"));
            default
        }))
    })
}
