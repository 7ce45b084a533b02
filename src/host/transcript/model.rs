//! Gemini CLI names no model in the hooks that mewkit registers, but has written it to the transcript by the first tool.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::Path,
};

use memchr::memmem::Finder;
use serde::Deserialize;

/// Bytes from the end to search. The record is among the last lines, but holds whatever its tool calls write.
const WINDOWS: [u64; 2] = [16 << 10, 512 << 10];

#[derive(Deserialize)]
struct Response {
    model: String,
}

/// The model of the latest response.
pub fn gemini_model(transcript: &Path) -> Option<String> {
    let size = transcript.metadata().ok().filter(|metadata| metadata.is_file())?.len();
    let mut file = File::open(transcript).ok()?;
    let names_model = Finder::new("\"model\"");
    WINDOWS.into_iter().find_map(|window| {
        let mut tail = Vec::with_capacity(window.min(size) as usize);
        file.seek(SeekFrom::Start(size.saturating_sub(window))).ok()?;
        file.by_ref().take(window).read_to_end(&mut tail).ok()?;
        let lines = tail.rsplit(|byte| *byte == b'\n').filter(|line| names_model.find(line).is_some());
        let responses = lines.filter_map(|line| serde_json::from_slice::<Response>(line).ok());
        responses.map(|response| response.model).find(|model| !model.is_empty())
    })
}
