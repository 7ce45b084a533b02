//! Commands that change the shell itself, and those whose output follows from their arguments.

use std::{path::Path, rc::Rc};

use super::{Directory, Stream, Walker, exit};
use crate::{
    git,
    shell::{
        expand::{Value, decode_escapes},
        options::Options,
    },
    system::paths,
};

pub fn is_failure(code: &str) -> bool {
    code.parse::<u8>().is_ok_and(|code| code > 0)
}

impl Walker<'_> {
    /// Carries out what `program` does to the shell, and gives what it prints if that can be told.
    pub(super) fn builtin(&mut self, program: &str, args: &[Value], input: &Stream) -> Option<Stream> {
        let line = |value: Value| Some(Stream::text(value.with(value.text.clone() + "\n")));
        let cwd = self.shell.cwd.known.then_some(self.shell.cwd.path.as_path());
        let words: Vec<&str> = args.iter().map(|arg| arg.text.as_str()).collect();
        match (program, words.as_slice()) {
            ("cd" | "pushd" | "Set-Location", _) => self.change_directory(program, args),
            ("popd", _) => {
                if let Some(directory) = Rc::make_mut(&mut self.shell.pushed).pop() {
                    self.shell.cwd = directory;
                }
            }
            ("set", _) => self.set_options(args),
            ("unset", _) => words.iter().for_each(|name| self.set(name, vec![Value::known("")])),
            ("read" | "mapfile" | "readarray", [.., name]) => {
                self.set(name, vec![Value::unknown(format!("$({})", input.origin()))]);
            }
            ("shift", _) => drop(Rc::make_mut(&mut self.shell.variables).remove("@")),
            ("exit" | "return", [code, ..]) if !is_failure(code) => self.shell.may_have_left = true,
            ("exit" | "return" | "break" | "continue", []) => self.shell.may_have_left = true,
            ("trap", [action, signals @ ..]) if exit::trap_succeeds(action, signals) => self.shell.may_have_left = true,
            (":" | "true" | "export" | "local" | "declare" | "readonly" | "mkdir", _) => {}
            ("echo" | "Write-Output", _) => return Some(Stream::text(echo(args))),
            ("printf", [format, ..]) if *format != "-v" => return self.printf(args).map(Stream::text),
            ("cat", [] | ["-"]) | ("tee", _) if !matches!(input, Stream::Absent) => return Some(input.clone()),
            ("sort" | "uniq" | "head" | "tail", _) if matches!(input, Stream::Found(_)) => return Some(input.clone()),
            ("mktemp", _) => return line(self.temporary_path(args)?),
            ("pwd", _) => return line(Value::known(paths::slashed(cwd?))),
            ("git", ["rev-parse", "--show-toplevel"]) => {
                return line(Value::known(paths::slashed(git::top(cwd?)?)));
            }
            ("realpath", [path]) | ("readlink", ["-f", path]) => {
                return line(args.last()?.with(paths::slashed(&paths::normalize(cwd?, path))));
            }
            ("basename", [path]) => return line(args[0].with(Path::new(path).file_name()?.to_string_lossy())),
            ("dirname", [path]) => return line(args[0].with(path.rsplit_once('/').map_or(".", |(parent, _)| parent))),
            _ => return None,
        }
        Some(Stream::Absent)
    }

    /// A name like the one that `mktemp` would print. One that may be in the project is left unknown.
    fn temporary_path(&self, args: &[Value]) -> Option<Value> {
        let options = Options::parse(args, "-p --suffix");
        let template = options.operands.first().filter(|_| !options.has("-t --tmpdir"));
        let place = options.value("-p --tmpdir").or(template).map_or("/tmp", |place| &place.text);
        let is_usual = Path::new(place).starts_with("/tmp") && !self.shell.variables.contains_key("TMPDIR");
        is_usual.then(|| Value::known(format!("/tmp/tmp.{:010}", self.commands.len())))
    }

    fn change_directory(&mut self, program: &str, args: &[Value]) {
        let before = self.shell.cwd.clone();
        match Options::parse(args, "").operands.first() {
            Some(target) if target.text == "-" => {
                self.shell.cwd = self.shell.previous.take().unwrap_or(Directory { known: false, ..before.clone() });
            }
            Some(target) => self.enter(target),
            None => self.enter(&self.home.map_or(Value::unknown("~"), |home| Value::known(paths::slashed(home)))),
        }
        if program == "pushd" {
            Rc::make_mut(&mut self.shell.pushed).push(before.clone());
        }
        self.shell.previous = Some(before);
    }

    pub(super) fn enter(&mut self, target: &Value) {
        let cwd = &mut self.shell.cwd;
        cwd.known = target.known && (cwd.known || Path::new(&target.text).has_root());
        if cwd.known {
            cwd.path = paths::normalize(&cwd.path, &target.text);
        }
    }

    /// The flags of `set`, which a new shell takes too.
    pub(super) fn set_options(&mut self, args: &[Value]) {
        for (index, arg) in args.iter().enumerate() {
            if arg.text == "--" {
                return self.set("@", args[index + 1..].to_vec());
            }
            let on = arg.text.starts_with('-');
            let Some(letters) = arg.text.strip_prefix(['-', '+']).filter(|rest| !rest.starts_with('-')) else {
                continue;
            };
            let named = args.get(index + 1).filter(|_| letters.ends_with('o')).map(|name| name.text.as_str());
            if letters.contains('e') || named == Some("errexit") {
                self.shell.errexit = on;
            }
            if named == Some("pipefail") {
                self.shell.pipefail = on;
            }
        }
    }

    /// Follows `%s`, `%d`, `%b` and `%%`; any other directive makes the output unknown.
    fn printf(&mut self, args: &[Value]) -> Option<Value> {
        let (format, values) = args[usize::from(args[0].text == "--")..].split_first()?;
        let mut output = Value { text: String::new(), known: args.iter().all(|arg| arg.known) };
        let (format, mut values) = (decode_escapes(&format.text), values.iter());
        while self.spend(format.len()) {
            let (mut rest, unused) = (format.as_str(), values.len());
            while let Some((before, after)) = rest.split_once('%') {
                output.text += before;
                let mut next = || values.next().map_or("", |value| &value.text);
                match after.bytes().next()? {
                    b'%' => output.text.push('%'),
                    b's' | b'd' => output.text += next(),
                    b'b' => output.text += &decode_escapes(next()),
                    _ => return None,
                }
                rest = &after[1..];
            }
            output.text += rest;
            if values.len() == 0 || values.len() == unused {
                return Some(output);
            }
        }
        None
    }
}

fn echo(args: &[Value]) -> Value {
    let is_flag = |arg: &&Value| matches!(arg.text.as_str(), "-n" | "-e" | "-E" | "-ne" | "-en");
    let (flags, words) = args.split_at(args.iter().take_while(is_flag).count());
    let has = |letter: char| flags.iter().any(|flag| flag.text.contains(letter));
    let mut output = Value::joined(words, " ");
    if has('e') {
        output.text = decode_escapes(&output.text);
    }
    if !has('n') {
        output.text.push('\n');
    }
    output
}
