//! Programs whose use of files follows from their operands and a few options.
//!
//! A read is one that shows, copies or sends content. Counting, hashing and loading a file as settings are not reads.

use super::Effects;
use crate::{
    shell::{WriteKind, expand::Value, options::Options},
    text::among,
};

#[derive(Clone, Copy, PartialEq)]
enum Operands {
    Ignored,
    Read,
    /// The first is read and the second written.
    ReadThenWrite,
    Write,
    Modify,
    Delete,
}

/// Every list is separated by spaces.
struct Row {
    programs: &'static str,
    operands: Operands,
    /// Options that take a value, besides those in `reads` and `writes`.
    valued: &'static str,
    /// Options that take two values.
    pairs: &'static str,
    /// Options whose value is a file that is read, or written.
    reads: &'static str,
    writes: &'static str,
    /// The first operand is a pattern or a script, unless one of these options gives that.
    script_unless: Option<&'static str>,
    /// With one of these options the operands are rewritten.
    in_place: &'static str,
    /// With one of these options the operands are left alone, and nothing of their content is shown.
    quiet: &'static str,
}

const fn row(programs: &'static str, operands: Operands, valued: &'static str) -> Row {
    Row { programs, operands, valued, pairs: "", reads: "", writes: "", script_unless: None, in_place: "", quiet: "" }
}

use Operands::{Delete, Ignored, Modify, Read, ReadThenWrite, Write};

const ROWS: &[Row] = &[
    // Printers and pagers
    row("cat tac rev zcat gzcat bzcat xzcat zstdcat zless zmore more most pv lolcat glow mdcat", Read, ""),
    row("head tail", Read, "-n -c -s --lines --bytes --pid"),
    row("less", Read, "-p -P -x -z -b -j"),
    row("bat batcat", Read, "-l -r -H -m --language --line-range --style --theme --paging --color --file-name"),
    row("nl", Read, "-b -n -s -w -v -i"),
    row("pr fold fmt expand unexpand", Read, "-w -t -l -h"),
    row("column", Read, "-s -c -o -N"),
    row("cut", Read, "-d -f -c -b --delimiter --fields"),
    row("paste", Read, "-d"),
    row("join", Read, "-t -1 -2 -j -o -a -v -e"),
    row("comm csvlook csvcut json_pp pygmentize highlight split csplit", Read, "-l -b -n -a"),
    Row { writes: "-o --output", ..row("sort shuf", Read, "-k -t -S -T --key") },
    row("uniq ditto", ReadThenWrite, "-f -s -w"),
    Row {
        quiet: "-q --brief",
        ..row("diff colordiff sdiff diff3 delta difft", Read, "-U -C -x -X -I -L -W --exclude --label")
    },
    // Dumps and encoders
    row("od hexdump hd hexyl strings", Read, "-A -t -N -j -n -s -e"),
    row("xxd", ReadThenWrite, "-l -s -c -g -o"),
    Row { writes: "-o --output", ..row("base64 base32 basenc uuencode", Read, "-w -b --wrap") },
    Row { writes: "-o --output", ..row("iconv", Read, "-f -t") },
    Row {
        writes: "-o --output",
        ..row("gpg gpg2 age", Read, "-r -u -i -R --recipient --passphrase --passphrase-file")
    },
    row("json.tool", ReadThenWrite, "--indent"),
    Row { writes: "-o --output", ..row("pandoc", Read, "-f -t -V -M") },
    row("xclip xsel lp lpr", Read, "-selection -sel -t -d"),
    // Viewers of structured data
    Row { quiet: "--noout", ..row("gron xmllint plutil jless fx yj", Read, "--xpath --schema") },
    Row { reads: "-f --file", ..row("dasel", Ignored, "") },
    // Searchers and stream editors
    Row {
        script_unless: Some("-e -f --regexp --file"),
        reads: "-f --file",
        quiet: "-q -l -L -c --quiet --silent --count --files-with-matches --files-without-match",
        ..row(
            "grep egrep fgrep zgrep ggrep ugrep",
            Read,
            "-e -m -A -B -C -d -D --regexp --max-count --context --after-context --before-context --include \
             --exclude --exclude-dir --exclude-from --label",
        )
    },
    Row {
        script_unless: Some("-e -f --regexp --file"),
        reads: "-f --file",
        quiet: "-q -l -c --quiet --count --count-matches --files --files-with-matches --files-without-match",
        ..row(
            "rg ag ack",
            Read,
            "-e -m -A -B -C -g -G -t -T -j -M -r -E -d --regexp --max-count --context --after-context --glob --iglob \
             --before-context --type --type-not --type-add --replace --max-depth --max-columns --color --sort \
             --ignore --ignore-file --ignore-dir --max-filesize",
        )
    },
    Row {
        script_unless: Some("-e -f --expression --file"),
        in_place: "-i -I --in-place",
        ..row("sed gsed", Read, "-e -f -l --expression --file")
    },
    Row {
        script_unless: Some("-f -e --file --source"),
        in_place: "-i --include",
        ..row("awk gawk mawk nawk", Read, "-F -v -f -e -i --file --source --include")
    },
    Row {
        script_unless: Some("-f --from-file"),
        pairs: "--arg --argjson --slurpfile --rawfile",
        reads: "--slurpfile --rawfile",
        ..row("jq gojq jaq", Read, "-f -L --from-file --indent")
    },
    Row {
        script_unless: Some("--from-file"),
        in_place: "-i --inplace --in-place",
        ..row("yq tomlq xq", Read, "-o -p -I --from-file")
    },
    Row { script_unless: Some(""), ..row("look", Read, "-t") },
    // Editors
    row("vi vim nvim view vimdiff ex ed nano pico micro emacs hx", Modify, "-c -u -S --cmd --eval"),
    row("code cursor subl open xdg-open notepad", Read, "-a"),
    row("dos2unix unix2dos", Modify, ""),
    Row { script_unless: Some(""), quiet: "-p --preview", ..row("sd", Modify, "-f -n") },
    Row { in_place: "-i --in-place", ..row("sops", Read, "--age --pgp --kms --config --input-type --output-type") },
    // Writers and removers
    row("sponge", Write, ""),
    row("truncate fallocate", Write, "-s -r -l --size --reference"),
    row("rm unlink trash trash-put srm rimraf del-cli", Delete, ""),
    row("shred", Delete, "-n -s"),
    // Downloads and uploads
    Row { reads: "--post-file --body-file", writes: "-O -o --output-document", ..row("wget", Ignored, "") },
    Row { reads: "-A --attach", ..row("mail mailx mutt", Ignored, "-s") },
];

pub fn describe(program: &str, args: &[Value], effects: &mut Effects) {
    let Some(row) = ROWS.iter().find(|row| among(row.programs, program)) else { return };
    let options =
        Options::parse(&without_first_of_pairs(args, row), &[row.valued, row.pairs, row.reads, row.writes].join(" "));
    options.values(row.reads).for_each(|file| effects.read(file));
    options.values(row.writes).for_each(|file| effects.write(file, WriteKind::Write));
    if options.has(row.quiet) || options.has("--help --version") {
        return;
    }
    if program.ends_with("awk") {
        options.operands.iter().take(1).for_each(|script| super::text::awk_program(script, effects));
    }
    let operands = if options.has(row.in_place) { Modify } else { row.operands };
    for (index, file) in files(program, row, &options).enumerate() {
        match operands {
            Ignored => {}
            ReadThenWrite if index > 0 => effects.write(file, WriteKind::Write),
            Read | ReadThenWrite => effects.read(file),
            Write => effects.write(file, WriteKind::Write),
            Modify => effects.write(file, WriteKind::Modify),
            Delete => effects.write(file, WriteKind::Delete),
        }
    }
}

/// Drops the name in `--arg NAME VALUE`, which leaves an option with one value.
fn without_first_of_pairs(args: &[Value], row: &Row) -> Vec<Value> {
    let follows_pair = |index: usize| index > 0 && among(row.pairs, &args[index - 1].text);
    args.iter().enumerate().filter(|(index, _)| !follows_pair(*index)).map(|(_, arg)| arg.clone()).collect()
}

fn files<'a>(program: &'a str, row: &Row, options: &'a Options) -> impl Iterator<Item = &'a Value> {
    let first = options.operands.first().map(|first| first.text.as_str());
    let script = usize::from(row.script_unless.is_some_and(|given_by| !options.has(given_by)));
    let skipped = match (program, first) {
        // The backup suffix of BSD's `sed -i ''`.
        ("sed", Some("" | ".bak")) if options.has("-i") => script + 1,
        ("yq", Some("e" | "eval" | "ea" | "eval-all")) => options.operands.len().clamp(2, 3) - 1,
        ("yq", _) if options.operands.len() == 1 && first.is_some_and(|only| only.ends_with("ml")) => 0,
        ("sd", _) => 2,
        // These hand the values to a command without showing them.
        ("sops", Some("exec-env" | "exec-file")) => usize::MAX,
        _ => script,
    };
    let is_setting = move |operand: &Value| {
        operand.text.starts_with('+') || (program.ends_with("awk") && operand.text.contains('='))
    };
    options.operands.iter().skip(skipped).filter(move |operand| !is_setting(operand))
}
