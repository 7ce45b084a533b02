//! Secrets that a name gives away, in any syntax: `NAME=value`, JSON, YAML, XML, code, options, headers and prose.

use std::ops::Range;

use super::{
    Secret,
    looks::{self, is_among, is_blank, run, window},
    names::{self, Holds},
    values::{self, Link},
};

#[rustfmt::skip]
const SCHEMES: &[&str] = &["bearer", "basic", "token", "apikey", "api-key", "key", "bot", "ssws", "oauth", "negotiate", "ntlm", "splunk"];
/// The words that lead from a name to its value in a sentence.
const VERBS: &[&str] = &["is", "was", "to", "be", "by", "now", "remains", "ist", "lautet", "est", "es"];
/// The words that may start a phrase between the two: "the password for staging is".
#[rustfmt::skip]
const PREPOSITIONS: &[&str] = &["for", "of", "on", "in", "to", "has", "will", "should", "we", "i", "set", "changed", "from"];
/// The words that lead from a value to its name: "use ... as the token".
#[rustfmt::skip]
const BEFORE_NAME: &[&str] = &[" as the ", " as your ", " as a ", " as an ", " is the ", " is my ", " is our ", " is your "];

/// What may stand between an operator and a string that is still the value.
#[rustfmt::skip]
const BEFORE_STRING: &[&str] = &[
    "[]byte(", "Buffer.from(", "String::from(", "Some(", "Secret(", "Secret::new(", "SecretStr(", "SecureString(",
    "b", "r", "@", "[",
];

/// Adds the value that belongs to `word`, if that is the name of a secret.
pub fn find(text: &[u8], word: Range<usize>, found: &mut Vec<Secret>) {
    // Neither a part of an ARN nor the user in `//user:password@host` is a name.
    let is_segment = matches!(text[..word.start], [.., b':'] | [.., b':', b'/', b'/'])
        && matches!(text[word.end..], [b':', b'!'..=b'~', ..]);
    if let Some(holds) = names::holds(text, word.clone()).filter(|_| !is_segment) {
        find_value(text, word, holds, found);
    }
}

/// Adds the passwords that are named in another script.
pub fn find_abroad(text: &[u8], found: &mut Vec<Secret>) {
    for name in names::PASSWORD_ABROAD {
        let mut resume = 0;
        for start in memchr::memmem::find_iter(text, name) {
            let before = found.len();
            if start >= resume {
                find_value(text, start..start + name.len(), Holds::Password, found);
            }
            resume = found[before..].last().map_or(resume, |secret| secret.range.end);
        }
    }
}

fn find_value(text: &[u8], word: Range<usize>, mut holds: Holds, found: &mut Vec<Secret>) {
    let name = &text[word.clone()];
    let before = text[..word.start].last().copied();
    let is_parameter = matches!(before, Some(b'?' | b'&')) || text[..word.start].ends_with(b"&amp;");
    let is_signed = is_among(name, &["signature"]) && text.get(word.end) == Some(&b'=');
    if (is_parameter || is_signed) && holds == Holds::Anything {
        holds = Holds::Key;
    }
    for (start, link) in value_starts(text, word.clone()) {
        if holds == Holds::Cookies && cookies(text, start, found) {
            return;
        }
        let is_setting =
            is_parameter || before == Some(b';') || name.is_ascii() && !name.iter().any(u8::is_ascii_lowercase);
        let link = if link == Link::Tight && (is_setting || name[0] == b'-') { Link::Literal } else { link };
        let mut value = values::at(text, start);
        if let Some(start) = after_scheme(text, value.range.start) {
            value = values::at(text, start);
        }
        if is_parameter {
            value = values::up_to(text, value.range.start, |byte| byte == b'&');
        }
        if value.is_secret(text, holds, link) {
            return found.push(Secret::unbranded(value.whole(text)));
        }
    }
    if looks::parts(name).last().is_some_and(|part| is_among(part, &["auth", "creds", "credential", "credentials"]))
        && let Some(password) = after_user(Cursor { text, at: word.end }).map(|start| values::at(text, start))
        && password.is_secret(text, Holds::Password, Link::Prose)
    {
        found.push(Secret::unbranded(password.whole(text)));
    }
}

/// A place in the text just after a name. It never moves far.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Cursor<'a> {
    fn skip(&mut self, class: impl Fn(u8) -> bool) -> &'a [u8] {
        let ahead = window(self.text, self.at, 48);
        let skipped = &ahead[..run(ahead, class)];
        self.at += skipped.len();
        skipped
    }

    fn take(&mut self, choices: &[&str]) -> bool {
        let ahead = |length| window(self.text, self.at, length);
        let taken = choices.iter().find(|choice| ahead(choice.len()).eq_ignore_ascii_case(choice.as_bytes()));
        self.at += taken.map_or(0, |choice| choice.len());
        taken.is_some()
    }

    fn is_at_quote(mut self) -> bool {
        self.take(&["\"", "'", "\\\""])
    }
}

/// Where the value of the name at `word` may start, and how it is linked to the name.
fn value_starts(text: &[u8], word: Range<usize>) -> impl Iterator<Item = (usize, Link)> {
    let after_name = Cursor { text, at: word.end };
    let mut after_quote = after_name;
    after_quote.skip(|byte| matches!(byte, b'"' | b'\'' | b'`' | b'\\' | b']' | b'*'));
    let is_plain_word = !text[word.start + 1..word.end].iter().any(|byte| byte.is_ascii_uppercase() || *byte == b'_');
    let is_keyword = text[word.start] == b'-' || !is_plain_word;
    let is_tag = text[..word.start].ends_with(b"<");
    let is_quoted = after_quote.at > after_name.at;
    let starts = [
        after_operator(after_quote),
        after_type(after_name),
        in_markup(after_quote, is_tag || is_quoted),
        as_argument(after_quote, is_quoted),
        in_value_field(after_quote),
        after_space(after_quote, is_keyword && !is_quoted),
        in_sentence(after_quote),
        after_aside(after_quote),
        before_name(text, word),
    ];
    starts.into_iter().flatten()
}

/// `name = value`, `name: value`, `name => value`, `**name:** value` or `| name | value |`.
fn after_operator(mut cursor: Cursor) -> Option<(usize, Link)> {
    let is_spaced = !cursor.skip(is_blank).is_empty();
    // Appending is assigning.
    if matches!(cursor.text[cursor.at..], [b'.' | b'+', b'=', ..]) {
        cursor.at += 1;
    }
    let operator = cursor.skip(|byte| matches!(byte, b'=' | b':' | b'?' | b'!' | b'|' | b'>'));
    let link = match operator {
        b"=" if !is_spaced && cursor.text.get(cursor.at).is_some_and(|byte| !is_blank(*byte)) => Link::Tight,
        // An empty variable is not continued by the next word.
        b"=" if !is_spaced && !cursor.text[cursor.at..].trim_ascii_start().starts_with(b"\"") => Link::Prose,
        b":" => Link::Colon,
        b"=" | b":=" | b"=>" | b"?=" | b"==" | b"===" | b"!=" | b"!==" | b"||" | b"??" => Link::Code,
        b"|" => Link::Prose,
        [b'=', b'!' | b'?', ..] => return Some((cursor.at - operator.len() + 1, Link::Tight)),
        b"" if cursor.take(&["%3D", "：", "->", "是", "为", "は", "는"]) => Link::Prose,
        _ => return None,
    };
    cursor.take(&["** "]);
    cursor.skip(is_blank);
    let mut next_line = cursor;
    next_line.skip(|byte| matches!(byte, b'|' | b'>' | b'-' | b'(' | b'[' | b'\\'));
    if link != Link::Tight && next_line.take(&["\n", "\r\n"]) {
        next_line.skip(|byte| byte.is_ascii_whitespace());
        if next_line.take(&["```"]) {
            next_line.skip(looks::is_word);
            next_line.skip(|byte| byte.is_ascii_whitespace());
        }
        return Some((next_line.at, Link::Prose));
    }

    let mut prefixed = cursor;
    let is_prefixed = prefixed.take(BEFORE_STRING) && prefixed.is_at_quote();
    Some((if is_prefixed { prefixed.at } else { cursor.at }, link))
}

/// `name: Type = "value"` or `name Type = "value"`.
fn after_type(mut cursor: Cursor) -> Option<(usize, Link)> {
    cursor.take(&[": ", " ", "[]"]).then_some(())?;
    cursor.take(&["&'static "]);
    cursor.skip(|byte| looks::is_word(byte) || b"&<>[]?.".contains(&byte));
    (cursor.take(&[" = "]) && cursor.is_at_quote()).then_some((cursor.at, Link::Code))
}

/// `<name>value`, `<string name="name">value` or `<key>name</key><string>value`.
fn in_markup(mut cursor: Cursor, is_in_tag: bool) -> Option<(usize, Link)> {
    if cursor.take(&["</key>"]) {
        cursor.skip(|byte| byte.is_ascii_whitespace());
        return cursor.take(&["<string>"]).then_some((cursor.at, Link::Literal));
    }
    let attributes = looks::line_after(cursor.text, cursor.at, 80);
    if cursor.text[..cursor.at].last().is_some_and(u8::is_ascii_alphabetic) && attributes.starts_with(b" ") {
        cursor.at += run(attributes, |byte| byte != b'>' && byte != b'/');
    }
    (is_in_tag && cursor.take(&[">"])).then_some(())?;
    let is_on_own_line = cursor.skip(|byte| byte.is_ascii_whitespace()).contains(&b'\n');
    cursor.take(&["<![CDATA["]);
    let line = looks::line_after(cursor.text, cursor.at, 200);
    let next_line = window(cursor.text, cursor.at + line.len(), 48).trim_ascii_start();
    let is_alone = is_on_own_line && next_line.starts_with(b"</") && !line.starts_with(b"<");
    (is_alone || (!is_on_own_line && looks::contains(line, "</"))).then_some((cursor.at, Link::Literal))
}

/// `setName("value")` or `set("name", "value")`. Lists of names look the same, so the value must stand out.
fn as_argument(mut cursor: Cursor, is_quoted: bool) -> Option<(usize, Link)> {
    cursor.take(if is_quoted { &[",", ") or", ") ||", ") ??"] } else { &["("] }).then_some(())?;
    cursor.skip(is_blank);
    cursor.is_at_quote().then_some((cursor.at, Link::Prose))
}

/// `name: NAME` with `value: ...` after it, as in Kubernetes, or `key="name" value="..."`.
fn in_value_field(mut cursor: Cursor) -> Option<(usize, Link)> {
    cursor.skip(|byte| byte.is_ascii_whitespace() || matches!(byte, b',' | b'"' | b'{'));
    cursor.take(&["value", "default"]).then_some(())?;
    cursor.take(&["\""]);
    after_operator(cursor)
}

/// `--name value`, `ENV NAME value`, `Bearer value`, "the name's value" or SQL's `PASSWORD 'value'`.
fn after_space(mut cursor: Cursor, is_keyword: bool) -> Option<(usize, Link)> {
    if cursor.text[..cursor.at].ends_with(b"'") {
        cursor.take(&["s"]);
    }
    let is_spaced = !cursor.skip(is_blank).is_empty();
    is_spaced.then(|| (cursor.at, if is_keyword && cursor.is_at_quote() { Link::Code } else { Link::Prose }))
}

/// "name is value", "name was changed to value" or "name for the staging database: value".
fn in_sentence(mut cursor: Cursor) -> Option<(usize, Link)> {
    let mut start = None;
    for count in 0..7 {
        if cursor.skip(|byte| byte == b' ').is_empty() {
            break;
        }
        let word = cursor.skip(|byte| looks::is_word(byte) || byte == b'@');
        let is_link = cursor.take(&[":**", ":"]) || is_among(word, VERBS);
        if is_link && cursor.text.get(cursor.at) == Some(&b' ') {
            start = Some((cursor.at + 1, Link::Sentence));
        } else if (count == 0 && !is_among(word, PREPOSITIONS) && !is_among(word, names::NEUTRAL_AFTER))
            || !word.iter().all(|byte| !byte.is_ascii_digit())
        {
            break;
        }
    }
    start
}

/// "name (staging): value", "name - value", "name, value" or "name (value)".
fn after_aside(mut cursor: Cursor) -> Option<(usize, Link)> {
    let is_spaced = !cursor.skip(is_blank).is_empty();
    if is_spaced && cursor.take(&["("]) {
        let inside = cursor.at;
        cursor.skip(|byte| byte != b')' && byte != b'\n');
        if !cursor.take(&["): ", ") - ", ") = ", ") is "]) {
            return Some((inside, Link::Prose));
        }
    } else {
        cursor.take(if is_spaced { &["- ", "-- ", "– ", "— ", "→ ", "-> "] } else { &[", "] }).then_some(())?;
    }
    Some((cursor.at, Link::Prose))
}

/// "value is the new name", where the name ends its phrase, unlike in "... is the token fix".
fn before_name(text: &[u8], word: Range<usize>) -> Option<(usize, Link)> {
    let mut after = Cursor { text, at: word.end };
    after.take(&[" "]);
    let next = after.skip(looks::is_word);
    (next.is_empty() || is_among(next, PREPOSITIONS) || is_among(next, &["and", "until", "when", "now"]))
        .then_some(())?;
    let before = looks::line_before(text, word.start, 32);
    let link = BEFORE_NAME.iter().find_map(|link| memchr::memmem::rfind(before, link.as_bytes()))?;
    let end = word.start - before.len() + link;
    Some((end - looks::run_back(looks::line_before(text, end, 128), |byte| !is_blank(byte)), Link::Prose))
}

/// The place of the password in `auth=("user", "password")`, `BasicAuth("user", "password")` or
/// `credentials: user / password`.
fn after_user(mut cursor: Cursor) -> Option<usize> {
    cursor.at = after_operator(cursor).map_or(cursor.at, |(start, _)| start);
    let is_pair = cursor.take(&["(\"", "('"]);
    cursor.skip(|byte| looks::is_word(byte) || byte == b'@' || byte == b'.');
    cursor.take(if is_pair { &["\", ", "', "] } else { &[" / "] }).then_some(cursor.at)
}

/// The place after `Bearer ` and its like.
fn after_scheme(text: &[u8], start: usize) -> Option<usize> {
    let mut cursor = Cursor { text, at: start };
    (is_among(cursor.skip(looks::is_word), SCHEMES) && cursor.take(&[" "])).then_some(cursor.at)
}

/// Adds the generated values in `a=1; b=2`, and says whether there were any.
fn cookies(text: &[u8], start: usize, found: &mut Vec<Secret>) -> bool {
    let (mut cursor, before) = (Cursor { text, at: start }, found.len());
    cursor.take(&["\"", "'"]);
    for _ in 0..32 {
        if cursor.skip(|byte| looks::is_word(byte) || byte == b'.').is_empty() || !cursor.take(&["="]) {
            break;
        }
        let value = values::up_to(text, cursor.at, |byte| byte == b';');
        cursor.at = value.range.end;
        if value.range.len() >= 12 && value.is_secret(text, Holds::Token, Link::Prose) {
            let whole = value.whole(text);
            cursor.at = whole.end;
            found.push(Secret::unbranded(whole));
        }
        cursor.take(&["; ", ";"]);
    }
    found.len() > before
}
