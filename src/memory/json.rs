//! JSON that is edited in place, so that what a person wrote keeps its bytes: key order, layout, numbers of any size.

use std::{borrow::Cow, fmt, ops::Range};

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::{Value, value::RawValue};

/// The text of a JSON object, and where its members are.
#[derive(Clone)]
pub struct Object {
    source: String,
    members: Vec<Member>,
}

#[derive(Clone)]
struct Member {
    key: Range<usize>,
    value: Range<usize>,
}

impl Object {
    pub fn parse(source: &str) -> serde_json::Result<Object> {
        let mut parser = serde_json::Deserializer::from_str(source);
        let members = parser.deserialize_map(MembersOf(source))?;
        parser.end()?;
        Ok(Object { source: source.to_owned(), members })
    }

    /// Any valid JSON value. What is no object has no members, and is carried along unchanged.
    pub fn of(source: &str) -> Object {
        Object::parse(source).unwrap_or_else(|_| Object { source: source.to_owned(), members: Vec::new() })
    }

    /// `value` laid out with two spaces a level, with `newline` for each line break.
    pub fn pretty(value: &Value, newline: &str) -> Object {
        Object::of(&format!("{value:#}").replace('\n', newline))
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn is_object(&self) -> bool {
        self.source.trim_start().starts_with('{')
    }

    /// Each key with its value's JSON text.
    pub fn members(&self) -> impl Iterator<Item = (Cow<'_, str>, &str)> {
        self.members.iter().map(|member| (self.key(member), &self.source[member.value.clone()]))
    }

    /// A value's JSON text.
    pub fn raw(&self, key: &str) -> Option<&str> {
        Some(&self.source[self.members[self.position(key)?].value.clone()])
    }

    /// A string value; empty when it is missing or of another type.
    pub fn text(&self, key: &str) -> Cow<'_, str> {
        self.raw(key).and_then(string).unwrap_or_default()
    }

    /// Replaces or adds a member, given its value's JSON text.
    pub fn set(&mut self, key: &str, json: &str) {
        if !self.is_object() {
            return;
        }
        let index = self.position(key).unwrap_or_else(|| self.add_key(key));
        let old = self.members[index].value.clone();
        self.source.replace_range(old.clone(), json);
        self.members[index].value.end = old.start + json.len();
        let moved = |range: &Range<usize>| range.start + json.len() - old.len()..range.end + json.len() - old.len();
        for later in &mut self.members[index + 1..] {
            *later = Member { key: moved(&later.key), value: moved(&later.value) };
        }
    }

    pub fn set_text(&mut self, key: &str, text: &str) {
        self.set(key, &Value::from(text).to_string());
    }

    /// Adds each member of `other` whose key is not here yet.
    pub fn fill_from(&mut self, other: &Object) {
        for (key, json) in other.members() {
            if self.position(&key).is_none() {
                self.set(&key, json);
            }
        }
    }

    /// Of a repeated key the last counts, as in every common parser.
    fn position(&self, key: &str) -> Option<usize> {
        self.members.iter().rposition(|member| self.key(member) == key)
    }

    fn key(&self, member: &Member) -> Cow<'_, str> {
        string(&self.source[member.key.clone()]).unwrap_or_default()
    }

    /// Appends a key that has no value yet, spaced as the first one is.
    fn add_key(&mut self, key: &str) -> usize {
        let inside = self.source.find('{').unwrap_or_default() + 1;
        let (at, gap) = match (self.members.first(), self.members.last()) {
            (Some(first), Some(last)) => (last.value.end, format!(",{}", &self.source[inside..first.key.start])),
            _ => (inside, String::new()),
        };
        let quoted = Value::from(key).to_string();
        self.source.insert_str(at, &format!("{gap}{quoted}: "));
        let key = at + gap.len()..at + gap.len() + quoted.len();
        self.members.push(Member { value: key.end + 2..key.end + 2, key });
        self.members.len() - 1
    }
}

/// The JSON text of each item, if `json` is a list.
pub fn items(json: &str) -> Option<Vec<&str>> {
    Some(serde_json::from_str::<Vec<&RawValue>>(json).ok()?.into_iter().map(RawValue::get).collect())
}

/// A list of JSON texts, with `before_item` in front of each and `before_end` in front of the closing bracket.
pub fn list(items: &[&str], before_item: &str, before_end: &str) -> String {
    if items.is_empty() {
        return "[]".to_owned();
    }
    ["[", before_item, &items.join(&format!(",{before_item}")), before_end, "]"].concat()
}

/// The content of a JSON string. Half a surrogate pair, which JavaScript writes when it cuts an emoji, is replaced.
pub fn string(json: &str) -> Option<Cow<'_, str>> {
    let content = json.strip_prefix('"')?.strip_suffix('"')?;
    if !content.contains('\\') {
        return Some(content.into());
    }
    serde_json::Deserializer::from_str(json).deserialize_bytes(Lossy).ok().map(Cow::Owned)
}

/// Valid `json` with each string passed through `change`. Strings that stay the same keep their spelling.
pub fn map_strings(json: &str, change: impl Fn(&str) -> Cow<'_, str>) -> String {
    let (mut result, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(start) = rest.find('"') {
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<&RawValue>();
        let Some(Ok(token)) = values.next().map(|token| token.map(RawValue::get)) else { break };
        let old = string(token).unwrap_or_default();
        result.push_str(&rest[..start]);
        match change(&old) {
            new if new == old => result.push_str(token),
            new => result.push_str(&Value::from(new).to_string()),
        }
        rest = &rest[start + token.len()..];
    }
    result + rest
}

/// A value for people to read: a string bare, a list joined by commas, null as nothing.
pub fn plain(json: &str) -> Cow<'_, str> {
    fn scalar(json: &str) -> Cow<'_, str> {
        string(json).unwrap_or(if json == "null" { "" } else { json }.into())
    }
    match json.starts_with('[').then(|| items(json)).flatten() {
        Some(items) => items.into_iter().map(scalar).collect::<Vec<_>>().join(", ").into(),
        None => scalar(json),
    }
}

struct MembersOf<'a>(&'a str);

impl<'a> Visitor<'a> for MembersOf<'a> {
    type Value = Vec<Member>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Vec<Member>, A::Error> {
        let span = |part: &RawValue| {
            let start = part.get().as_ptr().addr() - self.0.as_ptr().addr();
            start..start + part.get().len()
        };
        let mut members = Vec::with_capacity(12);
        while let Some((key, value)) = map.next_entry()? {
            members.push(Member { key: span(key), value: span(value) });
        }
        Ok(members)
    }
}

struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::Map;

    use super::*;

    fn members() -> impl Strategy<Value = Vec<(String, Value)>> {
        let value = prop_oneof![
            any::<i64>().prop_map(Value::from),
            "[a\"\\\\\n{}é]{0,6}".prop_map(Value::from),
            prop::collection::vec("[a\",]{0,3}", 0..3).prop_map(Value::from),
        ];
        prop::collection::vec(("[ab\"é]{0,2}", value), 0..6)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn edits_agree_with_a_map(start in members(), edits in members(), newline in "|\n|\r\n\t") {
            let mut model: Map<String, Value> = start.into_iter().collect();
            let mut object = Object::pretty(&model.clone().into(), &newline);
            for (key, value) in edits {
                object.set(&key, &value.to_string());
                model.insert(key, value);
            }
            let expected = Value::from(model).to_string();
            prop_assert_eq!(serde_json::from_str::<Value>(object.source()).unwrap().to_string(), expected.as_str());
            let upper = map_strings(&expected, |text| text.replace('a', "A").into());
            prop_assert_eq!(upper, expected.replace('a', "A"));
        }
    }
}
