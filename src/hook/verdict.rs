//! What handlers say, and how several verdicts become one.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text;

/// Every host delivers 10,000 bytes whole. The rest is room for what the encoder adds.
const TEXT_LIMIT: usize = 9_000;

/// Everything that a script can say, strongest first. Lua, the journal, replays and tests all follow this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Halt,
    Block,
    Ask,
    Approve,
    Rewrite,
    Output,
    Context,
    Notify,
}

/// One handler's answer.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    pub context: Option<String>,
    pub notify: Option<String>,
    pub ask: Option<String>,
    pub block: Option<String>,
    pub halt: Option<String>,
    pub approve: bool,
    pub rewrite: Option<Rewrite>,
    pub output: Option<String>,
    pub findings: Vec<Finding>,
}

/// A place that a verdict is about, for `mewkit check`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Finding {
    pub path: Option<String>,
    pub line: Option<u32>,
    /// The verdict's own, unless given.
    pub text: Option<String>,
    pub warning: bool,
}

/// The parts of a tool call that a script may replace, by the same names on every host.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rewrite {
    pub command: Option<String>,
    pub path: Option<String>,
    pub content: Option<String>,
}

/// What the model gets in place of a tool's result.
#[derive(Clone, Debug)]
pub enum Output {
    Text(String),
    /// The host's own response, with secrets taken out of its strings.
    Redacted(Value),
}

/// Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decision {
    Ask,
    Block,
    Halt,
}

/// The verdicts of one call, with each kind of text in manifest order.
#[derive(Clone, Debug, Default)]
pub struct Merged {
    pub decision: Option<Decision>,
    pub reasons: Vec<String>,
    pub context: Vec<String>,
    pub notices: Vec<String>,
    /// The user need not be asked for permission.
    pub approve: bool,
    /// The tool's whole input, as rewritten.
    pub input: Option<Value>,
    pub output: Option<Output>,
}

/// A verdict that one host can carry out at one event, with its texts joined.
#[derive(Default)]
pub struct Fitted {
    pub decision: Option<(Decision, String)>,
    pub context: Option<String>,
    pub notice: Option<String>,
    /// The user need not be asked for permission.
    pub approve: bool,
    /// The tool's whole input, as rewritten.
    pub input: Option<Value>,
    pub output: Option<Output>,
}

impl Kind {
    pub const ALL: [Kind; 8] =
        [Kind::Halt, Kind::Block, Kind::Ask, Kind::Approve, Kind::Rewrite, Kind::Output, Kind::Context, Kind::Notify];

    /// Its key in a verdict.
    pub fn name(self) -> &'static str {
        match self {
            Kind::Halt => "halt",
            Kind::Block => "block",
            Kind::Ask => "ask",
            Kind::Approve => "approve",
            Kind::Rewrite => "rewrite",
            Kind::Output => "output",
            Kind::Context => "context",
            Kind::Notify => "notify",
        }
    }
}

impl Verdict {
    /// All that it says, strongest first. Of its decisions only one counts.
    pub fn said(&self) -> impl Iterator<Item = (Kind, String)> {
        let rewritten = self.rewrite.as_ref().map(|Rewrite { command, path, content }| {
            Vec::from_iter([command, path, content].into_iter().flatten().map(String::as_str)).join("\n")
        });
        let others = [
            (Kind::Approve, self.approve.then(|| "the user is not asked".to_owned())),
            (Kind::Rewrite, rewritten),
            (Kind::Output, self.output.clone()),
            (Kind::Context, self.context.clone()),
            (Kind::Notify, self.notify.clone()),
        ];
        let decision = self.decision().map(|(decision, reason)| (decision.kind(), reason.to_owned()));
        decision.into_iter().chain(others.into_iter().filter_map(|(kind, text)| Some((kind, text?))))
    }

    /// The strongest decision and its reason.
    pub fn decision(&self) -> Option<(Decision, &str)> {
        let all = [(Decision::Halt, &self.halt), (Decision::Block, &self.block), (Decision::Ask, &self.ask)];
        all.into_iter().find_map(|(decision, reason)| Some((decision, reason.as_deref()?)))
    }
}

impl Decision {
    pub fn kind(self) -> Kind {
        match self {
            Decision::Ask => Kind::Ask,
            Decision::Block => Kind::Block,
            Decision::Halt => Kind::Halt,
        }
    }

    pub fn name(self) -> &'static str {
        self.kind().name()
    }
}

impl Merged {
    pub fn add(&mut self, verdict: &Verdict) {
        self.approve |= verdict.approve;
        self.context.extend(verdict.context.clone());
        self.notices.extend(verdict.notify.clone());
        if let Some((decision, reason)) = verdict.decision() {
            self.decide(decision, reason.to_owned());
        }
    }

    /// A question is dropped once the call is refused anyway; the reasons for refusing add up.
    pub fn decide(&mut self, decision: Decision, reason: String) {
        match (self.decision, decision) {
            (Some(Decision::Block | Decision::Halt), Decision::Ask) => return,
            (Some(Decision::Ask), Decision::Block | Decision::Halt) => self.reasons.clear(),
            _ => {}
        }
        self.decision = self.decision.max(Some(decision));
        self.reasons.push(reason);
    }

    pub fn is_empty(&self) -> bool {
        self.decision.is_none() && self.context.is_empty() && self.notices.is_empty()
    }

    /// Joins texts within the hosts' limit. The longest give way first, so that a flood cannot crowd out a short one.
    pub fn join(texts: &[String]) -> String {
        const SEPARATOR: &str = "\n\n";
        const NOTE: usize = 48;
        const MOST_TEXTS: usize = 60;
        if texts.iter().map(|text| text.len() + SEPARATOR.len()).sum::<usize>() <= TEXT_LIMIT {
            return texts.join(SEPARATOR);
        }
        let (kept, dropped) = texts.split_at(texts.len().min(MOST_TEXTS));
        let mut lengths: Vec<usize> = kept.iter().map(String::len).collect();
        lengths.sort_unstable();
        let mut room = TEXT_LIMIT - (kept.len() + 1) * (NOTE + SEPARATOR.len());
        let mut share = room;
        for (index, length) in lengths.iter().enumerate() {
            share = room / (lengths.len() - index);
            if *length > share {
                break;
            }
            room -= length;
        }
        let cut = |whole: &String| match text::prefix(whole, share) {
            part if part.len() < whole.len() => format!("{part}\n[trimmed: {} bytes cut]", whole.len() - part.len()),
            part => part.to_owned(),
        };
        let more = (!dropped.is_empty()).then(|| format!("[trimmed: {} more messages cut]", dropped.len()));
        kept.iter().map(cut).chain(more).collect::<Vec<_>>().join(SEPARATOR)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, ..Default::default() })]

        #[test]
        fn joined_text_fits_and_short_texts_survive(sizes in prop::collection::vec(0..6000usize, 0..80)) {
            let mut texts: Vec<String> = sizes.iter().map(|size| "é".repeat(*size)).collect();
            texts.insert(texts.len().min(20), "short and whole".to_owned());
            let joined = Merged::join(&texts);
            prop_assert!(joined.len() <= TEXT_LIMIT);
            prop_assert!(joined.contains("short and whole"));
            prop_assert!(joined == texts.join("\n\n") || joined.contains("[trimmed: "));
        }

        #[test]
        fn the_strongest_decision_wins_in_any_order(picks in prop::collection::vec(0..3usize, 1..8)) {
            let decisions: Vec<_> = picks.iter().map(|n| [Decision::Ask, Decision::Block, Decision::Halt][*n]).collect();
            let mut merged = Merged::default();
            decisions.iter().for_each(|decision| merged.decide(*decision, decision.name().to_owned()));
            prop_assert_eq!(merged.decision, decisions.iter().copied().max());
            prop_assert_eq!(merged.reasons.contains(&"ask".to_owned()), merged.decision == Some(Decision::Ask));
        }
    }
}
