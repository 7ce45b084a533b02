//! Built-in Lua that a command calls by name.

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::{Result, anyhow};
use mlua::Function;
use serde_json::Value;

use super::{
    runtime::{Worker, values},
    selection::Selection,
};
use crate::{
    api::{Call, Permissions, World, convert},
    hook::{Event, Lane},
    project::Project,
};

const COMMAND_LIMIT: Duration = Duration::from_secs(30);

/// Calls the function that `lua/commands/NAME.lua` returns.
/// It gets `argument`, and an event that holds only the project's paths and any `session_id` of the argument.
/// The event is in the argument's `checkout`, or else at the project's root.
pub fn call_command(project: &Project, world: Arc<World>, lane: Lane, name: &str, argument: Value) -> Result<Value> {
    let session_id = argument["session_id"].as_str().map(str::to_owned);
    let event = Event { session_id, ..Event::at(argument["checkout"].as_str().map_or(&project.root, Path::new)) };
    call(project, world, lane, format!("lua/commands/{name}.lua"), event, argument, |argument, event| (argument, event))
}

/// Calls a built-in handler's script on an event that holds nothing, to learn whether it accepts `options`.
pub fn try_options(project: &Project, world: Arc<World>, script: &str, event: &str, options: Value) -> Result<()> {
    let (path, event) =
        (format!("lua/handlers/{script}.lua"), Event { name: event.into(), ..Event::at(&project.root) });
    call(project, world, Lane::Run, path, event, options, |options, event| (event, options)).map(drop)
}

fn call(
    project: &Project,
    world: Arc<World>,
    lane: Lane,
    path: String,
    event: Event,
    argument: Value,
    in_order: fn(mlua::Value, mlua::Value) -> (mlua::Value, mlua::Value),
) -> Result<Value> {
    let (project, event) = (Arc::new(project.clone()), Arc::new(event));
    let permissions = Permissions::all();
    let mut worker = Worker::default();
    let finished = worker.run(move |runtime| {
        let call = Call { project, world, event, lane, permissions, watch: runtime.watch.clone() };
        runtime.timed(COMMAND_LIMIT, |runtime| {
            let vm = runtime.shared_vm()?;
            let event =
                values::event_to_lua(&vm.lua, &call.project, &Selection::of(&call.event, &call.project.root), &[])?;
            vm.enter(call, |lua| {
                let command: Function = vm.built_in(&path)?.call(())?;
                convert::from_lua(&command.call(in_order(convert::to_lua(lua, &argument)?, lua.pack(event)?))?)
            })
        })
    });
    worker.pass_on();
    finished
        .map_or_else(|lost| Err(lost.explain(COMMAND_LIMIT).0), |(result, _)| result)
        .map_err(|cause| anyhow!(cause))
}
