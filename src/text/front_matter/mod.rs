//! Markdown with a YAML block between two `---` lines at its top. The only user of the YAML library.

mod loose;

use anyhow::{Result, anyhow, bail};
use serde_json::{Map, Value};

use crate::text::{self, lines};

pub struct Document<'a> {
    /// The lines between the fences, as written. `None` when the text has no front matter.
    pub yaml: Option<&'a str>,
    /// Everything after the closing fence's line.
    pub body: &'a str,
}

pub fn split(source: &str) -> Document<'_> {
    let source = text::without_bom(source);
    let fenced = || {
        let blank: usize = lines::inclusive(source).take_while(|line| line.trim().is_empty()).map(str::len).sum();
        let source = &source[blank..];
        let (opening, rest) = source.split_at(lines::inclusive(source).next()?.len());
        (opening.trim_end() == "---").then_some(())?;
        let mut offset = 0;
        for line in lines::inclusive(rest) {
            if line.trim_end() == "---" {
                return Some(Document { yaml: Some(&rest[..offset]), body: &rest[offset + line.len()..] });
            }
            offset += line.len();
        }
        None
    };
    fenced().unwrap_or(Document { yaml: None, body: source })
}

/// The front matter and the body of a file that is to be written back, whatever its encoding.
pub fn split_bytes(source: &[u8]) -> (Option<&[u8]>, &[u8]) {
    let same_length = |chunk: std::str::Utf8Chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len());
    let text: String = source.utf8_chunks().map(same_length).collect();
    let original = |part: &str| &source[part.as_ptr().addr() - text.as_ptr().addr()..][..part.len()];
    let Document { yaml, body } = split(&text);
    (yaml.map(original), original(body))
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

/// A document with `fields`, one a line, above `body`. No value can end its line or change its type.
pub fn render(fields: &Map<String, Value>, body: &str) -> String {
    let line = |(key, value): (&String, &Value)| format!("{}: {}\n", flow(&key.as_str().into()), flow(value));
    format!("---\n{}---\n{body}", fields.iter().map(line).collect::<String>())
}

/// JSON is YAML, once the characters that YAML forbids or takes for line breaks are escaped.
fn flow(value: &Value) -> String {
    if let Some(text) = value.as_str().filter(|text| needs_no_quotes(text)) {
        return text.to_owned();
    }
    value.to_string().chars().fold(String::new(), |mut yaml, c| {
        match c {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                yaml += &format!("\\u{:04x}", u32::from(c));
            }
            _ => yaml.push(c),
        }
        yaml
    })
}

fn needs_no_quotes(text: &str) -> bool {
    const KEYWORDS: [&str; 12] =
        ["true", "false", "null", "yes", "no", "y", "n", "on", "off", "nan", "inf", "infinity"];
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || " _./@-".contains(c))
        && !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(text))
}
