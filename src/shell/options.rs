//! Splits a program's arguments into options and operands.
//!
//! Options are named in lists separated by spaces. `-abc` is three options, unless a list names it whole.

use serde_json::Map;

use super::expand::Value;
use crate::text::among;

#[derive(Default)]
pub struct Options {
    pub given: Vec<(String, Option<Value>)>,
    pub operands: Vec<Value>,
    /// How many operands came before `--`, if it was there.
    pub before_dashes: Option<usize>,
}

/// The options in `args` by their spelling, each with its first value or true. Of most programs we do not know
/// whether `-rf` is one option or two, so it stands as all three.
pub fn flags(args: &[Value], valued: &str) -> Map<String, serde_json::Value> {
    let mut flags = Map::new();
    let mut add = |name: &str, value: Option<&str>| {
        if !name.contains(char::is_whitespace) {
            flags.entry(name).or_insert(value.map_or(true.into(), Into::into));
        }
    };
    let mut words = args.iter().map(|arg| arg.text.as_str());
    while let Some(word) = words.next().filter(|word| *word != "--") {
        let Some(letters) = word.strip_prefix('-').filter(|letters| !letters.is_empty()) else { continue };
        if among(valued, word) {
            add(word, words.next());
            continue;
        }
        let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        add(name, value);
        for (at, letter) in letters.char_indices().take_while(|(_, letter)| letter.is_ascii_alphanumeric()).take(32) {
            let (name, rest) = (format!("-{letter}"), &letters[at + 1..]);
            if among(valued, &name) || rest.starts_with(|next: char| !next.is_ascii_alphabetic()) {
                add(&name, if rest.is_empty() { words.next() } else { Some(rest) });
                break;
            }
            add(&name, None);
        }
    }
    flags
}

impl Options {
    /// The options in `valued` take a value.
    pub fn parse(args: &[Value], valued: &str) -> Options {
        Options::split(args, valued, false)
    }

    /// As `parse`, but everything from the first operand on is an operand.
    pub fn leading(args: &[Value], valued: &str) -> Options {
        Options::split(args, valued, true)
    }

    fn split(args: &[Value], valued: &str, stop_at_operand: bool) -> Options {
        let mut options = Options::default();
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let text = arg.text.as_str();
            if text == "--" {
                options.before_dashes = Some(options.operands.len());
                break;
            } else if among(valued, text) {
                options.given.push((text.to_owned(), args.next().cloned()));
            } else if text.starts_with("--") {
                let (name, value) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
                options.given.push((name.to_owned(), value.map(|value| arg.with(value))));
            } else if text.starts_with('-') && text.len() > 1 {
                for (at, letter) in text.char_indices().skip(1).take(32) {
                    let (name, rest) = (format!("-{letter}"), &text[at + letter.len_utf8()..]);
                    if among(valued, &name) {
                        let value = if rest.is_empty() { args.next().cloned() } else { Some(arg.with(rest)) };
                        options.given.push((name, value));
                        break;
                    }
                    options.given.push((name, None));
                }
            } else {
                options.operands.push(arg.clone());
                if stop_at_operand {
                    break;
                }
            }
        }
        options.operands.extend(args.cloned());
        options
    }

    pub fn has(&self, names: &str) -> bool {
        self.given.iter().any(|(name, _)| among(names, name))
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Value> {
        self.given.iter().filter(move |(name, _)| among(names, name)).filter_map(|(_, value)| value.as_ref())
    }

    pub fn value<'a>(&'a self, names: &'a str) -> Option<&'a Value> {
        self.values(names).last()
    }
}
