//! Where a pack comes from, and its files. Nothing of a repository is checked out, so no filter, hook or link acts.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail};

use crate::{
    git,
    project::{HOOKS_DIR, packs::LITTER},
    system::{entry, paths},
    text,
};

const MANIFEST: &str = "handlers.lua";
const MOST_FILES: usize = 1000;
const MOST_BYTES: u64 = 16 << 20;
/// What lies beside a project's manifest and is no part of its rules.
const NOT_SHARED: [&str; 4] = ["handlers.local.lua", "packs", "packs.lock", "types"];

pub struct Source {
    /// A URL, or an absolute path.
    place: String,
    pub reference: Option<String>,
}

pub struct File {
    pub path: String,
    pub is_program: bool,
    pub content: Vec<u8>,
}

/// A file of the source. Its `key` is a path on disk or git's name for it, and it has no size if it is no plain file.
struct Listed {
    path: String,
    key: String,
    size: Option<u64>,
    is_program: bool,
}

impl Source {
    /// `SOURCE[@REF]`, with a path starting at `here`.
    pub fn parse(written: &str, here: &Path) -> Result<Source> {
        // An `@` before a URL's path ends a user's name.
        let path_start = match written.split_once("://") {
            Some((scheme, rest)) => scheme.len() + 3 + rest.find('/').unwrap_or(rest.len()),
            None => written.find(':').unwrap_or(0),
        };
        let mut marks = written.rmatch_indices('@').map(|(at, _)| at);
        let at = marks.find(|at| {
            *at > path_start && !written[..*at].ends_with('/') || here.join(&written[..*at]).is_dir() && *at > 0
        });
        let (place, reference) = match at.filter(|_| !here.join(written).exists()) {
            Some(at) => (&written[..at], Some(written[at + 1..].to_owned())),
            None => (written, None),
        };
        if reference.as_ref().is_some_and(|reference| reference.is_empty() || reference.starts_with('-')) {
            bail!("after the @ comes a branch, tag or commit");
        }
        let place = match paths::normalize(here, place) {
            path if path.exists() && !place.is_empty() => paths::slashed(&path),
            _ if place.contains(':') => place.to_owned(),
            _ => bail!("`{place}` is neither a directory nor a git URL"),
        };
        Ok(Source { place, reference })
    }

    pub fn name(&self) -> String {
        let place = self.place.trim_end_matches('/').trim_end_matches(HOOKS_DIR).trim_end_matches(".git");
        let last = place.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
        last.to_ascii_lowercase().replace([' ', '.'], "-")
    }

    /// As the lock keeps it: a path from `root` where it is near, and no password or token.
    pub fn recorded(&self, root: &Path) -> String {
        let Some((scheme, rest)) = self.place.split_once("://") else {
            let from = |base: &Path| Some(paths::slashed(Path::new(&self.place).strip_prefix(base).ok()?));
            let beside = || Some(format!("../{}", from(root.parent()?)?));
            return from(root).map(|inside| format!("./{inside}")).or_else(beside).unwrap_or(self.place.clone());
        };
        let login = rest[..rest.find('/').unwrap_or(rest.len())].rsplit_once('@').map(|(login, _)| login);
        let secret = login.filter(|login| !scheme.contains("ssh") || login.contains(':'));
        format!("{scheme}://{}", &rest[secret.map_or(0, |login| login.len() + 1)..])
    }

    /// The pack's files, and the commit that they are from. A directory with no REF is taken as it stands.
    pub fn fetch(&self) -> Result<(Vec<File>, Option<String>)> {
        let directory = Path::new(&self.place);
        let has_manifest =
            [directory.join(MANIFEST), directory.join(HOOKS_DIR).join(MANIFEST)].iter().any(|it| it.exists());
        if self.reference.is_none() && directory.is_dir() && (has_manifest || !directory.join("HEAD").exists()) {
            let read =
                |file: Listed| Ok(file.with(fs::read(&file.key).with_context(|| format!("cannot read {}", file.key))?));
            let files = choose(on_disk(directory)?)?.into_iter().map(read).collect::<Result<_>>()?;
            let is_clean =
                git::read(directory, &["status", "--porcelain", "--", "."], None).is_ok_and(|it| it.is_empty());
            return Ok((files, commit_of(directory, "HEAD:./").and(commit_of(directory, "HEAD")).filter(|_| is_clean)));
        }
        let clone = tempfile::tempdir()?;
        let mut git = Command::new("git");
        git.args(["-c", "protocol.ext.allow=never", "clone", "--quiet", "--bare", "--template=", "--", &self.place]);
        let cloned = git.arg(clone.path()).stdin(Stdio::inherit()).output().context("cannot run git")?;
        if !cloned.status.success() {
            let said = String::from_utf8_lossy(&cloned.stderr).replace(&self.place, &self.recorded(clone.path()));
            bail!("git cannot fetch it: {}", text::one_line(&said, 400));
        }
        let reference = self.reference.as_deref().unwrap_or("HEAD");
        let commit = commit_of(clone.path(), &format!("{reference}^{{commit}}"));
        let commit = commit.with_context(|| format!("it has no branch, tag or commit `{reference}`"))?;
        let read = |file: Listed| {
            Ok(file.with(git::read(clone.path(), &["--git-dir=.", "cat-file", "blob", &file.key], None)?))
        };
        Ok((choose(in_commit(clone.path(), &commit)?)?.into_iter().map(read).collect::<Result<_>>()?, Some(commit)))
    }
}

impl Listed {
    fn with(&self, content: Vec<u8>) -> File {
        File { path: self.path.clone(), is_program: self.is_program, content }
    }
}

fn commit_of(repository: &Path, name: &str) -> Option<String> {
    let found = git::read(repository, &["-c", "safe.bareRepository=all", "rev-parse", "--verify", name], None).ok()?;
    Some(String::from_utf8_lossy(&found).trim().to_owned())
}

fn on_disk(directory: &Path) -> Result<Vec<Listed>> {
    let start = if directory.join(MANIFEST).exists() { directory.to_owned() } else { directory.join(HOOKS_DIR) };
    let mut listed = Vec::new();
    for found in ignore::WalkBuilder::new(&start).parents(false).build().filter(|_| start.is_dir()) {
        let (file, metadata) = found.and_then(|found| Ok((found.path().to_owned(), found.metadata()?)))?;
        listed.extend((!metadata.is_dir()).then(|| Listed {
            path: paths::from_root(directory, &file),
            key: file.to_string_lossy().into_owned(),
            size: metadata.is_file().then_some(metadata.len()),
            is_program: entry::mode(&metadata) & 0o100 != 0,
        }));
    }
    Ok(listed)
}

fn in_commit(repository: &Path, commit: &str) -> Result<Vec<Listed>> {
    let tree = git::read(repository, &["--git-dir=.", "ls-tree", "-rlz", commit], None)?;
    let listed = |record: &str| {
        let (about, path) = record.split_once('\t')?;
        let [mode, _, key, size] = about.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        let size = size.parse().ok().filter(|_| mode.starts_with("100"));
        Some(Listed { path: path.to_owned(), key: key.to_owned(), size, is_program: mode == "100755" })
    };
    Ok(String::from_utf8_lossy(&tree).split('\0').filter_map(listed).collect())
}

/// The files beside the manifest, by their paths from it. Hidden ones stay behind, `..` and `.git` among them.
fn choose(mut files: Vec<Listed>) -> Result<Vec<Listed>> {
    let has_manifest = |prefix: &String| files.iter().any(|file| file.path.strip_prefix(prefix) == Some(MANIFEST));
    let prefix = [String::new(), format!("{HOOKS_DIR}/")].into_iter().find(has_manifest);
    let prefix =
        prefix.with_context(|| format!("it is no pack: it has neither {MANIFEST} nor {HOOKS_DIR}/{MANIFEST}"))?;
    files.retain_mut(|file| {
        let Some(path) = file.path.strip_prefix(&prefix).map(str::to_owned) else { return false };
        let is_hidden = path.split('/').any(|part| part.starts_with('.') || LITTER.contains(&part));
        file.path = path;
        !is_hidden && !NOT_SHARED.contains(&file.path.split('/').next().unwrap_or_default())
    });
    if files.len() > MOST_FILES || files.iter().filter_map(|file| file.size).sum::<u64>() > MOST_BYTES {
        bail!("a pack may have at most {MOST_FILES} files and {} MiB", MOST_BYTES >> 20);
    }
    let mut seen = std::collections::HashSet::new();
    for Listed { path, size, .. } in &files {
        let is_odd = |c: char| c.is_control() || "\\:*?\"<>|\u{fffd}".contains(c);
        if size.is_none() {
            bail!("{path} is a link or a submodule, and a pack may hold only plain files");
        } else if path.contains(is_odd) || path.split('/').any(|part| part.is_empty() || part.ends_with(['.', ' '])) {
            bail!("`{}` is not a file's name on every system", text::one_line(path, 200));
        } else if !seen.insert(path.to_lowercase()) {
            bail!("{path} differs from another file's name only in letter case");
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_gives_its_name_its_reference_and_no_secret() {
        let here = tempfile::tempdir().unwrap();
        for (written, recorded, reference) in [
            ("git@git.example:team/rules.git", "git@git.example:team/rules.git", None),
            ("git@git.example:team/rules.git@v1", "git@git.example:team/rules.git", Some("v1")),
            ("ssh://git@git.example/rules@feature/x", "ssh://git@git.example/rules", Some("feature/x")),
            ("https://me:p@ss@git.example/@team/Rules/", "https://git.example/@team/Rules/", None),
            ("https://token@git.example/rules.git@abc123", "https://git.example/rules.git", Some("abc123")),
        ] {
            let source = Source::parse(written, here.path()).unwrap();
            let found = (source.name(), source.recorded(here.path()), source.reference.as_deref());
            assert_eq!(found, ("rules".to_owned(), recorded.to_owned(), reference));
        }
    }
}
