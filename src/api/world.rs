//! What lies outside a script: state, clock, programs and spend. Hooks get the real ones; tests fake some of them,
//! and a replay changes nothing at all.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use jiff::Timestamp;

use crate::{
    hook::Lane,
    process::Finished,
    project::Project,
    state::{Owner, State},
};

#[derive(Default)]
pub struct World {
    /// Nothing may be written and no program started.
    pub is_replay: bool,
    states: Mutex<HashMap<Owner, Arc<State>>>,
    fakes: Mutex<Fakes>,
}

#[derive(Default)]
pub struct Fakes {
    pub now: Option<Timestamp>,
    /// By name; `None` is a program that is not installed.
    pub programs: HashMap<String, Option<FakeProgram>>,
    /// Each use of a faked program.
    pub runs: Vec<Vec<String>>,
    /// What `mewkit.usage` reports in place of reading a transcript.
    pub usage: Option<serde_json::Value>,
}

#[derive(Clone)]
pub struct FakeProgram {
    pub result: Finished,
    pub takes: Duration,
    /// The files that it leaves, by path.
    pub writes: HashMap<String, String>,
}

impl World {
    pub fn replay() -> World {
        World { is_replay: true, ..World::default() }
    }

    /// One session's state, or with `None` the project's. Guards and handlers never share any.
    pub fn state(&self, project: &Project, lane: Lane, session: Option<&str>) -> Arc<State> {
        let owner = Owner { session: session.map(str::to_owned), lane: lane.name() };
        let open = |owner: &Owner| if self.is_replay { State::in_memory() } else { State::on_disk(project, owner) };
        self.states().entry(owner).or_insert_with_key(|owner| Arc::new(open(owner))).clone()
    }

    /// Forgets what was read of the state files, since other processes have had time to change them.
    pub fn refresh(&self) {
        self.states().values().for_each(|state| state.refresh());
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
