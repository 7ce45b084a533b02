//! `mewkit wiki`

use std::{
    ffi::OsString,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Map;

use super::output::{self, FAINT, PLAIN, STRONG, say, say_styled};
use crate::{
    git,
    project::Project,
    text,
    wiki::{self, Approval, Cache, Candidate, Draft, MAX_PAGE_BYTES, Origin, Shown, State, Wiki},
};

const COMMANDS: [&str; 9] = ["init", "propose", "list", "show", "approve", "reject", "search", "reindex", "verify"];
const MEOWKIT_ONLY: [&str; 6] = ["hint", "context", "handoff", "render", "enqueue", "research"];

/// Keep project knowledge that agents may propose and only a person approves
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mewkit wiki search rate limits")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Create a wiki in tasks/wikis/
    #[command(after_help = "Example:\n  mewkit wiki init eng --title \"Engineering notes\"")]
    Init {
        /// Its name: lower-case words joined by hyphens
        slug: String,
        /// Its title [default: its name]
        #[arg(long, allow_hyphen_values = true)]
        title: Option<String>,
    },
    /// Propose a page, for a person to review
    #[command(after_help = "Example:\n  mewkit wiki propose eng --title \"Rate limits\" --file notes.md")]
    Propose(Box<Propose>),
    /// List the pages, and the candidates that wait for review
    #[command(after_help = "Example:\n  mewkit wiki list eng")]
    List {
        /// The wiki [default: all of them]
        slug: Option<String>,
        /// Also list the candidates that are settled
        #[arg(long)]
        all: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a candidate or a page
    #[command(after_help = "Example:\n  mewkit wiki show eng cand-1a2b3c4d")]
    Show(Subject),
    /// Make a candidate a page
    #[command(after_help = "Example:\n  mewkit wiki approve eng cand-1a2b3c4d")]
    Approve {
        #[command(flatten)]
        subject: Subject,
        /// Who approves [default: git's user.email, else "human"]
        #[arg(long)]
        by: Option<String>,
        /// The page's file name [default: made from the title]
        #[arg(long)]
        name: Option<String>,
        /// Overwrite a page of the same name
        #[arg(long)]
        replace: bool,
    },
    /// Turn a candidate down for good
    #[command(after_help = "Example:\n  mewkit wiki reject eng cand-1a2b3c4d --reason \"out of date\"")]
    Reject {
        #[command(flatten)]
        subject: Subject,
        /// Why
        #[arg(long, allow_hyphen_values = true)]
        reason: Option<String>,
        /// Who rejects [default: git's user.email, else "human"]
        #[arg(long)]
        by: Option<String>,
    },
    /// Find the ten best pages
    #[command(after_help = "Example:\n  mewkit wiki search rate limits --json")]
    Search {
        /// Plain text; nothing in it is an operator
        #[arg(required = true, allow_hyphen_values = true)]
        words: Vec<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Build the search index anew
    #[command(after_help = "Example:\n  mewkit wiki reindex")]
    Reindex,
    /// Check the pages, the logs and the index; exit 1 on any problem
    #[command(after_help = "Example:\n  mewkit wiki reindex && mewkit wiki verify")]
    Verify,
    #[command(external_subcommand)]
    Other(Vec<OsString>),
}

#[derive(clap::Args)]
struct Subject {
    /// The wiki, or a whole id such as eng/cand-1a2b3c4d
    slug: String,
    /// The id, when only the wiki came before it
    id: Option<String>,
}

#[derive(clap::Args)]
struct Propose {
    /// The wiki
    slug: String,
    /// The page's title
    #[arg(long, allow_hyphen_values = true)]
    title: String,
    /// The page's Markdown
    #[arg(long, allow_hyphen_values = true, required_unless_present = "file", conflicts_with = "file")]
    content: Option<String>,
    /// A file that holds the Markdown; - for standard input
    #[arg(long)]
    file: Option<PathBuf>,
    /// Who wrote it
    #[arg(long, value_enum, ignore_case = true, default_value = "human")]
    origin: Origin,
    /// Why it is worth keeping
    #[arg(long, allow_hyphen_values = true)]
    why: Option<String>,
    /// What shows that it is true
    #[arg(long, allow_hyphen_values = true)]
    evidence: Option<String>,
    /// A source that it rests on; may be repeated
    #[arg(long)]
    source_id: Vec<String>,
    /// Salience components, as a JSON object; a total under 8 is discarded
    #[arg(long, value_name = "JSON")]
    salience_json: Option<String>,
    /// How new it is to the wiki
    #[arg(long, value_name = "NUMBER", value_parser = finite, allow_negative_numbers = true)]
    novelty_delta: Option<f64>,
    /// Where it applies
    #[arg(long, value_name = "TEXT")]
    reuse_scope: Option<String>,
    /// How far it has been checked [default: unverified]
    #[arg(long, value_name = "TEXT")]
    verification_state: Option<String>,
    /// How much harm it does if wrong
    #[arg(long, value_name = "NUMBER", value_parser = finite, allow_negative_numbers = true)]
    risk_score: Option<f64>,
    /// When to check it again
    #[arg(long, value_name = "DATE")]
    review_after: Option<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let project = &Project::here()?;
    project.settings.problems.iter().for_each(output::warn);
    match args.command {
        Command::Init { slug, title } => {
            let created = Wiki::init(project, &slug, title.as_deref())?;
            say(format_args!("{} tasks/wikis/{slug}", if created { "created" } else { "already there:" }));
        }
        Command::Propose(args) => propose(project, *args)?,
        Command::List { slug, all, json } => list(project, slug, all, json)?,
        Command::Show(subject) => show(project, &subject)?,
        Command::Approve { subject, by, name, replace } => {
            let (wiki, id) = subject.open(project)?;
            let approval = Approval { by: &reviewer(project, by), name: name.as_deref(), replace };
            say(format_args!("approved → {}", wiki.approve(id, &approval)?));
            // The page stands either way, and the next search tries again.
            let _ = wiki::search(project, "", Cache::Update);
        }
        Command::Reject { subject, reason, by } => {
            let (wiki, id) = subject.open(project)?;
            say(format_args!("rejected {}", wiki.reject(id, &reason.unwrap_or_default(), &reviewer(project, by))?));
        }
        Command::Search { words, json } => search(project, words, json)?,
        Command::Reindex => {
            let summary = wiki::reindex(project)?;
            summary.withheld.iter().for_each(|(path, why)| output::warn(format_args!("{path} is withheld: {why}")));
            say(format_args!("indexed {}", text::counted(summary.indexed as usize, "page")));
        }
        Command::Verify => {
            let report = wiki::verify(project)?;
            if !report.problems.is_empty() {
                report.problems.iter().for_each(output::error);
                return Ok(ExitCode::FAILURE);
            }
            say(format_args!("ok: {}", text::counted(report.pages, "page")));
        }
        Command::Other(words) => {
            let name = words.first().map(|word| word.to_string_lossy()).unwrap_or_default();
            ensure!(MEOWKIT_ONLY.contains(&&*name), text::unknown("wiki command", &name, &COMMANDS));
            bail!("`wiki {name}` is a MeowKit command that mewkit does not have; it has {}", COMMANDS.join(", "));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn propose(project: &Project, args: Propose) -> Result<()> {
    let wiki = Wiki::open(project, &args.slug)?;
    let salience: Map<_, _> = serde_json::from_str(args.salience_json.as_deref().unwrap_or("{}"))
        .ok()
        .context("--salience-json must be a JSON object, such as {\"verified_outcome\": 3}")?;
    let draft = Draft {
        origin: args.origin,
        title: args.title,
        content: args.file.as_deref().map(read_content).transpose()?.or(args.content).unwrap_or_default(),
        why_save: args.why.unwrap_or_default(),
        evidence: args.evidence.unwrap_or_default(),
        source_ids: args.source_id,
        novelty_delta: args.novelty_delta.unwrap_or_default(),
        reuse_scope: args.reuse_scope.unwrap_or_default(),
        verification_state: args.verification_state.unwrap_or_default(),
        risk_score: args.risk_score.unwrap_or_default(),
        review_after: args.review_after.unwrap_or_default(),
    };
    let mut proposal = wiki.prepare(draft, &salience)?;
    wiki.submit(&mut proposal)?;
    say(format_args!("propose → {} ({})", proposal.kind(), proposal.id().unwrap_or("not kept")));
    if let Some(objection) = proposal.objection() {
        output::warn(format_args!("this will not be reviewed: {objection}"));
    }
    Ok(())
}

/// Reads no more than a page can hold, however much there is.
fn read_content(path: &Path) -> Result<String> {
    let cannot_read = || format!("cannot read {}", path.display());
    let source: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        let file = File::open(path).with_context(cannot_read)?;
        wiki::check_size(file.metadata()?.len())?;
        Box::new(file)
    };
    let mut bytes = Vec::new();
    source.take(MAX_PAGE_BYTES + 1).read_to_end(&mut bytes).with_context(cannot_read)?;
    ensure!(
        bytes.len() as u64 <= MAX_PAGE_BYTES,
        "the page is over the limit of 1 MiB ({MAX_PAGE_BYTES} bytes); split it"
    );
    String::from_utf8(bytes).ok().with_context(|| format!("{} is not UTF-8 text; save it as UTF-8", path.display()))
}

fn list(project: &Project, slug: Option<String>, all: bool, json: bool) -> Result<()> {
    wiki::misnamed(project)?.iter().for_each(output::warn);
    let mut listings = Vec::new();
    for slug in slug.map_or_else(|| wiki::slugs(project), |slug| Ok(vec![slug]))? {
        let wiki = Wiki::open(project, &slug)?;
        wiki.unreadable_lines()?.iter().for_each(output::warn);
        let mut listing = wiki.list()?;
        listing.candidates.retain(|candidate| all || candidate.state == State::Proposed);
        listings.push(listing);
    }
    if json {
        return output::json(&listings);
    }
    if listings.is_empty() {
        say("There is no wiki yet. Create one with `mewkit wiki init NAME`.");
    }
    for listing in listings {
        let pending = listing.candidates.iter().filter(|candidate| candidate.state == State::Proposed).count();
        say_styled(&[
            (STRONG, &listing.slug),
            (PLAIN, &format!(": {}, {pending} pending", text::counted(listing.pages.len(), "page"))),
        ]);
        let page_rows = listing.pages.into_iter().map(|page| vec![page.path, page.title]);
        let candidate_rows = listing.candidates.into_iter().map(|candidate| {
            let (state, origin) = (candidate.state.label().into(), candidate.origin.unwrap_or_default().into());
            vec![candidate.id, state, origin, text::prefix(&candidate.created_at, 10).into(), candidate.title]
        });
        table_if_any(&["PAGE", "TITLE"], page_rows.collect());
        table_if_any(&["CANDIDATE", "STATE", "ORIGIN", "DATE", "TITLE"], candidate_rows.collect());
    }
    Ok(())
}

fn table_if_any(headings: &[&str], rows: Vec<Vec<String>>) {
    if !rows.is_empty() {
        output::table(headings, &rows);
    }
}

fn show(project: &Project, subject: &Subject) -> Result<()> {
    let (wiki, id) = subject.open(project)?;
    match wiki.show(id)? {
        Shown::Page(source) => say(source.trim_end()),
        Shown::Absent(standing) => say(standing.describe(id)),
        Shown::Candidate(candidate, standing, findings) => {
            say_styled(&[(STRONG, &standing.describe(&candidate.id))]);
            show_candidate(&candidate);
            if !findings.is_empty() {
                output::warn(format_args!("this looks like a prompt injection ({})", findings.join("; ")));
            }
        }
    }
    Ok(())
}

fn show_candidate(Candidate { draft, created_at, salience, .. }: &Candidate) {
    let number = |number: f64| if number == 0.0 { String::new() } else { number.to_string() };
    let fields = [
        ("title", draft.title.clone()),
        ("origin", draft.origin.name().to_owned()),
        ("proposed", created_at.clone()),
        ("why", draft.why_save.clone()),
        ("evidence", draft.evidence.clone()),
        ("sources", draft.source_ids.join(", ")),
        ("verification", draft.verification_state.clone()),
        ("scope", draft.reuse_scope.clone()),
        ("review after", draft.review_after.clone()),
        ("salience", number(salience["total"].as_f64().unwrap_or_default())),
        ("novelty", number(draft.novelty_delta)),
        ("risk", number(draft.risk_score)),
    ];
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_empty()) {
        say_styled(&[(FAINT, &format!("{name:14}")), (PLAIN, &text::one_line(value, usize::MAX))]);
    }
    say(format_args!("\n{}", draft.content.trim_end()));
}

fn search(project: &Project, words: Vec<String>, json: bool) -> Result<()> {
    // Words may start with a hyphen, so the flag is among them when it comes last.
    let (flags, words): (Vec<_>, Vec<_>) = words.into_iter().partition(|word| word == "--json");
    let results = wiki::search(project, &words.join(" "), Cache::Update)?;
    if results.withheld > 0 {
        output::warn(format_args!(
            "{} withheld; `mewkit wiki verify` says why",
            text::counted(results.withheld as usize, "page")
        ));
    }
    if json || !flags.is_empty() {
        return output::json(&results.hits);
    }
    if results.hits.is_empty() {
        say("(no results)");
    }
    for hit in &results.hits {
        say_styled(&[(STRONG, &hit.title), (FAINT, &format!("  {}", hit.path))]);
        say(format_args!("  {}", hit.snippet));
    }
    Ok(())
}

impl Subject {
    fn open<'a>(&self, project: &'a Project) -> Result<(Wiki<'a>, &str)> {
        let (slug, id) = match &self.id {
            Some(id) => (self.slug.as_str(), id.as_str()),
            None => self.slug.split_once('/').context("name the wiki and the id, as `mewkit wiki list` shows them")?,
        };
        Ok((Wiki::open(project, slug)?, id))
    }
}

fn reviewer(project: &Project, given: Option<String>) -> String {
    let from_git = || String::from_utf8(git::read(&project.root, &["config", "user.email"], None).ok()?).ok();
    given.or_else(from_git).filter(|name| !name.trim().is_empty()).unwrap_or_else(|| "human".to_owned())
}

fn finite(text: &str) -> Result<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).context("it must be a number, such as 0.5")
}
