//! Finds the deleted file that a new one was made from. As in git, that goes by content.

use std::{
    cell::OnceCell,
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use super::{Disk, Edit, EditKind};
use crate::git::checkout::Located;

/// A line that more files have says little of which one was moved.
const MOST_HOLDERS: usize = 64;

/// The files that some edits delete.
pub struct Gone<'a> {
    /// The text and the place of each.
    files: Vec<(&'a [u8], &'a Located)>,
    by_text: HashMap<&'a [u8], usize>,
    lines: OnceCell<Lines<'a>>,
    disk: Disk,
}

#[derive(Default)]
struct Lines<'a> {
    /// For each line, the files that have it.
    holders: HashMap<&'a [u8], Vec<usize>>,
    /// For each file, how many different lines it has.
    counts: Vec<usize>,
}

/// In a file that was moved, only the lines that were also changed are new.
pub fn following_moves(edits: &[Edit], disk: Disk) -> Vec<Edit> {
    let gone = Gone::among(edits.iter(), disk);
    let moved = |edit: &Edit| {
        let (text, old) = gone.source_of(edit).filter(|_| edit.texts(disk).original.is_none())?;
        Some(edit.starting_from(text.to_vec(), disk).moved_from(old.clone()))
    };
    edits.iter().map(|edit| moved(edit).unwrap_or_else(|| edit.clone())).collect()
}

impl<'a> Gone<'a> {
    pub fn among(edits: impl Iterator<Item = &'a Edit>, disk: Disk) -> Gone<'a> {
        let deleted = edits.filter(|edit| edit.kind == EditKind::Delete);
        let files = Vec::from_iter(deleted.filter_map(|it| Some((it.texts(disk).original.as_deref()?, &it.place))));
        let by_text = files.iter().enumerate().map(|(index, (text, _))| (*text, index)).collect();
        Gone { files, by_text, lines: OnceCell::new(), disk }
    }

    /// The text and the place of the one whose content `edit` wrote, changed or not.
    pub fn source_of(&self, edit: &Edit) -> Option<(&'a [u8], &'a Located)> {
        let texts = (edit.kind == EditKind::Write && !self.files.is_empty()).then(|| edit.texts(self.disk))?;
        let content = texts.content.as_deref()?;
        Some(self.files[self.by_text.get(content).copied().or_else(|| self.most_like(content))?])
    }

    /// The one with the most lines in common, if those are at least half of its own.
    fn most_like(&self, text: &[u8]) -> Option<usize> {
        let Lines { holders, counts } = self.lines.get_or_init(|| self.read_lines());
        let mut common = HashMap::<usize, usize>::new();
        for file in lines(text).iter().filter_map(|line| holders.get(line)).flatten() {
            *common.entry(*file).or_default() += 1;
        }
        let alike = common.into_iter().filter(|(file, count)| 2 * count >= counts[*file]);
        alike.max_by_key(|(file, count)| (*count, Reverse((counts[*file], *file)))).map(|(file, _)| file)
    }

    fn read_lines(&self) -> Lines<'a> {
        let mut all = Lines::default();
        for (index, (text, _)) in self.files.iter().enumerate() {
            lines(text).into_iter().for_each(|line| all.holders.entry(line).or_default().push(index));
        }
        all.holders.retain(|_, files| files.len() <= MOST_HOLDERS);
        all.counts = vec![0; self.files.len()];
        all.holders.values().flatten().for_each(|file| all.counts[*file] += 1);
        all
    }
}

fn lines(text: &[u8]) -> HashSet<&[u8]> {
    text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect()
}
