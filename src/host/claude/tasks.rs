//! Shell commands that go on in the background: their start, the list at a stop, and the notice of their end.

use serde_json::Value;

use crate::{
    hook::{Status, Task},
    host::common::{text_at, transcript::rebuild::tagged},
};

const NOTICE: &str = "<task-notification>";

pub(super) fn told_in(payload: &Value) -> Vec<Task> {
    let started = text_at(&payload["tool_response"], "backgroundTaskId").map(|id| running(id, &payload["tool_input"]));
    let listed = payload["background_tasks"].as_array().into_iter().flatten();
    let listed = listed.filter(|task| task["type"] == "shell" && task["status"] == "running");
    let listed = listed.filter_map(|task| Some(running(text_at(task, "id")?, task)));
    let notices = text_at(payload, "prompt").filter(|prompt| prompt.starts_with(NOTICE)).unwrap_or_default();
    started.into_iter().chain(listed).chain(notices.split(NOTICE).filter_map(ended)).collect()
}

fn running(id: &str, holder: &Value) -> Task {
    Task { id: id.to_owned(), command: text_at(holder, "command").map(str::to_owned), ..Task::default() }
}

fn ended(notice: &str) -> Option<Task> {
    let field = |name| tagged(notice, name);
    let summary = field("summary").filter(|summary| summary.starts_with("Background command"))?;
    // "completed" is also said of an exit code that the host excuses.
    let status = match field("status")? {
        "completed" if summary.ends_with("(exit code 0)") => Status::Ok,
        "failed" => Status::Failed,
        _ => Status::Unknown,
    };
    let (id, output_file) = (field("task-id")?.to_owned(), field("output-file").map(str::to_owned));
    Some(Task { id, command: None, status: Some(status), output_file })
}
