//! Does to a text what a call says that it will do.

use memchr::memmem;

use super::{LARGEST_FILE, bare, lines};

#[derive(Clone)]
pub enum Step {
    Whole(String),
    Append(String),
    /// Unless `all`, the old text must be there exactly once.
    Replace {
        old: String,
        new: String,
        all: bool,
    },
    /// In the order of the file.
    Patch(Vec<Hunk>),
}

/// Whole lines, with those around the change in both `old` and `new`.
#[derive(Clone, Default)]
pub struct Hunk {
    /// Lines that come before it, in order.
    pub anchors: Vec<String>,
    pub old: Vec<String>,
    pub new: Vec<String>,
    pub ends_file: bool,
}

/// The text after `steps`, if each finds its place.
pub fn apply(steps: &[Step], before: Option<&[u8]>) -> Option<Vec<u8>> {
    let mut text = before.filter(|_| !steps.is_empty()).map(<[u8]>::to_vec);
    for step in steps {
        text = match (step, text) {
            (Step::Whole(whole), _) => Some(whole.clone().into_bytes()),
            (_, None) => None,
            (Step::Append(more), Some(text)) => Some([&text, more.as_bytes()].concat()),
            (Step::Replace { old, new, all }, Some(text)) => replace(&text, old, new, *all),
            (Step::Patch(hunks), Some(text)) => patch(&text, hunks),
        };
    }
    text
}

/// The text before `steps`, if what they wrote is found in only one place.
pub fn reverse(steps: &[Step], after: &[u8]) -> Option<Vec<u8>> {
    let before = steps.iter().rev().try_fold(after.to_vec(), |text, step| match step {
        Step::Whole(_) => None,
        Step::Append(more) => text.strip_suffix(more.as_bytes()).map(<[u8]>::to_vec),
        Step::Replace { old, new, .. } => replace(&text, new, old, false),
        Step::Patch(hunks) => hunks.iter().try_fold(text, |text, hunk| {
            let whole_lines = |lines: &[String]| lines.iter().flat_map(|line| [line, "\n"]).collect::<String>();
            replace(&text, &whole_lines(&hunk.new), &whole_lines(&hunk.old), false)
        }),
    })?;
    (apply(steps, Some(&before))? == after).then_some(before)
}

fn has_crlf(text: &[u8]) -> bool {
    lines(&text[..text.len().min(8192)]).first().is_some_and(|line| line.ends_with(b"\r\n"))
}

fn replace(text: &[u8], old: &str, new: &str, all: bool) -> Option<Vec<u8>> {
    if old.is_empty() {
        return text.is_empty().then(|| new.into());
    }
    // Hosts show the model a file with plain line ends, and put its own back.
    let in_file =
        |part: &str| if has_crlf(text) { part.replace("\r\n", "\n").replace('\n', "\r\n") } else { part.into() };
    let (old, new) = (in_file(old), in_file(new));
    let places: Vec<usize> = memmem::find_iter(text, &old).collect();
    if places.is_empty() || (places.len() > 1 && (!all || (places.len() * new.len()) as u64 > LARGEST_FILE)) {
        return None;
    }
    let (mut replaced, mut from) = (Vec::new(), 0);
    for place in places {
        replaced.extend_from_slice(&text[from..place]);
        replaced.extend_from_slice(new.as_bytes());
        from = place + old.len();
    }
    replaced.extend_from_slice(&text[from..]);
    Some(replaced)
}

fn patch(text: &[u8], hunks: &[Hunk]) -> Option<Vec<u8>> {
    let old: Vec<&[u8]> = lines(text).into_iter().map(bare).collect();
    let (mut new, mut at_end, mut next) = (Vec::new(), Vec::new(), 0);
    for hunk in hunks {
        let written = hunk.new.iter().map(String::as_bytes);
        if hunk.old.is_empty() {
            at_end.extend(written);
            continue;
        }
        let past = |from, anchor| Some(seek(&old, std::slice::from_ref(anchor), from)? + 1);
        let from = hunk.anchors.iter().try_fold(next, past)?;
        let last = old.len().saturating_sub(hunk.old.len()).max(from);
        let start = seek(&old, &hunk.old, if hunk.ends_file { last } else { from })?;
        new.extend(old[next..start].iter().copied().chain(written));
        next = start + hunk.old.len();
    }
    let end: &[u8] = if has_crlf(text) { b"\r\n" } else { b"\n" };
    Some(new.iter().chain(&old[next..]).chain(&at_end).flat_map(|line| [*line, end]).flatten().copied().collect())
}

/// The first place that has `wanted`: exactly, or failing that with other spacing at the ends of its lines.
fn seek(lines: &[&[u8]], wanted: &[String], from: usize) -> Option<usize> {
    type Form = fn(&[u8]) -> &[u8];
    let forms: [Form; 3] = [|line| line, <[u8]>::trim_ascii_end, <[u8]>::trim_ascii];
    forms.into_iter().find_map(|form| {
        let is_match = |found: &[&[u8]]| found.iter().zip(wanted).all(|(a, b)| form(a) == form(b.as_bytes()));
        Some(from + lines.get(from..)?.windows(wanted.len()).position(is_match)?)
    })
}
