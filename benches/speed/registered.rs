//! Hooks as a host starts them: through `sh`, with the commands that `init` writes.

use std::{env, path::PathBuf, thread, time::Instant};

use crate::{
    hooks::{self, MANY, TRUE},
    measure::{Bench, Job, Target},
    session::{Call, LANES, READING_COMMAND, Session, TEST_COMMAND, binary, installed},
};

const PEER: &str = "`ptuf hook claude-code`, through `sh`";
const SHELL: &str = "`/bin/true`, through `sh`";
const TURNS: usize = 20;
const TURN: [&str; 10] =
    [READING_COMMAND, "Read", "Read", "Read", READING_COMMAND, "Edit", "Edit", "Write", TEST_COMMAND, READING_COMMAND];

pub fn beside_a_peer(bench: &mut Bench) {
    hooks::floor(bench);
    let (session, program) = (Session::new(), which::which("true").unwrap());
    bench.case(SHELL, MANY, move || Job::succeeding(session.shell(&format!("exec '{}'", program.display()))));
    bench.row(SHELL, None);
    compare(bench, "", binary().to_owned(), which::which("ptuf").ok().map(|peer| installed(&peer, "fresh")));
    #[cfg(target_os = "linux")]
    compare(bench, ", read from disk", evicted(binary()), which::which("ptuf").ok().as_deref().map(evicted));
}

/// As after a restart: its first run reads it back, page by page.
#[cfg(target_os = "linux")]
fn evicted(program: &std::path::Path) -> PathBuf {
    let copy = installed(program, "evicted");
    let file = std::fs::File::open(&copy).unwrap();
    file.sync_all().unwrap();
    rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed).unwrap();
    copy
}

fn compare(bench: &mut Bench, state: &str, ours: PathBuf, peer: Option<PathBuf>) {
    let peer_name = format!("{PEER}{state}");
    if let Some(program) = peer {
        let session = Session::new();
        bench.case(&peer_name, 3 * MANY, move || Job {
            input: session.payload(Call::Before(READING_COMMAND)).to_string(),
            // As it registers itself.
            ..Job::succeeding(session.shell(&format!("'{}' hook claude-code", program.display())))
        });
    }
    bench.row(&peer_name, None);

    let reads = [(Call::Before(READING_COMMAND), 1.0, &*peer_name), (Call::After(READING_COMMAND), 1.5, &peer_name)];
    let edits = ["Edit", "Write"].into_iter().flat_map(|tool| [Call::Before(tool), Call::After(tool)]);
    for (call, times, other) in reads.into_iter().chain(edits.map(|call| (call, 6.0, TRUE))) {
        for lane in LANES {
            let (name, session) = (format!("{}, as registered{state}", hooks::name(lane, call)), Session::new());
            let path = env::join_paths([ours.parent().unwrap(), &session.scratch.home]).unwrap();
            bench.case(&name, MANY, move || {
                let mut command = session.registered(lane, call);
                command.env("PATH", &path);
                Job { command, ..session.job(lane, call) }
            });
            bench.row(&name, Some(Target::Within(times, other.to_owned())));
        }
    }
}

/// How long a host waits for mewkit in a whole session, when it starts each event's two hooks side by side.
pub fn whole_session(_: &mut Bench) {
    let session = Session::new();
    let tools = TURN.into_iter().flat_map(|tool| [Call::Before(tool), Call::After(tool)]);
    let turn = Vec::from_iter([Call::Prompt].into_iter().chain(tools).chain([Call::Stop]));
    let wait = |call: Call| {
        let payload = session.payload(call);
        let job = |lane| Job { command: session.registered(lane, call), ..session.job_with(lane, call, &payload) };
        let ([guard, run], started) = (LANES.map(job), Instant::now());
        thread::scope(|scope| {
            scope.spawn(|| guard.run());
            run.run();
        });
        started.elapsed()
    };
    let waits = Vec::from_iter([Call::SessionStart].into_iter().chain(turn.repeat(TURNS)).map(wait));
    let (seconds, calls) = (waits.iter().map(|wait| wait.as_secs_f64()).sum::<f64>(), TURNS * TURN.len());
    let each = seconds * 1000.0 / calls as f64;
    println!("\nA session of {TURNS} prompts and {calls} tool calls waits {seconds:.2} s: {each:.1} ms for each call.");
}
