//! Secrets with no name of their own: a line of a password file, or a value that looks like a credential and stands
//! near talk of one, as in `smtp.login("bot", "...")`.

use std::ops::Range;

use super::{
    Secret,
    looks::{self, is_among, run},
    names, values,
};

const LENGTHS: Range<usize> = 8..512;

/// Besides the names of secrets, words that a credential comes with.
#[rustfmt::skip]
const LOGIN_WORDS: &[&str] = &[
    "login", "logon", "signin", "sign", "authenticate", "authenticates", "authenticated", "authentication", "oauth",
    "unseal", "unlock", "hmac", "fernet", "encrypt", "decrypt", "cipher", "cipheriv", "refresh", "rotate", "rotated",
    "revoke", "revoked", "leaked", "pdo", "mysqli", "passin", "passout",
];
/// Words that come with a password, but with ids too.
#[rustfmt::skip]
const ACCOUNT_WORDS: &[&str] = &[
    "user", "username", "account", "admin", "root", "log", "connect", "connection", "ssh", "ftp", "lftp", "wifi", "vpn",
    "smbclient", "rabbitmqctl", "rabbitmqadmin",
];
/// Words that say that random text is no secret.
#[rustfmt::skip]
const HARMLESS_WORDS: &[&str] = &[
    "public", "pub", "publishable", "site", "sitekey", "fingerprint", "thumbprint", "id", "ids", "uid", "kid", "cache",
    "idempotency", "page", "cursor", "continuation", "hash", "digest", "checksum", "integrity", "etag", "host", "nonce",
    "challenge", "primary", "partition", "mint", "address", "commit", "trace",
];
/// How hashes start in `.htpasswd` and `/etc/shadow`.
const CRYPTS: &[&str] = &["$apr1$", "$1$", "$2a$", "$2b$", "$2y$", "$5$", "$6$", "$y$", "{SHA}", "{SSHA}"];

pub fn find(text: &[u8], found: &mut Vec<Secret>) {
    let is_edge = |byte: u8| byte <= b' ' || matches!(byte, b'"' | b'\'' | b'`' | b'(' | b')' | b',' | b'|' | 0x80..);
    let mut start = 0;
    while start < text.len() {
        let ends_at = |index: &usize| is_edge(text[*index]) || text[*index..].starts_with(b"\\n");
        let end = (start..text.len()).find(ends_at).unwrap_or(text.len());
        if LENGTHS.contains(&(end - start)) {
            let field = start..end - looks::run_back(&text[start..end], |byte| matches!(byte, b'.' | b';' | b':'));
            found.extend(in_password_file(text, field.clone()).or_else(|| in_talk(text, field)).map(Secret::unbranded));
        }
        start = end + if text.get(end) == Some(&b'\\') { 2 } else { 1 };
    }
}

/// Whether the line calls the random text at `value` a secret.
pub fn is_called_secret(text: &[u8], value: Range<usize>) -> bool {
    says(text, value, |word| names::is_keyword(word) || is_among(word, LOGIN_WORDS))
}

/// The last field of `host:port:database:user:password`, or the hash in `user:hash`.
fn in_password_file(text: &[u8], line: Range<usize>) -> Option<Range<usize>> {
    memchr::memchr(b':', &text[line.clone()])?;
    let fields: Vec<_> = text[line.clone()].splitn(5, |byte| *byte == b':').collect();
    let is_name = |field: &[u8]| {
        field == b"*" || (field.first().is_some_and(u8::is_ascii_alphabetic) && !looks::is_hex(field) || field == b"db")
    };
    match fields[..] {
        [user, hash, ..] if hash.len() >= 24 && CRYPTS.iter().any(|crypt| hash.starts_with(crypt.as_bytes())) => {
            let start = line.start + user.len() + 1;
            (!looks::is_blanked(hash) && !looks::contains(hash, "...")).then(|| start..start + hash.len())
        }
        [host, port, database, user, password] if is_name(database) && is_name(user) => {
            let is_port = port == b"*" || (matches!(port.len(), 4 | 5) && port.iter().all(u8::is_ascii_digit));
            let is_server = is_port && !host.is_empty() && !host.contains(&b'/') && host != b"arn";
            let is_password = password.len() >= 4 && values::is_login_password(password);
            (is_server && is_password).then(|| line.end - password.len()..line.end)
        }
        _ => None,
    }
}

/// The field, or its part after `user:`, if that looks like a credential and the line speaks of one.
fn in_talk(text: &[u8], field: Range<usize>) -> Option<Range<usize>> {
    let range = field.end - looks::run_back(&text[field.clone()], |byte| byte != b':')..field.end;
    let (label, value) = (&text[field.start..range.start], &text[range.clone()]);
    let is_digest = label.iter().any(u8::is_ascii_digit) || label.contains(&b'/');
    let is_secret = if is_made_up(value) {
        let is_login = |word: &[u8]| is_among(word, ACCOUNT_WORDS) || is_among(word, LOGIN_WORDS);
        label.contains(&b'@') || says(text, range.clone(), |word| is_login(word) || names::is_login(word))
    } else if value.len() == 32 && looks::is_hex(value) {
        follows_twilio_account(looks::line_before(text, range.start, 40))
    } else {
        is_generated(value) && !is_digest && is_called_secret(text, range.clone())
    };
    (is_secret && !values::is_stand_in(value) && !values::is_location(value)).then_some(range)
}

/// Twilio's token is plain hex, but often follows the account's id.
fn follows_twilio_account(before: &[u8]) -> bool {
    let before = &before[..before.len() - looks::run_back(before, |byte| !byte.is_ascii_alphanumeric())];
    matches!(before.last_chunk::<34>(), Some([b'A', b'C', id @ ..]) if looks::is_hex(id))
}

/// Has all that a password rule asks for, which names, versions and references to issues do not.
fn is_made_up(value: &[u8]) -> bool {
    let is_symbol = |byte: &u8| b"!@#$%^&*".contains(byte);
    let has = |class: fn(&u8) -> bool| value.iter().any(class);
    let without_number = &value[..value.len() - looks::run_back(value, |byte| byte.is_ascii_digit())];
    (8..=64).contains(&value.len())
        && value[0].is_ascii_alphanumeric()
        && value.iter().all(|byte| byte.is_ascii_alphanumeric() || is_symbol(byte))
        && [is_symbol, u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase].into_iter().all(has)
        && !without_number.ends_with(b"#")
        && !without_number.ends_with(b"@v")
        && !looks::contains(value, "%2")
}

/// Random text with no word before it: `cus_...` and its like are ids.
fn is_generated(value: &[u8]) -> bool {
    let value = &value[..value.len() - looks::run_back(value, |byte| byte == b'=')];
    let unbroken = run(value, |byte| byte.is_ascii_alphanumeric());
    let is_long_enough = value.len() >= if unbroken == value.len() { 14 } else { 32 };
    is_long_enough
        && value.iter().all(|byte| looks::is_word(*byte) || matches!(byte, b'+' | b'/'))
        && !value[..unbroken].iter().all(u8::is_ascii_lowercase)
        && looks::is_opaque(value)
        && !looks::is_words(value)
}

/// Whether a word near `value` is wanted, and none says that the value is harmless.
fn says(text: &[u8], value: Range<usize>, is_wanted: impl Fn(&[u8]) -> bool) -> bool {
    // A sentence may have been wrapped just before the value.
    let above = looks::line_before(text, value.start.saturating_sub(1), 72).trim_ascii_end();
    let is_wrapped = text[..value.start].ends_with(b"\n")
        && above.contains(&b' ')
        && above.last().is_some_and(u8::is_ascii_lowercase);
    let before = if is_wrapped { above } else { looks::line_before(text, value.start, 72) };
    let around = [before, looks::line_after(text, value.end, 48)];
    let words = around.iter().flat_map(|side| side.split(|byte| !byte.is_ascii_alphanumeric()));
    let parts: Vec<_> =
        words.filter(|word| word.len() < 12 || !looks::is_opaque(word)).flat_map(looks::parts).collect();
    parts.iter().any(|part| is_wanted(part)) && !parts.iter().any(|part| is_among(part, HARMLESS_WORDS))
}
