//! A made-up tool call, sent through a registered command the way its host would send it.

use std::{path::Path, process::Command, time::Duration};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::{Hook, layers};
use crate::{
    hook::BEFORE_TOOL,
    host::Host,
    process::{self, Limits},
};

const LIMITS: Limits = Limits { timeout: Duration::from_secs(10), output_bytes: 1 << 16 };

/// The reason for which `hook` refuses the shell call `shell_call`, if it does. That call is not run.
pub fn refusal(root: &Path, host: Host, hook: &Hook, shell_call: &str) -> Result<Option<String>> {
    let payload = json!({
        "hook_event_name": host.native_event(BEFORE_TOOL),
        "session_id": crate::hook::PROBE_SESSION,
        "cwd": root,
        "tool_name": if host == Host::Gemini { "run_shell_command" } else { "Bash" },
        "tool_input": { "command": shell_call },
    });
    let (shell, flag) = if super::command::has_posix_shell(host) { ("sh", "-c") } else { ("cmd", "/C") };
    // Found first, because the settings may replace PATH.
    let mut call = Command::new(which::which(shell).unwrap_or_else(|_| shell.into()));
    call.envs(layers::environment(root, host, hook).into_iter().map(|variable| (variable.name, variable.value)));
    call.args([flag, &hook.command]).current_dir(root).env("CLAUDE_PROJECT_DIR", root).env("GEMINI_PROJECT_DIR", root);
    let finished = process::run(call, Some(payload.to_string().into_bytes()), &LIMITS);
    let finished = finished.with_context(|| format!("cannot run {shell}"))?;
    match finished.code {
        Some(0) => {}
        Some(code) => bail!("the command exits with status {code}"),
        None => bail!("the command does not finish"),
    }
    let reply: Value = serde_json::from_slice(&finished.stdout).unwrap_or_default();
    let specific = &reply["hookSpecificOutput"];
    let reason = match (reply["decision"].as_str(), specific["permissionDecision"].as_str(), host) {
        (Some("block"), _, _) | (Some("deny"), _, Host::Gemini) => &reply["reason"],
        (_, Some("deny"), Host::Claude | Host::Codex) => &specific["permissionDecisionReason"],
        _ => return Ok(None),
    };
    Ok(Some(reason.as_str().unwrap_or_default().to_owned()))
}
