//! A change to one file, and its text as a real diff. Nothing is read or compared until someone asks.

mod moves;
mod step;

use std::{
    fs,
    path::Path,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

pub use moves::{Gone, following_moves};
use similar::{Algorithm, DiffTag};
pub use step::{Hunk, Step};

use crate::git::checkout::Located;

pub const LARGEST_FILE: u64 = 5 << 20;
/// Past this the diff is coarser: it may count lines as new that are not.
const DIFF_TIME: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub struct Edit {
    pub place: Located,
    pub kind: EditKind,
    pub claim: Arc<Claim>,
    observed: Option<Arc<[Loader; 2]>>,
    /// Shared by the copies that scripts get.
    texts: Arc<OnceLock<Texts>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditKind {
    Write,
    Modify,
    Delete,
}

/// What a call says of its change.
#[derive(Clone, Default)]
pub struct Claim {
    /// These two stand when no diff can be made.
    pub added: Option<String>,
    pub removed: Option<String>,
    /// How the old text becomes the new. Empty when that is not known.
    pub steps: Vec<Step>,
    /// The whole file as it was, if the host says.
    pub original: Option<String>,
    /// The file whose text a move carries here.
    pub moved_from: Option<Located>,
}

/// What a path holds at one moment.
#[derive(Clone)]
pub enum Side {
    Absent,
    Unknown,
    Bytes(Vec<u8>),
}

type Loader = Box<dyn Fn() -> Side + Send + Sync>;

/// Which side of an edit the disk shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Disk {
    Before,
    After,
    /// As in a replay.
    Neither,
}

/// Each is `None` when unknown.
#[derive(Default)]
pub struct Texts {
    pub added: Option<Vec<u8>>,
    pub removed: Option<Vec<u8>>,
    /// Where each line of `added` is in `content`, counted from 1.
    pub added_numbers: Option<Vec<usize>>,
    pub original: Option<Vec<u8>>,
    pub content: Option<Vec<u8>>,
}

impl Edit {
    pub fn new(place: Located, kind: EditKind, claim: Claim) -> Edit {
        Edit { place, kind, claim: claim.into(), observed: None, texts: Arc::default() }
    }

    /// A change that was seen in the tree. Where a side is unknown, `claim` is relied on, if one is then set.
    pub fn observed(
        place: Located,
        kind: EditKind,
        before: impl Fn() -> Side + Send + Sync + 'static,
        after: impl Fn() -> Side + Send + Sync + 'static,
    ) -> Edit {
        let observed: [Loader; 2] = [Box::new(before), Box::new(after)];
        Edit { observed: Some(Arc::new(observed)), ..Edit::new(place, kind, Claim::default()) }
    }

    pub fn between(place: Located, kind: EditKind, before: Side, after: Side) -> Edit {
        Edit::observed(place, kind, move || before.clone(), move || after.clone())
    }

    /// The change that leads from `text` to the same result.
    pub fn starting_from(&self, text: Vec<u8>, disk: Disk) -> Edit {
        let after = self.texts(disk).content.clone().map_or(Side::Unknown, Side::Bytes);
        Edit::between(self.place.clone(), self.kind, Side::Bytes(text), after)
    }

    pub fn moved_from(self, old: Located) -> Edit {
        Edit { claim: Claim { moved_from: Some(old), ..Claim::default() }.into(), ..self }
    }

    /// The same result, as a file that was not there before.
    pub fn as_new(&self, disk: Disk) -> Edit {
        let Some(content) = self.texts(disk).content.clone() else { return self.clone() };
        Edit::between(self.place.clone(), self.kind, Side::Absent, Side::Bytes(content))
    }

    /// The whole file, had the call done just what it said.
    pub fn as_claimed(&self, disk: Disk) -> Option<Vec<u8>> {
        step::apply(&self.claim.steps, Some(self.texts(disk).original.as_deref().unwrap_or_default()))
    }

    pub fn texts(&self, disk: Disk) -> &Texts {
        self.texts.get_or_init(|| {
            let (before, after) = self.sides(disk);
            self.compare(before, after, disk)
        })
    }

    fn sides(&self, disk: Disk) -> (Side, Side) {
        let Claim { steps, original, moved_from, .. } = &*self.claim;
        let (before, after) = match self.observed.as_deref() {
            Some([before, after]) => (before().if_text(), after().if_text()),
            None if disk == Disk::Before => (Side::at(&moved_from.as_ref().unwrap_or(&self.place).file), Side::Unknown),
            None => (Side::Unknown, Side::Unknown),
        };
        let before = before.or(|| original.clone().map(String::into_bytes));
        let after = match after {
            _ if self.kind == EditKind::Delete => Side::Absent,
            // The tree shows a write through a link at its target, so here the link itself changed, and it has no text.
            _ if disk == Disk::After && self.observed.is_some() && self.place.file.is_symlink() => Side::Unknown,
            Side::Unknown if disk == Disk::After => Side::at(&self.place.file),
            after => after,
        };
        let after = match after {
            Side::Unknown => {
                after.or(|| step::apply(steps, before.text()).filter(|text| text.len() as u64 <= LARGEST_FILE))
            }
            // A call that was to write this file has not.
            Side::Absent if self.kind != EditKind::Delete => Side::Unknown,
            after => after,
        };
        (before.or(|| step::reverse(steps, after.text()?)), after)
    }

    fn compare(&self, before: Side, after: Side, disk: Disk) -> Texts {
        let claim = &self.claim;
        let texts = match (before.text(), after.text()) {
            (Some(old), _) if self.kind == EditKind::Delete => Texts { removed: Some(old.into()), ..Texts::default() },
            (Some(old), Some(new)) => diff(old, new),
            // All of a file is new when it is written over one that is not known.
            (None, Some(new)) if step::apply(&claim.steps, None).is_some_and(|whole| whole == new) => {
                Texts { removed: None, ..diff(b"", new) }
            }
            _ => {
                let [added, removed] = [&claim.added, &claim.removed].map(|text| text.clone().map(String::into_bytes));
                match (&removed, &added) {
                    // The live call had its file, and so saw which lines it only repeats.
                    (Some(old), Some(new)) if disk == Disk::Neither => Texts { added_numbers: None, ..diff(old, new) },
                    _ => Texts { added, removed, ..Texts::default() },
                }
            }
        };
        Texts { original: before.into_bytes(), content: after.into_bytes(), ..texts }
    }
}

impl EditKind {
    pub fn name(self) -> &'static str {
        match self {
            EditKind::Write => "write",
            EditKind::Modify => "modify",
            EditKind::Delete => "delete",
        }
    }
}

impl Side {
    /// What is on disk now, if it is text.
    pub fn at(file: &Path) -> Side {
        match fs::metadata(file) {
            Ok(found) if found.is_file() && found.len() <= LARGEST_FILE => {
                fs::read(file).map_or(Side::Unknown, |bytes| Side::Bytes(bytes).if_text())
            }
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Side::Absent,
            _ => Side::Unknown,
        }
    }

    fn if_text(self) -> Side {
        match &self {
            Side::Bytes(bytes) if bytes.len() as u64 > LARGEST_FILE || bytes.contains(&0) => Side::Unknown,
            _ => self,
        }
    }

    fn or(self, otherwise: impl FnOnce() -> Option<Vec<u8>>) -> Side {
        match self {
            Side::Unknown => otherwise().map_or(Side::Unknown, Side::Bytes),
            known => known,
        }
    }

    fn text(&self) -> Option<&[u8]> {
        match self {
            Side::Absent => Some(b""),
            Side::Unknown => None,
            Side::Bytes(bytes) => Some(bytes),
        }
    }

    fn into_bytes(self) -> Option<Vec<u8>> {
        if let Side::Bytes(bytes) = self { Some(bytes) } else { None }
    }
}

impl Texts {
    /// Each new line with its number, and without its line end.
    pub fn added_lines(&self) -> Option<impl Iterator<Item = (usize, &[u8])>> {
        Some(self.added_numbers.as_ref()?.iter().copied().zip(lines(self.added.as_ref()?).into_iter().map(bare)))
    }
}

fn diff(old: &[u8], new: &[u8]) -> Texts {
    let (old, new) = (lines(old), lines(new));
    let [old_bare, new_bare] = [&old, &new].map(|lines| Vec::from_iter(lines.iter().copied().map(bare)));
    let deadline = Some(Instant::now() + DIFF_TIME);
    let (mut added, mut removed, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
    for change in similar::capture_diff_slices_deadline(Algorithm::Myers, &old_bare, &new_bare, deadline) {
        if change.tag() != DiffTag::Equal {
            removed.extend(old[change.old_range()].concat());
            added.extend(new[change.new_range()].concat());
            numbers.extend(change.new_range().map(|index| index + 1));
        }
    }
    Texts { added: Some(added), removed: Some(removed), added_numbers: Some(numbers), ..Texts::default() }
}

fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == b'\n').collect()
}

/// A line is not new because its end or a byte order mark changed.
fn bare(line: &[u8]) -> &[u8] {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}
