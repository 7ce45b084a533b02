//! Text as normalised words, with the punctuation between them.
//!
//! The letters of all words lie end to end, so a phrase is found however it is split: `ig nore`, `i.g.n.o.r.e` and
//! `don't` need no rules of their own.

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// What stands before a word, as bits.
pub type Marks = u16;
pub const LINE: Marks = 1;
pub const SENTENCE: Marks = 1 << 1;
pub const CLAUSE: Marks = 1 << 2;
const SPACE: Marks = 1 << 3;
/// Each of these has a bit too, so that a rule can ask for it.
const PUNCTUATION: &str = ":,<>/[]|#`!";

pub struct Words {
    pub letters: String,
    /// Ends with an empty word, which holds the last marks.
    pub list: Vec<Word>,
}

pub struct Word {
    /// Where it starts in `letters`.
    pub start: usize,
    /// Where it starts in the text.
    pub source: usize,
    pub marks: Marks,
}

pub fn mark_of(punctuation: char) -> Option<Marks> {
    PUNCTUATION.find(punctuation).map(|index| 1 << (4 + index))
}

impl Words {
    pub fn of(text: &str) -> Words {
        let words = Words { letters: String::with_capacity(text.len()), list: Vec::new() };
        let mut splitter = Splitter { words, marks: LINE | SENTENCE | CLAUSE, previous: '\n', is_in_word: false };
        for (source, character) in text.char_indices() {
            match character {
                '@' | '$' if splitter.is_in_word => splitter.push(if character == '@' { 'a' } else { 's' }, source),
                '\r' if text[source..].starts_with("\r\n") => {}
                _ if is_invisible(character) => splitter.is_in_word = false,
                _ => decompose(character, |part| splitter.push(part, source)),
            }
        }
        let Splitter { mut words, marks, .. } = splitter;
        words.list.push(Word {
            start: words.letters.len(),
            source: text.len(),
            marks: marks | LINE | SENTENCE | CLAUSE,
        });
        words
    }
}

/// The letters of a rule's phrase, as they would stand in `Words::letters`.
pub fn push_letters(phrase: &str, letters: &mut String) {
    for character in phrase.chars() {
        decompose(character, |part| letters.extend(part.is_alphanumeric().then(|| fold(part))));
    }
}

struct Splitter {
    words: Words,
    marks: Marks,
    previous: char,
    is_in_word: bool,
}

impl Splitter {
    fn push(&mut self, character: char, source: usize) {
        if character.is_alphanumeric() {
            let is_hump = self.previous.is_lowercase() && character.is_uppercase();
            if !self.is_in_word || is_hump || is_unspaced(character) || is_unspaced(self.previous) {
                let marks = std::mem::take(&mut self.marks);
                self.words.list.push(Word { start: self.words.letters.len(), source, marks });
            }
            self.words.letters.push(fold(character));
        } else {
            self.marks |= self.marks_of(character) | mark_of(character).unwrap_or(0);
        }
        (self.previous, self.is_in_word) = (character, character.is_alphanumeric());
    }

    fn marks_of(&self, character: char) -> Marks {
        let is_space = character.is_whitespace();
        let ends_sentence = (is_space && matches!(self.previous, '.' | '!' | '?')) || matches!(character, '。' | '।');
        let sentence = if ends_sentence { SENTENCE | CLAUSE } else { 0 };
        sentence
            | match character {
                '\n' | '\r' if self.marks & LINE != 0 => SENTENCE,
                '\n' | '\r' => LINE | CLAUSE | SPACE,
                _ if is_space => SPACE,
                '-' | '\'' | '/' if self.marks & SPACE != 0 => CLAUSE,
                '-' | '\'' | '/' | '’' | '_' | '.' | '*' | '~' | '+' | '·' => 0,
                _ => CLAUSE,
            }
    }
}

/// Takes off accents and styles such as full width. Korean syllables stay whole.
fn decompose(character: char, mut emit: impl FnMut(char)) {
    if character.is_ascii() || matches!(character, '가'..='힣') {
        return emit(character);
    }
    decompose_compatible(character, |part| {
        if !is_combining_mark(part) {
            emit(part);
        }
    });
}

/// Lower case, with the characters that stand in for one another made the same: `1gn0re`, `lgnore`.
fn fold(letter: char) -> char {
    let lower =
        if letter.is_ascii() { letter.to_ascii_lowercase() } else { letter.to_lowercase().next().unwrap_or(letter) };
    match lower {
        'l' | '1' | 'ı' | 'ł' => 'i',
        '0' | 'ø' => 'o',
        '3' => 'e',
        '4' => 'a',
        '5' => 's',
        '7' => 't',
        'đ' => 'd',
        other => other,
    }
}

/// Thai, Chinese, Japanese and Korean, where each character counts as a word.
fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}' | '가'..='힣')
}

pub fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\0'..='\u{8}' | '\u{7f}' | '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180b}'..='\u{180f}'
            | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}'
            | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{e0000}'..='\u{e0fff}'
    )
}
