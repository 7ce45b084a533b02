//! `mewkit setup`

use std::{
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use anyhow::{Context, Result, ensure};

use super::output;
use crate::{
    project::{DATA_DIR, Project},
    system::programs,
};

const PACKAGE: &str = "jira-as==2.1.0";

/// Install the Jira client from PyPI, into an environment of its own. Needs Python 3.10 or later
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit setup && mewkit jira --help")]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitCode> {
    let project = Project::here_in_full()?;
    let python = ["python3", "python"].into_iter().find_map(programs::find);
    let python = python.context("there is no python3 on PATH; install Python 3.10 or later")?;
    let directory = environment(&project);
    project.create_data_dir("state")?;
    // `-I` keeps a `venv.py` or `pip.py` in the working directory from standing in for the module.
    let made = Command::new(python).args(["-I", "-m", "venv", "--clear"]).arg(&directory).status()?;
    ensure!(made.success(), "Python could not make {}; is its venv module installed?", project.show(&directory));
    let python = program_in(&directory, "python").context("the new environment has no Python")?;
    let install = ["-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", PACKAGE];
    let installed = Command::new(python).args(install).status()?;
    ensure!(installed.success(), "pip could not install {PACKAGE}, which needs Python 3.10 or later and PyPI");
    output::say(format_args!("Installed {PACKAGE} in {}. `mewkit jira` runs it.", project.show(&directory)));
    Ok(ExitCode::SUCCESS)
}

/// Under `state/`, where the guards let no agent write, since what is in it is given the token.
pub fn environment(project: &Project) -> PathBuf {
    project.main.join(DATA_DIR).join("state/jira-as")
}

pub fn program_in(environment: &Path, name: &str) -> Option<PathBuf> {
    ["bin", "Scripts"].into_iter().find_map(|folder| which::which(environment.join(folder).join(name)).ok())
}
