//! Finds a script and compiles it. A layer's scripts lie over the built-in ones, except in the guard lane.

use std::{fs, io::ErrorKind};

use mlua::{Function, Lua, chunk::ChunkMode};

use super::embedded;
use crate::{
    hook::Lane,
    project::layers::{Layer, Origin},
    text,
};

pub enum Script {
    BuiltIn { path: String, bytecode: &'static [u8] },
    Source { path: String, source: Vec<u8> },
}

impl Script {
    /// The script that an entry names, from the first of `layers` that has it, which is given too.
    pub fn handler<'a>(layers: &[&'a Layer], lane: Lane, name: &str) -> Result<(Script, Option<&'a Layer>), String> {
        for layer in layers {
            if let Some(script) = Script::in_layer(layer, name)? {
                return Ok((script, Some(layer)));
            }
        }
        let directory = if lane == Lane::Run { "handlers" } else { "guards" };
        Script::built_in(format!("lua/{directory}/{name}.lua")).map(|script| (script, None)).ok_or_else(|| {
            let folder = layers.last().map_or(&Origin::Project, |layer| &layer.origin).folder();
            format!("{folder}/{name}.lua does not exist; create it, or remove the manifest's entry")
        })
    }

    /// What `require(name)` loads in a script of `layer`. It never finds another layer's module.
    pub fn module(layer: Option<&Layer>, name: &str) -> Result<Script, String> {
        let path = name.replace('.', "/");
        let built_in = || match name {
            "mewkit.test" => Script::built_in("lua/engine/test.lua".to_owned()),
            _ => Script::library(name),
        };
        let own =
            |path: &str| layer.filter(|_| is_relative(path)).map_or(Ok(None), |layer| Script::in_layer(layer, path));
        let found = match own(&path)?.or_else(built_in) {
            None => own(&format!("{path}/init"))?,
            found => found,
        };
        let folder = || layer.map_or(&Origin::Project, |layer| &layer.origin).folder();
        found.ok_or_else(|| format!("module '{name}' not found: there is no {}/{path}.lua", folder()))
    }

    /// The `lib` module that ships under this name.
    pub fn library(name: &str) -> Option<Script> {
        Script::built_in(["lua/lib/", &name.strip_prefix("lib.")?.replace('.', "/"), ".lua"].concat())
    }

    pub fn built_in(path: String) -> Option<Script> {
        embedded::bytecode(&path).map(|bytecode| Script::BuiltIn { path, bytecode })
    }

    pub fn in_layer(layer: &Layer, name: &str) -> Result<Option<Script>, String> {
        let path = format!("{}/{name}.lua", layer.origin.folder());
        match fs::read(layer.folder.join(format!("{name}.lua"))) {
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
