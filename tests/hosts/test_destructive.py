"""What cannot be undone does not run, and the model learns why. Every target is in the scratch project."""

import pytest


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_history_and_memory_stay_while_build_output_goes(project, host):
    project.mewkit("init", "--host", host)
    project.write(".meowkit/memory/notes.txt", "kept\n")
    project.write("dist/app.js", "built\n")
    commands = ["git stash clear", "rm -r .meowkit/memory", "rm -r .git", "rm -r dist"]
    session = project.session(host, [{"shell": command} for command in commands])
    assert "drop stashed work" in session.sent[1]
    assert "the project's memory" in session.sent[2]
    # For `.git`, Claude Code shows a question of its own in place of ours.
    assert ("sensitive file" if host == "claude" else "git's history in .git") in session.sent[3]
    assert project.has(".git/HEAD") and project.has(".meowkit/memory/notes.txt")
    assert not project.has("dist")
