//! What the hosts' setups share. `JsonHooks` is the whole setup of a host that lists its hooks in a JSON file.

pub mod command;
pub mod entry;
mod in_use;
pub mod json_file;
pub mod layers;
pub mod obstacles;
pub mod probe;
mod settings;
mod wanted;

use std::path::Path;

use anyhow::{Context, Result};
pub use in_use::{has_settings, hosts_in_use, is_registered, left_marker, was_left};
use serde_json::Value;
pub use settings::{Hook, HookSettings};
pub use wanted::{has_event, outdated, wanted};

use crate::{
    hook::{BEFORE_TOOL, Lane},
    host::{
        Host,
        setup::{Check, Obstacle, Registered, Setup, Site, UserSetup, Variable},
    },
};

/// A file of the shape `{"hooks": {EVENT: [{"matcher": ..., "hooks": [ENTRY]}]}}`, and what its host makes of it.
#[derive(Clone, Copy)]
pub struct JsonHooks {
    pub host: Host,
    pub site: Site,
    /// The shape is `{"version": 1, "hooks": {EVENT: [ENTRY]}}` instead.
    pub is_flat: bool,
    pub user_directory: layers::UserDirectory,
    pub shells: command::Shells,
    pub timeouts: entry::Timeouts,
    pub shell_tool: &'static str,
    /// Pointers to the decision and to its reason, in a reply that refuses a call.
    pub refusal: (&'static str, &'static str),
    pub defects: fn(&Hook) -> Vec<entry::Defect>,
    pub obstacles: fn(&Path, &HookSettings) -> Vec<Obstacle>,
    /// Whether the host passes over this hook although it runs others of the file.
    pub is_skipped: fn(&HookSettings, &Hook) -> bool,
    /// The objects whose `env` reaches a hook, each with its file's name, strongest first.
    pub environment: fn(&Path, &Hook) -> Vec<(String, Value)>,
    pub checks: fn(&Path, &HookSettings) -> Vec<Check>,
}

impl JsonHooks {
    pub fn open(&self, root: &Path) -> Result<HookSettings<'_>> {
        HookSettings::of(json_file::JsonFile::open(root, self.site.file)?, self)
    }
}

impl Setup for JsonHooks {
    fn site(&self) -> &Site {
        &self.site
    }

    fn of_user(&self) -> Option<UserSetup> {
        let ((directory, shown), (_, file)) = (self.user_directory.find()?, self.site.file.split_once('/')?);
        let site = Site { file, is_users: true, other_files: &[], ..self.site };
        Some(UserSetup { directory, shown, setup: Box::new(JsonHooks { site, ..*self }) })
    }

    fn surely_calls(&self, root: &Path, lane: Lane, native_event: &str) -> bool {
        let Ok(settings) = self.open(root) else { return false };
        let calls = |hook: &Hook| {
            self.host.native_event(&hook.event) == native_event
                && entry::is_as_written(self, hook, lane)
                && !(self.is_skipped)(&settings, hook)
        };
        settings.hooks().iter().any(calls) && self.obstacles(root).is_empty()
    }

    fn registered(&self, root: &Path) -> Result<Vec<Registered>> {
        let describe = |hook: Hook| {
            let defects = entry::defects(self, &hook).iter().map(|defect| defect.problem).collect();
            Some(Registered { lane: hook.lane()?, narrowed: hook.narrowed, defects, event: hook.event })
        };
        Ok(self.open(root)?.hooks().into_iter().filter_map(describe).collect())
    }

    fn register(&self, root: &Path, hooks: &[(Lane, String)]) -> Result<Option<String>> {
        let settings = self.open(root)?;
        hooks.iter().try_for_each(|(lane, event)| settings.register(*lane, event))?;
        Ok(settings.file.edited())
    }

    fn unregister(&self, root: &Path) -> Result<Option<String>> {
        let settings = self.open(root)?;
        settings.ours().into_iter().for_each(|hook| settings.remove(hook));
        let text = settings.file.text();
        let bare = if self.is_flat { r#"{"version":1}"# } else { "{}" };
        let is_bare = text.split_whitespace().collect::<String>() == bare && !settings.file.path.is_symlink();
        Ok((!is_bare).then_some(text))
    }

    fn obstacles(&self, root: &Path) -> Vec<Obstacle> {
        let Ok(settings) = self.open(root) else { return Vec::new() };
        let off_path = settings.ours().iter().find_map(|hook| obstacles::off_path(root, self, hook));
        (self.obstacles)(root, &settings).into_iter().chain(off_path).collect()
    }

    fn probe(&self, root: &Path, shell_call: &str) -> Result<Option<String>> {
        let settings = self.open(root)?;
        probe::refusal(root, self, &guard(&settings).context("it is not registered")?, shell_call)
    }

    fn variables(&self, root: &Path) -> Vec<Variable> {
        let of_guard = |settings| Some(layers::environment(root, self, &guard(&settings)?));
        self.open(root).ok().and_then(of_guard).unwrap_or_default()
    }

    fn checks(&self, root: &Path) -> Vec<Check> {
        self.open(root).map(|settings| (self.checks)(root, &settings)).unwrap_or_default()
    }
}

fn guard(settings: &HookSettings) -> Option<Hook> {
    settings.hooks().into_iter().find(|hook| hook.lane() == Some(Lane::Guard) && hook.event == BEFORE_TOOL)
}
