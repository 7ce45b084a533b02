//! Which of a call's files an entry's `paths` select.

use std::{cell::OnceCell, path::Path};

use crate::{
    git::checkout::{Checkouts, Located},
    hook::{Disk, Edit, EditKind, Event},
    system::{glob, paths},
};

/// How many entries of removed directories one call may look at.
const MOST_ENTRIES: usize = 20_000;

/// The disk is consulted once for all entries, and only if one of them has `paths`.
pub struct Selection<'a> {
    pub event: &'a Event,
    root: &'a Path,
    edits: OnceCell<Vec<Spellings>>,
    reads: OnceCell<Vec<Spellings>>,
}

/// The other paths that one path stands for.
struct Spellings {
    /// Where it leads through symlinks.
    real: Option<Located>,
    /// The files that go with it, when it is a directory to be removed.
    contents: Vec<Located>,
    may_be_directory: bool,
}

impl<'a> Selection<'a> {
    pub fn of(event: &'a Event, root: &'a Path) -> Selection<'a> {
        Selection { event, root, edits: OnceCell::new(), reads: OnceCell::new() }
    }

    pub fn has_any(&self, globs: &[String]) -> bool {
        !self.edits(globs).is_empty() || !self.reads(globs).is_empty()
    }

    /// Each selected edit with the place that matched. No globs select all.
    pub fn edits(&self, globs: &[String]) -> Vec<(&Edit, &Located)> {
        let edits = self.event.edits.iter();
        if globs.is_empty() {
            return edits.map(|edit| (edit, &edit.place)).collect();
        }
        let spellings = self.edits.get_or_init(|| {
            let (mut checkouts, mut allowance) = (Checkouts::of(self.root), MOST_ENTRIES);
            edits.clone().map(|edit| Spellings::of_edit(edit, &mut checkouts, &mut allowance)).collect()
        });
        let mut selected = Vec::new();
        for (edit, spellings) in edits.zip(spellings) {
            selected.extend(spellings.matching(&edit.place, globs).into_iter().map(|place| (edit, place)));
        }
        selected
    }

    /// To a rule whose `globs` did not cover a moved file's old place, all of its lines are new.
    pub fn as_shown(&self, edit: &Edit, globs: &[String]) -> Edit {
        let is_covered = |old: &Located| {
            glob::matches(globs, &old.path)
                || !Spellings::of(old, &mut Checkouts::of(self.root)).matching(old, globs).is_empty()
        };
        match &edit.claim.moved_from {
            // A move's texts are known by the time that it comes to the rules.
            Some(old) if self.event.stage.is_some() && !globs.is_empty() && !is_covered(old) => {
                edit.as_new(Disk::Neither)
            }
            _ => edit.clone(),
        }
    }

    pub fn reads(&self, globs: &[String]) -> Vec<&Located> {
        let reads = self.event.reads.iter();
        if globs.is_empty() {
            return reads.collect();
        }
        let spellings = self.reads.get_or_init(|| {
            let mut checkouts = Checkouts::of(self.root);
            reads.clone().map(|place| Spellings::of(place, &mut checkouts)).collect()
        });
        reads.zip(spellings).flat_map(|(place, spellings)| spellings.matching(place, globs)).collect()
    }
}

impl Spellings {
    fn of(place: &Located, checkouts: &mut Checkouts) -> Spellings {
        let real = Some(paths::resolve(&place.file)).filter(|real| *real != place.file);
        let real = real.map(|real| checkouts.locate(real)).filter(|real| real.path != place.path);
        Spellings { real, contents: Vec::new(), may_be_directory: false }
    }

    fn of_edit(edit: &Edit, checkouts: &mut Checkouts, allowance: &mut usize) -> Spellings {
        let mut spellings = Spellings::of(&edit.place, checkouts);
        let (found, is_removed) = (edit.place.file.symlink_metadata().ok(), edit.kind == EditKind::Delete);
        // After the call, what it removed cannot be told from a file.
        spellings.may_be_directory = found.as_ref().map_or(is_removed, |found| found.is_dir());
        if is_removed && found.as_ref().is_some_and(|found| found.is_symlink()) {
            spellings.real = None;
        } else if is_removed && spellings.may_be_directory {
            let directory = &spellings.real.as_ref().unwrap_or(&edit.place).file;
            let mut walk = ignore::WalkBuilder::new(directory);
            let entries = walk.standard_filters(false).sort_by_file_name(Ord::cmp).build().flatten();
            let files = entries.take(*allowance).inspect(|_| *allowance -= 1).filter(|entry| !entry.path().is_dir());
            spellings.contents = files.map(|file| checkouts.locate(file.into_path())).collect();
        }
        spellings
    }

    fn matching<'a>(&'a self, place: &'a Located, globs: &[String]) -> Vec<&'a Located> {
        let mut found: Vec<_> = self.contents.iter().filter(|file| glob::matches(globs, &file.path)).collect();
        let is_match = |place: &&Located| {
            glob::matches(globs, &place.path)
                || (self.may_be_directory && glob::matches(globs, &format!("{}/*", place.path)))
        };
        if found.is_empty() {
            found.extend([place].into_iter().chain(&self.real).find(is_match));
        }
        found
    }
}
