//! `quick-notes.md`. New notes are `- [day] text` items; `## timestamp` sections are read too.

use anyhow::Result;
use jiff::civil::Date;

use super::{
    date_in,
    markdown::{self, Journal},
    squeezed, today,
};
use crate::project::Project;

pub const NAME: &str = "quick-notes";
pub const FILE: &str = "quick-notes.md";

pub struct Note {
    pub date: Option<Date>,
    pub text: String,
}

/// Appends a note that has passed the contract's checks. False if it was there already.
pub fn add(project: &Project, text: &str) -> Result<bool> {
    let (path, wanted) = (super::path(project, FILE), squeezed(text));
    let item = markdown::item(&format!("[{}] {text}", today()));
    let lock = project.lock(NAME)?;
    let journal = Journal::read(&path)?;
    if parse(&journal.text).iter().any(|note| note.text.split_whitespace().eq(wanted.split(' '))) {
        return Ok(false);
    }
    journal.append(&lock, &path, "# Quick Notes\n\n", &item)?;
    Ok(true)
}

pub fn parse(source: &str) -> Vec<Note> {
    let (preamble, blocks) = blocks(source);
    // Whatever else was typed under the title is a note too.
    let is_typed = |line: &&str| !["# ", ">", "<!--"].iter().any(|start| line.starts_with(start));
    let loose = preamble.split_inclusive('\n').filter(is_typed).collect::<String>();
    let (prose, items) = markdown::split(&loose, |line| line.starts_with("- "));
    let undated = [prose].into_iter().chain(items.into_iter().map(|item| &item[2..]));
    let undated = undated.map(|text| Note { date: None, text: text.trim().to_owned() });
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
    let date = date_in(heading);
    let text = if date.is_some() && !heading.contains(' ') { body.to_owned() } else { format!("{heading}\n{body}") };
    Note { date, text: markdown::unindent(&text) }
}

fn dated_item(block: &str) -> Option<(Date, &str)> {
    let (day, rest) = block.strip_prefix("- [")?.split_at_checked(10)?;
    Some((date_in(day)?, rest.strip_prefix(']')?))
}
