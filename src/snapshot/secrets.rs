//! Which files must not be copied. Asking Lua costs as much as a small scan, and most edits are to source, so the store
//! remembers the extensions that no secret file has.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};

use super::{Key, Store};
use crate::{
    scrub::known::{FileKind, SecretFiles},
    system::entry,
};

impl Store {
    pub(super) fn secret_among<'a>(&mut self, keys: impl Iterator<Item = &'a Key>) -> Result<HashSet<Key>> {
        let policy = SecretFiles::policy(&self.project);
        if self.facts.policy != policy {
            (self.facts.policy, self.facts.source_extensions) = (policy, Default::default());
        }
        let is_source = |key: &Key| extension(key).is_some_and(|it| self.facts.source_extensions.contains(&it));
        let doubtful = Vec::from_iter(keys.filter(|key| !is_source(key)));
        if doubtful.is_empty() || self.project.settings.is_on("undo.secretFiles") {
            return Ok(HashSet::new());
        }
        let files = Vec::from_iter(doubtful.iter().map(|key| self.file(key)));
        let kinds = (self.secrets)(&self.project, &files).context("cannot tell which files are secret")?;
        ensure!(kinds.len() == files.len(), "some files were not judged");
        let mut secret = HashSet::new();
        for (key, kind) in doubtful.into_iter().zip(kinds) {
            match kind {
                FileKind::Source => self.facts.source_extensions.extend(extension(key)),
                _ if kind.is_secret() => _ = secret.insert(key.clone()),
                _ => {}
            }
        }
        Ok(secret)
    }
}

fn extension(key: &[u8]) -> Option<String> {
    Some(entry::path_from(key).extension()?.to_str()?.to_owned())
}
