//! Reads the config file, in which a setting may be nested, spelt with dots, or any mix of the two.

use std::collections::HashSet;

use anyhow::{Result, bail};
use jsonc_parser::ast;
use serde_json::{Map, Value};

use super::table::{Kind, SETTINGS};
use crate::text;

/// The config with every setting nested, and the keys that it repeats. Of those the last counts.
pub fn parse(source: &str) -> Result<(Value, Vec<String>)> {
    let (mut config, mut repeated) = (Value::Object(Map::new()), Vec::new());
    match jsonc_parser::parse_to_ast(source, &Default::default(), &text::JSONC)?.value {
        Some(ast::Value::Object(object)) => add(&mut config, "", object, &mut repeated),
        Some(_) => bail!("it is not a JSON object"),
        None => {}
    }
    Ok((config, repeated))
}

fn add(section: &mut Value, prefix: &str, object: ast::Object, repeated: &mut Vec<String>) {
    let mut seen = HashSet::new();
    for ast::ObjectProp { name, value, .. } in object.properties {
        let (key, path) = (name.as_str(), format!("{prefix}{}", name.as_str()));
        // Dots in other keys, such as a handler's file names, are only dots.
        let is_ours = is_section(&path)
            || SETTINGS.iter().any(|setting| setting.names.contains(&path.as_str()))
            || (path.starts_with("modelRouting.") && prefix.matches('.').count() < 4);
        let parts = key.splitn(if is_ours { 8 } else { 1 }, '.');
        let place = parts.fold(&mut *section, |outer, part| &mut as_object(outer)[part]);
        let joins = place.is_null() || (place.is_object() && matches!(value, ast::Value::Object(_)));
        // Keys such as "//" and "_comment" are how plain JSON is annotated.
        if (!seen.insert(key.to_owned()) || !joins) && key.starts_with(char::is_alphanumeric) {
            repeated.push(path.clone());
        }
        match value {
            ast::Value::Object(inner) => add(as_object(place), &format!("{path}."), inner, repeated),
            other => *place = other.into(),
        }
    }
}

fn as_object(value: &mut Value) -> &mut Value {
    if !value.is_object() {
        *value = Value::Object(Map::new());
    }
    value
}

/// Sections merge, and the lists of declared settings add up, so that a project's does not undo a person's.
pub fn lay_over(base: &mut Value, over: &Value, key: &str) {
    let is_list = || SETTINGS.iter().any(|setting| matches!(setting.kind, Kind::List) && setting.names.contains(&key));
    match (base, over) {
        (base @ Value::Null, over) => *base = over.clone(),
        (_, over) if is_unset(over) => {}
        (Value::Object(base), Value::Object(over)) => {
            for (name, value) in over {
                let key = if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
                lay_over(base.entry(name).or_insert(Value::Null), value, &key);
            }
        }
        (base, over) => {
            let items = |list: &Value| Kind::List.parse(list)?.as_array().cloned();
            let both = items(over).zip(items(base)).filter(|_| !is_unset(base) && is_list());
            *base = both.map_or_else(|| over.clone(), |(over, base)| [over, base].concat().into());
        }
    }
}

pub fn is_unset(value: &Value) -> bool {
    value.is_null() || value == ""
}

/// Whether settings lie under this dotted key.
pub fn is_section(path: &str) -> bool {
    let mut names = SETTINGS.iter().flat_map(|setting| setting.names);
    names.any(|name| name.strip_prefix(path).is_some_and(|rest| rest.starts_with('.')))
}

/// The value at a dotted key, wherever the file has its dots.
pub fn find<'a>(config: &'a Value, key: &str) -> Option<&'a Value> {
    let mut nested = key.match_indices('.').filter_map(|(dot, _)| find(config.get(&key[..dot])?, &key[dot + 1..]));
    nested.next().or_else(|| config.get(key))
}

/// The dotted key of each value that is neither null nor an object.
pub fn keys(prefix: &str, config: &Value) -> Vec<String> {
    let members = config.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let within = |(key, value): (&String, &Value)| match value {
        Value::Object(_) => keys(&format!("{prefix}{key}."), value),
        _ => vec![format!("{prefix}{key}")],
    };
    members.flat_map(within).collect()
}
