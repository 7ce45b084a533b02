//! An event under construction, as an adapter fills it in.

use std::{
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::Value;

use super::{patch, prompt, text_at};
use crate::{
    git::checkout::{Checkouts, Located},
    hook::{self, Claim, Dialect, Edit, EditKind, Event, HostFacts, Status, Step, Tool},
    system::paths,
};

pub struct ToolCall<'a> {
    pub event: Event,
    pub payload: &'a Value,
    /// The tool's arguments, which most hosts send as `tool_input`.
    pub input: &'a Value,
    checkouts: Checkouts<'a>,
}

impl<'a> ToolCall<'a> {
    pub fn new(host: &HostFacts, native_event: &str, payload: &'a Value, root: &'a Path) -> ToolCall<'a> {
        let event = Event {
            name: host.our_event(native_event).to_owned(),
            native_name: native_event.to_owned(),
            host: host.name,
            cwd: root.to_owned(),
            ..Event::default()
        };
        ToolCall { event, payload, input: &payload["tool_input"], checkouts: Checkouts::of(root) }
    }

    /// Reads the fields that most hosts spell alike, and returns the host's name for the tool.
    pub fn usual_fields(&mut self) -> Option<&'a str> {
        let (event, payload) = (&mut self.event, self.payload);
        let owned = |key| text_at(payload, key).map(str::to_owned);
        let running = |task: &&Value| {
            matches!(text_at(task, "type"), Some("subagent" | "workflow")) && task["status"] == "running"
        };
        event.session_id = owned("session_id");
        event.agent_id = owned("agent_id");
        event.model = text_at(payload, "model").or(text_at(&payload["model"], "id")).map(str::to_owned);
        event.cwd = paths::normalize(&event.cwd, text_at(payload, "cwd").unwrap_or_default());
        event.transcript = owned("transcript_path").map(PathBuf::from);
        event.source = owned("source");
        event.plan_mode = payload["permission_mode"] == "plan";
        event.stop_hook_active = payload["stop_hook_active"] == true;
        event.background_agents =
            payload["background_tasks"].as_array().map_or(0, |t| t.iter().filter(running).count());
        event.last_message = owned("last_assistant_message");
        self.prompt(payload["prompt"].as_str());
        let tool = text_at(payload, "tool_name")?;
        self.name(tool, &[]);
        Some(tool)
    }

    /// Takes what a person typed out of the text that the host is about to send.
    pub fn prompt(&mut self, sent: Option<&str>) {
        let by_person = self.event.name == hook::PROMPT && self.event.agent_id.is_none();
        self.event.prompt = sent.filter(|_| by_person).and_then(prompt::typed);
    }

    /// Notes the plan that was accepted in the host's plan mode. A subagent's is not put to a person.
    pub fn accept_plan(&mut self, text: Option<&str>) {
        self.event.accepted_plan = text.filter(|_| self.event.agent_id.is_none()).map(str::to_owned);
    }

    /// The host's response, once the tool has run.
    pub fn response(&self) -> Option<&'a Value> {
        (self.event.name == hook::AFTER_TOOL).then(|| &self.payload["tool_response"])
    }

    /// Names the tool. A `tools` filter also matches its `aliases`.
    pub fn name(&mut self, name: &str, aliases: &[&'static str]) {
        let tool = self.event.tool.get_or_insert_with(|| Tool {
            id: text_at(self.payload, "tool_use_id").map(str::to_owned),
            input_at: "/tool_input",
            response_at: if self.payload["error"].is_null() { "/tool_response" } else { "/error" },
            seconds: self.payload["duration_ms"].as_f64().map(|milliseconds| milliseconds / 1000.0),
            ..Tool::default()
        });
        (tool.name, tool.aliases) = (name.to_owned(), aliases.to_vec());
    }

    /// Gives the tool Claude Code's name, if `names` pairs the host's with one.
    pub fn rename(&mut self, tool: &str, names: &[(&'static str, &str)]) -> bool {
        let known = names.iter().find(|(native, _)| *native == tool);
        known.inspect(|(native, ours)| self.name(ours, &[native])).is_some()
    }

    /// The argument that says what the tool acts on, under the first of `keys` that is there.
    /// Without it the guards cannot judge the call.
    pub fn subject(&mut self, keys: &[&'static str]) -> Option<&'a str> {
        let found = keys.iter().copied().find(|key| self.input[key].is_string());
        if let Some(tool) = &mut self.event.tool {
            (tool.subject_key, tool.lacks_subject) = (found, found.is_none());
        }
        text_at(self.input, found?)
    }

    /// The argument that holds the whole of the file that the tool writes.
    pub fn content(&mut self, key: &'static str) -> Option<&'a str> {
        self.event.tool.as_mut()?.content_key = Some(key);
        self.input[key].as_str()
    }

    pub fn finish(&mut self, status: Status, output: String) {
        if let Some(tool) = &mut self.event.tool {
            (tool.status, tool.output) = (Some(status), Some(output));
        }
    }

    pub fn exit_code(&mut self, code: Option<i64>) {
        if let Some(tool) = &mut self.event.tool {
            tool.exit_code = code;
        }
    }

    pub fn read(&mut self, path: Option<&str>) {
        let place = path.map(|path| self.locate(path));
        self.event.reads.extend(place);
    }

    /// A `Write` gives the whole text, and as `removed` the file that it replaced, if the host says. A `Modify` gives
    /// the texts of its replacement; the call's other arguments may show several, or one for every match.
    pub fn edit(&mut self, path: Option<&str>, kind: EditKind, added: Option<&str>, removed: Option<&str>) {
        let Some(place) = path.map(|path| self.locate(path)) else { return };
        let (added, removed) = (added.map(str::to_owned), removed.map(str::to_owned));
        let (steps, original) = match kind {
            EditKind::Write => (Vec::from_iter(added.clone().map(Step::Whole)), removed.clone()),
            _ => (replacements(self.input, removed.as_deref().zip(added.as_deref())), None),
        };
        self.event.edits.push(Edit::new(place, kind, Claim { added, removed, steps, original, moved_from: None }));
    }

    /// Gives the edit just noted the content that its file had before.
    pub fn original(&mut self, content: Option<&str>) {
        if let Some(edit) = self.event.edits.last_mut() {
            Arc::make_mut(&mut edit.claim).original = content.map(str::to_owned);
        }
    }

    /// An edit tool that takes a patch. It is a `Write` if it only adds files.
    pub fn patch(&mut self, text: Option<&str>, native_name: &'static str) {
        let cwd = self.event.cwd.clone();
        patch::add_to(&mut self.event, text.unwrap_or_default(), &cwd, &mut self.checkouts);
        self.event.tool.iter_mut().for_each(|tool| tool.subject_key = None);
        let only_adds = self.event.edits.iter().all(|edit| edit.kind == EditKind::Write);
        self.name(if only_adds { "Write" } else { "Edit" }, &["Edit", "Write", native_name]);
    }

    /// A command that runs in `directory`, or in the event's `cwd`.
    pub fn shell(&mut self, command: Option<&str>, dialect: Dialect, directory: Option<&str>) {
        self.event.cwd = paths::normalize(&self.event.cwd, directory.unwrap_or_default());
        (self.event.command, self.event.dialect) = (command.map(str::to_owned), dialect);
    }

    /// For a host that uses the system's own shell: PowerShell where directories have drive letters.
    pub fn system_dialect(&self) -> Dialect {
        match text_at(self.payload, "cwd").unwrap_or_default().as_bytes() {
            [_, b':', ..] | [b'\\', ..] => Dialect::PowerShell,
            _ => Dialect::Posix,
        }
    }

    pub fn locate(&mut self, path: &str) -> Located {
        let in_home = path.strip_prefix("~/").and_then(|rest| Some(paths::normalize(&env::home_dir()?, rest)));
        self.checkouts.locate(in_home.unwrap_or_else(|| paths::normalize(&self.event.cwd, path)))
    }
}

/// The replacements that an input lists, or else the one that is given.
fn replacements(input: &Value, given: Option<(&str, &str)>) -> Vec<Step> {
    let step = |holder: &Value, (old, new): (&str, &str)| {
        let all = ["replace_all", "replaceAll", "allow_multiple"].iter().any(|key| holder[key] == true)
            || holder["expected_replacements"].as_u64() > Some(1);
        Step::Replace { old: old.to_owned(), new: new.to_owned(), all }
    };
    let listed = |item: &Value| {
        let text = |age: &str| {
            let endings = ["_string", "String", "_str", "_text", "Text"];
            endings.iter().find_map(|ending| item[format!("{age}{ending}")].as_str())
        };
        Some(step(item, text("old").zip(text("new"))?))
    };
    match input["edits"].as_array().or(input["replacements"].as_array()) {
        Some(items) => items.iter().map(listed).collect::<Option<_>>().unwrap_or_default(),
        None => Vec::from_iter(given.map(|texts| step(input, texts))),
    }
}
