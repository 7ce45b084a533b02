//! `mewkit doctor`

use std::process::ExitCode;

use serde_json::json;

use super::output::{self, BAD, CAUTION, FAINT, GOOD, PLAIN, STRONG};
use crate::{
    install::doctor::{self, Check, Status},
    project::Project,
};

/// Check that this project is really protected. Exits 1 if a check fails
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit doctor --state")]
pub struct Args {
    /// Also check the memory stores and the state directories
    #[arg(long)]
    state: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let checks = doctor::examine(&doctor::as_guarded(Project::here_in_full()?)?, args.state);
    let count = |status| checks.iter().filter(|check| check.status == status).count();
    let (passed, warned, failed) = (count(Status::Pass), count(Status::Warn), count(Status::Fail));
    if args.json {
        output::json(&json!({ "ok": failed == 0, "checks": checks }))?;
    } else {
        checks.iter().for_each(print);
        output::say(format_args!("\nChecks: {passed} passed, {warned} warned, {failed} failed."));
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn print(check: &Check) {
    let status = match check.status {
        Status::Pass => (GOOD, "PASS  "),
        Status::Warn => (CAUTION, "WARN  "),
        Status::Fail => (BAD, "FAIL  "),
    };
    output::say_styled(&[status, (STRONG, &format!("{:10}", check.name)), (PLAIN, &check.message)]);
    if let Some(fix) = &check.fix {
        output::say_styled(&[(FAINT, &format!("{:16}fix: ", "")), (PLAIN, fix)]);
    }
}
