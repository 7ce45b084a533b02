//! Reads a dotenv file as python-dotenv does, except that a bad line costs only itself.
//!
//! dotenvy reads a value as a shell would, so each is quoted before it sees it. Its errors show values: never pass one on.

use std::collections::BTreeMap;

use crate::text::lines;

/// Variables that would change which program runs, or load code into it.
const RESERVED: [&str; 6] = ["PATH", "PATHEXT", "IFS", "ENV", "BASH_ENV", "NODE_OPTIONS"];
const RESERVED_PREFIXES: [&str; 2] = ["LD_", "DYLD_"];
/// `A=${A}${A}` doubles with each line.
const LONGEST_VALUE: usize = 1 << 20;

#[derive(Default)]
pub struct Dotenv {
    pub variables: BTreeMap<String, String>,
    /// Line number and cause.
    pub problems: Vec<(usize, String)>,
}

/// `inherited` looks a name up in the environment, which outranks the file.
pub fn parse(text: &str, inherited: impl Fn(&str) -> Option<String>) -> Dotenv {
    let (text, mut file) = (lines::with_lf(text), Dotenv::default());
    let (mut rest, mut number) = (&text[..], 1);
    while !rest.is_empty() {
        let mut after = first_line(rest).1;
        let known = |name: &str| inherited(name).or_else(|| file.variables.get(name).cloned());
        match assignment(rest, &mut after, known) {
            Ok(variable) => file.variables.extend(variable),
            Err(cause) => file.problems.push((number, cause)),
        }
        number += rest[..rest.len() - after.len()].matches('\n').count();
        rest = after;
    }
    file
}

/// The variable that `source` starts with, if any. A value of several lines moves `after` past them.
fn assignment<'a>(
    source: &'a str,
    after: &mut &'a str,
    known: impl Fn(&str) -> Option<String>,
) -> Result<Option<(String, String)>, String> {
    let line = first_line(source).0;
    if is_blank(line) {
        return Ok(None);
    }
    let (name, written) = line.split_once('=').ok_or("it is not of the form NAME=value")?;
    let value;
    (value, *after) = match written.trim_start() {
        open if open.starts_with(['"', '\'']) => quoted(&source[line.len() - open.len()..])
            .ok_or("a quote is not closed, or text follows it; quote the whole value")?,
        _ => (bare(written).chars().map(literal).collect(), *after),
    };
    let parsed = dotenvy::from_read_iter(format!("{name}=\"{value}\"\n").as_bytes()).next().and_then(Result::ok);
    let (name, value) = parsed.ok_or("a name is letters, digits and _, and does not start with a digit")?;
    let upper = name.to_ascii_uppercase();
    if RESERVED.contains(&upper.as_str()) || RESERVED_PREFIXES.iter().any(|prefix| upper.starts_with(prefix)) {
        return Err(format!("a dotenv file cannot set {name}; remove the line"));
    }
    Ok(Some((name, expanded(&value, known).ok_or("the value expands to over 1 MiB")?)))
}

fn bare(written: &str) -> &str {
    let comment = written.match_indices('#').find(|(at, _)| written[..*at].ends_with(char::is_whitespace));
    written[..comment.map_or(written.len(), |(at, _)| at)].trim()
}

/// The quoted value that `source` starts with, as dotenvy spells it in double quotes, and the lines after it.
fn quoted(source: &str) -> Option<(String, &str)> {
    let (mut chars, mut value) = (source.chars(), String::new());
    let quote = chars.next()?;
    loop {
        value += &match chars.next()? {
            c if c == quote => break,
            '\\' => match (chars.next()?, quote) {
                (c @ ('\\' | '\''), _) | (c @ '"', '"') => literal(c),
                (c, '"') if let Some(index) = "abtnvfr".find(c) => literal((7 + index as u8).into()),
                (c, _) => literal('\\') + &literal(c),
            },
            c => literal(c),
        };
    }
    let (trailing, after) = first_line(chars.as_str());
    is_blank(trailing).then_some((value, after))
}

fn literal(c: char) -> String {
    if matches!(c, '\\' | '"' | '$') { format!("\\{c}") } else { c.into() }
}

/// Fills in `${NAME}` and `${NAME:-default}`; dotenvy knows no default.
fn expanded(mut rest: &str, known: impl Fn(&str) -> Option<String>) -> Option<String> {
    let mut value = String::new();
    while let Some((before, (inside, after))) = rest.split_once("${").and_then(|(a, b)| Some((a, b.split_once('}')?))) {
        let (name, default) = inside.split_once(":-").unwrap_or((inside, ""));
        let filled = if name.contains(':') { Some(format!("${{{inside}}}")) } else { known(name) };
        value.extend([before, filled.as_deref().unwrap_or(default)]);
        rest = (value.len() <= LONGEST_VALUE).then_some(after)?;
    }
    Some(value + rest)
}

fn first_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

fn is_blank(line: &str) -> bool {
    line.trim_start().chars().next().is_none_or(|c| c == '#')
}
