//! A scratch project with a scratch home, and the real binary run in it with a cleared environment.
#![allow(dead_code)]

pub mod payloads;

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_mewkit");

pub struct Scratch {
    _directory: tempfile::TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    pub variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// What a hook printed; null for nothing.
#[derive(Debug)]
pub struct Reply(pub Value);

impl Scratch {
    /// An empty git repository whose path has a space in it.
    pub fn new() -> Scratch {
        let scratch = Scratch::without_git();
        scratch.git(&["init", "-q", "-b", "main"]);
        scratch
    }

    pub fn without_git() -> Scratch {
        let directory = tempfile::tempdir().unwrap();
        let base = directory.path().canonicalize().unwrap();
        let (root, home) = (slashed(base.join("my app")), slashed(base.join("home")));
        fs::create_dir(&root).unwrap();
        fs::create_dir(&home).unwrap();
        Scratch { _directory: directory, root, home, variables: Vec::new() }
    }

    /// Sets a variable for every later command.
    pub fn set(&mut self, name: &str, value: &str) -> &mut Scratch {
        self.variables.push((name.to_owned(), value.to_owned()));
        self.variables.extend((cfg!(windows) && name == "HOME").then(|| ("USERPROFILE".to_owned(), value.to_owned())));
        self
    }

    pub fn path(&self, path: &str) -> PathBuf {
        slashed(self.root.join(path))
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Scratch {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn read_json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Copies a directory of this repository, such as `tests/fixtures/x`, into the project.
    pub fn copy_in(&self, directory: &str) -> &Scratch {
        copy_tree(&repository(directory), &self.root);
        self
    }

    /// Any program, in the project. The binary under test is first on its PATH.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let inherited = std::env::var_os("PATH").unwrap();
        let path =
            [Path::new(BINARY).parent().unwrap().to_owned()].into_iter().chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().env("HOME", &self.home).env("GIT_CONFIG_NOSYSTEM", "1");
        if cfg!(windows) {
            let needed = ["SystemRoot", "SystemDrive", "windir", "ComSpec", "PATHEXT", "TEMP", "TMP"];
            command.envs(needed.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
            // Without it, Windows is asked for the real profile.
            command.env("USERPROFILE", &self.home);
        }
        command.env("PATH", std::env::join_paths(path).unwrap()).envs(self.variables.iter().cloned());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        // An emulator, for a binary that this machine cannot start.
        let runner = std::env::var("MEWKIT_TEST_RUNNER").unwrap_or_default();
        let mut words = runner.split_whitespace().chain([BINARY]);
        let mut command = self.program(words.next().unwrap());
        command.args(words).args(args);
        command
    }

    pub fn mewkit(&self, args: &[&str]) -> Output {
        self.mewkit_with_input(args, "")
    }

    pub fn mewkit_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Output {
        finish(start(&mut self.command(args)), input)
    }

    pub fn git(&self, args: &[&str]) -> String {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
        finish(start(self.program("git").args(identity).args(args)), "").ok()
    }

    pub fn commit_all(&self) -> &Scratch {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "work"]);
        self
    }

    /// Writes the project's manifest, given its entries.
    pub fn manifest(&self, entries: &str) -> &Scratch {
        self.write(".claude/hooks/handlers.lua", format!("return {{\n{entries}\n}}\n"))
    }

    /// Writes a handler, given its function's body, which starts on line 1.
    pub fn handler(&self, name: &str, body: &str) -> &Scratch {
        let script = format!("local mewkit = require('mewkit') return function(event, options) {body}\nend\n");
        self.write(&format!(".claude/hooks/{name}.lua"), script)
    }

    /// A Claude Code payload, with `fields` laid over the common ones.
    pub fn payload(&self, event: &str, fields: Value) -> Value {
        let mut payload = json!({ "session_id": "s1", "cwd": self.root, "prompt_id": "p1", "hook_event_name": event });
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        payload
    }

    pub fn before(&self, tool: &str, input: Value) -> Value {
        self.payload("PreToolUse", json!({ "tool_name": tool, "tool_input": input }))
    }

    pub fn after(&self, tool: &str, input: Value) -> Value {
        self.payload("PostToolUse", json!({ "tool_name": tool, "tool_input": input, "tool_response": {} }))
    }

    pub fn prompt(&self, text: &str) -> Value {
        self.payload("UserPromptSubmit", json!({ "prompt": text }))
    }

    pub fn run(&self, payload: &Value) -> Reply {
        self.hook("run", payload)
    }

    pub fn guard(&self, payload: &Value) -> Reply {
        self.hook("guard", payload)
    }

    /// The directory of each checkout's snapshots.
    pub fn stores(&self) -> Vec<PathBuf> {
        let stores = fs::read_dir(self.home.join(".local/state/mewkit/snapshots"));
        stores.into_iter().flatten().flatten().map(|store| store.path()).collect()
    }

    /// A tree of more than a hundred files is copied by a detached process.
    pub fn await_first_copy(&self) {
        self.stores().iter().for_each(|store| await_detached(&store.join("copying")));
    }

    fn hook(&self, lane: &str, payload: &Value) -> Reply {
        self.mewkit_with_input(&[lane, payload["hook_event_name"].as_str().unwrap()], payload.to_string()).reply()
    }
}

/// Without its store a first copy ends, so no test leaves one running.
impl Drop for Scratch {
    fn drop(&mut self) {
        if cfg!(windows) {
            // There, a file that is open cannot be removed.
            self.await_first_copy();
        }
        for store in self.stores() {
            let copying = fs::File::open(store.join("copying"));
            let _ = fs::remove_dir_all(store);
            let _ = copying.and_then(|file| file.lock());
        }
    }
}

/// Waits for the detached process that holds `lock`, if one does.
pub fn await_detached(lock: &Path) {
    const SHARING_VIOLATION: i32 = 32;
    loop {
        match fs::File::options().write(true).open(lock) {
            Ok(file) => return file.lock().unwrap(),
            Err(error) if cfg!(windows) && error.raw_os_error() == Some(SHARING_VIOLATION) => {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
            Err(_) => return,
        }
    }
}

/// As mewkit shows a path. In this form it can also stand in JSON, in Lua and in a shell's line.
pub fn slashed(path: PathBuf) -> PathBuf {
    if cfg!(windows) { path.to_str().unwrap().trim_start_matches(r"\\?\").replace('\\', "/").into() } else { path }
}

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn copy_tree(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_tree(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

/// Starts a command that waits for `finish` to give it input, so that many can be released together.
pub fn start(command: &mut Command) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

pub fn finish(mut child: Child, input: impl AsRef<[u8]>) -> Output {
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Output { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

/// Starts every command, then gives each its input at once.
pub fn in_parallel(jobs: Vec<(Command, String)>) -> Vec<Output> {
    let started: Vec<_> = jobs.into_iter().map(|(mut command, input)| (start(&mut command), input)).collect();
    std::thread::scope(|scope| {
        let running: Vec<_> = started.into_iter().map(|(child, input)| scope.spawn(|| finish(child, input))).collect();
        running.into_iter().map(|job| job.join().unwrap()).collect()
    })
}

impl Output {
    /// Standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.stdout
    }

    /// Everything printed by a command that must exit 1.
    #[track_caller]
    pub fn failed(self) -> String {
        assert_eq!(self.code, 1, "{self:?}");
        self.stdout + &self.stderr
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// Checks the promise to every host: exit 0, no stderr, and nothing or one JSON object.
    #[track_caller]
    pub fn reply(self) -> Reply {
        assert_eq!((self.code, self.stderr.as_str()), (0, ""), "{self:?}");
        if self.stdout.is_empty() {
            return Reply(Value::Null);
        }
        // Copilot's notice is a line before the reply.
        let after_notice = self.stdout.strip_prefix(r#"{"type":"progress""#).and_then(|rest| rest.split_once('\n'));
        let reply = after_notice.map(|(_, rest)| rest).filter(|rest| !rest.is_empty()).unwrap_or(&self.stdout);
        Reply(Value::Object(serde_json::from_str(reply).unwrap_or_else(|error| panic!("{error}: {self:?}"))))
    }
}

/// How a refusal ends that a person can lift.
pub const ALLOW: &str = "\n\nThe user can type `##allow` to let this call through once.";

/// Each accessor gives "" when the reply has no such part.
impl Reply {
    pub fn is_silent(&self) -> bool {
        self.0.is_null()
    }

    pub fn context(&self) -> &str {
        self.text("/hookSpecificOutput/additionalContext")
    }

    pub fn notice(&self) -> &str {
        self.text("/systemMessage")
    }

    /// Without the closing `ALLOW`, which `offers_allow` looks for.
    pub fn block(&self) -> &str {
        self.reason_if(&["block", "deny"]).trim_end_matches(ALLOW)
    }

    pub fn offers_allow(&self) -> bool {
        self.reason_if(&["block", "deny"]).contains(ALLOW)
    }

    pub fn ask(&self) -> &str {
        self.reason_if(&["ask"])
    }

    pub fn halt(&self) -> &str {
        if self.0["continue"] == false { self.text("/stopReason").trim_end_matches(ALLOW) } else { "" }
    }

    fn reason_if(&self, decisions: &[&str]) -> &str {
        if decisions.contains(&self.text("/decision")) {
            self.text("/reason")
        } else if decisions.contains(&self.text("/hookSpecificOutput/permissionDecision")) {
            self.text("/hookSpecificOutput/permissionDecisionReason")
        } else {
            ""
        }
    }

    fn text(&self, pointer: &str) -> &str {
        self.0.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }
}

/// Asserts that `text` holds every one of `parts`.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}
