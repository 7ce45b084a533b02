//! `mewkit scan`

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use serde::Serialize;

use super::{output, scrub::read_input};
use crate::scan::{self, Finding};

/// Look for prompt injection in text; exits 1 if there is any
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit scan docs/*.md")]
pub struct Args {
    /// The files to read; `-` is standard input
    #[arg(default_value = "-")]
    files: Vec<PathBuf>,
    /// Print the findings as a JSON list
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    file: String,
    #[serde(flatten)]
    finding: Finding,
}

/// Tells a file that could not be read from one with findings.
const UNREADABLE: u8 = 2;

pub fn run(args: Args) -> Result<ExitCode> {
    let (mut rows, mut all_read) = (Vec::new(), true);
    for file in &args.files {
        match read_input(file) {
            Ok(bytes) => {
                let findings = scan::scan(&String::from_utf8_lossy(&bytes));
                rows.extend(findings.into_iter().map(|finding| Row { file: file.display().to_string(), finding }));
            }
            Err(error) => {
                output::error(format_args!("{error:#}"));
                all_read = false;
            }
        }
    }
    if args.json {
        output::json(&rows)?;
    } else {
        for Row { file, finding } in &rows {
            output::say(if file == "-" { finding.to_string() } else { format!("{file}: {finding}") });
        }
    }
    Ok(if all_read { u8::from(!rows.is_empty()) } else { UNREADABLE }.into())
}
