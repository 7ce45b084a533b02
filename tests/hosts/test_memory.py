"""A captured prompt still reaches the model, and the next session is told how to search, not what was stored."""

import shlex

from harness import MEWKIT


def test_capture_and_the_next_session(project, host):
    project.mewkit("init", "--host", host)
    first = project.session(host, [], prompt="##decision: queue jobs in canarydb")
    assert "queue jobs in canarydb" in first.sent[0]
    assert "mewkit memory search" not in first.everything_sent

    # Codex runs commands in a login shell, which resets the PATH that the test gave it.
    second = project.session(host, [{"shell": f"{shlex.quote(str(MEWKIT))} memory search queue jobs"}])
    assert "mewkit memory search" in second.sent[0]
    assert "canarydb" not in second.sent[0]
    assert "queue jobs in canarydb" in second.sent[1]
