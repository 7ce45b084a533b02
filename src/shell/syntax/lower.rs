//! Turns tree-sitter's statements into our tree.
//!
//! The grammar hangs a redirect on a whole list (`a && b > f`) and then lets that list start a pipe. So lists and
//! pipes are flattened in the order of the text, and put together again with the shell's precedence.

use std::{ops::ControlFlow, rc::Rc, time::Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use super::{
    heredoc,
    tree::{Assignment, Body, List, ListBuilder, Parsed, Part, Redirect, Stage},
};
use crate::shell::{MAX_DEPTH, MAX_TIME};

/// Parses `text`, which is already nested `depth` deep.
pub fn parse(text: &str, depth: usize, deadline: Instant) -> Parsed {
    let (source, heredocs) = heredoc::lift(text);
    let (source, heredocs, deadline) = (&*source, &heredocs, deadline.min(Instant::now() + MAX_TIME));
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar is built for this parser");
    let mut in_time =
        |_: &ParseState| if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let options = ParseOptions::new().progress_callback(&mut in_time);
    // Input is handed over in pieces and runs dry at the deadline, which also stops a scanner that is looking ahead.
    let mut read = |at: usize, _| match source.as_bytes().get(at..) {
        Some(rest) if Instant::now() < deadline => &rest[..rest.len().min(4096)],
        _ => &[],
    };
    let tree = parser.parse_with_options(&mut read, None, Some(options)).filter(|_| Instant::now() < deadline);
    let Some(tree) = tree else { return Parsed { list: List::new(), complete: false } };
    let mut lowering = Lowering { source, heredocs, depth, deadline, complete: !tree.root_node().has_error() };
    let list = lowering.list(vec![tree.root_node()]);
    Parsed { list, complete: lowering.complete }
}

pub struct Lowering<'a> {
    pub source: &'a str,
    heredocs: &'a [heredoc::Heredoc],
    pub depth: usize,
    pub deadline: Instant,
    pub complete: bool,
}

pub fn is_word(node: Node) -> bool {
    node.is_named()
        && matches!(
            node.kind(),
            "word"
                | "number"
                | "concatenation"
                | "string"
                | "raw_string"
                | "translated_string"
                | "ansi_c_string"
                | "expansion"
                | "simple_expansion"
                | "command_substitution"
                | "process_substitution"
                | "arithmetic_expansion"
                | "brace_expression"
        )
}

pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn field<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

impl<'a> Lowering<'a> {
    pub fn text(&self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    /// Runs `lower` one level deeper, unless that is past a bound.
    pub fn nested<T: Default>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_DEPTH || Instant::now() > self.deadline {
            self.complete = false;
            return T::default();
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        lowered
    }

    pub fn list(&mut self, nodes: Vec<Node>) -> List {
        self.nested(|this| {
            let mut builder = ListBuilder::default();
            let mut pending: Vec<Node> = nodes.into_iter().rev().collect();
            while let Some(node) = pending.pop() {
                match node.kind() {
                    "program"
                    | "list"
                    | "pipeline"
                    | "redirected_statement"
                    | "negated_command"
                    | "do_group"
                    | "elif_clause"
                    | "else_clause"
                    | "ERROR" => pending.extend(children(node).into_iter().rev()),
                    operator @ ("&&" | "||" | "|" | "|&" | ";" | "&" | "!") => builder.operator(operator),
                    "file_redirect" | "herestring_redirect" => {
                        if builder.last_stage().is_none() || this.starts_line(node) {
                            builder.stage(Stage::simple(Vec::new()));
                        }
                        builder.last_stage().into_iter().for_each(|stage| this.redirect(node, stage));
                    }
                    // Error recovery leaves the words of a command loose.
                    "command_name" => {
                        let mut nodes = vec![node];
                        nodes.extend(std::iter::from_fn(|| pending.pop_if(|next| is_word(*next))));
                        builder.stage(Stage::simple(this.words(&nodes)));
                    }
                    _ if node.is_named() && node.kind() != "comment" => builder.stage(this.stage(node)),
                    _ => {}
                }
            }
            builder.finish()
        })
    }

    fn starts_line(&self, node: Node) -> bool {
        let before = self.source.get(..node.start_byte()).unwrap_or_default().trim_end_matches([' ', '\t']);
        before.ends_with('\n') && !before.ends_with("\\\n")
    }

    fn stage(&mut self, node: Node) -> Stage {
        let body = match node.kind() {
            "command" | "declaration_command" | "unset_command" | "variable_assignments" => {
                return self.command(children(node));
            }
            "variable_assignment" => return self.command(vec![node]),
            "subshell" => Body::Subshell(self.list(children(node))),
            "compound_statement" if self.text(node).starts_with('{') => Body::Group(self.list(children(node))),
            "for_statement" => Body::For {
                variable: node.child_by_field_name("variable").map_or("", |name| self.text(name)).to_owned(),
                values: match field(node, "value").as_slice() {
                    [] => vec![vec![Part::Variable { source: "$@".to_owned(), quoted: true }]],
                    values => self.words(values),
                },
                body: self.list(field(node, "body")),
            },
            "while_statement" => {
                Body::While { condition: self.list(field(node, "condition")), body: self.list(field(node, "body")) }
            }
            "if_statement" => Body::Branches { words: Vec::new(), list: self.list(children(node)) },
            "c_style_for_statement" => Body::Branches { words: Vec::new(), list: self.list(field(node, "body")) },
            "case_statement" => {
                let items = children(node).into_iter().filter(|item| item.kind() == "case_item");
                let statements = items.flat_map(|item| children(item).into_iter().skip_while(|n| n.kind() != ")"));
                Body::Branches { words: self.words(&field(node, "value")), list: self.list(statements.collect()) }
            }
            "function_definition" => Body::Function {
                name: node.child_by_field_name("name").map_or("", |name| self.text(name)).to_owned(),
                body: Rc::new(self.list([field(node, "body"), field(node, "redirect")].concat())),
            },
            _ => Body::Branches { words: vec![vec![self.embedded_commands(node, true)]], list: List::new() },
        };
        Stage { body, redirects: Vec::new() }
    }

    fn command(&mut self, nodes: Vec<Node>) -> Stage {
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        for node in nodes {
            match node.kind() {
                "variable_assignment" => assignments.push(self.assignment(node)),
                "file_redirect" | "herestring_redirect" => redirects.push(node),
                "comment" => {}
                // `time (a; b)`
                "subshell" if words.len() == 1 && self.text(words[0]) == "time" => return self.stage(node),
                _ => words.push(node),
            }
        }
        let mut stage = Stage { body: Body::Simple { assignments, words: self.words(&words) }, redirects: Vec::new() };
        redirects.into_iter().for_each(|redirect| self.redirect(redirect, &mut stage));
        stage
    }

    fn assignment(&mut self, node: Node) -> Assignment {
        let name = node.child_by_field_name("name").map_or("", |name| self.text(name));
        let value = field(node, "value");
        let array = value.first().filter(|value| value.kind() == "array");
        let items = array.map(|array| children(*array).into_iter().filter(|item| is_word(*item)).collect::<Vec<_>>());
        Assignment {
            name: name.to_owned(),
            append: self.text(node).get(name.len()..).is_some_and(|rest| rest.starts_with('+')),
            array: array.is_some(),
            values: self.words(items.as_ref().unwrap_or(&value)),
        }
    }

    fn redirect(&mut self, node: Node, stage: &mut Stage) {
        let (targets, operator): (Vec<_>, Vec<_>) = children(node).into_iter().partition(|n| is_word(*n));
        let operator: String = operator.into_iter().filter(|n| !n.is_extra()).map(|n| self.text(n)).collect();
        let heredoc = targets.first().and_then(|target| heredoc::marked(self.text(*target), self.heredocs));
        let mut targets = self.words(&targets).into_iter();
        if !operator.ends_with('-')
            && let Some(mut target) = targets.next()
        {
            stage.redirects.push(match heredoc {
                Some(heredoc) => Redirect::Text(self.heredoc(heredoc)),
                None if operator.ends_with("<<<") => {
                    target.push(Part::Quoted("\n".to_owned()));
                    Redirect::Text(target)
                }
                None => Redirect::File { operator, target },
            });
        }
        // The grammar takes every word after a redirect for its target.
        if let Body::Simple { words, .. } = &mut stage.body {
            words.extend(targets);
        }
    }
}
