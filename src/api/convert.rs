//! The one place where JSON and Lua values meet.
//!
//! Null is `nil`. An empty table is a list unless it is marked as an object. Keys are sorted and whole floats become
//! integers, so the same data always gives the same text.

use mlua::{AnyUserData, Lua, Table, Value};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value as Json};

use super::misuse;

const DEEPEST: usize = 128;
/// A table that holds itself many times over must not grow without bound on the way out of Lua.
const MOST_BYTES: usize = 256 << 20;
const SHAPE: &str = "__mewkit_shape";
/// A metamethod that gives a table the fields that it otherwise makes only when they are read.
pub const FILL: &str = "__mewkit_fill";

/// What a Lua table cannot hold of the JSON that it came from: key order, nulls and very large integers.
enum Shape {
    Object(Vec<(String, Option<Json>)>),
    List(usize),
}

pub fn to_lua(lua: &Lua, json: &Json) -> mlua::Result<Value> {
    metered_once(lua, || build(lua, json, false))
}

/// As `to_lua`, but `from_lua` will give back the same text for whatever the script leaves unchanged.
pub fn to_lua_exactly(lua: &Lua, json: &Json) -> mlua::Result<Value> {
    metered_once(lua, || build(lua, json, true))
}

/// Under a memory limit, mlua wraps each step in a protected call, which doubles its cost. This checks the limit once,
/// after `work`.
pub fn metered_once<T>(lua: &Lua, work: impl FnOnce() -> mlua::Result<T>) -> mlua::Result<T> {
    let limit = lua.set_memory_limit(0)?;
    let result = work();
    lua.set_memory_limit(limit)?;
    let is_over = || limit > 0 && lua.used_memory() > limit;
    if is_over() {
        lua.gc_collect()?;
    }
    if is_over() { Err(mlua::Error::MemoryError(String::new())) } else { result }
}

pub fn serialize(lua: &Lua, value: &impl Serialize) -> mlua::Result<Value> {
    to_lua(lua, &serde_json::to_value(value).map_err(misuse)?)
}

pub fn from_lua(value: &Value) -> mlua::Result<Json> {
    Reader { room: MOST_BYTES }.read(value, 0)
}

/// Reads a table of named fields; `nil` counts as an empty one.
pub fn deserialize<T: DeserializeOwned>(value: &Value) -> mlua::Result<T> {
    let json = match from_lua(value)? {
        Json::Null => Map::new().into(),
        Json::Array(items) if items.is_empty() => Map::new().into(),
        json => json,
    };
    serde_json::from_value(json).map_err(misuse)
}

pub fn mark_as_object(lua: &Lua, table: &Table) -> mlua::Result<()> {
    mark(lua, table, Shape::Object(Vec::new()))
}

fn mark(lua: &Lua, table: &Table, shape: Shape) -> mlua::Result<()> {
    table.set_metatable(Some(lua.create_table_from([(SHAPE, lua.create_any_userdata(shape)?)])?))
}

fn build(lua: &Lua, json: &Json, exactly: bool) -> mlua::Result<Value> {
    Ok(match json {
        Json::Null => Value::Nil,
        Json::Bool(truth) => Value::Boolean(*truth),
        Json::Number(n) => n.as_i64().map_or_else(|| Value::Number(n.as_f64().unwrap_or(f64::NAN)), Value::Integer),
        Json::String(text) => Value::String(lua.create_string(text)?),
        Json::Array(items) => {
            let table = lua.create_table_with_capacity(items.len(), 0)?;
            for (index, item) in items.iter().enumerate() {
                table.raw_seti(index + 1, build(lua, item, exactly)?)?;
            }
            if items.contains(&Json::Null) {
                mark(lua, &table, Shape::List(items.len()))?;
            }
            Value::Table(table)
        }
        Json::Object(fields) => {
            let table = lua.create_table_with_capacity(0, fields.len())?;
            for (key, value) in fields {
                table.raw_set(key.as_str(), build(lua, value, exactly)?)?;
            }
            if exactly || fields.values().all(Json::is_null) {
                let lossy = |value: &Json| value.is_null() || (value.is_number() && !value.is_i64());
                let keys = fields.iter().map(|(key, value)| (key.clone(), lossy(value).then(|| value.clone())));
                mark(lua, &table, Shape::Object(keys.collect()))?;
            }
            Value::Table(table)
        }
    })
}

struct Reader {
    room: usize,
}

impl Reader {
    fn read(&mut self, value: &Value, depth: usize) -> mlua::Result<Json> {
        let size = size_of::<Json>() + value.as_string().map_or(0, |text| text.as_bytes().len());
        self.room = self.room.checked_sub(size).ok_or_else(|| misuse("the value is too large"))?;
        Ok(match value {
            Value::Nil => Json::Null,
            Value::Boolean(truth) => (*truth).into(),
            Value::Integer(number) => (*number).into(),
            Value::Number(number) if !number.is_finite() => return Err(misuse(format!("{number} is not JSON"))),
            Value::Number(number) if number.fract() == 0.0 && number.abs() < 2f64.powi(53) => (*number as i64).into(),
            Value::Number(number) => (*number).into(),
            Value::String(text) => text.to_string_lossy().into(),
            Value::Table(_) if depth + 1 >= DEEPEST => return Err(misuse("a table holds itself, or nests too deep")),
            Value::Table(table) => self.read_table(table, depth + 1)?,
            other => return Err(misuse(format!("a {} is not data", other.type_name()))),
        })
    }

    fn read_table(&mut self, table: &Table, depth: usize) -> mlua::Result<Json> {
        if let Some(fill) = table.metatable().and_then(|meta| meta.raw_get::<mlua::Function>(FILL).ok()) {
            fill.call::<()>(table)?;
        }
        let (mut items, mut fields) = (Vec::new(), Map::new());
        table.for_each(|key: Value, value: Value| {
            match key {
                Value::Integer(index @ 1..) => items.push((index as usize, self.read(&value, depth)?)),
                Value::String(key) => drop(fields.insert(key.to_string_lossy(), self.read(&value, depth)?)),
                _ => return Err(misuse("a table's keys must be all strings, or 1, 2, 3...")),
            }
            Ok(())
        })?;
        let marker = table.metatable().and_then(|meta| meta.raw_get::<AnyUserData>(SHAPE).ok());
        let shape = marker.and_then(|marker| marker.borrow::<Shape>().ok());
        match (shape.as_deref(), items.is_empty(), fields.is_empty()) {
            (_, false, false) => Err(misuse("a table mixes list items with named keys")),
            (Some(Shape::Object(keys)), true, _) => Ok(as_it_was(keys, fields)),
            (_, true, false) => Ok(as_it_was(&[], fields)),
            (Some(Shape::List(length)), ..) => list(items, *length),
            _ => list(items, 0),
        }
    }
}

/// `decoded_length` is how long the list was with its nulls, which are the only holes allowed.
fn list(items: Vec<(usize, Json)>, decoded_length: usize) -> mlua::Result<Json> {
    let last = items.iter().map(|(index, _)| *index).max().unwrap_or(0);
    if last > items.len() + decoded_length {
        return Err(misuse("a list has holes; use string keys"));
    }
    let mut list = vec![Json::Null; last.max(decoded_length)];
    for (index, item) in items {
        list[index - 1] = item;
    }
    Ok(list.into())
}

/// The old keys in their old order, then the new ones sorted.
fn as_it_was(keys: &[(String, Option<Json>)], mut fields: Map<String, Json>) -> Json {
    let mut object = Map::new();
    for (key, original) in keys {
        let value = match (fields.swap_remove(key), original) {
            (Some(now), Some(then)) if then.is_number() && now.as_f64() == then.as_f64() => Some(then.clone()),
            (None, Some(Json::Null)) => Some(Json::Null),
            (now, _) => now,
        };
        object.extend(value.map(|value| (key.clone(), value)));
    }
    fields.sort_keys();
    object.extend(fields);
    object.into()
}
