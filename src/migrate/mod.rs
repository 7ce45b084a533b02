//! Carries a project's Claude Code set-up to another tool. The originals are only read.
//! The same writers install the workflow kit.

mod agents;
mod codex;
mod instructions;
pub mod kit;
mod leftovers;
mod opencode;
mod private;
mod routing;
mod section;
mod skills;
mod source;
mod writer;

use anyhow::Result;
use routing::Routing;
use writer::{Ledger, Writer};
pub use writer::{Outcome, Report};

use crate::{host, install, project::Project};

const LEDGER: Ledger = Ledger { file: ".agents/mewkit-migrate.json", originals: &[".claude", "CLAUDE.md"] };

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    Codex,
    Opencode,
}

pub fn migrate(project: &Project, target: Target, dry_run: bool) -> Result<Report> {
    let routing = Routing::load(&project.settings, target.key())?;
    let mut writer = Writer::open(project, LEDGER, dry_run)?;
    let agents = agents::read(&mut writer);
    let instruction_bytes = instructions::carry(&mut writer);
    target.carry(&mut writer, &agents, &routing, instruction_bytes);
    writer.report.hooks = writer.attempt(|_| install::register(project, target.host(), dry_run)).unwrap_or_default();
    skills::carry(&mut writer, target);
    leftovers::list(&mut writer, target);
    writer.finish(&[&format!(".{}/agents/", target.key()), skills::DESTINATION, instructions::DESTINATION])
}

impl Target {
    /// Its name on the command line, in the config file and, after a dot, as a directory.
    fn key(self) -> &'static str {
        self.host().name()
    }

    fn host(self) -> host::Host {
        match self {
            Target::Codex => host::codex::HOST,
            Target::Opencode => host::opencode::HOST,
        }
    }

    /// Writes the agents and the settings.
    fn carry(self, writer: &mut Writer, agents: &[agents::Agent], routing: &Routing, instruction_bytes: usize) {
        match self {
            Target::Codex => codex::carry(writer, agents, routing, instruction_bytes),
            Target::Opencode => opencode::carry(writer, agents, routing),
        }
    }
}
