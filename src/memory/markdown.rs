//! The little Markdown that memory needs: cutting a file into blocks, and writing text so that it stays text.

use std::path::Path;

use anyhow::Result;

use crate::{
    system::{Durability, Lock},
    text::{self, lines},
};

/// Four columns deeper than a list item's content, where no line can open a heading, a fence or another item.
const CONTINUATION: &str = "      ";

/// The text before the first `## ` heading, then each section. Joined, they are `source`.
pub fn sections(source: &str) -> (&str, Vec<&str>) {
    split(source, |line| heading(line).is_some())
}

pub fn heading(line: &str) -> Option<&str> {
    line.strip_prefix("##").filter(|title| title.starts_with([' ', '\t', '\u{a0}'])).map(str::trim)
}

/// A section's heading and body.
pub fn parts(section: &str) -> (&str, &str) {
    let (first, body) = section.split_at(lines::inclusive(section).next().map_or(0, str::len));
    (heading(first).unwrap_or_default(), body.trim())
}

/// Cuts a section at its first top-level heading: what follows is not the section's own.
pub fn own_part(section: &str) -> (&str, &str) {
    let mut paragraph = None;
    for (at, line) in prose_lines(section).skip(1) {
        let text = if line.starts_with("    ") { line } else { line.trim_start_matches(' ') };
        if text.strip_prefix('#').is_some_and(|title| title.starts_with([' ', '\t', '\u{a0}'])) {
            return section.split_at(at);
        }
        match paragraph {
            Some((start, end))
                if end == at && text.starts_with('=') && text.trim_start_matches('=').trim().is_empty() =>
            {
                return section.split_at(start);
            }
            _ => paragraph = (!text.trim().is_empty()).then_some((at, at + line.len())),
        }
    }
    (section, "")
}

/// Cuts `source` in front of each line outside code fences that `starts` a block.
pub fn split(source: &str, starts: impl Fn(&str) -> bool) -> (&str, Vec<&str>) {
    let mut cuts: Vec<usize> = prose_lines(source).filter(|(_, line)| starts(line)).map(|(at, _)| at).collect();
    cuts.push(source.len());
    (&source[..cuts[0]], cuts.windows(2).map(|cut| &source[cut[0]..cut[1]]).collect())
}

/// Each line outside code fences, with its offset.
pub fn prose_lines(source: &str) -> impl Iterator<Item = (usize, &str)> {
    let (mut end, mut open) = (0, None);
    lines::inclusive(source).filter_map(move |line| {
        end += line.len();
        match (open, fence(line)) {
            (None, None) => return Some((end - line.len(), line)),
            (None, Some((marks, _))) => open = Some(marks),
            (Some(opening), Some((marks, ""))) if marks.starts_with(opening) => open = None,
            (Some(_), _) => {}
        }
        None
    })
}

/// A fence line's run of marks, and what follows it.
fn fence(line: &str) -> Option<(&str, &str)> {
    let content = line.trim_start_matches(' ');
    let mark = content.chars().next().filter(|c| matches!(c, '`' | '~') && line.len() - content.len() < 4)?;
    let (marks, rest) = content.split_at(content.len() - content.trim_start_matches(mark).len());
    (marks.len() >= 3 && !(mark == '`' && rest.contains('`'))).then_some((marks, rest.trim()))
}

/// A list item whose further lines cannot be taken for the file's own structure.
pub fn item(content: &str) -> String {
    let content = inert(content);
    let mut lines = content.lines();
    let first = format!("- {}\n", lines.next().unwrap_or_default());
    lines.fold(first, |item, line| item + if line.is_empty() { "" } else { CONTINUATION } + line + "\n")
}

/// `text` with nothing that a viewer would take for HTML, an image or a link. Its references are padded with a zero,
/// which tells them from those that people type.
pub fn inert(text: &str) -> String {
    let text = text.replace("&#0", "&#038;#0");
    // Code spans are inert already, where it is beyond doubt how a viewer pairs the backticks.
    let is_doubtful = ["\n", "\r", "\\`", "``", "://", "www."].iter().any(|mark| text.contains(mark));
    let has_spans = !is_doubtful && text.matches('`').count().is_multiple_of(2);
    let escape = |(index, part): (usize, &str)| {
        if has_spans && index % 2 == 1 {
            return part.to_owned();
        }
        let mut pieces = part.split('<');
        let start = pieces.next().unwrap_or_default().to_owned();
        let opens_tag = |piece: &str| piece.starts_with(|c: char| c.is_ascii_alphabetic() || "/!?".contains(c));
        let part = pieces.fold(start, |done, piece| done + if opens_tag(piece) { "&#060;" } else { "<" } + piece);
        part.replace("![", "!&#091;").replace("](", "]&#040;")
    };
    text.split('`').enumerate().map(escape).collect::<Vec<_>>().join("`")
}

/// Undoes the indentation and the escapes of `item`.
pub fn unindent(content: &str) -> String {
    lines::bare(content.trim())
        .map(|line| line.strip_prefix(CONTINUATION).unwrap_or(line))
        .collect::<Vec<_>>()
        .join("\n")
        .replace("&#060;", "<")
        .replace("&#091;", "[")
        .replace("&#040;", "(")
        .replace("&#038;", "&")
}

/// What must follow `source` so that new blocks start outside a fence that was left open.
pub fn closing(source: &str) -> String {
    let probe = format!("{source}\n.");
    let prose_end = prose_lines(&probe).last().map_or(0, |(at, line)| at + line.len());
    let open = lines::bare(&probe[prose_end..]).filter_map(fence).fold(None, |open, (marks, rest)| match open {
        Some(opening) if rest.is_empty() && marks.starts_with(opening) => None,
        _ => open.or(Some(marks)),
    });
    let line_end = if source.is_empty() || source.ends_with(['\n', '\r']) { "" } else { "\n" };
    open.map_or(line_end.to_owned(), |marks| format!("{line_end}{marks}\n"))
}

/// A file that only grows. Its bytes are never decoded and written back, so stray ones are kept.
pub struct Journal {
    bytes: Vec<u8>,
    pub text: String,
}

impl Journal {
    pub fn read(path: &Path) -> Result<Journal> {
        let bytes = text::read_appendable(path)?;
        Ok(Journal { text: text::without_bom(&String::from_utf8_lossy(&bytes)).to_owned(), bytes })
    }

    /// Writes the file with `addition` at its end, and `preamble` first if it was empty.
    pub fn append(mut self, lock: &Lock, path: &Path, preamble: &str, addition: &str) -> Result<()> {
        let start = if self.text.trim().is_empty() { preamble.to_owned() } else { closing(&self.text) };
        self.bytes.extend(lines::with_lf(&(start + addition)).replace('\n', lines::newline_of(&self.text)).bytes());
        lock.write(path, self.bytes, Durability::Disk)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const SOURCE: &str = "((## a|```|````|~~~|``` b|   ```|      c|- d|é|)\r?\n){0,8}(## e|```)?";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn sections_add_up_to_the_file(source in SOURCE) {
            let (preamble, sections) = sections(&source);
            prop_assert_eq!(preamble.to_owned() + &sections.concat(), source.as_str());
        }

        #[test]
        fn a_section_can_follow_any_file(source in SOURCE) {
            let longer = format!("{source}{}## new\n", closing(&source));
            prop_assert_eq!(sections(&longer).1.pop(), Some("## new\n"));
        }

        #[test]
        fn an_item_has_no_tag_or_image_and_comes_back(text in r"(<|a|!|\[|\]|\(|&|#060;|#038;|\\|`\\`){1,12}") {
            let item = item(&text);
            prop_assert!(!["<a", "<!", "![", "]("].iter().any(|live| item.contains(live)), "{item}");
            prop_assert_eq!(unindent(&item[2..]), text);
        }

        #[test]
        fn an_item_holds_any_text(source in SOURCE) {
            let text = format!("first\n{source}\nlast").replace("\r\n", "\n");
            let file = item(&text) + "## next\n";
            let (preamble, sections) = sections(&file);
            prop_assert_eq!((unindent(&preamble[2..]), sections), (text, vec!["## next\n"]));
        }
    }
}
