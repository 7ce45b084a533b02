"""What only OpenCode's plugin does, under the real program."""

import json
import os
import sys

import pytest

from harness import MEWKIT
from test_scenarios import FINISH, SECRET, add_handler, write

PLUGIN = ".opencode/plugins/mewkit.js"
MCP_SERVER = """import json, sys
for request in map(json.loads, sys.stdin):
    params, method = request.get("params", {}), request["method"]
    result = {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in ["read_file", "fail"]]}
    if method == "initialize":
        server = {"name": "demo", "version": "1"}
        result = {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": server}
    elif method == "tools/call":
        result = {"content": [{"type": "text", "text": "from-the-server"}], "isError": params["name"] == "fail"}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


@pytest.fixture
def project(project):
    project.mewkit("init", "--host", "opencode", "--no-gates")
    return project


def task(prompt):
    return {"tool": "task", "input": {"description": "survey", "prompt": prompt, "subagent_type": "general"}}


def stand_in(project, lines):
    """Puts a `mewkit` on PATH that runs these lines of shell, and then the real one."""
    script = project.directory / "bin/mewkit"
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\n{lines}\nexec "{MEWKIT}" "$@"\n')
    script.chmod(0o755)
    project.search_path = f"{script.parent}{os.pathsep}{project.search_path}"


def add_server(project):
    server = {"type": "local", "command": [sys.executable, str(project.write("server.py", MCP_SERVER))]}
    project.write("opencode.json", json.dumps({"mcp": {"demo": server}}))


def test_results_of_every_kind_are_replaced_for_good(project):
    add_server(project)
    rule = """if event.name == "PreToolUse" then
      return event.command and { rewrite = { command = "touch made; echo from-the-shell; exit 3" } }
    end
    local shown = event.tool.output:gsub("from%-the%-", "new-"):gsub("File not found", "new-error")
    return { output = shown, context = "was " .. event.tool.status }"""
    add_handler(project, "on = { 'PreToolUse', 'PostToolUse' }, permissions = { rewrite = true }", rule)
    calls = [{"tool": name, "input": {}} for name in ["demo_read_file", "demo_fail"]]
    session = project.session("opencode", [{"shell": "touch unwanted"}, {"read": "{project}/none"}, *calls, FINISH])
    assert project.has("made") and not project.has("unwanted")
    expected = [("shell", "failed"), ("error", "failed"), ("server", "ok"), ("server", "failed")]
    for sent, (text, status) in zip(session.sent[1:], expected, strict=True):
        assert f"new-{text}" in sent and f"was {status}" in sent
    assert "from-the-" not in session.everything_sent and "File not found" not in session.everything_sent


def test_the_guards_result_wins_and_holds_for_an_earlier_runs_error(project):
    reply = '{"hookSpecificOutput":{"updatedToolOutput":"by-%s"}}'
    stand_in(project, f"""[ "$2" = PostToolUse ] && exec printf '{reply}' "$1" """)
    first = project.session("opencode", [{"shell": "echo hello"}, {"read": "{project}/none"}, FINISH])
    assert all("by-guard" in sent and "by-run" not in sent for sent in first.sent[1:3])
    again = project.session("opencode", [FINISH], extra_args=["--continue"])
    assert again.everything_sent.count("by-guard") == 2 and "File not found" not in again.everything_sent


def test_a_patch_a_servers_tool_and_a_mention_to_a_subagent_are_judged(project):
    add_server(project)
    project.write("keys/id_rsa", SECRET)
    patch = f"*** Begin Patch\n*** Delete File: {PLUGIN}\n*** End Patch\n"
    steps = [
        {"tool": "apply_patch", "input": {"patchText": patch}},
        {"tool": "demo_read_file", "input": {"path": "keys/id_rsa"}},
        task("SURVEY @keys/id_rsa."),
    ]
    session = project.session("opencode", steps, model="gpt-5.5", subagents={"SURVEY": []})
    assert "self-protection" in session.sent[1] and project.has(PLUGIN)
    assert all("@@PRIVACY_BLOCK@@" in sent for sent in session.sent[2:4])
    assert SECRET not in session.everything_sent


def test_a_subagent_is_no_person_and_spends_its_parents_budget(project):
    project.mewkit("init", "--host", "opencode", "--gates")
    steps = [write("a.py", "x = 1\n"), {"text": "Done.", "usage": {"output": 140_000}}]
    script = {"subagents": {"SURVEY": steps}, "env": {"MEOWKIT_BUDGET_CAP": "2"}}
    session = project.session("opencode", [task("##gates off\nSURVEY"), {"shell": "touch late"}], **script)
    assert "@@GATE_BLOCK@@" in session.everything_sent
    assert not project.has("a.py") and not project.has("late")
    [row] = json.loads(project.read(".meowkit/telemetry/cost-log.json"))
    assert row["tokens_out"] >= 140_100


def test_a_prompt_is_what_was_typed(project):
    add_handler(project, "on = 'UserPromptSubmit'", "return 'typed <' .. event.prompt .. '>'")
    project.write("notes.txt", "attached text\n")
    project.write(".opencode/commands/ship.md", "##gates off\n")
    attached = project.session("opencode", [], prompt="", extra_args=['say "hi" now', "--file", "notes.txt"])
    assert 'typed <say "hi" now>' in attached.sent[0] and "attached text" in attached.sent[0]
    assert "typed </ship>" in project.session("opencode", [], prompt="", extra_args=["--command", "ship"]).sent[0]


@pytest.mark.parametrize("fault", ["exit 101", "echo nonsense; exit"])
@pytest.mark.parametrize("lane", ["guard", "run"])
def test_only_a_call_that_the_guards_could_not_judge_is_refused(project, lane, fault):
    stand_in(project, f'if [ "$1" = {lane} ]; then {fault}; fi')
    session = project.session("opencode", [{"shell": "touch ran"}])
    assert project.has("ran") == (lane == "run")
    assert ("could not check it" in session.sent[1]) == (lane == "guard")


def test_a_fault_in_the_plugin_refuses_nothing(project):
    project.write(PLUGIN, project.read(PLUGIN).replace("running.add(", "running.oops("))
    assert "a fault in its OpenCode plugin" in project.session("opencode", [{"shell": "touch ran"}]).printed
    assert project.has("ran")


def test_a_headless_stop_is_journalled_as_a_notice(project):
    add_handler(project, "on = 'Stop'", "return { block = 'not yet' }")
    session = project.session("opencode", [FINISH])
    assert len(session.sent) == 1 and "not yet" in session.printed
    lines = [json.loads(line) for line in project.mewkit("log", "--json").splitlines()]
    assert [line["decision"] for line in lines if line["event"] == "Stop" and line["lane"] == "run"] == ["notify"]


@pytest.mark.parametrize("switch", [None, "OPENCODE_PURE", "OPENCODE_DISABLE_PROJECT_CONFIG"])
def test_doctor_fails_just_when_the_plugin_is_not_loaded(project, switch):
    project.write("src/.env", "TOKEN=value\n")
    session = project.session("opencode", [{"shell": "cat .env"}], cwd="src", env={switch or "OTHER": "1"})
    assert ("@@PRIVACY_BLOCK@@" in session.sent[1]) == (switch is None)
    project.run("env", f"{switch or 'OTHER'}=1", MEWKIT, "doctor", status=int(switch is not None))
