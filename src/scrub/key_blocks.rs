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

pub fn find(text: &[u8]) -> Vec<Secret> {
    let armoured = memmem::find_iter(text, "-----BEGIN ").filter_map(|start| armoured(text, start));
    let encoded = memmem::find_iter(text, ENCODED_BEGIN).filter_map(|start| encoded(text, start));
    let putty = memmem::find_iter(text, "Private-Lines:").filter_map(|start| {
        let body = start + "Private-Lines:".len();
        key_lines(text, body, 12)
    });
    armoured.chain(encoded).chain(putty).map(|range| Secret { kind: "PRIVATE-KEY", range }).collect()
}

fn armoured(text: &[u8], start: usize) -> Option<Range<usize>> {
    let after_dashes =
        |from: usize| Some(from + memmem::find(window(text, from, 64), DASHES.as_bytes())? + DASHES.len());
    let body = after_dashes(start + DASHES.len())?;
    is_private(&text[start..body]).then_some(())?;
    let next = body + memmem::find(&text[body..], DASHES.as_bytes()).unwrap_or(text.len() - body);
    if text[next..].starts_with(b"-----END") && is_key_material(&text[body..next]) {
        return Some(start..after_dashes(next + DASHES.len()).unwrap_or(next));
    }
    Some(start..key_lines(&text[..next], body, 100)?.end)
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

/// The lines of base64 that begin within `reach` bytes of `from`.
fn key_lines(text: &[u8], from: usize, reach: usize) -> Option<Range<usize>> {
    let is_line = |start: &usize| {
        let line = window(text, *start, 32);
        run(line, looks::is_base64) == 32 && looks::oddness(line) >= 30
    };
    let start = (from..from + reach).find(is_line)?;
    let mut end = start;
    loop {
        let line = end + run(window(text, end, 24), |byte| byte.is_ascii_whitespace() || byte == b'\\');
        let line_end = line + run(&text[line..], looks::is_base64);
        let is_last = line_end > line && (text[line_end - 1] == b'=' || looks::is_opaque(&text[line..line_end]));
        if line_end - line < 32 && !is_last {
            return Some(start..end);
        }
        end = line_end;
    }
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
