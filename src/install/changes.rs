//! Changes to a project, gathered before any is made: a file that cannot be used stops them all.

use std::path::PathBuf;

use anyhow::Result;

use crate::{
    host::registration::json_file::JsonFile,
    project::Project,
    store::{Durability, write_atomic},
};

pub struct Changes<'a> {
    pub project: &'a Project,
    writes: Vec<(PathBuf, String)>,
    lines: Vec<String>,
}

impl<'a> Changes<'a> {
    pub fn new(project: &'a Project) -> Changes<'a> {
        Changes { project, writes: Vec::new(), lines: Vec::new() }
    }

    /// Adds a line to the report.
    pub fn report(&mut self, line: String) {
        self.lines.push(line);
    }

    /// `name` is a path from the root.
    pub fn write(&mut self, name: &str, content: String, what: &str) {
        self.writes.push((self.project.root.join(name), content));
        self.report(format!("{name}: {what}"));
    }

    /// Writes a file only where there is none.
    pub fn create(&mut self, name: &str, content: String, purpose: &str) {
        if self.project.root.join(name).symlink_metadata().is_err() {
            self.write(name, content, &format!("new, {purpose}"));
        }
    }

    /// Writes a JSON file if it was edited.
    pub fn save(&mut self, file: &JsonFile, what: &str) {
        if let Some(content) = file.edited() {
            self.write(&file.name, content, what);
        }
    }

    /// Makes the changes, unless this is a dry run, and gives the report.
    pub fn apply(self, dry_run: bool) -> Result<Vec<String>> {
        if !dry_run {
            self.writes.iter().try_for_each(|(path, content)| write_atomic(path, content, Durability::Disk))?;
        }
        Ok(self.lines)
    }
}
