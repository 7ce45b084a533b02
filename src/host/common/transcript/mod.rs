//! Reads the hosts' transcripts: for what a session has used, and for the hook calls that it made.

pub mod files;
mod playback;
pub mod rebuild;
mod relocate;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
pub use files::sessions;
use jiff::Timestamp;
pub use playback::Playback;
pub use rebuild::Hook;
use rebuild::Rebuild;

use crate::{
    hook::{self, Event},
    host::Host,
    project::Project,
    usage::{self, Caller, Charge, Line, Lines, Row, Source},
};

/// A transcript may open with bookkeeping, or with damage.
const LINES_SEARCHED: usize = 1000;

/// All about one host's transcripts. `Source` has what counting tokens needs; the rest is for replays.
pub trait Transcripts: Source {
    /// What a line says about its transcript, if it bears a mark of this host.
    fn header(&self, line: &Line) -> Option<Header>;

    /// The transcripts that the host keeps for this user, of any project.
    fn stored(&self) -> Vec<PathBuf>;

    fn rebuild(&self) -> Box<dyn Rebuild>;

    fn subagent_calls(&self) -> SubagentCalls;
}

/// How a host's payloads show that a subagent made a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SubagentCalls {
    /// They look like the parent's, and no event announces the subagent.
    Unmarked,
    WithId,
    WithIdAndOwnTranscript,
}

/// What the first lines of a transcript say about it.
#[derive(Default)]
pub struct Header {
    pub session: Option<String>,
    /// The subagent that wrote it, if one did.
    pub agent: Option<String>,
    /// Where the session started, or the SHA-256 of that.
    pub directory: Option<String>,
    pub directory_hash: Option<String>,
    pub started: Option<Timestamp>,
}

impl Header {
    pub fn of(path: &Path, transcripts: &dyn Transcripts) -> Option<Header> {
        first_in(path, |line| transcripts.header(line)).ok()?
    }
}

/// Whose transcript `path` is.
fn recognise(path: &Path) -> Result<(Host, &'static dyn Transcripts, Header)> {
    let recognised = |line: &Line| readable().find_map(|(host, its)| Some((host, its, its.header(line)?)));
    if let Some(found) = first_in(path, recognised).with_context(|| format!("cannot read {}", path.display()))? {
        return Ok(found);
    }
    let titles: Vec<_> = readable().map(|(host, _)| host.title()).collect();
    bail!("{} holds no session of {}; name a host's .jsonl transcript", path.display(), titles.join(" or "))
}

fn readable() -> impl Iterator<Item = (Host, &'static dyn Transcripts)> {
    Host::all().filter_map(|host| Some((host, host.transcripts()?)))
}

fn first_in<T>(path: &Path, find: impl Fn(&Line) -> Option<T>) -> Result<Option<T>> {
    let mut lines = Lines::open(path, 0)?;
    for _ in 0..LINES_SEARCHED {
        let Some(line) = lines.next_line()? else { break };
        if let Some(found) = find(&line) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// What the event's session has used so far, subagents included: by its transcripts, or else by its payloads.
pub fn usage(project: &Project, event: &Event) -> Result<Vec<Row>> {
    let session = event.session();
    let Some((source, transcript)) = transcript_of(event) else { return usage::reported::count(project, session) };
    let thorough = ![hook::BEFORE_TOOL, hook::AFTER_TOOL, hook::PROMPT].contains(&event.name.as_str());
    usage::count(
        project,
        &Caller { source, session, transcript: &transcript, agent: event.agent_id.as_deref(), thorough },
    )
}

/// Keeps the counts that a payload reports, unless a transcript has them too.
pub fn keep_reported(project: &Project, event: &Event, charge: &Charge) -> Result<()> {
    if transcript_of(event).is_some() {
        return Ok(());
    }
    usage::reported::add(project, event.session(), charge)
}

fn transcript_of(event: &Event) -> Option<(&'static dyn Transcripts, PathBuf)> {
    Some((Host::named(event.host)?.transcripts()?, event.cwd.join(event.transcript.as_ref()?)))
}
