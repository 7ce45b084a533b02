//! One simple command: its assignments, wrappers and redirects, and the commands that it starts in turn.

use std::rc::Rc;

use super::{
    Context, Shell, Stream, Walker, unseen,
    wrappers::{self, Inner, program_name},
};
use crate::{
    shell::{
        Command, MAX_WORDS, Redirect, Status, WriteKind,
        expand::Value,
        git_call::{self, GitCall},
        options::{self, Options},
        programs::{self, Effects, Find},
        syntax::{self, Assignment, Word},
    },
    text::among,
};

const SHELLS: &str = "sh bash zsh dash ksh ash fish";

/// The redirects of one stage, expanded.
#[derive(Default)]
pub struct Redirects {
    pub input: Option<Stream>,
    files: Vec<(String, Value)>,
    shell: Shell,
}

impl Walker<'_> {
    pub(super) fn simple(
        &mut self,
        assignments: &[Assignment],
        words: &[Word],
        context: Context,
        input: &Stream,
    ) -> Stream {
        let first = self.commands.len();
        let (settings, rest) = words.split_at(unseen::env_settings(words));
        let mut words = self.expand_all(settings, context);
        let loading = first..self.commands.len();
        if !settings.is_empty() && self.commands[first..].iter().all(unseen::only_filters) {
            words.retain(|word| word.known || !word.text.starts_with(['$', '`']));
        }
        let command_start = words.len();
        words.extend(self.expand_all(rest, context));
        if words.first().is_some_and(|name| among("export source .", &name.text)) {
            unseen::settle_loaded(&mut self.commands[first..]);
        }
        let lasting = words.first().is_none_or(|name| among("export local declare typeset readonly", &name.text));
        let outer = (!lasting && !assignments.is_empty()).then(|| self.shell.variables.clone());
        let (outer_env, mut env) = (self.shell.env.clone(), Vec::new());
        let assigning = self.commands.len();
        for Assignment { name, append, array, values } in assignments {
            let mut all = self.shell.variables.get(name).filter(|_| *append).map_or(Vec::new(), |old| old.to_vec());
            if *array {
                all.extend(self.expand_all(values, context));
            } else {
                all.extend(values.iter().map(|value| self.expand_whole(value, context)));
                all = vec![Value::joined(&all, "")];
            }
            env.extend((!lasting).then(|| (name.clone(), Value::joined(&all, " ").text)));
            self.set(name, all);
        }
        env.into_iter().for_each(|(name, value)| self.set_env(name, value));
        let running = self.commands.len();
        let output = match words.first().and_then(|name| self.shell.functions.get(&name.text)).cloned() {
            Some(body) => self.call(&body, &words[1..], context, input),
            None => self.run(&words, context, input),
        };
        let given = unseen::substituted_names(settings);
        if given.is_empty() || unseen::keeps_settings(&given, &words[command_start..], &self.commands[running..]) {
            unseen::settle_loaded(&mut self.commands[loading]);
        }
        if let Some(outer) = outer {
            self.shell.variables = outer;
            let (substituted, started) = self.commands[assigning..].split_at_mut(running - assigning);
            let names = Vec::from_iter(assignments.iter().map(|assignment| assignment.name.as_str()));
            if unseen::keeps_settings(&names, &words, started) {
                unseen::settle_loaded(substituted);
            }
        }
        self.shell.env = outer_env;
        output
    }

    fn set_env(&mut self, name: String, value: String) {
        Rc::make_mut(&mut self.shell.env).insert(name, value);
    }

    fn call(&mut self, body: &syntax::List, args: &[Value], context: Context, input: &Stream) -> Stream {
        let (outer, may_have_left) = (self.shell.variables.get("@").cloned(), self.shell.may_have_left);
        self.set("@", args.to_vec());
        let output = self.list(body, context, input);
        self.set("@", outer.map_or(vec![Value::unknown("$@")], |outer| outer.to_vec()));
        self.shell.may_have_left = may_have_left;
        output
    }

    fn run(&mut self, words: &[Value], context: Context, input: &Stream) -> Stream {
        let Some((name, args)) = words.split_first() else { return Stream::Absent };
        let program = program_name(&name.text);
        if !name.known && (program.contains(['$', '`', ')']) || !name.text.contains('/')) {
            self.unclear.push(Value::joined(words, " ").text);
        }
        if let Some(peeled) = wrappers::peel(&program, args, self.own_wrappers) {
            let context = if among("watch setsid", &program) { context.at_best(Status::Background) } else { context };
            let run = |this: &mut Self| {
                peeled.directory.iter().for_each(|directory| this.enter(directory));
                for (name, value) in peeled.assignments.iter().filter_map(|word| word.text.split_once('=')) {
                    this.set_env(name.to_owned(), value.to_owned());
                }
                match &peeled.inner {
                    Inner::Command(words) => this.run(words, context, input),
                    Inner::Line(line) => this.inner_line(line, context, input),
                }
            };
            // `builtin cd` and `command cd` act on this very shell.
            let in_place = among("builtin command time", &program);
            return self.wrapped(&peeled.name, |this| if in_place { run(this) } else { this.subshell(run) });
        }
        let started = match program.as_str() {
            "eval" => Some(self.wrapped("eval", |this| this.inner_line(&Value::joined(args, " "), context, input))),
            // The grammar takes the brace in `time { a; }` for a program.
            "{" => Some(self.nested(|this| this.run(args, context, input))),
            "xargs" => self.xargs(args, context, input),
            _ if among(SHELLS, &program) => self.new_shell(&program, args, context, input),
            _ => None,
        };
        started.unwrap_or_else(|| self.program(program, words, context, input))
    }

    fn wrapped(&mut self, name: &str, walk: impl FnOnce(&mut Self) -> Stream) -> Stream {
        self.wrappers.push(name.to_owned());
        let output = self.nested(walk);
        self.wrappers.pop();
        output
    }

    /// A line with unknown parts is followed as written, and is unclear too: they could hold anything.
    fn inner_line(&mut self, line: &Value, context: Context, input: &Stream) -> Stream {
        if !line.known {
            self.unclear.push(line.text.clone());
        }
        self.script(&line.text, context, input)
    }

    /// `bash -c LINE`, or a shell that is fed its script. `None` when it runs a file.
    fn new_shell(&mut self, program: &str, args: &[Value], context: Context, input: &Stream) -> Option<Stream> {
        let options = Options::leading(args, "-o -O +o --rcfile --init-file");
        let (line, arguments, input) = match (options.operands.as_slice(), input) {
            _ if options.has("-n --version --help") => return None,
            ([line, rest @ ..], _) if options.has("-c") => (line, rest.get(1..).unwrap_or_default(), input),
            ([file, ..], _) if file.text != "-" && !options.has("-s") => return None,
            (arguments, Stream::Text(script)) => (&**script, arguments, &Stream::Absent),
            (_, Stream::Absent) => return None,
            _ => {
                self.unclear.push(format!("{} | {program}", input.origin()));
                return None;
            }
        };
        Some(self.subshell(|this| {
            (this.shell.errexit, this.shell.pipefail) = (false, false);
            this.set_options(&args[..args.len() - options.operands.len()]);
            this.set("@", arguments.to_vec());
            this.wrapped(program, |this| this.inner_line(line, Context { tested: false, ..context }, input))
        }))
    }

    fn xargs(&mut self, args: &[Value], context: Context, input: &Stream) -> Option<Stream> {
        let options = Options::leading(args, "-I -J -n -P -L -d -a -s -E --max-args --max-procs --delimiter");
        if options.operands.is_empty() || options.has("-a --arg-file") {
            return None;
        }
        let placeholder = options.value("-I -J --replace").map(|value| value.text.as_str());
        let placeholder = placeholder.or(options.has("-i --replace").then_some("{}"));
        let items = self.items(input, placeholder.is_some() || options.has("-0 -d --null"));
        let context = if options.has("-r --no-run-if-empty") { context.hidden() } else { context };
        Some(self.wrapped("xargs", |this| match placeholder {
            Some(placeholder) => this.run_for_each(&options.operands, placeholder, &items, context),
            None => this.run_apart(&[options.operands.as_slice(), &items].concat(), context),
        }))
    }

    fn run_apart(&mut self, words: &[Value], context: Context) -> Stream {
        self.gave_up |= words.len() > MAX_WORDS;
        let within_bounds = self.spend(words.iter().map(|word| word.text.len() + 32).sum());
        self.subshell(|this| if within_bounds { this.run(words, context, &Stream::Absent) } else { Stream::Absent })
    }

    fn run_for_each(&mut self, template: &[Value], placeholder: &str, items: &[Value], context: Context) -> Stream {
        let uses: usize = template.iter().map(|word| word.text.matches(placeholder).count()).sum();
        let mut output = Stream::Absent;
        for item in items {
            if !self.spend(uses * item.text.len()) {
                break;
            }
            let fill = |word: &Value| Value {
                text: word.text.replace(placeholder, &item.text),
                known: word.known && (item.known || !word.text.contains(placeholder)),
            };
            output = output.then(self.run_apart(&template.iter().map(fill).collect::<Vec<_>>(), context));
        }
        output
    }

    fn program(&mut self, program: String, words: &[Value], context: Context, input: &Stream) -> Stream {
        let args = &words[1..];
        let mut effects = self.effects();
        if let Stream::File(file) = input {
            effects.stdin_file = Some(file.clone());
        }
        programs::describe(&program, args, input.as_text(), &mut effects);
        let Effects { reads, writes, unnamed_writes, unclear, lines, .. } = effects;
        self.unclear.extend(unclear);
        // The operands of `git add` and its like are files too, though neither read nor written.
        self.files +=
            (reads.len() + writes.len() + unnamed_writes.len()).max(if program == "git" { args.len() } else { 0 });
        self.spend(input.as_text().map_or(0, str::len));
        self.spend(self.shell.env.iter().map(|(name, value)| name.len() + value.len() + 32).sum());
        let git = (program == "git").then(|| GitCall::parse(args, &self.shell.cwd.path)).flatten();
        let valued = git.as_ref().map_or("", |git| git_call::valued(&git.subcommand));
        self.commands.push(Command {
            program: program.clone(),
            called_as: words[0].text.clone(),
            args: args.iter().map(|arg| arg.text.clone()).collect(),
            flags: options::flags(args, valued),
            env: (*self.shell.env).clone(),
            wrappers: self.wrappers.clone(),
            redirects: Vec::new(),
            cwd: self.shell.cwd.path.clone(),
            stdin: input.as_text().map(str::to_owned),
            reads,
            writes,
            unnamed_writes,
            status: context.status,
            git,
        });
        for line in lines {
            self.subshell(|this| {
                this.wrapped(&program, |this| this.inner_line(&line, context.hidden(), &Stream::Absent))
            });
        }
        if program == "find" {
            return self.find(args, context);
        }
        self.builtin(&program, args, input).unwrap_or_else(|| {
            let own = output_label(&program, words);
            Stream::Unknown(if input.origin().is_empty() { own } else { format!("{} | {own}", input.origin()) })
        })
    }

    fn find(&mut self, args: &[Value], context: Context) -> Stream {
        let find = Rc::new(Find::new(args, self.shell.cwd.known.then_some(&self.shell.cwd.path)));
        let found = Stream::Found(find.clone());
        if find.actions.is_empty() {
            return found;
        }
        let paths = self.items(&found, true);
        self.wrapped("find", |this| {
            find.actions.iter().fold(Stream::Absent, |output, action| {
                output.then(match action.split_last() {
                    Some((last, start)) if last.text == "{}" => {
                        this.run_apart(&[start, &paths].concat(), context.hidden())
                    }
                    _ => this.run_for_each(action, "{}", &paths, context.hidden()),
                })
            })
        })
    }

    fn effects(&self) -> Effects<'_> {
        Effects::new(self.shell.cwd.known.then(|| self.shell.cwd.path.clone()), self.home, &self.disk)
    }

    pub(super) fn redirects(&mut self, redirects: &[syntax::Redirect], context: Context) -> Redirects {
        if redirects.is_empty() {
            return Redirects::default();
        }
        let mut expanded = Redirects { shell: self.shell.clone(), ..Redirects::default() };
        for redirect in redirects {
            match redirect {
                syntax::Redirect::Text(word) => expanded.input = Some(Stream::text(self.expand_whole(word, context))),
                syntax::Redirect::File { operator, target } => match target.as_slice() {
                    [syntax::Part::Commands { source, list, .. }] if operator == "<" && source.starts_with('<') => {
                        expanded.input = Some(self.subshell(|this| this.list(list, context.hidden(), &Stream::Absent)));
                    }
                    _ => {
                        for target in self.expand_all(std::slice::from_ref(target), context) {
                            if operator == "<" {
                                expanded.input = Some(Stream::File(target.clone()));
                            }
                            expanded.files.push((operator.clone(), target));
                        }
                    }
                },
            }
        }
        expanded
    }

    /// Records redirects on the last command, or `apart` on an entry of their own. Gives the output that is left.
    pub(super) fn apply(&mut self, redirects: Redirects, mut output: Stream, apart: Option<(usize, Status)>) -> Stream {
        if redirects.files.is_empty() {
            return output;
        }
        let cwd = redirects.shell.cwd;
        let mut effects = Effects::new(cwd.known.then(|| cwd.path.clone()), self.home, &self.disk);
        for (operator, target) in &redirects.files {
            let bare = operator.trim_start_matches(|c: char| c.is_ascii_digit());
            let names_descriptor = bare.ends_with('&') && target.text.bytes().all(|b| b.is_ascii_digit() || b == b'-');
            let takes_output = bare.contains('>') && (bare == operator || operator.starts_with("1>"));
            let written = if takes_output { std::mem::replace(&mut output, Stream::Absent) } else { Stream::Absent };
            if bare == "<" {
                effects.read(target);
            } else if !names_descriptor {
                let kind = if bare.ends_with(">>") { WriteKind::Modify } else { WriteKind::Write };
                effects.write_text(target, kind, written.as_text());
            }
        }
        let Effects { reads, writes, unnamed_writes, unclear, .. } = effects;
        self.unclear.extend(unclear);
        if let Some((at, status)) = apart {
            let entry = Command { cwd: cwd.path, wrappers: self.wrappers.clone(), status, ..Command::default() };
            self.commands.insert(at, entry);
        }
        let at = apart.map_or(self.commands.len() - 1, |(at, _)| at);
        let command = &mut self.commands[at];
        command.reads.extend(reads);
        command.writes.extend(writes);
        command.unnamed_writes.extend(unnamed_writes);
        let listed = redirects.files.into_iter().map(|(operator, target)| Redirect { operator, target: target.text });
        command.redirects.extend(listed);
        output
    }
}

/// The words that say what a command prints. The pattern of `grep -l` or `grep -v` is not among what it prints.
fn output_label(program: &str, words: &[Value]) -> String {
    let search = among("grep egrep fgrep rg", program).then(|| Options::parse(&words[1..], "-g -t"));
    let search = search.filter(|options| options.has("-l -L -v --files-with-matches --invert-match"));
    let pattern = search.as_ref().and_then(|options| options.operands.first());
    let kept = words.iter().filter(|word| pattern.is_none_or(|pattern| pattern.text != word.text));
    kept.map(|word| crate::text::prefix(&word.text, 200)).collect::<Vec<_>>().join(" ")
}
