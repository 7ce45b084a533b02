//! Tells what a person typed from what their editor or their host put around it.
//!
//! A selection or an attached file can hold any text, the marks that end it included. So a block always reaches
//! to the last such mark, and nothing inside one can pass for typed.

use std::ops::Range;

use super::ToolCall;

/// How the prompts start that a host writes by itself.
const MACHINE_PROMPTS: [&str; 4] =
    ["<task-notification>", "<teammate-message", "<subagent_notification>", "<hook_prompt"];
/// How the names start of the tags around what was not typed.
const BLOCKS: [&str; 6] =
    ["ide_", "system-reminder", "system_reminder", "hook_context", "browser_instruction", "attach"];
/// Some editors send Markdown sections, of which the last is the person's.
const REQUEST_HEADING: &str = "\n## My request";
const ATTACHED_FILES: &str = "\n--- Content from referenced files ---";
/// More kinds of block than any editor sends.
const MOST_BLOCKS: usize = 32;
const MOST_MENTIONS: usize = 2000;

impl ToolCall<'_> {
    /// For a host that sends the files that a prompt mentions with `@`: notes them as read. `sent` may name more.
    pub fn attached_files(&mut self, sent: Option<&str>) {
        let Some(typed) = self.event.prompt.clone() else { return };
        let attached = sent.and_then(|sent| sent.split_once(ATTACHED_FILES)).map_or("", |(_, attached)| attached);
        let headings = attached.lines().filter_map(|line| line.strip_prefix("Content from ")?.strip_suffix(':'));
        let named = headings.map(|path| path.trim_start_matches('@').to_owned());
        for path in mentions(&typed).chain(named).take(MOST_MENTIONS) {
            let bare = path.split('#').next().unwrap_or_default().trim_end_matches(|c: char| !c.is_alphanumeric());
            let place = [&path, bare].map(|path| self.locate(path)).into_iter().find(|place| place.file.is_file());
            self.event.reads.extend(place);
        }
    }
}

/// `@path`, `@"a path"` and `@a\ path`, but no e-mail address.
fn mentions(typed: &str) -> impl Iterator<Item = String> {
    let starts = typed.match_indices('@').filter(|(at, _)| !typed[..*at].ends_with(char::is_alphanumeric));
    starts.map(|(at, _)| match crate::text::prefix(&typed[at + 1..], 1024).replace("\\ ", "\0") {
        rest if rest.starts_with('"') => rest[1..].split('"').next().unwrap_or_default().to_owned(),
        rest => {
            rest.split(|c: char| c.is_whitespace() || ",;".contains(c)).next().unwrap_or_default().replace('\0', " ")
        }
    })
}

/// `None` when no person typed anything.
pub fn typed(sent: &str) -> Option<String> {
    let by_machine = |text: &str| MACHINE_PROMPTS.iter().any(|start| text.trim_start().starts_with(start));
    let outside = without_blocks(sent)?;
    let rest = after_sections(&outside)?;
    let rest = rest.split_once(ATTACHED_FILES).map_or(rest, |(typed, _)| typed);
    match rest.len() == sent.len() {
        _ if by_machine(sent) || by_machine(rest) => None,
        true => Some(sent.to_owned()),
        false => Some(rest.trim().to_owned()).filter(|typed| !typed.is_empty()),
    }
}

fn without_blocks(text: &str) -> Option<String> {
    let mut blocks: Vec<(&str, Range<usize>)> = Vec::new();
    for (start, _) in text.match_indices('<') {
        let after = &text[start + 1..];
        if !BLOCKS.iter().any(|tag| after.starts_with(tag)) {
            continue;
        }
        let name = after.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-').next()?;
        let before = text[..start].trim_end_matches([' ', '\t']);
        let starts_line = before.is_empty() || before.ends_with(['\n', '\r', '>']);
        if starts_line && blocks.iter().all(|(known, _)| *known != name) {
            let closing = format!("</{name}>");
            let end = after.rfind(&closing).map_or(text.len(), |at| start + 1 + at + closing.len());
            blocks.push((name, start..end));
        }
        if blocks.len() > MOST_BLOCKS {
            return None;
        }
    }
    let (mut outside, mut done) = (String::new(), 0);
    for (_, block) in blocks {
        outside += &text[done..block.start.max(done)];
        done = block.end.max(done);
    }
    Some(outside + &text[done..])
}

fn after_sections(text: &str) -> Option<&str> {
    let start = text.trim_start();
    match text.rsplit_once(REQUEST_HEADING).and_then(|(_, heading)| heading.split_once(':')) {
        Some((name, request)) if start.starts_with("# ") && !name.contains('\n') => Some(request),
        _ if start.starts_with("# Context from my IDE") => None,
        _ => Some(text),
    }
}
