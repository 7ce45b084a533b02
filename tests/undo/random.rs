//! Random file operations, undone and redone in a random order.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

use fastrand::Rng;

use crate::agent::{Agent, assert_tree, project, tree};

/// So few names that operations meet. It never leads through a link.
fn place(random: &mut Rng, root: &Path) -> PathBuf {
    let mut path = root.to_owned();
    loop {
        path.push(random.choice(["a", "A", "b c", "-d", "é\n"]).unwrap());
        if !path.symlink_metadata().is_ok_and(|it| it.is_dir()) || random.u8(..3) == 0 {
            return path;
        }
    }
}

fn operate(random: &mut Rng, root: &Path) {
    let (path, other) = (place(random, root), place(random, root));
    let is_file = |path: &Path| path.symlink_metadata().is_ok_and(|it| it.is_file());
    let clear = || fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    let bytes: Vec<u8> = (0..random.usize(..4)).map(|_| random.u8(..)).collect();
    // Some fail, such as a move of a directory into itself.
    let _ = match random.u8(..10) {
        0 | 1 if is_file(&path) => fs::write(&path, bytes),
        0..=2 => clear().or(Ok(())).and_then(|()| fs::write(&path, bytes)),
        3 | 4 => clear().or(Ok(())).and_then(|()| fs::create_dir(&path)),
        5 => clear(),
        6 => fs::rename(&path, other),
        7 => clear().or(Ok(())).and_then(|()| symlink(other, &path)),
        8 if is_file(&other) => fs::hard_link(other, &path),
        _ if path.is_symlink() => Ok(()),
        _ => fs::set_permissions(&path, Permissions::from_mode(0o700 | random.u32(..0o100))),
    };
}

#[test]
fn any_turns_are_undone_and_redone_exactly() {
    for seed in 0..6 {
        let (scratch, mut random) = (project(), Rng::with_seed(seed));
        let agent = Agent::new(&scratch, "s1");
        (0..30).for_each(|_| operate(&mut random, &scratch.root));
        let mut trees = vec![tree(&scratch)];
        while trees.len() < 5 {
            agent.prompt("Work");
            for _ in 0..random.usize(1..4) {
                agent.call(|| (0..random.usize(1..8)).for_each(|_| operate(&mut random, &scratch.root)));
            }
            agent.stop();
            trees.push(tree(&scratch));
            trees.dedup();
        }
        let mut at = trees.len() - 1;
        for goal in [0, random.usize(1..4), random.usize(..2), at] {
            while at != goal {
                let command = if goal < at { "undo" } else { "redo" };
                at = if goal < at { at - 1 } else { at + 1 };
                match random.bool() {
                    true => drop(scratch.mewkit(&[command, "--yes"]).ok()),
                    false => drop(agent.prompt(&format!("##{command}"))),
                }
                assert_tree(&scratch, &trees[at], &format!("seed {seed}, {command} to {at}"));
            }
        }
    }
}
