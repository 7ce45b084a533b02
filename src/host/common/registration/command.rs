//! The shell command that a host runs for a hook: how mewkit writes its own, and recognises it again.

use super::JsonHooks;
use crate::{
    hook::{Lane, SESSION_START},
    host::Host,
};

/// Without this, some hosts refuse every tool to a teammate who has not installed mewkit, and the others nag.
const IF_INSTALLED: &str = "command -v mewkit >/dev/null || exit 0; ";
/// That teammate is told once a session, by the only means that is left.
const TELL_IF_MISSING: &str = concat!(
    r#"command -v mewkit >/dev/null || echo '{"systemMessage":"#,
    r#""mewkit is not on PATH, so the guards and rules of this project are off."}'; "#
);
/// An empty reply for that teammate, which `sh` and `cmd` both read.
const OR_NOTHING: &str = " || echo {}";
/// To `sh` the first is an echo and the second starts a comment. To PowerShell they enclose a comment.
const SH_PART: (&str, &str) = (r#"echo "\" <#" >/dev/null; "#, " #> >$null; ");
pub(super) const FOR_USER: &str = " --user";
pub const IF_INSTALLED_IN_POWERSHELL: &str = "if (-not (Get-Command mewkit -ErrorAction Ignore)) { exit 0 }; ";

/// Which shells must read a hook's command. It is committed, so it is the same wherever `init` runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Shells {
    /// Also on Windows.
    Posix,
    /// On Windows the host takes this field of the entry instead, for PowerShell.
    PosixOr(&'static str),
    PosixAndCmd,
    PosixAndPowerShell,
    /// Only the call of mewkit, for a host that goes on quietly when it is missing.
    Any,
}

/// The call of mewkit, which every shell reads.
pub fn call(host: Host, lane: Lane, event: &str, is_users: bool) -> String {
    let scope = if is_users { FOR_USER } else { "" };
    format!("mewkit {} {} --host {}{scope}", lane.name(), host.native_event(event), host.name())
}

/// The command for one hook. `variables` is a run of `NAME=value ` words, kept from the command that it replaces.
pub(super) fn write(format: &JsonHooks, lane: Lane, event: &str, variables: &str) -> String {
    let call = call(format.host, lane, event, format.site.is_users);
    let tell = if lane == Lane::Guard && event == SESSION_START { TELL_IF_MISSING } else { "" };
    // `exec` spares the shell a fork.
    let posix = format!("{tell}{IF_INSTALLED}{variables}exec {call}");
    match format.shells {
        Shells::Posix | Shells::PosixOr(_) => posix,
        Shells::PosixAndCmd => format!("{variables}{call}{OR_NOTHING}"),
        Shells::PosixAndPowerShell => format!("{}{posix}{}{IF_INSTALLED_IN_POWERSHELL}{call}", SH_PART.0, SH_PART.1),
        Shells::Any => format!("{variables}{call}"),
    }
}

/// Whether a project's `command` is this hook's as some version wrote it, with no variables but mewkit's settings.
pub(super) fn only_calls(format: &JsonHooks, lane: Lane, event: &str, command: &str) -> bool {
    let Some((_, variables)) = recognise(command) else { return false };
    let is_setting =
        |word: &str| word.starts_with("MEOW") && word.chars().all(|c| c.is_ascii_alphanumeric() || "_=.-".contains(c));
    let call = call(format.host, lane, event, false);
    let bare = command.strip_prefix(IF_INSTALLED).unwrap_or(command).strip_prefix(&variables);
    let is_older = bare.is_some_and(|bare| bare == call || call.split(" --host").next() == Some(bare));
    variables.split_whitespace().all(is_setting) && (is_older || command == write(format, lane, event, &variables))
}

/// The lane and the leading variables of a command that calls mewkit, by any path, and does nothing else.
pub fn recognise(command: &str) -> Option<(Lane, String)> {
    let for_sh = command.strip_prefix(SH_PART.0).and_then(|rest| rest.split_once(SH_PART.1));
    let command = for_sh.map_or(command, |(for_sh, _)| for_sh);
    let command = command.strip_prefix(TELL_IF_MISSING).unwrap_or(command);
    let command = command.strip_suffix(OR_NOTHING).unwrap_or(command);
    let words = words(command.strip_prefix(IF_INSTALLED).unwrap_or(command))?;
    let is_variable = |word: &str| word.split_once('=').is_some_and(|(name, _)| !name.contains(['/', '\\']));
    let (variables, call) = words.split_at(words.iter().position(|word| !is_variable(word))?);
    let [program, lane, ..] = call.strip_prefix(&["exec"]).unwrap_or(call) else { return None };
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
