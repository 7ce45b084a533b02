//! `quick-notes.md`. New notes are `- [day] text` items; `## timestamp` sections are read too.

use std::{fs, path::Path};

use anyhow::{Context, Result, bail};
use jiff::civil::Date;

use super::{
    date_in,
    markdown::{self, Journal},
    marks, squeezed, today,
};
use crate::{project::Project, system::Lock, text::lines};

pub const NAME: &str = "quick-notes";
pub const FILE: &str = "quick-notes.md";
/// Where notes wait while `FILE` cannot be read.
pub const UNSAVED_FILE: &str = "quick-notes.unsaved.md";

pub struct Note {
    pub date: Option<Date>,
    pub text: String,
}

/// Appends a note that has passed the contract's checks. False if it was there already.
pub fn add(project: &Project, text: &str) -> Result<bool> {
    let [path, unsaved] = [FILE, UNSAVED_FILE].map(|file| super::path(project, file));
    let lock = project.lock(NAME).context("not stored")?;
    let new = Note { date: Some(today()), text: text.to_owned() };
    let journal = match Journal::read(&path) {
        Ok(journal) => journal,
        Err(fault) => {
            let waits = Journal::read(&unsaved).and_then(|waiting| append(waiting, &lock, &unsaved, &[new]));
            waits.with_context(|| format!("not stored: {fault:#}"))?;
            bail!(
                "not stored yet: {fault:#}. The file is untouched and the note waits in {}; \
                 once the file is repaired, the next note moves it in",
                project.show(&unsaved)
            );
        }
    };
    let mut notes = read(&unsaved).unwrap_or_default();
    let has_waiting = !notes.is_empty();
    notes.push(new);
    let is_new = append(journal, &lock, &path, &notes).context("not stored")?;
    if has_waiting {
        // If this fails, the next note finds them all stored and tries again.
        let _ = fs::remove_file(&unsaved);
    }
    Ok(is_new)
}

/// Appends those of `notes` that the file lacks. True if the last one is among them.
fn append(journal: Journal, lock: &Lock, path: &Path, notes: &[Note]) -> Result<bool> {
    let (present, mut addition, mut is_new) = (parse(&journal.text), String::new(), false);
    for (index, Note { date, text }) in notes.iter().enumerate() {
        let wanted = squeezed(text);
        is_new = !present.iter().chain(&notes[..index]).any(|note| note.text.split_whitespace().eq(wanted.split(' ')));
        if is_new {
            addition += &markdown::item(&format!("[{}] {text}", date.unwrap_or_else(today)));
        }
    }
    if !addition.is_empty() {
        journal.append(lock, path, "# Quick Notes\n\n", &addition)?;
    }
    Ok(is_new)
}

pub fn read(path: &Path) -> Result<Vec<Note>> {
    Ok(parse(&Journal::read(path)?.text))
}

fn parse(source: &str) -> Vec<Note> {
    let (preamble, blocks) = blocks(source);
    // Whatever else was typed under the title is a note too.
    let is_typed = |line: &&str| !["# ", ">", "<!--"].iter().any(|start| line.starts_with(start));
    let loose = lines::inclusive(preamble).filter(is_typed).collect::<String>();
    let (prose, items) = markdown::split(&loose, |line| line.starts_with("- "));
    let undated = [prose].into_iter().chain(items.into_iter().map(|item| &item[2..]));
    let undated = undated.map(|text| Note { date: None, text: lines::with_lf(text.trim()) });
    undated.chain(blocks.into_iter().map(note)).filter(|note| !note.text.is_empty()).collect()
}

pub fn blocks(source: &str) -> (&str, Vec<&str>) {
    markdown::split(source, |line| dated_item(line).is_some() || markdown::heading(line).is_some())
}

fn note(block: &str) -> Note {
    if let Some((date, text)) = dated_item(block) {
        return Note { date: Some(date), text: markdown::unindent(text) };
    }
    let (heading, body) = markdown::parts(block);
    let date = marks::date(heading);
    let text = if date.is_some() && !heading.contains(' ') { body.to_owned() } else { format!("{heading}\n{body}") };
    Note { date, text: markdown::unindent(&text) }
}

fn dated_item(block: &str) -> Option<(Date, &str)> {
    let (day, rest) =
        block.strip_prefix('-')?.strip_prefix([' ', '\t', '\u{a0}'])?.strip_prefix('[')?.split_at_checked(10)?;
    Some((date_in(day)?, rest.strip_prefix(']')?))
}
