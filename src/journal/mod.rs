//! One short scrubbed line for each hook call. It holds reasons and log lines, never file contents or prompts.

pub mod audit;
pub mod report;

use std::{
    fs::{File, OpenOptions},
    io::{BufRead, BufReader, ErrorKind, Seek, SeekFrom, Write},
    path::PathBuf,
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{project::Project, scrub::Scrubber, system, text};

/// At this size the journal becomes the previous one, and the one before that goes.
const LARGEST: u64 = 4 << 20;
const TEXT_BYTES: usize = 300;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Line {
    pub time: String,
    pub lane: String,
    pub host: String,
    pub event: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// What the host was told to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<String>,
    /// Secrets were taken out of the result.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub redacted: bool,
    /// From reading the payload to the reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub micros: Option<u64>,
    /// Why the call itself could not be handled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub handlers: Vec<Run>,
}

impl Line {
    pub fn now(lane: &str, event: &str) -> Line {
        let time = format!("{:.3}", jiff::Timestamp::now());
        Line { time, lane: lane.to_owned(), event: event.to_owned(), ..Line::default() }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub name: String,
    pub micros: u64,
    /// It only observes, so its verdict went no further.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub observed: bool,
    /// `##allow` lifted its refusal.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub allowed: bool,
    /// The strongest thing that it said: `halt`, `block`, `ask`, `context` or `notify`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How much text it gave the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_bytes: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<String>,
}

/// Scrubs and shortens the line's texts, and appends it. One write to a file opened for appending needs no lock.
pub fn append(project: &Project, mut line: Line) -> Result<()> {
    let runs = line.handlers.iter_mut().flat_map(|run| run.reason.iter_mut().chain(&mut run.error).chain(&mut run.log));
    let mut texts = runs.chain(&mut line.target).chain(&mut line.error).peekable();
    if texts.peek().is_some() {
        let scrubber = Scrubber::for_settings(&project.settings).unwrap_or_default();
        // Scrubbed before it is cut short, since half a secret is no longer recognised.
        texts.for_each(|whole| *whole = text::one_line(&scrubber.scrub(text::prefix(whole, 16 << 10)), TEXT_BYTES));
    }
    for name in [&mut line.session, &mut line.agent, &mut line.tool].into_iter().flatten().chain([&mut line.event]) {
        name.truncate(text::prefix(name, 128).len());
    }
    let [previous, current] = files(project);
    let open = || OpenOptions::new().append(true).create(true).open(&current);
    let mut file = match open() {
        Err(error) if error.kind() == ErrorKind::NotFound => project.create_data_dir("telemetry").map(|_| open())??,
        opened => opened?,
    };
    file.write_all((serde_json::to_string(&line)? + "\n").as_bytes())?;
    if file.stream_position()? > LARGEST {
        let _lock = project.lock("journal")?;
        if current.metadata()?.len() > LARGEST {
            system::rename(&current, &previous)?;
        }
    }
    Ok(())
}

/// The older first.
pub fn files(project: &Project) -> [PathBuf; 2] {
    ["telemetry/journal.1.jsonl", "telemetry/journal.jsonl"].map(|path| project.data(path))
}

/// Reads the journal from its oldest line, and then whatever is added to it.
pub struct Reader {
    files: [PathBuf; 2],
    /// How far the current file has been read; `None` before the previous one has been.
    offset: Option<u64>,
}

impl Reader {
    pub fn new(project: &Project) -> Reader {
        Reader { files: files(project), offset: None }
    }

    /// The lines since the last call. Those that do not parse are passed over.
    pub fn new_lines(&mut self) -> Vec<Line> {
        let [previous, current] = &self.files;
        let mut lines: Vec<Line> = Vec::new();
        let length = current.metadata().map_or(0, |metadata| metadata.len());
        let start = self.offset.filter(|offset| *offset <= length).unwrap_or_else(|| {
            read_from(previous, self.offset.unwrap_or(0), &mut lines);
            0
        });
        self.offset = Some(read_from(current, start, &mut lines));
        // A worktree's lines may have been merged in late.
        lines.sort_by(|a, b| a.time.cmp(&b.time));
        lines
    }
}

/// Returns the offset after the last whole line.
fn read_from(path: &PathBuf, mut offset: u64, lines: &mut Vec<Line>) -> u64 {
    let Ok(mut file) = File::open(path).map(BufReader::new) else { return offset };
    let (mut bytes, found) = (Vec::new(), file.seek(SeekFrom::Start(offset)).is_ok());
    while found && file.read_until(b'\n', &mut bytes).is_ok() && bytes.ends_with(b"\n") {
        offset += bytes.len() as u64;
        lines.extend(serde_json::from_slice(&bytes).ok());
        bytes.clear();
    }
    offset
}
