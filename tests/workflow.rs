//! `mewkit init --workflow`, and the kit's text checked against the binary.

mod common;

use std::{collections::BTreeMap, fs, path::Path};

use common::{Scratch, assert_has, finish, repository, start};
use regex::Regex;
use serde_json::json;
use sha2::{Digest, Sha256};

const LEDGER: &str = ".claude/mewkit-workflow.json";
const BEGIN: &str = "<!-- mewkit:workflow:begin -->";
const SHIP: &str = ".claude/skills/ship/SKILL.md";
const EVERY_HOST: &str = "claude,codex,gemini,copilot,qwen,opencode,cursor";

/// The Markdown under a directory, by its path from there.
fn pages(directory: &Path) -> BTreeMap<String, String> {
    let files = ignore::WalkBuilder::new(directory).standard_filters(false).build().flatten();
    let files = files.map(|entry| entry.into_path()).filter(|path| path.extension().is_some_and(|it| it == "md"));
    let name = |path: &Path| path.strip_prefix(directory).unwrap().to_string_lossy().replace('\\', "/");
    files.map(|path| (name(&path), fs::read_to_string(&path).unwrap())).collect()
}

/// The first group of each match in the kit.
fn named(pattern: &str) -> Vec<String> {
    let text = pages(&repository("kit")).into_values().collect::<String>();
    let found = Vec::from_iter(Regex::new(pattern).unwrap().captures_iter(&text).map(|found| found[1].to_owned()));
    assert!(!found.is_empty(), "{pattern}");
    found
}

fn install(project: &Scratch, hosts: &str) -> String {
    project.mewkit(&["init", "--workflow", "--host", hosts]).ok()
}

fn installed() -> Scratch {
    let project = Scratch::new();
    install(&project, "claude");
    project
}

#[test]
fn every_command_that_the_kit_names_runs() {
    let commands = [named(r"(?m)^ *(mewkit [a-z].*)$"), named(r"`(mewkit [^`]+)`")].concat();
    assert!(commands.len() > 30);
    for command in commands.iter().collect::<std::collections::BTreeSet<_>>() {
        let project = Scratch::new();
        if command != "mewkit wiki init eng" {
            project.mewkit(&["wiki", "init", "eng"]).ok();
        }
        if command.contains("test NAME") {
            project.mewkit(&["handlers", "new", "a-rule"]).ok();
        }
        let mut line = command.replace("NAME", "a-rule");
        if command.contains(" ID") {
            let proposed = project.mewkit(&["wiki", "propose", "eng", "--title", "A", "--content", "A fact."]).ok();
            line = line.replace("ID", proposed.split(['(', ')']).nth(1).unwrap());
        }
        // These need PyPI or a past session. The host tests run the client's commands.
        if ["mewkit setup", "mewkit replay"].contains(&&*line) {
            line += " --help";
        } else if line.starts_with("mewkit jira") {
            line = "mewkit jira --help".to_owned();
        }
        let output = finish(start(project.program("sh").args(["-c", &line])), "A page.");
        assert_eq!(output.code, 0, "{line}: {output:?}");
        assert!(!line.contains("capture") || output.stdout.contains("captured to"), "{line}: {output:?}");
    }
}

#[test]
fn every_path_skill_agent_mode_and_prompt_command_that_the_kit_names_is_real() {
    let mut project = installed();
    let references = Regex::new("references/[a-z.-]+md").unwrap();
    for (page, text) in pages(&project.path(".claude/skills")) {
        assert!(text.lines().count() < 150, "{page}");
        let (skill, rest) = page.split_once('/').unwrap();
        let entry = project.read(&format!(".claude/skills/{skill}/SKILL.md"));
        assert!(entry.starts_with(&format!("---\nname: {skill}\n")), "{page}");
        assert!(rest == "SKILL.md" || entry.contains(&format!("`{rest}`")), "nothing leads to {page}");
        for reference in references.find_iter(&text) {
            project.read(&format!(".claude/skills/{skill}/{}", reference.as_str()));
        }
    }
    named(r"`([a-z-]+)`\s+skill").iter().for_each(|it| drop(project.read(&format!(".claude/skills/{it}/SKILL.md"))));
    named(r"`([a-z-]+)`\s+agent").iter().for_each(|it| drop(project.read(&format!(".claude/agents/{it}.md"))));
    let help = project.guard(&project.prompt("##help")).0.to_string();
    named(r"(##[a-z]+:?(?: review)?)").iter().for_each(|command| assert_has(&help, &[command]));

    // Each path is one that the binary makes, or reads in the steps below.
    project.mewkit(&["handlers", "new", "a-rule"]).ok();
    project.mewkit(&["wiki", "init", "eng"]).ok();
    project.mewkit(&["memory", "capture", "##note: a fact"]).ok();
    let filled = |path: &str| path.replace("NAME", "a-rule").replace("YYMMDD-slug", "300131-reset");
    let [plan, verdict] = ["plans", "reviews"].map(|kind| filled(&named(&format!("`(tasks/{kind}/Y[^`]+)`"))[0]));
    project.write(&plan, &pages(&repository("kit"))["skills/plan/references/example.md"]).commit_all();
    assert_has(project.guard(&project.prompt("##approve")).notice(), &["approved", &plan]);
    project.write(&verdict, named(r"(?s)```markdown\n( *# Review.*?)```")[0].replace("PASS", "WARN"));
    project.guard(&project.prompt(&named("`(##approve review --[a-z]+)`")[0]));
    assert_has(&project.mewkit(&["plan", "status"]).ok(), &[&format!("{verdict} (WARN): approved")]);
    for path in named(r"`((?:tasks|\.[a-z]+)/[^`]*)`[^:]") {
        assert!(project.path(&filled(&path)).exists(), "{path}");
    }

    for mode in named(r"`([a-z-]+)`(?::|, `[a-z-]+`:) ").into_iter().chain(named(r"`([a-z-]+)`: ")) {
        let settings = project.set("MEOWKIT_MODE", &mode).mewkit(&["config", "--json"]).json();
        assert_eq!(settings["problems"], json!([]), "{mode}");
    }
}

#[test]
fn the_example_handlers_pass_their_tests() {
    let project = Scratch::new();
    for file in named(r"(?s)File `(.*?)\n```\n") {
        let (path, code) = file.split_once("`:\n\n```lua\n").unwrap();
        project.write(path, code);
    }
    project.manifest("{ name = 'no-focused-tests', on = 'PreToolUse' }, { name = 'use-pnpm', on = 'PreToolUse' }");
    assert_has(&project.mewkit(&["handlers", "test"]).ok(), &["4 passed, 0 failed"]);
}

#[test]
fn what_every_session_loads_is_under_1500_tokens() {
    let project = installed();
    let mut bytes = project.read("CLAUDE.md").len();
    // A host lists each skill and agent by its front matter and its path.
    for (path, text) in pages(&project.path(".claude")).iter().filter(|(path, _)| !path.contains("references")) {
        bytes += path.len() + text.split("---\n").nth(1).unwrap().len();
    }
    // English comes to about four bytes a token.
    assert!((500..1500).contains(&(bytes / 3)), "{bytes} bytes");
}

#[test]
fn each_host_gets_the_kit_with_the_projects_models() {
    let project = Scratch::new();
    let tiers = |model: &str| json!({ "tiers": { "heavy": { "model": model } } });
    let providers = json!({ "claude": tiers("c-large"), "codex": tiers("x-large"), "opencode": tiers("p/o-large") });
    let config = json!({ "features": { "gates": false }, "modelRouting": { "providers": providers } });
    project.write(".meowkit.config.json", config.to_string());
    assert_has(&project.mewkit(&["init", "--workflow", "--dry-run"]).ok(), &["would create CLAUDE.md"]);
    assert_eq!(fs::read_dir(&project.root).unwrap().count(), 2);

    install(&project, EVERY_HOST);
    assert_eq!(project.read_json(".meowkit.config.json")["features"]["gates"], true);
    for file in ["CLAUDE.md", "AGENTS.md", "GEMINI.md"] {
        assert_eq!(project.read(file).matches(BEGIN).count(), 1);
    }
    for folder in [".claude/skills", ".agents/skills"] {
        assert_eq!(pages(&project.path(folder)), pages(&repository("kit/skills")));
    }
    assert_has(&project.read(".claude/agents/planner.md"), &["c-large"]);
    assert_has(&project.read(".claude/agents/tester.md"), &["sonnet"]);
    assert_has(&project.read(".codex/agents/reviewer.toml"), &["model = \"x-large\""]);
    assert_has(&project.read(".opencode/agents/reviewer.md"), &["p/o-large"]);
    project.commit_all();
    assert!(!install(&project, EVERY_HOST).contains("created"));
    assert_eq!(project.git(&["status", "--short"]), "");
}

#[test]
fn a_second_run_upgrades_what_nobody_changed_and_names_the_rest() {
    let project = installed();
    let (cook, retired) = (".claude/skills/cook/SKILL.md", ".claude/skills/retired/SKILL.md");
    let (current, mut ledger) = (project.read(cook), project.read_json(LEDGER));
    for file in [cook, retired] {
        project.write(file, "An earlier kit's.\r\n");
        ledger[file] =
            Sha256::digest("An earlier kit's.\n").iter().map(|byte| format!("{byte:02x}")).collect::<String>().into();
    }
    let section = project.read("CLAUDE.md").replace("seven", "our");
    project.write(LEDGER, ledger.to_string()).write(SHIP, "Ours.\n").write("CLAUDE.md", &section);

    assert_has(&install(&project, "claude"), &["updated", "removed", "kept CLAUDE.md", &format!("kept {SHIP}")]);
    assert_eq!([cook, SHIP, "CLAUDE.md"].map(|file| project.read(file)), [current, "Ours.\n".into(), section]);
    assert!(!project.path(".claude/skills/retired").exists());
}

#[test]
fn uninstall_leaves_the_teams_text_and_changes() {
    let project = Scratch::new();
    let theirs =
        [("AGENTS.md", "Tabs.\n"), ("CLAUDE.md", "Be brief.\r\n"), (".claude/skills/review/SKILL.md", "Ours.\n")];
    for (file, text) in theirs {
        project.write(file, text);
    }
    install(&project, EVERY_HOST);
    assert!(project.read("CLAUDE.md").starts_with(&format!("Be brief.\r\n\r\n{BEGIN}\r\n")));
    assert!(!project.path(".claude/skills/review/references").exists());

    project.mewkit(&["uninstall", "--host", "codex"]).ok();
    assert!(!project.path(".codex").exists() && project.path(".agents/skills/cook").exists());
    assert_has(&project.read("AGENTS.md"), &[BEGIN]);
    assert_has(&project.mewkit(&["uninstall", "--dry-run"]).ok(), &["would remove GEMINI.md"]);
    project.mewkit(&["uninstall", "--host", "copilot,qwen,opencode,cursor"]).ok();
    assert_eq!(project.read("AGENTS.md"), "Tabs.\n");

    assert_has(&project.write(SHIP, "Changed.\n").mewkit(&["uninstall"]).ok(), &[&format!("kept {SHIP}")]);
    let left = theirs.into_iter().chain([(SHIP, "Changed.\n")]).map(|(file, text)| (file.into(), text.into()));
    assert_eq!(pages(&project.root), left.collect());
    assert!(!project.path(LEDGER).exists() && !project.path(".agents").exists());
}

#[test]
fn the_section_is_never_there_twice() {
    let project = Scratch::new();
    install(project.write("CLAUDE.md", "@AGENTS.md\n"), "claude,codex");
    assert_eq!(project.read("CLAUDE.md"), "@AGENTS.md\n");

    for hosts in ["claude", "claude,codex"] {
        let project = Scratch::new();
        install(project.write("CLAUDE.md", "Tabs.\n"), hosts);
        project.mewkit(&["migrate", "codex"]).ok();
        assert!(!install(&project, "claude,codex").contains("kept"));
        let text = project.read("AGENTS.md");
        assert_eq!((text.matches("## Workflow").count(), text.matches("Tabs.").count()), (1, 1), "{text}");
    }
}

#[test]
fn what_stands_in_the_kits_way_is_named_and_left_alone() {
    let project = Scratch::new();
    project.write(".claude/skills/agent-detector/SKILL.md", "MeowKit's.\n");
    assert_has(&project.mewkit(&["init", "--workflow"]).stderr, &["MeowKit's kit"]);
    assert_eq!(pages(&project.root).len(), 1);

    let project = Scratch::new();
    let output = project.write("AGENTS.override.md", "Mine.\n").mewkit(&["init", "--workflow", "--host", "codex"]);
    assert_has(&output.stderr, &["Codex reads AGENTS.override.md instead"]);

    let project = Scratch::new();
    let printed = project.write("CLAUDE.md", BEGIN).mewkit(&["init", "--workflow"]).failed();
    assert_has(&printed, &["CLAUDE.md is not written"]);
    assert_eq!(project.read("CLAUDE.md"), BEGIN);
}

#[test]
fn the_teams_byte_order_mark_outlasts_init_and_uninstall() {
    let (project, theirs) = (Scratch::new(), "\u{feff}# Team\r\n");
    install(project.write("CLAUDE.md", theirs), "claude");
    assert!(project.read("CLAUDE.md").starts_with(&format!("{theirs}\r\n{BEGIN}")));
    project.mewkit(&["uninstall"]).ok();
    assert_eq!(project.read("CLAUDE.md"), theirs);
}
