//! Secrets that show by their own shape: a known format, a JWT, or a vendor's prefix before random text.

use std::ops::Range;

use super::{
    Secret,
    formats::{Format, PREFIXED, UNPREFIXED, is_of_class},
    looks::{self, is_among, run, window},
    nearby,
};

/// No format is shorter.
const SHORTEST: usize = 16;

/// Bit `second` of entry `first` is set when a prefixed shape starts with those two bytes.
static OPENINGS: [u128; 128] = {
    let (mut openings, mut row) = ([0; 128], 0);
    while row < PREFIXED.len() {
        let mut shapes = PREFIXED[row].1;
        while let [shape, rest @ ..] = shapes {
            openings[shape.as_bytes()[0] as usize] |= 1 << shape.as_bytes()[1];
            shapes = rest;
        }
        row += 1;
    }
    openings
};

#[rustfmt::skip]
const SECRET_PREFIXES: &[&str] = &[
    "sk", "ak", "key", "api", "apikey", "pat", "tok", "tkn", "token", "secret", "sec", "priv", "private", "live", "pw",
    "signkey", "authkey", "auth",
];
/// What stands before random text that is an id, a digest or public.
#[rustfmt::skip]
const HARMLESS_PREFIXES: &[&str] = &[
    "sha", "md", "blake", "hash", "digest", "integrity", "nonce", "etag", "cache", "build", "chunk", "id", "pk", "pub",
    "public", "publishable", "phc", "msg", "req", "request", "resp", "toolu", "srvtoolu", "call", "chatcmpl", "cmpl",
    "run", "thread", "file", "batch", "msgbatch", "trace", "span", "cs", "evt", "dpl", "prj", "cursor", "page",
    "verification", "idempotency", "diff", "rs", "fc", "ws", "conv", "rev", "ref", "git", "tmp", "temp", "img", "blob", "job",
    "task", "tx", "txn", "uid", "uuid", "guid", "user", "org", "doc", "node", "item", "src", "lib", "log", "obj", "pkg",
];
/// What vendors put in a prefix to tell their keys apart.
const STAGES: &[&str] = &["prod", "production", "test", "sandbox", "dev", "stg", "staging"];

/// The stretches without a space in which a token has room. Most of code and prose is passed over unread.
pub fn long_enough(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        while let Some(space) = text.get(start..start + SHORTEST)?.iter().rposition(|byte| *byte <= b' ') {
            start += space + 1;
        }
        let stretch = start..start + run(&text[start..], |byte| byte > b' ');
        start = stretch.end;
        Some(stretch)
    })
}

/// Adds the tokens that start in `word`, and returns where to go on.
pub fn find(text: &[u8], word: Range<usize>, found: &mut Vec<Secret>) -> usize {
    if run(window(text, word.start, SHORTEST), |byte| byte > b' ') < SHORTEST {
        return word.end;
    }
    let mut start = word.start;
    while start < word.end {
        let rest = &text[start..];
        let is_first = start == word.start;
        let mut token = prefixed(rest, is_first).filter(|_| !is_slug(text, start));
        if token.is_none() && rest.starts_with(b"eyJ") {
            let length = run(rest, |byte| looks::is_word(byte) || byte == b'.');
            if !is_jwt(&rest[..length]) {
                return start + length;
            }
            token = Some(("JWT", without_full_stop(&rest[..length])));
        }
        if token.is_none() && is_first {
            token = unprefixed(rest, word.len()).or_else(|| unlisted(text, word.clone()));
        }
        match token {
            Some((kind, length)) => {
                found.push(Secret { kind, range: start..start + length });
                start += length;
                found.extend(if kind == "AWS-KEY" { aws_secret_after(text, start) } else { None });
            }
            None => start += run(rest, |byte| byte.is_ascii_alphanumeric()) + 1,
        }
    }
    start.max(word.end + 1) - 1
}

/// In a URL's path, a short word and a dash before an id is a page's name, as in `/API-ID` and `/ico-HASH`.
fn is_slug(text: &[u8], start: usize) -> bool {
    let (word, rest) = text[start..].split_at(run(window(text, start, 4), |byte| byte.is_ascii_alphabetic()));
    let before = looks::line_before(text, start, 256);
    let path = &before[before.len() - looks::run_back(before, |byte| looks::is_word(byte) || b"/.%".contains(&byte))..];
    word.len() <= 3 && word != b"sk" && rest.starts_with(b"-") && path.starts_with(b"//") && path[2..].contains(&b'/')
}

fn prefixed(text: &[u8], starts_word: bool) -> Option<(&'static str, usize)> {
    let [first @ 0..128, second @ 0..128, ..] = *text else { return None };
    if OPENINGS[usize::from(first)] >> second & 1 == 0 {
        return None;
    }
    // Inside a word, a short prefix is a coincidence: `disk-sk-...`, or base64.
    let could_fit = |shape: &[u8]| shape[0] == first && (starts_word || !shape[..4].contains(&b'{'));
    first_fit(PREFIXED, text, could_fit)
}

fn unprefixed(text: &[u8], word_length: usize) -> Option<(&'static str, usize)> {
    let could_fit = word_length >= 14 || window(text, 0, 6).iter().any(u8::is_ascii_digit) || !looks::is_word(text[0]);
    let is_base64 = matches!(text.get(word_length), Some(b'+' | b'/'));
    if could_fit || is_base64 { first_fit(UNPREFIXED, text, |_| true) } else { None }
}

fn first_fit(formats: &[Format], text: &[u8], could_fit: impl Fn(&[u8]) -> bool) -> Option<(&'static str, usize)> {
    for (kind, shapes) in formats {
        for shape in shapes.iter().map(|shape| shape.as_bytes()) {
            if could_fit(shape)
                && let Some(length) = fit(shape, text)
            {
                return Some((kind, length));
            }
        }
    }
    None
}

/// The length of the token of this shape at the start of `text`, unless it is a placeholder or made of words.
fn fit(mut shape: &[u8], text: &[u8]) -> Option<usize> {
    let (mut length, mut body_start, mut open_class) = (0, None, None);
    while let Some((&expected, rest)) = shape.split_first() {
        if expected != b'{' {
            (text.get(length) == Some(&expected)).then_some(())?;
            (length, shape) = (length + 1, rest);
            continue;
        }
        let (piece, rest) = rest.split_at(run(rest, |byte| byte != b'}'));
        let (class, (least, bound)) = (piece[0], number(&piece[1..]));
        let most = bound.strip_prefix(b"-").map_or(least, |most| number(most).0);
        let taken = run(window(text, length, most), |byte| is_of_class(class, byte));
        (taken >= least).then_some(())?;
        body_start.get_or_insert(length);
        open_class = (bound == b"+").then_some(class);
        (length, shape) = (length + taken, &rest[1..]);
    }
    let continues = |byte| open_class.map_or(u8::is_ascii_alphanumeric(&byte), |class| is_of_class(class, byte));
    let seen = length + run(window(text, length, 64), continues);
    if (seen > length && open_class.is_none()) || !is_real(&text[body_start?..seen]) {
        return None;
    }
    Some(without_full_stop(&text[..seen + run(&text[seen..], continues)]))
}

fn number(text: &[u8]) -> (usize, &[u8]) {
    let (digits, rest) = text.split_at(run(text, |byte| byte.is_ascii_digit()));
    (digits.iter().fold(0, |number, digit| 10 * number + usize::from(digit - b'0')), rest)
}

fn is_real(body: &[u8]) -> bool {
    let digits = body.iter().filter(|byte| byte.is_ascii_digit()).count();
    let longest_part = body.split(|byte| !byte.is_ascii_alphanumeric()).map(<[u8]>::len).max().unwrap_or(0);
    let is_slug = longest_part < 12 && !body.iter().any(u8::is_ascii_uppercase);
    let is_capitals = body.iter().all(|byte| is_of_class(b'U', *byte));
    let least_oddness = if is_slug {
        50
    } else if is_capitals {
        10
    } else {
        30
    };
    let is_random = looks::oddness(body) >= least_oddness || 2 * digits > body.len();
    is_random && !looks::is_blanked(body)
}

fn without_full_stop(token: &[u8]) -> usize {
    token.len() - looks::run_back(token, |byte| byte == b'.')
}

fn is_jwt(token: &[u8]) -> bool {
    let parts: Vec<_> = token.splitn(3, |byte| *byte == b'.').collect();
    matches!(parts[..], [header, _, rest] if header.len() >= 10 && rest.len() >= 3 && !rest.starts_with(b"."))
        && !looks::is_blanked(parts[2])
}

/// A token of a vendor that is not in the table: a prefix, and random text that is too long for an id or that the prefix
/// or the sentence calls a secret.
fn unlisted(text: &[u8], word: Range<usize>) -> Option<(&'static str, usize)> {
    let is_dotted = word.len() <= 6 && text.get(word.end) == Some(&b'.');
    let end = word.end + if is_dotted { 1 + run(window(text, word.end + 1, 512), looks::is_word) } else { 0 };
    let token = &text[word.start..end];
    if token.len() < 20 || token.len() > 512 || looks::is_blanked(token) {
        return None;
    }
    let is_prefix = |part: &&[u8]| {
        (1..=12).contains(&part.len()) && part[0].is_ascii_alphabetic() && looks::parts(part).nth(1).is_none()
            || part.len() <= 5 && !part.is_empty() && !part.iter().any(u8::is_ascii_uppercase)
    };
    let prefixes = token.split(|byte| matches!(byte, b'_' | b'-' | b'.')).take(4).take_while(is_prefix);
    let (prefix, body) = token.split_at_checked(prefixes.map(|part| part.len() + 1).sum())?;
    let prefix_has = |list| looks::parts(prefix).any(|part| is_among(part, list));
    let is_in_path = matches!(text[..word.start], [.., b'/' | b'+' | b'#'] | [.., b'a'..=b'z', b'.'])
        || matches!(text[end..], [b'/' | b'+' | b'(', ..] | [b'.', b'a'..=b'z', ..]);
    let is_unbroken = body.iter().all(u8::is_ascii_alphanumeric);
    let is_secret = if is_in_path || body.len() < 20 || prefix_has(HARMLESS_PREFIXES) {
        false
    } else if looks::is_opaque(body) {
        // Random text has a dash or an underscore near its start now and then, but seldom after small letters alone.
        let letters = run(prefix, |byte| byte.is_ascii_lowercase());
        let is_name = if is_unbroken {
            letters >= 2 || run(prefix, |byte| byte.is_ascii_alphabetic()) >= 3
        } else {
            letters >= if prefix.ends_with(b"_") { 2 } else { 4 }
        };
        let is_branded = is_name && body.len() >= 30;
        let is_digest = matches!(text[..word.start], [.., b'0'..=b'9', b':']);
        let is_named = prefix_has(SECRET_PREFIXES) || prefix_has(STAGES);
        (body.len() >= 40 || !looks::is_words(body))
            && (is_branded || is_named || (!is_digest && nearby::is_called_secret(text, word.start..end)))
    } else {
        // In one letter case, as hashes are. Builds and services are often named after a commit or a digest.
        let is_revision =
            prefix.ends_with(b"-") && (body.len() == 40 || (body.len() == 64 && !prefix_has(SECRET_PREFIXES)));
        let is_abbreviation = (2..=4).contains(&run(prefix, |byte| byte.is_ascii_alphabetic()));
        let is_branded = is_abbreviation && (body.len() >= 40 || !looks::is_hex(body));
        let is_staged = prefix_has(STAGES) && looks::parts(prefix).count() > 1 && prefix.ends_with(b"_");
        let is_long = body.len() >= 32 && is_unbroken && looks::is_random(body);
        is_long && !is_revision && (is_branded || is_staged || prefix_has(SECRET_PREFIXES))
    };
    is_secret.then_some((super::UNBRANDED, token.len()))
}

/// An AWS secret key has no prefix, but often follows its id, as in the console's CSV file.
fn aws_secret_after(text: &[u8], end: usize) -> Option<Secret> {
    let start = end + run(window(text, end, 8), |byte| !byte.is_ascii_alphanumeric() && byte != b'+' && byte != b'/');
    let length = run(window(text, start, 41), looks::is_base64);
    (length == 40 && looks::is_opaque(&text[start..start + 40])).then(|| Secret::unbranded(start..start + 40))
}
