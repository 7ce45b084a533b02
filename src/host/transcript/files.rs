//! Where each host keeps its transcripts, and which of them belong together.

use std::{
    cmp::Reverse,
    env, fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use super::header::Header;
use crate::{host::Host, paths, text, usage::Family};

const DEEPEST: usize = 6;
/// A file may be listed before its first line is written, and file times are coarse.
const SETTLING: Duration = Duration::from_secs(60);

/// The transcript of the project's latest session, on any host.
pub fn latest(root: &Path) -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let home = env::home_dir().unwrap_or_default();
    let claude = variable("CLAUDE_CONFIG_DIR").unwrap_or(home.join(".claude")).join("projects");
    let codex = variable("CODEX_HOME").unwrap_or(home.join(".codex")).join("sessions");
    let gemini = variable("GEMINI_CLI_HOME").unwrap_or(home).join(".gemini/tmp");

    let mut candidates = below(codex).files;
    let directories = entries(&claude).chain(entries(&gemini).map(|project| project.join("chats")));
    candidates.extend(directories.flat_map(|directory| entries(&directory)).filter(|path| is_transcript(path)));
    candidates.sort_by_cached_key(|path| Reverse(modified(path)));

    let real_root = paths::resolve(root);
    let hashes = [root, &real_root].map(|root| text::sha256(root.to_string_lossy().as_bytes()));
    let is_ours = |header: Header| {
        let inside = |directory: String| paths::resolve(directory.as_ref()).starts_with(&real_root);
        let here = header.directory.is_some_and(inside) || header.directory_hash.is_some_and(|h| hashes.contains(&h));
        here && header.agent.is_none()
    };
    candidates.into_iter().find(|path| Header::of(path).is_ok_and(is_ours))
}

/// The other transcripts of this one's session. Those untouched since `since` may be left out.
pub(super) fn family(host: Host, transcript: &Path, since: SystemTime) -> Family {
    let session = || Header::of(transcript).ok()?.session;
    match host {
        Host::Claude => below(transcript.with_extension("").join("subagents")),
        Host::Gemini => {
            let directory =
                session().and_then(|session| Some(transcript.with_file_name(Path::new(&session).file_name()?)));
            directory.map(below).unwrap_or_default()
        }
        Host::Codex => session().map(|session| rollouts_of(&session, transcript, since)).unwrap_or_default(),
    }
}

/// Codex files a rollout under the day that its thread began. Only its first line tells whose it is.
fn rollouts_of(session: &str, transcript: &Path, since: SystemTime) -> Family {
    let Some(first_day) = transcript.parent() else { return Family::default() };
    let is_number = |path: &Path| path.file_name().and_then(|name| name.to_str()?.parse::<u16>().ok()).is_some();
    let mut days = vec![first_day.to_owned()];
    if let Some(top) = first_day.ancestors().nth(3).filter(|_| first_day.ancestors().take(3).all(is_number)) {
        let not_before = |path: &PathBuf| first_day.starts_with(path) || path.as_path() > first_day;
        let descend = |paths: Vec<PathBuf>, _| paths.iter().flat_map(|path| entries(path)).filter(not_before).collect();
        days = (0..3).fold(vec![top.to_owned()], descend);
        days.sort();
    }
    let is_recent = |path: &&PathBuf| modified(path) + SETTLING >= since;
    let mut files: Vec<_> = days.iter().filter(is_recent).flat_map(|day| entries(day)).collect();
    let is_kin = |path: &Path| Header::of(path).is_ok_and(|header| header.session.as_deref() == Some(session));
    files.retain(|path| path != transcript && is_transcript(path) && is_recent(&path) && is_kin(path));
    Family { files, directories: days.pop().into_iter().collect() }
}

/// Every transcript under `top`. The directories are `top`, which need not exist yet, then the newest.
fn below(top: PathBuf) -> Family {
    let mut family = Family::default();
    let mut waiting = vec![(top, 0)];
    while let Some((directory, depth)) = waiting.pop() {
        for entry in fs::read_dir(&directory).into_iter().flatten().flatten() {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) && depth < DEEPEST {
                waiting.push((path, depth + 1));
            } else if is_transcript(&path) {
                family.files.push(path);
            }
        }
        family.directories.push(directory);
    }
    family.directories[1..].sort_by_cached_key(|directory| Reverse(modified(directory)));
    family
}

fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_transcript(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jsonl")
}

fn modified(path: &Path) -> SystemTime {
    path.metadata().and_then(|metadata| metadata.modified()).unwrap_or(UNIX_EPOCH)
}
