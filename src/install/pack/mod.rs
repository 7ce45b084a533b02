//! Vendors packs into a project, and keeps their lock.

mod source;

use std::{fs, path::Path};

use anyhow::{Context, Result, bail};
pub use source::Source;

use crate::{
    engine::{Entry, Inventory},
    git, pipeline,
    project::{
        Project,
        layers::Origin,
        packs::{self, LOCK_FILE, PACKS_DIR, Pin, Pins},
        settings::Settings,
    },
    system::{Durability, entry, paths, write_atomic},
    text,
};

/// A pack that has been fetched and found sound, and is not in the project yet.
pub struct Offer {
    pub name: String,
    pub pin: Pin,
    /// What the project has under this name.
    pub replaces: Option<Pin>,
    /// The entries that it adds or changes, as they would then be.
    pub entries: Vec<Entry>,
    files: Vec<source::File>,
}

impl Offer {
    pub fn fetch(project: &Project, source: &Source, name: Option<&str>) -> Result<Offer> {
        let (is_named, name) = (name.is_some(), name.map_or_else(|| source.name(), str::to_owned));
        packs::check_name(&name).context("give it a name with --name")?;
        let (recorded, replaces) = (source.recorded(&project.root), packs::read_lock(&project.root)?.remove(&name));
        match &replaces {
            Some(old) if old.source != recorded && !is_named => {
                bail!("pack {name} is from {}; replace it with --name {name}, or give another name", old.source)
            }
            None if project.root.join(PACKS_DIR).join(&name).symlink_metadata().is_ok() => {
                bail!("{PACKS_DIR}/{name} exists and is not in {LOCK_FILE}; move it away, or give another --name")
            }
            _ => {}
        }
        let (files, commit) = source.fetch()?;
        let pin = Pin { source: recorded, reference: source.reference.clone(), commit, ..Pin::default() };
        let mut offer = Offer { name, pin, replaces, entries: Vec::new(), files };
        offer.try_alone()?;
        offer.check_names(project)?;
        Ok(offer)
    }

    /// Loads it in an empty project, to learn what it asks for and that it works once that is granted.
    fn try_alone(&mut self) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let root = paths::resolve(scratch.path());
        let folder = root.join(PACKS_DIR).join(&self.name);
        self.unpack(&folder)?;
        self.pin.sha256 = packs::hash(&folder)?;
        let inspect = |pin: &Pin| -> Result<Inventory> {
            write_lock(&root, &Pins::from([(self.name.clone(), pin.clone())]))?;
            let settings = Settings::load_with(&root, Default::default());
            Ok(pipeline::inspect(&Project { root: root.clone(), main: root.clone(), settings, outside: None }))
        };
        self.pin.granted = inspect(&self.pin)?.ungranted;
        let inventory = inspect(&self.pin)?;
        if !inventory.problems.is_empty() {
            bail!("it does not load: {}", inventory.problems.join("; "));
        }
        let entries = inventory.handlers.into_iter().map(|handler| handler.entry);
        self.entries = entries.filter(|entry| !entry.last_layer().is_built_in()).collect();
        Ok(())
    }

    /// Two handlers that only share a name would be merged into one.
    fn check_names(&self, project: &Project) -> Result<()> {
        for taken in pipeline::inspect(project).handlers.into_iter().map(|handler| handler.entry) {
            let is_foreign = !taken.origin.is_built_in() && taken.origin != Origin::Pack(self.name.clone());
            if is_foreign && self.entries.iter().any(|entry| entry.name == taken.name) {
                bail!(
                    "{} already has a handler named {}; rename or remove that one",
                    taken.origin.manifest(),
                    taken.name
                );
            }
        }
        Ok(())
    }

    fn unpack(&self, folder: &Path) -> Result<()> {
        for file in &self.files {
            let path = folder.join(&file.path);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(&path, &file.content).with_context(|| format!("cannot write {}", path.display()))?;
            if file.is_program {
                entry::set_mode(&path, 0o755)?;
            }
        }
        Ok(())
    }

    /// Whether the project has just this already.
    pub fn is_in(&self, project: &Project) -> bool {
        let hash = packs::hash(&project.root.join(PACKS_DIR).join(&self.name));
        self.replaces.as_ref() == Some(&self.pin) && hash.is_ok_and(|hash| hash == self.pin.sha256)
    }

    /// Gives those of its files that git ignores, without which the pack is broken in every other clone.
    pub fn install(&self, project: &Project) -> Result<Vec<String>> {
        let _lock = project.lock("packs")?;
        let (mut pins, all) = (packs::read_lock(&project.root)?, project.root.join(PACKS_DIR));
        fs::create_dir_all(&all)?;
        let (staging, folder) = (tempfile::Builder::new().prefix(".new-").tempdir_in(&all)?, all.join(&self.name));
        self.unpack(&staging.path().join("new"))?;
        if folder.symlink_metadata().is_ok() {
            fs::rename(&folder, staging.path().join("old"))?;
        }
        fs::rename(staging.path().join("new"), &folder)?;
        pins.insert(self.name.clone(), self.pin.clone());
        write_lock(&project.root, &pins)?;

        let paths = self.files.iter().map(|file| format!("{PACKS_DIR}/{}/{}\0", self.name, file.path));
        let asked = paths.chain([format!("{LOCK_FILE}\0")]).collect::<String>().into_bytes();
        let ignored = git::read(&project.root, &["check-ignore", "-z", "--stdin"], Some(asked)).unwrap_or_default();
        Ok(String::from_utf8_lossy(&ignored).split_terminator('\0').map(str::to_owned).collect())
    }
}

pub fn remove(project: &Project, name: &str) -> Result<()> {
    let _lock = project.lock("packs")?;
    let mut pins = packs::read_lock(&project.root)?;
    if pins.remove(name).is_none() {
        let meant = text::nearest(name, pins.keys().map(String::as_str));
        bail!(
            "there is no pack {name}; {}",
            meant.map_or("see `mewkit pack list`".into(), |it| format!("did you mean {it}?"))
        );
    }
    write_lock(&project.root, &pins)?;
    let (all, folder) = (project.root.join(PACKS_DIR), format!("{PACKS_DIR}/{name}"));
    if all.join(name).symlink_metadata().is_ok() {
        fs::remove_dir_all(all.join(name)).with_context(|| format!("cannot remove {folder}"))?;
    }
    // It goes only if it is empty.
    let _ = fs::remove_dir(all);
    Ok(())
}

fn write_lock(root: &Path, pins: &Pins) -> Result<()> {
    if pins.is_empty() {
        return Ok(fs::remove_file(root.join(LOCK_FILE))?);
    }
    write_atomic(&root.join(LOCK_FILE), serde_json::to_string_pretty(pins)? + "\n", Durability::Disk)
}
