//! `mewkit statusline`

use std::{
    io::{IsTerminal, stdin},
    path::Path,
    process::ExitCode,
};

use serde_json::{Value, json};

use super::output;
use crate::{
    hook::Lane,
    host::common::{payload, transcript::files},
    journal, pipeline,
    project::Project,
};

/// Each with the lane whose state it is in.
const PARTS: [(&str, Lane); 3] = [("cost", Lane::Run), ("gates", Lane::Guard), ("work", Lane::Run)];

/// Print one line for a status bar: cost against the cap, the gates, and whether the work is verified
///
/// The session is the one that JSON on standard input names, or else this project's latest.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo '{\"session_id\": \"s1\"}' | mewkit statusline")]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<ExitCode> {
    let given = if stdin().is_terminal() { Value::Null } else { payload::read(stdin().lock()).unwrap_or_default() };
    let project = match given["workspace"]["project_dir"].as_str().or(given["cwd"].as_str()) {
        Some(directory) => Project::as_last_seen(Path::new(directory))?,
        None => Project::here()?,
    };
    let session = given["session_id"].as_str().map(str::to_owned).or_else(|| latest_session(&project));
    let mut parts = Vec::new();
    for (part, lane) in PARTS {
        let request = json!({ "part": part, "session_id": session });
        parts.extend(pipeline::call_command(&project, lane, "statusline", request)?.as_str().map(str::to_owned));
    }
    output::say(parts.join(" | "));
    Ok(ExitCode::SUCCESS)
}

fn latest_session(project: &Project) -> Option<String> {
    let session = |line: &[u8]| serde_json::from_slice::<journal::Line>(line).ok()?.session;
    journal::files(project).iter().rev().find_map(|file| files::last_in(file, &[64 << 10], "\"session\"", session))
}
