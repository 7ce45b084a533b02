//! Tells MeowKit's scripts from a team's own of the same names, by what lies around them.

use std::path::Path;

use super::registry;
use crate::{host::common::registration::json_file::JsonFile, project::DATA_DIR};

pub const DISPATCHER: &str = "dispatch.cjs";
/// A skill that every kit has, and where the kit puts it for each host.
pub const SKILL: &str = "agent-detector";
pub const SKILL_DIRECTORIES: [&str; 2] = [".claude/skills", ".agents/skills"];

/// Scripts whose work mewkit does.
pub const COVERED_SCRIPTS: [&str; 14] = [
    "control-probe.sh",
    "gate-enforcement.sh",
    "jira-env-loader.sh",
    "learning-observer.sh",
    "post-session.sh",
    "post-write.sh",
    "posttoolfailure-probe.sh",
    "pre-completion-check.sh",
    "pre-ship.sh",
    "pre-task-check.sh",
    "precompact-probe.sh",
    "privacy-block.sh",
    "project-context-loader.sh",
    "tdd-flag-detector.sh",
];
/// These serve the skills, and stay registered.
const OTHER_SCRIPTS: [&str; 2] = ["ensure-skills-venv.sh", "capability-bootstrap.sh"];
/// Names that anyone might choose.
const COMMON_NAMES: [&str; 5] = [DISPATCHER, "post-session.sh", "post-write.sh", "pre-ship.sh", "pre-task-check.sh"];

fn scripts() -> impl Iterator<Item = &'static str> {
    COVERED_SCRIPTS.into_iter().chain(OTHER_SCRIPTS).chain([DISPATCHER])
}

pub fn has_script(name: &str) -> bool {
    scripts().any(|script| script == name)
}

/// Whether `directory` holds MeowKit's hooks. `registered` names the scripts in it that the settings call.
pub fn is_in(root: &Path, directory: &Path, registered: &[&str]) -> bool {
    let has = |name: &str| directory.join(name).exists();
    let telling = scripts().filter(|name| !COMMON_NAMES.contains(name) && (registered.contains(name) || has(name)));
    let telling = Vec::from_iter(telling);
    // One such script may be a coincidence, unless it is not even there.
    telling.len() > 1
        || !telling.into_iter().all(has)
        || (directory.ends_with("hooks") && has(&format!("../skills/{SKILL}")))
        || JsonFile::open(directory, registry::FILE).is_ok_and(lists_stock)
        || was_trimmed(root, directory)
}

fn lists_stock(registry: JsonFile) -> bool {
    registry::handlers(&registry).iter().any(registry::Handler::is_stock)
}

/// After the switch, only the backup of the registry still lists MeowKit's handlers.
fn was_trimmed(root: &Path, directory: &Path) -> bool {
    let mut backups = root.join(DATA_DIR).join("migrations").read_dir().into_iter().flatten().flatten();
    directory.starts_with(root)
        && directory.join(registry::FILE).exists()
        && backups.any(|backup| JsonFile::open(&backup.path(), registry::FILE).is_ok_and(lists_stock))
}
