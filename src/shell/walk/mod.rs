//! Follows a parsed line as a shell would: its control flow, directory and variables, and what its status proves.

mod builtins;
mod command;
mod exit;
mod stream;
mod unseen;
mod words;
mod wrappers;

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    rc::Rc,
    time::Instant,
};

use self::stream::Stream;
use super::{
    Command, MAX_COMMANDS, MAX_DEPTH, MAX_FILES, Start, Status,
    expand::Value,
    files::Disk,
    syntax::{self, Body, Chain, List, Part, Pipeline, Stage},
};
use crate::system::paths;

/// The commands in `text`, and the parts of it that are unclear.
pub fn line(text: &str, start: &Start, deadline: Instant) -> (Vec<Command>, Vec<String>) {
    let mut walker = Walker {
        home: start.home.as_deref(),
        own_wrappers: &start.wrappers,
        deadline,
        shell: Shell { cwd: Directory { path: paths::normalize(start.cwd, ""), known: true }, ..Shell::default() },
        disk: Disk::default(),
        commands: Vec::new(),
        unclear: Vec::new(),
        wrappers: Vec::new(),
        depth: 0,
        bytes_left: 8 * text.len() + (8 << 20),
        files: 0,
        gave_up: false,
    };
    walker.script(text, Context { status: Status::Proven, tested: false }, &Stream::Absent);
    if walker.gave_up {
        walker.unclear = vec![text.to_owned()];
        walker.commands.iter_mut().for_each(|command| command.status = command.status.max(Status::Hidden));
    }
    walker.unclear.sort();
    walker.unclear.dedup();
    (walker.commands, walker.unclear)
}

struct Walker<'a> {
    home: Option<&'a Path>,
    own_wrappers: &'a [&'a str],
    deadline: Instant,
    shell: Shell,
    disk: Disk,
    commands: Vec<Command>,
    unclear: Vec<String>,
    /// The wrappers around the command in hand.
    wrappers: Vec<String>,
    depth: usize,
    /// How much more text expansion may make.
    bytes_left: usize,
    /// How many files the programs so far have used.
    files: usize,
    /// A bound was passed, so the whole line is unclear.
    gave_up: bool,
}

/// What a subshell copies and then forgets.
#[derive(Clone, Default)]
struct Shell {
    cwd: Directory,
    previous: Option<Directory>,
    pushed: Rc<Vec<Directory>>,
    /// A plain variable is an array of one. `@` holds the arguments.
    variables: Rc<HashMap<String, Rc<[Value]>>>,
    /// What was assigned for the command in hand alone.
    env: Rc<BTreeMap<String, String>>,
    functions: Rc<HashMap<String, Rc<List>>>,
    errexit: bool,
    pipefail: bool,
    /// An `exit` that can succeed came earlier, so nothing later is sure to run.
    may_have_left: bool,
}

#[derive(Clone, Default)]
struct Directory {
    path: PathBuf,
    known: bool,
}

#[derive(Clone, Copy)]
struct Context {
    /// What the line's success says of the part in hand.
    status: Status,
    /// The part's status is being tested, so `set -e` does not apply inside it.
    tested: bool,
}

impl Context {
    fn at_best(self, status: Status) -> Context {
        Context { status: self.status.max(status), ..self }
    }

    fn hidden(self) -> Context {
        self.at_best(Status::Hidden)
    }
}

impl Walker<'_> {
    fn script(&mut self, text: &str, context: Context, input: &Stream) -> Stream {
        if !self.spend(text.len()) {
            return Stream::Absent;
        }
        let parsed = syntax::parse(text, self.depth, self.deadline);
        if !parsed.complete {
            self.unclear.push(text.to_owned());
        }
        self.list(&parsed.list, if parsed.complete { context } else { context.hidden() }, input)
    }

    /// Accounts for text that is about to be made. False once any bound has been passed.
    fn spend(&mut self, bytes: usize) -> bool {
        self.bytes_left = self.bytes_left.saturating_sub(bytes + 32);
        let too_many = self.commands.len() > MAX_COMMANDS || self.files > MAX_FILES;
        self.gave_up |= self.bytes_left == 0 || too_many || Instant::now() > self.deadline;
        !self.gave_up
    }

    fn nested(&mut self, walk: impl FnOnce(&mut Self) -> Stream) -> Stream {
        self.gave_up |= self.depth >= MAX_DEPTH;
        if !self.spend(0) {
            return Stream::Absent;
        }
        self.depth += 1;
        let output = walk(self);
        self.depth -= 1;
        output
    }

    fn subshell(&mut self, walk: impl FnOnce(&mut Self) -> Stream) -> Stream {
        let outer = self.shell.clone();
        let output = walk(self);
        self.shell = outer;
        output
    }

    fn list(&mut self, list: &List, context: Context, input: &Stream) -> Stream {
        self.sequence(list, context, true, input)
    }

    /// `ends` is false when more commands follow the list, as they do all but the last round of a loop.
    fn sequence(&mut self, list: &List, context: Context, ends: bool, input: &Stream) -> Stream {
        self.nested(|this| {
            let mut output = Stream::Absent;
            let relay = exit::relay(list).filter(|_| ends);
            for (index, chain) in list.iter().enumerate() {
                let relay = relay.filter(|relay| relay.chain == index);
                let (last, stage) = (relay.is_some() || (ends && index + 1 == list.len()), relay.and_then(|r| r.stage));
                output = output.then(if chain.background {
                    this.subshell(|this| this.chain(chain, context.at_best(Status::Background), last, None, input))
                } else {
                    this.chain(chain, context, last, stage, input)
                });
            }
            output
        })
    }

    /// `stage` is the one of the last pipeline whose status is passed on, if that is not the pipeline's own.
    fn chain(&mut self, chain: &Chain, context: Context, last: bool, stage: Option<usize>, input: &Stream) -> Stream {
        let pipelines = chain.pipelines.as_slice();
        // In `a && b || exit 1`, the line goes on only if a and b pass.
        let bails_out = pipelines.last().is_some_and(|end| end.fallback && exits_with_failure(end));
        let counted = &pipelines[..pipelines.len() - usize::from(bails_out)];
        let stops_on_error = self.shell.errexit && !context.tested && pipelines.len() == 1;
        let first_proven = match counted.iter().rposition(|pipeline| pipeline.fallback) {
            _ if !(last || bails_out || stops_on_error) => counted.len(),
            Some(fallback) => fallback + 1,
            None => 0,
        };
        let mut output = Stream::Absent;
        for (index, pipeline) in pipelines.iter().enumerate() {
            let proven = (first_proven..counted.len()).contains(&index) && !pipeline.negated;
            let tested = context.tested || pipeline.negated || index + 1 < pipelines.len();
            let context = Context { tested, ..if proven { context } else { context.hidden() } };
            let printed = self.pipeline(pipeline, context, stage.filter(|_| index + 1 == pipelines.len()), input);
            if !pipeline.fallback {
                output = output.then(printed);
            }
        }
        output
    }

    fn pipeline(&mut self, pipeline: &Pipeline, context: Context, relayed: Option<usize>, input: &Stream) -> Stream {
        let first = self.commands.len();
        let (mut stream, mut last_start) = (input.clone(), first);
        for (index, stage) in pipeline.stages.iter().enumerate() {
            let is_last = index + 1 == pipeline.stages.len();
            let counts = relayed.map_or(self.shell.pipefail || is_last, |relayed| relayed == index);
            let context =
                if counts { context } else { context.at_best(if is_last { Status::Hidden } else { Status::Piped }) };
            last_start = self.commands.len();
            let walk = |this: &mut Self| this.stage(stage, context, &stream);
            stream = if pipeline.stages.len() == 1 { walk(self) } else { self.subshell(walk) };
        }
        if self.commands.len() == last_start + 1 {
            unseen::settle_pipe(&mut self.commands[first..]);
        }
        stream
    }

    fn stage(&mut self, stage: &Stage, context: Context, input: &Stream) -> Stream {
        if !self.spend(0) {
            return Stream::Absent;
        }
        let context = if self.shell.may_have_left { context.hidden() } else { context };
        let redirects = self.redirects(&stage.redirects, context);
        let input = redirects.input.as_ref().unwrap_or(input);
        let first = self.commands.len();
        let output = self.body(&stage.body, context, input);
        // Redirects go to the last program that a simple command starts. Those of a group stand alone, ahead of it.
        let own = matches!(stage.body, Body::Simple { .. })
            && self.commands[first..].last().is_some_and(|command| !command.program.is_empty());
        self.apply(redirects, output, if own { None } else { Some((first, context.status)) })
    }

    fn body(&mut self, body: &Body, context: Context, input: &Stream) -> Stream {
        match body {
            Body::Simple { assignments, words } => self.simple(assignments, words, context, input),
            Body::Group(list) => self.list(list, context, input),
            Body::Subshell(list) => self.subshell(|this| this.list(list, context, input)),
            Body::For { variable, values, body } => {
                let values = self.expand_all(values, context);
                self.rounds(variable, values, body, context, input)
            }
            Body::While { condition, body } => {
                self.list(condition, Context { tested: true, ..context.hidden() }, input);
                let reader = self.commands.last().filter(|command| command.program == "read");
                let output = match reader.and_then(|read| read.args.last().cloned()) {
                    Some(variable) => {
                        let lines = self.items(input, true);
                        self.rounds(&variable, lines, body, context.hidden(), &Stream::Absent)
                    }
                    None => self.list(body, context.hidden(), input),
                };
                output.uncertain()
            }
            Body::Branches { words, list } => {
                words.iter().for_each(|word| drop(self.expand_whole(word, context)));
                self.list(list, context.hidden(), input).uncertain()
            }
            Body::Function { name, body } => {
                Rc::make_mut(&mut self.shell.functions).insert(name.clone(), body.clone());
                Stream::Absent
            }
        }
    }

    fn rounds(&mut self, variable: &str, values: Vec<Value>, body: &List, context: Context, input: &Stream) -> Stream {
        // A list that is unknown may also be empty.
        let context = if values.iter().all(|value| value.known) { context } else { context.hidden() };
        let count = values.len();
        values.into_iter().enumerate().fold(Stream::Absent, |output, (round, value)| {
            self.set(variable, vec![value]);
            output.then(self.sequence(body, context, round + 1 == count, input))
        })
    }

    fn set(&mut self, variable: &str, values: Vec<Value>) {
        Rc::make_mut(&mut self.shell.variables).insert(variable.to_owned(), values.into());
    }
}

/// `exit 1`, a bare `exit` that passes a failure on, or a group that ends in `exit 1`.
fn exits_with_failure(pipeline: &Pipeline) -> bool {
    let (stages, grouped) = match pipeline.stages.as_slice() {
        [Stage { body: Body::Group(list), .. }] => match list.last().map(|chain| chain.pipelines.as_slice()) {
            Some([last]) => (last.stages.as_slice(), true),
            _ => return false,
        },
        stages => (stages, false),
    };
    let [Stage { body: Body::Simple { words, .. }, .. }] = stages else { return false };
    match words.iter().map(Vec::as_slice).collect::<Vec<_>>().as_slice() {
        [[Part::Bare(name)]] => name == "exit" && !grouped,
        [[Part::Bare(name)], [Part::Bare(code)]] => name == "exit" && builtins::is_failure(code),
        _ => false,
    }
}
