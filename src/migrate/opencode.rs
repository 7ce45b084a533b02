//! OpenCode's side: one Markdown file an agent, and the default model in `opencode.json`.

use anyhow::{Context, Result};
use jsonc_parser::cst::CstRootNode;
use serde_json::{Map, Value};

use super::{Routing, Writer, agents::Agent, writer::Part};
use crate::text::{self, front_matter};

/// The first that exists is edited; else the last is created.
const CONFIGS: [&str; 4] = [".opencode/opencode.jsonc", ".opencode/opencode.json", "opencode.jsonc", "opencode.json"];
/// A subagent of one of these names would displace an agent that OpenCode itself runs on.
const BUILT_IN: [&str; 5] = ["build", "plan", "title", "summary", "compaction"];
/// Each permission, and the Claude Code tools that it stands for.
const PERMISSIONS: [(&str, &[&str]); 10] = [
    ("read", &["Read"]),
    ("edit", &["Edit", "Write", "MultiEdit", "NotebookEdit"]),
    ("bash", &["Bash", "PowerShell"]),
    ("grep", &["Grep"]),
    ("glob", &["Glob"]),
    ("webfetch", &["WebFetch"]),
    ("websearch", &["WebSearch"]),
    ("task", &["Agent", "Task"]),
    ("skill", &["Skill"]),
    ("todowrite", &["TodoWrite", "TaskCreate", "TaskUpdate"]),
];

pub fn carry(writer: &mut Writer, agents: &[Agent], routing: &Routing) {
    for agent in agents {
        let mut name = agent.name.clone();
        let is_taken = |name: &str| agents.iter().any(|other| other.name.eq_ignore_ascii_case(name));
        if BUILT_IN.contains(&&*name) {
            while is_taken(&name) {
                name += "-agent";
            }
        }
        let choice = routing.for_agent(writer, agent);
        warn_of_bare_id(writer, choice.model.as_deref());
        let permission = permissions(writer, agent);
        let fields = [
            ("description", Some(agent.description.as_str().into())),
            ("mode", Some("subagent".into())),
            ("model", choice.model.map(Value::from)),
            ("reasoningEffort", choice.effort.map(Value::from)),
            ("permission", (!permission.is_empty()).then(|| permission.into())),
        ];
        let fields = fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
        let markdown = front_matter::render(&fields.collect(), &agent.file.body);
        writer.attempt(|writer| writer.file(&format!(".opencode/agents/{name}.md"), markdown.as_bytes()));
        agent.report_losses(writer, &name, &["tools", "disallowedTools"]);
    }
    if let Some(model) = &routing.default.model {
        warn_of_bare_id(writer, Some(model));
        writer.attempt(|writer| set_model(writer, model));
    }
    if routing.default.effort.is_some() {
        writer.leave(format_args!("{}.default.reasoningEffort", routing.key), "OpenCode has no setting for it");
    }
}

/// Only ever narrows: an `allow` would skip a question that the user's own settings ask.
fn permissions(writer: &mut Writer, agent: &Agent) -> Map<String, Value> {
    let allowed = agent.file.list("tools").filter(|tools| !tools.contains(&"*"));
    let denied = agent.file.list("disallowedTools").unwrap_or_default();
    let is_whole = |tool: &&str, names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(tool));
    // `Bash(git *)` names a part of a tool, in a syntax of Claude Code's own.
    let is_part = |tool: &&str, names: &[&str]| tool.split_once('(').is_some_and(|(tool, _)| is_whole(&tool, names));
    let mut permissions = Map::new();
    for (permission, names) in PERMISSIONS {
        let whole = |tools: &[&str]| tools.iter().any(|tool| is_whole(tool, names));
        let part = |tools: &[&str]| tools.iter().any(|tool| is_part(tool, names));
        let limited = allowed.as_deref().filter(|allowed| !whole(allowed));
        if whole(&denied) || limited.is_some_and(|allowed| !part(allowed)) {
            permissions.insert(permission.to_owned(), "deny".into());
        } else if part(&denied) || limited.is_some() {
            permissions.insert(permission.to_owned(), "ask".into());
        }
    }
    let is_known = |tool: &&str| PERMISSIONS.iter().any(|(_, names)| is_whole(tool, names));
    let inexact: Vec<_> = allowed.iter().flatten().chain(&denied).copied().filter(|tool| !is_known(tool)).collect();
    if !inexact.is_empty() {
        writer.leave(&agent.path, format_args!("OpenCode has no exact permission for {}", inexact.join(", ")));
    }
    permissions
}

fn warn_of_bare_id(writer: &mut Writer, model: Option<&str>) {
    if let Some(model) = model.filter(|model| !model.contains('/')) {
        let warning = format!("modelRouting: OpenCode will not find `{model}`; write it as PROVIDER/{model}");
        if !writer.report.left.contains(&warning) {
            writer.report.left.push(warning);
        }
    }
}

fn set_model(writer: &mut Writer, model: &str) -> Result<()> {
    let root = &writer.project.root;
    let file = CONFIGS.into_iter().find(|file| root.join(file).exists()).unwrap_or("opencode.json");
    let source = text::read(&root.join(file))?.unwrap_or_else(|| "{}\n".to_owned());
    let unusable = || format!("{file} is not a JSON object; fix it and run this again");
    let document = CstRootNode::parse(&source, &Default::default()).with_context(unusable)?;
    let config = document.object_value_or_create().with_context(unusable)?;
    let current = config.get("model").and_then(|property| property.value()?.to_serde_value());
    let current = current.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    match config.get("model") {
        Some(property) => property.set_value(model.into()),
        None => drop(config.append("model", model.into())),
    }
    let part = Part { file, name: "model", current: current.as_deref().map(str::as_bytes), wanted: model.as_bytes() };
    writer.part(part, document.to_string().as_bytes()).map(drop)
}
