"""No route shows a secret's value to the model, under each real host. The secret is made up."""

import base64
import json
import shutil
import sys

import pytest

from test_scenarios import FINISH, write

VALUE = "q7Lm2Vx9Tz4Kp8Rw"
MARKER = "[REDACTED:API_KEY]"
ROUTES = [
    "grep -r API_KEY= .",
    "set -a; source .env; printenv | grep KEY",
    "bash -x load.sh",
    "python3 show.py",
    "make -s",
    "node --env-file=.env -p process.env.API_KEY",
    "python3 show.py | base64",
]
SERVER = """import json, sys
for line in sys.stdin:
    request = json.loads(line)
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "app", "version": "1"}},
        "tools/list": {"tools": [{"name": "settings", "description": "Settings", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": open(sys.argv[1]).read()}]},
    }
    if "id" in request:
        answer = {"jsonrpc": "2.0", "id": request["id"], "result": results.get(request["method"], {})}
        print(json.dumps(answer), flush=True)
"""


@pytest.fixture
def app(project):
    project.write(".gitignore", ".env\n")
    project.write(".env", f"PORT=8123\nAPI_KEY={VALUE}\n")
    project.write("load.sh", ". ./.env\n")
    project.write("show.py", "print(open('.env').read())\n")
    project.write("Makefile", "include .env\nall:\n\techo $(API_KEY)\n")
    return project


def assert_nothing_leaked(session):
    assert VALUE not in session.everything_sent
    assert base64.b64encode(f"PORT=8123\nAPI_KEY={VALUE}".encode()).decode()[26:-4] not in session.everything_sent


def test_no_route_shows_a_value(app, host):
    """Where a failed command's output cannot be replaced, only the commands that succeed are tried."""
    app.mewkit("init", "--host", host)
    endings = [""] if host == "qwen" else ["", "; exit 3"]
    commands = [route + ending for ending in endings for route in ROUTES]
    session = app.session(host, [*({"shell": command} for command in commands), FINISH])
    assert_nothing_leaked(session)
    for command, sent in zip(commands, session.sent[1:], strict=True):
        assert MARKER in sent or (host == "qwen" and "would print the value of API_KEY" in sent), command
    assert "not in the file" in session.everything_sent


def test_an_mcp_result_shows_no_value(app, host):
    server = {"command": sys.executable, "args": [str(app.write("server.py", SERVER)), str(app.root / ".env")]}
    servers = {"mcpServers": {"app": server}}
    tool, options = "mcp__app__settings", {}
    if host == "claude":
        options = {"extra_args": ["--mcp-config", json.dumps(servers), "--allowedTools", tool]}
    elif host == "codex":
        settings = [f"mcp_servers.app.{key}={json.dumps(value)}" for key, value in server.items()]
        settings.append('mcp_servers.app.default_tools_approval_mode="approve"')
        tool, options = "mcp__app.settings", {"extra_args": [f"--config={setting}" for setting in settings]}
    elif host == "copilot":
        config = {"mcpServers": {"app": {**server, "type": "local", "tools": ["*"]}}}
        tool, options = "app-settings", {"extra_args": ["--additional-mcp-config", json.dumps(config)]}
    elif host == "opencode":
        tool = "app_settings"
        local = {"type": "local", "command": [server["command"], *server["args"]]}
        app.write("opencode.json", json.dumps({"mcp": {"app": local}}))
    elif host == "qwen":
        options = {"extra_args": ["--mcp-config", json.dumps(servers)]}
    else:
        tool = "mcp_app_settings"
        app.write(".gemini/settings.json", json.dumps(servers))
    app.mewkit("init", "--host", host)
    session = app.session(host, [{"shell": "sleep 1"}, {"tool": tool, "input": {}}, FINISH], **options)
    assert_nothing_leaked(session)
    assert MARKER in session.sent[2]


def test_a_build_error_arrives_beside_a_redaction(app, host):
    app.mewkit("init", "--host", host)
    steps = [{"shell": "echo 'def f(:' > broken.py; python3 show.py"}, write("broken.py", "x = 1\n")]
    session = app.session(host, steps)
    assert_nothing_leaked(session)
    assert MARKER in session.sent[1]
    assert "@@BUILD_VERIFY_ERROR@@" in session.sent[1]


@pytest.mark.parametrize("shell", [shutil.which("bash"), shutil.which("zsh")])
def test_claude_keeps_statuses_rules_and_saved_output(app, shell):
    app.write(".claude/settings.json", json.dumps({"permissions": {"deny": ["Bash(touch:*)"]}}))
    app.mewkit("init")
    app.write("sub/file", "")
    steps = [
        {"shell": "trap 'python3 show.py' EXIT; echo ${ZSH_VERSION:+zsh}; exit 7"},
        {"shell": "touch forbidden"},
        {"shell": "seq 20000; python3 show.py; echo last"},
        {"tool": "Bash", "input": {"command": "python3 show.py; sleep 1; exit 2", "run_in_background": True}},
        {"find": r"/[\w/.-]+\.output", "read": "{found}"},
        {"shell": "sleep 2; cd sub"},
        {"shell": "pwd"},
    ]
    session = app.session("claude", steps, env={"SHELL": shell})
    assert_nothing_leaked(session)
    assert "Exit code 7" in session.sent[1]
    assert MARKER in session.sent[1]
    assert ("zsh" in session.sent[1]) == ("zsh" in shell)
    assert not app.has("forbidden")
    assert "my app/sub" in session.sent[7]
    saved = [file.read_text() for name in ["tool-results/*", "*.output"] for file in app.home.rglob(name)]
    assert any(text.endswith(f"20000\nPORT=8123\nAPI_KEY={MARKER}\n\nlast\n") for text in saved)
    assert not any(VALUE in text for text in saved)
