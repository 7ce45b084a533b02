//! `mewkit log`

use std::{io::Write, process::ExitCode, thread, time::Duration};

use anyhow::Result;

use super::output::{self, BAD, CAUTION, FAINT, PLAIN, STRONG};
use crate::{
    journal::{Line, Reader, Run},
    project::Project,
    text,
};

/// Show recent decisions and their reasons
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit log --follow")]
pub struct Args {
    /// Keep printing calls as they happen
    #[arg(long, short)]
    follow: bool,
    /// Only the session whose id starts with this
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Also the calls at which nothing was said
    #[arg(long)]
    all: bool,
    /// How many calls to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = 50)]
    last: usize,
    /// Print one JSON object a line, for every call
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut reader = Reader::new(&super::memory::gathered(Project::here()?));
    let in_session =
        |line: &Line| args.session.as_ref().is_none_or(|id| line.session.iter().any(|s| s.starts_with(id)));
    let eventful = |line: &Line| line.error.is_some() || line.redacted || line.handlers.iter().any(has_news);
    let wanted = |line: &Line| in_session(line) && (args.all || args.json || eventful(line));

    let mut lines: Vec<Line> = reader.new_lines().into_iter().filter(wanted).collect();
    lines.drain(..lines.len().saturating_sub(args.last));
    if lines.is_empty() && !args.json && !args.follow {
        output::say("Nothing has been blocked, asked or said yet. `mewkit log --all` also shows quiet calls.");
    }
    loop {
        for line in &lines {
            if !args.json {
                print(line);
            } else if writeln!(std::io::stdout(), "{}", serde_json::to_string(line)?).is_err() {
                return Ok(ExitCode::SUCCESS);
            }
        }
        if !args.follow {
            return Ok(ExitCode::SUCCESS);
        }
        thread::sleep(Duration::from_millis(200));
        lines = reader.new_lines().into_iter().filter(wanted).collect();
    }
}

fn has_news(run: &Run) -> bool {
    run.verdict.is_some() || run.allowed || run.error.is_some() || !run.log.is_empty()
}

fn print(line: &Line) {
    let local = line.time.parse::<jiff::Timestamp>().map(|time| time.to_zoned_datetime(jiff::tz::TimeZone::system()));
    let time = local.map_or(line.time.clone(), |time| time.strftime("%m-%d %H:%M:%S").to_string());
    let session = text::prefix(line.session.as_deref().unwrap_or("-"), 8);
    let subject = [line.tool.as_deref(), line.target.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(" ");
    output::say_styled(&[
        (FAINT, &format!("{time} {session} ")),
        (STRONG, &line.event),
        (PLAIN, " "),
        (PLAIN, &subject),
    ]);
    let detail = |style, kind: &str, name: &str, text: &str| {
        let text = if text.is_empty() { String::new() } else { format!(": {text}") };
        output::say_styled(&[(style, &format!("  {kind:<8}")), (PLAIN, name), (PLAIN, &text)]);
    };
    if let Some(error) = &line.error {
        detail(BAD, line.decision.as_deref().unwrap_or("error"), &line.lane, error);
    }
    if line.redacted {
        detail(CAUTION, "output", "redaction", "secrets were taken out of the result");
    }
    for run in &line.handlers {
        if let Some(verdict) = &run.verdict {
            let style = if matches!(verdict.as_str(), "block" | "halt") { BAD } else { CAUTION };
            let size = run.model_bytes.map(|bytes| format!("{bytes} bytes for the model"));
            let (style, name) =
                if run.observed { (FAINT, format!("{} (observed)", run.name)) } else { (style, run.name.clone()) };
            detail(style, verdict, &name, run.reason.as_deref().or(size.as_deref()).unwrap_or_default());
        }
        if run.allowed {
            detail(CAUTION, "allowed", &run.name, "its refusal was lifted by ##allow");
        }
        run.error.iter().for_each(|error| detail(BAD, "error", &run.name, error));
        run.log.iter().for_each(|text| detail(FAINT, "print", &run.name, text));
    }
}
