//! Codex's `config.toml`, the user's and the project's.

use std::path::Path;

use anyhow::{Result, anyhow};
use toml_edit::{DocumentMut, Item};

use super::setup::SETUP;
use crate::text;

pub const PROJECT_FILE: &str = ".codex/config.toml";

pub struct Config {
    /// For messages.
    pub name: String,
    document: DocumentMut,
}

impl Config {
    pub fn of_user() -> Result<Option<Config>> {
        let Some((directory, shown)) = SETUP.user_directory.find() else { return Ok(None) };
        Config::open(&directory.join("config.toml"), format!("{shown}/config.toml"))
    }

    pub fn of_project(root: &Path) -> Result<Option<Config>> {
        Config::open(&root.join(PROJECT_FILE), PROJECT_FILE.to_owned())
    }

    fn open(path: &Path, name: String) -> Result<Option<Config>> {
        let Some(content) = text::read(path)? else { return Ok(None) };
        // The error's full text quotes a line, which may hold a key.
        let document = content.parse::<DocumentMut>().map_err(|error| anyhow!("{name}: {}", error.message()))?;
        Ok(Some(Config { name, document }))
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.document.as_item(), |item, key| item.get(key))
    }
}
