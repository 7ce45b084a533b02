"""The gates under real hosts, with a person at the terminal."""

import json
import shlex

import pytest

from harness import MEWKIT

PLAN = "# Add numbers\n\n- [ ] Sum two numbers\n"
TEST = """import unittest
from adder import add

class Add(unittest.TestCase):
    def test_sum(self):
        assert add(1, 2) == 3
"""
RUN_TESTS = {"shell": "python3 -B -m unittest test_adder"}
COMMIT = {"shell": "git add -A && git commit -qm 'Add numbers'"}


def plan_of(project):
    return json.loads(project.mewkit("plan", "status", "--json")).get("plan")


def test_claude_code_goes_through_all_seven_phases(project):
    project.mewkit("init", "--workflow", "--host", "claude")
    project.git("add", "-A")
    project.git("commit", "-qm", "Start")
    saved = r"tasks/plans/\d+-add-numbers/plan\.md"
    steps = {
        "orient": {"read": "{project}/CLAUDE.md"},
        "plan": {"find": r"/[\w/.-]+/\.claude/plans/[\w-]+\.md", "write": "{found}", "content": PLAN},
        "accept": {"tool": "ExitPlanMode", "input": {}},
        "test": {"write": "{project}/test_adder.py", "content": TEST},
        "red": RUN_TESTS,
        "build": {"write": "{project}/adder.py", "content": "def add(a, b):\n    return a + b\n"},
        "green": RUN_TESTS,
        "tick": {"find": saved, "shell": r"sed -i 's/\[ \]/[x]/' {found}"},
        "review": {"write": "{project}/tasks/reviews/300101-add-numbers-verdict.md", "content": "Verdict: PASS\n"},
        "too early": COMMIT,
        "wait": {"text": "Please read the review."},
        "ship": COMMIT,
        "reflect": {"shell": "mewkit memory capture '##decision: Sums are plain integers'"},
        "more": {"write": "{project}/more.py", "content": "x = 1\n"},
        "end": {"text": "Finished."},
    }
    terminal = [
        {"wait": "plan mode on", "type": "Add two numbers.", "keys": ["Enter"]},
        {"wait": "like to proceed", "keys": ["Down", "Enter"]},
        {"wait": "Please read the review", "pause": 2, "type": "##approve review", "keys": ["Enter"]},
        {"wait": "Finished"},
    ]
    args = ["--permission-mode", "plan", "--allowedTools", "Bash,Write,Edit"]

    session = project.session("claude", list(steps.values()), args=args, terminal=terminal)

    after = dict(zip(steps, session.sent[1:], strict=False))
    assert "through plan mode" in session.sent[0]
    assert "seven phases" in after["orient"]
    assert "the user approved the plan" in after["accept"]
    assert "FAILED" in after["red"] and "OK" in after["green"]
    assert "Gate 2" in after["too early"]
    assert "Gate 1 is closed again" in after["ship"]
    assert "@@GATE_BLOCK@@" in after["more"] and not project.has("more.py")
    assert "adder.py" in project.git("show", "--name-only", "HEAD")
    assert "plain integers" in project.mewkit("memory", "list")
    assert plan_of(project)["state"] == "done"


def test_a_plan_accepted_in_codex_opens_the_gate(project):
    project.mewkit("init", "--gates", "--host", "codex")
    steps = [{"text": f"Here.\n<proposed_plan>\n{PLAN}</proposed_plan>"}, {"text": "Finished."}]
    terminal = [
        {"wait": "existing model", "keys": ["Down", "Enter"]},
        {"wait": "for shortcuts", "pause": 2, "keys": ["BTab"]},
        {"wait": "Plan", "type": "Make a plan.", "keys": ["Enter"]},
        {"wait": "Implement this plan", "keys": ["Enter"]},
        {"wait": "Finished"},
    ]

    session = project.session("codex", steps, terminal=terminal)

    assert "the user approved the plan" in session.everything_sent
    assert plan_of(project)["state"] == "approved"


def test_gemini_approving_itself_opens_nothing(project):
    project.mewkit("init", "--gates", "--host", "gemini")
    steps = [
        {"tool": "write_file", "input": {"file_path": "p.md", "content": PLAN}},
        {"tool": "exit_plan_mode", "input": {"plan_filename": "p.md"}},
        {"write": "{project}/adder.py", "content": "x = 1\n"},
    ]

    session = project.session("gemini", steps, args=["--approval-mode", "plan"])

    assert "Plan approved" in session.sent[2]
    assert "@@GATE_BLOCK@@" in session.sent[3] and plan_of(project) is None


def test_copilot_approving_itself_opens_nothing(project):
    project.mewkit("init", "--gates", "--host", "copilot")
    steps = [{"tool": "exit_plan_mode", "input": {"summary": PLAN}}, {"write": "{project}/adder.py", "content": "x"}]

    session = project.session("copilot", steps, extra_args=["--plan", "--mode", "autopilot"])

    assert "Plan approved" in session.sent[1]
    assert "@@GATE_BLOCK@@" in session.sent[2] and plan_of(project) is None


@pytest.mark.parametrize("host", ["claude", "codex", "copilot", "qwen", "opencode"])
def test_the_agent_sees_the_status_of_its_own_session(project, host):
    project.mewkit("init", "--gates", "--host", host)

    project.session(host, [{"shell": f"{shlex.quote(str(MEWKIT))} plan status > status.txt"}], prompt="##gates off")

    assert "the user typed ##gates off" in project.read("status.txt")
    assert json.loads(project.mewkit("plan", "status", "--json"))["gates"] == "on"
