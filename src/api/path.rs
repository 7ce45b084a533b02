//! `mewkit.path`: arithmetic on paths, which never consults the disk.

use std::path::{Path, PathBuf};

use mlua::Variadic;

use super::{Text, Topic};
use crate::system::paths;

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("absolute", |call, _, (Text(path), base): (Text, Option<Text>)| {
        let from_base = base.map(|Text(base)| paths::normalize(&call.path(&base), &path));
        Ok(paths::slashed(&from_base.unwrap_or_else(|| call.path(&path))))
    })?;
    topic.add("is_absolute", |_, _, Text(path)| Ok(Path::new(&path).has_root()))?;
    topic.add("join", |_, _, parts: Variadic<Text>| {
        let parts = parts.iter().map(|Text(part)| part.as_str()).filter(|part| !matches!(*part, "" | "."));
        Ok(or_here(&parts.map(|part| paths::usual(part.as_ref())).collect::<PathBuf>()))
    })?;
    topic.add("parent", |_, _, Text(path)| Ok(Path::new(&path).parent().filter(|_| path != ".").map(or_here)))?;
    topic.add("name", |_, _, Text(path)| {
        Ok(Path::new(&path).file_name().unwrap_or_default().to_string_lossy().into_owned())
    })?;
    topic.add("extension", |_, _, Text(path)| {
        Ok(Path::new(&path).extension().map(|extension| extension.to_string_lossy().into_owned()))
    })?;
    topic.add("within", |call, _, (Text(directory), Text(path)): (Text, Text)| {
        Ok(paths::within(&call.path(&directory), &call.path(&path)).map(or_here))
    })
}

fn or_here(path: &Path) -> String {
    if path.as_os_str().is_empty() { ".".to_owned() } else { paths::slashed(path) }
}
