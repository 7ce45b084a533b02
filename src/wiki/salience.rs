//! MeowKit's score for how much a proposal is worth keeping.

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value, json};

use crate::text;

pub const LEAST_KEPT: f64 = 8.0;
const LEAST_STRONG: f64 = 10.0;

/// Name, lowest, highest, default.
const COMPONENTS: [(&str, f64, f64, f64); 9] = [
    ("explicit_user_intent", 0.0, 3.0, 3.0),
    ("verified_outcome", 0.0, 3.0, 0.0),
    ("recurrence_or_friction", 0.0, 2.0, 0.0),
    ("novelty_vs_existing_wiki", 0.0, 2.0, 2.0),
    ("future_reuse_likelihood", 0.0, 2.0, 2.0),
    ("source_quality", 0.0, 2.0, 2.0),
    ("blast_radius", 0.0, 2.0, 1.0),
    ("security_risk_penalty", -5.0, 0.0, 0.0),
    ("staleness_penalty", -3.0, 0.0, 0.0),
];

pub struct Salience {
    pub total: f64,
    components: Map<String, Value>,
}

impl Salience {
    /// Scores the components that are `given`, and the defaults of the others.
    pub fn of(given: &Map<String, Value>) -> Result<Salience> {
        let names = COMPONENTS.map(|(name, ..)| name);
        if let Some(name) = given.keys().find(|name| !names.contains(&name.as_str())) {
            bail!(text::unknown("salience component", name, &names));
        }
        let mut salience = Salience { total: 0.0, components: Map::new() };
        for (name, lowest, highest, default) in COMPONENTS {
            let score = given.get(name).map_or(Some(default), Value::as_f64);
            let score = score.with_context(|| format!("the salience component {name} must be a number"))?;
            let score = score.clamp(lowest, highest);
            salience.total += score;
            salience.components.insert(name.to_owned(), number(score));
        }
        Ok(salience)
    }

    /// High, and resting on an outcome that was verified.
    pub fn is_strong(&self) -> bool {
        self.total >= LEAST_STRONG && self.components["verified_outcome"] == 3
    }

    pub fn to_json(&self) -> Value {
        json!({ "total": number(self.total), "components": self.components })
    }
}

fn number(score: f64) -> Value {
    if score.fract() == 0.0 { (score as i64).into() } else { score.into() }
}
