//! What a command line may do to a checkout, as far as can be told before it runs.

use std::path::{Path, PathBuf};

use super::{
    Birth, Key, Plan, Store,
    brought::{self, Git},
};
use crate::{
    git,
    shell::{Command, Script, Status, Write, WriteKind},
    system::{entry, paths},
    text::among,
};

/// Programs that change no file, unless the parser says that they do.
const READERS: &str = "[ [[ : ag awk base64 basename bat cat cd cksum cmp column comm cut date df diff dirname du echo \
    egrep exit export false fd fgrep file find grep head hexdump hostname id jq less ls lsof md5sum nl nproc od paste \
    pgrep popd printenv printf ps pushd pwd read readlink realpath rev rg sed seq set sha1sum sha256sum shasum sleep \
    sort stat strings tac tail test tr tree true type uname uniq unset wc whereis which whoami";
/// Git's subcommands that leave the working tree alone.
const GIT_READERS: &str = "add blame branch cat-file check-ignore config describe diff diff-tree fetch for-each-ref \
    grep log ls-files ls-remote ls-tree merge-base reflog remote rev-list rev-parse shortlog show show-ref status tag";
/// Those that put other content in it: bringing in other work, or throwing away what is not committed.
const GIT_BRINGERS: &str = "am cherry-pick clone merge pull rebase revert stash submodule";
const GIT_DISCARDERS: &str = "checkout checkout-index clean read-tree reset restore switch";
const MOST_UNCOMMITTED: usize = 10_000;
const MOST_PATHSPECS: usize = 200;

pub fn only_reads(script: &Script) -> bool {
    !script.opaque && script.commands.iter().all(is_reader)
}

/// The files and directories whose content a line may destroy.
pub fn at_risk(script: &Script) -> Vec<PathBuf> {
    let replaces = |write: &&Write| write.kind != WriteKind::Modify && is_saved_first(write);
    let named = script.writes.iter().filter(replaces).map(|write| write.path.clone());
    named.chain(script.commands.iter().flat_map(discarded_by)).filter(|file| file.symlink_metadata().is_ok()).collect()
}

/// A directory that is only written into, as by `tar -C .`, is left to the scan.
fn is_saved_first(write: &Write) -> bool {
    write.kind == WriteKind::Delete || !write.path.is_dir()
}

fn is_git(command: &Command, subcommands: &str) -> bool {
    command.git.as_ref().is_some_and(|git| among(subcommands, &git.subcommand))
}

fn is_stash(command: &Command, actions: &str) -> bool {
    let action = command.git.as_ref().and_then(|git| git.operands.first());
    is_git(command, "stash") && action.is_some_and(|action| among(actions, action))
}

fn is_reader(command: &Command) -> bool {
    let is_the_systems =
        Path::new(&command.called_as).parent().is_none_or(|it| it == "" || it.starts_with("/usr") || it == "/bin");
    let is_known = match command.program.as_str() {
        "" => true,
        "git" => is_git(command, GIT_READERS) || is_stash(command, "list show"),
        "awk" => !command.args.iter().any(|arg| arg.contains(['>', '|']) || arg.contains("system") || arg == "-f"),
        program => among(READERS, program),
    };
    is_known && is_the_systems && command.writes.is_empty() && command.unnamed_writes.is_empty()
}

/// All that a git command might throw away. Which of it really goes is not worked out.
fn discarded_by(command: &Command) -> Vec<PathBuf> {
    let Some(call) = command.git.as_ref().filter(|_| is_git(command, GIT_DISCARDERS)) else { return Vec::new() };
    let cleans = call.subcommand == "clean";
    let pathspecs = if cleans && call.operands.is_empty() { &[".".to_owned()][..] } else { &call.operands[..] };
    let uncommitted = git::uncommitted(&call.cwd, cleans, if cleans { pathspecs } else { &[] }).unwrap_or_default();
    let files = uncommitted.into_iter().filter(|(_, is_tracked)| *is_tracked != cleans).map(|(file, _)| file);
    let mut files: Vec<PathBuf> = files.take(MOST_UNCOMMITTED).collect();
    if cleans && (call.flags.contains_key("x") || call.flags.contains_key("X")) {
        let options = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--"];
        let args: Vec<&str> = options.into_iter().chain(pathspecs.iter().map(String::as_str)).collect();
        let ignored = git::read(&call.cwd, &args, None).unwrap_or_default();
        let ignored = ignored.split(|byte| *byte == 0).filter(|path| !path.is_empty()).take(MOST_UNCOMMITTED);
        files.extend(ignored.map(|path| paths::normalize(&call.cwd, entry::path_from(path))));
    }
    files
}

/// The parser gives each source of `mv`, and then what that is written to.
fn moves_in(root: &Path, script: &Script) -> Vec<(Key, Birth)> {
    let (mut found, mut source) = (Vec::new(), None);
    for write in script.commands.iter().filter(|command| command.program == "mv").flat_map(|command| &command.writes) {
        match (write.kind, Store::key_in(root, &write.path)) {
            (WriteKind::Delete, None) => source = write.path.symlink_metadata().ok().as_ref().and_then(Birth::of),
            (WriteKind::Delete, Some(_)) => source = None,
            (_, target) => found.extend(target.zip(source)),
        }
    }
    found
}

impl Plan {
    /// For a line that does not only read. It runs git if the line destroys anything, so it must not hold the store.
    pub fn for_command(root: &Path, script: &Script) -> Plan {
        let keys = |files: &mut dyn Iterator<Item = &PathBuf>| files.filter_map(|it| Store::key_in(root, it)).collect();
        let any = |test: &dyn Fn(&Command) -> bool| script.commands.iter().any(test);
        let mut named: Vec<Key> = keys(&mut script.writes.iter().filter(|it| is_saved_first(it)).map(|it| &it.path));
        let mut uncommitted: Vec<Key> =
            keys(&mut script.commands.iter().flat_map(discarded_by).collect::<Vec<_>>().iter());
        named.extend(uncommitted.iter().cloned());

        let deletes = |write: &&Write| write.kind == WriteKind::Delete && write.path.symlink_metadata().is_ok();
        let deleted: Vec<Key> = keys(&mut script.writes.iter().filter(deletes).map(|write| &write.path));
        let destroys = !deleted.is_empty() || !uncommitted.is_empty();
        if any(&|command| is_git(command, "commit stash")) {
            uncommitted.clear();
        } else if !deleted.is_empty() {
            let literal = |key: &Key| format!(":(literal)./{}", super::show(key));
            let pathspecs: Vec<_> = deleted.iter().filter(|_| deleted.len() <= MOST_PATHSPECS).map(literal).collect();
            let found = git::uncommitted(root, true, &pathspecs).unwrap_or_default();
            uncommitted.extend(keys(&mut found.iter().take(MOST_UNCOMMITTED).map(|(file, _)| file)));
        }
        let is_in_merge = !uncommitted.is_empty() && brought::is_merging(root);
        if is_in_merge {
            let merged = brought::as_merged(root);
            uncommitted.retain(|key| !merged.contains(&root.join(entry::path_from(key))));
        }

        let rewrites = |it: &Command| (is_git(it, GIT_BRINGERS) || is_git(it, GIT_DISCARDERS)) && !is_reader(it);
        let git = any(&rewrites).then(|| Git {
            is_alone: !script.opaque && !any(&|it| !rewrites(it) && !is_reader(it) && !is_git(it, "commit push")),
            stages_alone: !script.opaque && !any(&|command| is_git(command, "add apply commit mv rm stage")),
            applies_stash: any(&|command| is_stash(command, "pop apply branch")),
            makes_stash: any(&|it| is_git(it, "stash") && !is_stash(it, "pop apply branch list show drop clear")),
            merges: any(&|command| is_git(command, "am cherry-pick merge pull rebase revert")),
            written: keys(
                &mut script.commands.iter().filter(|it| !rewrites(it)).flat_map(|it| &it.writes).map(|it| &it.path),
            ),
            stash: None,
            is_in_merge,
        });
        let is_background = any(&|command| command.status == Status::Background && !is_reader(command))
            && !any(&|command| command.program == "wait");
        Plan {
            named,
            is_broad: true,
            is_background,
            destroys,
            git,
            uncommitted,
            reflog: 0,
            moves_in: moves_in(root, script),
        }
    }
}
