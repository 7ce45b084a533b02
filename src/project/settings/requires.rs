//! `requires` in a config: the least version of mewkit that it is written for.

use serde_json::Value;

use super::Settings;

const VERSION: &str = env!("CARGO_PKG_VERSION");

impl Settings {
    /// What to tell the user if this binary is too old, or if that cannot be told.
    pub fn unmet_requirement(&self) -> Option<String> {
        self.configs.iter().rev().find_map(|(file, config)| {
            let written = config.get("requires").filter(|value| !super::config::is_unset(value))?;
            let least = Value::as_str(written).map(|text| text.trim().trim_start_matches(['>', '=', 'v', ' ']));
            let Some((least, wanted)) = least.and_then(|least| Some((least, numbers(least)?))) else {
                return Some(format!("`requires` in {file} must be a version in quotes, such as \"{VERSION}\""));
            };
            (numbers(VERSION)? < wanted).then(|| {
                format!(
                    "{file} requires mewkit {least}, and this is {VERSION}, so some rules may not hold; update mewkit"
                )
            })
        })
    }
}

fn numbers(version: &str) -> Option<[u64; 3]> {
    let mut parts = version.split(['-', '+']).next()?.splitn(3, '.').map(str::parse);
    let mut next = || parts.next().unwrap_or(Ok(0)).ok();
    Some([next()?, next()?, next()?])
}
