//! What the fuzzer in `fuzz/` feeds to our parsers, and what must hold for any input.

use std::{
    fs,
    path::{Component, Path},
};

use serde_json::{Value, json};

use crate::{
    front_matter,
    hook::Event,
    host::{self, Host, payload, transcript},
    scan,
    scrub::Scrubber,
    settings::Settings,
    shell,
};

/// Takes the input and a directory to use as the project. Panics on a fault.
pub type Target = fn(&[u8], &Path);

pub const TARGETS: [(&str, Target); 8] = [
    ("payload", payload),
    ("patch", patch),
    ("shell", shell),
    ("transcript", transcript),
    ("front-matter", front_matter),
    ("dotenv", dotenv),
    ("scrub", scrub),
    ("scan", scan),
];

fn payload(input: &[u8], root: &Path) {
    let Ok(payload) = payload::parse(input) else { return };
    let event = host::event_named_in(&payload).unwrap_or("PreToolUse").to_owned();
    let _ = host::check_tool_call(&payload);
    check_event(&Host::detect(&payload, &event).decode(&event, payload, root));
}

fn patch(input: &[u8], root: &Path) {
    let payload = json!({ "tool_name": "apply_patch", "tool_input": { "command": String::from_utf8_lossy(input) } });
    check_event(&Host::Codex.decode("PreToolUse", payload, root));
}

fn check_event(event: &Event) {
    let _ = event.target();
    let places = event.edits.iter().map(|edit| &edit.place).chain(&event.reads);
    places.for_each(|place| assert_normal(&place.file));
}

fn shell(input: &[u8], root: &Path) {
    let line = String::from_utf8_lossy(input);
    for line in [&*line, &shell::from_powershell(&line)] {
        let script = shell::parse(line, root, Some(root));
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
    transcript::codex_exit_code(&file, "call");
    let Ok(mut playback) = transcript::Playback::open(&file, root) else { return };
    while let Some(hook) = playback.next_hook().unwrap() {
        check_event(&playback.host.decode(hook.event, hook.payload, root));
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

#[cfg(test)]
#[test]
fn every_target_holds_on_damaged_samples() {
    let (root, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(8));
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
            TARGETS.iter().for_each(|(_, target)| target(&input, root.path()));
            let place = random.usize(..input.len());
            input[place] = random.u8(..);
        }
    }
}
