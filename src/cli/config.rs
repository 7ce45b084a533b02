//! `mewkit config`

use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use super::output;
use crate::{
    project::{
        Project,
        settings::{SETTINGS, Setting},
    },
    scrub::Scrubber,
};

const HIDDEN: &str = "(set; not shown)";

/// Show each setting, its value and where it came from
#[derive(clap::Args)]
#[command(after_help = "Example:\n  MEOWKIT_BUDGET_CAP=5 mewkit config")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let Project { root, settings, .. } = super::trust::told(Project::here()?);
    let scrubber = Scrubber::for_settings(&settings).unwrap_or_default();
    let others = settings.dotenv.iter().filter(|variable| settings.get(&variable.name).is_none());
    let row = |setting: &Setting| {
        let (value, source) = settings.get(setting.names[0])?;
        let value = match value {
            // A pattern may spell out the very secret that it hides.
            Value::Array(patterns) if setting.names[0] == "scrub.patterns" => format!("({})", patterns.len()).into(),
            // `NAME=${TOKEN}` must not show what the other row hides.
            Value::String(text)
                if others.clone().any(|other| other.value.len() >= 8 && text.contains(&other.value)) =>
            {
                HIDDEN.into()
            }
            Value::String(text) => scrubber.scrub(text).into(),
            other => other.clone(),
        };
        Some(json!({ "name": setting.names[0], "value": value, "source": source.to_string() }))
    };
    let rows: Vec<Value> = SETTINGS.iter().filter_map(row).collect();
    let others: Vec<Value> = others.map(|variable| json!({ "name": variable.name, "source": variable.file })).collect();

    if args.json {
        let (config_file, problems) = (settings.config_file, &settings.problems);
        output::json(&json!({
            "root": root, "config_file": config_file, "settings": rows, "other_variables": others, "problems": problems,
        }))?;
        return Ok(ExitCode::SUCCESS);
    }
    output::say(format_args!("Root: {}\nConfig file: {}\n", root.display(), settings.config_file.unwrap_or("none")));
    let cells = |row: &Value| ["name", "value", "source"].map(|key| cell(row.get(key))).to_vec();
    output::table(&["Setting", "Value", "From"], &rows.iter().chain(&others).map(cells).collect::<Vec<_>>());
    settings.problems.iter().for_each(output::warn);
    Ok(ExitCode::SUCCESS)
}

fn cell(value: Option<&Value>) -> String {
    match value {
        None => HIDDEN.to_owned(),
        Some(Value::Null) => "(unset)".to_owned(),
        Some(Value::Bool(on)) => if *on { "on" } else { "off" }.to_owned(),
        Some(Value::String(text)) => text.clone(),
        Some(other) => other.to_string(),
    }
}
