//! Markdown with a YAML block between two `---` lines at its top. The only user of the YAML library.

use anyhow::{Result, anyhow, bail};
use serde_json::{Map, Value};

use crate::text;

pub struct Document<'a> {
    /// The lines between the fences, as written. `None` when the text has no front matter.
    pub yaml: Option<&'a str>,
    /// Everything after the closing fence's line.
    pub body: &'a str,
}

pub fn split(source: &str) -> Document<'_> {
    let source = text::without_bom(source);
    let fenced = || {
        let (opening, rest) = source.trim_start_matches(['\r', '\n']).split_once('\n')?;
        (opening.trim_end() == "---").then_some(())?;
        let mut offset = 0;
        for line in rest.split_inclusive('\n') {
            if line.trim_end() == "---" {
                return Some(Document { yaml: Some(&rest[..offset]), body: &rest[offset + line.len()..] });
            }
            offset += line.len();
        }
        None
    };
    fenced().unwrap_or(Document { yaml: None, body: source })
}

impl Document<'_> {
    /// The front matter's keys and values; empty when there is none.
    pub fn fields(&self) -> Result<Map<String, Value>> {
        let Some(yaml) = self.yaml.filter(|yaml| !yaml.trim().is_empty()) else { return Ok(Map::new()) };
        // Only the first line of the library's message: the rest quotes the file.
        let brief = |error: serde_saphyr::Error| error.to_string().lines().next().unwrap_or_default().to_owned();
        match serde_saphyr::from_str(yaml).map_err(|error| anyhow!("bad front matter: {}", brief(error)))? {
            Value::Object(fields) => Ok(fields),
            Value::Null => Ok(Map::new()),
            _ => bail!("bad front matter: it must be `key: value` lines"),
        }
    }
}
