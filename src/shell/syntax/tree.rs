//! The shape of a command line: lists of chains of pipelines of commands, made of words.

use std::rc::Rc;

pub struct Parsed {
    pub list: List,
    /// False when the list holds only what could be made out.
    pub complete: bool,
}

pub type List = Vec<Chain>;

/// Pipelines joined by `&&` and `||`.
#[derive(Debug, Default, PartialEq)]
pub struct Chain {
    pub pipelines: Vec<Pipeline>,
    pub background: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct Pipeline {
    /// It follows `||`.
    pub fallback: bool,
    pub negated: bool,
    pub stages: Vec<Stage>,
}

#[derive(Debug, PartialEq)]
pub struct Stage {
    pub body: Body,
    pub redirects: Vec<Redirect>,
}

#[derive(Debug, PartialEq)]
pub enum Body {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    Group(List),
    Subshell(List),
    For {
        variable: String,
        values: Vec<Word>,
        body: List,
    },
    While {
        condition: List,
        body: List,
    },
    /// `if`, `case` and the like: any part of the list may run, and the words are only expanded.
    Branches {
        words: Vec<Word>,
        list: List,
    },
    Function {
        name: String,
        body: Rc<List>,
    },
}

#[derive(Debug, PartialEq)]
pub struct Assignment {
    pub name: String,
    pub append: bool,
    pub array: bool,
    pub values: Vec<Word>,
}

#[derive(Debug, PartialEq)]
pub enum Redirect {
    File {
        operator: String,
        target: Word,
    },
    /// A heredoc or here-string.
    Text(Word),
}

pub type Word = Vec<Part>;

#[derive(Debug, PartialEq)]
pub enum Part {
    /// Unquoted text with its backslashes, in which braces, globs and `~` count.
    Bare(String),
    Quoted(String),
    /// `$NAME` or `${...}`, as written.
    Variable {
        source: String,
        quoted: bool,
    },
    /// `$(...)`, backticks, `<(...)`, or anything else with commands in it and a value that they decide.
    Commands {
        source: String,
        quoted: bool,
        list: List,
    },
}

impl Stage {
    pub(super) fn simple(words: Vec<Word>) -> Stage {
        Stage { body: Body::Simple { assignments: Vec::new(), words }, redirects: Vec::new() }
    }
}

/// Builds a list from its commands and operators in the order of the text, with the shell's own precedence.
#[derive(Default)]
pub(super) struct ListBuilder {
    list: List,
    chain: Chain,
    pipeline: Pipeline,
    after_pipe: bool,
}

impl ListBuilder {
    pub(super) fn stage(&mut self, stage: Stage) {
        if !self.after_pipe && !self.pipeline.stages.is_empty() {
            self.operator(";");
        }
        self.after_pipe = false;
        self.pipeline.stages.push(stage);
    }

    pub(super) fn operator(&mut self, operator: &str) {
        self.after_pipe = matches!(operator, "|" | "|&");
        if self.after_pipe {
            return;
        }
        if operator == "!" {
            if self.last_stage().is_some() {
                self.operator(";");
            }
            self.pipeline.negated = true;
            return;
        }
        let finished = std::mem::take(&mut self.pipeline);
        if !finished.stages.is_empty() {
            self.chain.pipelines.push(finished);
        }
        self.pipeline.fallback = operator == "||";
        if !matches!(operator, "&&" | "||") && !self.chain.pipelines.is_empty() {
            self.chain.background = operator == "&";
            self.list.push(std::mem::take(&mut self.chain));
        }
    }

    pub(super) fn last_stage(&mut self) -> Option<&mut Stage> {
        self.pipeline.stages.last_mut()
    }

    pub(super) fn finish(mut self) -> List {
        self.operator(";");
        self.list
    }
}
