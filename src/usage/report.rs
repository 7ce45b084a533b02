//! The cost log summed by session, day and model.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use serde_json::Value;

use super::cost_log::{Entry, number, rounded};
use crate::text;

const UNKNOWN: &str = "unknown";

#[derive(Serialize)]
pub struct Report {
    pub total_usd: f64,
    /// Oldest first, as are the days.
    pub sessions: Vec<Session>,
    pub days: Vec<Day>,
    /// Dearest first.
    pub models: Vec<Model>,
    /// MeowKit's oldest rows name no session and no cost, only a guess at the tokens.
    pub unpriced_rows: usize,
    pub unpriced_tokens: u64,
}

#[derive(Serialize)]
pub struct Session {
    pub session_id: String,
    pub date: String,
    pub host: Option<String>,
    pub run_id: Option<String>,
    pub model: String,
    pub cost_usd: f64,
    pub tokens_in: u64,
    pub tokens_out: u64,
    pub cache_write_tokens: u64,
    pub cache_read_tokens: u64,
    /// Models that had no price, and were charged at the fallback rate.
    pub estimated_models: Vec<String>,
}

#[derive(Serialize)]
pub struct Day {
    pub day: String,
    pub cost_usd: f64,
}

#[derive(Serialize)]
pub struct Model {
    pub model: String,
    pub cost_usd: f64,
}

impl Report {
    pub fn of(log: &[Entry]) -> Report {
        let (priced, unpriced): (Vec<_>, Vec<_>) = log.iter().partition(|row| row.contains_key("cost_usd"));
        // A session's rows are running totals: only its last one counts.
        let last: HashMap<_, _> = priced.iter().enumerate().map(|(index, row)| (session_key(row), index)).collect();
        let rows = priced.iter().enumerate().filter(|(index, row)| last[&session_key(row)] == *index);

        let (mut sessions, mut days, mut models) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
        for (_, row) in rows {
            let session = Session::of(row);
            add_shares(&mut days, row.get("days"), text::prefix(&session.date, 10), session.cost_usd);
            add_shares(&mut models, row.get("models"), &session.model, session.cost_usd);
            sessions.push(session);
        }
        sessions.sort_by(|a, b| a.date.cmp(&b.date));
        let mut models: Vec<_> = models.into_iter().map(|(model, cost_usd)| Model { model, cost_usd }).collect();
        models.sort_by(|a, b| b.cost_usd.total_cmp(&a.cost_usd));
        Report {
            total_usd: rounded(sessions.iter().map(|session| session.cost_usd).sum()),
            sessions,
            days: days.into_iter().map(|(day, cost_usd)| Day { day, cost_usd }).collect(),
            models,
            unpriced_rows: unpriced.len(),
            unpriced_tokens: unpriced.iter().map(|row| number(row.get("estimated_tokens"))).sum::<f64>() as u64,
        }
    }
}

impl Session {
    fn of(row: &Entry) -> Session {
        let named = |key| field(row, key).unwrap_or(UNKNOWN).to_owned();
        let tokens = |key| number(row.get(key)) as u64;
        let estimated = row.get("estimated_models").and_then(Value::as_array).into_iter().flatten();
        Session {
            session_id: named("session_id"),
            date: named("date"),
            host: field(row, "host").map(str::to_owned),
            run_id: field(row, "run_id").map(str::to_owned),
            model: named("model"),
            cost_usd: number(row.get("cost_usd")),
            tokens_in: tokens("tokens_in"),
            tokens_out: tokens("tokens_out"),
            cache_write_tokens: tokens("cache_write_tokens"),
            cache_read_tokens: tokens("cache_read_tokens"),
            estimated_models: estimated.filter_map(Value::as_str).map(str::to_owned).collect(),
        }
    }
}

/// Rows that name no session are taken as one session a day.
fn session_key(row: &Entry) -> &str {
    let session = field(row, "session_id").filter(|session| *session != UNKNOWN);
    session.unwrap_or_else(|| text::prefix(field(row, "date").unwrap_or_default(), 10))
}

/// Adds a row's own breakdown, or else its whole cost under one name.
fn add_shares(sums: &mut BTreeMap<String, f64>, breakdown: Option<&Value>, name: &str, usd: f64) {
    let mut add = |name: &str, usd: f64| {
        let sum = sums.entry(name.to_owned()).or_default();
        *sum = rounded(*sum + usd);
    };
    match breakdown.and_then(Value::as_object) {
        Some(shares) => shares.iter().for_each(|(name, share)| add(name, number(Some(share)))),
        None => add(name, usd),
    }
}

fn field<'a>(row: &'a Entry, key: &str) -> Option<&'a str> {
    row.get(key)?.as_str().filter(|value| !value.is_empty())
}
