//! PowerShell, as far as it looks like a POSIX shell: its spelling, and the common cmdlets that use files.

use super::{Effects, copy};
use crate::{
    shell::{WriteKind, expand::Value},
    text::among,
};

/// Parameters that take a value, in lower case.
const VALUED: &str = "-path -literalpath -filepath -destination -newname -name -value -pattern -encoding -totalcount \
    -head -tail -first -last -itemtype -type -filter -include -exclude -erroraction -context -delimiter -inputobject";

/// Respells a PowerShell line for the Bash grammar. What differs in more than spelling ends up unclear.
pub fn respell(line: &str) -> String {
    let line = line.replace('\\', "/").replace('`', "\\").replace("$null", "/dev/null").replace("$Env:", "$env:");
    line.replace("$env:USERPROFILE", "$HOME").replace("$env:", "$")
}

/// False if `program` is not a cmdlet that we know.
pub fn describe(program: &str, args: &[Value], stdin: Option<&str>, effects: &mut Effects) -> bool {
    let call = || Call::new(args);
    match program.to_ascii_lowercase().as_str() {
        "get-content" | "gc" | "format-hex" | "import-csv" => {
            call().files(0).iter().for_each(|file| effects.read(file))
        }
        // In Bash, `type` takes the name of a program.
        "type" => call().files(0).iter().filter(|file| file.text.contains('.')).for_each(|file| effects.read(file)),
        "select-string" | "sls" => {
            let call = call();
            let files = call.files(usize::from(call.named("-pattern").is_none()));
            files.iter().filter(|_| call.named("-quiet").is_none()).for_each(|file| effects.read(file));
        }
        "set-content" | "out-file" | "clear-content" | "tee-object" | "add-content" | "new-item" | "ni" => {
            let call = call();
            let appends = program.eq_ignore_ascii_case("add-content") || call.named("-append").is_some();
            let kind = if appends { WriteKind::Modify } else { WriteKind::Write };
            let added = call.named("-value").or(call.positional.get(1)).map(|value| value.text.as_str()).or(stdin);
            if !call.named("-itemtype -type").is_some_and(|kind| kind.text.eq_ignore_ascii_case("directory")) {
                call.files(0).iter().for_each(|file| effects.write_text(file, kind, added));
            }
        }
        // A POSIX `rmdir` takes only empty directories.
        "rmdir" if !args.iter().any(|arg| among("/s -r -recurse", &arg.text.to_ascii_lowercase())) => {}
        "remove-item" | "ri" | "del" | "erase" | "rd" | "rmdir" => {
            let is_switch = |arg: &Value| among("/s /q /f /p /a", &arg.text.to_ascii_lowercase());
            let args: Vec<Value> = args.iter().filter(|arg| !is_switch(arg)).cloned().collect();
            Call::new(&args).files(0).iter().for_each(|file| effects.write(file, WriteKind::Delete));
        }
        name @ ("copy-item" | "copy" | "move-item" | "move" | "rename-item" | "ren") => {
            let call = call();
            let second = call.positional.get(usize::from(call.named("-path -literalpath").is_none()));
            let mut operands = call.files(0);
            operands.extend(call.named("-destination -newname").or(second).cloned());
            copy::describe(if name.starts_with("copy") { "cp" } else { "mv" }, &operands, effects);
        }
        "pwsh" | "powershell" | "cmd" => {
            let mut rest = args.splitn(2, |arg| among("-c -command /c", &arg.text.to_ascii_lowercase()));
            let line = rest.nth(1).map(|words| Value::joined(words, " "));
            effects.lines.extend(line.map(|line| Value::known(respell(&line.text))));
        }
        _ => return false,
    }
    true
}

#[derive(Default)]
struct Call {
    named: Vec<(String, Value)>,
    positional: Vec<Value>,
}

impl Call {
    fn new(args: &[Value]) -> Call {
        let (mut call, mut args) = (Call::default(), args.iter().peekable());
        while let Some(arg) = args.next() {
            let name = arg.text.starts_with('-').then(|| arg.text.to_ascii_lowercase());
            let takes_next = name.as_ref().is_some_and(|name| among(VALUED, name));
            let mut value = if takes_next { args.next().unwrap_or(arg) } else { arg }.clone();
            while let Some(more) = args.next_if(|_| value.text.ends_with(',')) {
                value.text += &more.text;
                value.known &= more.known;
            }
            match name {
                Some(name) => call.named.push((name, value)),
                None => call.positional.push(value),
            }
        }
        call
    }

    fn named(&self, names: &str) -> Option<&Value> {
        self.named.iter().find(|(name, _)| among(names, name)).map(|(_, value)| value)
    }

    /// The files in `-Path`, or else in the argument at `position`.
    fn files(&self, position: usize) -> Vec<Value> {
        let list = self.named("-path -literalpath -filepath").or(self.positional.get(position));
        list.iter().flat_map(|list| list.text.split(',').map(|file| list.with(file.replace('\\', "/")))).collect()
    }
}
