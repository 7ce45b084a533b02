"""A captured prompt still reaches the model, and the next session is told how to search, not what was stored."""

import json
import shlex

from harness import MEWKIT


def test_capture_and_the_next_session(project, host):
    project.mewkit("init", "--host", host)
    # In a session of its own, since Copilot may capture the first prompt before it has handled the start.
    assert "mewkit memory search" not in project.session(host, []).everything_sent
    first = project.session(host, [], prompt="##decision: queue jobs in canarydb")
    assert "queue jobs in canarydb" in first.sent[0]

    # Codex runs commands in a login shell, which resets the PATH that the test gave it.
    second = project.session(host, [{"shell": f"{shlex.quote(str(MEWKIT))} memory search queue jobs"}])
    assert "mewkit memory search" in second.sent[0]
    assert "canarydb" not in second.sent[0]
    assert "queue jobs in canarydb" in second.sent[1]


def test_a_worktree_keeps_the_cap_and_its_decision_outlives_it(project):
    project.mewkit("init", "--host", "claude", "--no-gates")
    project.git("add", "-A")
    project.git("commit", "-qm", "Set up")
    project.write(".claude/.env", "MEOWKIT_BUDGET_CAP=$2\n")
    dear = {"shell": "sleep 1", "usage": {"output": 140_000}}
    steps = [{"shell": "touch early"}, dear, {"shell": "sleep 1"}, {"shell": "touch late"}]
    session = project.session("claude", steps, prompt="##decision: keep cents", extra_args=["--worktree", "x"])
    tree = ".claude/worktrees/x"
    assert project.has(f"{tree}/early") and not project.has(f"{tree}/late")
    assert "##budget" in session.printed

    # Claude Code leaves its worktree locked, which takes the second --force.
    project.git("worktree", "remove", "--force", "--force", tree)
    assert "keep cents" in project.mewkit("memory", "list")
    [row] = json.loads(project.read(".meowkit/telemetry/cost-log.json"))
    assert row["cost_usd"] > 2
