//! A git command taken apart, since so many policies are about git and it has so many spellings.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Map;

use super::{expand::Value, options::Options};
use crate::{system::paths, text::among};

/// Git's own options that take a value.
pub const GLOBAL_VALUES: &str = "-C -c --git-dir --work-tree --namespace";

/// Subcommands, and their options that may have their value in the next word.
const VALUES: [(&str, &str); 6] = [
    (
        "commit",
        "-m -F -C -c -t --message --file --author --date --reuse-message --reedit-message --fixup --squash --template \
         --cleanup --trailer --pathspec-from-file",
    ),
    ("push", "-o --push-option --repo --receive-pack"),
    ("merge tag stash notes", "-m -F --message --file"),
    ("checkout switch worktree", "-b -B -c -C --orphan"),
    ("clean", "-e --exclude"),
    ("add stage", "--pathspec-from-file"),
];

#[derive(Debug, Serialize)]
pub struct GitCall {
    pub subcommand: String,
    /// After any `-C`.
    #[serde(serialize_with = "super::slashed")]
    pub cwd: PathBuf,
    /// By name without dashes: the first value given, or true.
    pub flags: Map<String, serde_json::Value>,
    pub operands: Vec<String>,
}

impl GitCall {
    pub(super) fn parse(args: &[Value], cwd: &Path) -> Option<GitCall> {
        let global = Options::leading(args, GLOBAL_VALUES);
        let words = without_alias(&global).unwrap_or_else(|| global.operands.clone());
        let (subcommand, args) = words.split_first()?;
        let options = Options::parse(args, valued(&subcommand.text));
        let mut flags = Map::new();
        for (name, value) in &options.given {
            let value = value.as_ref().map_or(true.into(), |value| value.text.as_str().into());
            flags.entry(name.trim_start_matches('-')).or_insert(value);
        }
        Some(GitCall {
            subcommand: subcommand.text.clone(),
            cwd: global.values("-C").fold(cwd.to_owned(), |cwd, directory| paths::normalize(&cwd, &directory.text)),
            flags,
            operands: options.operands.into_iter().map(|operand| operand.text).collect(),
        })
    }
}

/// The options of a subcommand that take a value.
pub fn valued(subcommand: &str) -> &'static str {
    VALUES.iter().find(|(names, _)| among(names, subcommand)).map_or("", |(_, valued)| valued)
}

/// The operands with an alias spelled out, if the call itself defines it: `git -c alias.p='push -f' p`.
fn without_alias(global: &Options) -> Option<Vec<Value>> {
    let (name, rest) = global.operands.split_first()?;
    let key = format!("alias.{}=", name.text);
    let meaning = global.values("-c").filter_map(|setting| setting.text.strip_prefix(&key)).last()?;
    let words = meaning.trim_start_matches("!git ").split_whitespace();
    Some(words.map(|word| name.with(word)).chain(rest.iter().cloned()).collect())
}
