//! Finds a program, and passes over the stand-ins that some systems put on PATH.

use std::{
    env,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

use super::native::IS_WINDOWS;

/// On this process's PATH.
pub fn find(name: &str) -> Option<PathBuf> {
    find_in(name, env::var_os("PATH").as_deref(), Path::new("."))
}

/// On the PATH `search`, or from `cwd` if `name` is a path.
pub fn find_in(name: &str, search: Option<&OsStr>, cwd: &Path) -> Option<PathBuf> {
    let first = |name: &Path| which::which_in_all(name, search, cwd).ok()?.find(|found| !is_stand_in(found));
    // Git for Windows brings the shells, but puts only `cmd/git.exe` on PATH.
    let beside_git = || first(&first("git".as_ref())?.parent()?.with_file_name("bin").join(name));
    first(name.as_ref()).or_else(|| (IS_WINDOWS && matches!(name, "sh" | "bash")).then(beside_git)?)
}

fn is_stand_in(program: &Path) -> bool {
    let has_developer_tools = || {
        let places =
            ["/var/db/xcode_select_link", "/Library/Developer/CommandLineTools/usr", "/Applications/Xcode.app"];
        env::var_os("DEVELOPER_DIR").is_some() || places.iter().any(|place| Path::new(place).exists())
    };
    is_windows_stand_in(program) || (cfg!(target_os = "macos") && is_from_xcode(program) && !has_developer_tools())
}

/// WSL's `bash` runs in another system, and the Store's `python` opens a shop unless its package lies beside it.
fn is_windows_stand_in(program: &Path) -> bool {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let directory = program.parent().unwrap_or(program);
    let packages = || fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| name(&entry.path()));
    match (name(directory).as_str(), name(program).as_str()) {
        ("system32" | "windowsapps", "bash.exe") => true,
        ("windowsapps", "python.exe" | "python3.exe") => !packages().any(|it| it.starts_with("pythonsoftware")),
        _ => false,
    }
}

/// Without the developer tools, these only offer to install them.
fn is_from_xcode(program: &Path) -> bool {
    let names = ["python3", "pip3", "git", "make", "cc", "gcc", "clang", "swift"];
    program.strip_prefix("/usr/bin").is_ok_and(|name| names.iter().any(|known| name == *known))
}

#[test]
fn stand_ins_are_passed_over() {
    let scratch = tempfile::tempdir().unwrap();
    let directories = ["System32", "WindowsApps", "real"].map(|name| scratch.path().join(name));
    for file in ["System32/bash", "WindowsApps/bash", "WindowsApps/python3", "real/bash", "real/python3"] {
        let file = scratch.path().join(file).with_extension("exe");
        super::write_atomic(&file, "", super::Durability::Process).unwrap();
        super::entry::set_mode(&file, 0o755).unwrap();
    }
    let search = env::join_paths(&directories).unwrap();
    let found_in = |name| find_in(name, Some(&search), scratch.path()).unwrap().parent().unwrap().to_owned();
    assert_eq!([&found_in("bash.exe"), &found_in("python3.exe")], [&directories[2]; 2]);
    fs::create_dir(directories[1].join("PythonSoftwareFoundation.Python.3.13_qbz5n2kfra8p0")).unwrap();
    assert_eq!(found_in("python3.exe"), directories[1]);
    assert!(is_from_xcode("/usr/bin/python3".as_ref()) && !is_from_xcode("/opt/homebrew/bin/python3".as_ref()));
}
