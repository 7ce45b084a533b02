//! A team gets the hooks and rules only if git takes their files.

use std::path::Path;

use crate::{
    engine::MANIFEST_FILE,
    git,
    host::{Host, setup::Obstacle},
    project::{HOOKS_DIR, Project},
};

/// The files that git leaves out, and the lines that bring them back with nothing else.
pub fn ignored(project: &Project, hosts: &[Host]) -> Option<Obstacle> {
    let root = &project.root;
    let files = hosts.iter().map(|host| host.setup().site().file).chain([MANIFEST_FILE]);
    let files = files.chain(project.settings.config_file).filter(|file| root.join(file).exists());
    let ignored = Vec::from_iter(files.filter_map(|file| Some((file, rule(root, file, &[])?))));
    let (first, (source, pattern)) = ignored.first()?;
    let mut lines = Vec::new();
    for (file, (_, pattern)) in &ignored {
        let shared = if *file == MANIFEST_FILE { HOOKS_DIR } else { file };
        // Git does not look into an ignored directory, so each is opened, and its other content ignored again.
        let above = shared.match_indices('/').map(|(end, _)| &shared[..end]);
        let closed = above.filter(|directory| rule(root, directory, &["--no-index"]).is_some());
        let opened = closed.flat_map(|directory| [format!("!/{directory}/"), format!("/{directory}/*")]);
        let is_deep = shared == HOOKS_DIR && (pattern.ends_with("**") || !pattern.contains(".claude"));
        for line in opened.chain([format!("!/{shared}")]).chain(is_deep.then(|| format!("!/{shared}/**"))) {
            lines.extend((!lines.contains(&line)).then_some(line));
        }
    }
    let names = Vec::from_iter(ignored.iter().map(|(file, _)| *file)).join(", ");
    // The root's rules do not outrank those of a directory below it.
    let fix = match source.strip_suffix(".gitignore").is_some_and(|at| !at.is_empty() && first.starts_with(at)) {
        true => "narrow that rule".to_owned(),
        false => format!("end .gitignore with these lines: `{}`", lines.join("`, `")),
    };
    Some((format!("`{pattern}` in {source} keeps {names} out of git, so your team does not get the rules"), fix))
}

/// The file and the pattern by which git ignores `path`. What a person excludes in `.git/` is meant to stay theirs.
fn rule(root: &Path, path: &str, flags: &[&str]) -> Option<(String, String)> {
    let found = git::read(root, &[&["check-ignore", "-vz", "--stdin"], flags].concat(), Some(path.into())).ok()?;
    let found = String::from_utf8_lossy(&found);
    let [source, _, pattern, ..] = found.split('\0').collect::<Vec<_>>()[..] else { return None };
    (!pattern.starts_with('!') && !source.ends_with("info/exclude")).then(|| (source.into(), pattern.into()))
}
