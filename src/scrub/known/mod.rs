//! Redaction by fact: the values that a project's secret files and the environment really hold. By pattern it takes
//! only private keys and vendors' formats. Values live in memory alone.

mod files;
mod fragments;
mod harvest;
mod label;
mod search;
mod terraform;

use std::{
    collections::HashSet,
    env, fs,
    ops::Range,
    path::{Path, PathBuf},
    sync::OnceLock,
};

pub use files::{Kind as FileKind, SecretFiles};
use fragments::Fragments;
use harvest::{Harvest, Value};
use search::Search;

use super::{UNBRANDED, key_blocks, looks, merge, tokens, urls};
use crate::{git, system::entry, text};

/// Followed by a name and `]`.
pub const MARKER: &str = "[REDACTED:";
/// Of secret files together. The smallest are read first.
const MOST_BYTES_READ: u64 = 8 << 20;
/// Formats that are no vendor's. An agent needs the ones that the project's own server gives it.
const OPEN_FORMATS: [&str; 3] = [UNBRANDED, "JWT", "PASETO"];

#[derive(Default)]
pub struct Known {
    values: Vec<Value>,
    /// The name of each value, with its file; `None` for the environment.
    pub sources: Vec<(String, Option<PathBuf>)>,
    /// For each value, once it has been met.
    is_public: Vec<OnceLock<bool>>,
    search: Search,
    root: PathBuf,
    secret_files: Vec<PathBuf>,
    /// Each with its text on disk and in git, once they are needed.
    templates: Vec<(PathBuf, OnceLock<String>, OnceLock<String>)>,
}

#[derive(Clone)]
pub struct Hit {
    pub range: Range<usize>,
    pub name: String,
}

/// Where a text came from, which says what in it only looks like a secret.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub checkout: &'a Path,
    /// The files that were read; none when that is not known.
    pub files: &'a [String],
    /// What the model itself sent.
    pub input: &'a serde_json::Value,
}

impl Known {
    pub fn read(files: SecretFiles) -> Known {
        let (mut harvest, mut sources, mut room) = (Harvest::default(), Vec::new(), MOST_BYTES_READ);
        let mut note = |harvest: &Harvest, file: Option<&PathBuf>| {
            let new = &harvest.0[sources.len()..];
            sources.extend(new.iter().map(|value| (value.name.clone(), file.cloned())));
        };
        // Opening a pipe could wait for ever.
        let size = |file: &PathBuf| file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        let mut sized = Vec::from_iter(files.secret.iter().filter_map(|file| Some((size(file)?, file))));
        sized.sort();
        for (size, file) in sized {
            let Some(left) = room.checked_sub(size) else { break };
            room = left;
            harvest.file(&file.file_name().unwrap_or_default().to_string_lossy(), &text_of(file));
            note(&harvest, Some(file));
        }
        for (name, value) in env::vars_os() {
            harvest.variable(&name.to_string_lossy(), &value.to_string_lossy());
        }
        note(&harvest, None);
        sources.dedup();
        let values = harvest.distinct();
        let templates = files.templates.into_iter().filter(|file| size(file).is_some_and(|it| it < MOST_BYTES_READ));
        let templates = templates.map(|file| (file, OnceLock::new(), OnceLock::new())).collect();
        let is_public = vec![OnceLock::new(); values.len()];
        Known {
            is_public,
            search: Search::new(&values),
            values,
            sources,
            templates,
            root: files.root,
            secret_files: files.secret,
        }
    }

    /// The known values in `text`, in no order.
    pub fn values_in(&self, text: &[u8]) -> Vec<Hit> {
        self.hits(self.search.find(text))
    }

    /// The known values of which `text` shows telling parts, or all.
    pub fn parts_in(&self, text: &[u8]) -> Vec<Hit> {
        self.hits(Fragments::new(&self.values).find(text))
    }

    fn hits(&self, mut found: Vec<(Range<usize>, usize)>) -> Vec<Hit> {
        found.retain(|(_, index)| !self.is_public[*index].get_or_init(|| self.is_published(&self.values[*index])));
        found.into_iter().map(|(range, index)| Hit { range, name: self.values[index].name.clone() }).collect()
    }

    /// All that is to be hidden in each text, in order and without overlaps.
    pub fn find(&self, texts: &[&[u8]], origin: Origin) -> Vec<Vec<Hit>> {
        let mut found = Vec::from_iter(texts.iter().map(|text| in_order(self.values_in(text))));
        let (mut shaped, fragments) = (Vec::new(), Fragments::new(&self.values));
        for (index, text) in texts.iter().enumerate() {
            let is_hidden = |hit: &Hit| {
                let last = found[index].partition_point(|known| known.range.start <= hit.range.start).checked_sub(1);
                last.is_some_and(|last| hit.range.end <= found[index][last].range.end)
            };
            let likely = by_pattern(text).into_iter().chain(self.hits(fragments.find(text)));
            shaped.extend(likely.filter(|hit| !is_hidden(hit)).map(|hit| (index, hit)));
        }
        let sample = |(index, hit): &(usize, Hit)| sample(&texts[*index][hit.range.clone()]);
        let seen = already_seen(shaped.iter().map(sample).collect(), origin);
        shaped.retain(|hit| !seen.contains(sample(hit)));
        shaped.into_iter().for_each(|(index, hit)| found[index].push(hit));
        found.into_iter().map(in_order).collect()
    }

    /// `text` with a marker for each known value.
    pub fn hide(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.hide_bytes(text.as_bytes())).into_owned()
    }

    pub fn hide_bytes(&self, text: &[u8]) -> Vec<u8> {
        mask(text, &in_order(self.values_in(text)))
    }

    fn is_published(&self, value: &Value) -> bool {
        self.is_in_template(value) || self.is_committed_name(&value.text)
    }

    /// A development password is often the name of the project or of a module, which its code is full of.
    fn is_committed_name(&self, text: &str) -> bool {
        let is_name = text.bytes().all(|byte| byte.is_ascii_lowercase() || b"_-.".contains(&byte));
        is_name && !looks::is_random(text.as_bytes()) && {
            let grep = ["grep", "--no-color", "-IFwlz", "-f", "-", "HEAD", "--"];
            let listed = git::read(&self.root, &grep, Some(text.into())).unwrap_or_default();
            let paths = listed.split(|byte| *byte == 0).filter_map(|found| found.strip_prefix(b"HEAD:"));
            // One that is gone may have been a secret file.
            let mut files = paths.map(entry::path_from).filter(|path| self.root.join(path).exists());
            files.any(|path| !self.secret_files.iter().any(|file| file.ends_with(&path)))
        }
    }

    /// Git is asked last, and for its own copy: writing a value into a template must not reveal it.
    fn is_in_template(&self, value: &Value) -> bool {
        self.templates.iter().any(|(file, on_disk, tracked)| {
            let in_git = || {
                let name = format!(":./{}", file.file_name()?.to_string_lossy());
                String::from_utf8(git::read(file.parent()?, &["cat-file", "blob", &name], None).ok()?).ok()
            };
            on_disk.get_or_init(|| text_of(file)).contains(&value.text)
                && tracked.get_or_init(|| in_git().unwrap_or_default()).contains(&value.text)
        })
    }
}

/// Sorted, and joined where they overlap.
fn in_order(mut hits: Vec<Hit>) -> Vec<Hit> {
    hits.sort_by_key(|hit| hit.range.start);
    hits.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        kept.range.end = kept.range.end.max(if overlaps { next.range.end } else { 0 });
        overlaps
    });
    hits
}

/// `text` with a marker for each hit.
pub fn mask(text: &[u8], hits: &[Hit]) -> Vec<u8> {
    let (mut masked, mut copied) = (Vec::with_capacity(text.len()), 0);
    for Hit { range, name } in hits {
        masked.extend([&text[copied..range.start], MARKER.as_bytes(), name.as_bytes(), b"]"].concat());
        copied = range.end;
    }
    masked.extend(&text[copied..]);
    masked
}

/// Private keys and vendors' formats.
pub fn by_pattern(text: &[u8]) -> Vec<Hit> {
    // In an image, any format turns up by chance.
    let start = looks::window(text, 0, 2048);
    if text.starts_with(b"data:image/") || (start.len() == 2048 && start.iter().all(|byte| looks::is_base64(*byte))) {
        return Vec::new();
    }
    let (mut found, mut resume) = (key_blocks::find(text), 0);
    found.extend(urls::find(text));
    for stretch in tokens::long_enough(text) {
        for word in
            looks::words(&text[stretch.clone()]).map(|word| stretch.start + word.start..stretch.start + word.end)
        {
            if word.end > resume {
                resume = tokens::find(text, word.start.max(resume)..word.end, &mut found);
            }
        }
    }
    found.retain(|secret| !OPEN_FORMATS.contains(&secret.kind));
    merge(found).into_iter().map(|secret| Hit { range: secret.range, name: secret.kind.to_owned() }).collect()
}

/// The part of a secret by which to look for it in files, however it is wrapped or escaped there.
fn sample(secret: &[u8]) -> &str {
    let parts = secret.split(|byte| !byte.is_ascii_graphic() || b"\\\"".contains(byte));
    str::from_utf8(parts.max_by_key(|part| part.len()).unwrap_or_default()).unwrap_or_default()
}

/// The samples that the model sent itself or that a tracked file holds: test data, or no longer secret.
fn already_seen(samples: HashSet<&str>, origin: Origin) -> HashSet<String> {
    const MOST_SAMPLES: usize = 2000;
    if samples.is_empty() {
        return HashSet::new();
    }
    let input = origin.input.to_string();
    let (typed, others): (Vec<&str>, Vec<&str>) =
        samples.into_iter().take(MOST_SAMPLES).partition(|it| input.contains(it));
    let grep = ["--literal-pathspecs", "grep", "--recurse-submodules", "--no-color", "-IFho", "-f", "-", "--"];
    let args = Vec::from_iter(grep.into_iter().chain(origin.files.iter().map(String::as_str)));
    let listed = (!others.is_empty()).then(|| git::read(origin.checkout, &args, Some(others.join("\n").into())).ok());
    let listed = String::from_utf8_lossy(&listed.flatten().unwrap_or_default()).into_owned();
    let tracked = others.into_iter().filter(|sample| listed.contains(sample));
    typed.into_iter().chain(tracked).map(str::to_owned).collect()
}

/// Nothing for a binary file. Windows PowerShell saves UTF-16.
fn text_of(file: &Path) -> String {
    match &fs::read(file).unwrap_or_default()[..] {
        [0xff, 0xfe, units @ ..] => {
            String::from_utf16_lossy(&Vec::from_iter(units.as_chunks().0.iter().copied().map(u16::from_le_bytes)))
        }
        [0xfe, 0xff, units @ ..] => {
            String::from_utf16_lossy(&Vec::from_iter(units.as_chunks().0.iter().copied().map(u16::from_be_bytes)))
        }
        bytes if bytes.contains(&0) => String::new(),
        bytes => text::without_bom(&String::from_utf8_lossy(bytes)).to_owned(),
    }
}
