//! Programs that take sources and a destination: `cp`, `mv`, `install`, `ln`, `rsync` and `scp`.

use std::path::Path;

use super::Effects;
use crate::{
    shell::{MAX_DEPTH, WriteKind, expand::Value, options::Options},
    system::paths,
};

pub fn describe(program: &str, args: &[Value], effects: &mut Effects) {
    let valued = match program {
        "rsync" => "-e -f --rsh --filter --exclude --include --exclude-from --include-from --files-from --chmod",
        "scp" => "-i -P -o -F -J -l -c -S",
        "install" => "-t -m -o -g -S --target-directory --mode --owner --group",
        _ => "-t -S --target-directory --suffix",
    };
    let options = Options::parse(args, valued);
    let dry_run = program == "rsync" && options.has("-n --dry-run --list-only");
    if dry_run || (program == "install" && options.has("-d")) {
        return;
    }
    let here = Value::known(".");
    let (sources, destination) = match (options.value("-t --target-directory"), options.operands.as_slice()) {
        (Some(directory), sources) => (sources, directory),
        (None, sources @ [_]) if program == "ln" => (sources, &here),
        (None, [sources @ .., destination]) => (sources, destination),
        (None, []) => return,
    };
    let replaces = options.has("--no-target-directory")
        || match program {
            "ln" => options.has("-T -n -h"),
            "rsync" | "scp" => false,
            _ => options.has("-T"),
        };
    let into_directory = !replaces
        && (sources.len() > 1
            || destination.text.ends_with('/')
            || options.value("-t --target-directory").is_some()
            || effects.is_directory(destination));
    let is_remote = |file: &Value| matches!(program, "rsync" | "scp") && is_remote(&file.text);
    let keeps_existing = matches!(program, "cp" | "mv") && options.has("-n --no-clobber");
    for source in sources {
        match program {
            "mv" => effects.write(source, WriteKind::Delete),
            "ln" if options.has("-s --symbolic") => {}
            _ if is_remote(source) => {}
            _ => effects.read(source),
        }
        let name = source.text.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
        let contents_only = program == "rsync" && source.text.ends_with('/');
        let target = match into_directory && !contents_only {
            true => Value { text: format!("{}/{name}", destination.text), known: destination.known && source.known },
            false => destination.clone(),
        };
        let kept = keeps_existing && effects.locate(&target).is_some_and(|path| path.is_file());
        if !is_remote(destination) && !kept {
            let from = effects.locate(source).filter(|_| program != "ln");
            write_over(from.as_deref(), &target, 0, effects);
        }
        if let Some(link) = effects.locate(&target).filter(|_| program == "ln" && source.known) {
            // The target of a symbolic link starts in the link's own directory.
            let symbolic = link.parent().filter(|_| options.has("-s --symbolic") && !options.has("-r --relative"));
            let leads_to = symbolic.map(|parent| paths::normalize(parent, &source.text)).or(effects.locate(source));
            leads_to.into_iter().for_each(|leads_to| effects.disk.add_link(link.clone(), leads_to));
        }
    }
}

/// `host:path`, but not `C:/path` or `./a:b`.
pub fn is_remote(operand: &str) -> bool {
    operand.split_once(':').is_some_and(|(host, _)| host.len() > 1 && !host.starts_with(['/', '.']))
}

/// A directory that is copied onto another writes only the entries that it has.
fn write_over(source: Option<&Path>, target: &Value, depth: usize, effects: &mut Effects) {
    let merged = source.filter(|source| depth < MAX_DEPTH && source.is_dir() && effects.is_directory(target));
    let Some((source, entries)) = merged.and_then(|source| Some((source, effects.disk.list(source)?))) else {
        let kind = if effects.is_directory(target) { WriteKind::Modify } else { WriteKind::Write };
        return effects.write(target, kind);
    };
    for entry in entries {
        let inner = target.with(format!("{}/{}", target.text, entry.name));
        write_over(entry.is_directory.then(|| source.join(&entry.name)).as_deref(), &inner, depth + 1, effects);
    }
}
