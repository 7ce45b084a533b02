//! The Lua that ships inside the binary, by its path in the repository.

use include_dir::{Dir, include_dir};

static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/lua");
static BYTECODE: Dir = include_dir!("$OUT_DIR/bytecode");

pub(super) fn bytecode(path: &str) -> Option<&'static [u8]> {
    // `Dir::get_file` compares paths part by part with every file in the tree.
    let mut directory = &BYTECODE;
    while let Some(inner) = directory.dirs().find(|inner| holds(inner, path)) {
        directory = inner;
    }
    directory.files().find(|file| file.path().as_os_str() == path).map(|file| file.contents())
}

fn holds(directory: &Dir, path: &str) -> bool {
    directory.path().to_str().and_then(|name| path.strip_prefix(name)).is_some_and(|rest| rest.starts_with('/'))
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
