//! The values in a secret file or a variable, and which of them are worth hiding.

use std::collections::HashSet;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::Value as Json;

use super::{
    label::{Label, Source},
    terraform,
};
use crate::scrub::{
    find_built_in, key_blocks,
    looks::{self, is_among},
    merge, names, urls, values,
};

/// A value made only of these and of words for a secret is a default, which everyone knows.
#[rustfmt::skip]
const DEFAULT_WORDS: &[&str] = &[
    "postgres", "postgresql", "mysql", "mariadb", "redis", "mongo", "mongodb", "rabbitmq", "minio", "minioadmin", "elastic",
    "root", "admin", "user", "guest", "app", "db", "my", "dev", "development", "local", "localhost", "test", "testing",
    "default", "docker", "true", "false", "null", "none", "yes", "no", "on", "off", "undefined", "required", "enabled",
    "disabled", "access", "refresh", "session", "csrf", "xsrf", "api", "x", "password", "pass", "secret", "changeme",
];
/// Fields that give the name of the `value` beside them.
const NAMING: &[&str] = &["name", "key"];

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Value {
    pub name: String,
    pub text: String,
    /// A short or wordy value could be any text, so it counts only between these.
    pub between: Option<(String, &'static str)>,
    /// So many of its first bytes may also stand in what is no secret, as a JWT's claims do in other tokens.
    pub shared_start: usize,
}

#[derive(Default)]
pub struct Harvest(pub Vec<Value>);

impl Harvest {
    /// Reads any format that people keep secrets in. What one reading misses, another finds.
    pub fn file(&mut self, file_name: &str, content: &str) {
        if let Ok(json @ (Json::Object(_) | Json::Array(_))) = serde_json::from_str(content) {
            let Some(marked) = terraform::sensitive(&json) else { return self.json(file_name, &json, Source::File) };
            marked.into_iter().for_each(|(name, value)| self.json(name, value, Source::Marked));
            return self.json(file_name, &json, Source::State);
        }
        self.private_keys(file_name, content);
        let is_armoured = content.contains("-----BEGIN ") && content.contains("-----END ");
        let mut lines = content.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
        // The name above the lines of a list or a block, and that in a `name:` before its `value:`.
        let (mut heading, mut given_name) = (None, None);
        while let Some(line) = lines.next() {
            let is_comment = line.starts_with(['#', ';']);
            let line = line.trim_start_matches(['#', ';', ' ']).trim_start_matches("- ");
            let before = self.0.len();
            let is_pgpass = file_name.ends_with("pgpass");
            let is_quoted = |(_, written): (&str, &str)| written.starts_with(['"', '\'']);
            match assignment(line).filter(|_| !is_pgpass) {
                // In code, only a literal is a value.
                found if file_name.ends_with(".py") && !found.is_some_and(is_quoted) => continue,
                Some((name, "" | "|" | "|-" | ">" | ">-" | "[" | "\"\"\"" | "'''")) => heading = Some(name),
                Some((name, written)) => {
                    let (above, given) = (heading.take(), given_name.take());
                    given_name = is_among(name.as_bytes(), NAMING).then(|| written.trim_matches(['"', '\'']));
                    let name = given.or(above).filter(|_| name == "value").unwrap_or(name);
                    readings(written).iter().for_each(|text| self.named(name, text, Source::File));
                }
                None if is_comment || is_armoured || line.starts_with('[') => {}
                None if is_pgpass => self.password("password", line.splitn(5, ':').nth(4).unwrap_or_default(), ":"),
                None if line.contains("://") => {}
                None if heading.is_none() && content.trim() == line => self.password(file_name, line, ""),
                None => {
                    let name = heading.unwrap_or(file_name);
                    readings(line.trim_end_matches("\"\"\""))
                        .iter()
                        .for_each(|text| self.named(name, text, Source::File));
                }
            }
            // As in a netrc file, where a password follows its word on the same line or the next.
            let mut words = line.split_whitespace().skip_while(|word| *word != "password");
            if file_name.ends_with("netrc") && words.next().is_some() {
                self.password("password", words.next().or(lines.peek().copied()).unwrap_or_default(), "password ");
            } else if self.0.len() == before && assignment(line).is_none() && !is_armoured {
                self.inside(file_name, line);
            }
        }
        // A padded token looks like a name and an equals sign.
        if content.trim().ends_with('=') && looks::is_opaque(content.as_bytes()) && content.trim().lines().count() == 1
        {
            self.password(file_name, content.trim(), "");
        }
    }

    pub fn variable(&mut self, name: &str, text: &str) {
        if name != "PWD" {
            self.named(name, text.trim(), Source::Environment);
        }
    }

    /// Without repeats. The first name for a value stays.
    pub fn distinct(mut self) -> Vec<Value> {
        let mut seen = HashSet::new();
        self.0.retain(|value| seen.insert((value.text.clone(), value.between.clone())));
        self.0
    }

    fn json(&mut self, name: &str, json: &Json, source: Source) {
        match json {
            Json::String(text) => self.named(name, text.trim(), source),
            Json::Array(items) => items.iter().for_each(|item| self.json(name, item, source)),
            // As in `"db_password": { "value": ... }` and `{ "name": "db_password", "value": ... }`.
            Json::Object(fields) => {
                // A map that is marked as a whole also has hosts and user names, which its keys tell apart.
                let source = if source == Source::Marked { Source::File } else { source };
                let given = NAMING.iter().find_map(|field| fields.get(*field)?.as_str());
                let name =
                    given.filter(|given| names::holds(given.as_bytes(), 0..given.len()).is_some()).unwrap_or(name);
                fields.iter().for_each(|(key, it)| self.json(if key == "value" { name } else { key }, it, source))
            }
            _ => {}
        }
    }

    /// In a secret file a random value counts under any name; in the environment, only under a secret's.
    fn named(&mut self, name: &str, text: &str, source: Source) {
        // Bundler names a login by its host, as in `BUNDLE_GEMS__EXAMPLE__COM`.
        if name.starts_with("BUNDLE_") && name.contains("__") && !text.contains([' ', '/']) {
            text.split_once(':').inspect(|(_, password)| self.password(name, password, ""));
        }
        let is_in_file = source != Source::Environment;
        if !is_in_file && names::holds(name.as_bytes(), 0..name.len()).is_none() && !text.contains("://") {
            return;
        }
        let label = Label::of(name);
        let source = if source == Source::Marked && label.is_of_a_place() { Source::State } else { source };
        let is_structure = text.starts_with(['{', '[']);
        let json = is_structure.then(|| serde_json::from_str::<Json>(text).ok()).flatten();
        if json.is_none() && text.contains("-----BEGIN ") {
            self.private_keys(name, text);
        }
        if let Some(json) = json {
            self.json(name, &json, if is_in_file { source } else { Source::File });
        } else if is_block(text) {
            // Its markers are no secret, and nor is a certificate.
        } else if source == Source::Marked && looks::is_random(text.as_bytes()) && !is_place(text) {
            // A generated password may look like a placeholder, as in `{a1$b}`.
            self.keep(name, text, (format!("{name}="), ""));
        } else if label.makes_secret(text, source) && !is_place(text) {
            self.password(name, text, &format!("{name}="));
            self.pieces(name, text);
        } else if !label.is_shown || text.contains("://") {
            self.inside(name, text);
        }
        if !label.is_shown {
            label.keys_in_path(text).for_each(|key| self.password(name, key, ""));
            decoded(text).filter(|_| is_in_file).inspect(|plain| self.named(name, plain.trim(), source));
        }
    }

    /// What may be shown alone of a list of keys, a login, a default such as `${A:-key}` or a connection string.
    fn pieces(&mut self, name: &str, text: &str) {
        if text.contains("://") {
            self.inside(name, text);
        } else if let Some((_, password)) = text.split_once([':', '/']).filter(|(user, _)| is_user(name, user)) {
            self.password(name, password, "");
        }
        // An address also has random names, but those are in one letter case.
        let (is_address, lengths) = (text.contains(['.', ';']), 12..text.trim_end_matches('=').len());
        let pieces = text.split([',', ':', ';', '=', ' ', '}', '"', '\'']).map(|piece| piece.trim_start_matches('-'));
        for piece in pieces.filter(|piece| lengths.contains(&piece.len())) {
            if looks::is_opaque(piece.as_bytes()) || (!is_address && is_code(piece.as_bytes())) {
                self.password(name, piece, "");
            }
        }
    }

    /// The secrets within a longer text, such as a URL or a connection string.
    fn inside(&mut self, name: &str, text: &str) {
        let logins = urls::find(text.as_bytes());
        for secret in merge(find_built_in(text.as_bytes())) {
            let Some(part) = text.get(secret.range.clone()) else { continue };
            if logins.contains(&secret) {
                self.add(name, part, (":".to_owned(), "@"));
                // A long, random user name is taken together with its password.
                part.split_once(':').inspect(|(_, password)| self.password(name, password, ""));
            } else {
                self.password(name, part, "");
            }
        }
    }

    /// Line by line, since a search may show any one of them.
    fn private_keys(&mut self, name: &str, text: &str) {
        for key in key_blocks::find(text.as_bytes()) {
            let body = text.get(key.range).unwrap_or_default().replace("\\n", "\n");
            let lines = body.split(|c: char| !c.is_ascii() || !looks::is_base64(c as u8));
            let before = self.0.len();
            lines.filter(|line| line.len() >= 24).for_each(|line| self.password(name, line, ""));
            // Its public key and its certificate have stretches of it.
            self.0[before..].iter_mut().for_each(|line| line.shared_start = line.text.len());
        }
    }

    fn password(&mut self, name: &str, text: &str, before: &str) {
        self.add(name, text, (before.to_owned(), ""));
    }

    fn add(&mut self, name: &str, text: &str, between: (String, &'static str)) {
        let bytes = text.as_bytes();
        // What looks like a mask says nothing against a code beside it.
        let unmasked =
            ["xxxxxx", "XXXXXX", "000000", "*"].iter().fold(text.to_owned(), |text, mask| text.replace(mask, " "));
        let mut words = unmasked.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
        let has_code = words.any(is_code) && !looks::is_blanked(unmasked.as_bytes());
        if is_default(text) || (!has_code && values::is_stand_in(bytes)) {
            return;
        }
        self.keep(name, text, between);
    }

    fn keep(&mut self, name: &str, text: &str, between: (String, &'static str)) {
        let bytes = text.as_bytes();
        let is_plain = bytes.iter().all(u8::is_ascii_digit)
            || bytes.iter().all(|byte| byte.is_ascii_alphabetic() || b"_-. ".contains(byte));
        let stands_out = text.len() >= if is_plain && !looks::is_opaque(bytes) { 12 } else { 8 };
        if stands_out || (text.len() >= 6 && !between.0.is_empty()) {
            let name = name.chars().filter(|c| c.is_ascii_alphanumeric() || "_-.".contains(*c)).take(64).collect();
            let shared_start = shared_start(text);
            self.0.push(Value { name, text: text.to_owned(), between: (!stands_out).then_some(between), shared_start });
        }
    }
}

fn shared_start(text: &str) -> usize {
    // Base64 of JSON, of a PEM block or of a DER key.
    const ENCODED: [&str; 4] = ["eyJ", "ewo", "LS0t", "MII"];
    const ENCODED_HEADER: usize = 48;
    match text.rfind('.') {
        Some(dot) if text.starts_with("eyJ") => dot + 1,
        _ if ENCODED.iter().any(|start| text.starts_with(start)) => ENCODED_HEADER,
        _ => 0,
    }
}

/// Whether a value under a name such as `BASIC_AUTH` starts with a user's name.
fn is_user(name: &str, start: &str) -> bool {
    let is_login = looks::parts(name.as_bytes()).last().is_some_and(|last| is_among(last, &["auth", "credentials"]));
    is_login && start.len() <= 16 && !looks::is_opaque(start.as_bytes())
}

/// Default words and perhaps a count from one, as in `postgres123`.
fn is_default(text: &str) -> bool {
    let (stem, count) = text.split_at(text.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let is_listed = |word: &[u8]| is_among(word, DEFAULT_WORDS);
    if count.is_empty() {
        let is_plain = stem.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-.:/ ".contains(&byte));
        return is_plain && looks::parts(stem.as_bytes()).all(|word| is_listed(word) || names::is_keyword(word));
    }
    // Anything more, as in `MyPassword123`, is someone's own choice.
    !stem.is_empty()
        && "1234567890".starts_with(count)
        && stem.split_terminator(['_', '-']).map(str::as_bytes).all(is_listed)
}

/// A PEM block or its first line, rather than a password with a header in it: no word stands outside its markers.
fn is_block(text: &str) -> bool {
    let Some((before, rest)) = text.split_once("-----BEGIN ") else { return false };
    let after = rest.rsplit("-----").next().unwrap_or(rest).replace("\\n", "").replace("\\r", "");
    !before.chars().chain(after.chars()).any(char::is_alphanumeric)
}

fn is_code(text: &[u8]) -> bool {
    text.len() >= 8 && looks::has_letter_and_digit(text) && looks::is_random(text)
}

/// Kubernetes and Docker store their secrets in base64, and programs print them plain.
fn decoded(text: &str) -> Option<String> {
    let plain = String::from_utf8(STANDARD.decode(text).ok()?).ok()?;
    (plain.len() >= 6 && plain.bytes().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()))
        .then_some(plain)
}

/// A path or an address, which says where a secret is. A password may hold a dot or a slash too.
fn is_place(text: &str) -> bool {
    const ENDINGS: [&str; 7] = [".json", ".pem", ".key", ".txt", ".p12", ".yml", ".yaml"];
    let starts_as_one = ["/", "./", "../", "~/", "arn:", "pk_", "ssh-"].iter().any(|start| text.starts_with(start));
    let is_scheme =
        |scheme: &str| scheme.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'+' | b'-' | b':'));
    text.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme))
        || (starts_as_one && (values::is_location(text.as_bytes()) || std::path::Path::new(text).exists()))
        || ENDINGS.iter().any(|ending| text.ends_with(ending))
}

/// The name and the written value of `NAME=value`, `name: value`, `"name" = value` or `//host/:_authToken=value`.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let line = line.strip_prefix("export ").unwrap_or(line);
    let colon = line.find(": ").or_else(|| line.strip_suffix(':').map(str::len));
    let (left, right) = line.split_at([line.find('='), colon].into_iter().flatten().min()?);
    let name = left.trim().trim_matches(['"', '\'']).rsplit([':', '/']).next()?;
    let is_name = !name.is_empty() && name.bytes().all(|byte| looks::is_word(byte) || byte == b'.');
    // What ends in padding is a token.
    let is_padding = right.bytes().all(|byte| byte == b'=') && looks::is_opaque(left.as_bytes());
    (is_name && !is_padding && !left.contains("://")).then(|| (name, right[1..].trim()))
}

/// What programs take a written value for. They differ on escapes and comments.
fn readings(written: &str) -> Vec<String> {
    let is_tripled = written.starts_with("\"\"\"") || written.starts_with("'''");
    let written = if is_tripled { &written[2..] } else { written };
    let mut all = match written.chars().next() {
        Some(quote @ ('"' | '\'' | '`')) => {
            let (body, mut is_escaped) = (&written[1..], false);
            let closes = |c: char| {
                !std::mem::replace(&mut is_escaped, false) && {
                    is_escaped = c == '\\' && quote == '"';
                    c == quote
                }
            };
            let inside = &body[..body.find(closes).unwrap_or(body.len())];
            let unescaped = inside.contains('\\').then(|| serde_json::from_str(&format!("\"{inside}\"")).ok());
            let unescaped = unescaped.map(|json| json.unwrap_or_else(|| inside.replace('\\', "")));
            Vec::from_iter([inside.to_owned()].into_iter().chain(unescaped))
        }
        _ => [" #", "#"].map(|comment| written.split(comment).next().unwrap_or_default().trim().to_owned()).into(),
    };
    all.extend(all.first().filter(|_| !written.starts_with('\'')).and_then(|first| without_variables(first)));
    all.dedup();
    all
}

/// What is left where a shell, Compose or dotenv-expand takes a `$` within a value for a variable that is not set.
fn without_variables(text: &str) -> Option<String> {
    let (start, rest) = text.split_once('$').filter(|(start, _)| !start.is_empty())?;
    let after_name = |part: &str| match part.as_bytes() {
        [b'0'..=b'9', ..] => part[1..].to_owned(),
        [first, ..] if first.is_ascii_alphabetic() || *first == b'_' => {
            part.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').to_owned()
        }
        _ => format!("${part}"),
    };
    // A short rest could be any text.
    Some(rest.split('$').map(after_name).fold(start.to_owned(), |left, part| left + &part)).filter(|it| it.len() >= 12)
}
