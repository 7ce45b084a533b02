//! A marked section of an instructions file. The text around it is the team's.

use std::ops::Range;

use anyhow::{Result, bail};

use super::writer::{Part, Writer, with_line_endings_of};
use crate::text;

pub struct Marks {
    name: &'static str,
    pub begin: &'static str,
    end: &'static str,
}

pub const MIGRATED: Marks = Marks { name: "section", begin: "<!-- mewkit:begin -->", end: "<!-- mewkit:end -->" };
pub const WORKFLOW: Marks =
    Marks { name: "workflow", begin: "<!-- mewkit:workflow:begin -->", end: "<!-- mewkit:workflow:end -->" };

impl Marks {
    /// Its name in a ledger.
    pub fn key(&self, file: &str) -> String {
        format!("{file} ({})", self.name)
    }

    /// Offers the section with `content`, which ends a line. Returns the file's size with the section in it.
    pub fn place(&self, writer: &mut Writer, file: &str, content: &str) -> Result<usize> {
        let section = format!("{}\n{content}{}", self.begin, self.end);
        let existing = text::read(&writer.project.root.join(file))?.unwrap_or_default();
        let styled = |text: &str| with_line_endings_of(&existing, text);
        let range = self.find(file, &existing)?;
        let whole = match &range {
            Some(range) => [&existing[..range.start], &styled(&section), &existing[range.end..]].concat(),
            None if existing.is_empty() => format!("{section}\n"),
            None if existing.ends_with(['\n', '\r']) => existing.clone() + &styled(&format!("\n{section}\n")),
            None => existing.clone() + &styled(&format!("\n\n{section}\n")),
        };
        let current = range.map(|range| existing[range].as_bytes());
        writer.part(Part { file, name: self.name, current, wanted: section.as_bytes() }, whole.as_bytes())?;
        Ok(whole.len())
    }

    /// Takes the section out, with the blank line that came with it, and the file too if that was all of it.
    pub fn withdraw(&self, writer: &mut Writer, file: &str) -> Result<()> {
        let existing = text::read(&writer.project.root.join(file))?.unwrap_or_default();
        let Some(range) = self.find(file, &existing)? else { return writer.withdraw(&self.key(file), None, None) };
        let newline = with_line_endings_of(&existing, "\n");
        let (before, after) = (&existing[..range.start], &existing[range.end..]);
        let before = before.strip_suffix(&newline).filter(|rest| rest.ends_with(&newline)).unwrap_or(before);
        let rest = [before, after.strip_prefix(&newline).unwrap_or(after)].concat();
        let stays = !rest.is_empty() || writer.project.root.join(file).is_symlink();
        writer.withdraw(&self.key(file), Some(existing[range].as_bytes()), stays.then_some(&rest))
    }

    /// Where the section is in `text`, markers included.
    pub fn find(&self, file: &str, text: &str) -> Result<Option<Range<usize>>> {
        let Marks { begin, end, .. } = self;
        let lines_of = |marker: &str| -> Vec<usize> {
            let starts_line = |at: &usize| *at == 0 || text[..*at].ends_with(['\n', '\r']);
            text.match_indices(marker).map(|(at, _)| at).filter(starts_line).collect()
        };
        match (&lines_of(begin)[..], &lines_of(end)[..]) {
            ([], []) => Ok(None),
            ([first], [last]) if first < last => Ok(Some(*first..last + end.len())),
            _ => bail!("{file} is not written: it must have one `{begin}` line and then one `{end}`, or neither"),
        }
    }

    /// The content of a section that `find` found.
    pub fn inside<'a>(&self, section: &'a str) -> &'a str {
        section[self.begin.len()..section.len() - self.end.len()].trim_start()
    }
}
