//! Programs that name files in their own way while they send, fetch or convert them.

use super::{Effects, copy::is_remote};
use crate::{
    shell::{WriteKind, expand::Value, options::Options},
    text::among,
};

pub fn curl(args: &[Value], effects: &mut Effects) {
    const DATA: &str = "-d -H --data --data-binary --data-ascii --json --header";
    const FIELDS: &str = "-F --form --data-urlencode";
    const UPLOADS: &str = "-T --upload-file";
    const OUTPUTS: &str = "-o -D -c --output --dump-header --cookie-jar";
    let options = Options::parse(args, &[DATA, FIELDS, UPLOADS, OUTPUTS, "-X -u -A -e -w -m -x -b -E -K"].join(" "));
    for data in options.values(DATA) {
        data.text.strip_prefix('@').into_iter().for_each(|file| effects.read(&data.with(file)));
    }
    for field in options.values(FIELDS) {
        let content = field.text.split_once('=').map_or(field.text.as_str(), |(_, content)| content);
        let file = content.strip_prefix(['@', '<']).and_then(|file| file.split(';').next());
        file.into_iter().for_each(|file| effects.read(&field.with(file)));
    }
    options.values(UPLOADS).for_each(|file| effects.read(file));
    options.values(OUTPUTS).for_each(|file| effects.write(file, WriteKind::Write));
    for url in &options.operands {
        if let Some(file) = url.text.strip_prefix("file://") {
            effects.read(&url.with(file));
        } else if options.has("-O --remote-name") && url.text.contains("://") {
            effects.write(&url.with(url.text.rsplit('/').next().unwrap_or_default()), WriteKind::Write);
        }
    }
}

/// `@file` is the body, and `name@file` and `name=@file` are fields.
pub fn httpie(args: &[Value], effects: &mut Effects) {
    for item in &Options::parse(args, "-a --auth").operands {
        let Some((name, file)) = item.text.split_once('@') else { continue };
        if !name.trim_end_matches([':', '=']).contains([':', '=']) {
            effects.read(&item.with(file));
        }
    }
}

pub fn dd(args: &[Value], effects: &mut Effects) {
    for arg in args {
        match arg.text.split_once('=') {
            Some(("if", file)) => effects.read(&arg.with(file)),
            Some(("of", file)) => effects.write(&arg.with(file), WriteKind::Write),
            _ => {}
        }
    }
}

/// `-in` counts as a read only where a key or plain content comes out again.
pub fn openssl(args: &[Value], effects: &mut Effects) {
    let has = |names: &str| args.iter().any(|arg| among(names, &arg.text));
    let converts = args.first().is_some_and(|verb| among("rsa pkey ec dsa pkcs8 pkcs12 enc base64", &verb.text));
    let reveals = converts && !has("-pubout -pubin -nokeys") && (has("-text") || !has("-noout"));
    for pair in args.windows(2) {
        match pair[0].text.as_str() {
            "-in" if reveals => effects.read(&pair[1]),
            "-out" | "-keyout" => effects.write(&pair[1], WriteKind::Write),
            _ => {}
        }
    }
}

/// Copies to and from buckets, containers and GitHub.
pub fn cloud(program: &str, args: &[Value], effects: &mut Effects) {
    let options =
        Options::parse(args, "-n -c -d -F --namespace --profile --region --exclude --include --desc --body-file");
    let words: Vec<&str> = options.operands.iter().map(|operand| operand.text.as_str()).collect();
    if program == "kubectl" && words == ["config", "view"] && options.has("--raw --flatten") {
        return effects.read(&Value::known("~/.kube/config"));
    }
    if program == "gh" {
        options.values("--body-file").for_each(|file| effects.read(file));
        let uploaded = match words.as_slice() {
            ["gist", "create", ..] => 2,
            ["release", "upload", ..] => 3,
            _ => return,
        };
        return options.operands.iter().skip(uploaded).for_each(|file| effects.read(file));
    }
    let verb = words.iter().take(2).position(|word| among("cp mv sync rsync copy copyto", word));
    let Some([sources @ .., destination]) = verb.map(|verb| &options.operands[verb + 1..]) else { return };
    sources.iter().filter(|source| !is_remote(&source.text)).for_each(|source| effects.read(source));
    if !is_remote(&destination.text) {
        let kind = if effects.is_directory(destination) { WriteKind::Modify } else { WriteKind::Write };
        effects.write(destination, kind);
    }
}
