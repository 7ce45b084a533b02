//! Hook calls, with every default handler and guard on.

use std::{fs, rc::Rc};

use crate::{
    common::Scratch,
    measure::{Bench, Job, Target},
    session::{Call, Session},
};

const MANY: usize = 101;
const FEW: usize = 21;
const TRUE: &str = "`/bin/true`";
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
        bench.row(&name, Some(Target::Within(4.0, TRUE.to_owned())));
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
    let session = Session::new();
    session.result_bytes.set(23_000);
    let turn = TOOLS.into_iter().flat_map(|tool| [Call::Before(tool), Call::After(tool)]);
    turn.chain([Call::Prompt]).cycle().take(10_000).for_each(|call| session.perform(call));
    assert!(fs::metadata(session.transcript()).unwrap().len() >= 100_000_000);
    session.result_bytes.set(2000);
    beside_fresh(bench, &session, "after 10,000 events and 100 MB", per_call().chain([("run", Call::Stop)]));
}

pub fn many_handlers(bench: &mut Bench) {
    let session = Session::with(|scratch| {
        let entry = |number: usize| {
            let filter = match number % 4 {
                0 => format!("on = 'PreToolUse', tools = 'mcp__service{number}__.*'"),
                1 => format!("on = 'PostToolUse', tools = 'Edit|Write', paths = {{ 'services/{number}/**/*.go' }}"),
                2 => "on = { 'PreToolUse', 'PostToolUse' }, tools = 'WebFetch|WebSearch'".to_owned(),
                _ => "on = 'PreCompact'".to_owned(),
            };
            scratch.handler(&format!("rule-{number}"), "error('this must not match')");
            format!("  {{ name = 'rule-{number}', {filter} }},\n")
        };
        scratch.manifest(&(0..100).map(entry).collect::<String>());
    });
    beside_fresh(bench, &session, "with 100 other handlers", per_call().filter(|(lane, _)| *lane == "run"));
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

const PER_SESSION: [(&str, Call); 3] =
    [("guard", Call::SessionStart), ("run", Call::SessionStart), ("run", Call::Stop)];

/// The calls that `init` registers for a prompt and around a tool.
fn per_call() -> impl Iterator<Item = (&'static str, Call)> {
    let before = [Call::Prompt].into_iter().chain(TOOLS.map(Call::Before));
    let guards = before.clone().map(|call| ("guard", call));
    guards.chain(before.chain(TOOLS.map(Call::After)).map(|call| ("run", call)))
}

fn name(lane: &str, call: Call) -> String {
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

fn floor(bench: &mut Bench) {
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
