//! Copies built-in handlers into a project, each with its test and the modules that it requires.

use anyhow::{Result, bail};

use crate::{
    engine::embedded,
    project::{HOOKS_DIR, Project},
    store::{Durability, write_atomic},
    text,
};

pub fn built_in_names() -> Vec<&'static str> {
    let scripts = embedded::files("handlers").filter_map(|(file, _)| file.strip_suffix(".lua"));
    scripts.filter(|name| !name.ends_with(".test")).collect()
}

/// A built-in handler's files: where each goes in a project, and its text. The script comes first.
pub fn files_of(name: &str) -> Result<Vec<(String, &'static str)>> {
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
    Ok(files.into_iter().map(|(path, source)| (format!("{HOOKS_DIR}/{path}"), source)).collect())
}

/// Returns a line for each file. One that the project has changed is replaced only with `force`.
pub fn eject(project: &Project, names: &[&str], force: bool) -> Result<Vec<String>> {
    let mut files = names.iter().map(|name| files_of(name)).collect::<Result<Vec<_>>>()?.concat();
    files.sort();
    files.dedup();
    let copy = |(path, source): (String, &str)| {
        let file = project.root.join(&path);
        let verb = match text::read(&file)? {
            Some(own) if own.lines().eq(source.lines()) => return Ok(format!("keep   {path}: the same already")),
            Some(_) if !force => return Ok(format!("keep   {path}: it has your changes (--force replaces it)")),
            Some(_) => "update",
            None => "create",
        };
        write_atomic(&file, source, Durability::Process).map(|()| format!("{verb} {path}"))
    };
    files.into_iter().map(copy).collect()
}
