//! Built-in Lua that a command calls by name.

use std::{sync::Arc, time::Duration};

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
pub fn call_command(project: &Project, world: Arc<World>, lane: Lane, name: &str, argument: Value) -> Result<Value> {
    let (project, path) = (Arc::new(project.clone()), format!("lua/commands/{name}.lua"));
    let session_id = argument["session_id"].as_str().map(str::to_owned);
    let event = Arc::new(Event { session_id, ..Event::at(&project.root) });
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
                convert::from_lua(&command.call((convert::to_lua(lua, &argument)?, event))?)
            })
        })
    });
    worker.pass_on();
    finished
        .map_or_else(|lost| Err(lost.explain(COMMAND_LIMIT).0), |(result, _)| result)
        .map_err(|cause| anyhow!(cause))
}
