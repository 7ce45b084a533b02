//! What a Terraform or OpenTofu state says is sensitive.

use serde_json::Value as Json;

/// Each such value with its name. `None` if this is no state.
pub fn sensitive(state: &Json) -> Option<Vec<(&str, &Json)>> {
    state.get("terraform_version")?;
    let outputs = state["outputs"].as_object().into_iter().flatten().filter(|(_, output)| output["sensitive"] == true);
    let mut found = Vec::from_iter(outputs.map(|(name, output)| (name.as_str(), &output["value"])));
    for resource in items(&state["resources"]) {
        for instance in items(&resource["instances"]) {
            let attributes = &instance["attributes"];
            // The provider marks every parameter's value. Only a `SecureString` is meant to be secret.
            if resource["type"] == "aws_ssm_parameter" && attributes["type"] != "SecureString" {
                continue;
            }
            found.extend(items(&instance["sensitive_attributes"]).filter_map(|path| follow(path, attributes)));
            // Older versions do not mark what only the provider calls sensitive.
            found.extend((resource["type"] == "random_password").then(|| ("result", &attributes["result"])));
        }
    }
    Some(found)
}

/// A step of a path holds an attribute's name, or an index or a key with its type.
fn follow<'a>(path: &'a Json, attributes: &'a Json) -> Option<(&'a str, &'a Json)> {
    let found = items(path).try_fold((None, attributes), |(name, value), step| {
        match step["value"].get("value").unwrap_or(&step["value"]) {
            Json::String(key) => Some((Some(key.as_str()), value.get(key)?)),
            index => Some((name, value.get(index.as_u64()? as usize)?)),
        }
    })?;
    Some((found.0?, found.1))
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}
