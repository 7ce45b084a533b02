//! `mewkit replay`

use std::{
    collections::HashMap,
    io::{IsTerminal, Write, stderr, stdout},
    path::{self, Path, PathBuf},
    process::ExitCode,
    sync::Arc,
    time::{Duration, Instant},
};

use anstyle::Style;
use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde_json::json;

use super::output::{self, BAD, CAUTION, FAINT, PLAIN, STRONG};
use crate::{
    hook,
    host::common::transcript,
    project::Project,
    rehearsal::replay::{self, Finding, Moment, Replay, Summary},
    text,
};

const WIDTH: usize = 100;
const INDENT: &str = "          ";
/// How many lines of each text the timeline shows without `--full`.
const LINES_SHOWN: usize = 4;

/// Show what today's guards and handlers would have done in past sessions
///
/// Nothing is written and no program but git is started.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit replay --handler privacy-block")]
pub struct Args {
    /// Transcripts of any host that keeps them [default: this project's latest]
    #[arg(value_name = "TRANSCRIPT")]
    transcripts: Vec<PathBuf>,
    /// Every past session of this project, the oldest first
    #[arg(long, conflicts_with = "transcripts")]
    all: bool,
    /// Show only this handler or guard; may be repeated
    #[arg(long = "handler", value_name = "NAME")]
    handlers: Vec<String>,
    /// Show every text whole, repeats and skips included
    #[arg(long)]
    full: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    let project = Arc::new(super::trust::told(Project::here()?));
    replay::check(&project, &args.handlers)?.into_iter().for_each(output::warn);
    if args.transcripts.is_empty() {
        args.transcripts.extend(transcript::sessions(&project.root).take(if args.all { usize::MAX } else { 1 }));
        args.transcripts.reverse();
        let root = project.root.display();
        ensure!(!args.transcripts.is_empty(), "no host has a transcript for {root}; name one to replay");
    }
    let mut printer: Box<dyn Printer> =
        if args.json { Box::new(Json::default()) } else { Box::new(Timeline::new(&args)) };
    let (mut summary, mut status) = (Summary::new(), ExitCode::SUCCESS);
    for path in &args.transcripts {
        let opened =
            path::absolute(path).map_err(Into::into).and_then(|at| Replay::open(&project, &at, &args.handlers));
        if let Err(error) = opened.and_then(|replay| play(path, replay, &mut summary, &mut *printer)) {
            output::error(format_args!("{error:#}"));
            status = ExitCode::FAILURE;
        }
    }
    printer.summary(&summary);
    Ok(status)
}

fn play(path: &Path, mut replay: Replay, summary: &mut Summary, printer: &mut dyn Printer) -> Result<()> {
    let mut progress = Progress { due: Instant::now() + Duration::from_secs(1), shown: false };
    printer.begin(path, &replay);
    let result = loop {
        match replay.step(summary) {
            Ok(Some(moment)) if moment.findings.is_empty() => {}
            Ok(Some(moment)) => {
                progress.clear();
                printer.moment(&moment);
            }
            ended => break ended.map(drop),
        }
        progress.show(&replay);
    };
    progress.clear();
    printer.end(&replay);
    result
}

/// A line on standard error during a long replay: redrawn in a terminal, else repeated now and then.
struct Progress {
    due: Instant,
    shown: bool,
}

impl Progress {
    fn show(&mut self, replay: &Replay) {
        if Instant::now() < self.due {
            return;
        }
        let percent = (replay.playback.bytes_read * 100 / replay.playback.bytes_in_all.max(1)).min(100);
        let line = format!("replaying: {percent}%, {} events", replay.events);
        self.shown = stderr().is_terminal();
        let _ = if self.shown { write!(stderr(), "\r{line}") } else { writeln!(stderr(), "{line}") };
        self.due = Instant::now() + Duration::from_millis(if self.shown { 100 } else { 5000 });
    }

    fn clear(&mut self) {
        if std::mem::take(&mut self.shown) {
            let _ = write!(stderr(), "\r{:40}\r", "");
        }
    }
}

/// Prints as the replay goes, so that a long session is never held in memory.
trait Printer {
    fn begin(&mut self, path: &Path, replay: &Replay);
    fn moment(&mut self, moment: &Moment);
    fn end(&mut self, replay: &Replay);
    fn summary(&mut self, summary: &Summary);
}

struct Timeline {
    full: bool,
    /// Handlers were named, so even what they say in every session is wanted.
    narrowed: bool,
    started: Option<Timestamp>,
    /// What each script said last in this session.
    last_said: HashMap<String, Vec<Finding>>,
}

impl Printer for Timeline {
    fn begin(&mut self, path: &Path, replay: &Replay) {
        self.last_said.clear();
        self.started = replay.playback.started;
        let started = self.started.map(|time| time.strftime(", %Y-%m-%d %H:%M UTC").to_string()).unwrap_or_default();
        let host = format!(" ({}{started})\n", replay.playback.host.title());
        output::say_styled(&[(STRONG, &path.to_string_lossy()), (PLAIN, &host)]);
    }

    fn moment(&mut self, moment: &Moment) {
        let mut headed = false;
        for said in moment.findings.chunk_by(|a, b| a.handler == b.handler) {
            let repeated =
                self.last_said.insert(said[0].handler.clone(), said.to_vec()).is_some_and(|last| last == said);
            if repeated && said[0].kind == replay::SKIPPED && !self.full {
                continue;
            }
            if !std::mem::replace(&mut headed, true) {
                self.heading(moment);
            }
            let is_briefing = moment.event == hook::SESSION_START && said[0].kind == hook::Kind::Context.name();
            self.findings(said, repeated, is_briefing && !self.narrowed);
        }
    }

    fn end(&mut self, replay: &Replay) {
        let verdict = if self.last_said.is_empty() { ", and nothing to say about any" } else { "" };
        let gap = if self.last_said.is_empty() { "" } else { "\n" };
        let unknown = match replay.playback.unknown_lines {
            0 => String::new(),
            lines => format!("; {} skipped", text::counted(lines as usize, "unknown line")),
        };
        output::say(format_args!("{gap}{} events{verdict}{unknown}\n", replay.events));
    }

    fn summary(&mut self, summary: &Summary) {
        let (mut rows, mut silent) = (Vec::new(), Vec::new());
        for (name, tally) in summary {
            let counts = COLUMNS.map(|(_, kinds)| kinds.iter().map(|kind| tally[kind]).sum::<u64>());
            let cells = counts.map(|count| if count == 0 { "-".to_owned() } else { count.to_string() });
            if counts.iter().all(|count| *count == 0) {
                silent.push(name.as_str());
            } else {
                rows.push([name.clone(), tally[replay::RAN].to_string()].into_iter().chain(cells).collect());
            }
        }
        if !rows.is_empty() {
            output::table(
                &Vec::from_iter(["Handler", "Ran"].into_iter().chain(COLUMNS.map(|(title, _)| title))),
                &rows,
            );
        }
        if !silent.is_empty() {
            wrapped(&format!("Silent: {}", silent.join(", ")), WIDTH).for_each(output::say);
        }
    }
}

impl Timeline {
    fn new(args: &Args) -> Timeline {
        Timeline { full: args.full, narrowed: !args.handlers.is_empty(), started: None, last_said: HashMap::new() }
    }

    fn heading(&self, moment: &Moment) {
        let elapsed = moment.timestamp.zip(self.started).map(|(now, start)| now.duration_since(start).as_secs());
        let time = elapsed.map(|s| format!("{:>2}:{:02}:{:02}  ", s / 3600, s / 60 % 60, s % 60));
        let agent = moment.agent_id.as_ref().map(|agent| format!("[subagent {}]", text::prefix(agent, 13)));
        let subject = moment.subject.as_ref().map(|subject| text::one_line(subject, if self.full { 200 } else { 64 }));
        let details = [&moment.tool, &subject, &agent].into_iter().flatten().flat_map(|detail| [" ", detail]);
        let time = time.as_deref().unwrap_or(INDENT);
        output::say_styled(&[(FAINT, time), (STRONG, &moment.event), (PLAIN, &details.collect::<String>())]);
    }

    /// Prints what one script said. Unless in full, that is its strongest text, if not repeated or routine.
    fn findings(&self, said: &[Finding], repeated: bool, routine: bool) {
        for Finding { handler, kind, text, observed } in &said[..if self.full { said.len() } else { 1 }] {
            let (style, verb) = describe(kind);
            let brief = repeated && !self.full;
            let mark = if *observed { " (observed)" } else { "" };
            let label = format!(" {handler}{mark}{}", if brief { ", as before" } else { "" });
            output::say_styled(&[(PLAIN, INDENT), (style, &verb), (PLAIN, &label)]);
            if brief || (routine && !self.full) {
                continue;
            }
            let is_marker = |line: &str| line.starts_with("@@") && line.ends_with("@@");
            let lines = text.lines().filter(|line| self.full || !(line.trim().is_empty() || is_marker(line)));
            let mut lines = lines.flat_map(|line| wrapped(line, WIDTH - INDENT.len() - 2));
            for line in lines.by_ref().take(if self.full { usize::MAX } else { LINES_SHOWN }) {
                output::say(format_args!("{INDENT}  {line}"));
            }
            if lines.next().is_some() {
                output::say_styled(&[(PLAIN, INDENT), (FAINT, "  (--full shows the rest)")]);
            }
        }
    }
}

/// The summary's columns, and the kinds of finding that each counts.
const COLUMNS: [(&str, &[&str]); 7] = [
    ("Refused", &["block", "halt"]),
    ("Asked", &["ask"]),
    ("Rewrote", &["rewrite", "output"]),
    ("Context", &["context"]),
    ("Notified", &["notify"]),
    ("Skipped", &[replay::SKIPPED]),
    ("Errors", &[replay::ERROR]),
];

fn describe(kind: &str) -> (Style, String) {
    let (style, words) = match kind {
        "halt" => (BAD, "halted by"),
        "block" => (BAD, "blocked by"),
        "ask" => (CAUTION, "asked by"),
        "output" => (CAUTION, "result changed by"),
        "notify" => (CAUTION, "notice from"),
        replay::SKIPPED => (FAINT, "skipped"),
        replay::ERROR => (BAD, "error in"),
        _ => return (CAUTION, format!("{kind} from")),
    };
    (style, words.to_owned())
}

/// `line` broken at spaces into pieces of at most `width` bytes, where it has spaces.
fn wrapped(line: &str, width: usize) -> impl Iterator<Item = &str> {
    let mut rest = Some(line);
    std::iter::from_fn(move || {
        let line = rest?;
        let space = || text::prefix(line, width + 1).rfind(' ').or_else(|| line.find(' '));
        let space = (line.len() > width).then(space).flatten();
        rest = space.map(|space| &line[space + 1..]);
        Some(&line[..space.unwrap_or(line.len())])
    })
}

#[derive(Default)]
struct Json {
    sessions: usize,
    moments: usize,
}

impl Printer for Json {
    fn begin(&mut self, path: &Path, replay: &Replay) {
        let before = if self.sessions == 0 { "{\"sessions\": [" } else { "," };
        let (path, host) = (json!(path.to_string_lossy()), json!(replay.playback.host.name()));
        let session = json!(replay.playback.session);
        emit(&format!(
            "{before}\n {{\"transcript\": {path}, \"host\": {host}, \"session_id\": {session}, \"timeline\": ["
        ));
        (self.sessions, self.moments) = (self.sessions + 1, 0);
    }

    fn moment(&mut self, moment: &Moment) {
        emit(&format!("{}\n  {}", if self.moments == 0 { "" } else { "," }, json!(moment)));
        self.moments += 1;
    }

    fn end(&mut self, replay: &Replay) {
        emit(&format!("\n ], \"events\": {}, \"unknown_lines\": {}}}", replay.events, replay.playback.unknown_lines));
    }

    fn summary(&mut self, summary: &Summary) {
        let before = if self.sessions == 0 { "{\"sessions\": [" } else { "" };
        emit(&format!("{before}\n], \"handlers\": {}}}\n", json!(summary)));
    }
}

/// JSON escapes only the first 32 control characters. A closed pipe is not an error.
fn emit(json: &str) {
    let _ = stdout().write_all(text::printable(json).as_bytes());
}
