"""A real host's turn is taken back byte for byte."""

import pytest

from test_scenarios import FINISH

SCRIPT = "printf 'broken' > src/app.py\nchmod 644 run.sh\nmkdir made\necho new > made/file\n"
TURN = [{"shell": "sh fix.sh"}, {"shell": "git reset --hard"}, {"shell": "rm -r docs"}, FINISH]
# Codex's default sandbox keeps `.git` read-only, so `git reset` would fail.
MAY_WRITE_GIT = ["--sandbox", "workspace-write", "--add-dir", "{project}/.git", "--dangerously-bypass-hook-trust"]


def tree(project):
    ours = {".git", ".meowkit"}
    paths = [path for path in project.root.rglob("*") if path.relative_to(project.root).parts[0] not in ours]
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


def with_uncommitted_work(project, host):
    project.mewkit("init", "--host", host, "--no-gates")
    project.write("fix.sh", SCRIPT)
    project.write("src/app.py", "x = 1\n")
    project.write("run.sh", "true\n").chmod(0o755)
    project.write("docs/guide.md", "Committed.\n")
    project.git("add", "--all")
    project.git("commit", "--quiet", "--message=start")
    project.write("src/app.py", "x = 2  # a morning's work\r\n")
    project.write("docs/draft.md", "Never committed.\n").chmod(0o600)
    (project.root / "docs/empty").mkdir(mode=0o750)
    return tree(project)


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_turn_is_undone_from_the_command_line_and_the_model_is_told(project, host):
    before = with_uncommitted_work(project, host)
    project.session(host, TURN, **({"args": MAY_WRITE_GIT} if host == "codex" else {}))
    after = tree(project)
    assert (project.read("src/app.py"), project.has("docs"), project.has("made/file")) == ("x = 1\n", False, True)

    for command, expected in [("undo", before), ("redo", after), ("undo", before)]:
        project.mewkit(command, "--yes")
        assert tree(project) == expected
    told = project.session(host, [FINISH]).sent[0]
    assert "the user undid" in told
    assert "src/app.py" in told


def test_a_prompt_undoes_the_sessions_turn_without_a_request_to_the_model(project):
    before = with_uncommitted_work(project, "claude")
    project.session("claude", TURN)
    assert tree(project) != before
    session = project.session("claude", [FINISH], prompt="##undo", extra_args=["--continue"])
    assert (session.sent, tree(project)) == ([], before)
    assert "Undid" in session.printed
