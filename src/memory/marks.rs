//! An entry's date and severity, where they are only written in its text: `Title (2026-02-11, critical)`.

use jiff::civil::Date;

use super::{date_in, markdown, store::is_lasting};

/// Words that may stand before an entry's own date.
const DATE_LABELS: [&str; 14] = [
    "date", "dated", "added", "created", "updated", "last", "seen", "lastseen", "logged", "recorded", "found", "fixed",
    "decided", "on",
];
/// Words whose value may say that an entry lasts.
const SEVERITY_LABELS: [&str; 8] = ["severity", "priority", "level", "impact", "category", "type", "tag", "tags"];

/// The date that is set apart from a heading's title: in brackets at its end, by a dash, or in front.
pub fn date(heading: &str) -> Option<Date> {
    let (leading, after) = starting_date(heading.trim_start_matches(is_gap)).unzip();
    let after = without_time(after.unwrap_or_default()).trim_start();
    match in_brackets(heading).max(after_dash(heading)) {
        closing if !after.starts_with(char::is_alphanumeric) => closing.max(leading),
        // In `2020-02-29 breaks the parser`, the sentence goes on from the date.
        closing => closing.or(leading.filter(|_| !after.starts_with(char::is_lowercase))),
    }
}

/// Whether `text` is marked critical or security. The same words in a sentence, or in code, are no mark.
pub fn lasts(text: &str) -> bool {
    let mut follows_label = false;
    let lines = markdown::prose_lines(text).map(|(_, line)| line);
    let lines = lines.flat_map(|line| line.split(" / "));
    let fields =
        lines.flat_map(|line| line.split(['(', ')', '[', ']', ',', ';', ':', '=', '#'])).flat_map(between_dashes);
    fields.map(|field| field.trim_matches(is_gap)).filter(|field| !field.is_empty()).any(|field| {
        let words = field.split(|c: char| is_gap(c) && c != '-').filter(|word| !word.is_empty());
        is_lasting(field)
            || words.into_iter().any(|word| {
                let word = word.strip_prefix("severity-").inspect(|_| follows_label = true).unwrap_or(word);
                let is_value = std::mem::replace(&mut follows_label, is_one_of(&SEVERITY_LABELS, word));
                let is_shouted = !word.contains(char::is_lowercase);
                word.split('-').next().is_some_and(is_lasting) && (is_value || is_shouted)
            })
    })
}

/// The date of the last brackets that have one, unless the title goes on after them.
fn in_brackets(heading: &str) -> Option<Date> {
    heading.rsplit(['(', '[']).take(heading.matches(['(', '[']).count()).find_map(|part| {
        let (inside, after) = part.split_once([')', ']']).unwrap_or((part, ""));
        let is_apart = !after.trim_start().starts_with(char::is_alphanumeric) || inside.contains("severity");
        newest(inside.split([',', ';']).flat_map(between_dashes)).filter(|_| is_apart)
    })
}

fn after_dash(heading: &str) -> Option<Date> {
    let parts: Vec<&str> = between_dashes(heading).collect();
    let opens_range = |part: &str| {
        let mut words = part.split_whitespace().rev();
        words.next().and_then(starting_date).is_some()
            && words.next().is_some_and(|word| is_one_of(&["for", "from", "between", "during"], word))
    };
    let tails = parts.windows(2).filter(|pair| !opens_range(pair[0]));
    newest(tails.filter_map(|pair| pair[1].split([',', '(', '[']).next()))
}

fn between_dashes(text: &str) -> impl Iterator<Item = &str> {
    text.split(['–', '—', '|', '·']).flat_map(|part| part.split(" - ")).flat_map(|part| part.split(" -- "))
}

/// The newest of the `fields` that hold a date and no more than a label, a time and a severity.
fn newest<'a>(fields: impl Iterator<Item = &'a str>) -> Option<Date> {
    let own_date = |field: &str| {
        let (label, dated) = field.split_at(field.find(|c: char| c.is_ascii_digit())?);
        let (date, rest) = starting_date(dated)?;
        let mut words = label.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        let rest = without_time(rest).trim_matches(is_gap).to_lowercase();
        let is_alone = rest.is_empty() || rest.starts_with("severity") || is_lasting(&rest);
        (is_alone && words.all(|word| is_one_of(&DATE_LABELS, word))).then_some(date)
    };
    fields.filter_map(own_date).max()
}

fn starting_date(text: &str) -> Option<(Date, &str)> {
    let (day, rest) = text.split_at_checked(10)?;
    Some((date_in(day)?, rest))
}

fn without_time(text: &str) -> &str {
    let is_digit = |c: char| c.is_ascii_digit();
    let time = text.strip_prefix(['T', ' ']).filter(|time| time.starts_with(is_digit));
    time.map_or(text, |time| time.trim_start_matches(|c| is_digit(c) || ":.+-Z".contains(c)).trim_start_matches(" UTC"))
}

fn is_gap(c: char) -> bool {
    !c.is_alphanumeric()
}

fn is_one_of(known: &[&str], word: &str) -> bool {
    known.iter().any(|known| known.eq_ignore_ascii_case(word))
}
