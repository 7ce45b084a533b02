//! Lines whose exit status is not simply that of their last command.

use crate::shell::syntax::{Body, Chain, Part, Stage, Word};

/// The part of a list whose status its closing `exit` passes on.
#[derive(Clone, Copy)]
pub struct Relay {
    pub chain: usize,
    /// The index into `PIPESTATUS`.
    pub stage: Option<usize>,
}

/// Follows `t; exit $?`, `t | tail; exit ${PIPESTATUS[0]}` and `t; code=$?; ...; exit $code`.
pub fn relay(list: &[Chain]) -> Option<Relay> {
    let (last, earlier) = list.split_last()?;
    let Body::Simple { words, .. } = alone(last)? else { return None };
    let (name, operands) = words.split_first()?;
    if !matches!(name.as_slice(), [Part::Bare(name)] if name == "exit" || name == "return") {
        return None;
    }
    let code = operands.first().map_or(Some("?"), variable)?;
    let assigned = earlier.iter().enumerate().rev().find_map(|(at, chain)| match alone(chain)? {
        Body::Simple { assignments, .. } => Some((at, &assignments.iter().find(|given| given.name == code)?.values)),
        _ => None,
    });
    let (read_at, source) = match assigned {
        Some((at, values)) => (at, variable(values.first()?)?),
        None => (earlier.len(), code),
    };
    let stage = match source {
        "?" => None,
        "PIPESTATUS" => Some(0),
        _ => Some(source.strip_prefix("PIPESTATUS[")?.strip_suffix(']')?.parse().ok()?),
    };
    Some(Relay { chain: read_at.checked_sub(1)?, stage })
}

/// Whether a trap turns a failure into status 0.
pub fn trap_succeeds(action: &str, signals: &[&str]) -> bool {
    signals.iter().any(|signal| matches!(*signal, "EXIT" | "exit" | "0" | "ERR"))
        && action.split([';', '&', '|', '\n']).any(|command| command.split_whitespace().eq(["exit", "0"]))
}

fn alone(chain: &Chain) -> Option<&Body> {
    let [pipeline] = chain.pipelines.as_slice() else { return None };
    let [Stage { body, .. }] = pipeline.stages.as_slice() else { return None };
    (!chain.background).then_some(body)
}

/// The name in a word that is just `$NAME` or `${NAME}`, quoted or not.
fn variable(word: &Word) -> Option<&str> {
    let mut parts = word.iter().filter(|part| !matches!(part, Part::Quoted(text) if text.is_empty()));
    let (Some(Part::Variable { source, .. }), None) = (parts.next(), parts.next()) else { return None };
    source.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).or(source.strip_prefix('$'))
}
