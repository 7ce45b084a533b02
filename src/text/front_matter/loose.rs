//! Front matter as people type it: `description: Use when: bug #12` and `paths: **/*.ts` are not what YAML makes them.

use anyhow::Result;
use serde_json::{Map, Value};

use super::Document;
use crate::text::lines;

/// A top-level key, and the lines of its value as written. The first is what follows the colon.
struct Entry<'a> {
    key: &'a str,
    lines: Vec<&'a str>,
}

impl Document<'_> {
    /// False for text between two horizontal rules, which has the same fences.
    pub fn has_keys(&self) -> bool {
        !self.entries().is_empty()
    }

    /// As `fields`, but an unquoted value that YAML refuses is taken as text, and the `prose` keys' always are.
    pub fn loose_fields(&self, prose: &[&str]) -> Result<Map<String, Value>> {
        let entries = self.entries();
        self.fields()
            .map(|mut fields| {
                let typed = entries.iter().filter(|entry| prose.contains(&entry.key));
                fields.extend(typed.filter_map(|entry| Some((entry.key.to_owned(), entry.value(true)?))));
                fields
            })
            .or_else(|error| {
                let field = |entry: &Entry| Some((entry.key.to_owned(), entry.value(prose.contains(&entry.key))?));
                let fields: Option<Map<_, _>> = entries.iter().map(field).collect();
                fields.filter(|fields| !fields.is_empty() && fields.len() == entries.len()).ok_or(error)
            })
    }

    /// One key's text, whatever is wrong with the other lines.
    pub fn prose(&self, key: &str) -> Option<String> {
        let value = self.entries().iter().find(|entry| entry.key == key).and_then(|entry| entry.value(true));
        Some(value.or_else(|| self.fields().ok()?.remove(key))?.as_str()?.to_owned())
    }

    fn entries(&self) -> Vec<Entry<'_>> {
        let mut entries: Vec<Entry> = Vec::new();
        for line in lines::bare(self.yaml.unwrap_or_default()).filter(|line| !line.starts_with('#')) {
            let is_key = |(key, rest): &(&str, &str)| {
                key.starts_with(char::is_alphabetic)
                    && key.trim_end().chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
                    && (rest.is_empty() || rest.starts_with(char::is_whitespace))
            };
            match (line.split_once(':').filter(is_key), entries.last_mut()) {
                (Some((key, rest)), _) => entries.push(Entry { key: key.trim_end(), lines: vec![rest.trim_start()] }),
                (None, Some(entry)) => entry.lines.push(line),
                (None, None) if line.trim().is_empty() => {}
                (None, None) => break,
            }
        }
        entries
    }
}

impl Entry<'_> {
    fn value(&self, is_prose: bool) -> Option<Value> {
        let parsed = parse(&self.lines.join("\n"));
        let lines = self.lines.iter().map(|line| without_comment(line, is_prose).trim());
        let lines: Vec<&str> = lines.filter(|line| !line.is_empty()).collect();
        let items: Option<Vec<&str>> = lines.iter().map(|line| line.strip_prefix("- ")).collect();
        if let Some(items) = items.filter(|items| !items.is_empty()) {
            let item = |item: &str| parse(item).filter(|_| !item.starts_with('!')).or_else(|| literal(item.trim()));
            return parsed.filter(|_| !is_tagged(&items)).or_else(|| items.into_iter().map(item).collect());
        }
        let text = lines.join(" ");
        let is_plain = !text.is_empty() && !text.starts_with(['"', '\'', '|', '>', '[', '{']);
        let is_misread = |value: &Value| match value {
            Value::Object(_) => false,
            Value::String(_) if !is_prose => is_tagged(&lines),
            _ => is_plain && (is_tagged(&lines) || is_prose && (!value.is_string() || text.contains('#'))),
        };
        parsed.filter(|value| !is_misread(value)).or_else(|| literal(&text).filter(|_| is_prose || lines.len() == 1))
    }
}

fn parse(value: &str) -> Option<Value> {
    let mut fields = Document { yaml: Some(&format!("key: {value}\n")), body: "" }.fields().ok()?;
    fields.remove("key").filter(|_| fields.is_empty())
}

/// YAML takes the word after `!` or `&` for a tag or an anchor, and drops it.
fn is_tagged(lines: &[&str]) -> bool {
    lines.iter().any(|line| line.starts_with(['!', '&']))
}

/// `text` itself, unless it leaves a quote or a bracket open: then a part of it is missing.
fn literal(text: &str) -> Option<Value> {
    let pairs = [('"', '"'), ('\'', '\''), ('[', ']'), ('{', '}')];
    let is_open = pairs.iter().any(|(open, close)| text.strip_prefix(*open).is_some_and(|rest| !rest.contains(*close)));
    (!is_open).then(|| text.into())
}

/// In prose a `#` is text, unless it stands as only a comment's does: after two spaces, and before one.
fn without_comment(line: &str, is_prose: bool) -> &str {
    let line = if line.trim_start().starts_with("# ") { "" } else { line };
    line.split(if is_prose { "  # " } else { " #" }).next().unwrap_or(line)
}
