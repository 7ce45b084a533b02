//! One entry of a manifest: its keys, and whether it fires for an event.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use mlua::{BorrowedStr, Table, Value};
use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{script, selection::Selection};
use crate::{
    api::{self, Allowed, Permissions, convert},
    glob,
    hook::{KNOWN_EVENTS, Tool},
    host,
    project::Project,
    settings::{self, Kind, PROFILES, SETTINGS},
    text,
};

const KEYS: [&str; 13] = [
    "name",
    "script",
    "on",
    "tools",
    "paths",
    "options",
    "enabled",
    "profiles",
    "switch",
    "if_exists",
    "timeout",
    "on_error",
    "permissions",
];
pub(super) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2);
const LONGEST_TIMEOUT: f64 = 3600.0;

/// The serialised form is only for the cache, and leaves out what is unset so that it reads faster.
#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    script: Option<String>,
    pub on: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    pub options: Json,
    pub enabled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profiles: Option<Vec<String>>,
    /// A setting that must be on.
    #[serde(skip_serializing_if = "Option::is_none")]
    switch: Option<String>,
    /// Paths of which one must exist.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    if_exists: Vec<String>,
    #[serde(skip_serializing_if = "is_default_timeout")]
    pub timeout: Duration,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub blocks_on_error: bool,
    #[serde(skip_serializing_if = "Permissions::is_empty")]
    pub permissions: Permissions,
}

impl Default for Entry {
    fn default() -> Entry {
        Entry::named(String::new())
    }
}

fn is_default_timeout(timeout: &Duration) -> bool {
    *timeout == DEFAULT_TIMEOUT
}

impl Entry {
    pub(super) fn named(name: String) -> Entry {
        Entry {
            name,
            script: None,
            on: Vec::new(),
            tools: None,
            paths: Vec::new(),
            options: Json::Array(Vec::new()),
            enabled: true,
            profiles: None,
            switch: None,
            if_exists: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
            blocks_on_error: false,
            permissions: Permissions::default(),
        }
    }

    /// The script's path under the hooks directory, without `.lua`.
    pub fn script(&self) -> &str {
        self.script.as_deref().unwrap_or(&self.name)
    }

    /// Lays a manifest's table over this entry.
    pub(super) fn apply(&mut self, table: &Table) -> Result<()> {
        let mut first_error = None;
        let walked = table.for_each(|key: BorrowedStr, value: Value| {
            first_error = first_error.take().or(self.set(&key, value).err());
            Ok(())
        });
        walked.ok().context("its keys must be names")?;
        first_error.map_or(Ok(()), Err)?;
        if !script::is_relative(self.script()) {
            bail!("a script's name must be a path inside the hooks directory");
        }
        if self.on.is_empty() {
            bail!("it needs `on`, such as on = \"PreToolUse\"");
        }
        Ok(())
    }

    fn set(&mut self, key: &str, value: Value) -> Result<()> {
        match key {
            "name" => {}
            "script" => self.script = Some(one(key, &value)?.trim_start_matches("./").trim_end_matches(".lua").into()),
            "on" => self.on = checked(list(key, &value)?, check_event)?,
            "tools" => self.tools = Some(list(key, &value)?.join("|")).filter(|tools| !matches!(&**tools, "" | "*")),
            "paths" => self.paths = checked(list(key, &value)?, glob::validate)?.into_iter().map(or_under).collect(),
            "options" if value.is_table() => {
                let options = convert::from_lua(&value).map_err(lua_error)?;
                check_options(&self.options, &options)?;
                self.merge_options(options);
            }
            "options" => bail!("`options` must be a table"),
            "enabled" => self.enabled = value.as_boolean().context("`enabled` must be true or false")?,
            "profiles" => self.profiles = Some(list(key, &value)?.iter().map(|p| profile(p)).collect::<Result<_>>()?),
            "switch" => self.switch = Some(switch(one(key, &value)?)?),
            "if_exists" => self.if_exists = list(key, &value)?,
            "timeout" => {
                let seconds = value.as_f64().or(value.as_i64().map(|whole| whole as f64));
                let seconds = seconds.filter(|seconds| *seconds > 0.0 && *seconds <= LONGEST_TIMEOUT);
                self.timeout = Duration::from_secs_f64(seconds.context("`timeout` must be seconds, up to 3600")?);
            }
            "on_error" => match one(key, &value)?.to_lowercase().as_str() {
                choice @ ("warn" | "block") => self.blocks_on_error = choice == "block",
                _ => bail!("`on_error` must be \"warn\" or \"block\""),
            },
            "permissions" => self.set_permissions(value.as_table().context("`permissions` must be a table")?)?,
            _ => bail!(text::unknown("key", key, &KEYS)),
        }
        Ok(())
    }

    fn set_permissions(&mut self, table: &Table) -> Result<()> {
        for (key, value) in table.pairs::<String, Value>().flatten() {
            let slot = match key.as_str() {
                "exec" => &mut self.permissions.exec,
                "write" => &mut self.permissions.write,
                _ => bail!(text::unknown("permission", &key, &["exec", "write"])),
            };
            *slot = match value {
                Value::Boolean(any) => Allowed::Any(any),
                _ => Allowed::Only(checked(list(&key, &value)?, glob::validate)?),
            };
        }
        Ok(())
    }

    /// Maps merge; lists and everything else replace.
    pub(super) fn merge_options(&mut self, options: Json) {
        fn merge(base: &mut Json, over: Json) {
            match (base, over) {
                (Json::Object(base), Json::Object(over)) => {
                    over.into_iter().for_each(|(key, value)| merge(base.entry(key).or_insert(Json::Null), value));
                }
                // Lua's `{}` is also an empty map.
                (Json::Object(_), Json::Array(items)) if items.is_empty() => {}
                (base, over) => *base = over,
            }
        }
        merge(&mut self.options, options);
    }

    /// Why this entry never fires in `project`, if it does not.
    pub fn off_because(&self, project: &Project) -> Option<String> {
        let profile = project.settings.text("MEOWKIT_HOOK_PROFILE").unwrap_or_default();
        if !self.enabled {
            Some("enabled = false in the manifest".to_owned())
        } else if self.profiles.as_ref().is_some_and(|profiles| !profiles.iter().any(|known| known == profile)) {
            Some(format!("not in the {profile} profile"))
        } else if let Some(switch) = self.switch.as_ref().filter(|switch| !project.settings.is_on(switch)) {
            Some(format!("{switch} is off"))
        } else if !self.if_exists.is_empty() && !self.if_exists.iter().any(|path| project.root.join(path).exists()) {
            Some(format!("there is no {}", self.if_exists.join(" or ")))
        } else {
            None
        }
    }

    /// `tools` and `paths` filter tool calls only, so one entry can also serve other events.
    pub(super) fn fires(&self, project: &Project, call: &Selection) -> Result<bool> {
        if !self.on.contains(&call.event.name) {
            return Ok(false);
        }
        let in_paths = || self.paths.is_empty() || call.has_any(&self.paths);
        let is_on = || self.off_because(project).is_none();
        Ok(match &call.event.tool {
            Some(tool) => in_paths() && is_on() && self.matches_tool(tool)?,
            None => is_on(),
        })
    }

    /// Claude Code's rule: names joined by `|` are exact, and anything else is an unanchored regex.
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
    pub(super) fn check_fully(&self) -> Result<()> {
        const TOOLS: [&str; 8] = ["Bash", "Read", "Write", "Edit", "Grep", "Glob", "Agent", "WebFetch"];
        for name in self.tools.iter().flat_map(|matcher| matcher.split('|')) {
            text::slip_for(name, TOOLS)
                .map_or(Ok(()), |known| bail!("unknown tool `{name}`; did you mean `{known}`?"))?;
        }
        self.tools.iter().try_for_each(|matcher| compile_matcher(matcher).map(drop))
    }
}

/// An ejected script may take options of its own, so only slips and mistyped numbers are refused.
fn check_options(defaults: &Json, given: &Json) -> Result<()> {
    let (Some(defaults), Some(given)) = (defaults.as_object(), given.as_object()) else { return Ok(()) };
    for (key, value) in given {
        match (defaults.get(key), text::slip_for(key, defaults.keys().map(String::as_str))) {
            (Some(Json::Number(default)), _) if !value.is_number() => {
                bail!("option `{key}` must be a number without quotes, such as {default}")
            }
            (None, Some(known)) => bail!("unknown option `{key}`; did you mean `{known}`?"),
            _ => {}
        }
    }
    Ok(())
}

/// A plain name such as `src` may be a directory, and then means what is in it.
fn or_under(glob: String) -> String {
    if glob.contains(['*', '?', '{', '[', '.']) || glob.ends_with('/') { glob } else { glob + "{,/**}" }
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

fn lua_error(error: mlua::Error) -> anyhow::Error {
    anyhow!("`options` must be plain data: {}", api::cause(&error))
}

fn one(key: &str, value: &Value) -> Result<String> {
    value.as_string().map(|text| text.to_string_lossy()).with_context(|| format!("`{key}` must be text"))
}

fn list(key: &str, value: &Value) -> Result<Vec<String>> {
    let texts = match value {
        Value::String(text) => Some(vec![text.to_string_lossy()]),
        Value::Table(table) => {
            let texts: Option<Vec<_>> = table.sequence_values().map(|item| one(key, &item.ok()?).ok()).collect();
            texts.filter(|texts| !texts.is_empty() || table.is_empty())
        }
        _ => None,
    };
    texts.with_context(|| format!("`{key}` must be text or a list of texts"))
}

fn checked(items: Vec<String>, check: impl Fn(&str) -> Result<()>) -> Result<Vec<String>> {
    items.iter().try_for_each(|item| check(item))?;
    Ok(items)
}

/// Any name may be an event of a newer host, so only a name that is nearly a known one is refused.
fn check_event(name: &str) -> Result<()> {
    if KNOWN_EVENTS.contains(&name) {
        return Ok(());
    }
    let ours = host::our_event(name);
    if ours != name {
        bail!("handlers see `{name}` as `{ours}` (a failed tool has tool.status == \"failed\"); use that");
    }
    let in_other_case = KNOWN_EVENTS.iter().copied().find(|known| known.eq_ignore_ascii_case(name));
    in_other_case
        .or(text::slip_for(name, KNOWN_EVENTS.iter().copied()))
        .map_or(Ok(()), |known| bail!("unknown event `{name}`; did you mean `{known}`?"))
}

fn profile(name: &str) -> Result<String> {
    let known = PROFILES.iter().find(|known| known.eq_ignore_ascii_case(name));
    known.map(|known| (*known).to_owned()).with_context(|| text::unknown("profile", name, PROFILES))
}

fn switch(name: String) -> Result<String> {
    match SETTINGS.iter().find(|setting| setting.names.contains(&name.as_str())).map(|setting| setting.kind) {
        Some(Kind::Switch) => Ok(name),
        Some(_) => bail!("{name} is not an on/off setting"),
        None => bail!(settings::unknown(&name)),
    }
}
