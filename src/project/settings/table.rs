//! Every setting, declared once. Validation, `mewkit config`, `.env.example` and the docs all follow this table.

use serde_json::Value;

pub struct Setting {
    /// Where it can be set, strongest first: `UPPER_CASE` is a variable, `dotted.name` a config key.
    pub names: &'static [&'static str],
    pub kind: Kind,
    /// As a person would write it; empty for none.
    pub default: &'static str,
    pub about: &'static str,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Switch,
    Number,
    Choice(&'static [&'static str]),
    Text,
    List,
}

pub const PROFILES: &[&str] = &["fast", "standard", "strict"];
const MODES: &[&str] = &["default", "balanced", "strict", "fast", "cost-saver", "audit", "architect", "document"];
const DENSITIES: &[&str] = &["MINIMAL", "LEAN", "FULL"];

const fn setting(names: &'static [&'static str], kind: Kind, default: &'static str, about: &'static str) -> Setting {
    Setting { names, kind, default, about }
}

#[rustfmt::skip]
pub const SETTINGS: &[Setting] = {
    use Kind::{Choice, List, Number, Switch, Text};
    &[
        setting(&["MEOWKIT_HOOK_PROFILE", "MEOW_HOOK_PROFILE"], Choice(PROFILES), "standard", "Which handlers run"),
        setting(&["MEOWKIT_MODE", "mode.default"], Choice(MODES), "default", "How strict the gates and post-write are"),
        setting(&["MEOWKIT_AUTOBUILD_MODE"], Choice(DENSITIES), "", "Overrides the density that the model implies"),
        setting(&["MEOWKIT_MODEL_HINT"], Text, "", "The model to assume when the host names no known one"),
        setting(&["MEOWKIT_LOOP_DETECT"], Switch, "on", "Warn about repeated edits of one file"),
        setting(&["MEOWKIT_BUILD_VERIFY"], Switch, "on", "Run a checker after each edit"),
        setting(&["MEOWKIT_BUILD_VERIFY_TIMEOUT"], Number, "", "Seconds for each checker, in place of its own limit"),
        setting(&["MEOWKIT_PRECOMPLETION"], Switch, "on", "Ask for a passing check before a stop, commit or push"),
        setting(&["MEOWKIT_MAX_STOP_BLOCKS", "stop.maxBlocks"], Number, "5", "How often handlers may send a stop back between two prompts"),
        setting(&["MEOWKIT_BUDGET_WARN"], Number, "30", "US dollars at which a session is warned"),
        setting(&["MEOWKIT_BUDGET_BLOCK"], Number, "100", "US dollars at which a session is halted"),
        setting(&["MEOWKIT_BUDGET_CAP"], Number, "", "Replaces MEOWKIT_BUDGET_BLOCK"),
        setting(&["MEOWKIT_RUN_ID"], Text, "", "A label for this session's row in the cost log"),
        setting(&["MEOWKIT_TDD"], Switch, "off", "Refuse source edits until a test has failed"),
        setting(&["MEOWKIT_TDD_FLAG_DETECTOR"], Switch, "on", "Obey --tdd and --no-tdd in prompts"),
        setting(&["MEOWKIT_GATE1_PRESENCE_ONLY"], Switch, "off", "A plan need only exist, not be approved"),
        setting(&["MEOWKIT_MAX_PROJECT_CONTEXT_BYTES"], Number, "12288", "How much of docs/project-context.md to load; 0 for all"),
        setting(&["MEOWKIT_MEMORY_PRUNE_AGE_DAYS"], Number, "90", "The default age for `mewkit memory prune`"),
        setting(&["MEOWKIT_SKIP_SAFETY_SENTINEL"], Switch, "on", "Send MeowKit's skills their safety-baseline lines"),
        setting(&["features.gates"], Switch, "on", "The plan gate and the review gate"),
        setting(&["features.memory"], Switch, "on", "Capture of ##decision:, ##pattern: and ##note:, and learning"),
        setting(&["features.costTracking"], Switch, "on", "The budget warning, the cap and the cost log"),
        setting(&["features.undo"], Switch, "on", "Snapshots of the project's files, for `mewkit undo` and true edits"),
        setting(&["undo.days"], Number, "14", "How long a change can be undone"),
        setting(&["undo.maxFileMiB"], Number, "5", "A larger file is listed, but not copied"),
        setting(&["undo.maxStoreMiB"], Number, "1024", "The size of one checkout's snapshots"),
        setting(&["undo.maxScanFiles"], Number, "10000", "A tree with more files is scanned only at prompts and stops"),
        setting(&["undo.secretFiles"], Switch, "off", "Copy secret files too"),
        setting(&["guards.observe"], List, "", "Guards whose verdicts go only to the journal"),
        setting(&["guards.privacy.allow"], List, "", "Globs of files that are not secret after all"),
        setting(&["guards.privacy.deny"], List, "", "Globs of further secret files"),
        setting(&["guards.destructive.allow"], List, "", "Paths and commands that may be destroyed or run without a question"),
        setting(&["shell.wrappers"], List, "", "Further programs that only run the command after them, as `timeout` does"),
        setting(&["scrub.patterns"], List, "", "Regular expressions for further secrets to redact"),
    ]
};

pub fn parse_switch(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "on" | "1" | "true" | "yes" | "enable" | "enabled" => Some(true),
        "off" | "0" | "false" | "no" | "disable" | "disabled" => Some(false),
        _ => None,
    }
}

impl Kind {
    /// The typed value of what a person wrote, if it is one.
    pub(super) fn parse(self, written: &Value) -> Option<Value> {
        let text = match (self, written) {
            (Kind::List, Value::Array(items)) => return items.iter().all(Value::is_string).then(|| written.clone()),
            (Kind::List, Value::String(_)) => return Some(Value::Array(vec![written.clone()])),
            (_, Value::String(text)) => text.trim().to_owned(),
            (_, Value::Bool(_) | Value::Number(_)) => written.to_string(),
            _ => return None,
        };
        match self {
            Kind::Switch => parse_switch(&text).map(Value::Bool),
            Kind::Number => {
                let digits = text.strip_prefix('$').unwrap_or(&text).trim_start();
                let fraction = || digits.parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
                digits.parse::<u32>().map(Value::from).ok().or_else(|| fraction().map(Value::from))
            }
            Kind::Choice(choices) => choices.iter().find(|c| c.eq_ignore_ascii_case(&text)).map(|c| (*c).into()),
            Kind::Text => Some(text.into()),
            Kind::List => None,
        }
    }

    pub fn expected(self) -> String {
        match self {
            Kind::Switch => "on or off".to_owned(),
            Kind::Number => "a number, 0 or more, such as 2.5".to_owned(),
            Kind::Choice(choices) => format!("one of {}", choices.join(", ")),
            Kind::Text => "text".to_owned(),
            Kind::List => "a list of strings".to_owned(),
        }
    }
}
