//! The values of a Kubernetes Secret, in YAML or indented JSON. Their names can be anything.

use super::{
    Secret,
    looks::{self, run},
    values,
};

/// One mapping that is still open. Its `kind` may come before or after its `data`.
#[derive(Default)]
struct Mapping {
    indent: usize,
    is_secret: bool,
    in_data: bool,
    values: Vec<Secret>,
}

pub fn find(text: &[u8], found: &mut Vec<Secret>) {
    if !looks::contains(text, "kind") || !looks::contains(text, "Secret") {
        return;
    }
    let (mut open, mut start) = (Vec::<Mapping>::new(), 0);
    let mut close_from = |open: &mut Vec<Mapping>, indent: usize| {
        while let Some(mapping) = open.pop_if(|mapping| mapping.indent >= indent) {
            found.extend(mapping.values.into_iter().filter(|_| mapping.is_secret));
        }
    };
    for whole in text.split_inclusive(|byte| *byte == b'\n') {
        let (line_start, line) = (start, whole.trim_ascii_end());
        start += whole.len();
        let indent = run(line, |byte| byte == b' ' || byte == b'-');
        if line.starts_with(b"---") || line == b"{" {
            close_from(&mut open, 0);
        }
        if matches!(line.get(indent), None | Some(b'#' | b'}' | b']')) {
            continue;
        }
        let starts_item = line[..indent].contains(&b'-') && line[..indent].ends_with(b" ");
        close_from(&mut open, if starts_item { indent } else { indent + 1 });
        let key_end = memchr::memmem::find(line, b": ").map(|at| at + 2);
        let value_start = key_end.unwrap_or(indent);
        if let Some(holder) = open.last_mut().filter(|holder| holder.in_data && holder.indent < indent) {
            let value = &line[value_start..];
            let opening = run(value, |byte| b" \"'".contains(&byte));
            let closing = looks::run_back(&value[opening..], |byte| b",\"'".contains(&byte));
            let bare = &value[opening..value.len() - closing];
            let at = line_start + value_start + opening;
            let is_value = bare.len() >= 4 && !bare.ends_with(b":") && !values::is_stand_in(bare);
            holder.values.extend(is_value.then(|| Secret::unbranded(at..at + bare.len())));
            continue;
        }
        // A line with no key, such as a code fence, ends the document.
        if !line.contains(&b':') {
            close_from(&mut open, indent);
            continue;
        }
        if open.last().is_none_or(|mapping| mapping.indent < indent) {
            open.push(Mapping { indent, ..Mapping::default() });
        }
        let words =
            Vec::from_iter(line[indent..].split(|byte| b" :,{\"'".contains(byte)).filter(|it| !it.is_empty()).take(3));
        let Some(mapping) = open.last_mut() else { continue };
        mapping.is_secret |= matches!(words[..], [b"kind", b"Secret"]);
        mapping.in_data = matches!(words[..], [b"data" | b"stringData"]);
    }
    close_from(&mut open, 0);
}
