//! Compiles the built-in Lua to bytecode, so that no hook call pays for parsing it.

use std::{error::Error, fs, path::Path};

pub fn compile_all(out: &Path) -> Result<(), Box<dyn Error>> {
    if out.exists() {
        fs::remove_dir_all(out)?;
    }
    let lua = mlua::Lua::new();
    for source in ["handlers.lua", "lua"] {
        println!("cargo::rerun-if-changed={source}");
        compile(&lua, source, out)?;
    }
    Ok(())
}

fn compile(lua: &mlua::Lua, path: &str, out: &Path) -> Result<(), Box<dyn Error>> {
    if matches!(path, "lua/types" | "lua/templates") || path.ends_with(".test.lua") {
        return Ok(());
    }
    if Path::new(path).is_dir() {
        for entry in fs::read_dir(path)? {
            compile(lua, &format!("{path}/{}", entry?.file_name().to_string_lossy()), out)?;
        }
    } else if path.ends_with(".lua") {
        let function = lua.load(fs::read(path)?).set_name(format!("@{path}")).into_function();
        let target = out.join(path);
        fs::create_dir_all(target.parent().unwrap_or(out))?;
        fs::write(target, crate::slim::without_names(&function.map_err(|error| error.to_string())?.dump(false)))?;
    }
    Ok(())
}
