//! Codex's side: one TOML file an agent, and the project's `config.toml`.

use anyhow::{Result, anyhow};
use toml_edit::{DocumentMut, Item, Value, value};

use super::{
    Routing, Writer,
    agents::Agent,
    routing::Choice,
    writer::{Part, with_line_endings_of},
};
use crate::text;

const CONFIG: &str = ".codex/config.toml";
/// Codex drops what `AGENTS.md` holds beyond this, unless `project_doc_max_bytes` is raised.
const DEFAULT_INSTRUCTION_BYTES: usize = 32 << 10;

pub fn carry(writer: &mut Writer, agents: &[Agent], routing: &Routing, instruction_bytes: usize) {
    for agent in agents {
        let toml = render(agent, &routing.for_agent(writer, agent));
        writer.attempt(|writer| writer.file(&format!(".codex/agents/{}.toml", agent.name), toml.as_bytes()));
        // Not even `sandbox_mode` can stand for `tools`: a Codex agent takes its parent's, whatever its file says.
        agent.report_losses(writer, &agent.name, &[]);
    }
    let mut settings: Vec<_> = model_settings(&routing.default).collect();
    if instruction_bytes > DEFAULT_INSTRUCTION_BYTES {
        settings.push(("project_doc_max_bytes", ((2 * instruction_bytes).next_power_of_two() as i64).into()));
    }
    writer.attempt(|writer| settings.into_iter().try_for_each(|(key, wanted)| set(writer, key, wanted)));
}

fn render(agent: &Agent, choice: &Choice) -> String {
    let mut toml = DocumentMut::new();
    toml["name"] = value(&agent.name);
    toml["description"] = value(&agent.description);
    toml.extend(model_settings(choice));
    toml["developer_instructions"] = value(&agent.file.body);
    toml.to_string()
}

fn model_settings(choice: &Choice) -> impl Iterator<Item = (&'static str, Value)> {
    let settings = [("model", &choice.model), ("model_reasoning_effort", &choice.effort)];
    settings.into_iter().filter_map(|(key, text)| Some((key, text.as_deref()?.into())))
}

fn set(writer: &mut Writer, key: &str, mut wanted: Value) -> Result<()> {
    let source = text::read(&writer.project.root.join(CONFIG))?.unwrap_or_default();
    // Only the message, without the library's quote of the file: that may hold a token.
    let mut config: DocumentMut = source.parse().map_err(|error: toml_edit::TomlError| {
        let line = 1 + text::prefix(&source, error.span().map_or(0, |span| span.start)).matches('\n').count();
        anyhow!("{CONFIG} line {line} is not TOML ({}); fix it and run this again", error.message())
    })?;
    let plain =
        |value: &Value| value.as_str().map_or_else(|| value.clone().decorated("", "").to_string(), str::to_owned);
    let current = config.get(key).map(|item| item.as_value().map(plain).unwrap_or_default());
    if let Some(old) = config.get(key).and_then(Item::as_value) {
        *wanted.decor_mut() = old.decor().clone();
    }
    let plain_wanted = plain(&wanted);
    config[key] = Item::Value(wanted);
    let whole = with_line_endings_of(&source, &config.to_string());
    let part = Part {
        file: CONFIG,
        name: key,
        current: current.as_deref().map(str::as_bytes),
        wanted: plain_wanted.as_bytes(),
    };
    writer.part(part, whole.as_bytes()).map(drop)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::{super::source::Markdown, *};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_prompt_comes_back_as_it_was(prompt in r#"(?s)(.|"""|'''|["'\\\n\r\x00]){0,20}"#) {
            let file = Markdown { fields: Default::default(), body: prompt.clone(), is_strict: true };
            let agent = Agent { path: String::new(), name: "a".into(), description: prompt.clone(), file };
            let toml: DocumentMut = render(&agent, &Choice::default()).parse().unwrap();
            prop_assert_eq!(toml["developer_instructions"].as_str(), Some(&*prompt));
            prop_assert_eq!(toml["description"].as_str(), Some(&*prompt));
        }
    }
}
