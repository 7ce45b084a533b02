//! Carries a project's Claude Code set-up to another tool. The originals are only read.

mod agents;
mod codex;
mod instructions;
mod leftovers;
mod opencode;
mod private;
mod routing;
mod skills;
mod source;
mod writer;

use anyhow::Result;
use routing::Routing;
use writer::Writer;
pub use writer::{Outcome, Report};

use crate::project::Project;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    Codex,
    Opencode,
}

pub fn migrate(project: &Project, target: Target, dry_run: bool) -> Result<Report> {
    let routing = Routing::load(&project.settings, target)?;
    let mut writer = Writer::open(project, dry_run)?;
    let agents = agents::read(&mut writer);
    let instruction_bytes = instructions::carry(&mut writer);
    match target {
        Target::Codex => codex::carry(&mut writer, &agents, &routing, instruction_bytes),
        Target::Opencode => opencode::carry(&mut writer, &agents, &routing),
    }
    skills::carry(&mut writer);
    leftovers::list(&mut writer, target);
    writer.finish(&[&format!(".{}/agents/", target.key()), skills::DESTINATION, instructions::DESTINATION])
}

impl Target {
    /// Its name on the command line, in the config file and, after a dot, as a directory.
    fn key(self) -> &'static str {
        match self {
            Target::Codex => "codex",
            Target::Opencode => "opencode",
        }
    }
}
