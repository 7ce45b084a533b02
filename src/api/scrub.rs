//! `mewkit.scrub` and `mewkit.secrets`

use std::cell::RefCell;

use mlua::LuaString;

use super::{Call, Topic, misuse};
use crate::scrub::Scrubber;

thread_local! {
    /// The project's patterns as last compiled, and what is wrong with those that were left out.
    static COMPILED: RefCell<(Vec<String>, Scrubber, Vec<anyhow::Error>)> = RefCell::default();
}

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("scrub", |call, lua, text: LuaString| {
        let known = call.watch.paused(|| call.world.known(&call.project)).map_err(misuse)?;
        lua.create_string(scrubber(call).scrub_bytes(&known.hide_bytes(&text.as_bytes())))
    })?;
    topic.add("secrets", |call, lua, text: LuaString| {
        let (text, list) = (text.as_bytes(), lua.create_table()?);
        let (mut line, mut counted) = (1, 0);
        for secret in scrubber(call).find(&text) {
            line += memchr::memchr_iter(b'\n', &text[counted..secret.range.start]).count();
            counted = secret.range.start;
            let item = lua.create_table_from([("kind", secret.kind)])?;
            item.raw_set("line", line)?;
            list.raw_push(item)?;
        }
        Ok(list)
    })
}

fn scrubber(call: &Call) -> Scrubber {
    let patterns = call.project.settings.list("scrub.patterns");
    COMPILED.with_borrow_mut(|(compiled, scrubber, errors)| {
        if *compiled != patterns {
            (*scrubber, *errors) = Scrubber::lenient(&patterns);
            *compiled = patterns.into_iter().map(str::to_owned).collect();
        }
        errors.iter().for_each(|error| call.watch.report(format!("a pattern is ignored: {error}")));
        scrubber.clone()
    })
}
