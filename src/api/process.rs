//! `mewkit.process`

use std::{collections::BTreeMap, path::Path, process::Command, time::Duration};

use anyhow::{Context, anyhow};
use mlua::{Lua, Table, Value};
use serde::Deserialize;

use super::{Call, FakeProgram, Text, Topic, convert, expected, misuse};
use crate::{
    paths,
    process::{self, Finished, Limits},
    store::{Durability, write_atomic},
};

const DEFAULT_SECONDS: f64 = 10.0;
const OUTPUT_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    timeout: Option<f64>,
    cwd: Option<String>,
    stdin: Option<String>,
    env: Option<BTreeMap<String, String>>,
}

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("run", run)?;
    topic.add("which", |call, _, Text(program)| {
        Ok(match fake(call, &program) {
            Some(faked) => faked.map(|_| program),
            None => find(call, &program, &call.event.root).ok().as_deref().map(paths::slashed),
        })
    })
}

fn run(call: &Call, lua: &Lua, (argv, options): (Value, Value)) -> mlua::Result<Result<Table, String>> {
    let argv =
        argv.as_table().ok_or_else(|| misuse(r#"give a list such as { "git", "status" }; there is no shell"#))?;
    let argv = argv.sequence_values().map(|arg| arg.map(|Text(arg)| arg)).collect::<mlua::Result<Vec<_>>>()?;
    let options: Options = convert::deserialize(&options)?;
    let timeout = Duration::try_from_secs_f64(options.timeout.unwrap_or(DEFAULT_SECONDS)).map_err(misuse)?;
    let program = argv.first().ok_or_else(|| misuse("the list names no program"))?;
    if !call.permissions.exec.covers(program) {
        return Err(misuse(format!("no permission to run {program}; add it to `permissions.exec` in the manifest")));
    }
    let finished = call.outside(program, || match fake(call, program) {
        Some(faked) => pretend(call, faked.with_context(|| format!("{program} is not installed"))?, &argv, timeout),
        None => {
            let cwd = call.path(options.cwd.as_deref().unwrap_or_default());
            let mut command = Command::new(find(call, program, &cwd)?);
            command.args(&argv[1..]).current_dir(cwd).envs(options.env.unwrap_or_default());
            let limits = Limits { timeout, output_bytes: OUTPUT_BYTES };
            let input = options.stdin.map(String::into_bytes);
            process::run(command, input, &limits).with_context(|| format!("cannot run {program}"))
        }
    })?;
    let finished = match finished {
        Ok(finished) => finished,
        Err(error) => return expected(Err(error)),
    };
    let result = lua.create_table_from([("timed_out", finished.timed_out), ("truncated", finished.truncated)])?;
    result.raw_set("code", finished.code)?;
    result.raw_set("stdout", lua.create_string(finished.stdout)?)?;
    result.raw_set("stderr", lua.create_string(finished.stderr)?)?;
    Ok(Ok(result))
}

fn find(call: &Call, program: &str, cwd: &Path) -> anyhow::Result<std::path::PathBuf> {
    let search = call.project.settings.variable("PATH").map(|(path, _)| path);
    which::which_in(program, search, cwd).map_err(|_| anyhow!("{program} is not installed"))
}

fn fake(call: &Call, program: &str) -> Option<Option<FakeProgram>> {
    call.world.fakes().programs.get(program).cloned()
}

fn pretend(call: &Call, program: FakeProgram, argv: &[String], timeout: Duration) -> anyhow::Result<Finished> {
    let later = call.world.now().checked_add(program.takes.min(timeout))?;
    for (path, content) in &program.writes {
        write_atomic(&call.path(path), content, Durability::Process)?;
    }
    let mut fakes = call.world.fakes();
    fakes.now = Some(later);
    fakes.runs.push(argv.to_vec());
    Ok(if program.takes > timeout { Finished { timed_out: true, ..Finished::default() } } else { program.result })
}
