//! Carries out `rewrite` and `output`: the event as later scripts see it, and what the host is then sent.

use serde_json::Value;

use super::changes;
use crate::{
    hook::{Event, Merged, Output, Rewrite, Verdict},
    host::Host,
    project::Project,
};

/// The event with a verdict's changes, or why this host cannot make them.
pub fn event(host: Host, project: &Project, event: &Event, verdict: &Verdict) -> Result<Event, String> {
    let (can, title) = (host.abilities(event), host.title());
    if let Some(rewrite) = &verdict.rewrite {
        let payload = can.rewrite.then(|| rewritten(event, rewrite));
        let payload = payload.ok_or_else(|| format!("{title} cannot run a call as rewritten"))??;
        let mut revised = host.read(&event.native_name, payload, &project.root);
        changes::work_out(&mut revised, project);
        return Ok(revised);
    }
    let mut revised = event.clone();
    let tool = revised.tool.as_mut().filter(|_| can.output);
    tool.ok_or_else(|| format!("{title} cannot replace this result"))?.output = verdict.output.clone();
    Ok(revised)
}

/// Adds to a verdict how the call now differs from the one that the host sent.
pub fn add_differences(sent: &Event, revised: &Event, verdict: &mut Merged) {
    let output = |event: &Event| event.tool.as_ref()?.output.clone();
    verdict.input = (revised.input() != sent.input()).then(|| revised.input().clone());
    verdict.output = output(revised).filter(|new| Some(new) != output(sent).as_ref()).map(Output::Text);
}

fn rewritten(event: &Event, rewrite: &Rewrite) -> Result<Value, String> {
    let mut payload = event.raw.clone();
    let tool = event.tool.as_ref().ok_or("there is no tool call")?;
    let fields = [
        ("command", &rewrite.command, tool.subject_key.filter(|_| event.command.is_some())),
        ("path", &rewrite.path, tool.subject_key.filter(|_| event.command.is_none())),
        ("content", &rewrite.content, tool.content_key),
    ];
    for (field, text, key) in fields {
        let Some(text) = text else { continue };
        let slot = key.and_then(|key| payload.pointer_mut(tool.input_at)?.get_mut(key));
        *slot.ok_or_else(|| format!("this {} call has no {field} to rewrite", tool.name))? = text.as_str().into();
    }
    Ok(payload)
}
