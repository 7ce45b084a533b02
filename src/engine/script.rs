//! Finds a script and compiles it. The project's scripts lie over the built-in ones, except in the guard lane.

use std::{fs, io::ErrorKind, path::Path};

use mlua::{Function, Lua, chunk::ChunkMode};

use super::embedded;
use crate::{hook::Lane, project::HOOKS_DIR, text};

pub(super) enum Script {
    BuiltIn { path: String, bytecode: &'static [u8] },
    Source { path: String, source: Vec<u8> },
}

impl Script {
    /// The script that a manifest entry names.
    pub fn handler(root: &Path, lane: Lane, name: &str) -> Result<Script, String> {
        let found = match lane {
            Lane::Run => {
                Script::in_project(root, name)?.or_else(|| Script::built_in(format!("lua/handlers/{name}.lua")))
            }
            Lane::Guard => Script::built_in(format!("lua/guards/{name}.lua")),
        };
        found.ok_or_else(|| format!("{HOOKS_DIR}/{name}.lua does not exist; create it, or remove the manifest's entry"))
    }

    /// What `require(name)` loads. With no `root`, only built-in modules are found.
    pub fn module(root: Option<&Path>, name: &str) -> Result<Script, String> {
        let path = name.replace('.', "/");
        let built_in = || match name {
            "mewkit.test" => Script::built_in("lua/engine/test.lua".to_owned()),
            _ => Script::built_in(format!("lua/{path}.lua")).filter(|_| path.starts_with("lib/")),
        };
        let own =
            |path: &str| root.filter(|_| is_relative(path)).map_or(Ok(None), |root| Script::in_project(root, path));
        let found = match own(&path)?.or_else(built_in) {
            None => own(&format!("{path}/init"))?,
            found => found,
        };
        found.ok_or_else(|| format!("module '{name}' not found: there is no {HOOKS_DIR}/{path}.lua"))
    }

    pub fn built_in(path: String) -> Option<Script> {
        embedded::bytecode(&path).map(|bytecode| Script::BuiltIn { path, bytecode })
    }

    pub fn in_project(root: &Path, name: &str) -> Result<Option<Script>, String> {
        let path = format!("{HOOKS_DIR}/{name}.lua");
        match fs::read(root.join(&path)) {
            Ok(source) => Ok(Some(Script::Source { path, source })),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            Err(error) => Err(format!("cannot read {path}: {error}")),
        }
    }

    pub fn path(&self) -> &str {
        let (Script::BuiltIn { path, .. } | Script::Source { path, .. }) = self;
        path
    }

    pub fn compile(&self, lua: &Lua) -> mlua::Result<Function> {
        match self {
            Script::BuiltIn { bytecode, .. } => lua.load(*bytecode).set_mode(ChunkMode::Binary).into_function(),
            Script::Source { path, source } if source.contains(&0) => {
                Err(mlua::Error::runtime(format!("{path} is not UTF-8 text; save it as UTF-8")))
            }
            Script::Source { path, source } => {
                let source = String::from_utf8_lossy(source);
                let chunk = lua.load(text::without_bom(&source)).set_name(format!("@{path}"));
                chunk.set_mode(ChunkMode::Text).into_function()
            }
        }
    }
}

/// Whether a slash-separated path stays inside the directory that it starts from.
pub(super) fn is_relative(path: &str) -> bool {
    !path.contains(['\\', ':', '\0']) && path.split('/').all(|part| !part.is_empty() && part != "..")
}
