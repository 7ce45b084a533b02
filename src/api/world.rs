//! What lies outside a script: state, clock, programs and spend. Hooks get the real ones; tests fake some of them,
//! and a replay changes nothing at all.

use std::{
    collections::{BTreeSet, HashMap},
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use anyhow::Result;
use jiff::Timestamp;

use super::batch::Outcome;
use crate::{
    git,
    hook::{Event, HostFacts, Lane},
    project::{
        Project,
        state::{Owner, State},
    },
    scrub::known::Known,
    snapshot::Secrets,
    system::process::Finished,
    usage::Row,
};

#[derive(Default)]
pub struct World {
    /// Nothing may be written and no program started.
    pub is_replay: bool,
    /// Like a replay, but the tree is the real one, so programs may be started.
    pub is_check: bool,
    /// Only a host's own call leaves work to a detached process.
    pub detaches: bool,
    /// In such a process, when the last program must have ended.
    pub deadline: Option<Instant>,
    pub hosts: Vec<&'static HostFacts>,
    /// Only a host's own call takes snapshots. It needs this to keep secret files out of them.
    pub snapshots: Option<Secrets>,
    count_usage: Option<CountUsage>,
    redaction: Option<Redaction>,
    known: Mutex<Option<Arc<Known>>>,
    statuses: Mutex<HashMap<(PathBuf, bool), Arc<git::Status>>>,
    options: Mutex<Option<Arc<dyn Options>>>,
    states: Mutex<HashMap<Owner, Arc<State>>>,
    fakes: Mutex<Fakes>,
}

/// What an event's session has used so far.
type CountUsage = fn(&Project, &Event) -> Result<Vec<Row>>;

/// What only the pipeline can say about secrets. The last argument of each says whether this is a replay.
#[derive(Clone, Copy)]
pub struct Redaction {
    pub load: fn(&Project, bool) -> Result<Known>,
    pub reaches_result: fn(&Project, &Event, bool) -> bool,
}

/// The manifest that is running, as far as scripts may see it.
pub trait Options: Send + Sync {
    fn of(&self, name: &str) -> Option<&serde_json::Value>;
}

#[derive(Default)]
pub struct Fakes {
    pub now: Option<Timestamp>,
    /// By name; `None` is a program that is not installed.
    pub programs: HashMap<String, Option<FakeProgram>>,
    /// Each use of a faked program.
    pub runs: Vec<Vec<String>>,
    /// What would have been detached, by queue and key, and when it ends.
    pub(super) started: HashMap<(String, String), (Timestamp, Outcome)>,
    /// What `mewkit.usage` reports in place of reading a transcript.
    pub usage: Option<serde_json::Value>,
    /// All that the next tool call is seen to have changed: each file, with what it held, if it was there.
    pub changed: Option<Vec<(PathBuf, Option<Vec<u8>>)>>,
    /// What the files of the call being replayed held before it.
    pub originals: HashMap<PathBuf, String>,
}

#[derive(Clone)]
pub struct FakeProgram {
    pub result: Finished,
    pub takes: Duration,
    /// The files that it leaves, by path.
    pub writes: HashMap<String, String>,
}

impl World {
    pub const CHECKOUTS: &str = "engine:checkouts";

    pub fn new(hosts: Vec<&'static HostFacts>, count_usage: CountUsage) -> World {
        World { hosts, count_usage: Some(count_usage), ..World::default() }
    }

    pub fn with_redaction(self, redaction: Redaction) -> World {
        World { redaction: Some(redaction), ..self }
    }

    /// The project's secret values, read once for each call or replay.
    pub fn known(&self, project: &Project) -> Result<Arc<Known>> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let (None, Some(redaction)) = (&*known, self.redaction) {
            *known = Some(Arc::new((redaction.load)(project, self.is_replay)?));
        }
        Ok(known.clone().unwrap_or_default())
    }

    /// A replay changes no file, so git is asked once.
    pub(super) fn git_status(&self, directory: PathBuf, every_file: bool) -> Result<Arc<git::Status>> {
        let (key, statuses) =
            ((directory, every_file), || self.statuses.lock().unwrap_or_else(PoisonError::into_inner));
        let known = statuses().get(&key).cloned();
        let status = known.map_or_else(|| git::status(&key.0, every_file).map(Arc::new), Ok)?;
        if self.is_replay && !self.is_check {
            statuses().insert(key, status.clone());
        }
        Ok(status)
    }

    pub(super) fn redaction_reaches(&self, project: &Project, event: &Event) -> bool {
        self.redaction.is_some_and(|redaction| (redaction.reaches_result)(project, event, self.is_replay))
    }

    pub fn for_replay(self) -> World {
        World { is_replay: true, ..self }
    }

    pub fn for_check(self) -> World {
        World { is_check: true, ..self.for_replay() }
    }

    pub fn detaching(self) -> World {
        World { detaches: true, ..self }
    }

    pub fn with_snapshots(self, secrets: Secrets) -> World {
        World { snapshots: Some(secrets), ..self }
    }

    pub fn set_options(&self, manifest: Arc<dyn Options>) {
        *self.options.lock().unwrap_or_else(PoisonError::into_inner) = Some(manifest);
    }

    pub(super) fn options_of(&self, name: &str) -> Option<serde_json::Value> {
        self.options.lock().unwrap_or_else(PoisonError::into_inner).as_ref()?.of(name).cloned()
    }

    /// One session's state, or with `None` the project's. Guards and handlers never share any.
    pub fn state(&self, project: &Project, lane: Lane, session: Option<&str>) -> Arc<State> {
        let owner = Owner { session: session.map(str::to_owned), lane: lane.name() };
        let open = |owner: &Owner| if self.is_replay { State::in_memory() } else { State::on_disk(project, owner) };
        self.states().entry(owner).or_insert_with_key(|owner| Arc::new(open(owner))).clone()
    }

    /// The project's root, and the other checkouts that a session has worked in. Some may be gone.
    pub fn checkouts(&self, project: &Project, session: &str) -> BTreeSet<PathBuf> {
        let noted = self.state(project, Lane::Guard, Some(session)).get(World::CHECKOUTS);
        let others = serde_json::from_value::<Vec<PathBuf>>(noted).unwrap_or_default().into_iter();
        others.chain([project.root.clone()]).collect()
    }

    /// Forgets what was read of the state files, since other processes have had time to change them.
    pub fn refresh(&self) {
        self.states().values().for_each(|state| state.refresh());
        // A replay changes no file, and has no cache to spare it a walk of the project at each event.
        if !self.is_replay {
            *self.known.lock().unwrap_or_else(PoisonError::into_inner) = None;
        }
    }

    pub fn usage(&self, project: &Project, event: &Event) -> Result<Vec<Row>> {
        // Waiting for the other thread here is cheaper than at the ledger's lock.
        static COUNTING: Mutex<()> = Mutex::new(());
        let _turn = COUNTING.lock().unwrap_or_else(PoisonError::into_inner);
        self.count_usage.filter(|_| !self.is_replay).map_or(Ok(Vec::new()), |count| count(project, event))
    }

    pub fn now(&self) -> Timestamp {
        self.fakes().now.unwrap_or_else(Timestamp::now)
    }

    pub fn fakes(&self) -> MutexGuard<'_, Fakes> {
        self.fakes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn states(&self) -> MutexGuard<'_, HashMap<Owner, Arc<State>>> {
        self.states.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
