//! The cases, their shuffled run and the table.

use std::{
    io::Write,
    process::Command,
    time::{Duration, Instant},
};

use crate::common::{self, Output};

const SEED: u64 = 1;

/// One process to time. Whatever it took to make this is not timed, and neither is `check`.
pub struct Job {
    pub command: Command,
    /// At most what a pipe holds.
    pub input: String,
    /// Panics unless the process did its work.
    pub check: fn(Output),
}

pub enum Target {
    /// At most this many times the named case.
    Within(f64, String),
    /// At most the second named case, once the first is taken off.
    Adds(String, String),
    /// At least this many times faster than the named case.
    Faster(f64, String),
    EventsPerSecond {
        at_least: f64,
        events: u64,
    },
}

struct Case {
    name: String,
    runs: usize,
    job: Option<Box<dyn Fn() -> Job>>,
    times: Vec<Duration>,
}

#[derive(Default)]
pub struct Bench {
    cases: Vec<Case>,
    rows: Vec<(String, Option<Target>)>,
    /// What was measured, its megabytes unless it was skipped, and the most that it may be.
    peaks: Vec<(String, Option<f64>, f64)>,
}

impl Bench {
    /// Adds a case unless there is one of that name, as groups share their baselines.
    pub fn case(&mut self, name: &str, runs: usize, job: impl Fn() -> Job + 'static) {
        if !self.has(name) {
            self.cases.push(Case { name: name.to_owned(), runs, job: Some(Box::new(job)), times: Vec::new() });
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.cases.iter().any(|case| case.name == name)
    }

    /// A row whose case, or whose target's case, was never added is shown as skipped.
    pub fn row(&mut self, name: &str, target: Option<Target>) {
        if target.is_some() || self.rows.iter().all(|(known, _)| known != name) {
            self.rows.push((name.to_owned(), target));
        }
    }

    pub fn peak(&mut self, name: &str, megabytes: Option<f64>, at_most: f64) {
        self.peaks.push((name.to_owned(), megabytes, at_most));
    }

    pub fn run(mut self) {
        let mut order: Vec<usize> = (0..self.cases.len()).flat_map(|i| vec![i; self.cases[i].runs]).collect();
        fastrand::Rng::with_seed(SEED).shuffle(&mut order);
        for index in order {
            let case = &mut self.cases[index];
            case.times.extend(case.job.as_ref().map(|job| job().run()));
        }
        // Ends the sessions, which check their journals, before any figure is printed.
        self.cases.iter_mut().for_each(|case| case.job = None);
        if !self.rows.is_empty() {
            println!("\n| Case | Median | Ratio | Target | Result |\n| --- | --: | --: | --- | --- |");
        }
        for (name, target) in &self.rows {
            let cells = self.cells(name, target.as_ref()).unwrap_or(" | | | skipped".to_owned());
            println!("| {name} | {cells} |");
        }
        if !self.peaks.is_empty() {
            println!("\n| Peak memory | Resident | Target | Result |\n| --- | --: | --- | --- |");
        }
        for (name, megabytes, at_most) in &self.peaks {
            let (size, result) = megabytes.map_or((String::new(), "skipped"), |megabytes| {
                (format!("{megabytes:.1} MB"), result(megabytes <= *at_most))
            });
            println!("| {name} | {size} | at most {at_most} MB | {result} |");
        }
    }

    fn cells(&self, name: &str, target: Option<&Target>) -> Option<String> {
        let median = self.median(name)?;
        let (ratio, target, met) = match target {
            None => return Some(format!("{median:.2} ms | | |")),
            Some(Target::Within(limit, other)) => {
                let ratio = median / self.median(other)?;
                let other = if name.starts_with(other) { "the same, fresh" } else { other };
                (format!("{ratio:.2}x"), format!("at most {limit}x {other}"), ratio <= *limit)
            }
            Some(Target::Adds(base, other)) => {
                let added = median - self.median(base)?;
                let ratio = added / self.median(other)?;
                (format!("{added:+.2} ms, {ratio:.2}x"), format!("adds at most 1x {other}"), ratio <= 1.0)
            }
            Some(Target::Faster(limit, other)) => {
                let ratio = self.median(other)? / median;
                (format!("{ratio:.1}x faster"), format!("{limit}x faster than {other}"), ratio >= *limit)
            }
            Some(Target::EventsPerSecond { at_least, events }) => {
                let rate = *events as f64 / median * 1000.0;
                (format!("{rate:.0} events/s"), format!("at least {at_least} events/s"), rate >= *at_least)
            }
        };
        Some(format!("{median:.2} ms | {ratio} | {target} | {}", result(met)))
    }

    /// In milliseconds.
    fn median(&self, name: &str) -> Option<f64> {
        let mut times = self.cases.iter().find(|case| case.name == name)?.times.clone();
        times.sort();
        Some(times[times.len() / 2].as_secs_f64() * 1000.0)
    }
}

fn result(met: bool) -> &'static str {
    if met { "met" } else { "**missed**" }
}

impl Job {
    pub fn succeeding(command: Command) -> Job {
        Job { command, input: String::new(), check: |output| drop(output.ok()) }
    }

    pub fn run(mut self) -> Duration {
        let started = Instant::now();
        let mut child = common::start(&mut self.command);
        // A baseline may exit without reading.
        let _ = child.stdin.take().unwrap().write_all(self.input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let elapsed = started.elapsed();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        (self.check)(Output { code: output.status.code().unwrap_or(-1), stdout, stderr });
        elapsed
    }

    /// `None` without GNU time. A child's peak starts at its parent's size, so the parent must be a small program.
    pub fn peak_megabytes(self) -> Option<f64> {
        let time = which::which("gtime").or_else(|_| which::which("time")).ok()?;
        Command::new(&time).arg("--version").output().ok().filter(|output| output.status.success())?;
        let report = tempfile::NamedTempFile::new().unwrap();
        let mut command = Command::new(time);
        command.args(["-f", "%M", "-o"]).arg(report.path());
        command.arg(self.command.get_program()).args(self.command.get_args());
        command.env_clear().envs(self.command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.current_dir(self.command.get_current_dir().unwrap());
        Job { command, ..self }.run();
        let kibibytes: f64 = std::fs::read_to_string(report.path()).unwrap().trim().parse().unwrap();
        Some(kibibytes * 1024.0 / 1e6)
    }
}
