//! A project as `mewkit init` leaves it, with an approved plan, and a Claude Code session in it.

use std::{
    cell::Cell,
    fs::{self, OpenOptions},
    io::Write,
    path::PathBuf,
    process::Command,
    rc::Rc,
    time::{Duration, SystemTime},
};

use serde_json::{Value, json};

use crate::{
    common::{BINARY, Output, Scratch},
    measure::Job,
};

const MODEL: &str = "claude-sonnet-4-6";
const SOURCE_FILES: usize = 200;
const COMMANDS: [&str; 4] =
    ["npm test", "git status --short", "grep -rn 'total' src | head -20", "cd src && ls -la && wc -l part-1.ts"];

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
    edits: Cell<usize>,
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
        let session = Session { scratch, id: 0.into(), serial: 0.into(), edits: 0.into(), result_bytes: 2000.into() };
        Job::succeeding(session.mewkit(&["init"])).run();
        Job::succeeding(session.mewkit(&["plan", "approve"])).run();
        session.scratch.commit_all();
        session.perform(Call::SessionStart);
        session.perform(Call::Prompt);
        Rc::new(session)
    }

    /// Only git is on its PATH, so there is no checker to start.
    pub fn mewkit(&self, args: &[&str]) -> Command {
        let binary = std::env::var_os("MEWKIT_BENCH_BINARY").unwrap_or(BINARY.into());
        let mut command = self.scratch.program(fs::canonicalize(binary).expect("MEWKIT_BENCH_BINARY"));
        command.args(args).env("PATH", &self.scratch.home).env("CLAUDE_PROJECT_DIR", &self.scratch.root);
        command
    }

    pub fn job(&self, lane: &str, call: Call) -> Job {
        self.job_with(lane, call, &self.payload(call))
    }

    pub fn job_with(&self, lane: &str, call: Call, payload: &Value) -> Job {
        let command = self.mewkit(&[lane, call.event(), "--host", "claude"]);
        Job { command, input: payload.to_string(), check: lets_through }
    }

    /// Calls each lane that `init` registers for the event.
    pub fn perform(&self, call: Call) {
        let payload = self.payload(call);
        if !matches!(call, Call::After(_) | Call::Stop) {
            self.job_with("guard", call, &payload).run();
        }
        self.job_with("run", call, &payload).run();
    }

    /// What a turn does before its `Stop`: a prompt, an edit and a passing test.
    pub fn work(&self) {
        self.perform(Call::Prompt);
        self.perform(Call::After("Edit"));
        let mut payload = self.payload(Call::After("Bash"));
        payload["tool_input"]["command"] = COMMANDS[0].into();
        self.job_with("run", Call::After("Bash"), &payload).run();
    }

    pub fn transcript(&self) -> PathBuf {
        self.scratch.home.join(format!("{}.jsonl", self.session_id()))
    }

    fn session_id(&self) -> String {
        format!("13dd9f7c-5f99-42fd-9225-{:012}", self.id.get())
    }

    /// Also does what the host has done by then: the transcript grows, and an edited file changes.
    pub fn payload(&self, call: Call) -> Value {
        let serial = self.serial.replace(self.serial.get() + 1);
        let tool_use_id = format!("toolu_{serial:024}");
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
                    json!([{ "type": "tool_use", "id": tool_use_id, "name": tool, "input": input }]),
                );
                let result = "ok 12 totals round once\n".repeat(self.result_bytes.get() / 25);
                self.record("user", json!([{ "type": "tool_result", "tool_use_id": tool_use_id, "content": result }]));
                json!({ "tool_name": tool, "tool_input": input, "tool_use_id": tool_use_id })
            }
            Call::After(tool) => {
                let (input, response) = self.tool_call(tool, true);
                json!({ "tool_name": tool, "tool_input": input, "tool_response": response, "tool_use_id": tool_use_id })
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
        let (serial, edits) = (self.serial.get(), self.edits.get());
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
                json!({ "command": COMMANDS[fastrand::Rng::with_seed(serial as u64).usize(..COMMANDS.len())] }),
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

    /// Panics unless the journal shows that handlers ran at every call, and that none failed.
    fn check_journal(&self) {
        let journal = self.mewkit(&["log", "--json", "-n", "1000000"]).output().unwrap().stdout;
        assert!(!journal.is_empty(), "the journal is empty");
        for line in serde_json::Deserializer::from_slice(&journal).into_iter::<Value>().map(Result::unwrap) {
            let handlers = line["handlers"].as_array().unwrap();
            let failed = handlers.iter().chain([&line]).any(|part| !part["error"].is_null());
            assert!(!handlers.is_empty() && !failed, "{line}");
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
