//! Settings: the process environment, then two dotenv files, then the config file, then defaults.
//!
//! Loading never fails. What could not be used is listed in `problems`, without its value.

mod dotenv;
mod table;

use std::{collections::BTreeMap, env, fmt, path::Path};

use serde_json::Value;
pub use table::{Kind, PROFILES, SETTINGS, Setting, parse_switch};

use crate::text;

/// The first that exists is the config file.
pub const CONFIG_FILES: [&str; 3] = [".meowkit.config.json", ".meowkit/config.json", ".claude/meowkit.config.json"];
/// Strongest first.
pub const DOTENV_FILES: [&str; 2] = [".meowkit/.env", ".claude/.env"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Environment,
    File(&'static str),
    Default,
}

#[derive(Clone)]
pub struct Settings {
    environment: Environment,
    /// Every non-empty dotenv variable, strongest first.
    pub dotenv: Vec<Variable>,
    pub config_file: Option<&'static str>,
    pub config: Value,
    pub problems: Vec<String>,
    /// One for each row of `SETTINGS`.
    values: Vec<(Value, Source)>,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub value: String,
    pub file: &'static str,
}

#[derive(Clone)]
enum Environment {
    Process,
    Given(BTreeMap<String, String>),
}

impl Settings {
    pub fn load(root: &Path) -> Settings {
        Settings::load_over(root, Environment::Process)
    }

    /// As `load`, with `variables` standing in for the process environment.
    pub fn load_with(root: &Path, variables: BTreeMap<String, String>) -> Settings {
        Settings::load_over(root, Environment::Given(variables))
    }

    fn load_over(root: &Path, environment: Environment) -> Settings {
        let (dotenv, problems, values) = Default::default();
        let mut settings = Settings { environment, dotenv, config_file: None, config: Value::Null, problems, values };
        for file in DOTENV_FILES {
            settings.read_dotenv(root, file);
        }
        settings.read_config(root);
        settings.values = SETTINGS.iter().map(|setting| settings.resolve(setting)).collect();
        settings.report_slips();
        settings
    }

    /// A variable from the environment or a dotenv file. An empty one is unset.
    pub fn variable(&self, name: &str) -> Option<(String, Source)> {
        let inherited = match &self.environment {
            Environment::Process => env::var(name).ok(),
            Environment::Given(variables) => variables.get(name).cloned(),
        };
        inherited.filter(|value| !value.trim().is_empty()).map(|value| (value, Source::Environment)).or_else(|| {
            let variable = self.dotenv.iter().find(|variable| variable.name == name)?;
            Some((variable.value.clone(), Source::File(variable.file)))
        })
    }

    /// The config file's value at a dotted key.
    pub fn config_value(&self, key: &str) -> Option<&Value> {
        key.split('.').try_fold(&self.config, |value, part| value.get(part)).filter(|value| !value.is_null())
    }

    /// A declared setting's checked value (null when unset) and its source, by any of its names.
    pub fn get(&self, name: &str) -> Option<&(Value, Source)> {
        SETTINGS.iter().position(|setting| setting.names.contains(&name)).map(|row| &self.values[row])
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|(value, _)| value == true)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.0.as_str()
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.get(name)?.0.as_f64()
    }

    pub fn list(&self, name: &str) -> Vec<&str> {
        let items = self.get(name).and_then(|(value, _)| value.as_array());
        items.into_iter().flatten().filter_map(Value::as_str).collect()
    }

    fn read_dotenv(&mut self, root: &Path, file: &'static str) {
        let path = root.join(file);
        match text::read(&path) {
            Ok(None) => {}
            Ok(Some(content)) => {
                let parsed = dotenv::parse(&content);
                let set = parsed.variables.into_iter().filter(|(_, value)| !value.trim().is_empty());
                self.dotenv.extend(set.map(|(name, value)| Variable { name, value, file }));
                let skipped = |(line, cause)| format!("{file} line {line} is skipped: {cause}");
                self.problems.extend(parsed.problems.into_iter().map(skipped));
            }
            Err(error) => self.problems.push(format!("{error:#}")),
        }
    }

    fn read_config(&mut self, root: &Path) {
        let found = CONFIG_FILES.into_iter().find_map(|file| Some((file, text::read(&root.join(file)).transpose()?)));
        let Some((file, content)) = found else { return };
        self.config_file = Some(file);
        let parse = |content: String| match content.trim() {
            "" => Ok(Value::Object(Default::default())),
            _ => Ok(serde_json::from_str(&content)?),
        };
        let cause = match content.and_then(parse) {
            Ok(config @ Value::Object(_)) => return self.config = config,
            Ok(_) => "it is not a JSON object".to_owned(),
            Err(error) => format!("{error:#}"),
        };
        self.problems.push(format!("{file} is not used, so the defaults apply until it is fixed: {cause}"));
    }

    /// Unknown names are allowed, so only one that is nearly a setting's is pointed out.
    fn report_slips(&mut self) {
        let mut written: Vec<_> = self.dotenv.iter().map(|variable| (variable.name.clone(), variable.file)).collect();
        for section in ["features", "guards.privacy", "mode", "scrub"] {
            let keys = self.config_value(section).and_then(Value::as_object).into_iter().flat_map(|keys| keys.keys());
            written.extend(keys.map(|key| (format!("{section}.{key}"), self.config_file.unwrap_or_default())));
        }
        written.retain(|(name, _)| self.get(name).is_none());
        for (name, file) in written {
            let meant = text::slip_for(&name, SETTINGS.iter().flat_map(|setting| setting.names).copied());
            self.problems.extend(meant.map(|meant| format!("{name} in {file} has no effect; did you mean {meant}?")));
        }
    }

    fn resolve(&mut self, setting: &Setting) -> (Value, Source) {
        let mut found: Vec<_> = setting.names.iter().filter_map(|name| Some((name, self.written(name)?))).collect();
        // A stronger source wins under any of the setting's names.
        found.sort_by_key(|(_, (_, source))| match source {
            Source::File(file) => Some(DOTENV_FILES.iter().take_while(|dotenv| *dotenv != file).count()),
            _ => None,
        });
        for (name, (written, source)) in found {
            match setting.kind.parse(&written) {
                Some(value) => return (value, source),
                None => self.problems.push(format!(
                    "{name} from {source} is ignored: it must be {}{}",
                    setting.kind.expected(),
                    if setting.default.is_empty() { String::new() } else { format!(" (default: {})", setting.default) }
                )),
            }
        }
        let default = (!setting.default.is_empty()).then(|| setting.kind.parse(&setting.default.into()));
        (default.flatten().unwrap_or_default(), Source::Default)
    }

    fn written(&self, name: &str) -> Option<(Value, Source)> {
        if !name.contains('.') {
            return self.variable(name).map(|(value, source)| (value.into(), source));
        }
        let value = self.config_value(name).filter(|value| *value != "")?;
        Some((value.clone(), Source::File(self.config_file?)))
    }
}

/// The message for a name that no setting has.
pub fn unknown(name: &str) -> String {
    text::unknown("setting", name, &SETTINGS.iter().map(|setting| setting.names[0]).collect::<Vec<_>>())
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Source::Environment => "the environment",
            Source::File(file) => file,
            Source::Default => "default",
        })
    }
}
