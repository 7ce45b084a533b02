//! What to tell someone who types a command or a flag of MeowKit's own `mewkit`, which this binary hides on PATH.

use std::ffi::OsString;

#[rustfmt::skip]
const COMMANDS: [&str; 11] = [
    "advice", "capabilities", "index", "inventory", "orient", "query", "review", "task-state", "trace", "validate",
    "visual-plan",
];

/// A command that both have, the flags or subcommands that only MeowKit's has, and what to do here.
const WORDS: [(&str, &[&str], &str); 7] = [
    ("budget", &["--monthly", "--session", "--day"], "`mewkit budget --all` reports every session, day and model"),
    ("memory", &["--stats"], "`mewkit memory` prints the counts"),
    ("memory", &["--clear"], "`mewkit memory prune --days N` archives old entries"),
    ("memory", &["--prune"], "`mewkit memory prune` does that"),
    ("init", &["--force", "--beta", "--profile"], "`mewkit init --workflow` installs or upgrades the kit"),
    ("init", &["--target"], "`mewkit init --host HOST` chooses the host"),
    ("migrate", &["cursor"], "`mewkit migrate` takes codex or opencode"),
];

/// The message for a command line that this program cannot parse, if MeowKit's could.
pub fn advice(args: &[OsString]) -> Option<String> {
    let mut words = args.iter().skip(1).filter_map(|word| word.to_str());
    let command = words.next()?;
    let (old, instead) = if COMMANDS.contains(&command) {
        (command.to_owned(), "`mewkit --help` lists the commands")
    } else {
        let (flags, operands): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with('-'));
        let flags = flags.into_iter().filter_map(|flag| flag.split('=').next());
        operands.into_iter().take(1).chain(flags).find_map(|word| {
            let (.., instead) = WORDS.iter().find(|(name, old, _)| *name == command && old.contains(&word))?;
            Some((format!("{command} {word}"), *instead))
        })?
    };
    Some(format!(
        "`mewkit {old}` belongs to MeowKit's Node CLI, and this mewkit does not have it. \
         Here, {instead}. For the old one, run `npx mewkit {old}`"
    ))
}
