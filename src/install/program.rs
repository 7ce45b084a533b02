//! Hooks call `mewkit` by name, and do nothing without it. Is that name this program?

use std::{env, fs, path::Path};

use crate::paths;

/// What is wrong and how to fix it, unless the `mewkit` on PATH is this program or a copy of it.
pub fn problem_with_path() -> Option<(String, String)> {
    let this = env::current_exe().unwrap_or_default();
    let directory = this.parent().unwrap_or(&this).display();
    let Ok(found) = which::which("mewkit") else {
        return Some(("`mewkit` is not on PATH, so no hook runs".to_owned(), format!("add {directory} to PATH")));
    };
    let real = paths::resolve(&found);
    if real == paths::resolve(&this) || have_same_content(&real, &this) {
        return None;
    }
    let from_npm = real.components().any(|part| part.as_os_str() == "node_modules");
    let (what, removal) = if from_npm {
        ("MeowKit's npm command", "run `npm uninstall -g mewkit`")
    } else {
        ("another program", "remove it")
    };
    Some((
        format!("the `mewkit` on PATH, which hooks run, is {what}: {}", found.display()),
        format!("{removal}, or put {directory} before it on PATH"),
    ))
}

fn have_same_content(one: &Path, other: &Path) -> bool {
    let size = |path: &Path| path.metadata().map(|metadata| metadata.len()).ok();
    size(one) == size(other) && fs::read(one).is_ok_and(|one| fs::read(other).is_ok_and(|other| one == other))
}
