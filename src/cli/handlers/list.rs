//! `mewkit handlers list`

use std::process::ExitCode;

use serde_json::{Value, json};

use crate::{
    cli::output,
    engine::{Entry, Handler, MANIFEST_FILE},
    pipeline,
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
    let project = super::super::trust::told(Project::here()?);
    let mut inventory = pipeline::inspect(&project);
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
            &[kind, "From", "Script", "State", "Events, filters and permissions"],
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

fn describe(handler: &Handler) -> Value {
    let entry = &handler.entry;
    json!({
        "name": entry.name,
        "events": entry.on,
        "tools": entry.tools,
        "paths": entry.paths,
        "origin": entry.origin.to_string(),
        "changed_by": Vec::from_iter(entry.changed_by.iter().map(ToString::to_string)),
        "source": handler.script_from.to_string(),
        "script": handler.project_script,
        "enabled": handler.off_because.is_none(),
        "observe": entry.observe,
        "off_because": handler.off_because,
        "permissions": entry.permissions,
    })
}

/// When an entry fires, and what it may do.
pub fn details(entry: &Entry) -> String {
    let mut details = vec![entry.on.join(", ")];
    details.extend(entry.tools.iter().map(|tools| format!("tools {tools}")));
    details.extend((!entry.paths.is_empty()).then(|| format!("paths {}", entry.paths.join(", "))));
    details.extend(entry.permissions.exec.describe().map(|programs| format!("may run {programs}")));
    details.extend(entry.permissions.write.describe().map(|globs| format!("may write {globs}")));
    details.extend(entry.permissions.rewrite.then(|| "may rewrite calls and output".to_owned()));
    details.join("; ")
}

fn row(handler: &Handler) -> Vec<String> {
    let entry = &handler.entry;
    let (state, details) = match &handler.off_because {
        Some(reason) => ("off", format!("({reason}) {}", details(entry))),
        None => (if entry.observe { "observes" } else { "on" }, details(entry)),
    };
    let layers = Vec::from_iter([&entry.origin].into_iter().chain(&entry.changed_by).map(ToString::to_string));
    vec![entry.name.clone(), layers.join(" + "), handler.script_from.to_string(), state.to_owned(), details]
}
