//! Hooks call `mewkit` by name, and do nothing without it. Is that name this program?

use std::{env, fs, path::Path};

use crate::system::paths;

/// What is wrong and how to fix it, unless the `mewkit` on PATH is this program or a copy of it.
pub fn problem_with_path() -> Option<(String, String)> {
    let this = env::current_exe().unwrap_or_default();
    let directory = this.parent().unwrap_or(&this).display();
    // npm's folders come and go, so they are nothing to put on PATH.
    let is_packed = this.components().any(|part| part.as_os_str() == "node_modules");
    let or_by_npm = |fix: String| if is_packed { "run `npx mewkit-hooks init`".to_owned() } else { fix };
    let Ok(found) = which::which("mewkit") else {
        let fix = or_by_npm(format!("add {directory} to PATH"));
        return Some(("`mewkit` is not on PATH, so no hook runs".to_owned(), fix));
    };
    let real = paths::resolve(&found);
    if real == paths::resolve(&this) || have_same_content(&real, &this) {
        return None;
    }
    let (what, removal) = identify(&real);
    let instead = or_by_npm(format!("put {directory} before it on PATH"));
    Some((
        format!("the `mewkit` on PATH, which hooks run, is {what}: {}", found.display()),
        format!("{removal}, {} {instead}", if is_packed { "and" } else { "or" }),
    ))
}

/// What it is, and how to be rid of it. npm links to a package's script; pnpm and Windows have a script that names it.
fn identify(program: &Path) -> (&'static str, &'static str) {
    let script = fs::read_to_string(program).unwrap_or_default();
    let clues = format!("{}\n{script}", program.display()).replace('\\', "/");
    if clues.contains("node_modules/mewkit/") {
        ("MeowKit's npm command", "run `npm uninstall -g mewkit`")
    } else if script.split(|letter: char| !letter.is_alphanumeric()).any(|word| ["node", "npx"].contains(&word)) {
        ("a launcher that starts Node at every call", "remove it")
    } else {
        ("another program", "remove it")
    }
}

fn have_same_content(one: &Path, other: &Path) -> bool {
    let size = |path: &Path| path.metadata().map(|metadata| metadata.len()).ok();
    size(one) == size(other) && fs::read(one).is_ok_and(|one| fs::read(other).is_ok_and(|other| one == other))
}
