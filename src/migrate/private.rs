//! Which sources are private. What is carried gets committed, so what git ignores must stay behind.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};

use crate::{
    git,
    project::Project,
    scrub::Scrubber,
    system::{git_dir, paths},
    text,
};

const SET_UP: [&str; 3] = [".claude/agents", ".claude/rules", ".claude/skills"];

pub struct Private {
    /// With its links resolved, as is every path here.
    root: PathBuf,
    /// The repository's top, of which the project may be one directory.
    top: PathBuf,
    tracked: HashSet<PathBuf>,
    /// The user's and the clone's own ignore files, weakest first.
    excludes: Vec<PathBuf>,
    /// Each directory's rules, with and without those that cover all of `.claude/`.
    rules: HashMap<(PathBuf, bool), Gitignore>,
    /// Git ignores all of `.claude/`. That says nothing of any one file, so only the other rules count.
    pub is_all_ignored: bool,
}

impl Private {
    pub fn new(project: &Project) -> Private {
        let root = paths::resolve(&project.root);
        let top = git::top(&root).unwrap_or(&root).to_owned();
        let git = |args: &[&str]| Some(String::from_utf8_lossy(&git::read(&root, args, None).ok()?).into_owned());
        let listed = git(&["ls-files", "-z", "--recurse-submodules"]).unwrap_or_default();
        let tracked = listed.split_terminator('\0').map(|file| root.join(file)).collect();
        let users = git(&["config", "--path", "core.excludesFile"]).map(|file| top.join(file.trim_end()));
        let clones = git_dir::shared(&top).map(|directory| directory.join("info/exclude"));
        let excludes = users.or_else(gitconfig_excludes_path).into_iter().chain(clones).collect();
        let mut private = Private { root, top, tracked, excludes, rules: HashMap::new(), is_all_ignored: false };

        let directories = SET_UP.map(|directory| private.root.join(directory));
        let is_picked = private.tracked.iter().any(|file| directories.iter().any(|set_up| file.starts_with(set_up)));
        let mut everything = directories.into_iter().chain([private.any_name()]);
        private.is_all_ignored = !is_picked && everything.all(|path| private.ignored_part(&path).is_some());
        private
    }

    /// Whether a file of the project stays out of git, were it written.
    pub fn is_ignored(&mut self, file: &str) -> bool {
        let real = paths::resolve(&self.root.join(file));
        !self.tracked.contains(&real) && self.ignored_part(&real).is_some()
    }

    /// Why `file` must stay behind, after the file or directory that this is true of.
    pub fn objection(&mut self, project: &Project, file: &Path) -> Option<(String, &'static str)> {
        let (named, real) = (self.root.join(file.strip_prefix(&project.root).ok()?), paths::resolve(file));
        if self.tracked.contains(&real) || !real.starts_with(&self.root) {
            return None;
        }
        let is_in_set_up = named.starts_with(self.root.join(".claude")) || named == self.root.join("CLAUDE.md");
        let is_unjudged = self.is_all_ignored && is_in_set_up;
        for path in [&named, &real] {
            let part = self.ignored_part(path).filter(|part| !is_unjudged || *part != self.root.join("CLAUDE.md"));
            if let Some(part) = part {
                return Some((paths::from_root(&self.root, &part), "git ignores it, and a copy could get committed"));
            }
        }
        let why = if real.file_name()?.to_string_lossy().to_lowercase().contains(".local.") {
            "its name says that it is personal; commit or rename it to have it carried"
        } else if is_unjudged && holds_secret(project, &real) {
            "it seems to hold a secret, and git ignores the original"
        } else {
            return None;
        };
        Some((project.show(file), why))
    }

    /// The outermost of `path` and its directories that git's rules cover.
    fn ignored_part(&mut self, path: &Path) -> Option<PathBuf> {
        let mut parts: Vec<&Path> = path.ancestors().take_while(|part| part.starts_with(&self.top)).collect();
        parts.reverse();
        let claude = self.root.join(".claude");
        let is_waived = self.is_all_ignored && path.starts_with(&claude);
        for (depth, part) in parts.iter().enumerate().skip(1) {
            if is_waived && claude.starts_with(part) {
                continue;
            }
            // A directory of the set-up need not exist to be ignored.
            let is_directory = *part != path || !path.is_file() && path.extension().is_none();
            let verdict = parts[..depth].iter().rev().find_map(|directory| {
                let found = self.rules_of(directory, is_waived).matched(part, is_directory);
                (!found.is_none()).then(|| found.is_ignore())
            });
            if verdict == Some(true) {
                return Some(part.to_path_buf());
            }
        }
        None
    }

    fn rules_of(&mut self, directory: &Path, is_waived: bool) -> &Gitignore {
        let any_name = Some(self.any_name()).filter(|name| is_waived && name.starts_with(directory));
        self.rules.entry((directory.to_owned(), is_waived)).or_insert_with(|| {
            let excludes = self.excludes.iter().filter(|_| directory == self.top).cloned();
            let files = excludes.chain([directory.join(".gitignore")]).filter_map(|file| fs::read(file).ok());
            let texts: Vec<_> = files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect();
            let is_blanket =
                |rule| any_name.as_ref().is_some_and(|name| build(directory, [rule]).matched(name, true).is_ignore());
            build(
                directory,
                texts.iter().flat_map(|text| text::without_bom(text).lines()).filter(|rule| !is_blanket(*rule)),
            )
        })
    }

    /// A path in `.claude/` that only a rule for everything there matches.
    fn any_name(&self) -> PathBuf {
        self.root.join(".claude/any-name-at-all")
    }
}

/// As git does, this skips a rule that is malformed.
fn build<'a>(directory: &Path, rules: impl IntoIterator<Item = &'a str>) -> Gitignore {
    let mut builder = GitignoreBuilder::new(directory);
    rules.into_iter().for_each(|rule| drop(builder.add_line(None, rule)));
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

fn holds_secret(project: &Project, file: &Path) -> bool {
    let Ok(text) = super::source::text(project, file) else { return false };
    !Scrubber::for_settings(&project.settings).is_ok_and(|scrubber| scrubber.scrub(&text) == text)
}
