//! 500 kills at random moments, a quarter of them in each kind of write.

use std::{fs, io::Write, thread, time::Duration};

use serde_json::{Value, json};

use crate::{
    common::{Scratch, assert_has, start},
    turn::{self, COST_LOG, DECISIONS},
};

const KILLS: usize = 125;

pub struct Killer {
    random: fastrand::Rng,
    /// Follows the machine: it closes in on the end of a process, which is where the writing is.
    delay: Duration,
    pub kills: usize,
    pub survivals: usize,
}

impl Killer {
    pub fn new() -> Killer {
        Killer { random: fastrand::Rng::with_seed(9), delay: Duration::from_millis(10), kills: 0, survivals: 0 }
    }

    pub fn wants_more(&self, kills: usize) -> bool {
        self.kills < kills || self.survivals < 5
    }

    /// What the process printed, and whether it lived to its end.
    pub fn run(&mut self, scratch: &Scratch, args: &[&str], input: &Value) -> (String, bool) {
        let mut child = start(&mut scratch.command(args));
        let _ = child.stdin.take().unwrap().write_all(input.to_string().as_bytes());
        thread::sleep(self.delay.mul_f64(0.6 + 0.5 * self.random.f64()));
        child.kill().unwrap();
        let output = child.wait_with_output().unwrap();
        let survived = output.status.code().is_some();
        assert!(output.status.success() || !survived, "{output:?}");
        *(if survived { &mut self.survivals } else { &mut self.kills }) += 1;
        self.delay = self.delay.mul_f64(if survived { 0.8 } else { 1.08 });
        (String::from_utf8(output.stdout).unwrap(), survived)
    }
}

#[test]
fn state_stays_whole_and_never_goes_back() {
    let scratch = Scratch::new();
    // The values are large enough that the file is rewritten every few updates.
    scratch.manifest("{ name = 'count', on = { 'Count', 'Report' } }").handler(
        "count",
        "local function padding(n) return tostring(n % 10):rep(2000) end
         for _ = 1, event.name == 'Count' and 12 or 0 do
           mewkit.state.update('count', function(old)
             local n = (old and old.n or 0) + 1
             return { n = n, padding = padding(n) }
           end)
         end
         local now = mewkit.state.get('count') or { n = 0, padding = padding(0) }
         assert(now.padding == padding(now.n), 'a torn value')
         return { notify = tostring(now.n) }",
    );
    let (mut killer, mut last, mut cut_short) = (Killer::new(), 0, 0);
    while killer.wants_more(KILLS) {
        let (printed, _) = killer.run(&scratch, &["run", "Count"], &scratch.payload("Count", json!({})));
        let shown = scratch.run(&scratch.payload("Report", json!({})));
        let now: u64 = shown.notice().parse().unwrap_or_else(|_| panic!("{shown:?}"));
        assert!(if printed.is_empty() { (last..=last + 12).contains(&now) } else { now == last + 12 }, "{last}, {now}");
        cut_short += usize::from(now > last && now < last + 12);
        last = now;
    }
    assert!(cut_short > 0, "no kill came between two writes");
    let names = fs::read_dir(scratch.path(".meowkit/state/sessions")).unwrap().map(|file| file.unwrap().file_name());
    assert!(names.into_iter().all(|name| !name.to_string_lossy().ends_with(".unreadable")));
}

#[test]
fn memory_keeps_every_acknowledged_entry() {
    let scratch = Scratch::new();
    scratch.mewkit(&["memory", "capture", "##decision: the first"]).ok();
    let (mut killer, mut acknowledged) = (Killer::new(), vec!["the first".to_owned()]);
    while killer.wants_more(KILLS) {
        let text = format!("number {}", killer.kills + killer.survivals);
        let prompt = scratch.prompt(&format!("##decision: {text}"));
        let (printed, survived) = killer.run(&scratch, &["run", "UserPromptSubmit"], &prompt);
        if survived || !printed.is_empty() {
            assert_has(&printed, &["captured to", DECISIONS]);
            acknowledged.push(text);
        }
        let stored = turn::decisions(&scratch);
        assert!(acknowledged.iter().all(|text| stored.contains(text)));
    }
    scratch.mewkit(&["memory", "validate", "--strict"]).ok();
}

#[test]
fn the_cost_log_loses_no_row_and_counts_no_response_twice() {
    let scratch = Scratch::new();
    let sessions = ["a", "b", "c"];
    let end = |session: &str, id| {
        let transcript = turn::add_response(&scratch, session, id);
        scratch.payload("SessionEnd", json!({ "session_id": session, "transcript_path": transcript }))
    };
    sessions.iter().for_each(|session| assert!(scratch.run(&end(session, 0)).is_silent()));
    let (mut killer, mut responses, mut acknowledged) = (Killer::new(), 1, [100; 3]);
    while killer.wants_more(KILLS) {
        responses += 1;
        for (index, session) in sessions.into_iter().enumerate() {
            let (printed, survived) = killer.run(&scratch, &["run", "SessionEnd"], &end(session, responses));
            assert_eq!(printed, "");
            let (logged, all) = (turn::logged_tokens(&scratch), responses as u64 * 100);
            acknowledged[index] = if survived { all } else { acknowledged[index] };
            let in_range = |((_, tokens), least): (&(String, u64), u64)| (least..=all).contains(tokens);
            assert!(logged.len() == 3 && logged.iter().zip(acknowledged).all(in_range), "{}", scratch.read(COST_LOG));
        }
    }
    sessions.iter().for_each(|session| assert!(scratch.run(&end(session, 0)).is_silent()));
    assert_eq!(turn::logged_tokens(&scratch), sessions.map(|session| (session.to_owned(), responses as u64 * 100)));
}

#[test]
fn the_wiki_keeps_every_acknowledged_candidate_and_page() {
    let scratch = Scratch::new();
    scratch.mewkit(&["wiki", "init", "eng"]).ok();
    let (mut proposer, mut approver, mut pages) = (Killer::new(), Killer::new(), 0);
    while proposer.wants_more(KILLS / 2) || approver.wants_more(KILLS.div_ceil(2)) {
        pages += 1;
        let text = format!("Page {pages}");
        let propose = ["wiki", "propose", "eng", "--title", &text, "--content", &text];
        let (proposed, _) = proposer.run(&scratch, &propose, &Value::Null);
        // A repeat gives the id of the candidate that is already there.
        let again = scratch.mewkit(&propose).ok();
        let id = again.split(['(', ')']).find(|part| part.starts_with("eng/cand-")).unwrap();
        assert!(proposed.is_empty() || proposed.contains(id), "{proposed} {again}");

        let approve = ["wiki", "approve", id, "--by", "dev"];
        let (approved, _) = approver.run(&scratch, &approve, &Value::Null);
        let again = scratch.mewkit(&approve);
        assert!(again.stderr.contains("already approved") || (approved.is_empty() && again.code == 0), "{again:?}");
        assert!(scratch.read(&format!("tasks/wikis/eng/pages/page-{pages}.md")).trim_end().ends_with(&text));
    }
    assert_has(&scratch.mewkit(&["wiki", "list"]).ok(), &[&format!("{pages} pages, 0 pending")]);
}
