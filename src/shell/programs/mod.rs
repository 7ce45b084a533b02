//! What each program does with its operands. Most are rows in `table`; those with a grammar of their own are code.

mod archive;
mod copy;
mod find;
mod git;
mod inline;
mod powershell;
mod table;
mod text;
mod transfer;

use std::path::{Path, PathBuf};

pub use self::{find::Find, inline::is_python, powershell::respell};
use super::{Write, WriteKind, expand::Value, files::Disk};
use crate::system::paths;

/// Adds what `program` would read and write to `effects`. A program that we do not know does neither.
pub fn describe(program: &str, args: &[Value], stdin: Option<&str>, effects: &mut Effects) {
    match program {
        "cp" | "mv" | "install" | "ln" | "rsync" | "scp" => copy::describe(program, args, effects),
        "git" => git::describe(args, stdin, effects),
        "tar" | "gtar" | "bsdtar" => archive::tar(args, effects),
        "zip" | "7z" | "7za" => archive::zip(program, args, effects),
        "unzip" => archive::unzip(args, effects),
        "gzip" | "bzip2" | "xz" | "zstd" => archive::compress(program, args, effects),
        "curl" => transfer::curl(args, effects),
        "http" | "https" | "xh" => transfer::httpie(args, effects),
        "dd" => transfer::dd(args, effects),
        "openssl" => transfer::openssl(args, effects),
        "aws" | "gsutil" | "gcloud" | "rclone" | "docker" | "podman" | "kubectl" | "gh" => {
            transfer::cloud(program, args, effects);
        }
        "xargs" | "parallel" | "fd" | "fdfind" => text::runner(program, args, effects),
        "trap" => effects.lines.extend(args.first().filter(|_| args.len() > 1).map(|line| Value::known(&line.text))),
        "tee" => text::tee(args, stdin, effects),
        "sqlite3" => text::sqlite(args, stdin, effects),
        "dotenv" | "dotenvx" | "vercel" => text::dotenv(program, args, effects),
        "mewkit" => text::mewkit(args, effects),
        "touch" => text::touch(args, effects),
        "patch" => text::patch(args, stdin, effects),
        _ if inline::describe(program, args, stdin, effects) => {}
        _ if powershell::describe(program, args, stdin, effects) => {}
        _ => table::describe(program, args, effects),
    }
}

pub struct Effects<'a> {
    /// `None` after a `cd` to an unknown place.
    cwd: Option<PathBuf>,
    home: Option<&'a Path>,
    disk: &'a Disk,
    /// Where `<` takes the program's input from.
    pub stdin_file: Option<Value>,
    pub reads: Vec<PathBuf>,
    pub writes: Vec<Write>,
    pub unnamed_writes: Vec<Write>,
    /// File operands that could not be told.
    pub unclear: Vec<String>,
    /// Lines that the program hands to a shell.
    pub lines: Vec<Value>,
}

impl<'a> Effects<'a> {
    pub fn new(cwd: Option<PathBuf>, home: Option<&'a Path>, disk: &'a Disk) -> Effects<'a> {
        Effects {
            cwd,
            home,
            disk,
            stdin_file: None,
            reads: Vec::new(),
            writes: Vec::new(),
            unnamed_writes: Vec::new(),
            unclear: Vec::new(),
            lines: Vec::new(),
        }
    }

    pub fn read(&mut self, file: &Value) {
        let path = self.path(file);
        self.reads.extend(path.map(|path| self.disk.follow(path)));
    }

    fn write(&mut self, file: &Value, kind: WriteKind) {
        self.write_text(file, kind, None);
    }

    pub fn write_text(&mut self, file: &Value, kind: WriteKind, added: Option<&str>) {
        // The same text can go to any number of files, and only the first few get a copy.
        let added = added.filter(|_| self.writes.len() < 8);
        let unclear = self.unclear.len();
        let path = self.path(file).map(|path| if kind == WriteKind::Delete { path } else { self.disk.follow(path) });
        if self.unclear.len() > unclear {
            self.write_unnamed(file, kind);
        }
        self.writes.extend(path.map(|path| Write { path, kind, added: added.map(str::to_owned) }));
    }

    fn write_unnamed(&mut self, file: &Value, kind: WriteKind) {
        self.unnamed_writes.push(Write { path: crate::text::prefix(&file.text, 1000).into(), kind, added: None });
    }

    /// The file that an operand names. One that cannot be told is noted as unclear.
    fn path(&mut self, file: &Value) -> Option<PathBuf> {
        let text = file.text.as_str();
        if matches!(text, "" | "-") || paths::is_device(text) {
            return None;
        }
        let path = self.locate(file);
        if path.is_none() {
            self.unclear.push(text.to_owned());
        }
        path
    }

    fn locate(&self, file: &Value) -> Option<PathBuf> {
        let path = Path::new(&file.text);
        match (&self.cwd, path.strip_prefix("~")) {
            _ if !file.known => None,
            // The shell leaves `~` alone in `if=~/x` and `@~/x`, but many programs do not.
            (_, Ok(inside)) => self.home.map(|home| paths::normalize(home, inside)),
            (Some(cwd), _) => Some(paths::normalize(cwd, path)),
            (None, _) => path.has_root().then(|| paths::normalize(path, "")),
        }
    }

    fn is_directory(&self, file: &Value) -> bool {
        self.locate(file).is_some_and(|path| path.is_dir())
    }

    /// For options such as `git -C`: later operands start there.
    fn enter(&mut self, directory: &Value) {
        self.cwd = self.locate(directory);
    }
}
