//! `mewkit mask`

use std::{
    env,
    fs::OpenOptions,
    io::{self, Read, Seek, Write},
    panic,
    path::PathBuf,
    process::ExitCode,
};

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::{
    hook::{self, Lane},
    host::Host,
    journal,
    pipeline::redact,
    project::Project,
    scrub::known::{self, Origin},
    system::native,
};

const LARGEST: u64 = 256 << 20;

/// Redact, in place, the file that standard output goes to (the host's shell calls this)
#[derive(clap::Args)]
pub struct Args {
    /// The project's root
    root: PathBuf,
    /// Load nothing of the project's own
    #[arg(long)]
    untrusted: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let path = native::path_of(io::stdout())?;
    ensure!(path.is_file(), "standard output is not a file");
    let mut file = OpenOptions::new().read(true).write(true).open(path)?;
    let mut output = Vec::new();
    Read::take(&file, LARGEST + 1).read_to_end(&mut output)?;
    if output.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    let redacted = panic::catch_unwind(|| {
        ensure!(output.len() as u64 <= LARGEST, "it is larger than {} MiB", LARGEST >> 20);
        let root = std::path::absolute(&args.root)?;
        let project = if args.untrusted { Project::untrusted(&root)? } else { Project::around(&root) };
        let origin = Origin { checkout: &project.root, files: &[], input: &Value::Null };
        let hits = redact::load(&project)?.find(&[&output], origin).remove(0);
        if hits.is_empty() {
            return Ok(None);
        }
        let _ = journal::append(&project, redaction_line());
        Ok(Some(known::mask(&output, &hits)))
    });
    let replacement = match redact::unless_panicked(redacted) {
        Ok(None) => return Ok(ExitCode::SUCCESS),
        Ok(Some(mut masked)) => {
            // A process that was left running may have written more.
            file.read_to_end(&mut masked)?;
            masked
        }
        Err(error) => redact::withheld(&error).into_bytes(),
    };
    file.rewind()?;
    file.write_all(&replacement)?;
    file.set_len(replacement.len() as u64)?;
    Ok(ExitCode::SUCCESS)
}

/// The hook after the command sees only markers, so it cannot record this.
fn redaction_line() -> journal::Line {
    let host = Host::USUAL.facts();
    journal::Line {
        host: host.name.to_owned(),
        session: host.session_variable.and_then(|name| env::var(name).ok()),
        tool: Some("Bash".to_owned()),
        redacted: true,
        ..journal::Line::now(Lane::Guard.name(), hook::AFTER_TOOL)
    }
}
