//! The files that a project starts with, beside the hosts' settings.

use anyhow::Result;
use ignore::gitignore::Gitignore;

use super::changes::Changes;
use crate::{
    engine::{MANIFEST_FILE, embedded},
    host::common::registration::json_file::JsonFile,
    project::{
        DATA_DIR, HOOKS_DIR, Project,
        layers::LOCAL_MANIFEST_FILE,
        settings::{CONFIG_FILES, Kind, SETTINGS},
    },
    text,
};

pub const MANIFEST_TEMPLATE: &str = r#"-- This project's handlers. An entry adds one, or changes the built-in one of the same name.
-- `mewkit handlers list` shows them all, and `mewkit handlers new NAME` starts one with a test.
return {
  -- Runs .claude/hooks/no-console-log.lua before each tool call that touches a TypeScript file:
  -- { name = "no-console-log", on = "PreToolUse", paths = { "src/**/*.ts" } },

  -- Tunes a built-in handler, or turns one off:
  -- { name = "loop-detection", options = { warn = 6 } },
  -- { name = "build-verify", enabled = false },
}
"#;

const CONFIG_TEMPLATE: &str = r#"{
  "mode": { "default": "default" },
  "features": { "gates": GATES, "memory": true, "costTracking": true }
}
"#;

pub fn add_manifest(changes: &mut Changes) {
    // In a worktree, an empty manifest would hide the main checkout's.
    if changes.project.hooks_root() == changes.project.root {
        changes.create(MANIFEST_FILE, MANIFEST_TEMPLATE.to_owned(), "a place for your own handlers");
    }
}

/// `gates` is the user's choice, if they made one. Without one, only a project that `is_new` starts with them off.
pub fn add_config(changes: &mut Changes, gates: Option<bool>, is_new: bool) -> Result<()> {
    let Some(name) = changes.project.settings.config_file else {
        let content = CONFIG_TEMPLATE.replace("GATES", &gates.unwrap_or(!is_new).to_string());
        changes.create(CONFIG_FILES[0], content, "the team's settings");
        return Ok(());
    };
    let Some(on) = gates else { return Ok(()) };
    let Project { root, main, .. } = changes.project;
    let config = JsonFile::open(if root.join(name).exists() { root } else { main }, name)?;
    config.require_unique("features")?;
    let nested = || config.object.object_value_or_create("features");
    let dotted = config.object.get("features.gates").map(|_| (config.object.clone(), "features.gates"));
    let place = dotted.or_else(|| Some((nested()?, "gates")));
    let (holder, key) = place.ok_or_else(|| config.misshapen("features", "an object"))?;
    match holder.get(key) {
        Some(gates) => gates.set_value(on.into()),
        None => drop(holder.append(key, on.into())),
    }
    let edited = config.edited().map(|content| (config.path.clone(), content));
    changes.write_all(
        &changes.project.show(&config.path),
        Vec::from_iter(edited),
        if on { "gates on" } else { "gates off" },
    );
    Ok(())
}

pub fn add_dotenv_example(changes: &mut Changes) {
    let mut example =
        "# Your own settings. Copy this to .claude/.env, which git ignores, and uncomment what you change.\n\
        # The process environment wins over that file. `mewkit config` shows what is in force.\n"
            .to_owned();
    for setting in SETTINGS.iter().filter(|setting| !setting.names[0].contains('.')) {
        let choices = match setting.kind {
            Kind::Choice(choices) => format!(": {}", choices.join(", ")),
            _ => String::new(),
        };
        example += &format!("\n# {}{choices}\n# {}={}\n", setting.about, setting.names[0], setting.default);
    }
    example += "\n# The login for `mewkit jira`\n# MEOW_JIRA_API_TOKEN=\n# MEOW_JIRA_EMAIL=\n# MEOW_JIRA_SITE_URL=\n";
    changes.create(".claude/.env.example", example, "every variable, explained");
}

/// Adds to `.gitignore` each private path that no rule of the project speaks of yet.
pub fn add_ignore_rules(changes: &mut Changes) -> Result<()> {
    const PRIVATE_DATA: [&str; 5] = ["memory/", "telemetry/", "state/", "cache/", "migrations/"];
    let root = &changes.project.root;
    let mut private = vec![".claude/.env".to_owned(), format!("{DATA_DIR}/.env"), LOCAL_MANIFEST_FILE.to_owned()];
    // The data directory ignores itself from its first use, unless it came with an ignore file of its own.
    if changes.project.data(".gitignore").exists() {
        private.extend(PRIVATE_DATA.map(|path| format!("{DATA_DIR}/{path}")));
    }
    private.retain(|path| {
        let full = root.join(path.trim_end_matches('/'));
        let directories = full.ancestors().skip(1).take_while(|directory| directory.starts_with(root));
        let mut rules = directories.map(|directory| Gitignore::new(directory.join(".gitignore")).0);
        rules.all(|rules| rules.matched_path_or_any_parents(&full, path.ends_with('/')).is_none())
    });
    if private.is_empty() {
        return Ok(());
    }
    let mut content = text::read(&root.join(".gitignore"))?.unwrap_or_default();
    let newline = if content.contains("\r\n") { "\r\n" } else { "\n" };
    if !content.is_empty() && !content.ends_with('\n') {
        content += newline;
    }
    content += &(private.join(newline) + newline);
    changes.write(".gitignore", content, &format!("keeps {} out of git", private.join(", ")));
    Ok(())
}

pub fn types_directory() -> String {
    format!("{HOOKS_DIR}/types")
}

/// Keeps the API's type definitions up to date, and points the Lua language server at them.
pub fn add_editor_support(changes: &mut Changes) -> Result<()> {
    let (root, types) = (changes.project.root.clone(), types_directory());
    let mut outdated = Vec::new();
    for (name, definitions) in embedded::files("types") {
        let path = root.join(&types).join(name);
        if text::read(&path)?.is_none_or(|present| !present.lines().eq(definitions.lines())) {
            outdated.push((path, definitions.to_owned()));
        }
    }
    changes.write_all(&format!("{types}/"), outdated, "type definitions for your editor");
    // The language server reads the second name only when the first is absent.
    let name = [".luarc.json", ".luarc.jsonc"].into_iter().find(|name| root.join(name).exists());
    let added = JsonFile::open(&root, name.unwrap_or(".luarc.json")).and_then(|luarc| {
        if name.is_none() {
            luarc.object.append("runtime.version", "Lua 5.4".into());
        }
        add_library(&luarc, &types).map(|()| luarc)
    });
    match added {
        Ok(luarc) => changes.save(&luarc, "completion for handlers, with the Lua language server"),
        // An editor's comfort is no reason to leave a project unguarded.
        Err(error) => changes.report(format!("{error:#}, or add {types} to its workspace.library yourself")),
    }
    Ok(())
}

/// The setting may be nested or dotted, and may start with `Lua`.
fn add_library(luarc: &JsonFile, directory: &str) -> Result<()> {
    let top = luarc.object.object_value("Lua").unwrap_or_else(|| luarc.object.clone());
    let (holder, key) = match top.object_value("workspace").or_else(|| top.object_value("Lua.workspace")) {
        Some(workspace) => (workspace, "library"),
        None if top.get("Lua.workspace.library").is_some() => (top, "Lua.workspace.library"),
        None => (top, "workspace.library"),
    };
    let library = holder.array_value_or_create(key).ok_or_else(|| luarc.misshapen(key, "a list"))?;
    if !library.elements().iter().any(|entry| entry.to_serde_value().is_some_and(|entry| entry == directory)) {
        library.append(directory.into());
    }
    Ok(())
}
