//! Private keys: PEM, OpenSSH, PGP and PuTTY blocks, also indented, escaped, cut short or wrapped in base64.

use std::ops::Range;

use base64::{Engine, engine::general_purpose::STANDARD};
use memchr::memmem;

use super::{
    Secret,
    looks::{self, run, window},
};

const DASHES: &str = "-----";
/// `-----BEGIN` in base64.
const ENCODED_BEGIN: &str = "LS0tLS1CRUdJTi";
/// The fields that may stand between a header and its key.
const FIELDS: [&str; 6] = ["Proc-Type:", "DEK-Info:", "Version:", "Comment:", "Charset:", "Hash:"];
/// No line of a key is shorter, but for its last.
const SHORTEST_LINE: usize = 32;

/// Whether a run of base64 can be a line of a key.
type IsKey = fn(&[u8]) -> bool;

pub fn find(text: &[u8]) -> Vec<Secret> {
    let armoured = memmem::find_iter(text, "-----BEGIN ").filter_map(|start| armoured(text, start)).flatten();
    let encoded = memmem::find_iter(text, ENCODED_BEGIN).filter_map(|start| encoded(text, start));
    let putty = memmem::find_iter(text, "Private-Lines:").filter_map(|start| {
        let body = start + "Private-Lines:".len();
        key_lines(text, body, 12, is_random_base64)
    });
    armoured.chain(encoded).chain(putty).map(|range| Secret { kind: "PRIVATE-KEY", range }).collect()
}

/// The whole block; or the key's own lines, where other text stands among them.
fn armoured(text: &[u8], start: usize) -> Option<Vec<Range<usize>>> {
    let after_dashes =
        |from: usize| Some(from + memmem::find(window(text, from, 64), DASHES.as_bytes())? + DASHES.len());
    let body = after_dashes(start + DASHES.len())?;
    let header = Some(&text[start..body]).filter(|header| is_private(header))?;
    let is_key: IsKey = if looks::contains(header, "Static key") { looks::is_hex } else { is_random_base64 };
    let next = body + memmem::find(&text[body..], DASHES.as_bytes()).unwrap_or(text.len() - body);
    // `grep -A` puts one more dash before each line.
    let next = next + usize::from(text[next..].starts_with(b"------END"));
    let (end, stop) = if text[next..].starts_with(b"-----END") && is_key_material(&text[body..next]) {
        (after_dashes(next + DASHES.len()).unwrap_or(next), next)
    } else {
        key_lines(&text[..next], body, 100, is_key).map(|lines| (lines.end, lines.end))?
    };

    let (lines, mut pieces) = (lines(text, body..stop), Vec::new());
    let (mut has_other_text, mut follows_key) = (false, false);
    for (index, line) in lines.iter().enumerate() {
        let (all, before) = (Vec::from_iter(runs(text, line.clone())), pieces.len());
        for (place, range) in all.iter().enumerate() {
            let run = &text[range.clone()];
            // A terminal may have wrapped the key into short lines, which look less random.
            let is_wrapped = all.len() == 1 && is_key_piece(run) && !looks::is_words(run);
            let is_last = follows_key && place + 1 == all.len() && pieces.len() == before;
            let is_tail = (is_last && (run.ends_with(b"=") || looks::is_opaque(run))) || (before > 0 && is_end(run));
            pieces
                .extend(((run.len() >= SHORTEST_LINE && is_key(run)) || is_wrapped || is_tail).then(|| range.clone()));
        }
        let (has_key, is_filler) = (pieces.len() > before, is_filler(&text[line.clone()]));
        // The last line is what stands before the end marker, and the one before it may be a checksum.
        let is_ending = !pieces.is_empty() && index + 2 >= lines.len();
        has_other_text |= !(has_key || follows_key || is_filler || is_ending);
        follows_key = has_key || (follows_key && is_filler);
    }
    let is_one_word = text[body..stop].trim_ascii().iter().all(|byte| looks::is_base64(*byte));
    Some(if has_other_text && !is_one_word { pieces } else { Vec::from_iter(Some(start..end)) })
}

/// Identifiers are made of words.
fn is_random_base64(run: &[u8]) -> bool {
    let run = window(run, 0, 128);
    is_key_piece(run) && run.iter().any(u8::is_ascii_lowercase) && looks::is_random(run) && !looks::is_words(run)
}

/// Capitals are rare in paths, and hashes are hex.
fn is_key_piece(run: &[u8]) -> bool {
    let capitals = run.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    run.len() >= 16 && 10 * capitals >= run.len() && !looks::is_hex(run)
}

/// Quotes, line numbers and the like, or one of a block's fields.
fn is_filler(line: &[u8]) -> bool {
    line.iter().filter(|byte| byte.is_ascii_alphabetic()).count() <= 2
        || FIELDS.iter().any(|field| looks::contains(line, field))
}

/// A line ends at a line feed, or at the escape for one.
fn lines(text: &[u8], within: Range<usize>) -> Vec<Range<usize>> {
    let (mut lines, mut start) = (Vec::new(), within.start);
    for at in within.clone().filter(|at| matches!(text[*at..within.end], [b'\n', ..] | [b'\\', b'n', ..])) {
        lines.push(start..at);
        start = at + if text[at] == b'\n' { 1 } else { 2 };
    }
    lines.push(start..within.end);
    lines
}

fn runs(text: &[u8], mut rest: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = rest.start + text[rest.clone()].iter().position(|byte| looks::is_base64(*byte))?;
        rest.start = start + run(&text[start..rest.end], looks::is_base64);
        Some(start..rest.start)
    })
}

fn is_private(header: &[u8]) -> bool {
    ["PRIVATE KEY", "SECRET KEY", "Static key"].iter().any(|label| looks::contains(header, label))
}

/// Whether what stands between two markers is a key, rather than a placeholder or code that mentions them.
fn is_key_material(body: &[u8]) -> bool {
    let runs = body.split(|byte| !looks::is_base64(*byte));
    let material: usize = runs.filter(|run| run.len() >= 16 && !looks::is_blanked(run)).map(<[u8]>::len).sum();
    let trimmed = body.trim_ascii();
    3 * material > body.len() || (trimmed.len() >= 4 && trimmed.iter().all(|byte| looks::is_base64(*byte)))
}

/// The consecutive lines of base64 that each begin within `reach` bytes of `from` or of the line before. A number, a
/// file's name or a log's fields may stand around them.
fn key_lines(text: &[u8], from: usize, reach: usize, is_key: IsKey) -> Option<Range<usize>> {
    let is_line = |start: &usize| {
        let length = run(window(text, *start, 128), looks::is_base64);
        length >= SHORTEST_LINE && is_key(window(text, *start, length))
    };
    let start = (from..from + reach).find(is_line)?;
    let mut end = start;
    loop {
        let line = end + run(window(text, end, 24), |byte| byte.is_ascii_whitespace() || byte == b'\\');
        let line_end = line + run(&text[line..], looks::is_base64);
        let is_last = line_end > line && (text[line_end - 1] == b'=' || looks::is_opaque(&text[line..line_end]));
        let near = window(text, end, reach);
        let next_line = end..end + memchr::memchr_iter(b'\n', near).nth(1).unwrap_or(near.len());
        if line_end - line >= SHORTEST_LINE || is_last {
            end = line_end;
        } else if let Some(next) = next_line.clone().find(is_line) {
            end = next + run(&text[next..], looks::is_base64);
        } else {
            let tail = runs(text, next_line).find(|it| is_end(&text[it.clone()]));
            return Some(start..tail.map_or(end, |tail| tail.end));
        }
    }
}

/// Whether a short run can be the last line of a key, wherever it stands. Base64 comes in fours.
fn is_end(run: &[u8]) -> bool {
    let is_data = run.ends_with(b"==") || looks::is_opaque(run) || (run.ends_with(b"=") && looks::is_random(run));
    run.len() >= 8 && run.len().is_multiple_of(4) && is_data && !looks::is_words(run) && run[0] != b'='
}

fn encoded(text: &[u8], start: usize) -> Option<Range<usize>> {
    let is_inside_run = text[..start].last().is_some_and(|byte| looks::is_base64(*byte) && *byte != b'=');
    let header = STANDARD.decode(text.get(start..start + 56)?).ok()?;
    let is_data = |byte| looks::is_base64(byte) && byte != b'=';
    (!is_inside_run && is_private(&header)).then(|| {
        let data_end = start + run(&text[start..], is_data);
        start..data_end + run(window(text, data_end, 2), |byte| byte == b'=')
    })
}
