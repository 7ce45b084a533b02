//! `mewkit check` on a large change.

use crate::{
    common::assert_has,
    measure::{Bench, Job, Target},
    session::Session,
};

const FILES: u64 = 1_000;

pub fn many_files(bench: &mut Bench) {
    let session = Session::new();
    let write = |factor: u64| {
        for file in 0..FILES {
            let line = |n: u64| format!("export const f{n} = (x) => x * {};\n", if n < 20 { factor } else { file });
            session.scratch.write(&format!("src/part{}/m{file}.ts", file % 20), String::from_iter((0..200).map(line)));
        }
    };
    Job::succeeding(session.mewkit(&["handlers", "add", "no-console-log"])).run();
    write(1);
    session.scratch.commit_all();
    write(2);
    session.scratch.git(&["add", "src"]);
    let name = "`check --staged` on 1,000 changed files";
    bench.case(name, 5, move || Job {
        check: |output| assert_has(&output.ok(), &["1000 changed files"]),
        ..Job::succeeding(session.mewkit(&["check", "--staged"]))
    });
    bench.row(name, Some(Target::EventsPerSecond { at_least: FILES as f64 / 2.0, events: FILES }));
}
