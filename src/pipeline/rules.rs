//! The `Change` event, which no host sends: each change comes to the rules once, as early as its text is known.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::Pipeline;
use crate::{
    api::refusal::{HELD, Hold, LATEST_HOLD, Refusal},
    engine::{Report, Run},
    git::checkout::Checkouts,
    hook::{self, Decision, Disk, Edit, EditKind, Event, Gone, Merged, Side, Stage, following_moves},
    project::{HOOKS_DIR, state::State},
    snapshot::{self, Hash, Store, hash},
};

/// For each of the latest calls, what the rules were shown before it ran.
const FORESEEN: &str = "engine:foreseen";
const MOST_OPEN_CALLS: usize = 32;
/// The held files that the user has been told of. They hold no stop until they change again.
const RESTING: &str = "engine:resting";
/// The holds that stood when the work was stashed.
const STASHED: &str = "engine:stashed";
const MENTION: &str =
    "mewkit: type `##allow` to keep that change. Otherwise it holds a stop when its file changes again.";

type Calls = Vec<(String, BTreeMap<PathBuf, Foreseen>)>;
type Resting = BTreeSet<PathBuf>;
type Held = BTreeMap<String, BTreeMap<PathBuf, Earlier>>;

#[derive(Serialize, Deserialize)]
enum Foreseen {
    Gone,
    Content(Hash),
    /// Only the new lines, which could not be placed in the file.
    Added(Hash),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Earlier {
    Absent,
    Unknown,
    /// In the snapshots.
    Saved(Hash),
    /// Where there are none, as in a handler's test.
    Text(String),
}

impl Pipeline {
    /// Adds to `run` what the rules say of the changes in `event`, as the other handlers have left it.
    pub(super) fn apply_rules(&mut self, event: &Arc<Event>, run: &mut Run) {
        let concerns_rules =
            !event.edits.is_empty() || event.name == hook::STOP || stash_actions(event).next().is_some();
        if !concerns_rules || !self.engine.has_handlers_on(hook::CHANGE) {
            return;
        }
        let event = run.revised.clone().unwrap_or_else(|| event.clone());
        let state = self.world.state(&self.project, self.lane, Some(event.session()));
        match event.name.as_str() {
            hook::BEFORE_TOOL => self.before(&event, &state, run),
            hook::AFTER_TOOL | hook::PROMPT => self.after(&event, &state, run),
            hook::STOP => {
                let mut late = Run::default();
                self.after(&event, &state, &mut late);
                // A rule that has just blocked says so again below.
                late.reports.retain(|report| !blocks(report));
                run.absorb(late);
                self.ask_again(&event, &state, run);
            }
            _ => {}
        }
    }

    fn before(&mut self, event: &Event, state: &State, run: &mut Run) {
        let disk = self.disk(Disk::Before);
        let foresee = |edit: &Edit| match edit.kind {
            EditKind::Delete => Some(Foreseen::Gone),
            _ => {
                let texts = edit.texts(disk);
                let added = hash(texts.added.as_ref()?);
                Some(texts.content.as_deref().map(hash).map_or(Foreseen::Added(added), Foreseen::Content))
            }
        };
        let (edits, seen): (Vec<_>, BTreeMap<_, _>) =
            event.edits.iter().filter_map(|it| Some((it.clone(), (it.place.file.clone(), foresee(it)?)))).unzip();
        if !edits.is_empty() {
            self.amend(state, FORESEEN, |calls: &mut Calls| {
                calls.insert(0, (event.call_id(), seen));
                calls.truncate(MOST_OPEN_CALLS);
            });
        }
        let edits = self.without_reverts(edits, state, disk);
        run.absorb(self.deliver(event, Stage::Before, edits, None));
    }

    fn after(&mut self, event: &Event, state: &State, run: &mut Run) {
        let (disk, mut seen) = (self.disk(Disk::After), BTreeMap::new());
        if event.tool.is_some() {
            self.amend(state, FORESEEN, |calls: &mut Calls| {
                let call = calls.iter().position(|(id, _)| *id == event.call_id());
                seen = call.map(|index| calls.remove(index).1).unwrap_or_default();
            });
        }
        if !read::<Resting>(&state.get(RESTING)).is_empty() {
            self.amend(state, RESTING, |resting: &mut Resting| {
                event.edits.iter().for_each(|it| _ = resting.remove(&it.place.file))
            });
        }
        self.stash_holds(event, state);
        self.move_holds(&event.edits, state, disk);
        let edits = self.without_reverts(following_moves(&event.edits, disk), state, disk);
        let (whole, unseen): (Vec<_>, Vec<_>) =
            edits.iter().filter_map(|edit| Some((edit.clone(), unseen_part(event, edit, &seen, disk)?))).unzip();
        let mut judged = self.deliver(event, Stage::After, unseen, None);
        let mut blocked = BTreeMap::new();
        for report in judged.reports.iter().filter(|report| blocks(report) && !self.world.is_replay) {
            let change = Event { stage: Some(Stage::After), edits: whole.clone(), ..event.clone() };
            let shown = self.engine.edits_for(&report.name, &change);
            let files = Vec::from_iter(shown.iter().map(|edit| (edit.place.file.clone(), self.earlier(edit))));
            blocked.insert(report.name.clone(), files.iter().map(|(file, _)| file.clone()).collect());
            self.amend(state, HELD, |held: &mut Held| {
                let known = held.entry(report.name.clone()).or_default();
                *known = files.into_iter().chain(std::mem::take(known)).collect();
            });
        }
        if !blocked.is_empty() && event.name != hook::PROMPT {
            self.note_hold(state, blocked);
        }
        // The person's prompt is not what broke the rule.
        for verdict in judged.reports.iter_mut().map(|it| &mut it.verdict).filter(|_| event.name == hook::PROMPT) {
            verdict.context = verdict.block.take().or(verdict.ask.take()).or(verdict.context.take());
        }
        run.absorb(judged);
    }

    /// A file that breaks a rule still does under another name.
    fn move_holds(&self, edits: &[Edit], state: &State, disk: Disk) {
        let held = read::<Held>(&state.get(HELD));
        let is_held = |edit: &&Edit| held.values().any(|files| files.contains_key(&edit.place.file));
        let gone = Gone::among(edits.iter().filter(is_held), disk);
        let moves = Vec::from_iter(edits.iter().filter_map(|it| Some((&gone.source_of(it)?.1.file, &it.place.file))));
        if !moves.is_empty() {
            self.amend(state, HELD, |held: &mut Held| {
                for files in held.values_mut() {
                    let moved = moves.iter().filter_map(|(old, new)| Some(((*new).clone(), files.get(*old)?.clone())));
                    let moved = Vec::from_iter(moved);
                    moves.iter().for_each(|(old, _)| _ = files.remove(*old));
                    files.extend(moved);
                }
            });
        }
    }

    /// What a stash brings back is no edit, so holds go into it and come out with it.
    fn stash_holds(&self, event: &Event, state: &State) {
        let copy = |from, to| {
            let copied = read::<Held>(&state.get(from));
            self.amend(state, to, |held: &mut Held| {
                copied.into_iter().for_each(|(rule, files)| held.entry(rule).or_default().extend(files));
            });
        };
        for action in stash_actions(event) {
            match action {
                "pop" | "apply" | "branch" => {
                    copy(STASHED, HELD);
                    self.amend(state, STASHED, Held::clear);
                }
                "list" | "show" | "drop" | "clear" => {}
                _ => copy(HELD, STASHED),
            }
        }
    }

    /// Shows each rule that blocked the diff from before that change to now, and lets go of those that are content.
    fn ask_again(&mut self, event: &Event, state: &State, run: &mut Run) {
        let root = self.project.root.clone();
        let mut checkouts = Checkouts::of(&root);
        let (resting, mut blocked) = (read::<Resting>(&state.get(RESTING)), BTreeMap::new());
        for (rule, mut files) in read::<Held>(&state.get(HELD)) {
            files.retain(|file, _| !resting.contains(file));
            let asked = Vec::from_iter(files.keys().cloned());
            let edits = files.into_iter().filter_map(|(file, earlier)| {
                let (place, now) = (checkouts.locate(file.clone()), Side::at(&file));
                let kind = match (&earlier, &now) {
                    _ if earlier.is(&now) => return None,
                    (_, Side::Absent) => EditKind::Delete,
                    (Earlier::Absent, _) => EditKind::Write,
                    _ => EditKind::Modify,
                };
                let before = self.side(earlier, place.checkout.as_deref());
                Some(Edit::between(place, kind, before, now))
            });
            let edits = edits.collect();
            let judged = self.deliver(event, Stage::After, edits, Some(&rule));
            if judged.reports.iter().any(blocks) {
                blocked.insert(rule, asked);
            } else {
                self.amend(state, HELD, |held: &mut Held| {
                    held.entry(rule).or_default().retain(|file, _| !asked.contains(file));
                    held.retain(|_, files| !files.is_empty());
                });
            }
            run.absorb(judged);
        }
        if !blocked.is_empty() || Hold::latest(state).is_some() {
            self.note_hold(state, blocked);
        }
    }

    /// Notes for `##allow` which files each rule has just blocked, or that none has.
    fn note_hold(&self, state: &State, files: BTreeMap<String, Vec<PathBuf>>) {
        let hold = (!files.is_empty()).then(|| Hold { time: Timestamp::now().as_microsecond(), files });
        self.amend(state, LATEST_HOLD, |latest| *latest = hold);
    }

    /// Once a stop has gone through in spite of a hold, it is the user's to decide on.
    pub(super) fn rest_holds(&self, event: &Event, verdict: &mut Merged) {
        let state = self.world.state(&self.project, self.lane, Some(event.session()));
        let Some(hold) = Hold::latest(&state) else { return };
        self.amend(&state, RESTING, |resting: &mut Resting| resting.extend(hold.files.into_values().flatten()));
        verdict.notices.extend(Refusal::can_be_lifted(&self.project).then(|| MENTION.to_owned()));
    }

    pub(super) fn deliver(&mut self, event: &Event, stage: Stage, mut edits: Vec<Edit>, only: Option<&str>) -> Run {
        edits.retain(is_judged);
        if edits.is_empty() {
            return Run::default();
        }
        let (name, stage, addressee) = (hook::CHANGE.to_owned(), Some(stage), only.map(str::to_owned));
        let event = Event { name, stage, addressee, edits, reads: Vec::new(), ..event.clone() };
        self.engine.run(&Arc::new(event), |_, _| Err("a change cannot be rewritten".to_owned()))
    }

    /// To put a file back as it was is the way out of a block, so no rule may refuse that.
    fn without_reverts(&self, mut edits: Vec<Edit>, state: &State, disk: Disk) -> Vec<Edit> {
        let held = read::<Held>(&state.get(HELD));
        edits.retain(|edit| {
            let now = || match edit.kind {
                EditKind::Delete => Side::Absent,
                _ => edit.texts(disk).content.clone().map_or(Side::Unknown, Side::Bytes),
            };
            !held.values().filter_map(|files| files.get(&edit.place.file)).any(|earlier| earlier.is(&now()))
        });
        edits
    }

    fn earlier(&self, edit: &Edit) -> Earlier {
        let texts = edit.texts(Disk::After);
        match &texts.original {
            Some(text) if self.world.snapshots.is_some() => Earlier::Saved(hash(text)),
            Some(text) => Earlier::Text(String::from_utf8_lossy(text).into_owned()),
            None if edit.kind == EditKind::Write => Earlier::Absent,
            None => Earlier::Unknown,
        }
    }

    fn side(&self, earlier: Earlier, checkout: Option<&Path>) -> Side {
        let saved = |hash| {
            let store = Store::existing(&self.project, checkout?, self.world.snapshots?).ok()??;
            let kind = snapshot::Kind::File;
            store.content(&snapshot::State { kind, mode: 0, size: 0, hash, unsaved: None, birth: None }).ok()
        };
        match earlier {
            Earlier::Absent => Side::Absent,
            Earlier::Unknown => Side::Unknown,
            Earlier::Saved(hash) => saved(hash).map_or(Side::Unknown, Side::Bytes),
            Earlier::Text(text) => Side::Bytes(text.into()),
        }
    }

    fn disk(&self, live: Disk) -> Disk {
        if self.world.is_replay { Disk::Neither } else { live }
    }

    /// If this fails, a change comes twice or a stop is not held.
    fn amend<T: Default + Serialize + DeserializeOwned>(&self, state: &State, key: &str, change: impl FnOnce(&mut T)) {
        let _ = state.update(&self.project, key, |old| {
            let mut value = read(old);
            change(&mut value);
            serde_json::to_value(value).unwrap_or_else(|_| old.clone())
        });
    }
}

impl Earlier {
    fn is(&self, now: &Side) -> bool {
        match (self, now) {
            (Earlier::Absent, Side::Absent) => true,
            (Earlier::Saved(earlier), Side::Bytes(now)) => *earlier == hash(now),
            (Earlier::Text(earlier), Side::Bytes(now)) => earlier.as_bytes() == now,
            _ => false,
        }
    }
}

/// What a call did to a file beyond what the rules were shown before it.
fn unseen_part(event: &Event, edit: &Edit, seen: &BTreeMap<PathBuf, Foreseen>, disk: Disk) -> Option<Edit> {
    let is = |text: &Option<Vec<u8>>, expected: &Hash| text.as_deref().is_none_or(|text| hash(text) == *expected);
    if edit.kind == EditKind::Delete {
        let was_shown = edit.place.file.ancestors().any(|path| matches!(seen.get(path), Some(Foreseen::Gone)));
        return (!was_shown).then(|| edit.clone());
    }
    match seen.get(&edit.place.file) {
        // Beside the lines that were shown, a move brings others.
        Some(Foreseen::Added(_)) if edit.claim.moved_from.is_some() => Some(edit.clone()),
        Some(Foreseen::Added(added)) if event.command.is_none() || is(&edit.texts(disk).added, added) => None,
        Some(Foreseen::Content(content)) if is(&edit.texts(disk).content, content) => None,
        Some(Foreseen::Content(content)) => {
            let shown = edit.as_claimed(disk).filter(|text| hash(text) == *content);
            Some(shown.map_or_else(|| edit.clone(), |text| edit.starting_from(text, disk)))
        }
        _ => Some(edit.clone()),
    }
}

/// The word after each `git stash` of a call.
fn stash_actions(event: &Event) -> impl Iterator<Item = &str> {
    let commands = event.script.iter().flat_map(|script| &script.commands);
    let stashes = commands.filter_map(|it| it.git.as_ref()).filter(|git| git.subcommand == "stash");
    stashes.map(|git| git.operands.first().map_or("push", String::as_str))
}

/// A rule spells out what it forbids, and so does its test.
pub(super) fn is_judged(edit: &Edit) -> bool {
    !(Path::new(&edit.place.path).starts_with(HOOKS_DIR) && edit.place.path.ends_with(".lua"))
}

fn blocks(report: &Report) -> bool {
    report.verdict.decision().is_some_and(|(decision, _)| decision == Decision::Block)
}

fn read<T: Default + DeserializeOwned>(value: &Value) -> T {
    T::deserialize(value).unwrap_or_default()
}
