//! Scripts given on the command line, as in `python -c` or `node <<EOF`: the files that they visibly open.
//!
//! This reads calls such as `open("a", "w")` whose path is built from literals. It is no interpreter.

mod tokens;

use std::collections::HashMap;

use self::tokens::Token::{self, Mark, Name, Text};
use super::Effects;
use crate::shell::{
    WriteKind,
    expand::{Value, decode_escapes},
    options::{Options, listed},
};

const MAX_TOKENS: usize = 200_000;
/// The most tokens that are looked at for one call or assignment.
const MAX_EXPRESSION: usize = 60;

/// Names that can be part of a path's expression without changing the path.
const NEUTRAL: &str = "Path pathlib os path join joinpath expanduser expand_path abspath resolve require str process \
    env environ getenv ENV cwd getcwd File Dir r f file __dirname";

pub fn is_python(program: &str) -> bool {
    listed("python pypy py", program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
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
        let mut reader = Reader { effects, variables: HashMap::new(), lost: false };
        reader.read(&tokens, program == "perl");
        if tokens.len() == MAX_TOKENS {
            effects.unclear.push(script.to_owned());
        } else if reader.lost {
            // Any literal or argument that looks like a path may be the one that was opened.
            let words = texts(&tokens).chain(options.operands.iter().map(|arg| arg.text.as_str()));
            let paths = words.filter(|word| !word.contains(char::is_whitespace) && !word.contains("\\n"));
            effects.unclear.push(std::iter::once(program).chain(paths).collect::<Vec<_>>().join(" "));
        }
    }
    true
}

struct Reader<'a, 'e> {
    effects: &'a mut Effects<'e>,
    variables: HashMap<&'a str, Option<String>>,
    /// A file was opened whose path could not be told.
    lost: bool,
}

impl<'a> Reader<'a, '_> {
    fn read(&mut self, tokens: &[Token<'a>], perl: bool) {
        for at in 0..tokens.len() {
            let (before, rest) = (&tokens[..at], &tokens[at..tokens.len().min(at + MAX_EXPRESSION)]);
            match rest {
                [Name("open"), rest @ ..] if perl => self.perl_open(rest),
                [Name("for"), Name(name), ..] => drop(self.variables.insert(name, None)),
                [Name(name), Mark('='), value @ ..] if !matches!(before.last(), Some(Mark('(' | ',' | '.'))) => {
                    let statement = value.split(|token| matches!(token, Mark('\n' | ';'))).next().unwrap_or_default();
                    let path = self.path(arguments(statement)[0]);
                    self.variables.insert(name, path);
                }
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

    fn call(&mut self, function: &str, receiver: &[Token], args: &[&[Token]]) {
        let on = |names: &str| matches!(receiver, [Name(name)] if listed(names, name));
        let (first, second) = (args[0], args.get(1).copied().unwrap_or_default());
        match function {
            "open" if self.path(receiver).is_some() => self.open(receiver, first),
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
            "read" if self.path(first).is_some() => self.note(first, None),
            "require" if matches!(first, [Text(name)] if name.ends_with(".json")) => self.note(first, None),
            "writeFile" | "writeFileSync" | "createWriteStream" | "writeTextFile" | "writeTextFileSync"
            | "file_put_contents" => self.note(first, Some(WriteKind::Write)),
            "write" if on("File IO Bun") => self.note(first, Some(WriteKind::Write)),
            "appendFile" | "appendFileSync" => self.note(first, Some(WriteKind::Modify)),
            "unlink" | "unlinkSync" | "rmSync" | "rmtree" | "rm_rf" => self.note(first, Some(WriteKind::Delete)),
            "remove" | "delete" | "rm" if on("os File FileUtils fs Deno") => self.note(first, Some(WriteKind::Delete)),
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
        self.effects.lines.push(Value::known(match words.as_slice() {
            [line] => line.clone(),
            _ => words.iter().map(|word| format!("'{}' ", word.replace('\'', r"'\''"))).collect(),
        }));
    }

    /// Notes a write of the given kind, or else a read.
    fn note(&mut self, path: &[Token], kind: Option<WriteKind>) {
        match (self.path(path).map(Value::known), kind) {
            (None, _) => self.lost |= !matches!(path, [Name("0")]),
            (Some(file), None) => self.effects.read(&file),
            (Some(file), Some(kind)) => self.effects.write(&file, kind),
        }
    }

    /// The path that literals, the home directory and variables set earlier add up to.
    fn path(&self, expression: &[Token]) -> Option<String> {
        let (mut path, mut glued) = (String::new(), true);
        for (at, token) in expression.iter().enumerate() {
            let piece = match *token {
                Text(_) if matches!(expression[..at], [.., Name("require"), Mark('(')]) => continue,
                Text("HOME") | Name("home" | "homedir" | "HOME") => "~",
                Text(text) if text.contains(['{', '$', '\n', '\\']) => return None,
                Text(text) => text,
                Name(name) => match self.variables.get(name) {
                    Some(value) if !matches!(expression.get(at + 1), Some(Text(_))) => value.as_deref()?,
                    _ if listed(NEUTRAL, name) => continue,
                    _ => return None,
                },
                Mark(mark) => {
                    glued |= mark == '+';
                    continue;
                }
            };
            path.extend([if glued { "" } else { "/" }, piece]);
            glued = false;
        }
        (1..4096).contains(&path.len()).then_some(path)
    }
}

fn texts<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    tokens.iter().filter_map(|token| if let Text(text) = token { Some(*text) } else { None })
}

/// Splits what follows an opening parenthesis at its commas, as far as the closing one. Never empty.
fn arguments<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Mark('(' | '[' | '{') => depth += 1,
            Mark(')' | ']' | '}') if depth > 0 => depth -= 1,
            Mark(mark @ (',' | ')')) if depth == 0 => {
                found.push(&tokens[start..at]);
                if *mark == ')' {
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
    let mut depth = 0;
    let starts = |token: &Token| {
        depth += i32::from(*token == Mark(')')) - i32::from(*token == Mark('('));
        depth == 0
    };
    let length = before.iter().rev().take(MAX_EXPRESSION).position(starts).map_or(0, |last| last + 1);
    &before[before.len() - length..]
}
