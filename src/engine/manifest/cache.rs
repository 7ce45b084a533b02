//! The merged entries of long manifests, since reading them back takes a fifth of compiling and checking them again.
//! They are kept only when every layer is plain data and has no fault. The file is disposable.

use std::{fs, path::PathBuf};

use super::{Entry, Source};
use crate::{
    engine::{Script, embedded},
    project::Project,
    system::Durability,
    text,
};

/// Below this, a manifest loads as fast as the cache does.
const SHORTEST_SOURCE: usize = 2048;

pub(super) struct ManifestCache {
    path: PathBuf,
    /// The first line, which stands for all that the entries depend on.
    key: String,
}

impl ManifestCache {
    pub fn of(project: &Project, sources: &[Source]) -> Option<ManifestCache> {
        let mut all = Vec::new();
        for (layer, script) in sources {
            let Ok(Script::Source { path, source }) = script else { return None };
            all.extend(serde_json::to_vec(&(path, &layer.pin, source.len())).ok()?);
            all.extend(source);
        }
        // Without the cache, every call would read each pack whole.
        let pays = all.len() >= SHORTEST_SOURCE || sources.iter().any(|(layer, _)| layer.pin.is_some());
        let defaults = embedded::bytecode("handlers.lua").filter(|_| pays)?;
        let key = text::sha256([env!("CARGO_PKG_VERSION").as_bytes(), defaults, &all].concat()) + "\n";
        Some(ManifestCache { path: project.data("cache/manifest"), key })
    }

    pub fn read(&self) -> Option<Vec<Entry>> {
        serde_json::from_str(fs::read_to_string(&self.path).ok()?.strip_prefix(&self.key)?).ok()
    }

    pub fn write(&self, project: &Project, entries: &[Entry]) -> anyhow::Result<()> {
        let content = self.key.clone() + &serde_json::to_string(entries)?;
        project.lock("manifest-cache")?.write(&self.path, content, Durability::Process)
    }
}
