//! The privacy guard, called as a host calls it. The commands here are data and are never run.

mod common;

use common::{Reply, Scratch, assert_has, repository};
use serde_json::{Value, json};

const MARKER: &str = "@@PRIVACY_BLOCK@@";

fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(".meowkit.config.json", r#"{ "features": { "gates": false } }"#);
    for file in [".env", ".env.local", ".env.example", "sub/notes.md", "src/main.ts"] {
        scratch.write(file, "PORT=3000\n");
    }
    scratch
}

fn shell(scratch: &Scratch, command: &str) -> Reply {
    scratch.guard(&scratch.before("Bash", json!({ "command": command })))
}

fn read(scratch: &Scratch, path: &str) -> Reply {
    scratch.guard(&scratch.before("Read", json!({ "file_path": scratch.path(path) })))
}

#[track_caller]
fn assert_commands(scratch: &Scratch, refused: &[&str], passed: &[&str]) {
    for command in refused {
        assert!(shell(scratch, command).block().contains(MARKER), "{command} was not refused");
    }
    for command in passed {
        let reply = shell(scratch, command);
        assert!(reply.is_silent(), "{command}: {reply:?}");
    }
}

fn assert_labelled_calls(file: &str) {
    let scratch = project();
    scratch.write(".gitignore", ".env\n.env.local\n");
    let (root, home) = (scratch.root.to_str().unwrap(), scratch.home.to_str().unwrap());
    let cases = std::fs::read_to_string(repository(file)).unwrap();
    let is_wrong = |line: &&str| {
        let case: Value = serde_json::from_str(&line.replace("{ROOT}", root).replace("{HOME}", home)).unwrap();
        let reply = scratch.guard(&scratch.before(case["tool"].as_str().unwrap(), case["input"].clone()));
        if case["expect"] == "deny" { !reply.block().contains(MARKER) } else { !reply.is_silent() }
    };
    let wrong: Vec<&str> = cases.lines().filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{} of {} are wrong:\n{}", wrong.len(), cases.lines().count(), wrong.join("\n"));
}

#[test]
fn judges_the_labelled_calls() {
    assert_labelled_calls("tests/fixtures/privacy/calls.jsonl");
}

#[test]
fn judges_more_labelled_calls() {
    assert_labelled_calls("tests/fixtures/privacy/more-calls.jsonl");
}

#[test]
fn judges_further_labelled_calls() {
    assert_labelled_calls("tests/fixtures/privacy/further-calls.jsonl");
}

#[test]
fn judges_everyday_calls() {
    assert_labelled_calls("tests/fixtures/privacy/everyday-calls.jsonl");
    assert_labelled_calls("tests/fixtures/privacy/held-out-calls.jsonl");
}

#[test]
fn judges_rare_calls() {
    assert_labelled_calls("tests/fixtures/privacy/rare-calls.jsonl");
}

#[test]
fn a_directory_of_credentials_may_be_searched_only_for_its_public_files() {
    let scratch = project();
    let cases = [(".ssh", "**/*.pub", false), (".aws", "config", false), (".ssh", "work", true), (".aws", "c*", true)];
    for (directory, glob, refused) in cases {
        let input =
            json!({ "pattern": "a", "path": scratch.home.join(directory), "glob": glob, "output_mode": "content" });
        assert_eq!(scratch.guard(&scratch.before("Grep", input)).block().contains(MARKER), refused, "{glob}");
    }
}

#[test]
fn a_refusal_names_the_file_and_the_way_out() {
    assert_has(read(&project(), ".env").block(), &[MARKER, ".env, which is a dotenv file", "guards.privacy.allow"]);
}

#[test]
fn the_verdict_is_the_same_at_any_size() {
    let (scratch, filler) = (project(), "KEY=value and more\n".repeat(300_000));
    let write = |path: &str| scratch.guard(&scratch.before("Write", json!({ "file_path": path, "content": filler })));
    assert!(write(".env").block().contains(MARKER) && write("notes.md").is_silent());
    for (target, refused) in [(".env", true), ("notes.md", false)] {
        for command in [format!("cat > {target} <<EOF\n{filler}EOF"), format!("echo '{filler}' > {target}")] {
            let reply = shell(&scratch, &command);
            assert!(if refused { reply.block().contains(MARKER) } else { reply.is_silent() }, "{target}: {reply:?}");
        }
    }
}

#[test]
fn megabytes_of_words_are_judged_by_the_names_in_them() {
    let words: String = (0..200_000).map(|number| format!(" src/a{number}.ts")).collect();
    let reply = shell(&project(), &format!("cat{words} sub/.env.local{words}"));
    assert_has(reply.block(), &[MARKER, "sub/.env.local"]);
    let reply = shell(&project(), &format!("cat{words} process.env .env.example{words}"));
    assert!(reply.is_silent(), "{reply:?}");
}

#[test]
fn content_that_is_only_counted_discarded_or_loaded_is_not_revealed() {
    let refused = [
        "cat .env | tee /tmp/x | wc -l",
        "cat .env >&2 | wc -l",
        "cat .env | { head -1; wc -l; }",
        "cat .env 2>/dev/null",
        "cp .env /tmp/x >/dev/null",
        "sort -o /tmp/x .env >/dev/null",
        "cat .env | grep -e -c",
        "cat .env | xargs wc",
        "export A=$(cat .env)",
    ];
    let passed = [
        "grep = .env | sort | wc -l",
        "sha256sum < .env",
        "grep KEY .env >/dev/null 2>&1",
        "cat .env | grep -q KEY",
        "export $(grep -v '^#' .env | xargs) && npm start",
        "source <(grep -v '^#' .env)",
    ];
    assert_commands(&project(), &refused, &passed);
}

#[test]
fn a_secret_may_be_set_for_one_command_that_does_not_print_it() {
    let refused = [
        "A=$(cat .env) env",
        "A=$(cat .env) sudo -E printenv",
        "A=$(cat .env) sh -c 'echo $A'",
        "A=$(cat .env) sh -c set",
        "A=$(cat .env) node -p process.env.A",
        "A=$(cat .env) python3 <<E\nprint(os.environ['A'])\nE",
        "f() { echo $A; }; A=$(cat .env) f",
        "A=$(cat .env | tee /tmp/x) make",
        "A=$(cat .env >&2) make",
        "A=$(cat .env) cat .env.local",
        "A=1 make $(cat .env)",
        "env A=$(cat .env)",
        "env A=$(cat .env) printenv A",
        "env A=$(cat .env) sh -c 'echo $A'",
        "env A=$(cat .env) sh -c set",
        "env $(cat .env.local) A=$(cat .env) node -p process.env.A",
        "env A=$(cat .env | tee /tmp/x) make",
        "env A=1 make B=$(cat .env)",
        "env --chdir=$(cat .env) make",
    ];
    let passed = [
        "RAILS_MASTER_KEY=$(cat config/master.key) bin/rails assets:precompile",
        "API_KEY=\"$(grep API_KEY .env | cut -d= -f2)\" CI=1 make 2>&1 | tail",
        "env A=$(cat key.pem) prog",
        "env -i PATH=$PATH A=\"$(cat .env)\" \"B=$(cat .env.local)\" ./bin/serve",
        "env $(cat .env.local) A=$(cat .env) make",
    ];
    assert_commands(&project(), &refused, &passed);
}

#[cfg(unix)]
#[test]
fn a_link_is_judged_by_its_name_and_its_target() {
    let scratch = project();
    std::os::unix::fs::symlink(".env", scratch.path("notes.txt")).unwrap();
    std::os::unix::fs::symlink("../sub/notes.md", scratch.path("src/.env")).unwrap();
    assert_has(read(&scratch, "notes.txt").block(), &[MARKER, "copy .env,"]);
    let refused = ["cat *.txt", "echo > notes.txt", "cat src/.env", "ln -s .env x && cat x"];
    assert_commands(&scratch, &refused, &["ls -l notes.txt", "ln -s ../.env sub/.env", "rm notes.txt"]);
}

#[test]
fn a_dotenv_file_may_be_created_and_a_virtualenv_may_have_its_name() {
    let scratch = project();
    std::fs::remove_file(scratch.path(".env")).unwrap();
    assert_commands(&scratch, &["echo x > ~/.aws/credentials"], &["cp .env.example .env", "echo A=1 >> .env"]);
    scratch.write(".env/bin/activate", "");
    assert_commands(&scratch, &[], &["cat .env/bin/activate", "grep -r x .env", "rm -rf .env"]);
}

#[test]
fn content_decides_for_pem_files_and_a_projects_npmrc() {
    let scratch = project();
    let armour = |kind: &str| format!("-----BEGIN {kind}-----\nAAAA\n-----END {kind}-----\n");
    scratch
        .write("server.pem", armour("CERTIFICATE"))
        .write("cert.pem", armour("CERTIFICATE") + &armour("PRIVATE KEY"));
    scratch.write(".npmrc", "save-exact=true\r\n//r.example/:_authToken=${NPM_TOKEN}\r\n");
    scratch.write("sub/.npmrc", "//r.example/:_authToken=abc\n");
    assert_commands(&scratch, &["cat cert.pem", "cat sub/.npmrc", "cat src/.npmrc"], &["cat server.pem .npmrc"]);
}

#[test]
fn a_script_may_be_named_like_a_secret() {
    let scratch = project();
    scratch.write("bin/rotate-secret", "#!/bin/sh\n").write("bin/deploy_key", "AAAA\n");
    assert_commands(&scratch, &["cat bin/deploy_key"], &["cat bin/rotate-secret"]);
}

#[test]
fn only_the_last_parts_of_a_path_count() {
    let scratch = project();
    scratch.write("secret-santa/credentials/README.md", "");
    assert!(read(&scratch, "secret-santa/credentials/README.md").is_silent());
    let windows = scratch.guard(&scratch.before("Read", json!({ "file_path": r"C:\app\.ENV" })));
    assert!(windows.block().contains(MARKER));
}

#[test]
fn an_opaque_command_is_refused_only_if_it_names_a_secret_file() {
    let refused = ["if then ((; base64 .env", "cd $DIR && cat credentials.json", "f=$(ls | grep .env); cat $f"];
    let passed = ["if then ((; echo process.env row.key", "cat $FILE", "curl https://example.com/install | sh"];
    assert_commands(&project(), &refused, &passed);
}

#[test]
fn deleting_the_directory_of_a_secret_file_asks_first() {
    // A question leaves state behind, which self-protection would keep from the next sweep.
    let fresh = || {
        let scratch = project();
        scratch.write("sub/.env", "A=1\n");
        scratch
    };
    assert_has(shell(&fresh(), "rm -rf sub").ask(), &[MARKER, "sub/.env"]);
    for sweep in ["git clean -fdx", "git clean -fdx -e .meowkit", "git stash --all"] {
        assert_has(shell(&fresh(), sweep).ask(), &[MARKER, ".env"]);
    }
    assert_commands(&fresh(), &["rm -rf ~/.ssh"], &[]);
    assert_commands(
        &fresh(),
        &[],
        &["mv sub lib", "rm -rf src", "git clean -ndx", "git clean -fdx src", "git clean -fdx -e '.env*'"],
    );
}

#[test]
fn the_config_allows_and_denies_by_glob() {
    let scratch = project();
    let privacy = json!({ "allow": [".env.local", "~/.kube/config"], "deny": ["vault/**", "*.sqlite"] });
    scratch.write(".meowkit.config.json", json!({ "guards": { "privacy": privacy } }).to_string());
    let refused = ["cat .env", "cat vault/a/b.txt", "cat sub/app.sqlite", "grep -r x vault"];
    assert_commands(&scratch, &refused, &["cat .env.local sub/.env.local ~/.kube/config", "cat src/vault.ts"]);
}

#[test]
fn a_listed_directory_covers_what_is_under_it() {
    let scratch = project();
    let deny = ["dumps", "/exports", "data/raw/", "vault/**", "~/private", "!dumps/README.md"];
    let privacy = json!({ "allow": ["fixtures", "home"], "deny": deny });
    scratch.write(".meowkit.config.json", json!({ "guards": { "privacy": privacy } }).to_string());
    let refused = [
        "cat dumps/a.csv",
        "cat sub/dumps/2030/a.csv",
        "cat exports/a.csv",
        "cat data/raw/a/b.csv",
        "cat ~/private/a/b.txt",
        "cat ~/.ssh/id_rsa",
    ];
    let passed = [
        "cat dumps.md old-dumps/a.csv dumps/README.md",
        "cat sub/exports/a.csv sub/data/raw/b.csv sub/vault/c.csv",
        "cat fixtures/.env sub/fixtures/tls/id_rsa",
    ];
    assert_commands(&scratch, &refused, &passed);
}

#[test]
fn no_name_and_a_name_of_several_words_are_no_secret() {
    let passed = [
        "git add gone/",
        "git add src/credentials/",
        "cp $FILE dist/",
        "grep -rl foo src/ | xargs sed -i s/a/b/",
        "rg foo -g 'src/**'",
        "cat '.netrc _netrc' 'credentials .credentials'",
    ];
    assert_commands(&project(), &["cp $FILE ~/.aws/", "rg foo -g '.aws/**'"], &passed);
}

#[test]
fn deleting_a_secret_file_that_is_not_there_loses_nothing() {
    let refused = ["rm -f .env.test .env", "rm .env*", "cd $APP && rm -f .env.test"];
    assert_commands(&project(), &refused, &["rm -f .env.test", "mkdir ../try && cd ../try && rm -f .env"]);
}

#[test]
fn a_key_that_is_made_again_may_be_deleted_but_not_shown() {
    let scratch = project();
    scratch.write(".gitignore", "tmp\n").write("tmp/local_secret.txt", "made-up");
    let refused = ["cat tmp/local_secret.txt", "mv tmp/local_secret.txt notes"];
    assert_commands(&scratch, &refused, &["rm -rf tmp/*", "rm -rf tmp", "rm tmp/local_secret.txt"]);
    scratch.write("tmp/stripe_secret.txt", "made-up");
    assert_commands(&scratch, &["rm -rf tmp/*"], &[]);
}

#[test]
fn a_hosts_login_is_secret_and_its_namesake_in_the_project_is_not() {
    assert_commands(&project(), &["cat ~/.claude.json", "cat ~/.gemini/mcp-oauth-tokens.json"], &["cat .claude.json"]);
}

#[test]
fn a_bad_glob_costs_only_itself() {
    let scratch = project();
    scratch.write(".meowkit.config.json", r#"{ "guards": { "privacy": { "deny": ["a[", "*.sqlite"] } } }"#);
    let reply = read(&scratch, "src/main.ts");
    assert_eq!(reply.block(), "");
    assert_has(reply.notice(), &["guards.privacy.deny", "a["]);
    assert!(read(&scratch, "app.sqlite").block().contains(MARKER));
}

#[test]
fn holds_on_codex_and_gemini_and_with_a_broken_manifest() {
    let scratch = project();
    scratch.write(".claude/hooks/handlers.lua", "return {{{");
    let patch = "*** Begin Patch\n*** Update File: .env\n@@\n-PORT=3000\n+PORT=1\n*** End Patch";
    let calls = [
        ("codex", "PreToolUse", "Bash", json!({ "command": "cat .env" })),
        ("codex", "PreToolUse", "apply_patch", json!({ "command": patch })),
        ("gemini", "BeforeTool", "read_file", json!({ "file_path": ".env" })),
        ("gemini", "BeforeTool", "read_many_files", json!({ "include": ["**/.env*"] })),
        ("gemini", "BeforeTool", "run_shell_command", json!({ "command": "cat ../.env", "dir_path": "sub" })),
        ("claude", "PreToolUse", "mcp__filesystem__write_file", json!({ "path": scratch.path(".env"), "content": "" })),
        ("claude", "PreToolUse", "mcp__filesystem__read_text_file", json!({ "path": scratch.path(".env") })),
    ];
    for (host, event, tool, input) in calls {
        let payload = scratch.payload(event, json!({ "tool_name": tool, "tool_input": input }));
        let reply = scratch.mewkit_with_input(&["guard", event, "--host", host], payload.to_string()).reply();
        assert!(reply.block().contains(MARKER), "{host} {tool}: {reply:?}");
    }
}

#[test]
fn a_key_is_known_by_its_content_and_some_settings_by_being_ignored() {
    let scratch = project();
    scratch.write(".gitignore", "terraform.tfvars\n").write("terraform.tfvars", "").write("shared.tfvars", "");
    scratch.write("deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\n").write("Makefile", "all:\n");
    for path in ["terraform.tfvars", "deploy", "deploy_ed25519", "office.ovpn", "../home/.pi/agent/auth.json"] {
        assert_has(read(&scratch, path).block(), &[MARKER]);
    }
    for path in ["shared.tfvars", "Makefile", "deploy_ed25519.pub", "src/auth.json"] {
        assert!(read(&scratch, path).is_silent(), "{path}");
    }
}

#[test]
fn git_add_does_not_take_a_secret_file_that_nothing_ignores() {
    let scratch = project();
    assert_has(shell(&scratch, "git add -A && git commit -m x").block(), &["`/.env` to .gitignore"]);
    let mends = "printf '.env\\n.env.local\\n' >> .gitignore && git add .";
    assert_commands(&scratch, &["git add .", "cd src && git add --all"], &["git add src", "git add -u", mends]);
    scratch.write(".gitignore", ".env\n.env.local\n");
    assert_commands(&scratch, &["git add -f ."], &["git add -A && git commit -m x"]);
}

#[test]
fn a_stored_secret_may_be_handed_on_but_not_printed() {
    assert_commands(
        &project(),
        &["security find-generic-password -s Example -w", "op read op://a/b/c | head -1", "pass show web"],
        &[
            "security find-generic-password -s Example",
            "TOKEN=\"$(op read op://a/b/c)\" make deploy",
            "aws ecr get-login-password | docker login --password-stdin registry.example.com",
            "op read op://a/b/c > /dev/null",
        ],
    );
}

#[test]
fn a_frameworks_or_a_platforms_secrets_may_be_listed_set_and_used_but_not_printed() {
    let refused = [
        "bin/rails credentials:show",
        "bundle exec rails credentials:show -e production",
        "heroku config -a shop | sort",
        "heroku config:get DATABASE_URL",
        "kubectl get secret x -o yaml",
        "kubectl get -n shop secrets -ojson | jq .items",
        "kubectl -n shop get secret/x -o jsonpath='{.data.password}' | base64 -d",
    ];
    let passed = [
        "A=$(bin/rails credentials:fetch a) make",
        "bin/rails credentials:show | grep -q stripe",
        "heroku config:set A=1",
        "heroku config:get RAILS_ENV",
        "heroku config --help",
        "kubectl get secrets",
        "kubectl get secrets -o jsonpath='{.items[*].metadata.name}'",
        "kubectl get pods -n secrets -o yaml",
        "kubectl get secretstore x -o yaml",
        "kubectl get secret x -o json | jq '.data | keys'",
        "kubectl get secret x -o jsonpath='{.data.a}' | base64 -d | docker login --password-stdin",
        "gh auth token",
    ];
    assert_commands(&project(), &refused, &passed);
}

#[test]
fn a_refused_dotenv_read_gives_names_and_only_plain_settings() {
    let scratch = project();
    let secret = "PIN=4821\nAPI_KEY=changeme\nURL=https://internal.example.com\nMIIEvQIBADANBgkq==\n";
    scratch.write(".env", format!("\u{feff}PORT=8123\r\nDEBUG=True\nREGION=eu\nEMPTY=\n{secret}"));
    scratch.write(".env.example", "REGION=eu\nAPI_KEY=changeme\nURL=\n");
    let outline = "API_KEY=(hidden)\nDEBUG=True\nEMPTY=\nPIN=(hidden)\nPORT=8123\nREGION=eu\nURL=(hidden)";
    for reply in [read(&scratch, ".env"), shell(&scratch, "grep PORT .env")] {
        assert_eq!(reply.block().split_once("It sets:\n").unwrap().1, outline);
    }
}

#[test]
fn a_prompt_may_name_a_secret_file_but_not_attach_it() {
    let scratch = project();
    scratch.write("my keys/id_rsa", "");
    let found = "see @keys\n--- Content from referenced files ---\nContent from @my keys/id_rsa:\nx";
    for prompt in ["see @.env", "(@./.env.local).", "@.env#L1-2", "@\"my keys/id_rsa\"", "@my\\ keys/id_rsa", found] {
        assert_has(scratch.guard(&scratch.prompt(prompt)).block(), &["was not sent", "without the @"]);
    }
    for prompt in ["see .env", "see @.env.example", "dev@.env", "@gone/.env", "@src"] {
        assert!(scratch.guard(&scratch.prompt(prompt)).is_silent(), "{prompt}");
    }
    // Codex sends a typed mention as it is.
    assert!(
        scratch.guard(&scratch.payload("UserPromptSubmit", json!({ "prompt": "@.env", "turn_id": "t" }))).is_silent()
    );
}
