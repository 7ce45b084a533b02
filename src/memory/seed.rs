//! Imports the Markdown topic files and security logs into a store, repeatably.

use std::collections::HashSet;

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    DIRECTORY, Kind, Shape, contract,
    store::{Ids, Writer},
    topics::{self, Item, SEEDED},
};
use crate::{project::Project, scrub::Scrubber, text};

#[derive(Default)]
pub struct Seeded {
    pub added: usize,
    pub total: usize,
    /// One message for each section that the write contract turned away.
    pub refused: Vec<String>,
}

/// Adds what the store lacks, and creates the store if it is missing.
pub fn seed(project: &Project, kind: &'static Kind) -> Result<Seeded> {
    let scrubber = Scrubber::for_settings(&project.settings)?;
    let written = topics::read(project, kind, &project.data(DIRECTORY))?;
    let clean = |item: &Item| {
        let ([text, context], _) = contract::check(&scrubber, [&item.text, &item.context])?;
        // The id is made anew, or it would spell out a secret in the heading.
        Ok(Item { text, context, ..item.clone() }.identified())
    };
    let checked: Vec<Result<Item>> = written.iter().map(|(_, item)| clean(item)).collect();
    let spellings: Vec<Vec<&Item>> =
        written.iter().zip(&checked).map(|((_, item), clean)| clean.iter().chain([item]).collect()).collect();

    let mut writer = Writer::open_sound(project, kind)?;
    let matches = topics::match_up(&writer.store, &spellings);
    let mut ids = Ids::new(writer.store.entries.iter().map(|entry| entry.text("id").into_owned()));
    let (mut seeded, mut seen) = (Seeded::default(), HashSet::new());
    for (((file, written), checked), _) in written.iter().zip(&checked).zip(matches).filter(|(_, at)| at.is_none()) {
        match checked {
            Ok(item) if !seen.insert(item.identity()) => {}
            Ok(item) => {
                let entry = writer.store.entry(&fields(kind, ids.claim(&item.id), item));
                writer.store.entries.push(entry);
                seeded.added += 1;
            }
            Err(error) => {
                let title = text::one_line(&scrubber.scrub(&written.text), 60);
                seeded.refused.push(format!("{}: \"{title}\" was left out: {error:#}", project.show(file)));
            }
        }
    }
    if seeded.added > 0 || writer.is_behind() {
        writer.save()?;
    }
    seeded.total = writer.store.entries.len();
    Ok(seeded)
}

pub(super) fn fields(kind: &Kind, id: String, item: &Item) -> Value {
    let mut fields = match kind.shape {
        Shape::Patterns { category, id: family, .. } => {
            let category = if family == "decision" { family } else { category };
            json!({ "id": id, "category": category, "context": item.context, "pattern": item.text })
        }
        Shape::Findings => json!({
            "id": id,
            "finding": item.text,
            "severity": item.level,
            "status": "migrated",
            topics::LOG_LEVEL: item.level,
        }),
    };
    fields["source"] = SEEDED.into();
    if let Some(date) = item.date {
        fields["lastSeen"] = date.to_string().into();
    }
    fields
}
