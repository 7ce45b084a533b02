//! The workflow kit: the Markdown under `kit/`, put where each host reads it.

use std::{collections::BTreeSet, slice};

use anyhow::Result;
use clap::ValueEnum;
use include_dir::{Dir, File, include_dir};
use serde_json::Value;

use super::{
    Outcome, Report, Routing, Target,
    agents::Agent,
    leftovers,
    section::WORKFLOW,
    writer::{Ledger, Writer, file_of},
};
use crate::{
    host::Host,
    install,
    project::Project,
    system::paths,
    text::{self, front_matter},
};

const INSTRUCTIONS: &str = concat!(include_str!("../../kit/instructions.md"), "\n", include_str!("../../kit/rules.md"));
static SKILLS: Dir = include_dir!("$CARGO_MANIFEST_DIR/kit/skills");
static AGENTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/kit/agents");
const LEDGER: Ledger = Ledger { file: ".claude/mewkit-workflow.json", originals: &[] };

/// Where a host looks. A list is in the host's order of preference, and one of its places is enough.
struct Places {
    instructions: Vec<String>,
    skills: &'static [&'static str],
    /// Its agents, and the settings that their writer edits.
    own: &'static [&'static str],
}

fn places(project: &Project, host: Host) -> Places {
    const SHARED: &str = ".agents/skills/";
    const CLAUDE: &str = ".claude/skills/";
    let (instructions, skills, own): (&[_], &[_], &[_]) = match host.name() {
        "claude" => (&["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"], &[CLAUDE], &[".claude/agents/"]),
        "codex" => (&["AGENTS.md"], &[SHARED], &[".codex/"]),
        "opencode" => (&["AGENTS.md", "CLAUDE.md"], &[SHARED, CLAUDE], &[".opencode/", "opencode.json"]),
        "gemini" => (&["GEMINI.md"], &[SHARED], &[]),
        "copilot" => (&["AGENTS.md", "CLAUDE.md"], &[SHARED, CLAUDE], &[]),
        "cursor" => (&["AGENTS.md"], &[SHARED, CLAUDE], &[]),
        _ => (&["AGENTS.md"], &[SHARED], &[]),
    };
    let usual = || instructions.iter().map(|file| (*file).to_owned()).collect();
    Places { instructions: renamed_instructions(project, host).unwrap_or_else(usual), skills, own }
}

/// Gemini CLI and Qwen Code read only the files in `context.fileName`, where their settings have that.
fn renamed_instructions(project: &Project, host: Host) -> Option<Vec<String>> {
    let source = text::read(&project.root.join(host.setup().site().file)).ok()??;
    let settings: Value = jsonc_parser::parse_to_serde_value(&source, &Default::default()).ok()?;
    let named = settings.pointer("/context/fileName")?;
    let names = named.as_array().map_or(slice::from_ref(named), Vec::as_slice).iter().filter_map(Value::as_str);
    Some(Vec::from_iter(names.map(str::to_owned))).filter(|names| !names.is_empty())
}

/// Installs the kit, or upgrades the parts that nobody has changed.
pub fn install(project: &Project, hosts: &[Host], dry_run: bool) -> Result<Report> {
    if let Some(directory) = install::meowkit_skills(&project.root) {
        let note =
            format!("{directory} holds MeowKit's kit, which teaches the same workflow, so ours is not installed");
        return Ok(Report { left: vec![note], ..Report::default() });
    }
    let routings = hosts.iter().map(|host| Routing::load(&project.settings, host.name()));
    let routings = routings.collect::<Result<Vec<_>>>()?;
    let mut writer = Writer::open(project, LEDGER, dry_run)?;
    let (mut files, mut folders, mut size) = (BTreeSet::new(), BTreeSet::new(), 0);
    for (&host, routing) in hosts.iter().zip(&routings) {
        let places = places(project, host);
        // A new file would hide one that the host falls back on.
        let is_there = |file: &&String| project.root.join(file).exists() || files.contains(*file);
        let file = places.instructions.iter().find(is_there).unwrap_or(&places.instructions[0]);
        let file = holder(project, file);
        if files.insert(file.clone()) {
            let placed = writer.attempt(|writer| WORKFLOW.place(writer, &file, INSTRUCTIONS));
            size = placed.filter(|_| file == "AGENTS.md").unwrap_or(size);
        }
        if !places.skills.iter().any(|folder| folders.contains(folder)) {
            let has_kit = |folder: &&&str| writer.has_written(&format!("{folder}cook/SKILL.md"));
            let folder = places.skills.iter().find(has_kit).unwrap_or(&places.skills[0]);
            folders.insert(*folder);
            SKILLS.dirs().for_each(|skill| add_skill(&mut writer, folder, skill));
        }
        add_agents(&mut writer, host, routing, size)?;
    }
    if hosts.contains(&Target::Codex.host()) {
        leftovers::note_override(&mut writer);
    }
    // What an earlier kit had, and this one does not.
    let is_renewed = |key: &str| {
        let is_agent = |host: &Host| key.starts_with(&format!(".{}/agents/", host.name()));
        folders.iter().any(|folder| key.starts_with(folder)) || hosts.iter().any(is_agent)
    };
    if writer.report.errors.is_empty() {
        withdraw(&mut writer, is_renewed);
    }
    writer.finish(&[])
}

/// Removes the unchanged parts that no host in `staying` reads.
pub fn uninstall(project: &Project, staying: &[Host], dry_run: bool) -> Result<Report> {
    if !project.root.join(LEDGER.file).exists() {
        return Ok(Report::default());
    }
    let mut writer = Writer::open(project, LEDGER, dry_run)?;
    let mut needed = Vec::new();
    for Places { instructions, skills, own } in staying.iter().map(|&host| places(project, host)) {
        let read = instructions.iter().find(|file| project.root.join(file).exists());
        needed.extend(read.map(|file| holder(project, file)));
        needed.extend(skills.iter().chain(own).map(|place| (*place).to_owned()));
    }
    withdraw(&mut writer, |key| !needed.iter().any(|place| key.starts_with(place)));
    writer.finish(&[])
}

/// The file that holds the text of `file`, which is often a link to `AGENTS.md`, or imports it.
fn holder(project: &Project, file: &str) -> String {
    let path = project.root.join(file);
    let text = text::read(&path).ok().flatten().unwrap_or_default();
    let imports = text.lines().any(|line| matches!(line.trim(), "@AGENTS.md" | "@./AGENTS.md"));
    let is_link = paths::resolve(&path) == paths::resolve(&project.root.join("AGENTS.md"));
    let is_shared = is_link || imports && path.parent() == Some(&project.root) && !text.contains(WORKFLOW.begin);
    if is_shared { "AGENTS.md" } else { file }.to_owned()
}

fn add_skill(writer: &mut Writer, folder: &str, skill: &Dir) {
    for file in skill.files().chain(skill.dirs().flat_map(Dir::files)) {
        let place = format!("{folder}{}", paths::slashed(file.path()));
        writer.attempt(|writer| writer.file(&place, file.contents()));
        // The team's own skill of this name gets none of our references.
        let is_kept = writer.report.parts.last().is_some_and(|(outcome, _)| *outcome == Outcome::Kept);
        if is_kept && place.ends_with("/SKILL.md") && !writer.has_written(&place) {
            return;
        }
    }
}

fn add_agents(writer: &mut Writer, host: Host, routing: &Routing, instruction_bytes: usize) -> Result<()> {
    let parse = |file: &File| Agent::parse(paths::slashed(file.path()), file.contents_utf8().unwrap_or_default());
    let agents = AGENTS.files().map(parse).collect::<Result<Vec<_>>>()?;
    if let Some(target) = Target::value_variants().iter().find(|target| target.host() == host) {
        target.carry(writer, &agents, routing, instruction_bytes);
    } else if host == Host::USUAL {
        for agent in &agents {
            let mut fields = agent.file.fields.clone();
            fields.extend(routing.for_agent(writer, agent).model.map(|model| ("model".to_owned(), model.into())));
            let markdown = front_matter::render(&fields, &agent.file.body);
            writer.attempt(|writer| writer.file(&format!(".claude/agents/{}", agent.path), markdown.as_bytes()));
        }
    }
    // What a host cannot take from our own agents is nothing that the user could mend.
    writer.report.left.retain(|line| !agents.iter().any(|agent| line.starts_with(&agent.path)));
    Ok(())
}

fn withdraw(writer: &mut Writer, goes: impl Fn(&str) -> bool) {
    for key in writer.unoffered().iter().filter(|key| goes(key)) {
        let file = file_of(key);
        writer.attempt(|writer| {
            if *key == WORKFLOW.key(file) {
                return WORKFLOW.withdraw(writer, file);
            }
            // A setting, such as the project's model, stays with or without the kit.
            let current = if key == file { writer.read(file)? } else { None };
            writer.withdraw(key, current.as_deref(), None)
        });
    }
}
