//! The lock that pins each vendored pack, and the hash by which it does.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text;

pub const PACKS_DIR: &str = ".claude/hooks/packs";
pub const LOCK_FILE: &str = ".claude/hooks/packs.lock";
/// What appears in a folder when it is only looked at or run.
pub const LITTER: [&str; 3] = [".DS_Store", "Thumbs.db", "__pycache__"];

/// By the packs' names, which is also the order of their layers.
pub type Pins = BTreeMap<String, Pin>;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub source: String,
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// `None` for a directory whose files are in no commit.
    pub commit: Option<String>,
    pub sha256: String,
    /// The entries that needed consent, by name, as the person saw them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub granted: BTreeMap<String, Value>,
}

pub fn read_lock(root: &Path) -> Result<Pins> {
    let Some(content) = text::read(&root.join(LOCK_FILE))?.filter(|content| !content.trim().is_empty()) else {
        return Ok(Pins::new());
    };
    let broken = || format!("{LOCK_FILE} is damaged; correct it, or restore it from git");
    let pins: Pins = serde_json::from_str(&content).with_context(broken)?;
    pins.keys().try_for_each(|name| check_name(name)).with_context(broken)?;
    Ok(pins)
}

/// A name is a folder's, on every system.
pub fn check_name(name: &str) -> Result<()> {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    if name.len() > 64 || !name.starts_with(is_plain) || !name.chars().all(|c| is_plain(c) || "-_".contains(c)) {
        bail!("`{}` cannot be a pack's name; use a-z, 0-9, - and _", text::one_line(name, 80));
    }
    Ok(())
}

impl Pin {
    /// What `mewkit pack add` takes to fetch the same again.
    pub fn address(&self) -> String {
        self.reference.as_ref().map_or_else(|| self.source.clone(), |reference| format!("{}@{reference}", self.source))
    }

    pub(super) fn check(&self, name: &str, folder: &Path) -> Result<()> {
        let cause = match hash(folder) {
            Ok(found) if found == self.sha256 => return Ok(()),
            Ok(_) => format!("its files are not those that {LOCK_FILE} pins"),
            Err(error) => format!("{error:#}"),
        };
        bail!("pack {name} is not used: {cause}. Restore {PACKS_DIR}/{name} from git, or add the pack again")
    }
}

/// Stands for every file's path and content, whichever line ends git gave it.
pub fn hash(folder: &Path) -> Result<String> {
    let mut lines = Vec::new();
    list(folder, "", &mut lines)?;
    lines.sort();
    Ok(text::sha256(lines.concat()))
}

fn list(directory: &Path, prefix: &str, lines: &mut Vec<String>) -> Result<()> {
    for entry in fs::read_dir(directory).context("its folder cannot be read")? {
        let entry = entry?;
        let (name, kind) = (entry.file_name().to_string_lossy().into_owned(), entry.file_type()?);
        let path = format!("{prefix}{name}");
        if LITTER.contains(&name.as_str()) {
            continue;
        } else if kind.is_dir() {
            list(&entry.path(), &format!("{path}/"), lines)?;
        } else if kind.is_file() {
            let content = fs::read(entry.path()).with_context(|| format!("cannot read {path}"))?;
            let (mut unified, mut from) = (Vec::with_capacity(content.len()), 0);
            for carriage_return in memchr::memmem::find_iter(&content, b"\r\n").chain([content.len()]) {
                unified.extend_from_slice(&content[from..carriage_return]);
                from = carriage_return + 1;
            }
            lines.push(format!("{path}\0{}\n", text::sha256(unified)));
        } else {
            bail!("{path} is a link, or no plain file");
        }
    }
    Ok(())
}
