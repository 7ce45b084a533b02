//! Links a release build for Linux statically, which saves the dynamic loader's half a millisecond on every hook call.
//!
//! The usual switch, `crt-static`, is a compiler flag: a package cannot set it for `cargo install`, and without
//! `--target` it breaks procedural macros. So the shared libraries that Rust asks for are answered by linker scripts
//! that name the static ones.

use std::{collections::BTreeSet, env, error::Error, fs, path::Path, process::Command};

const STAND_INS: [(&str, &str); 7] = [
    ("c", "libc.a libgcc.a libgcc_eh.a"),
    ("gcc_s", "libgcc_eh.a libgcc.a"),
    ("m", "libm.a"),
    ("dl", "libdl.a"),
    ("pthread", "libpthread.a"),
    ("rt", "librt.a"),
    ("util", "libutil.a"),
];

pub fn request(directory: &Path) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=MEWKIT_DYNAMIC_LINK");
    let variable = |name| env::var(name).unwrap_or_default();
    let wanted = variable("PROFILE") == "release"
        && variable("TARGET").ends_with("-linux-gnu")
        && variable("TARGET") == variable("HOST")
        && variable("MEWKIT_DYNAMIC_LINK").is_empty()
        && !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    fs::create_dir_all(directory)?;
    if !wanted || !has_static_glibc(directory)? {
        return Ok(());
    }
    for (name, archives) in STAND_INS {
        fs::write(directory.join(format!("lib{name}.so")), format!("GROUP({archives})\n"))?;
    }
    let order = directory.join("order.ld");
    fs::write(&order, hot_functions_first())?;
    for argument in [&format!("-L{}", directory.display()), "-static", "-no-pie", &format!("-T{}", order.display())] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

/// Side by side, the functions that a hook call runs take a fifth of the page faults. `benches/list-hot-functions`
/// writes the list.
fn hot_functions_first() -> String {
    let names = include_str!("hot-functions.txt").lines();
    // A Rust name ends in a hash that another compiler or version changes. Then every instance of it must do.
    let stems = BTreeSet::from_iter(names.clone().filter_map(|name| name.rfind("17h").map(|hash| &name[..hash + 3])));
    // glibc has one section for each object file, so the list names those too.
    let exact = String::from_iter(names.map(|name| match name.ends_with(".o") {
        true => format!("*libc.a:{name}(.text .text.*)\n"),
        false => format!("*(.text.{name} .text.unlikely.{name})\n"),
    }));
    let similar = String::from_iter(stems.into_iter().map(|stem| format!(".text.{stem}*\n")));
    format!("SECTIONS {{ .text.hot : {{ {exact} *(\n{similar}) }} }} INSERT BEFORE .text;\n")
}

/// Before glibc 2.34, threads were a library of their own that does not link statically this way.
fn has_static_glibc(directory: &Path) -> std::io::Result<bool> {
    let source = "#include <features.h>\n#if !__GLIBC_PREREQ(2, 34)\n#error\n#endif\nint main(void) { return 0; }\n";
    fs::write(directory.join("probe.c"), source)?;
    let probe = Command::new("cc").args(["probe.c", "-static", "-lm"]).current_dir(directory).output();
    Ok(probe.is_ok_and(|output| output.status.success()))
}
