//! `CLAUDE.md`, the files that it imports and `.claude/rules/`, as one marked section of `AGENTS.md`.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{
    Writer,
    section::{MIGRATED, WORKFLOW},
    source::{self, Markdown},
};
use crate::{
    system::paths,
    text::{self, front_matter},
};

pub const DESTINATION: &str = "AGENTS.md";
const NOTICE: &str = "<!-- Written by `mewkit migrate`. Edit the files named below, then run it again. -->";
/// As deep as Claude Code follows imports.
const MAX_IMPORT_DEPTH: usize = 5;

struct Section<'a, 'p> {
    writer: &'a mut Writer<'p>,
    text: String,
    /// Where the files that are already in `AGENTS.md` really are.
    included: HashSet<PathBuf>,
    /// False when git ignores `AGENTS.md` as well.
    is_shared: bool,
    /// The kit's section, if a source has one. It stays a section of its own, so that it is never there twice.
    workflow: Option<String>,
}

/// Returns the size of `AGENTS.md` with the section in it.
pub fn carry(writer: &mut Writer) -> usize {
    let root = &writer.project.root;
    let mut files: Vec<_> = ["CLAUDE.md", ".claude/CLAUDE.md"].map(|file| root.join(file)).into();
    files.retain(|file| file.exists());
    files.extend(source::files_under(writer, ".claude/rules").into_iter().filter(|file| source::is_markdown(file)));
    // `CLAUDE.md` is often a link to `AGENTS.md`, or imports it.
    let included = HashSet::from([paths::resolve(&root.join(DESTINATION))]);
    let is_shared = !writer.private.is_ignored(DESTINATION);
    let mut section = Section { writer, text: String::new(), included, is_shared, workflow: None };
    files.iter().for_each(|file| section.add(file, 0));
    let Section { text, workflow, .. } = section;
    let existing = text::read(&writer.project.root.join(DESTINATION)).ok().flatten().unwrap_or_default();
    let is_installed = existing.contains(WORKFLOW.begin) && !writer.has_written(&WORKFLOW.key(DESTINATION));
    let sections = [
        (MIGRATED, (!text.is_empty()).then(|| format!("{NOTICE}\n\n{text}"))),
        (WORKFLOW, workflow.filter(|_| !is_installed)),
    ];
    let sections = sections.into_iter().filter_map(|(marks, text)| Some((marks, text?)));
    let sizes = sections.filter_map(|(marks, text)| writer.attempt(|writer| marks.place(writer, DESTINATION, &text)));
    sizes.max().unwrap_or(0)
}

impl Section<'_, '_> {
    fn add(&mut self, file: &Path, depth: usize) {
        if !self.included.insert(paths::resolve(file)) || self.is_shared && !self.writer.may_share(file) {
            return;
        }
        let shown = self.writer.project.show(file);
        let source = source::text(self.writer.project, file);
        let (scope, mut body) =
            match source.and_then(|source| without_scope(&source, shown.starts_with(".claude/rules/"))) {
                Ok(parts) => parts,
                Err(why) => return self.writer.leave(shown, why),
            };
        if let Ok(Some(range)) = WORKFLOW.find(&shown, &body) {
            self.workflow = Some(WORKFLOW.inside(&body[range.clone()]).to_owned());
            body.replace_range(range, "");
        }
        // A marker in the text would end the section early; indented, it is only a comment.
        let is_pointer = |line: &str| line.trim() == format!("@{DESTINATION}");
        let lines = body.lines().filter(|line| !is_pointer(line));
        let indented =
            lines.map(|line| if line.starts_with("<!-- mewkit:") { format!(" {line}\n") } else { format!("{line}\n") });
        let body: String = indented.collect();
        if !body.trim().is_empty() {
            let name = text::one_line(&shown, 300).replace("-->", "--");
            self.text += &format!("<!-- From {name} -->\n\n{scope}{}\n\n", body.trim_matches('\n'));
        }
        for import in imports(&body) {
            let path = paths::normalize(file.parent().unwrap_or(file), import);
            if import.starts_with("~/") || (path.is_file() && !self.may_include(&path, depth)) {
                let why = "only the project's shared Markdown and text files are copied";
                self.writer.leave(&shown, format_args!("the import @{import} stays a reference: {why}"));
            } else if path.is_file() {
                self.add(&path, depth + 1);
            }
        }
    }

    /// An import may be a personal or secret file, and `AGENTS.md` is committed.
    fn may_include(&self, path: &Path, depth: usize) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        depth < MAX_IMPORT_DEPTH
            && path.starts_with(&self.writer.project.root)
            && (name.ends_with(".md") || name.ends_with(".txt") || name == "readme")
            && !name.contains(".local.")
    }
}

/// A rule's `paths`, which only Claude Code understands, as a sentence; and its text without the front matter.
fn without_scope(source: &str, is_rule: bool) -> Result<(String, String)> {
    let document = front_matter::split(source);
    let is_front_matter = document.has_keys() || document.fields().is_ok();
    if !is_rule || !is_front_matter {
        return Ok((String::new(), source.to_owned()));
    }
    let rule = Markdown::parse(source)?;
    let globs = rule.list("paths").unwrap_or_default();
    let globs: Vec<_> = globs.iter().map(|glob| format!("`{}`", text::one_line(glob, 300))).collect();
    let scope = match globs.join(", ") {
        list if list.is_empty() => list,
        list => format!("The following applies only to files that match {list}.\n\n"),
    };
    Ok((scope, rule.body))
}

/// Each `@path` outside code.
fn imports(markdown: &str) -> Vec<&str> {
    let (mut found, mut in_fence) = (Vec::new(), false);
    for line in markdown.lines() {
        if line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~") {
            in_fence = !in_fence;
        } else if !in_fence {
            let words = line.split('`').step_by(2).flat_map(str::split_whitespace);
            found.extend(
                words.filter_map(|word| Some(word.strip_prefix('@')?.trim_end_matches(['.', ',', ';', ':', ')']))),
            );
        }
    }
    found
}
