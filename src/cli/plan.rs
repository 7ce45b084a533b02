//! `mewkit plan`

use std::{env, path::PathBuf, process::ExitCode};

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::output;
use crate::{
    hook::Lane,
    host::Host,
    pipeline,
    project::{
        Project,
        state::{Owner, State},
        worktrees,
    },
    system::paths,
};

/// Approve a plan or its review, or see where the gates stand
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit plan approve && mewkit plan status")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Approve a plan and make it the active one, or approve the active plan's review
    #[command(after_help = "Example:\n  mewkit plan approve tasks/plans/300131-login\n  mewkit plan approve --review")]
    Approve {
        /// The plan's file or directory [default: the newest plan]
        #[arg(conflicts_with = "review")]
        path: Option<PathBuf>,
        /// Approve the active plan's review instead
        #[arg(long)]
        review: bool,
        /// Accept a review whose verdict is WARN
        #[arg(long, requires = "review")]
        ack: bool,
        /// Who approves [default: git's user.email]
        #[arg(long, value_name = "NAME")]
        by: Option<String>,
        /// MeowKit's flag for what now always happens
        #[arg(long, hide = true)]
        activate: bool,
    },
    /// Show the gates, the active plan, its contract and its review
    #[command(after_help = "Example:\n  mewkit plan status --json")]
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

pub fn run(args: Args) -> Result<ExitCode> {
    let here = Project::here()?;
    // A plan that is approved by this command is the plan of every session here.
    let is_for_all = matches!(args.command, Command::Approve { review: false, .. });
    let (session, project) = if is_for_all { None } else { calling_session(&here) }.unzip();
    let ask = |mut request: Value| {
        (request["session_id"], request["checkout"]) = (json!(session), json!(here.root.to_str()));
        pipeline::call_command(project.as_ref().unwrap_or(&here), Lane::Guard, "plan", request)
    };
    match args.command {
        Command::Approve { path, review, ack, by, activate: _ } => {
            // A path that does not exist from here may be from the root, or a plan's name.
            let path = path.map(|path| paths::slashed(&paths::real(&path).unwrap_or(path)));
            let what = if review { "review" } else { "plan" };
            let answer = ask(json!({ "approve": what, "path": path, "by": by, "ack": ack }))?;
            let Some(path) = answer["path"].as_str() else { bail!("{}", text(&answer["problem"])) };
            output::say(match review {
                true => format!("Approved {path}. The code as it is now may be committed and pushed."),
                false => format!("Approved {path}, now the active plan."),
            });
        }
        Command::Status { json: true } => output::json(&ask(json!({}))?)?,
        Command::Status { json: false } => print_status(&ask(json!({}))?),
    }
    Ok(ExitCode::SUCCESS)
}

/// The session whose shell runs this command, and the checkout that it began in, which keeps its state.
/// A host that another one started has the variables of both, so the state that was written last decides.
fn calling_session(here: &Project) -> Option<(String, Project)> {
    let sessions = Host::all().filter_map(|host| env::var(host.facts().session_variable?).ok());
    let in_each_checkout = |session: String| {
        // Of equals the last is taken, so a session that has no state is taken to have begun here.
        let roots = worktrees::linked_roots(&here.main).into_iter().chain([here.main.clone(), here.root.clone()]);
        roots.filter_map(move |root| Some((session.clone(), Project::as_last_seen(&root).ok()?)))
    };
    sessions.filter(|session| !session.is_empty()).flat_map(in_each_checkout).max_by_key(|(session, project)| {
        State::on_disk(project, &Owner { session: Some(session.clone()), lane: Lane::Guard.name() }).modified()
    })
}

fn print_status(status: &Value) {
    let row = |label: &str, line: String| output::say(format_args!("{label:<10}{line}"));
    let (plan, contract, review) = (&status["plan"], &status["contract"], &status["review"]);
    row("Gates", status["off_because"].as_str().map_or("on".to_owned(), |reason| format!("off: {reason}")));
    let (path, again) = (text(&plan["path"]), "run `mewkit plan approve`");
    row(
        "Plan",
        match text(&plan["state"]) {
            "approved" => format!("{path}: approved by {} on {}", text(&plan["approved_by"]), text(&plan["date"])),
            "changed" => format!("{path}: changed since its approval, which is void; {again}"),
            "done" => format!("{path}: done, so its approval has ended; further work needs a new plan"),
            "elsewhere" => format!("{path}: not approved in this checkout; {again}"),
            "unapproved" => format!("{path}: not approved; {again}"),
            _ => return row("Plan", "none in tasks/plans/".to_owned()),
        },
    );
    match text(&contract["state"]) {
        "" => {}
        "missing" => row("Contract", "none for this plan in tasks/contracts/".to_owned()),
        state => row("Contract", format!("{}: {state}", text(&contract["path"]))),
    }
    let found = format!("{} ({})", text(&review["path"]), review["verdict"].as_str().unwrap_or("no verdict line"));
    let again = "run `mewkit plan approve --review`";
    row(
        "Review",
        match text(&review["state"]) {
            "approved" => format!("{found}: approved"),
            "changed" => {
                format!("{found}: the approval is void, since these changed: {}; {again}", text(&review["changed"]))
            }
            "unapproved" => format!("{found}: not approved; {again}"),
            _ if review["path"].is_null() => "none for this plan in tasks/reviews/".to_owned(),
            _ => format!("{found}: cannot be approved"),
        },
    );
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
