//! The merged entries of a long manifest, since reading them back takes a fifth of compiling and checking it again.
//! Only a manifest that is plain data and has no fault is kept. The file is disposable.

use std::{fs, path::PathBuf};

use super::{Entry, embedded};
use crate::{project::Project, store::Durability, text};

/// Below this, a manifest loads as fast as the cache does.
const SHORTEST_SOURCE: usize = 2048;

pub(super) struct ManifestCache {
    path: PathBuf,
    /// The first line, which stands for all that the entries depend on.
    key: String,
}

impl ManifestCache {
    pub fn of(project: &Project, source: &[u8]) -> Option<ManifestCache> {
        let defaults = embedded::bytecode("handlers.lua").filter(|_| source.len() >= SHORTEST_SOURCE)?;
        let key = text::sha256([env!("CARGO_PKG_VERSION").as_bytes(), defaults, source].concat()) + "\n";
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
