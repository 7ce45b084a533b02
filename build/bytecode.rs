//! Compiles the built-in Lua to bytecode, so that no hook call pays for parsing it.

use std::{collections::BTreeMap, error::Error, fmt::Write, fs, path::Path};

use crate::line_numbers;

/// Writes all chunks into `chunks.bin`, and into `chunks.rs` each one's path and range, sorted by path.
pub fn compile_all(out: &Path) -> Result<(), Box<dyn Error>> {
    let (lua, mut chunks) = (mlua::Lua::new(), BTreeMap::new());
    for source in ["handlers.lua", "lua"] {
        println!("cargo::rerun-if-changed={source}");
        compile(&lua, source, &mut chunks)?;
    }
    let (mut all, mut index) = (Vec::new(), String::new());
    for (path, chunk) in chunks {
        write!(index, "({path:?}, {}..{}),", all.len(), all.len() + chunk.len())?;
        all.extend(chunk);
    }
    fs::write(out.join("chunks.bin"), all)?;
    Ok(fs::write(out.join("chunks.rs"), format!("&[{index}]"))?)
}

fn compile(lua: &mlua::Lua, path: &str, chunks: &mut BTreeMap<String, Vec<u8>>) -> Result<(), Box<dyn Error>> {
    if matches!(path, "lua/types" | "lua/templates") || path.ends_with(".test.lua") {
        return Ok(());
    }
    if Path::new(path).is_dir() {
        for entry in fs::read_dir(path)? {
            compile(lua, &format!("{path}/{}", entry?.file_name().to_string_lossy()), chunks)?;
        }
    } else if path.ends_with(".lua") {
        let function = lua.load(fs::read(path)?).set_name(format!("@{path}")).into_function();
        let chunk = function.map_err(|error| error.to_string())?.dump(false);
        chunks.insert(path.to_owned(), line_numbers::only(&chunk));
    }
    Ok(())
}
