//! What the name beside a value in a secret file, or a variable's name, says about hiding that value.

use crate::scrub::{
    looks::{self, is_among},
    names::{self, Holds},
    values,
};

/// Words of a name whose value is meant to be seen, however random.
#[rustfmt::skip]
const SHOWN_WORDS: &[&str] = &[
    "id", "hash", "sha", "digest", "fingerprint", "version", "certificate", "commit", "model", "address", "price", "sock",
];
/// More such words, for hex digits.
#[rustfmt::skip]
const HEX_ID_WORDS: &[&str] = &[
    "ids", "uuid", "guid", "uid", "oid", "account", "zone", "tenant", "org", "project", "namespace", "database", "workspace",
    "checksum", "sum", "hashes", "md", "etag", "thumbprint", "fp", "serial", "rev", "revision", "ref", "tag", "release",
    "build", "image", "head", "gitsha", "commitid", "clientid",
];
/// Terraform also marks what was merely made from a secret. These last words say who or where.
#[rustfmt::skip]
const PLACE_WORDS: &[&str] = &[
    "user", "username", "name", "region", "zone", "host", "hostname", "endpoint", "domain", "ip", "port", "vpc", "subnet",
    "bucket", "arn", "environment", "stage",
];
const PUBLIC_WORDS: &[&str] = &["public", "pub", "publishable", "anon"];
/// A key with one of these in its name goes to every browser.
const IN_BROWSERS: [&str; 5] = ["NEXT_PUBLIC_", "EXPO_PUBLIC_", "ANON_KEY", "PUBLISHABLE_KEY", "SITE_KEY"];
/// Addresses of these kinds let in whoever knows them.
const SECRET_ADDRESSES: [&str; 6] = ["hook", "rpc", "ping", "heartbeat", "telegram", "notify"];

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Environment,
    File,
    /// A file that a tool fills with ids and hashes, and in which it marks the secrets.
    State,
    Marked,
}

pub struct Label<'a> {
    name: &'a str,
    holds: Option<Holds>,
    pub is_shown: bool,
    last_word: &'a [u8],
    /// In capitals, as in a dotenv file. Other files hold structures, in which `key` means little.
    is_variable: bool,
    is_for_browsers: bool,
}

impl<'a> Label<'a> {
    pub fn of(name: &'a str) -> Label<'a> {
        let bytes = name.as_bytes();
        let (has, last_word) = (|words| looks::parts(bytes).any(|it| is_among(it, words)), looks::parts(bytes).last());
        let last_word = last_word.unwrap_or_default();
        let is_for_browsers = is_among(last_word, &["key"]) && IN_BROWSERS.iter().any(|mark| name.contains(mark));
        // What a hash is made with is no hash.
        let is_ingredient = is_among(last_word, &["salt", "pepper"]);
        let is_shown = is_for_browsers || has(PUBLIC_WORDS) || (has(SHOWN_WORDS) && !is_ingredient);
        let (holds, is_variable) = (names::holds(bytes, 0..bytes.len()), !bytes.iter().any(u8::is_ascii_lowercase));
        Label { name, holds, is_shown, last_word, is_variable, is_for_browsers }
    }

    pub fn is_of_a_place(&self) -> bool {
        self.ends_in(PLACE_WORDS)
    }

    /// After a word for a secret, the last word only says which one it is: `API_KEY_RELEASE`.
    fn ends_in(&self, words: &[&str]) -> bool {
        is_among(self.last_word, words) && !looks::parts(self.name.as_bytes()).any(names::is_keyword)
    }

    pub fn makes_secret(&self, text: &str, source: Source) -> bool {
        let is_in_file = source != Source::Environment;
        let is_named = match self.holds {
            _ if source == Source::Marked => true,
            _ if self.is_for_browsers => false,
            Some(Holds::Password | Holds::Token) => true,
            Some(_) => names::is_keyword(self.last_word) && !self.is_lookup(text, is_in_file),
            None => false,
        };
        // A dotenv file holds mostly secrets, so there only the last word makes an id.
        let may_be_hex_key = || match source {
            _ if self.is_variable => !self.ends_in(HEX_ID_WORDS),
            Source::File => !looks::parts(self.name.as_bytes()).any(|word| is_among(word, HEX_ID_WORDS)),
            _ => false,
        };
        let is_generated = || is_opaque_word(text) || (is_long_hex(text) && may_be_hex_key());
        is_named || (!self.is_shown && (is_in_file || self.holds == Some(Holds::Key)) && is_generated())
    }

    /// Whether a mere `key` is one to look something up by: a stored file's, or outside a dotenv file plain words.
    fn is_lookup(&self, text: &str, is_in_file: bool) -> bool {
        let is_file = self.holds == Some(Holds::Anything) && text.contains('/') && values::is_location(text.as_bytes());
        let is_wordy = text.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-./".contains(&byte))
            && !looks::is_random(text.as_bytes())
            && !looks::parts(text.as_bytes()).any(names::is_keyword);
        is_among(self.last_word, &["key"]) && (is_file || (is_wordy && !(self.is_variable && is_in_file)))
    }

    /// The keys in a URL's path. Ids look the same, so it must be a webhook or its like, or end in `/v2/KEY`.
    pub fn keys_in_path<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        let address = text.split_once("://").and_then(|(_, address)| address.split('?').next()).unwrap_or_default();
        let parts = Vec::from_iter(address.split(['/', ':']).skip(1).filter(|part| !part.is_empty()));
        let about = if parts.is_empty() { String::new() } else { format!("{} {address}", self.name).to_lowercase() };
        let words = || about.split(|letter: char| !letter.is_ascii_alphabetic());
        let is_kind = |word: &str| SECRET_ADDRESSES.contains(&word.trim_start_matches("web").trim_end_matches('s'));
        let first = match parts[..] {
            _ if words().any(is_kind) => 0,
            [.., version, _] if matches!(version.as_bytes(), [b'v', b'0'..=b'9']) => parts.len() - 1,
            _ => parts.len(),
        };
        let is_key = |part: &&str| is_opaque_word(part) || (part.len() >= 32 && looks::is_hex(part.as_bytes()));
        parts.into_iter().skip(first).filter(is_key)
    }
}

fn is_opaque_word(text: &str) -> bool {
    let is_one_word = text.bytes().all(|byte| looks::is_base64(byte) || b"_-.".contains(&byte));
    text.len() >= 20 && is_one_word && looks::is_opaque(text.as_bytes())
}

fn is_long_hex(text: &str) -> bool {
    text.len() >= 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
