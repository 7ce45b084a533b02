//! Keeps secrets' values out of a tool's result, and out of every text that either lane sends or logs.
//!
//! Both lanes filter the result alike, so each knows what the other does without a word between them.

use std::{
    collections::BTreeSet,
    panic::{self, AssertUnwindSafe},
    sync::Arc,
    thread,
};

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

use super::Pipeline;
use crate::{
    engine::{Report, Run},
    hook::{self, Dialect, Event, Fitted, Lane, Merged, Output, Verdict},
    host::{FailedCommands, Host},
    project::{Project, state::State},
    scrub::known::{self, FileKind, Known, MARKER, Origin, SecretFiles},
    text,
};

const ABOUT_MARKERS: &str = "mewkit shows [REDACTED:NAME] in place of a secret's value. The marker is not in the file or \
    the real output, and programs get the real value. Do not write the marker anywhere or try to see the value: refer \
    to the secret by its name, and edit around it.";
/// The agents that have been told so.
const TOLD: &str = "engine:told-of-markers";

/// A result that had something to hide.
pub(super) struct Hidden {
    /// What the model is to get.
    output: Output,
    /// Of the secrets in the part that the model is shown.
    names: Vec<String>,
}

/// The project's values as they are now.
pub fn load(project: &Project) -> Result<Known> {
    read(project, true)
}

/// The same, and leaves no cache.
pub fn load_without_writing(project: &Project) -> Result<Known> {
    read(project, false)
}

fn read(project: &Project, may_write: bool) -> Result<Known> {
    Ok(Known::read(SecretFiles::find(project, may_write, |paths| kinds_of(project, paths))?))
}

/// What each path is, by the privacy guard's own rules. A directory's ends in a slash.
pub(super) fn kinds_of(project: &Project, paths: Vec<String>) -> Result<Vec<FileKind>> {
    Ok(serde_json::from_value(super::call_command(project, Lane::Guard, "secret-files", json!(paths))?)?)
}

/// Whether the output of a command that is yet to run can be redacted, however it ends.
pub fn reaches_result(project: &Project, event: &Event, is_replay: bool) -> bool {
    match Host::named(event.host).map(|host| host.failed_commands()) {
        Some(FailedCommands::RedactedByHook) => true,
        Some(FailedCommands::Masked(mask)) => {
            event.dialect == Dialect::Posix && (is_replay || mask.is_installed(project, event))
        }
        Some(FailedCommands::Exposed) | None => false,
    }
}

pub fn unless_panicked<T>(ended: thread::Result<Result<T>>) -> Result<T> {
    ended.unwrap_or_else(|panic| Err(anyhow!(text::panic_message(&*panic))))
}

pub fn withheld(error: &anyhow::Error) -> String {
    format!("mewkit: this text is withheld, because it could not be checked for secrets: {error:#}")
}

impl Pipeline {
    /// Takes the secrets out of a tool's result, before any script sees it.
    pub(super) fn redact_result(&self, host: Host, event: &mut Event) -> Option<Hidden> {
        if event.name != hook::AFTER_TOOL {
            return None;
        }
        let (mut response, mut shown) = (event.response().clone(), event.tool.as_ref()?.output.clone());
        let mut texts = Vec::from_iter(&mut shown);
        let has_shown = texts.len();
        strings(&mut response, &mut texts);
        let (output, names) = match self.filter(event, &mut texts) {
            Ok(names) if names.iter().all(Vec::is_empty) => return None,
            Ok(names) => (Output::Redacted(response.clone()), names[..has_shown].concat()),
            Err(error) if host.abilities(event).output => (Output::Text(withheld(&error)), Vec::new()),
            Err(_) => (Output::Redacted(response.clone()), Vec::new()),
        };
        let tool = event.tool.as_mut()?;
        tool.output = shown;
        if let Some(slot) = event.raw.pointer_mut(tool.response_at).filter(|_| !response.is_null()) {
            *slot = response;
        }
        Some(Hidden { output, names })
    }

    /// Filters all that the scripts said or logged, and adds what redaction itself has to say.
    pub(super) fn redact_verdict(
        &self,
        host: Host,
        event: &Event,
        hidden: Option<&Hidden>,
        verdict: &mut Merged,
        run: &mut Run,
    ) {
        if self.world.is_replay {
            return;
        }
        if hidden.is_some() && verdict.output.take().is_some() {
            for report in run.reports.iter_mut().filter(|report| report.verdict.output.is_some()) {
                report.verdict.output = None;
                report.log.push("its `output` was dropped, because the result was redacted".to_owned());
            }
        }
        let Merged { reasons, context, notices, output, .. } = verdict;
        let mut texts = Vec::from_iter([reasons, context, notices, &mut run.problems].into_iter().flatten());
        if let Some(Output::Text(text)) = output {
            texts.push(text);
        }
        for Report { verdict, observed, error, log, .. } in &mut run.reports {
            let Verdict { ask, block, halt, .. } = observed.as_mut().unwrap_or(verdict);
            texts.extend([ask, block, halt, error].into_iter().flatten().chain(log));
        }
        let _ = self.filter(event, &mut texts);
        if self.lane == Lane::Guard {
            tell_of_leaks(host, event, hidden, verdict);
            let failure = self.cover_failed_commands(host, event).err();
            verdict.notices.extend(failure.map(|it| format!("mewkit: a failed command may show a secret: {it:#}")));
        }
    }

    /// The guard replaces the result. Where that would cost the handlers their context, it rides on the same result.
    pub(super) fn send_redacted(&self, host: Host, event: &Event, hidden: Option<Hidden>, sent: &mut Fitted) {
        let can = host.abilities(event);
        let rides_along = |hidden: &Hidden| sent.context.is_some() && folds_context(host, event, &hidden.output);
        let replacement = hidden.filter(|hidden| can.redact && (self.lane == Lane::Guard || rides_along(hidden)));
        let shows_marker =
            event.tool.as_ref().and_then(|tool| tool.output.as_ref()).is_some_and(|it| it.contains(MARKER));
        let (state, agent) = (self.state(event), Value::from(event.agent_id.clone()));
        let is_told = |told: &Value| told.as_array().is_some_and(|told| told.contains(&agent));
        let speaks = can.context && (self.lane == Lane::Guard || replacement.is_some());
        if event.name == hook::SESSION_START && !state.get(TOLD).is_null() {
            let _ = state.update(&self.project, TOLD, |_| Value::Null);
        } else if shows_marker && speaks && !is_told(&state.get(TOLD)) {
            let _ = state.update(&self.project, TOLD, |told| {
                told.as_array().into_iter().flatten().chain([&agent]).cloned().collect()
            });
            sent.context =
                Some(Vec::from_iter(sent.context.as_deref().into_iter().chain([ABOUT_MARKERS])).join("\n\n"));
        }
        sent.output = replacement.map(|hidden| hidden.output).or(sent.output.take());
    }

    /// Gives the names of what it hid in each text. If it fails, no text is left.
    fn filter(&self, event: &Event, texts: &mut [&mut String]) -> Result<Vec<Vec<String>>> {
        if texts.iter().all(|text| text.is_empty()) {
            return Ok(Vec::new());
        }
        let reads = event.reads.iter().filter(|_| event.command.is_none());
        let files = Vec::from_iter(reads.map(|place| place.file.to_string_lossy().into_owned()));
        let origin = Origin { checkout: &event.root, files: &files, input: event.input() };
        let filtered = unless_panicked(panic::catch_unwind(AssertUnwindSafe(|| {
            let known = self.world.known(&self.project)?;
            // What the model is shown is usually one of the response's texts again.
            let twin = texts.iter().skip(1).position(|text| *text == texts[0]);
            let distinct = texts.iter().skip(twin.iter().count()).map(|text| text.as_bytes());
            let mut found = known.find(&Vec::from_iter(distinct), origin);
            if let Some(twin) = twin {
                found.insert(0, found[twin].clone());
            }
            for (text, hits) in texts.iter_mut().zip(&found).filter(|(_, hits)| !hits.is_empty()) {
                **text = String::from_utf8_lossy(&known::mask(text.as_bytes(), hits)).into_owned();
            }
            Ok(found.into_iter().map(|hits| hits.into_iter().map(|hit| hit.name).collect()).collect())
        })));
        filtered.inspect_err(|error| texts.iter_mut().filter(|it| !it.is_empty()).for_each(|it| **it = withheld(error)))
    }

    fn cover_failed_commands(&self, host: Host, event: &Event) -> Result<()> {
        let FailedCommands::Masked(mask) = host.failed_commands() else { return Ok(()) };
        if event.name == hook::SESSION_START {
            mask.install(&self.project, event)?;
        }
        if event.name != hook::BEFORE_TOOL || event.command.is_none() || !mask.is_installed(&self.project, event) {
            return Ok(());
        }
        let known = self.world.known(&self.project)?;
        mask.update(&self.project, event, &Vec::from_iter(known.sources.iter().map(|(name, _)| name.as_str())))
    }

    fn state(&self, event: &Event) -> Arc<State> {
        self.world.state(&self.project, self.lane, Some(event.session()))
    }
}

/// Tells the user of a secret that the host showed to the model. Where the notice must wait, the model passes it on.
fn tell_of_leaks(host: Host, event: &Event, hidden: Option<&Hidden>, verdict: &mut Merged) {
    let can = host.abilities(event);
    let Some(hidden) = hidden.filter(|hidden| !can.redact && !hidden.names.is_empty()) else { return };
    let names = Vec::from_iter(BTreeSet::from_iter(hidden.names.iter().map(String::as_str))).join(", ");
    let notice = format!(
        "mewkit: the model has seen the value of {names}, in a result that {} lets no hook replace.",
        host.title()
    );
    verdict.notices.push(format!("{notice} Consider changing it."));
    verdict.context.extend((!can.notify).then(|| format!("{notice} Tell the user now, and do not repeat it.")));
}

/// Whether a host takes no context beside a replaced result, as its adapter shows by joining the two.
fn folds_context(host: Host, event: &Event, output: &Output) -> bool {
    let both = Fitted { context: Some(ABOUT_MARKERS.to_owned()), output: Some(output.clone()), ..Fitted::default() };
    let (mut reply, mut texts) = (host.encode(event, &both).unwrap_or_default(), Vec::new());
    strings(&mut reply, &mut texts);
    texts.iter().all(|text| *text != ABOUT_MARKERS)
}

/// Every string but the tags that give a response its shape.
fn strings<'a>(value: &'a mut Value, found: &mut Vec<&'a mut String>) {
    match value {
        Value::String(text) => found.push(text),
        Value::Array(items) => items.iter_mut().for_each(|item| strings(item, found)),
        Value::Object(fields) => {
            let is_tag = |key: &str, value: &Value| key == "type" && value.as_str().is_some_and(|tag| tag.len() < 8);
            fields.iter_mut().filter(|(key, value)| !is_tag(key, value)).for_each(|(_, value)| strings(value, found));
        }
        _ => {}
    }
}
