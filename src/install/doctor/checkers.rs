//! Which of build-verify's checkers concern this project, and can they run here?

use serde::Deserialize;

use super::{Check, or_pass};
use crate::{
    engine::{self, Handler},
    hook::Lane,
    pipeline,
    project::Project,
};

const NAME: &str = "checkers";
const FIX: &str = "install or configure it, or switch it off in build-verify's options";

#[derive(Deserialize)]
struct Checker {
    name: String,
    available: bool,
    detail: String,
}

pub fn check(project: &Project, handlers: &[Handler]) -> Vec<Check> {
    let Some(handler) = handlers.iter().find(|handler| handler.entry.name == "build-verify") else { return Vec::new() };
    if let Some(reason) = &handler.off_because {
        return vec![Check::pass(NAME, format!("build-verify is off: {reason}"))];
    }
    let listed = pipeline::call_command(project, Lane::Run, "checkers", handler.entry.options.clone());
    let describe = |Checker { name, available, detail }| match available {
        true => Check::pass(NAME, format!("{name}: {detail}")),
        false => Check::warn(NAME, format!("{name} cannot check edits: {detail}"), FIX),
    };
    match listed.and_then(|rows| Ok(Vec::<Checker>::deserialize(rows)?)) {
        Ok(checkers) => or_pass(checkers.into_iter().map(describe).collect(), NAME, "no file here needs a checker yet"),
        Err(error) => {
            let fix = format!("correct the options of build-verify in {}", engine::MANIFEST_FILE);
            vec![Check::fail(NAME, format!("{error:#}"), fix)]
        }
    }
}
