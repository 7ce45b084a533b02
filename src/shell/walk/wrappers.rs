//! Programs that only run another command, and how to find that command among their arguments.

use crate::{
    shell::{expand::Value, options::Options, programs::is_python},
    system::paths,
    text::among,
};

struct Wrapper {
    /// Programs, separated by spaces.
    programs: &'static str,
    /// One of these subcommands must follow, if there are any.
    verbs: &'static str,
    /// Options that take a value.
    valued: &'static str,
    /// Options that name the command's directory.
    directory: &'static str,
    /// Options whose value is a line for a shell.
    line: &'static str,
    /// With one of these options, nothing is run.
    unless: &'static str,
    /// Operands that come before the command.
    skip: usize,
}

const fn wrapper(programs: &'static str, verbs: &'static str, valued: &'static str) -> Wrapper {
    Wrapper { programs, verbs, valued, directory: "", line: "", unless: "", skip: 0 }
}

const UV: &str = "--with --with-requirements --with-editable --python -p --project --directory --package --extra \
    --group --only-group --env-file --from --index --spec";

const WRAPPERS: &[Wrapper] = &[
    wrapper("builtin nohup setsid unbuffer chronic busybox noglob winpty shx", "", ""),
    Wrapper { unless: "-v -V", ..wrapper("command", "", "") },
    wrapper("wsl", "", "-d -u --distribution --user"),
    wrapper("exec", "", "-a"),
    wrapper("time", "", "-f -o --format --output"),
    wrapper("nice ionice", "", "-n -c --adjustment"),
    wrapper("stdbuf", "", "-i -o -e"),
    wrapper("caffeinate", "", "-t -w"),
    wrapper("strace ltrace", "", "-e -o -p -s"),
    wrapper("xvfb-run", "", "-s -n -e -f --server-args"),
    wrapper("watch", "", "-n --interval"),
    Wrapper { skip: 1, ..wrapper("timeout gtimeout", "", "-s -k --signal --kill-after") },
    Wrapper { skip: 1, ..wrapper("taskset", "", "") },
    Wrapper { skip: 1, line: "-c --command", ..wrapper("flock", "", "-w -E -c --timeout --command") },
    Wrapper {
        directory: "-D --chdir",
        unless: "-l -e",
        ..wrapper("sudo doas", "", "-u -g -p -C -D -h --user --group")
    },
    Wrapper { skip: usize::MAX, line: "-c --command", ..wrapper("su script", "", "-c -s --command") },
    Wrapper { directory: "-C --chdir", line: "-S", ..wrapper("env cross-env", "", "-u -C -S --unset --chdir") },
    Wrapper { directory: "--directory", ..wrapper("uv", "run", UV) },
    wrapper("uvx", "", UV),
    wrapper("pipx", "run", UV),
    Wrapper { directory: "-C --directory", ..wrapper("poetry pipenv pdm hatch rye pixi", "run", "-C --directory -e") },
    wrapper("conda mamba micromamba", "run", "-n -p --name --prefix"),
    Wrapper { line: "-c --call", ..wrapper("npx pnpx bunx", "", "-p -c -w --package --call --workspace --prefix") },
    Wrapper { line: "-c --call", ..wrapper("npm", "exec x", "-c -w --package --call --workspace --prefix") },
    Wrapper { directory: "-C --dir --cwd", ..wrapper("pnpm yarn", "exec dlx", "-C -F --dir --cwd --filter --package") },
    wrapper("bun", "x", "-p --package"),
    wrapper("vpx", "", "-p --package"),
    Wrapper { directory: "-C", ..wrapper("vp", "exec dlx", "-C -F -p --filter --package") },
    wrapper("bundle rbenv pyenv asdf composer", "exec", ""),
    Wrapper { skip: 1, ..wrapper("rustup", "run", "") },
    Wrapper { skip: 1, ..wrapper("direnv", "exec", "") },
    wrapper("dotenv dotenvx", "run --", "-f -e --file --env-file"),
];

/// The subcommands of Vite+ that are another tool under a new name.
const VITE_PLUS: [(&str, &str); 3] = [("test", "vitest"), ("lint", "oxlint"), ("fmt", "oxfmt")];

/// The subcommands of rtk that start no program of their name.
const RTK_OWN: &str = "init gain config discover learn session telemetry trust untrust verify rewrite hook hook-audit \
    cc-economics deps pipe format help";

pub struct Peeled {
    /// Such as `sudo` or `uv run`.
    pub name: String,
    pub directory: Option<Value>,
    /// The variables that it sets for the command, as `NAME=value`.
    pub assignments: Vec<Value>,
    pub inner: Inner,
}

impl Peeled {
    /// The command in `words`, past any assignments.
    fn command(name: &str, words: &[Value]) -> Option<Peeled> {
        let start = words.iter().position(|word| word.text != "--" && !is_assignment(&word.text))?;
        let (assignments, inner) = (words[..start].to_vec(), Inner::Command(words[start..].to_vec()));
        Some(Peeled { name: name.to_owned(), directory: None, assignments, inner })
    }

    fn line(name: &str, line: &Value) -> Option<Peeled> {
        Some(Peeled {
            name: name.to_owned(),
            directory: None,
            assignments: Vec::new(),
            inner: Inner::Line(line.clone()),
        })
    }

    fn renamed(name: &str, program: &str, args: &[Value]) -> Option<Peeled> {
        Peeled::command(name, &[&[Value::known(program)], args].concat())
    }
}

pub enum Inner {
    Command(Vec<Value>),
    Line(Value),
}

/// The command that `program` runs, if it is a wrapper: one of ours, or one of the project's `own`.
pub fn peel(program: &str, args: &[Value], own: &[&str]) -> Option<Peeled> {
    let known = match program {
        "rtk" => rtk(args),
        "vp" => vite_plus(args),
        "mise" | "fnm" | "opam" => after_dashes(program, args),
        _ if is_python(program) => python_module(program, args),
        _ => from_table(program, args),
    };
    known.or_else(|| own.iter().find_map(|entry| from_setting(entry, program, args)))
}

fn from_table(program: &str, args: &[Value]) -> Option<Peeled> {
    let wrapper = WRAPPERS.iter().find(|wrapper| among(wrapper.programs, program))?;
    let mut options = Options::leading(args, wrapper.valued);
    let mut directory = options.value(wrapper.directory).cloned();
    let mut name = program.to_owned();
    let dashes_stand_for_verb = options.before_dashes.is_some() && among(wrapper.verbs, "--");
    if !wrapper.verbs.is_empty() && !dashes_stand_for_verb {
        let (verb, rest) = options.operands.split_first().filter(|(verb, _)| among(wrapper.verbs, &verb.text))?;
        name = format!("{program} {}", verb.text);
        options = Options::leading(rest, wrapper.valued);
        directory = options.value(wrapper.directory).cloned().or(directory);
    }
    if options.has(wrapper.unless) {
        return None;
    }
    // Options can also follow the operands that are skipped, as in `flock FILE -c LINE`.
    let later = Options::leading(options.operands.get(wrapper.skip.min(1)..).unwrap_or_default(), wrapper.valued);
    let words = options.operands.get(wrapper.skip..).unwrap_or_default();
    let peeled = match (options.value(wrapper.line).or(later.value(wrapper.line)), words) {
        (Some(line), _) => Peeled::line(&name, line),
        (None, [line]) if program == "watch" => Peeled::line(&name, line),
        _ => Peeled::command(&name, words),
    };
    Some(Peeled { directory, ..peeled? })
}

/// `entry` is a program and any words that must follow it, such as `doppler run`.
fn from_setting(entry: &str, program: &str, args: &[Value]) -> Option<Peeled> {
    let mut words = entry.split_whitespace();
    words.next().filter(|first| program_name(first) == program)?;
    let rest = words.try_fold(args, |args, word| args.first().filter(|arg| arg.text == word).map(|_| &args[1..]))?;
    // Which of its options take a value is unknown, unless a `--` shows where they end.
    let is_option = |at: usize| rest[at].text.starts_with('-');
    let mut options = (0..rest.len()).take_while(|at| is_option(*at) || (*at > 0 && is_option(at - 1)));
    let start = options.find(|at| rest[*at].text == "--").unwrap_or(0);
    Peeled::command(entry.trim(), &Options::leading(&rest[start..], "").operands)
}

/// rtk shortens the output of the program that its subcommand names, but for those listed here.
fn rtk(args: &[Value]) -> Option<Peeled> {
    let words = Options::leading(args, "").operands;
    let (verb, rest) = words.split_first()?;
    match verb.text.as_str() {
        "read" | "smart" | "json" | "log" => {
            let options =
                Options::parse(rest, "-l -m -d --level --max-lines --head-lines --tail-lines --model --depth");
            Peeled::renamed("rtk", "cat", &options.operands).filter(|_| !options.has("--keys-only"))
        }
        "test" if Options::leading(rest, "").has("-d -e -f -n -r -s -w -x -z -L") => Peeled::command("rtk", &words),
        "test" | "err" | "summary" | "proxy" | "run" => {
            let options = Options::leading(rest, "-c --command");
            match (options.value("-c --command"), options.operands.as_slice()) {
                (Some(line), _) | (None, [line]) => Peeled::line("rtk", line),
                (None, command) => Peeled::command("rtk", command),
            }
        }
        "lint" => match rest.first() {
            Some(linter) if among("eslint biome oxlint ruff pylint mypy flake8", &linter.text) => {
                Peeled::command("rtk", rest)
            }
            _ => Peeled::renamed("rtk", "eslint", rest),
        },
        own if among(RTK_OWN, own) => None,
        _ => Peeled::command("rtk", &words),
    }
}

/// As in `mise exec node@22 -- npm test`.
fn after_dashes(program: &str, args: &[Value]) -> Option<Peeled> {
    let (own, command) = args.split_at(args.iter().position(|arg| arg.text == "--")?);
    let options = Options::parse(own, "-C -E --cd --env");
    let verb = options.operands.first().filter(|verb| among("exec x", &verb.text))?;
    let peeled = Peeled::command(&format!("{program} {}", verb.text), &command[1..])?;
    Some(Peeled { directory: options.value("-C --cd").cloned(), ..peeled })
}

fn vite_plus(args: &[Value]) -> Option<Peeled> {
    let options = Options::leading(args, "-C");
    let (verb, rest) = options.operands.split_first()?;
    let Some((_, tool)) = VITE_PLUS.iter().find(|(name, _)| *name == verb.text) else { return from_table("vp", args) };
    Some(Peeled { directory: options.value("-C").cloned(), ..Peeled::renamed("vp", tool, rest)? })
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
}

fn python_module(program: &str, args: &[Value]) -> Option<Peeled> {
    let at = args.iter().position(|arg| arg.text == "-m")?;
    let before = Options::leading(&args[..at], "-W -X -c");
    let command = Some(&args[at + 1..]).filter(|rest| !rest.is_empty() && before.operands.is_empty())?;
    Peeled::command(&format!("{program} -m"), command)
}

/// `/usr/bin/git`, `git.exe` and `npx`'s `jest@29` are `git`, `git` and `jest`. npm's name for mewkit is `mewkit`.
///
/// Where file names ignore case, `RM` is `rm`. A cmdlet is no file, and keeps its capitals.
pub fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = name.split_once('@').filter(|(name, _)| !name.is_empty()).map_or(name, |(name, _)| name);
    let name = name
        .rsplit_once('.')
        .filter(|(_, ending)| among("exe cmd", &ending.to_ascii_lowercase()))
        .map_or(name, |it| it.0);
    let is_cmdlet = name.split_once('-').is_some_and(|(verb, noun)| is_capitalised(verb) && is_capitalised(noun));
    let name = if is_cmdlet || name.contains('$') { name.into() } else { paths::folded(name) };
    if name == "mewkit-hooks" { "mewkit".to_owned() } else { name.into_owned() }
}

fn is_capitalised(word: &str) -> bool {
    matches!(word.as_bytes(), [b'A'..=b'Z', b'a'..=b'z', ..])
}
