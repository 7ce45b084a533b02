//! `modelRouting.providers.<tool>` in the config file: the only source of a target's model ids.

use anyhow::{Result, bail};
use serde_json::Value;

use super::{Writer, agents::Agent};
use crate::project::settings::Settings;

const TIERS: [(&str, &str); 3] = [("opus", "heavy"), ("sonnet", "balanced"), ("haiku", "light")];

pub struct Routing {
    /// The provider's dotted key in the config file.
    pub key: String,
    pub default: Choice,
    tiers: Vec<Choice>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Choice {
    pub model: Option<String>,
    pub effort: Option<String>,
}

impl Routing {
    /// A config that cannot be read is an error: going on would strip the models from agents carried earlier.
    pub fn load(settings: &Settings, provider: &str) -> Result<Routing> {
        let file = settings.config_file.unwrap_or_default();
        if !file.is_empty() && settings.configs.iter().all(|(usable, _)| *usable != file) {
            let cause = settings.problems.iter().find(|problem| problem.starts_with(file));
            bail!("nothing was migrated: {}", cause.map_or(file, String::as_str));
        }
        let key = format!("modelRouting.providers.{provider}");
        let choice = |name: &str| -> Result<Choice> {
            let key = format!("{key}.{name}");
            if settings.config_value(&key).is_some_and(|value| !value.is_object()) {
                bail!("{key} in {file} must be an object, such as {{ \"model\": \"ID\" }}");
            }
            let text = |field: &str| match settings.config_value(&format!("{key}.{field}")) {
                None => Ok(None),
                Some(Value::String(text)) => Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty())),
                Some(_) => bail!("{key}.{field} in {file} must be text"),
            };
            Ok(Choice { model: text("model")?, effort: text("reasoningEffort")? })
        };
        let tiers = TIERS.iter().map(|(_, tier)| choice(&format!("tiers.{tier}"))).collect::<Result<_>>()?;
        Ok(Routing { default: choice("default")?, tiers, key })
    }

    /// The agent's model on the target. One that it names and does not get is reported.
    pub fn for_agent(&self, writer: &mut Writer, agent: &Agent) -> Choice {
        let model = agent.file.text("model").unwrap_or("inherit").to_lowercase();
        let tier = TIERS.iter().position(|(family, _)| model.contains(family));
        let choice = tier.map(|tier| self.tiers[tier].clone()).unwrap_or_default();
        if choice.model.is_none() && model != "inherit" {
            let cause = match tier {
                Some(tier) => format!("{}.tiers.{}.model is not set", self.key, TIERS[tier].1),
                None => "it belongs to no tier".to_owned(),
            };
            writer.leave(&agent.path, format_args!("`model: {model}` is left out, as {cause}"));
        }
        choice
    }
}
