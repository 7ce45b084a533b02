//! Reads a hook's standard input into JSON, within the limits, and repairs what hosts are known to send.

use std::{
    collections::BTreeMap,
    io::{self, Read},
};

use anyhow::{Context, Result, bail};
use serde_json::{Value, value::RawValue};

use crate::text;

const LARGEST: u64 = 64 << 20;

pub fn read(mut input: impl Read) -> Result<Value> {
    // Doubling then ends just past the limit, and not at twice that.
    let mut bytes = Vec::with_capacity(4096 + 1);
    input.by_ref().take(LARGEST + 1).read_to_end(&mut bytes).context("cannot read the payload")?;
    if bytes.len() as u64 > LARGEST {
        // A host that cannot finish writing may discard the reply.
        let _ = io::copy(&mut input.take(16 * LARGEST), &mut io::sink());
        bail!("the payload is larger than the limit of {} MiB", LARGEST >> 20);
    }
    parse(&bytes)
}

pub fn parse(bytes: &[u8]) -> Result<Value> {
    let source = String::from_utf8_lossy(bytes);
    let source = text::without_bom(&source);
    if source.trim().is_empty() {
        bail!("the payload is empty; a hook command expects one JSON object on standard input");
    }
    match serde_json::from_str(source).or_else(|_| parse_by_field(&without_lone_surrogates(source))) {
        Ok(payload @ Value::Object(_)) => Ok(payload),
        Err(error) if error.to_string().starts_with("recursion") => bail!("the payload is nested more than 128 deep"),
        Err(error) if !error.is_data() => bail!("the payload is not valid JSON: {error}"),
        _ => bail!("the payload is not a JSON object"),
    }
}

/// serde_json stops one level short of our limit, so give each field a depth budget of its own.
fn parse_by_field(source: &str) -> serde_json::Result<Value> {
    let fields: BTreeMap<String, &RawValue> = serde_json::from_str(source)?;
    fields.into_iter().map(|(key, value)| Ok((key, serde_json::from_str::<Value>(value.get())?))).collect()
}

/// JavaScript hosts can cut a string in the middle of an emoji.
fn without_lone_surrogates(source: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut repaired, mut rest) = (String::with_capacity(source.len()), source);
    while let Some(start) = rest.find('\\') {
        repaired += &rest[..start];
        rest = &rest[start..];
        let (length, replacement) = match unit(rest) {
            Some(0xd800..=0xdbff) if matches!(unit(&rest[6..]), Some(0xdc00..=0xdfff)) => (12, None),
            Some(0xd800..=0xdfff) => (6, Some("\\ufffd")),
            _ => (rest.ceil_char_boundary(2), None),
        };
        repaired += replacement.unwrap_or(&rest[..length]);
        rest = &rest[length..];
    }
    repaired + rest
}
