//! The Lua that ships inside the binary, by its path in the repository.

use std::ops::Range;

use include_dir::{Dir, include_dir};

static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/lua");
static BYTECODE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/chunks.bin"));
static CHUNKS: &[(&str, Range<usize>)] = include!(concat!(env!("OUT_DIR"), "/chunks.rs"));

pub(super) fn bytecode(path: &str) -> Option<&'static [u8]> {
    let index = CHUNKS.binary_search_by_key(&path, |(path, _)| path).ok()?;
    BYTECODE.get(CHUNKS[index].1.clone())
}

/// The text of a file under `lua/`, such as `lib/source.lua`.
pub fn source(path: &str) -> Option<&'static str> {
    SOURCE.get_file(path)?.contents_utf8()
}

/// The name and text of each file in a directory under `lua/`, such as `types`.
pub fn files(directory: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let files = SOURCE.get_dir(directory).into_iter().flat_map(Dir::files);
    files.filter_map(|file| Some((file.path().file_name()?.to_str()?, file.contents_utf8()?)))
}

/// The module names in a script's `require("...")` calls.
pub fn required_by(source: &str) -> impl Iterator<Item = &str> {
    source.split("require").skip(1).filter_map(|after| {
        let quoted = after.trim_start_matches(['(', ' ']).strip_prefix(['"', '\''])?;
        quoted.split(['"', '\'']).next()
    })
}
