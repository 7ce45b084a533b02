//! `mewkit.regex` and `mewkit.glob`

use std::{cell::RefCell, collections::HashMap};

use mlua::{Lua, LuaString, Table, Value};
use regex::bytes::{Captures, Regex, RegexBuilder};

use super::{Text, Topic, misuse};
use crate::system::glob;

const MOST_CACHED: usize = 128;

thread_local! {
    static COMPILED: RefCell<HashMap<String, std::rc::Rc<Regex>>> = RefCell::default();
}

pub(super) fn open_regex(topic: &Topic) -> mlua::Result<()> {
    topic.add("test", |_, _, (Text(pattern), text): (Text, LuaString)| {
        Ok(compile(pattern)?.is_match(&text.as_bytes()))
    })?;
    topic.add("find", |_, lua, (Text(pattern), text): (Text, LuaString)| {
        compile(pattern)?.captures(&text.as_bytes()).map(|captures| found(lua, &captures)).transpose()
    })?;
    topic.add("find_all", |_, lua, (Text(pattern), text): (Text, LuaString)| {
        let all = lua.create_table()?;
        compile(pattern)?.captures_iter(&text.as_bytes()).try_for_each(|one| all.raw_push(found(lua, &one)?))?;
        Ok(all)
    })?;
    topic.add("replace", |_, lua, (Text(pattern), text, with): (Text, LuaString, LuaString)| {
        lua.create_string(compile(pattern)?.replace_all(&text.as_bytes(), &*with.as_bytes()))
    })?;
    topic.add("escape", |_, _, Text(text)| Ok(regex::escape(&text)))
}

pub(super) fn open_glob(topic: &Topic) -> mlua::Result<()> {
    topic.add("match", |_, lua, (globs, Text(path)): (Value, Text)| {
        let globs: Vec<String> = if globs.is_table() { lua.unpack(globs)? } else { vec![lua.unpack(globs)?] };
        globs.iter().try_for_each(|glob| glob::validate(glob)).map_err(misuse)?;
        Ok(glob::matches(&globs, &path))
    })
}

/// ASCII unless the pattern says otherwise: Unicode classes take up to fifty times as long to compile.
fn compile(pattern: String) -> mlua::Result<std::rc::Rc<Regex>> {
    COMPILED.with_borrow_mut(|compiled| {
        if let Some(regex) = compiled.get(&pattern) {
            return Ok(regex.clone());
        }
        let unicode = !pattern.is_ascii() || pattern.contains(r"\p") || pattern.contains(r"\P");
        let regex = RegexBuilder::new(&pattern).unicode(unicode).build().map_err(misuse)?;
        if compiled.len() == MOST_CACHED {
            compiled.clear();
        }
        Ok(compiled.entry(pattern).or_insert(regex.into()).clone())
    })
}

/// The groups as a list, beside the whole match and its place.
fn found(lua: &Lua, captures: &Captures) -> mlua::Result<Table> {
    let whole = captures.get_match();
    let table = lua.create_table_from([("first", whole.start() + 1), ("last", whole.end())])?;
    table.raw_set("text", lua.create_string(whole.as_bytes())?)?;
    for group in captures.iter().skip(1) {
        table.raw_push(lua.create_string(group.map_or(&[][..], |group| group.as_bytes()))?)?;
    }
    Ok(table)
}
