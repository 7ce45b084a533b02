//! `mewkit.git`: read-only, so it needs no permission and works in a replay.

use mlua::Value;
use serde::Deserialize;

use super::{Call, Text, Topic, convert, expected_as, misuse};
use crate::{
    git::{self, checkout::Checkouts, gitignore},
    system::git_dir,
};

const READ_ONLY: [&str; 13] = [
    "cat-file",
    "config",
    "diff",
    "diff-tree",
    "for-each-ref",
    "hash-object",
    "log",
    "ls-files",
    "ls-tree",
    "merge-base",
    "rev-list",
    "rev-parse",
    "show",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StatusOptions {
    cwd: Option<String>,
    #[serde(default)]
    every_file: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReadOptions {
    cwd: Option<String>,
    stdin: Option<String>,
}

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    let directory = |call: &Call, cwd: Option<String>| call.path(&cwd.unwrap_or_default());
    topic.add("status", move |call, lua, options: Value| {
        let StatusOptions { cwd, every_file } = convert::deserialize(&options)?;
        let status = call.reading(|| call.world.git_status(directory(call, cwd), every_file))?;
        expected_as(status, |status| convert::serialize(lua, &*status))
    })?;
    topic.add("read", move |call, lua, (args, options): (Vec<Text>, Value)| {
        let ReadOptions { cwd, stdin } = convert::deserialize(&options)?;
        let args: Vec<String> = args.into_iter().map(|Text(arg)| arg).collect();
        if !only_reads(&args) {
            return Err(misuse(format!("only these may be run, and only to read: {}", READ_ONLY.join(", "))));
        }
        let output = call.reading(|| git::read(&directory(call, cwd), &args, stdin.map(String::into_bytes)))?;
        expected_as(output, |output| lua.create_string(output))
    })?;
    topic.add("is_top", |call, _, Text(directory)| Ok(git_dir::is_top(&call.path(&directory))))?;
    topic.add("is_ignored", |call, _, Text(path)| {
        let place = Checkouts::of(&call.project.root).locate(call.path(&path));
        let path = place.path + if path.ends_with('/') { "/" } else { "" };
        Ok(place.checkout.is_some_and(|checkout| gitignore::is_ignored(&checkout, &path)))
    })
}

fn only_reads(args: &[String]) -> bool {
    let [command, rest @ ..] = args else { return false };
    match command.as_str() {
        "config" => rest.first().is_some_and(|first| first == "--get"),
        "hash-object" => !rest.iter().any(|arg| arg == "-w"),
        _ => READ_ONLY.contains(&command.as_str()) && !rest.iter().any(|arg| arg.starts_with("--output")),
    }
}
