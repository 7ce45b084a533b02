//! Scripts given on the command line, as in `python -c` or `node <<EOF`: the files that they visibly open.
//!
//! This reads calls such as `open("a", "w")` whose path is built from literals. It is no interpreter.

mod names;
mod tokens;

use self::{
    names::Names,
    tokens::Token::{self, Mark, Name, Text},
};
use super::Effects;
use crate::{
    shell::{
        MAX_FILES, WriteKind,
        expand::{Value, decode_escapes},
        options::Options,
    },
    text::{among, shell_quoted},
};

const MAX_TOKENS: usize = 200_000;
/// The most tokens that are looked at for one call or assignment.
const MAX_EXPRESSION: usize = 60;
/// Only in a script this short are loops and functions followed.
const MAX_FOLLOWED: usize = 5_000;
/// Each further reading carries arguments one call deeper.
const MAX_READINGS: usize = 4;

pub fn is_python(program: &str) -> bool {
    among("python pypy py", program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

/// False if `program` is not an interpreter.
pub fn describe(program: &str, args: &[Value], stdin: Option<&str>, effects: &mut Effects) -> bool {
    let (code, valued, comment) = match program {
        "node" | "nodejs" | "bun" | "tsx" | "ts-node" => ("-e -p -pe --eval --print", "-r --require --import", "//"),
        "deno" => ("eval", "", "//"),
        "perl" | "ruby" => ("-e -E", "-I -M -r -F", "#"),
        "php" => ("-r", "-d", "//"),
        "lua" | "luajit" => ("-e", "-l", "--"),
        _ if is_python(program) => ("-c", "-W -X", "#"),
        _ => return false,
    };
    let options = Options::leading(args, &format!("{code} {valued}"));
    if matches!(program, "perl" | "ruby") && options.has("-i -n -p") {
        for file in options.operands.iter().skip(usize::from(!options.has(code))) {
            if options.has("-i") { effects.write(file, WriteKind::Modify) } else { effects.read(file) }
        }
    }
    let from_stdin = !options.has(code) && options.operands.first().is_none_or(|file| file.text == "-");
    for script in options.values(code).map(|script| script.text.as_str()).chain(stdin.filter(|_| from_stdin)) {
        let tokens: Vec<Token> = tokens::tokens(script, comment).take(MAX_TOKENS).collect();
        let lost = read(script, &tokens, &options.operands, program == "perl", effects);
        if tokens.len() == MAX_TOKENS {
            effects.unclear.push(script.to_owned());
        } else if lost {
            // Any literal or argument that looks like a path may be the one that was opened.
            let words = texts(&tokens).chain(options.operands.iter().map(|arg| arg.text.as_str()));
            let paths = words.filter(|word| !word.contains(char::is_whitespace) && !word.contains("\\n"));
            effects.unclear.push(std::iter::once(program).chain(paths).collect::<Vec<_>>().join(" "));
        }
    }
    true
}

/// Notes what a script does. True if it opens a file whose path could not be told.
fn read(script: &str, tokens: &[Token], args: &[Value], perl: bool, effects: &mut Effects) -> bool {
    let mut reader = Reader { script, names: Names::default(), files: Vec::new(), lines: Vec::new() };
    for _ in 0..if tokens.len() <= MAX_FOLLOWED { MAX_READINGS } else { 1 } {
        reader.files.clear();
        reader.lines.clear();
        reader.read(tokens, perl);
        if reader.files.iter().all(|(file, _)| file.known) {
            break;
        }
        reader.names.rewind();
    }
    effects.lines.extend(reader.lines);
    for (file, kind) in &reader.files {
        match *kind {
            None if file.known => effects.read(file),
            Some(kind) if file.known => effects.write(file, kind),
            Some(kind) if !file.text.is_empty() => effects.write_unnamed(file, kind),
            _ => {}
        }
    }
    if let Some(kind) = reader.files.iter().find_map(|(file, kind)| kind.filter(|_| file.text.is_empty())) {
        // A file that the script names, and is not seen to use, may be the one that it writes.
        let words = texts(tokens).chain(args.iter().map(|arg| arg.text.as_str())).filter(|word| looks_like_file(word));
        for word in words.take(MAX_EXPRESSION) {
            let is_used = reader.files.iter().any(|(file, _)| file.text.contains(word));
            let exists = || effects.locate(&Value::known(word)).is_some_and(|path| path.is_file());
            if !is_used && (word.contains('/') || exists()) {
                effects.write_unnamed(&Value::unknown(format!("$(ls {word})")), kind);
            }
        }
    }
    reader.files.iter().any(|(file, _)| !file.known)
}

fn looks_like_file(word: &str) -> bool {
    let has_extension = word
        .rsplit_once('.')
        .is_some_and(|(_, end)| (1..6).contains(&end.len()) && end.bytes().all(|b| b.is_ascii_lowercase()));
    has_extension
        && word.len() < 300
        && !word.starts_with('{')
        && word.chars().all(|c| c.is_alphanumeric() || "/._-{}".contains(c))
}

struct Reader<'a> {
    script: &'a str,
    names: Names<'a>,
    /// Each is written in the given way, or else read.
    files: Vec<(Value, Option<WriteKind>)>,
    lines: Vec<Value>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, tokens: &'a [Token<'a>], perl: bool) {
        let reach = if tokens.len() <= MAX_FOLLOWED { MAX_FOLLOWED } else { MAX_EXPRESSION };
        let from = |at: usize| &tokens[at..tokens.len().min(at + reach)];
        for at in 0..tokens.len() {
            let (before, rest) = (&tokens[..at], &tokens[at..tokens.len().min(at + MAX_EXPRESSION)]);
            let script = self.script;
            let end = || at + function_length(script, from(at));
            self.names.advance(at);
            match rest {
                [Name("open"), rest @ ..] if perl => self.perl_open(rest),
                [Name("unlink"), Name("glob"), Text(pattern), ..]
                | [Name("unlink"), Mark('('), Name("glob"), Mark('('), Text(pattern), ..] => {
                    self.files.push((Value::unknown(format!("$(ls {pattern})")), Some(WriteKind::Delete)));
                }
                [Name("for"), rest @ ..] => {
                    let end = rest.iter().position(|token| matches!(token, Name("in" | "of") | Mark('=' | '\n')));
                    end.into_iter().for_each(|end| self.names.iterate(&rest[..end], from(at + end + 2)));
                }
                [Mark('.'), Name("forEach" | "each"), Mark('(' | '{') | Name("do"), rest @ ..] => {
                    let end = rest.iter().skip(1).position(|token| matches!(token, Mark('=' | ')' | '|')));
                    self.names.iterate(&rest[..end.map_or(0, |end| end + 1)], last_operand(before, reach));
                }
                [Name("def" | "function"), Name(name), Mark('('), rest @ ..] => self.names.define(name, rest, end()),
                [Name(name), Mark('='), Name("lambda"), rest @ ..] => {
                    self.names.define(name, rest.split(|token| *token == Mark(':')).next().unwrap_or_default(), end());
                }
                [Name(name), Mark('='), Mark('('), rest @ ..] if is_arrow_function(rest) => {
                    self.names.define(name, rest, end())
                }
                [Name(_), Mark('='), Mark('>' | '='), ..] => {}
                [Name(name), Mark('='), ..] if !matches!(before.last(), Some(Mark('(' | ',' | '.'))) => {
                    self.names.assign(name, from(at + 2));
                }
                [Name(_), Mark('('), ..] if matches!(before.last(), Some(Name("def" | "function"))) => {}
                // `require("dotenv").config().parsed`
                [Name("config"), Mark('('), Mark(')'), Mark('.'), Name("parsed"), ..] => {
                    self.note(&[Text(".env")], None)
                }
                [Name(function), Mark('('), rest @ ..] => self.call(function, receiver(before), &arguments(rest)),
                // Ruby needs no parentheses.
                [Name(function), text @ Text(_), ..] => self.call(function, receiver(before), &[&[*text]]),
                _ => {}
            }
        }
    }

    fn call(&mut self, function: &'a str, receiver: &[Token], args: &[&[Token<'a>]]) {
        self.names.call(function, args);
        let on = |names: &str| matches!(receiver, [Name(name)] if among(names, name));
        let (first, second) = (args[0], args.get(1).copied().unwrap_or_default());
        match function {
            "open" if self.is_path(receiver) => self.open(receiver, first),
            "open" if !receiver.is_empty() && !on("io codecs gzip File fs Deno") => {}
            "open" | "openSync" | "fopen" => self.open(first, second),
            "read_text" | "read_bytes" => self.note(receiver, None),
            "write_text" | "write_bytes" => self.note(receiver, Some(WriteKind::Write)),
            "unlink" if first.is_empty() => self.note(receiver, Some(WriteKind::Delete)),
            "readFile" | "readFileSync" | "createReadStream" | "readTextFile" | "readTextFileSync" | "read_csv"
            | "file_get_contents" | "readfile" | "parse_ini_file" | "load_file" => self.note(first, None),
            "dotenv_values" if first.is_empty() => self.note(&[Text(".env")], None),
            "dotenv_values" => self.note(first, None),
            "read" | "readlines" | "foreach" | "file" | "lines" if on("File IO Bun io") => self.note(first, None),
            "read" if self.is_path(first) => self.note(first, None),
            "require" if matches!(first, [Text(name)] if name.ends_with(".json")) => self.note(first, None),
            "writeFile" | "writeFileSync" | "createWriteStream" | "writeTextFile" | "writeTextFileSync"
            | "file_put_contents" => self.note(first, Some(WriteKind::Write)),
            "write" if on("File IO Bun") => self.note(first, Some(WriteKind::Write)),
            "appendFile" | "appendFileSync" => self.note(first, Some(WriteKind::Modify)),
            "unlink" | "unlinkSync" | "rmSync" | "rmdirSync" | "removeSync" | "rmtree" | "remove_tree" | "rm_rf"
            | "rm_r" | "rm_f" => self.note(first, Some(WriteKind::Delete)),
            "remove" | "delete" | "rm" if on("os File FileUtils fs fsp promises Deno") => {
                self.note(first, Some(WriteKind::Delete));
            }
            "copyfile" | "copy2" | "copytree" | "copyFile" | "copyFileSync" | "cpSync" => {
                self.copy(first, second, None)
            }
            "copy" | "cp" if on("shutil FileUtils") => self.copy(first, second, None),
            "renameSync" => self.copy(first, second, Some(WriteKind::Delete)),
            "rename" | "replace" | "move" | "mv" if on("os shutil File FileUtils fs") => {
                self.copy(first, second, Some(WriteKind::Delete));
            }
            "system" | "popen" | "shell_exec" | "execSync" => self.run(first),
            "spawnSync" | "execFileSync" => self.run(&[first, second].concat()),
            _ if on("subprocess child_process") => self.run(first),
            _ => {}
        }
    }

    fn open(&mut self, path: &[Token], mode: &[Token]) {
        let mode = match mode {
            [Text(mode)] | [Name("mode"), Mark('='), Text(mode)] => mode,
            _ => "r",
        };
        let kind = if mode.contains(['w', 'x']) { WriteKind::Write } else { WriteKind::Modify };
        self.note(path, mode.contains(['w', 'x', 'a', '+']).then_some(kind));
    }

    /// `open(F, ">a")` or `open my $f, ">", "a"`.
    fn perl_open(&mut self, rest: &[Token]) {
        let call = rest.split(|token| matches!(token, Mark(';' | ')' | '|') | Name("or"))).next().unwrap_or_default();
        let spec: String = texts(call).collect();
        let kind = if spec.starts_with(">>") { WriteKind::Modify } else { WriteKind::Write };
        self.note(&[Text(spec.trim_start_matches(['<', '>', ' ']))], spec.starts_with('>').then_some(kind));
    }

    fn copy(&mut self, from: &[Token], to: &[Token], source_kind: Option<WriteKind>) {
        self.note(from, source_kind);
        self.note(to, Some(WriteKind::Write));
    }

    /// A line for a shell, or a list of words.
    fn run(&mut self, command: &[Token]) {
        let words: Vec<String> = texts(command).map(decode_escapes).collect();
        self.lines.push(Value::known(match words.as_slice() {
            [line] => line.clone(),
            _ => words.iter().map(|word| shell_quoted(word) + " ").collect(),
        }));
    }

    /// Notes a write of the given kind, or else a read.
    fn note(&mut self, path: &[Token], kind: Option<WriteKind>) {
        if !matches!(path, [Name("0")]) {
            // A name with many values can be opened many times, but each literal path must still count.
            let room = if self.files.len() < MAX_FILES { usize::MAX } else { 1 };
            let paths = self.names.paths(path);
            self.files.extend((paths.len() > room).then(|| (Value::unknown(""), kind)));
            self.files.extend(paths.into_iter().take(room).map(|file| (file, kind)));
        }
    }

    fn is_path(&self, expression: &[Token]) -> bool {
        self.names.paths(expression).iter().any(|path| !path.text.is_empty())
    }
}

/// How many tokens a function takes up: a `def` until a line starts in the first column, and any other one statement.
fn function_length(script: &str, tokens: &[Token]) -> usize {
    let starts_line = |name: &str| script[..name.as_ptr().addr() - script.as_ptr().addr()].ends_with('\n');
    let (is_indented, mut depth) = (tokens.first() == Some(&Name("def")), 0);
    let ends = |token: &Token| {
        depth += i32::from(matches!(token, Mark('(' | '[' | '{'))) - i32::from(matches!(token, Mark(')' | ']' | '}')));
        match token {
            Name(name) => is_indented && starts_line(name),
            Mark(';' | '\n' | '}') => !is_indented && depth <= 0,
            _ => false,
        }
    };
    tokens.iter().skip(1).position(ends).map_or(tokens.len(), |length| length + 1)
}

/// Whether `=>` follows the parenthesis that closes `rest`.
fn is_arrow_function(rest: &[Token]) -> bool {
    let close = rest.iter().position(|token| *token == Mark(')'));
    close.is_some_and(|close| rest[close + 1..].starts_with(&[Mark('='), Mark('>')]))
}

fn texts<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    tokens.iter().filter_map(|token| if let Text(text) = token { Some(*text) } else { None })
}

/// Splits what follows an opening bracket at its commas, as far as the closing one. Never empty.
fn arguments<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Mark('(' | '[' | '{') => depth += 1,
            Mark(')' | ']' | '}') if depth > 0 => depth -= 1,
            Mark(mark @ (',' | ')' | ']' | '}')) if depth == 0 => {
                found.push(&tokens[start..at]);
                if *mark != ',' {
                    return found;
                }
                start = at + 1;
            }
            _ => {}
        }
    }
    found.push(&tokens[start..]);
    found
}

/// What a method is called on: the name or the parentheses before the dot that ends `before`.
fn receiver<'t, 'a>(before: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let [before @ .., Mark('.')] = before else { return &[] };
    last_operand(before, MAX_EXPRESSION)
}

/// The name, or the brackets, that `tokens` end with.
fn last_operand<'t, 'a>(tokens: &'t [Token<'a>], reach: usize) -> &'t [Token<'a>] {
    let mut depth = 0;
    let starts = |token: &Token| {
        depth += i32::from(matches!(token, Mark(')' | ']'))) - i32::from(matches!(token, Mark('(' | '[')));
        depth == 0
    };
    let length = tokens.iter().rev().take(reach).position(starts).map_or(0, |last| last + 1);
    &tokens[tokens.len() - length..]
}
