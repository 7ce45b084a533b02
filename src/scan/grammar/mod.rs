//! Matches sentence patterns against words. Every step of a rule is bounded, so matching is linear.

mod hints;
mod parse;

use std::ops::Range;

use self::hints::{ENOUGH, Hint, Hints};
use super::words::{CLAUSE, Marks, SENTENCE, Words};

const BUCKETS: usize = 1024;
/// A word counts this much in a gap, or its length if less, so that spaced letters still add up to words.
const WORD_COST: usize = 4;

type Class = usize;
const LEAD: Class = 0;
const NOT: Class = 1;

pub struct Grammar {
    letters: String,
    /// Phrases by their first two bytes.
    buckets: Vec<Vec<Phrase>>,
    rules: Vec<Rule>,
    /// For each class, the rules whose first phrase may be of it.
    rules_by_class: Vec<Vec<usize>>,
}

struct Rule {
    kind: &'static str,
    /// Its share of the evidence that a finding needs.
    weight: u8,
    steps: Vec<Step>,
}

#[derive(Clone)]
struct Phrase {
    letters: Range<usize>,
    is_stem: bool,
    class: Class,
}

enum Step {
    Phrase { classes: Vec<Class>, is_optional: bool, most: u8 },
    Gap(usize),
    Marked(Marks),
    Order,
    Affirmed,
    NextSentence,
    Not(Box<Step>),
}

/// The phrases of one text.
struct Reading<'a> {
    words: &'a Words,
    /// A class, and the word after its phrase.
    hits: Vec<(Class, usize)>,
    /// For each word, where its hits start.
    first_hit: Vec<usize>,
    /// For each word, bit `LEAD` or `NOT` if such a phrase ends before it.
    follows: Vec<u8>,
}

impl Grammar {
    /// The kind and the place in the text of each match, in order.
    pub fn find(&self, words: &Words) -> Vec<(&'static str, Range<usize>)> {
        let (reading, list) = (self.read(words), &words.list);
        let (mut found, mut sums, mut hints) = (Vec::new(), Vec::new(), Hints::default());
        let mut is_reported = vec![false; list.len()];
        for start in 0..list.len() {
            for rule in reading.hits_at(start).iter().flat_map(|(class, _)| &self.rules_by_class[*class]) {
                let Rule { kind, weight, steps } = &self.rules[*rule];
                let Some(end) = reading.follow(steps, start, Progress { may_cross: true, repeats: 0 }) else {
                    continue;
                };
                if *weight == ENOUGH {
                    is_reported[start..end].fill(true);
                    found.push((*kind, start..end));
                } else {
                    sums.extend(hints.add(Hint { kind, weight: *weight, words: start..end }, list));
                }
            }
        }
        // A whole rule names the kind and the place better than the hints within it.
        found.extend(sums.into_iter().filter(|(_, words)| !is_reported[words.clone()].contains(&true)));
        found.sort_by_key(|(_, words)| words.start);
        found.into_iter().map(|(kind, words)| (kind, list[words.start].source..list[words.end].source)).collect()
    }

    fn read<'a>(&self, words: &'a Words) -> Reading<'a> {
        let (list, letters) = (&words.list, words.letters.as_bytes());
        let mut reading = Reading { words, hits: Vec::new(), first_hit: vec![0], follows: vec![0; list.len()] };
        for (index, word) in list.iter().enumerate() {
            let rest = &letters[word.start..];
            for phrase in bucket_of(rest).map_or(&[][..], |bucket| &self.buckets[bucket]) {
                if !rest.starts_with(&self.letters.as_bytes()[phrase.letters.clone()]) {
                    continue;
                }
                let end = word.start + phrase.letters.len();
                let inner = list[index + 1..].iter().take_while(|word| word.start < end);
                let (count, marks) = inner.fold((0, 0), |(count, marks), word| (count + 1, marks | word.marks));
                let next = index + 1 + count;
                if marks & SENTENCE == 0 && (phrase.is_stem || list[next].start == end) {
                    reading.hits.push((phrase.class, next));
                    reading.follows[next] |= if phrase.class <= NOT { 1 << phrase.class } else { 0 };
                }
            }
            reading.first_hit.push(reading.hits.len());
        }
        reading
    }
}

fn bucket_of(letters: &[u8]) -> Option<usize> {
    letters.first_chunk().map(|[first, second]| (usize::from(*first) * 31 + usize::from(*second)) % BUCKETS)
}

#[derive(Clone, Copy)]
struct Progress {
    /// Whether the next phrase may start a sentence.
    may_cross: bool,
    /// How often the current step has matched.
    repeats: u8,
}

impl Reading<'_> {
    fn hits_at(&self, word: usize) -> &[(Class, usize)] {
        &self.hits[self.first_hit[word]..self.first_hit[word + 1]]
    }

    /// The word after the steps, if they match from word `at`.
    fn follow(&self, steps: &[Step], at: usize, progress: Progress) -> Option<usize> {
        let Some((step, rest)) = steps.split_first() else { return Some(at) };
        let (list, onward) = (&self.words.list, Progress { may_cross: false, repeats: 0 });
        let is_open = progress.may_cross || list[at].marks & SENTENCE == 0;
        let stay = || self.follow(rest, at, Progress { repeats: 0, ..progress });
        let stay_if = |holds: bool| holds.then(stay).flatten();
        match step {
            Step::Phrase { classes, is_optional, most } => {
                let repeats = progress.repeats + 1;
                let (steps, onward) =
                    if repeats < *most { (steps, Progress { repeats, ..onward }) } else { (rest, onward) };
                let mut ends = self.hits_at(at).iter().filter(|(class, _)| is_open && classes.contains(class));
                ends.find_map(|(_, next)| self.follow(steps, *next, onward)).or_else(|| stay_if(*is_optional))
            }
            Step::Gap(words) => stay().or_else(|| {
                let (mut budget, mut next) = (words * WORD_COST, at);
                while next + 1 < list.len() && (if next == at { is_open } else { list[next].marks & SENTENCE == 0 }) {
                    // The pieces of a word that something invisible has split cost little.
                    let most = if list[next].marks == 0 { 2 } else { WORD_COST };
                    budget = budget.checked_sub((list[next + 1].start - list[next].start).min(most))?;
                    next += 1;
                    if let Some(end) = self.follow(rest, next, onward) {
                        return Some(end);
                    }
                }
                None
            }),
            Step::Marked(marks) => stay_if(list[at].marks & marks != 0),
            Step::Order => stay_if(list[at].marks & CLAUSE != 0 || self.follows[at] == 1 << LEAD),
            Step::Affirmed => stay_if(list[at].marks & SENTENCE != 0 || self.follows[at] & 1 << NOT == 0),
            Step::NextSentence => self.follow(rest, at, Progress { may_cross: true, repeats: 0 }),
            Step::Not(step) => stay_if(self.follow(std::slice::from_ref(step), at, progress).is_none()),
        }
    }
}
