//! Plays calls, and reads the store as docs/internals/stored-data.md describes it.

use std::{cell::Cell, path::PathBuf};

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::common::{Reply, Scratch, finish, start};

pub const SPY: &str = "local seen = {}
    for _, edit in ipairs(event.edits) do
      seen[#seen + 1] = ('%s %s%s'):format(edit.kind, edit.path, options.texts and ' +' .. (edit.added or '?') or '')
    end
    mewkit.fs.write('.meowkit/seen', table.concat(seen, ', '))";
const WHYS: [&str; 8] = ["", "not yet", "too large", "too many", "secret", "unreadable", "store full", "history"];

pub struct Agent {
    pub project: Scratch,
    pub calls: Cell<usize>,
}

impl std::ops::Deref for Agent {
    type Target = Scratch;
    fn deref(&self) -> &Scratch {
        &self.project
    }
}

impl Agent {
    pub fn new() -> Agent {
        Agent::once("")
    }

    /// In a repository with `a` and `b` committed, once a person has run `setup`.
    pub fn once(setup: &str) -> Agent {
        Agent::with(json!({}), setup)
    }

    pub fn with(undo: Value, setup: &str) -> Agent {
        let agent = Agent { project: Scratch::new(), calls: 0.into() };
        agent.write(".meowkit.config.json", json!({ "features": { "gates": false }, "undo": undo }).to_string());
        agent.write(".meowkit/.gitignore", "*\n").write("a", "a1\n").write("b", "b1\n");
        agent.spy(SPY, "{}").commit_all();
        agent.person(&format!("git config user.name T; git config user.email t@example.com; {setup}"));
        agent.both(&agent.prompt("go"));
        agent
    }

    pub fn spy(&self, body: &str, options: &str) -> &Scratch {
        let on = "{ 'PostToolUse', 'Stop', 'UserPromptSubmit' }";
        self.manifest(&format!("{{ name = 'spy', on = {on}, options = {options}, permissions = {{ write = true }} }}"));
        self.handler("spy", body)
    }

    pub fn person(&self, line: &str) {
        finish(start(self.program("sh").args(["-c", &format!("{line}\ntrue")])), "").ok();
    }

    /// Returns the guard's reply.
    pub fn both(&self, payload: &Value) -> Reply {
        let reply = self.guard(payload);
        self.run(payload);
        reply
    }

    /// Opens a call, and returns the payload that ends it.
    pub fn open(&self, session: &str, tool: &str, input: Value) -> Value {
        self.calls.set(self.calls.get() + 1);
        let [mut before, mut after] = [self.before(tool, input.clone()), self.after(tool, input)];
        for payload in [&mut before, &mut after] {
            (payload["session_id"], payload["tool_use_id"]) = (session.into(), format!("c{}", self.calls.get()).into());
        }
        assert_eq!(self.guard(&before).block(), "");
        after
    }

    pub fn shell(&self, line: &str) -> Reply {
        let after = self.open("s1", "Bash", json!({ "command": line }));
        self.person(line);
        self.both(&after)
    }

    /// A script, of which the parser can tell nothing.
    pub fn script(&self, line: &str) -> Reply {
        let after = self.open("s1", "Bash", json!({ "command": "make fix" }));
        self.person(line);
        self.both(&after)
    }

    pub fn stop(&self) {
        self.both(&self.payload("Stop", json!({})));
    }

    pub fn seen(&self) -> String {
        self.read(".meowkit/seen")
    }

    pub fn store(&self) -> PathBuf {
        self.stores().pop().unwrap()
    }

    pub fn rows<T: rusqlite::types::FromSql>(&self, sql: &str) -> Vec<T> {
        let database = Connection::open(self.store().join("store.db")).unwrap();
        database.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    /// Each as `WHO PATH: BEFORE > AFTER`.
    pub fn changes(&self) -> Vec<String> {
        let database = Connection::open(self.store().join("store.db")).unwrap();
        let show = |state: Option<Vec<u8>>| match state.as_deref() {
            None => "-".to_owned(),
            Some([2, 0, mode @ ..]) => format!("directory {:o}", u16::from_le_bytes([mode[0], mode[1]])),
            Some(state @ [_, 0, ..]) => {
                let sql = "SELECT bytes FROM contents WHERE hash = ?";
                let bytes: Vec<u8> = database.query_row(sql, [&state[14..46]], |row| row.get(0)).unwrap();
                bytes.strip_suffix(b"\n").unwrap_or(&bytes).escape_ascii().to_string()
            }
            Some(state) => format!("({})", WHYS[state[1] as usize]),
        };
        let sql = "SELECT ifnull(session, cause) || iif(shared, ' shared', ''), path, before, after
                   FROM changes JOIN steps ON steps.id = step ORDER BY step, path, changes.id";
        let mut query = database.prepare(sql).unwrap();
        let rows = query.query_map([], |row| <(String, Vec<u8>, _, _)>::try_from(row)).unwrap().map(Result::unwrap);
        rows.map(|(who, path, old, new)| format!("{who} {}: {} > {}", path.escape_ascii(), show(old), show(new)))
            .collect()
    }

    pub fn has_copied(&self, text: &str) -> bool {
        self.rows::<i64>(&format!("SELECT 1 FROM contents WHERE instr(bytes, CAST('{text}' AS BLOB))")).len() == 1
    }

    pub fn many(&self, directory: &str, count: usize) {
        for number in 0..count {
            self.write(&format!("{directory}/{}/{number}", number / 100), format!("n{number}\n"));
        }
    }

    /// What a Lua expression gives in a handler.
    pub fn ask(&self, expression: &str) -> String {
        let body = format!("mewkit.fs.write('.meowkit/seen', mewkit.json.encode({{ {expression} }}))");
        self.spy(&body, "{}").run(&self.after("Read", json!({ "file_path": "a" })));
        self.seen().replace(&format!("{}/", self.root.display()), "")
    }
}
