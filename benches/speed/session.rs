//! A project as `mewkit init --gates` leaves it, with an approved plan, and a Claude Code session in it.

use std::{
    cell::{Cell, RefCell},
    env,
    fs::{self, OpenOptions},
    io::Write,
    path::{Path, PathBuf},
    process::Command,
    rc::Rc,
    sync::LazyLock,
    time::{Duration, SystemTime},
};

use serde_json::{Value, json};

use crate::{
    common::{BINARY, Output, Scratch},
    measure::Job,
};

const MODEL: &str = "claude-sonnet-4-6";
pub const SOURCE_FILES: usize = 200;
const COMMANDS: [&str; 4] =
    ["npm test", "git status --short", "grep -rn 'total' src | head -20", "cd src && ls -la && wc -l part-1.ts"];
/// Stands for the tool `Bash` with any of those commands but the first.
pub const READING_COMMAND: &str = "Bash that only reads";
/// And with the first.
pub const TEST_COMMAND: &str = "Bash that runs the tests";
pub const LANES: [&str; 2] = ["guard", "run"];

#[derive(Clone, Copy)]
pub enum Call {
    SessionStart,
    Prompt,
    Before(&'static str),
    After(&'static str),
    Stop,
}

impl Call {
    pub fn event(self) -> &'static str {
        match self {
            Call::SessionStart => "SessionStart",
            Call::Prompt => "UserPromptSubmit",
            Call::Before(_) => "PreToolUse",
            Call::After(_) => "PostToolUse",
            Call::Stop => "Stop",
        }
    }
}

pub struct Session {
    pub scratch: Scratch,
    id: Cell<usize>,
    /// Counts payloads, to give each message its own id.
    serial: Cell<usize>,
    calls: Cell<usize>,
    edits: Cell<usize>,
    /// The lane, call and payload of the last job, whose other hooks have yet to run.
    unfinished: RefCell<Option<(&'static str, Call, Value)>>,
    /// Bytes in each tool result of the transcript.
    pub result_bytes: Cell<usize>,
}

impl Session {
    pub fn new() -> Rc<Session> {
        Session::with(|_| {})
    }

    /// `arrange` adds files before the first commit.
    pub fn with(arrange: impl FnOnce(&Scratch)) -> Rc<Session> {
        let scratch = Scratch::new();
        fs::copy(which::which("git").unwrap(), scratch.home.join("git")).unwrap();
        scratch.git(&["config", "gc.auto", "0"]);
        scratch.write("package.json", r#"{ "name": "shop", "scripts": { "test": "vitest run" } }"#);
        scratch.write("tasks/plans/260101-cart/plan.md", "# Cart totals\n\n- [ ] Round each line once\n");
        for number in 0..SOURCE_FILES {
            let path = format!("src/part-{number}.ts");
            let file = OpenOptions::new().write(true).open(scratch.write(&path, source(0)).path(&path)).unwrap();
            // Git hashes again, at every status, each file that is as new as its index. In a real checkout few are.
            file.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
        }
        arrange(&scratch);
        let [id, serial, calls, edits, result_bytes] = [0, 0, 0, 0, 2000].map(Cell::new);
        let session = Session { scratch, id, serial, calls, edits, result_bytes, unfinished: None.into() };
        Job::succeeding(session.mewkit(&["init", "--gates"])).run();
        Job::succeeding(session.mewkit(&["plan", "approve"])).run();
        session.scratch.commit_all();
        session.perform(Call::SessionStart);
        session.scratch.await_first_copy();
        session.perform(Call::Prompt);
        Rc::new(session)
    }

    /// Only git and mewkit are on its PATH, so there is no checker to start.
    pub fn mewkit(&self, args: &[&str]) -> Command {
        let mut command = self.program(binary());
        command.args(args);
        command
    }

    pub fn program(&self, program: &Path) -> Command {
        let path = env::join_paths([binary().parent().unwrap(), &self.scratch.home]).unwrap();
        let mut command = self.scratch.program(program);
        command.env("PATH", path).env("CLAUDE_PROJECT_DIR", &self.scratch.root);
        command
    }

    /// One hook, in its place among all that a host calls. Of its event's two it comes first, so it has the most to do.
    pub fn job(&self, lane: &'static str, call: Call) -> Job {
        self.finish();
        if let Call::After(tool) = call {
            self.perform(Call::Before(tool));
        }
        let payload = self.payload(call);
        let job = self.job_with(lane, call, &payload);
        self.unfinished.replace(Some((lane, call, payload)));
        job
    }

    fn finish(&self) {
        let Some((lane, call, payload)) = self.unfinished.take() else { return };
        self.job_with(LANES[usize::from(lane == LANES[0])], call, &payload).run();
        if let Call::Before(tool) = call {
            self.perform(Call::After(tool));
        }
    }

    pub fn job_with(&self, lane: &str, call: Call, payload: &Value) -> Job {
        let command = self.mewkit(&[lane, call.event(), "--host", "claude"]);
        Job { command, input: payload.to_string(), check: lets_through }
    }

    /// The hook as a host starts it: `sh`, with the command that `init` wrote.
    pub fn registered(&self, lane: &str, call: Call) -> Command {
        let settings = self.scratch.read_json(".claude/settings.json");
        let hooks = settings["hooks"][call.event()].as_array().unwrap().iter();
        let mut lines = hooks.flat_map(|group| group["hooks"].as_array().unwrap()).map(|hook| &hook["command"]);
        self.shell(lines.find_map(|line| line.as_str().filter(|it| it.contains(&format!("mewkit {lane} ")))).unwrap())
    }

    pub fn shell(&self, line: &str) -> Command {
        let mut command = self.program(&which::which("sh").unwrap());
        command.args(["-c", line]);
        command
    }

    /// Calls both lanes.
    pub fn perform(&self, call: Call) {
        self.finish();
        let payload = self.payload(call);
        for lane in LANES {
            self.job_with(lane, call, &payload).run();
        }
    }

    /// What a turn does before its `Stop`: a prompt, an edit and a passing test.
    pub fn work(&self) {
        self.perform(Call::Prompt);
        for tool in ["Edit", TEST_COMMAND] {
            self.perform(Call::Before(tool));
            self.perform(Call::After(tool));
        }
    }

    pub fn transcript(&self) -> PathBuf {
        self.scratch.home.join(format!("{}.jsonl", self.session_id()))
    }

    fn session_id(&self) -> String {
        format!("13dd9f7c-5f99-42fd-9225-{:012}", self.id.get())
    }

    /// Also does what the host has done by then: the transcript grows, and an edited file changes.
    pub fn payload(&self, call: Call) -> Value {
        self.serial.update(|serial| serial + 1);
        self.calls.update(|calls| calls + usize::from(matches!(call, Call::Before(_))));
        let tool_use_id = format!("toolu_{:024}", self.calls.get());
        let name = |tool: &'static str| tool.split(' ').next();
        let mut fields = match call {
            Call::SessionStart => {
                self.id.set(self.id.get() + 1);
                json!({ "source": "startup" })
            }
            Call::Prompt => {
                let prompt = "The cart total is off by a cent when a line has a discount. Find out why and fix it.";
                self.record("user", json!(prompt));
                json!({ "prompt": prompt })
            }
            Call::Before(tool) => {
                let input = self.tool_call(tool, false).0;
                self.record(
                    "assistant",
                    json!([{ "type": "tool_use", "id": tool_use_id, "name": name(tool), "input": input }]),
                );
                let result = "ok 12 totals round once\n".repeat(self.result_bytes.get() / 25);
                self.record("user", json!([{ "type": "tool_result", "tool_use_id": tool_use_id, "content": result }]));
                json!({ "tool_name": name(tool), "tool_input": input, "tool_use_id": tool_use_id })
            }
            Call::After(tool) => {
                let (input, response) = self.tool_call(tool, true);
                json!({
                    "tool_name": name(tool), "tool_input": input, "tool_response": response, "tool_use_id": tool_use_id
                })
            }
            Call::Stop => {
                self.record("assistant", json!([{ "type": "text", "text": "Fixed, and the tests pass." }]));
                json!({ "stop_hook_active": false, "last_assistant_message": "Fixed, and the tests pass." })
            }
        };
        fields["session_id"] = self.session_id().into();
        fields["transcript_path"] = json!(self.transcript());
        fields["permission_mode"] = "default".into();
        if !matches!(call, Call::Prompt | Call::Stop) {
            fields["model"] = MODEL.into();
        }
        self.scratch.payload(call.event(), fields)
    }

    /// A tool's input and response.
    fn tool_call(&self, tool: &str, has_run: bool) -> (Value, Value) {
        let edits = self.edits.get();
        let commands = match tool {
            TEST_COMMAND => &COMMANDS[..1],
            READING_COMMAND => &COMMANDS[1..],
            _ => &COMMANDS,
        };
        let path = self.scratch.path(&format!("src/part-{}.ts", edits % SOURCE_FILES));
        let (old, new) = (source(edits / SOURCE_FILES), source(edits / SOURCE_FILES + 1));
        if has_run && matches!(tool, "Edit" | "Write") {
            fs::write(&path, &new).unwrap();
            self.edits.set(edits + 1);
        }
        match tool {
            "Read" => {
                (json!({ "file_path": path }), json!({ "type": "text", "file": { "filePath": path, "content": old } }))
            }
            "Write" => (
                json!({ "file_path": path, "content": new }),
                json!({ "type": "update", "filePath": path, "content": new, "originalFile": old }),
            ),
            "Edit" => {
                let [before, after] = [&old, &new].map(|text| text.split("\n\n").next().unwrap());
                (
                    json!({ "file_path": path, "old_string": before, "new_string": after, "replace_all": false }),
                    json!({ "filePath": path, "oldString": before, "newString": after, "originalFile": old }),
                )
            }
            _ => (
                json!({ "command": commands[self.calls.get() % commands.len()] }),
                json!({ "stdout": "ok 12 totals round once\n".repeat(40), "stderr": "", "interrupted": false }),
            ),
        }
    }

    fn record(&self, role: &str, content: Value) {
        let serial = self.serial.get();
        let mut row = json!({
            "isSidechain": false, "type": role, "message": { "role": role, "content": content },
            "uuid": format!("{role}-{serial:028}"), "timestamp": jiff::Timestamp::now().to_string(),
            "cwd": self.scratch.root, "sessionId": self.session_id(), "version": "2.1.358",
        });
        if role == "assistant" {
            row["requestId"] = format!("req_{serial:024}").into();
            row["message"]["id"] = format!("msg_{serial:024}").into();
            row["message"]["model"] = MODEL.into();
            row["message"]["usage"] = json!({ "input_tokens": 3, "cache_read_input_tokens": 900, "output_tokens": 20 });
        }
        let mut file = OpenOptions::new().append(true).create(true).open(self.transcript()).unwrap();
        file.write_all(format!("{row}\n").as_bytes()).unwrap();
    }

    /// Panics unless the journal shows that handlers ran at every call that has any, and that none failed.
    fn check_journal(&self) {
        let journal = self.mewkit(&["log", "--json", "-n", "1000000"]).output().unwrap().stdout;
        assert!(!journal.is_empty(), "the journal is empty");
        let has_gates = self.scratch.read_json(".meowkit.config.json")["features"]["gates"] != false;
        for line in serde_json::Deserializer::from_slice(&journal).into_iter::<Value>().map(Result::unwrap) {
            let handlers = line["handlers"].as_array().unwrap();
            let failed = handlers.iter().chain([&line]).any(|part| !part["error"].is_null());
            let is_gateless_stop = line["event"] == "Stop" && !has_gates;
            let may_be_idle = line["lane"] == "guard" && (line["event"] == "PostToolUse" || is_gateless_stop);
            assert!((may_be_idle || !handlers.is_empty()) && !failed, "{line}");
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.check_journal();
        }
    }
}

/// The registered commands look for `mewkit`, so it must have that name.
pub fn binary() -> &'static Path {
    static COPY: LazyLock<PathBuf> =
        LazyLock::new(|| installed(env::var_os("MEWKIT_BENCH_BINARY").unwrap_or(BINARY.into()).as_ref(), "fresh"));
    &COPY
}

/// A new copy of a program. How a file came into the page cache changes its start by up to a fifth, so all that are
/// compared must have come the same way.
pub fn installed(program: &Path, directory: &str) -> PathBuf {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("speed").join(directory);
    let copy = directory.join(program.file_name().unwrap());
    fs::create_dir_all(directory).unwrap();
    let _ = fs::remove_file(&copy);
    fs::copy(program, &copy).unwrap_or_else(|error| panic!("{}: {error}", program.display()));
    copy
}

fn lets_through(output: Output) {
    let reply = output.reply();
    assert!([reply.block(), reply.ask(), reply.halt()] == [""; 3], "{reply:?}");
}

/// About 4 KB of TypeScript.
fn source(version: usize) -> String {
    let function = |number: usize| {
        format!(
            "export function total{number}(lines: Line[]): number {{\n  const sum = lines.reduce((sum, line) => \
             sum + line.price * line.count, {});\n  return Math.round(sum * 100) / 100;\n}}\n\n",
            if number == 0 { version } else { 0 }
        )
    };
    (0..25).map(function).collect()
}
