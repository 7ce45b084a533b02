//! `handlers.json`, the list of what MeowKit's dispatcher runs.

use jsonc_parser::cst::{CstArray, CstNode};

use crate::host::common::registration::json_file::JsonFile;

pub const FILE: &str = "handlers.json";

const COVERED_HANDLERS: [&str; 10] = [
    "handlers/auto-checkpoint.cjs",
    "handlers/budget-tracker.cjs",
    "handlers/build-verify.cjs",
    "handlers/checkpoint-writer.cjs",
    "handlers/immediate-capture-handler.cjs",
    "handlers/loop-detection.cjs",
    "handlers/model-detector.cjs",
    "handlers/orientation-ritual.cjs",
    "handlers/review-evidence-tag.cjs",
    "handlers/safety-sentinel-inject.cjs",
];

/// One line of the dispatcher's registry.
pub struct Handler {
    event: String,
    /// `None` where the event has a plain list.
    matcher: Option<String>,
    /// From the hooks directory.
    pub path: String,
    node: CstNode,
}

/// The registry maps an event to a list of paths, or to an object from matcher to such a list.
pub fn handlers(registry: &JsonFile) -> Vec<Handler> {
    let mut handlers = Vec::new();
    for event in registry.object.properties() {
        let mut add = |matcher: Option<String>, list: Option<CstArray>| {
            for node in list.iter().flat_map(CstArray::elements) {
                let Some(path) = node.as_string_lit().and_then(|path| path.decoded_value().ok()) else { continue };
                let (event, path) = (event.decoded_name().unwrap_or_default(), path.trim_start_matches("./").into());
                handlers.push(Handler { event, matcher: matcher.clone(), path, node });
            }
        };
        add(None, event.array_value());
        for matcher in event.object_value().iter().flat_map(|matchers| matchers.properties()) {
            add(matcher.decoded_name(), matcher.array_value());
        }
    }
    handlers
}

impl Handler {
    pub fn is_stock(&self) -> bool {
        COVERED_HANDLERS.contains(&self.path.as_str())
    }

    /// `arguments` are the dispatcher's: an event and perhaps a matcher, which it compares literally.
    pub fn runs_for(&self, arguments: &[String]) -> bool {
        arguments.first() == Some(&self.event) && (self.matcher.is_none() || self.matcher.as_ref() == arguments.get(1))
    }

    /// Also removes the matcher and the event if nothing else is under them.
    pub fn remove(self) {
        let containers: Vec<_> = self.node.ancestors().collect();
        self.node.remove();
        for container in containers {
            let is_empty = container.children_exclude_trivia_and_tokens().is_empty();
            if let Some(key) = container.parent().and_then(|parent| parent.as_object_prop()).filter(|_| is_empty) {
                key.remove();
            }
        }
    }
}
