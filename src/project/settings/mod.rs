//! Settings: the process environment, then two dotenv files, then the project's config file, then the person's, then
//! defaults.
//!
//! Loading never fails. What could not be used is listed in `problems`, without its value.

pub mod config;
pub mod dotenv;
mod requires;
mod table;

use std::{
    collections::BTreeMap,
    env, fmt,
    path::{Path, PathBuf},
};

use serde_json::Value;
pub use table::{Kind, PROFILES, SETTINGS, Setting, parse_switch};

use crate::text;

/// The first that exists is the config file.
pub const CONFIG_FILES: [&str; 3] = [".meowkit.config.json", ".meowkit/config.json", ".claude/meowkit.config.json"];
/// Strongest first.
pub const DOTENV_FILES: [&str; 2] = [".meowkit/.env", ".claude/.env"];
/// How messages name a linked worktree's own dotenv files, which only add to the main checkout's.
const WORKTREE_DOTENV_FILES: [&str; 2] = ["the worktree's .meowkit/.env", "the worktree's .claude/.env"];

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
    /// The project's config over the person's.
    pub config: Value,
    /// Each config file that could be used, weakest first.
    pub configs: Vec<(&'static str, Value)>,
    /// The folder of the person's own config and manifest.
    pub personal: Option<PathBuf>,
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

impl Environment {
    /// No dotenv file has a say in this, since a repository could bring one.
    fn personal_folder(&self) -> Option<PathBuf> {
        let absolute = |path: &PathBuf| path.is_absolute();
        let configs = match self {
            Environment::Process => config_home().or_else(|| Some(env::home_dir().filter(absolute)?.join(".config"))),
            Environment::Given(variables) => variables.get("XDG_CONFIG_HOME").map(PathBuf::from),
        };
        Some(configs?.join("mewkit"))
    }
}

fn config_home() -> Option<PathBuf> {
    env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|path| path.is_absolute())
}

/// The person's config file, as messages show it.
pub fn personal_config() -> &'static str {
    if config_home().is_some() { "$XDG_CONFIG_HOME/mewkit/config.json" } else { "~/.config/mewkit/config.json" }
}

impl Settings {
    /// `main` is `root` in the main checkout.
    pub fn load(root: &Path, main: &Path) -> Settings {
        Settings::load_over(Some((root, main)), Environment::Process)
    }

    /// For a project that is not trusted. Its checkers are its code too, or load it.
    pub fn without_project() -> Settings {
        let mut settings = Settings::load_over(None, Environment::Process);
        settings.switch_off("MEOWKIT_BUILD_VERIFY", Source::File("the lack of `mewkit trust`"));
        settings
    }

    /// The gates are then on only where a config says so.
    pub fn with_gates_off(mut self) -> Settings {
        if self.get("features.gates").is_some_and(|(_, source)| *source == Source::Default) {
            self.switch_off("features.gates", Source::Default);
        }
        self
    }

    fn switch_off(&mut self, name: &str, source: Source) {
        if let Some(row) = SETTINGS.iter().position(|setting| setting.names.contains(&name)) {
            self.values[row] = (false.into(), source);
        }
    }

    /// As `load`, with `variables` standing in for the process environment.
    pub fn load_with(root: &Path, variables: BTreeMap<String, String>) -> Settings {
        Settings::load_over(Some((root, root)), Environment::Given(variables))
    }

    fn load_over(roots: Option<(&Path, &Path)>, environment: Environment) -> Settings {
        let (dotenv, config_file, config, configs, problems, values) = Default::default();
        let personal = environment.personal_folder();
        let mut settings = Settings { environment, dotenv, config_file, config, configs, personal, problems, values };
        if let Some(content) =
            settings.personal.as_ref().and_then(|own| text::read(&own.join("config.json")).transpose())
        {
            settings.add_config(personal_config(), content);
        }
        if let Some((root, main)) = roots {
            settings.read_project(root, main);
        }
        settings.values = SETTINGS.iter().map(|setting| settings.resolve(setting)).collect();
        settings.report_slips();
        settings
    }

    /// A variable from the environment or a dotenv file. An empty one is unset.
    pub fn variable(&self, name: &str) -> Option<(String, Source)> {
        self.inherited(name).map(|value| (value, Source::Environment)).or_else(|| {
            let variable = self.dotenv.iter().find(|variable| variable.name == name)?;
            Some((variable.value.clone(), Source::File(variable.file)))
        })
    }

    fn inherited(&self, name: &str) -> Option<String> {
        let value = match &self.environment {
            Environment::Process => env::var(name).ok(),
            Environment::Given(variables) => variables.get(name).cloned(),
        };
        value.filter(|value| !value.trim().is_empty())
    }

    /// The config file's value at a dotted key.
    pub fn config_value(&self, key: &str) -> Option<&Value> {
        config::find(&self.config, key).filter(|value| !value.is_null())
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

    fn read_project(&mut self, root: &Path, main: &Path) {
        for file in DOTENV_FILES {
            self.read_dotenv(&main.join(file), file);
        }
        self.read_config(root);
        if root != main {
            for (file, name) in DOTENV_FILES.into_iter().zip(WORKTREE_DOTENV_FILES) {
                self.read_dotenv(&root.join(file), name);
            }
            if self.config_file.is_none() {
                self.read_config(main);
            }
        }
    }

    fn read_dotenv(&mut self, path: &Path, file: &'static str) {
        match text::read(path) {
            Ok(None) => {}
            Ok(Some(content)) => {
                let parsed = dotenv::parse(&content, |name| self.inherited(name));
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
        self.add_config(file, content);
    }

    fn add_config(&mut self, file: &'static str, content: anyhow::Result<String>) {
        match content.and_then(|content| config::parse(&content)) {
            Ok((config, repeated)) => {
                config::lay_over(&mut self.config, &config, "");
                self.configs.push((file, config));
                let twice = |key: &String| {
                    format!("{} is in {file} twice, and the last wins; keep one", text::one_line(key, 80))
                };
                self.problems.extend(repeated.iter().map(twice));
            }
            Err(cause) => {
                self.problems.push(format!("{file} is not used, so the defaults apply until it is fixed: {cause:#}"))
            }
        }
    }

    /// Unknown names are allowed, so only one that is nearly a setting's, or in the wrong kind of file, is pointed out.
    fn report_slips(&mut self) {
        let names = || SETTINGS.iter().flat_map(|setting| setting.names).copied();
        let variables = self.dotenv.iter().map(|variable| (variable.name.clone(), variable.file, false));
        let keys = self
            .configs
            .iter()
            .flat_map(|(file, config)| config::keys("", config).into_iter().map(|key| (key, *file, true)));
        for (name, file, is_key) in variables.chain(keys) {
            let is_near = |known: &&str| {
                let is_tail = name.contains('.') && known.ends_with(&format!(".{name}"));
                is_tail || known.eq_ignore_ascii_case(name.trim())
            };
            let exact = names().find(|known| *known == name);
            let advice = match exact.or_else(|| names().find(is_near)).or_else(|| text::slip_for(&name, names())) {
                Some(meant) if meant != name => format!("did you mean {meant}?"),
                Some(_) if name.contains('.') == is_key => continue,
                Some(_) => format!("set it in {}", if is_key { DOTENV_FILES[1] } else { CONFIG_FILES[0] }),
                None if is_key && config::is_section(&name) => "it must be an object; see `mewkit config`".to_owned(),
                None => continue,
            };
            self.problems.push(format!("{name} in {file} has no effect; {advice}"));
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
        let value = self.config_value(name)?;
        let sets_it = |config: &Value| config::find(config, name).is_some_and(|value| !config::is_unset(value));
        Some((value.clone(), Source::File(self.configs.iter().rfind(|(_, config)| sets_it(config))?.0)))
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
