//! Imports point one way, in Rust and in Lua. docs/internals/architecture.md gives the reasons.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

/// A module imports only from the rows below its own.
const ROWS: &[&[&str]] = &[
    &["cli"],
    &["install", "migrate", "scaffold", "rehearsal"],
    &["pipeline"],
    &["host", "engine"],
    &["api"],
    &["hook", "memory", "wiki", "usage", "journal", "snapshot"],
    &["shell", "scrub", "scan"],
    &["project", "git"],
    &["system"],
    &["text"],
];
const WITHIN_A_ROW: &[(&str, &str)] = &[("migrate", "install"), ("scaffold", "install"), ("scan", "scrub")];
const NEVER: &[(&str, &str)] = &[("host", "api")];
/// The crate's entry points, which stand above every row.
const ROOTS: &[&str] = &["lib", "main", "fuzz"];

/// Every topic of `lua/lib` may use these.
const COMMON_TOPICS: &[&str] = &["among", "modes", "prompt-commands", "git", "files"];
/// A topic or module, and the further topic or module that it may use.
const LUA_USES: &[(&str, &str)] = &[
    ("build", "session"),
    ("checks", "session"),
    ("unsafe", "session"),
    ("privacy", "session"),
    ("session", "gates.plans"),
];

/// Text by path from the repository's root.
type Sources = BTreeMap<String, String>;

fn read_tree(directory: &str, extension: &str) -> Sources {
    let mut sources = Sources::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(directory)).unwrap() {
        let entry = entry.unwrap();
        let path = format!("{directory}/{}", entry.file_name().to_string_lossy());
        if entry.path().is_dir() {
            sources.extend(read_tree(&path, extension));
        } else if path.ends_with(extension) {
            sources.insert(path, fs::read_to_string(entry.path()).unwrap());
        }
    }
    sources
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap()
}

/// Reads a path or a `use` tree, and adds each whole path in it to `found`.
fn read_paths<'a>(tokens: &mut &[&'a str], mut path: Vec<&'a str>, found: &mut Vec<Vec<&'a str>>) {
    while let [token, rest @ ..] = *tokens {
        *tokens = rest;
        if *token == "{" {
            while !matches!(*tokens, [] | ["}", ..]) {
                read_paths(tokens, path.clone(), found);
                while let ["as", _, rest @ ..] | [",", rest @ ..] = *tokens {
                    *tokens = rest;
                }
            }
            *tokens = tokens.get(1..).unwrap_or_default();
            return;
        }
        match *token {
            "crate" => path.clear(),
            "super" => drop(path.pop()),
            "self" => {}
            name => path.push(name),
        }
        let ["::", rest @ ..] = *tokens else { break };
        *tokens = rest;
    }
    found.push(path);
}

/// Every path that starts with `crate` or `super`, as it reads from the crate's root.
fn paths_in<'a>(module: &[&'a str], mut tokens: &[&'a str]) -> Vec<Vec<&'a str>> {
    // One for each open brace: the name of the inline module that it opens, if it does.
    let mut braces: Vec<Option<&str>> = Vec::new();
    let mut found = Vec::new();
    while !tokens.is_empty() {
        match tokens {
            ["crate" | "super", "::", ..] => {
                let here = module.iter().chain(braces.iter().flatten()).copied().collect();
                read_paths(&mut tokens, here, &mut found);
                continue;
            }
            ["mod", name, "{", ..] => {
                braces.push(Some(name));
                tokens = &tokens[2..];
            }
            ["{", ..] => braces.push(None),
            ["}", ..] => drop(braces.pop()),
            _ => {}
        }
        tokens = &tokens[1..];
    }
    found
}

fn row(module: &str) -> Option<usize> {
    ROWS.iter().position(|row| row.contains(&module))
}

fn may_import(from: &str, to: &str) -> bool {
    from == to || WITHIN_A_ROW.contains(&(from, to)) || (row(from) < row(to) && !NEVER.contains(&(from, to)))
}

fn rust_faults(sources: &Sources) -> BTreeSet<String> {
    let text = r####"//.*|/\*(?s:.*?)\*/|\bb?r(?s:###".*?"###|##".*?"##|#".*?"#|".*?")|"(?s:\\.|[^"\\])*"|'(?:\\.|[^'\\])'"####;
    let (text, token) = (regex(text), regex(r"\w+|::|\S"));
    let platform = regex(r"\bcfg(_attr|!)?\([^\]{;]*\b(unix|windows|target_os|target_family)\b");
    let is_host = |name: &str| name != "common" && sources.contains_key(&format!("src/host/{name}/mod.rs"));
    let mut faults = BTreeSet::new();
    for (file, source) in sources {
        let module: Vec<_> = file.trim_end_matches(".rs").split('/').skip(1).filter(|part| *part != "mod").collect();
        let (top, code) = (module[0], text.replace_all(source, " "));
        if top != "system" && platform.is_match(&code) {
            faults.insert(format!("{file}: asks for the platform outside `system`"));
        }
        if ROOTS.contains(&top) {
            continue;
        }
        if row(top).is_none() {
            faults.insert(format!("{file}: `{top}` is in no row"));
        }
        let tokens: Vec<_> = token.find_iter(&code).map(|found| found.as_str()).collect();
        for path in paths_in(&module, &tokens) {
            match (&module[..], &path[..]) {
                (["host", own, ..], ["host", other, ..]) if own != other && is_host(own) && is_host(other) => {
                    faults.insert(format!("{file}: imports the host `{other}`"));
                }
                (_, [other, ..]) if !may_import(top, other) => {
                    faults.insert(format!("{file}: imports `{other}`"));
                }
                _ => {}
            }
        }
    }
    faults
}

/// Whether a module is `outer`, or lies in that topic.
fn is_in(module: &str, outer: &str) -> bool {
    module.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn may_require(from: &str, to: &str) -> bool {
    let own_topic = from.split('.').next();
    COMMON_TOPICS.iter().copied().chain(own_topic).any(|topic| is_in(to, topic))
        || LUA_USES.iter().any(|(user, used)| is_in(from, user) && is_in(to, used))
}

fn requires_itself(module: &str, requires: &BTreeMap<String, Vec<String>>) -> bool {
    let (mut seen, mut waiting) = (BTreeSet::new(), vec![module]);
    while let Some(next) = waiting.pop() {
        waiting.extend(requires.get(next).into_iter().flatten().map(String::as_str).filter(|name| seen.insert(*name)));
    }
    seen.contains(module)
}

/// The keys given to `state` and `project_state`, as text or through a constant. `model:AGENT` is the key `model:`.
struct StateKeys {
    call: Regex,
    binding: Regex,
}

impl StateKeys {
    fn new() -> StateKeys {
        StateKeys {
            call: regex(r#"\b((?:project_)?state)\.(?:get|set|update)\(\s*\(?(?:"([^"]*)"|([\w.]+))"#),
            binding: regex(r#"([\w.]+)(?:, \w+)* = \(?"([^"]*)""#),
        }
    }

    fn named_in(&self, code: &str) -> Vec<String> {
        let mut keys = Vec::new();
        for call in self.call.captures_iter(code) {
            let name = call.get(3).map(|name| name.as_str());
            let bound = self.binding.captures_iter(code).filter(|binding| Some(&binding[1]) == name);
            for key in bound.filter_map(|binding| binding.get(2)).chain(call.get(2)) {
                keys.push(format!("{} key `{}`", &call[1], key.as_str().split('%').next().unwrap()));
            }
        }
        keys
    }
}

fn lua_faults(sources: &Sources) -> BTreeSet<String> {
    let text = regex(r#"--(?s:\[\[.*?\]\])|--.*|(?s:\[\[.*?\]\]|\[=\[.*?\]=\])|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"#);
    let (comment, on_top) = (regex(r"(?m)^\s*--.*"), regex(r#"^local \w+ = require\("([^"]+)"\)[\w.]*\s*(--.*)?$"#));
    let (require, hosts_own) = (regex(r"\brequire\b"), regex(r"\.raw\b|\btool( or \{\}\))?\.input\b"));
    let state_keys = StateKeys::new();
    let mut faults = BTreeSet::new();
    let mut requires: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut owners: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for (file, source) in sources {
        let code = comment.replace_all(source, "");
        let lines = code.lines().filter(|line| !line.is_empty());
        let required: Vec<_> = lines.map_while(|line| Some(on_top.captures(line)?[1].to_owned())).collect();
        let bare = text.replace_all(source, " ");
        if require.find_iter(&bare).count() > required.len() {
            faults.insert(format!("{file}: has a `require` below the top"));
        }
        // The `command` script exists to hand a host's payload on.
        if let Some(field) = hosts_own.find(&bare).filter(|_| file != "lua/handlers/command.lua") {
            faults.insert(format!("{file}: reads the host's own `{}`", field.as_str()));
        }
        for key in state_keys.named_in(&code) {
            owners.entry(key).or_default().insert(file);
        }
        let module = file.strip_prefix("lua/lib/").map(|path| path.trim_end_matches(".lua").replace('/', "."));
        for name in required.iter().filter(|name| *name != "mewkit") {
            match (&module, name.strip_prefix("lib.")) {
                (Some(from), Some(to)) if may_require(from, to) => {
                    requires.entry(from.clone()).or_default().push(to.to_owned());
                }
                (None, Some(_)) => {}
                _ => drop(faults.insert(format!("{file}: requires `{name}`"))),
            }
        }
    }
    for module in requires.keys().filter(|module| requires_itself(module, &requires)) {
        faults.insert(format!("lib.{module} is in a cycle"));
    }
    for (key, files) in owners.iter().filter(|(_, files)| files.len() > 1) {
        faults.insert(format!("the {key} is named in {files:?}"));
    }
    faults
}

#[test]
fn the_rust_keeps_the_rules() {
    let faults = rust_faults(&read_tree("src", ".rs"));
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_lua_keeps_the_rules() {
    let folders = ["lua/handlers", "lua/guards", "lua/commands", "lua/lib"];
    let sources = folders.iter().flat_map(|folder| read_tree(folder, ".lua"));
    let faults = lua_faults(&sources.filter(|(file, _)| !file.ends_with(".test.lua")).collect());
    assert!(faults.is_empty(), "{faults:#?}");
}

/// Each case is a file, its text, and a part of the fault that it adds to `others`, or "" for none.
fn assert_cases(faults_of: fn(&Sources) -> BTreeSet<String>, others: &[(&str, &str)], cases: &[(&str, &str, &str)]) {
    for &(file, source, expected) in cases {
        let sources = others.iter().copied().chain([(file, source)]);
        let faults = faults_of(&sources.map(|(file, source)| (file.to_owned(), source.to_owned())).collect());
        assert_eq!(faults.is_empty(), expected.is_empty(), "{source}: {faults:?}");
        assert!(faults.iter().all(|fault| fault.contains(expected)), "{source}: {faults:?}");
    }
}

#[test]
fn each_rust_rule_can_fail() {
    let hosts = [("src/host/one/mod.rs", ""), ("src/host/two/mod.rs", ""), ("src/host/common/mod.rs", "")];
    let cases = [
        ("src/git/a.rs", "use crate::{system::{a, b as c}, text}; use super::x;", ""),
        ("src/git/a.rs", "use crate::{system::{a, b as c}, {text, cli::Args}};", "imports `cli`"),
        ("src/git/a.rs", "fn f() { crate::project::root() }", "imports `project`"),
        ("src/git/a.rs", "// crate::cli\nconst A: (char, &str) = ('\"', r#\"\" crate::cli\"#);", ""),
        ("src/git/a.rs", "use super::super::wiki;", "imports `wiki`"),
        ("src/git/mod.rs", "mod tests { use super::wiki; }", ""),
        ("src/git/mod.rs", "mod tests { fn f() {} } use super::wiki;", "imports `wiki`"),
        ("src/scan/a.rs", "use crate::scrub;", ""),
        ("src/scrub/a.rs", "use crate::scan;", "imports `scan`"),
        ("src/engine/a.rs", "use crate::host::Adapter;", "imports `host`"),
        ("src/host/one/a.rs", "use crate::api::World;", "imports `api`"),
        ("src/host/one/a.rs", "use crate::host::{common::payload, one::b, Adapter};", ""),
        ("src/host/one/a.rs", "use super::super::two::decode;", "the host `two`"),
        ("src/novel.rs", "", "in no row"),
        ("src/system/a.rs", "#[cfg(unix)] fn f() {}", ""),
        ("src/cli/a.rs", "#[cfg(all(test, not(windows)))] fn f() {}", "platform"),
        ("src/cli/a.rs", "const A: bool = cfg!(unix);", "platform"),
    ];
    assert_cases(rust_faults, &hosts, &cases);
}

#[test]
fn each_lua_rule_can_fail() {
    let others = [
        ("lua/lib/files/b.lua", "local c = require(\"lib.files.c\")\nlocal KEY = \"n:\"\nmewkit.state.get(KEY .. id)"),
        ("lua/lib/files/c.lua", r#"local a = require("lib.files.a")"#),
    ];
    let cases = [
        ("lua/lib/checks/a.lua", "-- require\nlocal b = require(\"lib.session.b\")\nreturn [[require .raw]]", ""),
        ("lua/lib/checks/a.lua", r#"local b = require("lib.build.b")"#, "requires `lib.build.b`"),
        ("lua/lib/session/a.lua", r#"local b = require("lib.gates.plans")"#, ""),
        ("lua/lib/session/a.lua", r#"local b = require("lib.gates.reviews")"#, "requires `lib.gates.reviews`"),
        ("lua/lib/checks/a.lua", r#"local b = require("pre-ship")"#, "requires `pre-ship`"),
        ("lua/lib/files/a.lua", r#"local b = require("lib.files.b")"#, "cycle"),
        ("lua/handlers/a.lua", "local n = 1\nlocal b = require(\"lib.files.b\")", "below the top"),
        ("lua/handlers/a.lua", r#"return function() require("lib.files.b")() end"#, "below the top"),
        ("lua/handlers/a.lua", r#"mewkit.state.set(("n:%s"):format(id), 1)"#, "state key `n:`"),
        ("lua/handlers/a.lua", r#"mewkit.project_state.get("n:")"#, ""),
        ("lua/handlers/a.lua", "return event.raw.id", "`.raw`"),
        ("lua/handlers/a.lua", "return event.tool.input", "`tool.input`"),
    ];
    assert_cases(lua_faults, &others, &cases);
}
