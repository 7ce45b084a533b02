//! Programs that only run another command, and how to find that command among their arguments.

use crate::shell::{
    expand::Value,
    options::{Options, listed},
    programs::is_python,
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
    wrapper("builtin nohup setsid unbuffer chronic busybox noglob winpty", "", ""),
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
    wrapper("bundle rbenv pyenv asdf composer", "exec", ""),
    Wrapper { skip: 1, ..wrapper("rustup", "run", "") },
    Wrapper { skip: 1, ..wrapper("direnv", "exec", "") },
    wrapper("dotenv dotenvx", "run --", "-f -e --file --env-file"),
];

pub struct Peeled {
    /// Such as `sudo` or `uv run`.
    pub name: String,
    pub directory: Option<Value>,
    pub inner: Inner,
}

pub enum Inner {
    Command(Vec<Value>),
    Line(Value),
}

/// The command that `program` runs, if it is a wrapper.
pub fn peel(program: &str, args: &[Value]) -> Option<Peeled> {
    if is_python(program) {
        return python_module(program, args);
    }
    let wrapper = WRAPPERS.iter().find(|wrapper| listed(wrapper.programs, program))?;
    let mut options = Options::leading(args, wrapper.valued);
    let mut directory = options.value(wrapper.directory).cloned();
    let mut name = program.to_owned();
    let dashes_stand_for_verb = options.before_dashes.is_some() && listed(wrapper.verbs, "--");
    if !wrapper.verbs.is_empty() && !dashes_stand_for_verb {
        let (verb, rest) = options.operands.split_first().filter(|(verb, _)| listed(wrapper.verbs, &verb.text))?;
        name = format!("{program} {}", verb.text);
        options = Options::leading(rest, wrapper.valued);
        directory = options.value(wrapper.directory).cloned().or(directory);
    }
    if options.has(wrapper.unless) {
        return None;
    }
    // Options can also follow the operands that are skipped, as in `flock FILE -c LINE`.
    let later = Options::leading(options.operands.get(wrapper.skip.min(1)..).unwrap_or_default(), wrapper.valued);
    if let Some(line) = options.value(wrapper.line).or(later.value(wrapper.line)) {
        return Some(Peeled { name, directory, inner: Inner::Line(line.clone()) });
    }
    let is_preamble = |word: &Value| word.text == "--" || is_assignment(&word.text);
    let command: Vec<Value> = options.operands.into_iter().skip(wrapper.skip).skip_while(is_preamble).collect();
    let inner = match command.as_slice() {
        [] => return None,
        [line] if program == "watch" => Inner::Line(line.clone()),
        _ => Inner::Command(command),
    };
    Some(Peeled { name, directory, inner })
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
}

fn python_module(program: &str, args: &[Value]) -> Option<Peeled> {
    let at = args.iter().position(|arg| arg.text == "-m")?;
    let before = Options::leading(&args[..at], "-W -X -c");
    let command = Some(&args[at + 1..]).filter(|rest| !rest.is_empty() && before.operands.is_empty())?;
    Some(Peeled { name: format!("{program} -m"), directory: None, inner: Inner::Command(command.to_vec()) })
}
