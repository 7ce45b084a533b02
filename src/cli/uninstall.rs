//! `mewkit uninstall`

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<std::process::ExitCode> {
    anyhow::bail!("`mewkit uninstall` is not available yet")
}
