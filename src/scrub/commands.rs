//! Passwords behind a program's short option, as in `curl -u user:password` and `mysql -pPASSWORD`.

use std::ops::Range;

use super::{
    Secret,
    looks::{self, is_among, run, window},
    values,
};

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    /// `user:password`
    Login,
    Password,
    /// A password with no space before it.
    Attached,
}

/// An option, what it takes, and the words of which one must come before it.
#[rustfmt::skip]
const OPTIONS: &[(&str, Takes, &[&str])] = &[
    ("-u", Takes::Login, &["curl"]),
    ("-U", Takes::Login, &["curl", "smbclient"]),
    ("--user", Takes::Login, &["curl", "etcdctl"]),
    ("--proxy-user", Takes::Login, &["curl"]),
    ("-a", Takes::Login, &["http", "https", "xh"]),
    ("--auth", Takes::Login, &["http", "https", "xh"]),
    ("--creds", Takes::Login, &["skopeo", "podman", "buildah"]),
    ("-p", Takes::Attached, &["mysql", "mysqldump", "mysqladmin", "mariadb", "7z"]),
    ("-p", Takes::Password, &["login", "sshpass", "mongo", "mongosh", "mongodump", "mongorestore", "cqlsh", "rabbitmqadmin"]),
    ("-P", Takes::Password, &["sqlcmd", "bcp", "zip", "unzip", "mosquitto_pub", "mosquitto_sub", "ipmitool"]),
    ("-a", Takes::Password, &["redis-cli", "valkey-cli"]),
    ("-w", Takes::Password, &["ldapsearch", "ldapadd", "ldapmodify", "add-generic-password"]),
    ("-N", Takes::Password, &["ssh-keygen"]),
];

/// The password given to the option that `word` is, if any.
pub fn find(text: &[u8], word: Range<usize>) -> Option<Secret> {
    if text.get(word.start) != Some(&b'-') || !text[..word.start].last().is_some_and(u8::is_ascii_whitespace) {
        return None;
    }
    OPTIONS.iter().find_map(|(option, takes, programs)| {
        let rest = text[word.start..].strip_prefix(option.as_bytes())?;
        let gap = run(window(rest, 0, 4), |byte| byte == b' ' || byte == b'=');
        if (gap == 0) != (*takes == Takes::Attached) || !is_run_by(text, word.start, programs) {
            return None;
        }
        let mut value = values::at(text, word.start + option.len() + gap).range;
        if *takes == Takes::Login {
            let (user, password) = text[value.clone()].split_at(run(&text[value.clone()], |byte| byte != b':'));
            let is_key_as_user = password.len() == 1 && user.len() >= 16 && looks::is_random(user);
            value = if is_key_as_user { value.start..value.end - 1 } else { value.start + user.len() + 1..value.end };
        }
        let password = text.get(value.clone())?;
        let is_port = password.iter().all(|byte| byte.is_ascii_digit() || *byte == b':') && *takes == Takes::Password;
        (values::is_login_password(password) && !password.starts_with(b"-") && !is_port)
            .then(|| Secret::unbranded(value))
    })
}

/// Whether one of `programs` is in the command that reaches up to `end`, which may have continued lines.
fn is_run_by(text: &[u8], end: usize, programs: &[&str]) -> bool {
    let before = &text[end.saturating_sub(300)..end];
    let ends_command =
        |pair: &[u8]| matches!(pair, b"&&" | b"| " | b"; ") || (pair[1] == b'\n' && !b"\\\r".contains(&pair[0]));
    let command = &before[before.windows(2).rposition(ends_command).unwrap_or(0)..];
    let is_label = |word: &Range<usize>| command.get(word.end) == Some(&b':');
    looks::words(command).any(|word| !is_label(&word) && is_among(&command[word], programs))
}
