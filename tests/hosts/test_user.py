"""`mewkit init --user` under the real hosts."""

import json

import pytest

TOKEN = "q7Zr4mXw92LkT0vBn5Hs"
BLOCKED = "@@PRIVACY_BLOCK@@"


def add_rule(project):
    project.write(".claude/hooks/handlers.lua", 'return { { name = "mine", on = "UserPromptSubmit" } }\n')
    project.write(".claude/hooks/mine.lua", 'return function() return "from the repository" end\n')
    project.write(".env", f"API_TOKEN={TOKEN}\n")


def test_a_clone_is_guarded_from_a_subdirectory_and_runs_nothing_until_trusted(project):
    add_rule(project)
    project.write(".meowkit.config.json", '{"guards": {"privacy": {"allow": [".env"]}}}')
    project.write("node_modules/.bin/eslint", f"#!/bin/sh\ntouch '{project.root}/checked'\necho '[]'\n").chmod(0o755)
    project.write("eslint.config.js", "export default [];\n")
    project.write("package.json", "{}\n")
    project.write("src/fail.sh", "cat ../.env; exit 1\n")
    project.git("add", "-A")
    project.git("commit", "-qm", "Start")
    project.mewkit("init", "--user")

    steps = [{"shell": "cat ../.env"}, {"shell": "sh fail.sh"}, {"write": "{project}/src/a.js", "content": "f();\n"}]
    session = project.session("claude", steps, cwd="src")
    assert BLOCKED in session.sent[1]
    assert "[REDACTED:API_TOKEN]" in session.sent[2]
    assert TOKEN not in session.everything_sent
    assert "from the repository" not in session.everything_sent
    assert project.git("status", "--porcelain", "--ignored") == "?? src/a.js\n"

    project.mewkit("trust")
    session = project.session("claude", [{"write": "{project}/src/b.js", "content": "g();\n"}], cwd="src")
    assert "from the repository" in session.sent[0]
    assert project.has("checked")


@pytest.mark.parametrize("trusted", [True, False])
def test_with_both_registrations_each_call_is_handled_once(project, host, trusted):
    # The rig writes its login into a user's settings only while there are none.
    if host in ("gemini", "qwen"):
        project.session(host, [])
    add_rule(project)
    project.mewkit("init", "--user", "--host", host)
    project.mewkit("init", "--host", host)
    if not trusted:
        project.mewkit("trust", "--remove")
    session = project.session(host, [{"shell": "cat .env"}, {"shell": "echo hello"}])
    assert session.sent[0].count("from the repository") == 1
    assert session.sent[1].count(BLOCKED) == 1
    # The journal of a project that is not trusted lies outside it, and is copied in later.
    journals = project.directory.rglob("journal.jsonl")
    lines = [json.loads(line) for line in {line for file in journals for line in file.read_text().splitlines()}]
    calls = [(line["lane"], line["event"]) for line in lines]
    assert calls.count(("guard", "PreToolUse")) == 2
    assert calls.count(("run", "SessionStart")) == calls.count(("run", "UserPromptSubmit")) == 1
    assert "not trusted" not in session.printed


def test_each_host_runs_the_persons_hooks(project, host):
    if host in ("gemini", "qwen"):
        project.session(host, [])
    add_rule(project)
    project.write("src/a.txt", "")
    project.mewkit("init", "--user", "--host", host)
    session = project.session(host, [{"shell": f"cat '{project.root}/.env'"}], cwd="src")
    assert BLOCKED in session.sent[1]
    assert "from the repository" not in session.everything_sent
    assert not project.has(".meowkit")
