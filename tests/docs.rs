//! The manual is true: its examples run, its links lead somewhere, and each `--help` has an example.
//!
//! Each page gets a scratch project. A block after a line ``File `PATH`:`` is written there. In a `console` block,
//! lines that start with `$ ` are run, and the others must appear in the output in order, `...` matching anything.

mod common;

use std::{
    fs,
    path::{Path, PathBuf},
};

use common::{Scratch, assert_has, copy_tree, finish, repository, start};

fn pages() -> Vec<PathBuf> {
    [files_under(repository("docs")), vec![repository("README.md"), repository("CHANGELOG.md")]].concat()
}

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files_under(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// A page without its code blocks.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("\n```").step_by(2).collect()
}

/// The names that GitHub gives to a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let slug = |title: &str| {
        title.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
    };
    prose(page).lines().filter_map(|line| Some(slug(line.strip_prefix('#')?.split_once(' ')?.1))).collect()
}

#[test]
fn examples_run() {
    for page in pages() {
        let (project, text) = (Scratch::new(), fs::read_to_string(&page).unwrap());
        if page.ends_with("README.md") {
            copy_tree(&repository("examples"), &project.path("examples"));
            fs::copy(repository("Cargo.toml"), project.path("Cargo.toml")).unwrap();
        }
        let parts: Vec<&str> = text.split("\n```").collect();
        for pair in parts.chunks_exact(2) {
            let (language, body) = pair[1].split_once('\n').unwrap();
            let intro = pair[0].trim_end().lines().last().unwrap_or_default();
            match (intro.strip_prefix("File `").and_then(|rest| rest.strip_suffix("`:")), language) {
                (Some(path), _) => drop(project.write(path, format!("{body}\n"))),
                (None, "lua") => {
                    drop(mlua::Lua::new().load(body).set_name(page.to_string_lossy()).into_function().unwrap())
                }
                (None, "console") => run_console(&project, body),
                _ => {}
            }
        }
    }
}

fn run_console(project: &Scratch, block: &str) {
    for step in format!("\n{block}").split("\n$ ").skip(1) {
        let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
        // The README builds the binary first; here it is built already.
        let command = command.replace("cargo run -q --", "mewkit");
        let output = finish(start(project.program("sh").args(["-c", &format!("exec 2>&1; {command}")])), "");
        assert!(output.code == 0 || !expected.is_empty(), "{command}: {output:?}");
        let mut rest = output.stdout.as_str();
        for piece in expected.lines().flat_map(|line| line.split("...")) {
            let found =
                rest.find(piece).unwrap_or_else(|| panic!("{command}: {piece:?} is missing from\n{}", output.stdout));
            rest = &rest[found + piece.len()..];
        }
    }
}

#[test]
fn links_lead_somewhere_and_the_readme_lists_every_page() {
    let mut broken = Vec::new();
    for page in pages() {
        let text = prose(&page);
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            if !target.exists() || !(anchor.is_empty() || anchors(&target).iter().any(|name| name == anchor)) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");

    let readme = prose(&repository("README.md"));
    for page in files_under(repository("docs")) {
        let path = page.strip_prefix(repository("")).unwrap().to_str().unwrap().replace('\\', "/");
        assert_has(&readme, &[&format!("({path})")]);
    }
}

#[test]
fn every_setting_is_documented_with_its_default() {
    let page = fs::read_to_string(repository("docs/reference/configuration.md")).unwrap();
    for setting in Scratch::new().mewkit(&["config", "--json"]).json()["settings"].as_array().unwrap() {
        let default = match &setting["value"] {
            serde_json::Value::Null => String::new(),
            serde_json::Value::Bool(on) => if *on { "on" } else { "off" }.to_owned(),
            other => other.to_string().replace('"', ""),
        };
        let start = format!("| `{}`", setting["name"].as_str().unwrap());
        let row = page.lines().find(|line| line.starts_with(&start)).unwrap_or_else(|| panic!("{start}"));
        assert_eq!(row.split('|').nth(2).unwrap().trim(), default, "{row}");
    }
}

#[test]
fn every_help_has_an_example() {
    let (project, mut commands) = (Scratch::new(), vec![Vec::<String>::new()]);
    while let Some(command) = commands.pop() {
        let help = project.mewkit(&command.iter().map(String::as_str).chain(["--help"]).collect::<Vec<_>>()).ok();
        assert_has(&help, &["Example"]);
        let listed =
            help.split("Commands:\n").skip(1).flat_map(|rest| rest.lines().take_while(|line| !line.is_empty()));
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        let inner = names.filter(|name| !name.is_empty() && *name != "help");
        commands.extend(inner.map(|name| [&command[..], &[name.to_owned()]].concat()));
    }
}

#[test]
fn completions_are_printed_and_unknown_commands_fail() {
    let project = Scratch::new();
    assert_has(&project.mewkit(&["completions", "bash"]).ok(), &["handlers", "--dry-run"]);
    assert_has(&project.mewkit(&["visual-plan", "x"]).failed(), &["MeowKit", "npx mewkit visual-plan"]);
    assert_eq!(project.mewkit(&["bogus"]).code, 2);
}
