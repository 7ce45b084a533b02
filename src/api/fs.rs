//! `mewkit.fs`: reads anywhere; writes are locked, atomic and bound by the manifest's permissions.

use std::{
    fs::{self, File},
    io::{ErrorKind, Read},
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use anyhow::{Context, Result, bail};
use mlua::{Function, Lua, LuaString, Value};
use serde_json::json;

use super::{Call, Text, Topic, convert, expected, expected_as, misuse};
use crate::{
    system::{Durability, Lock, glob, native, paths},
    text,
};

const LARGEST_READ: u64 = 64 << 20;
/// Stores with a write contract of their own.
const RESERVED: [&str; 3] = [".meowkit/memory/**", ".meowkit/state/**/*.state", "tasks/wikis/**"];

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("read", |call, lua, Text(path)| {
        let bytes = call.readable(&path).and_then(|file| read(&file));
        expected_as(bytes.with_context(|| format!("cannot read {path}")), |bytes| lua.create_string(bytes))
    })?;
    topic.add("hash", |call, _, Text(path)| {
        expected(read(&call.path(&path)).map(text::sha256).with_context(|| format!("cannot read {path}")))
    })?;
    topic.add("exists", |call, _, Text(path)| Ok(call.path(&path).exists()))?;
    topic.add("stat", stat)?;
    topic.add("list", |call, _, Text(path)| {
        let names = || -> Result<Vec<String>> {
            let entries = fs::read_dir(call.path(&path))?.flatten();
            let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
            names.sort();
            Ok(names)
        };
        expected(names().with_context(|| format!("cannot list {path}")))
    })?;
    topic.add("locate", |call, lua, Text(path)| {
        let place = call.locate(call.path(&path));
        let checkout = place.checkout.as_deref().map(paths::slashed);
        convert::to_lua(lua, &json!({ "path": place.path, "file": paths::slashed(&place.file), "checkout": checkout }))
    })?;
    topic.add("realpath", |call, _, Text(path)| Ok(paths::slashed(&paths::resolve(&call.path(&path)))))?;

    topic.add("write", |call, _, (Text(path), content): (Text, LuaString)| {
        change(call, &path, |lock, file| lock.write(file, content.as_bytes(), Durability::Process))
    })?;
    topic.add("append", |call, _, (Text(path), content): (Text, LuaString)| {
        change(call, &path, |_, file| append(file, &content.as_bytes()).with_context(|| format!("cannot write {path}")))
    })?;
    topic.add("remove", |call, _, Text(path)| {
        change(call, &path, |_, _| match fs::remove_file(call.path(&path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.with_context(|| format!("cannot remove {path}")),
        })
    })?;
    topic.add("update", update)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    // Opening a pipe or a device could wait for ever.
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        bail!("it is not a regular file");
    }
    if metadata.len() > LARGEST_READ {
        bail!("it is larger than {} MiB", LARGEST_READ >> 20);
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path)?.take(LARGEST_READ).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn stat(call: &Call, lua: &Lua, Text(path): Text) -> mlua::Result<Result<Value, String>> {
    let metadata = match call.path(&path).metadata() {
        Ok(metadata) => metadata,
        Err(error) => return Ok(Err(format!("cannot find {path}: {error}"))),
    };
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    let kind = if metadata.is_dir() { "directory" } else { "file" };
    convert::to_lua(lua, &json!({ "kind": kind, "size": metadata.len(), "modified": modified.as_secs_f64() })).map(Ok)
}

fn append(path: &Path, content: &[u8]) -> std::io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    native::append(path, content)
}

fn change(
    call: &Call,
    path: &str,
    write: impl FnOnce(&Lock, &Path) -> Result<()>,
) -> mlua::Result<Result<bool, String>> {
    let file = writable(call, path)?;
    if call.world.is_replay {
        return Ok(Ok(true));
    }
    let name = lock_name(&file);
    expected(call.hold(&name).and_then(|held| write(&held.lock(), &file)).map(|()| true))
}

fn update(call: &Call, lua: &Lua, (Text(path), rewrite): (Text, Function)) -> mlua::Result<Result<bool, String>> {
    let file = writable(call, &path)?;
    let name = lock_name(&file);
    let locked_read = || {
        let held = (!call.world.is_replay).then(|| call.hold(&name)).transpose()?;
        anyhow::Ok((
            held,
            file.exists().then(|| read(&file)).transpose().with_context(|| format!("cannot read {path}"))?,
        ))
    };
    let (held, old) = match locked_read() {
        Ok(found) => found,
        Err(error) => return expected(Err(error)),
    };
    let new: Option<LuaString> = rewrite.call(old.map(|bytes| lua.create_string(bytes)).transpose()?)?;
    let written = held.zip(new).map(|(held, new)| held.lock().write(&file, new.as_bytes(), Durability::Process));
    expected(written.transpose().map(|_| true))
}

/// Where a write to `path` would really land, if the handler may write there.
fn writable(call: &Call, path: &str) -> mlua::Result<PathBuf> {
    let file = paths::resolve(&call.path(path));
    let place = call.locate(file.clone());
    if glob::matches(&RESERVED, &place.path.to_lowercase()) {
        return Err(misuse(format!("{} is written only through mewkit.memory, .wiki or .state", place.path)));
    }
    // A glob such as `**` means the project, not the whole disk.
    let allowed = match &call.permissions.write {
        super::Allowed::Only(globs) if place.checkout.is_none() => {
            glob::matches(&globs.iter().filter(|g| Path::new(g).has_root()).collect::<Vec<_>>(), &place.path)
        }
        allowed => allowed.covers(&place.path),
    };
    if !allowed {
        let path = place.path;
        return Err(misuse(format!("no permission to write {path}; add it to `permissions.write` in the manifest")));
    }
    Ok(file)
}

/// Files share 256 locks, so that the lock directory stays small.
fn lock_name(file: &Path) -> String {
    format!("file-{}", &text::sha256(paths::slashed(file).to_lowercase())[..2])
}
