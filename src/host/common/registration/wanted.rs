//! The hooks that this binary needs from a host.

use std::path::Path;

use crate::{
    hook::Lane::{self, Guard, Run},
    host::{Host, setup::OUTDATED},
};

/// Registered whatever the manifest says, so that a new rule fires with no second `init`.
const NEEDED: &[(&str, &[Lane])] = &[
    ("SessionStart", &[Guard, Run]),
    ("UserPromptSubmit", &[Guard, Run]),
    ("PreToolUse", &[Guard, Run]),
    // Guards judge a command where they can ask about it. Handlers stay where they can rewrite it.
    ("beforeShellExecution", &[Guard]),
    ("PostToolUse", &[Guard, Run]),
    ("PostToolUseFailure", &[Guard, Run]),
    ("Stop", &[Guard, Run]),
    ("SessionEnd", &[Run]),
    ("PostModelRequest", &[Run]),
];

/// The needed hooks and one for each event that handlers are `on`, as far as `host` has them.
pub fn wanted<'a>(host: Host, on: impl IntoIterator<Item = &'a str>) -> Vec<(Lane, String)> {
    let needed = NEEDED.iter().flat_map(|(event, lanes)| lanes.iter().map(|lane| (*lane, *event)));
    let mut hooks = Vec::new();
    for hook in needed.chain(on.into_iter().map(|event| (Run, event))).map(|(lane, event)| (lane, event.to_owned())) {
        if has_event(host, &hook.1) && !hooks.contains(&hook) {
            hooks.push(hook);
        }
    }
    hooks
}

/// Whether `host` may send `event`. The name goes into a shell command, so it must be a plain word.
pub fn has_event(host: Host, event: &str) -> bool {
    let lists = |host: Host| host.setup().site().own_events.contains(&event);
    let is_word = !event.is_empty() && event.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_word && event != crate::hook::CHANGE && (lists(host) || !Host::all().any(lists))
}

/// A line for the user if the project registers mewkit, but not for all that this binary needs.
pub fn outdated(root: &Path, host: Host) -> Option<String> {
    let registered = host.setup().registered(root).ok().filter(|hooks| !hooks.is_empty())?;
    let is_there = |(lane, event): &(Lane, String)| registered.iter().any(|it| it.lane == *lane && it.event == *event);
    let (file, name) = (host.setup().site().file, host.name());
    let fault = match registered.iter().any(|hook| hook.defects.contains(&OUTDATED)) {
        true => OUTDATED,
        false if wanted(host, []).iter().all(is_there) => return None,
        false if !is_there(&(Guard, crate::hook::AFTER_TOOL.to_owned())) => {
            "lacks hooks that this version needs, so tools' results may show secrets"
        }
        false => "lacks hooks that this version needs",
    };
    Some(format!("mewkit: {file} {fault}. Run `mewkit init --host {name}`."))
}
