//! Are the config and dotenv files readable, and does what a person wrote there take effect? No value is shown.

use super::{Check, or_pass};
use crate::{
    host::{Host, registration},
    project::Project,
    settings::{CONFIG_FILES, Variable},
};

const NAME: &str = "settings";

pub fn check(project: &Project) -> Vec<Check> {
    let settings = &project.settings;
    let broken = |problem: &String| Check::fail(NAME, problem, "correct it, then run `mewkit config`");
    let config = settings.config_file.unwrap_or(CONFIG_FILES[0]);
    let sound = match settings.config_file {
        Some(_) => format!("{config} and the variables are valid"),
        None => format!("there is no {config}, so the defaults apply"),
    };
    let mut checks = or_pass(settings.problems.iter().map(broken).collect(), NAME, sound);

    // Claude Code puts the `env` block of its settings into each hook's environment.
    let layers = registration::layers(&project.root, Host::Claude);
    let strongest = |Variable { name, .. }: &Variable| {
        let in_block = layers.iter().find_map(|(file, layer)| {
            let value = layer["env"].get(name).filter(|value| *value != "")?;
            Some((value.as_str().map_or_else(|| value.to_string(), String::from), format!("the `env` block of {file}")))
        });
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
