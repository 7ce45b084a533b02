//! Skills, copied from `.claude/skills/` to the directory that both Codex and OpenCode search.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use super::{
    Writer,
    source::{self, Markdown},
};
use crate::{front_matter, paths, text};

const SOURCE: &str = ".claude/skills";
pub const DESTINATION: &str = ".agents/skills/";
const ENTRY: &str = "SKILL.md";
/// Keys that change what a skill does, and only under Claude Code.
const CLAUDE_ONLY: [&str; 6] = ["allowed-tools", "disable-model-invocation", "model", "context", "agent", "hooks"];

pub fn carry(writer: &mut Writer) {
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
        if let Err(why) = carry_directory(writer, &base, &files) {
            writer.leave(writer.project.show(&top), why.context("skipped"));
        }
    }
}

/// One directory of `.claude/skills/`: a skill, or a folder of them.
fn carry_directory(writer: &mut Writer, base: &Path, files: &[PathBuf]) -> Result<()> {
    let is_entry = |file: &Path| file.file_name().is_some_and(|name| name.eq_ignore_ascii_case(ENTRY));
    let mut entries = BTreeMap::new();
    for file in files.iter().filter(|file| is_entry(file)) {
        entries.insert(file, entry(writer, file)?);
    }
    ensure!(!entries.is_empty(), "it is not a directory with a {ENTRY}");
    for file in files {
        let (place, content) = match entries.remove(file) {
            Some(entry) => (file.with_file_name(ENTRY), Ok(entry)),
            None => (file.clone(), supporting_file(writer, file)),
        };
        let destination = format!("{DESTINATION}{}", paths::from_root(base, &place));
        match content {
            Ok(content) => drop(writer.attempt(|writer| copy(writer, file, &destination, &content))),
            Err(why) => writer.leave(writer.project.show(file), why),
        }
    }
    Ok(())
}

/// A `SKILL.md` as it is or, where the targets would ignore it so, with its front matter made whole and strict.
fn entry(writer: &mut Writer, file: &Path) -> Result<Vec<u8>> {
    let mut skill = Markdown::parse(&source::text(writer.project, file)?)?;
    if let Some(keys) = skill.keys_where(|key| CLAUDE_ONLY.contains(&key)) {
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
