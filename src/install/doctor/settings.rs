//! Are the config and dotenv files readable, and does what a person wrote there take effect? No value is shown.

use serde_json::Value;

use super::{Check, or_pass};
use crate::{
    host::Host,
    project::{
        Project,
        settings::{CONFIG_FILES, Variable, config},
    },
    text,
};

const NAME: &str = "settings";
/// Keys of MeowKit's config that set nothing.
const DESCRIPTIVE: [&str; 5] = ["$schema", "version", "project", "team", "tool"];

pub fn check(project: &Project, hosts: &[Host]) -> Vec<Check> {
    let settings = &project.settings;
    let broken = |problem: &String| Check::fail(NAME, problem, "correct it, then run `mewkit config`");
    let config = settings.config_file.unwrap_or(CONFIG_FILES[0]);
    let sound = match settings.config_file {
        Some(_) => format!("{config} and the variables are valid"),
        None => format!("there is no {config}, so the defaults apply"),
    };
    let mut checks = or_pass(settings.problems.iter().map(broken).collect(), NAME, sound);
    let fix = "install that version of mewkit or a later one, or correct `requires`";
    checks.extend(settings.unmet_requirement().map(|problem| Check::fail("version", problem, fix)));
    checks.extend(
        CONFIG_FILES.into_iter().filter(|file| *file != config).filter_map(|file| hidden(project, file, config)),
    );

    let from_hosts = Vec::from_iter(hosts.iter().flat_map(|host| host.setup().variables(&project.root)));
    let strongest = |Variable { name, .. }: &Variable| {
        let in_block = from_hosts.iter().rfind(|set| set.name == *name && !set.value.is_empty());
        let in_block = in_block.map(|set| (set.value.clone(), format!("the `env` block of {}", set.file)));
        in_block.or_else(|| settings.variable(name).map(|(value, source)| (value, source.to_string())))
    };
    for variable in &settings.dotenv {
        if let Some((_, source)) = strongest(variable).filter(|(value, _)| *value != variable.value) {
            let message = format!("{} in {} has no effect: {source} outranks it", variable.name, variable.file);
            checks.push(Check::warn(NAME, message, format!("remove it from {source}, or change it there")));
        }
    }
    checks
}

/// Only one config file is read. Another matters if it says something that the one in force does not.
fn hidden(project: &Project, file: &str, in_force: &str) -> Option<Check> {
    let content = text::read(&project.root.join(file)).ok()?.filter(|content| !content.trim().is_empty())?;
    let mut lost = Vec::new();
    match config::parse(&content) {
        Ok((config, _)) => differences("", &config, &project.settings.config, &mut lost),
        _ => lost.push("its content".to_owned()),
    }
    lost.retain(|key| !DESCRIPTIVE.contains(&key.split('.').next().unwrap_or_default()));
    let message = format!("{in_force} hides {file}, so this has no effect: {}", text::one_line(&lost.join(", "), 200));
    (!lost.is_empty())
        .then(|| Check::warn(NAME, message, format!("move what you need to {in_force}, and delete {file}")))
}

/// Adds the dotted key of each value in `hidden` that `in_force` lacks or contradicts.
fn differences(key: &str, hidden: &Value, in_force: &Value, found: &mut Vec<String>) {
    match hidden.as_object() {
        Some(fields) => {
            fields.iter().for_each(|(name, value)| differences(&format!("{key}.{name}"), value, &in_force[name], found))
        }
        None if hidden != in_force => found.push(key[1..].to_owned()),
        None => {}
    }
}
