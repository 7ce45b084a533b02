//! Which projects this person trusts. It matters only to calls that come through their own host settings: a host asks
//! for trust before it runs a project's hooks, but runs the person's in any clone.

use std::{
    fs::{self, File},
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::{Project, settings::Settings, worktrees};
use crate::{
    system::{Durability, entry, paths, write_atomic},
    text,
};

pub const UNTRUSTED: &str = "this project is not trusted, so its own handlers, config and dotenv files are not loaded \
    and no checker runs. The guards are on. If you trust its code, run `mewkit trust` in it";

/// Holds the project's path, for people who look.
const TRUSTED: &str = "trusted";
/// The person's registration, and not the project's, was the last to handle a session here.
const BY_USER: &str = "by-user";
const TOLD: &str = "told";

/// Holds all that this module keeps.
fn home() -> Result<PathBuf> {
    Ok(entry::state_home().context("neither XDG_STATE_HOME nor HOME is set")?.join("mewkit/trust"))
}

/// The directory of the sessions' marks. It exists for a person who has registered mewkit for themselves.
pub fn marks() -> Result<PathBuf> {
    Ok(home()?.join("sessions"))
}

/// The directory for one checkout. Until it is trusted, its `.meowkit/` is in there.
pub fn place(root: &Path) -> Result<PathBuf> {
    let name = text::sha256(entry::name_bytes(paths::resolve(root).as_os_str()));
    Ok(home()?.join("projects").join(&name[..32]))
}

/// The root whose trust counts. Any directory can claim to be a worktree, so the main checkout must name it too.
fn subject(root: &Path, main: &Path) -> PathBuf {
    let real = paths::resolve(root);
    let is_linked = root != main && worktrees::linked_roots(main).iter().any(|it| paths::resolve(it) == real);
    if is_linked { paths::resolve(main) } else { real }
}

/// Returns the root that is now trusted.
pub fn grant(project: &Project) -> Result<PathBuf> {
    let root = subject(&project.root, &project.main);
    write_atomic(&create_place(&root)?.join(TRUSTED), paths::slashed(&root) + "\n", Durability::Disk)?;
    Ok(root)
}

/// Returns the root that is no longer trusted, if it was.
pub fn revoke(project: &Project) -> Result<Option<PathBuf>> {
    let root = subject(&project.root, &project.main);
    let file = place(&root)?.join(TRUSTED);
    match fs::remove_file(&file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        removed => removed.map(|()| Some(root)).with_context(|| format!("cannot remove {}", file.display())),
    }
}

fn create_place(root: &Path) -> Result<PathBuf> {
    let place = place(root)?;
    entry::create_private_directory(&place).with_context(|| format!("cannot create {}", place.display()))?;
    Ok(place)
}

/// Records whose registration handles this checkout, so that commands see it as its hooks do.
pub fn note_handled(root: &Path, by_user: bool) {
    if is_handled_by_user(root) != by_user
        && let Ok(file) = create_place(root).map(|place| place.join(BY_USER))
    {
        let _ = if by_user { fs::write(file, "") } else { fs::remove_file(file) };
    }
}

pub fn is_handled_by_user(root: &Path) -> bool {
    place(root).is_ok_and(|place| place.join(BY_USER).exists())
}

/// What to tell the person, the first time that this is asked in a project that they have not trusted.
pub fn notice(project: &Project) -> Option<String> {
    let place = &project.outside.as_ref()?.root;
    let is_first = place.join(BY_USER).exists() && File::create_new(place.join(TOLD)).is_ok();
    is_first.then(|| format!("mewkit: {UNTRUSTED}."))
}

/// What stands in for `root` and `main` of an untrusted project, as the holders of `.meowkit/`.
#[derive(Clone)]
pub struct Outside {
    pub root: PathBuf,
    pub main: PathBuf,
}

impl Project {
    /// The project around `start`, as the person's own registration sees it.
    pub fn for_user(start: &Path) -> Result<Project> {
        let (root, main) = super::roots(start);
        if !place(&subject(&root, &main))?.join(TRUSTED).exists() {
            return Project::untrusted(start);
        }
        Ok(Project { settings: Settings::load(&root, &main).with_gates_off(), root, main, outside: None })
    }

    /// The project around `start`, with nothing of its own loaded.
    pub fn untrusted(start: &Path) -> Result<Project> {
        let (root, main) = super::roots(start);
        let real_place = |root: &Path| place(root).map(|place| paths::resolve(&place));
        let own = real_place(&root)?;
        let shared = if root == main { own.clone() } else { real_place(&subject(&root, &main))? };
        let outside = Some(Outside { root: own, main: shared });
        Ok(Project { settings: Settings::without_project().with_gates_off(), root, main, outside })
    }

    /// Whether its own manifests, settings and data count.
    pub fn is_trusted(&self) -> bool {
        self.outside.is_none()
    }
}
