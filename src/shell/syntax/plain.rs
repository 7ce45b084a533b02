//! Most lines are plain or quoted words with a few operators. Those are read here, without starting the parser.

use super::{
    List, ListBuilder, Part, Redirect, Stage, Word,
    heredoc::{self, Heredoc},
};

const KEYWORDS: &str = "if then elif else fi for select while until do done case esac in function coproc \
    export declare typeset local readonly unset unsetenv";

/// Longer lines go to the parser, which has a deadline.
const MAX_LENGTH: usize = 8192;

/// `None` when the line needs the real grammar.
pub fn parse(line: &str, heredocs: &[Heredoc]) -> Option<List> {
    if line.len() > MAX_LENGTH {
        return None;
    }
    let mut builder = ListBuilder::default();
    let mut rest = line.trim_matches([' ', '\t', '\n']);
    loop {
        builder.stage(command(&mut rest, heredocs)?);
        if rest.is_empty() {
            return Some(builder.finish());
        }
        builder.operator(take_any(&mut rest, &["&&", "||", "|", ";", "\n"])?);
    }
}

fn command(rest: &mut &str, heredocs: &[Heredoc]) -> Option<Stage> {
    let (mut words, mut redirects) = (Vec::new(), Vec::new());
    loop {
        *rest = rest.trim_start_matches([' ', '\t']);
        if rest.is_empty() || rest.starts_with(['&', '|', ';', '\n']) {
            break;
        }
        if let Some(operator) = take_any(rest, &["2>&", "2>>", "2>", ">>", ">", "<"]) {
            *rest = rest.trim_start_matches(' ');
            let heredoc = heredoc::marked(rest.split(' ').next()?, heredocs);
            let target = word(rest)?;
            redirects.push(match heredoc {
                Some(heredoc) => Redirect::Text(vec![Part::Quoted(heredoc.literal.then(|| heredoc.body.clone())?)]),
                None => Redirect::File { operator: operator.to_owned(), target },
            });
        } else {
            words.push(word(rest)?);
        }
    }
    let [Part::Bare(name)] = words.first()?.as_slice() else { return None };
    let special = name.contains('=') || KEYWORDS.split(' ').any(|keyword| keyword == name);
    (!special).then(|| Stage { redirects, ..Stage::simple(words) })
}

fn word(rest: &mut &str) -> Option<Word> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:=@%+,~*?".contains(c);
    let mut word = Vec::new();
    loop {
        if let Some(quote) = take_any(rest, &["'", "\""]) {
            let (text, after) = rest.split_once(quote)?;
            if quote == "\"" && text.contains(['$', '`', '\\']) {
                return None;
            }
            word.push(Part::Quoted(text.to_owned()));
            *rest = after;
        } else if rest.starts_with(is_plain) {
            let (text, after) = rest.split_at(rest.find(|c| !is_plain(c)).unwrap_or(rest.len()));
            word.push(Part::Bare(text.to_owned()));
            *rest = after;
        } else {
            let ended = rest.is_empty() || rest.starts_with([' ', '\t', '\n', '&', '|', ';']);
            return (ended && !word.is_empty()).then_some(word);
        }
    }
}

fn take_any(rest: &mut &str, choices: &[&'static str]) -> Option<&'static str> {
    let found = choices.iter().find(|choice| rest.starts_with(**choice))?;
    *rest = &rest[found.len()..];
    Some(found)
}
