"""What is particular to Copilot CLI, under the real program."""

import json
import re

import pytest

SECRET = "canary-7c41e9"
FINISH = {"text": "Finished."}


def task(prompt):
    arguments = {"name": "sub", "description": "d", "prompt": prompt, "agent_type": "general-purpose", "mode": "sync"}
    return {"tool": "task", "input": arguments}


def set_up(project, events, body, hosts=("copilot",)):
    entry = f"name = 'rule', on = {{ {events} }}, permissions = {{ rewrite = true }}"
    project.write(".claude/hooks/handlers.lua", f"return {{ {{ {entry} }} }}")
    project.write(".claude/hooks/rule.lua", f"local mewkit = require('mewkit')\nreturn function(event)\n{body}\nend\n")
    for host in hosts:
        project.mewkit("init", "--host", host, "--no-gates")


@pytest.mark.parametrize("hosts", [["claude"], ["copilot"], ["claude", "copilot"]], ids="+".join)
def test_each_call_is_handled_once_under_any_registration(project, hosts):
    count = """local count = mewkit.state.update("count", function(old) return (old or 0) + 1 end)
    return ("<%d %s on %s>"):format(count, event.name, event.host)"""
    set_up(project, "'SessionStart', 'UserPromptSubmit', 'PostToolUse'", count, hosts)
    project.write(".env", f"TOKEN={SECRET}\n")
    steps = [{"read": "{project}/.env"}, {"shell": "true"}, {"read": "{project}/missing"}, {"shell": "true"}]
    session = project.session("copilot", steps)
    assert SECRET not in session.everything_sent
    assert "@@PRIVACY_BLOCK@@" in session.sent[1]
    # Copilot sends the first prompt while the hooks of the session's start still run, so either may count first.
    counts, events = zip(*re.findall(r"<(\d+) (\w+) on copilot>", session.sent[0]), strict=True)
    assert sorted(counts) == ["1", "2"] and sorted(events) == ["SessionStart", "UserPromptSubmit"]
    for step in [2, 3, 4]:
        assert session.sent[step].count("PostToolUse on") == 1
        assert f"<{step + 1} PostToolUse on copilot>" in session.sent[step]


def test_a_call_is_rewritten_and_its_output_replaced_without_an_allow(project):
    rule = """if event.name == "PostToolUse" then return { output = event.tool.output:upper() } end
    return { rewrite = { command = (event.command:gsub("old", "new")) } }"""
    set_up(project, "'PreToolUse', 'PostToolUse'", rule)
    steps = [{"shell": "echo old; exit 3"}, {"shell": "touch old"}]
    session = project.session("copilot", steps, extra_args=["--deny-tool", "shell(touch)"])
    assert "NEW\n" in session.sent[1] and "exit code 3" in session.sent[1]
    assert not project.has("old") and not project.has("new")


def test_the_user_is_told_beside_the_model_and_a_stop_sees_the_whole_turn(project):
    rule = """if event.name == "Stop" then return { notify = event.model .. " said " .. event.last_message } end
    return { notify = "for the user", context = "for the model" }"""
    set_up(project, "'PostToolUse', 'Stop'", rule)
    session = project.session("copilot", [{"shell": "true"}, FINISH])
    assert "for the model" in session.sent[1] and "for the user" not in session.everything_sent
    assert "for the user" in session.printed and "claude-sonnet-4-6 said Finished." in session.printed
    [row] = json.loads(project.read(".meowkit/telemetry/cost-log.json"))
    assert row["tokens_out"] == 100


def test_a_patch_is_judged(project):
    set_up(project, "'PreToolUse'", "if event.edits[1].path == 'no.txt' then return { block = 'not there' } end")
    patch = "*** Begin Patch\n*** Add File: {}\n+text\n*** End Patch\n"
    steps = [{"tool": "apply_patch", "input": {"input": patch.format(name)}} for name in ["no.txt", "yes.txt"]]
    project.session("copilot", steps, model="gpt-5.5")
    assert project.has("yes.txt") and not project.has("no.txt")


def test_nested_subagents_belong_to_the_session(project):
    rule = """if event.name == "SubagentStop" then
      local stops = (mewkit.state.get("stops") or 0) + 1
      mewkit.state.set("stops", stops)
      return stops == 1 and { block = "once more" } or nil
    end
    if event.prompt then mewkit.state.set("typed", event.prompt) end
    return ("typed: %s, stops: %d"):format(mewkit.state.get("typed"), mewkit.state.get("stops") or 0)"""
    set_up(project, "'UserPromptSubmit', 'PostToolUse', 'SubagentStop'", rule)
    subagents = {"OUTER": [task("INNER")], "INNER": [{"shell": "true", "usage": {"output": 70_000}}]}
    session = project.session("copilot", [task("OUTER"), FINISH], subagents=subagents, prompt="[[PLAN]] Look.")
    inner = json.dumps([request["new"] for request in session.report["requests"] if request["lane"] == "INNER"][1:])
    assert "typed: Look., stops: 0" in inner and "once more" in inner
    assert "typed: Look., stops: 3" in session.sent[1]
    [row] = json.loads(project.read(".meowkit/telemetry/cost-log.json"))
    assert row["tokens_out"] > 70_000


def test_doctor_finds_what_makes_copilot_skip_the_hooks(project):
    project.mewkit("init", "--host", "copilot")
    assert "refused a test read" in project.mewkit("doctor")
    project.write(".github/copilot/settings.json", '{"disableAllHooks": true}')
    assert "disableAllHooks is true" in project.mewkit("doctor", status=1)
    project.session("copilot", [{"write": "{project}/a.py", "content": "x = 1\n"}])
    assert project.has("a.py") and not project.has(".meowkit/telemetry/cost-log.json")
