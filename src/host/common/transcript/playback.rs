//! Plays a past session back as the hook calls that its host would make, with its subagents' calls in between.

use std::{
    cmp::Reverse,
    io,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    Header, SubagentCalls, Transcripts,
    rebuild::{Hook, Rebuild, Step, Steps},
    recognise,
    relocate::Relocation,
};
use crate::{
    hook,
    host::{Host, common::payload},
    usage::{Lines, Meter, Row, Tally},
};

/// How many steps after a call its result is looked for. A call that never ran has none.
const MOST_AHEAD: usize = 64;

pub struct Playback {
    pub host: Host,
    pub session: String,
    pub started: Option<Timestamp>,
    /// Lines that were damaged or of no known kind.
    pub unknown_lines: u64,
    pub bytes_read: u64,
    pub bytes_in_all: u64,
    transcripts: &'static dyn Transcripts,
    transcript: PathBuf,
    relocation: Relocation,
    tally: Tally,
    /// The session's own transcript, then those of the subagents that have started and not ended.
    playing: Vec<Track>,
    /// Which of those the last call given out came from.
    current: usize,
    /// Subagents' transcripts, the next to start last.
    waiting: Vec<(PathBuf, Header)>,
    last_time: Option<Timestamp>,
    ended: bool,
}

/// One transcript being read.
struct Track {
    path: PathBuf,
    agent: Option<String>,
    /// `None` once it is read to the end.
    lines: Option<Lines>,
    meter: Box<dyn Meter>,
    rebuild: Box<dyn Rebuild>,
    steps: Steps,
}

impl Playback {
    /// Paths under the directory where the session ran come out as paths under `root`.
    pub fn open(transcript: &Path, root: &Path) -> Result<Playback> {
        let (host, transcripts, header) = recognise(transcript)?;
        let family = if header.agent.is_none() { transcripts.family(transcript, UNIX_EPOCH).files } else { Vec::new() };
        let with_header = |path: PathBuf| Header::of(&path, transcripts).map(|header| (path, header));
        let mut waiting: Vec<_> = family.into_iter().filter_map(with_header).collect();
        waiting.sort_by_cached_key(|(path, header)| Reverse((header.started.unwrap_or(Timestamp::MAX), path.clone())));
        let size = |path: &Path| path.metadata().map_or(0, |metadata| metadata.len());
        let stem = transcript.file_stem().unwrap_or_default().to_string_lossy();
        Ok(Playback {
            host,
            session: header.session.clone().unwrap_or_else(|| stem.into_owned()),
            started: header.started,
            unknown_lines: 0,
            bytes_read: 0,
            bytes_in_all: size(transcript) + waiting.iter().map(|(path, _)| size(path)).sum::<u64>(),
            transcripts,
            transcript: transcript.to_owned(),
            relocation: Relocation::new(&header, root),
            tally: Tally::default(),
            playing: vec![Track::open(transcripts, transcript, &header, header.agent.clone())?],
            current: 0,
            waiting,
            last_time: header.started,
            ended: false,
        })
    }

    /// What the session had used by the last call given out.
    pub fn usage(&self) -> &[Row] {
        &self.tally.rows
    }

    pub fn next_hook(&mut self) -> Result<Option<Hook>> {
        while let Some(index) = self.next_track()? {
            let track = &mut self.playing[index];
            match track.steps.queue.pop_front() {
                Some((_, Step::Charge(charge))) => self.tally.add(charge)?,
                Some((_, Step::Clue(text))) => self.relocation.learn_from(&text),
                Some((_, Step::Hook(mut hook))) => {
                    hook.agent = hook.agent.or_else(|| track.agent.clone());
                    let has_own = self.transcripts.subagent_calls() == SubagentCalls::WithIdAndOwnTranscript;
                    let transcript = if has_own { &track.path } else { &self.transcript }.clone();
                    self.current = index;
                    return Ok(Some(self.complete(hook, &transcript)));
                }
                None => {}
            }
        }
        if std::mem::replace(&mut self.ended, true) {
            return Ok(None);
        }
        let end = Hook::new("SessionEnd", json!({ "reason": "other" }));
        Ok(Some(self.complete(end, &self.transcript.clone())))
    }

    /// The payload that will follow the tool call just given out, if that succeeds. It is still played in its turn.
    pub fn result_of(&mut self, call: &str) -> Result<Option<Value>> {
        let Some(track) = self.playing.get_mut(self.current) else { return Ok(None) };
        for index in 0..MOST_AHEAD {
            track.fill(index, &mut self.bytes_read, &mut self.unknown_lines)?;
            if let Some((_, Step::Hook(hook))) = track.steps.queue.get(index)
                && hook.event == hook::AFTER_TOOL
                && hook.call.as_deref() == Some(call)
            {
                let mut payload = hook.payload.clone();
                self.relocation.apply(&mut payload);
                return Ok(Some(payload));
            }
        }
        Ok(None)
    }

    /// The track whose next step comes first.
    fn next_track(&mut self) -> Result<Option<usize>> {
        loop {
            for track in &mut self.playing {
                let filled = track.fill(0, &mut self.bytes_read, &mut self.unknown_lines);
                filled.with_context(|| format!("cannot read {}", track.path.display()))?;
            }
            self.playing.retain(|track| !track.steps.queue.is_empty());
            let times = self.playing.iter().enumerate().map(|(index, track)| (track.steps.queue[0].0, index));
            let first = times.min();
            let is_due = |(_, header): &mut (PathBuf, Header)| {
                first.is_none_or(|(time, _)| header.started.is_some() && header.started < time)
            };
            let Some((path, header)) = self.waiting.pop_if(is_due) else { return Ok(first.map(|(_, index)| index)) };
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let agent = header.agent.clone().unwrap_or_else(|| stem.trim_start_matches("agent-").to_owned());
            self.playing.push(Track::open(self.transcripts, &path, &header, Some(agent))?);
        }
    }

    /// Adds the fields that every payload has.
    fn complete(&mut self, mut hook: Hook, transcript: &Path) -> Hook {
        self.last_time = hook.time.or(self.last_time);
        hook.time = self.last_time;
        let payload = &mut hook.payload;
        payload["session_id"] = self.session.as_str().into();
        payload["transcript_path"] = transcript.to_string_lossy().into();
        payload["hook_event_name"] = self.host.native_event(hook.event).into();
        let is_marked = self.transcripts.subagent_calls() != SubagentCalls::Unmarked;
        if let Some(agent) = hook.agent.as_deref().filter(|_| is_marked) {
            payload["agent_id"] = agent.into();
        }
        self.relocation.apply(payload);
        hook
    }
}

impl Track {
    fn open(transcripts: &dyn Transcripts, path: &Path, header: &Header, agent: Option<String>) -> Result<Track> {
        let (meter, rebuild) = (transcripts.meter(&Value::Null), transcripts.rebuild());
        let lines = Lines::open(path, 0).with_context(|| format!("cannot read {}", path.display()))?;
        let mut steps = Steps::new(agent.is_some(), header.started, header.directory.clone());
        if agent.is_none() {
            steps.push(Hook::new(hook::SESSION_START, json!({ "source": "startup" })));
        } else if transcripts.subagent_calls() != SubagentCalls::Unmarked {
            steps.push(Hook::new("SubagentStart", json!({})));
        }
        Ok(Track { path: path.to_owned(), agent, lines: Some(lines), meter, rebuild, steps })
    }

    /// Reads until the step at `index` is ready or the transcript ends.
    fn fill(&mut self, index: usize, bytes_read: &mut u64, unknown_lines: &mut u64) -> io::Result<()> {
        while self.steps.queue.len() <= index
            && let Some(lines) = &mut self.lines
        {
            let Some(line) = lines.next_line()? else {
                self.rebuild.finish(&mut self.steps);
                self.lines = None;
                break;
            };
            *bytes_read += line.end - line.start;
            if line.bytes.is_some_and(|bytes| bytes.trim_ascii().is_empty()) {
                continue;
            }
            let record = match line.bytes {
                Some(bytes) => payload::parse(bytes).ok().or_else(|| line.parse().filter(Value::is_object)),
                None => payload::read(line.reopen()?).ok(),
            };
            let known = record.is_some_and(|record| {
                self.steps.advance_to(&record["timestamp"]);
                self.rebuild.read(&record, self.meter.read(&line), &mut self.steps)
            });
            *unknown_lines += u64::from(!known);
        }
        Ok(())
    }
}
