//! A made-up tool call, sent through a registered command the way its host would send it.

use std::{path::Path, process::Command, time::Duration};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::{Hook, JsonHooks, command::Shells, layers};
use crate::{
    hook::BEFORE_TOOL,
    system::{
        native,
        process::{self, Limits},
        programs,
    },
};

const LIMITS: Limits = Limits { timeout: Duration::from_secs(10), output_bytes: 1 << 16 };

/// The reason for which `hook` refuses the shell call `shell_call`, if it does. That call is not run.
pub fn refusal(root: &Path, format: &JsonHooks, hook: &Hook, shell_call: &str) -> Result<Option<String>> {
    let payload = json!({
        "hook_event_name": format.host.native_event(BEFORE_TOOL),
        "session_id": crate::hook::PROBE_SESSION,
        "cwd": root,
        "tool_name": format.shell_tool,
        "tool_input": { "command": shell_call },
    });
    let (shell, field) = shell_and_field(format.shells, native::IS_WINDOWS);
    let (shell, flags) = shell.split_once(' ').unwrap_or_default();
    // Found first, because the settings may replace PATH.
    let mut call = Command::new(programs::find(shell).unwrap_or_else(|| shell.into()));
    call.envs(layers::environment(root, format, hook).into_iter().map(|variable| (variable.name, variable.value)));
    call.args(flags.split(' '));
    call.arg(hook.fields()[field].as_str().unwrap_or(&hook.command)).current_dir(root);
    let reply = reply(call, &payload)?;
    let text = |pointer| reply.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    Ok(matches!(text(format.refusal.0), "deny" | "block").then(|| text(format.refusal.1).to_owned()))
}

/// The shell that the host starts, with its flags, and the field of the entry that it gives to that shell.
fn shell_and_field(shells: Shells, on_windows: bool) -> (&'static str, &'static str) {
    const POWERSHELL: &str = "powershell -NoProfile -Command";
    match shells {
        Shells::PosixOr(field) if on_windows => (POWERSHELL, field),
        Shells::PosixAndPowerShell if on_windows => (POWERSHELL, "command"),
        Shells::PosixAndCmd | Shells::Any if on_windows => ("cmd /C", "command"),
        _ => ("sh -c", "command"),
    }
}

/// What a hook's process answers to `payload`. Null if it is not JSON.
pub fn reply(call: Command, payload: &Value) -> Result<Value> {
    let failure = format!("cannot run {}", call.get_program().display());
    let finished = process::run(call, Some(payload.to_string().into_bytes()), &LIMITS).context(failure)?;
    match finished.code {
        Some(0) => {}
        Some(code) => bail!("the command exits with status {code}"),
        None => bail!("the command does not finish"),
    }
    Ok(serde_json::from_slice(&finished.stdout).unwrap_or_default())
}

#[test]
fn a_command_for_windows_alone_is_tried_there_alone() {
    let shells = Shells::PosixOr("commandWindows");
    assert_eq!(shell_and_field(shells, true), ("powershell -NoProfile -Command", "commandWindows"));
    assert_eq!(shell_and_field(shells, false), ("sh -c", "command"));
}
