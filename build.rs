//! Compiles the built-in Lua to bytecode, so that no hook call pays for parsing it.

use std::{
    env,
    error::Error,
    fs,
    path::{Path, PathBuf},
};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=lua");
    println!("cargo::rerun-if-changed=handlers.lua");
    let out = PathBuf::from(env::var("OUT_DIR")?).join("bytecode");
    if out.exists() {
        fs::remove_dir_all(&out)?;
    }
    let lua = mlua::Lua::new();
    compile(&lua, "handlers.lua", &out)?;
    compile(&lua, "lua", &out)
}

fn compile(lua: &mlua::Lua, path: &str, out: &Path) -> Result<(), Box<dyn Error>> {
    if Path::new(path).is_dir() {
        for entry in fs::read_dir(path)? {
            compile(lua, &format!("{path}/{}", entry?.file_name().to_string_lossy()), out)?;
        }
    } else if path.ends_with(".lua") && !path.ends_with(".test.lua") && !path.starts_with("lua/types/") {
        let function = lua.load(fs::read(path)?).set_name(format!("@{path}")).into_function();
        let target = out.join(path);
        fs::create_dir_all(target.parent().unwrap_or(out))?;
        fs::write(target, function.map_err(|error| error.to_string())?.dump(false))?;
    }
    Ok(())
}
