//! No hook can replace the output of a command that failed. But Claude Code runs the session's env file before each
//! command, after its permission rules, and sends the output to a file. So the shell has that file masked as it exits.

use std::{
    env,
    fs::{self, File, OpenOptions},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::{
    hook::Event,
    host::Mask,
    project::Project,
    system::{native, paths},
    text,
};

/// The rest of the host's command line runs in a subshell, where neither `exec` nor a trap of its own displaces ours.
/// Where that line cannot be found, the trap alone is left.
const SCRIPT: &str = r#"if [ -s {switch} ] && [ -x {program} ] && [ -z "${__mewkit_line-}" ]; then
  __mewkit_mask() { {program} mask {root} </dev/null 2>/dev/null; }
  trap __mewkit_mask EXIT
  __mewkit_line="${BASH_EXECUTION_STRING-${ZSH_EXECUTION_STRING-none}}"
  case "$__mewkit_line" in *'# mewkit'': end'*) (eval "${__mewkit_line#*'# mewkit'': end'}"); exit ;; esac
fi # mewkit: end
"#;
/// The host makes this up for each session. It is no reason to slow a command.
const SESSION_TOKEN: &str = "CLAUDE_CODE_MESSAGING_TOKEN";

/// It exists once the script is in place, and is empty while there is nothing to hide.
fn switch(project: &Project, event: &Event) -> PathBuf {
    project.data("state/sessions").join(text::file_name_for(event.session()) + ".mask")
}

/// Tries what `mewkit mask` depends on. Without it, commands that may print a secret are refused beforehand.
fn can_find_output(project: &Project) -> bool {
    File::open(&project.root).and_then(native::path_of).is_ok_and(|path| path == paths::resolve(&project.root))
}

pub(super) struct EnvFile;

impl Mask for EnvFile {
    fn install(&self, project: &Project, event: &Event) -> Result<()> {
        let Some(file) = env::var_os("CLAUDE_ENV_FILE").filter(|it| !it.is_empty() && can_find_output(project)) else {
            return Ok(());
        };
        let places =
            [("switch", switch(project, event)), ("program", env::current_exe()?), ("root", project.root.clone())];
        let fill = |piece: &str| {
            let filled =
                places.iter().find_map(|(name, path)| Some((piece.strip_prefix(name)?.strip_prefix('}')?, path)));
            let quoted = |(rest, path): (&str, &PathBuf)| text::shell_quoted(&paths::slashed(path)) + rest;
            filled.map_or_else(|| format!("{{{piece}"), quoted)
        };
        let template = SCRIPT.replace(" mask ", if project.is_trusted() { " mask " } else { " mask --untrusted " });
        let script = template.split('{').map(fill).collect::<String>().split_off(1);
        let append = |file: &Path, text: &str| {
            let opened = OpenOptions::new().append(true).create(true).open(file);
            opened
                .and_then(|mut it| it.write_all(text.as_bytes()))
                .with_context(|| format!("cannot write {}", file.display()))
        };
        if !fs::read_to_string(&file).is_ok_and(|written| written.contains(&script)) {
            append(Path::new(&file), &format!("\n{script}"))?;
        }
        project.create_data_dir("state/sessions")?;
        append(&switch(project, event), "")
    }

    fn is_installed(&self, project: &Project, event: &Event) -> bool {
        switch(project, event).exists()
    }

    /// Switches the script on while any secret is known.
    fn update(&self, project: &Project, event: &Event, names: &[&str]) -> Result<()> {
        let (file, state) =
            (switch(project, event), if names.iter().any(|name| *name != SESSION_TOKEN) { "on" } else { "" });
        if file.metadata().is_ok_and(|metadata| metadata.len() != state.len() as u64) {
            fs::write(&file, state).with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok(())
    }
}
