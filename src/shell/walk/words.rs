//! Expands words: `~`, variables and substitutions, then splitting, braces and globs.

use super::{Context, Stream, Walker};
use crate::{
    shell::{
        MAX_WORDS,
        expand::{self, Value},
        syntax::{Part, Word},
    },
    system::paths,
};

const SPECIAL: &[u8] = b"\\*?[]{},";
/// The value of an unquoted variable is still a glob.
const SPECIAL_UNQUOTED: &[u8] = b"\\{},";
/// Longer text is no path, so it is not searched for as a glob or trimmed by a pattern.
const MAX_PATH: usize = 4096;

impl Walker<'_> {
    pub(super) fn expand_all(&mut self, words: &[Word], context: Context) -> Vec<Value> {
        let mut values = Vec::new();
        for word in words {
            if let [Part::Quoted(text)] = word.as_slice() {
                values.extend(self.spend(text.len()).then(|| Value::known(text)));
                continue;
            }
            for pattern in self.patterns(word, context) {
                let choices = expand::braces(pattern.text.clone());
                self.gave_up |= choices.is_none() || values.len() > MAX_WORDS;
                for choice in choices.unwrap_or_default() {
                    if self.spend(choice.len()) {
                        values.extend(self.glob(pattern.with(choice)));
                    }
                }
            }
        }
        values
    }

    /// Expands a word that is neither split nor globbed, such as an assignment or a heredoc.
    pub(super) fn expand_whole(&mut self, word: &Word, context: Context) -> Value {
        let pieces = word.iter().enumerate().map(|(index, part)| match part {
            Part::Bare(text) => Value::known(expand::unescape(&self.with_home(text, index == 0))),
            _ => Value::joined(&self.values(part, context), " "),
        });
        Value::joined(&pieces.collect::<Vec<_>>(), "")
    }

    fn patterns(&mut self, word: &Word, context: Context) -> Vec<Value> {
        let (mut done, mut open) = (Vec::new(), None::<Value>);
        for (index, part) in word.iter().enumerate() {
            let quoted = match part {
                Part::Bare(text) => {
                    open.get_or_insert(Value::known("")).text += &self.with_home(text, index == 0);
                    continue;
                }
                Part::Quoted(_) => true,
                Part::Variable { quoted, .. } | Part::Commands { quoted, .. } => *quoted,
            };
            for (position, value) in self.values(part, context).iter().enumerate() {
                let whole = quoted || !value.known;
                for (count, piece) in value.text.split(|c: char| !whole && c.is_ascii_whitespace()).enumerate() {
                    if position > 0 || count > 0 {
                        done.extend(open.take());
                    }
                    if done.len() > MAX_WORDS {
                        self.gave_up = true;
                        return Vec::new();
                    }
                    if whole || !piece.is_empty() {
                        let field = open.get_or_insert(Value::known(""));
                        expand::escape_into(&mut field.text, piece, if whole { SPECIAL } else { SPECIAL_UNQUOTED });
                        field.known &= value.known;
                    }
                }
            }
        }
        done.extend(open);
        done
    }

    fn with_home(&self, text: &str, starts_word: bool) -> String {
        let rest = text.strip_prefix('~').filter(|rest| starts_word && (rest.is_empty() || rest.starts_with('/')));
        let (Some(rest), Some(home)) = (rest, self.home) else { return text.to_owned() };
        let mut pattern = String::new();
        expand::escape_into(&mut pattern, &paths::slashed(home), SPECIAL);
        pattern + rest
    }

    fn glob(&mut self, pattern: Value) -> Vec<Value> {
        let mut literal = pattern.with(expand::unescape(&pattern.text));
        let searchable = pattern.known && (self.shell.cwd.known || pattern.text.starts_with('/'));
        if searchable && pattern.text.len() < MAX_PATH && expand::has_wildcard(&pattern.text) {
            match self.disk.glob(&pattern.text, &self.shell.cwd.path) {
                Some(found) if found.is_empty() => {}
                Some(found) => return found.into_iter().map(Value::known).collect(),
                None => literal.known = false,
            }
        }
        vec![literal]
    }

    fn values(&mut self, part: &Part, context: Context) -> Vec<Value> {
        let values = match part {
            Part::Bare(text) | Part::Quoted(text) => vec![Value::known(text)],
            Part::Variable { source, .. } => self.variable(source).unwrap_or_else(|| vec![Value::unknown(source)]),
            Part::Commands { source, list, .. } => {
                let output = self.subshell(|this| this.list(list, context.hidden(), &Stream::Absent));
                let substitutes = source.starts_with('`') || (source.starts_with("$(") && !source.starts_with("$(("));
                vec![match substitutes.then(|| self.content(&output)).flatten() {
                    Some(content) => content.with(content.text.trim_end_matches('\n')),
                    None if source.starts_with(['<', '>']) => Value::known("/dev/fd/63"),
                    None => Value::unknown(source),
                }]
            }
        };
        if self.spend(values.iter().map(|value| value.text.len() + 32).sum()) { values } else { Vec::new() }
    }

    /// `$NAME`, `${NAME}`, `${NAME[@]}`, `${NAME:-default}`, and `${NAME%suffix}` with its kin.
    fn variable(&self, source: &str) -> Option<Vec<Value>> {
        let inner = source.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).or(source.strip_prefix('$'))?;
        let length = inner.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(inner.len());
        let (name, operation) = inner.split_at(length);
        if matches!(inner, "@" | "*") || matches!(operation, "[@]" | "[*]") {
            return self.shell.variables.get(if name.is_empty() { "@" } else { name }).map(|values| values.to_vec());
        }
        let value = self.lookup(name);
        if let Some(default) = [":-", ":=", "-"].iter().find_map(|operator| operation.strip_prefix(operator)) {
            let default = || (!default.contains(['$', '~', '"', '\''])).then(|| Value::known(default));
            return value.filter(|value| !value.text.is_empty()).or_else(default).map(|value| vec![value]);
        }
        let value = value?;
        if operation.is_empty() || operation.starts_with(":?") {
            return Some(vec![value]);
        }
        trimmed(&value.text, operation).filter(|_| value.known).map(|text| vec![Value::known(text)])
    }

    fn lookup(&self, name: &str) -> Option<Value> {
        if let Ok(position @ 1..) = name.parse::<usize>() {
            return self.shell.variables.get("@")?.get(position - 1).cloned();
        }
        match (self.shell.variables.get(name), name) {
            (Some(values), _) => values.first().cloned(),
            (None, "HOME") => self.home.map(|home| Value::known(paths::slashed(home))),
            (None, "PWD") => self.shell.cwd.known.then(|| Value::known(paths::slashed(&self.shell.cwd.path))),
            _ => None,
        }
    }
}

/// Applies `#pattern`, `##pattern`, `%pattern` or `%%pattern`.
fn trimmed<'a>(text: &'a str, operation: &str) -> Option<&'a str> {
    let operator = ["##", "%%", "#", "%"].into_iter().find(|operator| operation.starts_with(operator))?;
    let pattern = &operation[operator.len()..];
    if text.len() + pattern.len() > MAX_PATH || pattern.contains(['$', '"', '\'']) {
        return None;
    }
    let cuts = (0..=text.len()).filter(|at| text.is_char_boundary(*at)).map(|at| text.split_at(at));
    let mut kept = cuts.filter_map(|(start, end)| match operator {
        "#" | "##" => expand::matches(pattern, start).then_some(end),
        _ => expand::matches(pattern, end).then_some(start),
    });
    Some(if matches!(operator, "#" | "%%") { kept.next() } else { kept.next_back() }.unwrap_or(text))
}
