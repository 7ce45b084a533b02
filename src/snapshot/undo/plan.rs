//! Compares the changes to take back with what is on disk now. It writes nothing to the project.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    fmt,
};

use anyhow::Result;

use super::{Request, carry::Origins, choose::Choice, ledger::Ledger, name, put};
use crate::{
    snapshot::{Change, Key, Kind, State, Store, Why, join, net, split, upwards},
    system::entry,
};

#[derive(Default)]
pub struct Plan {
    pub choice: Choice,
    /// From what is on disk to what will be, sorted by path.
    pub moves: Vec<Change>,
    /// What is renamed, and to what.
    pub carried: BTreeMap<Key, Key>,
    pub kept: BTreeMap<Key, Reason>,
    /// Sentences on what no undo brings back.
    pub notes: Vec<String>,
    /// Directories that stay for as long as what is kept in them.
    pub(super) waiting: Vec<Key>,
    /// What would be carried, if nothing stood at its old path.
    pub(super) blocked: Vec<(Key, Key)>,
    pub(super) is_forced: bool,
}

/// Why a path is left as it is.
#[derive(Clone, PartialEq)]
pub enum Reason {
    ChangedSince,
    Shared,
    MovedIn,
    NoCopy(Why),
    Failed(String),
}

/// The names in each directory, spelt as they are stored: a system that ignores case would also answer to others.
#[derive(Default)]
pub(super) struct Names(HashMap<Key, BTreeSet<Vec<u8>>>);

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Reason::ChangedSince => out.write_str("it was changed since"),
            Reason::Shared => out.write_str("others also changed it, or may have"),
            Reason::MovedIn => out.write_str("it was moved here from where no snapshot reaches"),
            Reason::NoCopy(Why::Secret) => out.write_str("there is no copy of a secret file, without undo.secretFiles"),
            Reason::NoCopy(why) => write!(out, "there is no copy: {}", why.name()),
            Reason::Failed(cause) => out.write_str(cause),
        }
    }
}

impl Plan {
    /// Whether both would write the same.
    pub fn agrees_with(&self, other: &Plan) -> bool {
        let same = |(a, b): (&Change, &Change)| (&a.path, a.before, a.after) == (&b.path, b.before, b.after);
        self.choice.id == other.choice.id
            && self.carried == other.carried
            && self.moves.len() == other.moves.len()
            && self.moves.iter().zip(&other.moves).all(same)
    }

    /// The paths that are worth naming among those that it writes.
    pub fn changed(&self) -> impl Iterator<Item = &Key> {
        super::notable(&self.moves).map(|change| &change.path).chain(self.carried.values())
    }

    /// The command that would also take what others changed.
    pub fn forcing(&self, request: &Request) -> Option<String> {
        let paths = if request.paths.is_empty() { "" } else { " -- PATH..." };
        let helps =
            self.kept.values().any(|reason| matches!(reason, Reason::ChangedSince | Reason::Shared | Reason::MovedIn));
        helps.then(|| format!("mewkit {} {} --force{paths}", request.verb(), self.choice.id))
    }
}

impl Names {
    /// Empty unless `directory` and all above it are real directories.
    pub fn of(&mut self, store: &Store, directory: &[u8]) -> &BTreeSet<Vec<u8>> {
        self.0.entry(directory.to_vec()).or_insert_with(|| {
            let found = put::is_directory(store, directory).then(|| store.file(directory).read_dir().ok()).flatten();
            let names = found.into_iter().flatten().flatten().map(|it| entry::name_bytes(&it.file_name()).to_vec());
            names.filter(|name| name != put::TEMPORARY.as_bytes()).collect()
        })
    }

    pub fn has(&mut self, store: &Store, key: &[u8]) -> bool {
        self.of(store, split(key).0).contains(split(key).1)
    }
}

impl Store {
    /// Fails when there is nothing to reverse.
    pub fn plan_undo(&mut self, request: &Request) -> Result<Plan> {
        self.catch_up()?;
        let ledger = self.ledger()?;
        let (choice, mut names) = (self.choose(request, &ledger)?, Names::default());
        self.save_what_is_there(&choice.changes, &mut names)?;

        let reversals = ledger.0.iter().filter(|(step, _)| choice.sources.contains(step));
        let undone = reversals.clone().flat_map(|(_, it)| &it.sources).map(|step| self.changes_of_step(*step));
        let undone = net(undone.collect::<Result<Vec<_>>>()?.concat());
        let mut origins = Origins::among(self, &choice.changes, &undone);
        origins.brought = reversals.map(|(_, it)| it.carried.clone()).next();
        let moved_in = self.moved_in(&choice.changes)?;
        loop {
            let mut plan =
                self.compare_with_disk(request, &ledger, &choice.changes, &origins, &moved_in, &mut names)?;
            if !origins.learn_from(&plan) {
                let stays = |(from, to): &(Key, Key)| format!("{} stays, since {} is taken.", name(from), name(to));
                plan.notes.extend(plan.blocked.iter().map(stays));
                return Ok(Plan { choice, ..plan });
            }
        }
    }

    fn compare_with_disk(
        &self,
        request: &Request,
        ledger: &Ledger,
        changes: &[Change],
        origins: &Origins,
        moved_in: &HashSet<Key>,
        names: &mut Names,
    ) -> Result<Plan> {
        let (mut plan, mut moves) = (Plan { is_forced: request.force, ..Plan::default() }, BTreeMap::new());
        let (mut listed, mut histories) = (HashMap::new(), Vec::new());
        // What is inside a directory comes first, since that decides whether the directory can go.
        for change in changes.iter().rev() {
            let (path, goal) = (&change.path, change.before);
            let now = if names.has(self, path) { Some(self.state_on_disk(path, &mut listed)?) } else { None };
            let is_directory = |state: Option<State>| state.is_some_and(|state| state.is_directory());
            // A killed run may have removed the old entry, or made a directory, and got no further.
            let is_half_done = ledger.unfinished().is_some_and(|(_, killed)| killed.done.contains(path))
                && now.is_none_or(|now| now.is_directory());
            let is_as_left = now == change.after || (now.is_some() && self.holds(path, change.after.as_ref()));
            let lacks_copy = [goal, now].into_iter().flatten().find_map(|it| it.unsaved.filter(|_| !it.is_directory()));
            let is_harmless = now.is_none() && is_directory(goal);
            let may_be_shared = change.shared && !(request.force || request.shared);
            if (is_as_left || request.force) && is_directory(now) && !may_be_shared {
                origins.carry_back(self, change, &moves, names, &mut plan);
            }
            let holds_more = |names: &mut Names| {
                let goes =
                    |it: Key| plan.carried.contains_key(&it) || moves.get(&it).is_some_and(|it| it.after.is_none());
                !names.of(self, path).iter().map(|name| join(path, name)).all(goes)
            };
            let objection = match goal {
                // Nothing is written for a directory in another's place, but a redo must know of it.
                _ if now == goal && now == change.after && !may_be_shared => None,
                _ if now == goal => continue,
                Some(State { unsaved: Some(Why::History), .. }) => {
                    histories.push(path);
                    continue;
                }
                // Once an ignored file is no longer followed, only the change knows why it was left out.
                _ if let (Some(Why::NotYet), Some(why)) = (lacks_copy, change.after.and_then(|it| it.unsaved)) => {
                    Some(Reason::NoCopy(why))
                }
                _ if lacks_copy.is_some() => lacks_copy.map(Reason::NoCopy),
                None if is_directory(now) && is_directory(change.after) && holds_more(names) => {
                    plan.waiting.extend(below(&plan.kept, path).next().map(|_| path.clone()));
                    continue;
                }
                _ if !(request.force || is_as_left || is_half_done) => Some(Reason::ChangedSince),
                // After a redo, a hard link is a copy and no longer shows that the file is elsewhere too.
                _ if moved_in.contains(path) && !(request.force || ledger.was_harmless(change)) => {
                    Some(Reason::MovedIn)
                }
                _ if may_be_shared && !is_harmless => Some(Reason::Shared),
                _ if let Some(home) = origins.stranded.get(path).filter(|_| !request.force) => {
                    Some(Reason::Failed(format!("it cannot go back to {}", name(home))))
                }
                _ if is_directory(now) && !is_directory(goal) && holds_more(names) => {
                    Some(Reason::Failed("it is a directory that holds other files".to_owned()))
                }
                Some(goal) if !goal.is_directory() => {
                    self.content(&goal).err().map(|it| Reason::Failed(it.to_string()))
                }
                _ => None,
            };
            if let Some(reason) = objection {
                plan.kept.insert(path.clone(), reason);
                continue;
            }
            if let Some(why) = goal.filter(|_| is_harmless).and_then(|goal| goal.unsaved) {
                plan.notes.push(format!("Not all that {} held was saved ({}).", name(path), why.name()));
            }
            // A redo knows a moved directory by the birth that it had in the turn.
            let now = if is_directory(now) && now == change.after { change.after } else { now };
            moves.insert(
                path.clone(),
                Change { before: now, after: goal, shared: false, is_edit: false, ..change.clone() },
            );
        }
        origins.settle(self, &mut plan);
        // A repository that was moved twice is also missed where it stood in between.
        let had_place = |path: &[u8]| moves.contains_key(split(path).0) || put::is_directory(self, split(path).0);
        histories.retain(|path| had_place(path) && !plan.carried.values().any(|to| to == *path));
        let lost = |path: &Key| format!("{} is not saved, so its history does not come back.", name(path));
        plan.notes.extend(histories.into_iter().map(lost));
        self.make_way(&mut moves, &mut plan.kept, names);
        Ok(Plan { moves: moves.into_values().collect(), ..plan })
    }

    /// Copies the files that may be overwritten, ignored ones too. What was left out for a reason stays out.
    fn save_what_is_there(&mut self, changes: &[Change], names: &mut Names) -> Result<()> {
        let may_be_copied =
            |change: &&Change| matches!(change.after.and_then(|it| it.unsaved), None | Some(Why::NotYet));
        let paths = changes.iter().filter(may_be_copied).map(|change| change.path.clone());
        let files: Vec<Key> = paths.filter(|path| names.has(self, path) && !put::is_directory(self, path)).collect();
        self.atomically(|store| store.scan(false, &files, None, true))
    }

    /// Of something that is there. `listed` keeps the rows of the listing that have been read.
    fn state_on_disk(
        &self,
        key: &[u8],
        listed: &mut HashMap<Key, crate::snapshot::listing::Directory>,
    ) -> Result<State> {
        let unread = self.file(key).symlink_metadata().ok().as_ref().and_then(State::unread);
        let (directory, name) = split(key);
        if !listed.contains_key(directory) {
            listed.insert(directory.to_vec(), self.listed(directory)?);
        }
        let saved = listed[directory].entries.get(name).and_then(|entry| entry.state);
        Ok(match unread {
            Some(unread) if unread.is_directory() => unread,
            Some(unread) => saved.filter(|saved| !saved.is_directory()).unwrap_or(unread),
            None => State { kind: Kind::File, unsaved: Some(Why::Unreadable), ..State::DIRECTORY },
        })
    }

    /// Adds the directories that are missing above what comes back, and keeps what lies behind a link or a file.
    fn make_way(&self, moves: &mut BTreeMap<Key, Change>, kept: &mut BTreeMap<Key, Reason>, names: &mut Names) {
        let returning: Vec<Change> = moves.values().filter(|change| change.after.is_some()).cloned().collect();
        for change in returning {
            let mut missing = Vec::new();
            let obstacle = upwards(split(&change.path).0).find(|above| match moves.get(*above) {
                Some(planned) => !planned.after.is_some_and(|after| after.is_directory()),
                None if above.is_empty() || names.has(self, above) => !put::is_directory(self, above),
                None => {
                    missing.push(above.to_vec());
                    false
                }
            });
            if let Some(obstacle) = obstacle {
                kept.insert(change.path.clone(), Reason::Failed(format!("{} is no directory now", name(obstacle))));
                moves.remove(&change.path);
                continue;
            }
            let made =
                |path: Key| (path.clone(), Change { path, before: None, after: Some(State::DIRECTORY), ..change });
            moves.extend(missing.into_iter().map(made));
        }
    }
}

/// The entries for `path` and all below it.
pub(super) fn below<'a, T>(
    entries: &'a BTreeMap<Key, T>,
    path: &[u8],
) -> impl Iterator<Item = (&'a Key, &'a T)> + use<'a, T> {
    // `0` follows `/`.
    entries.get_key_value(path).into_iter().chain(entries.range([path, b"/"].concat()..[path, b"0"].concat()))
}
