//! Hook calls, with every default handler and guard on.

use std::{fs, rc::Rc};

use crate::{
    common::Scratch,
    measure::{Bench, Job, Target},
    session::{Call, LANES, Session},
};

pub const MANY: usize = 101;
const FEW: usize = 21;
pub const TRUE: &str = "`/bin/true`";
const SAFETY_NET: &str = "`cc-safety-net`";
const TOOLS: [&str; 4] = ["Read", "Edit", "Write", "Bash"];

pub fn calls(bench: &mut Bench) {
    floor(bench);
    baseline(bench, "`node -e 0`", FEW, "node", &["-e", "0"]);
    if let Ok(program) = which::which("cc-safety-net") {
        let session = Session::new();
        bench.case(SAFETY_NET, FEW, move || {
            let mut command = session.scratch.program(&program);
            command.args(["hook", "--coding-cli"]);
            Job { command, ..session.job("guard", Call::Before("Bash")) }
        });
    }
    bench.row(SAFETY_NET, None);
    for (lane, call) in per_call() {
        let name = fresh(bench, lane, call);
        // Edits have their target where they are timed as registered.
        let is_edit = matches!(call, Call::Before("Edit" | "Write") | Call::After("Edit" | "Write"));
        bench.row(&name, (!is_edit).then(|| Target::Within(4.0, TRUE.to_owned())));
    }
    for lane in ["guard", "run"] {
        bench.row(&name(lane, Call::Before("Bash")), Some(Target::Faster(20.0, SAFETY_NET.to_owned())));
    }
}

pub fn small_repository(bench: &mut Bench) {
    floor(bench);
    for (lane, call) in PER_SESSION {
        let name = fresh(bench, lane, call);
        bench.row(&name, Some(Target::Within(15.0, TRUE.to_owned())));
    }
}

pub fn long_history(bench: &mut Bench) {
    // A prompt's scan reads again each file that was edited just before, which the fresh case has none of. So prompts
    // keep out of the session in which the other cases edit.
    let calls = per_call().chain([("run", Call::Stop)]);
    let (prompts, others): (Vec<_>, Vec<_>) = calls.partition(|(_, call)| matches!(call, Call::Prompt));
    for calls in [prompts, others] {
        beside_fresh(bench, &long_session(), "after 10,000 events and 100 MB", calls.into_iter());
    }
}

fn long_session() -> Rc<Session> {
    let session = Session::new();
    session.result_bytes.set(23_000);
    let turn = TOOLS.into_iter().flat_map(|tool| [Call::Before(tool), Call::After(tool)]);
    turn.chain([Call::Prompt]).cycle().take(10_000).for_each(|call| session.perform(call));
    assert!(fs::metadata(session.transcript()).unwrap().len() >= 100_000_000);
    session.result_bytes.set(2000);
    session
}

pub fn many_handlers(bench: &mut Bench) {
    // Each call has a session of its own, as the fresh ones do, so that only the manifests differ.
    for call in per_call().filter(|(lane, _)| *lane == "run") {
        let session = Session::with(|scratch| idle_handlers(scratch, ".claude/hooks", "handlers.lua", 0..100));
        beside_fresh(bench, &session, "with 100 other handlers", [call].into_iter());
        beside_fresh(bench, &Session::with(five_layers), "with 100 in five layers", [call].into_iter());
    }
}

fn five_layers(scratch: &Scratch) {
    let (personal, pack) = (scratch.home.join(".config/mewkit"), scratch.home.join("rules"));
    let (personal, pack) = (personal.to_str().unwrap(), pack.to_str().unwrap());
    idle_handlers(scratch, personal, "handlers.lua", 0..25);
    scratch.write(&format!("{personal}/config.json"), r#"{ "undo.days": 7 }"#);
    idle_handlers(scratch, pack, "handlers.lua", 25..50);
    scratch.mewkit(&["pack", "add", pack]).ok();
    idle_handlers(scratch, ".claude/hooks", "handlers.lua", 50..75);
    idle_handlers(scratch, ".claude/hooks", "handlers.local.lua", 75..100);
}

/// Writes a manifest whose entries match no call, and their scripts.
fn idle_handlers(scratch: &Scratch, folder: &str, manifest: &str, numbers: std::ops::Range<usize>) {
    let entry = |number: usize| {
        let filter = match number % 4 {
            0 => format!("on = 'PreToolUse', tools = 'mcp__service{number}__.*'"),
            1 => format!("on = 'PostToolUse', tools = 'Edit|Write', paths = {{ 'services/{number}/**/*.go' }}"),
            2 => "on = { 'PreToolUse', 'PostToolUse' }, tools = 'WebFetch|WebSearch'".to_owned(),
            _ => "on = 'PreCompact'".to_owned(),
        };
        scratch.write(&format!("{folder}/rule-{number}.lua"), "error('this must not match')");
        format!("  {{ name = 'rule-{number}', {filter} }},\n")
    };
    scratch
        .write(&format!("{folder}/{manifest}"), format!("return {{\n{}}}\n", numbers.map(entry).collect::<String>()));
}

pub fn large_repository(bench: &mut Bench) {
    let session = Session::with(|scratch| {
        for number in 0..100_000 {
            scratch.write(&format!("packages/{}/{}/{number}.ts", number / 2000, number / 50), "export {};\n");
        }
    });
    let (status, there) = ("`git status` in 100,000 files", session.clone());
    bench.case(status, FEW, move || {
        let mut command = there.scratch.program(which::which("git").unwrap());
        command.arg("status");
        Job::succeeding(command)
    });
    bench.row(status, None);
    for (lane, call) in PER_SESSION {
        let name = format!("{}, in 100,000 files", name(lane, call));
        add(bench, &name, FEW, &session, lane, call);
        bench.row(&name, Some(Target::Within(2.0, status.to_owned())));
    }
}

pub fn peak_memory(bench: &mut Bench) {
    let session = Session::new();
    let peaks: Option<Vec<f64>> = per_call().map(|(lane, call)| session.job(lane, call).peak_megabytes()).collect();
    bench.peak("The largest of the calls for a prompt or a tool", peaks.map(largest), 12.0);

    while fs::metadata(session.transcript()).unwrap().len() < 100_000_000 {
        session.payload(Call::Before("Read"));
    }
    let mut payload = session.payload(Call::Prompt);
    payload["prompt"] = "##budget 500".into();
    let job = Job {
        check: |output| {
            let reply = output.reply();
            assert!(reply.notice().contains("cost about $") && !reply.notice().contains("about $0"), "{reply:?}");
        },
        ..session.job_with("run", Call::Prompt, &payload)
    };
    bench.peak("The first read of a 100 MB transcript", job.peak_megabytes(), 30.0);
}

fn largest(values: Vec<f64>) -> f64 {
    values.into_iter().fold(0.0, f64::max)
}

const PER_SESSION: [(&str, Call); 4] =
    [("guard", Call::SessionStart), ("run", Call::SessionStart), ("guard", Call::Stop), ("run", Call::Stop)];

/// The calls that `init` registers for a prompt and around a tool.
fn per_call() -> impl Iterator<Item = (&'static str, Call)> {
    let calls = [Call::Prompt].into_iter().chain(TOOLS.map(Call::Before)).chain(TOOLS.map(Call::After));
    calls.flat_map(|call| LANES.map(|lane| (lane, call)))
}

pub fn name(lane: &str, call: Call) -> String {
    match call {
        Call::Before(tool) | Call::After(tool) => format!("`{lane} {}` {tool}", call.event()),
        _ => format!("`{lane} {}`", call.event()),
    }
}

/// Adds the call's case in a project of its own, and gives its name.
fn fresh(bench: &mut Bench, lane: &'static str, call: Call) -> String {
    let name = name(lane, call);
    if !bench.has(&name) {
        add(bench, &name, MANY, &Session::new(), lane, call);
    }
    name
}

fn beside_fresh(
    bench: &mut Bench,
    session: &Rc<Session>,
    condition: &str,
    calls: impl Iterator<Item = (&'static str, Call)>,
) {
    for (lane, call) in calls {
        let usual = fresh(bench, lane, call);
        let name = format!("{usual}, {condition}");
        add(bench, &name, MANY, session, lane, call);
        bench.row(&name, Some(Target::Within(1.2, usual)));
    }
}

fn add(bench: &mut Bench, name: &str, runs: usize, session: &Rc<Session>, lane: &'static str, call: Call) {
    let session = session.clone();
    bench.case(name, runs, move || {
        if matches!(call, Call::Stop) {
            session.work();
        }
        session.job(lane, call)
    });
}

pub fn floor(bench: &mut Bench) {
    baseline(bench, TRUE, 3 * MANY, "true", &[]);
}

fn baseline(bench: &mut Bench, name: &str, runs: usize, program: &str, args: &'static [&str]) {
    if let Ok(program) = which::which(program) {
        let scratch = Scratch::without_git();
        bench.case(name, runs, move || {
            let mut command = scratch.program(&program);
            command.args(args);
            Job::succeeding(command)
        });
    }
    bench.row(name, None);
}
