//! Qwen Code's transcripts.

mod meter;
mod rebuild;

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use super::setup::SETUP;
use crate::{
    host::common::transcript::{Header, SubagentCalls, Transcripts, files, rebuild::Rebuild},
    usage::{Family, Line, Meter, Source},
};

/// Bytes from the end to search for a response, which holds whatever its tool calls write.
const WINDOWS: [u64; 2] = [16 << 10, 512 << 10];

pub struct Chats;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    message: Message,
    model: Option<String>,
    session_id: Option<String>,
    agent_id: Option<String>,
    cwd: Option<String>,
    timestamp: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    #[serde(rename = "parts")]
    _parts: IgnoredAny,
}

impl Transcripts for Chats {
    fn header(&self, line: &Line) -> Option<Header> {
        let Record { message: _mark, session_id, agent_id: agent, cwd: directory, timestamp, .. } = line.parse()?;
        let started = timestamp.and_then(|time| time.parse().ok());
        Some(Header { session: Some(session_id?), agent, directory, directory_hash: None, started })
    }

    fn stored(&self) -> Vec<PathBuf> {
        let projects = files::entries(&files::home(&SETUP.user_directory).join("projects"));
        projects.flat_map(|project| files::entries(&project.join("chats"))).collect()
    }

    fn rebuild(&self) -> Box<dyn Rebuild> {
        Box::<rebuild::Hooks>::default()
    }

    fn subagent_calls(&self) -> SubagentCalls {
        SubagentCalls::WithId
    }
}

impl Source for Chats {
    fn family(&self, transcript: &Path, _: SystemTime) -> Family {
        let place = transcript.parent().zip(transcript.file_stem());
        place.map(|(chats, session)| files::below(chats.with_file_name("subagents").join(session))).unwrap_or_default()
    }

    fn meter(&self, _: &Value) -> Box<dyn Meter> {
        Box::new(meter::Tokens)
    }
}

/// The model of the latest response. Qwen Code names one only when a session starts.
pub fn model(transcript: &Path) -> Option<String> {
    files::last_in(transcript, &WINDOWS, "\"model\":", |line| serde_json::from_slice::<Record>(line).ok()?.model)
}
