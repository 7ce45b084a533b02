//! What a session used, counted from its transcripts, and the log of what sessions cost. Prices are Lua's business.

pub mod cost_log;
mod ledger;
mod lines;
pub mod report;
pub mod reported;
mod seen;

use std::io::{self, Cursor, Read, Seek, Write};

pub use ledger::{Caller, Family, Meter, Source, count, is_counted};
pub use lines::{Line, Lines};
use seen::Seen;
use serde::{Deserialize, Deserializer, Serialize};

/// Prompt sizes past which some maker charges more for the whole request.
const PROMPT_STEPS: [u64; 6] = [100_000, 128_000, 200_000, 256_000, 272_000, 512_000];
/// More than any request holds, and all that `Seen` can store.
const LARGEST_COUNT: u64 = u32::MAX as u64;

/// The kinds do not overlap: `input` is what was neither read from the cache nor written to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write_5m: u64,
    pub cache_write_1h: u64,
    pub output: u64,
    pub web_searches: u64,
}

/// A number of tokens, where null is none.
#[derive(Clone, Copy, Default)]
pub struct Count(pub u64);

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Count, D::Error> {
        Ok(Count(Option::<f64>::deserialize(deserializer)?.unwrap_or(0.0) as u64))
    }
}

/// How a request was served, as far as that decides its price.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Service {
    pub model: String,
    pub fast: bool,
    pub us_only: bool,
}

/// One model response, as a transcript or a payload reports it. Several may report the same `id`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Charge {
    pub id: String,
    pub service: Service,
    pub counts: Counts,
}

/// The sum of the responses that share a price.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Row {
    #[serde(flatten)]
    pub service: Service,
    /// The largest of `PROMPT_STEPS` that each prompt exceeded, or 0.
    pub prompt_over: u64,
    pub messages: u64,
    #[serde(flatten)]
    pub counts: Counts,
}

/// Adds up charges, each id once.
pub struct Tally<Store = Cursor<Vec<u8>>> {
    pub rows: Vec<Row>,
    seen: Seen<Store>,
}

impl Default for Tally {
    fn default() -> Tally {
        Tally { rows: Vec::new(), seen: Seen::new(Cursor::default()) }
    }
}

impl<Store: Read + Write + Seek> Tally<Store> {
    /// Of the reports on one response the largest stands: the first may have been written while it still streamed.
    pub fn add(&mut self, charge: Charge) -> io::Result<()> {
        let counts = Counts::from(charge.counts.each().map(|count| count.min(LARGEST_COUNT)));
        if counts.sum() == 0 {
            return Ok(());
        }
        let slot = self.seen.find(&charge.id)?;
        if let Some((row, earlier)) = slot.earlier {
            if earlier.sum() >= counts.sum() {
                return Ok(());
            }
            if let Some(row) = self.rows.get_mut(row) {
                row.messages = row.messages.saturating_sub(1);
                row.counts = row.counts.combine(earlier, u64::saturating_sub);
            }
        }
        let index = self.row_for(charge.service, counts);
        let row = &mut self.rows[index];
        row.messages += 1;
        row.counts = row.counts.combine(counts, u64::saturating_add);
        self.seen.store(slot, index, counts)
    }

    fn row_for(&mut self, mut service: Service, counts: Counts) -> usize {
        service.model = crate::text::one_line(&service.model, 200);
        let prompt = counts.input + counts.cache_read + counts.cache_write_5m + counts.cache_write_1h;
        let prompt_over = PROMPT_STEPS.into_iter().rfind(|step| prompt > *step).unwrap_or(0);
        self.rows.iter().position(|row| row.service == service && row.prompt_over == prompt_over).unwrap_or_else(|| {
            self.rows.push(Row { service, prompt_over, messages: 0, counts: Counts::default() });
            self.rows.len() - 1
        })
    }
}

impl Service {
    pub fn of(model: Option<String>) -> Service {
        let model = model.filter(|model| !model.is_empty()).unwrap_or_else(|| "unknown".to_owned());
        Service { model, ..Service::default() }
    }
}

impl Counts {
    /// For a host whose count of input takes in the cache's reads and writes.
    pub fn from_whole_input(all_input: u64, cache_read: u64, cache_write_5m: u64, output: u64) -> Counts {
        let input = all_input.saturating_sub(cache_read).saturating_sub(cache_write_5m);
        Counts { input, cache_read, cache_write_5m, output, ..Counts::default() }
    }

    pub fn combine(self, other: Counts, operation: fn(u64, u64) -> u64) -> Counts {
        let (ours, theirs) = (self.each(), other.each());
        Counts::from(std::array::from_fn(|kind| operation(ours[kind], theirs[kind])))
    }

    fn each(self) -> [u64; 6] {
        [self.input, self.cache_read, self.cache_write_5m, self.cache_write_1h, self.output, self.web_searches]
    }

    fn sum(self) -> u64 {
        self.each().into_iter().fold(0, u64::saturating_add)
    }
}

impl From<[u64; 6]> for Counts {
    fn from([input, cache_read, cache_write_5m, cache_write_1h, output, web_searches]: [u64; 6]) -> Counts {
        Counts { input, cache_read, cache_write_5m, cache_write_1h, output, web_searches }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn the_total_is_the_sum_of_each_ids_largest_report_in_any_order() {
        let mut random = fastrand::Rng::with_seed(7);
        let (mut tally, mut largest) = (Tally::default(), HashMap::new());
        // Enough ids that many share a chain.
        for _ in 0..60_000 {
            let (id, input) = (random.u32(..30_000), random.u64(1..300_000));
            let counts = Counts { input, ..Counts::default() };
            tally.add(Charge { id: id.to_string(), service: Service::default(), counts }).unwrap();
            largest.entry(id).and_modify(|known| *known = input.max(*known)).or_insert(input);
        }
        assert_eq!(tally.rows.iter().map(|row| row.counts.input).sum::<u64>(), largest.values().sum::<u64>());
        let long = tally.rows.iter().filter(|row| row.prompt_over >= 200_000).map(|row| row.messages).sum::<u64>();
        assert_eq!(long, largest.values().filter(|input| **input > 200_000).count() as u64);
    }
}
