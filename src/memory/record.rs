//! One thing remembered, as commands and handlers see it.

use jiff::civil::Date;
use serde_json::value::RawValue;

use super::{
    Kind, contract,
    json::{self, Object},
    seed, store,
    topics::Item,
};

/// An entry of any store, a note or a Markdown section.
pub struct Record {
    pub store: &'static str,
    pub text: String,
    pub context: String,
    pub(super) entry: Object,
}

impl Record {
    pub(super) fn of_entry(kind: &Kind, entry: Object) -> Record {
        let (text, context) = (entry.text(kind.text_key()).into_owned(), entry.text(kind.context_key()).into_owned());
        Record { store: kind.name, text, context, entry }
    }

    pub(super) fn of_item(kind: &Kind, item: &Item) -> Record {
        let mut fields = seed::fields(kind, item.id.clone(), item);
        fields["source"] = "markdown".into();
        Record::of_entry(kind, Object::pretty(&fields, "\n    "))
    }

    pub fn id(&self) -> Option<String> {
        self.entry.raw("id").map(|id| json::plain(id).into_owned())
    }

    pub fn date(&self) -> Option<Date> {
        store::last_seen(&self.entry)
    }

    pub fn frequency(&self) -> u64 {
        store::frequency(&self.entry).unwrap_or(1)
    }

    /// Whether it reads like a prompt injection. Only what was written by hand can.
    pub fn is_suspect(&self) -> bool {
        [&self.text, &self.context].into_iter().any(|text| contract::injection(text).is_some())
    }

    /// The entry as it is stored, plus `store`, indented as an item of a top-level list.
    pub fn to_json(&self) -> serde_json::Result<Box<RawValue>> {
        let mut entry = self.entry.clone();
        entry.set_text("store", self.store);
        RawValue::from_string(entry.source().replace("\r\n", "\n").replace("\n  ", "\n"))
    }
}
