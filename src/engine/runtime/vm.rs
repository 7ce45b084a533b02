//! One Lua state, with the sandbox and both limits in place.

use std::{rc::Rc, sync::Arc};

use mlua::{Function, HookTriggers, Lua, LuaOptions, StdLib, Value, VmState};

use crate::{
    api::{self, Call, Text, Watch},
    engine::script::Script,
    project::layers::Layer,
    text,
};

pub(super) const MEMORY_LIMIT: usize = 256 << 20;
const INSTRUCTIONS_BETWEEN_LOOKS: u32 = 20_000;

pub struct Vm {
    pub lua: Lua,
    /// Takes a list of `mewkit`'s topics and one of shipped modules, which otherwise wait for their first use.
    pub load_ahead: Function,
}

impl Vm {
    fn new(layer: Option<Layer>) -> mlua::Result<Vm> {
        let libraries = StdLib::STRING | StdLib::TABLE | StdLib::MATH | StdLib::UTF8 | StdLib::COROUTINE | StdLib::OS;
        let lua = Lua::new_with(libraries, LuaOptions::default())?;
        let find_module = lua.create_function(move |lua, Text(name)| {
            let script = Script::module(layer.as_ref(), &name);
            Ok(script.and_then(|script| script.compile(lua).map_err(|error| api::cause(&error))))
        })?;
        let open_topic = lua.create_function(|lua, (name, raising): (Option<Text>, Option<Function>)| {
            let Some((Text(name), raising)) = name.zip(raising) else {
                return Ok(Ok(Value::Table(lua.create_sequence_from(api::names())?)));
            };
            Ok(match api::open(lua, &name, raising)? {
                Value::Nil => Err(text::unknown("mewkit field", &name, &api::names().collect::<Vec<_>>())),
                topic => Ok(topic),
            })
        })?;
        let is_shipped = lua.create_function(|_, Text(name)| Ok(Script::library(&name).is_some()))?;
        let load_ahead = built_in(&lua, "lua/engine/sandbox.lua")?.call((find_module, open_topic, is_shipped))?;
        Ok(Vm { lua, load_ahead })
    }

    /// For the scripts of `layer`, whose modules `require` finds before the built-in ones.
    pub fn for_layer(watch: &Arc<Watch>, layer: &Layer) -> mlua::Result<Vm> {
        let vm = Vm::new(Some(layer.clone()))?;
        // The global hook, because the plain one misses coroutines.
        let (watch, often) = (watch.clone(), HookTriggers::new().every_nth_instruction(INSTRUCTIONS_BETWEEN_LOOKS));
        vm.lua.set_global_hook(often, move |lua, _| {
            watch.stop_if_overdue(|| current_line(lua));
            Ok(VmState::Continue)
        })?;
        Ok(vm)
    }

    /// It has no hook, which would slow every instruction: the supervisor alone stops a script here, and has no line.
    pub fn for_built_ins() -> mlua::Result<Vm> {
        Vm::new(None)
    }

    pub fn built_in(&self, path: &str) -> mlua::Result<Function> {
        built_in(&self.lua, path)
    }

    /// Runs a script's code as `call`. What the state already holds, such as a large event, is not charged to it.
    pub fn enter<T>(&self, call: Call, work: impl FnOnce(&Lua) -> mlua::Result<T>) -> mlua::Result<T> {
        self.lua.set_app_data(Rc::new(call));
        self.lua.set_memory_limit(self.lua.used_memory() + MEMORY_LIMIT)?;
        let result = work(&self.lua);
        self.lua.set_memory_limit(0)?;
        result
    }
}

fn built_in(lua: &Lua, path: &str) -> mlua::Result<Function> {
    Script::built_in(path.to_owned()).ok_or_else(|| mlua::Error::runtime(format!("no {path}")))?.compile(lua)
}

/// The innermost line that is a script's own.
pub fn current_line(lua: &Lua) -> Option<String> {
    let frames = (0..).map_while(|level| {
        lua.inspect_stack(level, |frame| {
            let file = frame.source().source?.strip_prefix('@')?.to_owned();
            frame.current_line().filter(|_| !file.starts_with("lua/engine/")).map(|line| format!("{file}:{line}"))
        })
    });
    frames.take(20).flatten().next()
}
