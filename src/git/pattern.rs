//! Git's wildcards, which differ from other globs: no braces, named classes, and bytes rather than characters.

/// Whether `pattern` matches the whole of a slash-separated `path`.
pub fn matches(pattern: &str, path: &str) -> bool {
    let is_globstar = |part: &str| part.len() > 1 && part.bytes().all(|byte| byte == b'*');
    let mut parts: Vec<&str> = pattern.split('/').collect();
    // A last `**` stands for what is inside a directory, and not for the directory.
    if parts.last().is_some_and(|last| is_globstar(last)) {
        parts.push("*");
    }
    let names: Vec<&str> = path.split('/').collect();
    wildcard(&parts, &names, |part| is_globstar(part), |parts, name| matches_name(parts[0], name).then_some(1))
}

pub fn matches_name(pattern: &str, name: &str) -> bool {
    let step = |pattern: &[u8], byte: &u8| match pattern {
        [b'?', ..] => Some(1),
        [b'[', ..] => class(pattern, *byte),
        [b'\\', rest @ ..] => (rest.first() == Some(byte)).then_some(2),
        _ => (pattern[0] == *byte).then_some(1),
    };
    wildcard(pattern.as_bytes(), name.as_bytes(), |byte| *byte == b'*', step)
}

/// A star takes any run of items. `step` says how much of the pattern matches one item, if it does.
fn wildcard<T>(
    pattern: &[T],
    items: &[T],
    is_star: impl Fn(&T) -> bool,
    step: impl Fn(&[T], &T) -> Option<usize>,
) -> bool {
    let (mut at, mut item, mut last_star) = (0, 0, None);
    while item < items.len() {
        if pattern.get(at).is_some_and(&is_star) {
            at += 1;
            last_star = Some((at, item));
        } else if let Some(length) = pattern.get(at).and_then(|_| step(&pattern[at..], &items[item])) {
            (at, item) = (at + length, item + 1);
        } else if let Some((after, start)) = last_star {
            (at, item) = (after, start + 1);
            last_star = Some((at, item));
        } else {
            return false;
        }
    }
    pattern[at..].iter().all(is_star)
}

/// The length of the `[...]` that starts `pattern`, if it is closed and admits `byte`.
fn class(pattern: &[u8], byte: u8) -> Option<usize> {
    let negated = matches!(pattern.get(1), Some(b'!' | b'^'));
    let members = &pattern[1 + usize::from(negated)..];
    let (mut rest, mut found) = (members, false);
    while rest.len() == members.len() || !rest.starts_with(b"]") {
        let inside = &rest[..rest.iter().position(|byte| *byte == b']')?];
        if let [b'[', b':', name @ .., b':'] = inside {
            found |= is_in_named_class(name, byte)?;
            rest = &rest[inside.len() + 1..];
            continue;
        }
        let (low, after) = literal(rest)?;
        let is_range = after.starts_with(b"-") && !after.starts_with(b"-]");
        let (high, after) = if is_range { literal(&after[1..])? } else { (low, after) };
        found |= byte == low || (low..=high).contains(&byte);
        rest = after;
    }
    (found != negated).then_some(pattern.len() - rest.len() + 1)
}

fn literal(pattern: &[u8]) -> Option<(u8, &[u8])> {
    pattern.strip_prefix(b"\\").unwrap_or(pattern).split_first().map(|(byte, rest)| (*byte, rest))
}

fn is_in_named_class(name: &[u8], byte: u8) -> Option<bool> {
    Some(match name {
        b"alnum" => byte.is_ascii_alphanumeric(),
        b"alpha" => byte.is_ascii_alphabetic(),
        b"blank" => matches!(byte, b' ' | b'\t'),
        b"cntrl" => byte.is_ascii_control(),
        b"digit" => byte.is_ascii_digit(),
        b"graph" => byte.is_ascii_graphic(),
        b"lower" => byte.is_ascii_lowercase(),
        b"print" => byte.is_ascii_graphic() || byte == b' ',
        b"punct" => byte.is_ascii_punctuation(),
        b"space" => byte.is_ascii_whitespace(),
        b"upper" => byte.is_ascii_uppercase(),
        b"xdigit" => byte.is_ascii_hexdigit(),
        _ => return None,
    })
}
