"""Cost under the real hosts: our total against Claude Code's own, the cap, and a replay of what just ran."""

import json

import pytest

LOG = ".meowkit/telemetry/cost-log.json"


def hosts_total(session):
    lines = [json.loads(line) for line in session.report["stdout"].splitlines()]
    return [line["total_cost_usd"] for line in lines if line["type"] == "result"][-1]


@pytest.mark.parametrize("model", ["fable-5-2", "opus-5-6", "sonnet-5-6", "sonnet-4-6", "haiku-5-5"])
def test_our_cost_is_claude_codes_own(project, model):
    project.mewkit("init", "--host", "claude")
    agent = {"description": "survey", "prompt": "SURVEY", "model": "haiku", "run_in_background": False}
    steps = [
        {"shell": "true", "usage": {"cache_write_1h": 9000, "output": 700}},
        {"tool": "Agent", "input": agent},
        {"text": "Done.", "usage": {"cache_read": 140000}},
    ]
    session = project.session("claude", steps, model=f"claude-{model}", subagents={"SURVEY": [{"shell": "true"}]})
    assert any(request["lane"] == "SURVEY" for request in session.report["requests"])
    [row] = json.loads(project.read(LOG))
    assert row["cost_usd"] == pytest.approx(hosts_total(session), rel=1e-5)


def test_the_cap_stops_the_tools_and_the_run_is_logged(project, host):
    project.mewkit("init", "--host", host)
    # $2.10 at each default model's price, and too little to make the host compact.
    output = {"codex": 70000, "gemini": 210000}.get(host, 140000)
    steps = [{"shell": "touch a.txt"}, {"shell": "sleep 1", "usage": {"output": output}}, {"shell": "touch late.txt"}]
    session = project.session(host, steps, env={"MEOWKIT_BUDGET_CAP": "2"})
    assert project.has("a.txt") and not project.has("late.txt")
    if host in ("codex", "copilot"):
        assert "##budget" in session.sent[-1]
    else:
        assert len(session.sent) <= len(steps)
    [row] = json.loads(project.read(LOG))
    assert row["tokens_out"] == output + 50 * (len(session.sent) - 1)


def test_the_cap_stops_a_codex_session_that_keeps_no_transcript(project):
    project.mewkit("init", "--host", "codex")
    steps = [{"shell": "touch a.txt"}, {"shell": "sleep 1", "usage": {"output": 70000}}, {"shell": "touch late.txt"}]
    session = project.session("codex", steps, env={"MEOWKIT_BUDGET_CAP": "2"}, extra_args=["--ephemeral"])
    assert project.has("a.txt") and not project.has("late.txt")
    [row] = json.loads(project.read(LOG))
    assert row["tokens_out"] == 70000 + 50 * (len(session.sent) - 1)


@pytest.mark.parametrize("steps", [[{"text": "Hello."}], [{"shell": "true"}, {"shell": "true"}]])
@pytest.mark.parametrize(("flags", "notices"), [([], 0), (["--no-session-persistence"], 1)])
def test_claude_codes_user_is_told_once_of_a_cap_without_a_transcript(project, steps, flags, notices):
    project.mewkit("init", "--host", "claude")
    session = project.session("claude", steps, env={"MEOWKIT_BUDGET_CAP": "2"}, extra_args=flags)
    assert session.printed.count("cannot enforce the cap of $2") == notices


def test_the_warning_reaches_the_model_once(project, host):
    project.mewkit("init", "--host", host)
    steps = [{"shell": "sleep 1", "usage": {"output": 50000}}, {"shell": "true"}, {"shell": "true"}]
    session = project.session(host, steps, env={"MEOWKIT_BUDGET_WARN": "0.25"})
    assert session.everything_sent.count("@@BUDGET_WARN@@") == 1


def test_a_session_without_hooks_can_be_replayed(project, host):
    if host == "opencode":
        pytest.skip("it keeps no transcript")
    project.write(".claude/hooks/handlers.lua", 'return { { name = "see", on = "PostToolUse" } }')
    project.write(".claude/hooks/see.lua", "return function(e) return e.command .. ' ' .. e.tool.status end")
    project.session(host, [{"shell": "true"}, {"shell": "false"}])
    [session] = json.loads(project.mewkit("replay", "--json", "--handler", "see"))["sessions"]
    assert (session["host"], session["unknown_lines"]) == (host, 0)
    assert [moment["findings"][0]["text"] for moment in session["timeline"]] == ["true ok", "false failed"]
