//! The rule files, each read when a text first needs it. `grammar/parse.rs` explains their syntax.

use std::sync::LazyLock;

use super::grammar::Grammar;

static LATIN: LazyLock<Grammar> = LazyLock::new(|| {
    Grammar::parse(concat!(
        include_str!("rules/english.txt"),
        include_str!("rules/hints.txt"),
        include_str!("rules/latin.txt")
    ))
});
static OTHER_SCRIPTS: LazyLock<Grammar> = LazyLock::new(|| Grammar::parse(include_str!("rules/other-scripts.txt")));

/// The grammars that could match normalised text with these letters.
pub fn for_letters(letters: &str) -> impl Iterator<Item = &'static Grammar> {
    [Some(&*LATIN), (!letters.is_ascii()).then(|| &*OTHER_SCRIPTS)].into_iter().flatten()
}
