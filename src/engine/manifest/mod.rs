//! The default manifest, with each layer's laid over it by name. A bad entry or layer costs only itself.

mod cache;
mod entry;
mod matching;

use std::{
    collections::{BTreeMap, HashSet},
    sync::{Mutex, PoisonError},
};

use anyhow::{Context, Result, bail};
use mlua::{Lua, Table, Value};

use self::cache::ManifestCache;
pub(super) use self::entry::DEFAULT_TIMEOUT;
pub use self::entry::Entry;
use super::{
    runtime::{Runtime, Vm},
    script::Script,
};
use crate::{
    api::{Call, Options, convert},
    hook::{self, HostFacts, Lane},
    project::layers::{Layer, Origin},
    text,
};

/// Neither `guards.observe` nor `##allow` gets past these.
pub const FIRM_GUARDS: [&str; 2] = ["self-protection", "secret-values"];

/// A layer and its manifest, or why that cannot be used.
type Source<'a> = (&'a Layer, Result<Script, String>);

#[derive(Default)]
pub(super) struct Manifest {
    pub entries: Vec<Entry>,
    pub problems: Vec<String>,
    /// Entries of packs that were skipped for want of consent, as they are written.
    pub ungranted: BTreeMap<String, serde_json::Value>,
    pub layers: Vec<Layer>,
    hosts: Vec<&'static HostFacts>,
}

/// What outlives an attempt to load that overran: each layer that was started and not finished, with the cause.
#[derive(Default)]
pub(super) struct Overruns(Mutex<Vec<(Origin, Option<String>)>>);

impl Overruns {
    /// Blames the layer that was loading. False if none was.
    pub fn blame(&self, cause: &str) -> bool {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.iter_mut().find(|(_, cause)| cause.is_none()).map(|(_, slot)| *slot = Some(cause.to_owned())).is_some()
    }

    fn attempt<T>(&self, origin: &Origin, load: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
        let all = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(cause) = all().iter().find(|(known, _)| known == origin).and_then(|(_, cause)| cause.clone()) {
            return Err(cause);
        }
        all().push((origin.clone(), None));
        let loaded = load();
        all().retain(|(known, cause)| known != origin || cause.is_some());
        loaded
    }
}

impl Options for Manifest {
    fn of(&self, name: &str) -> Option<&serde_json::Value> {
        self.entries.iter().find(|entry| entry.name == name).map(|entry| &entry.options)
    }
}

impl Manifest {
    pub fn load(runtime: &mut Runtime, call: &Call, overruns: &Overruns, may_cache: bool) -> Result<Manifest, String> {
        let (layers, problem) = if call.lane == Lane::Run { call.project.layers() } else { Default::default() };
        let sources = Vec::from_iter(layers.iter().filter_map(|layer| {
            let missing = || layer.pin.as_ref().map(|_| Err("it is missing".to_owned()));
            Some((layer, Script::in_layer(layer, layer.origin.manifest_name()).transpose().or_else(missing)?))
        }));
        // A session starts with every pack checked, and no approval rests on a file that a repository could bring.
        let is_fresh = [hook::SESSION_START, hook::PERMISSION_REQUEST].contains(&call.event.name.as_str());
        let cache = (may_cache && !is_fresh).then(|| ManifestCache::of(&call.project, &sources)).flatten();
        let mut manifest = Manifest { hosts: call.world.hosts.clone(), ..Manifest::default() };
        match cache.as_ref().and_then(ManifestCache::read) {
            Some(entries) => manifest.entries = entries,
            None => {
                if manifest.merge(runtime, call, sources, overruns)? && manifest.problems.is_empty() {
                    let _ = cache.map(|cache| cache.write(&call.project, &manifest.entries));
                }
            }
        }
        manifest.problems.extend(problem);
        if call.lane == Lane::Guard {
            call.project.settings.list("guards.observe").into_iter().for_each(|name| manifest.observe_guard(name));
        }
        Ok(Manifest { layers, ..manifest })
    }

    pub fn defaults(runtime: &mut Runtime, lane: Lane) -> mlua::Result<Vec<Entry>> {
        if let Some((_, entries)) = runtime.defaults.take_if(|(read, _)| *read == lane) {
            return Ok(entries);
        }
        let path = if lane == Lane::Run { "handlers.lua" } else { "lua/guards/guards.lua" };
        let (mut manifest, layer) = (Manifest::default(), Layer::new(Origin::BuiltIn, Default::default()));
        manifest.lay_over(&layer, runtime.shared_vm()?.built_in(path)?.call(())?)?;
        manifest.problems.pop().map_or(Ok(manifest.entries), |problem| Err(mlua::Error::runtime(problem)))
    }

    fn observe_guard(&mut self, name: &str) {
        let may_observe = |entry: &Entry| {
            entry.on.iter().any(|event| event == hook::BEFORE_TOOL) && !FIRM_GUARDS.contains(&entry.name.as_str())
        };
        match self.entries.iter_mut().find(|entry| entry.name.eq_ignore_ascii_case(name.trim())) {
            Some(entry) if may_observe(entry) => entry.observe = true,
            _ => {
                let others = self.entries.iter().filter(|entry| may_observe(entry)).map(|entry| entry.name.as_str());
                let (name, others) = (text::one_line(name, 80), Vec::from_iter(others).join(", "));
                self.problems
                    .push(format!("`{name}` in guards.observe has no effect; only these can observe: {others}"));
            }
        }
    }

    /// An entry's script, and the layer that has it unless it is built in.
    pub fn script(&self, entry: &Entry, lane: Lane) -> Result<(Script, Option<&Layer>), String> {
        let owner = entry.script_from.as_ref().unwrap_or(&entry.origin);
        // The project's copy replaces a built-in script, and that of any entry which the project names.
        let is_open = owner.is_built_in() || matches!(entry.last_layer(), Origin::Project | Origin::Local);
        let has_a_say = |layer: &&Layer| layer.origin == *owner || (is_open && layer.origin == Origin::Project);
        Script::handler(&Vec::from_iter(self.layers.iter().rev().filter(has_a_say)), lane, entry.script())
    }

    /// Why a pack that the entry relies on must not be used. With entries from the cache, none has been read yet.
    pub fn altered(&self, entry: &Entry) -> Option<&str> {
        let owner = entry.script_from.as_ref();
        let is_used = |layer: &&Layer| layer.origin == entry.origin || Some(&layer.origin) == owner;
        self.layers.iter().filter(is_used).find_map(Layer::fault)
    }

    /// True when every layer is plain data, so that it gives the same entries every time.
    fn merge(
        &mut self,
        runtime: &mut Runtime,
        call: &Call,
        sources: Vec<Source>,
        overruns: &Overruns,
    ) -> Result<bool, String> {
        self.entries = Manifest::defaults(runtime, call.lane).map_err(|error| error.to_string())?;
        let mut is_plain_data = true;
        for (layer, script) in sources {
            if let Some(fault) = layer.fault() {
                self.problems.push(fault.to_owned());
                continue;
            }
            match overruns.attempt(&layer.origin, || self.evaluate(runtime, call, layer, &script?)) {
                Ok(is_plain) => is_plain_data &= is_plain,
                Err(cause) => {
                    let (file, cause) = (layer.origin.manifest(), text::one_line(&cause, 400));
                    let is_alone = self.entries.iter().all(|entry| entry.last_layer().is_built_in());
                    let rest = if is_alone && layer.origin == Origin::Project { "defaults" } else { "other layers" };
                    self.problems.push(format!("{file} is not used, so only the {rest} run: {cause}"));
                }
            }
        }
        Ok(is_plain_data)
    }

    fn evaluate(&mut self, runtime: &mut Runtime, call: &Call, layer: &Layer, script: &Script) -> Result<bool, String> {
        let evaluate = |runtime: &mut Runtime| {
            // A manifest that uses no global can harm nothing, so it can do without a Lua state of its own.
            let shared = runtime.shared_vm()?;
            let as_data = |lua: &Lua| {
                let (manifest, globals) = (script.compile(lua)?, lua.create_table()?);
                let refuse = lua.create_function(|_, ()| Err::<(), _>(mlua::Error::runtime("not plain data")))?;
                globals.set_metatable(Some(lua.create_table_from([("__index", refuse)])?))?;
                manifest.set_environment(globals)?;
                manifest.call(())
            };
            if let Ok(list @ Value::Table(_)) = shared.enter(call.clone(), as_data) {
                return self.lay_over(layer, list).map(|()| true);
            }
            let vm = Vm::for_layer(&runtime.watch, layer)?;
            match vm.enter(call.clone(), |lua| script.compile(lua)?.call(()))? {
                Value::Nil if matches!(script, Script::Source { source, .. } if source.trim_ascii().is_empty()) => {
                    Ok(false)
                }
                returned => self.lay_over(layer, returned).map(|()| false),
            }
        };
        runtime.timed(DEFAULT_TIMEOUT, evaluate).0
    }

    fn lay_over(&mut self, layer: &Layer, returned: Value) -> mlua::Result<()> {
        let expected = || mlua::Error::runtime("it must return a list: return { { name = ..., on = ... }, ... }");
        let mut items = Vec::new();
        returned.as_table().ok_or_else(expected)?.for_each(|key: Value, item: Value| {
            items.push((key.as_i64().ok_or_else(expected)?, item));
            Ok(())
        })?;
        items.sort_by_key(|(position, _)| *position);
        let (defaults, mut seen) = (self.entries.len(), HashSet::with_capacity(items.len()));
        self.entries.reserve(items.len());
        // `false` is what `condition and { ... }` leaves.
        for (position, item) in items.iter().filter(|(_, item)| item.as_boolean() != Some(false)) {
            if let Err(error) = self.add(layer, item, defaults, &mut seen) {
                self.problems.push(format!("{}: entry {position} is skipped: {error:#}", layer.origin.manifest()));
            }
        }
        Ok(())
    }

    fn add(&mut self, layer: &Layer, item: &Value, defaults: usize, seen: &mut HashSet<String>) -> Result<()> {
        let table = item.as_table().context("it must be a table such as { name = ..., on = ... }")?;
        let Ok(Value::String(name)) = table.raw_get("name") else {
            // A misspelt key explains more than a missing name does.
            Entry::named("unnamed".to_owned()).apply(table).context("it has no `name`")?;
            bail!("it has no `name`");
        };
        let name = name.to_string_lossy();
        if !seen.insert(name.clone()) {
            bail!("`{name}` is listed twice; give one of them another name and a `script`");
        }
        let default = self.entries[..defaults].iter().position(|entry| entry.name == name);
        let mut entry = default.map_or_else(|| Entry::named(name), |index| self.entries[index].clone());
        if entry.may_approve() {
            bail!(
                "`{}` answers the user's permission prompts, so only {} may change it",
                entry.name,
                entry.origin.manifest()
            );
        } else if layer.pin.is_some() && !entry.origin.is_built_in() {
            bail!(
                "`{}` is already in {}, and a pack may change only built-in entries; give that one another name",
                entry.name,
                entry.origin.manifest()
            );
        }
        if let Err(error) = entry.apply(table).and_then(|()| entry.check_events(&self.hosts)) {
            let built_in = self.entries[..defaults].iter().map(|entry| entry.name.as_str());
            let meant = text::nearest(&entry.name, built_in).filter(|_| entry.on.is_empty() && default.is_none());
            let hint = meant.map(|meant| format!(" (did you mean the built-in `{meant}`?)")).unwrap_or_default();
            bail!("{}: {error:#}{hint}", entry.name);
        }
        if default.is_some() || !entry.permissions.is_empty() {
            self.require_consent(layer, &entry.name, table)?;
        }
        let origin = layer.origin.clone();
        match default {
            Some(index) => {
                entry.script_from =
                    table.contains_key("script").unwrap_or_default().then(|| origin.clone()).or(entry.script_from);
                entry.changed_by.push(origin);
                self.entries[index] = entry;
            }
            None => {
                entry.origin = origin;
                self.entries.push(entry);
            }
        }
        Ok(())
    }

    /// A manifest is a program, so what a pack's asks for now is held against what the person was shown.
    fn require_consent(&mut self, layer: &Layer, name: &str, table: &Table) -> Result<()> {
        let Some(pin) = &layer.pin else { return Ok(()) };
        let mut asked = convert::from_lua(&Value::Table(table.clone())).map_err(entry::lua_error)?;
        if let Some(keys) = asked.as_object_mut() {
            keys.remove("name");
        }
        asked.sort_all_objects();
        if pin.granted.get(name) != Some(&asked) {
            self.ungranted.insert(name.to_owned(), asked);
            bail!("`{name}` asks for what nobody agreed to; add the pack again to see it");
        }
        Ok(())
    }
}
