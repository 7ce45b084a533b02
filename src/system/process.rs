//! Runs a child with a deadline and capped output. Its whole process group ends with it.

use std::{
    io::{self, Read, Write},
    process::{Command, Stdio},
    sync::{Arc, Mutex, PoisonError, mpsc},
    thread,
    time::{Duration, Instant},
};

use process_wrap::std::CommandWrap;

/// How long the pipes may stay open after the child has gone: a grandchild may be holding them.
const PIPE_GRACE: Duration = Duration::from_millis(200);

pub struct Limits {
    pub timeout: Duration,
    /// For each of stdout and stderr.
    pub output_bytes: usize,
}

#[derive(Clone, Default)]
pub struct Finished {
    /// `None` when it was killed.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub timed_out: bool,
    pub truncated: bool,
}

pub fn run(mut command: Command, input: Option<Vec<u8>>, limits: &Limits) -> io::Result<Finished> {
    command.stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() });
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    let mut child = command.spawn()?;
    let started = Instant::now();

    if let (Some(mut pipe), Some(input)) = (child.stdin().take(), input) {
        thread::spawn(move || pipe.write_all(&input));
    }
    // Nothing is sent: the channel disconnects when both pipes have closed.
    let (open, pipes) = mpsc::channel::<()>();
    let stdout = collect(child.stdout().take(), limits.output_bytes, open.clone());
    let stderr = collect(child.stderr().take(), limits.output_bytes, open);

    let mut pause = Duration::from_micros(50);
    let status = loop {
        let closed = pipes.recv_timeout(Duration::from_millis(10)) == Err(mpsc::RecvTimeoutError::Disconnected);
        match child.try_wait() {
            Ok(None) if started.elapsed() < limits.timeout => {}
            done => break done,
        }
        if closed {
            thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(10));
        }
    };
    if matches!(status, Ok(Some(_))) {
        let _ = pipes.recv_timeout(PIPE_GRACE);
    }
    let _ = child.start_kill();
    let _ = pipes.recv_timeout(PIPE_GRACE);
    let _ = child.try_wait();

    let status = status?;
    let (mut stdout, mut stderr) = (take(&stdout), take(&stderr));
    let truncated = stdout.len().max(stderr.len()) > limits.output_bytes;
    stdout.truncate(limits.output_bytes);
    stderr.truncate(limits.output_bytes);
    Ok(Finished { code: status.and_then(|s| s.code()), stdout, stderr, timed_out: status.is_none(), truncated })
}

/// Reads a pipe to its end on another thread, keeping a little over `limit` bytes.
fn collect(pipe: Option<impl Read + Send + 'static>, limit: usize, open: mpsc::Sender<()>) -> Arc<Mutex<Vec<u8>>> {
    let collected = Arc::new(Mutex::new(Vec::new()));
    let (Some(mut pipe), shared) = (pipe, collected.clone()) else { return collected };
    thread::spawn(move || {
        let (_open, mut chunk) = (open, [0; 16 * 1024]);
        while let Ok(count @ 1..) = pipe.read(&mut chunk) {
            let mut bytes = shared.lock().unwrap_or_else(PoisonError::into_inner);
            if bytes.len() <= limit {
                bytes.extend_from_slice(&chunk[..count]);
            }
        }
    });
    collected
}

fn take(collected: &Mutex<Vec<u8>>) -> Vec<u8> {
    std::mem::take(&mut collected.lock().unwrap_or_else(PoisonError::into_inner))
}
