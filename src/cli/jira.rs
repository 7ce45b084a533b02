//! `mewkit jira`: runs `jira-as` with a token that its caller, often an agent, must not get.

use std::{
    env,
    ffi::OsString,
    fs,
    io::{self, Read, Write},
    path::Path,
    process::{Command, ExitCode, Stdio},
    thread,
};

use anyhow::{Context, Result, bail, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};

use super::setup;
use crate::project::{
    Project,
    settings::{DOTENV_FILES, Settings, Source},
};

/// `jira-as` reads these, and we read them after `MEOW_`.
const LOGIN: [&str; 3] = ["JIRA_API_TOKEN", "JIRA_EMAIL", "JIRA_SITE_URL"];
/// Variables by which a caller can neither load code nor read the traffic, which is all TLS.
const HARMLESS: [&str; 11] = [
    "HOME",
    "USERPROFILE",
    "SYSTEMROOT",
    "TMPDIR",
    "TEMP",
    "LANG",
    "LC_ALL",
    "TZ",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
];
const LARGEST_FILE_SEARCHED: u64 = 16 << 20;

/// Run the Jira client, jira-as, with the project's login and without showing the token
#[derive(clap::Args)]
#[command(disable_help_flag = true, after_help = EXAMPLE)]
pub struct Args {
    /// The arguments for jira-as
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

const EXAMPLE: &str = "Example:\n  mewkit jira issue get PROJ-1";

pub fn run(Args { args }: Args) -> Result<ExitCode> {
    let project = Project::here()?;
    let settings = &project.settings;
    let wants_help = args.is_empty() || args == ["--help"] || args == ["-h"];
    if wants_help {
        super::output::say(format_args!("Runs jira-as, which `mewkit setup` installs.\n\n{EXAMPLE}\n"));
    }
    let login = LOGIN.map(|name| settings.variable(&format!("MEOW_{name}")));
    // A caller who passed the token in has it already. From any other it must be kept.
    let token_file = login[0].as_ref().map(|(_, source)| *source).filter(|source| *source != Source::Environment);
    let on_path = || which::which("jira-as").ok().filter(|_| token_file.is_none());
    let program = match setup::program_in(&setup::environment(&project), "jira-as").or_else(on_path) {
        Some(program) => program,
        None if wants_help => return Ok(ExitCode::SUCCESS),
        None => bail!("the Jira client is not installed in this project; run `mewkit setup`"),
    };
    let needs_login = !wants_help
        && !args.iter().any(|arg| arg == "--help" || arg == "--version")
        && !settings.variable("JIRA_MOCK_MODE").is_some_and(|(on, _)| on.eq_ignore_ascii_case("true"));
    let missing = LOGIN.iter().zip(&login).filter(|(_, found)| found.is_none()).map(|(name, _)| format!("MEOW_{name}"));
    let missing = Vec::from_iter(missing).join(", ");
    ensure!(missing.is_empty() || !needs_login, "{missing} must be set, in {}", DOTENV_FILES[1]);

    let [token, email, site] = login.map(|found| found.map(|(value, _)| value.trim().to_owned()).unwrap_or_default());
    let mut command = Command::new(&program);
    if let Some(file) = token_file {
        check_site(settings, &site, file)?;
        args.iter().try_for_each(|arg| check_files(&arg.to_string_lossy(), &token))?;
        // The client runs git, which must not be one of the caller's choosing.
        command.env_clear().envs(env::vars_os().filter(|(name, _)| is_harmless(&name.to_string_lossy())));
        command.env("PATH", program.parent().unwrap_or(&program));
    }
    // The project's limits, such as JIRA_ALLOWED_PROJECTS, win over the caller's.
    for variable in settings.dotenv.iter().rev() {
        let is_bundle = variable.name == "REQUESTS_CA_BUNDLE" && token_file == Some(Source::File(variable.file));
        if is_bundle || variable.name.starts_with("JIRA_") && is_harmless(&variable.name) {
            command.env(&variable.name, &variable.value);
        }
    }
    command.env("JIRA_OUTPUT", settings.variable("JIRA_OUTPUT").map_or("json".to_owned(), |(format, _)| format));
    command.envs(LOGIN.into_iter().zip([&token, &email, &site]).filter(|(_, value)| !value.is_empty()));
    command.args(if wants_help { vec!["--help".into()] } else { args });

    let header = BASE64_STANDARD.encode(format!("{email}:{token}"));
    let secrets = if token.is_empty() { Vec::new() } else { vec![token.as_bytes(), header.as_bytes()] };
    let spawned = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.with_context(|| format!("cannot start {}; run `mewkit setup`", program.display()))?;
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    thread::scope(|scope| {
        scope.spawn(|| stdout.map(|pipe| relay(pipe, io::stdout(), &secrets)));
        scope.spawn(|| stderr.map(|pipe| relay(pipe, io::stderr(), &secrets)));
    });
    Ok(child.wait()?.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}

/// `JIRA_AS_*` reroute or record the client's requests.
fn is_harmless(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    HARMLESS.contains(&name.as_str())
        || name.starts_with("JIRA_") && !name.starts_with("JIRA_AS_") && !LOGIN.contains(&&*name)
}

/// Whoever chooses the site is sent the token.
fn check_site(settings: &Settings, site: &str, token_file: Source) -> Result<()> {
    let written = settings.dotenv.iter().find(|variable| variable.name == "MEOW_JIRA_SITE_URL");
    ensure!(
        written.map_or("", |variable| variable.value.trim()) == site,
        "the token in {token_file} goes only to a site that a dotenv file names; set MEOW_JIRA_SITE_URL there, \
         and not in the environment"
    );
    Ok(())
}

/// The client uploads the files that it is given, as `PATH`, `-fPATH`, `--flag=PATH` or `@PATH`.
fn check_files(arg: &str, token: &str) -> Result<()> {
    let after_mark = arg.match_indices(['=', '@']).map(|(at, _)| at + 1);
    let after_flags =
        2..=arg.strip_prefix('-').map_or(0, |rest| 1 + rest.bytes().take_while(u8::is_ascii_alphabetic).count());
    let names = [0].into_iter().chain(after_mark).chain(after_flags).filter_map(|at| arg.get(at..));
    for path in names.filter_map(|name| Path::new(name).canonicalize().ok()) {
        let is_small = path.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_FILE_SEARCHED);
        let holds_token =
            || fs::read(&path).is_ok_and(|bytes| memchr::memmem::find(&bytes, token.as_bytes()).is_some());
        // The client's own environment is a file under /proc.
        let is_secret = is_small && (path.starts_with("/proc") || holds_token());
        ensure!(!is_secret, "{} can hold the Jira token, so it is not given to the client", path.display());
    }
    Ok(())
}

/// Copies without the secrets. Only what may be the start of one is held back, so that a prompt shows at once.
fn relay(mut from: impl Read, mut to: impl Write, secrets: &[&[u8]]) -> io::Result<()> {
    let (mut pending, mut chunk) = (Vec::new(), [0; 8192]);
    loop {
        let count = from.read(&mut chunk)?;
        pending.extend_from_slice(&chunk[..count]);
        let (mut rest, mut clean) = (&pending[..], Vec::new());
        while let Some((first, after)) = rest.split_first() {
            if let Some(after) = secrets.iter().find_map(|secret| rest.strip_prefix(*secret)) {
                clean.extend_from_slice(b"[REDACTED]");
                rest = after;
            } else if count > 0 && secrets.iter().any(|secret| secret.starts_with(rest)) {
                break;
            } else {
                clean.push(*first);
                rest = after;
            }
        }
        pending = rest.to_vec();
        to.write_all(&clean).and_then(|()| to.flush())?;
        if count == 0 {
            return Ok(());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_caught_wherever_a_read_ends() {
        let text = b"a sesecret, then sec";
        for cut in 1..text.len() {
            let mut relayed = Vec::new();
            relay(text[..cut].chain(&text[cut..]), &mut relayed, &[b"secret"]).unwrap();
            assert_eq!(relayed, b"a se[REDACTED], then sec");
        }
    }
}
