//! `CLAUDE.md`, the files that it imports and `.claude/rules/`, as one marked section of `AGENTS.md`.

use std::{
    collections::HashSet,
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};

use super::{
    Writer,
    source::{self, Markdown},
    writer::{Part, with_line_endings_of},
};
use crate::{front_matter, paths, text};

pub const DESTINATION: &str = "AGENTS.md";
const BEGIN: &str = "<!-- mewkit:begin -->";
const END: &str = "<!-- mewkit:end -->";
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
    let mut section = Section { writer, text: String::new(), included, is_shared };
    files.iter().for_each(|file| section.add(file, 0));
    let section = section.text;
    if section.is_empty() {
        return 0;
    }
    writer.attempt(|writer| place(writer, &format!("{BEGIN}\n{NOTICE}\n\n{section}{END}"))).unwrap_or(0)
}

fn place(writer: &mut Writer, section: &str) -> Result<usize> {
    let existing = text::read(&writer.project.root.join(DESTINATION))?.unwrap_or_default();
    let styled = |text: &str| with_line_endings_of(&existing, text);
    let range = find_section(&existing)?;
    let whole = match &range {
        Some(range) => [&existing[..range.start], &styled(section), &existing[range.end..]].concat(),
        None if existing.is_empty() => format!("{section}\n"),
        None if existing.ends_with(['\n', '\r']) => existing.clone() + &styled(&format!("\n{section}\n")),
        None => existing.clone() + &styled(&format!("\n\n{section}\n")),
    };
    let current = range.map(|range| existing[range].as_bytes());
    writer.part(Part { file: DESTINATION, name: "section", current, wanted: section.as_bytes() }, whole.as_bytes())?;
    Ok(whole.len())
}

fn find_section(text: &str) -> Result<Option<Range<usize>>> {
    let lines_of = |marker: &'static str| -> Vec<usize> {
        let starts_line = |at: &usize| *at == 0 || text[..*at].ends_with(['\n', '\r']);
        text.match_indices(marker).map(|(at, _)| at).filter(starts_line).collect()
    };
    match (&lines_of(BEGIN)[..], &lines_of(END)[..]) {
        ([], []) => Ok(None),
        ([begin], [end]) if begin < end => Ok(Some(*begin..end + END.len())),
        _ => bail!("{DESTINATION} is not written: it must have one `{BEGIN}` line and then one `{END}`, or neither"),
    }
}

impl Section<'_, '_> {
    fn add(&mut self, file: &Path, depth: usize) {
        if !self.included.insert(paths::resolve(file)) || self.is_shared && !self.writer.may_share(file) {
            return;
        }
        let shown = self.writer.project.show(file);
        let source = source::text(self.writer.project, file);
        let (scope, body) = match source.and_then(|source| without_scope(&source, shown.starts_with(".claude/rules/")))
        {
            Ok(parts) => parts,
            Err(why) => return self.writer.leave(shown, why),
        };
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
