//! Programs that run one after the other under one deadline, in the hook's process or in a detached one.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    process::Command,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::system::process::{self, Finished, Limits};

const OUTPUT_BYTES: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
pub struct Batch {
    /// Each begins with its program's path.
    pub commands: Vec<Vec<String>>,
    pub cwd: PathBuf,
    pub env: BTreeMap<String, String>,
    pub stdin: Option<String>,
    pub timeout: Duration,
    /// The starter's own mark, which comes back with the outcome.
    pub tag: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub tag: Option<String>,
    pub seconds: f64,
    /// They end with the first that timed out.
    pub runs: Vec<Run>,
    /// Why the next one did not start.
    pub problem: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    code: Option<i32>,
    stdout: String,
    stderr: String,
    timed_out: bool,
    truncated: bool,
}

impl Batch {
    pub fn run(&self) -> Outcome {
        self.run_by(|argv, timeout| {
            let started = Instant::now();
            Ok((self.run_one(argv, timeout)?, started.elapsed()))
        })
    }

    /// `run` gets a command and the time that is left, and also says how long it took.
    pub(super) fn run_by(&self, run: impl Fn(&[String], Duration) -> Result<(Finished, Duration)>) -> Outcome {
        let (mut outcome, mut spent) = (Outcome { tag: self.tag.clone(), ..Outcome::default() }, Duration::ZERO);
        for argv in &self.commands {
            match run(argv, self.timeout.saturating_sub(spent)) {
                Ok((Finished { code, stdout, stderr, timed_out, truncated }, took)) => {
                    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
                    outcome.runs.push(Run { code, stdout, stderr, timed_out, truncated });
                    spent += took;
                }
                Err(error) => outcome.problem = Some(format!("{error:#}")),
            }
            if outcome.problem.is_some() || outcome.runs.iter().any(|run| run.timed_out) {
                break;
            }
        }
        Outcome { seconds: spent.as_secs_f64(), ..outcome }
    }

    pub(super) fn run_one(&self, argv: &[String], timeout: Duration) -> Result<Finished> {
        let (program, arguments) = argv.split_first().context("the list names no program")?;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.cwd).envs(&self.env);
        let (input, limits) =
            (self.stdin.clone().map(String::into_bytes), Limits { timeout, output_bytes: OUTPUT_BYTES });
        process::run(command, input, &limits).with_context(|| format!("cannot run {program}"))
    }
}
