//! `mewkit scrub`. No credential is stored here: in the fixtures, `<a32>` becomes 32 seeded random characters of
//! alphabet `a`, `⏎` becomes a line feed, and `¦` is dropped.

mod common;

use common::{Scratch, assert_has, repository, start};
use fastrand::Rng;
use regex::{Captures, Regex};

/// Keeps cases apart, so that one process can judge them all.
const BETWEEN: &str = "\n.\n~~~~\n.\n";

fn random(rng: &mut Rng, alphabet: &str, length: usize) -> String {
    let (small, capital, digits) = ("abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789");
    let parts: &[&str] = match alphabet {
        "a" => &[small, capital, digits],
        "b" => &[small, capital, digits, "+/"],
        "u" => &[small, capital, digits, "-_"],
        "p" => &[small, capital, digits, "!#$%*@^"],
        "d" => &[digits],
        "h" => &[digits, "abcdef"],
        "l" => &[small, digits],
        "L" => &[small, capital],
        "U" => &[capital, digits],
        "z" => &[capital, "234567"],
        _ => panic!("unknown alphabet {alphabet}"),
    };
    let letters = parts.concat().into_bytes();
    (0..length).map(|_| char::from(letters[rng.usize(..letters.len())])).collect()
}

/// The cases of a fixture, each filled in with several seeds.
fn cases(name: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository(&format!("tests/fixtures/scrub/{name}"))).unwrap();
    let text = text.replace("<uuid>", "<h8>-<h4>-<h4>-<h4>-<h12>").replace('¦', "");
    let (piece, mut rng) = (Regex::new(r"<([a-zA-Z])([0-9]+)>").unwrap(), Rng::with_seed(1));
    let mut fill = |line: &str| {
        piece
            .replace_all(line, |piece: &Captures| random(&mut rng, &piece[1], piece[2].parse().unwrap()))
            .replace('⏎', "\n")
    };
    text.lines().skip(1).flat_map(|line| [line; 5]).map(&mut fill).collect()
}

fn scrub_each(texts: &[String]) -> Vec<String> {
    let output = Scratch::without_git().mewkit_with_input(&["scrub"], texts.join(BETWEEN)).ok();
    let scrubbed: Vec<_> = output.split(BETWEEN).map(str::to_owned).collect();
    assert_eq!(scrubbed.len(), texts.len());
    scrubbed
}

#[track_caller]
fn assert_none(wrong: Vec<String>, total: usize) {
    assert!(wrong.is_empty(), "{} of {total} are wrong:\n{}", wrong.len(), wrong.join("\n"));
}

fn token() -> String {
    format!("ghp_{}", random(&mut Rng::with_seed(2), "a", 36))
}

#[test]
fn every_format_is_known_with_no_name_beside_it() {
    let frames =
        ["{}", "It works with {}. Rotate it.", "use `{}` there", r#"["a\n{}"]"#, "\x1b[31m{}\x1b[0m", "(q%3D{})"];
    let (mut texts, mut expected) = (Vec::new(), Vec::new());
    for row in cases("formats.txt") {
        let (kind, samples) = row.split_once(' ').unwrap();
        for (sample, frame) in samples.split(' ').flat_map(|sample| frames.map(|frame| (sample, frame))) {
            texts.push(frame.replace("{}", sample));
            expected.push(frame.replace("{}", &format!("[REDACTED-{kind}]")));
        }
    }
    let results = scrub_each(&texts).into_iter().zip(expected).filter(|(got, expected)| got != expected);
    assert_none(results.map(|(got, expected)| format!("{got:?} is not {expected:?}")).collect(), texts.len());
}

#[test]
fn every_kind_in_the_table_has_a_sample() {
    let table = std::fs::read_to_string(repository("src/scrub/formats.rs")).unwrap();
    let (rows, samples) = (Regex::new(r#"\("([A-Z0-9-]+)", &\["#).unwrap(), cases("formats.txt"));
    let kinds: Vec<_> = rows.captures_iter(&table).map(|row| format!("{} ", &row[1])).collect();
    assert!(kinds.len() > 100);
    let total = kinds.len();
    assert_none(kinds.into_iter().filter(|kind| !samples.iter().any(|row| row.starts_with(kind))).collect(), total);
}

#[test]
fn secrets_go_and_their_surroundings_stay() {
    let cases = cases("secrets.txt");
    let texts: Vec<_> = cases.iter().map(|case| case.replace(['«', '»'], "")).collect();
    let is_wrong = |(case, got): &(&String, String)| {
        let [before, secret, after] = case.split(['«', '»']).collect::<Vec<_>>()[..] else { panic!("{case}") };
        let survives =
            secret.as_bytes().windows(secret.len().min(8)).any(|run| got.contains(str::from_utf8(run).unwrap()));
        let name = before.trim_end_matches("base64:").trim_end_matches("django-insecure-");
        survives || !got.starts_with(name) || !got.ends_with(after)
    };
    let wrong = cases.iter().zip(scrub_each(&texts)).filter(is_wrong);
    assert_none(wrong.map(|(case, got)| format!("{case:?} gave {got:?}")).collect(), cases.len());
}

#[test]
fn look_alikes_stay() {
    let texts = cases("look-alikes.txt");
    let wrong = texts.iter().zip(scrub_each(&texts)).filter(|(text, got)| *text != got);
    assert_none(wrong.map(|(text, got)| format!("{text:?} gave {got:?}")).collect(), texts.len());
}

#[test]
fn twice_equals_once_on_spliced_cases() {
    let pool = [cases("secrets.txt"), cases("look-alikes.txt"), cases("formats.txt")].concat();
    let mut rng = Rng::with_seed(3);
    let mut piece = || {
        let letters: Vec<_> = pool[rng.usize(..pool.len())].chars().filter(|letter| !"«»".contains(*letter)).collect();
        let start = if rng.bool() { 0 } else { rng.usize(..letters.len()) };
        let end = if rng.bool() { letters.len() } else { rng.usize(start..letters.len()) };
        String::from_iter(&letters[start..end]) + ["", " ", "=", "\n", "\"", "\\"][rng.usize(..6)]
    };
    let scratch = Scratch::without_git();
    let once = scratch.mewkit_with_input(&["scrub"], (0..10_000).map(|_| piece()).collect::<String>()).ok();
    assert!(once.matches("[REDACTED").count() > 1000);
    assert!(scratch.mewkit_with_input(&["scrub"], &once).ok() == once);
}

#[test]
fn text_that_ends_anywhere_is_handled() {
    let scratch = Scratch::without_git();
    let cases = [cases("secrets.txt"), cases("look-alikes.txt")].concat();
    // A marker ends the stretch that the rules see, as the end of the input does.
    let cuts = cases.iter().step_by(5).flat_map(|case| case.char_indices().take(90).map(|(end, _)| &case[..end]));
    let text = cuts.collect::<Vec<_>>().join("[REDACTED]").replace(['«', '»'], "");
    assert!(scratch.mewkit_with_input(&["scrub"], &text).ok().matches("[REDACTED").count() > 5000);
}

#[test]
fn other_bytes_are_kept() {
    let scratch = Scratch::without_git();
    let around =
        |middle: &str| [b"\xef\xbb\xbfcaf\xe9\r\n\0\xff TOKEN=", middle.as_bytes(), b"\r\n\tno final newline"].concat();
    scratch.write("a log.txt", around(&token()));
    let output = start(&mut scratch.command(&["scrub", "a log.txt"])).wait_with_output().unwrap();
    assert_eq!(output.stdout, around("[REDACTED-GH-TOKEN]"));
    assert_eq!(std::fs::read(scratch.path("a log.txt")).unwrap(), around(&token()));
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_the_others_are_printed() {
    let scratch = Scratch::without_git();
    scratch.write("a", "one\n").write("wide", b"\xff\xfek\0e\0y\0");
    let output = scratch.mewkit_with_input(&["scrub", "a", "gone", "wide", "-"], "two\n");
    assert_eq!(output.stdout, "one\ntwo\n");
    assert_has(&output.failed(), &["cannot read gone", "wide is UTF-16 text; save it as UTF-8"]);
}

#[test]
fn a_project_adds_patterns() {
    let scratch = Scratch::new();
    scratch.write(".meowkit.config.json", r#"{ "scrub": { "patterns": ["acme-[0-9]{4}", "[A-Z]{8}", "z*"] } }"#);
    let once = scratch.mewkit_with_input(&["scrub"], format!("acme-1234 acme-12 {}", token())).ok();
    assert_eq!(once, "[REDACTED] acme-12 [REDACTED-GH-TOKEN]");
    assert_eq!(scratch.mewkit_with_input(&["scrub"], &once).ok(), once);
}

#[test]
fn a_bad_pattern_is_named_and_nothing_is_printed() {
    let scratch = Scratch::new();
    scratch.write(".meowkit.config.json", r#"{ "scrub": { "patterns": ["acme-(["] } }"#);
    let output = scratch.mewkit_with_input(&["scrub"], "acme-1234");
    assert_eq!(output.stdout, "");
    assert_has(&output.failed(), &["`acme-([` in scrub.patterns", "unclosed character class"]);
}
