//! The manual is true: its examples run, its links lead somewhere, and each `--help` has an example.
//!
//! Each page gets a scratch project. A block after a line ``File `PATH`:`` is written there. In a `console` block,
//! lines that start with `$ ` are run, and the others must appear in the output in order, `...` matching anything.

mod common;

use std::{fs, path::PathBuf};

use common::{Scratch, assert_has, copy_tree, finish, repository, start};

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(repository("docs")).unwrap().map(|file| file.unwrap().path());
    docs.chain([repository("README.md")]).collect()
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
    let readme = fs::read_to_string(repository("README.md")).unwrap();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for target in text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(
                target.contains("://") || page.with_file_name(target).exists() || target.is_empty(),
                "{page:?}: {target}"
            );
        }
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(name == "README.md" || readme.contains(&format!("(docs/{name})")), "{name}");
    }
}

#[test]
fn every_setting_is_documented_with_its_default() {
    let page = fs::read_to_string(repository("docs/configuration.md")).unwrap();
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
