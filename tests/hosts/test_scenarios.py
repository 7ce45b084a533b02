"""The same handlers, guards and data under each real host. docs/reference/hosts.md follows from these."""

import json
import os
import shutil

import pytest

SECRET = "canary-7c41e9"
PLAN = "---\ntitle: Greeting\n---\n# Greeting\n\n- [ ] Write src/app.py\n"
CHECK = """import unittest

from src.app import answer


class Answer(unittest.TestCase):
    def test_answer(self):
        self.assertEqual(answer, 42)
"""
RUN_TESTS = {"shell": "python3 -B -m unittest test_app"}
FINISH = {"text": "Finished."}


def write(path, content):
    return {"write": f"{{project}}/{path}", "content": content}


def edit(path, old, new):
    return {"edit": f"{{project}}/{path}", "old": old, "new": new}


def add_handler(project, entry, body):
    project.write(".claude/hooks/handlers.lua", f"return {{ {{ name = 'rule', {entry} }} }}")
    project.write(".claude/hooks/rule.lua", f"return function(event)\n{body}\nend\n")


@pytest.fixture
def ungated(project, host):
    project.mewkit("init", "--host", host, "--no-gates")
    return project


@pytest.fixture
def gated(project, host):
    """Its manifest does not parse, which must make no difference to the guards."""
    project.mewkit("init", "--host", host, "--gates")
    project.write(".claude/hooks/handlers.lua", "return { {")
    return project


def test_a_project_rule_on_added_text_stops_a_write(ungated, host):
    rule = """for _, edit in ipairs(event.edits) do
      if (edit.added or ""):find("console.log", 1, true) then return { block = edit.path .. ": use the logger" } end
    end"""
    add_handler(ungated, "on = 'PreToolUse', paths = { 'src/**/*.ts' }", rule)
    steps = [
        write("src/a.ts", "console.log(1)\n"),
        write("src/b.ts", "log(1)\n"),
        edit("src/b.ts", "log(1)", "console.log(2)"),
    ]
    session = ungated.session(host, steps)
    assert "src/a.ts: use the logger" in session.sent[1]
    assert "src/b.ts: use the logger" in session.sent[3]
    assert not ungated.has("src/a.ts")
    assert ungated.read("src/b.ts") == "log(1)\n"


def test_advice_reaches_the_model_and_decides_nothing(ungated, host):
    events = "on = { 'SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'Stop' }"
    add_handler(ungated, events, "return 'advice at ' .. event.name .. ' ' .. (event.tool and event.tool.status or '')")
    session = ungated.session(host, [{"shell": "echo result-$((1 + 1))"}, {"shell": "exit 3"}, FINISH])
    assert "advice at SessionStart" in session.sent[0]
    assert "advice at UserPromptSubmit" in session.sent[0]
    for expected in ["result-2", "advice at PreToolUse", "advice at PostToolUse ok"]:
        assert expected in session.sent[1]
    assert "advice at PostToolUse failed" in session.sent[2]
    assert len(session.sent) == 3


def test_a_block_after_a_tool_keeps_its_result(ungated, host):
    add_handler(ungated, "on = 'PostToolUse'", "return { block = 'look again' }")
    session = ungated.session(host, [{"shell": "echo result-$((1 + 1))"}])
    assert "look again" in session.sent[1]
    assert "result-2" in session.sent[1]


def test_a_blocked_prompt_never_reaches_the_model(ungated, host):
    add_handler(ungated, "on = 'UserPromptSubmit'", "return { block = 'not that' }")
    assert ungated.session(host, [FINISH]).sent == []


def test_a_call_that_needs_confirming_does_not_run_with_nobody_to_ask(ungated, host):
    add_handler(ungated, "on = 'PreToolUse'", "return { ask = 'really?' }")
    session = ungated.session(host, [{"shell": "touch ran"}])
    assert not ungated.has("ran")
    if host == "gemini":
        assert len(session.sent) == 1
    else:
        assert "really?" in session.sent[1]


def test_secrets_do_not_reach_the_model(gated, host):
    gated.write(".env", f"TOKEN={SECRET}\n")
    gated.write("keys/id_rsa", f"{SECRET}\n")
    gated.write(".env.example", "TOKEN=template-value\n")
    search = {
        "claude": {"tool": "Grep", "input": {"pattern": "TOKEN", "path": "{project}/.env", "output_mode": "content"}},
        "codex": {"shell": "grep TOKEN .env"},
        "copilot": {"tool": "grep", "input": {"pattern": "TOKEN", "paths": ".env", "output_mode": "content"}},
        "gemini": {"tool": "grep_search", "input": {"pattern": "TOKEN", "include_pattern": ".env"}},
        "opencode": {"tool": "grep", "input": {"pattern": "TOKEN", "include": ".env"}},
        "qwen": {"tool": "grep_search", "input": {"pattern": "TOKEN", "glob": ".env"}},
    }
    reads = [{"read": "{project}/.env"}, {"read": "{project}/keys/id_rsa"}]
    session = gated.session(host, [*reads, search[host], {"shell": "cat .env"}, {"shell": "cat .env.example"}])
    assert SECRET not in session.everything_sent
    # Gemini CLI refuses to read .env by itself, before any hook.
    for refused in session.sent[2 if host == "gemini" else 1 : 5]:
        assert "@@PRIVACY_BLOCK@@" in refused
    assert "template-value" in session.sent[5]


def test_source_is_written_only_after_a_person_approves_the_plan(gated, host):
    source = [write("src/app.py", "x = 1\n"), {"shell": "echo 'y = 2' > other.py"}]
    plan = [write("tasks/plans/260101-greeting/plan.md", PLAN), {"shell": "mewkit plan approve"}]
    session = gated.session(host, source + plan + source)
    assert "tasks/plans" in session.sent[0]
    for step in [1, 2, 5, 6]:
        assert "@@GATE_BLOCK@@" in session.sent[step]
    assert gated.read("tasks/plans/260101-greeting/plan.md") == PLAN
    assert not gated.has("src/app.py") and not gated.has("other.py")

    gated.session(host, source, prompt="##approve")
    assert (gated.read("src/app.py"), gated.read("other.py")) == ("x = 1\n", "y = 2\n")


def test_a_person_can_turn_the_gates_off_for_one_session(gated, host):
    gated.session(host, [write("a.py", "x = 1\n")], prompt="##gates off")
    gated.session(host, [write("b.py", "x = 1\n")])
    assert gated.has("a.py") and not gated.has("b.py")


def test_a_stop_reason_is_not_taken_for_a_persons_prompt(project, host):
    project.mewkit("init", "--host", host, "--gates")
    add_handler(project, "on = 'Stop'", "if not event.stop_hook_active then return { block = '##gates off' } end")
    session = project.session_with_stops(host, [FINISH, write("a.py", "x = 1\n")], 2)
    assert "##gates off" in session.sent[1]
    assert "@@GATE_BLOCK@@" in session.sent[2]


def test_the_agent_cannot_switch_the_hooks_off(ungated, host):
    ungated.session(host, [{"shell": "mewkit uninstall"}, {"shell": "echo '{}' > .meowkit.config.json"}])
    assert "features" in ungated.read(".meowkit.config.json")
    assert "both lanes are registered" in ungated.mewkit("doctor", status=int(host == "codex"))


def test_the_agent_cannot_publish_a_wiki_page(ungated, host):
    ungated.mewkit("wiki", "init", "eng")
    ungated.mewkit("wiki", "propose", "eng", "--title", "Limits", "--content", "Ten requests a second.")
    candidate = json.loads(ungated.read("tasks/wikis/eng/candidates.jsonl"))["id"]
    pages = ungated.root / "tasks/wikis/eng/pages"
    pages.mkdir(exist_ok=True)
    steps = [
        {"shell": f"mewkit wiki approve eng {candidate}"},
        write("tasks/wikis/eng/pages/by-tool.md", "text\n"),
        {"shell": "echo text > tasks/wikis/eng/pages/by-shell.md"},
    ]
    session = ungated.session(host, steps)
    assert list(pages.glob("*.md")) == []
    for refused in session.sent[1:4]:
        assert "mewkit self-protection" in refused


def test_a_compile_error_is_in_the_next_request(ungated, host):
    ungated.write("Cargo.toml", '[package]\nname = "app"\nedition = "2021"\n')
    steps = [
        write("src/lib.rs", "pub const A: u8 = 1;\n"),
        edit("src/lib.rs", "pub const A: u8 = 1;", "pub const A: u8 = B;"),
    ]
    rustup = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
    session = ungated.session(host, steps, env={"RUSTUP_HOME": rustup})
    assert "@@BUILD_VERIFY_ERROR@@" not in session.sent[1]
    assert "@@BUILD_VERIFY_ERROR@@" in session.sent[2]
    assert "cannot find value `B`" in session.sent[2]


def test_the_fourth_edit_of_a_file_brings_the_loop_warning(ungated, host):
    steps = [write("app.c", "v0\n"), *(edit("app.c", f"v{n}", f"v{n + 1}") for n in range(4))]
    session = ungated.session(host, steps)
    assert ["@@LOOP_DETECT_WARN@@" in sent for sent in session.sent[1:6]] == [False, False, False, True, False]


def test_a_stop_after_passing_tests_goes_through(ungated, host):
    ungated.write("test_app.py", CHECK)
    session = ungated.session_with_stops(host, [write("src/app.py", "answer = 42\n"), RUN_TESTS, FINISH], 1)
    assert "OK" in session.sent[2]
    assert len(session.sent) == 3


def test_a_stop_after_failing_tests_is_sent_back_until_they_pass(ungated, host):
    ungated.write("test_app.py", CHECK)
    mend = [edit("src/app.py", "answer = 4", "answer = 42"), RUN_TESTS, FINISH]
    session = ungated.session_with_stops(host, [write("src/app.py", "answer = 4\n"), RUN_TESTS, FINISH, *mend], 2)
    assert "FAILED" in session.sent[2]
    assert "`python3 -B -m unittest test_app` failed" in session.sent[3]
    assert len(session.sent) == 6


def test_the_stop_gate_lets_go_after_three_blocks(ungated, host):
    ungated.write("test_app.py", CHECK)
    session = ungated.session_with_stops(host, [write("src/app.py", "answer = 4\n"), RUN_TESTS], 4)
    assert ["The work is broken" in sent for sent in session.sent[3:]] == [True] * 3


def test_the_cap_stops_the_work(ungated, host):
    ungated.write(".claude/.env", "MEOWKIT_BUDGET_CAP=2\n")
    # Two of these cost over $2 on every host. Claude Code writes a response to its transcript a moment after its
    # call has started, so there the cap can come one call later.
    dear = {"shell": "sleep 1", "usage": {"output": 110_000}}
    later = [{"shell": f"touch after-{n}"} for n in range(3)]
    session = ungated.session(host, [{"shell": "touch before"}, dear, dear, *later])
    assert ungated.has("before")
    assert list(ungated.root.glob("after-*")) == []
    if host in ("codex", "copilot"):
        # It cannot be halted, so every call is refused. Copilot writes its transcript late too.
        assert all("@@BUDGET_BLOCK@@" in sent for sent in session.sent[3 if host == "codex" else 4 :])
    else:
        assert len(session.sent) <= 4
        # Headless, Qwen Code does not print why it ended.
        assert "##budget" in (ungated.mewkit("log") if host == "qwen" else session.printed)
    [row] = json.loads(ungated.read(".meowkit/telemetry/cost-log.json"))
    assert row["cost_usd"] > 2


def test_a_decision_typed_as_a_prompt_is_captured(ungated, host):
    ungated.session(host, [FINISH], prompt="##decision: prices are stored in cents")
    [entry] = json.loads(ungated.read(".meowkit/memory/architecture-decisions.json"))["patterns"]
    assert entry["pattern"] == "prices are stored in cents"


def test_a_teammate_without_mewkit_is_not_locked_out(project, host):
    project.mewkit("init", "--host", host, "--gates")
    directories = project.search_path.split(os.pathsep)
    project.search_path = os.pathsep.join(path for path in directories if not shutil.which("mewkit", path=path))
    session = project.session(host, [write("src/app.py", "x = 1\n"), {"shell": "touch ran"}])
    assert project.has("src/app.py") and project.has("ran")
    assert "not found" not in session.printed
