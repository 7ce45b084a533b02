//! Fits a verdict to what a host can do at one event. A decision that it cannot carry out becomes the nearest that
//! still refuses, or failing that a text.

use crate::{
    hook::{self, Abilities, Decision, Event, Fitted, Merged, Output},
    host::Host,
    text,
};

const CANNOT_HALT: &str = "Stop now and tell the user. Every further tool call will be refused until they reply.";
/// At any other event, a host may drop a block without showing its reason.
const BLOCKS_ARE_SHOWN: [&str; 6] =
    [hook::PROMPT, hook::BEFORE_TOOL, hook::AFTER_TOOL, hook::PERMISSION_REQUEST, hook::STOP, hook::SUBAGENT_STOP];

/// Whether context sent with `decision` reaches the model now.
pub fn carries_context(can: Abilities, event: &Event, decision: Option<Decision>) -> bool {
    let ends_run = decision == Some(Decision::Halt) && can.halt;
    let drops_prompt = decision.is_some() && event.name == hook::PROMPT;
    can.context && !ends_run && !drops_prompt
}

pub fn fit(host: Host, event: &Event, verdict: Merged) -> Fitted {
    let Merged { decision, reasons, mut context, mut notices, approve, input, output } = verdict;
    let (can, name, mut reason) = (host.abilities(event), event.name.as_str(), Merged::join(&reasons));
    let approve = approve && can.approve && decision.is_none();
    // Headless runs do not print why they were halted.
    let mut tell_user = decision == Some(Decision::Halt);
    let as_decided = reason.clone();
    let mut decision = match (decision, name) {
        (Some(Decision::Halt), _) if can.halt => decision,
        (Some(Decision::Ask), _) if can.ask => decision,
        // A block would keep the subagent working.
        (None, _) | (Some(Decision::Halt), hook::SUBAGENT_STOP) => None,
        (Some(Decision::Ask), hook::PERMISSION_REQUEST) => {
            tell_user = true;
            None
        }
        (Some(Decision::Halt), hook::BEFORE_TOOL | hook::AFTER_TOOL) => {
            reason = format!("{reason}\n\n{CANNOT_HALT}");
            Some(Decision::Block)
        }
        (Some(Decision::Ask), hook::BEFORE_TOOL) => {
            reason = format!(
                "{reason}\n\nThis call needs the user's confirmation, which {} cannot ask for. Tell the user what you \
                 meant to do: they can do it themselves.",
                host.title()
            );
            Some(Decision::Block)
        }
        (Some(_), _) => Some(Decision::Block),
    };
    if decision == Some(Decision::Block) && !can.block {
        decision = None;
        match can.context {
            true => context.insert(0, reason.clone()),
            false => tell_user = true,
        }
    }
    tell_user |= decision.is_some() && !BLOCKS_ARE_SHOWN.contains(&name);
    if tell_user && !notices.contains(&as_decided) {
        notices.push(as_decided);
    }
    let joined = |texts: &[String]| (!texts.is_empty()).then(|| Merged::join(texts));
    let can_replace = |output: &Output| if matches!(output, Output::Text(_)) { can.output } else { can.redact };
    Fitted {
        approve,
        input: input.filter(|_| decision.is_none_or(|decision| decision == Decision::Ask)),
        output: output.filter(can_replace),
        decision: decision.map(|decision| (decision, reason)),
        context: joined(&context),
        notice: joined(&notices).filter(|_| can.notify).map(|notice| text::printable(&notice).into_owned()),
    }
}
