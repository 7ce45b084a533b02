//! Whether an entry is on, and whether it fires for an event.

use anyhow::{Result, anyhow, bail};
use regex::bytes::{Regex, RegexBuilder};

use super::{Entry, Manifest};
use crate::{engine::selection::Selection, hook::Tool, project::Project, text};

impl Manifest {
    /// `tools` and `paths` filter only tool calls and changes, so one entry can also serve other events.
    pub fn fires(&self, entry: &Entry, project: &Project, call: &Selection) -> Result<bool> {
        if !entry.on.contains(&call.event.name) || call.event.addressee.as_ref().is_some_and(|it| *it != entry.name) {
            return Ok(false);
        }
        let in_paths = || entry.paths.is_empty() || call.has_any(&entry.paths);
        let is_on = || self.off_because(entry, project).is_none();
        Ok(match &call.event.tool {
            Some(tool) => in_paths() && is_on() && entry.matches_tool(tool)?,
            None => (call.event.stage.is_none() || in_paths()) && is_on(),
        })
    }

    /// Why an entry never fires in `project`, if it does not.
    pub fn off_because(&self, entry: &Entry, project: &Project) -> Option<String> {
        let (mut needed, mut next) = (Vec::from_iter(&entry.needs), 0);
        entry.off_by_itself(project).or_else(|| {
            while let Some(&name) = needed.get(next) {
                let Some(other) = self.entries.iter().find(|other| other.name == *name) else {
                    return Some(format!("it needs {name}, which is not in the manifest"));
                };
                if other.off_by_itself(project).is_some() {
                    return Some(format!("it needs {name}, which is off"));
                }
                needed.extend(Vec::from_iter(other.needs.iter().filter(|name| !needed.contains(name))));
                next += 1;
            }
            None
        })
    }
}

impl Entry {
    fn off_by_itself(&self, project: &Project) -> Option<String> {
        let profile = project.settings.text("MEOWKIT_HOOK_PROFILE").unwrap_or_default();
        if !self.enabled {
            Some("enabled = false in the manifest".to_owned())
        } else if self.profiles.as_ref().is_some_and(|profiles| !profiles.iter().any(|known| known == profile)) {
            Some(format!("not in the {profile} profile"))
        } else if let Some(switch) = self.switch.as_ref().filter(|switch| !project.settings.is_on(switch)) {
            Some(format!("{switch} is off"))
        } else if !self.if_exists.is_empty() && self.origin.is_built_in() && !project.is_trusted() {
            Some("the project is not trusted".to_owned())
        } else if !self.if_exists.is_empty() && !self.if_exists.iter().any(|path| project.root.join(path).exists()) {
            Some(format!("there is no {}", self.if_exists.join(" or ")))
        } else if !self.if_set.is_empty()
            && self.if_set.iter().all(|name| project.settings.variable(name).is_none_or(|(value, _)| value.is_empty()))
        {
            Some(format!("there is no {}", self.if_set.join(" or ")))
        } else {
            None
        }
    }

    /// Names joined by `|` are exact, and anything else is an unanchored regex.
    fn matches_tool(&self, tool: &Tool) -> Result<bool> {
        let Some(matcher) = &self.tools else { return Ok(true) };
        let mut names = [tool.name.as_str()].into_iter().chain(tool.aliases.iter().copied());
        if matcher.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-|, ".contains(&byte)) {
            return Ok(
                names.any(|name| matcher.split(['|', ',']).any(|wanted| wanted.trim().eq_ignore_ascii_case(name)))
            );
        }
        let candidates: Vec<&str> = names.filter(|name| could_match(matcher, name)).collect();
        let regex = (!candidates.is_empty()).then(|| compile_matcher(matcher)).transpose()?;
        Ok(regex.is_some_and(|regex| candidates.iter().any(|name| regex.is_match(name.as_bytes()))))
    }

    /// The checks that are too slow for every hook call.
    pub fn check_fully(&self) -> Result<()> {
        const TOOLS: [&str; 8] = ["Bash", "Read", "Write", "Edit", "Grep", "Glob", "Agent", "WebFetch"];
        for name in self.tools.iter().flat_map(|matcher| matcher.split('|')) {
            text::slip_for(name, TOOLS)
                .map_or(Ok(()), |known| bail!("unknown tool `{name}`; did you mean `{known}`?"))?;
        }
        self.tools.iter().try_for_each(|matcher| compile_matcher(matcher).map(drop))
    }
}

fn compile_matcher(matcher: &str) -> Result<Regex> {
    let regex = RegexBuilder::new(matcher).unicode(false).build();
    regex.map_err(|_| anyhow!("`tools` is neither a list of names nor a regular expression"))
}

/// Spares compiling a regex such as `mcp__db__.*` for a tool whose name lacks the plain text that it starts with.
fn could_match(matcher: &str, name: &str) -> bool {
    matcher.contains("(?")
        || matcher.split('|').any(|choice| {
            let choice = choice.trim_start_matches('^');
            let plain = choice.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
            // Its last letter may be optional.
            name.contains(&choice[..plain.saturating_sub(1)])
        })
}
