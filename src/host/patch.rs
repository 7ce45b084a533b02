//! Codex's `apply_patch` text: which files it touches, and the lines that it adds and removes.

use crate::hook::EditKind;

#[derive(Debug, PartialEq)]
pub struct FilePatch<'a> {
    pub path: &'a str,
    pub kind: EditKind,
    pub added: Option<String>,
    pub removed: Option<String>,
    /// The file whose content a move carries here.
    pub moved_from: Option<&'a str>,
}

pub fn parse(patch: &str) -> Vec<FilePatch<'_>> {
    let mut files: Vec<FilePatch> = Vec::new();
    let file = |path, kind| {
        let known = (kind != EditKind::Delete).then(String::new);
        let removed = known.clone().filter(|_| kind == EditKind::Modify);
        FilePatch { path, kind, added: known, removed, moved_from: None }
    };
    for line in patch.lines() {
        // Codex accepts an indented header, except among an update's lines, where a space marks context.
        let in_update = files.last().is_some_and(|file| file.kind == EditKind::Modify || file.moved_from.is_some());
        let header = if in_update { line } else { line.trim_start() };
        let header = header.strip_prefix("*** ").and_then(|rest| rest.split_once(':'));
        match (header.map(|(action, path)| (action, path.trim())), files.last_mut()) {
            (Some(("Add File", path)), _) => files.push(file(path, EditKind::Write)),
            (Some(("Update File", path)), _) => files.push(file(path, EditKind::Modify)),
            (Some(("Delete File", path)), _) => files.push(file(path, EditKind::Delete)),
            (Some(("Move to", path)), Some(source)) => {
                let moved =
                    FilePatch { kind: EditKind::Write, moved_from: Some(source.path), ..file(path, source.kind) };
                *source = file(source.path, EditKind::Delete);
                files.push(moved);
            }
            (_, Some(current)) => {
                if let (Some(("+", text)), Some(lines), _) | (Some(("-", text)), _, Some(lines)) =
                    (line.split_at_checked(1), &mut current.added, &mut current.removed)
                {
                    lines.extend([text, "\n"]);
                }
            }
            (_, None) => {}
        }
    }
    files
}
