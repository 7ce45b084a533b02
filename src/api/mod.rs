//! The `mewkit` module that scripts require: one file per topic, each built on first use.

mod batch;
mod call;
mod config;
pub mod convert;
mod fs;
mod git;
mod hosts;
mod json;
mod memory;
mod path;
mod pattern;
mod process;
mod redaction;
pub mod refusal;
mod scan;
mod scrub;
pub mod shell;
mod snapshot;
mod state;
mod text;
mod time;
mod undo;
mod usage;
mod watch;
mod wiki;
mod world;

use std::rc::Rc;

pub use batch::Batch;
pub use call::{Allowed, Call, Permissions};
use mlua::{FromLua, FromLuaMulti, Function, IntoLuaMulti, Lua, MultiValue, Table, Value};
pub use watch::{Trace, Watch};
pub use world::{FakeProgram, Options, Redaction, World};

/// Fills in a topic's table.
type Open = fn(&Topic) -> mlua::Result<()>;

const TABLES: [(&str, Open); 23] = [
    ("config", config::open_config),
    ("env", config::open_env),
    ("fs", fs::open),
    ("git", git::open),
    ("glob", pattern::open_glob),
    ("hosts", hosts::open),
    ("json", json::open),
    ("log", text::open_log),
    ("memory", memory::open),
    ("path", path::open),
    ("process", process::open),
    ("project_state", state::open_project),
    ("redaction", redaction::open),
    ("refusal", refusal::open),
    ("regex", pattern::open_regex),
    ("shell", shell::open),
    ("snapshot", snapshot::open),
    ("state", state::open_session),
    ("text", text::open),
    ("time", time::open),
    ("undo", undo::open),
    ("usage", usage::open),
    ("wiki", wiki::open),
];

/// Functions of `mewkit` itself, by the topic that defines them.
const FUNCTIONS: [(&str, Open); 3] = [("scan", scan::open), ("scrub", scrub::open), ("secrets", scrub::open)];

/// Every field of `mewkit`.
pub fn names() -> impl Iterator<Item = &'static str> {
    TABLES.iter().chain(&FUNCTIONS).map(|(name, _)| *name)
}

/// Builds the field `name` of `mewkit`; nil if there is none. `raising` is the sandbox's wrapper for bindings.
pub fn open(lua: &Lua, name: &str, raising: Function) -> mlua::Result<Value> {
    let Some((name, open)) = TABLES.iter().chain(&FUNCTIONS).find(|(known, _)| *known == name) else {
        return Ok(Value::Nil);
    };
    let is_table = TABLES.iter().any(|(known, _)| known == name);
    let topic = Topic { lua, table: lua.create_table()?, name: is_table.then_some(name), raising };
    convert::metered_once(lua, || open(&topic))?;
    if is_table { Ok(Value::Table(topic.table)) } else { topic.table.raw_get(*name) }
}

/// One table of the API while it is being built.
struct Topic<'a> {
    lua: &'a Lua,
    table: Table,
    name: Option<&'static str>,
    raising: Function,
}

impl Topic<'_> {
    /// Adds a function. Its `Err` is misuse, and raises at the caller's line; for `nil, message` return `expected(..)`.
    fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &'static str,
        function: impl Fn(&Call, &Lua, A) -> mlua::Result<R> + 'static,
    ) -> mlua::Result<()> {
        self.add_untyped(
            name,
            Box::new(move |call, lua, args| {
                function(call, lua, A::from_lua_args(args, 1, None, lua)?)?.into_lua_multi(lua)
            }),
        )
    }

    fn add_untyped(&self, name: &'static str, function: Box<Untyped>) -> mlua::Result<()> {
        let topic = self.name;
        let native = self.lua.create_function(move |lua, args: MultiValue| {
            let call = lua.app_data_ref::<Rc<Call>>().map(|call| call.clone()).ok_or(misuse("no call is running"))?;
            call.watch.stop_if_abandoned();
            let mut results = match function(&call, lua, args) {
                Ok(results) => results,
                Err(error) => {
                    let path = ["mewkit"].into_iter().chain(topic).chain([name]).collect::<Vec<_>>().join(".");
                    return (false, format!("{path}: {}", cause(&error))).into_lua_multi(lua);
                }
            };
            results.push_front(Value::Boolean(true));
            Ok(results)
        })?;
        self.table.raw_set(name, self.raising.call::<Function>(native)?)
    }
}

type Untyped = dyn Fn(&Call, &Lua, MultiValue) -> mlua::Result<MultiValue>;

/// An error to raise in Lua.
fn misuse(message: impl std::fmt::Display) -> mlua::Error {
    mlua::Error::runtime(format!("{message:#}"))
}

/// A result that reaches Lua as its value, or as `nil, message`.
fn expected<T>(result: anyhow::Result<T>) -> mlua::Result<Result<T, String>> {
    Ok(result.map_err(|error| format!("{error:#}")))
}

/// As `expected`, for a value that must first be made one of Lua's.
fn expected_as<T, U>(
    result: anyhow::Result<T>,
    convert: impl FnOnce(T) -> mlua::Result<U>,
) -> mlua::Result<Result<U, String>> {
    match result {
        Ok(value) => convert(value).map(Ok),
        Err(error) => expected(Err(error)),
    }
}

/// What went wrong, without the wrapping and the traceback.
pub fn cause(error: &mlua::Error) -> String {
    match error {
        mlua::Error::CallbackError { cause: inner, .. } => cause(inner),
        mlua::Error::BadArgument { pos, cause: inner, .. } => format!("argument {pos}: {}", cause(inner)),
        mlua::Error::FromLuaConversionError { from, to, .. } => {
            format!("expected {}, got {from}", to.rsplit("::").next().unwrap_or(to).to_lowercase())
        }
        mlua::Error::MemoryError(_) => "not enough memory".to_owned(),
        mlua::Error::RuntimeError(message) | mlua::Error::SyntaxError { message, .. } => {
            message.split("\nstack traceback:").next().unwrap_or_default().to_owned()
        }
        other => other.to_string(),
    }
}

/// A string argument. Broken UTF-8, such as a string cut inside a character, becomes U+FFFD.
pub struct Text(pub String);

impl FromLua for Text {
    fn from_lua(value: Value, lua: &Lua) -> mlua::Result<Text> {
        let text = mlua::LuaString::from_lua(value, lua)?;
        Ok(Text(text.to_str().map_or_else(|_| text.to_string_lossy(), |valid| valid.to_owned())))
    }
}
