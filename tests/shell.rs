//! What hooks make of shell commands and ignored files. None of the commands is ever run.

mod common;

use common::{Scratch, assert_has, finish, start};
use serde_json::{Value, json};

/// What a handler's Lua expression gives before a tool call.
fn eval(project: &Scratch, tool: &str, input: Value, expression: &str) -> Value {
    project.manifest("{ name = 'probe', on = 'PreToolUse' }");
    project.handler("probe", &format!("return {{ block = mewkit.json.encode({expression}) }}"));
    let reply = project.run(&project.before(tool, input));
    let answer =
        reply.block().find(['[', '{']).map(|at| &reply.block()[at..]).and_then(|it| serde_json::from_str(it).ok());
    answer.unwrap_or_else(|| panic!("{reply:?}"))
}

fn last_command(project: &Scratch, line: &str) -> Value {
    let commands = eval(project, "Bash", json!({ "command": line }), "event.commands");
    commands.as_array().unwrap().last().unwrap().clone()
}

/// Whether the agent may stop after an edit and then `line`.
fn verifies(project: &Scratch, line: &str) -> bool {
    project.write("app.py", "x = 1\n");
    project.run(&project.after("Write", json!({ "file_path": project.path("app.py"), "content": "x = 1\n" })));
    project.run(&project.after("Bash", json!({ "command": line })));
    project.run(&project.payload("Stop", json!({}))).block().is_empty()
}

fn with_checks() -> Scratch {
    let project = Scratch::new();
    project.write("Makefile", "test:\n\ttrue\n").commit_all();
    project
}

#[test]
fn guards_see_through_wrappers() {
    let project = Scratch::new();
    project.write(".env", "KEY=1\n");
    project.write(".meowkit/config.json", r#"{"shell": {"wrappers": ["traced", "vault run"]}}"#);
    let guard = |line: &str| project.guard(&project.before("Bash", json!({ "command": line })));
    for line in ["rtk read .env", "rtk grep KEY .env", "traced -v cat .env", "vault run --as dev -- cat .env"] {
        assert_has(&guard(line).0.to_string(), &[".env"]);
    }
    assert!(guard("rtk read README.md").is_silent() && guard("vault list cat .env").is_silent());
    let other =
        eval(&project, "Bash", json!({ "command": "ls" }), "mewkit.shell.parse('traced git add -- a').commands[1]");
    assert_eq!((&other["wrappers"], &other["git"]["subcommand"]), (&json!(["traced"]), &json!("add")));
}

#[test]
fn a_wrapped_check_counts() {
    for line in [
        "rtk cargo test",
        "rtk bun run test",
        "rtk test pytest",
        "vp test",
        "vp check",
        "vp run test",
        "traced make test",
    ] {
        let project = with_checks();
        project.write(".meowkit/config.json", r#"{"shell": {"wrappers": ["traced"]}}"#);
        assert!(verifies(&project, line), "{line}");
    }
    for line in ["rtk gain", "rtk git status", "vp install", "vp run dev"] {
        assert!(!verifies(&with_checks(), line), "{line}");
    }
}

#[test]
#[cfg(unix)]
fn links_are_resolved_in_a_commands_directory() {
    let project = with_checks();
    std::os::unix::fs::symlink(&project.root, project.home.join("link")).unwrap();
    std::os::unix::fs::symlink(&project.home, project.path("away")).unwrap();
    assert_eq!(last_command(&project, "git -C ~/link status")["git"]["cwd"], json!(project.root));
    assert_eq!(last_command(&project, "cd ~/link && cd .. && ls")["cwd"], json!(project.home));
    assert!(verifies(&project, "cd ~/link && make test"));
    assert!(verifies(&project, "cd ~/link && echo 'y = 2' >> app.py && make test"));
    assert!(!verifies(&project, "cd away && make test"));
}

#[test]
fn a_command_has_its_flags() {
    let project = Scratch::new();
    for (line, flags) in [
        ("rm -rf a --force -- -i", json!({ "-rf": true, "-r": true, "-f": true, "--force": true })),
        ("t --force=x -n5 - --force=y", json!({ "--force": "x", "-n5": true, "-n": "5" })),
        ("git commit -am -f", json!({ "-am": true, "-a": true, "-m": "-f" })),
        ("echo '- a list' '--and prose'", json!({})),
    ] {
        assert_eq!(last_command(&project, line)["flags"], flags, "{line}");
    }
}

#[test]
fn a_command_has_the_variables_set_for_it() {
    let project = Scratch::new();
    for (line, env) in [
        ("x=1; A=$x B='b c' sudo env A=2 C=d=e t D=4", json!({ "A": "2", "B": "b c", "C": "d=e" })),
        ("HUSKY=0 bash -c 'ls; git commit'", json!({ "HUSKY": "0" })),
        ("A=1 a; env B=2 b; time C=3 c; D=4; t", json!({})),
    ] {
        assert_eq!(last_command(&project, line)["env"], env, "{line}");
    }
}

#[test]
fn every_event_has_commands_which_are_converted_when_read() {
    let project = Scratch::new();
    let probe =
        "{ rawget(event, 'commands') == nil, #event.commands, event.commands == event.commands, event.other == nil }";
    assert_eq!(eval(&project, "Bash", json!({ "command": "a | b" }), probe), json!([true, 2, true, true]));
    assert_eq!(eval(&project, "Read", json!({ "file_path": "a" }), probe), json!([true, 0, true, true]));
}

#[test]
fn a_powershell_command_stays_as_typed() {
    let (project, line) = (Scratch::new(), r"Get-Content src\a.txt");
    let probe = "{ event.command, event.commands[1].reads, mewkit.shell.parse(event.command).reads, \
                 mewkit.shell.parse(event.command, event.cwd).reads }";
    let reads = json!([project.path("src/a.txt")]);
    assert_eq!(eval(&project, "PowerShell", json!({ "command": line }), probe), json!([line, reads, reads, reads]));
}

fn ignored(project: &Scratch, paths: &[&str]) -> Value {
    let filter = "(function() local found = {} for _, path in ipairs(event.tool.input.paths) do \
                  found[#found + 1] = mewkit.git.is_ignored(path) and path or nil end return found end)()";
    eval(project, "Probe", json!({ "paths": paths }), filter)
}

#[test]
fn a_tracked_file_is_never_ignored() {
    let project = Scratch::new();
    project.write("src/lib/a.py", "").write("src/lib/i.py", "").commit_all().write(".gitignore", "lib/\n");
    let paths = ["src/lib/a.py", "src/lib/[i].py", "src/lib", "src/lib/", "lib/", "src/"];
    assert_eq!(ignored(&project, &paths), json!(["src/lib/[i].py", "lib/"]));
}

#[test]
fn the_strongest_config_names_the_excludes_file() {
    let mut project = Scratch::new();
    let names = ["usual", "system", "user", "included", "conditional", "own"];
    for name in names {
        project.write(&format!("../home/{name} rules"), name);
    }
    let setting = |name: &str| format!("[Core]\r\n\tExcludesFile = \"~/{name} rules\" ; why\r\n");
    let system = project.home.join("system");
    project.set("GIT_CONFIG_NOSYSTEM", "0").set("GIT_CONFIG_SYSTEM", system.to_str().unwrap());
    project.write("../home/more", setting("included")).write("../home/work", setting("conditional"));
    let include_if = |place: &str| format!("{}[includeIf \"gitdir:{place}/\"]\npath = work\n", setting("user"));
    for (file, content, expected) in [
        ("../home/.config/git/ignore", "usual".to_owned(), "usual"),
        ("../home/system", setting("system"), "system"),
        ("../home/.config/git/config", setting("user"), "user"),
        ("../home/.gitconfig", "[include]\npath = more\n".to_owned(), "included"),
        ("../home/.gitconfig", include_if("elsewhere"), "user"),
        ("../home/.gitconfig", include_if("my app"), "conditional"),
        (".git/config", setting("own"), "own"),
    ] {
        project.write(file, content);
        assert_eq!(ignored(&project, &names), json!([expected]));
    }
}

#[test]
fn random_ignore_rules_agree_with_git() {
    // Where case is ignored, `A` would be the directory `a`, which git is told it is not.
    const UPPER: &str = if cfg!(target_os = "linux") { "A" } else { "A.C" };
    const NAMES: [&str; 12] = ["a", "b", "ab", UPPER, "a.c", "n", "1", "!a", "#a", "a ", "{a,b}", "é"];
    const GLOBS: &str =
        r"*·**·***·?·??·a*·*b·*.c·a**b·[ab]·[!a]·[^a-c]*·[]a]·[a-]·[a·[[:digit:]]·[[:alpha:]1]*·\!a·\#a·\n·a\ ·a\";
    let globs: Vec<&str> = GLOBS.split('·').chain(NAMES).collect();
    let (mut random, mut matched) = (fastrand::Rng::with_seed(5), 0);
    for _ in 0..40 {
        let project = Scratch::new();
        project.git(&["config", "core.ignoreCase", &(random.u8(..4) == 0).to_string()]);
        let mut join = |parts: &[&str], most: usize| {
            Vec::from_iter((0..random.usize(1..=most)).map(|_| *random.choice(parts).unwrap())).join("/")
        };
        let paths = Vec::from_iter((0..30).map(|_| join(&NAMES[..], 3)).chain(NAMES.map(|name| format!("a/{name}"))));
        project.write("a/b/a", "").write("b/ab", "").commit_all();
        let mut rules = String::new();
        for file in [".gitignore", "a/.gitignore", ".git/info/exclude"] {
            let rule = |_| {
                join(&["", "", "", "!", "/", "!/"], 1) + &join(&globs, 2) + &join(&["", "", "/", " ", "\r"], 1) + "\n"
            };
            project.write(file, String::from_iter((0..4).map(rule)));
            rules += &format!("{file}:\n{}", project.read(file));
        }
        let git = finish(start(project.program("git").args(["check-ignore", "-z", "--stdin"])), paths.join("\0"));
        let expected = Vec::from_iter(git.stdout.split_terminator('\0'));
        assert_eq!(ignored(&project, &Vec::from_iter(paths.iter().map(String::as_str))), json!(expected), "{rules}");
        matched += expected.len();
    }
    assert!((200..1400).contains(&matched), "{matched}");
}
