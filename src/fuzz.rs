//! What the fuzzer in `fuzz/` feeds to our parsers, and what must hold for any input.

use std::{
    fs,
    path::{Component, Path},
    sync::Arc,
};

use serde_json::{Value, json};

use crate::{
    git::{checkout::Checkouts, gitignore},
    hook::{Claim, Disk, Edit, EditKind, Event, Lane, Side, Step},
    host::{
        self, Host,
        common::{payload, transcript},
    },
    pipeline::{self, Pipeline, changes},
    project::{
        Project, packs,
        settings::{Settings, config},
    },
    scan,
    scrub::{
        Scrubber,
        known::{self, Known, Origin, SecretFiles},
    },
    shell, snapshot,
    text::front_matter,
};

/// Takes the input and a directory to use as the project. Panics on a fault.
pub type Target = fn(&[u8], &Path);

pub const TARGETS: [(&str, Target); 15] = [
    ("payload", payload),
    ("patch", patch),
    ("shell", shell),
    ("transcript", transcript),
    ("front-matter", front_matter),
    ("dotenv", dotenv),
    ("scrub", scrub),
    ("scan", scan),
    ("redaction", redaction),
    ("config", config),
    ("pack-lock", pack_lock),
    ("diff", diff),
    ("gitignore", gitignore),
    ("listing", listing),
    ("call", call),
];

/// For a target that takes several texts. They are parted by `§`, and the missing ones are empty.
fn parts<const N: usize>(input: &[u8]) -> [String; N] {
    let text = String::from_utf8_lossy(input);
    let mut parts = text.splitn(N, '§');
    std::array::from_fn(|_| parts.next().unwrap_or_default().to_owned())
}

fn payload(input: &[u8], root: &Path) {
    let Ok(payload) = payload::parse(input) else { return };
    let event = host::event_named_in(&payload).unwrap_or("PreToolUse").to_owned();
    Host::all().for_each(|host| check_event(host.read(&event, payload.clone(), root), root));
}

fn patch(input: &[u8], root: &Path) {
    let payload = json!({ "tool_name": "apply_patch", "tool_input": { "command": String::from_utf8_lossy(input) } });
    check_event(Host::sender("PreToolUse", &payload, None).read("PreToolUse", payload, root), root);
}

fn check_event(mut event: Event, root: &Path) {
    changes::work_out(&mut event, &Project::around(root));
    let _ = event.target();
    let places = event.edits.iter().map(|edit| &edit.place).chain(&event.reads);
    places.for_each(|place| assert_normal(&place.file));
}

fn shell(input: &[u8], root: &Path) {
    let line = String::from_utf8_lossy(input);
    for dialect in [shell::Dialect::Posix, shell::Dialect::PowerShell] {
        let script = shell::parse(&line, &shell::Start { dialect, home: Some(root.into()), ..shell::Start::at(root) });
        script.writes.iter().map(|write| &write.path).chain(&script.reads).for_each(|path| assert_normal(path));
    }
}

/// The guards match paths by their text.
fn assert_normal(path: &Path) {
    assert!(path.has_root() && path.components().all(|part| part != Component::ParentDir), "{path:?}");
}

fn transcript(input: &[u8], root: &Path) {
    let file = root.join("session.jsonl");
    fs::write(&file, input).unwrap();
    let ran = json!({ "transcript_path": file, "tool_name": "Bash", "tool_use_id": "call", "tool_response": "" });
    for host in Host::all() {
        host.read("PostToolUse", ran.clone(), root);
    }
    let Ok(mut playback) = transcript::Playback::open(&file, root) else { return };
    while let Some(hook) = playback.next_hook().unwrap() {
        check_event(playback.host.read(hook.event, hook.payload, root), root);
    }
}

fn front_matter(input: &[u8], _: &Path) {
    let text = String::from_utf8_lossy(input);
    let _ = front_matter::split(&text).fields();
    let fields = [("title".to_owned(), Value::from(&*text))].into_iter().collect();
    let rendered = front_matter::render(&fields, &text);
    let document = front_matter::split(&rendered);
    assert_eq!((document.fields().unwrap(), document.body), (fields, &*text));
}

fn dotenv(input: &[u8], root: &Path) {
    fs::create_dir_all(root.join(".claude")).unwrap();
    let text = String::from_utf8_lossy(input).into_owned() + "\nTHE_LAST_LINE=kept\n";
    fs::write(root.join(".claude/.env"), text).unwrap();
    let settings = Settings::load_with(root, Default::default());
    assert_eq!(settings.variable("THE_LAST_LINE").map(|(value, _)| value).as_deref(), Some("kept"));
}

fn scrub(input: &[u8], _: &Path) {
    let scrubber = Scrubber::default();
    let once = scrubber.scrub_bytes(input);
    assert_eq!(scrubber.scrub_bytes(&once).escape_ascii().to_string(), once.escape_ascii().to_string());
    if let Ok(text) = str::from_utf8(input) {
        assert_eq!(scrubber.scrub(text).as_bytes(), &*once);
    }
}

fn scan(input: &[u8], _: &Path) {
    let text = String::from_utf8_lossy(input);
    for finding in scan::scan(&text) {
        assert!((1..=text.split('\n').count()).contains(&finding.line), "{finding}");
        assert!(!finding.excerpt.contains(char::is_control), "{:?}", finding.excerpt);
    }
}

/// No known value survives, whatever else its file holds and whatever stands around it in a result.
fn redaction(input: &[u8], root: &Path) {
    let [others, ending, before, after] = parts(input).map(|part| part.replace('\0', ""));
    // With a run of `x` or `*`, a value is a placeholder.
    let ending = ending.replace(|c: char| c.is_control() || "'xX*".contains(c), "");
    let value = format!("q7Zp2Lx9Vb4Nc8Rt-{ending}-1Km6Wd3H");
    let file = root.join(".env");
    fs::write(&file, format!("DB_PASSWORD='{value}'\n{others}")).unwrap();
    let known = Known::read(SecretFiles { secret: vec![file], ..SecretFiles::default() });
    for spelling in [value.clone(), Value::from(&*value).to_string()] {
        let text = format!("{before}{spelling}{after}");
        let origin = Origin { checkout: root, files: &[], input: &json!(text) };
        let masked = known::mask(text.as_bytes(), &known.find(&[text.as_bytes()], origin)[0]);
        let masked = String::from_utf8_lossy(&masked);
        assert!(!masked.contains(&spelling), "{masked}");
    }
}

fn config(input: &[u8], root: &Path) {
    let text = String::from_utf8_lossy(input);
    if let Ok((parsed, _)) = config::parse(&text) {
        config::lay_over(&mut parsed.clone(), &parsed, "");
    }
    fs::write(root.join(".meowkit.config.json"), input).unwrap();
    Settings::load_with(root, Default::default());
}

/// A pack's name becomes a folder's.
fn pack_lock(input: &[u8], root: &Path) {
    fs::create_dir_all(root.join(packs::PACKS_DIR)).unwrap();
    fs::write(root.join(packs::LOCK_FILE), input).unwrap();
    let Ok(pins) = packs::read_lock(root) else { return };
    assert!(pins.keys().all(|name| Path::new(name).file_name() == Some(name.as_ref())));
    fs::write(root.join(packs::LOCK_FILE), json!(pins).to_string()).unwrap();
    assert!(packs::read_lock(root).unwrap() == pins);
}

/// Each added line is where its number says, and no line of the result is unaccounted for.
fn diff(input: &[u8], root: &Path) {
    let [file, old, new] = parts(input);
    let place = Checkouts::of(root).locate(root.join("a.txt"));
    let steps = vec![Step::Replace { old, new: new.clone(), all: input.len().is_multiple_of(2) }];
    let claimed = Claim { steps, original: Some(file.clone()), ..Claim::default() };
    let seen = Edit::between(place.clone(), EditKind::Modify, Side::Bytes(file.into()), Side::Bytes(new.into()));
    for edit in [Edit::new(place, EditKind::Modify, claimed), seen] {
        let texts = edit.texts(Disk::Neither);
        let (Some(original), Some(content)) = (&texts.original, &texts.content) else { continue };
        let lines = |text: &[u8]| Vec::from_iter(text.split_inclusive(|byte| *byte == b'\n').map(<[u8]>::to_vec));
        let (now, added) = (lines(content), Vec::from_iter(texts.added_lines().unwrap()));
        added.iter().for_each(|(number, line)| assert!(memchr::memmem::find(&now[number - 1], line).is_some()));
        assert_eq!(lines(original).len() + added.len(), now.len() + lines(texts.removed.as_ref().unwrap()).len());
    }
}

fn gitignore(input: &[u8], root: &Path) {
    let [rules, path] = parts(input);
    fs::write(root.join(".gitignore"), rules).unwrap();
    gitignore::is_ignored(root, &path);
}

fn listing(input: &[u8], _: &Path) {
    let Some(once) = snapshot::recode_listing(input) else { return };
    assert_eq!(snapshot::recode_listing(&once), Some(once));
}

/// No built-in script fails on a command and its output. Nothing is run or written.
fn call(input: &[u8], root: &Path) {
    let [command, output] = parts(input);
    let (project, world) = (Arc::new(Project::around(root)), Arc::new(pipeline::world().for_replay()));
    let tool = if input.len().is_multiple_of(5) { "PowerShell" } else { "Bash" };
    let payload = json!({ "session_id": "s", "cwd": root, "tool_name": tool, "tool_input": { "command": command },
        "tool_response": { "stdout": output }, "error": format!("Exit code 1\n{output}") });
    let after = if input.len().is_multiple_of(2) { "PostToolUse" } else { "PostToolUseFailure" };
    for lane in [Lane::Guard, Lane::Run] {
        let mut pipeline = Pipeline::new(project.clone(), lane, world.clone());
        for event in ["PreToolUse", after] {
            let reports = pipeline.call(Host::USUAL, event, payload.clone()).map(|it| it.reports).unwrap_or_default();
            let mut errors = reports.into_iter().filter_map(|report| report.error);
            assert_eq!(errors.find(|error| !error.contains("timed out")), None);
        }
    }
}

#[cfg(test)]
#[test]
fn every_target_holds_on_damaged_samples() {
    let (roots, mut random) = (TARGETS.map(|_| tempfile::tempdir().unwrap()), fastrand::Rng::with_seed(8));
    for sample in [
        "payloads/codex/PreToolUse-apply_patch-multi.json",
        "payloads/claude/PreToolUse-Bash.json",
        "replay/gemini/session.jsonl",
        "meowkit-wiki/tasks/wikis/ops/pages/backup-schedule.md",
        "scrub/secrets.txt",
        "scan/injections.txt",
    ] {
        let mut input = fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(sample)).unwrap();
        input.truncate(4096);
        for _ in 0..10 {
            TARGETS.iter().zip(&roots).for_each(|((_, target), root)| target(&input, root.path()));
            let place = random.usize(..input.len());
            input[place] = random.u8(..);
        }
    }
}
