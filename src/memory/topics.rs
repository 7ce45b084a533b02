//! The Markdown that people and older tools wrote, read as entries. Its ids are those that MeowKit's seeder gave.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use anyhow::Result;
use jiff::civil::Date;

use super::{Kind, Shape, date_in, json::Object, markdown, marks, squeezed, store::Store};
use crate::{
    project::Project,
    text::{self, lines},
};

pub const SEEDED: &str = "seed-from-md";
pub const SECURITY_LOG: &str = "security-log.md";
pub const SECURITY_NOTES: &str = "security-notes.md";
/// A seeded finding's level as it was logged, which outlasts an edit of its `severity`.
pub const LOG_LEVEL: &str = "logLevel";

/// A `## ` section of a topic file, or a line of a security log.
#[derive(Clone)]
pub struct Item {
    pub id: String,
    pub text: String,
    pub context: String,
    pub date: Option<Date>,
    /// Only of a log line.
    pub level: String,
    /// A log line's place among those of its file.
    pub number: Option<usize>,
}

/// The items of the files in `directory` that feed a store, each with its file.
pub fn read(project: &Project, kind: &Kind, directory: &Path) -> Result<Vec<(PathBuf, Item)>> {
    let mut files = match kind.topic_file() {
        Some(file) => vec![directory.join(file)],
        None => vec![directory.join(SECURITY_LOG), directory.join(SECURITY_NOTES)],
    };
    if kind.shape == Shape::Findings && directory == project.data(super::DIRECTORY) {
        files.push(project.data("telemetry").join(SECURITY_LOG));
    }
    let mut items = Vec::new();
    for file in files {
        let source = text::read(&file)?.unwrap_or_default();
        let found: Vec<Item> = if kind.shape == Shape::Findings {
            let lines = markdown::prose_lines(&source).filter_map(|(_, line)| log_line(line));
            lines.enumerate().map(|(number, item)| Item { number: Some(number), ..item }.identified()).collect()
        } else {
            markdown::sections(&source).1.into_iter().map(section).collect()
        };
        items
            .extend(found.into_iter().filter(|item| item.key() != Default::default()).map(|item| (file.clone(), item)));
    }
    Ok(items)
}

pub fn section(source: &str) -> Item {
    let (heading, body) = markdown::parts(markdown::own_part(source).0);
    let (text, context) = (heading.to_owned(), lines::with_lf(body));
    Item { id: String::new(), date: marks::date(heading), text, context, level: String::new(), number: None }
        .identified()
}

/// `[date] [LEVEL] text`
fn log_line(line: &str) -> Option<Item> {
    let (date, rest) = line.trim().strip_prefix('[')?.split_once(']')?;
    let (level, text) = rest.trim_start().strip_prefix('[')?.split_once(']')?;
    let (date, text, level) = (date_in(date), text.trim().to_owned(), level.to_owned());
    let is_finding = !level.is_empty() && level.chars().all(|c| c.is_alphabetic() || c == '-' || c == '_');
    (is_finding && !text.is_empty()).then(|| Item {
        id: String::new(),
        text,
        context: String::new(),
        date,
        level,
        number: None,
    })
}

impl Item {
    /// With the id that its text gives it.
    pub fn identified(mut self) -> Item {
        let given = self.context.split("<!--").skip(1).find_map(|comment| {
            comment.split_once("-->")?.0.trim().strip_prefix("migrated-id:")?.split_whitespace().next()
        });
        self.id = match (self.number, given) {
            (Some(number), _) => format!("sec-{}-{number}", slug(&self.text, 40)),
            (None, Some(id)) => id.to_owned(),
            (None, None) => match slug(&title(&self.text), 60) {
                id if id.is_empty() => format!("entry-{}", self.text.encode_utf16().count()),
                id => id,
            },
        };
        self
    }

    pub fn key(&self) -> (String, String) {
        (squeezed(&self.text), squeezed(&self.context))
    }

    /// The same line at another level is another finding.
    pub fn identity(&self) -> ((String, String), String) {
        (self.key(), self.level.to_uppercase())
    }
}

fn level_of(kind: &Kind, entry: &Object) -> String {
    let mut levels = [LOG_LEVEL, "severity"].into_iter().filter(|_| kind.shape == Shape::Findings);
    levels.find_map(|key| entry.raw(key).map(|_| entry.text(key).to_uppercase())).unwrap_or_default()
}

pub fn key_of(kind: &Kind, entry: &Object) -> (String, String) {
    (squeezed(&entry.text(kind.text_key())), squeezed(&entry.text(kind.context_key())))
}

/// For each item, the index of the entry that stands for it, even if one of the two was edited since seeding.
/// An item may come in several spellings, such as with and without its secrets.
pub fn match_up(store: &Store, items: &[Vec<&Item>]) -> Vec<Option<usize>> {
    let keys: Vec<_> = store.entries.iter().map(|entry| key_of(store.kind, entry)).collect();
    let levels = store.entries.iter().map(|entry| level_of(store.kind, entry));
    let mut exact: HashMap<_, _> = keys.iter().cloned().zip(levels).zip(0..).collect();
    let same = |spellings: &Vec<&Item>| spellings.iter().find_map(|item| exact.get(&item.identity()).copied());
    let mut matches: Vec<Option<usize>> = items.iter().map(same).collect();

    let claimed: HashSet<usize> = matches.iter().flatten().copied().collect();
    let (mut by_text, mut by_id) = (HashMap::new(), HashMap::new());
    for index in (0..keys.len()).filter(|index| !claimed.contains(index)) {
        by_text.entry(keys[index].0.as_str()).or_insert(index);
        by_id.entry(store.entries[index].text("id")).or_insert(index);
    }
    let mut claimed = claimed;
    for (found, spellings) in matches.iter_mut().zip(items).filter(|(found, _)| found.is_none()) {
        *found = spellings.iter().find_map(|item| {
            let (text, context) = item.key();
            // A seeded entry that shares nothing but the id came from another section with a similar heading.
            let is_related =
                |index: &&usize| store.entries[**index].text("source") != SEEDED || keys[**index].1 == context;
            let is_same_level = |index: &usize| {
                let logged = store.entries[*index].text(LOG_LEVEL);
                logged.is_empty() || logged.eq_ignore_ascii_case(&item.level)
            };
            if let Some(twin) = exact.get(&item.identity()) {
                return Some(*twin);
            }
            let candidates = [by_text.get(text.as_str()), by_id.get(item.id.as_str()).filter(is_related)];
            let mut candidates = candidates.into_iter().flatten().copied().filter(is_same_level);
            let index = candidates.find(|index| claimed.insert(*index))?;
            exact.insert(item.identity(), index);
            Some(index)
        });
    }
    matches
}

/// A heading without its parentheses, its dash-and-date tail and its leading label.
fn title(heading: &str) -> String {
    let (mut title, mut rest) = (String::new(), heading);
    while let Some((before, (_, after))) = rest.split_once('(').and_then(|(a, b)| Some((a, b.split_once(')')?))) {
        title.push_str(before);
        rest = after;
    }
    let title = (title + rest).trim().to_lowercase();
    let starts_with_date = |text: &str| text.trim_start().get(..10).and_then(date_in).is_some();
    let tail = title.match_indices(['-', '–', '—']).find(|(at, dash)| starts_with_date(&title[at + dash.len()..]));
    let title = &title[..tail.map_or(title.len(), |(at, _)| at)];
    ["plan:", "decision:", "note:"].iter().find_map(|label| title.strip_prefix(label)).unwrap_or(title).to_owned()
}

fn slug(text: &str, limit: usize) -> String {
    let lower = text.to_lowercase();
    let words: Vec<&str> = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    text::prefix(&words.join("-"), limit).trim_end_matches('-').to_owned()
}
