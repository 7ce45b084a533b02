//! The shell command that a host runs for a hook: how mewkit writes its own, and recognises it again.

use crate::{hook::Lane, host::Host};

/// Without this, Gemini CLI refuses every tool to a teammate who has not installed mewkit, and the others nag.
const IF_INSTALLED: &str = "command -v mewkit >/dev/null || exit 0; ";

/// The command for one hook. `variables` is a run of `NAME=value ` words, kept from the command that it replaces.
pub fn write(host: Host, lane: Lane, event: &str, variables: &str) -> String {
    let check = if has_posix_shell(host) { IF_INSTALLED } else { "" };
    format!("{check}{variables}mewkit {} {} --host {}", lane.name(), host.native_event(event), host.name())
}

pub fn has_posix_shell(host: Host) -> bool {
    !cfg!(windows) || host == Host::Claude
}

/// The lane and the leading variables of a command that calls mewkit, by any path, and does nothing else.
pub fn recognise(command: &str) -> Option<(Lane, String)> {
    let words = words(command.strip_prefix(IF_INSTALLED).unwrap_or(command))?;
    let is_variable = |word: &str| word.split_once('=').is_some_and(|(name, _)| !name.contains(['/', '\\']));
    let (variables, call) = words.split_at(words.iter().position(|word| !is_variable(word))?);
    let [program, lane, ..] = call else { return None };
    let program = unquoted_path(program);
    let lane = [Lane::Run, Lane::Guard].into_iter().find(|known| known.name() == *lane)?;
    matches!(program.rsplit('/').next(), Some("mewkit" | "mewkit.exe"))
        .then(|| (lane, variables.iter().flat_map(|variable| [*variable, " "]).collect()))
}

/// The words of one simple command, with their quotes. `None` for a list, a pipe, a redirect or a substitution.
pub fn words(command: &str) -> Option<Vec<&str>> {
    let (mut quote, mut simple) = (None, !command.contains('`') && !command.contains("$("));
    let ends_word = |character: char| {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None, '"' | '\'') => quote = Some(character),
            (None, ';' | '&' | '|' | '<' | '>' | '\n') => simple = false,
            _ => {}
        }
        quote.is_none() && character.is_whitespace()
    };
    let words = command.trim().split(ends_word).filter(|word| !word.is_empty()).collect();
    simple.then_some(words)
}

/// A word without its quotes, and with forward slashes.
pub fn unquoted_path(word: &str) -> String {
    word.replace(['"', '\''], "").replace('\\', "/")
}
