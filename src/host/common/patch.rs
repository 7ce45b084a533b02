//! `apply_patch` text: which files it touches, and the lines that it adds and removes.

use std::path::Path;

use crate::{
    git::checkout::Checkouts,
    hook::{Claim, Edit, EditKind, Event, Hunk, Step},
    system::paths,
};

/// Adds what a patch does, when it is applied in `cwd`, to an event.
pub fn add_to(event: &mut Event, text: &str, cwd: &Path, checkouts: &mut Checkouts) {
    for file in parse(text) {
        let mut locate = |path| checkouts.locate(paths::normalize(cwd, path));
        let (place, added) = (locate(file.path), Some(file.added.clone()));
        let claim = match file.kind {
            EditKind::Delete => Claim::default(),
            EditKind::Write => Claim { added, steps: vec![Step::Whole(file.added)], ..Claim::default() },
            EditKind::Modify => {
                Claim { added, removed: Some(file.removed), steps: vec![Step::Patch(file.hunks)], ..Claim::default() }
            }
        };
        let Some(destination) = file.moved_to else {
            event.edits.push(Edit::new(place, file.kind, claim));
            continue;
        };
        let claim = Claim { moved_from: Some(place.clone()), ..claim };
        event.reads.push(place.clone());
        event.edits.push(Edit::new(place, EditKind::Delete, Claim::default()));
        event.edits.push(Edit::new(locate(destination), EditKind::Write, claim));
    }
}

struct FilePatch<'a> {
    path: &'a str,
    kind: EditKind,
    moved_to: Option<&'a str>,
    added: String,
    removed: String,
    hunks: Vec<Hunk>,
}

fn parse(patch: &str) -> Vec<FilePatch<'_>> {
    let mut files: Vec<FilePatch> = Vec::new();
    let file = |path, kind| FilePatch {
        path,
        kind,
        moved_to: None,
        added: String::new(),
        removed: String::new(),
        hunks: Vec::new(),
    };
    for line in patch.trim_end().lines() {
        // An indented header is accepted, except among an update's lines, where a space marks context.
        let in_update = files.last().is_some_and(|file| file.kind == EditKind::Modify);
        let header = if in_update { line } else { line.trim_start() };
        let header = header.strip_prefix("*** ").and_then(|rest| rest.split_once(':'));
        match (header.map(|(action, path)| (action, path.trim())), files.last_mut()) {
            (Some(("Add File", path)), _) => files.push(file(path, EditKind::Write)),
            (Some(("Update File", path)), _) => files.push(file(path, EditKind::Modify)),
            (Some(("Delete File", path)), _) => files.push(file(path, EditKind::Delete)),
            (Some(("Move to", path)), Some(source)) => source.moved_to = Some(path),
            (_, Some(current)) => current.take(line),
            (_, None) => {}
        }
    }
    files
}

impl FilePatch<'_> {
    fn take(&mut self, line: &str) {
        let has_lines = |hunk: &Hunk| !hunk.old.is_empty() || !hunk.new.is_empty();
        if self.hunks.last().is_none_or(|hunk| line.starts_with("@@") && has_lines(hunk)) {
            self.hunks.push(Hunk::default());
        }
        let Some(hunk) = self.hunks.last_mut() else { return };
        match line.split_at_checked(1).unwrap_or((if line.is_empty() { " " } else { "" }, "")) {
            ("+", text) => {
                self.added.extend([text, "\n"]);
                hunk.new.push(text.to_owned());
            }
            ("-", text) => {
                self.removed.extend([text, "\n"]);
                hunk.old.push(text.to_owned());
            }
            (" ", text) => [&mut hunk.old, &mut hunk.new].into_iter().for_each(|side| side.push(text.to_owned())),
            _ => {
                hunk.anchors.extend(line.strip_prefix("@@ ").filter(|text| !text.trim().is_empty()).map(str::to_owned));
                hunk.ends_file |= line == "*** End of File";
            }
        }
    }
}
