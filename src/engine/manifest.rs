//! The default manifest, with the project's laid over it by name. A bad entry costs only itself.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};
use mlua::{Lua, Value};

use super::{
    entry::{DEFAULT_TIMEOUT, Entry},
    manifest_cache::ManifestCache,
    script::Script,
    vm::Vm,
    worker::Runtime,
};
use crate::{api::Call, hook::Lane, text};

pub const MANIFEST_FILE: &str = ".claude/hooks/handlers.lua";

#[derive(Default)]
pub(super) struct Manifest {
    pub entries: Vec<Entry>,
    pub problems: Vec<String>,
}

impl Manifest {
    /// `unusable` is why the project's manifest must be left out, after an attempt that overran.
    pub fn load(runtime: &mut Runtime, call: &Call, unusable: Option<String>) -> Result<Manifest, String> {
        let script = (call.lane == Lane::Run).then(|| Script::in_project(&call.project.root, "handlers"));
        let script = unusable.map_or(script.unwrap_or(Ok(None)), Err);
        // Only hooks use the cache: other commands may have promised to write nothing.
        let cache = match &script {
            Ok(Some(Script::Source { source, .. })) if !call.world.is_replay && !call.event.name.is_empty() => {
                ManifestCache::of(&call.project, source)
            }
            _ => None,
        };
        if let Some(entries) = cache.as_ref().and_then(ManifestCache::read) {
            return Ok(Manifest { entries, problems: Vec::new() });
        }

        let mut manifest = Manifest::default();
        let path = if call.lane == Lane::Run { "handlers.lua" } else { "lua/guards/guards.lua" };
        let defaults = runtime.shared_vm().and_then(|vm| manifest.lay_over(vm.built_in(path)?.call(())?));
        defaults.map_err(|error| error.to_string())?;
        match script.and_then(|script| script.map_or(Ok(false), |s| manifest.lay_over_from_project(runtime, call, &s)))
        {
            Ok(is_plain_data) => {
                let cache = cache.filter(|_| is_plain_data && manifest.problems.is_empty());
                let _ = cache.map(|cache| cache.write(&call.project, &manifest.entries));
            }
            Err(cause) => {
                let cause = text::one_line(&cause, 400);
                manifest.problems.push(format!("{MANIFEST_FILE} is not used, so only the defaults run: {cause}"));
            }
        }
        Ok(manifest)
    }

    /// True when the manifest is plain data, so that it gives the same entries every time.
    fn lay_over_from_project(&mut self, runtime: &mut Runtime, call: &Call, script: &Script) -> Result<bool, String> {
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
                return self.lay_over(list).map(|()| true);
            }
            let vm = Vm::for_project(&runtime.watch, call.project.root.clone())?;
            match vm.enter(call.clone(), |lua| script.compile(lua)?.call(()))? {
                Value::Nil if matches!(script, Script::Source { source, .. } if source.trim_ascii().is_empty()) => {
                    Ok(false)
                }
                returned => self.lay_over(returned).map(|()| false),
            }
        };
        runtime.timed(DEFAULT_TIMEOUT, evaluate).0
    }

    fn lay_over(&mut self, returned: Value) -> mlua::Result<()> {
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
            if let Err(error) = self.add(item, defaults, &mut seen) {
                self.problems.push(format!("{MANIFEST_FILE}: entry {position} is skipped: {error:#}"));
            }
        }
        Ok(())
    }

    fn add(&mut self, item: &Value, defaults: usize, seen: &mut HashSet<String>) -> Result<()> {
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
        if let Err(error) = entry.apply(table) {
            let built_in = self.entries[..defaults].iter().map(|entry| entry.name.as_str());
            let meant = text::nearest(&entry.name, built_in).filter(|_| entry.on.is_empty() && default.is_none());
            let hint = meant.map(|meant| format!(" (did you mean the built-in `{meant}`?)")).unwrap_or_default();
            bail!("{}: {error:#}{hint}", entry.name);
        }
        match default {
            Some(index) => self.entries[index] = entry,
            None => self.entries.push(entry),
        }
        Ok(())
    }
}
