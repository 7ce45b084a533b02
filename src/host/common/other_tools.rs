//! Tools that no adapter knows, such as an MCP server's. Their names and arguments follow a few habits.

use serde_json::Value;

use super::{ToolCall, one_or_many};
use crate::{hook::EditKind, text::among};

// Argument names are in lower case, without `_` and `-`.
/// They can only mean a file.
const FILES: &str =
    "filepath filepaths file files filename targetfile relativepath absolutepath pathinproject notebookpath";
/// They may also mean a URL's path or a key.
const PATHS: &str = "path paths uri";
const SOURCES: &str = "source src sourcepath from oldpath";
const DESTINATIONS: &str = "destination dest dst destinationpath target targetpath to newpath";
const NEW_TEXT: &str =
    "content contents text filetext newstring newstr newtext newcontent repl replacement body codeedit";
const OLD_TEXT: &str = "oldstring oldstr oldtext oldcontent needle";
/// With one of these, the files are on another machine.
const ELSEWHERE: &str = "owner repo repository repoid projectid bucket url host hostname connectionid container \
                         containerid pod sandboxid driveid";

// Words of a tool's name.
const ABOUT_FILES: &str = "file files content contents text line lines symbol code block notebook";
const PARTS_OF_A_FILE: &str = "content line lines symbol text block cell";
const SHOWS_NO_CONTENT: &str = "list info stat metadata exists tree size";
const DIRECTORIES: &str = "directory directories dir folder";
const RUNS_COMMANDS: &str = "shell terminal command bash process";
const OTHER_MACHINES: &str = "ssh remote docker container kubectl pod sandbox redis";

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Read,
    Write,
    Change,
    Remove,
    Move,
    Copy,
}

const VERBS: [(Verb, &str); 6] = [
    (Verb::Read, "read get view open cat head tail show load grep search find upload attach"),
    (Verb::Write, "write create save put overwrite"),
    (Verb::Change, "edit replace insert append prepend patch update modify apply reformat format"),
    (Verb::Remove, "delete remove rm unlink"),
    (Verb::Move, "move rename mv"),
    (Verb::Copy, "copy cp duplicate"),
];

impl<'a> ToolCall<'a> {
    /// Notes what a tool of the name `tool` reads, writes or runs. Its name stays the host's.
    pub fn other_tool(&mut self, tool: &str) {
        let all_words = words_of(tool);
        let words = words_of(tool.rsplit("__").next().unwrap_or(tool));
        let says = |list: &str| words.iter().any(|word| among(list, word));
        if !values(self.input, ELSEWHERE).is_empty() || all_words.iter().any(|word| among(OTHER_MACHINES, word)) {
            return;
        }
        if let Some(command) = self.input["command"].as_str().filter(|_| says(RUNS_COMMANDS)) {
            self.shell(Some(command), self.system_dialect(), texts(self.input, "cwd workdir directory").pop());
            return self.name(tool, &["Bash"]);
        }
        // The last verb, since a server's name may come first.
        let verb = words.iter().rev().find_map(|word| VERBS.iter().find(|(_, list)| among(list, word)));
        let verb = match verb.map(|(verb, _)| *verb) {
            None => return,
            Some(Verb::Read) if says(SHOWS_NO_CONTENT) => return,
            Some(Verb::Write) if says(DIRECTORIES) => return,
            Some(_) if values(self.input, "dryrun").contains(&&Value::Bool(true)) => Verb::Read,
            Some(Verb::Remove | Verb::Move) if says(PARTS_OF_A_FILE) => Verb::Change,
            Some(Verb::Write) if self.input["mode"] == "append" => Verb::Change,
            Some(verb) => verb,
        };
        let server_has_files = all_words.iter().any(|word| among("fs filesystem", word));
        self.note_files(verb, says(ABOUT_FILES) || says(DIRECTORIES) || server_has_files);
        match self.event.edits.last().map(|edit| edit.kind) {
            Some(EditKind::Write) => self.name(tool, &["Write"]),
            Some(_) => self.name(tool, &["Edit"]),
            None if !self.event.reads.is_empty() => self.name(tool, &["Read"]),
            None => {}
        }
    }

    fn note_files(&mut self, verb: Verb, is_about_files: bool) {
        let mut files = self.files(PATHS, is_about_files);
        files.extend(self.files(FILES, true));
        match verb {
            Verb::Read => files.into_iter().for_each(|file| self.read(Some(file))),
            Verb::Remove => files.into_iter().for_each(|file| self.edit(Some(file), EditKind::Delete, None, None)),
            Verb::Write | Verb::Change => {
                let kind = if verb == Verb::Write { EditKind::Write } else { EditKind::Modify };
                let (added, removed) = (joined(self.input, NEW_TEXT), joined(self.input, OLD_TEXT));
                files.into_iter().for_each(|file| self.edit(Some(file), kind, added.as_deref(), removed.as_deref()));
            }
            Verb::Move | Verb::Copy => {
                files.extend(self.files(SOURCES, is_about_files));
                let Some(destination) = texts(self.input, DESTINATIONS).pop().filter(|_| !files.is_empty()) else {
                    return;
                };
                for file in files {
                    self.read(Some(file));
                    self.edit(Some(file).filter(|_| verb == Verb::Move), EditKind::Delete, None, None);
                }
                self.edit(Some(destination), EditKind::Write, None, None);
            }
        }
    }

    /// The paths under `names`. Unless they are sure to be files, only those that are.
    fn files(&mut self, names: &str, are_files: bool) -> Vec<&'a str> {
        let paths = texts(self.input, names).into_iter().map(|path| path.strip_prefix("file://").unwrap_or(path));
        let local = paths.filter(|path| !path.is_empty() && !path.contains("://") && !path.contains('\n'));
        local.filter(|path| are_files || self.locate(path).file.is_file()).collect()
    }
}

/// The values under any of `names`, also inside lists such as `edits: [{ ... }]`.
fn values<'a>(input: &'a Value, names: &str) -> Vec<&'a Value> {
    let mut found = Vec::new();
    for (key, value) in input.as_object().into_iter().flatten() {
        let items = one_or_many(value);
        if among(names, &key.replace(['_', '-'], "").to_ascii_lowercase()) {
            found.extend(items.iter().filter(|item| !item.is_null() && *item != ""));
        }
        found.extend(items.iter().filter(|_| value.is_array()).flat_map(|item| values(item, names)));
    }
    found
}

fn texts<'a>(input: &'a Value, names: &str) -> Vec<&'a str> {
    values(input, names).into_iter().filter_map(Value::as_str).collect()
}

fn joined(input: &Value, names: &str) -> Option<String> {
    Some(texts(input, names)).filter(|texts| !texts.is_empty()).map(|texts| texts.join("\n"))
}

/// `readTextFile` and `read_text-file` are both read, text, file.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for character in name.chars() {
        if character.is_ascii_uppercase() && spaced.ends_with(|last: char| last.is_ascii_lowercase()) {
            spaced.push(' ');
        }
        spaced.push(character);
    }
    spaced.split(|character: char| !character.is_ascii_alphanumeric()).map(str::to_ascii_lowercase).collect()
}
