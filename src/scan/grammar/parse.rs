//! Reads a rule file. The files are part of the program, so a mistake in one is a panic.
//!
//! A line `@name = phrases` adds to a class; `_` joins a phrase's words, and a final `-` allows any ending.
//! An indented line continues a class. A line `kind: steps` is a rule. A line `kind?: steps` is a hint, worth two
//! thirds of a finding, and `name??: steps` is a cue, worth a third; `hints.rs` adds them up. The steps are:
//!
//! | Step | Matches |
//! | --- | --- |
//! | `a\|b_c\|@class` | One of these. A final `?` makes it optional, and `*` allows up to five |
//! | `~3` | Up to about three words of the same sentence |
//! | `^` | Where an order can start: at a clause, or after a phrase of the class `lead` |
//! | `+` | Anywhere but after a phrase of the class `not` |
//! | `^^`, `$` | The edge of a line or sentence; the edge of a clause |
//! | `[:,]` | A place with one of these punctuation marks |
//! | `.` | Lets the next step be in the next sentence |
//! | `!step` | A place where that step does not match |

use std::collections::HashMap;

use super::{BUCKETS, Class, Grammar, LEAD, NOT, Phrase, Rule, Step, bucket_of, hints::ENOUGH};
use crate::scan::words::{self, CLAUSE, LINE, SENTENCE};

const MOST_REPEATS: u8 = 5;

impl Grammar {
    pub fn parse(source: &'static str) -> Grammar {
        let buckets = vec![Vec::new(); BUCKETS];
        let grammar = Grammar { letters: String::new(), buckets, rules: Vec::new(), rules_by_class: Vec::new() };
        let mut parser = Parser { grammar, classes: HashMap::new() };
        assert_eq!([parser.class("@lead"), parser.class("@not")], [LEAD, NOT]);
        let mut class = LEAD;
        for line in source.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (head, rest) = line.split_once(' ').expect("a class or a rule");
            if let Some(kind) = head.strip_suffix(':') {
                parser.add_rule(kind, rest);
                continue;
            }
            class = if head.is_empty() { class } else { parser.class(head) };
            rest.trim_start_matches('=').split_ascii_whitespace().for_each(|phrase| parser.add_phrase(phrase, class));
        }
        parser.grammar
    }
}

struct Parser {
    grammar: Grammar,
    /// By `@name`, or by the phrase itself for one that a rule spells out.
    classes: HashMap<&'static str, Class>,
}

impl Parser {
    fn class(&mut self, name: &'static str) -> Class {
        *self.classes.entry(name).or_insert_with(|| {
            self.grammar.rules_by_class.push(Vec::new());
            self.grammar.rules_by_class.len() - 1
        })
    }

    fn add_phrase(&mut self, phrase: &str, class: Class) {
        let Grammar { letters, buckets, .. } = &mut self.grammar;
        let start = letters.len();
        words::push_letters(phrase, letters);
        let bucket = bucket_of(&letters.as_bytes()[start..]).expect("a phrase of at least two bytes");
        buckets[bucket].push(Phrase { letters: start..letters.len(), is_stem: phrase.ends_with('-'), class });
    }

    fn add_rule(&mut self, kind: &'static str, steps: &'static str) {
        let steps: Vec<_> = steps.split(' ').map(|step| self.step(step)).collect();
        for step in &steps {
            let Step::Phrase { classes, is_optional, .. } = step else { continue };
            classes.iter().for_each(|class| self.grammar.rules_by_class[*class].push(self.grammar.rules.len()));
            if !is_optional {
                break;
            }
        }
        let weight = kind.matches('?').fold(ENOUGH, |weight, _| weight - 1);
        self.grammar.rules.push(Rule { kind: kind.trim_end_matches('?'), weight, steps });
    }

    fn step(&mut self, step: &'static str) -> Step {
        match step.split_at_checked(1).unwrap_or_default() {
            ("^", "") => Step::Order,
            ("^", _) => Step::Marked(LINE | SENTENCE),
            ("$", _) => Step::Marked(CLAUSE),
            ("+", _) => Step::Affirmed,
            (".", _) => Step::NextSentence,
            ("!", step) => Step::Not(Box::new(self.step(step))),
            ("~", words) => Step::Gap(words.parse().expect("a number of words")),
            ("[", marks) => Step::Marked(marks[..marks.len() - 1].chars().filter_map(words::mark_of).sum()),
            _ => {
                let classes = step.trim_end_matches(['?', '*']).split('|').map(|choice| self.choice(choice)).collect();
                let most = if step.ends_with('*') { MOST_REPEATS } else { 1 };
                Step::Phrase { classes, is_optional: step.ends_with(['?', '*']), most }
            }
        }
    }

    fn choice(&mut self, choice: &'static str) -> Class {
        if let Some(class) = self.classes.get(choice) {
            return *class;
        }
        assert!(!choice.starts_with('@'), "{choice} is used before it is defined");
        let class = self.class(choice);
        self.add_phrase(choice, class);
        class
    }
}
