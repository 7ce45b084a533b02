//! Skills, copied from `.claude/skills/` to the directory that both Codex and OpenCode search.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{
    Target, Writer,
    source::{self, Markdown},
};
use crate::{
    project::settings::parse_switch,
    system::paths,
    text::{self, front_matter},
};

const SOURCE: &str = ".claude/skills";
pub const DESTINATION: &str = ".agents/skills/";
const ENTRY: &str = "SKILL.md";
const USER_ONLY: &str = "disable-model-invocation";
/// Where Codex looks, beside a `SKILL.md`, for whether the model may pick the skill.
const CODEX_POLICY: &str = "agents/openai.yaml";
/// Keys that change what a skill does, and only under Claude Code.
const CLAUDE_ONLY: [&str; 6] = ["allowed-tools", USER_ONLY, "model", "context", "agent", "hooks"];

pub fn carry(writer: &mut Writer, target: Target) {
    let base = writer.project.root.join(SOURCE);
    let mut groups: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
    for file in source::files_under(writer, SOURCE) {
        if !writer.may_share(&file) {
            continue;
        }
        let top = file.ancestors().find(|ancestor| ancestor.parent() == Some(&base)).unwrap_or(&file);
        groups.entry(top.to_owned()).or_default().push(file);
    }
    for (top, files) in groups {
        if let Err(why) = carry_directory(writer, target, &base, &files) {
            writer.leave(writer.project.show(&top), why.context("skipped"));
        }
    }
}

/// One directory of `.claude/skills/`: a skill, or a folder of them.
fn carry_directory(writer: &mut Writer, target: Target, base: &Path, files: &[PathBuf]) -> Result<()> {
    let is_entry = |file: &Path| file.file_name().is_some_and(|name| name.eq_ignore_ascii_case(ENTRY));
    let (mut entries, mut policies) = (BTreeMap::new(), BTreeMap::new());
    for file in files.iter().filter(|file| is_entry(file)) {
        let skill = Markdown::parse(&source::text(writer.project, file)?)?;
        // Both targets read the one copy, so it is the same whichever is asked for.
        if skill.fields.get(USER_ONLY).is_some_and(|on| parse_switch(on.to_string().trim_matches('"')) == Some(true)) {
            let place = file.with_file_name(CODEX_POLICY);
            let own = files.contains(&place).then(|| source::text(writer.project, &place)).transpose()?;
            policies.insert(place, user_only_policy(&own.unwrap_or_default())?);
        }
        entries.insert(file, entry(writer, target, file, skill)?);
    }
    ensure!(!entries.is_empty(), "it is not a directory with a {ENTRY}");
    let destination = |place: &Path| format!("{DESTINATION}{}", paths::from_root(base, place));
    for (place, policy) in &policies {
        writer.attempt(|writer| writer.file(&destination(place), policy.as_bytes()));
    }
    for file in files.iter().filter(|file| !policies.contains_key(*file)) {
        let (place, content) = match entries.remove(file) {
            Some(entry) => (file.with_file_name(ENTRY), Ok(entry)),
            None => (file.clone(), supporting_file(writer, file)),
        };
        match content {
            Ok(content) => drop(writer.attempt(|writer| copy(writer, file, &destination(&place), &content))),
            Err(why) => writer.leave(writer.project.show(file), why),
        }
    }
    Ok(())
}

/// The skill's `own` settings for Codex, changed so that only the user can start it.
fn user_only_policy(own: &str) -> Result<String> {
    let parsed: Option<Value> = serde_saphyr::from_str(own).ok();
    let is_mapping = |value: &Value| value.is_object() || value.is_null();
    let usable = parsed.filter(|settings| is_mapping(settings) && is_mapping(&settings["policy"]));
    let mut settings = if own.trim().is_empty() {
        json!({})
    } else {
        usable.with_context(|| format!("its {CODEX_POLICY} is not a YAML mapping"))?
    };
    settings["policy"]["allow_implicit_invocation"] = false.into();
    Ok(serde_saphyr::to_string(&settings)?)
}

/// A `SKILL.md` as it is or, where the targets would ignore it so, with its front matter made whole and strict.
fn entry(writer: &mut Writer, target: Target, file: &Path, mut skill: Markdown) -> Result<Vec<u8>> {
    if let Some(keys) =
        skill.keys_where(|key| CLAUDE_ONLY.contains(&key) && (key, target) != (USER_ONLY, Target::Codex))
    {
        writer.leave(writer.project.show(file), format_args!("only Claude Code obeys {keys}"));
    }
    let bytes = source::bytes(writer.project, file)?;
    let opens_plainly = bytes.starts_with(b"---\n") || bytes.starts_with(b"---\r\n");
    if skill.is_strict && opens_plainly && skill.text("name").and(skill.text("description")).is_some() {
        return Ok(bytes);
    }
    let directory = file.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let first_line = skill.body.lines().map(|line| line.trim_matches(['#', ' ', '-'])).find(|line| !line.is_empty());
    let name = skill.text("name").unwrap_or(&directory).to_owned();
    let description = skill.text("description").map(str::to_owned).or(first_line.map(|line| text::one_line(line, 500)));
    skill.fields.insert("name".into(), name.into());
    skill.fields.insert("description".into(), description.context("its SKILL.md is empty")?.into());
    Ok(front_matter::render(&skill.fields, &skill.body).into_bytes())
}

fn supporting_file(writer: &Writer, file: &Path) -> Result<Vec<u8>> {
    // The rule that keeps such a file out of git may not cover the copy.
    let name = paths::resolve(file).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_template = [".example", ".sample", ".template"].iter().any(|suffix| name.ends_with(suffix));
    ensure!(is_template || !(name == ".env" || name.starts_with(".env.")), "it may hold secrets; copy it yourself");
    source::bytes(writer.project, file)
}

fn copy(writer: &mut Writer, from: &Path, to: &str, content: &[u8]) -> Result<()> {
    if writer.file(to, content)? {
        // Scripts must stay executable.
        fs::set_permissions(writer.project.root.join(to), from.metadata()?.permissions())?;
    }
    Ok(())
}
