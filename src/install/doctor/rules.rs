//! Will the rules that have no code work? `forbid` itself says whether it accepts their options.

use std::sync::Arc;

use super::Check;
use crate::{
    engine::{self, Handler},
    pipeline,
    project::Project,
};

const SCRIPT: &str = "forbid";

pub fn check(project: &Project, handlers: &[Handler]) -> Vec<Check> {
    let fault = |Handler { entry, .. }: &Handler| {
        let world = Arc::new(pipeline::world());
        let try_on = |event: &String| engine::try_options(project, world.clone(), SCRIPT, event, entry.options.clone());
        let error = entry.on.iter().find_map(|event| try_on(event).err())?;
        let fix = format!("correct its options in {}", entry.last_layer().manifest());
        Some(Check::fail("handlers", format!("{}: {error:#}", entry.name), fix))
    };
    let is_rule = |it: &&Handler| it.entry.enabled && it.entry.script() == SCRIPT && it.project_script.is_none();
    handlers.iter().filter(is_rule).filter_map(fault).collect()
}
