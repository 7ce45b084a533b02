//! Decides, once for all scripts, what a call reads and changes.

use std::{collections::HashMap, path::Path, sync::Arc};

use crate::{
    api::World,
    git::checkout::Checkouts,
    hook::{self, Claim, Edit, EditKind, Event, Side, Status, Step},
    host::common::patch,
    project::Project,
    shell,
};

/// Completes `event.edits` and `event.reads`, and finds the checkout that the call works in.
pub fn work_out(event: &mut Event, project: &Project) {
    let mut checkouts = Checkouts::of(&project.root);
    if let Some(command) = &event.command {
        let script = shell::parse(command, &shell::Start::in_project(project, &event.cwd, event.dialect));
        add_effects(event, &script, &mut checkouts);
        event.script = Some(script.into());
    }
    let touched = event.edits.iter().map(|edit| &edit.place).chain(&event.reads).find_map(|p| p.checkout.clone());
    event.root = touched.or_else(|| checkouts.around(&event.cwd)).unwrap_or_else(|| project.root.clone());

    // A command that failed may have written its files first. An edit tool has not.
    if event.command.is_none() && event.tool.as_ref().is_some_and(|tool| tool.status == Some(Status::Failed)) {
        event.edits.clear();
    }
}

/// In a replay, edits start from the recorded files. In a handler's test, the changes that it played take the place of
/// the prediction.
pub fn take_faked(event: &mut Event, project: &Project, world: &World) {
    for edit in &mut event.edits {
        if let Some(original) = world.fakes().originals.get(&edit.place.file) {
            Arc::make_mut(&mut edit.claim).original = Some(original.clone());
        }
    }
    let Some(changed) = world.fakes().changed.clone() else { return };
    let mut checkouts = Checkouts::of(&project.root);
    let predicted = std::mem::take(&mut event.edits);
    for (file, before) in changed {
        let kind = match (event.command.is_none().then(|| predicted.first()).flatten(), &before) {
            (Some(by_edit_tool), _) => by_edit_tool.kind,
            _ if !file.exists() => EditKind::Delete,
            (_, Some(_)) => EditKind::Modify,
            (_, None) => EditKind::Write,
        };
        let (place, before) =
            (checkouts.locate(file.clone()), move || before.clone().map_or(Side::Absent, Side::Bytes));
        event.edits.push(Edit::observed(place, kind, before, move || Side::at(&file)));
    }
}

fn add_effects(event: &mut Event, script: &shell::Script, checkouts: &mut Checkouts) {
    event.reads.extend(script.reads.iter().map(|path| checkouts.locate(path.clone())));
    let mut steps = steps_by_file(script);
    for write in &script.writes {
        let kind = match write.kind {
            shell::WriteKind::Write => EditKind::Write,
            shell::WriteKind::Modify => EditKind::Modify,
            shell::WriteKind::Delete => EditKind::Delete,
        };
        let has_run = event.name == hook::AFTER_TOOL && kind == EditKind::Write;
        let path = has_run.then(|| renamed_directory(script, &write.path)).flatten().unwrap_or(&write.path);
        let place = checkouts.locate(path.to_owned());
        let steps = steps.remove(&*write.path).flatten().unwrap_or_default();
        event.edits.push(Edit::new(place, kind, Claim { added: write.added.clone(), steps, ..Claim::default() }));
    }
    for patcher in script.commands.iter().filter(|c| matches!(&*c.program, "apply_patch" | "applypatch")) {
        let text = patcher.stdin.as_deref().or(patcher.args.first().map(String::as_str));
        patch::add_to(event, text.unwrap_or_default(), &patcher.cwd, checkouts);
    }
}

/// What a line does to each file, or `None` where some of that cannot be told.
fn steps_by_file(script: &shell::Script) -> HashMap<&Path, Option<Vec<Step>>> {
    let mut by_file = HashMap::new();
    for command in &script.commands {
        // The lines that a diff adds go anywhere in the file.
        let appends = command.program != "patch" && command.git.is_none();
        for write in &command.writes {
            let steps = by_file.entry(&*write.path).or_insert(Some(Vec::new()));
            match (write.kind, write.added.clone()) {
                (shell::WriteKind::Write, Some(text)) => *steps = Some(vec![Step::Whole(text)]),
                (shell::WriteKind::Modify, Some(text)) if appends => {
                    steps.iter_mut().for_each(|steps| steps.push(Step::Append(text.clone())));
                }
                _ => *steps = None,
            }
        }
    }
    by_file
}

/// Once `mv a b` has renamed a directory, the line reads as if it had put `a` inside `b`. This gives `b` for `b/a`.
fn renamed_directory<'a>(script: &shell::Script, written: &'a Path) -> Option<&'a Path> {
    let made_it = |command: &shell::Command| {
        let program = command.git.as_ref().map_or(&command.program, |git| &git.subcommand);
        let source = command.args.iter().rev().nth(1).and_then(|source| Path::new(source).file_name());
        matches!(program.as_str(), "mv" | "cp")
            && source == written.file_name()
            && command.writes.iter().any(|write| write.path == written)
    };
    written.parent().filter(|parent| script.commands.iter().any(made_it) && !written.exists() && parent.exists())
}
