//! Plays an agent's turns through real hook calls, and reads whole trees to compare them.
#![allow(dead_code)]

use std::{
    cell::Cell,
    collections::BTreeMap,
    fs,
    os::unix::{ffi::OsStringExt, fs::PermissionsExt},
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::common::{Reply, Scratch, finish, start};

/// Each entry's type and mode bits, and its bytes or where it leads.
pub type Tree = BTreeMap<PathBuf, (u32, Vec<u8>)>;

/// Everything in the project but git's files and mewkit's own.
pub fn tree(scratch: &Scratch) -> Tree {
    let mut tree = tree_of(&scratch.root);
    tree.retain(|path, _| !path.starts_with(".git") && !path.starts_with(".meowkit"));
    tree
}

pub fn tree_of(root: &Path) -> Tree {
    let (mut tree, mut directories) = (Tree::new(), vec![root.to_owned()]);
    while let Some(directory) = directories.pop() {
        for file in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
            let metadata = file.symlink_metadata().unwrap();
            let content = match metadata.file_type() {
                kind if kind.is_file() => fs::read(&file).unwrap(),
                kind if kind.is_symlink() => file.read_link().unwrap().into_os_string().into_vec(),
                _ => Vec::new(),
            };
            tree.insert(file.strip_prefix(root).unwrap().to_owned(), (metadata.permissions().mode(), content));
            directories.extend(metadata.is_dir().then_some(file));
        }
    }
    tree
}

#[track_caller]
pub fn assert_tree(scratch: &Scratch, expected: &Tree, when: &str) {
    let found = tree(scratch);
    let show = |entry: Option<&(u32, Vec<u8>)>| {
        entry.map(|(mode, bytes)| format!("{mode:o} {:.60}", String::from_utf8_lossy(bytes)))
    };
    let differing = found.keys().chain(expected.keys()).filter(|path| found.get(*path) != expected.get(*path));
    let wrong: BTreeMap<_, _> =
        differing.map(|path| (path, (show(found.get(path)), show(expected.get(path))))).collect();
    assert!(wrong.is_empty(), "{when}: (found, expected) {wrong:?}");
}

/// Runs a script in the scratch project, with no hook around it.
#[track_caller]
pub fn sh(scratch: &Scratch, script: &str) {
    let script = format!("git() {{ command git -c user.name=Test -c user.email=test@example.com \"$@\"; }}\n{script}");
    finish(start(scratch.program("sh").args(["-ec", &script])), "").ok();
}

pub fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(".meowkit.config.json", r#"{ "features": { "gates": false } }"#);
    scratch
}

pub struct Agent<'a> {
    scratch: &'a Scratch,
    session: &'a str,
    prompts: Cell<usize>,
    calls: Cell<usize>,
}

impl<'a> Agent<'a> {
    pub fn new(scratch: &'a Scratch, session: &'a str) -> Agent<'a> {
        Agent { scratch, session, prompts: Cell::new(0), calls: Cell::new(0) }
    }

    pub fn payload(&self, event: &str, mut fields: Value) -> Value {
        fields["session_id"] = self.session.into();
        fields["prompt_id"] = format!("{}-prompt-{}", self.session, self.prompts.get()).into();
        self.scratch.payload(event, fields)
    }

    pub fn prompt(&self, text: &str) -> Reply {
        self.prompts.set(self.prompts.get() + 1);
        self.scratch.guard(&self.payload("UserPromptSubmit", json!({ "prompt": text })))
    }

    /// The payloads before and after a new call, which does not show what it will write.
    pub fn next_call(&self) -> [Value; 2] {
        self.calls.set(self.calls.get() + 1);
        let id = format!("{}-call-{}", self.session, self.calls.get());
        let before = json!({ "tool_name": "Bash", "tool_input": { "command": "./work" }, "tool_use_id": id });
        let mut after = before.clone();
        after["tool_response"] = json!({ "stdout": "", "stderr": "", "interrupted": false });
        [self.payload("PreToolUse", before), self.payload("PostToolUse", after)]
    }

    pub fn call(&self, work: impl FnOnce()) {
        let [before, after] = self.next_call();
        let reply = self.scratch.guard(&before);
        assert_eq!((reply.block(), reply.ask()), ("", ""));
        work();
        self.scratch.guard(&after);
    }

    pub fn run(&self, script: &str) {
        self.call(|| sh(self.scratch, script));
    }

    /// As `run`, but the hooks are shown the line.
    pub fn shell(&self, line: &str) {
        let [mut before, mut after] = self.next_call();
        (before["tool_input"]["command"], after["tool_input"]["command"]) = (line.into(), line.into());
        assert_eq!(self.scratch.guard(&before).block(), "");
        sh(self.scratch, line);
        self.scratch.guard(&after);
    }

    pub fn stop(&self) {
        self.scratch.guard(&self.payload("Stop", json!({})));
    }

    /// A whole turn, with one call for each script.
    pub fn turn(&self, prompt: &str, scripts: &[&str]) {
        self.prompt(prompt);
        scripts.iter().for_each(|script| self.run(script));
        self.stop();
    }
}
