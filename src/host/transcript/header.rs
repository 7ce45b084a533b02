//! What the first lines of a transcript say about it.

use std::path::Path;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde::{Deserialize, de::IgnoredAny};

use crate::{host::Host, usage::Lines};

/// Claude Code opens with bookkeeping, and any file may open with damage.
const LINES_SEARCHED: usize = 1000;

pub(super) struct Header {
    pub host: Host,
    pub session: Option<String>,
    /// The subagent that wrote it, if one did.
    pub agent: Option<String>,
    /// Where the session started. Gemini CLI records only a hash of that.
    pub directory: Option<String>,
    pub directory_hash: Option<String>,
    pub started: Option<Timestamp>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    #[serde(rename = "type")]
    record: Option<String>,
    id: Option<IgnoredAny>,
    message: Option<IgnoredAny>,
    payload: Option<CodexMeta>,
    session_id: Option<String>,
    agent_id: Option<String>,
    cwd: Option<String>,
    project_hash: Option<String>,
    kind: Option<String>,
    #[serde(alias = "startTime")]
    timestamp: Option<String>,
}

#[derive(Deserialize)]
struct CodexMeta {
    id: Option<String>,
    session_id: Option<String>,
    parent_thread_id: Option<String>,
    cwd: Option<String>,
}

impl Header {
    pub fn of(path: &Path) -> Result<Header> {
        let cannot_read = || format!("cannot read {}", path.display());
        let mut lines = Lines::open(path, 0).with_context(cannot_read)?;
        for _ in 0..LINES_SEARCHED {
            let Some(line) = lines.next_line().with_context(cannot_read)? else { break };
            if let Some(header) = line.parse().and_then(Header::from_record) {
                return Ok(header);
            }
        }
        bail!(
            "{} holds no session of Claude Code, Codex or Gemini CLI; name a host's .jsonl transcript",
            path.display()
        )
    }

    fn from_record(record: Record) -> Option<Header> {
        let started = record.timestamp.and_then(|time| time.parse().ok());
        let header = |host, session, agent, directory| {
            Some(Header { host, session, agent, directory, directory_hash: record.project_hash.clone(), started })
        };
        match (record.record.as_deref(), record.payload) {
            (Some("session_meta"), Some(CodexMeta { id, session_id, parent_thread_id, cwd })) => {
                let session = session_id.or(parent_thread_id).or(id.clone());
                let agent = id.filter(|id| Some(id) != session.as_ref());
                header(Host::Codex, session, agent, cwd)
            }
            (Some("turn_context" | "event_msg" | "response_item"), Some(meta)) => {
                header(Host::Codex, None, None, meta.cwd)
            }
            (Some("user" | "assistant"), _) if record.message.is_some() => {
                header(Host::Claude, record.session_id, record.agent_id, record.cwd)
            }
            (Some("user" | "gemini"), _) if record.id.is_some() => header(Host::Gemini, None, None, None),
            (None, _) if record.project_hash.is_some() => {
                let agent = record.session_id.clone().filter(|_| record.kind.as_deref() == Some("subagent"));
                header(Host::Gemini, record.session_id, agent, None)
            }
            _ => None,
        }
    }
}
