//! Archivers and compressors. Of what an archive unpacks to, only a directory that is named is known.

use super::Effects;
use crate::shell::{WriteKind, expand::Value, options::Options};

pub fn tar(args: &[Value], effects: &mut Effects) {
    let mut args = args.to_vec();
    // The old form, `tar czf`, has no dash.
    if let Some(first) = args.first_mut().filter(|first| !first.text.starts_with('-')) {
        first.text.insert(0, '-');
    }
    let options =
        Options::parse(&args, "-f -C -T -X -I --file --directory --exclude --exclude-from --files-from --transform");
    let packs = options.has("-c -r -u --create --append --update");
    for archive in options.values("-f --file") {
        if packs { effects.write(archive, WriteKind::Write) } else { effects.read(archive) }
    }
    options.values("-C --directory").for_each(|directory| effects.enter(directory));
    if options.has("-C --directory") && options.has("-x --extract") && options.operands.is_empty() {
        effects.write(&Value::known("."), WriteKind::Modify);
    }
    for member in &options.operands {
        if packs || options.has("-O --to-stdout") {
            effects.read(member);
        } else if options.has("-x --extract") {
            effects.write(member, WriteKind::Write);
        }
    }
}

pub fn zip(program: &str, args: &[Value], effects: &mut Effects) {
    // Everything after `-x` is left out of the archive.
    let included = args.split(|arg| matches!(arg.text.as_str(), "-x" | "--exclude")).next().unwrap_or_default();
    let options = Options::parse(included, "-P -b -n");
    let operands = match (program, options.operands.as_slice()) {
        ("zip", operands) if !options.has("-d") => operands,
        (_, [verb, rest @ ..]) if matches!(verb.text.as_str(), "a" | "u") => rest,
        _ => return,
    };
    if let Some((archive, members)) = operands.split_first() {
        effects.write(archive, WriteKind::Write);
        members.iter().for_each(|member| effects.read(member));
    }
}

pub fn unzip(args: &[Value], effects: &mut Effects) {
    let options = Options::parse(args, "-d -P");
    options.values("-d").for_each(|directory| effects.write(directory, WriteKind::Modify));
    options.operands.iter().take(if options.has("-p -c") { usize::MAX } else { 1 }).for_each(|file| effects.read(file));
}

pub fn compress(program: &str, args: &[Value], effects: &mut Effects) {
    let options = Options::parse(args, "-S -T -o");
    let keeps = program == "zstd" || options.has("-c -k -l -t --stdout --keep --list --test");
    for file in &options.operands {
        effects.read(file);
        if !keeps {
            effects.write(file, WriteKind::Delete);
        }
    }
}
