//! Names the parts of a Claude Code set-up that no target is given.

use serde_json::Value;

use super::{Target, Writer};
use crate::text;

const FILES: [(&str, &str); 5] = [
    (".claude/commands", "slash commands are not converted; make skills of those you need"),
    (".claude/output-styles", "output styles are Claude Code's own"),
    (".claude/settings.local.json", "personal settings stay with Claude Code"),
    ("CLAUDE.local.md", "it is personal, and AGENTS.md is shared"),
    (".mcp.json", "add these MCP servers to the target yourself"),
];

pub fn list(writer: &mut Writer, target: Target) {
    let project = writer.project;
    for (file, why) in FILES.into_iter().filter(|(file, _)| project.root.join(file).exists()) {
        writer.leave(file, why);
    }
    settings(writer);
    let mut walk = ignore::WalkBuilder::new(&project.root);
    walk.max_depth(Some(6)).sort_by_file_name(Ord::cmp).filter_entry(|entry| entry.file_name() != "node_modules");
    for entry in walk.build().flatten().filter(|entry| entry.depth() > 1 && entry.file_name() == "CLAUDE.md") {
        if !entry.path().with_file_name("AGENTS.md").exists() {
            writer.leave(project.show(entry.path()), "copy it to an AGENTS.md in the same directory");
        }
    }
    if target == Target::Codex {
        note_override(writer);
    }
}

pub fn note_override(writer: &mut Writer) {
    if writer.project.root.join("AGENTS.override.md").exists() {
        writer.leave("AGENTS.md", "Codex reads AGENTS.override.md instead, for as long as that exists");
    }
}

fn settings(writer: &mut Writer) {
    const FILE: &str = ".claude/settings.json";
    let Ok(Some(source)) = text::read(&writer.project.root.join(FILE)) else { return };
    let Ok(Value::Object(settings)) = jsonc_parser::parse_to_serde_value(&source, &Default::default()) else {
        return writer.leave(FILE, "it cannot be read, and nothing in it is carried");
    };
    let name = |key: &String| if key == "hooks" { "hooks other than mewkit's".to_owned() } else { format!("`{key}`") };
    let is_lost = |(key, value): &(&String, &Value)| match key.as_str() {
        "$schema" => false,
        "hooks" => has_foreign_hook(value),
        _ => true,
    };
    let lost: Vec<_> = settings.iter().filter(is_lost).map(|(key, _)| name(key)).collect();
    if !lost.is_empty() {
        writer.leave(FILE, lost.join(", "));
    }
}

fn has_foreign_hook(hooks: &Value) -> bool {
    let groups = hooks.as_object().into_iter().flat_map(|events| events.values()).filter_map(Value::as_array).flatten();
    let mut entries = groups.filter_map(|group| group["hooks"].as_array()).flatten();
    entries.any(|entry| !entry["command"].as_str().is_some_and(|command| command.contains("mewkit")))
}
