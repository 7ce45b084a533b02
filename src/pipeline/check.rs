//! The rules over a git diff, with no agent. mewkit writes nothing.

use std::{fs, sync::Arc};

use anyhow::Result;
use serde::Serialize;

use super::{Pipeline, redact};
use crate::{
    engine::{Report, Run},
    git::{
        checkout::Checkouts,
        diff::{self, Difference, Scope, Version},
    },
    hook::{self, Disk, Edit, EditKind, Event, Finding, Kind, Lane, Side, Stage},
    project::Project,
    scrub::{
        Scrubber,
        known::{self, Origin},
    },
};

/// It judges what was written, but never refuses a call, so under a host it is not on `Change`.
const ALSO_RUN: &str = "post-write";

#[derive(Serialize)]
pub struct Checked {
    pub files: usize,
    pub findings: Vec<Said>,
}

#[derive(Serialize)]
pub struct Said {
    pub handler: String,
    pub level: Level,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Block,
    /// A rule could not be run.
    Error,
    Warning,
}

pub fn check(project: Project, scope: &Scope) -> Result<Checked> {
    let (edits, event) = (edits(&project, scope)?, Event { host: "git", ..Event::at(&project.root) });
    let mut pipeline = Pipeline::new(Arc::new(project), Lane::Run, Arc::new(super::world().for_check()));
    pipeline.engine.adjust(|entry| entry.on.extend((entry.name == ALSO_RUN).then(|| hook::CHANGE.to_owned())));
    let files = edits.iter().filter(|edit| super::rules::is_judged(edit)).count();
    let Run { reports, errors, .. } = pipeline.deliver(&event, Stage::Check, edits, None);
    let faults = errors.into_iter().map(|error| said("manifest", Level::Error, Finding::default(), &error));
    let mut findings = Vec::from_iter(faults.chain(reports.iter().flat_map(findings_of)));
    if !findings.is_empty() {
        hide_secrets(&pipeline.project, &mut findings)?;
    }
    Ok(Checked { files, findings })
}

/// A rule may quote a line, and a CI log is often public.
fn hide_secrets(project: &Project, findings: &mut [Said]) -> Result<()> {
    let scrubber = Scrubber::lenient(&project.settings.list("scrub.patterns")).0;
    let origin = Origin { checkout: &project.root, files: &[], input: &serde_json::Value::Null };
    let messages = Vec::from_iter(findings.iter().map(|it| it.message.as_bytes()));
    let found = redact::load_without_writing(project)?.find(&messages, origin);
    for (Said { message, .. }, hits) in findings.iter_mut().zip(found) {
        *message = scrubber.scrub(&String::from_utf8_lossy(&known::mask(message.as_bytes(), &hits))).into_owned();
    }
    Ok(())
}

fn findings_of(report: &Report) -> Vec<Said> {
    let unless_observed = |level| if report.observed.is_some() { Level::Warning } else { level };
    if let Some(error) = &report.error {
        return vec![said(&report.name, unless_observed(Level::Error), Finding::default(), error)];
    }
    let (mut found, mut places) = (Vec::new(), report.spoken().findings.clone());
    for (kind, text) in report.said() {
        let level =
            if matches!(kind, Kind::Block | Kind::Halt) { unless_observed(Level::Block) } else { Level::Warning };
        // The places belong to the strongest text, which stands if none of them is as grave.
        if places.iter().all(|place| place.warning && level == Level::Block) {
            places.push(Finding::default());
        }
        found.extend(places.drain(..).map(|place| said(&report.name, level, place, &text)));
    }
    found
}

fn said(handler: &str, level: Level, Finding { path, line, text, warning }: Finding, otherwise: &str) -> Said {
    let (level, message) = (if warning { Level::Warning } else { level }, text.unwrap_or_else(|| otherwise.to_owned()));
    Said { handler: handler.to_owned(), level, path, line, message }
}

fn edits(project: &Project, scope: &Scope) -> Result<Vec<Edit>> {
    let root = &project.root;
    let differences = diff::differences(root, scope)?;
    let blobs = diff::blobs(root, &differences, hook::LARGEST_FILE)?;
    let (mut checkouts, mut edits) = (Checkouts::of(root), Vec::new());
    for Difference { path, moved_from, before, after } in differences {
        let file = root.join(path);
        let side = |version: &Version| match version {
            Version::Absent => Side::Absent,
            Version::Blob(id) => blobs.get(id).cloned().map_or(Side::Unknown, Side::Bytes),
            Version::OnDisk => Side::at(&file),
            Version::NoFile => Side::Unknown,
        };
        let kind = match (&before, &after) {
            (_, Version::Absent) => EditKind::Delete,
            (Version::Absent, _) => EditKind::Write,
            _ if moved_from.is_some() => EditKind::Write,
            _ => EditKind::Modify,
        };
        let mut edit = Edit::between(checkouts.locate(file.clone()), kind, side(&before), side(&after));
        if let Some(old) = moved_from.map(|old| checkouts.locate(root.join(old))) {
            edits.push(Edit::between(old.clone(), EditKind::Delete, side(&before), Side::Absent));
            edit = edit.moved_from(old);
        }
        // Git also lists a file that was only touched.
        let is_same = || match (edit.texts(Disk::Neither), side(&before)) {
            (texts, _) if texts.added.is_some() => {
                [&texts.added, &texts.removed].into_iter().flatten().all(Vec::is_empty)
            }
            (_, Side::Bytes(old)) => fs::read(&file).is_ok_and(|new| new == old),
            _ => false,
        };
        if kind != EditKind::Modify || after != Version::OnDisk || !is_same() {
            edits.push(edit);
        }
    }
    // Git sees no move to a name that it does not track yet.
    Ok(hook::following_moves(&edits, Disk::Neither))
}
