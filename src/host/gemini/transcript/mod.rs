//! Gemini CLI's transcripts.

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

/// Bytes from the end to search for a response. It is among the last lines, but holds whatever its tool calls write.
const WINDOWS: [u64; 2] = [16 << 10, 512 << 10];

pub struct Chats;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    #[serde(rename = "type")]
    author: Option<String>,
    id: Option<IgnoredAny>,
    model: Option<String>,
    session_id: Option<String>,
    project_hash: Option<String>,
    kind: Option<String>,
    #[serde(alias = "startTime")]
    timestamp: Option<String>,
}

impl Transcripts for Chats {
    fn header(&self, line: &Line) -> Option<Header> {
        let Record { author, id, session_id, project_hash, kind, timestamp, .. } = line.parse()?;
        let header = Header { started: timestamp.and_then(|time| time.parse().ok()), ..Header::default() };
        if let Some(author) = author {
            return (id.is_some() && matches!(author.as_str(), "user" | "gemini")).then_some(header);
        }
        let agent = session_id.clone().filter(|_| kind.as_deref() == Some("subagent"));
        Some(Header { session: session_id, agent, directory_hash: Some(project_hash?), ..header })
    }

    fn stored(&self) -> Vec<PathBuf> {
        let projects = files::entries(&files::home(&SETUP.user_directory).join("tmp"));
        projects.flat_map(|project| files::entries(&project.join("chats"))).collect()
    }

    fn rebuild(&self) -> Box<dyn Rebuild> {
        Box::<rebuild::Hooks>::default()
    }

    fn subagent_calls(&self) -> SubagentCalls {
        SubagentCalls::Unmarked
    }
}

impl Source for Chats {
    fn family(&self, transcript: &Path, _: SystemTime) -> Family {
        let session = Header::of(transcript, self).and_then(|header| header.session);
        let directory = session.and_then(|session| Some(transcript.with_file_name(Path::new(&session).file_name()?)));
        directory.map(files::below).unwrap_or_default()
    }

    fn meter(&self, _: &Value) -> Box<dyn Meter> {
        Box::new(meter::Tokens)
    }
}

/// The model of the latest response. Gemini CLI names none in the hooks that mewkit registers.
pub fn model(transcript: &Path) -> Option<String> {
    let named = |line: &[u8]| serde_json::from_slice::<Record>(line).ok()?.model.filter(|model| !model.is_empty());
    files::last_in(transcript, &WINDOWS, "\"model\"", named)
}
