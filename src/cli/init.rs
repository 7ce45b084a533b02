//! `mewkit init`

use std::process::ExitCode;

use super::output::{self, STRONG};
use crate::{
    host::{Host, registration},
    install,
    project::Project,
};

/// Register mewkit's hooks in this project. Safe to run again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit init --host claude --host codex")]
pub struct Args {
    /// A host to set up; repeat it for more [default: those that the project has settings for, else claude]
    #[arg(long = "host", value_name = "HOST", value_delimiter = ',', ignore_case = true)]
    hosts: Vec<Host>,
    /// Turn off the plan gate and the review gate for this project
    #[arg(long)]
    no_gates: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let project = Project::here()?;
    let chosen: Vec<Host> = Host::ALL.into_iter().filter(|host| args.hosts.contains(host)).collect();
    let hosts = if chosen.is_empty() { registration::hosts_in_use(&project.root) } else { chosen };
    let lines = install::init(&project, &hosts, args.no_gates, args.dry_run)?;

    let root = project.root.display();
    let heading = match (lines.is_empty(), args.dry_run) {
        (true, _) => format!("{root} is already set up."),
        (false, true) => format!("Dry run. `mewkit init` would set up {root} with:"),
        (false, false) => format!("Set up {root} with:"),
    };
    output::say_styled(&[(STRONG, &heading)]);
    lines.iter().for_each(|line| output::say(format_args!("  {line}")));
    if !args.dry_run {
        say_what_is_next(&hosts, !args.no_gates && project.settings.is_on("features.gates"));
    }
    for (problem, fix) in install::obstacles(&project, &hosts) {
        output::warn(format_args!("{problem}; {fix}"));
    }
    Ok(ExitCode::SUCCESS)
}

fn say_what_is_next(hosts: &[Host], gates_are_on: bool) {
    output::say(if gates_are_on {
        "\nThe gates are on: the agent needs your `##approve` of a plan to edit source, and of a review to commit.\n\
         For a small fix, type `##gates off` as a prompt. For the whole project, run `mewkit init --no-gates`\n\
         or set features.gates to false in the config."
    } else {
        "\nThe plan gate and the review gate are off (features.gates in the config). Secrets are still guarded."
    });
    output::say_styled(&[(STRONG, "\nNext:")]);
    for host in hosts {
        output::say(match host {
            Host::Claude => "  Start Claude Code in the project's root; from a subdirectory it loads no hooks.",
            Host::Codex => "  Start Codex and trust the project and its hooks; until then it skips them silently.",
            Host::Gemini => "  Start Gemini CLI in the project's root, and trust the folder when it asks.",
        });
    }
    output::say("  `mewkit doctor` checks that the guards hold.");
    output::say("  `mewkit handlers new NAME` starts a rule of your own.");
}
