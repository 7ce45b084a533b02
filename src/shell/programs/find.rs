//! `find`: which paths it selects, and what it runs on them.

use std::{collections::VecDeque, path::PathBuf};

use crate::shell::{
    MAX_DEPTH,
    expand::{self, Value},
    files::Disk,
};

/// Directories that are too big to search before every command, unless the search starts in them.
const SKIPPED: [&str; 6] = [".git", "node_modules", "target", ".venv", "venv", "__pycache__"];

pub struct Find {
    /// The command as it was written.
    pub source: String,
    /// The commands that it runs, with `{}` for a path. `-delete` is `rm {}`.
    pub actions: Vec<Vec<Value>>,
    /// `None` when the result cannot be told.
    cwd: Option<PathBuf>,
    roots: Vec<String>,
    /// The expression, with each action replaced by `-print`.
    tokens: Vec<String>,
    depths: (usize, usize),
}

struct Candidate<'a> {
    path: &'a str,
    is_directory: bool,
    printed: bool,
    pruned: bool,
}

impl Find {
    pub fn new(args: &[Value], cwd: Option<&PathBuf>) -> Find {
        let source = format!("find {}", Value::joined(args, " ").text);
        let mut args = args.iter().skip_while(|arg| matches!(arg.text.as_str(), "-L" | "-H" | "-P")).peekable();
        let mut known = true;
        let mut roots = Vec::new();
        while let Some(root) = args.next_if(|arg| !arg.text.starts_with(['-', '(', '!'])) {
            known &= root.known;
            roots.push(root.text.clone());
        }
        if roots.is_empty() {
            roots.push(".".to_owned());
        }
        let (mut actions, mut tokens, mut depths) = (Vec::new(), Vec::new(), (0, usize::MAX));
        while let Some(arg) = args.next() {
            known &= arg.known;
            let mut number = || args.next().and_then(|number| number.text.parse().ok());
            match arg.text.as_str() {
                "-mindepth" => depths.0 = number().unwrap_or(0),
                "-maxdepth" => depths.1 = number().unwrap_or(usize::MAX),
                "-depth" | "-xdev" => {}
                action @ ("-exec" | "-execdir" | "-ok" | "-okdir" | "-delete") => {
                    actions.push(match action {
                        "-delete" => vec![Value::known("rm"), Value::known("{}")],
                        _ => args.by_ref().take_while(|arg| arg.text != ";" && arg.text != "+").cloned().collect(),
                    });
                    tokens.push("-print".to_owned());
                }
                token => tokens.push(token.to_owned()),
            }
        }
        Find { source, actions, cwd: cwd.filter(|_| known && tokens.len() < 200).cloned(), roots, tokens, depths }
    }

    /// `None` past the bound, or when a test depends on more than names and kinds.
    pub fn search(&self, disk: &Disk) -> Option<Vec<String>> {
        let cwd = self.cwd.as_ref()?;
        let prints = self.tokens.iter().any(|token| token.starts_with("-print"));
        let mut found = Vec::new();
        let mut pending: VecDeque<_> =
            self.roots.iter().map(|root| (root.clone(), cwd.join(root).is_dir(), 0)).collect();
        while let Some((path, is_directory, depth)) = pending.pop_front() {
            let mut candidate = Candidate { path: &path, is_directory, printed: false, pruned: false };
            let selected = depth >= self.depths.0 && candidate.any(&mut self.tokens.as_slice(), true, 0)?;
            let skipped = depth > 0 && SKIPPED.contains(&candidate.name());
            if is_directory && depth < self.depths.1 && !candidate.pruned && !skipped {
                let inner = |name: &str| format!("{}/{name}", path.trim_end_matches('/'));
                let entries = disk.list(&cwd.join(&path))?;
                pending.extend(entries.iter().map(|entry| (inner(&entry.name), entry.is_directory, depth + 1)));
            }
            if candidate.printed || (selected && !prints) {
                found.push(path);
            }
        }
        Some(found)
    }
}

/// Each step takes its tokens from the front. Unless it is `live` it only skips them, as `find` would.
impl Candidate<'_> {
    fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }

    fn any(&mut self, tokens: &mut &[String], live: bool, depth: usize) -> Option<bool> {
        let (mut earlier, mut current) = (false, true);
        while let Some(token) = tokens.first() {
            match token.as_str() {
                ")" => break,
                "-o" | "-or" => (earlier, current, *tokens) = (earlier || current, true, &tokens[1..]),
                "-a" | "-and" => *tokens = &tokens[1..],
                _ => current &= self.test(tokens, live && current && !earlier, depth)?,
            }
        }
        Some(earlier || current)
    }

    fn test(&mut self, tokens: &mut &[String], live: bool, depth: usize) -> Option<bool> {
        let mut next = || tokens.split_off_first().map(String::as_str);
        Some(match next().filter(|_| depth < MAX_DEPTH)? {
            "!" | "-not" => !self.test(tokens, live, depth + 1)?,
            "(" => {
                let result = self.any(tokens, live, depth + 1)?;
                tokens.split_off_first()?;
                result
            }
            "-name" => expand::matches(next()?, self.name()),
            "-iname" => expand::matches(&next()?.to_lowercase(), &self.name().to_lowercase()),
            "-path" | "-wholename" => expand::matches(next()?, self.path),
            "-ipath" => expand::matches(&next()?.to_lowercase(), &self.path.to_lowercase()),
            "-type" => match next()? {
                "f" => !self.is_directory,
                "d" => self.is_directory,
                _ => return None,
            },
            "-print" | "-print0" => {
                self.printed |= live;
                true
            }
            "-prune" => {
                self.pruned |= live;
                true
            }
            _ => return None,
        })
    }
}
