//! The event on its way into a handler, and the verdict on its way out.

use std::rc::Rc;

use mlua::{Function, IntoLua, Lua, Table, UserDataRef, Value};

use crate::{
    api::{Call, convert, shell},
    engine::selection::Selection,
    git::checkout::Located,
    hook::{self, Claim, Disk, Edit, EditKind, Finding, Gone, Kind, Stage, Verdict},
    project::Project,
    system::paths,
    text,
};

/// With `only`, `edits` and `reads` hold just the files that match those globs.
pub fn event_to_lua(lua: &Lua, project: &Project, call: &Selection, only: &[String]) -> mlua::Result<Table> {
    let event = call.event;
    let table = lua.create_table_with_capacity(0, 20)?;
    let [cwd, root, project_root] = [&event.cwd, &event.root, &project.root].map(|path| paths::slashed(path));
    let texts = [
        ("name", Some(event.name.as_str())),
        ("stage", event.stage.map(Stage::name)),
        ("host", Some(event.host)),
        ("session_id", event.session_id.as_deref()),
        ("agent_id", event.agent_id.as_deref()),
        ("model", event.model.as_deref()),
        ("cwd", Some(&cwd)),
        ("root", Some(&root)),
        ("project_root", Some(&project_root)),
        ("source", event.source.as_deref()),
        ("prompt", event.prompt.as_deref()),
        ("last_message", event.last_message.as_deref()),
        ("accepted_plan", event.accepted_plan.as_deref()),
        ("command", event.command.as_deref()),
    ];
    set_present(&table, texts)?;
    table.raw_set("plan_mode", event.plan_mode)?;
    table.raw_set("stop_hook_active", event.stop_hook_active)?;
    table.raw_set("background_agents", event.background_agents)?;
    table.raw_set("tasks", tasks_to_lua(lua, &event.tasks)?)?;
    table.raw_set("opaque", event.is_opaque())?;

    table.raw_set("edits", edits_to_lua(lua, call, only)?)?;
    let from_root = |place: &Located| match &place.checkout {
        Some(checkout) if *checkout == event.root => place.path.clone(),
        _ => paths::slashed(&place.file),
    };
    table.raw_set("reads", lua.create_sequence_from(call.reads(only).into_iter().map(from_root))?)?;
    table.raw_set("read_globs", lua.create_sequence_from(event.read_globs.iter().map(String::as_str))?)?;

    let raw = convert::to_lua(lua, &event.raw)?;
    if let Some(tool) = &event.tool {
        let field = |holder: Value, key| holder.as_table().map_or(Ok(Value::Nil), |holder| holder.raw_get(key));
        let input = tool.input_at.split('/').skip(1).try_fold(raw.clone(), field)?;
        let input = if input.is_nil() { Value::Table(lua.create_table()?) } else { input };
        let fields = lua.create_table_from([("input", input)])?;
        let status = tool.status.map(|status| status.name());
        set_present(&fields, [("name", Some(&*tool.name)), ("output", tool.output.as_deref()), ("status", status)])?;
        fields.raw_set("seconds", tool.seconds)?;
        table.raw_set("tool", fields)?;
    }
    table.raw_set("raw", raw)?;
    table.set_metatable(Some(lua.create_table_from([("__index", lua.create_function(on_demand)?)])?))?;
    Ok(table)
}

fn tasks_to_lua(lua: &Lua, tasks: &[hook::Task]) -> mlua::Result<Table> {
    let list = lua.create_table()?;
    for task in tasks {
        let status = task.status.map_or("running", |status| status.name());
        let table = lua.create_table_from([("id", &*task.id), ("status", status)])?;
        set_present(&table, [("command", task.command.as_deref()), ("output_file", task.output_file.as_deref())])?;
        list.raw_push(table)?;
    }
    Ok(list)
}

/// The fields that cost something to make, and so wait until a script reads them.
fn on_demand(lua: &Lua, (event, key): (Table, Value)) -> mlua::Result<Value> {
    let value = match key.as_string() {
        Some(name) if name == "commands" => Value::Table(shell::commands(lua)?),
        Some(name) if name == "moves" => Value::Table(moves(lua)?),
        _ => return Ok(Value::Nil),
    };
    event.raw_set(key, &value)?;
    Ok(value)
}

/// By each file that the call wrote, the one that it deleted to make it.
fn moves(lua: &Lua) -> mlua::Result<Table> {
    let Some(call) = lua.app_data_ref::<Rc<Call>>().map(|call| call.clone()) else { return lua.create_table() };
    let edits = &call.event.edits;
    lua.create_table_from(call.watch.paused(|| {
        let gone = Gone::among(edits.iter(), disk_of(&call));
        let pair =
            |edit: &Edit| Some((paths::slashed(&edit.place.file), paths::slashed(&gone.source_of(edit)?.1.file)));
        Vec::from_iter(edits.iter().filter_map(pair))
    }))
}

fn disk_of(call: &Call) -> Disk {
    match &*call.event.name {
        _ if call.world.is_replay => Disk::Neither,
        _ if call.event.stage == Some(Stage::Before) => Disk::Before,
        hook::BEFORE_TOOL | hook::PERMISSION_REQUEST => Disk::Before,
        _ => Disk::After,
    }
}

/// The fields of an edit that cost a read and a diff.
const EDIT_TEXTS: [&str; 5] = ["added", "removed", "added_lines", "content", "original"];

fn edits_to_lua(lua: &Lua, call: &Selection, only: &[String]) -> mlua::Result<Table> {
    let list = lua.create_table()?;
    let mut lazy = None;
    for (edit, place) in call.edits(only) {
        let (file, checkout) = (paths::slashed(&place.file), place.checkout.as_deref().map(paths::slashed));
        let table = lua.create_table_with_capacity(0, 6)?;
        set_present(&table, [("path", Some(&*place.path)), ("file", Some(&file)), ("checkout", checkout.as_deref())])?;
        table.raw_set("kind", edit.kind.name())?;
        let shared: &[(&str, Function); 3] = match &mut lazy {
            Some(shared) => shared,
            None => lazy.insert(edit_metamethods(lua)?),
        };
        let meta = lua.create_table_from(shared.clone())?;
        // A file that goes with a removed directory has a text of its own.
        let is_inside = edit.kind == EditKind::Delete && place.file != edit.place.file;
        let edit =
            if is_inside { Edit::new(place.clone(), edit.kind, Claim::default()) } else { call.as_shown(edit, only) };
        meta.raw_set("edit", lua.create_any_userdata(edit)?)?;
        table.set_metatable(Some(meta))?;
        list.raw_push(table)?;
    }
    Ok(list)
}

fn edit_metamethods(lua: &Lua) -> mlua::Result<[(&'static str, Function); 3]> {
    let index = |lua: &Lua, (table, key): (Table, Value)| {
        let name = EDIT_TEXTS.into_iter().find(|name| key.as_string().is_some_and(|key| key == name));
        name.map_or(Ok(Value::Nil), |name| edit_text(lua, &table, name))
    };
    let fill = |table: &Table| EDIT_TEXTS.into_iter().try_for_each(|name| table.get::<Value>(name).map(drop));
    let pairs =
        move |lua: &Lua, table: Table| fill(&table).and_then(|()| Ok((lua.globals().get::<Value>("next")?, table)));
    Ok([
        ("__index", lua.create_function(index)?),
        ("__pairs", lua.create_function(pairs)?),
        (convert::FILL, lua.create_function(move |_, table: Table| fill(&table))?),
    ])
}

fn edit_text(lua: &Lua, table: &Table, name: &str) -> mlua::Result<Value> {
    let (Some(meta), Some(call)) = (table.metatable(), lua.app_data_ref::<Rc<Call>>().map(|call| call.clone())) else {
        return Ok(Value::Nil);
    };
    let edit = meta.raw_get::<UserDataRef<Edit>>("edit")?;
    let texts = call.watch.paused(|| edit.texts(disk_of(&call)));
    let string = |text: &Option<Vec<u8>>| text.as_ref().map(|text| lua.create_string(text)).transpose()?.into_lua(lua);
    let value = match name {
        "added" => string(&texts.added)?,
        "removed" => string(&texts.removed)?,
        "content" => string(&texts.content)?,
        "original" => string(&texts.original)?,
        _ => texts.added_lines().map(|lines| numbered(lua, lines)).transpose()?.into_lua(lua)?,
    };
    table.raw_set(name, &value)?;
    Ok(value)
}

fn numbered<'a>(lua: &Lua, lines: impl Iterator<Item = (usize, &'a [u8])>) -> mlua::Result<Table> {
    let list = lua.create_table()?;
    for (number, text) in lines {
        let line = lua.create_table_with_capacity(0, 2)?;
        line.raw_set("number", number)?;
        line.raw_set("text", lua.create_string(text)?)?;
        list.raw_push(line)?;
    }
    Ok(list)
}

fn set_present<const N: usize>(table: &Table, fields: [(&str, Option<impl IntoLua>); N]) -> mlua::Result<()> {
    fields.into_iter().filter(|(_, value)| value.is_some()).try_for_each(|(key, value)| table.raw_set(key, value))
}

pub fn verdict_from_lua(returned: Value, handler: &str) -> mlua::Result<Verdict> {
    let (mut verdict, mut place) = (Verdict::default(), Finding::default());
    let said = |text: mlua::LuaString| Some(text.to_string_lossy()).filter(|text| !text.trim().is_empty());
    let wrong = |message: String| Err(mlua::Error::runtime(message));
    match returned {
        Value::Nil | Value::Boolean(false) => {}
        Value::String(context) => verdict.context = said(context),
        Value::Table(table) => table.for_each(|key: Value, value: Value| {
            let key = key.to_string()?;
            match &*key {
                "path" | "line" | "findings" if value == Value::Boolean(false) => return Ok(()),
                "path" => return value.to_string().map(|path| place.path = Some(path)),
                "line" => return convert::deserialize(&value).map(|line| place.line = Some(line)),
                "findings" => {
                    let list = value.as_table().ok_or_else(|| mlua::Error::runtime("`findings` must be a list"))?;
                    return list
                        .sequence_values()
                        .try_for_each(|it| convert::deserialize(&it?).map(|finding| verdict.findings.push(finding)));
                }
                _ => {}
            }
            let (slot, decides) = match Kind::ALL.into_iter().find(|kind| kind.name() == key) {
                Some(Kind::Context) => (&mut verdict.context, false),
                Some(Kind::Notify) => (&mut verdict.notify, false),
                Some(Kind::Ask) => (&mut verdict.ask, true),
                Some(Kind::Block) => (&mut verdict.block, true),
                Some(Kind::Halt) => (&mut verdict.halt, true),
                Some(Kind::Approve) => match value {
                    Value::Boolean(approves) => {
                        verdict.approve = approves;
                        return Ok(());
                    }
                    _ => return wrong("`approve` must be true or false".to_owned()),
                },
                Some(Kind::Rewrite | Kind::Output) if value == Value::Boolean(false) => return Ok(()),
                Some(Kind::Rewrite) if !value.is_table() => {
                    return wrong("`rewrite` must be a table, such as { command = ... }".to_owned());
                }
                Some(Kind::Rewrite) => return convert::deserialize(&value).map(|new| verdict.rewrite = Some(new)),
                Some(Kind::Output) => match value.as_string() {
                    // Here an empty text means something.
                    Some(text) => {
                        verdict.output = Some(text.to_string_lossy());
                        return Ok(());
                    }
                    None => (&mut verdict.output, false),
                },
                None => {
                    return wrong(format!("returned an {}", text::unknown("key", &key, &Kind::ALL.map(Kind::name))));
                }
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
    verdict.findings.extend(place.path.is_some().then_some(place));
    Ok(verdict)
}
