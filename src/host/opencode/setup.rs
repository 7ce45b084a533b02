//! The plugin's file: `plugin.js` with the project's hooks filled in, under a line with its checksum.

use std::{env, path::Path, process::Command};

use anyhow::{Context, Result};
use serde_json::json;

use crate::{
    hook::{BEFORE_TOOL, Lane, PROBE_SESSION},
    host::{
        common::{
            registration::{has_event, layers::UserDirectory, probe},
            text_at,
        },
        setup::{Check, OUTDATED, Obstacle, Registered, Setup, Site, UserSetup, Variable},
    },
    text,
};

/// Raise its `REVISION` with each change that projects should take up.
const SOURCE: &str = include_str!("plugin.js");
const HOOKS: &str = "const HOOKS = `";
const CHECKSUM: &str = "// Written by mewkit. Checksum: ";
/// With either of these set, OpenCode loads no plugin of the project's. With the first, none of the person's.
const SWITCHES: [&str; 2] = ["OPENCODE_PURE", "OPENCODE_DISABLE_PROJECT_CONFIG"];

const SITE: Site = Site {
    file: ".opencode/plugins/mewkit.js",
    is_users: false,
    other_files: &["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"],
    own_events: &["PostModelRequest", "SubagentStart", "SubagentStop", "PostCompact"],
    finds_root: true,
    runs_foreign_hooks: false,
    runs_users_first: true,
    advice: "Restart OpenCode, which loads plugins only when it starts.",
    advice_on_change: None,
};

/// Under another name, so that no project's plugin can pass for it.
const USER_SITE: Site = Site { file: "plugins/mewkit-user.js", is_users: true, other_files: &[], ..SITE };
const USER_DIRECTORY: UserDirectory =
    UserDirectory { usual: ".config/opencode", moved: ("XDG_CONFIG_HOME", "/opencode") };
const LAST_ARGUMENT: &str = r#""--host", "opencode""#;

pub struct Plugin(Site);

pub static SETUP: Plugin = Plugin(SITE);

impl Setup for Plugin {
    fn site(&self) -> &Site {
        &self.0
    }

    fn of_user(&self) -> Option<UserSetup> {
        let (directory, shown) = USER_DIRECTORY.find()?;
        Some(UserSetup { directory, shown, setup: Box::new(Plugin(USER_SITE)) })
    }

    fn surely_calls(&self, root: &Path, lane: Lane, native_event: &str) -> bool {
        let hooks = Vec::from_iter(self.registered(root).into_iter().flatten().map(|hook| (hook.lane, hook.event)));
        let is_words = hooks.iter().all(|(_, event)| has_event(super::HOST, event));
        hooks.contains(&(lane, native_event.to_owned()))
            && is_words
            && self.register(root, &hooks).is_ok_and(|change| change.is_none())
            && self.obstacles(root).is_empty()
    }

    fn registered(&self, root: &Path) -> Result<Vec<Registered>> {
        let installed = installed(root, &self.0)?.unwrap_or_default();
        let listed = installed.split_once(HOOKS).and_then(|(_, rest)| rest.split('`').next()).unwrap_or_default();
        // A newer one is a teammate's, and replacing it would only make theirs the outdated one.
        let defects = Vec::from_iter((revision(&installed) < revision(SOURCE)).then_some(OUTDATED));
        let describe = |word: &str| {
            let (lane, event) = word.split_once(':')?;
            Some(Registered {
                lane: Lane::named(lane)?,
                event: event.to_owned(),
                narrowed: false,
                defects: defects.clone(),
            })
        };
        Ok(listed.split_whitespace().filter_map(describe).collect())
    }

    fn register(&self, root: &Path, hooks: &[(Lane, String)]) -> Result<Option<String>> {
        let words = Vec::from_iter(hooks.iter().map(|(lane, event)| format!("{}:{event}", lane.name())));
        let lines: String = words.chunks(4).map(|line| format!("  {}\n", line.join(" "))).collect();
        let body = SOURCE.replace("\r\n", "\n").replacen(HOOKS, &format!("{HOOKS}\n{lines}"), 1);
        let scope = if self.0.is_users { r#", "--user""# } else { "" };
        let body = body.replacen(LAST_ARGUMENT, &format!("{LAST_ARGUMENT}{scope}"), 1);
        let wanted = format!("{CHECKSUM}{}\n{body}", checksum(&body));
        Ok((installed(root, &self.0)?.as_ref() != Some(&wanted)).then_some(wanted))
    }

    fn unregister(&self, _: &Path) -> Result<Option<String>> {
        Ok(None)
    }

    fn would_lose_edits(&self, root: &Path) -> bool {
        let is_as_written = |text: &str| {
            let parts = text.strip_prefix(CHECKSUM).and_then(|rest| rest.split_once('\n'));
            parts.is_some_and(|(sum, body)| sum == checksum(body))
        };
        installed(root, &self.0).is_ok_and(|text| text.is_some_and(|text| !is_as_written(&text)))
    }

    fn obstacles(&self, _: &Path) -> Vec<Obstacle> {
        let is_on = |name: &&str| env::var(name).is_ok_and(|value| value == "1" || value.eq_ignore_ascii_case("true"));
        let obstacle = |name| (format!("{name} is set, so OpenCode does not load the plugin"), "unset it".to_owned());
        SWITCHES.into_iter().take(if self.0.is_users { 1 } else { 2 }).filter(is_on).map(obstacle).collect()
    }

    fn probe(&self, root: &Path, shell_call: &str) -> Result<Option<String>> {
        let payload = json!({
            "hook_event_name": BEFORE_TOOL,
            "opencode": {},
            "session_id": PROBE_SESSION,
            "cwd": root,
            "tool_name": "bash",
            "tool_input": { "command": shell_call },
        });
        let mut call = Command::new(which::which("mewkit").ok().context("`mewkit` is not on PATH")?);
        call.args([Lane::Guard.name(), BEFORE_TOOL, "--host", super::FACTS.name]).current_dir(root);
        call.args(self.0.is_users.then_some("--user"));
        Ok(text_at(&probe::reply(call, &payload)?, "reason").map(str::to_owned))
    }

    fn variables(&self, _: &Path) -> Vec<Variable> {
        Vec::new()
    }

    fn checks(&self, root: &Path) -> Vec<Check> {
        let message = format!("{} was edited, and OpenCode skips a broken plugin without a word", self.0.file);
        let scope = if self.0.is_users { " --user" } else { "" };
        let fix = format!("run `mewkit init{scope} --host opencode`, which keeps a backup");
        Vec::from_iter(self.would_lose_edits(root).then(|| Check::warn(super::FACTS.name, message, fix)))
    }
}

/// With the line endings that it was written with, whatever git has made of them.
fn installed(root: &Path, site: &Site) -> Result<Option<String>> {
    Ok(text::read(&root.join(site.file))?.map(|text| text.replace("\r\n", "\n")))
}

fn checksum(body: &str) -> String {
    text::sha256(body.trim_end())[..12].to_owned()
}

fn revision(plugin: &str) -> Option<u32> {
    plugin.split_once("const REVISION = ")?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
