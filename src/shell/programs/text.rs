//! Programs whose effects depend on their input or on the disk, such as `tee`, `touch` and `patch`.

use std::io::Read;

use super::Effects;
use crate::shell::{WriteKind, expand::Value, options::Options};

pub fn tee(args: &[Value], stdin: Option<&str>, effects: &mut Effects) {
    let options = Options::parse(args, "");
    let kind = if options.has("-a --append") { WriteKind::Modify } else { WriteKind::Write };
    options.operands.iter().for_each(|file| effects.write_text(file, kind, stdin));
}

/// Programs that run a command on a list which is not followed.
pub fn runner(program: &str, args: &[Value], effects: &mut Effects) {
    let options = Options::parse(args, "-a --arg-file");
    let runs = match program {
        "fd" | "fdfind" => options.has("-x -X --exec --exec-batch"),
        "xargs" => options.has("-a --arg-file"),
        _ => true,
    };
    effects.unclear.extend(runs.then(|| format!("{program} {}", Value::joined(args, " ").text)));
}

/// The files that an awk program names: `getline < "a"` and `print > "b"`.
pub fn awk_program(program: &Value, effects: &mut Effects) {
    let pieces: Vec<&str> = program.text.split('"').collect();
    for pair in pieces.chunks_exact(2) {
        let statement = pair[0].rsplit([';', '{', '\n']).next().unwrap_or_default().trim();
        if statement.ends_with('<') && statement.contains("getline") {
            effects.read(&program.with(pair[1]));
        } else if statement.ends_with('>') && statement.contains("print") && !statement.contains('(') {
            let kind = if statement.ends_with(">>") { WriteKind::Modify } else { WriteKind::Write };
            effects.write(&program.with(pair[1]), kind);
        }
    }
}

/// Programs that show or change a dotenv file, which they need not be told the name of.
pub fn dotenv(program: &str, args: &[Value], effects: &mut Effects) {
    let options = Options::parse(args, "-f -e -p --file --env-file --environment --token");
    let words: Vec<&str> = options.operands.iter().map(|operand| operand.text.as_str()).collect();
    let file = options.value("-f -e --file --env-file").cloned().unwrap_or_else(|| Value::known(".env"));
    match (program, words.as_slice()) {
        ("vercel", ["env", "pull", ..]) => {
            effects.write(options.operands.get(2).unwrap_or(&Value::known(".env.local")), WriteKind::Write);
        }
        ("vercel", _) => {}
        (_, ["list" | "get", ..]) => effects.read(&file),
        (_, []) if options.has("-p") => effects.read(&file),
        (_, ["set" | "unset", ..]) => effects.write(&file, WriteKind::Modify),
        _ => {}
    }
}

/// A scrubbed secret file still shows what the scrub misses, and a scan quotes what it finds.
pub fn mewkit(args: &[Value], effects: &mut Effects) {
    let options = Options::parse(args, "--file");
    match options.operands.split_first() {
        _ if options.has("-h --help") => {}
        Some((command, files)) if matches!(command.text.as_str(), "scrub" | "scan") => {
            files.iter().for_each(|file| effects.read(file));
        }
        _ => options.values("--file").for_each(|file| effects.read(file)),
    }
}

/// The database is changed if a statement in sight says so.
pub fn sqlite(args: &[Value], stdin: Option<&str>, effects: &mut Effects) {
    const CHANGES: [&str; 8] = ["insert", "update", "delete", "replace", "create", "drop", "alter", ".import"];
    let options = Options::parse(args, "-cmd -init -separator -newline -nullvalue");
    let Some((database, statements)) = options.operands.split_first() else { return };
    let scripts = statements.iter().map(|statement| statement.text.as_str()).chain(stdin);
    let mut verbs =
        scripts.flat_map(|script| script.split([';', '\n'])).flat_map(|line| line.split_whitespace().next());
    effects.read(database);
    if verbs.any(|verb| CHANGES.iter().any(|change| verb.eq_ignore_ascii_case(change))) {
        effects.write(database, WriteKind::Modify);
    }
}

/// Only a new file counts: the content of one that exists stays as it is.
pub fn touch(args: &[Value], effects: &mut Effects) {
    let options = Options::parse(args, "-d -r -t --date --reference");
    for file in &options.operands {
        if !options.has("-c --no-create") && !effects.locate(file).is_some_and(|path| path.exists()) {
            effects.write_text(file, WriteKind::Write, Some(""));
        }
    }
}

pub fn patch(args: &[Value], stdin: Option<&str>, effects: &mut Effects) {
    let options = Options::parse(args, "-p -i -d -o -r -F -z --strip --input --directory --output");
    if options.has("--dry-run --check -C") {
        return;
    }
    options.values("-d --directory").for_each(|directory| effects.enter(directory));
    if let Some(file) = options.value("-o --output").or(options.operands.first()) {
        return effects.write(file, WriteKind::Modify);
    }
    let strip = options.value("-p --strip").and_then(|count| count.text.parse().ok());
    apply_diff(options.value("-i --input"), stdin, strip.unwrap_or(0), effects);
}

/// Notes the files that a unified diff changes. It is in `file`, or else in `stdin`.
pub fn apply_diff(file: Option<&Value>, stdin: Option<&str>, strip: usize, effects: &mut Effects) {
    let stored =
        file.filter(|file| file.text != "-").or(effects.stdin_file.as_ref()).map(|file| read_diff(file, effects));
    let Some(diff) = stored.as_ref().map_or(stdin, Option::as_deref) else {
        return effects.unclear.push(file.map_or("patch", |file| &file.text).to_owned());
    };
    let name = |header: &str| {
        let path = header.split('\t').next().unwrap_or(header).trim_matches('"');
        (path != "/dev/null").then(|| Value::known(path.splitn(strip.saturating_add(1), '/').last().unwrap_or(path)))
    };
    let (mut previous, mut open) = ("", None);
    for line in diff.lines() {
        if let (Some(old), Some(new)) = (previous.strip_prefix("--- "), line.strip_prefix("+++ ")) {
            let count = effects.writes.len();
            match (name(old), name(new)) {
                (Some(old), None) => effects.write(&old, WriteKind::Delete),
                (None, Some(new)) => effects.write(&new, WriteKind::Write),
                (_, new) => new.iter().for_each(|new| effects.write(new, WriteKind::Modify)),
            }
            open = (effects.writes.len() > count).then_some(count);
        } else if let (Some(added), Some(at)) = (line.strip_prefix('+'), open) {
            effects.writes[at].added.get_or_insert_default().extend([added, "\n"]);
        }
        previous = line;
    }
}

fn read_diff(file: &Value, effects: &Effects) -> Option<String> {
    const MAX_BYTES: u64 = 4 << 20;
    let path = effects.locate(file).filter(|path| path.is_file())?;
    let mut diff = String::new();
    let size = std::fs::File::open(path).ok()?.take(MAX_BYTES).read_to_string(&mut diff).ok()?;
    (size < MAX_BYTES as usize).then_some(diff)
}
