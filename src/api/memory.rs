//! `mewkit.memory`

use mlua::{Lua, Value};
use serde::Deserialize;
use serde_json::{Map, json};

use super::{Call, Text, Topic, convert, expected_as, misuse};
use crate::memory::{self, Draft, Record, Route, Target};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    text: String,
    #[serde(default)]
    context: String,
    #[serde(default)]
    severity: String,
    #[serde(default)]
    source: String,
}

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("capture", |call, lua, Text(typed)| match memory::route(&typed) {
        Route::Elsewhere => Ok(Ok(Value::Nil)),
        Route::Empty(message) => Ok(Err(message)),
        Route::To(draft) => add(call, lua, &draft),
    })?;
    topic.add("add", |call, lua, (Text(store), fields): (Text, Value)| {
        let target = Target::named(&store).map_err(misuse)?;
        let Fields { text, context, severity, source } = &convert::deserialize(&fields)?;
        if matches!(target, Target::Notes) && [context, severity, source].iter().any(|field| !field.is_empty()) {
            return Err(misuse("a note has only `text`"));
        }
        add(call, lua, &Draft { target, text, context, severity, source })
    })?;
    topic.add("search", |call, lua, Text(words)| {
        let found = call.watch.paused(|| memory::search(&call.project, &words));
        found.problems.into_iter().for_each(|problem| call.watch.report(problem));
        convert::to_lua(lua, &found.records.iter().map(describe).collect())
    })?;
    topic.add("summary", |call, lua, ()| {
        let summary = call.watch.paused(|| memory::summary(&call.project));
        let counts: Map<_, _> = summary.counts.iter().map(|(name, count)| (name.to_string(), json!(count))).collect();
        let total = summary.counts.iter().map(|(_, count)| count).sum::<usize>() + summary.sections;
        let fields =
            json!({ "total": total, "stores": counts, "problems": summary.problems, "advice": summary.advice });
        convert::to_lua(lua, &fields)
    })
}

fn add(call: &Call, lua: &Lua, draft: &Draft) -> mlua::Result<Result<Value, String>> {
    let store = || {
        let known = call.world.known(&call.project)?;
        let [text, context] = &[draft.text, draft.context].map(|text| known.hide(text));
        let mut stored = memory::add(&call.project, &Draft { text, context, ..*draft }, call.world.is_replay)?;
        stored.redacted |= text != draft.text || context != draft.context;
        Ok(stored)
    };
    expected_as(call.watch.paused(store), |stored| {
        let fields = json!({
            "file": stored.file,
            "id": stored.id,
            "frequency": stored.frequency,
            "repeated": stored.repeated,
            "redacted": stored.redacted,
            "message": stored.to_string(),
        });
        convert::to_lua(lua, &fields)
    })
}

fn describe(record: &Record) -> serde_json::Value {
    json!({
        "store": record.store,
        "id": record.id(),
        "text": record.text,
        "context": record.context,
        "frequency": record.frequency(),
        "last_seen": record.date().map(|date| date.to_string()),
    })
}
