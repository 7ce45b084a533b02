//! `telemetry/cost-log.json`: one row for each session, in the file and with the fields that MeowKit used.
//!
//! The file is a list of rows or `{"entries": [...]}`. A write changes one row and leaves every other byte alone.

use std::ops::Range;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Map, Value, json, value::RawValue};

use crate::{project::Project, system::Durability, text};

const FILE: &str = "telemetry/cost-log.json";

pub type Entry = Map<String, Value>;

/// Every row, oldest first.
pub fn read(project: &Project) -> Result<Vec<Entry>> {
    let content = content(project)?;
    let (_, rows) = split(&content).with_context(|| unreadable(project))?;
    Ok(rows.into_iter().filter_map(|row| serde_json::from_str(row.get()).ok()).collect())
}

/// Adds or updates a session's row. `date` is the local time as `YYYY-MM-DD HH:MM`.
pub fn record(project: &Project, session: &str, date: &str, fields: Entry) -> Result<()> {
    let lock = project.lock("cost-log")?;
    let mut content = content(project)?;
    let (list, rows) = split(&content).with_context(|| unreadable(project))?;
    let quoted = Value::from(session).to_string();
    let mentions = rows.iter().rev().filter(|row| row.get().contains(&quoted));
    let mut parsed = mentions.filter_map(|row| Some((*row, serde_json::from_str::<Entry>(row.get()).ok()?)));
    // MeowKit's own rows have no `days`, and stay as they are.
    let own = parsed.find(|(_, row)| row.get("session_id").is_some_and(|id| id == session) && row.contains_key("days"));
    let (place, before, after, earlier) = match (own, rows.last()) {
        (Some((raw, row)), _) => (span(&content, raw), "", "", row),
        (None, Some(last)) => (span(&content, last).end..span(&content, last).end, ",\n  ", "", Entry::new()),
        (None, None) => (span(&content, list), "[\n  ", "\n]", Entry::new()),
    };
    let row = Value::Object(updated(earlier, session, date, fields));
    content.replace_range(place, &format!("{before}{row}{after}"));
    lock.write(&project.data(FILE), content, Durability::Process)
}

/// A field's number, which MeowKit may have written as a string.
pub fn number(value: Option<&Value>) -> f64 {
    let number = value.and_then(|value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()));
    number.filter(|number| number.is_finite()).unwrap_or(0.0)
}

/// Dollars without the noise of floating-point sums.
pub fn rounded(usd: f64) -> f64 {
    (usd * 1e8).round() / 1e8 + 0.0
}

/// `row` with new fields, and with what it has cost since its last update put down to today.
fn updated(mut row: Entry, session: &str, date: &str, fields: Entry) -> Entry {
    let mut days = row.get("days").and_then(Value::as_object).cloned().unwrap_or_default();
    let today = text::prefix(date, 10);
    let other_days: f64 = days.iter().filter(|(day, _)| *day != today).map(|(_, usd)| number(Some(usd))).sum();
    days.insert(today.to_owned(), json!(rounded(number(fields.get("cost_usd")) - other_days)));
    row.extend([("date".to_owned(), date.into()), ("session_id".to_owned(), session.into())]);
    row.extend(fields);
    row.insert("days".to_owned(), days.into());
    row
}

fn content(project: &Project) -> Result<String> {
    let content = text::read(&project.data(FILE))?.filter(|content| !content.trim().is_empty());
    Ok(content.unwrap_or_else(|| "[]\n".to_owned()))
}

/// The list of rows, and each row, as slices of `content`.
fn split(content: &str) -> Result<(&RawValue, Vec<&RawValue>)> {
    #[derive(Deserialize)]
    struct Wrapped<'a> {
        #[serde(borrow)]
        entries: &'a RawValue,
    }
    let wrapped = content.trim_start().starts_with('{');
    let list = if wrapped { serde_json::from_str::<Wrapped>(content)?.entries } else { serde_json::from_str(content)? };
    if !list.get().starts_with('[') {
        bail!("it is not a list of rows");
    }
    Ok((list, serde_json::from_str(list.get())?))
}

fn span(content: &str, part: &RawValue) -> Range<usize> {
    let start = part.get().as_ptr().addr() - content.as_ptr().addr();
    start..start + part.get().len()
}

fn unreadable(project: &Project) -> String {
    format!("{} cannot be used until you repair it or move it away", project.show(&project.data(FILE)))
}
