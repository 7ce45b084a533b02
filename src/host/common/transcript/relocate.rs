//! Moves the paths in a recorded payload from the directory where the session ran to this project.

use std::path::Path;

use serde_json::Value;

use super::Header;
use crate::{system::paths, text};

/// Fields of a tool's input that hold paths. What a tool writes is left as it was.
const PATH_FIELDS: [&str; 8] =
    ["file_path", "notebook_path", "absolute_path", "path", "paths", "dir_path", "include", "pattern"];
const GUESSES_PER_TEXT: usize = 32;

pub(super) struct Relocation {
    /// Where the session ran, once known, unless that is inside this project.
    from: Option<String>,
    /// The hash of where it ran, while only that is known.
    hash: Option<String>,
    to: String,
}

impl Relocation {
    pub fn new(header: &Header, root: &Path) -> Relocation {
        let mut relocation = Relocation { from: None, hash: header.directory_hash.clone(), to: paths::slashed(root) };
        relocation.settle(header.directory.as_deref().unwrap_or_default());
        relocation.learn_from(&root.to_string_lossy());
        relocation
    }

    /// Looks in `clue` for the directory that has the recorded hash.
    pub fn learn_from(&mut self, clue: &str) {
        let Some(hash) = &self.hash else { return };
        let whole_lines = clue.lines().map(|line| line.trim_start_matches([' ', '-']).trim_end());
        let words = clue.split(|c: char| c.is_whitespace() || "\"'=;".contains(c));
        let guesses = whole_lines.chain(words).map(|guess| Path::new(text::prefix(guess, 1024)));
        let absolute = guesses.filter(|guess| guess.is_absolute()).take(GUESSES_PER_TEXT);
        let mut directories = absolute.flat_map(Path::ancestors).filter_map(Path::to_str);
        if let Some(directory) = directories.find(|directory| text::sha256(directory) == *hash) {
            self.hash = None;
            self.settle(directory);
        }
    }

    pub fn apply(&mut self, payload: &mut Value) {
        if payload["cwd"].is_null() {
            payload["cwd"] = self.to.as_str().into();
        }
        self.move_paths(&mut payload["cwd"]);
        for (field, value) in payload.get_mut("tool_input").and_then(Value::as_object_mut).into_iter().flatten() {
            match value {
                Value::String(command) if field == "command" => {
                    self.learn_from(command);
                    *command = self.moved(command, !command.contains("*** Begin Patch"));
                }
                _ if PATH_FIELDS.contains(&field.as_str()) => self.move_paths(value),
                _ => {}
            }
        }
    }

    fn settle(&mut self, directory: &str) {
        let directory = directory.trim_end_matches(['/', '\\']);
        let elsewhere = !directory.is_empty() && !Path::new(directory).starts_with(&self.to);
        self.from = elsewhere.then(|| directory.to_owned());
    }

    fn move_paths(&mut self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.move_paths(item)),
            Value::String(path) => {
                self.learn_from(path);
                let Some(from) = &self.from else { return };
                let Some(rest) =
                    path.strip_prefix(from).filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\']))
                else {
                    return;
                };
                let rest = if from.contains('\\') { rest.replace('\\', "/") } else { rest.to_owned() };
                *path = format!("{}{rest}", self.to);
            }
            _ => {}
        }
    }

    /// `text` with the old directory replaced wherever it stands as a whole path or the start of one.
    fn moved(&self, text: &str, for_shell: bool) -> String {
        let Some(from) = &self.from else { return text.to_owned() };
        let in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
        let (mut result, mut done, mut quote) = (String::new(), 0, None);
        for (start, _) in text.match_indices(from.as_str()) {
            let end = start + from.len();
            if text[..start].ends_with(in_name) || text[end..].starts_with(in_name) {
                continue;
            }
            quote = quote_after(&text[done..start], quote);
            result += &text[done..start];
            result += &if for_shell { shell_quoted(&self.to, quote) } else { self.to.clone() };
            done = end;
        }
        result + &text[done..]
    }
}

/// The quote that is open after `text`, given the one that was open before it.
fn quote_after(text: &str, mut open: Option<char>) -> Option<char> {
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (open, character) {
            (None | Some('"'), '\\') => drop(characters.next()),
            (None, '"' | '\'') => open = Some(character),
            _ if open == Some(character) => open = None,
            _ => {}
        }
    }
    open
}

/// `path` as one piece of a shell word, inside the quote that is `open`.
fn shell_quoted(path: &str, open: Option<char>) -> String {
    if path.chars().all(|c| c.is_alphanumeric() || "/._-:".contains(c) || (c == ' ' && open.is_some())) {
        return path.to_owned();
    }
    let reopen = open.map(String::from).unwrap_or_default();
    format!("{reopen}{}{reopen}", text::shell_quoted(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_keeps_its_words_when_the_new_root_needs_quoting() {
        let relocation = Relocation { from: Some("/old/app".into()), hash: None, to: "/new/my app".into() };
        for (recorded, moved) in [
            ("cat /old/app/.env", "cat '/new/my app'/.env"),
            (r#"cd "/old/app" && ls '/old/app/src'"#, r#"cd "/new/my app" && ls '/new/my app/src'"#),
            ("ls /old/app2 /very/old/app /old/app.bak", "ls /old/app2 /very/old/app /old/app.bak"),
        ] {
            assert_eq!(relocation.moved(recorded, true), moved);
        }
        let relocation = Relocation { to: "/it's $x".into(), ..relocation };
        assert_eq!(relocation.moved(r#"ls "/old/app/a""#, true), r#"ls ""'/it'\''s $x'"/a""#);
    }
}
