//! `mewkit handlers list`

use std::process::ExitCode;

use serde_json::{Value, json};

use crate::{
    cli::output,
    engine::{self, Handler, MANIFEST_FILE},
    project::Project,
    scaffold,
};

/// List the handlers and guards: when each fires, whether it is on, and what it may do
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit handlers list --json")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let project = Project::here()?;
    let mut inventory = engine::inspect(&project);
    let running = inventory.handlers.iter().filter(|handler| handler.off_because.is_none());
    let events: Vec<&str> = running.flat_map(|handler| &handler.entry.on).map(String::as_str).collect();
    let unregistered = scaffold::unregistered(&project.root, &events).unwrap_or_else(|error| {
        inventory.problems.push(format!("{error:#}"));
        Vec::new()
    });
    inventory.problems.extend(project.settings.problems.iter().cloned());

    if args.json {
        let by_host = unregistered.iter().map(|(host, events)| json!({ "host": host.name(), "events": events }));
        output::json(&json!({
            "handlers": inventory.handlers.iter().map(describe).collect::<Vec<_>>(),
            "guards": inventory.guards.iter().map(describe).collect::<Vec<_>>(),
            "unlisted_scripts": inventory.unlisted,
            "unregistered_events": by_host.collect::<Vec<_>>(),
            "problems": inventory.problems,
        }))?;
        return Ok(ExitCode::SUCCESS);
    }
    for (kind, handlers) in [("Handler", &inventory.handlers), ("Guard", &inventory.guards)] {
        output::table(
            &[kind, "Script", "State", "Events, filters and permissions"],
            &handlers.iter().map(row).collect::<Vec<_>>(),
        );
        output::say("");
    }
    inventory.problems.iter().for_each(|problem| output::say(format_args!("Problem: {problem}")));
    for script in &inventory.unlisted {
        output::say(format_args!("{script} is not in the manifest, so it never runs: list it in {MANIFEST_FILE}."));
    }
    for (host, events) in unregistered {
        output::say(format_args!("{} is not registered for {}: run `mewkit init`.", host.title(), events.join(", ")));
    }
    Ok(ExitCode::SUCCESS)
}

fn source(handler: &Handler) -> &'static str {
    if handler.project_script.is_some() { "project" } else { "built-in" }
}

fn describe(handler: &Handler) -> Value {
    let entry = &handler.entry;
    json!({
        "name": entry.name,
        "events": entry.on,
        "tools": entry.tools,
        "paths": entry.paths,
        "source": source(handler),
        "script": handler.project_script,
        "enabled": handler.off_because.is_none(),
        "off_because": handler.off_because,
        "permissions": entry.permissions,
    })
}

fn row(handler: &Handler) -> Vec<String> {
    let entry = &handler.entry;
    let mut details = vec![entry.on.join(", ")];
    details.extend(entry.tools.iter().map(|tools| format!("tools {tools}")));
    details.extend((!entry.paths.is_empty()).then(|| format!("paths {}", entry.paths.join(", "))));
    details.extend(entry.permissions.exec.describe().map(|programs| format!("may run {programs}")));
    details.extend(entry.permissions.write.describe().map(|globs| format!("may write {globs}")));
    let (state, details) = match &handler.off_because {
        Some(reason) => ("off", format!("({reason}) {}", details.join("; "))),
        None => ("on", details.join("; ")),
    };
    vec![entry.name.clone(), source(handler).to_owned(), state.to_owned(), details]
}
