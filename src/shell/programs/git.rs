//! The git commands that show or change the files which they name.

use super::{Effects, copy, text};
use crate::{
    git,
    shell::{WriteKind, expand::Value, git_call::GLOBAL_VALUES, options::Options},
};

/// With these options git lists changes without showing them.
const SUMMARIES: &str = "--stat --numstat --shortstat --name-only --name-status --quiet --no-patch -s";

pub fn describe(args: &[Value], stdin: Option<&str>, effects: &mut Effects) {
    let global = Options::leading(args, GLOBAL_VALUES);
    global.values("-C").for_each(|directory| effects.enter(directory));
    let Some((subcommand, args)) = global.operands.split_first() else { return };
    match subcommand.text.as_str() {
        subcommand @ ("show" | "cat-file" | "diff" | "log" | "whatchanged" | "blame" | "annotate") => {
            show(subcommand, args, effects);
        }
        "config" => {
            let options = Options::parse(args, "-f --file");
            if options.has("-l --list --get --get-all --get-regexp") {
                options.values("-f --file").for_each(|file| effects.read(file));
            }
        }
        "grep" => {
            let options = Options::parse(args, "-e -f -A -B -C -m");
            if !options.has("-l -L -c -q --name-only --files-with-matches --count --quiet") {
                let pattern = usize::from(!options.has("-e -f"));
                named_files(&options, pattern, effects).iter().for_each(|file| effects.read(file));
            }
        }
        "checkout" => {
            let options = Options::parse(args, "-b -B --orphan");
            // A lone word that could be a branch is taken for one.
            let is_branch = |file: &Value| {
                options.before_dashes.is_none() && options.operands.len() == 1 && !file.text.contains(['.', '/'])
            };
            for file in named_files(&options, 0, effects).iter().filter(|file| !is_branch(file)) {
                effects.write(file, WriteKind::Modify);
            }
        }
        "restore" => {
            let options = Options::parse(args, "-s --source");
            if !options.has("-S --staged") || options.has("-W --worktree") {
                options.operands.iter().for_each(|file| effects.write(file, WriteKind::Modify));
            }
        }
        "rm" => {
            let options = Options::parse(args, "");
            if !options.has("--cached -n --dry-run") {
                options.operands.iter().for_each(|file| effects.write(file, WriteKind::Delete));
            }
        }
        "mv" => copy::describe("mv", args, effects),
        "apply" => {
            let options = Options::parse(args, "-p -C --directory --exclude --include");
            if !options.has("--check --stat --numstat --summary --cached") {
                let strip = options.value("-p").and_then(|count| count.text.parse().ok());
                text::apply_diff(options.operands.first(), stdin, strip.unwrap_or(1), effects);
            }
        }
        _ => {}
    }
}

fn show(subcommand: &str, args: &[Value], effects: &mut Effects) {
    let options = Options::parse(args, "-n -S -G -L -U --grep --author --since --until --output");
    options.values("--output").for_each(|file| effects.write(file, WriteKind::Write));
    for range in options.values("-L").filter(|_| subcommand == "log") {
        range.text.rsplit_once(':').into_iter().for_each(|(_, file)| effects.read(&range.with(file)));
    }
    let patches = options.has("-p -u --patch");
    let shows_content = match subcommand {
        "log" | "whatchanged" => patches,
        "cat-file" => !options.has("-e -t -s"),
        "blame" | "annotate" => true,
        _ => patches || !options.has(SUMMARIES),
    };
    if !shows_content {
        return;
    }
    named_files(&options, 0, effects).iter().for_each(|file| effects.read(file));
    for revision in &options.operands[..options.before_dashes.unwrap_or(options.operands.len())] {
        let Some((_, path)) = revision.text.rsplit_once(':').filter(|_| !is_magic(revision)) else { continue };
        // `REV:path` starts at the top of the checkout, and `REV:./path` here.
        let cwd = effects.cwd.as_deref().filter(|_| !path.starts_with("./") && !path.starts_with("../"));
        let top = cwd.and_then(git::top);
        let text = top.map_or(path.to_owned(), |top| top.join(path).to_string_lossy().into_owned());
        effects.read(&Value { text, known: revision.known || !path.contains(['$', '`', ')']) });
    }
}

/// The operands after `--`, and those before it that exist on disk: the others are revisions.
fn named_files(options: &Options, skip: usize, effects: &Effects) -> Vec<Value> {
    let is_file = |(index, operand): &(usize, &Value)| match options.before_dashes {
        Some(count) => *index >= count && !is_magic(operand),
        None => effects.locate(operand).is_some_and(|path| path.exists()),
    };
    options.operands.iter().enumerate().skip(skip).filter(is_file).map(|(_, file)| file.clone()).collect()
}

/// A pathspec such as `:!.env`, which leaves files out.
fn is_magic(operand: &Value) -> bool {
    [":!", ":^", ":("].iter().any(|start| operand.text.starts_with(start))
}
