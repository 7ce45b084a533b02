//! Reads the hosts' transcripts: for what a session has used, and for the hook calls that it made.

mod exit_code;
mod files;
mod header;
mod meters;
mod model;
mod playback;
mod rebuild;
mod relocate;

use anyhow::Result;
pub use exit_code::codex_exit_code;
pub use files::latest;
pub use model::gemini_model;
pub use playback::Playback;
pub use rebuild::Hook;

use super::Host;
use crate::{
    project::Project,
    usage::{self, Caller, Row},
};

/// What the caller's session has used so far, subagents included.
pub fn usage(host: Host, project: &Project, caller: &Caller) -> Result<Vec<Row>> {
    match host {
        Host::Claude => usage::count::<meters::Claude>(project, caller),
        Host::Codex => usage::count::<meters::Codex>(project, caller),
        Host::Gemini => usage::count::<meters::Gemini>(project, caller),
    }
}
