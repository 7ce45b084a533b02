//! The event on its way into a handler, and the verdict on its way out.

use mlua::{IntoLua, Lua, Table, Value};

use super::selection::Selection;
use crate::{
    api::convert,
    checkout::Located,
    hook::{Edit, Verdict},
    paths,
    project::Project,
    text,
};

const VERDICT_KEYS: [&str; 5] = ["context", "notify", "ask", "block", "halt"];

/// With `only`, `edits` and `reads` hold just the files that match those globs.
pub(super) fn event_to_lua(lua: &Lua, project: &Project, call: &Selection, only: &[String]) -> mlua::Result<Table> {
    let event = call.event;
    let table = lua.create_table_with_capacity(0, 20)?;
    let [cwd, root, project_root] = [&event.cwd, &event.root, &project.root].map(|path| paths::slashed(path));
    let texts = [
        ("name", Some(event.name.as_str())),
        ("host", Some(event.host)),
        ("session_id", event.session_id.as_deref()),
        ("agent_id", event.agent_id.as_deref()),
        ("model", event.model.as_deref()),
        ("cwd", Some(&cwd)),
        ("root", Some(&root)),
        ("project_root", Some(&project_root)),
        ("source", event.source.as_deref()),
        ("prompt", event.prompt.as_deref()),
        ("command", event.command.as_deref()),
    ];
    set_present(&table, texts)?;
    table.raw_set("stop_hook_active", event.stop_hook_active)?;
    table.raw_set("background_agents", event.background_agents)?;
    table.raw_set("opaque", event.is_opaque())?;

    let edits = lua.create_table()?;
    call.edits(only).into_iter().try_for_each(|(edit, place)| edits.raw_push(edit_to_lua(lua, edit, place)?))?;
    table.raw_set("edits", edits)?;
    let from_root = |place: &Located| match &place.checkout {
        Some(checkout) if *checkout == event.root => place.path.clone(),
        _ => paths::slashed(&place.file),
    };
    table.raw_set("reads", lua.create_sequence_from(call.reads(only).into_iter().map(from_root))?)?;
    table.raw_set("read_globs", lua.create_sequence_from(event.read_globs.iter().map(String::as_str))?)?;

    let raw = convert::to_lua(lua, &event.raw)?;
    if let Some(tool) = &event.tool {
        let input = raw.as_table().map_or(Ok(Value::Nil), |raw| raw.raw_get(tool.input_key))?;
        let input = if input.is_nil() { Value::Table(lua.create_table()?) } else { input };
        let fields = lua.create_table_from([("input", input)])?;
        let status = tool.status.map(|status| status.name());
        set_present(&fields, [("name", Some(&*tool.name)), ("output", tool.output.as_deref()), ("status", status)])?;
        table.raw_set("tool", fields)?;
    }
    table.raw_set("raw", raw)?;
    Ok(table)
}

fn edit_to_lua(lua: &Lua, edit: &Edit, place: &Located) -> mlua::Result<Table> {
    let (file, checkout) = (paths::slashed(&place.file), place.checkout.as_deref().map(paths::slashed));
    let table = lua.create_table_with_capacity(0, 6)?;
    set_present(&table, [("path", Some(&*place.path)), ("file", Some(&file)), ("checkout", checkout.as_deref())])?;
    let (added, removed) = (edit.added.as_deref(), edit.removed.as_deref());
    set_present(&table, [("kind", Some(edit.kind.name())), ("added", added), ("removed", removed)])?;
    set_present(&table, [("original", edit.original.as_deref())])?;
    Ok(table)
}

fn set_present<const N: usize>(table: &Table, fields: [(&str, Option<impl IntoLua>); N]) -> mlua::Result<()> {
    fields.into_iter().filter(|(_, value)| value.is_some()).try_for_each(|(key, value)| table.raw_set(key, value))
}

pub(super) fn verdict_from_lua(returned: Value, handler: &str) -> mlua::Result<Verdict> {
    let mut verdict = Verdict::default();
    let said = |text: mlua::LuaString| Some(text.to_string_lossy()).filter(|text| !text.trim().is_empty());
    let wrong = |message: String| Err(mlua::Error::runtime(message));
    match returned {
        Value::Nil | Value::Boolean(false) => {}
        Value::String(context) => verdict.context = said(context),
        Value::Table(table) => table.for_each(|key: Value, value: Value| {
            let key = key.to_string()?;
            let (slot, decides) = match key.as_str() {
                "context" => (&mut verdict.context, false),
                "notify" => (&mut verdict.notify, false),
                "ask" => (&mut verdict.ask, true),
                "block" => (&mut verdict.block, true),
                "halt" => (&mut verdict.halt, true),
                _ => return wrong(format!("returned an {}", text::unknown("key", &key, &VERDICT_KEYS))),
            };
            *slot = match value {
                Value::Boolean(false) => None,
                Value::String(text) => said(text).or_else(|| decides.then(|| format!("{handler} gave no reason"))),
                other => return wrong(format!("returned a {} for `{key}`; it must be text", other.type_name())),
            };
            Ok(())
        })?,
        other => {
            return wrong(format!("returned a {}; return nil, text or a table", other.type_name())).map(|()| verdict);
        }
    }
    Ok(verdict)
}
