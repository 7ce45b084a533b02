//! Reads a JSON-lines file in bounded memory, however long its lines are.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use memchr::memmem;
use serde::de::DeserializeOwned;

/// A longer line is parsed straight from the file, which is slower but keeps only the wanted fields.
const LONGEST_HELD: u64 = 4 << 20;
/// How many objects in a damaged line are tried as the start of a whole record.
const RECOVERY_TRIES: usize = 64;

pub struct Lines {
    path: PathBuf,
    reader: BufReader<File>,
    offset: u64,
    held: Vec<u8>,
}

pub struct Line<'a> {
    pub path: &'a Path,
    pub start: u64,
    pub end: u64,
    /// False for a last line that its writer has not ended yet.
    pub ended: bool,
    /// The whole line, unless it is too long to hold.
    pub bytes: Option<&'a [u8]>,
}

impl Lines {
    pub fn open(path: &Path, offset: u64) -> io::Result<Lines> {
        // Opening a pipe could wait for ever.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(offset))?;
        Ok(Lines { path: path.to_owned(), reader: BufReader::with_capacity(32 << 10, file), offset, held: Vec::new() })
    }

    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        let (start, mut ended) = (self.offset, false);
        self.held.clear();
        while !ended {
            let available = self.reader.fill_buf()?;
            if available.is_empty() {
                break;
            }
            let newline = memchr::memchr(b'\n', available);
            let length = newline.map_or(available.len(), |at| at + 1);
            ended = newline.is_some();
            self.offset += length as u64;
            if self.offset - start <= LONGEST_HELD {
                self.held.extend_from_slice(&available[..length]);
            }
            self.reader.consume(length);
        }
        let bytes = (self.offset - start <= LONGEST_HELD).then_some(self.held.as_slice());
        Ok((self.offset > start).then_some(Line { path: &self.path, start, end: self.offset, ended, bytes }))
    }
}

impl Line<'_> {
    /// The line's record, if it may hold one of `marks`. That test spares most lines the parser.
    pub fn parse_if_holds<T: DeserializeOwned>(&self, marks: &[&str]) -> Option<T> {
        let holds = |bytes| marks.iter().any(|mark| memmem::find(bytes, mark.as_bytes()).is_some());
        self.bytes.is_none_or(holds).then(|| self.parse())?
    }

    /// Stands in for the id of a response that has none.
    pub fn position(&self) -> String {
        format!("{}:{}", self.path.display(), self.start)
    }

    /// The line's record. A writer that was killed leaves half a record, and the next one follows on the same line.
    pub fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        let Some(bytes) = self.bytes else { return serde_json::from_reader(BufReader::new(self.reopen().ok()?)).ok() };
        serde_json::from_slice(bytes).ok().or_else(|| {
            let starts = memmem::rfind_iter(bytes, b"{\"").take(RECOVERY_TRIES);
            starts.filter(|_| self.ended).find_map(|start| serde_json::from_slice(&bytes[start..]).ok())
        })
    }

    /// The line's bytes, read again from the file.
    pub fn reopen(&self) -> io::Result<impl Read + use<>> {
        let mut file = File::open(self.path)?;
        file.seek(SeekFrom::Start(self.start))?;
        Ok(file.take(self.end - self.start))
    }
}
