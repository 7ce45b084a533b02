//! `mewkit check`

use std::process::ExitCode;

use super::output::{self, BAD, CAUTION, FAINT, PLAIN, STRONG};
use crate::{
    git::{self, diff::Scope},
    pipeline::check::{self, Level, Said},
    project::Project,
    system::paths,
    text,
};

/// Run the rules over a git diff, with no agent. By default, all that is not committed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit check --base origin/main --format github")]
pub struct Args {
    /// Only what the next commit would hold
    #[arg(long, conflicts_with = "base")]
    staged: bool,
    /// All changes to tracked files since this branch left REF
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let project = Project::here_in_full()?;
    let root = project.root.clone();
    project.settings.problems.iter().for_each(output::warn);
    let scope = args.base.map_or(if args.staged { Scope::Staged } else { Scope::Uncommitted }, Scope::Since);
    let checked = check::check(project, &scope)?;
    let count = |level| checked.findings.iter().filter(|it| it.level == level).count();
    let (blocks, errors) = (count(Level::Block), count(Level::Error));
    match args.format {
        Format::Json => output::json(&checked)?,
        Format::Text => checked.findings.iter().for_each(print),
        Format::Github => {
            let from_top = |path: &str| paths::from_root(git::top(&root).unwrap_or(&root), &root.join(path));
            checked.findings.iter().for_each(|it| output::say(annotation(it, it.path.as_deref().map(from_top))));
        }
    }
    if args.format != Format::Json {
        let counts = [(checked.files, "changed file"), (blocks, "block"), (count(Level::Warning), "warning")];
        let counts = counts.into_iter().chain((errors > 0).then_some((errors, "error")));
        let words = counts.map(|(count, noun)| text::counted(count, noun));
        output::say(Vec::from_iter(words).join(", "));
    }
    Ok(if blocks + errors > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn print(said: &Said) {
    let (style, level) = match said.level {
        Level::Block => (BAD, "block: "),
        Level::Error => (BAD, "error: "),
        Level::Warning => (CAUTION, "warning: "),
    };
    let line = said.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = said.path.as_ref().map(|path| format!("{}{line}: ", text::one_line(path, 4096))).unwrap_or_default();
    let (message, handler) = (said.message.trim_end().replace('\n', "\n  | "), format!(" [{}]", said.handler));
    output::say_styled(&[(STRONG, &place), (style, level), (PLAIN, &message), (FAINT, &handler)]);
}

fn annotation(said: &Said, file: Option<String>) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let line = said.line.filter(|_| file.is_some()).map(|line| line.to_string());
    let properties = [("file", file), ("line", line), ("title", Some(said.handler.clone()))].into_iter();
    let properties = properties
        .filter_map(|(key, value)| Some(format!("{key}={}", data(&value?).replace(':', "%3A").replace(',', "%2C"))));
    let level = if said.level == Level::Warning { "warning" } else { "error" };
    format!("::{level} {}::{}", Vec::from_iter(properties).join(","), data(&said.message))
}
