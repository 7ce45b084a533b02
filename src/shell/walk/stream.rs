//! What flows through a pipe, as far as it can be told without running anything.

use std::rc::Rc;

use super::Walker;
use crate::shell::{expand::Value, programs::Find};

#[derive(Clone)]
pub enum Stream {
    Absent,
    /// The text itself, though variables in it may be unknown.
    Text(Rc<Value>),
    /// The paths that `find` prints. The disk is searched only if something uses them.
    Found(Rc<Find>),
    /// The content of a file, by `<`.
    File(Value),
    /// Holds the commands that make it.
    Unknown(String),
}

impl Stream {
    pub fn text(value: Value) -> Stream {
        Stream::Text(Rc::new(value))
    }

    /// This stream followed by another.
    pub fn then(self, next: Stream) -> Stream {
        match (self, next) {
            (Stream::Absent, only) | (only, Stream::Absent) => only,
            (Stream::Text(mut first), Stream::Text(second)) => {
                let joined = Rc::make_mut(&mut first);
                joined.text += &second.text;
                joined.known &= second.known;
                Stream::Text(first)
            }
            (Stream::Unknown(origin), next) => Stream::Unknown(origin + " " + next.origin()),
            (first, next) => Stream::Unknown(format!("{} {}", first.origin(), next.origin())),
        }
    }

    /// For output that may be printed any number of times.
    pub fn uncertain(self) -> Stream {
        match self {
            Stream::Absent => self,
            _ => Stream::Unknown(self.origin().to_owned()),
        }
    }

    /// The start of the text that best describes the stream.
    pub fn origin(&self) -> &str {
        let origin = match self {
            Stream::Absent => "",
            Stream::Text(value) => &value.text,
            Stream::File(file) => &file.text,
            Stream::Found(find) => &find.source,
            Stream::Unknown(origin) => origin,
        };
        crate::text::prefix(origin, 1000)
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Stream::Text(value) => Some(&value.text),
            _ => None,
        }
    }
}

impl Walker<'_> {
    pub(super) fn content(&self, stream: &Stream) -> Option<Value> {
        match stream {
            Stream::Absent => Some(Value::known("")),
            Stream::Text(value) => Some(Value::clone(value)),
            Stream::Found(find) => find.search(&self.disk).map(|paths| Value::known(paths.join("\n"))),
            Stream::File(_) | Stream::Unknown(_) => None,
        }
    }

    /// The words or lines of a stream. When they cannot be told, one unknown value stands for them all.
    pub(super) fn items(&self, stream: &Stream, whole_lines: bool) -> Vec<Value> {
        let Some(content) = self.content(stream).filter(|_| !matches!(stream, Stream::Absent)) else {
            return vec![Value::unknown(format!("$({})", stream.origin()))];
        };
        let separates = |c: char| c == '\n' || c == '\0' || (!whole_lines && c.is_ascii_whitespace());
        let items = content.text.split(separates).filter(|item| !item.is_empty());
        items.take(crate::shell::MAX_WORDS + 1).map(|item| content.with(item)).collect()
    }
}
