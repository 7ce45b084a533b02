//! Counts that a host reports in its payloads. They are kept in `SESSION.usage-reports`, which stands in for a transcript.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{Caller, Charge, Family, Line, Meter, Row, Source, ledger};
use crate::{project::Project, text};

struct Reports;

/// A response may be reported again, with the same id, as it grows.
pub fn add(project: &Project, session: &str, charge: &Charge) -> Result<()> {
    project.create_data_dir(ledger::DIRECTORY)?;
    let (path, line) = (path(project, session), format!("{}\n", json!(charge)));
    let appended =
        File::options().create(true).append(true).open(&path).and_then(|mut file| file.write_all(line.as_bytes()));
    appended.with_context(|| format!("cannot write {}", project.show(&path)))
}

pub fn count(project: &Project, session: &str) -> Result<Vec<Row>> {
    let transcript = &path(project, session);
    ledger::count(project, &Caller { source: &Reports, session, transcript, agent: None, thorough: false })
}

fn path(project: &Project, session: &str) -> PathBuf {
    project.data(ledger::DIRECTORY).join(text::file_name_for(session)).with_extension("usage-reports")
}

impl Source for Reports {
    fn family(&self, _: &Path, _: SystemTime) -> Family {
        Family::default()
    }

    fn meter(&self, _: &Value) -> Box<dyn Meter> {
        Box::new(Reports)
    }
}

impl Meter for Reports {
    fn read(&mut self, line: &Line) -> Vec<Charge> {
        Vec::from_iter(line.parse::<Charge>())
    }
}
