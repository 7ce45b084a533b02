//! Secrets inside addresses: a password or token before the host, and webhooks. Query parameters are assignments.

use std::ops::Range;

use memchr::memmem;

use super::{
    Secret,
    formats::WEBHOOKS,
    looks::{self, run, window},
    values,
};

const LONGEST_LOGIN: usize = 512;

pub fn find(text: &[u8]) -> Vec<Secret> {
    let (mut found, mut resume) = (Vec::new(), 0);
    for start in memmem::find_iter(text, "://").map(|scheme_end| scheme_end + 3) {
        if start < resume {
            continue;
        }
        let address = window(text, start, LONGEST_LOGIN);
        let address = &address[..memmem::find(address, b"://").unwrap_or(address.len())];
        let address = &address[..run(address, is_in_address)];
        found.extend(login(address).map(|range| Secret::unbranded(start + range.start..start + range.end)));
        if let Some(secret) = webhook(text, start, address) {
            resume = secret.range.end;
            found.push(secret);
        }
    }
    let go_addresses = memmem::find_iter(text, "@tcp(").filter_map(|at| password_before(text, at, b':'));
    let oracle_starts = memmem::find_iter(text, "jdbc:oracle:").chain(memmem::find_iter(text, "sqlplus "));
    let oracle_addresses = oracle_starts.filter_map(|start| {
        password_before(text, start + memchr::memchr(b'@', looks::line_after(text, start, 128))?, b'/')
    });
    found.extend(go_addresses.chain(oracle_addresses).map(Secret::unbranded));
    found
}

fn is_in_address(byte: u8) -> bool {
    byte > b' ' && !matches!(byte, b'"' | b'\'' | b'`' | b'\\')
}

/// The password in `user:password@host`, or the token in `token@host`.
fn login(address: &[u8]) -> Option<Range<usize>> {
    let first_at = memchr::memchr(b'@', address)?;
    // People leave `@` and `/` unescaped in passwords, so the host starts after the last `@` before the path.
    let host_end = first_at + run(&address[first_at..], |byte| !matches!(byte, b'/' | b','));
    let at = memchr::memrchr(b'@', &address[..host_end])?;
    let (user, password) = address[..at].split_at(run(&address[..at], |byte| byte != b':'));
    let password = password.get(1..).unwrap_or_default();
    let digits = run(password, |byte| byte.is_ascii_digit());
    let is_port = digits > 0 && matches!(password.get(digits), Some(b'/' | b'?' | b',' | b';'));
    if user.iter().any(|byte| b"/?#[".contains(byte)) || (is_port && !looks::is_opaque(password)) {
        return None;
    }
    let is_token = user.len() >= 20 && looks::is_random(user) && !values::is_stand_in(user);
    let has_password = values::is_login_password(password);
    let start = if is_token { 0 } else { user.len() + 1 };
    (is_token || has_password).then_some(start..if has_password { at } else { user.len() })
}

fn password_before(text: &[u8], at: usize, separator: u8) -> Option<Range<usize>> {
    let login = looks::line_before(text, at, 128);
    let login = &login[login.len() - looks::run_back(login, is_in_address)..];
    let password = &login[memchr::memrchr(separator, login)? + 1..];
    values::is_login_password(password).then(|| at - password.len()..at)
}

fn webhook(text: &[u8], start: usize, address: &[u8]) -> Option<Secret> {
    let slash = memchr::memchr(b'/', address)?;
    let (kind, path) = WEBHOOKS.iter().find_map(|(kind, before)| {
        let before_slash = run(before.as_bytes(), |byte| byte != b'/');
        let from = slash.checked_sub(before_slash)?;
        address[from..].starts_with(before.as_bytes()).then_some((kind, from + before.len()))
    })?;
    let is_in_path = |byte| looks::is_word(byte) || byte == b'/' || byte == b'@';
    let seen = &address[path..path + run(&address[path..], is_in_path)];
    let is_key = |part: &[u8]| part.len() >= 6 && looks::is_random(part);
    let last = seen.rsplit(|byte| *byte == b'/').find(|part| !part.is_empty())?;
    let is_real = seen.split(|byte| *byte == b'/').any(is_key) && !values::is_stand_in(last);
    let start = start + path;
    is_real.then(|| Secret { kind, range: start..start + run(&text[start..], is_in_path) })
}
