//! A page: Markdown under front matter that says where it came from.

use std::{fs::File, io::Read};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::{
    Candidate, WIKIS_DIR,
    candidate::id_in,
    files::{IS_A_LINK, PageFile},
    now,
    screen::{Screen, findings},
};
use crate::{
    project::Project,
    text::{self, front_matter, lines},
};

pub const MAX_PAGE_BYTES: u64 = 1 << 20;
const MAX_NAME_BYTES: usize = 80;
/// How far down front matter is looked for when its fences are broken.
const TOP_LINES: usize = 40;

pub(super) struct Page<'a> {
    pub title: String,
    pub body: &'a str,
}

/// The text of the page at `path`, which is from `tasks/wikis/`.
pub(super) fn read(project: &Project, path: &str) -> Result<String> {
    let file = project.root.join(WIKIS_DIR).join(path);
    let metadata = file.symlink_metadata().context("it cannot be read")?;
    ensure!(!metadata.is_symlink(), "it {IS_A_LINK}");
    ensure!(metadata.is_file(), "it is not a regular file");
    check_size(metadata.len())?;
    Ok(lines::with_lf(&text::read(&file)?.context("it is gone")?))
}

/// As `read`, else what can be made of the file's start: a page that is withheld still settles its candidate.
pub(super) fn salvage(project: &Project, path: &str) -> String {
    read(project, path).unwrap_or_else(|_| {
        let (file, mut bytes) = (project.root.join(WIKIS_DIR).join(path), Vec::new());
        if file.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
            let _ = File::open(file).and_then(|file| file.take(MAX_PAGE_BYTES).read_to_end(&mut bytes));
        }
        lines::with_lf(&String::from_utf8_lossy(&bytes).replace('\0', ""))
    })
}

/// The candidate that the page came from, however its front matter has been damaged since.
pub(super) fn candidate_id(path: &str, source: &str) -> Option<String> {
    let document = front_matter::split(source);
    let id = match (document.yaml, document.fields()) {
        (Some(_), Ok(fields)) => fields.get("candidateId").and_then(|id| id.as_str().map(str::to_owned)),
        (Some(yaml), Err(_)) => id_among(yaml.lines()),
        (None, _) => None,
    };
    Some(id_in(PageFile::split(path).0, &id.or_else(|| stray_id(document.body))?))
}

/// Fails if the page has front matter that other tools cannot read.
pub(super) fn check_front_matter(source: &str) -> Result<()> {
    let document = front_matter::split(source);
    let is_yaml = document.has_keys() || document.yaml.is_some_and(|yaml| id_among(yaml.lines()).is_some());
    let has_id = is_yaml && document.fields()?.contains_key("candidateId");
    ensure!(
        has_id || stray_id(document.body).is_none(),
        "bad front matter: it must open the file, between two `---` lines"
    );
    Ok(())
}

/// An id that has ended up outside the fences, and is not in an example.
fn stray_id(body: &str) -> Option<String> {
    let top = body.lines().take(TOP_LINES).take_while(|line| !line.starts_with("```") && !line.starts_with("~~~"));
    id_among(top.filter(|line| !line.starts_with([' ', '\t'])))
}

fn id_among<'a>(lines: impl Iterator<Item = &'a str>) -> Option<String> {
    let values = lines.filter_map(|line| line.trim_start().strip_prefix("candidateId:")?.split_whitespace().next());
    values.map(|value| value.trim_matches(['"', '\''])).find(|id| id.contains("/cand-")).map(str::to_owned)
}

pub fn check_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= MAX_PAGE_BYTES, "the page is {bytes} bytes, over the limit of 1 MiB ({MAX_PAGE_BYTES}); split it");
    Ok(())
}

impl<'a> Page<'a> {
    /// Any text is a page. Without a title in its front matter, its first heading or its name serves.
    pub fn parse(path: &str, source: &'a str) -> Page<'a> {
        let document = front_matter::split(source);
        let body = if document.has_keys() || document.fields().is_ok() { document.body } else { source };
        let given = document.prose("title").filter(|title| !title.trim().is_empty());
        let heading = || document.body.trim_start().lines().next()?.strip_prefix("# ").map(str::to_owned);
        let title = given.or_else(heading).unwrap_or_else(|| PageFile::name(path).to_owned());
        Page { title, body }
    }

    /// As `parse`, for a page that agents may be shown. The error says why this one may not.
    pub fn admit(screen: &Screen, path: &str, source: &'a str) -> Result<Page<'a>> {
        ensure!(screen.path_is_clean(path), "its name looks like a secret or a prompt injection; rename it");
        let found = findings("the page", source);
        ensure!(found.is_empty(), "it looks like a prompt injection ({}); reword it", found.join("; "));
        let page = Page::parse(path, source);
        // YAML's escapes can hide words from a scan of the source.
        Ok(Page { title: text::one_line(&screen.clean_line("the title", &page.title)?, 200), ..page })
    }
}

/// The page that `candidate` becomes under `name`.
pub(super) fn render(slug: &str, name: &str, candidate: &Candidate, approver: &str) -> String {
    let draft = &candidate.draft;
    let created = candidate.created_at.parse::<jiff::Timestamp>().map_or_else(|_| now(), |time| format!("{time:.3}"));
    let fields = [
        ("id", json!(format!("{slug}/{name}"))),
        ("slug", json!(slug)),
        ("title", json!(draft.title)),
        ("state", json!("committed")),
        ("origin", json!(draft.origin)),
        ("createdAt", json!(created)),
        ("updatedAt", json!(now())),
        ("links", json!([])),
        ("sourceIds", json!(draft.source_ids)),
        ("approvedBy", json!(approver)),
        ("candidateId", json!(candidate.id)),
        ("reviewAfter", json!(draft.review_after)),
    ];
    let fields = fields.into_iter().filter(|(_, value)| value != "").map(|(key, value)| (key.to_owned(), value));
    front_matter::render(&fields.collect(), &format!("{}\n", draft.content.trim_end_matches('\n')))
}

/// A file name, without `.md`, that is safe on every system: the title's words, joined by hyphens.
pub(super) fn name_for(title: &str) -> String {
    let lower: String = text::prefix(title, 1000).to_lowercase().nfc().collect();
    let words = lower.split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c)).filter(|word| !word.is_empty());
    let joined = words.collect::<Vec<_>>().join("-");
    let name = text::prefix(&joined, MAX_NAME_BYTES).trim_end_matches('-');
    match name.as_bytes() {
        [] => format!("page-{}", &text::sha256(title)[..8]),
        // Devices on Windows.
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
        // Where letter case is ignored, hosts would load these as instructions.
        | b"agents" | b"claude" | b"gemini" => format!("{name}-page"),
        _ => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_title_stays_in_its_field_and_its_directory(
            title in r"(?s)x?(.|[-:#\n'\\/. ]|---|null|\.\.|\x{85}|\x{2028}){0,12}x?",
            content in r"(?s)(.|\n---\n){0,12}x",
        ) {
            let record = json!({ "id": "w/cand-1", "title": title, "content": content, "sourceIds": [title] });
            let source = render("w", "page", &serde_json::from_value(record).unwrap(), "dev");
            let document = front_matter::split(&source);
            let fields = document.fields().unwrap();
            prop_assert_eq!(fields.get("title").map_or("", |title| title.as_str().unwrap()), &title);
            prop_assert_eq!(&fields["sourceIds"], &json!([title]));
            prop_assert_eq!(document.body, content + "\n");
            let name = name_for(&title);
            prop_assert!(!name.is_empty() && name.len() < 100 && !name.contains(['/', '\\', '.', ':', ' ']));
        }
    }
}
