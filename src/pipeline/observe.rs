//! Takes the snapshots around a call, and puts what really changed in the place of what was predicted.
//!
//! The guard lane opens a call's step. Whichever lane comes first afterwards closes it, and both read it.

use std::{
    collections::{BTreeSet, HashMap},
    env,
    fs::File,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::json;

use crate::{
    api::World,
    git::{
        checkout::{Checkouts, Located},
        gitignore,
    },
    hook::{self, Decision, Edit, EditKind, Event, Lane, Merged, Side},
    project::Project,
    scrub::{Scrubber, known::FileKind},
    snapshot::{self, Call, Change, Key, Kind, Plan, State, Store, Why},
    system::{detach, entry},
    text,
};

const TOLD_OF_FAILURE: &str = "engine:snapshot-failed";
const MOST_EDITS: usize = 2_000;
/// So much earlier text is read at once. The rest waits until a script asks for it.
const EAGER_BYTES: u64 = 256 << 10;
/// A tool of a server that has one of these in its name is taken to change nothing.
const READING_WORDS: [&str; 10] =
    ["get", "list", "read", "search", "find", "query", "fetch", "view", "show", "describe"];

/// What each of `files` is, by the privacy guard's own rules.
pub fn secrets(project: &Project, files: &[PathBuf]) -> Result<Vec<FileKind>> {
    super::redact::kinds_of(project, files.iter().map(|file| crate::system::paths::slashed(file)).collect())
}

pub(super) struct Observer {
    project: Arc<Project>,
    world: Arc<World>,
    lane: Lane,
    began: Timestamp,
    steps: Vec<StampedStep>,
    /// It holds a closed step, which can be written while the scripts run.
    uncommitted: Option<Store>,
    notices: Vec<String>,
}

/// A checkout, a step in it, and the stamp of each file that the step edited.
type StampedStep = (PathBuf, i64, Vec<(Key, Option<u64>)>);

impl Observer {
    /// Before the scripts run.
    pub fn begin(project: &Arc<Project>, world: &Arc<World>, lane: Lane, event: &mut Event) -> Observer {
        let (project, world, began) = (project.clone(), world.clone(), Timestamp::now());
        let (steps, notices) = Default::default();
        let mut observer = Observer { project, world, lane, began, steps, uncommitted: None, notices };
        let work = match event.name.as_str() {
            _ if observer.world.snapshots.is_none() || event.session() == hook::PROBE_SESSION => return observer,
            hook::BEFORE_TOOL if lane == Lane::Guard && may_write(event) => Observer::before_call,
            hook::AFTER_TOOL if may_write(event) => Observer::after_call,
            hook::SESSION_START if event.source.as_deref() != Some("compact") => Observer::between_turns,
            hook::PROMPT | hook::STOP => Observer::between_turns,
            _ => return observer,
        };
        for root in observer.checkouts(event) {
            observer.commit(event);
            // A checkout that can have no store has not failed.
            if observer.project.settings.is_on("features.undo")
                && let Err(error) = work(&mut observer, &root, event)
                && let Ok(directory) = Store::place(&observer.project, &root)
            {
                observer.fail(&directory, event, &error);
            }
        }
        observer
    }

    /// While they run. One that opens the store waits for this.
    pub fn commit(&mut self, event: &Event) {
        let Some(mut store) = self.uncommitted.take() else { return };
        let (committed, directory) = (store.commit(), store.directory.clone());
        drop(store);
        committed.unwrap_or_else(|error| self.fail(&directory, event, &error));
    }

    /// After them: a refused call has no step, and what a handler formatted is the call's.
    pub fn end(mut self, event: &Event, verdict: &mut Merged) {
        let is_refused = matches!(verdict.decision, Some(Decision::Block | Decision::Halt));
        if event.name == hook::BEFORE_TOOL && is_refused && self.world.snapshots.is_some() && may_write(event) {
            for store in self.checkouts(event).iter().filter_map(|root| self.existing(root).ok()?) {
                let _ = store.cancel(event.session(), &event.call_id());
            }
        }
        for (root, step, files) in std::mem::take(&mut self.steps) {
            let rewritten = files.into_iter().filter(|(key, before)| stamp(&root, key) != *before);
            let rewritten: Vec<Key> = rewritten.map(|(key, _)| key).collect();
            // If this fails, the next scan finds them.
            if let Some(Ok(Some(mut store))) = (!rewritten.is_empty()).then(|| self.existing(&root)) {
                let _ = store.reread(step, &rewritten);
            }
        }
        verdict.notices.append(&mut self.notices);
    }

    fn existing(&self, root: &Path) -> Result<Option<Store>> {
        Store::existing(&self.project, root, secrets)
    }

    fn viewer(&self) -> snapshot::Viewer {
        if self.lane == Lane::Guard { 1 } else { 2 }
    }

    /// Those that a call works in, or between turns all that the session has worked in.
    fn checkouts(&self, event: &Event) -> BTreeSet<PathBuf> {
        let known = || self.world.checkouts(&self.project, event.session());
        if event.tool.is_none() {
            return known();
        }
        let mut checkouts = Checkouts::of(&self.project.root);
        let mut roots: BTreeSet<_> = event.edits.iter().filter_map(|edit| edit.place.checkout.clone()).collect();
        let commands = event.script.iter().flat_map(|script| &script.commands);
        roots.extend(commands.filter_map(|it| checkouts.around(it.git.as_ref().map_or(&it.cwd, |git| &git.cwd))));
        // A failed edit tool predicts nothing, and a command may reach the project from anywhere.
        if roots.is_empty() && (event.command.is_some() || event.edits.is_empty()) {
            roots.insert(event.root.clone());
        }
        let mut others = roots.iter().filter(|root| **root != self.project.root);
        if self.lane == Lane::Guard && others.any(|root| !known().contains(root)) {
            let state = self.world.state(&self.project, Lane::Guard, Some(event.session()));
            let _ = state.update(&self.project, World::CHECKOUTS, |old| {
                let old: BTreeSet<PathBuf> = serde_json::from_value(old.clone()).unwrap_or_default();
                json!(Vec::from_iter(old.union(&roots)))
            });
        }
        roots
    }

    fn before_call(&mut self, root: &Path, event: &mut Event) -> Result<()> {
        let mut plan = event.script.as_ref().map_or_else(Plan::default, |script| Plan::for_command(root, script));
        plan.is_broad |= event.edits.is_empty();
        plan.is_background |= event.input()["run_in_background"] == true || event.input()["is_background"] == true;
        for file in event.edits.iter().map(|edit| &edit.place.file).filter(|file| !file.is_dir()) {
            // A write goes through a link.
            let target = file.is_symlink().then(|| crate::system::paths::resolve(file));
            plan.named.extend([file].into_iter().chain(&target).filter_map(|file| Store::key_in(root, file)));
        }
        plan.named.sort();
        plan.named.dedup();
        let label = event.target().or_else(|| Some(event.tool.as_ref()?.name.clone())).unwrap_or_default();
        let call = Call { session: Some(event.session().into()), id: event.call_id(), label, plan, ..Call::default() };
        let mut store = Store::open(&self.project, root, secrets)?;
        store.begin(&call)?;
        if call.plan.destroys {
            store.sync()?;
        }
        self.go_on_copying(store, root, false)
    }

    fn after_call(&mut self, root: &Path, event: &mut Event) -> Result<()> {
        let Some(mut store) = self.existing(root)? else { return Ok(()) };
        let Some((step, is_open)) = store.step_of(event.session(), &event.call_id(), self.viewer())? else {
            return Ok(());
        };
        let changes = store.tentatively(|store| {
            is_open.then(|| store.finish(step)).transpose()?;
            store.show_step(step, self.viewer())
        })?;
        if self.lane == Lane::Run {
            let stamps = changes.iter().take(MOST_EDITS).map(|it| (it.path.clone(), stamp(root, &it.path)));
            self.steps.push((root.to_owned(), step, stamps.collect()));
        } else {
            self.tell(&store, step, &changes, Some(root).filter(|root| *root != event.root))?;
        }
        self.put_edits(&store, root, changes, event)?;
        self.uncommitted = Some(store);
        Ok(())
    }

    /// At the start of a session, a prompt or a stop.
    fn between_turns(&mut self, root: &Path, event: &mut Event) -> Result<()> {
        let is_guard = self.lane == Lane::Guard;
        let title = event.prompt.as_deref().filter(|_| is_guard).map(|prompt| self.title_of(prompt));
        if !root.exists() {
            // A worktree may be added there again, and its turns must not run together.
            if let Some(title) = title
                && let Some(store) = self.existing(root)?
            {
                store.start_turn(event.session(), &title)?;
            }
            return Ok(());
        }
        let opened = if is_guard { Some(Store::open(&self.project, root, secrets)?) } else { self.existing(root)? };
        let Some(mut store) = opened else { return Ok(()) };
        let (session, is_start) = (event.session(), event.name == hook::SESSION_START);
        // A host sends texts of its own as prompts, and subagents may outlast a stop.
        let ends_calls = event.background_agents == 0 && (event.name != hook::PROMPT || event.prompt.is_some());
        let changes = store.atomically(|store| {
            store.rest(session, self.began, ends_calls && event.agent_id.is_none())?;
            title.map(|title| store.start_turn(session, &title)).transpose()?;
            if is_start { Ok(Vec::new()) } else { store.show_rest(session, self.viewer()) }
        })?;
        self.put_edits(&store, root, changes, event)?;
        if is_guard { self.go_on_copying(store, root, true) } else { Ok(()) }
    }

    /// The start of a prompt, with no secret in it. Nothing, if that cannot be made sure of.
    fn title_of(&self, prompt: &str) -> String {
        let scrubber = Scrubber::lenient(&self.project.settings.list("scrub.patterns")).0;
        let hidden = self.world.known(&self.project).map(|known| known.hide(text::prefix(prompt, 4096)));
        text::one_line(&scrubber.scrub(&hidden.unwrap_or_default()), 120)
    }

    fn go_on_copying(&self, store: Store, root: &Path, even_again: bool) -> Result<()> {
        let lock = store.directory.join("copying");
        if store.is_behind() && (even_again || !lock.exists()) {
            drop(store);
            let mut command = Command::new(env::current_exe()?);
            command.arg("first-copy").arg(root).current_dir(&self.project.root);
            command.args((!self.project.is_trusted()).then_some("--untrusted"));
            detach::once(command, &lock).context("cannot start the first copy")?;
        }
        Ok(())
    }

    /// Replaces the predictions for one checkout, but for those of files that no scan looks at.
    fn put_edits(&self, store: &Store, root: &Path, mut changes: Vec<Change>, event: &mut Event) -> Result<()> {
        let mut predicted = HashMap::new();
        for edit in std::mem::take(&mut event.edits) {
            let Located { path, file, checkout } = &edit.place;
            let key = store.key(file).filter(|_| checkout.as_deref() == Some(root));
            let is_unseen = |key: &Key| {
                store.leaves_out(key).map_or(true, |it| it.unwrap_or_else(|| gitignore::is_ignored(root, path)))
            };
            let is_changed = |key: &Key| changes.binary_search_by(|change| change.path.cmp(key)).is_ok();
            match key {
                Some(key) if is_changed(&key) || !is_unseen(&key) => {
                    predicted.insert(key, edit);
                }
                _ => event.edits.push(edit),
            }
        }
        changes.sort_by_key(|change| change.before.is_none());
        changes.truncate(MOST_EDITS);
        changes.sort_by(|one, other| one.path.cmp(&other.path));
        let mut eager = EAGER_BYTES;
        for Change { path, before, after, .. } in changes {
            let [before, after] = [before, after].map(|state| state.filter(|state| !state.is_directory()));
            let claimed = predicted.remove(&path);
            let kind = match (&claimed, before, after) {
                (_, _, None) => EditKind::Delete,
                (Some(edit), ..) if event.command.is_none() && edit.kind != EditKind::Delete => edit.kind,
                (_, None, _) => EditKind::Write,
                _ => EditKind::Modify,
            };
            let file = root.join(entry::path_from(&path));
            let place = Located { path: snapshot::show(&path), file: file.clone(), checkout: Some(root.to_owned()) };
            let mut edit = Edit::observed(place, kind, self.loader(store, before, &mut eager), move || Side::at(&file));
            edit.claim = claimed.map(|claimed| claimed.claim).unwrap_or_default();
            event.edits.push(edit);
        }
        Ok(())
    }

    fn loader(&self, store: &Store, state: Option<State>, eager: &mut u64) -> impl Fn() -> Side + use<> {
        let saved = state.filter(|state| state.kind == Kind::File && state.unsaved.is_none());
        let at_hand = saved.filter(|state| state.size <= *eager).and_then(|state| store.content(&state).ok());
        *eager -= at_hand.as_ref().map_or(0, |bytes| bytes.len() as u64).min(*eager);
        let (project, root) = (self.project.clone(), store.root.clone());
        move || {
            let read = || saved.and_then(|state| Store::existing(&project, &root, secrets).ok()??.content(&state).ok());
            state.map_or(Side::Absent, |_| at_hand.clone().or_else(read).map_or(Side::Unknown, Side::Bytes))
        }
    }

    /// `other` is the store's checkout, unless that is the session's.
    fn tell(&mut self, store: &Store, step: i64, changes: &[Change], other: Option<&Path>) -> Result<()> {
        let lost = store.discarded_in(step)?;
        if !lost.is_empty() {
            let files = listed(&lost);
            let place =
                other.map(|root| format!(" in {}", text::printable(&root.to_string_lossy()))).unwrap_or_default();
            self.notices.push(format!(
                "mewkit: that command discarded uncommitted work in {files}. To bring it back, run \
                 `mewkit undo {step}`{place}."
            ));
        }
        // A log that grows is told of once, as it passes the limit.
        let has_outgrown = |change: &&Change| {
            let why = change.after.and_then(|after| after.unsaved);
            matches!(why, Some(Why::TooLarge | Why::TooMany | Why::StoreFull))
                && change.before.is_none_or(|before| before.unsaved.is_none())
        };
        let unsaved: Vec<Key> = changes.iter().filter(has_outgrown).map(|change| change.path.clone()).collect();
        if let Some(why) = changes.iter().find(has_outgrown).and_then(|change| change.after?.unsaved) {
            let (files, why) = (listed(&unsaved), why.name());
            self.notices.push(format!("mewkit: no snapshot holds {files} ({why}), so no undo brings that back."));
        }
        Ok(())
    }

    /// The call goes on. The next scan records a gap, and the user hears of it once a session.
    fn fail(&mut self, directory: &Path, event: &Event, error: &anyhow::Error) {
        let kept = Store::set_aside(directory, error);
        let is_first = File::create_new(directory.join(snapshot::GAP)).is_ok();
        let (state, mut is_news) = (self.world.state(&self.project, Lane::Guard, Some(event.session())), false);
        let noted = state.update(&self.project, TOLD_OF_FAILURE, |told| {
            is_news = told.is_null();
            true.into()
        });
        if noted.map_or(is_first, |_| is_news) {
            self.notices.push(match kept {
                Some(kept) => format!(
                    "mewkit: the snapshots were damaged, so earlier changes cannot be undone. They start afresh; \
                     the old file is {}.",
                    kept.display()
                ),
                None => format!(
                    "mewkit: no snapshot was taken, so changes may not be undoable: {error:#}. Run `mewkit doctor`."
                ),
            });
        }
    }
}

fn may_write(event: &Event) -> bool {
    let Some(tool) = &event.tool else { return false };
    let is_edit_tool = [&*tool.name].iter().chain(&tool.aliases).any(|name| matches!(*name, "Edit" | "Write"));
    let reads = || tool.name.to_lowercase().split(['_', '-']).any(|word| READING_WORDS.contains(&word));
    match &event.script {
        Some(script) => !event.edits.is_empty() || !snapshot::only_reads(script),
        None => is_edit_tool || !event.edits.is_empty() || (tool.name.starts_with("mcp_") && !reads()),
    }
}

fn stamp(root: &Path, key: &[u8]) -> Option<u64> {
    root.join(entry::path_from(key)).symlink_metadata().ok().map(|metadata| entry::stamp(&metadata))
}

fn listed(keys: &[Key]) -> String {
    const SHOWN: usize = 3;
    let name = |key: &Key| text::printable(&text::one_line(&snapshot::show(key), 80)).into_owned();
    let names = keys.iter().take(SHOWN).map(name).collect::<Vec<_>>().join(", ");
    if keys.len() > SHOWN { format!("{names} and {} more", keys.len() - SHOWN) } else { names }
}
