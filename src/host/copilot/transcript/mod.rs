//! Copilot CLI's transcripts. One file holds a session with all its subagents, whose lines have an `agentId`.

mod meter;
mod rebuild;

use std::{
    cmp::Reverse,
    path::{Path, PathBuf},
    thread,
    time::{Duration, SystemTime},
};

use jiff::Timestamp;
use serde_json::Value;

use super::setup::SETUP;
use crate::{
    host::common::{
        text_at,
        transcript::{Header, SubagentCalls, Transcripts, files, rebuild::Rebuild},
    },
    usage::{Family, Line, Meter, Source},
};

pub const FILE: &str = "events.jsonl";

/// Bytes from the end to search for a line of the current turn.
const WINDOWS: [u64; 2] = [32 << 10, 1 << 20];
/// A session with a running subagent is among the last that were written to.
const MOST_OPEN_SESSIONS: usize = 16;

/// Copilot writes its lines in batches, about twice a second.
const LONGEST_DELAY: Duration = Duration::from_millis(1500);

pub struct Events;

impl Transcripts for Events {
    fn header(&self, line: &Line) -> Option<Header> {
        let record = line.parse_if_holds::<Value>(&["\"session.start\""]).filter(|it| it["type"] == "session.start")?;
        let data = &record["data"];
        Some(Header {
            session: Some(text_at(data, "sessionId")?.to_owned()),
            directory: text_at(&data["context"], "cwd").map(str::to_owned),
            started: text_at(data, "startTime").and_then(|time| time.parse().ok()),
            ..Header::default()
        })
    }

    fn stored(&self) -> Vec<PathBuf> {
        files::entries(&sessions()).map(|session| session.join(FILE)).collect()
    }

    fn rebuild(&self) -> Box<dyn Rebuild> {
        Box::<rebuild::Hooks>::default()
    }

    fn subagent_calls(&self) -> SubagentCalls {
        SubagentCalls::WithId
    }
}

impl Source for Events {
    fn family(&self, _: &Path, _: SystemTime) -> Family {
        Family::default()
    }

    fn meter(&self, _: &Value) -> Box<dyn Meter> {
        Box::new(meter::Tokens)
    }
}

fn sessions() -> PathBuf {
    files::home(&SETUP.user_directory).join("session-state")
}

/// Where a session's transcript is, or will be. Most payloads do not say.
pub fn of(session: &str) -> Option<PathBuf> {
    Some(sessions().join(Path::new(session).file_name()?).join(FILE))
}

/// The session that `parent` is, or of which it is itself a subagent.
pub fn session_of(parent: &str, named: Option<&Path>, payload: &Value) -> String {
    let holder = || {
        let (mut stored, mark) = (Events.stored(), format!("\"agentId\":\"{parent}\""));
        stored.sort_by_cached_key(|file| Reverse(files::modified(file)));
        stored.truncate(MOST_OPEN_SESSIONS);
        let within = |window| stored.iter().find(|file| files::last_in(file, &[window], &mark, |_| Some(())).is_some());
        WINDOWS.into_iter().chain([u64::MAX]).find_map(within).cloned()
    };
    let is_nested = || sessions().is_dir() && !sessions().join(parent).is_dir();
    let file = named.map(Path::to_owned).or_else(|| is_nested().then(|| once_written(payload, |_| holder()))?);
    file.as_deref().and_then(|file| file.parent()?.file_name()?.to_str()).unwrap_or(parent).to_owned()
}

/// Waits until the transcript holds what happened before this payload was sent.
pub fn catch_up(transcript: &Path, payload: &Value) {
    once_written(payload, |sent| (files::modified(transcript) > sent).then_some(()));
}

/// What `find` finds, given the payload's time. It is tried again while lines from before then may be on their way.
fn once_written<T>(payload: &Value, find: impl Fn(SystemTime) -> Option<T>) -> Option<T> {
    let time = &payload["timestamp"];
    let sent = time.as_str().map_or_else(|| Timestamp::from_millisecond(time.as_i64().unwrap_or(0)), str::parse);
    let sent = SystemTime::UNIX_EPOCH + sent.unwrap_or_default().as_duration().unsigned_abs();
    loop {
        let found = find(sent);
        if found.is_some() || !sent.elapsed().is_ok_and(|age| age < LONGEST_DELAY) {
            return found;
        }
        thread::sleep(Duration::from_millis(20));
    }
}

/// The model that an agent last used or was given. No payload names it.
pub fn model(transcript: &Path, agent: Option<&str>) -> Option<String> {
    last(transcript, agent, "odel\":\"", |record| {
        ["model", "newModel", "selectedModel"].into_iter().find_map(|key| text_at(&record["data"], key))
    })
}

pub fn last_message(transcript: &Path, agent: Option<&str>) -> Option<String> {
    last(transcript, agent, "\"assistant.message\"", |record| {
        record["data"]["content"].as_str().filter(|_| record["type"] == "assistant.message")
    })
}

fn last(transcript: &Path, agent: Option<&str>, mark: &str, read: fn(&Value) -> Option<&str>) -> Option<String> {
    files::last_in(transcript, &WINDOWS, mark, |line| {
        let record = serde_json::from_slice::<Value>(line).ok().filter(|record| text_at(record, "agentId") == agent)?;
        read(&record).map(str::to_owned)
    })
}
