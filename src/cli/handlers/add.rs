//! `mewkit handlers add`

use std::process::ExitCode;

use crate::{cli::output, scaffold};

/// Install a shipped example with its test and entry, or list them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit handlers add no-force-push")]
pub struct Args {
    name: Option<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.name {
        Some(name) => scaffold::add_example(&super::owner()?, &name)?.iter().for_each(output::say),
        None => {
            let rows = scaffold::examples().map(|it| vec![it.name.to_owned(), it.summary().to_owned()]);
            output::table(&["NAME", "WHAT IT DOES"], &Vec::from_iter(rows));
        }
    }
    Ok(ExitCode::SUCCESS)
}
