//! Copies built-in handlers into a project, each with its test and the modules that it requires.
//!
//! Modules of two releases do not fit together. So a handler's go to `lib/` only while that holds no other release's
//! module under one of their names, and otherwise to `lib2/`, `lib3/` and so on.

use std::collections::HashSet;

use anyhow::{Result, bail};

use crate::{
    engine::embedded,
    install,
    project::{HOOKS_DIR, Project},
    system::{Durability, write_atomic},
    text,
};

/// In a folder of modules, the hash that each had when it was copied. It tells a user's change from another release.
const RECORD: &str = ".ejected";

pub fn built_in_names() -> Vec<&'static str> {
    let scripts = embedded::files("handlers").filter_map(|(file, _)| file.strip_suffix(".lua"));
    scripts.filter(|name| !name.ends_with(".test")).collect()
}

/// A built-in handler's files: where each goes in a project, and its text. The script comes first.
fn files_of(name: &str, folder: &str) -> Result<Vec<(String, String)>> {
    let names = built_in_names();
    if !names.contains(&name) {
        if embedded::source(&format!("guards/{name}.lua")).is_some() {
            bail!("{name} is a guard, and guards run only from the binary; tune it in the config file");
        }
        bail!(text::unknown("built-in handler", name, &names));
    }
    let own = |suffix| Some((format!("{name}{suffix}"), embedded::source(&format!("handlers/{name}{suffix}"))?));
    let mut files: Vec<(String, &str)> = [".lua", ".test.lua"].into_iter().filter_map(own).collect();
    let mut next = 0;
    while let Some((_, source)) = files.get(next).cloned() {
        for path in embedded::required_by(source).map(|module| module.replace('.', "/") + ".lua") {
            let module = embedded::source(&path).filter(|_| !files.iter().any(|(known, _)| *known == path));
            files.extend(module.map(|source| (path, source)));
        }
        next += 1;
    }
    let placed = |(path, source): (String, &str)| {
        let path = path.strip_prefix("lib/").map_or(path.clone(), |module| format!("{folder}/{module}"));
        (format!("{HOOKS_DIR}/{path}"), source.replace("require(\"lib.", &format!("require(\"{folder}.")))
    };
    Ok(files.into_iter().map(placed).collect())
}

/// The built-in files, placed where the project's copy of the handler looks for its modules.
pub fn files_in_use(project: &Project, name: &str) -> Result<Vec<(String, String)>> {
    let script = text::read(&project.root.join(&files_of(name, "lib")?[0].0))?.unwrap_or_default();
    let mut folders = embedded::required_by(&script).filter_map(|module| module.split('.').next());
    let is_numbered = |folder: &&str| folder.strip_prefix("lib").is_some_and(|number| number.parse::<u32>().is_ok());
    files_of(name, folders.find(is_numbered).unwrap_or("lib"))
}

/// The ejected handlers whose modules another release copied. Today's events and manifest entries may not suit them.
pub fn of_another_release(project: &Project) -> Vec<&'static str> {
    let read = |path: &str| text::read(&project.root.join(path)).ok().flatten().unwrap_or_default();
    let is_other = |name: &&str| {
        let files = files_in_use(project, name).unwrap_or_default();
        let Some((path, _)) = files.first() else { return false };
        let script = read(path);
        let mut folders = embedded::required_by(&script).filter_map(|module| module.split('.').next());
        let Some(folder) = folders.find(|folder| folder.trim_end_matches(char::is_numeric) == "lib") else {
            return false;
        };
        let (directory, record) = (format!("{HOOKS_DIR}/{folder}/"), read(&format!("{HOOKS_DIR}/{folder}/{RECORD}")));
        files.iter().any(|file| file.0.starts_with(&directory) && !record.contains(&record_line(file)))
    };
    built_in_names().into_iter().filter(is_other).collect()
}

fn record_line((path, source): &(String, String)) -> String {
    format!("{} {path}", text::sha256(source.as_bytes()))
}

fn differs(project: &Project, (path, source): &(String, String)) -> Result<bool> {
    Ok(text::read(&project.root.join(path))?.is_some_and(|own| !own.lines().eq(source.lines())))
}

/// The first folder that can take the handler's modules, and its record with them added.
fn folder_for(project: &Project, name: &str) -> Result<(String, String)> {
    let (mut folder, mut number) = ("lib".to_owned(), 1);
    loop {
        let directory = format!("{HOOKS_DIR}/{folder}/");
        let record = text::read(&project.root.join(&directory).join(RECORD))?.unwrap_or_default();
        let (mut lines, mut is_free) = (record.lines().map(str::to_owned).collect::<Vec<_>>(), true);
        for module in files_of(name, &folder)?.iter().filter(|(path, _)| path.starts_with(&directory)) {
            if !lines.contains(&record_line(module)) {
                is_free &= !differs(project, module)?;
                lines.retain(|line| !line.ends_with(&module.0));
                lines.push(record_line(module));
            }
        }
        if is_free {
            return Ok((folder, lines.into_iter().map(|line| line + "\n").collect()));
        }
        number += 1;
        folder = format!("lib{number}");
    }
}

/// Returns a line for each file. One that the project has changed is replaced only with `force`.
pub fn eject(project: &Project, names: &[&str], force: bool) -> Result<Vec<String>> {
    names.iter().try_for_each(|name| files_of(name, "lib").map(drop))?;
    let (mut lines, mut seen) = (Vec::new(), HashSet::new());
    for name in names {
        let (folder, record) = folder_for(project, name)?;
        let mut files = files_of(name, &folder)?;
        if !force && differs(project, &files[0])? {
            // The script that stays may be another release's, and must not meet these modules.
            files.truncate(1);
        } else if !record.is_empty() {
            write_atomic(&project.root.join(HOOKS_DIR).join(&folder).join(RECORD), &record, Durability::Process)?;
            if folder != "lib" {
                lines.push(format!("note   {name} uses {folder}/, since lib/ holds modules of another release"));
            }
        }
        for file in files.iter().filter(|(path, _)| seen.insert(path.clone())) {
            lines.push(copy(project, file, force)?);
        }
    }
    Ok([lines, install::editor_support(project)].concat())
}

fn copy(project: &Project, file @ (path, source): &(String, String), force: bool) -> Result<String> {
    let target = project.root.join(path);
    let verb = match differs(project, file)? {
        true if force => "update",
        true => return Ok(format!("keep   {path}: it has your changes, or is older (--force replaces it)")),
        false if target.exists() => return Ok(format!("keep   {path}: the same already")),
        false => "create",
    };
    write_atomic(&target, source, Durability::Process).map(|()| format!("{verb} {path}"))
}
