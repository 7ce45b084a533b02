//! Claude Code's transcripts.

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

pub struct Sessions;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    #[serde(rename = "type")]
    kind: String,
    message: Message,
    session_id: Option<String>,
    agent_id: Option<String>,
    cwd: Option<String>,
    timestamp: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    content: Option<IgnoredAny>,
    usage: Option<IgnoredAny>,
}

impl Transcripts for Sessions {
    fn header(&self, line: &Line) -> Option<Header> {
        let Record { kind, message, session_id: session, agent_id: agent, cwd: directory, timestamp } = line.parse()?;
        let is_ours = matches!(kind.as_str(), "user" | "assistant") && message.content.or(message.usage).is_some();
        let started = timestamp.and_then(|time| time.parse().ok());
        is_ours.then_some(Header { session, agent, directory, directory_hash: None, started })
    }

    fn stored(&self) -> Vec<PathBuf> {
        let projects = files::entries(&files::home(&SETUP.user_directory).join("projects"));
        projects.flat_map(|project| files::entries(&project)).collect()
    }

    fn rebuild(&self) -> Box<dyn Rebuild> {
        Box::<rebuild::Hooks>::default()
    }

    fn subagent_calls(&self) -> SubagentCalls {
        SubagentCalls::WithId
    }
}

impl Source for Sessions {
    fn family(&self, transcript: &Path, _: SystemTime) -> Family {
        files::below(transcript.with_extension("").join("subagents"))
    }

    fn meter(&self, _: &Value) -> Box<dyn Meter> {
        Box::new(meter::Tokens)
    }
}
