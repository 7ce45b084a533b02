//! Content that passes through filters and is then counted, discarded or loaded is never shown, so it is no read.

use crate::{
    shell::{
        Command,
        expand::Value,
        options::Options,
        syntax::{Part, Word},
    },
    text::among,
};

/// Programs that send what they read nowhere but to their output.
const FILTERS: &str = "cat grep egrep fgrep rg sed awk cut tr sort uniq head tail jq xargs";
const SUMMARISERS: &str = "wc cksum md5 md5sum shasum sha1sum sha256sum sha512sum";

/// For a pipe whose last command shows nothing of its input: `cat a | wc -l`, `wc < a`, `grep x a > /dev/null`.
pub fn settle_pipe(commands: &mut [Command]) {
    let Some((last, earlier)) = commands.split_last() else { return };
    // `xargs` turns the content into arguments, which error messages repeat.
    let is_fed = !last.wrappers.iter().any(|wrapper| wrapper == "xargs");
    if is_fed && last.writes.is_empty() && shows_nothing(last) && earlier.iter().all(only_filters) {
        commands.iter_mut().for_each(|command| command.reads.clear());
    }
}

/// For the substitutions in `export $(cat a)` and `source <(cat a)`.
pub fn settle_loaded(commands: &mut [Command]) {
    if commands.iter().all(only_filters) {
        commands.iter_mut().for_each(|command| command.reads.clear());
    }
}

/// How many words of `env $(cat a) B=$(cat b) COMMAND` come before the command. 0 for any other line, or one that
/// prints them.
pub fn env_settings(words: &[Word]) -> usize {
    let is_named = |word: &Word, names| matches!(word.as_slice(), [Part::Bare(name)] if among(names, name));
    let is_substitution = |word: &Word| matches!(word.as_slice(), [Part::Commands { quoted: false, .. }]);
    let is_setting = |word: &&Word| match word.as_slice() {
        [Part::Bare(text)] => text == "-i" || text.contains('='),
        _ => is_substitution(word) || name_set_by(word).is_some(),
    };
    let Some((_, args)) = words.split_first().filter(|(first, _)| is_named(first, "env")) else { return 0 };
    let (settings, command) = args.split_at(args.iter().take_while(is_setting).count());
    let runs = command.first().is_some_and(|word| {
        matches!(word.as_slice(), [Part::Bare(name)] if !name.starts_with('-')) && !is_named(word, "env printenv")
    });
    if runs && settings.iter().any(substitutes) { settings.len() + 1 } else { 0 }
}

/// The variables among `env`'s settings that get a command's output.
pub fn substituted_names(settings: &[Word]) -> Vec<&str> {
    settings.iter().filter(|word| substitutes(word)).filter_map(name_set_by).collect()
}

fn substitutes(word: &Word) -> bool {
    word.iter().any(|part| matches!(part, Part::Commands { .. }))
}

fn name_set_by(word: &Word) -> Option<&str> {
    let (Part::Bare(text) | Part::Quoted(text)) =
        word.iter().find(|part| !matches!(part, Part::Quoted(it) if it.is_empty()))?
    else {
        return None;
    };
    text.split_once('=').map(|(name, _)| name).filter(|name| !name.starts_with('-'))
}

/// Whether the command of `A=$(cat a) COMMAND` leaves its settings to a program: it neither prints nor names them.
pub fn keeps_settings(names: &[&str], words: &[Value], started: &[Command]) -> bool {
    let prints = |command: &Command| among("env printenv set export declare typeset echo printf", &command.program);
    let inputs = started.iter().filter_map(|command| command.stdin.as_ref());
    let mut texts = words.iter().map(|word| &word.text).chain(inputs);
    !started.is_empty()
        && !started.iter().any(prints)
        && !texts.any(|text| names.iter().any(|name| has_word(text, name)))
}

fn has_word(text: &str, word: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').any(|it| it == word)
}

fn shows_nothing(command: &Command) -> bool {
    let is_quiet_search = || {
        let args: Vec<Value> = command.args.iter().map(Value::known).collect();
        Options::parse(&args, "-e -f -g -t").has("-q -c --quiet --count")
    };
    let is_discarded = || outputs(command).next().is_some() && outputs(command).all(|target| target == "/dev/null");
    among(SUMMARISERS, &command.program)
        || (among("grep egrep fgrep rg", &command.program) && is_quiet_search())
        || (among(FILTERS, &command.program) && is_discarded())
}

pub fn only_filters(command: &Command) -> bool {
    among(FILTERS, &command.program) && command.writes.is_empty() && outputs(command).next().is_none()
}

/// Where standard output is redirected to.
fn outputs(command: &Command) -> impl Iterator<Item = &str> {
    let redirects = command.redirects.iter();
    redirects.filter(|redirect| !redirect.operator.starts_with(['<', '2'])).map(|redirect| redirect.target.as_str())
}
