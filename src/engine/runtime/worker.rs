//! The thread that scripts run on. The calling thread supervises it, and gives it up when a script overruns:
//! nothing inside Lua can interrupt a slow string pattern.

use std::{
    collections::HashMap,
    panic::{self, AssertUnwindSafe},
    sync::{Arc, Mutex, MutexGuard, OnceLock, mpsc},
    thread,
    time::Duration,
};

use mlua::Function;

use super::vm::{MEMORY_LIMIT, Vm};
use crate::{
    api::{self, Trace, Watch},
    engine::Entry,
    hook::Lane,
    system::native,
};

const LOOK_EVERY: Duration = Duration::from_millis(20);
const STACK_BYTES: usize = 16 << 20;

type Job = Box<dyn FnOnce(&mut Runtime) + Send>;

type Thread = (mpsc::Sender<Job>, Arc<Watch>);

static SPARE: OnceLock<Mutex<Option<Thread>>> = OnceLock::new();

#[derive(Default)]
pub struct Worker(Option<Thread>);

pub struct Started<T> {
    thread: Thread,
    result: mpsc::Receiver<T>,
}

/// What lives on the worker's thread.
pub struct Runtime {
    pub watch: Arc<Watch>,
    /// Built-in scripts share one state, since a new one costs as much as a script does.
    shared: Option<std::rc::Rc<Vm>>,
    pub built_in_handlers: HashMap<String, Function>,
    /// A lane's built-in entries, if they were read ahead.
    pub defaults: Option<(Lane, Vec<Entry>)>,
}

/// A job that did not end by itself.
pub enum Lost {
    Overran(Trace),
    Failed(String),
}

impl Worker {
    /// For a process that serves one call. `job` starts at once, and from then on the engine and the commands that it
    /// calls take turns with that one thread.
    pub fn warm_up(job: impl FnOnce(&mut Runtime) + Send + 'static) {
        let start = || spawn(Box::new(job)).inspect(|(_, thread)| native::start_on_another_core(thread));
        SPARE.get_or_init(|| start().ok().map(|(queue, _)| queue).into());
    }

    /// Gives that thread more to do, if it is not in use.
    pub fn meanwhile(job: impl FnOnce(&mut Runtime) + Send + 'static) {
        if let Some(Some((jobs, _))) = spare().as_deref() {
            let _ = jobs.send(Box::new(job));
        }
    }

    /// Leaves its thread, with the modules that are loaded there, to the next that needs one.
    pub fn pass_on(self) {
        if let Some(mut spare) = spare() {
            *spare = spare.take().or(self.0);
        }
    }

    pub fn run<T: Send + 'static>(&mut self, job: impl FnOnce(&mut Runtime) -> T + Send + 'static) -> Result<T, Lost> {
        self.start(job).and_then(|started| self.finish(started))
    }

    pub fn start<T: Send + 'static>(
        &mut self,
        job: impl FnOnce(&mut Runtime) -> T + Send + 'static,
    ) -> Result<Started<T>, Lost> {
        let (done, result) = mpsc::sync_channel(1);
        let job: Job = Box::new(move |runtime| drop(done.send(job(runtime))));
        let thread = match self.0.take().or_else(|| spare()?.take()) {
            Some((jobs, watch)) => jobs.send(job).map(|()| (jobs, watch)).map_err(|error| error.to_string()),
            None => spawn(job).map(|(queue, _)| queue).map_err(|error| format!("cannot start a thread: {error}")),
        };
        Ok(Started { thread: thread.map_err(Lost::Failed)?, result })
    }

    /// Waits for the job, and stops it if it has overrun.
    pub fn finish<T>(&mut self, Started { thread: (jobs, watch), result }: Started<T>) -> Result<T, Lost> {
        loop {
            match result.recv_timeout(LOOK_EVERY) {
                Ok(value) => {
                    self.0 = Some((jobs, watch));
                    return Ok(value);
                }
                Err(mpsc::RecvTimeoutError::Timeout) => {
                    watch.abandon_if_overdue().map_or(Ok(()), |trace| Err(Lost::Overran(trace)))?;
                }
                Err(mpsc::RecvTimeoutError::Disconnected) => return Err(Lost::Failed("mewkit crashed".to_owned())),
            }
        }
    }
}

fn spare() -> Option<MutexGuard<'static, Option<Thread>>> {
    SPARE.get()?.lock().ok()
}

fn spawn(first: Job) -> std::io::Result<(Thread, thread::JoinHandle<()>)> {
    let ((jobs, queue), watch) = (mpsc::channel::<Job>(), Arc::<Watch>::default());
    let shared = watch.clone();
    let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let mut runtime = Runtime { watch: shared, shared: None, built_in_handlers: HashMap::new(), defaults: None };
        [first].into_iter().chain(queue).for_each(|job| job(&mut runtime));
    })?;
    Ok(((jobs, watch), thread))
}

impl Runtime {
    pub fn shared_vm(&mut self) -> mlua::Result<std::rc::Rc<Vm>> {
        if let Some(vm) = &self.shared {
            return Ok(vm.clone());
        }
        Ok(self.shared.insert(Vm::for_built_ins()?.into()).clone())
    }

    /// Runs `work` against the clock. An error or a panic becomes a message.
    pub fn timed<T>(
        &mut self,
        limit: Duration,
        work: impl FnOnce(&mut Runtime) -> mlua::Result<T>,
    ) -> (Result<T, String>, Trace) {
        self.watch.start(limit);
        let result = match panic::catch_unwind(AssertUnwindSafe(|| work(self))) {
            Ok(result) => result.map_err(|error| api::cause(&error)),
            Err(panic) => Err(crate::text::panic_message(&*panic)),
        };
        let limit = format!("ran out of memory (the limit is {} MiB)", MEMORY_LIMIT >> 20);
        (result.map_err(|cause| cause.replace("not enough memory", &limit)), self.watch.finish())
    }
}

impl Lost {
    /// The cause, for a script whose limit was `limit`, and what the script left behind.
    pub fn explain(self, limit: Duration) -> (String, Trace) {
        match self {
            Lost::Failed(cause) => (cause, Trace::default()),
            Lost::Overran(trace) => {
                let place = trace.stopped_at.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
                (format!("{place}timed out, and was stopped at its limit of {} s", limit.as_secs_f64()), trace)
            }
        }
    }
}
