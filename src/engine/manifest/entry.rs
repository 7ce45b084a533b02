//! One entry of a manifest, and its keys.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use mlua::{BorrowedStr, Table, Value};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::{
    api::{self, Allowed, Permissions, convert},
    engine::script,
    hook::{HostFacts, KNOWN_EVENTS, PERMISSION_REQUEST},
    project::{
        layers::Origin,
        settings::{self, Kind, PROFILES, SETTINGS},
    },
    system::glob,
    text,
};

const KEYS: [&str; 17] = [
    "name",
    "script",
    "on",
    "tools",
    "paths",
    "options",
    "enabled",
    "observe",
    "profiles",
    "switch",
    "if_exists",
    "if_set",
    "needs",
    "timeout",
    "on_error",
    "async",
    "permissions",
];
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2);
const LONGEST_TIMEOUT: f64 = 3600.0;

/// The serialised form is only for the cache, and leaves out what is unset so that it reads faster.
#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub name: String,
    /// The layer that added it.
    #[serde(skip_serializing_if = "Origin::is_built_in")]
    pub origin: Origin,
    /// The later layers that name it too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed_by: Vec<Origin>,
    /// The last of those that gave it a `script`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) script_from: Option<Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    script: Option<String>,
    pub on: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    pub options: Json,
    pub enabled: bool,
    /// Its verdict goes only to the journal.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub observe: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profiles: Option<Vec<String>>,
    /// A setting that must be on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) switch: Option<String>,
    /// Paths of which one must exist.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) if_exists: Vec<String>,
    /// Variables of which one must have a value.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) if_set: Vec<String>,
    /// Entries without which it cannot work.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
    #[serde(skip_serializing_if = "is_default_timeout")]
    pub timeout: Duration,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub blocks_on_error: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_async: bool,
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
    pub fn named(name: String) -> Entry {
        Entry {
            name,
            origin: Origin::BuiltIn,
            changed_by: Vec::new(),
            script_from: None,
            script: None,
            on: Vec::new(),
            tools: None,
            paths: Vec::new(),
            options: Json::Array(Vec::new()),
            enabled: true,
            observe: false,
            profiles: None,
            switch: None,
            if_exists: Vec::new(),
            if_set: Vec::new(),
            needs: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
            blocks_on_error: false,
            is_async: false,
            permissions: Permissions::default(),
        }
    }

    /// The script's path in its layer's folder, without `.lua`.
    pub fn script(&self) -> &str {
        self.script.as_deref().unwrap_or(&self.name)
    }

    /// The strongest layer that names it.
    pub fn last_layer(&self) -> &Origin {
        self.changed_by.last().unwrap_or(&self.origin)
    }

    /// The manifest in which a person can change it.
    pub fn changed_in(&self) -> String {
        match self.last_layer() {
            Origin::Pack(_) => Origin::Project.manifest(),
            origin => origin.manifest(),
        }
    }

    /// Whether it may answer the person's permission prompts. No other layer can change such an entry.
    pub fn may_approve(&self) -> bool {
        let is_own = self.origin == Origin::Person && self.changed_by.is_empty();
        is_own && self.on.iter().any(|event| event == PERMISSION_REQUEST)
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
        if self.is_async && self.blocks_on_error {
            bail!("an async handler decides nothing, so `on_error` cannot be \"block\"");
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
            "on" => self.on = list(key, &value)?,
            "tools" => self.tools = Some(list(key, &value)?.join("|")).filter(|tools| !matches!(&**tools, "" | "*")),
            "paths" => self.paths = checked(list(key, &value)?, glob::validate)?.into_iter().map(or_under).collect(),
            "options" if value.is_table() => {
                let options = convert::from_lua(&value).map_err(lua_error)?;
                check_options(&self.options, &options)?;
                self.merge_options(options);
            }
            "options" => bail!("`options` must be a table"),
            "enabled" => self.enabled = value.as_boolean().context("`enabled` must be true or false")?,
            "observe" => self.observe = value.as_boolean().context("`observe` must be true or false")?,
            "profiles" => self.profiles = Some(list(key, &value)?.iter().map(|p| profile(p)).collect::<Result<_>>()?),
            "switch" => self.switch = Some(switch(one(key, &value)?)?),
            "if_exists" => self.if_exists = list(key, &value)?,
            "needs" => self.needs = list(key, &value)?,
            "if_set" => self.if_set = list(key, &value)?,
            "timeout" => {
                let seconds = value.as_f64().or(value.as_i64().map(|whole| whole as f64));
                let seconds = seconds.filter(|seconds| *seconds > 0.0 && *seconds <= LONGEST_TIMEOUT);
                self.timeout = Duration::from_secs_f64(seconds.context("`timeout` must be seconds, up to 3600")?);
            }
            "on_error" => match one(key, &value)?.to_lowercase().as_str() {
                choice @ ("warn" | "block") => self.blocks_on_error = choice == "block",
                _ => bail!("`on_error` must be \"warn\" or \"block\""),
            },
            "async" => self.is_async = value.as_boolean().context("`async` must be true or false")?,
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
                "rewrite" => {
                    self.permissions.rewrite = value.as_boolean().context("`rewrite` must be true or false")?;
                    continue;
                }
                _ => bail!(text::unknown("permission", &key, &["exec", "write", "rewrite"])),
            };
            *slot = match value {
                Value::Boolean(any) => Allowed::Any(any),
                _ => Allowed::Only(checked(list(&key, &value)?, glob::validate)?),
            };
        }
        Ok(())
    }

    /// Maps merge; lists and everything else replace.
    pub fn merge_options(&mut self, options: Json) {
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

    pub(super) fn check_events(&self, hosts: &[&HostFacts]) -> Result<()> {
        self.on.iter().try_for_each(|name| check_event(name, hosts))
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

pub(super) fn lua_error(error: mlua::Error) -> anyhow::Error {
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
fn check_event(name: &str, hosts: &[&HostFacts]) -> Result<()> {
    if KNOWN_EVENTS.contains(&name) {
        return Ok(());
    }
    if let Some((_, reason)) = hosts.iter().flat_map(|host| host.refused_events).find(|(event, _)| *event == name) {
        bail!("no handler can be on `{name}`: {reason}");
    }
    if let Some(ours) = hosts.iter().map(|host| host.our_event(name)).find(|ours| *ours != name) {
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
