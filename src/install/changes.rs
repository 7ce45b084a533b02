//! Changes to a project, gathered before any is made: a file that cannot be used stops them all.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::{
    host::common::registration::json_file::JsonFile,
    project::Project,
    system::{Durability, write_atomic},
    text,
};

pub struct Changes<'a> {
    pub project: &'a Project,
    /// Each file to copy, and where to.
    backups: Vec<(PathBuf, PathBuf)>,
    writes: Vec<(PathBuf, String)>,
    removals: Vec<PathBuf>,
    lines: Vec<String>,
}

impl<'a> Changes<'a> {
    pub fn new(project: &'a Project) -> Changes<'a> {
        Changes { project, backups: Vec::new(), writes: Vec::new(), removals: Vec::new(), lines: Vec::new() }
    }

    /// Adds a line to the report.
    pub fn report(&mut self, line: String) {
        self.lines.push(line);
    }

    /// `name` is a path from the root.
    pub fn write(&mut self, name: &str, content: String, what: &str) {
        self.write_all(name, vec![(self.project.root.join(name), content)], what);
    }

    /// Writes any number of files, with one line in the report for all of them.
    pub fn write_all(&mut self, name: &str, files: Vec<(PathBuf, String)>, what: &str) {
        self.lines.extend((!files.is_empty()).then(|| format!("{name}: {what}")));
        self.writes.retain(|(earlier, _)| files.iter().all(|(path, _)| path != earlier));
        self.writes.extend(files);
    }

    /// A JSON file as the changes so far leave it.
    pub fn open_json(&self, name: &str) -> Result<JsonFile> {
        let root = &self.project.root;
        let pending = self.writes.iter().find(|(path, _)| *path == root.join(name));
        pending.map_or_else(|| JsonFile::open(root, name), |(_, content)| JsonFile::parse(root, name, content))
    }

    /// Writes a file only where there is none.
    pub fn create(&mut self, name: &str, content: String, purpose: &str) {
        if self.project.root.join(name).symlink_metadata().is_err() {
            self.write(name, content, purpose);
        }
    }

    /// Writes a JSON file if it was edited.
    pub fn save(&mut self, file: &JsonFile, what: &str) {
        if let Some(content) = file.edited() {
            self.write(&file.name, content, what);
        }
    }

    /// Removes a file if it is there, and its directory if that is then empty.
    pub fn remove(&mut self, path: PathBuf) {
        self.removals.extend(path.exists().then_some(path));
    }

    /// Keeps a copy of a file as it is now. Its place follows from its content, so no other backup is overwritten.
    pub fn back_up(&mut self, name: &str) -> Result<()> {
        let original = self.project.root.join(name);
        let hash = text::sha256(fs::read(&original).with_context(|| format!("cannot read {name}"))?);
        let file_name = Path::new(name).file_name().unwrap_or_default();
        let copy = self.project.data("migrations").join(format!("backup-{}", &hash[..8])).join(file_name);
        self.report(format!("{}: a backup of {name}", self.project.show(&copy)));
        self.backups.push((original, copy));
        Ok(())
    }

    /// Makes the changes, unless this is a dry run, and gives the report.
    pub fn apply(self, dry_run: bool) -> Result<Vec<String>> {
        if dry_run {
            return Ok(self.lines);
        }
        for (original, copy) in &self.backups {
            self.project.create_data_dir("migrations")?;
            let copied = copy.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::copy(original, copy));
            copied.with_context(|| format!("cannot write the backup {}, so nothing was changed", copy.display()))?;
        }
        self.writes.iter().try_for_each(|(path, content)| write_atomic(path, content, Durability::Disk))?;
        for path in &self.removals {
            fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
            let _ = path.parent().map(fs::remove_dir);
        }
        Ok(self.lines)
    }
}
