//! What snapshots add to a hook, beside `git status` in the same tree.

use std::{
    cell::Cell,
    fs::{self, File},
    time::{Duration, SystemTime},
};

use serde_json::json;

use crate::{
    measure::{Bench, Job, Target},
    session::{Call, SOURCE_FILES, Session},
};

const RUNS: usize = 41;
const MOST_MEGABYTES: f64 = 50.0;
/// Its second argument says whether snapshots are on.
type Case = fn(&Session, bool) -> Job;
const CASES: [(&str, Case); 5] = [
    ("before a command that reads", |session, _| shell(session, Call::Before("Bash"), "ls src")),
    ("after a command that reads", |session, _| shell(session, Call::After("Bash"), "ls src")),
    ("before a script", |session, _| shell(session, Call::Before("Bash"), "make")),
    ("after a script that changed a file", after_a_change),
    ("at a stop", |session, _| alone(session, Call::Stop)),
];

pub fn scans(bench: &mut Bench) {
    for (files, size) in [(300, "300"), (5_000, "5,000"), (50_000, "50,000")] {
        let session = Session::with(|scratch| {
            for number in SOURCE_FILES..files {
                let path = format!("packages/{}/{}/{number}.ts", number / 500, number / 10);
                let file = File::options()
                    .write(true)
                    .open(scratch.write(&path, format!("// {number}\n").repeat(700)).path(&path));
                file.unwrap().set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
            }
        });
        // What the plan gate makes of a change is no part of the scan that found it.
        session.scratch.write(".meowkit.config.json", r#"{ "features": { "gates": false } }"#).commit_all();
        // Until then each scan reads the young files again.
        std::thread::sleep(Duration::from_secs(2));
        session.perform(Call::Prompt);

        let (status, there) = (format!("`git status` in {size} files"), session.clone());
        bench.case(&status, RUNS, move || {
            let mut command = there.scratch.program(which::which("git").unwrap());
            command.arg("status");
            Job::succeeding(command)
        });
        bench.row(&status, None);
        session.scratch.write(
            session.scratch.home.join("off/mewkit/config.json").to_str().unwrap(),
            r#"{ "features": { "undo": false } }"#,
        );
        let mut peaks = Vec::new();
        for (when, job) in CASES {
            let name = format!("`guard` {when}, in {size} files");
            let (base, [one, other]) = (format!("{name}, with snapshots off"), [session.clone(), session.clone()]);
            peaks.push(job(&session, true).peak_megabytes());
            bench.case(&name, RUNS, move || job(&one, true));
            bench.case(&base, RUNS, move || without_snapshots(job(&other, false), &other));
            bench.row(&name, Some(Target::Adds(base, status.clone())));
        }
        let (name, there) = (format!("`guard` at the first prompt, with no store, in {size} files"), session.clone());
        peaks.push(first_prompt(&session).peak_megabytes());
        bench.case(&name, RUNS, move || first_prompt(&there));
        bench.row(&name, None);
        let mut copy = session.mewkit(&["first-copy", session.scratch.root.to_str().unwrap()]);
        first_prompt(&session).run();
        copy.env("XDG_STATE_HOME", session.scratch.home.join("fresh"));
        let peak = peaks.into_iter().reduce(|one, other| Some(one?.max(other?))).flatten();
        bench.peak(&format!("The largest hook in {size} files"), peak, MOST_MEGABYTES);
        bench.peak(&format!("The first copy of {size} files"), Job::succeeding(copy).peak_megabytes(), MOST_MEGABYTES);
    }
}

fn alone(session: &Session, call: Call) -> Job {
    session.job_with("guard", call, &session.payload(call))
}

fn shell(session: &Session, call: Call, command: &str) -> Job {
    let mut payload = session.payload(call);
    (payload["tool_input"], payload["tool_use_id"]) = (json!({ "command": command }), "timed".into());
    session.job_with("guard", call, &payload)
}

fn without_snapshots(mut job: Job, session: &Session) -> Job {
    job.command.env("XDG_CONFIG_HOME", session.scratch.home.join("off"));
    job
}

/// With snapshots off nothing sees a change, so none is left for another case to find.
fn after_a_change(session: &Session, has_snapshots: bool) -> Job {
    if has_snapshots {
        shell(session, Call::Before("Bash"), "make").run();
        session.scratch.write("src/part-0.ts", format!("// {}\n", fastrand::u64(..)));
    }
    shell(session, Call::After("Bash"), "make")
}

/// The lock of the first copy is held, so that none starts and slows the other cases.
fn first_prompt(session: &Session) -> Job {
    thread_local!(static HELD: Cell<Option<File>> = const { Cell::new(None) });
    let state = session.scratch.home.join("fresh");
    let store = state.join("mewkit/snapshots").join(session.scratch.stores()[0].file_name().unwrap());
    let _ = fs::remove_dir_all(&state);
    let copying = fs::create_dir_all(&store).and_then(|()| File::create(store.join("copying"))).unwrap();
    copying.lock().unwrap();
    HELD.set(Some(copying));
    let mut job = alone(session, Call::Prompt);
    job.command.env("XDG_STATE_HOME", state);
    job
}
