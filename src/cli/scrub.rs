//! `mewkit scrub`

use std::{
    fs,
    io::{self, ErrorKind, Read, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result};

use super::output;
use crate::{project::Project, scrub::Scrubber};

/// Print text with its secrets redacted, and otherwise byte for byte
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit scrub build.log > shareable.log")]
pub struct Args {
    /// The files to read; `-` is standard input. They are not changed
    #[arg(default_value = "-")]
    files: Vec<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let settings = Project::here()?.settings;
    // A config file that could not be used may hold patterns.
    settings.problems.iter().for_each(output::warn);
    let scrubber = Scrubber::for_settings(&settings)?;
    let mut code = ExitCode::SUCCESS;
    for file in &args.files {
        match read_input(file) {
            Ok(text) => print(&scrubber.scrub_bytes(&text))?,
            Err(error) => {
                output::error(format_args!("{error:#}"));
                code = ExitCode::FAILURE;
            }
        }
    }
    Ok(code)
}

/// The bytes of a file, or of standard input for `-`.
pub fn read_input(file: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let name = if file == "-" { "standard input".into() } else { file.to_string_lossy() };
    let read = if file == "-" { io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { fs::read(file) };
    let bytes = read.with_context(|| format!("cannot read {name}"))?;
    // No rule would match, and the text would pass for clean.
    let is_utf16 = matches!(bytes[..], [0xff, 0xfe, 1..128, 0, ..] | [0xfe, 0xff, 0, 1..128, ..]);
    anyhow::ensure!(!is_utf16, "{name} is UTF-16 text; save it as UTF-8");
    Ok(bytes)
}

fn print(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write the output"),
        _ => Ok(()),
    }
}
