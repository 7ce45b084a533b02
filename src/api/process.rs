//! `mewkit.process`

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use mlua::{Lua, Table, Value};
use serde::Deserialize;

use super::{
    Call, FakeProgram, Text, Topic,
    batch::{Batch, Outcome},
    convert, expected, misuse,
};
use crate::{
    project::queue::Queue,
    system::{Durability, paths, process::Finished, programs, write_atomic},
};

const DEFAULT_SECONDS: f64 = 10.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    timeout: Option<f64>,
    cwd: Option<String>,
    stdin: Option<String>,
    env: Option<BTreeMap<String, String>>,
    tag: Option<String>,
}

pub(super) fn open(topic: &Topic) -> mlua::Result<()> {
    topic.add("run", run)?;
    topic.add("start", start)?;
    topic.add("wait", wait)?;
    topic.add("which", |call, _, Text(program)| {
        Ok(match fake(call, &program) {
            Some(faked) => faked.map(|_| program),
            None => find(call, &program, &call.event.root).ok().as_deref().map(paths::slashed),
        })
    })
}

fn run(call: &Call, lua: &Lua, (argv, options): (Value, Value)) -> mlua::Result<Result<Table, String>> {
    let batch = batch(call, vec![argv], &options)?;
    let argv = &batch.commands[0];
    let ran = call.outside(&argv[0], || {
        let (finished, took) = run_here(call, &batch, argv, batch.timeout)?;
        if fake(call, &argv[0]).is_some() {
            pass_time(call, took)?;
        }
        Ok(finished)
    })?;
    let finished = match ran {
        Ok(finished) => finished,
        Err(error) => return expected(Err(error)),
    };
    let result = lua.create_table_from([("timed_out", finished.timed_out), ("truncated", finished.truncated)])?;
    result.raw_set("code", finished.code)?;
    result.raw_set("stdout", lua.create_string(finished.stdout)?)?;
    result.raw_set("stderr", lua.create_string(finished.stderr)?)?;
    Ok(Ok(result))
}

type Start = (Text, Text, Vec<Value>, Value);

/// Where nothing may be detached, the programs run now, and their outcome is held back for as long as the fakes take.
fn start(
    call: &Call,
    _: &Lua,
    (Text(queue), Text(key), commands, options): Start,
) -> mlua::Result<Result<bool, String>> {
    let mut batch = batch(call, commands, &options)?;
    let program = batch.commands.first().ok_or_else(|| misuse("the list holds no command"))?[0].clone();
    expected(call.outside(&program, || {
        if call.world.detaches {
            batch.commands = batch.commands.iter().map(|argv| found(call, argv, &batch.cwd)).collect::<Result<_>>()?;
            Queue::named(&call.project, &queue).push(&key, &batch)?;
        } else {
            let outcome = batch.run_by(|argv, timeout| run_here(call, &batch, argv, timeout));
            let takes = Duration::from_secs_f64(if fake(call, &program).is_some() { outcome.seconds } else { 0.0 });
            let ready = call.world.now().checked_add(takes)?;
            call.world.fakes().started.insert((queue, key), (ready, outcome));
        }
        Ok(true)
    })?)
}

fn wait(call: &Call, lua: &Lua, (Text(queue), Text(key), seconds): (Text, Text, f64)) -> mlua::Result<Value> {
    let patience = Duration::try_from_secs_f64(seconds.max(0.0)).map_err(misuse)?;
    let outcome = call.outside("a program that it waits for", || match call.world.detaches {
        true => wait_for_worker(&Queue::named(&call.project, &queue), &key, patience),
        false => wait_for_fake(call, (queue, key), patience),
    })?;
    let outcome =
        outcome.unwrap_or_else(|error| Some(Outcome { problem: Some(format!("{error:#}")), ..Outcome::default() }));
    convert::serialize(lua, &outcome)
}

fn wait_for_worker(queue: &Queue, key: &str, patience: Duration) -> Result<Option<Outcome>> {
    let began = Instant::now();
    if queue.is_busy_with(key) {
        // It may have been killed.
        queue.wake()?;
    }
    while queue.is_busy_with(key) {
        let Some(left) = patience.checked_sub(began.elapsed()) else { return Ok(None) };
        thread::sleep((began.elapsed() / 50).clamp(Duration::from_micros(200), Duration::from_millis(20)).min(left));
    }
    queue.result(key).context("its run was interrupted").map(Some)
}

fn wait_for_fake(call: &Call, name: (String, String), patience: Duration) -> Result<Option<Outcome>> {
    let (ready, outcome) = call.world.fakes().started.get(&name).cloned().context("it was never started")?;
    let left = Duration::try_from(ready.duration_since(call.world.now())).unwrap_or_default();
    if !left.is_zero() {
        pass_time(call, left.min(patience))?;
    }
    Ok((left <= patience).then_some(outcome))
}

fn batch(call: &Call, commands: Vec<Value>, options: &Value) -> mlua::Result<Batch> {
    let permitted = |argv: Value| {
        let argv =
            argv.as_table().ok_or_else(|| misuse(r#"give a list such as { "git", "status" }; there is no shell"#))?;
        let argv = argv.sequence_values().map(|arg| arg.map(|Text(arg)| arg)).collect::<mlua::Result<Vec<_>>>()?;
        let program = argv.first().ok_or_else(|| misuse("the list names no program"))?;
        if !call.permissions.exec.covers(program) {
            return Err(misuse(format!(
                "no permission to run {program}; add it to `permissions.exec` in the manifest"
            )));
        }
        Ok(argv)
    };
    let commands = commands.into_iter().map(permitted).collect::<mlua::Result<_>>()?;
    let Options { timeout, cwd, stdin, env, tag } = convert::deserialize(options)?;
    let mut timeout = Duration::try_from_secs_f64(timeout.unwrap_or(DEFAULT_SECONDS)).map_err(misuse)?;
    if let Some(deadline) = call.world.deadline {
        let left = deadline.checked_duration_since(Instant::now());
        timeout = timeout.min(left.ok_or_else(|| misuse("the time for an async handler has run out"))?);
    }
    let cwd = call.path(cwd.as_deref().unwrap_or_default());
    Ok(Batch { commands, cwd, env: env.unwrap_or_default(), stdin, timeout, tag })
}

fn run_here(call: &Call, batch: &Batch, argv: &[String], timeout: Duration) -> Result<(Finished, Duration)> {
    if let Some(faked) = fake(call, &argv[0]) {
        return pretend(call, faked.with_context(|| format!("{} is not installed", argv[0]))?, argv, timeout);
    }
    let began = Instant::now();
    Ok((batch.run_one(&found(call, argv, &batch.cwd)?, timeout)?, began.elapsed()))
}

/// The command, with its program's path.
fn found(call: &Call, argv: &[String], cwd: &Path) -> Result<Vec<String>> {
    Ok([&[find(call, &argv[0], cwd)?.to_string_lossy().into_owned()], &argv[1..]].concat())
}

fn find(call: &Call, program: &str, cwd: &Path) -> Result<PathBuf> {
    let search = call.project.settings.variable("PATH").map(|(path, _)| path);
    let found = programs::find_in(program, search.as_deref().map(AsRef::as_ref), cwd);
    let found = found.with_context(|| format!("{program} is not installed"))?;
    let root = &call.project.root;
    let is_the_projects = || found.starts_with(root) || paths::resolve(&found).starts_with(paths::resolve(root));
    // A session in the home directory has no project, and the programs there are the person's.
    let holds_home = || std::env::home_dir().is_some_and(|home| home.starts_with(root));
    let may_run = call.project.is_trusted() || !is_the_projects() || holds_home();
    anyhow::ensure!(may_run, "{program} is this project's own, so it runs only after `mewkit trust`");
    Ok(found)
}

fn fake(call: &Call, program: &str) -> Option<Option<FakeProgram>> {
    call.world.fakes().programs.get(program).cloned()
}

fn pretend(call: &Call, program: FakeProgram, argv: &[String], timeout: Duration) -> Result<(Finished, Duration)> {
    for (path, content) in &program.writes {
        write_atomic(&call.path(path), content, Durability::Process)?;
    }
    call.world.fakes().runs.push(argv.to_vec());
    let timed_out = Finished { timed_out: true, ..Finished::default() };
    Ok(if program.takes > timeout { (timed_out, timeout) } else { (program.result, program.takes) })
}

fn pass_time(call: &Call, time: Duration) -> Result<()> {
    let later = call.world.now().checked_add(time)?;
    call.world.fakes().now = Some(later);
    Ok(())
}
