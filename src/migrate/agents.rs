//! Claude Code's agents, from `.claude/agents/`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{
    Writer,
    source::{self, Markdown},
};
use crate::{
    project::Project,
    text::{self, front_matter},
};

pub struct Agent {
    /// Its file, from the root.
    pub path: String,
    /// Safe as a file name, and unique whatever the letter case.
    pub name: String,
    pub description: String,
    pub file: Markdown,
}

/// Every agent that can be carried. The others are reported.
pub fn read(writer: &mut Writer) -> Vec<Agent> {
    let mut agents: Vec<Agent> = Vec::new();
    for path in source::files_under(writer, ".claude/agents").iter().filter(|path| source::is_markdown(path)) {
        if !writer.may_share(path) {
            continue;
        }
        let unique = Agent::read(writer.project, path).and_then(|agent| {
            match agents.iter().find(|known| known.name.eq_ignore_ascii_case(&agent.name)) {
                Some(known) => bail!("{} has the same name", known.path),
                None => Ok(agent),
            }
        });
        match unique {
            Ok(agent) => agents.push(agent),
            Err(why) => writer.leave(writer.project.show(path), why.context("skipped")),
        }
    }
    agents
}

impl Agent {
    fn read(project: &Project, path: &Path) -> Result<Agent> {
        Agent::parse(project.show(path), &source::text(project, path)?)
    }

    pub fn parse(path: String, source: &str) -> Result<Agent> {
        ensure!(front_matter::split(source).yaml.is_some(), "it has no front matter between two `---` lines");
        let file = Markdown::parse(source)?;
        let description = file.text("description").context("it has no `description`")?.to_owned();
        ensure!(!file.body.trim().is_empty(), "it has no prompt below its front matter");
        let stem = Path::new(&path).file_stem().unwrap_or_default().to_string_lossy();
        let name = file.text("name").into_iter().chain([&*stem]).map(plain_name).find(|name| !name.is_empty());
        let name = name.context("its name has no letter or digit")?;
        Ok(Agent { path, name, description, file })
    }

    /// Reports the keys that are neither common to all targets nor in `carried`, and a name that had to change.
    pub fn report_losses(&self, writer: &mut Writer, name: &str, carried: &[&str]) {
        let is_lost = |key: &str| !["name", "description", "model"].contains(&key) && !carried.contains(&key);
        if let Some(keys) = self.file.keys_where(is_lost) {
            writer.leave(&self.path, format_args!("carried without {keys}"));
        }
        if self.file.text("name").unwrap_or(&self.name) != name {
            writer.leave(&self.path, format_args!("its name cannot be used there, so it is called `{name}`"));
        }
    }
}

fn plain_name(name: &str) -> String {
    let words = text::prefix(name, 100).split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}
