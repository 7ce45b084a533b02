//! Runs handlers' Lua tests. Each case gets a scratch project and goes through the real decoder and engine.
//! The words that a test is written in are in `lua/engine/test.lua`.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail};
use mlua::{Function, Lua, LuaString, Table, Value};
use serde::Deserialize;
use serde_json::json;

use crate::{
    api::{Call, FakeProgram, Permissions, Text, World, convert},
    engine::{
        Entry, Script, embedded,
        runtime::{self, Runtime, Vm, Worker},
    },
    hook::{Event, Kind, Lane, Merged},
    host::{self, Host, Sample},
    pipeline::{self, Pipeline, inspect},
    project::{
        HOOKS_DIR, Project,
        layers::{Layer, Origin},
        settings::Settings,
    },
    system::{Durability, paths, process::Finished, write_atomic},
    text,
};

const CASE_LIMIT: Duration = Duration::from_secs(60);
const SUFFIX: &str = ".test.lua";
/// The session that `lua/engine/test.lua` starts in.
const SESSION: &str = "test";
/// Stands for `~/.config` in a scratch project.
const CONFIG_HOME: &str = ".git/personal";

/// One file of tests, named after the handler that it tests.
#[derive(Clone)]
pub struct Suite {
    pub handler: String,
    pub path: String,
    source: Vec<u8>,
    lane: Lane,
    /// Where its script is, unless that is built in.
    layer: Option<Layer>,
}

pub struct Case {
    pub name: String,
    pub failure: Option<String>,
}

/// The tests of every layer, the strongest layer's first.
pub fn project_suites(project: &Project) -> Vec<Suite> {
    let (mut suites, mut seen) = (Vec::new(), HashSet::new());
    // A pack's folder lies in the project's, which is also the local layer's.
    for layer in project.layers().0 {
        let files = files_in(&layer.folder).filter(|file| seen.insert(file.clone()) && layer.fault().is_none());
        let mut found = Vec::from_iter(files.filter_map(|file| {
            let name = Some(paths::from_root(&layer.folder, &file)).filter(|name| name.ends_with(SUFFIX))?;
            let suite = Suite::new(&layer.origin.folder(), &name, fs::read(file).ok()?, Lane::Run)?;
            Some(Suite { layer: Some(layer.clone()), ..suite })
        }));
        found.sort_by(|a, b| a.path.cmp(&b.path));
        suites.splice(..0, found);
    }
    suites
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut walk = ignore::WalkBuilder::new(folder);
    let entries = walk.standard_filters(false).filter_entry(|entry| entry.file_name() != ".git").build();
    entries.flatten().map(ignore::DirEntry::into_path).filter(|path| path.is_file())
}

pub fn built_in_suites() -> Vec<Suite> {
    let in_lane = |directory, lane| {
        let suite =
            move |(name, source): (&str, &str)| Suite::new(&format!("lua/{directory}"), name, source.into(), lane);
        embedded::files(directory).filter_map(suite)
    };
    in_lane("handlers", Lane::Run).chain(in_lane("guards", Lane::Guard)).collect()
}

impl Suite {
    fn new(directory: &str, file: &str, source: Vec<u8>, lane: Lane) -> Option<Suite> {
        Some(Suite {
            handler: file.strip_suffix(SUFFIX)?.to_owned(),
            path: format!("{directory}/{file}"),
            source,
            lane,
            layer: None,
        })
    }

    /// Runs each case against the scripts of `project`, or with `None` against the built-in ones alone.
    pub fn run(&self, project: Option<&Project>, mut report: impl FnMut(Case)) -> Result<()> {
        let mut worker = Worker::default();
        let mut attempt = |case: Option<usize>| {
            let scratch = tempfile::Builder::new().prefix("mewkit-test-").tempdir()?;
            let project = Arc::new(self.prepare(scratch.path(), project, case.is_none())?);
            let suite = self.clone();
            let ended = worker.run(move |runtime| {
                let (result, trace) = runtime.timed(slowed(CASE_LIMIT), |runtime| suite.load(runtime, project, case));
                result.map_err(|cause| trace.log.iter().fold(cause, |text, line| format!("{text}\nprinted: {line}")))
            });
            ended.unwrap_or_else(|lost| Err(lost.explain(slowed(CASE_LIMIT)).0)).map_err(|cause| anyhow!(cause))
        };
        let names = attempt(None)?;
        if names.is_empty() {
            bail!("{} has no test(name, function(t) ... end)", self.path);
        }
        for (index, name) in names.into_iter().enumerate() {
            report(Case { name, failure: attempt(Some(index + 1)).err().map(|error| format!("{error:#}")) });
        }
        Ok(())
    }

    fn prepare(&self, directory: &Path, project: Option<&Project>, check: bool) -> Result<Project> {
        let root = paths::resolve(directory);
        let own = project.map(|project| Layer::new(Origin::Project, project.hooks_root().join(HOOKS_DIR)));
        if let Some(layer) = self.layer.as_ref().or(own.as_ref()) {
            for file in files_in(&layer.folder)
                .filter(|file| *file != layer.folder.join("config.json") || layer.origin != Origin::Person)
            {
                let copy = self.scratch_layer(&root).folder.join(file.strip_prefix(&layer.folder)?);
                fs::create_dir_all(copy.parent().unwrap_or(&root))?;
                fs::copy(&file, copy)?;
            }
        }
        // Without git, only the tests that use it fail.
        let mut git = Command::new("git");
        let _ = git.args(["init", "-q", "-b", "main", "--template="]).env_remove("GIT_DIR").current_dir(&root).output();
        write_atomic(&root.join(".git/info/exclude"), format!("/{HOOKS_DIR}\n"), Durability::Process)?;

        let project = scratch_project(&root, BTreeMap::new());
        let inventory = check.then(|| inspect(&project));
        let mut entries = inventory.iter().flat_map(|all| all.handlers.iter().chain(&all.guards)).map(|h| &h.entry);
        if check && !entries.any(|entry| is_named(entry, &self.handler)) {
            let problems = inventory.map(|inventory| inventory.problems).unwrap_or_default();
            bail!("no handler named {} is in the manifest. {}", self.handler, problems.join(" "));
        }
        Ok(project)
    }

    /// A pack is tested alone, as its author's project. The person's layer stays theirs, since only it may approve.
    fn scratch_layer(&self, root: &Path) -> Layer {
        match self.layer.as_ref().map(|layer| &layer.origin) {
            Some(Origin::Person) => Layer::new(Origin::Person, root.join(CONFIG_HOME).join("mewkit")),
            _ => Layer::new(Origin::Project, root.join(HOOKS_DIR)),
        }
    }

    /// Evaluates the file, runs one of its cases if asked to, and returns the names of all.
    fn load(&self, runtime: &mut Runtime, project: Arc<Project>, case: Option<usize>) -> mlua::Result<Vec<String>> {
        let (root, world) = (project.root.clone(), Arc::new(pipeline::world()));
        let vm = Vm::for_layer(&runtime.watch, &self.scratch_layer(&root))?;
        let bench = bench(&vm.lua, &root, &world)?;
        bench.raw_set("handler", self.handler.as_str())?;
        vm.lua.globals().raw_set("__mewkit_bench", &bench)?;
        let event = Arc::new(Event { session_id: Some(SESSION.into()), ..Event::at(&root) });
        let permissions = Permissions::all();
        vm.enter(Call { project, world, event, lane: self.lane, permissions, watch: runtime.watch.clone() }, |lua| {
            Script::Source { path: self.path.clone(), source: self.source.clone() }.compile(lua)?.call::<()>(())?;
            if let Some(case) = case {
                bench.raw_get::<Table>("cases")?.raw_get::<Function>(case)?.call::<()>(())?;
            }
            bench.raw_get("names")
        })
    }
}

/// Under an emulator, `MEWKIT_TEST_SLOWDOWN` says how many times as long a test and its handlers may take.
fn slowed(limit: Duration) -> Duration {
    let factor = env::var("MEWKIT_TEST_SLOWDOWN").ok().and_then(|factor| factor.parse().ok());
    limit * u32::from(factor.unwrap_or(1_u8))
}

/// `name` may be the path of a test in a directory, such as `rules/NAME` or `tests/NAME`.
fn is_named(entry: &Entry, name: &str) -> bool {
    name.rsplit('/').next() == Some(&entry.name) || entry.script() == name
}

/// The tester's own variables must not change a result.
fn scratch_project(root: &Path, mut variables: BTreeMap<String, String>) -> Project {
    variables.entry("PATH".into()).or_insert_with(|| env::var("PATH").unwrap_or_default());
    variables.entry("XDG_CONFIG_HOME".into()).or_insert_with(|| root.join(CONFIG_HOME).to_string_lossy().into());
    Project {
        root: root.to_owned(),
        main: root.to_owned(),
        settings: Settings::load_with(root, variables),
        outside: None,
    }
}

#[derive(Deserialize)]
struct Setup {
    /// The handler under test comes first.
    handlers: Vec<String>,
    variables: BTreeMap<String, String>,
    options: serde_json::Value,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Program {
    code: Option<i32>,
    stdout: Option<String>,
    stderr: Option<String>,
    seconds: Option<f64>,
    writes: Option<HashMap<String, String>>,
}

/// What the test words need from Rust.
fn bench(lua: &Lua, root: &Path, world: &Arc<World>) -> mlua::Result<Table> {
    let bench = lua.create_table_from([("names", lua.create_table()?), ("cases", lua.create_table()?)])?;
    bench.raw_set("kinds", Kind::ALL.map(Kind::name))?;
    let shared = || (root.to_owned(), world.clone());
    let add = |name: &str, function: mlua::Result<Function>| bench.raw_set(name, function?);
    let external = mlua::Error::runtime;

    add("where", lua.create_function(|lua, ()| Ok(runtime::current_line(lua))))?;
    let (root, _) = shared();
    let write = move |_: &Lua, (Text(path), content): (Text, LuaString)| {
        let file = paths::normalize(&root, path);
        // A test may name any path; only its own project is written.
        let written = file.starts_with(&root).then(|| write_atomic(&file, content.as_bytes(), Durability::Process));
        written.transpose().map(drop).map_err(|error| external(format!("{error:#}")))
    };
    add("write", lua.create_function(write))?;
    let (root, world) = shared();
    let change = move |_: &Lua, writes: BTreeMap<String, Value>| {
        change_tree(&root, &world, writes).map_err(|error| external(format!("{error:#}")))
    };
    add("change_tree", lua.create_function(change))?;
    let (root, world) = shared();
    let deliver = move |lua: &Lua, (sample, setup): (Value, Value)| {
        let result = send(&root, &world, convert::deserialize(&sample)?, convert::deserialize(&setup)?);
        world.fakes().changed = None;
        convert::to_lua(lua, &result)
    };
    add("send", lua.create_function(deliver))?;
    let (_, world) = shared();
    let fake_program = move |_: &Lua, (Text(name), program): (Text, Value)| {
        let program = program.is_table().then(|| convert::deserialize::<Program>(&program)).transpose()?;
        world.fakes().programs.insert(name, program.map(FakeProgram::from));
        Ok(())
    };
    add("fake_program", lua.create_function(fake_program))?;
    let (_, world) = shared();
    let fake_clock = move |_: &Lua, seconds: f64| {
        let now = jiff::Timestamp::from_millisecond((seconds * 1000.0).round() as i64);
        world.fakes().now = Some(now.map_err(|error| external(error.to_string()))?);
        Ok(())
    };
    add("fake_clock", lua.create_function(fake_clock))?;
    let (_, world) = shared();
    let fake_usage = move |_: &Lua, usage: Value| convert::from_lua(&usage).map(|u| world.fakes().usage = Some(u));
    add("fake_usage", lua.create_function(fake_usage))?;
    let (_, world) = shared();
    add("runs", lua.create_function(move |_, ()| Ok(world.fakes().runs.clone())))?;
    Ok(bench)
}

/// Writes or removes files, and has the next event see that as a scan of the tree would.
fn change_tree(root: &Path, world: &World, writes: BTreeMap<String, Value>) -> Result<()> {
    let mut changed = Vec::new();
    for (path, text) in writes {
        let file = paths::normalize(root, &path);
        // A scan sees nothing outside the project.
        if !file.starts_with(root) {
            return Ok(());
        }
        let before = fs::read(&file).ok();
        match text {
            Value::String(text) => write_atomic(&file, text.as_bytes(), Durability::Process)?,
            Value::Boolean(false) => fs::remove_file(&file).with_context(|| format!("cannot remove {path}"))?,
            _ => bail!("`writes` gives {path} its new text, or false to remove it"),
        }
        changed.push((file, before));
    }
    world.fakes().changed = Some(changed);
    Ok(())
}

impl From<Program> for FakeProgram {
    fn from(Program { code, stdout, stderr, seconds, writes }: Program) -> FakeProgram {
        let [stdout, stderr] = [stdout, stderr].map(|text| text.unwrap_or_default().into_bytes());
        let takes = Duration::try_from_secs_f64(seconds.unwrap_or(0.0)).unwrap_or_default();
        FakeProgram {
            result: Finished { code: code.or(Some(0)), stdout, stderr, ..Finished::default() },
            takes,
            writes: writes.unwrap_or_default(),
        }
    }
}

/// Sends one event through both lanes, with only the named handlers on.
fn send(root: &Path, world: &Arc<World>, sample: Sample, setup: Setup) -> serde_json::Value {
    let (project, setup) = (Arc::new(scratch_project(root, setup.variables.clone())), Arc::new(setup));
    let payload = sample.payload(root);
    let event = host::event_named_in(&payload).unwrap_or_default();
    let (mut merged, mut errors, mut log) = (Merged::default(), Vec::new(), Vec::new());
    let mut result = json!({});
    let unknown = Arc::new(Mutex::new(setup.handlers.clone()));
    for lane in [Lane::Guard, Lane::Run] {
        let (setup, unknown) = (setup.clone(), unknown.clone());
        let mut pipeline = Pipeline::new(project.clone(), lane, world.clone());
        pipeline.engine.adjust(move |entry| {
            entry.needs.clear();
            entry.observe = false;
            entry.timeout = slowed(entry.timeout);
            unknown.lock().into_iter().for_each(|mut names| names.retain(|name| !is_named(entry, name)));
            entry.enabled = setup.handlers.iter().any(|name| is_named(entry, name));
            if is_named(entry, &setup.handlers[0]) && setup.options.is_object() {
                entry.merge_options(setup.options.clone());
            }
        });
        let outcome = match pipeline.call(Host::USUAL, event, payload.clone()) {
            Ok(outcome) => outcome,
            Err(error) => return json!({ "error": format!("{error:#}") }),
        };
        for report in outcome.reports {
            for (kind, text) in
                report.verdict.said().filter(|(kind, _)| matches!(kind, Kind::Approve | Kind::Rewrite | Kind::Output))
            {
                result[kind.name()] = text.into();
            }
            errors.extend(report.error.map(|error| format!("{} failed: {error}", report.name)));
            log.extend(report.log);
            // As the handler gave it: the engine holds some context back for a later event.
            merged.context.extend(report.verdict.context);
        }
        merged.notices.extend(outcome.verdict.notices);
        if let Some(decision) = outcome.verdict.decision {
            merged.decide(decision, Merged::join(&outcome.verdict.reasons));
        }
    }
    let unknown = unknown.lock().ok().and_then(|mut names| names.pop());
    errors.extend(unknown.map(|name| format!("there is no handler or guard named {name}; see `mewkit handlers list`")));
    let joined = |texts: &[String]| (!texts.is_empty()).then(|| Merged::join(texts));
    result[Kind::Context.name()] = joined(&merged.context).into();
    result[Kind::Notify.name()] = joined(&merged.notices).into();
    result["log"] = joined(&log).into();
    result["error"] = errors.first().map(|error| text::one_line(error, 1000)).into();
    if let Some(decision) = merged.decision {
        result[decision.name()] = joined(&merged.reasons).into();
    }
    result
}
