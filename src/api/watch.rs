//! The clock on a running script, shared between its thread and the thread that supervises it.
//!
//! A script that overruns is never unwound, because `pcall` could catch that. Its thread is abandoned: the supervisor
//! takes its locks away, and the thread parks for good as soon as it next looks up.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use crate::{system::Lock, text};

/// How long the supervisor gives an overdue script to say which line it is on.
const GRACE: Duration = Duration::from_millis(50);
const LOG_LINES: usize = 20;
const LOG_LINE_BYTES: usize = 4096;

#[derive(Default)]
pub struct Watch(Mutex<Inner>);

/// What a script left behind, however it ended.
#[derive(Default)]
pub struct Trace {
    pub log: Vec<String>,
    /// Faults in the user's set-up that the script came across.
    pub problems: Vec<String>,
    /// What it could not do in a replay.
    pub skipped: Option<String>,
    /// The file and line at which it ran out of time.
    pub stopped_at: Option<String>,
}

#[derive(Default)]
struct Inner {
    deadline: Option<Instant>,
    abandoned: bool,
    locks: Vec<(String, Arc<Lock>)>,
    trace: Trace,
}

impl Watch {
    pub fn start(&self, limit: Duration) {
        self.own().deadline = Some(Instant::now() + limit);
    }

    pub fn finish(&self) -> Trace {
        let mut inner = self.own();
        inner.deadline = None;
        std::mem::take(&mut inner.trace)
    }

    /// Does something whose time is not the script's own, and that has a bound of its own.
    pub fn paused<T>(&self, work: impl FnOnce() -> T) -> T {
        let left = self.own().deadline.take().map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let result = work();
        self.own().deadline = left.map(|left| Instant::now() + left);
        result
    }

    pub fn stop_if_abandoned(&self) {
        drop(self.own());
    }

    /// Called by the script's thread every few thousand instructions.
    pub fn stop_if_overdue(&self, location: impl FnOnce() -> Option<String>) {
        let mut inner = self.own();
        if inner.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            inner.trace.stopped_at = location();
            drop(inner);
            park_for_good();
        }
    }

    /// Called by the supervisor. Gives up on a script that has overrun, and returns its trace.
    pub fn abandon_if_overdue(&self) -> Option<Trace> {
        let mut inner = self.inner();
        inner.deadline.filter(|deadline| Instant::now() > *deadline + GRACE)?;
        inner.abandoned = true;
        inner.locks.clear();
        Some(std::mem::take(&mut inner.trace))
    }

    pub fn log(&self, line: &str) {
        let log = &mut self.own().trace.log;
        if log.len() < LOG_LINES {
            log.push(text::prefix(line, LOG_LINE_BYTES).to_owned());
        }
    }

    /// Tells the user about a fault that is not the script's own.
    pub fn report(&self, problem: String) {
        let problems = &mut self.own().trace.problems;
        if problems.len() < LOG_LINES && !problems.contains(&problem) {
            problems.push(problem);
        }
    }

    pub(super) fn skip(&self, what: String) {
        self.own().trace.skipped.get_or_insert(what);
    }

    pub(super) fn hold(&self, name: &str, lock: Lock) {
        self.own().locks.push((name.to_owned(), Arc::new(lock)));
    }

    pub(super) fn held(&self, name: &str) -> Option<Arc<Lock>> {
        self.own().locks.iter().find(|(held, _)| held == name).map(|(_, lock)| lock.clone())
    }

    pub(super) fn holds_a_lock(&self) -> bool {
        !self.own().locks.is_empty()
    }

    pub(super) fn release(&self, name: &str) {
        self.inner().locks.retain(|(held, _)| held != name);
    }

    /// The script's thread comes in here, and goes no further once it has been abandoned.
    fn own(&self) -> MutexGuard<'_, Inner> {
        let inner = self.inner();
        if inner.abandoned {
            drop(inner);
            park_for_good();
        }
        inner
    }

    fn inner(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn park_for_good() -> ! {
    loop {
        thread::park();
    }
}
