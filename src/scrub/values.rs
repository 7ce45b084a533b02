//! Where a value ends, and whether it is a secret rather than a reference, a placeholder, a type or a word.

use std::ops::Range;

use super::{
    looks::{self, contains, has_letter_and_digit, is_among, is_random, run, window},
    names::{self, Holds},
};

/// How much of a value is read before it is judged.
const JUDGED: usize = 128;

/// How a value is joined to its name, which says how sure it is to be data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// `NAME=value`, `--name=value`, a query parameter or an XML element.
    Literal,
    /// `name=value`, which may be a keyword argument.
    Tight,
    /// `name: value`, which may be a type or a sentence.
    Colon,
    /// `name = value`, which is a variable unless it stands out.
    Code,
    /// "name is value"
    Sentence,
    /// Only side by side.
    Prose,
}

pub struct Value {
    /// Without quotes. An unquoted value is cut at `JUDGED` bytes.
    pub range: Range<usize>,
    is_quoted: bool,
    /// What ends it, besides spaces and quotes.
    is_end: fn(u8) -> bool,
}

#[rustfmt::skip]
const PLAIN_WORDS: &[&str] = &[
    "true", "false", "null", "none", "nil", "undefined", "empty", "blank", "yes", "no", "on", "off", "required", "optional",
    "string", "str", "text", "bytes", "boolean", "bool", "number", "integer", "object", "unknown", "any", "value", "input",
    "hidden", "masked", "omitted", "removed", "encrypted", "hashed", "enabled", "disabled", "default", "auto", "prompt",
    "stdin", "ask", "env", "invalid", "incorrect", "missing", "expired", "wrong", "reset", "unset", "include", "omit",
    "inherit", "same-origin", "n/a", "tbd", "todo", "foo", "bar", "test", "nullable", "generated", "unchanged",
];
/// The logins that local services come with, which guard nothing.
#[rustfmt::skip]
const STOCK_LOGINS: &[&str] = &[
    "postgres", "postgresql", "mysql", "mariadb", "mongo", "mongodb", "redis", "rabbitmq", "minio", "minioadmin", "elastic",
    "neo4j", "keycloak", "airflow", "docker", "root", "admin", "guest", "user", "demo", "local", "dev", "development",
];
/// "Password" in ASCII in other languages, as a label gives it.
#[rustfmt::skip]
const LABELS: &[&str] = &[
    "wachtwoord", "contrasena", "clave", "parola", "heslo", "geslo", "salasana", "adgangskode", "kodeord", "passord", "lozinka",
    "parool", "contrasenya", "pasahitza", "palavra-passe", "sandi", "nenosiri", "wagwoord", "cyfrinair",
];
#[rustfmt::skip]
const PLACEHOLDER_PARTS: &[&str] = &[
    "your", "here", "example", "sample", "placeholder", "redacted", "changeme", "change", "changeit", "replace", "replaceme",
    "insert", "paste", "enter", "dummy", "fake", "mock", "todo", "fixme", "xxx", "xxxx", "yourpassword", "filtered",
];
/// The first letters in names of algorithms, encodings and amounts, which mix letters and digits as passwords do.
#[rustfmt::skip]
const TECHNICAL_PARTS: &[&str] = &[
    "sha", "md", "argon", "pbkdf", "bcrypt", "scrypt", "aes", "rsa", "ed", "hs", "rs", "es", "base", "utf", "oauth", "pkcs",
    "bit", "bits", "byte", "bytes", "char", "chars", "character", "characters", "digit", "uint", "int", "varchar", "v", "x",
    "day", "days", "cve", "rfc", "tls", "ipv", "http", "scram", "hmac", "min", "ms",
];
#[rustfmt::skip]
const SENTENCE_WORDS: &[&str] = &[
    "the", "a", "an", "is", "are", "be", "must", "not", "to", "of", "for", "or", "and", "in", "with", "from", "see", "too",
    "at", "if", "no",
];

/// The value that starts at `start`, quoted or not.
pub fn at(text: &[u8], start: usize) -> Value {
    let (open, quote) = match text[start..] {
        [b'\\', b'"', ..] => (start + 2, b'"'),
        [b'"', b'"', b'"', ..] => (start + 3, b'"'),
        [quote @ (b'"' | b'\'' | b'`'), ..] => (start + 1, quote),
        _ => return up_to(text, start, |_| false),
    };
    let is_escaped = text[start] == b'\\';
    let mut close = open;
    while text.get(close).is_some_and(|byte| *byte != quote && *byte != b'\n') {
        close += if text[close] == b'\\' && !is_escaped { 2 } else { 1 };
    }
    if text.get(close) != Some(&quote) {
        return up_to(text, open, |_| false);
    }
    let close = if is_escaped && close > open { close - 1 } else { close };
    // Backticks mark code in prose more often than they quote a string.
    Value { range: open..close, is_quoted: quote != b'`', is_end: |_| true }
}

/// The unquoted value that starts at `start`.
pub fn up_to(text: &[u8], start: usize, is_end: fn(u8) -> bool) -> Value {
    Value { range: start..start + unquoted_length(window(text, start, JUDGED), is_end), is_quoted: false, is_end }
}

fn unquoted_length(text: &[u8], is_end: fn(u8) -> bool) -> usize {
    let starts_field = |rest: &[u8]| {
        let name = run(window(rest, 0, 32), |byte| byte.is_ascii_alphabetic() || byte == b'_' || byte == b' ');
        name >= 2 && rest.get(name) == Some(&b'=')
    };
    let ends_at = |index: &usize| match text[*index..] {
        [..=b' ' | b'"' | b'\'' | b'`', ..]
        | [b'\\', b'n' | b'r' | b'"', ..]
        | [b'<', b'/', ..]
        | [b']', b']', b'>', ..] => true,
        // Punctuation outside ASCII: dashes, curly quotes and the marks of Chinese and Japanese.
        [0xe2 | 0xe3, 0x80, ..] | [0xef, 0xbc, ..] => !text[*index..].starts_with("…".as_bytes()),
        [b';' | b'&' | b',', ref rest @ ..] if starts_field(rest) => true,
        _ => is_end(text[*index]),
    };
    let length = (0..text.len()).find(ends_at).unwrap_or(text.len());
    let is_cut_short = text[..length].ends_with(b"...");
    length - if is_cut_short { 0 } else { looks::run_back(&text[..length], |byte| b".,;:)]}\\".contains(&byte)) }
}

impl Value {
    /// The range of all of it, however long.
    pub fn whole(&self, text: &[u8]) -> Range<usize> {
        let Range { start, end } = self.range;
        start..end.max(start + unquoted_length(&text[start..], self.is_end))
    }

    pub fn is_secret(&self, text: &[u8], holds: Holds, link: Link) -> bool {
        let value = window(&text[self.range.clone()], 0, JUDGED);
        let is_text = holds == Holds::Password && is_label(value, self.is_quoted && link == Link::Colon);
        if value.len() < 4 || is_text || is_version(value) || is_among(value, STOCK_LOGINS) {
            return false;
        }
        let is_literal = link == Link::Literal || (self.is_quoted && link != Link::Prose);
        let is_spaced = value.contains(&b' ');
        let fits = match holds {
            Holds::Password if is_spaced => is_literal && is_passphrase(value),
            Holds::Password if is_literal => !is_name(value) && !is_among(value, PLAIN_WORDS),
            Holds::Password => stands_out(value, link) || self.is_lone_word(text, link),
            Holds::Key if is_spaced => is_literal && is_seed_phrase(value),
            _ if is_spaced => false,
            Holds::Token => is_token(value, link, is_literal),
            Holds::Key | Holds::Cookies => is_key(value),
            Holds::Anything => value.len() >= 20 && looks::is_opaque(value) && link != Link::Prose,
        };
        let is_next_setting = link == Link::Prose && is_assignment(value);
        fits && !is_next_setting && !is_stand_in(value) && !is_location(value) && (self.is_quoted || !is_code(value))
    }

    /// A password of plain letters, where no variable or sentence could stand: `password: swordfish`.
    fn is_lone_word(&self, text: &[u8], link: Link) -> bool {
        let (value, next) = (&text[self.range.clone()], text.get(self.range.end));
        let is_alone = match link {
            Link::Tight => next.is_none_or(u8::is_ascii_whitespace),
            Link::Colon => next.is_none_or(|byte| matches!(byte, b'\n' | b'\r')),
            _ => false,
        };
        let is_plain = value.iter().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || *byte == b'-');
        let is_phrase = is_plain && value.split(|byte| *byte == b'-').count() >= 4 && link == Link::Sentence;
        let is_letters = is_plain || (link == Link::Tight && looks::oddness(value) >= 30);
        let is_word = is_alone && is_letters && value.len() >= 6 && !is_among(value, PLAIN_WORDS);
        (is_word || is_phrase) && !is_name(value) && !is_technical(value)
    }
}

/// Whether what stands in a password's own place, as in `user:password@host`, is one.
pub fn is_login_password(value: &[u8]) -> bool {
    let is_generic = is_among(value, &["password", "pass", "passwd", "pwd", "token", "x-oauth-basic", "x"]);
    let is_variable = is_name(value) && !value.iter().all(u8::is_ascii_lowercase);
    !value.is_empty() && !is_generic && !is_variable && !is_stand_in(value)
}

/// Words for people to read, as in a translation. Where it may be a message's text, any capitalised word is.
fn is_label(value: &[u8], may_be_message: bool) -> bool {
    let is_prose = |c: char| c.is_alphabetic() || !c.is_ascii() || " -:'?!.".contains(c);
    let is_capitalised = value.split_first().is_some_and(|(first, rest)| {
        first.is_ascii_uppercase() && rest.iter().all(u8::is_ascii_lowercase) && !is_random(value)
    });
    is_among(value, LABELS)
        || (may_be_message && is_capitalised)
        || (!value.is_ascii() && String::from_utf8_lossy(value).chars().all(is_prose))
}

/// `7.5.4` or `^1.2.0-rc.1`: what a package with a secret's name is set to.
fn is_version(value: &[u8]) -> bool {
    let value = &value[run(value, |byte| b"^~<>=v ".contains(&byte))..];
    let (number, rest) = value.split_at(run(value, |byte| byte.is_ascii_digit() || b".*x".contains(&byte)));
    let mut parts = number.split(|byte| *byte == b'.');
    (2..=4).contains(&parts.clone().count())
        && parts.all(|part| (1..=4).contains(&part.len()))
        && (rest.is_empty() || (b"-+, ".contains(&rest[0]) && rest.len() <= 16))
}

/// A placeholder, or a reference to a variable.
pub fn is_stand_in(value: &[u8]) -> bool {
    let value = window(value, 0, JUDGED);
    let is_wordy = !is_random(value);
    let is_variable = match value {
        [b'$', b'{' | b'(', ..] | [b'{', b'{', ..] | [b'#' | b'%', b'{' | b'(', ..] | [b'%', b's' | b'v'] => true,
        [b'$' | b'%', name @ ..] => {
            let is_shouted = !name.iter().any(u8::is_ascii_lowercase);
            name.iter().all(|byte| looks::is_word(*byte) || b"%:.>$".contains(byte))
                && (is_wordy || is_shouted || name.len() < 8)
        }
        [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] => true,
        [b'[' | b'(', b'#' | b'@' | b'`', ..] => true,
        [b'<' | b'{' | b'[' | b'(', ..] => is_wordy || value.len() < 10,
        _ => false,
    };
    is_variable
        || looks::is_blanked(value)
        || ["${", "{{", "...", "…", "•", "****"].iter().any(|mark| contains(value, mark))
        || (is_wordy && looks::parts(value).any(|part| is_among(part, PLACEHOLDER_PARTS)))
}

/// A path, a web or wallet address, a digest or a public key: something that is not itself the secret.
pub fn is_location(value: &[u8]) -> bool {
    #[rustfmt::skip]
    const STARTS: &[&str] = &[
        "./", "../", "~/", "arn:", "urn:", "vault:", "env:", "file:", "ENC[", "ENC(", "sha256", "SHA256:", "sha512", "sha384",
        "md5:", "$2a$", "$2b$", "$2y$", "$argon2", "$6$", "$5$", "pbkdf2", "pk_", "ssh-", "AAAAC3Nza", "AAAAB3Nza", "age1", "-----",
    ];
    let has_extension = matches!(value.rsplit(|byte| *byte == b'.').next(), Some(last) if (2..=4).contains(&last.len())
        && last.len() < value.len() && last.iter().all(u8::is_ascii_lowercase));
    let is_path = (value.contains(&b'/') || value.contains(&b'\\'))
        && value.split(|byte| b"/\\".contains(byte)).any(is_directory);
    STARTS.iter().any(|start| value.starts_with(start.as_bytes()))
        || contains(value, "://")
        || (value.len() == 42 && value.starts_with(b"0x"))
        || (!looks::is_opaque(value) && (has_extension || is_path))
}

fn is_directory(part: &[u8]) -> bool {
    part.len() >= 3 && !part.iter().any(u8::is_ascii_digit) && !is_random(part)
}

/// An unquoted expression: a call, an index, a member or a generic type.
fn is_code(value: &[u8]) -> bool {
    let expression = &value[run(value, |byte| b"&*!@:(".contains(&byte))..];
    let name = run(expression, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    match expression[name..] {
        [b'(' | b'[' | b'<' | b'{', ..]
        | [b':', b':', ..]
        | [b'-', b'>', ..]
        | [b'!', b'(', ..]
        | [b')', b'.' | b')' | b',' | b';', ..]
        | [b'?' | b'!', b'.', ..] => !looks::is_opaque(value) || (name >= 4 && !is_random(&expression[..name])),
        [b'.', next, ..] => (next.is_ascii_alphabetic() || next == b'_') && !is_random(value),
        _ => false,
    }
}

/// `port=5432`, which has a name of its own.
fn is_assignment(value: &[u8]) -> bool {
    let name = run(value, |byte| byte.is_ascii_lowercase() || byte == b'_');
    name >= 2 && matches!(value[name..], [b'=', next, ..] if next != b'=')
}

/// The name of a secret, such as `db_password` or `API_TOKEN`.
fn is_name(value: &[u8]) -> bool {
    let is_shouted = value.contains(&b'_') && !value.iter().any(u8::is_ascii_lowercase);
    let is_identifier = value.iter().all(|byte| byte.is_ascii_alphabetic() || b"_-.:".contains(byte));
    is_identifier && (is_shouted || looks::parts(value).any(names::is_keyword))
}

fn is_technical(value: &[u8]) -> bool {
    let mut parts = looks::parts(value);
    if is_among(value, &["b64enc", "b64dec", "b64encode", "b64decode"]) {
        return true;
    }
    let Some(first) = parts.next().filter(|first| is_among(first, TECHNICAL_PARTS)) else { return false };
    !looks::is_opaque(value) && parts.count() <= if first.len() <= 2 { 0 } else { 3 }
}

fn is_passphrase(value: &[u8]) -> bool {
    let is_common = |word| is_among(word, SENTENCE_WORDS) || names::is_keyword(word);
    let is_message = value[0].is_ascii_uppercase() && !value.iter().any(u8::is_ascii_digit);
    value.is_ascii()
        && value.split(|byte| *byte == b' ').count() >= 3
        && !is_message
        && !looks::parts(value).any(is_common)
}

fn is_seed_phrase(value: &[u8]) -> bool {
    let is_seed = |word: &[u8]| word.iter().all(u8::is_ascii_lowercase) && !is_among(word, SENTENCE_WORDS);
    let words = value.split(|byte| *byte == b' ');
    words.clone().count() >= 12 && words.take(12).all(is_seed)
}

/// Whether an unquoted password could not be a word or a variable.
fn stands_out(value: &[u8], link: Link) -> bool {
    let has_symbol = value.iter().skip(1).rev().skip(1).any(|byte| b"!@#$%^&*+".contains(byte));
    let is_mixed = has_letter_and_digit(value) || (has_symbol && value.iter().any(u8::is_ascii_alphabetic));
    let is_identifier = value.iter().all(|byte| looks::is_word(*byte));
    let has_keyword = looks::parts(value).any(names::is_keyword);
    let is_numbered_name = is_identifier
        && (has_keyword || value.contains(&b'_'))
        && looks::oddness(value) < 40
        && value.iter().filter(|byte| byte.is_ascii_digit()).count() < 3;
    let is_revision = link == Link::Prose && looks::is_hex(value) && (value.len() <= 12 || value.len() == 40);
    let is_made_up = value.len() >= 6 && is_mixed && !is_numbered_name && !is_revision && !is_technical(value);
    let capitals = value.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let is_camel_case = is_identifier && looks::parts(value).all(|part| part.len() >= 3);
    let is_letters = value.len() >= 10 && (3..value.len() - 1).contains(&capitals) && is_random(value);
    is_made_up || (is_letters && !has_keyword && !(is_camel_case && link == Link::Prose))
}

fn is_token(value: &[u8], link: Link, is_literal: bool) -> bool {
    let is_loose = matches!(link, Link::Prose | Link::Sentence);
    let is_mixed = has_letter_and_digit(value) && !is_technical(value);
    let is_generated = match value.len() {
        16.. => looks::oddness(value) >= if is_mixed { 35 } else { 45 } || has_random_part(value),
        12.. => is_mixed && is_random(value) && !(is_loose && looks::is_hex(value)),
        8.. => is_mixed && is_random(value) && !is_loose && (is_literal || link != Link::Code),
        _ => false,
    };
    let is_one_piece = !value.iter().any(|byte| b"_-./:".contains(byte));
    let is_made_up = value.len() >= 8 && is_one_piece && (is_literal || link == Link::Tight) && stands_out(value, link);
    let is_number = value.len() >= 16 && !is_loose && value.iter().all(u8::is_ascii_digit);
    let digits = value.iter().filter(|byte| byte.is_ascii_digit()).count();
    let is_chosen = if is_one_piece { !is_name(value) && !is_among(value, PLAIN_WORDS) } else { digits >= 3 };
    let is_setting = link == Link::Literal && value.len() >= 10 && value[0].is_ascii_alphabetic() && is_chosen;
    is_generated || is_made_up || is_number || is_setting
}

fn is_key(value: &[u8]) -> bool {
    let is_pattern = contains(value, "a-z") || contains(value, "0-9]");
    let is_generated = looks::is_opaque(value) || (looks::is_hex(value) && is_random(value)) || has_random_part(value);
    value.len() >= 20 && is_generated && !is_pattern
}

fn has_random_part(value: &[u8]) -> bool {
    value.split(|byte| !byte.is_ascii_alphanumeric()).any(|part| part.len() >= 20 && is_random(part))
}
