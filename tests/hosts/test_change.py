"""One rule holds for an agent's tool, for its script, and for a person's commit."""

import json
import subprocess

import pytest

from harness import REPOSITORY

REASON = "use the logger, not console.log"
LINE = "console.log(1)\n"


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_the_rule_stops_a_write_and_catches_a_script(project, host):
    project.mewkit("handlers", "add", "no-console-log")
    project.mewkit("init", "--host", host)
    project.write("src/app.ts", "start()\n")
    project.write("generate.sh", f"echo '{LINE.strip()}' >> src/app.ts\n")
    steps = [
        {"write": "{project}/src/new.ts", "content": LINE},
        {"shell": "sh generate.sh"},
        {"text": "Finished."},
        {"shell": "sed -i /console/d src/app.ts"},
        {"text": "Finished."},
    ]
    session = project.session(host, steps)
    assert f"src/new.ts: {REASON}" in session.sent[1]
    assert not project.has("src/new.ts")
    assert f"src/app.ts: {REASON}" in session.sent[2]
    assert f"src/app.ts: {REASON}" in session.sent[3]
    assert project.read("src/app.ts") == "start()\n"
    assert REASON not in "".join(session.sent[4:])


def test_the_rule_fails_a_commit_through_pre_commit(project):
    published = project.directory / "published"
    published.mkdir()
    (published / ".pre-commit-hooks.yaml").write_text((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    git = ["-C", str(published), "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in ("init --quiet", "add --all", "commit --quiet --message=hooks", "tag v1"):
        project.git(*git, *command.split())
    hook = {"repo": str(published), "rev": "v1", "hooks": [{"id": "mewkit-check"}]}
    project.write(".pre-commit-config.yaml", json.dumps({"repos": [hook]}))
    project.mewkit("handlers", "add", "no-console-log")
    project.run("pre-commit", "install")
    project.write("src/app.ts", "start()\n")
    project.git("add", "--all")
    project.git("commit", "--message=Start")

    project.write("src/app.ts", "start()\n" + LINE)
    environment = {"PATH": project.search_path, "HOME": str(project.home)}
    done = subprocess.run(["git", "commit", "-am", "Log"], cwd=project.root, env=environment, capture_output=True)
    assert done.returncode == 1
    assert REASON in done.stderr.decode()
    assert project.git("log", "--format=%s") == "Start\n"
