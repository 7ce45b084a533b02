//! The paths that a script's names can stand for, through assignments, loops and calls of its own functions.
//!
//! Branches are not followed: a loop's variable or a parameter stands for every value that it is seen to take.

use std::collections::HashMap;

use super::{
    MAX_EXPRESSION, arguments,
    tokens::Token::{self, Mark, Name, Text},
};
use crate::{shell::expand::Value, text::among};

const MAX_VALUES: usize = 200;
const MAX_PATH: usize = 4096;

/// Names that can be part of a path's expression without changing the path.
const NEUTRAL: &str = "Path pathlib os path join joinpath expanduser expand_path abspath resolve require str process \
    env environ getenv ENV cwd getcwd File Dir r f file __dirname";
/// Functions that list a directory, or what a pattern matches.
const LISTERS: &str = "glob iglob rglob globSync walk iterdir listdir";

/// Never empty. A path that cannot be told is unknown, and reads `$(ls PATTERN)` if it came from a listing.
pub type Paths = Vec<Value>;

fn untold() -> Paths {
    vec![Value::unknown("")]
}

#[derive(Default)]
pub struct Names<'a> {
    values: HashMap<&'a str, Paths>,
    /// The expression that a name was last given, which may be a list to loop over.
    expressions: HashMap<&'a str, &'a [Token<'a>]>,
    parameters: HashMap<&'a str, Vec<&'a str>>,
    /// What calls pass, by function and parameter: in the reading before, and so far in this one.
    passed: HashMap<(&'a str, &'a str), Paths>,
    passing: HashMap<(&'a str, &'a str), Paths>,
    /// The values that parameters hide, each with the place where its function ends.
    hidden: Vec<(usize, &'a str, Option<Paths>)>,
}

impl<'a> Names<'a> {
    /// `value` runs on past the end of the statement.
    pub fn assign(&mut self, name: &'a str, value: &'a [Token<'a>]) {
        let start = &value[..value.len().min(MAX_EXPRESSION)];
        let statement = start.split(|token| matches!(token, Mark('\n' | ';'))).next().unwrap_or_default();
        let is_collection = matches!(statement, [Mark('[' | '{'), ..]);
        let paths = if is_collection { untold() } else { self.paths(arguments(statement)[0]) };
        self.values.insert(name, paths);
        self.expressions.insert(name, value);
    }

    /// `list` starts inside the parentheses. Parameters take what an earlier reading saw passed to them.
    pub fn define(&mut self, function: &'a str, list: &[Token<'a>], end: usize) {
        let first_name = |parameter: &[Token<'a>]| names(parameter).next();
        let parameters: Vec<&str> =
            arguments(list).into_iter().filter_map(first_name).filter(|n| *n != "self").collect();
        for name in &parameters {
            let passed = self.passed.get(&(function, *name)).cloned().unwrap_or_else(untold);
            self.hidden.push((end, name, self.values.insert(name, passed)));
        }
        self.parameters.insert(function, parameters);
    }

    pub fn call(&mut self, function: &'a str, args: &[&[Token<'a>]]) {
        for (position, arg) in args.iter().enumerate() {
            let Some(parameters) = self.parameters.get(function) else { return };
            let (name, value) = match arg {
                [Name(name), Mark('='), value @ ..] => (Some(name), value),
                _ => (parameters.get(position), *arg),
            };
            if let Some(&name) = name {
                let paths = self.paths(value);
                merge(self.passing.entry((function, name)).or_default(), paths);
            }
        }
    }

    /// Leaves the functions that have ended by the token at `at`.
    pub fn advance(&mut self, at: usize) {
        while let Some((_, name, outer)) = self.hidden.pop_if(|(end, ..)| *end <= at) {
            match outer {
                Some(outer) => self.values.insert(name, outer),
                None => self.values.remove(name),
            };
        }
    }

    /// Readies another reading, in which functions know their arguments.
    pub fn rewind(&mut self) {
        self.advance(usize::MAX);
        self.passed = std::mem::take(&mut self.passing);
    }

    /// Gives a loop's variables the items of `source`, which may run on past the end of the expression.
    pub fn iterate(&mut self, variables: &[Token<'a>], source: &'a [Token<'a>]) {
        let variables: Vec<&str> = names(variables).filter(|name| !among("const let var", name)).collect();
        let mut columns = vec![Paths::new(); variables.len()];
        let source = match unwrapped(source) {
            [Name(name), rest @ ..] if self.listing(source).is_none() && !matches!(rest, [Mark('(' | '['), ..]) => {
                self.expressions.get(name).map_or(source, |expression| unwrapped(expression))
            }
            source => source,
        };
        if let Some(listing) = self.listing(source) {
            columns.fill(listing);
        } else if let [Name(name), ..] = source {
            // The names that `os.walk` gives are a list, and stand for the same listing.
            let listed = self.values.get(name).into_iter().flatten().filter(|value| !value.known);
            columns.fill(listed.cloned().collect());
        } else if let [Mark('[' | '(' | '{'), inside @ ..] = source {
            for item in arguments(inside).into_iter().map(trimmed).filter(|item| !item.is_empty()) {
                let cells = match item {
                    [Mark('(' | '['), inside @ ..] if variables.len() > 1 => arguments(inside),
                    _ => item.splitn(2, |token| *token == Mark(':')).collect(),
                };
                columns.iter_mut().zip(cells).for_each(|(column, cell)| merge(column, self.paths(cell)));
            }
        }
        for (name, column) in variables.into_iter().zip(columns) {
            self.expressions.remove(name);
            self.values.insert(name, if column.is_empty() { untold() } else { column });
        }
    }

    /// Stands for the files of `glob("src/*.py")` or `Path("src").rglob("*.py")`.
    fn listing(&self, source: &[Token]) -> Option<Paths> {
        let line =
            source[..source.len().min(MAX_EXPRESSION)].split(|token| matches!(token, Mark('\n' | ';' | ':'))).next()?;
        let at = line.windows(2).position(|pair| matches!(pair, [Name(name), Mark('(')] if among(LISTERS, name)))?;
        let pattern = Some(arguments(&line[at + 2..])[0]).filter(|pattern| !pattern.is_empty());
        let directory = if matches!(line, [Name("glob" | "os"), ..]) { &[] } else { &line[..at] };
        let paths = self.paths(&[directory, pattern.unwrap_or(&[Text("*")])].concat());
        let known: Paths = paths.into_iter().filter(|path| path.known).collect();
        (!known.is_empty()).then(|| known.iter().map(|path| Value::unknown(format!("$(ls {})", path.text))).collect())
    }

    /// The paths that literals, the home directory and names add up to.
    pub fn paths(&self, expression: &[Token]) -> Paths {
        let (mut paths, mut glued) = (vec![Value::known("")], true);
        for (at, token) in expression.iter().enumerate() {
            let pieces = match *token {
                _ if at > MAX_EXPRESSION => return untold(),
                Text(_) if matches!(expression[..at], [.., Name("require"), Mark('(')]) => continue,
                Text("HOME") | Name("home" | "homedir" | "HOME") => vec![Value::known("~")],
                Text(text) => self.filled(text),
                Name(name) => match (self.values.get(name), expression.get(at + 1)) {
                    // The `f` of an f-string, and the `path` of `os.path.join`, whatever else has that name.
                    (_, Some(Text(_))) if among(NEUTRAL, name) => continue,
                    (_, Some(Mark('.'))) if name == "path" && expression.get(at + 2) == Some(&Name("join")) => continue,
                    (Some(values), _) => values.clone(),
                    _ if among(NEUTRAL, name) => continue,
                    _ => return untold(),
                },
                Mark(mark) => {
                    glued |= mark == '+';
                    continue;
                }
            };
            paths = product(&paths, if glued { "" } else { "/" }, &pieces);
            glued = false;
        }
        if paths[0].text.is_empty() && paths.len() == 1 { untold() } else { paths }
    }

    /// A string literal, with `{name}` and `${name}` filled in.
    fn filled(&self, mut text: &str) -> Paths {
        if text.len() > MAX_PATH || text.contains(['\n', '\\']) {
            return untold();
        }
        let mut paths = vec![Value::known("")];
        loop {
            let (start, rest) =
                text.split_once('{').map_or((text, None), |(start, rest)| (start.trim_end_matches('$'), Some(rest)));
            if start.contains('$') {
                return untold();
            }
            paths = product(&paths, "", &[Value::known(start)]);
            let Some(rest) = rest else { return paths };
            let Some((values, rest)) =
                rest.split_once('}').and_then(|(name, rest)| Some((self.values.get(name)?, rest)))
            else {
                return untold();
            };
            (paths, text) = (product(&paths, "", values), rest);
        }
    }
}

fn names<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    tokens.iter().filter_map(|token| if let Name(name) = token { Some(*name) } else { None })
}

fn trimmed<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    &tokens[tokens.iter().take_while(|token| **token == Mark('\n')).count()..]
}

/// Without the calls around a collection that keep its items.
fn unwrapped<'t, 'a>(mut source: &'t [Token<'a>]) -> &'t [Token<'a>] {
    while let [Name("sorted" | "list" | "set" | "reversed"), Mark('('), rest @ ..]
    | [Name("Object"), Mark('.'), Name("entries" | "keys"), Mark('('), rest @ ..] = source
    {
        source = rest;
    }
    source
}

fn merge(paths: &mut Paths, more: Paths) {
    for path in more {
        let path = if paths.len() < MAX_VALUES { path } else { Value::unknown("") };
        if !paths.contains(&path) {
            paths.push(path);
        }
    }
}

fn product(starts: &[Value], separator: &str, ends: &[Value]) -> Paths {
    let is_untold = |value: &Value| !value.known && value.text.is_empty();
    let join = |start: &Value, end: &Value| match start.text.len() + end.text.len() {
        length if length >= MAX_PATH || is_untold(start) || is_untold(end) => Value::unknown(""),
        _ => Value { text: [&start.text, separator, &end.text].concat(), known: start.known && end.known },
    };
    let mut paths: Paths =
        starts.iter().flat_map(|start| ends.iter().map(|end| join(start, end))).take(MAX_VALUES).collect();
    paths.extend((starts.len() * ends.len() > MAX_VALUES).then(|| Value::unknown("")));
    paths
}
