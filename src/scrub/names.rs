//! What a name says about the value beside it.

use std::ops::Range;

use super::looks::{self, is_among};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// Something that a person may have made up.
    Password,
    /// Something generated.
    Token,
    /// Perhaps a secret: only a long random value counts.
    Key,
    /// Probably not a secret: only a long random value that is no hash or UUID counts.
    Anything,
    Cookies,
}

#[rustfmt::skip]
const SECRET_KEYS: &[&str] = &[
    "api", "access", "secret", "private", "priv", "auth", "app", "application", "account", "master", "signing", "sign",
    "encryption", "license", "licence", "client", "consumer", "subscription", "admin", "service", "shared", "session",
    "hmac", "aes", "jwt", "deploy", "write", "role", "functions", "integration", "routing", "preshared", "unseal",
];
/// Words after which "pass" is short for "password".
#[rustfmt::skip]
const LOGINS: &[&str] = &[
    "db", "smtp", "mail", "email", "user", "admin", "root", "auth", "redis", "mysql", "ssh", "ftp", "proxy", "become", "sudo",
    "vault", "key", "store", "wifi", "passin", "passout",
];
/// Words that make the key or token after them an ordinary id.
#[rustfmt::skip]
const HARMLESS_BEFORE: &[&str] = &[
    "public", "pub", "publishable", "site", "cache", "primary", "foreign", "partition", "sort", "row", "object", "s",
    "idempotency", "dedup", "lookup", "host", "gpg", "pgp", "kms", "restore", "project", "issue", "page", "next",
    "continuation", "pagination", "cursor", "sync", "resume", "cancellation", "lock", "unique", "hash", "file", "fencing",
    "recv", "verify",
];
/// Words that leave the meaning of the name before them as it is.
#[rustfmt::skip]
pub const NEUTRAL_AFTER: &[&str] = &[
    "value", "base", "b", "hex", "string", "str", "data", "plain", "raw", "v", "prod", "production", "staging", "dev",
    "test", "live", "old", "new", "confirmation",
];
/// Words that make a name tell about a secret instead of holding one.
#[rustfmt::skip]
const ABOUT_AFTER: &[&str] = &[
    "id", "ids", "name", "file", "path", "dir", "url", "uri", "endpoint", "arn", "ref", "hash", "digest", "sha",
    "checksum", "fingerprint", "type", "version", "prefix", "hint", "pattern", "regex", "chars", "alphabet", "address",
    "header", "field", "label", "commit", "pub", "public",
];

/// "Password" in languages that need more than ASCII, without a first letter that may be a capital.
pub const PASSWORD_ABROAD: &[&str] =
    &["ontraseña", "ароль", "密码", "密碼", "パスワード", "비밀번호", "ật khẩu", "asło"];

/// What the name at `word` holds. The word before it counts too, as in "API key" and `api.key`.
pub fn holds(text: &[u8], word: Range<usize>) -> Option<Holds> {
    let name = &text[word.clone()];
    match name {
        // The private parts of a JSON web key.
        b"d" | b"k" | b"p" | b"q" | b"dp" | b"dq" | b"qi" if text[word.end..].starts_with(b"\":") => {
            return looks::contains(&text[word.start.saturating_sub(2048)..word.start], "\"kty\"")
                .then_some(Holds::Key);
        }
        b"ConvertTo-SecureString" => return Some(Holds::Password),
        _ if name.len() > 80 => return None,
        _ => {}
    }
    let (mut holds, mut previous) = (None, None);
    for part in looks::parts(name) {
        holds = match keyword(part) {
            Some(Holds::Anything | Holds::Cookies) if holds.is_some() => holds,
            Some(meaning) => qualified(meaning, part, previous.or_else(|| part_before(text, word.start)), previous),
            None if holds.is_none() || is_among(part, ABOUT_AFTER) => None,
            None if is_among(part, NEUTRAL_AFTER) => holds,
            None => holds.filter(|holds| *holds != Holds::Anything).map(|_| Holds::Key),
        };
        previous = Some(part);
    }
    holds
}

/// Whether `part` of an identifier is a word for a secret.
pub fn is_keyword(part: &[u8]) -> bool {
    matches!(keyword(part), Some(Holds::Password | Holds::Token | Holds::Key))
}

/// Whether `part` is a word for a password, or for a user and a password together.
pub fn is_login(part: &[u8]) -> bool {
    keyword(part) == Some(Holds::Password) || is_among(part, &["auth", "credential", "credentials", "creds"])
}

fn keyword(part: &[u8]) -> Option<Holds> {
    let mut buffer = [0; 24];
    let lower = buffer.get_mut(..part.len())?;
    lower.copy_from_slice(part);
    lower.make_ascii_lowercase();
    Some(match &*lower {
        [.., b'p', b'a', b's', b's', b'w', b'o', b'r', b'd' | b't'] | [.., b'p', b'a', b's', b's', b'w', b'd'] => {
            Holds::Password
        }
        b"pass" | b"pwd" | b"pw" | b"passphrase" | b"passcode" | b"psk" | b"passe" | b"senha" | b"kennwort" => {
            Holds::Password
        }
        b"requirepass" | b"masterauth" | b"storepass" | b"keypass" | b"sshpass" | b"dbpass" | b"identified" => {
            Holds::Password
        }
        [.., b's', b'e', b'c', b'r', b'e', b't'] | [.., b't', b'o', b'k', b'e', b'n'] => Holds::Token,
        b"apikey" | b"accesskey" | b"secretkey" | b"privatekey" | b"appkey" | b"authkey" | b"masterkey" => Holds::Token,
        b"authorization" | b"bearer" | b"credential" | b"credentials" | b"creds" => Holds::Token,
        b"key" | b"keys" | b"auth" | b"pat" | b"jwt" | b"salt" | b"pepper" | b"secrets" | b"tokens" => Holds::Key,
        b"mnemonic" | b"phrase" | b"phpsessid" | b"jsessionid" | b"sessionid" => Holds::Key,
        b"sig" | b"signature" | b"session" | b"sid" | b"code" | b"basic" | b"appid" => Holds::Anything,
        b"cookie" | b"cookies" => Holds::Cookies,
        _ => return None,
    })
}

/// `before` is the part before the keyword; `joined` is the same if it belongs to the same identifier.
fn qualified(meaning: Holds, part: &[u8], before: Option<&[u8]>, joined: Option<&[u8]>) -> Option<Holds> {
    let follows = |list| before.is_some_and(|before| is_among(before, list));
    Some(match meaning {
        Holds::Password if follows(&["first", "second", "single", "render", "tests"]) && part.len() == 4 => {
            return None;
        }
        Holds::Password if is_among(part, &["pass"]) => {
            let is_login = follows(LOGINS);
            let is_variable = joined.is_some() && part == b"PASS";
            if is_login || is_variable { Holds::Password } else { Holds::Token }
        }
        Holds::Password if is_among(part, &["passe"]) && !follows(&["de"]) => return None,
        Holds::Token | Holds::Key if follows(HARMLESS_BEFORE) && !is_among(part, &["secret"]) => return None,
        Holds::Key if is_among(part, &["key"]) && follows(SECRET_KEYS) => Holds::Token,
        Holds::Key if is_among(part, &["key", "keys"]) && before.is_none() => Holds::Anything,
        Holds::Anything if is_among(part, &["code", "sid"]) && joined.is_some() => return None,
        meaning => meaning,
    })
}

fn part_before(text: &[u8], start: usize) -> Option<&[u8]> {
    let [before @ .., b' ' | b'.'] = looks::line_before(text, start, 32) else { return None };
    looks::parts(&before[before.len() - looks::run_back(before, looks::is_word)..]).last()
}
