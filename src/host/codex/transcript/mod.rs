//! Codex's transcripts: a rollout for each thread.

mod exit_code;
mod meter;
mod rebuild;

use std::{
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

pub use exit_code::exit_code;
pub use meter::reported;
use serde::Deserialize;
use serde_json::Value;

use super::setup::SETUP;
use crate::{
    host::common::transcript::{Header, SubagentCalls, Transcripts, files, rebuild::Rebuild},
    usage::{Family, Line, Meter, Source},
};

/// A file may be listed before its first line is written, and file times are coarse.
const SETTLING: Duration = Duration::from_secs(60);

pub struct Rollouts;

#[derive(Deserialize)]
struct Record {
    #[serde(rename = "type")]
    kind: String,
    payload: Meta,
    timestamp: Option<String>,
}

#[derive(Deserialize)]
struct Meta {
    id: Option<String>,
    session_id: Option<String>,
    parent_thread_id: Option<String>,
    cwd: Option<String>,
}

/// The plan that the last finished turn proposed. No hook is given its text.
pub fn proposed_plan(rollout: &Path) -> Option<String> {
    let last = |kind: &str, at: &str| {
        files::last_in(rollout, &[1 << 20], &format!("\"{kind}\""), |line| {
            let mut record: Value = serde_json::from_slice(line).ok()?;
            (*record.pointer(at)? == kind).then(|| record["payload"].take())
        })
    };
    let (plan, turn) = (last("Plan", "/payload/item/type")?, last("task_complete", "/payload/type")?);
    plan["item"]["text"].as_str().filter(|_| plan["turn_id"] == turn["turn_id"]).map(str::to_owned)
}

impl Transcripts for Rollouts {
    fn header(&self, line: &Line) -> Option<Header> {
        let Record { kind, payload, timestamp } = line.parse()?;
        let started = timestamp.and_then(|time| time.parse().ok());
        let header = Header { directory: payload.cwd, started, ..Header::default() };
        if kind != "session_meta" {
            return matches!(kind.as_str(), "turn_context" | "event_msg" | "response_item").then_some(header);
        }
        let session = payload.session_id.or(payload.parent_thread_id).or(payload.id.clone());
        Some(Header { agent: payload.id.filter(|id| Some(id) != session.as_ref()), session, ..header })
    }

    fn stored(&self) -> Vec<PathBuf> {
        files::below(files::home(&SETUP.user_directory).join("sessions")).files
    }

    fn rebuild(&self) -> Box<dyn Rebuild> {
        Box::<rebuild::Hooks>::default()
    }

    fn subagent_calls(&self) -> SubagentCalls {
        SubagentCalls::WithIdAndOwnTranscript
    }
}

impl Source for Rollouts {
    /// Codex files a rollout under the day that its thread began. Only its first line tells whose it is.
    fn family(&self, transcript: &Path, since: SystemTime) -> Family {
        let session_of = |path: &Path| Header::of(path, self)?.session;
        let Some((session, first_day)) = session_of(transcript).zip(transcript.parent()) else {
            return Family::default();
        };
        let is_number = |path: &Path| path.file_name().and_then(|name| name.to_str()?.parse::<u16>().ok()).is_some();
        let mut days = vec![first_day.to_owned()];
        if let Some(top) = first_day.ancestors().nth(3).filter(|_| first_day.ancestors().take(3).all(is_number)) {
            let not_before = |path: &PathBuf| first_day.starts_with(path) || path.as_path() > first_day;
            let descend = |paths: Vec<PathBuf>, _| {
                paths.iter().flat_map(|path| files::entries(path)).filter(not_before).collect()
            };
            days = (0..3).fold(vec![top.to_owned()], descend);
            days.sort();
        }
        let is_recent = |path: &&PathBuf| files::modified(path) + SETTLING >= since;
        let mut files: Vec<_> = days.iter().filter(is_recent).flat_map(|day| files::entries(day)).collect();
        let is_kin = |path: &Path| session_of(path).as_ref() == Some(&session);
        files.retain(|path| path != transcript && files::is_transcript(path) && is_recent(&path) && is_kin(path));
        Family { files, directories: days.pop().into_iter().collect() }
    }

    fn meter(&self, memory: &Value) -> Box<dyn Meter> {
        Box::new(meter::Tokens::deserialize(memory).unwrap_or_default())
    }
}
