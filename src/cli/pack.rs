//! `mewkit pack`

use std::{env, process::ExitCode};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::{handlers, output};
use crate::{
    install::pack::{self, Offer, Source},
    pipeline,
    project::{
        Project,
        layers::{Layer, Origin},
        packs::{self, LOCK_FILE, PACKS_DIR, Pin},
    },
    scaffold,
};

/// Share handlers between repositories, as vendored and pinned packs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit pack add ../team-rules@v1")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Copy a pack into the project and pin it; again to update it
    #[command(after_help = "Example:\n  mewkit pack add ../team-rules@v1")]
    Add {
        /// A git URL or a directory, and after an @ a branch, tag or commit
        #[arg(value_name = "SOURCE[@REF]")]
        source: String,
        /// Its name in this project, in place of the source's
        #[arg(long)]
        name: Option<String>,
        /// Agree to the permissions and changes that it asks for
        #[arg(long)]
        yes: bool,
    },
    /// List the packs, what each was granted, and whether it is intact
    #[command(after_help = "Example:\n  mewkit pack list --json")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Delete a pack and its pin
    #[command(after_help = "Example:\n  mewkit pack remove team-rules")]
    Remove { name: String },
}

pub fn run(args: Args) -> Result<ExitCode> {
    let project = handlers::owner()?;
    match args.command {
        Command::Add { source, name, yes } => {
            add(&project, &source, name.as_deref(), yes).context("no pack was added")?
        }
        Command::List { json } => list(&project, json)?,
        Command::Remove { name } => {
            pack::remove(&project, &name)?;
            output::say(format_args!("Removed {PACKS_DIR}/{name}."));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn add(project: &Project, source: &str, name: Option<&str>, yes: bool) -> Result<()> {
    let offer = Offer::fetch(project, &Source::parse(source, &env::current_dir()?)?, name)?;
    let Offer { name, pin, .. } = &offer;
    if offer.is_in(project) {
        output::say(format_args!("Pack {name} is up to date."));
        return Ok(());
    }
    output::say(format_args!("Pack {name}, from {}", origin(pin)));
    for entry in &offer.entries {
        let (name, details) = (&entry.name, handlers::details(entry));
        match pin.granted.get(name).filter(|_| entry.origin.is_built_in()) {
            Some(keys) => output::say(format_args!("  changes the built-in {name} by {keys}, to: {details}")),
            None => output::say(format_args!("  adds {name}: {details}")),
        }
    }
    if !pin.granted.is_empty() && !yes {
        let names = Vec::from_iter(pin.granted.keys().map(String::as_str)).join(", ");
        bail!("it needs your consent for {names}. If you agree to the above, run this again with --yes");
    }
    let ignored = offer.install(project)?;
    let verb = if offer.replaces.is_some() { "Updated" } else { "Added" };
    output::say(format_args!("{verb} {PACKS_DIR}/{name}. Commit it together with {LOCK_FILE}."));
    if !ignored.is_empty() {
        output::warn(format_args!(
            "git ignores {}, which other clones need; use `git add --force`",
            ignored.join(", ")
        ));
    }
    let events = Vec::from_iter(offer.entries.iter().filter(|it| it.enabled).flat_map(|it| &it.on).map(String::as_str));
    for (host, events) in scaffold::unregistered(&project.root, &events).unwrap_or_default() {
        output::say(format_args!("{} is not registered for {}: run `mewkit init`.", host.title(), events.join(", ")));
    }
    Ok(())
}

fn origin(pin: &Pin) -> String {
    let commit = pin.commit.as_ref().map(|commit| format!(" (commit {commit:.12})"));
    pin.address() + &commit.unwrap_or_default()
}

fn list(project: &Project, as_json: bool) -> Result<()> {
    let inventory = pipeline::inspect(project);
    let mut all = Vec::new();
    for (name, pin) in packs::read_lock(&project.root)? {
        let mut layer = Layer::new(Origin::Pack(name.clone()), project.root.join(PACKS_DIR).join(&name));
        layer.pin = Some(pin.clone());
        let folder = format!("{}/", layer.origin.folder());
        let faults = inventory.problems.iter().map(String::as_str).filter(|problem| problem.contains(&folder));
        let problems = layer.fault().map_or_else(|| faults.collect(), |fault| vec![fault]);
        let own = inventory.handlers.iter().map(|handler| &handler.entry).filter(|entry| entry.origin == layer.origin);
        let own = Vec::from_iter(own.map(|entry| entry.name.as_str()));
        if !as_json {
            output::say(format_args!("{name}, from {}", origin(&pin)));
            own.iter().for_each(|handler| output::say(format_args!("  adds {handler}")));
            pin.granted.iter().for_each(|(entry, keys)| output::say(format_args!("  granted for {entry}: {keys}")));
            problems.iter().for_each(|problem| output::say(format_args!("  Problem: {problem}")));
        }
        let mut row = serde_json::to_value(&pin)?;
        (row["name"], row["handlers"], row["problems"]) = (json!(name), json!(own), json!(problems));
        all.push(row);
    }
    if all.is_empty() && !as_json {
        output::say("There are no packs. `mewkit pack add SOURCE` adds one.");
    }
    if as_json { output::json(&Value::Array(all)) } else { Ok(()) }
}
