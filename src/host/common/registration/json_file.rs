//! A JSON file that belongs to the user. An edit keeps its comments, key order, indentation and line endings.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow, bail};
use jsonc_parser::cst::{CstNode, CstObject, CstRootNode};
use serde_json::Value;

use crate::text;

pub struct JsonFile {
    /// From the project's root, for messages.
    pub name: String,
    pub path: PathBuf,
    pub object: CstObject,
    /// Owns `object`, whose link to it is weak.
    document: CstRootNode,
    unedited: String,
}

impl JsonFile {
    /// A missing or blank file is an empty object.
    pub fn open(root: &Path, name: &str) -> Result<JsonFile> {
        JsonFile::parse(root, name, &text::read(&root.join(name))?.unwrap_or_default())
    }

    pub fn parse(root: &Path, name: &str, content: &str) -> Result<JsonFile> {
        let (path, content) = (root.join(name), if content.trim().is_empty() { "{}\n" } else { content });
        let unusable = |cause: String| anyhow!("{name} is left as it is: {cause}. Fix it and try again");
        let document = CstRootNode::parse(content, &text::JSONC)
            .map_err(|error| unusable(format!("it is not valid JSON ({error})")))?;
        let object = document.object_value_or_create().ok_or_else(|| unusable("it is not a JSON object".into()))?;
        Ok(JsonFile { name: name.to_owned(), path, object, unedited: document.to_string(), document })
    }

    pub fn value(&self) -> Value {
        self.object.to_serde_value().unwrap_or_default()
    }

    /// The file's new text, if an edit changed it.
    pub fn edited(&self) -> Option<String> {
        Some(self.text()).filter(|text| *text != self.unedited)
    }

    pub fn text(&self) -> String {
        self.document.to_string()
    }

    /// Fails if `key`, or a key under it, is written twice: an edit goes to the first, and readers take the last.
    pub fn require_unique(&self, key: &str) -> Result<()> {
        let mut written = self.object.properties();
        written.retain(|property| property.decoded_name().as_deref() == Some(key));
        let twice = match written.as_slice() {
            [] => None,
            [only] => only.value().as_ref().and_then(repeated_key),
            _ => Some(key.to_owned()),
        };
        let Some(twice) = twice else { return Ok(()) };
        bail!(
            "{} is left as it is: it has the key `{twice}` twice in one object. Merge the two and try again",
            self.name
        )
    }

    /// The error for a key whose value is not the `kind` of thing that an edit needs.
    pub fn misshapen(&self, key: &str, kind: &str) -> anyhow::Error {
        anyhow!("{} is left as it is: `{key}` is not {kind}. Fix it and try again", self.name)
    }
}

fn repeated_key(node: &CstNode) -> Option<String> {
    let (children, mut seen) = (node.children(), HashSet::new());
    let mut keys = children.iter().filter_map(|child| child.as_object_prop()?.decoded_name());
    keys.find(|key| !seen.insert(key.clone())).or_else(|| children.iter().find_map(repeated_key))
}
