//! `mewkit handlers test`

use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::{
    cli::output::{self, BAD, GOOD, PLAIN, STRONG},
    pipeline,
    project::{HOOKS_DIR, Project},
    rehearsal::testing::{self, Case, Suite},
    text,
};

/// Run the Lua tests beside the handlers, each in a scratch project
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit handlers test no-console-log")]
pub struct Args {
    /// Only this handler's tests
    name: Option<String>,
    /// Run mewkit's own tests on its built-in handlers and guards
    #[arg(long)]
    built_in: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let project = (!args.built_in).then(Project::here_in_full).transpose()?;
    let suites = choose(project.as_ref(), args.name.as_deref())?;
    let (mut passed, mut failed) = (0, 0);
    for suite in &suites {
        output::say_styled(&[(STRONG, &suite.path)]);
        let mut report = |case: Case| match case.failure {
            None => {
                passed += 1;
                output::say_styled(&[(GOOD, "  ok    "), (PLAIN, &case.name)]);
            }
            Some(failure) => {
                failed += 1;
                output::say_styled(&[(BAD, "  FAIL  "), (PLAIN, &case.name)]);
                failure.lines().for_each(|line| output::say(format_args!("        {line}")));
            }
        };
        if let Err(error) = suite.run(project.as_ref(), &mut report) {
            report(Case { name: "(loading the file)".to_owned(), failure: Some(format!("{error:#}")) });
        }
    }
    // A rule that does not load protects nothing, also when it has no test.
    for problem in
        project.iter().filter(|_| args.name.is_none()).flat_map(|project| pipeline::inspect(project).problems)
    {
        failed += 1;
        output::say_styled(&[(BAD, "FAIL  "), (PLAIN, &problem)]);
    }
    output::say_styled(&[(if failed > 0 { BAD } else { GOOD }, &format!("{passed} passed, {failed} failed"))]);
    Ok(if failed > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// A name that the project has no tests for may be a built-in handler's.
fn choose(project: Option<&Project>, name: Option<&str>) -> Result<Vec<Suite>> {
    let mut suites = project.map_or_else(testing::built_in_suites, testing::project_suites);
    let Some(name) = name else {
        if suites.is_empty() {
            bail!("there is no {HOOKS_DIR}/NAME.test.lua; `mewkit handlers new NAME` writes a handler and its test");
        }
        return Ok(suites);
    };
    suites.extend(testing::built_in_suites());
    match suites.iter().find(|suite| suite.handler == name || suite.handler.rsplit('/').next() == Some(name)) {
        Some(suite) => Ok(vec![suite.clone()]),
        None => {
            let meant = text::nearest(name, suites.iter().map(|suite| suite.handler.as_str()));
            let hint = meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
            bail!("there is no {HOOKS_DIR}/{name}.test.lua{hint}")
        }
    }
}
