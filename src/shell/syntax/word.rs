//! Turns tree-sitter's words into parts, with their quotes removed.

use tree_sitter::Node;

use super::{
    heredoc::Heredoc,
    lower::{self, Lowering, children, is_word},
    tree::{Part, Word},
};
use crate::shell::expand::decode_escapes;

impl Lowering<'_> {
    /// Nodes that touch are one word, though the grammar sometimes splits them.
    pub fn words(&mut self, nodes: &[Node]) -> Vec<Word> {
        let mut words: Vec<Word> = Vec::new();
        let mut end = None;
        for node in nodes {
            let gap = end.and_then(|end| self.source.get(end..node.start_byte()));
            let mut word = if matches!(gap, Some("" | "\\\n")) { words.pop().unwrap_or_default() } else { Word::new() };
            self.add_parts(*node, &mut word);
            words.push(word);
            end = Some(node.end_byte());
        }
        words
    }

    fn add_parts(&mut self, node: Node, word: &mut Word) {
        let text = self.text(node);
        let inside = |opening: usize| text.get(opening..text.len().saturating_sub(1)).unwrap_or_default();
        match node.kind() {
            "command_name" | "concatenation" => children(node).into_iter().for_each(|part| self.add_parts(part, word)),
            "translated_string" => children(node).into_iter().skip(1).for_each(|part| self.add_parts(part, word)),
            "raw_string" => word.push(Part::Quoted(inside(1).to_owned())),
            "ansi_c_string" => word.push(Part::Quoted(decode_escapes(inside(2)))),
            "string" => self.add_string(node, word),
            "brace_expression" | "number" => word.push(Part::Bare(text.to_owned())),
            _ if node.child_count() > 0 => word.push(self.expansion(node, false)),
            _ => match word.last_mut() {
                Some(Part::Bare(before)) => before.push_str(text),
                _ => word.push(Part::Bare(text.to_owned())),
            },
        }
    }

    fn add_string(&mut self, node: Node, word: &mut Word) {
        let source = self.source;
        let literal =
            |from: usize, to: usize| Part::Quoted(unescape(source.get(from..to).unwrap_or_default(), "$`\"\\"));
        let mut at = node.start_byte() + 1;
        for part in children(node).into_iter().filter(|part| is_word(*part)) {
            // The node of an expansion can start with the blanks before it.
            let start = part.end_byte() - self.text(part).trim_start().len();
            if at < start {
                word.push(literal(at, start));
            }
            word.push(self.expansion(part, true));
            at = part.end_byte();
        }
        if at + 1 < node.end_byte() || at == node.start_byte() + 1 {
            word.push(literal(at, node.end_byte().saturating_sub(1)));
        }
    }

    fn expansion(&mut self, node: Node, quoted: bool) -> Part {
        let source = self.text(node).trim_start();
        if node.kind().ends_with("expansion") && !source.contains("$(") && !source.contains('`') {
            Part::Variable { source: source.to_owned(), quoted }
        } else {
            self.embedded_commands(node, quoted)
        }
    }

    /// The commands anywhere inside `node`, such as a substitution, a test or arithmetic.
    pub fn embedded_commands(&mut self, node: Node, quoted: bool) -> Part {
        let (mut list, mut pending) = (Vec::new(), vec![node]);
        while let Some(node) = pending.pop() {
            match node.kind() {
                "command_substitution" | "process_substitution" | "subshell" => list.extend(self.list(children(node))),
                _ => pending.extend(children(node).into_iter().rev()),
            }
        }
        Part::Commands { source: self.text(node).trim_start().to_owned(), quoted, list }
    }

    pub fn heredoc(&mut self, heredoc: &Heredoc) -> Word {
        if heredoc.literal {
            return vec![Part::Quoted(heredoc.body.clone())];
        }
        let (body, mut word) = (heredoc.body.as_str(), Word::new());
        let (mut at, mut copied) = (0, 0);
        while let Some(found) = body.as_bytes().get(at..).and_then(|rest| memchr::memchr3(b'\\', b'$', b'`', rest)) {
            let start = at + found;
            let Some(length) = expansion_length(&body.as_bytes()[start..]) else {
                at = start + if body.as_bytes()[start] == b'\\' { 2 } else { 1 };
                continue;
            };
            if word.len() > crate::shell::MAX_WORDS {
                self.complete = false;
                break;
            }
            word.push(Part::Quoted(unescape(&body[copied..start], "$`\\")));
            word.push(self.heredoc_expansion(&body[start..start + length]));
            (at, copied) = (start + length, start + length);
        }
        word.push(Part::Quoted(unescape(&body[copied..], "$`\\")));
        word
    }

    fn heredoc_expansion(&mut self, source: &str) -> Part {
        let substituted = source.strip_prefix("$(").filter(|rest| !rest.starts_with('('));
        let Some(commands) = substituted.or(source.strip_prefix('`')) else {
            return Part::Variable { source: source.to_owned(), quoted: true };
        };
        let list = self.nested(|this| {
            let parsed = lower::parse(commands.strip_suffix([')', '`']).unwrap_or(commands), this.depth, this.deadline);
            this.complete &= parsed.complete;
            parsed.list
        });
        Part::Commands { source: source.to_owned(), quoted: true, list }
    }
}

/// The length of the variable or substitution that `text` starts with. One that is never closed takes the rest.
fn expansion_length(text: &[u8]) -> Option<usize> {
    let closed_by = |close: u8| {
        let mut depth = 0;
        let closes = |byte: &u8| {
            depth += i32::from(*byte == text[1]) - i32::from(*byte == close);
            depth == 0
        };
        text[1..].iter().position(closes).map_or(text.len(), |at| at + 2)
    };
    match text {
        [b'`', rest @ ..] => Some(memchr::memchr(b'`', rest).map_or(text.len(), |at| at + 2)),
        [b'$', b'(', ..] => Some(closed_by(b')')),
        [b'$', b'{', ..] => Some(closed_by(b'}')),
        [b'$', rest @ ..] => {
            let name = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
            (name > 0).then_some(name + 1)
        }
        _ => None,
    }
}

/// Removes the backslashes before `special` characters, and joins continued lines.
fn unescape(text: &str, special: &str) -> String {
    let (mut result, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, after)) = rest.split_once('\\') {
        result += before;
        let mut following = after.chars();
        match following.next() {
            Some('\n') => {}
            Some(c) if special.contains(c) => result.push(c),
            other => result.extend(std::iter::once('\\').chain(other)),
        }
        rest = following.as_str();
    }
    result + rest
}
