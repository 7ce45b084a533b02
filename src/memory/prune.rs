//! Moves old entries to `lessons-archive.md`. The archive is written first, so a kill loses nothing.

use std::{collections::HashSet, path::Path};

use anyhow::Result;
use jiff::civil::Date;

use super::{
    ARCHIVE, Kind, Record, STORES, date_in,
    json::{self, Object},
    markdown::{self, Journal},
    marks, render_views, squeezed,
    store::{self, Store, Writer},
    today,
    topics::{self, Item},
    views,
};
use crate::{
    project::Project,
    scrub::Scrubber,
    system::Durability,
    text::{self, lines},
};

const MOST_LINES_IN_ONE: usize = 300;
const MOST_LINES_IN_ALL: usize = 500;

/// Archives what was last seen over `days` ago, in a store and in its topic file, and returns it.
pub fn prune(project: &Project, kind: &'static Kind, days: Option<u32>, dry_run: bool) -> Result<Vec<Record>> {
    let Some(topic_path) = kind.topic_file().map(|file| super::path(project, &file)) else { return Ok(Vec::new()) };
    let (scrubber, age) = (Scrubber::for_settings(&project.settings)?, Age::new(project, days));
    let store = Store::read(project, kind, &super::path(project, &kind.file()))?;
    let preview = Plan::new(&store.unwrap_or_else(|| Store::new(kind)), &topic_path, &age, &scrubber)?;
    if dry_run || preview.moved.is_empty() {
        return Ok(preview.moved);
    }

    let mut writer = Writer::open_sound(project, kind)?;
    let plan = Plan::new(&writer.store, &topic_path, &age, &scrubber)?;
    let mut is_due = plan.due.into_iter();
    let due: Vec<Object> = writer.store.entries.extract_if(.., |_| is_due.next() == Some(true)).collect();
    archive(project, due.iter().map(|entry| block(kind, entry, &scrubber)).chain(plan.sections))?;
    // The topic file goes before the store, so that seeding after a kill cannot bring an entry back.
    if let Some(topic) = plan.topic {
        writer.lock.write(&topic_path, topic, Durability::Disk)?;
    }
    if !due.is_empty() {
        writer.save()?;
    }
    drop(writer);
    if views::path(project, kind).exists() {
        render_views(project, kind, false)?;
    }
    Ok(plan.moved)
}

/// A suggestion to prune, once the files have grown long. A JSON store counts only if it has something to archive.
pub(super) fn advice(project: &Project, stores: &[Store]) -> Option<String> {
    let age = Age::new(project, None);
    let has_old = |store: &&Store| store.kind.topic_file().is_some() && store.entries.iter().any(|e| age.is_due(e));
    let topic_files = STORES.iter().filter_map(|kind| kind.topic_file()).chain([topics::SECURITY_NOTES.to_owned()]);
    let mut files: Vec<String> =
        topic_files.chain(stores.iter().filter(has_old).map(|store| store.kind.file())).collect();
    files.dedup();
    let read = |file: &String| text::read(&super::path(project, file)).ok().flatten().unwrap_or_default();
    let sizes: Vec<(usize, &String)> = files.iter().map(|file| (lines::inclusive(&read(file)).count(), file)).collect();
    let cause = match (sizes.iter().max()?, sizes.iter().map(|(lines, _)| lines).sum::<usize>()) {
        ((lines, file), _) if *lines > MOST_LINES_IN_ONE => format!("{file} has {lines} lines"),
        (_, lines) if lines > MOST_LINES_IN_ALL => format!("the topic files have {lines} lines in all"),
        _ => return None,
    };
    Some(format!("{cause}; `mewkit memory prune --dry-run` shows what can be archived"))
}

struct Plan {
    moved: Vec<Record>,
    /// For each entry of the store, whether it goes.
    due: Vec<bool>,
    /// The topic file's sections to archive, without those that an archived entry holds word for word.
    sections: Vec<String>,
    /// What is left of the topic file, if it loses a section.
    topic: Option<String>,
}

impl Plan {
    fn new(store: &Store, topic_path: &Path, age: &Age, scrubber: &Scrubber) -> Result<Plan> {
        let source = text::read(topic_path)?.unwrap_or_default();
        let (preamble, sections) = markdown::sections(&source);
        let (sections, others): (Vec<_>, Vec<_>) = sections.into_iter().map(markdown::own_part).unzip();
        let scrubbed: Vec<_> =
            sections.iter().map(|section| scrubber.scrub(&lines::with_lf(section)).into_owned()).collect();
        let items: Vec<[Item; 2]> = sections.iter().zip(&scrubbed).map(|(a, b)| [*a, b].map(topics::section)).collect();
        let matches = topics::match_up(store, &items.iter().map(|both| both.iter().collect()).collect::<Vec<_>>());
        let lasts = |item: &Item| marks::lasts(&item.text) || marks::lasts(&item.context);
        let mut due: Vec<bool> = store.entries.iter().map(|entry| age.is_due(entry)).collect();
        // A section may have been marked since it was seeded.
        for ([item, _], at) in items.iter().zip(&matches).filter_map(|(both, at)| Some((both, (*at)?))) {
            due[at] = due[at] && !lasts(item);
        }
        let moved = store.entries.iter().zip(&due).filter(|(_, is_due)| **is_due);
        let moved = moved.map(|(entry, _)| Record::of_entry(store.kind, entry.clone())).collect();
        let mut plan = Plan { moved, due, sections: Vec::new(), topic: None };
        let mut kept = preamble.to_owned();
        for (index, both @ [item, _]) in items.iter().enumerate() {
            // A section that was seeded goes with its entry, unless its own date is newer.
            let entry = matches[index].map(|at| &store.entries[at]);
            let is_old = age.is_past(item.date);
            let goes =
                matches[index].map_or(is_old && !lasts(item), |at| plan.due[at] && (is_old || item.date.is_none()));
            kept.extend([if goes { "" } else { sections[index] }, others[index]]);
            if !goes {
                continue;
            }
            if entry.is_none_or(|entry| both.iter().all(|item| item.key() != topics::key_of(store.kind, entry))) {
                let section = scrubbed[index].trim_end();
                plan.sections.push(format!("{section}{}", markdown::closing(section)));
            }
            if entry.is_none() {
                plan.moved.push(Record::of_item(store.kind, item));
            }
        }
        plan.topic = (kept.len() < source.len()).then_some(kept);
        Ok(plan)
    }
}

/// An entry as a section of the archive. It holds the entry's JSON, ready to be pasted back.
fn block(kind: &Kind, entry: &Object, scrubber: &Scrubber) -> String {
    let json = json::map_strings(entry.source(), |text| scrubber.scrub(text));
    let id = markdown::inert(&squeezed(&text::printable(&scrubber.scrub(&entry.text("id")))));
    let date = store::last_seen(entry).unwrap_or_else(today);
    format!("## {id} ({date}, from {})\n\n```json\n    {json}\n```\n", kind.file())
}

fn archive(project: &Project, blocks: impl Iterator<Item = String>) -> Result<()> {
    let (path, lock) = (super::path(project, ARCHIVE), project.lock("lessons-archive")?);
    let journal = Journal::read(&path)?;
    let present: HashSet<String> = markdown::sections(&journal.text).1.into_iter().map(squeezed).collect();
    let new = blocks.filter(|block| !present.contains(&squeezed(block)));
    let addition: String = new.flat_map(|block| ["\n".to_owned(), block]).collect();
    journal.append(&lock, &path, "# Archive\n", &addition)
}

struct Age {
    today: Date,
    days: f64,
}

impl Age {
    fn new(project: &Project, days: Option<u32>) -> Age {
        let days = days.map(f64::from).or(project.settings.number("MEOWKIT_MEMORY_PRUNE_AGE_DAYS"));
        Age { today: today(), days: days.unwrap_or(f64::INFINITY) }
    }

    fn is_past(&self, date: Option<Date>) -> bool {
        date.is_some_and(|date| f64::from((self.today - date).get_days()) > self.days)
    }

    fn is_due(&self, entry: &Object) -> bool {
        // MeowKit's seeder took a heading's first date, even one in its title.
        let (heading, seen) = (entry.text("pattern"), store::last_seen(entry));
        let is_from_heading = entry.text("source") == topics::SEEDED && seen.is_some() && seen == date_in(&heading);
        let is_marked =
            |key| entry.raw(key).is_some_and(|value| marks::lasts(&format!("{key}: {}", json::plain(value))));
        self.is_past(if is_from_heading { marks::date(&heading) } else { seen })
            && !["severity", "category", "type"].into_iter().any(is_marked)
            && !marks::lasts(&heading)
            && !marks::lasts(&entry.text("context"))
    }
}
