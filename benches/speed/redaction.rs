//! The guard after a tool, in a project with 100 known values.

use serde_json::json;

use crate::{
    common::assert_has,
    hooks,
    measure::{Bench, Job, Target},
    scaling::prose,
    session::{Call, READING_COMMAND, Session},
};

pub fn after_a_tool(bench: &mut Bench) {
    hooks::floor(bench);
    let mut random = fastrand::Rng::with_seed(1);
    let values = Vec::from_iter((0..100).map(|_| String::from_iter((0..32).map(|_| random.alphanumeric()))));
    let session = Session::with(|scratch| {
        let lines = values.iter().enumerate().map(|(number, value)| format!("SERVICE_{number}_TOKEN={value}\n"));
        scratch.write(".gitignore", ".env\n").write(".env", String::from_iter(lines));
    });
    let mut add = |size: &str, bytes: usize, runs: usize| {
        let name = format!("`guard PostToolUse` redacting {size} with 100 values");
        let (session, stdout) = (session.clone(), prose(0, bytes) + &values[99]);
        bench.case(&name, runs, move || {
            let mut payload = session.payload(Call::After(READING_COMMAND));
            payload["tool_response"] = json!({ "stdout": stdout, "stderr": "" });
            Job {
                check: |output| assert_has(&output.ok(), &["[REDACTED:SERVICE_99_TOKEN]"]),
                ..session.job_with("guard", Call::After(READING_COMMAND), &payload)
            }
        });
        name
    };
    let (usual, small, large) = (add("10 kB", 10_000, 101), add("1 MB", 1_000_000, 11), add("10 MB", 10_000_000, 11));
    bench.row(&usual, Some(Target::Within(4.0, hooks::TRUE.to_owned())));
    bench.row(&small, None);
    bench.row(&large, Some(Target::Within(12.0, small)));
}
