//! `mewkit handlers diff`

use std::process::ExitCode;

use similar::TextDiff;

use crate::{cli::output, scaffold, text};

/// Compare the project's copy of a built-in handler with the built-in one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit handlers diff loop-detection")]
pub struct Args {
    name: String,
}

pub fn run(Args { name }: Args) -> anyhow::Result<ExitCode> {
    let project = super::owner()?;
    let files = scaffold::files_in_use(&project, &name)?;
    if !project.root.join(&files[0].0).exists() {
        output::say(format_args!("The project has no copy of {name}; `mewkit handlers eject {name}` makes one."));
        return Ok(ExitCode::SUCCESS);
    }
    let mut differences = String::new();
    for (path, built_in) in files {
        if let Some(own) = text::read(&project.root.join(&path))?.map(|own| own.replace("\r\n", "\n")) {
            differences += &TextDiff::from_lines(&built_in, &own).unified_diff().header("built-in", &path).to_string();
        }
    }
    if differences.is_empty() {
        output::say(format_args!("The project's {name} is the same as the built-in one."));
    }
    output::diff(&differences);
    Ok(ExitCode::SUCCESS)
}
