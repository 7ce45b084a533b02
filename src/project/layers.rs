//! The manifests that lie over the built-in one, and the folders that hold their scripts.

use std::{fmt, path::PathBuf, sync::OnceLock};

use serde::{Deserialize, Serialize};

use super::{
    HOOKS_DIR, Project,
    packs::{self, PACKS_DIR, Pin},
    settings,
};

pub const MANIFEST_FILE: &str = ".claude/hooks/handlers.lua";
pub const LOCAL_MANIFEST_FILE: &str = ".claude/hooks/handlers.local.lua";

/// Which layer something comes from, weakest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    #[default]
    BuiltIn,
    Person,
    Pack(String),
    Project,
    Local,
}

/// A place for a manifest and scripts. Neither need exist.
#[derive(Clone)]
pub struct Layer {
    pub origin: Origin,
    pub folder: PathBuf,
    /// What a pack must be.
    pub pin: Option<Pin>,
    fault: OnceLock<Option<String>>,
}

impl Project {
    /// The layers in force, weakest first, and why the packs are missing if they are.
    /// Nothing is loaded from a folder that is not listed here.
    pub fn layers(&self) -> (Vec<Layer>, Option<String>) {
        let mut layers = Vec::from_iter(self.settings.personal.clone().map(|own| Layer::new(Origin::Person, own)));
        if !self.is_trusted() {
            return (layers, None);
        }
        let root = self.hooks_root();
        let has_own_local = root != self.root && self.root.join(LOCAL_MANIFEST_FILE).exists();
        let pins = packs::read_lock(root);
        let problem = pins.as_ref().err().map(|error| format!("no pack is used: {error:#}"));
        let pack = |(name, pin): (String, Pin)| {
            let folder = root.join(PACKS_DIR).join(&name);
            Layer { pin: Some(pin), ..Layer::new(Origin::Pack(name), folder) }
        };
        layers.extend(pins.into_iter().flatten().map(pack));
        layers.push(Layer::new(Origin::Project, root.join(HOOKS_DIR)));
        layers.push(Layer::new(Origin::Local, if has_own_local { &self.root } else { root }.join(HOOKS_DIR)));
        (layers, problem)
    }
}

impl Layer {
    pub fn new(origin: Origin, folder: PathBuf) -> Layer {
        Layer { origin, folder, pin: None, fault: OnceLock::new() }
    }

    /// Why a pack must not be used. The first call reads all of it.
    pub fn fault(&self) -> Option<&str> {
        let (Origin::Pack(name), Some(pin)) = (&self.origin, &self.pin) else { return None };
        self.fault.get_or_init(|| pin.check(name, &self.folder).err().map(|error| format!("{error:#}"))).as_deref()
    }
}

impl Origin {
    pub fn is_built_in(&self) -> bool {
        *self == Origin::BuiltIn
    }

    /// Its folder, as messages show it.
    pub fn folder(&self) -> String {
        match self {
            Origin::Person => settings::personal_config().trim_end_matches("/config.json").to_owned(),
            Origin::Pack(name) => format!("{PACKS_DIR}/{name}"),
            Origin::BuiltIn | Origin::Project | Origin::Local => HOOKS_DIR.to_owned(),
        }
    }

    /// Its manifest's name in that folder, without `.lua`.
    pub fn manifest_name(&self) -> &'static str {
        if *self == Origin::Local { "handlers.local" } else { "handlers" }
    }

    /// Its manifest, as messages show it. Built-in entries are changed in the project's.
    pub fn manifest(&self) -> String {
        format!("{}/{}.lua", self.folder(), self.manifest_name())
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Origin::BuiltIn => "built-in",
            Origin::Person => "personal",
            Origin::Pack(name) => return write!(formatter, "pack {name}"),
            Origin::Project => "project",
            Origin::Local => "local",
        })
    }
}
