//! `mewkit init`

use std::process::ExitCode;

use serde_json::json;

use super::{
    migrate::{TO_REPLACE, say_kit},
    output::{self, STRONG},
};
use crate::{
    hook::Lane,
    host::{Host, common::registration},
    install,
    migrate::kit,
    pipeline,
    project::{Project, trust},
    scaffold,
};

/// A switch, what it turns on, and how.
const FEATURES: [(&str, &str, &str); 5] = [
    ("MEOWKIT_BUILD_VERIFY", "build checks after edits", "unset MEOWKIT_BUILD_VERIFY"),
    ("MEOWKIT_PRECOMPLETION", "tests before a stop", "unset MEOWKIT_PRECOMPLETION"),
    ("features.costTracking", "the budget", "set features.costTracking to true in the config"),
    ("features.memory", "memory", "set features.memory to true in the config"),
    ("features.gates", "the plan and review gates", "run `mewkit init --gates`"),
];

/// Register mewkit's hooks in this project. Safe to run again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit init --host claude --host codex")]
pub struct Args {
    /// A host to set up; repeat it for more [default: those that the project has settings for, else the first listed]
    #[arg(long = "host", value_name = "HOST", value_delimiter = ',', ignore_case = true)]
    hosts: Vec<Host>,
    /// Also install the workflow kit of instructions, skills and agents, and turn on the gates
    #[arg(long, conflicts_with = "no_gates")]
    workflow: bool,
    /// Turn on the plan gate and the review gate for this project
    #[arg(long, conflicts_with = "no_gates")]
    gates: bool,
    /// Turn off the plan gate and the review gate for this project
    #[arg(long)]
    no_gates: bool,
    /// Register in your own host settings instead, which guards every project and trusts none
    #[arg(long, conflicts_with_all = ["gates", "workflow"])]
    user: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if args.user {
        return super::user::init(&args.hosts, args.dry_run);
    }
    let project = Project::here_in_full()?;
    let chosen: Vec<Host> = Host::all().filter(|host| args.hosts.contains(host)).collect();
    let hosts = if chosen.is_empty() { registration::hosts_in_use(&project.root) } else { chosen };
    let gates = (args.gates || args.workflow || args.no_gates).then_some(!args.no_gates);
    let lines = install::init(&project, &hosts, gates, args.dry_run)?;

    let root = project.root.display();
    let heading = match (lines.is_empty(), args.dry_run) {
        (true, _) => format!("{root} is already set up."),
        (false, true) => format!("Dry run. `mewkit init` would set up {root} with:"),
        (false, false) => format!("Set up {root} with:"),
    };
    output::say_styled(&[(STRONG, &heading)]);
    lines.iter().for_each(|line| output::say(format_args!("  {line}")));
    let project = Project::around(&project.root);
    let kit = args.workflow.then(|| kit::install(&project, &hosts, args.dry_run)).transpose()?;
    let is_whole = kit.is_none_or(|report| say_kit(&report, args.dry_run, TO_REPLACE));
    if !args.dry_run {
        if let Err(error) = trust::grant(&project) {
            output::warn(format_args!("the hooks of `mewkit init --user` will not trust this project: {error:#}"));
        }
        trust::note_handled(&project.root, false);
        adopt_active_plan(&project);
        say_what_is_on(&project);
        say_what_is_next(&hosts);
    }
    for (problem, fix) in install::obstacles(&project, &hosts) {
        output::warn(format_args!("{problem}; {fix}"));
    }
    let older = scaffold::of_another_release(&project);
    if !older.is_empty() {
        output::warn(format_args!(
            "these handlers were ejected from another release, and may misjudge today's events: {}. \
             Save your changes to them, then run `mewkit handlers eject --force NAME`",
            older.join(", ")
        ));
    }
    Ok(if is_whole { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn adopt_active_plan(project: &Project) {
    match pipeline::call_command(project, Lane::Guard, "plan", json!({ "adopt": true })) {
        Ok(answer) => {
            if let Some(path) = answer["path"].as_str() {
                output::say(format_args!("MeowKit's active plan, {path}, stays approved."));
            }
        }
        Err(error) => output::warn(format_args!("MeowKit's active plan was not taken over: {error:#}")),
    }
}

fn say_what_is_on(project: &Project) {
    let (on, off): (Vec<_>, Vec<_>) = FEATURES.into_iter().partition(|(setting, ..)| project.settings.is_on(setting));
    let on = Vec::from_iter(on.iter().map(|(_, feature, _)| *feature));
    output::say(format_args!("\nOn:  {}.", [&["the guards"], &on[..]].concat().join(", ")));
    if project.settings.is_on("features.gates") {
        output::say(
            "     The agent needs your `##approve` of a plan to edit source, and of a review to commit.\n     \
             `##gates off` as a prompt lifts that for a session, and `mewkit init --no-gates` for the project.",
        );
    }
    off.iter().for_each(|(_, feature, how)| output::say(format_args!("Off: {feature}. To turn on, {how}.")));
}

fn say_what_is_next(hosts: &[Host]) {
    output::say_styled(&[(STRONG, "\nNext:")]);
    hosts.iter().for_each(|host| output::say(format_args!("  {}", host.setup().site().advice)));
    output::say("  `mewkit doctor` checks that the guards hold.");
    output::say("  `mewkit handlers new NAME` starts a rule of your own.");
}
